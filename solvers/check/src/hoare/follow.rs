//! Follows a derivation. That gives the edges of the proof, and what is left without the heap.
//!
//! At each link and call it works out which measures fall and which do not grow:
//!
//! - each label;
//! - the sums of labels that a node lists, which matters where an inner loop splits a list;
//! - the number of cells. It falls by `free`, and at a call whose frame has a cell. A procedure
//!   that cannot allocate keeps it.

use hornpipe_logic::heap::{Role, SIZE_TAG, Sequent, variable};
use hornpipe_logic::pointer::{
    Action, Certificate, Derivation, Exit, History, Move, Node, NodeId, Operation, Point,
    ProcedureId, TripleId,
};
use hornpipe_logic::{CheckId, Name, Span, Term, TracePair};
use index_vec::IndexVec;
use itertools::{Itertools, iproduct};

use super::rules::{Configuration, Rules, roles, variables};
use crate::entailment::{State, require};

type Result<T> = std::result::Result<T, &'static str>;

/// What a derivation does to contents and labels, over the variables of its states.
pub(super) struct Residue {
    pub(super) span: Span,
    /// What must be shown first, and the check to blame.
    pub(super) owed: Option<(Term, Option<CheckId>)>,
    pub(super) end: End,
}

pub(super) enum End {
    Cases(Vec<Case>),
    Emit(Option<Name>, Vec<Case>),
    Call(TripleId, History, Vec<Term>, Vec<((Exit, usize), Case)>),
    Link(NodeId, Vec<Term>),
    Leave((Exit, usize), Vec<Term>),
    /// A failure of the program itself.
    Raise(CheckId),
    /// The end of the run, without a failure.
    Stop,
    /// A place that the proof does not cover.
    Fail(Option<CheckId>),
}

/// New variables, what is assumed of them and of the old ones, and how it goes on.
pub(super) struct Case {
    pub(super) roles: Vec<Role>,
    pub(super) assumed: Vec<Term>,
    pub(super) rest: Residue,
}

/// A back-link or a call.
pub(super) struct Edge {
    pub(super) to: NodeId,
    pub(super) is_call: bool,
    pub(super) trace: Vec<TracePair>,
}

/// What a derivation rests on.
#[derive(Default)]
pub(super) struct Support {
    pub(super) edges: Vec<Edge>,
    pub(super) lemmas: Vec<usize>,
    /// The check that is blamed for each gap, if one is.
    pub(super) gaps: Vec<Option<CheckId>>,
    pub(super) gave_up: Option<String>,
    /// Whether anything is assumed or owed of contents.
    pub(super) has_contents: bool,
    /// The failures of the program itself that it comes to.
    pub(super) raises: Vec<CheckId>,
}

/// What is the same for all nodes.
pub(super) struct Setting<'a> {
    pub(super) certificate: &'a Certificate,
    pub(super) lemmas: Vec<&'a Sequent>,
    pub(super) starts: IndexVec<TripleId, NodeId>,
    /// Whether a call of each procedure may make a cell.
    pub(super) allocates: IndexVec<ProcedureId, bool>,
    pub(super) needs_traces: bool,
}

pub(super) struct Follower<'a> {
    setting: &'a Setting<'a>,
    rules: Rules<'a>,
    node: NodeId,
    support: Support,
}

/// What has happened since the node.
#[derive(Clone, Copy)]
struct Progress {
    has_run: bool,
    /// A bound on how many more cells there are.
    growth: Option<i64>,
}

/// How many variables a state has, and how many formulas it has logged.
#[derive(Clone, Copy)]
struct Mark(usize, usize);

impl<'a> Follower<'a> {
    pub(super) fn check(
        setting: &'a Setting,
        rules: Rules<'a>,
        id: NodeId,
    ) -> Result<(Option<Case>, Support)> {
        let node = &setting.certificate.nodes[id];
        let mut follower = Follower { setting, rules, node: id, support: Support::default() };
        let Some(at) = rules.open(node) else { return Ok((None, follower.support)) };
        let derivation = node.derivation.as_ref().ok_or("the assertion is not contradictory")?;
        let mark = Mark(at.state.facts().roles().len(), 0);
        let case =
            follower.case(mark, at, derivation, Progress { has_run: false, growth: Some(0) })?;
        Ok((Some(case), follower.support))
    }

