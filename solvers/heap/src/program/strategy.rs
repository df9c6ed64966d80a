//! Tries strategies for each root until its proof has no gap, and keeps the best.

use std::collections::BTreeSet;

use hornpipe_check::hoare::{Checked, check_program, reached};
use hornpipe_logic::Cause;
use hornpipe_logic::pointer::{Action, Move, Operation, ProcedureId, Program};
use index_vec::{IndexVec, index_vec};

use super::Shapes;
use super::explore::{Attempt, Explorer, Precision, Strategy, each_move};
use super::flow::Flow;
use super::theory::Theory;

/// What is missing from the proof of one root, worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    gave_up: bool,
    /// The checks that some path is blamed on.
    gaps: usize,
    /// The loops and recursions that are not shown to end.
    cycles: usize,
}

/// The strategies of one root.
#[derive(Clone)]
struct Ladder {
    untried: Vec<Precision>,
    best: Option<(Faults, Strategy)>,
    /// Whether a gap may be due to a constraint on labels that is not known.
    asks_for_labels: bool,
}

impl Ladder {
    /// What to try after `strategy` has left `faults`, unless the best so far has to do.
    fn next(&mut self, strategy: Strategy, faults: Faults) -> Option<Strategy> {
        if self.best.is_none_or(|(least, _)| faults < least) {
            self.best = Some((faults, strategy));
        }
        match self.best?.0 {
            least if least == Faults::default() => None,
            _ if !strategy.measures
                && !faults.gave_up
                && (faults.gaps == 0 || self.asks_for_labels) =>
            {
                Some(Strategy { measures: true, ..strategy })
            }
            // What is left of termination is most likely a matter of numbers.
            Faults { gave_up: false, gaps: 0, .. } if strategy.precision != Precision::Merged => {
                None
            }
            _ => Some(Strategy { precision: self.untried.pop()?, measures: false }),
        }
    }
}

pub(super) fn search(theory: &Theory, program: &Program) -> Result<Shapes, Cause> {
    let (flows, arithmetic) = (Flow::of(program), theory.calculus.arithmetic);
    let contracts = program.procedures.iter().flat_map(|it| &it.contracts);
    let asks_for_labels = contracts
        .flat_map(|it| &it.ensures)
        .flat_map(|it| &it.instances)
        .any(|it| it.label.is_some());
    let first = Strategy { precision: Precision::Merged, measures: false };
    let mut strategies = index_vec![first; program.procedures.len()];
    let mut ladders: IndexVec<ProcedureId, _> = program
        .procedures
        .indices()
        .map(|id| Ladder { untried: alternatives(program, id), best: None, asks_for_labels })
        .collect();
    let mut open: BTreeSet<ProcedureId> = program.procedures.indices().collect();
    let mut earlier = Err(Cause::Timeout);
    loop {
        let Attempt { mut certificate, roots } =
            Explorer::attempt(theory, program, &flows, &strategies);
        let Checked { reduction, edges } =
            match check_program(program, &certificate, arithmetic.deadline()) {
                Ok(checked) => checked,
                Err(_) if arithmetic.is_late() => return earlier,
                Err(reason) => return earlier.or(Err(Cause::Unconfirmed(reason))),
            };
        let mut faults: IndexVec<ProcedureId, _> = index_vec![Faults::default(); strategies.len()];
        let mut blamed = BTreeSet::new();
        for node in &mut certificate.nodes {
            let root = roots[node.triple];
            node.derivation.iter_mut().for_each(|it| {
                each_move(it, &mut |step| match step {
                    Move::GiveUp(_) => faults[root].gave_up = true,
                    Move::Fail(check) => {
                        faults[root].gaps += usize::from(blamed.insert((root, *check)))
                    }
                    _ => {}
                })
            });
        }
        let left = reduction.program.procedures.iter().zip(&roots);
        let left =
            left.flat_map(|(procedure, root)| procedure.termination_checks().map(|it| (*root, it)));
        left.collect::<BTreeSet<_>>().into_iter().for_each(|(root, _)| faults[root].cycles += 1);
        let shapes = Shapes { certificate, reduction, edges };
        let tried = strategies.clone();
        open.retain(|&id| {
            let next = ladders[id].next(tried[id], faults[id]);
            strategies[id] = next.or(ladders[id].best.map(|it| it.1)).unwrap_or(first);
            next.is_some()
        });
        // Descent may need to know what a callee does to labels.
        for id in program
            .procedures
            .indices()
            .filter(|it| strategies[*it].measures && !tried[*it].measures)
            .collect::<Vec<_>>()
        {
            for callee in reached(id, |it| program.procedures[it].callees().collect()) {
                strategies[callee].measures = true;
                ladders[callee].best.iter_mut().for_each(|best| best.1.measures |= callee != id);
            }
        }
        if strategies == tried {
            return Ok(shapes);
        }
        earlier = earlier.or(Ok(shapes));
    }
}

/// The other precisions that could make a difference to `root`, the most promising last.
fn alternatives(program: &Program, root: ProcedureId) -> Vec<Precision> {
    let helpers = |id: ProcedureId| -> Vec<_> {
        program.procedures[id]
            .callees()
            .filter(|it| program.procedures[*it].contracts.is_empty())
            .collect()
    };
    let procedures = reached(root, helpers);
    let mut commands = procedures.iter().flat_map(|it| &program.procedures[*it].commands);
    let has_hints = commands.any(|it| matches!(it.action, Action::Do(Operation::Hint(_), _)));
    let infers = procedures
        .iter()
        .any(|id| !program.procedures[*id].loops.is_empty() || !helpers(*id).is_empty());
    let all = [
        (Precision::Coarse, infers),
        (Precision::Hinted, has_hints),
        (Precision::Detailed, infers),
    ];
    all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}
