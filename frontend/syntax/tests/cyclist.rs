//! Reading `.wl` and `.wl2` programs.

use hornpipe_core::CheckKind::{Free, Termination};
use hornpipe_syntax::cyclist::{Compiled, Library, Options, Text};

const DEFINITIONS: &str = "chain { a=b => chain(a,b) | a->n' * chain(n',b) => chain(a,b) }";

/// The program, or the text at fault and the complaint.
fn read(source: &str, options: &Options) -> Result<Compiled, (String, String)> {
    let library = Library::read(Text::new(1, DEFINITIONS.as_bytes())).unwrap();
    library.program(Text::new(0, source.as_bytes()), options).map_err(|error| {
        (source[error.span.start as usize..error.span.end as usize].into(), error.message)
    })
}

fn listing(source: &str) -> String {
    read(source, &Options::default()).unwrap().program.to_string()
}

#[test]
fn a_while_program_takes_the_names_of_its_precondition() {
    let source = "fields: link;\r\nprecondition: chain(p,nil); # all of it\r\n\
                  while p!=nil do q := p; p := p.link; free(q); od";
    let expected = "\
proc main(p)
  precondition: chain(p,nil);
  postcondition: emp;
   0: skip
   1* branch p!=nil | p=nil  -> 2 | 5
   2: q := p
   3: p := p.link  # check 0
   4: free(q)  -> 1  # check 1
   5: stop
";
    assert_eq!(listing(source), expected);
}

#[test]
fn a_constraint_holds_only_in_the_cases_that_have_its_label() {
    let source = "fields: link;
        proc pop(p) precondition: p->h * chain[a](h,nil);
          postcondition: [b'] < [a] : p->nil \\/ p->h' * chain[b'](h',nil);
        { q := p.link; if q=nil then return else if * then skip fi fi; r := new(); pop(r) }";
    let expected = "\
proc pop(p)
  precondition: p->h * chain[a](h,nil);
  postcondition: p->nil \\/ [b'] < [a] : p->h' * chain[b'](h',nil);
   0: q := p.link  # check 0
   1: branch q=nil | q!=nil  -> 2 | 3
   2: return
   3: branch true | true  -> 4 | 4
   4: ?link := *
   5: r := new(?link)
   6: pop(r)  # check 1
   7: return
";
    assert_eq!(listing(source), expected);
}

#[test]
fn only_loops_and_recursion_must_end_and_only_what_is_reached_is_used() {
    let source = "fields: link;
        proc even(p) { odd(p) }  proc odd(p) { even(p) }  proc idle(p) { free(p) }
        proc main(p) { while * do even(p) od }";
    let checks = |entry: Option<&str>| {
        let options = Options { entry: entry.map(Into::into), termination: true };
        let Compiled { checks, unused, .. } = read(source, &options).unwrap();
        let checks = checks.into_iter_enumerated();
        checks.map(|(id, check)| (check.kind, !unused.contains(&id))).collect::<Vec<_>>()
    };
    let ends = (Termination, true);
    assert_eq!(checks(None), [(Free, false), ends.clone(), ends.clone(), ends]);
    assert_eq!(checks(Some("idle"))[..2], [(Free, true), (Termination, false)]);
}

#[test]
fn mistakes_are_located() {
    let contract = "precondition: chain(p,nil); postcondition: chain(p,nil);";
    for (rest, place, complaint) in [
        (format!("proc f(p) {contract} {{ q := p.next }}"), "next", "not among the fields (link)"),
        (format!("proc f(p) {contract} {{ g(p) }}"), "g", "not a procedure"),
        (format!("proc f(p) {contract} {{ f(p, nil) }}"), "f", "takes 1 argument, but is given 2"),
        (format!("proc f(p) {contract} {{ p := nil }}"), "p", "is assigned in the body"),
        (format!("proc f(q) {contract} {{ p := q }}"), "p", "is a local variable"),
        ("proc f(p, p) { skip }".into(), "p", "already the name of a parameter"),
        ("proc f() { skip } proc f() { skip }".into(), "f", "already the name of a procedure"),
        ("proc main() { skip } precondition: emp; skip".into(), "main", "the while program"),
        ("precondition: ring(p); skip".into(), "ring", "not a defined predicate"),
        ("precondition: chain(p); skip".into(), "chain", "takes 2 arguments"),
        ("precondition: emp; nil := p".into(), "nil", "cannot be a variable"),
        ("precondition: p->q'; free(q')".into(), "q'", "only in a formula"),
        ("precondition: emp; if * then skip".into(), "", "ends too early"),
        ("precondition: emp; p := q r := q".into(), "r", "unexpected `r`"),
        ("".into(), "link", "nothing to verify"),
        (format!("precondition: emp; {}", "if * then ".repeat(20_001)), "if", "nested more than"),
    ] {
        let (at, message) =
            read(&format!("fields: link; {rest}"), &Options::default()).unwrap_err();
        assert!(at == place && message.contains(complaint), "{rest}: `{at}` {message}");
    }
}