    fn case(
        &mut self,
        mark: Mark,
        at: Configuration,
        derivation: &Derivation,
        progress: Progress,
    ) -> Result<Case> {
        let facts = at.state.facts();
        let (roles, assumed) = (facts.roles()[mark.0..].to_vec(), facts.log()[mark.1..].to_vec());
        self.support.has_contents |= assumed.iter().any(|fact| facts.is_content(fact));
        Ok(Case { roles, assumed, rest: self.follow(at, derivation, progress)? })
    }

    fn follow(
        &mut self,
        at: Configuration,
        derivation: &Derivation,
        mut progress: Progress,
    ) -> Result<Residue> {
        let (rules, point) = (self.rules, at.point);
        require(!rules.calculus.arithmetic.is_late(), "the time limit was reached")?;
        let mark = Mark(at.state.facts().roles().len(), at.state.facts().log().len());
        if let Move::Execute | Move::Call(..) = derivation.first {
            let is_head = rules.procedure().loops.iter().any(|it| it.head == point);
            require(!(is_head && progress.has_run), "the head of a loop is passed")?;
            progress.has_run = true;
        }
        let (mut end, cases) = self.step(at, &derivation.first, &mut progress)?;
        let owed = rules.calculus.arithmetic.debts().into_iter().flat_map(|debt| debt.owed);
        let owed = Some(Term::and(owed.unique())).filter(|it| it.as_bool() != Some(true));
        let owed = owed.map(|formula| (formula, self.blame(point)));
        self.support.gaps.extend(owed.as_ref().map(|it| it.1));
        self.support.has_contents |= owed.is_some();
        require(cases.len() == derivation.then.len() || cases.is_empty(), "a case is not covered")?;
        for ((way, next), rest) in cases.into_iter().zip(&derivation.then) {
            let case = self.case(mark, next, rest, progress)?;
            match (&mut end, way) {
                (End::Call(.., cases), Some(way)) => cases.push((way, case)),
                (End::Cases(cases) | End::Emit(_, cases), None) => cases.push(case),
                _ => unreachable!("other moves have no cases"),
            }
        }
        Ok(Residue { span: rules.procedure().commands[point].span, owed, end })
    }

    /// The check for what is owed at `point`.
    fn blame(&self, point: Point) -> Option<CheckId> {
        let procedure = self.rules.procedure();
        match &procedure.commands[point].action {
            Action::Call(call) => call.requires,
            Action::Leave(..) => Some(procedure.contracts[self.rules.triple.contract?.0].broken),
            _ => None,
        }
    }

