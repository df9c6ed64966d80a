//! Rankings of small graphs, and what the checker makes of damaged ones.

use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_check::check_ranking;
use hornpipe_logic::ranking::{Graph, Ranking, Transition};
use hornpipe_logic::{
    Atom, Binder, Cause, Clause, Head, Int, List, Predicate, Sort, Term, TracePair, Value,
};
use hornpipe_ranking::rank;
use itertools::{Itertools, iproduct};

fn later() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

fn int(value: i64) -> Term {
    Term::int(value)
}

fn state() -> Vec<Binder> {
    vec![Binder::new("x", Sort::Int), Binder::new("y", Sort::Int)]
}

fn xy() -> (Term, Term) {
    (Term::var(0, Sort::Int), Term::var(1, Sort::Int))
}

/// A marked step from `(x, y)`. Variable 2 is free.
fn step(from: usize, to: usize, constraint: Term, target: [Term; 2]) -> Transition {
    let variables = [state(), vec![Binder::new("any", Sort::Int)]].concat();
    let (source, target) = (Binder::vars(&state(), 0), target.into());
    Transition { from, to, source, target, variables, body: vec![], constraint, marked: true }
}

fn graph(transitions: impl Into<Vec<Transition>>) -> Graph {
    let locations = ["a", "b"].map(|name| Predicate { name: name.into(), parameters: state() });
    Graph { locations: locations.into(), transitions: transitions.into(), ..Graph::default() }
}

fn ranking(graph: &Graph) -> Result<Ranking, Cause> {
    rank(graph, later(), &mut |system, by| hornpipe_chc::solve(system, Strategy::Auto, by).0)
}

fn measures(graph: &Graph) -> Option<String> {
    ranking(graph).ok()?.describe_at(graph, 0)
}

fn lexicographic() -> Graph {
    let ((x, y), any) = (xy(), Term::var(2, Sort::Int));
    graph([
        step(0, 0, int(0).lt(&x), [x.minus(&int(1)), any]),
        step(0, 0, int(0).lt(&y), [x.clone(), y.minus(&int(1))]),
    ])
}

#[test]
fn linear_lexicographic_and_multiphase_functions_are_found() {
    let (x, y) = xy();
    let up = graph([step(0, 0, x.lt(&y), [x.plus(&int(1)), y.clone()])]);
    assert_eq!(measures(&up).unwrap(), "y - x");
    let far = graph([step(0, 0, x.le(&int(1_000_000)), [x.plus(&int(3)), y.clone()])]);
    assert_eq!(measures(&far).unwrap(), "1000000 - x");
    assert_eq!(measures(&lexicographic()).unwrap(), "(x, y)");
    let phases = graph([step(0, 0, int(0).lt(&x), [x.plus(&y), y.minus(&int(1))])]);
    assert_eq!(measures(&phases).unwrap(), "(y + 1, x)");
    let halves = graph([step(0, 0, int(0).lt(&x), [x.truncated_div(&int(2)), y])]);
    assert_eq!(measures(&halves).unwrap(), "x");
}

#[test]
fn only_marked_transitions_need_to_end() {
    let (x, y) = xy();
    let mut nested = graph([
        step(0, 1, int(0).lt(&x), [x.clone(), int(0)]),
        Transition { marked: false, ..step(1, 1, true.into(), [x.clone(), y.plus(&int(1))]) },
        step(1, 0, true.into(), [x.minus(&int(1)), y]),
    ]);
    assert!(ranking(&nested).is_ok());
    nested.transitions[1].marked = true;
    assert!(ranking(&nested).is_err());
}

#[test]
fn size_change_follows_arguments_that_change_places() {
    let (x, y) = xy();
    let any = Term::var(2, Sort::Int);
    let below = |bound: &Term| Term::and([int(0).le(&any), any.lt(bound)]);
    // Only the larger of the two shrinks.
    let graph = graph([
        step(0, 0, below(&x), [x.minus(&int(1)), any.clone()]),
        step(0, 0, below(&y), [any.clone(), y.minus(&int(1))]),
    ]);
    let mut ranking = ranking(&graph).unwrap();
    assert_eq!(ranking.describe_at(&graph, 0).unwrap(), "size change on x, y");
    ranking.traces.insert(0, vec![TracePair::keeps(0, 0)]);
    assert!(check_ranking(&graph, &ranking, later()).is_err());
    ranking.traces.insert(0, vec![TracePair::shrinks(1, 0), TracePair::shrinks(1, 1)]);
    assert!(check_ranking(&graph, &ranking, later()).is_err());
}

