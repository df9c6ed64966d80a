//! Decides sequents that have no free variables, by unfolding until every sequent has been met.

use std::rc::Rc;

use hornpipe_check::effect::{Guards, lacks};
use hornpipe_check::{TraceEdge, stuck_loop};
use hornpipe_logic::effect::{
    Case, Effect, Firsts, Graph, LEFT_TAG, Letter, Rule, Sequent, Trace, Word, thread_tag,
};
use hornpipe_logic::{Name, ProofEdge, ProofNode, TracePair};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sample;

/// How an exploration ends.
pub(super) enum Explored {
    Proved(Graph),
    Refuted(Trace),
    /// The budget ran out, or a bound variable is in the way.
    Unfinished,
}

/// What an exploration needs.
#[derive(Clone, Copy)]
pub(super) struct Explorer<'a> {
    pub(super) guards: &'a Guards,
    /// What to call an event that the sequent does not name.
    pub(super) unnamed: &'a Name,
    /// About how many derivatives it may handle.
    pub(super) budget: usize,
}

impl Explorer<'_> {
    /// Decides `goal`, whose guard is ignored and whose threads have guards only on what they bind.
    pub(super) fn explore(self, goal: &Sequent) -> Explored {
        // Dropping threads keeps the graph small, but may drop the one that a cycle needs.
        let attempt = |drops_threads| Exploration::new(self, drops_threads).run(goal);
        attempt(true).or_else(|| attempt(false)).unwrap_or(Explored::Unfinished)
    }
}

/// The position of a derivative in [`Exploration::states`].
type State = usize;

/// The derivatives of a state, each with whether it starts a round.
type Moves = Rc<[(State, bool)]>;

struct Exploration<'a> {
    explorer: Explorer<'a>,
    /// Whether a sequent with an infinite left side may be linked to one with fewer threads.
    drops_threads: bool,
    states: IndexSet<Case, FxBuildHasher>,
    moves: FxHashMap<(State, Letter), Moves>,
    /// A left side and its threads in order, for each node in the order of a breadth-first search.
    sequents: IndexSet<(State, Vec<State>), FxBuildHasher>,
    nodes: Vec<Node>,
    /// For each left side, its nodes whose threads include those of no other.
    least: FxHashMap<State, Vec<usize>>,
    work: usize,
}

struct Node {
    /// The node and the event that first led here.
    origin: Option<(usize, Letter)>,
    edges: Vec<(Letter, ProofEdge)>,
}

impl<'a> Exploration<'a> {
    fn new(explorer: Explorer<'a>, drops_threads: bool) -> Self {
        let (states, moves, sequents, nodes, least) = Default::default();
        Self { explorer, drops_threads, states, moves, sequents, nodes, least, work: 0 }
    }

    /// There is no result if a cycle fails that is no counterexample.
    fn run(mut self, goal: &Sequent) -> Option<Explored> {
        let left = self.states.insert_full(goal.left.clone().into()).0;
        let right = goal.right.iter().map(|case| self.states.insert_full(case.clone()).0);
        let right = right.sorted().dedup().collect_vec();
        self.node(left, if right.contains(&left) { vec![left] } else { right }, None);
        let mut next = 0;
        while next < self.nodes.len() && !self.explorer.guards.is_late() {
            if let Some(trace) = self.ending(next) {
                return Some(Explored::Refuted(trace));
            }
            if self.unfold(next).is_none() {
                break;
            }
            next += 1;
        }
        match self.lasso() {
            Some(trace) => {
                let right = Effect { cases: goal.right.clone() };
                lacks(self.explorer.guards, &right, &trace).then_some(Explored::Refuted(trace))
            }
            None if next < self.nodes.len() => Some(Explored::Unfinished),
            None => Some(Explored::Proved(super::weaken(goal, self.graph()))),
        }
    }

    /// The node that stands for a sequent, which is added if it has to be.
    fn node(&mut self, left: State, right: Vec<State>, origin: Option<(usize, Letter)>) -> usize {
        let key = (left, right);
        if let Some(known) = self.sequents.get_index_of(&key) {
            return known;
        }
        if self.may_drop_threads(left) {
            let least = self.least.entry(left).or_default();
            self.work += least.len() / 16;
            if let Some(known) = least.iter().find(|it| is_subset(&self.sequents[**it].1, &key.1)) {
                return *known;
            }
            least.retain(|it| !is_subset(&key.1, &self.sequents[*it].1));
            least.push(self.nodes.len());
        }
        self.nodes.push(Node { origin, edges: Vec::new() });
        self.sequents.insert_full(key).0
    }

    /// A counterexample that is plain to see at `node`.
    fn ending(&self, node: usize) -> Option<Trace> {
        let (left, right) = &self.sequents[node];
        let may_end = |state: &State| {
            !self.explorer.guards.implies(&self.states[*state].nullable(), &false.into())
        };
        let rest = if may_end(left) && !right.iter().any(may_end) {
            Trace::default()
        } else if right.is_empty() {
            sample::Traces::shortest(self.explorer.unnamed).of(&self.states[*left].events)?
        } else {
            return None;
        };
        Some(Trace { stem: Word([self.word_to(node).0, rest.stem.0].concat()), ..rest })
    }

