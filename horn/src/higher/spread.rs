//! Bounds on the variables that name terms.
//!
//! A counter that each of many conditionals may step is a chain of such names. To bound its end, a
//! solver has to go through the cases of the whole chain, unless each link comes with its bounds.

use hornpipe_logic::{Int, Linear, Op, Sort, Term};
use rustc_hash::FxHashMap;

/// A larger base is not worth repeating.
const LARGEST_BASE: usize = 4;

/// Says that an integer term lies between `least` and `least + width`, whatever its variables are.
#[derive(Clone)]
struct Spread {
    least: Linear,
    width: Int,
}

/// The spread of each name that has one.
#[derive(Default)]
pub(super) struct Spreads(FxHashMap<Term, Spread>);

impl Spreads {
    /// Notes that the variable `name` stands for `term`. If that continues a chain, returns bounds
    /// on `name` that follow from the definitions.
    pub(super) fn define(&mut self, name: &Term, term: &Term) -> Option<Term> {
        let spread = self.of(Some(term).filter(|term| *term.sort() == Sort::Int)?)?;
        if spread.width.is_zero() || spread.least.parts().len() > LARGEST_BASE {
            return None;
        }
        let least = spread.least.to_term();
        let greatest = least.plus(&Term::int(spread.width.clone()));
        self.0.insert(name.clone(), spread);
        let is_link = term.any(&mut |part| self.0.contains_key(part));
        is_link.then(|| Term::and([least.le(name), name.le(&greatest)]))
    }

    fn of(&self, term: &Term) -> Option<Spread> {
        match term.as_app() {
            None => {
                let known = self.0.get(term).cloned();
                known.or_else(|| Some(Spread { least: Linear::of(term), width: Int::ZERO }))
            }
            Some((Op::Add, [first, rest @ ..])) => {
                rest.iter().try_fold(self.of(first)?, |sum, part| {
                    let Spread { least, width } = self.of(part)?;
                    Some(Spread { least: sum.least + least, width: sum.width + width })
                })
            }
            Some((Op::Ite, [_, yes, no])) => {
                let mut sides = [self.of(yes)?, self.of(no)?];
                sides.sort_by(|a, b| a.least.constant.cmp(&b.least.constant));
                let [lower, upper] = sides;
                let width = &upper.least.constant - &lower.least.constant + upper.width;
                (lower.least.parts() == upper.least.parts())
                    .then(|| Spread { least: lower.least, width: width.max(lower.width) })
            }
            Some(_) => None,
        }
    }
}
