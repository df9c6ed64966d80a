//! Horus text: what it means, what is refused, and that printed problems read back.

use hornpipe_logic::hochc::Form;
use hornpipe_syntax::read_horus;

fn problem(environment: &str, program: &str, goal: &str) -> String {
    format!("environment\n{environment}\nprogram\n{program}\ngoal\n{goal}\n")
}

/// The problem in clause form, once both of its printed forms are known to read back.
fn printed(text: &str) -> String {
    let read = |text: &str| {
        read_horus(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in {text}"))
    };
    let problem = read(text);
    for form in [Form::Clauses, Form::Program] {
        let again = read(&problem.print(form));
        let expected = if form == Form::Clauses { problem.lift_lambdas() } else { problem.clone() };
        assert_eq!(again.relations.len(), expected.relations.len());
        assert_eq!(again.datatypes, problem.datatypes);
    }
    problem.print(Form::Clauses)
}

fn clauses(environment: &str, program: &str) -> String {
    let text = printed(&problem(environment, program, "false"));
    text.split("program\n").nth(1).unwrap().split("\ngoal").next().unwrap().to_owned()
}

#[test]
fn spellings_and_layouts_agree() {
    let environment = "add : int->int->int->bool\niter : (int->int->int->bool)->int->int->bool";
    let plain = problem(
        environment,
        "z = x + y => add x y z\n(n <= 0 \\/ n >= 9) ^ r = 0 => iter f n r\n\
         E p:int. iter f (n - 1) p ^ f n p r => iter f n r",
        "E n,r:int. iter add n r ^ n > r",
    );
    let fancy = problem(
        environment,
        "z = x + y  # a comment\n  ⇒ add x y z; (n ≤ 0 || n ≥ 9) && r = 0 ⇒ iter f n r\n\n#\n\
         ∃ p : int.\n\titer f (n − 1) p ∧ f n p r ⇒ iter f n r;",
        "∃ n:int, r:int. iter add n r ∧ n > r;",
    );
    assert_eq!(printed(&fancy), printed(&plain));
    assert_eq!(printed(&fancy.replace('\n', "\r")), printed(&plain));
    assert_eq!(printed(&fancy.replace('\n', "\r\n")), printed(&plain));
}

#[test]
fn clauses_mean_what_they_say() {
    let p = "p : int->int->bool";
    assert_eq!(clauses(p, "p y y"), "x = y => p y x");
    assert_eq!(clauses(p, "A a,b:int. a <= b => p a b"), "a <= b => p a b");
    assert_eq!(
        clauses(p, "a = 1 \\/ a = 2 ^ b = 3 => p a b"),
        "(a = 1 \\/ (a = 2 ^ b = 3)) => p a b"
    );
    assert_eq!(clauses(p, "E a:int. p a b => p a b"), "(E a_1:int. p a_1 b) => p a b");
    assert_eq!(clauses(p, "p c b => p a b"), "(E c:int. p c b) => p a b");
    assert_eq!(clauses(p, "!(a > b) => p a b"), "a <= b => p a b");
}

#[test]
fn a_refinement_is_the_greatest_witness() {
    let text = clauses("f : int->bool", "E p : (y:int->bool[y>0]). p x => f x");
    assert_eq!(text, "f_k x f_k_1 => f x\np x => f_k x p\ny > 0 => f_k_1 y");
}

#[test]
fn datatypes_and_arrays_are_read() {
    let rest = problem(
        "p : l->[int:int]->bool",
        "a = const[0] => p Nil[] a\np t b ^ a = store[b, h, select[b, 0] * 2] => p Cons[h, t] a",
        "p x a ^ x != Nil[]",
    );
    let text = printed(&format!("datatypes\nl = Nil[] | Cons[int, l]\n{rest}"));
    assert!(text.contains("E t:l.") && text.contains("E b:[int:int]."), "{text}");
}

#[test]
fn faults_are_located() {
    let environment = "p : int->bool\nq : (int->bool)->bool";
    for (program, culprit, message) in [
        ("p x y => p x", "p", "this has the sort `int -> bool` but `int -> 'a -> 'b` was expected"),
        ("q f ^ f = 1 => q f", "1", "this has the sort `int` but `int -> bool` was expected"),
        ("E f:(int->int). f x = x => p x", "f", "`int -> int` is no sort of a Horn clause"),
        ("pp x => p x", "pp", "the relation `pp` is neither in the environment nor bound"),
        ("p x => x > 0", "x > 0", "not a Horn clause: its head must be a relation"),
        ("!p x => p x", "p x", "not a Horn clause: a relation or a quantifier occurs negatively"),
        ("(A y:int. p y) => p x", "(A y:int. p y)", "not a Horn clause: `A` can only bind"),
        ("q p", "p", "not a Horn clause: a relation in the head must be a variable"),
        ("f = f => q f", "f", "not a Horn clause: a relation cannot be compared"),
        ("E y:real. p x => p x", "real", "unknown sort `real`"),
        ("x > 0 ^\np x => p x", "", "syntax error: a formula cannot end here"),
        ("x % 2 = 0 => p x", "%", "illegal character"),
    ] {
        let text = problem(environment, program, "false");
        let error = read_horus(text.as_bytes()).expect_err(program);
        assert!(error.message.starts_with(message), "{program}: {error}");
        assert_eq!(&text[error.span.start as usize..error.span.end as usize], culprit, "{program}");
    }
    assert_eq!(
        read_horus(b"").unwrap_err().message,
        "syntax error: the section `environment` was expected"
    );
}
