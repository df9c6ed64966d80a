//! Reads OCaml, Horus's problems, Cyclist's formats, and entailments between effects.
//!
//! OCaml is parsed (`ocaml`), then type-checked and lowered in one pass (`elaborate`, with the
//! types of `infer`), then linked with what it uses of the library model (`link`).

mod complaint;
pub mod cyclist;
mod effects;
mod elaborate;
mod horus;
mod infer;
mod link;
mod ocaml;
mod outline;
mod text;

use bumpalo::Bump;
use hornpipe_core::Program;
use hornpipe_logic::{Diagnostic, counted};

use self::complaint::{check_size, distinct, suggestion, unsupported};
pub use self::effects::read_entailments;
pub use self::horus::read_horus;
pub use self::outline::{Library, Outline, Use};

/// The most bytes of a file, or of one line in a file of sequents. A heap may have more.
const MAX_FILE_SIZE: usize = 16 << 20;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// An input file.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Source {
    /// Its path. The file's stem names the module that it defines.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// What a program is taken to mean.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// The function to call in place of the usual entries, such as `sort` or `Heap.insert`.
    pub entry: Option<String>,
    /// Whether integers wrap at 63 bits.
    pub int63: bool,
    /// The modules whose unused functions are entries too, if those of the main file are.
    pub libraries: Vec<Library>,
}

/// Compiles a program. The last source is the main file, and each earlier one is a module named
/// after its file, or an `.mli` file. That of a module follows it, and that of the main file comes
/// just before it. Every span's file is a position in `sources`.
pub fn compile(sources: &[Source], options: &Options) -> Result<Program> {
    compile_with(sources, options, None)
}

fn compile_with(sources: &[Source], options: &Options, call: Option<&[String]>) -> Result<Program> {
    let program = elaborate::elaborate(&Bump::new(), sources, options, call).and_then(link::link);
    program.map_err(|error| match sources.get(error.span.file as usize) {
        Some(source) => ocaml::dialect::with_hint(error, &source.bytes),
        None => error,
    })
}

/// Whether an argument of [`compile_call`] defines names.
pub fn is_definition(argument: &str) -> bool {
    ocaml::parse_definition(&Bump::new(), 0, argument.as_bytes()).is_some()
}

/// Compiles a program whose only entry has no inputs and calls the entry function on `arguments`,
/// which are OCaml expressions, possibly labelled. One that is a `let` with no `in` defines names
/// for the others. The span of the argument at position `i` has the file `sources.len() + i`. With
/// no argument and no function to call, there is no entry.
pub fn compile_call(
    sources: &[Source],
    options: &Options,
    arguments: &[String],
) -> Result<Program> {
    compile_with(sources, options, Some(arguments))
}
