//! Matches a formula with unknowns against the atoms of a state, unfolding the formula as needed.
//!
//! It solves for the unknowns, and leaves a condition on the numbers. The one matcher closes
//! proofs, tests conjectures, applies lemmas and finds frames.

use std::rc::Rc;
use std::slice::from_ref;

use hornpipe_check::entailment::{Literal, State, exists, solve_for};
use hornpipe_logic::heap::{Heap, Instance, Role, Sequent, Step, variable};
use hornpipe_logic::{Comparison, Linear, Op, Sort, Term, Var};
use itertools::Itertools;

use crate::prover::Prover;

/// How many rules without cells may be unfolded in a row.
const IDLE_LIMIT: usize = 8;
/// The steps that may go to finding a formula in a frame.
const FRAMING_FUEL: usize = 2000;
/// The steps that a match takes for each atom, if it makes few wrong choices.
const FUEL_PER_ATOM: usize = 8;

/// So many steps of matching, or what `state` needs if it is large.
pub(crate) fn enough_fuel(usual: usize, state: &State) -> usize {
    usual.max(FUEL_PER_ATOM * (state.cells().len() + state.parts().len()))
}

/// A match under way. Unknowns are numbered after the variables of the state.
#[derive(Clone)]
pub(crate) struct Match<'s> {
    pub(crate) state: &'s State,
    /// The role and value of each unknown. One that is still open is its own value. A value may
    /// mention unknowns that have got theirs since.
    unknowns: im::Vector<(Role, Term)>,
    /// What remains to be found, in normal form.
    pub(crate) wanted: Heap,
    /// The positions of the state's cells that are not yet used.
    pub(crate) cells: Vec<usize>,
    /// The same for its instances.
    pub(crate) parts: Vec<usize>,
    /// The folds and library lemmas that rebuild the formula from what was found.
    steps: Option<Rc<Steps>>,
    /// The first this many wanted facts have no unknowns, and were found not to be evident.
    undecided: usize,
    /// How many rules without cells have been unfolded since an atom was found.
    pub(crate) idle: usize,
    leaves_a_frame: bool,
}

/// A list that matches share.
struct Steps(Step, Option<Rc<Steps>>);

/// How a walk through all matches ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Walk {
    Complete,
    /// Some matches may have been missed.
    Cut,
    Stopped,
}

/// The `cells` and `parts` of `state`, in normal form.
pub(crate) fn atoms(state: &State, cells: &[usize], parts: &[usize]) -> Heap {
    let normal = |term: &Term| state.facts().normal(term);
    Heap {
        cells: cells.iter().map(|it| state.cells()[*it].map(normal)).collect(),
        instances: parts.iter().map(|it| state.parts()[*it].instance().map(normal)).collect(),
        ..Heap::default()
    }
}

/// `term` in linear form, if it is arithmetic.
fn tidy(term: Term) -> Term {
    let is_arithmetic = term.as_app().is_some() && *term.sort() == Sort::Int;
    if is_arithmetic { Linear::of(&term).to_term() } else { term }
}

impl<'s> Match<'s> {
    /// Starts on `formula`, whose variables stand for `given` and then for unknowns with `roles`.
    pub(crate) fn new(
        state: &'s State,
        formula: &Heap,
        given: &[Term],
        roles: &[Role],
    ) -> Option<Self> {
        let mut this = Match {
            state,
            unknowns: im::Vector::new(),
            wanted: Heap::default(),
            cells: (0..state.cells().len()).collect(),
            parts: (0..state.parts().len()).collect(),
            steps: None,
            leaves_a_frame: false,
            undecided: 0,
            idle: 0,
        };
        let values = [given, &this.declare(roles.iter().copied())].concat();
        this.wanted = formula.map(|term| state.facts().substitute(&term.instantiate(&values)));
        this.settled()
    }

    /// Starts on each case of the right side of `goal`, whose left side has become `state`.
    pub(crate) fn cases(state: &'s State, goal: &Sequent) -> Vec<(usize, Self)> {
        let given = (0..goal.free.len() as u32).map(variable).collect_vec();
        let cases = goal.right.iter().map(|case| Match::new(state, case, &given, &goal.bound));
        cases.enumerate().filter_map(|(position, case)| Some((position, case?))).collect()
    }

    /// The number of the first unknown.
    pub(crate) fn first(&self) -> u32 {
        self.state.facts().roles().len() as u32
    }

