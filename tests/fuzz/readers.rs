//! The readers of programs and problems. Each must accept, or complain of a place in its input.

use hornpipe::source::{Source, Sources};
use hornpipe_core::{Encoding, Inlining, specialise, translate};
use hornpipe_logic::hochc::Form;
use hornpipe_logic::smtlib::{self, Command};
use hornpipe_logic::{Diagnostic, Span};
use hornpipe_syntax::cyclist::{self, Library, Text};
use hornpipe_syntax::{Options, compile, compile_call, read_entailments, read_horus};
use itertools::Itertools;

use crate::{fuzz, own, samples};

fn lines(samples: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let lines = samples.iter().flat_map(|sample| sample.split(|byte| *byte == b'\n'));
    lines.filter(|line| !matches!(line, [] | [b'#', ..])).map(Vec::from).collect()
}

fn source(name: &str, bytes: &[u8]) -> Source {
    Source { name: name.into(), bytes: bytes.into() }
}

fn assert_inside(span: Span, files: &[&[u8]]) {
    let length = files[span.file as usize].len();
    assert!(span.start <= span.end && span.end as usize <= length, "{span:?} is outside its file");
}

/// What was read, or else nothing, once the complaint has been shown.
fn accepted<T>(result: Result<T, Diagnostic>, files: &[&[u8]]) -> Option<T> {
    let show = |error: &Diagnostic| {
        assert_inside(error.span, files);
        Sources::new(files.iter().map(|bytes| source("", bytes)).collect()).locate(error.span);
    };
    result.inspect_err(show).ok()
}

/// Reads OCaml as far as clauses and a pointer program.
fn ocaml(text: &[u8]) -> bool {
    let file = source("a.ml", text);
    accepted(file.outline(), &[text]);
    let Some(program) = accepted(compile(&[file], &Options::default()), &[text]) else {
        return false;
    };
    let spans = program.exprs.iter().map(|expr| expr.span);
    spans.chain(program.checks.iter().map(|it| it.span)).for_each(|it| assert_inside(it, &[text]));
    accepted(translate(&program, Encoding::Sized), &[text]);
    accepted(specialise(&program, Inlining::Sparing), &[text]);
    true
}

fn has_contract(sample: &[u8]) -> bool {
    sample.windows(3).any(|bytes| bytes == b"(*@")
}

#[test]
fn programs() {
    fuzz("programs", samples(&["ml"]).into_iter().filter(|it| !has_contract(it)).collect(), ocaml);
}

#[test]
fn contracts() {
    fuzz("contracts", samples(&["ml"]).into_iter().filter(|it| has_contract(it)).collect(), ocaml);
}

#[test]
fn interfaces() {
    let module = own("tests/fuzz/samples/pile.ml");
    fuzz("interfaces", vec![own("tests/fuzz/samples/pile.mli")], move |text| {
        let main = b"let main x = ignore (Pile.push x Pile.empty)";
        let sources = [source("pile.ml", &module), source("pile.mli", text), source("a.ml", main)];
        accepted(sources[1].outline(), &[text]);
        accepted(compile(&sources, &Options::default()), &[&module, text, main]).is_some()
    });
}

#[test]
fn arguments_of_run() {
    let program = b"type t = Nil | Node of { data : int; mutable next : t }
        let main ?(n = 0) x = ignore x; n";
    fuzz("arguments", lines(vec![own("tests/fuzz/samples/arguments.txt")]), |text| {
        let arguments = [String::from_utf8_lossy(text).into_owned(), "~n:1".into()];
        let files = [&program[..], arguments[0].as_bytes(), arguments[1].as_bytes()];
        let call = compile_call(&[source("a.ml", program)], &Options::default(), &arguments);
        accepted(call, &files).is_some()
    });
}

/// What is accepted can be printed in either form, and read again.
fn horus(text: &[u8]) -> bool {
    let problem = accepted(read_horus(text), &[text]);
    for printed in problem.iter().flat_map(|it| [it.print(Form::Clauses), it.print(Form::Program)])
    {
        read_horus(printed.as_bytes()).unwrap_or_else(|error| panic!("{error}, in\n{printed}"));
    }
    problem.is_some()
}

#[test]
fn horus_problems() {
    fuzz("horus", samples(&["hochc", "inp"]), horus);
}

