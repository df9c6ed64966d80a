//! Reads the types of relations back as refinement types of the program's functions.

use std::collections::VecDeque;

use hornpipe_logic::hochc::{Slot, Template, Typed, Typing};
use hornpipe_logic::{Model, Name, Notation, System, Term};
use itertools::Itertools;

use super::Translation;
use super::signature::{Form, Part, Procedure};

impl Translation {
    /// The program's functions with their refinement types, given a model of the clauses that
    /// came with `typings`. A function has none if it was unfolded, and one for each
    /// specialisation.
    pub fn types(&self, typings: &[Typing], system: &System, model: &Model) -> Vec<Typed> {
        let reader = Reader { system, model };
        let typings = typings.iter().into_group_map_by(|typing| typing.relation);
        let types = self.signatures.iter().flat_map(|signature| {
            typings.get(&signature.relation).into_iter().flatten().map(|typing| {
                let parameters = &system.predicates[typing.template.predicate].parameters;
                let mut scope = Scope::default();
                for ghost in &parameters[..typing.ghosts] {
                    let name = scope.fresh(&format!("'{}", ghost.name));
                    scope.variables.push(name);
                }
                let ty = reader.procedure(&signature.procedure, &typing.template, scope);
                Typed { name: signature.name.clone(), span: Some(signature.span), ty }
            })
        });
        types.unique().collect()
    }
}

/// What an enclosing type has named and assumed.
#[derive(Clone, Default)]
struct Scope {
    /// How to write each argument of the predicate.
    variables: Vec<String>,
    taken: Vec<String>,
    assumed: Vec<Term>,
}

impl Scope {
    fn fresh(&mut self, wanted: &str) -> String {
        let name = hornpipe_logic::unused_name(wanted, &self.taken);
        self.taken.push(name.clone());
        name
    }

    fn anonymous(&mut self) -> String {
        let unused =
            ["x", "y", "z", "u", "w"].into_iter().find(|n| !self.taken.iter().any(|t| t == n));
        self.fresh(unused.unwrap_or("x"))
    }
}

impl Form {
    /// How to write each of its leaves, when the whole is `name`.
    fn leaves(&self, name: &str) -> Vec<String> {
        match self {
            Form::Function(_) => vec![name.into()],
            Form::Tuple(parts) => parts
                .iter()
                .zip(1..)
                .flat_map(|(part, i)| part.leaves(&format!("{name}.{i}")))
                .collect(),
            Form::Data(_, layout) => {
                let labels: Vec<_> = layout.leaves().into_iter().map(|(label, _)| label).collect();
                let apply = |inner: String, word: &str| match inner.contains(' ') {
                    true => format!("{word} ({inner})"),
                    false => format!("{word} {inner}"),
                };
                let aspect = |(position, label): (usize, &&Name)| {
                    let twins = labels.iter().filter(|other| *other == label).count();
                    let name =
                        if twins > 1 { format!("{name}.{}", position + 1) } else { name.into() };
                    label.split_whitespace().rev().fold(name, apply)
                };
                labels.iter().enumerate().map(aspect).collect()
            }
        }
    }
}

struct Reader<'a> {
    system: &'a System,
    model: &'a Model,
}

