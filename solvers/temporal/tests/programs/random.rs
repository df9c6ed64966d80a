//! Generated programs against brute force: nothing that is proved has a violating run or lasso.

use fastrand::Rng;
use hornpipe_core::Inlining;
use hornpipe_logic::effect::{Effect, Events, Trace};
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::{Sort, Term};
use hornpipe_temporal::program::prove;
use itertools::Itertools;

use crate::{compile, deadline, horn};

/// The body of one of two functions, which take `n` and share a flag.
enum Code {
    Emit(&'static str),
    Toggle,
    Raise,
    /// Of this function, on `n` less this much.
    Call(usize, i8),
    Then(Box<Code>, Box<Code>),
    If(Test, Box<Code>, Box<Code>),
    Try(Box<Code>, Box<Code>),
}

#[derive(Clone, Copy)]
enum Test {
    Positive,
    Flag,
    Chance,
}

impl Code {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let choice = if depth == 0 { rng.u8(..6) } else { rng.u8(2..16) };
        let (function, test) = (rng.usize(..2), [Test::Flag, Test::Chance][rng.usize(..2)]);
        let mut part = || Box::new(Self::random(rng, depth - 1));
        match choice {
            0..=3 => Self::Emit(["A", "B"][function]),
            4 => Self::Toggle,
            5 => Self::Call(function, 0),
            6 => Self::Try(Self::If(test, Self::Raise.into(), part()).into(), part()),
            7 | 8 => Self::If(test, part(), part()),
            9..=11 => {
                let descend = Self::Then(part(), Self::Call(function, 1).into());
                Self::If(Test::Positive, descend.into(), part())
            }
            _ => Self::Then(part(), part()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Emit(name) => format!("event {name:?}"),
            Self::Toggle => "(flag := not !flag)".into(),
            Self::Raise => "raise Exit".into(),
            Self::Call(function, less) => format!("f{function} (n - {less})"),
            Self::Then(a, b) => format!("({}; {})", a.text(), b.text()),
            Self::Try(a, b) => format!("(try {} with Exit -> {})", a.text(), b.text()),
            Self::If(test, a, b) => {
                let test = ["n > 0", "!flag", "Random.bool ()"][*test as usize];
                format!("(if {test} then {} else {})", a.text(), b.text())
            }
        }
    }
}

#[derive(Clone)]
struct Run {
    events: Vec<&'static str>,
    flag: bool,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    Raising,
    /// It can repeat for ever the events from this position on.
    Looping(usize),
}

/// Follows every run. Since `n` only falls to zero, each ends or meets a call that is still open.
struct Explorer<'a> {
    functions: &'a [Code; 2],
    /// The open calls: function, argument and flag, and the number of events before.
    calls: Vec<((usize, i8, bool), usize)>,
    /// Runs are dropped once this is used up.
    fuel: u32,
}

impl Explorer<'_> {
    fn runs(&mut self, code: &Code, n: i8, mut run: Run) -> Vec<Run> {
        let Some(fuel) = self.fuel.checked_sub(1) else { return Vec::new() };
        self.fuel = fuel;
        match code {
            Code::Emit(name) => run.events.push(name),
            Code::Toggle => run.flag = !run.flag,
            Code::Raise => run.state = State::Raising,
            Code::Call(function, less) => return self.call(*function, n - less, run),
            Code::Then(a, b) => return self.chain(a, State::Running, b, n, run),
            Code::Try(a, b) => return self.chain(a, State::Raising, b, n, run),
            Code::If(Test::Positive, a, b) => return self.runs(if n > 0 { a } else { b }, n, run),
            Code::If(Test::Flag, a, b) => return self.runs(if run.flag { a } else { b }, n, run),
            Code::If(Test::Chance, a, b) => {
                return [self.runs(a, n, run.clone()), self.runs(b, n, run)].concat();
            }
        }
        vec![run]
    }

    fn chain(&mut self, first: &Code, state: State, next: &Code, n: i8, run: Run) -> Vec<Run> {
        let runs = self.runs(first, n, run).into_iter();
        let go_on = |run: Run| match run.state == state {
            true => self.runs(next, n, Run { state: State::Running, ..run }),
            false => vec![run],
        };
        runs.flat_map(go_on).collect()
    }

    fn call(&mut self, function: usize, n: i8, run: Run) -> Vec<Run> {
        let call = (function, n, run.flag);
        let earlier = self.calls.iter().filter(|open| open.0 == call).map(|open| open.1);
        let mut runs =
            earlier.map(|at| Run { state: State::Looping(at), ..run.clone() }).collect_vec();
        if runs.len() < 2 {
            self.calls.push((call, run.events.len()));
            runs.extend(self.runs(&self.functions[function], n, run));
            self.calls.pop();
        }
        runs
    }
}

