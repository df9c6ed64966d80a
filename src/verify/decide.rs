//! What a search comes to, for each check.

use std::collections::BTreeMap;
use std::sync::Arc;

use hornpipe_logic::{Cause, CheckId};
use itertools::Itertools;

use super::search::Search;
use super::{Basis, Decision, Part};
use crate::ladder::{Doubt, Standing};
use crate::report::Halt;

impl Search {
    /// The decisions as they stand, without their evidence.
    pub(super) fn decisions(&self, was_cut_short: bool) -> Result<Part, Halt> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let decisions = self.program.checks.indices().map(|it| decide(self, it, was_cut_short));
        Ok(Part {
            program: Arc::clone(&self.program),
            decisions: decisions.try_collect()?,
            proofs: Vec::new(),
            arguments: BTreeMap::new(),
            heap: None,
            is_recalled: self.recalled.is_some(),
        })
    }

    /// The decisions, with their evidence.
    pub(super) fn finish(self, was_cut_short: bool) -> Result<Part, Halt> {
        let decided = self.decisions(was_cut_short)?;
        let mut arguments = self.recalled.unwrap_or_default();
        arguments.extend(self.termination.iter().flat_map(|it| it.proved()));
        let heap = self.specialists.and_then(|it| it.ok()?.heap);
        Ok(Part { arguments, proofs: self.climb.into_proofs(), heap, ..decided })
    }
}

fn decide(search: &Search, check: CheckId, was_cut_short: bool) -> Result<Decision, Halt> {
    let settled = match search.climb.standings.get(&check) {
        Some(Standing::Proved(rung)) => Some(Decision::Proved(Basis::Clauses(*rung))),
        Some(Standing::Unused) => Some(Decision::Unused),
        None if search.unused.contains(&check) => Some(Decision::Unused),
        None => search.proved.get(&check).copied().map(Decision::Proved),
    };
    let fails = search
        .failures
        .get(&check)
        .cloned()
        .map(|(witness, it)| (it.entry.clone(), Decision::Fails(witness, Box::new(it))));
    let diverges = search
        .divergences
        .get(&check)
        .cloned()
        .map(|it| (it.stem.entry.clone(), Decision::Diverges(Box::new(it))));
    Ok(match (fails.or(diverges), settled) {
        (Some((_, refuted)), None) => refuted,
        (None, Some(decision)) => decision,
        (None, None) if search.only_runs_return => Decision::Proved(Basis::OnlyRun),
        (None, None) => Decision::Unknown(match search.doubt(check) {
            Doubt::Unsolved(Cause::Timeout) if was_cut_short => Doubt::CutShort,
            _ if search.rests_on_a_failure(check) => Doubt::CutShort,
            doubt => doubt,
        }),
        (Some((entry, _)), Some(decision)) => {
            let how = match decision {
                Decision::Proved(basis) => format!("proved ({})", basis.name()),
                _ => "out of reach".into(),
            };
            let run = entry.map_or("the top level".into(), |call| format!("`{call}`"));
            let message = format!("a check that is {how} fails on {run}");
            return Err(Halt::InternalError { message });
        }
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use hornpipe_core::interpret::Witness;
    use hornpipe_syntax::Source;

    use super::*;
    use crate::Limits;
    use crate::ladder::Clauses;
    use crate::queue::Answer;
    use crate::verify::Tactics;

    const CHECK: CheckId = CheckId::from_raw_unchecked(0);

    fn search(text: &str) -> Search {
        let sources = [Source { name: "a.ml".into(), bytes: text.into() }];
        let program = hornpipe_syntax::compile(&sources, &Default::default()).unwrap();
        let limits = Limits::new(Duration::from_secs(3600), u64::MAX);
        Search::new(Arc::new(program), None, Tactics::default(), limits)
    }

    fn claim(argument: i64) -> Witness {
        let (answers, limits) = (vec![argument.into()], Default::default());
        Witness { check: CHECK, entry: Some(0), answers, limits }
    }

    #[test]
    fn only_a_witness_that_fails_on_replay_counts() {
        let mut search = search("let main x = assert (x <> 7)");
        search.replay(claim(8));
        assert!(search.failures.is_empty());
        assert!(matches!(search.fault, Some(Halt::InternalError { .. })));
        search.replay(claim(7));
        assert!(matches!(decide(&search, CHECK, false), Ok(Decision::Fails(..))));
    }

    #[test]
    fn a_check_that_is_proved_and_fails_is_an_internal_error() {
        let mut search = search("let main x = assert (x <> 7)");
        let (_, line) = search.bid().unwrap();
        let purpose = search.accept(line).unwrap().purpose;
        let without_queries = Clauses { system: Arc::default(), used: [CHECK].into() };
        search.record(purpose, Ok(Answer::Clauses(Ok(without_queries))));
        assert!(matches!(decide(&search, CHECK, false), Ok(Decision::Proved(_))));
        search.replay(claim(7));
        assert!(matches!(decide(&search, CHECK, false), Err(Halt::InternalError { .. })));
    }
}
