//! Where to turn with a file that has been given to the wrong command.

use std::path::PathBuf;

use hornpipe::project::Kind;
use hornpipe::source::one_line;

use super::output;

/// Says what each of `files` is for, if it is not of the kinds that the command has `taken`.
pub(super) fn advise(files: &[PathBuf], taken: &[Kind]) {
    for file in files.iter().filter(|file| file.is_file()) {
        if let Some(purpose) = Kind::of(file).filter(|it| !taken.contains(it)).and_then(purpose) {
            let name = one_line(&file.to_string_lossy());
            output::remark(&format!("Hint: by its name, {name} holds {purpose}\n"));
        }
    }
}

fn purpose(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Ocaml => "an OCaml program; use `hornpipe verify`",
        // Its rejection says enough.
        Kind::Interface => return None,
        Kind::Pointers => "a pointer program; use `hornpipe verify`",
        Kind::Script => "an SMT-LIB script; use `hornpipe solve`",
        Kind::Horus => "higher-order Horn clauses; use `hornpipe prove`",
        Kind::Sequents => "sequents; use `hornpipe prove`",
        Kind::Effects => "entailments between effects; use `hornpipe prove`",
        Kind::Definitions => "definitions; give it with `--defs`",
        Kind::Heap => "a concrete heap; use `hornpipe check-heap`",
    })
}