    pub(crate) fn is_known(&self, term: &Term) -> bool {
        term.fresh_id() <= self.first()
    }

    pub(crate) fn role(&self, var: &Var) -> Role {
        match var.id.checked_sub(self.first()) {
            Some(unknown) => self.unknowns[unknown as usize].0,
            None => self.state.facts().roles()[var.id as usize],
        }
    }

    fn declare(&mut self, roles: impl Iterator<Item = Role>) -> Vec<Term> {
        let vars = roles
            .zip(self.first() + self.unknowns.len() as u32..)
            .map(|(role, id)| (role, Term::var(id, role.sort())));
        vars.inspect(|unknown| self.unknowns.push_back(unknown.clone()))
            .map(|(_, var)| var)
            .collect()
    }

    /// The values of the first `count` unknowns.
    pub(crate) fn values(&self, count: usize) -> Vec<Term> {
        self.unknowns.iter().take(count).map(|(_, value)| self.resolved(value)).collect()
    }

    /// `term` with the values of its unknowns.
    fn resolved(&self, term: &Term) -> Term {
        if self.is_known(term) {
            return term.clone();
        }
        let changed = term.substitute(&|var| {
            let (_, value) = &self.unknowns[var.id.checked_sub(self.first())? as usize];
            (value.as_var() != Some(var)).then(|| self.resolved(value))
        });
        if changed == *term { changed } else { tidy(changed) }
    }

    /// The unknowns that have no value.
    pub(crate) fn open(&self) -> Vec<Var> {
        let vars = self.unknowns.iter().zip(self.first()..);
        vars.filter_map(|((_, value), id)| value.as_var().filter(|var| var.id == id).cloned())
            .collect()
    }

    /// The steps to take, in order, with `finish` applied to their terms.
    pub(crate) fn steps(&self, finish: impl Fn(&Term) -> Term) -> Vec<Step> {
        let value = |var: &Var| {
            Some(self.resolved(&self.unknowns[var.id.checked_sub(self.first())? as usize].1))
        };
        let steps = std::iter::successors(self.steps.as_ref(), |list| list.1.as_ref());
        let mut steps = steps.map(|list| list.0.clone()).collect_vec();
        for step in &mut steps {
            let terms = match step {
                Step::Fold { values, label, .. } => values.iter_mut().chain(label).collect(),
                Step::Apply { values, .. } => values.iter_mut().collect(),
                _ => Vec::new(),
            };
            terms.into_iter().for_each(|term| *term = finish(&term.substitute(&value)));
        }
        steps
    }

    fn precede(&mut self, step: Step) {
        self.steps = Some(Rc::new(Steps(step, self.steps.take())));
    }

    /// The same match, which need not use every atom.
    pub(crate) fn leaving_a_frame(self) -> Self {
        Self { leaves_a_frame: true, ..self }
    }

    /// The same match, with nothing to use and nothing to find.
    pub(crate) fn emptied(&self) -> Self {
        let (wanted, cells, parts) = Default::default();
        Self { wanted, cells, parts, undecided: 0, ..self.clone() }
    }

    /// The atoms that are not yet used, in normal form.
    pub(crate) fn unused(&self) -> Heap {
        atoms(self.state, &self.cells, &self.parts)
    }

    fn bind(&mut self, var: &Var, value: &Term) {
        let position = (var.id - self.first()) as usize;
        self.unknowns[position].1 = tidy(value.clone());
        for term in self.wanted.terms_mut().filter(|term| term.mentions(var)) {
            *term = tidy(term.assign(var, value));
        }
    }

    pub(crate) fn compares_locations(&self, fact: &Term) -> bool {
        Literal::of(fact).is_some_and(|literal| literal.sides.iter().any(|it| self.is_location(it)))
    }

    fn is_location(&self, term: &Term) -> bool {
        term.as_var().is_some_and(|var| self.role(var) == Role::Location)
    }

    /// Whether `fact` says more of a list of cells than the state does.
    fn tells_a_holder(&self, fact: &Term) -> bool {
        let facts = self.state.facts();
        let is_told = |list: &Term, value: &Term| {
            let is_built = matches!(value.as_app(), Some((Op::Construct(_), _)));
            facts.holder(list).is_some() && (is_built || facts.holder(value).is_some())
        };
        matches!(fact.as_app(), Some((Op::Eq, [a, b])) if is_told(a, b) || is_told(b, a))
    }