/// Horn clauses that are accepted can be written, and read again.
fn script(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    if smtlib::is_heap_script(&text) {
        return accepted(smtlib::read_heap(&text, 0), &[text.as_bytes()]).is_some();
    }
    let commands = accepted(smtlib::read(&text, 0), &[text.as_bytes()]);
    for command in commands.iter().flatten() {
        if let Command::Solve(problem) = command {
            let written = smtlib::write_system(&problem.system);
            smtlib::read(&written, 0).unwrap_or_else(|error| panic!("{error}, in\n{written}"));
        }
    }
    commands.is_some()
}

fn scripts(about_heaps: bool) -> Vec<Vec<u8>> {
    let fits = |it: &Vec<u8>| smtlib::is_heap_script(&String::from_utf8_lossy(it)) == about_heaps;
    samples(&["smt2"]).into_iter().filter(fits).collect()
}

#[test]
fn horn_scripts() {
    fuzz("horn", scripts(false), script);
}

#[test]
fn heap_scripts() {
    fuzz("heap", scripts(true), script);
}

#[test]
fn models_of_solvers() {
    let script = String::from_utf8(own("tests/fuzz/samples/theories.smt2")).unwrap();
    fuzz("models", samples(&["model"]), move |bytes| {
        let printed = String::from_utf8_lossy(bytes);
        let read = accepted(smtlib::read_model(&script, &printed), &[printed.as_bytes()]);
        read.inspect(|(problem, model)| drop(smtlib::write_certificate(&problem.system, model)))
            .is_some()
    });
}

/// Reads each of `goals` in both logics, and says whether any is accepted.
fn sequents(goals: &[u8], definitions: &[u8]) -> bool {
    let files = [goals, definitions];
    let Some(library) = accepted(Library::read(Text::new(1, definitions)), &files) else {
        return false;
    };
    Text::new(0, goals).lines().fold(false, |any, line| {
        line.without_comments();
        any | accepted(library.entailment(line), &files).is_some()
            | accepted(library.problem(line), &files).is_some()
    })
}

#[test]
fn sequents_of_both_logics() {
    let libraries = samples(&["defs"]);
    fuzz("sequents", lines(samples(&["tst"])), move |text| {
        libraries.iter().any(|definitions| sequents(text, definitions))
    });
}

/// A definition is checked only when a goal reaches it, so the head of each rule makes one.
#[test]
fn definitions() {
    fuzz("definitions", samples(&["defs"]), |text| {
        let rules = String::from_utf8_lossy(text);
        let heads = rules.split("=>").skip(1).flat_map(|rest| rest.split(['|', '}', '\n']).next());
        sequents(heads.take(20).map(|head| format!("{head} |- {head}")).join("\n").as_bytes(), text)
    });
}

fn pointer_program(text: &[u8], definitions: &[u8]) -> bool {
    let options = cyclist::Options { entry: None, termination: true };
    let compiled = Library::read(Text::new(1, definitions))
        .and_then(|library| library.program(Text::new(0, text), &options));
    let Some(compiled) = accepted(compiled, &[text, definitions]) else { return false };
    compiled.checks.iter().for_each(|check| assert_inside(check.span, &[text]));
    true
}

#[test]
fn pointer_programs() {
    let libraries = samples(&["defs"]);
    fuzz("pointers", samples(&["wl", "wl2"]), move |text| {
        libraries.iter().any(|definitions| pointer_program(text, definitions))
    });
}

#[test]
fn heaps() {
    fuzz("heaps", samples(&["mdl"]), |text| {
        accepted(cyclist::read_model(Text::new(0, text)), &[text]).is_some()
    });
}

#[test]
fn formulas() {
    let definitions = own("tests/sequents/shapes.defs");
    let heap = cyclist::read_model(Text::new(0, b"([p |-> 0x1, q |-> 0, x |-> 2], [])")).unwrap();
    let sides = lines(samples(&["tst"])).into_iter().flat_map(|line| {
        String::from_utf8_lossy(&line).split("|-").map(Vec::from).collect::<Vec<_>>()
    });
    fuzz("formulas", sides.collect(), move |text| {
        let library = Library::read(Text::new(1, &definitions)).unwrap();
        accepted(library.query(Text::new(0, text), &heap), &[text, &definitions]).is_some()
    });
}

#[test]
fn effects() {
    fuzz("effects", samples(&["ee"]), |text| {
        accepted(read_entailments(0, text), &[text]).is_some()
    });
}
