//! The heap model checker: classes, faults, and agreement with brute force.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use hornpipe_check::satisfaction::{Algorithm, Extent, ModelChecker};
use hornpipe_logic::heap::{CellId, NIL, Query, Snapshot, ValueId};
use hornpipe_logic::{Term, Value};
use hornpipe_syntax::cyclist::{Library, Text, read_model};
use itertools::{Itertools, repeat_n};

const SHAPES: &str = "
    list { x=nil => list(x) | x->n' * list(n') => list(x) } ;
    path { x=y => path(x,y) | x!=y * x->n' * path(n',y) => path(x,y) } ;
    chain { x=y => chain(x,y) | x->n' * chain(n',y) => chain(x,y) } ;
    back { x=y => back(x,y) | back(x,m') * m'->y => back(x,y) } ;
    join { x=y => join(x,y) | x->y => join(x,y) | join(x,m') * join(m',y) => join(x,y) } ;
    tree { x=nil => tree(x) | x->l',r' * tree(l') * tree(r') => tree(x) } ;
    pick { x->nil,r' => pick(x) | l'!=nil * x->l',r' * pick(l') => pick(x) } ;
    bush { emp => bush(x) | x->l',r' * bush(l') * bush(r') => bush(x) } ;
    whole { list(x) => whole(x) } ;
    any { emp => any() | x'->n' * any() => any() } ;
    never { never() => never() }";

fn read(definitions: &str, formula: &str, model: &str) -> (Query, Snapshot) {
    let [definitions, formula, model] =
        [definitions, formula, model].map(|it| Text::new(0, it.as_bytes()));
    let snapshot = read_model(model).unwrap();
    (Library::read(definitions).unwrap().query(formula, &snapshot).unwrap(), snapshot)
}

/// What each algorithm that applies finds at fault, fastest first.
fn faults(query: &Query, snapshot: &Snapshot, extent: Extent) -> Vec<Option<String>> {
    let checker = ModelChecker::new(query).unwrap();
    let suitable = Algorithm::ALL.into_iter().filter(|algorithm| algorithm.suits(checker.class()));
    let run = |algorithm| checker.fault(snapshot, extent, algorithm, never()).unwrap();
    suitable.map(|algorithm| run(algorithm).map(|fault| fault.message)).collect()
}

fn never() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

fn fastest(formula: &str, model: &str) -> Option<String> {
    let (query, snapshot) = read(SHAPES, formula, model);
    let checker = ModelChecker::new(&query).unwrap();
    let fault = checker.fault(&snapshot, Extent::Whole, checker.fastest(), never());
    fault.unwrap().map(|fault| fault.message)
}

#[test]
fn definitions_are_classified() {
    for (formula, class) in [
        ("list(p) * tree(p) * path(p,p)", "MEM+CV+DET"),
        ("pick(p) \\/ whole(p)", "MEM+CV+DET"),
        ("chain(p,p)", "MEM+CV"),
        ("path(p,q')", "MEM+DET"),
        ("back(p,p) * any()", "MEM"),
        ("never()", "CV+DET"),
        ("join(p,p)", "general"),
    ] {
        let (query, _) = read(SHAPES, formula, "([p |-> 0x0], [])");
        assert_eq!(ModelChecker::new(&query).unwrap().class().to_string(), class, "{formula}");
    }
}

#[test]
fn a_failure_names_its_cell_or_constraint() {
    let model = |heap| format!("([p |-> 0x1, q |-> 0x2], [{heap}])");
    for (formula, heap, message) in [
        (
            "list(p)",
            "0x1 |-> (0x2)",
            "in list(0x2), `x->n'`, where x = 0x2, needs a cell at 0x2, but there is none",
        ),
        (
            "list(p)",
            "0x1 |-> (0x1)",
            "in list(0x1), `x->n'`, where x = 0x1, needs the cell at 0x1, which another atom owns",
        ),
        (
            "list(p)",
            "0x1 |-> (0x0, 7)",
            "in list(0x1), `x->n'`, where x = 0x1, does not fit the cell 0x1 |-> (nil, 7)",
        ),
        ("list(p)", "0x1 |-> (0x0), 0x5 |-> (0x0)", "the cell 0x5 |-> (nil) is left over"),
        (
            "path(p,q)",
            "0x1 |-> (0x2), 0x5 |-> (0x0), 0x6 |-> (0x0)",
            "the cell 0x5 |-> (nil) is left over, with 1 more",
        ),
        ("p->n' * n'!=q", "0x1 |-> (0x2)", "`n'!=q`, where n' = 0x2, q = 0x2, is false"),
        (
            "join(p,q)",
            "0x1 |-> (0x3)",
            "`join(p,q)`, where p = 0x1, q = 0x2, holds of no part of the cells that remain",
        ),
        ("join(p,q)", "0x1 |-> (0x2), 0x5 |-> (0x0)", "the cell 0x5 |-> (nil) is left over"),
    ] {
        assert_eq!(fastest(formula, &model(heap)).as_deref(), Some(message), "{formula} on {heap}");
    }
}

#[test]
fn data_is_no_address_but_zero_is_nil() {
    assert_eq!(fastest("list(p)", "([p |-> 0x1], [0x1 |-> (0x10), 0x10 |-> (false)])"), None);
    assert!(fastest("list(p)", "([p |-> 0x1], [0x1 |-> (16), 0x10 |-> (0)])").is_some());
}

#[test]
fn values_are_found_that_the_heap_does_not_have() {
    assert_eq!(fastest("a'!=nil * b'!=nil * a'!=b' * join(a',a')", "([], [])"), None);
    assert!(fastest("a'!=b' * join(a',b')", "([], [])").is_some());
}

/// These would not end if they took quadratic time, or recursion for each cell.
#[test]
fn long_lists_are_checked_forwards_and_backwards() {
    let cells = 30_000;
    for (last, holds) in [(0, true), (cells + 5, false)] {
        let next = |cell| if cell == cells { last } else { cell + 1 };
        let heap = (1..=cells).map(|cell| format!("{cell:#x} |-> ({:#x})", next(cell))).join(",");
        let model = format!("([p |-> 0x1, q |-> {last:#x}], [{heap}])");
        for formula in ["list(p)", "chain(p,nil)", "back(p,nil)"] {
            assert_eq!(fastest(formula, &model).is_none(), holds, "{formula}");
        }
        assert_eq!(fastest("any()", &model), None);
    }
}

/// Each of the tree's many prefixes is a bush.
#[test]
fn a_loose_definition_does_not_make_every_subtree_a_try() {
    let tree = (1..=500)
        .map(|cell| format!("{cell:#x} |-> ({:#x}, {:#x})", 2 * cell, 2 * cell + 1))
        .join(",");
    assert_eq!(fastest("bush(p)", &format!("([p |-> 0x1], [{tree}])")), None);
    assert_eq!(
        fastest("bush(p)", &format!("([p |-> 0x1], [{tree}, 0xffff |-> (0, 0)])")).unwrap(),
        "the cell 0xffff |-> (nil, nil) is left over, as the formula's variables do not lead to it"
    );
}

/// There are 12! orders in which to take these cells, but only 2^12 sets of them.
#[test]
fn backtracking_remembers_failures() {
    let heap = (1..=12).map(|cell| format!("{cell:#x} |-> (0x0)")).join(",");
    assert!(
        fastest("any() * x'->y',y' \\/ any()", &format!("([], [{heap}, 0x99 |-> (1,2)])"))
            .is_some()
    );
}

/// The least fixed point by its definition, over every assignment of the values that there are and
/// of as many more as a rule has variables.
fn brute_force(query: &Query, snapshot: &Snapshot, extent: Extent) -> bool {
    let shapes = &query.definitions.shapes;
    let mut facts = BTreeSet::<(usize, Vec<usize>, u32)>::new();
    let held =
        snapshot.cells().flat_map(|it| [&[snapshot.address(it)], snapshot.fields(it)].concat());
    let last = held.chain(snapshot.stack.values().copied()).max().unwrap_or(NIL);
    let domain = last.index() + 1 + VARIABLES.len();
    // Each ground rule: its head, its own cells, and its calls.
    let mut ground = Vec::new();
    for (shape, definition) in shapes.iter().enumerate() {
        let arity = definition.parameters.len();
        for rule in &definition.rules {
            for values in repeat_n(0..domain, arity + rule.locals.len()).multi_cartesian_product() {
                let of =
                    |term: &Term| term.as_var().map_or(NIL.index(), |var| values[var.id as usize]);
                let cells = rule.body.cells.iter().try_fold(0, |owned, cell| {
                    let is_it = |found: &CellId| {
                        let fields = snapshot.fields(*found).iter().map(|value| value.index());
                        snapshot.address(*found) == of(&cell.address)
                            && fields.eq(cell.fields.iter().map(of))
                    };
                    disjoint(owned, 1 << snapshot.cells().find(is_it)?.index())
                });
                let Some(cells) = cells else { continue };
                let numbers = values.iter().map(|value| Value::Int((*value).into())).collect_vec();
                if rule
                    .body
                    .pure
                    .iter()
                    .all(|fact| fact.evaluate(&numbers) == Some(Value::Bool(true)))
                {
                    let calls = rule.body.instances.iter();
                    let calls = calls.map(|call| {
                        (call.shape.index(), call.arguments.iter().map(of).collect_vec())
                    });
                    ground.push((shape, values[..arity].to_vec(), cells, calls.collect_vec()));
                }
            }
        }
    }
    loop {
        let before = facts.len();
        for (shape, arguments, cells, calls) in &ground {
            let parts = calls.iter().fold(vec![*cells], |parts, (shape, arguments)| {
                let found = facts
                    .range((*shape, arguments.clone(), 0)..=(*shape, arguments.clone(), u32::MAX));
                found
                    .cartesian_product(parts)
                    .filter_map(|(fact, part)| disjoint(fact.2, part))
                    .collect()
            });
            facts.extend(parts.into_iter().map(|part| (*shape, arguments.clone(), part)));
        }
        if facts.len() == before {
            break;
        }
    }
    let stack = query.arguments.iter().copied().map(ValueId::index).collect_vec();
    facts.iter().any(|(shape, arguments, part)| {
        let is_enough =
            extent == Extent::Part || part.count_ones() as usize == snapshot.cells().len();
        *shape == query.formula.index() && *arguments == stack && is_enough
    })
}

fn disjoint(a: u32, b: u32) -> Option<u32> {
    (a & b == 0).then_some(a | b)
}

const VARIABLES: [&str; 3] = ["x", "y", "z'"];

fn random_case(random: &mut Rng, guard: &str) -> String {
    let mut atoms = vec![guard.to_owned()];
    for _ in 0..random.usize(..4) {
        let [a, b, c] =
            [(); 3].map(|()| VARIABLES.get(random.usize(..4)).copied().unwrap_or("nil"));
        atoms.push(match random.u8(..9) {
            0 => format!("{a}={b}"),
            1 => format!("{a}!={b}"),
            2 | 3 => format!("x->{b}"),
            4 => format!("{a}->{b}"),
            5 => format!("{a}->{b},{c}"),
            6 => format!("x->z' * P(z',{b})"),
            7 => format!("P({a},{b})"),
            _ => format!("Q({a},{b})"),
        });
    }
    atoms.join(" * ")
}

fn random_model(random: &mut Rng) -> String {
    let cells = random.usize(..4);
    let mut value = || format!("{:#x}", random.usize(..=cells));
    let stack = format!("x |-> {}, y |-> {}", value(), value());
    let fields = |cell| repeat_n((), if cell == 3 { 2 } else { 1 }).map(|()| value()).join(",");
    let heap = (1..=cells)
        .zip((1..=cells).map(fields))
        .map(|(cell, fields)| format!("{cell:#x} |-> ({fields})"));
    format!("([{stack}], [{}])", heap.format(","))
}

#[test]
fn the_algorithms_agree_with_brute_force() {
    let mut random = Rng::with_seed(16);
    // By the number of algorithms that apply, and the verdict.
    let mut tally = [[0; 2]; 3];
    for _ in 0..900 {
        let blocks = ["P", "Q"].map(|name| {
            let guards = [["emp"; 2], ["x=y", "x!=y"], ["x=nil", "x->z'"]][random.usize(..3)];
            let rules =
                guards.map(|guard| format!("{} => {name}(x,y)", random_case(&mut random, guard)));
            format!("{name} {{ {} }}", rules.join(" | "))
        });
        let formula =
            ["P(x,y)", "P(x,z') * Q(z',y)", "Q(y,x) \\/ x->z' * P(z',y)"][random.usize(..3)];
        let (definitions, model) = (blocks.join(";"), random_model(&mut random));
        let (query, snapshot) = read(&definitions, formula, &model);
        let extent = if random.bool() { Extent::Whole } else { Extent::Part };
        let (holds, found) =
            (brute_force(&query, &snapshot, extent), faults(&query, &snapshot, extent));
        let agrees = found.iter().all(|fault| fault.is_none() == holds);
        assert!(agrees, "{definitions}\n{formula}\n{model} {extent:?}\n{found:?}");
        tally[found.len() - 1][usize::from(holds)] += 1;
    }
    assert!(tally.iter().flatten().all(|count| *count >= 10), "{tally:?}");
}

#[test]
fn the_algorithms_agree_on_larger_heaps() {
    let mut random = Rng::with_seed(17);
    let mut tally = [0; 2];
    for _ in 0..300 {
        let cells = random.usize(1..8);
        let heap = (1..=cells).map(|cell| {
            let next =
                if random.u8(..8) == 0 { random.usize(..=cells) } else { (cell + 1) % (cells + 1) };
            format!("{cell:#x} |-> ({next:#x})")
        });
        let heap = heap.collect_vec().join(",");
        let model = format!("([p |-> 0x1, q |-> {:#x}], [{heap}])", random.usize(..=cells));
        let [path, segments @ ..] = ["path", "chain", "back", "join"].map(|name| {
            let (query, snapshot) = read(SHAPES, &format!("{name}(p,q) * list(q)"), &model);
            let mut verdicts =
                faults(&query, &snapshot, Extent::Whole).into_iter().map(|fault| fault.is_none());
            verdicts.all_equal_value().unwrap_or_else(|_| panic!("{name} on {model}"))
        });
        assert!(segments.iter().all(|holds| *holds == path), "{model}");
        tally[usize::from(path)] += 1;
    }
    assert!(tally.iter().all(|count| *count >= 50), "{tally:?}");
}