    /// What `step` leaves, still without its cases, and those, with the way in which a call ended.
    #[expect(clippy::type_complexity)]
    fn step(
        &mut self,
        at: Configuration,
        step: &Move,
        progress: &mut Progress,
    ) -> Result<(End, Vec<(Option<(Exit, usize)>, Configuration)>)> {
        let (rules, Setting { certificate, lemmas, starts, allocates, .. }) =
            (self.rules, self.setting);
        let plain = |cases: Vec<Configuration>| cases.into_iter().map(|it| (None, it)).collect();
        Ok(match step {
            Move::Rewrite(step) => {
                let mut used = |lemma, _| self.support.lemmas.push(lemma);
                let cases = rules.calculus.step(at.state.clone(), step, lemmas, &mut used)?;
                (End::Cases(Vec::new()), plain(cases.into_iter().map(|it| at.with(it)).collect()))
            }
            Move::Execute => (self.effect(rules.action(&at), progress), plain(rules.execute(at)?)),
            Move::Call(id, values) => {
                let callee = certificate.triples.get(*id).ok_or("there is no such triple")?;
                let Action::Call(call) = rules.action(&at) else { return Err("there is no call") };
                let frame = rules.frame(&at, callee, values)?;
                let kept = frame.cells().len()
                    + frame.parts().iter().filter(|it| !it.owns().is_empty()).count();
                let growth = progress.growth.map(|growth| growth - kept as i64);
                let trace = self.trace(&at.state, (starts[*id], values), growth);
                self.support.edges.push(Edge { to: starts[*id], is_call: true, trace });
                progress.growth = progress.growth.filter(|_| !allocates[callee.procedure]);
                let cases = rules.resume((&at, &frame), callee, values).into_iter();
                (
                    End::Call(*id, call.history.clone(), values.clone(), Vec::new()),
                    cases.map(|(way, it)| (Some(way), it)).collect(),
                )
            }
            Move::Link(id, values) => {
                let node = certificate.nodes.get(*id).ok_or("there is no such node")?;
                require(
                    node.triple == certificate.nodes[self.node].triple,
                    "the node is of another triple",
                )?;
                require(progress.has_run, "no command is run before a link")?;
                let state = at.state.clone();
                rules.link(at, node, values)?;

                let all = [&variables(&rules.triple.fixed, 0), &values[..]].concat();
                let trace = self.trace(&state, (*id, &all), progress.growth);
                self.support.edges.push(Edge { to: *id, is_call: false, trace });
                (End::Link(*id, values.clone()), Vec::new())
            }
            Move::Leave(case, values) => {
                (End::Leave((rules.leave(at, *case, values)?, *case), values.clone()), Vec::new())
            }
            Move::Fail(check) => {
                let is_own = check.is_none_or(|it| rules.procedure().checks().contains(&it));
                require(is_own, "the check is of another procedure")?;
                self.support.gaps.push(*check);
                (End::Fail(*check), Vec::new())
            }
            Move::GiveUp(reason) => {
                self.support.gave_up = Some(reason.clone());
                (End::Fail(None), Vec::new())
            }
        })
    }

    fn effect(&mut self, action: &Action, progress: &mut Progress) -> End {
        let change = match action {
            Action::Do(Operation::Emit(event), _) => return End::Emit(event.clone(), Vec::new()),
            Action::Fail(check) => {
                self.support.raises.push(*check);
                return End::Raise(*check);
            }
            Action::Stop => return End::Stop,
            Action::Do(Operation::Allocate(..), _) => 1,
            Action::Do(Operation::Free(_), _) => -1,
            _ => 0,
        };
        progress.growth = progress.growth.map(|growth| growth + change);
        End::Cases(Vec::new())
    }

    /// What traces follow at `node`, beside the size of the heap. Measure `i` has tag `i + 1`.
    fn measures(&self, node: NodeId) -> Vec<Term> {
        let Certificate { triples, nodes, .. } = self.setting.certificate;
        let Node { triple, assertion, sums, .. } = &nodes[node];
        let labels = roles(&triples[*triple].fixed)
            .chain(roles(&assertion.bound))
            .positions(|role| role == Role::Label);
        let sums = labels.map(|label| vec![label]).chain(sums.iter().cloned());
        sums.map(|sum| Term::sum(sum.into_iter().map(|id| variable(id as u32)))).collect()
    }

    /// How the measures of `target`, whose variables have `values` in `state`, and the size of the
    /// heap compare with those at this node.
    fn trace(
        &self,
        state: &State,
        (target, values): (NodeId, &[Term]),
        growth: Option<i64>,
    ) -> Vec<TracePair> {
        if !self.setting.needs_traces {
            return Vec::new();
        }
        let before = self.measures(self.node).into_iter().zip(1..).collect_vec();
        let after = self
            .measures(target)
            .into_iter()
            .zip(1..)
            .filter(|it| it.0.fresh_id() as usize <= values.len());
        let holds = |fact: Term| state.facts().entail(&[fact], self.rules.calculus.arithmetic);
        let pairs = iproduct!(after, &before).filter_map(|((new, to), (old, from))| {
            let new = new.instantiate(values);
            let progress = || holds(new.lt(old)) && holds(Term::int(0).le(&new));
            holds(new.le(old)).then(|| TracePair { from: *from, to, progress: progress() })
        });
        let size = growth.filter(|growth| *growth <= 0);
        pairs
            .chain(size.map(|it| TracePair { from: SIZE_TAG, to: SIZE_TAG, progress: it < 0 }))
            .collect()
    }
}
