//! Random entailments. Two sides that are drawn apart nearly always differ at once, so most right
//! sides are the left side rewritten, widened and now and then damaged.

use fastrand::Rng;

use crate::reference::{Re, Side, Sum};

/// The operators that may occur.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Family {
    pub(crate) counters: bool,
    pub(crate) omega: bool,
    pub(crate) boolean: bool,
}

pub(crate) struct Generator {
    pub(crate) rng: Rng,
    pub(crate) family: Family,
}

fn then(a: Re, b: Re) -> Re {
    Re::Then(a.into(), b.into())
}

fn or(a: Re, b: Re) -> Re {
    Re::Or(a.into(), b.into())
}

fn plus(mut sum: Sum, constant: i64) -> Sum {
    sum[3] += constant;
    sum
}

impl Generator {
    pub(crate) fn entailment(&mut self) -> (Side, Side) {
        let size = self.rng.usize(3..12);
        let left = self.sequence(size);
        let mut right = if self.rng.u8(..8) == 0 { self.sequence(size) } else { left.clone() };
        for _ in 0..self.rng.u8(1..4) {
            right = self.change(&right);
        }
        let mut cases = vec![(Vec::new(), right.clone())];
        if !self.family.counters {
            return (Side(vec![(Vec::new(), left)]), Side(cases));
        }
        if self.rng.u8(..4) == 0 {
            let (threshold, gap) = (self.rng.i64(0..3), i64::from(self.rng.u8(..4) == 0));
            cases[0].0.push([-1, 0, 0, threshold]);
            cases.push((vec![[1, 0, 0, -threshold - 1 - gap]], self.change(&right)));
        }
        let mut guard = vec![[1, 0, 0, self.rng.i64(-1..=1)], [0, 1, 0, self.rng.i64(-1..=0)]];
        guard.extend((self.rng.u8(..5) == 0).then_some([1, -1, 0, 0]));
        (Side(vec![(guard, left)]), Side(cases))
    }

    pub(crate) fn count(&mut self) -> Sum {
        let sums = [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [1, 1], [2, 0], [0, 0]];
        match sums[self.rng.usize(..sums.len())] {
            [0, 0] => [0, 0, 0, self.rng.i64(2..4)],
            [n, m] => [n, m, 0, [0, 0, 0, 1, -1][self.rng.usize(..5)]],
        }
    }

    pub(crate) fn sequence(&mut self, size: usize) -> Re {
        if size <= 1 {
            let [a, b] = b"AB".map(Re::Event);
            return [&a, &a, &a, &b, &b, &b, &Re::Any, &Re::Emp][self.rng.usize(..8)].clone();
        }
        let (Family { counters, omega, boolean }, part) = (self.family, self.rng.usize(1..size));
        match self.rng.u8(..16) {
            0..=1 => Re::Star(self.sequence(size - 1).into()),
            2..=5 if counters && size < 7 => Re::Power(self.sequence(part).into(), self.count()),
            6..=7 if omega => Re::Omega(self.sequence(size - 1).into()),
            8 if boolean => Re::Not(self.sequence(size - 1).into()),
            9 if boolean => Re::And(self.sequence(part).into(), self.sequence(size - part).into()),
            10..=11 => or(self.sequence(part), self.sequence(size - part)),
            _ => then(self.sequence(part), self.sequence(size - part)),
        }
    }

    /// Changes `re` at one place.
    fn change(&mut self, re: &Re) -> Re {
        let (goes_down, is_first) = (self.rng.u8(..5) < 3, self.rng.bool());
        let mut pair = |a: &Re, b: &Re| match is_first {
            true => (self.change(a).into(), b.clone().into()),
            false => (a.clone().into(), self.change(b).into()),
        };
        match re {
            Re::Then(a, b) if goes_down && let (a, b) = pair(a, b) => Re::Then(a, b),
            Re::Or(a, b) if goes_down && let (a, b) = pair(a, b) => Re::Or(a, b),
            Re::And(a, b) if goes_down && let (a, b) = pair(a, b) => Re::And(a, b),
            Re::Not(x) if goes_down => Re::Not(self.change(x).into()),
            Re::Star(x) if goes_down => Re::Star(self.change(x).into()),
            Re::Omega(x) if goes_down => Re::Omega(self.change(x).into()),
            Re::Power(x, t) if goes_down && is_first => Re::Power(self.change(x).into(), *t),
            _ => self.change_top(re.clone()),
        }
    }

    fn change_top(&mut self, re: Re) -> Re {
        let power = |x: &Re, t: Sum| Re::Power(x.clone().into(), t);
        let star = |x: &Re| Re::Star(x.clone().into());
        match (self.rng.u8(..10), re) {
            (0, Re::Power(x, t)) => then((*x).clone(), power(&x, plus(t, -1))),
            (1, Re::Power(x, t)) => then(power(&x, plus(t, -1)), *x),
            (2, Re::Power(x, _)) => star(&x),
            (3, Re::Power(x, t)) => then(star(&x), power(&x, t)),
            (4, Re::Power(x, t)) => {
                then(power(&x, [t[0], 0, t[2], 0]), power(&x, [0, t[1], 0, t[3]]))
            }
            (5, Re::Power(x, _)) => power(&x, [0, 0, 1, 0]),
            (6, Re::Power(ref x, t)) if let Re::Then(a, b) = &**x => {
                let rotated = power(&then((**b).clone(), (**a).clone()), plus(t, -1));
                then((**a).clone(), then(rotated, (**b).clone()))
            }
            (7, Re::Power(x, t)) => power(&or(*x, self.sequence(2)), t),
            (8, Re::Power(x, _)) => power(&x, self.count()),
            (0..=2, Re::Star(x)) => or(Re::Emp, then((*x).clone(), star(&x))),
            (3, Re::Star(x)) => then(star(&then((*x).clone(), (*x).clone())), or(Re::Emp, *x)),
            (4, Re::Star(x)) if self.family.omega => Re::Omega(x),
            (0..=1, Re::Omega(x)) => then((*x).clone(), Re::Omega(x)),
            (2..=3, Re::Omega(x)) => Re::Omega(then((*x).clone(), *x).into()),
            (4..=5, Re::Omega(ref x)) if let Re::Then(a, b) = &**x => {
                then((**a).clone(), Re::Omega(then((**b).clone(), (**a).clone()).into()))
            }
            (6, Re::Omega(x)) => Re::Omega(then(star(&Re::Any), *x).into()),
            (0..=3, Re::Then(ref a, ref b)) if let Re::Or(x, y) = &**b => {
                or(then((**a).clone(), (**x).clone()), then((**a).clone(), (**y).clone()))
            }
            (4, Re::Then(a, b)) => Re::Then(b, a),
            (0..=3, Re::And(a, _)) => *a,
            (0..=3, Re::Event(_)) => Re::Any,
            (5, re) if self.family.boolean => Re::Not(Re::Not(re.into()).into()),
            (6, re) => star(&re),
            (7, re) => then(star(&Re::Any), re),
            (8, _) => self.sequence(2),
            (_, re) => or(re, self.sequence(2)),
        }
    }
}
