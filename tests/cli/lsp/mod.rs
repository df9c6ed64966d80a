//! `hornpipe lsp`, message by message. `tests/python/test_editors.py` tries it in real editors.

mod diagnostics;
mod editor;
mod hover;
#[cfg(target_os = "linux")]
mod lifetime;
mod project;
mod protocol;

const SAFE: &str = "let main n = assert (abs n >= 0)\n";
const BROKEN: &str = "let main n = assert (n <> 7)\n";

/// Its check holds, but needs an invariant that no engine can write.
const ENDLESS: &str = "\
let rec power n = if n <= 0 then 1 else 2 * power (n - 1)
let rec steps n = if n <= 1 then 0 else 1 + steps (n / 2)
let hard n = if n >= 0 then assert (steps (power n) = n)
";