impl Reader<'_> {
    fn show(&self, term: &Term, scope: &Scope) -> String {
        let (datatypes, functions) = (&self.system.datatypes, &self.model.functions);
        Notation { variables: &scope.variables, datatypes, functions }.conjunct(term)
    }

    /// What the template's predicate says beyond what is assumed. That is then assumed too.
    fn news(&self, template: &Template, scope: &mut Scope) -> Vec<Term> {
        let conjuncts = self.model.formulas[template.predicate].conjuncts().iter();
        let news: Vec<_> = conjuncts.filter(|c| !scope.assumed.contains(c)).cloned().collect();
        scope.assumed.extend(news.iter().cloned());
        news
    }

    fn procedure(&self, procedure: &Procedure, template: &Template, mut scope: Scope) -> String {
        let inputs = self.parts(&procedure.inputs, template, true, &mut scope);
        let may_raise = procedure.raises
            && !matches!(template.slots.iter().nth_back(1), Some(Slot::Relation(handler))
                if self.model.formulas[handler.predicate].as_bool() == Some(false));
        let output = match template.slots.last() {
            Some(Slot::Relation(returns)) => {
                self.parts(&procedure.outputs, returns, false, &mut scope)
            }
            // It was checked together with the code that follows its call.
            _ => vec!["_".into()],
        };
        [inputs, output].concat().join(" -> ") + if may_raise { " (* or raises *)" } else { "" }
    }

    /// The types of the written parts. Each conjunct refines the last part that it mentions.
    fn parts(
        &self,
        parts: &[Part],
        template: &Template,
        bind: bool,
        scope: &mut Scope,
    ) -> Vec<String> {
        let names: Vec<_> =
            parts.iter().map(|part| part.name.as_ref().map(|n| scope.fresh(n))).collect();
        let names: Vec<_> =
            names.into_iter().map(|name| name.unwrap_or_else(|| scope.anonymous())).collect();
        let mut slots = template.slots.iter();
        let mut laid_out = Vec::new();
        for (part, name) in parts.iter().zip(names) {
            let leaves: VecDeque<_> = part.form.leaves(&name).into_iter().zip(&mut slots).collect();
            // A ghost that a parameter was specialised to goes by that parameter's name.
            for (leaf, slot) in &leaves {
                if let Slot::Fixed(Some(term)) = slot
                    && let Some(ghost) = term.as_var()
                    && scope.variables[ghost.id as usize].starts_with('\'')
                {
                    scope.variables[ghost.id as usize].clone_from(leaf);
                }
            }
            let individuals = leaves.iter().filter(|(_, slot)| matches!(slot, Slot::Individual));
            scope.variables.extend(individuals.map(|(leaf, _)| leaf.clone()));
            laid_out.push((part, name, leaves, scope.variables.len()));
        }
        let mut conjuncts = self.news(template, scope);
        let last = parts.iter().rposition(|part| part.is_written);
        let (mut types, mut facts) = (Vec::new(), Vec::new());
        laid_out[last.unwrap_or(0)..].rotate_left(1);
        for (position, (part, name, mut leaves, end)) in laid_out.into_iter().enumerate() {
            let ty = self.form(&part.form, &mut leaves, scope, &mut facts);
            let is_last = position + 1 == parts.len();
            if !part.is_written || matches!(part.form, Form::Function(_)) && !is_last {
                types.extend(part.is_written.then(|| format!("{name}:{ty}")));
                continue;
            }
            let own = conjuncts.extract_if(.., |c| is_last || c.fresh_id() as usize <= end);
            let refinement = own.map(|c| self.show(&c, scope)).chain(facts.drain(..)).join(" && ");
            types.push(match (refinement.is_empty(), bind && ty != "unit") {
                (true, true) => format!("{name}:{ty}"),
                (true, false) => ty,
                (false, _) => format!("{{{name}:{ty} | {refinement}}}"),
            });
        }
        types
    }

    /// The type of a part. What its leaves add to its refinement goes to `facts`.
    fn form(
        &self,
        form: &Form,
        leaves: &mut VecDeque<(String, &Slot)>,
        scope: &Scope,
        facts: &mut Vec<String>,
    ) -> String {
        match form {
            Form::Function(procedure) => match leaves.pop_front() {
                Some((_, Slot::Relation(template))) => {
                    format!("({})", self.procedure(procedure, template, scope.clone()))
                }
                _ => "_".into(),
            },
            Form::Tuple(parts) => {
                parts.iter().map(|part| self.form(part, leaves, scope, facts)).join(" * ")
            }
            Form::Data(ty, layout) => {
                for ((label, _), (leaf, slot)) in
                    layout.leaves().into_iter().zip(leaves.drain(..layout.sorts().len()))
                {
                    match slot {
                        Slot::Fixed(Some(term)) if self.show(term, scope) != leaf => {
                            facts.push(format!("{leaf} = {}", self.show(term, scope)))
                        }
                        Slot::Relation(table) if label.starts_with("elements") => {
                            facts.extend(self.elements(&leaf, table, scope.clone()));
                        }
                        _ => {}
                    }
                }
                ty.clone()
            }
        }
    }

    /// What a relational table says of its elements, if anything.
    fn elements(&self, leaf: &str, table: &Template, mut scope: Scope) -> Option<String> {
        let Some(Slot::Relation(content)) = table.slots.last() else { return None };
        let mut bound = Vec::new();
        let [domain, facts] = [(table, "i"), (content, "v")].map(|(template, wanted)| {
            for _ in template.slots.iter().filter(|slot| matches!(slot, Slot::Individual)) {
                bound.push(scope.fresh(wanted));
                scope.variables.extend(bound.last().cloned());
            }
            self.news(template, &mut scope).iter().map(|c| self.show(c, &scope)).join(" && ")
        });
        let domain = if domain.is_empty() { domain } else { domain + " -> " };
        (!facts.is_empty())
            .then(|| format!("(forall {} in {leaf}. {domain}{facts})", bound.join(" ")))
    }
}
