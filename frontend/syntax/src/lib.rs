//! Reads OCaml and Horus text.

use hornpipe_core::Program;
use hornpipe_logic::{Diagnostic, Span};

/// An input file.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its path. The file's stem names the module that it defines.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// What a program is taken to mean.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The function to call in place of the usual entries, such as `sort` or `Heap.insert`.
    pub entry: Option<String>,
    /// Whether integers wrap at 63 bits.
    pub int63: bool,
}

/// Compiles a program. The last source is the main file, and each earlier one is a module named
/// after its file. Every [`Span::file`] is a position in `sources`.
pub fn compile(_sources: &[Source], _options: &Options) -> Result<Program, Diagnostic> {
    Err(Diagnostic::new(Span::default(), "OCaml is not read yet"))
}

/// Compiles a program whose only entry has no inputs and calls the entry function on `arguments`,
/// which are OCaml expressions, possibly labelled. The span of the argument at position `i` has
/// the file `sources.len() + i`.
pub fn compile_call(
    sources: &[Source],
    options: &Options,
    _arguments: &[String],
) -> Result<Program, Diagnostic> {
    compile(sources, options)
}
