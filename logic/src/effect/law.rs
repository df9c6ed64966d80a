//! The equations between sequences, each under its arithmetic condition.

use serde::{Deserialize, Serialize};

use super::{Events, Form};
use crate::Term;

macro_rules! laws {
    (
        |$x:ident, $y:ident, $z:ident, $s:ident, $t:ident|
        $($law:ident $name:literal: $left:expr => $right:expr $(, if $condition:expr)?;)*
    ) => {
        /// An equation that holds of finite and infinite traces alike.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Law {
            $(#[doc = concat!("`", $name, "`")] $law),*
        }

        impl Law {
            /// Every law.
            pub const ALL: &[Law] = &[$(Law::$law),*];

            /// The law in the syntax of contracts.
            pub fn text(self) -> &'static str {
                match self {
                    $(Law::$law => $name),*
                }
            }

            /// Its instance at these operands. On the left, an exponent is just `s` or `t`.
            pub fn at(self, Operands { events: [$x, $y, $z], counts: [$s, $t] }: &Operands) -> Equation {
                let (left, right, condition) = match self {
                    $(Law::$law => ($left, $right, Term::and([$($condition)?]))),*
                };
                Equation { left, right, condition }
            }
        }
    };
}

laws! {
    |x, y, z, s, t|

    Zero "x^0 = emp": x.power(t) => Events::emp(), if t.equals(&Term::int(0));
    One "x^1 = x": x.power(t) => x.clone(), if t.equals(&Term::int(1));
    Negative "x^t = bot if t < 0": x.power(t) => Events::bot(), if natural(t).not();
    Square "x . x = x^2": x.then(x) => x.power(&Term::int(2));
    OneBefore "x . x^t = x^(t + 1)": x.then(&x.power(t)) => x.power(&next(t)), if natural(t);
    OneAfter "x^t . x = x^(t + 1)": x.power(t).then(x) => x.power(&next(t)), if natural(t);
    Add "x^s . x^t = x^(s + t)":
        x.power(s).then(&x.power(t)) => x.power(&s.plus(t)), if Term::and([s, t].map(natural));
    Multiply "(x^s)^t = x^(s * t)":
        x.power(s).power(t) => x.power(&s.min(t).times(s.max(t))),
        if Term::and([natural(s), Term::or([positive(s), natural(t)])]);

    UnrollStar "emp | x . x^* = x^*": either(&Events::emp(), &x.then(&x.star())) => x.star();
    StarOnce "x^* . x = x . x^*": x.star().then(x) => x.then(&x.star());
    StarTwice "x^* . x^* = x^*": x.star().then(&x.star()) => x.star();
    StarThenPower "x^* . x^t = x^t . x^*":
        x.star().then(&x.power(t)) => x.power(t).then(&x.star()), if natural(t);
    PowerOfStar "(x^*)^t = x^*": x.star().power(t) => x.star(), if positive(t);

    RotatePower "(x . y)^t . x = x . (y . x)^t":
        x.then(y).power(t).then(x) => x.then(&y.then(x).power(t)), if natural(t);
    RotatePowerBack "x . (y . x)^t = (x . y)^t . x":
        x.then(&y.then(x).power(t)) => x.then(y).power(t).then(x), if natural(t);
    RotateStar "(x . y)^* . x = x . (y . x)^*": x.then(y).star().then(x) => x.then(&y.then(x).star());
    RotateStarBack "x . (y . x)^* = (x . y)^* . x": x.then(&y.then(x).star()) => x.then(y).star().then(x);
    RotateOmega "x . (y . x)^w = (x . y)^w": x.then(&y.then(x).omega()) => x.then(y).omega();

    UnrollOmega "x . x^w = x^w": x.then(&x.omega()) => x.omega();
    StarThenOmega "x^* . x^w = x^w": x.star().then(&x.omega()) => x.omega();
    PowerThenOmega "x^t . x^w = x^w": x.power(t).then(&x.omega()) => x.omega(), if natural(t);
    OmegaOfStar "(x^*)^w = x^w": x.star().omega() => x.omega();
    OmegaOfPower "(x^t)^w = x^w": x.power(t).omega() => x.omega(), if positive(t);

    FactorFirst "x . y | x . z = x . (y | z)": either(&x.then(y), &x.then(z)) => x.then(&either(y, z));
    FactorLast "x . z | y . z = (x | y) . z": either(&x.then(z), &y.then(z)) => either(x, y).then(z);
}

fn natural(count: &Term) -> Term {
    Term::int(0).le(count)
}

fn positive(count: &Term) -> Term {
    Term::int(1).le(count)
}

fn next(count: &Term) -> Term {
    count.plus(&Term::int(1))
}

fn either(a: &Events, b: &Events) -> Events {
    Events::union([a.clone(), b.clone()])
}

/// What the letters of a [`Law`] stand for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operands {
    /// `x`, `y` and `z`.
    pub events: [Events; 3],
    /// `s` and `t`.
    pub counts: [Term; 2],
}

/// An instance of a [`Law`].
#[derive(Clone, Debug)]
pub struct Equation {
    /// One side.
    pub left: Events,
    /// The other.
    pub right: Events,
    /// Where the two have the same traces.
    pub condition: Term,
}

/// One use of a [`Law`] inside a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewriting {
    /// The law.
    pub law: Law,
    /// Its instance.
    pub operands: Operands,
    /// Whether it is used from right to left.
    pub is_backward: bool,
    /// The sequence, with a [`Rewriting::hole`] where the law is used.
    pub context: Events,
}

impl Rewriting {
    /// An event with a name that nobody can write.
    pub fn hole() -> Events {
        Events::event("")
    }

    /// The whole sequence before and after.
    pub fn equation(&self) -> Equation {
        let Equation { left, right, condition } = self.law.at(&self.operands);
        let (left, right) = if self.is_backward { (right, left) } else { (left, right) };
        Equation { left: fill(&self.context, &left), right: fill(&self.context, &right), condition }
    }

    /// Whether each omega still starts its rounds at the same places of a trace.
    pub fn keeps_rounds(&self) -> bool {
        let Equation { left, right, .. } = self.law.at(&self.operands);
        !left.may_be_infinite() && !right.may_be_infinite()
    }
}

fn fill(context: &Events, filler: &Events) -> Events {
    match context.form() {
        Form::Event(name) if name.is_empty() => filler.clone(),
        _ => context.map_operands(|operand| fill(operand, filler)),
    }
}