    /// The unknown that `fact` gives a value to.
    fn solution(&self, fact: &Term) -> Option<(Var, Term)> {
        match (fact.as_var(), fact.as_app()) {
            (Some(var), _) => return Some((var.clone(), true.into())),
            (_, Some((Op::Not, [it]))) if let Some(var) = it.as_var() => {
                return Some((var.clone(), false.into()));
            }
            _ => {}
        }
        let Literal { sides: [a, b], equal: true } = Literal::of(fact)? else { return None };
        let (old, new) = if a.fresh_id() < b.fresh_id() { (a, b) } else { (b, a) };
        match new.as_var() {
            Some(var) if old.fresh_id() <= var.id => Some((var.clone(), old.clone())),
            _ if *a.sort() != Sort::Int => {
                let var = old.as_var().filter(|var| !self.is_known(old) && !new.mentions(var))?;
                Some((var.clone(), new.clone()))
            }
            _ => {
                let equation = Comparison::of(fact)?;
                let mut unknowns =
                    fact.vars().into_iter().filter(|it| it.id >= self.first()).sorted().rev();
                unknowns.find_map(|var| Some((var.clone(), solve_for(&var, &equation)?)))
            }
        }
    }

    /// Solves equations and drops what is evident. Locations that are not known to be equal count
    /// as different.
    fn settled(mut self) -> Option<Self> {
        let mut position = self.undecided;
        while let Some(fact) = self.wanted.pure.get(position) {
            let truth = match fact.as_bool() {
                None if fact.conjuncts().iter().any(|it| self.tells_a_holder(it)) => return None,
                None if self.is_known(fact) => self.state.facts().truth(fact),
                None if let conjuncts @ [_, _, ..] = fact.conjuncts() => {
                    let conjuncts = conjuncts.to_vec();
                    self.wanted.pure.splice(position..=position, conjuncts);
                    continue;
                }
                None if let Some((var, value)) = self.solution(fact) => {
                    self.wanted.pure.swap_remove(position);
                    self.bind(&var, &value);
                    position = self.undecided;
                    continue;
                }
                truth => truth,
            };
            match truth {
                Some(true) => drop(self.wanted.pure.swap_remove(position)),
                Some(false) => return None,
                None if self.compares_locations(fact) && Literal::of(fact)?.equal => return None,
                None if self.is_known(fact) => {
                    self.wanted.pure.swap(self.undecided, position);
                    self.undecided += 1;
                    position += 1;
                }
                None => position += 1,
            }
        }
        Some(self)
    }

    /// The match with one more formula to hold.
    pub(crate) fn with(mut self, fact: Term) -> Option<Self> {
        self.wanted.pure.push(fact);
        self.settled()
    }

    /// Takes out the wanted facts that are neither about locations nor about labels.
    pub(crate) fn take_contents(&mut self) -> Vec<Term> {
        let is_content = |fact: &Term| {
            let vars = fact.vars();
            let is_about_labels = vars.first().is_some_and(|it| self.role(it) == Role::Label);
            let compares = |it: Literal| it.sides.iter().all(|side| side.as_app().is_none());
            let is_about_locations =
                self.compares_locations(fact) && Literal::of(fact).is_some_and(compares);
            !is_about_labels && !is_about_locations
        };
        let contents;
        (contents, self.wanted.pure) = self.wanted.pure.iter().cloned().partition(is_content);
        self.undecided = 0;
        contents
    }

