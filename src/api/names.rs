//! What the names in a program's text stand for.

use std::collections::BTreeMap;

use hornpipe_core::{ExprKind, Origin, Type, TypeId, Types, Variable};
use hornpipe_logic::{Name, Span};

use super::{Program, Task};
use crate::report::Halt;
use crate::source::{Location, Sources};

/// How much of a place is compared with a name, as that of made-up code can be most of a file.
const LONGEST_NAME: usize = 1000;

/// A name that the program binds: a function, a parameter, or any other variable.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The name, with the path of its module.
    pub name: Name,
    /// Its OCaml type, without labels and with abbreviations expanded. In a functor it has one for
    /// each application.
    pub types: Vec<String>,
    /// Whether that is the type of a function.
    pub is_function: bool,
    /// Where it is bound. Its refinement types, summary, effect and measure have the same location.
    pub location: Location,
    /// Where it is used.
    pub uses: Vec<Location>,
}

impl Task {
    /// The names that `program` binds, in the order of the sources. A pointer program has none.
    pub fn definitions(&self, program: &Program) -> Result<Vec<Definition>, Halt> {
        if !program.is_ocaml() {
            return Ok(Vec::new());
        }
        self.work(|| {
            self.compile_ocaml(program).map(|(program, sources)| definitions(&program, &sources))
        })
    }
}

fn definitions(program: &hornpipe_core::Program, sources: &Sources) -> Vec<Definition> {
    let mut all = BTreeMap::new();
    for variable in program.variables.iter().filter(|it| is_written(it, it.span, sources)) {
        let definition = all.entry(variable.span).or_insert_with(|| Definition {
            name: variable.name.clone(),
            types: Vec::new(),
            is_function: matches!(program.types[variable.ty], Type::Arrow(..)),
            location: sources.locate(variable.span),
            uses: Vec::new(),
        });
        let ty = show(&program.types, variable.ty);
        if !definition.types.contains(&ty) {
            definition.types.push(ty);
        }
    }
    // Functors and preconditions are copied, so one place can be many expressions.
    let uses = program.exprs.iter().filter_map(|expr| match expr.kind {
        ExprKind::Var(var) if is_written(&program[var], expr.span, sources) => {
            Some((expr.span, program[var].span))
        }
        _ => None,
    });
    for (place, bound) in uses.collect::<BTreeMap<_, _>>() {
        all.entry(bound).and_modify(|definition| definition.uses.push(sources.locate(place)));
    }
    all.into_values().collect()
}

/// Whether the author wrote the variable's name at `span`. The code that the front end makes up has
/// the place of a whole construct.
fn is_written(variable: &Variable, span: Span, sources: &Sources) -> bool {
    let text = || {
        let file = &sources.files().get(span.file as usize)?.bytes;
        let text = file.get(span.start as usize..span.end as usize)?;
        str::from_utf8(&text[..text.len().min(LONGEST_NAME)]).ok()
    };
    variable.origin == Origin::User && text().map(unqualified) == Some(unqualified(&variable.name))
}

/// The `f` of `M.f` and of `~f`, and the `+.` of `M.( +. )`.
fn unqualified(name: &str) -> &str {
    let name = name.trim_matches(['(', ')', ' ', '~', '?']);
    let is_module = |it: &str| it.starts_with(char::is_uppercase) && !it.contains(' ');
    match name.split_once('.') {
        Some((module, rest)) if is_module(module) => unqualified(rest),
        _ => name,
    }
}

fn show(types: &Types, ty: TypeId) -> String {
    let mut seen = Vec::new();
    types.show(ty, |variable| {
        if !seen.contains(&variable) {
            seen.push(variable);
        }
        let index = seen.iter().take_while(|other| **other != variable).count();
        let letter = char::from(b'a' + (index % 26) as u8);
        format!("'{letter}{}", "'".repeat(index / 26))
    })
}
