//! True facts about the calls in a formula, from the definitions and their proved properties.

use hornpipe_logic::{Kind, Model, Op, Term};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// Past this many calls, no more are unfolded.
const CALL_LIMIT: usize = 5000;

/// The calls that have come up, in the order in which they are unfolded.
pub(crate) struct Unfolding<'a> {
    model: &'a Model,
    proved_properties: usize,
    calls: IndexSet<Term, FxBuildHasher>,
    unfolded: usize,
}

impl<'a> Unfolding<'a> {
    /// Only the properties of the first `proved_properties` functions are used.
    pub(crate) fn new(model: &'a Model, proved_properties: usize) -> Self {
        Self { model, proved_properties, calls: IndexSet::default(), unfolded: 0 }
    }

    /// Notes the calls of `formula`, and returns an equivalent of it.
    ///
    /// An argument may equal any variable or constructor term of the formula, so the same calls on
    /// those are noted too. That spares an unfolding for each constructor of a deep pattern,
    /// and covers the likely instances of a quantified argument.
    pub(crate) fn start(&mut self, formula: &Term) -> Term {
        let mut subjects: IndexSet<Term, FxBuildHasher> = IndexSet::default();
        formula.visit(&mut |term| {
            if matches!(term.kind(), Kind::Var(_) | Kind::App(Op::Construct(_), _)) {
                subjects.insert(term.clone());
            }
        });
        let reduced = self.reduce(formula);
        self.note(formula);
        self.note(&reduced);
        let free = formula.vars();
        for call in self.calls.clone() {
            let Some((op, [first, rest @ ..])) = call.as_app() else { continue };
            let like = |term: &Term| {
                subjects.iter().filter(|s| s.sort() == term.sort()).cloned().collect_vec()
            };
            let is_bound = |term: &Term| !term.vars().is_subset(&free);
            let others = rest
                .iter()
                .map(|term| if is_bound(term) { like(term) } else { vec![term.clone()] });
            let choices = [like(first)].into_iter().chain(others).multi_cartesian_product();
            let calls =
                choices.map(|arguments| Term::app(op.clone(), arguments, call.sort().clone()));
            self.calls.extend(calls.take(CALL_LIMIT.saturating_sub(self.calls.len())));
        }
        self.note_comparisons(formula);
        reduced
    }

    /// The property of a function of two like values may say when they are equal.
    fn note_comparisons(&mut self, formula: &Term) {
        formula.visit(&mut |term| {
            let Some((Op::Eq, sides)) = term.as_app() else { return };
            for (id, function) in self.model.functions.iter_enumerated() {
                if function.parameters.iter().map(|p| &p.sort).eq(sides.iter().map(Term::sort)) {
                    self.calls.insert(Term::app(
                        Op::Call(id),
                        sides.to_vec(),
                        function.result.clone(),
                    ));
                }
            }
        });
    }

    /// The definitions and properties of the calls that were noted since the last time.
    pub(crate) fn deepen(&mut self) -> Term {
        let mut facts = Vec::new();
        for position in self.unfolded..self.calls.len().min(CALL_LIMIT) {
            let call = self.calls[position].clone();
            let Some((Op::Call(id), arguments)) = call.as_app() else { continue };
            let function = &self.model.functions[*id];
            facts.push(call.equals(&function.body.instantiate(arguments)));
            if id.index() < self.proved_properties {
                facts.push(function.property.instantiate(arguments));
            }
            self.unfolded = position + 1;
        }
        let facts = Term::and(facts);
        self.note(&facts);
        facts
    }

    /// A fact holds for all values of its variables, so it does no harm to note a call on a bound one.
    fn note(&mut self, term: &Term) {
        term.visit(&mut |term| {
            if matches!(term.kind(), Kind::App(Op::Call(_), _)) {
                self.calls.insert(term.clone());
            }
        });
    }

    /// Unfolds calls on constructors under quantifiers, where facts about single calls would not
    /// reach them.
    fn reduce(&self, term: &Term) -> Term {
        match term.kind() {
            Kind::Quantified(..) => term.unfold(&self.model.functions),
            _ => term.map_operands(|operand| self.reduce(operand)),
        }
    }
}
