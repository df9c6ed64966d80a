//! The product of a program and a monitor, as Horn clauses and as a graph to rank.
//!
//! A node is a cut of the program with a state of the monitor, and has a predicate. Calls are
//! tabulated: a procedure is followed once for each state in which it is entered, and has a summary
//! for each state in which it is left. An infinite run is then an infinite path of nodes, on which
//! a call that returns is one step, and one that does not is entered.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::blocks::{End, Path, Site, Step};
use hornpipe_logic::effect::{Letter, conjoin};
use hornpipe_logic::pointer::{Exit, History, Point, ProcedureId};
use hornpipe_logic::ranking::{Graph, Transition};
use hornpipe_logic::{
    Atom, Binder, Cause, CheckId, Clause, Head, Name, Predicate, PredicateId, Sort, System, Term,
};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cycles::Cycles;
use super::monitor::{Ending, Monitor, Move, NO_EVENT, Priority, State};
use super::{Claim, Outline, Scope};

/// A product is given up if it has more clauses than this,
const MOST_CLAUSES: usize = 20_000;
/// and more than this for each path of the program.
const MOST_COPIES: usize = 200;

/// What is left to show of a [`Claim`].
#[derive(Clone, Debug)]
pub struct Product {
    /// If these clauses have a model, no finite part of a run breaks the claim.
    pub safety: System,
    /// If this graph terminates, no infinite run does.
    pub(super) cycles: Graph,
}

/// What the monitor does during a part of a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    /// Nothing that happens here can be a violation.
    Ignored,
    /// No event can happen here, and to stay for ever is a violation.
    Silent,
    Watching(State),
}

/// Its predicate has the parameters of the cut and, where the monitor is watching, its constants,
/// its counters at the call and, but for an entry, its counters now.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    cut: PredicateId,
    /// The mode in which the procedure was called.
    entered: Mode,
    mode: Mode,
    /// The least priority since then.
    least: Priority,
}

/// A way to leave a procedure: an exit, and the mode of the call.
type Way = (PredicateId, Mode);

/// A clause in the making, part of the way along a path.
#[derive(Clone)]
struct Walk<'a> {
    path: &'a Path,
    steps_taken: usize,
    /// The node at which it began. There is none on a walk that only starts the monitor.
    from: Option<PredicateId>,
    mode: Mode,
    /// The least priority on this walk.
    least: Priority,
    constants: Vec<Term>,
    counters_at_call: Vec<Term>,
    counters: Vec<Term>,
    variables: Vec<Binder>,
    body: Vec<Atom>,
    constraint: Term,
}

impl<'a> Walk<'a> {
    fn new(path: &'a Path, mode: Mode) -> Self {
        Self {
            path,
            steps_taken: 0,
            from: None,
            mode,
            least: NO_EVENT,
            constants: Vec::new(),
            counters_at_call: Vec::new(),
            counters: Vec::new(),
            variables: path.variables.clone(),
            body: Vec::new(),
            constraint: true.into(),
        }
    }

    fn declare(&mut self, binders: &[Binder]) -> Vec<Term> {
        let variables = Binder::vars(binders, self.variables.len() as u32);
        self.variables.extend_from_slice(binders);
        variables
    }

    /// The walk on which `condition` holds too, unless it plainly does not.
    fn assuming(&self, condition: Term) -> Option<Self> {
        let constraint = match condition.as_bool() {
            Some(true) => self.constraint.clone(),
            _ => conjoin([self.constraint.clone(), condition]),
        };
        (constraint.as_bool() != Some(false)).then(|| Self { constraint, ..self.clone() })
    }

    /// The value here of a term of the monitor.
    fn value(&self, term: &Term) -> Term {
        term.instantiate(&[&self.constants[..], &self.counters].concat())
    }

    fn clause(&self, head: Head) -> Clause {
        let Self { variables, body, constraint, .. } = self.clone();
        Clause { variables, body, constraint, head }
    }
}

/// Paths that call the claim's procedure on any arguments that it may assume: one into it, and one
/// through each exit.
pub(super) fn calls(outline: &Outline, claim: &Claim) -> Vec<Path> {
    let assumed = [outline.assumption(claim.procedure)].into_iter().chain(&claim.case);
    let assumed = Step::Assume(Term::and(assumed.cloned()));
    let cuts = outline.blocks.cuts.iter_enumerated();
    let paths =
        cuts.filter(|(_, cut)| cut.procedure == claim.procedure).filter_map(|(predicate, cut)| {
            let variables = cut.predicate.parameters.clone();
            let atom = Atom { predicate, arguments: Binder::vars(&variables, 0) };
            let steps = match cut.site {
                Site::Entry => vec![assumed.clone()],
                Site::Exit(_) => vec![assumed.clone(), Step::Call(Point::START, atom.clone())],
                Site::Loop(_) | Site::Join(_) => return None,
            };
            Some(Path { from: None, variables, steps, end: End::Reach(atom) })
        });
    paths.collect()
}

