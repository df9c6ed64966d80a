//! The evidence for and against an entailment.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Case, Effect, Entailment, Events, Firsts, Form, Rewriting, Trace};
use crate::{Tag, Term, Var};

/// Values for some variables.
pub type Substitution = Vec<(Var, Term)>;

/// The replacement that `values` make.
pub fn lookup(values: &[(Var, Term)]) -> impl Fn(&Var) -> Option<Term> {
    move |var| values.iter().find(|(other, _)| other == var).map(|(_, value)| value.clone())
}

/// Says that, wherever the guard holds, each trace of the left side belongs to some thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sequent {
    /// A formula, which mentions no variable that a thread binds; nor does the left side.
    pub guard: Term,
    /// The left side.
    pub left: Events,
    /// The threads: the cases of the right side.
    pub right: Vec<Case>,
}

/// How a [`Sequent`] follows from its premises.
///
/// Every premise may have a weaker guard and fewer threads than the rule asks for, and in place of
/// a thread that is a union it may have some of the alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// Wherever the guard holds, the left side is `bot` or is one of the threads.
    Identity,
    /// One of these formulas holds, and there is a premise under each.
    Cases(Vec<Term>),
    /// The right side is nullable wherever the left is. There is a premise for each first event
    /// and each derivative of the left side by it, against all derivatives of the threads.
    Unfold,
    /// It is an instance of its premise.
    Link(Substitution),
    /// Each thread of the premise is the thread at some position, with values for variables that it
    /// binds. These may mention bound variables again.
    Choose(Vec<(usize, Substitution)>),
    /// The premise is equal to it by laws: those for the left side, and those for each thread.
    Rewrite(Vec<Rewriting>, Vec<Vec<Rewriting>>),
    /// The left side is the union of those of the premises.
    Alternatives,
    /// The operator of the left side is monotone, and the premises are about its operands.
    Operands,
    /// The left side has only finite traces, and the premise reads them backwards.
    Mirror,
    /// The premise has no counters: the left side has stars for them, and the threads have nothing.
    Forget,
}

/// A derivative graph for one [`Sequent`].
pub type Graph = crate::Proof<Sequent, Rule>;

/// A graph for each of the [`Entailment::sequents`].
pub type Proof = Vec<Graph>;

/// The tag of the events that remain until the left side next starts a round or, if it is finite,
/// ends. A path on which it starts only finitely many rounds thus descends.
pub const LEFT_TAG: Tag = 0;

/// The tag of the thread at `position`, which progresses when that starts a round.
pub fn thread_tag(position: usize) -> Tag {
    1 + 2 * position as Tag
}

/// The tag of a counter, which progresses when that falls from a value that is not negative.
pub fn counter_tag(var: &Var) -> Tag {
    2 + 2 * var.id
}

/// A trace that the left side has and the right side lacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    /// A constant for each free variable of the entailment.
    pub values: Substitution,
    /// A constant for each variable that is bound in the case of the left side that has the trace.
    pub choices: Substitution,
    /// The trace.
    pub trace: Trace,
}

impl Entailment {
    /// Its free variables, in order.
    pub fn vars(&self) -> Vec<Var> {
        self.left.vars().into_iter().chain(self.right.vars()).sorted().dedup().collect()
    }

    /// A sequent for each case of the left side. Together they say what it says.
    pub fn sequents(&self) -> Vec<Sequent> {
        let Entailment { left, right, .. } = self.apart();
        let sequent = |case: Case| Sequent {
            guard: case.guard,
            left: case.events,
            right: right.cases.clone(),
        };
        left.cases.into_iter().map(sequent).collect()
    }

    /// The same claim, in which no bound variable is also free or bound on the other side.
    pub fn apart(&self) -> Entailment {
        let mut unused = self.left.fresh_id().max(self.right.fresh_id())..;
        let mut taken = self.vars();
        let mut apart = |case: &Case, taken: &[Var]| {
            let mut rename = |var: &Var| match taken.contains(var) {
                true => Var { id: unused.next().unwrap_or_default(), ..var.clone() },
                false => var.clone(),
            };
            let bound = case.bound.iter().map(&mut rename).collect_vec();
            let names = case.bound.iter().cloned().zip(bound.iter().cloned().map_into());
            let renamed = case.specialise(&names.collect_vec());
            Case { bound, ..renamed }
        };
        let left = self.left.cases.iter().map(|case| apart(case, &taken)).collect_vec();
        taken.extend(left.iter().flat_map(|case| case.bound.clone()));
        let right = self.right.cases.iter().map(|case| apart(case, &taken)).collect_vec();
        Entailment {
            names: self.names.clone(),
            left: Effect { cases: left },
            right: Effect { cases: right },
        }
    }
}

impl Case {
    /// Its traces at these values of variables that it binds. Other values are ignored.
    pub fn specialise(&self, values: &[(Var, Term)]) -> Case {
        if self.bound.is_empty() {
            return self.clone();
        }
        let replace = |var: &Var| lookup(values)(var).filter(|_| self.bound.contains(var));
        let open = Case::new(self.guard.substitute(&replace), self.events.substitute(&replace));
        let used = open.vars();
        Case {
            bound: self.bound.iter().filter(|var| used.contains(*var)).cloned().collect(),
            ..open
        }
    }
}

impl Sequent {
    /// A number above that of every variable in it, free or bound.
    pub fn fresh_id(&self) -> u32 {
        let own = self.guard.fresh_id().max(self.left.fresh_id());
        self.right.iter().map(Case::fresh_id).fold(own, u32::max)
    }

    /// Its free variables, in order.
    pub fn vars(&self) -> Vec<Var> {
        let own = self.guard.vars().into_iter().chain(self.left.vars());
        own.chain(self.right.iter().flat_map(Case::vars)).sorted().dedup().collect()
    }

    /// Replaces free variables all at once.
    pub fn substitute(&self, values: &[(Var, Term)]) -> Sequent {
        let replace = lookup(values);
        Sequent {
            guard: self.guard.substitute(&replace),
            left: self.left.substitute(&replace),
            right: self.right.iter().map(|case| case.substitute(&replace)).collect(),
        }
    }

    /// The sequent about its finite traces read backwards.
    pub fn mirror(&self) -> Sequent {
        let right = self.right.iter().map(|it| Case { events: mirror(&it.events), ..it.clone() });
        Sequent { guard: self.guard.clone(), left: mirror(&self.left), right: right.collect() }
    }

    /// A sequent with no counters that implies it.
    pub fn without_counters(&self) -> Sequent {
        let sure = self.right.iter().filter(|case| case.guard.as_bool() == Some(true));
        let right = sure.map(|case| case.events.without_counters(false).into()).collect();
        Sequent { guard: true.into(), left: self.left.without_counters(true), right }
    }

    /// The letters by which it is unfolded.
    pub fn letters(&self) -> Vec<super::Letter> {
        Firsts::letters(&self.left, self.right.iter().map(|case| &case.events))
    }
}

fn mirror(events: &Events) -> Events {
    match events.form() {
        Form::Omega(_) => Events::bot(),
        Form::Then(..) => events.factors().fold(Events::emp(), |rest, it| mirror(it).then(&rest)),
        _ => events.map_operands(mirror),
    }
}