enum Clause {
    Emits(Events),
    Satisfies(Ltl),
}

impl Clause {
    /// Clauses that many programs meet, or nearly so.
    fn all() -> Vec<Self> {
        let [a, b, any] = [Events::event("A"), Events::event("B"), Events::any()];
        let n = Term::var(0, Sort::Int);
        let endless = |events: Events| Events::union([events, any.omega()]);
        let effects = [
            any.star(),
            endless(any.star()),
            Events::union([any.star(), any.star().then(&a).omega()]),
            Events::union([any.star(), any.star().then(&b.omega())]),
            endless(any.power(&n).then(&any.star())),
            endless(b.star().then(&a.then(&b.star()).power(&n)).then(&any.star())),
        ];
        let [a, b] = ["A", "B"].map(|name| Box::new(Ltl::Event(name.into())));
        let formulas = [
            Ltl::Eventually(a.clone()),
            Ltl::Always(Ltl::Implies(a.clone(), Ltl::Eventually(b.clone()).into()).into()),
            Ltl::Eventually(Ltl::Always(b.clone()).into()),
            Ltl::Always(Ltl::Implies(b.clone(), Ltl::Not(Ltl::Next(b).into()).into()).into()),
        ];
        effects.into_iter().map(Self::Emits).chain(formulas.map(Self::Satisfies)).collect()
    }

    fn text(&self) -> String {
        match self {
            Self::Emits(events) => format!("emits {events:?} ").replace("z0", "n"),
            Self::Satisfies(formula) => format!("satisfies {formula}"),
        }
    }

    fn allows(&self, run: &Run, n: i8) -> bool {
        let start = if let State::Looping(start) = run.state { start } else { run.events.len() };
        let (stem, cycle) = run.events.split_at(start);
        match self {
            Self::Satisfies(formula) => formula.holds_of_lasso(stem, cycle),
            Self::Emits(_) if matches!(run.state, State::Looping(_)) && cycle.is_empty() => false,
            Self::Emits(events) => {
                let [stem, cycle] = [stem, cycle].map(|word| word.iter().copied().collect());
                let effect = Effect::from(events.clone()).instantiate(&[Term::int(n)]);
                effect.contains(&Trace { stem, cycle }).unwrap()
            }
        }
    }
}

#[test]
fn nothing_that_is_proved_has_a_violation() {
    let count = std::env::var("HORNPIPE_TEMPORAL_PROGRAMS").map_or(24, |it| it.parse().unwrap());
    let clauses = Clause::all();
    let (mut proved, mut violated, mut open) = (0, 0, 0);
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let functions = [Code::random(&mut rng, 2), Code::random(&mut rng, 2)];
        let clause = &clauses[seed as usize % clauses.len()];
        let text = format!(
            "let flag = ref false\nlet rec f0 n : unit = {}\nand f1 n : unit = {}\n\
             let main n = flag := false; f0 n\n(*@ main n\n requires n >= 0\n raises Exit\n {} *)",
            functions[0].text(),
            functions[1].text(),
            clause.text()
        );
        let has_violation = (0..4).any(|n| {
            let start = Run { events: Vec::new(), flag: false, state: State::Running };
            let runs =
                Explorer { functions: &functions, calls: Vec::new(), fuel: 600 }.call(0, n, start);
            runs.iter().any(|run| !clause.allows(run, n))
        });
        let (program, checks) = compile(&text, Inlining::Eager);
        match (prove(&program, &checks[..1], deadline(), &mut horn).is_ok(), has_violation) {
            (true, true) => panic!("this is proved, but has a violation:\n{text}"),
            (true, false) => proved += 1,
            (false, true) => violated += 1,
            (false, false) => open += 1,
        }
    }
    println!("{proved} proved, {violated} with a violation, {open} neither");
    assert!(proved > count / 5 && violated > count / 5 && open <= count / 10);
}