    /// A copy in which the terms that were `found` equal the `wanted` ones, unless they cannot.
    fn equating<'t>(
        &self,
        found: impl Iterator<Item = &'t Term>,
        wanted: impl Iterator<Item = &'t Term>,
    ) -> Option<Self> {
        let mut equations = Vec::new();
        for (found, wanted) in found.zip(wanted) {
            let found = self.state.facts().normal(found);
            let has_location = self.is_location(&found) || self.is_location(wanted);
            if has_location && self.is_known(wanted) && found != *wanted {
                return None;
            }
            equations.push(found.equals(wanted));
        }
        let mut next = Match { idle: 0, ..self.clone() };
        next.wanted.pure.extend(equations);
        Some(next)
    }

    /// A quick test that [`equating`](Self::equating) may succeed for the terms of an atom, which
    /// looks at one location of `wanted`.
    fn sieve<'t>(&self, wanted: &'t [Term]) -> impl Fn(&[Term]) -> bool + use<'s, 't> {
        let at = wanted.iter().position(|it| self.is_known(it) && self.is_location(it));
        let facts = self.state.facts();
        move |found| at.is_none_or(|at| facts.same(&found[at], &wanted[at]) == Some(true))
    }

    /// The ways to find the wanted cell at `index`.
    pub(crate) fn find_cell(&self, index: usize) -> Vec<Self> {
        let wanted = &self.wanted.cells[index];
        let may_do = self.sieve(from_ref(&wanted.address));
        let take = |(position, cell): (usize, &usize)| {
            let found = Some(&self.state.cells()[*cell])
                .filter(|it| it.record == wanted.record && may_do(from_ref(&it.address)))?;
            let mut next = self.equating(found.terms(), wanted.terms())?;
            next.wanted.cells.remove(index);
            next.cells.remove(position);
            next.settled()
        };
        self.cells.iter().enumerate().filter_map(take).collect()
    }

    /// The ways to find the wanted instance at `index` as it is.
    pub(crate) fn find_instance(&self, index: usize) -> Vec<Self> {
        let wanted = &self.wanted.instances[index];
        let may_do = self.sieve(&wanted.arguments);
        let take = |(position, part): (usize, &usize)| {
            let found = Some(self.state.parts()[*part].instance())
                .filter(|it| it.shape == wanted.shape && may_do(&it.arguments))?;
            let mut next = self.equating(found.arguments.iter(), wanted.arguments.iter())?;
            if let Some(bound) = &wanted.label {
                let label = self.state.facts().normal(found.label.as_ref()?);
                let is_free = !self.is_known(bound)
                    && !self.state.facts().defers_contents()
                    && !self.wanted.pure.iter().any(|it| !self.is_known(it));
                next.wanted.pure.push(if is_free { label.equals(bound) } else { label.le(bound) });
            }
            next.wanted.instances.remove(index);
            next.parts.remove(position);
            next.settled()
        };
        self.parts.iter().enumerate().filter_map(take).collect()
    }

    /// The ways to find the wanted instance at `index` through a rule; `empty` admits the rules
    /// that own nothing.
    pub(crate) fn unfold(&self, prover: &Prover, index: usize, empty: bool) -> Vec<Self> {
        let Instance { shape, arguments, label } = &self.wanted.instances[index];
        let rules = prover.calculus.definitions.shapes[*shape].rules.iter().enumerate();
        let rules = rules.filter(|(_, rule)| {
            rule.body.cells.len() <= self.cells.len() && (empty || rule.body.atoms() > 0)
        });
        let unfolded = rules.filter_map(|(position, rule)| {
            let mut next = self.clone();
            let values =
                [&arguments[..], &next.declare(rule.locals.iter().map(|it| it.role))].concat();
            next.wanted.instances.remove(index);
            next.wanted.join(rule.instantiate(&values, label.as_ref()));
            next.precede(Step::Fold {
                shape: *shape,
                rule: position,
                values,
                label: label.clone(),
            });
            next.idle += usize::from(rule.body.cells.is_empty() && !rule.body.instances.is_empty());
            next.settled()
        });
        unfolded.collect()
    }

    /// The ways to find the first part of the wanted instance at `index` through a lemma of the
    /// library. The second part is left as the last wanted instance.
    pub(crate) fn compose(&self, prover: &Prover, index: usize) -> Vec<Self> {
        let wanted = &self.wanted.instances[index];
        let mut found = Vec::new();
        for (premise, lemma) in prover.library.iter().map(|it| &it.nodes[0].sequent).enumerate() {
            let head = &lemma.right[0].instances[0];
            if head.shape != wanted.shape || wanted.label.is_some() || self.parts.is_empty() {
                continue;
            }
            let may_be_outside = |it: &Self| {
                let own = self.unknowns.len()..it.unknowns.len();
                let values = own.map(|at| it.resolved(&it.unknowns[at].1)).collect_vec();
                lemma.outside.iter().all(|address| it.state.excludes(&address.instantiate(&values)))
            };
            found.extend(self.through(index, premise, lemma).into_iter().filter(may_be_outside));
        }
        found
    }

    /// The ways to find the first instance on the left of `lemma`, whose right side is the wanted
    /// instance at `index`. The rest of its left side is wanted last.
    pub(crate) fn through(&self, index: usize, premise: usize, lemma: &Sequent) -> Vec<Self> {
        let mut next = self.clone();
        let values = next.declare(lemma.free.iter().copied());
        let head = lemma.right[0].instances[0].map(|term| term.instantiate(&values));
        let wanted = next.wanted.instances.remove(index);
        next.wanted
            .pure
            .extend(head.arguments.iter().zip(&wanted.arguments).map(|(a, b)| a.equals(b)));
        next.wanted.pure.extend(head.label.zip(wanted.label).map(|(a, b)| a.le(&b)));
        let first = next.wanted.instances.len();
        next.wanted.join(lemma.left.map(|term| term.instantiate(&values)));
        next.precede(Step::Apply { premise, values });
        next.settled().iter().flat_map(|it| it.find_instance(first)).collect()
    }

    /// The wanted cell of which most is known.
    pub(crate) fn next_cell(&self) -> Option<usize> {
        self.wanted.cells.iter().position_min_by_key(|cell| {
            (
                !self.is_known(&cell.address),
                cell.fields.iter().filter(|it| !self.is_known(it)).count(),
            )
        })
    }

    /// The wanted instance of which most is known.
    fn next_instance(&self, prover: &Prover) -> Option<usize> {
        self.wanted.instances.iter().position_min_by_key(|instance| {
            let is_rooted = prover.roots(instance).any(|root| self.is_known(root));
            (!is_rooted, instance.arguments.iter().filter(|it| !self.is_known(it)).count())
        })
    }

    fn derive(&self, prover: &Prover, index: usize, empty: bool) -> Vec<Self> {
        let mut options = self.find_instance(index);
        options.extend(self.unfold(prover, index, empty));
        for composed in self.compose(prover, index) {
            options.extend(composed.derive(prover, composed.wanted.instances.len() - 1, false));
        }
        options
    }

    /// Visits the matches that use every atom of the state, while `visit` says so and `fuel` lasts.
    pub(crate) fn cover(
        self,
        prover: &Prover,
        fuel: &mut usize,
        visit: &mut impl FnMut(Self) -> bool,
    ) -> Walk {
        if *fuel == 0 || self.idle > IDLE_LIMIT {
            return Walk::Cut;
        }
        *fuel -= 1;
        if fuel.is_multiple_of(64) && prover.calculus.arithmetic.is_late() {
            *fuel = 0;
        }
        let options = match self.next_cell() {
            Some(index) => self.find_cell(index),
            None => match self.next_instance(prover) {
                Some(index) => self.derive(prover, index, true),
                None if !self.leaves_a_frame && self.cells.len() + self.parts.len() > 0 => {
                    return Walk::Complete;
                }
                None => return if visit(self) { Walk::Complete } else { Walk::Stopped },
            },
        };
        // The walk is as deep as the state is large, and so is each match.
        drop(self);
        let mut walk = Walk::Complete;
        for option in options {
            if walk != Walk::Stopped {
                walk = walk.max(option.cover(prover, fuel, visit));
            }
        }
        walk
    }

    /// The matches that find every wanted atom as it is, leaving the rest of the state as a frame.
    pub(crate) fn within_frame(self) -> Vec<Self> {
        let mut fuel = enough_fuel(FRAMING_FUEL, self.state);
        self.framed(&mut fuel)
    }

    fn framed(self, fuel: &mut usize) -> Vec<Self> {
        let Some(rest) = fuel.checked_sub(1) else { return Vec::new() };
        *fuel = rest;
        let options = match (self.next_cell(), self.wanted.instances.len()) {
            (Some(index), _) => self.find_cell(index),
            (None, 0) => return vec![self],
            (None, _) => self.find_instance(0),
        };
        options.into_iter().flat_map(|it| it.framed(fuel)).take(8).collect()
    }

    /// What the state must imply for the unknowns to have values that satisfy the pure part.
    pub(crate) fn conditions(&self) -> Vec<Term> {
        let (mut locations, numbers): (Vec<_>, Vec<_>) =
            self.wanted.pure.iter().cloned().partition(|fact| self.compares_locations(fact));
        locations.retain(|fact| self.is_known(fact));
        if !numbers.is_empty() {
            locations.extend_from_slice(exists(&self.open(), numbers).conjuncts());
        }
        locations
    }
}
