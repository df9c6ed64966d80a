//! Reads OCaml and Horus text.
