//! What must be known of a file to find the others of its program.

use std::collections::BTreeSet;
use std::path::Path;

use bumpalo::Bump;
use hornpipe_logic::Span;

use crate::elaborate::{is_script, is_standard};
use crate::ocaml::ast::{Binding, Item, ItemKind, ModuleKind, PatternKind};
use crate::ocaml::{first_annotation, parse_file, parse_interface, uses};
use crate::{Result, Source};

/// What an `.ml` or `.mli` file needs.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The modules that it names but does not define, in alphabetical order.
    pub uses: Vec<Use>,
    /// The names of the values that it may take from them, each with the one of [`Self::uses`] that
    /// its path starts with or that is open there. A module that the file defines has no name here.
    pub values: BTreeSet<(Option<String>, String)>,
    /// Whether it has `include` or another name for a module, and so may pass on their values.
    pub passes_on: bool,
    /// Whether it has `let () =`, `let _ =` or a bare expression.
    pub is_script: bool,
    /// Whether it has that or a `main`, so that its unused functions are no entries.
    pub has_entries: bool,
    /// Whether it is an `.ml` file that defines nothing.
    pub is_empty: bool,
}

/// A module that is there to be used by code that is not at hand.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Library {
    /// Its name.
    pub module: String,
    /// The names that count as used, though this program may not use them.
    pub used: BTreeSet<String>,
}

/// A module that a file names.
#[derive(Clone, Debug)]
pub struct Use {
    /// Its name.
    pub module: String,
    /// The first place that names it. Its file is 0.
    pub span: Span,
    /// Whether the standard library has a module of this name.
    pub is_standard: bool,
}

impl Source {
    /// The name of the module that it defines.
    pub fn module(&self) -> String {
        Self::module_of(self.name.as_ref())
    }

    /// The name of the module that the file at `path` defines.
    pub fn module_of(path: &Path) -> String {
        let mut name = path.file_prefix().unwrap_or_default().display().to_string();
        name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        name
    }

    /// Whether it is an `.mli` file.
    pub fn is_interface(&self) -> bool {
        self.name.ends_with(".mli")
    }

    /// Whether it is the `.mli` file that lies beside `source`.
    pub(crate) fn is_interface_of(&self, source: &Self) -> bool {
        self.is_interface() && self.name.strip_suffix('i') == Some(&source.name)
    }

    /// Where an `.mli` file has a contract or a predicate, though only those of `.ml` files count.
    pub fn misplaced_contract(&self) -> Option<Span> {
        self.is_interface().then(|| first_annotation(0, &self.bytes)).flatten()
    }

    /// Parses it as OCaml.
    pub fn outline(&self) -> Result<Outline> {
        let arena = Bump::new();
        let (free, items) = if self.is_interface() {
            (uses::of_signature(parse_interface(&arena, 0, &self.bytes)?)?, None)
        } else {
            let items = parse_file(&arena, 0, &self.bytes)?;
            (uses::of_structure(items)?, Some(items))
        };
        let has = |test: fn(&Item) -> bool| items.unwrap_or_default().iter().any(test);
        let used = |(module, span): (&str, Span)| Use {
            module: module.into(),
            span,
            is_standard: is_standard(module),
        };
        let value = |(module, name): (Option<&str>, &str)| (module.map(String::from), name.into());
        Ok(Outline {
            uses: free.modules.into_iter().map(used).collect(),
            values: free.values.into_iter().map(value).collect(),
            passes_on: has(passes_on),
            is_script: has(is_script),
            has_entries: has(is_script) || has(defines_main),
            is_empty: items.is_some_and(<[_]>::is_empty),
        })
    }
}

fn passes_on(item: &Item) -> bool {
    match item.kind {
        ItemKind::Module(_, module) => matches!(module.kind, ModuleKind::Path(_)),
        kind => matches!(kind, ItemKind::Include(_)),
    }
}

fn defines_main(item: &Item) -> bool {
    let is_main = |it: &Binding| matches!(it.pattern.kind, PatternKind::Variable(name) if name.text == "main");
    matches!(item.kind, ItemKind::Let(bindings) if bindings.each.iter().any(is_main))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn uses(name: &str, text: &str) -> String {
        let outline = Source { name: name.into(), bytes: text.into() }.outline().unwrap();
        outline.uses.iter().map(|it| &it.module).join(" ")
    }

    #[test]
    fn a_module_is_found_wherever_it_can_be_named() {
        let text = "open A include B.Inner module M = C.Make (D) (struct let x = E.x end : F.S)
            type t = G.t list and u = U of H.t | V of { f : I.t } exception X = J.X
            let f ?(x = K.x) (L.C, { N.f = _ }) = O.(x) |> fun r -> r.P.f; (Q.C : R.t)
            (*@ f x y requires S.ok x raises T.E emits (Go . Stop)^(W.count x) *)";
        assert_eq!(uses("a.ml", text), "A B C D E F G H I J K L N O P Q R S T W");
        assert_eq!(uses("a.mli", "open A module B : sig type t end val f : B.t -> C.t"), "A C");
    }

    #[test]
    fn a_module_that_the_file_defines_counts_only_outside_its_scope() {
        for (text, expected) in [
            ("module A = struct let x = 1 end let y = A.x (* B.x *) let z = \"C.x\"", ""),
            ("module A = struct let x = A.x end", "A"),
            ("let y = let module A = struct let x = 1 end in A.x", ""),
            ("let y = (let module A = struct let x = 1 end in A.x) + A.x", "A"),
            ("module F (A : sig val x : int end) = struct let y = A.x end", ""),
            ("module M = struct module A = struct let x = 1 end end open M let y = A.x", ""),
            ("module M : sig end = struct module A = struct end end open M let y = A.x", "A"),
        ] {
            assert_eq!(uses("a.ml", text), expected, "{text}");
        }
    }
}