#[test]
fn data_counts_by_its_size() {
    let mut graph = Graph::default();
    let list = List::declare(Sort::Int, &mut graph.system.datatypes);
    let variables = vec![Binder::new("l", list.sort())];
    let l = Term::var(0, list.sort());
    let tail = l.field(list.cons, 1, list.sort());
    graph.locations.push(Predicate { name: "walk".into(), parameters: variables.clone() });
    let walk = step(0, 0, l.equals(&list.empty()).not(), [int(0), int(0)]);
    graph.transitions.push(Transition {
        source: vec![l],
        target: vec![tail.clone()],
        variables,
        ..walk
    });
    assert_eq!(measures(&graph).unwrap(), "size l");
    graph.transitions[0].target = vec![list.prepend(int(0), tail)];
    assert_eq!(measures(&graph), None);
}

#[test]
fn invariants_come_from_the_horn_engine() {
    let (x, y) = xy();
    let countdown = |start: Term| {
        let mut graph = graph([step(0, 0, x.equals(&int(0)).not(), [x.minus(&y), y.clone()])]);
        let predicate = graph.system.predicates.push(graph.locations[0].clone());
        let turn = &mut graph.transitions[0];
        let atom = |arguments: &[Term]| Atom { predicate, arguments: arguments.to_vec() };
        turn.body.push(atom(&turn.source));
        let first = Head::Atom(atom(&[x.clone(), int(1)]));
        graph.system.clauses.extend([
            Clause { variables: state(), body: vec![], constraint: start, head: first },
            Clause { head: Head::Atom(atom(&turn.target)), ..turn.query(&false.into()) },
        ]);
        graph
    };
    let graph = countdown(int(0).le(&x));
    let mut ranking = ranking(&graph).unwrap();
    assert_eq!(ranking.describe_at(&graph, 0).unwrap(), "x");
    assert_eq!(measures(&countdown(int(-1).le(&x))), None);
    for wrong in [true, false] {
        ranking.invariants.formulas[0] = wrong.into();
        assert!(check_ranking(&graph, &ranking, later()).is_err());
    }
}

#[test]
fn damaged_measures_are_rejected() {
    let (graph, (x, y)) = (lexicographic(), xy());
    let sound = ranking(&graph).unwrap();
    let (free, truth) = (Term::var(2, Sort::Int), Term::from(true));
    for measures in
        [vec![y.clone(), x.clone()], vec![x.clone()], vec![], vec![x, y, free], vec![truth]]
    {
        let damaged = Ranking { measures: vec![measures, vec![]], ..sound.clone() };
        assert!(check_ranking(&graph, &damaged, later()).is_err());
    }
}

/// Whether some state with small values comes back to itself.
fn has_small_cycle(graph: &Graph) -> bool {
    let successors = |&(at, x, y): &(usize, i64, i64)| {
        let values = [x, y].map(|value| Value::Int(Int::from(value)));
        let number = |term: &Term| i64::try_from(term.evaluate(&values)?.as_int()?).ok();
        let taken = graph.transitions.iter().filter(|step| {
            step.from == at && step.constraint.evaluate(&values) == Some(Value::Bool(true))
        });
        let next =
            |step: &Transition| Some((step.to, number(&step.target[0])?, number(&step.target[1])?));
        taken.filter_map(next).collect_vec()
    };
    let mut alive = iproduct!(0..2, -4..=4, -4..=4).collect_vec();
    loop {
        let goes_on = |state: &&_| successors(state).iter().any(|next| alive.contains(next));
        let left = alive.iter().filter(goes_on).copied().collect_vec();
        if left.len() == alive.len() {
            return !left.is_empty();
        }
        alive = left;
    }
}

#[test]
fn no_graph_with_a_cycle_of_states_is_ranked() {
    let (mut random, (x, y)) = (fastrand::Rng::with_seed(7), xy());
    let (mut ranked, mut cyclic) = (0, 0);
    for _ in 0..20 {
        let mut random_step = || {
            let mut form = || {
                let [a, b, c] = [(); 3].map(|()| int(random.i64(-1..=1)));
                Term::sum([a.times(&x), b.times(&y), c])
            };
            let (guard, target) =
                (Term::and([int(0).lt(&form()), int(0).le(&form())]), [form(), form()]);
            step(random.usize(..3) / 2, random.usize(..3) / 2, guard, target)
        };
        let graph = graph([random_step(), random_step()]);
        let (is_ranked, is_cyclic) = (ranking(&graph).is_ok(), has_small_cycle(&graph));
        assert!(!(is_ranked && is_cyclic), "{graph:?}");
        (ranked, cyclic) = (ranked + usize::from(is_ranked), cyclic + usize::from(is_cyclic));
    }
    assert!(ranked >= 5 && cyclic >= 1, "{ranked} ranked, {cyclic} cyclic");
}
