//! The search, on a logic that is just a table.

use std::sync::Arc;
use std::time::Instant;

use hornpipe_check::check_cyclic_proof;
use hornpipe_cyclic::{Inference, Limits, Logic, Premise, Stop, prove};
use hornpipe_logic::{Proof, TracePair};

/// Sequents are letters, and a rule is written as its premises. A capital is a premise that is
/// smaller than the conclusion, `!` commits, and `*` is the lemma.
#[derive(Default)]
struct Table {
    rules: &'static [(char, &'static str)],
    lemma: Option<Arc<Proof<char, &'static str>>>,
    expansions: usize,
}

type Step = Inference<char, &'static str>;

impl Logic for Table {
    type Sequent = char;
    type Rule = &'static str;

    fn forced(&mut self, _: &char) -> Option<Step> {
        None
    }

    fn link(&mut self, goal: &char, companion: &char) -> Vec<Step> {
        let link = Inference::new("link", vec![Premise::companion(vec![TracePair::keeps(0, 0)])]);
        (goal == companion).then_some(link).into_iter().collect()
    }

    fn expand(&mut self, goal: &char) -> Vec<Step> {
        self.expansions += 1;
        let premise = |letter: char| match letter {
            '!' => None,
            '*' => self.lemma.clone().map(Premise::lemma),
            _ => {
                let pair = TracePair { from: 0, to: 0, progress: letter.is_uppercase() };
                Some(Premise::goal(letter.to_ascii_lowercase(), vec![pair]))
            }
        };
        let step = |rule: &'static str| Inference {
            commits: rule.contains('!'),
            ..Inference::new(rule, rule.chars().filter_map(premise).collect())
        };
        self.rules
            .iter()
            .filter(|(conclusion, _)| conclusion == goal)
            .map(|(_, rule)| step(rule))
            .collect()
    }
}

/// The rules of the proof of `a`, which must meet the descent condition.
fn search(table: &mut Table, limits: Limits) -> Result<Vec<&'static str>, Stop> {
    let proof = prove(table, &'a', limits)?;
    assert_eq!(check_cyclic_proof(&'a', &proof, |_, _| Ok(())), Ok(()));
    Ok(proof.nodes.iter().map(|node| node.rule).collect())
}

fn rules_used(rules: &'static [(char, &'static str)]) -> Result<Vec<&'static str>, Stop> {
    search(&mut Table { rules, ..Table::default() }, Limits { depth: 8, ..Limits::default() })
}

#[test]
fn a_link_stands_only_if_its_cycle_progresses() {
    assert_eq!(rules_used(&[('a', "b"), ('b', "A")]), Ok(vec!["b", "A", "link"]));
    assert_eq!(rules_used(&[('a', "b"), ('b', "a")]), Err(Stop::Depth));
    assert_eq!(rules_used(&[('a', "a"), ('a', "A")]), Ok(vec!["A", "link"]));
}

#[test]
fn the_shallowest_proof_is_found_unless_a_rule_commits() {
    assert_eq!(rules_used(&[('a', "b"), ('a', "c"), ('b', "c"), ('c', "")]), Ok(vec!["c", ""]));
    assert_eq!(rules_used(&[('a', "!b"), ('a', "c"), ('c', "")]), Err(Stop::Exhausted));
}

#[test]
fn subproofs_and_lemmas_appear_once() {
    assert_eq!(
        rules_used(&[('a', "bb"), ('b', "cc"), ('c', "C")]),
        Ok(vec!["bb", "cc", "C", "link"])
    );
    let mut table = Table { rules: &[('a', "*b"), ('b', "*"), ('z', "Z")], ..Table::default() };
    table.lemma = prove(&mut table, &'z', Limits::default()).ok().map(Arc::new);
    assert_eq!(search(&mut table, Limits::default()), Ok(vec!["*b", "Z", "link", "*"]));
}

#[test]
fn a_failure_is_not_repeated() {
    let rules = &[('a', "b"), ('a', "b"), ('b', "c"), ('b', "c"), ('c', "d"), ('c', "d")];
    let mut table = Table { rules, ..Table::default() };
    assert_eq!(
        search(&mut table, Limits { first_depth: 9, ..Limits::default() }),
        Err(Stop::Exhausted)
    );
    assert_eq!(table.expansions, 4);
}

#[test]
fn each_limit_ends_an_endless_search() {
    let mut table = Table { rules: &[('a', "a")], ..Table::default() };
    assert_eq!(search(&mut table, Limits { goals: 50, ..Limits::default() }), Err(Stop::Goals));
    let limits = Limits { deadline: Some(Instant::now()), ..Limits::default() };
    assert_eq!(search(&mut table, limits), Err(Stop::Deadline));
}
