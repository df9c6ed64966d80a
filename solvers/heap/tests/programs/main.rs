//! Proofs of pointer programs and their checker, through their public interfaces.

mod contents;
mod damage;
mod shapes;

use std::time::{Duration, Instant};

use hornpipe_heap::{Shapes, prove_shapes};
use hornpipe_logic::pointer::{Program, Standing, Syntax};
use hornpipe_syntax::cyclist::{Library, Options, Text};

const DEFINITIONS: &str = "
    chain { a=nil => chain(a) | a->n' * chain(n') => chain(a) } ;
    seg { a=b => seg(a,b) | a!=b * a->n' * seg(n',b) => seg(a,b) } ;
    back { a->b => back(a,b) | back(a,m') * m'->b => back(a,b) } ;
    tree { r=nil => tree(r) | r->a',b' * tree(a') * tree(b') => tree(r) } ;
    even { a=b => even(a,b) | a->n' * odd(n',b) => even(a,b) } ;
    odd { a->n' * even(n',b) => odd(a,b) } ;
    both { a=nil => both(a,p) | a->n',p * both(n',a) => both(a,p) } ;
    forest { r=nil => forest(r) | r->t',n' * tree(t') * forest(n') => forest(r) }";

fn late() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

/// A program in Cyclist's notation, whose termination is asked.
fn read(text: &str) -> Program {
    let library = Library::read(Text::new(1, DEFINITIONS.as_bytes())).unwrap();
    let options = Options { entry: None, termination: true };
    library.program(Text::new(0, text.as_bytes()), &options).unwrap().program
}

fn proof(program: &Program) -> Shapes {
    prove_shapes(program, late()).unwrap()
}

fn is_proved(text: &str) -> bool {
    proof(&read(text)).reduction.checks.values().all(|standing| *standing == Standing::Proved)
}

/// The cases of all invariants of `shapes`.
fn invariants(shapes: &Shapes, syntax: Syntax) -> Vec<String> {
    let program = &shapes.reduction.program;
    let versions = shapes.reduction.versions.iter().zip(&program.procedures);
    let cases = versions.flat_map(|(version, procedure)| {
        let printer = program.printer(&procedure.variables, syntax);
        version.invariants.iter().map(move |invariant| printer.heap(&invariant.heap))
    });
    cases.collect()
}
