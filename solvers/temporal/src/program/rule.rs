//! The ways to go on from a cut, as the rules of a grammar with parameters.

use hornpipe_logic::blocks::{Blocks, End, Path, Site, Step};
use hornpipe_logic::effect::Events;
use hornpipe_logic::pointer::Exit;
use hornpipe_logic::{Atom, Binder, PredicateId, Term, Var, VarSet};
use itertools::Itertools;

/// One way to go on from a cut. Its first variables are the state there, and it holds for some
/// values of the others, which are its locals.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Rule {
    pub(super) guard: Term,
    /// What happens before the first call.
    pub(super) events: Events,
    /// The calls that come back, each with what happens after it.
    pub(super) calls: Vec<(Call, Events)>,
    pub(super) fate: Fate,
    /// Whether it is there only because nothing ruled it out.
    pub(super) is_doubtful: bool,
}

/// A run from a cut to an exit of its procedure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub(super) start: Atom,
    pub(super) exit: Exit,
    pub(super) results: Vec<Term>,
}

/// What a rule ends in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fate {
    Leave(Exit, Vec<Term>),
    /// A run from this cut that never reaches an exit.
    Stay(Atom),
    /// Nothing, for its events are infinitely many.
    Forever,
    /// A run without events or end.
    Silence,
    /// The end of the whole run.
    Stop,
}

impl Rule {
    pub(super) fn new(guard: Term, events: Events, fate: Fate) -> Self {
        Self { guard, events, calls: Vec::new(), fate, is_doubtful: false }
    }

    /// The rules of a path. To go to a loop is to call the rest of the procedure.
    pub(super) fn of(path: &Path, blocks: &Blocks) -> Vec<Self> {
        let mut rule = Self::new(path.condition(), Events::emp(), Fate::Silence);
        let width = |cut: PredicateId| blocks.cuts[cut].predicate.parameters.len();
        let entry_of = |cut: PredicateId| {
            blocks.at(blocks.cuts[cut].procedure, Site::Entry).expect("each procedure has an entry")
        };
        for step in &path.steps {
            match step {
                Step::Assume(_) => {}
                Step::Emit(_, name) => {
                    rule.emit(&name.clone().map_or(Events::any(), Events::event))
                }
                Step::Call(_, Atom { predicate, arguments }) => {
                    let Site::Exit(exit) = blocks.cuts[*predicate].site else { continue };
                    let predicate = entry_of(*predicate);
                    let (arguments, results) = arguments.split_at(width(predicate));
                    let start = Atom { predicate, arguments: arguments.to_vec() };
                    rule.calls
                        .push((Call { start, exit, results: results.to_vec() }, Events::emp()));
                }
            }
        }
        let end = match &path.end {
            End::Reach(end) | End::Enter(_, end) => end,
            End::Stop => return vec![Self { fate: Fate::Stop, ..rule }],
            End::Fail(_) => return Vec::new(),
        };
        let (target, arity) = (&blocks.cuts[end.predicate], width(entry_of(end.predicate)));
        if let Site::Exit(exit) = target.site {
            return vec![Self { fate: Fate::Leave(exit, end.arguments[arity..].to_vec()), ..rule }];
        }
        let mut rules = vec![Self { fate: Fate::Stay(end.clone()), ..rule.clone() }];
        for cut in blocks.cuts.iter().filter(|cut| cut.procedure == target.procedure) {
            if let (End::Reach(_), Site::Exit(exit)) = (&path.end, cut.site) {
                let results = &cut.predicate.parameters[arity..];
                let results = Binder::vars(results, path.variables.len() as u32);
                let mut rule = Self { fate: Fate::Leave(exit, results.clone()), ..rule.clone() };
                rule.calls.push((Call { start: end.clone(), exit, results }, Events::emp()));
                rules.push(rule);
            }
        }
        rules
    }

    /// Adds `events` to the end of what happens.
    pub(super) fn emit(&mut self, events: &Events) {
        let last = self.calls.last_mut().map_or(&mut self.events, |call| &mut call.1);
        *last = last.then(events);
    }

    /// The cuts whose rules it depends on.
    pub(super) fn cuts(&self) -> impl Iterator<Item = PredicateId> {
        let last = if let Fate::Stay(atom) = &self.fate { Some(atom) } else { None };
        self.calls.iter().map(|call| &call.0.start).chain(last).map(|atom| atom.predicate)
    }

    /// Changes every term but the guard.
    pub(super) fn map_body(&self, change: &mut impl FnMut(&Term) -> Term) -> Self {
        let mut rule = self.clone();
        rule.events = rule.events.map_terms(change);
        for (Call { start, results, .. }, events) in &mut rule.calls {
            start.arguments.iter_mut().chain(results).for_each(|term| *term = change(term));
            *events = events.map_terms(change);
        }
        if let Fate::Leave(_, terms) | Fate::Stay(Atom { arguments: terms, .. }) = &mut rule.fate {
            terms.iter_mut().for_each(|term| *term = change(term));
        }
        rule
    }

    pub(super) fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Self {
        let body = self.map_body(&mut |term| term.substitute(replacement));
        Self { guard: self.guard.substitute(replacement), ..body }
    }

    /// The variables that occur outside the guard.
    pub(super) fn body_vars(&self) -> VarSet {
        let mut found = VarSet::default();
        self.map_body(&mut |term| {
            term.collect_vars(&mut found);
            term.clone()
        });
        found
    }

    pub(super) fn fresh_id(&self) -> u32 {
        self.body_vars().iter().map(|var| var.id + 1).fold(self.guard.fresh_id(), u32::max)
    }

    /// The rule in the state `arguments`, with its locals numbered from `first`.
    pub(super) fn at(&self, arguments: &[Term], first: u32) -> Self {
        let local =
            |var: &Var| Term::var(var.id - arguments.len() as u32 + first, var.sort.clone());
        self.substitute(&|var| {
            Some(arguments.get(var.id as usize).cloned().unwrap_or_else(|| local(var)))
        })
    }

    /// This rule with `inner` in the place of the call at `position`, or of its fate if there are
    /// no more calls. There is none if `inner` ends in another way. The state has `width` variables.
    pub(super) fn unfold(&self, position: usize, inner: &Rule, width: usize) -> Option<Self> {
        let first = self.fresh_id().max(width as u32);
        let mut rule = Self { is_doubtful: self.is_doubtful || inner.is_doubtful, ..self.clone() };
        let mut later = rule.calls.split_off(position).into_iter();
        let (inner, facts, after) = match (later.next(), &self.fate, &inner.fate) {
            (Some((call, after)), _, Fate::Leave(exit, _)) if *exit == call.exit => {
                let inner = inner.at(&call.start.arguments, first);
                let Fate::Leave(_, values) = &inner.fate else { return None };
                let facts = call.results.iter().zip(values).map(|(a, b)| a.equals(b)).collect_vec();
                (inner, facts, after)
            }
            (
                None,
                Fate::Stay(start),
                Fate::Stay(_) | Fate::Forever | Fate::Silence | Fate::Stop,
            ) => {
                let inner = inner.at(&start.arguments, first);
                rule.fate = inner.fate.clone();
                (inner, Vec::new(), Events::emp())
            }
            _ => return None,
        };
        rule.guard = Term::and([rule.guard, inner.guard].into_iter().chain(facts));
        rule.emit(&inner.events);
        rule.calls.extend(inner.calls);
        rule.emit(&after);
        rule.calls.extend(later);
        Some(rule)
    }
}