    fn moves(&mut self, state: State, letter: &Letter) -> Option<Moves> {
        if self.work > self.explorer.budget {
            return None;
        }
        let moves = self.moves.entry((state, letter.clone())).or_insert_with(|| {
            let steps = self.states[state].derivatives(letter).collect_vec();
            // What binds a variable may grow with every event, and needs arithmetic.
            let binding = steps.iter().map(|step| &step.0).filter(|case| !case.bound.is_empty());
            self.work +=
                binding.map(|it| (it.guard.size() + it.events.size()) as usize).sum::<usize>();
            steps
                .into_iter()
                .map(|(case, round)| (self.states.insert_full(case).0, round))
                .collect()
        });
        self.work += 1 + moves.len();
        Some(moves.clone())
    }

    /// It stops halfway if the budget runs out.
    fn unfold(&mut self, node: usize) -> Option<()> {
        let (left, right) = self.sequents[node].clone();
        if right == [left] {
            return Some(());
        }
        let threads = right.iter().map(|state| &self.states[*state].events);
        for letter in Firsts::letters(&self.states[left].events, threads) {
            let moves: Vec<_> =
                right.iter().map(|it| self.moves(*it, &letter)).collect::<Option<_>>()?;
            let after =
                moves.iter().flat_map(|it| it.iter().map(|it| it.0)).sorted().dedup().collect_vec();
            let needed = self.without_suffixes(&after);
            for &(rest, starts_round) in self.moves(left, &letter)?.iter() {
                let threads = match after.binary_search(&rest) {
                    Ok(_) => vec![rest],
                    Err(_) if self.may_drop_threads(rest) => needed.clone(),
                    Err(_) => after.clone(),
                };
                let target = self.node(rest, threads, Some((node, letter.clone())));
                let own = (!starts_round).then(|| TracePair::shrinks(LEFT_TAG, LEFT_TAG));
                let mut trace = own.into_iter().collect_vec();
                if self.states[rest].events.may_be_infinite() {
                    trace.extend(self.descents(&right, &moves, target));
                }
                self.work += trace.len() / 4;
                self.nodes[node].edges.push((letter.clone(), ProofEdge { target, trace }));
            }
        }
        Some(())
    }

    fn may_drop_threads(&self, left: State) -> bool {
        self.drops_threads || !self.states[left].events.may_be_infinite()
    }

    /// Leaves out each thread `y` that another thread `x . y` includes, as `x` is nullable.
    fn without_suffixes(&self, threads: &[State]) -> Vec<State> {
        let is_plain = |case: &&Case| case.bound.is_empty();
        let mut included = FxHashSet::default();
        for case in threads.iter().map(|state| &self.states[*state]).filter(is_plain) {
            let mut events = &case.events;
            while let (first, Some(rest)) = events.split_first()
                && first.nullable().as_bool() == Some(true)
                && included.insert(rest)
            {
                events = rest;
            }
        }
        threads.iter().copied().filter(|it| !included.contains(&self.states[*it].events)).collect()
    }

    /// How `threads`, which have these `moves`, go on at `target`.
    fn descents(&self, threads: &[State], moves: &[Moves], target: usize) -> Vec<TracePair> {
        let mut pairs = Vec::new();
        for from in threads.iter().positions(|state| self.states[*state].bound.is_empty()) {
            pairs.extend(moves[from].iter().filter_map(|&(state, progress)| {
                let to = self.sequents[target].1.binary_search(&state).ok()?;
                Some(TracePair { from: thread_tag(from), to: thread_tag(to), progress })
            }));
        }
        pairs
    }

    fn word<'w>(&self, letters: impl IntoIterator<Item = &'w Letter>) -> Word {
        letters.into_iter().map(|it| it.as_ref().unwrap_or(self.explorer.unnamed).clone()).collect()
    }

    fn word_to(&self, node: usize) -> Word {
        let origin = |node: usize| self.nodes[node].origin.as_ref();
        let path = std::iter::successors(origin(node), |(from, _)| origin(*from)).collect_vec();
        self.word(path.into_iter().rev().map(|(_, letter)| letter))
    }

    /// A trace of the left side along which no thread of the graph starts rounds for ever.
    fn lasso(&self) -> Option<Trace> {
        let infinite =
            self.sequents.iter().positions(|it| self.states[it.0].events.may_be_infinite());
        let edges = infinite.flat_map(|from| {
            let edges = self.nodes[from].edges.iter();
            edges.map(move |(_, edge)| TraceEdge { from, to: edge.target, trace: &edge.trace })
        });
        let path = stuck_loop(&edges.collect_vec())?;
        let letters = path.iter().filter_map(|step| {
            let mut edges = self.nodes[step.from].edges.iter();
            edges.find(|(_, edge)| edge.target == step.to && edge.trace == step.trace)
        });
        let stem = self.word_to(path[0].from);
        Some(Trace { stem, cycle: self.word(letters.map(|it| &it.0)) })
    }

    fn graph(self) -> Graph {
        let nodes = self.sequents.iter().zip(self.nodes).map(|((left, right), node)| ProofNode {
            sequent: Sequent {
                guard: true.into(),
                left: self.states[*left].events.clone(),
                right: right.iter().map(|state| self.states[*state].clone()).collect(),
            },
            rule: if *right == [*left] { Rule::Identity } else { Rule::Unfold },
            premises: node.edges.into_iter().map(|(_, edge)| edge).collect(),
        });
        Graph { nodes: nodes.collect() }
    }
}

/// Both are in order.
fn is_subset(few: &[State], many: &[State]) -> bool {
    let mut rest = many.iter();
    few.len() <= many.len() && few.iter().all(|state| rest.find(|it| *it >= state) == Some(state))
}
