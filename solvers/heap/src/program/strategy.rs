//! Tries strategies for each root until its proof has no gap, and keeps the best.
//!
//! | strategy | differs in that |
//! |---|---|
//! | merged | Cases of an invariant are merged wherever one covers another |
//! | detailed | Every cell with a name stays explicit, and disequations keep cases apart |
//! | hinted | An `assert` hint becomes a node where it can be shown, and is skipped where not |
//! | coarse | Every cell is folded, Booleans do not keep cases apart, and lists of cells are not followed |

use std::collections::BTreeSet;

use hornpipe_check::hoare::{Checked, check_program};
use hornpipe_logic::pointer::{
    Action, Certificate, Move, Operation, ProcedureId, Program, Reduction, TripleId,
};
use hornpipe_logic::{Cause, reached};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::explore::{Attempt, Explorer, Precision, Strategy, each_move};
use super::flow::Flows;
use super::theory::Theory;
use super::{Shapes, infers_in};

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
            _ => Some(Strategy { precision: self.untried.pop()?, measures: false, ..strategy }),
        }
    }
}

/// A proof, and what is missing from it for each root.
type Found = (Shapes, IndexVec<ProcedureId, Faults>);

/// Takes contracts as they are written. If that leaves a gap where one of them lets an exception
/// through, it tries again with what is inferred of the cells then.
pub(super) fn search(theory: &Theory, program: &Program, flows: &Flows) -> Result<Shapes, Cause> {
    let (shapes, faults) = climb(theory, program, flows, &BTreeSet::new())?;
    let callees = |id: ProcedureId| program.procedures[id].callees().collect_vec();
    let may_raise = |id: &ProcedureId| {
        program.procedures[*id].exits.len() > 1 && !program.procedures[*id].contracts.is_empty()
    };
    let raising: BTreeSet<_> = program.procedures.indices().filter(may_raise).collect();
    let faulty = faults.iter_enumerated().filter(|(_, it)| it.gaps > 0 && !raising.is_empty());
    let called = reached(faulty.flat_map(|(root, _)| callees(root)), callees).into_iter();
    let raising: BTreeSet<_> = called.filter(|it| raising.contains(it)).collect();
    let better = (!raising.is_empty()).then(|| climb(theory, program, flows, &raising).ok());
    let better = better.flatten().filter(|(_, now)| {
        *now != faults && now.iter().zip(&faults).all(|(now, before)| now <= before)
    });
    Ok(better.map_or(shapes, |it| it.0))
}

/// The best that the strategies come to, if the exceptions of `raising` procedures are inferred.
fn climb(
    theory: &Theory,
    program: &Program,
    flows: &Flows,
    raising: &BTreeSet<ProcedureId>,
) -> Result<Found, Cause> {
    let arithmetic = theory.calculus.arithmetic;
    let contracts = program.procedures.iter().flat_map(|it| &it.contracts);
    let asks_for_labels = contracts
        .flat_map(|it| &it.ensures)
        .flat_map(|it| &it.instances)
        .any(|it| it.label.is_some());
    let first = |id| Strategy {
        precision: Precision::Merged,
        measures: false,
        exceptions: raising.contains(&id),
    };
    let mut strategies: IndexVec<_, _> = program.procedures.indices().map(first).collect();
    let mut ladders: IndexVec<ProcedureId, _> = program
        .procedures
        .indices()
        .map(|id| Ladder { untried: alternatives(program, flows, id), best: None, asks_for_labels })
        .collect();
    let mut open: BTreeSet<ProcedureId> = program.procedures.indices().collect();
    let mut earlier = Err(Cause::Timeout);
    loop {
        let Attempt { mut certificate, roots } =
            Explorer::attempt(theory, program, flows, &strategies);
        let Checked { reduction, edges } =
            match check_program(program, &certificate, arithmetic.deadline()) {
                Ok(checked) => checked,
                Err(_) if arithmetic.is_late() => return earlier,
                Err(reason) => return earlier.or(Err(Cause::Unconfirmed(reason))),
            };
        let faults = faults(&mut certificate, &roots, &reduction, strategies.len());
        let shapes = Shapes { certificate, reduction, edges };
        let tried = strategies.clone();
        open.retain(|&id| {
            let next = ladders[id].next(tried[id], faults[id]);
            strategies[id] = next.or(ladders[id].best.map(|it| it.1)).unwrap_or(first(id));
            next.is_some()
        });
        // Descent may need to know what a callee does to labels.
        for id in program
            .procedures
            .indices()
            .filter(|it| strategies[*it].measures && !tried[*it].measures)
            .collect::<Vec<_>>()
        {
            for callee in reached([id], |it| program.procedures[it].callees()) {
                strategies[callee].measures = true;
                ladders[callee].best.iter_mut().for_each(|best| best.1.measures |= callee != id);
            }
        }
        if strategies == tried {
            return Ok((shapes, faults));
        }
        earlier = earlier.or(Ok((shapes, faults)));
    }
}

/// What is missing for each of `count` procedures, given the root of each triple.
fn faults(
    certificate: &mut Certificate,
    roots: &IndexVec<TripleId, ProcedureId>,
    reduction: &Reduction,
    count: usize,
) -> IndexVec<ProcedureId, Faults> {
    let (mut faults, mut blamed) = (index_vec![Faults::default(); count], BTreeSet::new());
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
    let left = reduction.program.procedures.iter().zip(roots);
    let left = left.flat_map(|(it, root)| it.termination_checks().map(|check| (*root, check)));
    left.unique().for_each(|(root, _)| faults[root].cycles += 1);
    faults
}

/// The other precisions that could make a difference to `root`, the most promising last.
fn alternatives(program: &Program, flows: &Flows, root: ProcedureId) -> Vec<Precision> {
    let helpers = |id: ProcedureId| -> Vec<_> {
        program.procedures[id]
            .callees()
            .filter(|it| program.procedures[*it].contracts.is_empty())
            .collect()
    };
    let procedures = reached([root], helpers);
    let mut commands = procedures.iter().flat_map(|it| &program.procedures[*it].commands);
    let has_hints = commands.any(|it| matches!(it.action, Action::Do(Operation::Hint(_), _)));
    let infers = procedures.iter().any(|id| infers_in(program, flows, *id));
    let all = [
        (Precision::Coarse, infers),
        (Precision::Hinted, has_hints),
        (Precision::Detailed, infers),
    ];
    all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}
