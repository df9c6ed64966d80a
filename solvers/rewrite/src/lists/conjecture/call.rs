//! Conjectures about a function on any arguments.

use hornpipe_logic::{Extreme, FunctionId, Sort, Term};
use itertools::{Itertools, iproduct};

use super::{Conjecture, Conjectures, Subject};
use crate::lists::Lists;

impl Subject<'_> {
    /// What a function equals in terms of earlier ones, and what holds of its results.
    pub(super) fn of_call(&self, id: FunctionId) -> Conjectures {
        let (signature, call) = (self.signature, &self.term);
        let is_standard = signature.all_lists().iter().any(|it| {
            [it.append, it.rev, it.length].contains(&id) || it.extremes.iter().any(|it| it.1 == id)
        });
        let earlier =
            signature.vocabulary.iter().copied().take_while(|other| *other != id).collect_vec();
        let mut sides = if is_standard { Vec::new() } else { self.sides(&earlier) };
        if *call.sort() == Sort::Bool {
            let bounds = signature.uniformities(id).iter();
            sides.extend(
                bounds.filter(|it| it.disjuncts().len() > 1).flat_map(|it| [it.clone(), it.not()]),
            );
        }
        let equation =
            self.side(&sides, &true.into()).map(|side| self.conjecture(call.equals(side), None));

        let is_least = |value: &Term| self.constants(value.sort()).next().map(|it| value.is(it));
        let all_least = Term::and(self.vars().iter().filter_map(is_least));
        let mut facts = Vec::new();
        if *call.sort() == Sort::Int {
            let (zero, is_natural) = (Term::int(0), Term::int(0).le(call));
            let exactly = Term::and([is_natural.clone(), all_least.equals(&call.equals(&zero))]);
            facts.extend(self.first([exactly, is_natural], None));
        } else if let Some(is_empty) = is_least(call) {
            facts.extend(self.first([is_empty.equals(&all_least), is_empty.not()], None));
        }
        for subject in self.vars() {
            facts.extend(
                signature
                    .lists(subject.sort())
                    .into_iter()
                    .flat_map(|it| self.bounds(it, &subject)),
            );
        }
        facts.extend(self.on_constants(id));
        if equation.is_none() && signature.lists(call.sort()).is_some() {
            facts.extend(
                signature.uniformities(id).iter().filter_map(|it| self.where_uniform(&sides, it)),
            );
        }
        Conjectures { equation, facts }
    }

    /// What the call is if all elements take one branch, for use where that is asked anyway.
    fn where_uniform(&self, sides: &[Term], guard: &Term) -> Option<Conjecture> {
        let (id, arguments) = guard.calls().pop()?;
        let value = guard.ite(self.side(sides, guard)?, &self.term);
        Some(self.conjecture(self.term.equals(&value), Some(self.signature.call(id, arguments))))
    }

    /// How a result stands to the length and the extremes of the argument `subject`, for use
    /// where those are mentioned anyway.
    fn bounds(&self, lists: &Lists, subject: &Term) -> Vec<Conjecture> {
        let call = &self.term;
        let extremes = Extreme::ALL.into_iter().filter_map(|end| lists.extreme(end, subject));
        let unless_empty = |formula: Term| Term::or([lists.is_empty(subject), formula]);
        let orders = |a: &Term, b: &Term| [a.equals(b), a.lt(b), b.lt(a), a.le(b), b.le(a)];
        let mut found = Vec::new();
        if *call.sort() == Sort::Int {
            let length = self.signature.call(lists.length, vec![subject.clone()]);
            for measure in extremes.chain([length]).filter(|measure| measure != call) {
                found.extend(self.first(orders(call, &measure).map(unless_empty), Some(measure)));
            }
        } else if *call.sort() == Sort::Bool {
            let head = subject.field(lists.list.cons, 0, lists.list.element.clone());
            let others = self.vars().into_iter().chain([head]).filter(|it| *it.sort() == Sort::Int);
            for (extreme, other, case) in iproduct!(extremes, others, [call.clone(), call.not()]) {
                let orders = orders(&extreme, &other).map(unless_empty);
                let telling = orders.iter().filter(|it| !self.is_plausible(it));
                found.extend(self.first(telling.map(|it| case.implies(it)), Some(extreme)));
            }
        }
        found
    }

    /// Equations such as `a @ [] = a`, for an argument that the function does not recurse on first.
    fn on_constants(&self, id: FunctionId) -> Vec<Conjecture> {
        let vars = self.vars();
        let Some((last, rest)) = vars.split_last().filter(|it| self.order.first() != Some(it.0))
        else {
            return Vec::new();
        };
        let equation = |constant| {
            let call =
                self.signature.call(id, [rest, &[Term::construct(constant, Vec::new())]].concat());
            let sides = rest.iter().filter(|it| it.sort() == call.sort());
            let mut conjecture = self.first(sides.map(|side| call.equals(side)), None)?;
            conjecture.variables.pop();
            conjecture.order.retain(|var| var != last);
            Some(Conjecture { triggers: vec![call], ..conjecture })
        };
        self.constants(last.sort()).filter_map(equation).collect()
    }
}
