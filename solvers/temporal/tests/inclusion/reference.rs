//! What effects mean, straight from the definitions and with nothing taken from the product.

use std::fmt;

use itertools::Itertools;

/// `a * n + b * m + c * k + d`, as `[a, b, c, d]`. Only the right side has `k`, so it is bound there.
pub(crate) type Sum = [i64; 4];

/// The values of `n`, `m` and `k`.
pub(crate) type Values = [i64; 3];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Re {
    Emp,
    Any,
    Event(u8),
    Then(Box<Re>, Box<Re>),
    Or(Box<Re>, Box<Re>),
    And(Box<Re>, Box<Re>),
    Not(Box<Re>),
    Star(Box<Re>),
    Omega(Box<Re>),
    Power(Box<Re>, Sum),
}

/// Cases, each under sums that must not be negative.
#[derive(Clone, Debug)]
pub(crate) struct Side(pub(crate) Vec<(Vec<Sum>, Re)>);

/// The events of a trace, and the position to which a lasso returns.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub(crate) events: Vec<u8>,
    pub(crate) back: Option<usize>,
}

/// The lengths of the stretches that match from each position, as bits.
type Lengths = Vec<u128>;

fn value(sum: &Sum, values: Values) -> i64 {
    sum[3] + (0..3).map(|i| sum[i] * values[i]).sum::<i64>()
}

fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Side {
    pub(crate) fn has(&self, path: &Path, values: Values) -> bool {
        let cases =
            self.0.iter().filter(|(guard, _)| guard.iter().all(|it| value(it, values) >= 0));
        cases.map(|(_, re)| path.meaning(re, values)).any(|(lengths, endless)| match path.back {
            None => lengths[0] >> path.events.len() & 1 == 1,
            Some(_) => endless[0],
        })
    }
}

impl Path {
    /// Every trace over `A`, `B` and an unnamed event that is this short.
    pub(crate) fn all(longest: usize, longest_lasso: usize) -> Vec<Path> {
        let words = |length| (0..length).map(|_| *b"ABZ").multi_cartesian_product();
        let finite = (0..=longest).flat_map(words).map(|events| Path { events, back: None });
        let lassos = (1..=longest_lasso).flat_map(words).flat_map(|events| {
            (0..events.len()).map(move |back| Path { events: events.clone(), back: Some(back) })
        });
        finite.chain(lassos).collect()
    }

    /// On a lasso, a length past the first of these stands for all that differ from it by multiples
    /// of the second. Only a complement or an intersection with a longer period could tell.
    fn horizon(&self) -> (usize, usize) {
        let cycle = self.back.map_or(0, |back| self.events.len() - back);
        (self.events.len() + if cycle == 0 { 1 } else { 16 }, cycle * if cycle > 4 { 2 } else { 6 })
    }

    /// Whether its lengths fit the bits.
    pub(crate) fn is_short(&self) -> bool {
        self.horizon().0 + self.horizon().1 <= 64
    }

    fn positions(&self) -> std::ops::Range<usize> {
        0..self.events.len() + usize::from(self.back.is_none())
    }

    fn after(&self, position: usize, length: usize) -> usize {
        match self.back {
            Some(back) if position + length >= back => {
                back + (position + length - back) % (self.events.len() - back)
            }
            _ => position + length,
        }
    }

    fn join(&self, first: &Lengths, second: &Lengths) -> Lengths {
        let (start, period) = self.horizon();
        let from = |p: usize| {
            let mut all = bits(first[p]).fold(0, |all, l| all | second[self.after(p, l)] << l);
            while all >> (start + period) != 0 {
                all = all & ((1 << (start + period)) - 1) | all >> (start + period) << start;
            }
            all
        };
        self.positions().map(from).collect()
    }

    fn closure(&self, round: &Lengths) -> Lengths {
        let mut all: Lengths = round.iter().map(|it| it | 1).collect();
        loop {
            let twice = self.join(&all, &all);
            if twice == all {
                return all;
            }
            all = twice;
        }
    }