pub(super) struct Builder<'a> {
    outline: &'a Outline,
    claim: &'a Claim,
    monitor: Box<dyn Monitor + 'a>,
    constants: Vec<Binder>,
    /// The procedures that can concern the monitor.
    watched: BTreeSet<ProcedureId>,
    paths: FxHashMap<Option<PredicateId>, Vec<&'a Path>>,
    calls: &'a [Path],
    moves: FxHashMap<(State, Letter), Vec<Move>>,
    nodes: IndexSet<Node, FxBuildHasher>,
    clauses: IndexSet<Clause, FxBuildHasher>,
    cycles: Cycles,
    /// The nodes at which each way out is taken, and the walks that wait at a call for more.
    exits: FxHashMap<Way, (Vec<PredicateId>, Vec<Walk<'a>>)>,
    pending: Vec<Walk<'a>>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(outline: &'a Outline, claim: &'a Claim, calls: &'a [Path]) -> Self {
        let monitor = claim.monitor();
        let parameters = outline.parameters(claim.procedure);
        let constants = monitor.constants().iter().map(|var| parameters[var.id as usize].clone());
        let paths = outline.blocks.paths.iter().map(|path| (path.from, path));
        Self {
            constants: constants.collect(),
            watched: outline.leading_to(|path| {
                path.emits() || path.end == End::Stop || claim.is_checked_at_end_of(path, outline)
            }),
            paths: paths.into_group_map().into_iter().collect(),
            outline,
            claim,
            calls,
            monitor,
            moves: FxHashMap::default(),
            nodes: IndexSet::default(),
            clauses: IndexSet::default(),
            cycles: Cycles::default(),
            exits: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    pub(super) fn build(mut self, deadline: Instant) -> Result<Product, Cause> {
        self.begin_runs();
        while let Some(walk) = self.pending.pop() {
            if self.clauses.len() > MOST_CLAUSES.max(MOST_COPIES * self.outline.blocks.paths.len())
            {
                return Err(Cause::GaveUp("the contract has too many states".into()));
            }
            if Instant::now() > deadline {
                return Err(Cause::Timeout);
            }
            self.advance(walk);
        }
        let predicates = self.nodes.iter().map(|node| self.predicate(node)).collect();
        let datatypes = self.outline.datatypes.clone();
        let safety = System { datatypes, predicates, clauses: self.clauses.into_iter().collect() };
        Ok(Product { cycles: self.cycles.into_graph(&safety), safety })
    }

    fn begin_runs(&mut self) {
        let mode = match self.claim.scope {
            _ if self.claim.is_about_history() => Mode::Watching(0),
            Scope::AnyCall => return self.watch_call(Vec::new()),
            Scope::Reachable => Mode::Ignored,
        };
        for path in self.paths.get(&None).into_iter().flatten() {
            let mut walk = Walk::new(path, mode);
            // The arguments of the call to come are guessed, and compared when it comes.
            walk.constants = walk.declare(&self.constants);
            self.pending.push(walk);
        }
    }

    /// Starts the monitor at a call of the claim's procedure, on arguments that `body` allows.
    fn watch_call(&mut self, body: Vec<Atom>) {
        for path in self.calls {
            let constants = self.monitor.constants().iter().cloned().map(Term::from).collect();
            let walk = Walk::new(path, Mode::Watching(0));
            self.pending.push(Walk { constants, body: body.clone(), ..walk });
        }
    }

    fn counters(&self, mode: Mode) -> Vec<Binder> {
        let Mode::Watching(state) = mode else { return Vec::new() };
        vec![Binder::new("rounds", Sort::Int); self.monitor.counters(state)]
    }

    /// The parameters that `node` adds to those of its cut.
    fn monitor_parameters(&self, node: &Node) -> [Vec<Binder>; 3] {
        let is_entry = self.outline.blocks.cuts[node.cut].site == Site::Entry;
        let is_watching = matches!(node.mode, Mode::Watching(_));
        [
            if is_watching { self.constants.clone() } else { Vec::new() },
            self.counters(node.entered),
            if is_entry { Vec::new() } else { self.counters(node.mode) },
        ]
    }

    fn predicate(&self, node: &Node) -> Predicate {
        let mut predicate = self.outline.blocks.cuts[node.cut].predicate.clone();
        predicate.parameters.extend(self.monitor_parameters(node).concat());
        predicate
    }

    /// The predicate of `node`. If it is new, what follows it is explored.
    fn visit(&mut self, node: Node) -> PredicateId {
        let (index, is_new) = self.nodes.insert_full(node);
        let id = PredicateId::new(index);
        if !is_new {
            return id;
        }
        let cut = &self.outline.blocks.cuts[node.cut];
        let state = Binder::vars(&cut.predicate.parameters, 0);
        for path in self.paths.get(&Some(node.cut)).into_iter().flatten() {
            let mut walk = Walk { from: Some(id), ..Walk::new(path, node.mode) };
            let added = self.monitor_parameters(&node).map(|binders| walk.declare(&binders));
            walk.body
                .push(Atom { predicate: id, arguments: [&state[..], &added.concat()].concat() });
            [walk.constants, walk.counters_at_call, walk.counters] = added;
            if cut.site == Site::Entry {
                walk.counters.clone_from(&walk.counters_at_call);
            }
            self.pending.push(walk);
        }
        match (cut.site, self.claim.scope) {
            (Site::Exit(_), _) => {
                let (exits, waiting) = self.exits.entry((node.cut, node.entered)).or_default();
                exits.push(id);
                waiting.clone().into_iter().for_each(|walk| self.resume(walk, id));
            }
            (Site::Entry, Scope::Reachable)
                if node.mode == Mode::Ignored
                    && cut.procedure == self.claim.procedure
                    && !self.claim.is_about_history() =>
            {
                self.watch_call(vec![Atom { predicate: id, arguments: state }]);
            }
            _ => {}
        }
        id
    }

    fn advance(&mut self, mut walk: Walk<'a>) {
        let path = walk.path;
        let Some(step) = path.steps.get(walk.steps_taken) else { return self.finish(walk) };
        walk.steps_taken += 1;
        match (step, walk.mode) {
            (Step::Assume(condition), _) => self.pending.extend(walk.assuming(condition.clone())),
            (Step::Emit(_, event), Mode::Watching(state)) => self.emit(&walk, state, event),
            (Step::Emit(..), _) => self.pending.push(walk),
            (Step::Call(point, exit), _) => {
                self.recall(&mut walk, *point);
                for (walk, mode) in self.modes_of_call(&walk, exit) {
                    let (exits, waiting) = self.exits.entry((exit.predicate, mode)).or_default();
                    waiting.push(walk.clone());
                    exits.clone().into_iter().for_each(|exit| self.resume(walk.clone(), exit));
                }
            }
        }
    }

    fn emit(&mut self, walk: &Walk<'a>, state: State, event: &Option<Name>) {
        let names = self.monitor.names();
        let letters = match event {
            Some(name) => vec![event.clone().filter(|_| names.binary_search(name).is_ok())],
            None => names.iter().cloned().map(Some).chain([None]).collect(),
        };
        for letter in letters {
            let known = self.moves.entry((state, letter));
            let moves = known.or_insert_with_key(|(_, letter)| self.monitor.moves(state, letter));
            for Move { guard, target, counters, priority } in moves.clone() {
                let Some(next) = walk.assuming(walk.value(&guard)) else { continue };
                match target {
                    None => self.forbid(&next),
                    Some(state) => self.pending.push(Walk {
                        mode: Mode::Watching(state),
                        least: next.least.min(priority),
                        counters: counters.iter().map(|value| walk.value(value)).collect(),
                        ..next
                    }),
                }
            }
        }
    }

    /// When the trace is a violation if it ends where `walk` is.
    fn rejects(&self, walk: &Walk, ending: Ending) -> Term {
        match walk.mode {
            Mode::Ignored => false.into(),
            Mode::Silent => true.into(),
            Mode::Watching(state) => walk.value(&self.monitor.rejects(state, ending)),
        }
    }

    fn silence_is_forbidden(&self, walk: &Walk) -> Term {
        if self.claim.is_about_history() {
            false.into()
        } else {
            self.rejects(walk, Ending::Silence)
        }
    }

    /// The modes in which to follow a call. All states share the procedures that have no events.
    fn modes_of_call(&self, walk: &Walk<'a>, callee: &Atom) -> Vec<(Walk<'a>, Mode)> {
        if self.watched.contains(&self.outline.blocks.cuts[callee.predicate].procedure) {
            return vec![(walk.clone(), walk.mode)];
        }
        let forbidden = self.silence_is_forbidden(walk);
        let cases = [(forbidden.not(), Mode::Ignored), (forbidden, Mode::Silent)].into_iter();
        cases.filter_map(|(condition, mode)| Some((walk.assuming(condition)?, mode))).collect()
    }

    /// Goes on after the call at which `walk` waits has come back through `exit`.
    fn resume(&mut self, mut walk: Walk<'a>, exit: PredicateId) {
        let Step::Call(_, call) = &walk.path.steps[walk.steps_taken - 1] else {
            unreachable!("a walk waits only at a call")
        };
        let (mut arguments, node) = (call.arguments.clone(), self.nodes[exit.index()]);
        if let Mode::Watching(_) = node.mode {
            let counters = walk.declare(&self.counters(node.mode));
            arguments.extend([&walk.constants[..], &walk.counters, &counters].concat());
            (walk.mode, walk.least, walk.counters) =
                (node.mode, walk.least.min(node.least), counters);
        }
        walk.body.push(Atom { predicate: exit, arguments });
        self.pending.push(walk);
    }

    /// Starts the monitor of a history afresh, if the call at `point` has one of its own.
    fn recall(&self, walk: &mut Walk, point: Point) {
        if self.claim.is_about_history()
            && walk.mode != Mode::Ignored
            && self.outline.history(walk.path, point) == Some(&History::Begins)
        {
            (walk.mode, walk.counters) = (Mode::Watching(0), Vec::new());
        }
    }

    fn finish(&mut self, mut walk: Walk<'a>) {
        if let End::Enter(point, _) = walk.path.end {
            self.recall(&mut walk, point);
        }
        let (End::Reach(end) | End::Enter(_, end)) = &walk.path.end else {
            if let (Mode::Watching(_), false) = (walk.mode, self.claim.is_about_history()) {
                let stops = walk.path.end == End::Stop;
                self.end_trace(&walk, if stops { Ending::Stop } else { Ending::Failure });
            }
            return;
        };
        match (self.outline.blocks.cuts[end.predicate].site, walk.from) {
            (Site::Entry, _) => self.enter(&walk, end),
            (site, None) => {
                let returns = site == Site::Exit(Exit::RETURN);
                self.end_trace(&walk, if returns { Ending::Return } else { Ending::Raise });
            }
            (_, Some(from)) => {
                let from = self.nodes[from.index()];
                let least = from.least.min(walk.least);
                let node = Node { cut: end.predicate, mode: walk.mode, least, ..from };
                let added = [&walk.constants[..], &walk.counters_at_call, &walk.counters].concat();
                self.reach(&walk, node, [&end.arguments[..], &added].concat());
            }
        }
    }

    fn end_trace(&mut self, walk: &Walk, ending: Ending) {
        walk.assuming(self.rejects(walk, ending)).inspect(|walk| self.forbid(walk));
    }

    fn enter(&mut self, walk: &Walk, entry: &Atom) {
        if self.claim.is_checked_at_end_of(walk.path, self.outline) {
            let guesses = self.monitor.constants().iter().zip(&walk.constants);
            let guessed =
                guesses.map(|(var, guess)| guess.equals(&entry.arguments[var.id as usize]));
            let broken = Term::and(guessed.chain([self.rejects(walk, Ending::Return)]));
            walk.assuming(broken).inspect(|walk| self.forbid(walk));
        }
        for (walk, mode) in self.modes_of_call(walk, entry) {
            let mut arguments = entry.arguments.clone();
            if let Mode::Watching(_) = mode {
                arguments.extend([&walk.constants[..], &walk.counters].concat());
            }
            let node = Node { cut: entry.predicate, entered: mode, mode, least: NO_EVENT };
            self.reach(&walk, node, arguments);
        }
    }

    fn reach(&mut self, walk: &Walk, mut node: Node, arguments: Vec<Term>) {
        let is_about_traces = !self.claim.is_about_history();
        if !is_about_traces {
            node.least = NO_EVENT;
        }
        let predicate = self.visit(node);
        let clause = walk.clause(Head::Atom(Atom { predicate, arguments: arguments.clone() }));
        self.clauses.insert(clause.clone());
        if let Some(from) = walk.from.filter(|_| is_about_traces && walk.mode != Mode::Ignored) {
            let step = Transition {
                from: from.index(),
                to: predicate.index(),
                source: clause.body[0].arguments.clone(),
                target: arguments,
                variables: clause.variables,
                body: clause.body,
                constraint: clause.constraint,
                marked: false,
            };
            self.cycles.add(step, walk.least, self.silence_is_forbidden(walk));
        }
    }

    fn forbid(&mut self, walk: &Walk) {
        self.clauses.insert(walk.clause(Head::False(CheckId::new(0))));
    }
}