    /// The positions from which one of `lengths` leads to one of `targets`.
    fn before(&self, lengths: &Lengths, targets: &[bool]) -> Vec<bool> {
        self.positions().map(|p| bits(lengths[p]).any(|l| targets[self.after(p, l)])).collect()
    }

    /// The finite stretches that `re` has, and the positions from which it has all the rest.
    fn meaning(&self, re: &Re, values: Values) -> (Lengths, Vec<bool>) {
        let each = |lengths: &dyn Fn(usize) -> u128| self.positions().map(lengths).collect_vec();
        let either = |a: Vec<bool>, b: Vec<bool>| a.iter().zip(b).map(|(a, b)| *a || b).collect();
        let then = |(f, i): (Lengths, Vec<bool>), (g, j): &(Lengths, Vec<bool>)| {
            (self.join(&f, g), either(i, self.before(&f, j)))
        };
        let never = vec![false; self.positions().len()];
        let of = |re: &Re| self.meaning(re, values);
        match re {
            Re::Emp => (each(&|_| 1), never),
            Re::Any => (each(&|p| 2 * u128::from(p < self.events.len())), never),
            Re::Event(event) => {
                (each(&|p| 2 * u128::from(self.events.get(p) == Some(event))), never)
            }
            Re::Then(a, b) => then(of(a), &of(b)),
            Re::Or(a, b) => {
                let ((f, i), (g, j)) = (of(a), of(b));
                (each(&|p| f[p] | g[p]), either(i, j))
            }
            Re::And(a, b) => {
                let ((f, i), (g, j)) = (of(a), of(b));
                (each(&|p| f[p] & g[p]), self.positions().map(|p| i[p] && j[p]).collect())
            }
            Re::Not(inner) => {
                let (all, lengths) = (self.closure(&of(&Re::Any).0), of(inner).0);
                (each(&|p| all[p] & !lengths[p]), never)
            }
            Re::Power(_, count) if value(count, values) < 0 => (each(&|_| 0), never),
            Re::Power(body, count) => {
                let round = of(body);
                (0..value(count, values)).fold(of(&Re::Emp), |all, _| then(all, &round))
            }
            Re::Star(body) => {
                let (round, endless) = of(body);
                let all = self.closure(&round);
                let endless = self.before(&all, &endless);
                (all, endless)
            }
            Re::Omega(body) => {
                let (round, endless) = of(body);
                let long = each(&|p| round[p] & !1);
                let lasting =
                    self.positions().fold(vec![true; never.len()], |it, _| self.before(&long, &it));
                (each(&|_| 0), either(lasting, self.before(&self.closure(&round), &endless)))
            }
        }
    }
}

fn show(sum: &Sum) -> String {
    let parts = sum.iter().zip(["n", "m", "k"]).filter(|(factor, _)| **factor != 0);
    let parts = parts
        .map(|(factor, name)| if *factor == 1 { name.into() } else { format!("{factor}*{name}") });
    parts.chain((sum[3] != 0 || *sum == [0; 4]).then(|| sum[3].to_string())).join("+")
}

impl fmt::Display for Re {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Re::Emp => write!(f, "emp"),
            Re::Any => write!(f, "_"),
            Re::Event(event) => write!(f, "{}", *event as char),
            Re::Then(a, b) => write!(f, "{a}.{b}"),
            Re::Or(a, b) => write!(f, "({a}|{b})"),
            Re::And(a, b) => write!(f, r"(({a})/\({b}))"),
            Re::Not(inner) => write!(f, "~({inner})"),
            Re::Star(body) => write!(f, "({body}^*)"),
            Re::Omega(body) => write!(f, "({body}^w)"),
            Re::Power(body, count) => write!(f, "({body}^{})", show(count)),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cases = self.0.iter().map(|(guard, re)| {
            format!(r"{}{re}", guard.iter().map(|it| format!(r"{}>=0/\", show(it))).join(""))
        });
        write!(f, "{}", cases.format(r" \/ "))
    }
}
