//! A program's values as trees of terms and relations.

use std::rc::Rc;

use hornpipe_logic::hochc::{Expr, HigherSort};
use hornpipe_logic::{Name, Sort, Term};

/// What stands for a value. Its [`Layout`] gives each leaf its meaning.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Term(Term),
    /// A symbol, perhaps applied to some arguments, so that it is cheap to repeat.
    Relation(Expr),
    Group(Rc<[Value]>),
}

/// The form that all values of one type have.
#[derive(Clone, Debug)]
pub(super) enum Layout {
    Leaf {
        /// Which aspect of the value this is, such as `length`; empty for the value itself.
        label: Name,
        sort: HigherSort,
    },
    Group(Rc<[Layout]>),
}

impl From<Term> for Value {
    fn from(term: Term) -> Self {
        Self::Term(term)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(parts: I) -> Self {
        Self::Group(parts.into_iter().collect())
    }
}

impl FromIterator<Layout> for Layout {
    fn from_iter<I: IntoIterator<Item = Layout>>(parts: I) -> Self {
        Self::Group(parts.into_iter().collect())
    }
}

impl std::ops::Index<usize> for Value {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.parts()[position]
    }
}

impl Value {
    pub(super) fn unit() -> Self {
        Self::from_iter([])
    }

    /// The term, or nothing where the layout has no room for it.
    pub(super) fn optional(term: Option<Term>) -> Self {
        term.map_or_else(Self::unit, Self::Term)
    }

    pub(super) fn as_term(&self) -> Option<&Term> {
        match self {
            Self::Term(term) => Some(term),
            _ => None,
        }
    }

    pub(super) fn term(&self) -> &Term {
        self.as_term().expect("the layout has an individual here")
    }

    /// A leaf as an argument or a relation to apply.
    pub(super) fn expr(&self) -> Expr {
        match self {
            Self::Term(term) => Expr::individual(term.clone()),
            Self::Relation(relation) => relation.clone(),
            Self::Group(_) => unreachable!("the layout has a leaf here"),
        }
    }

    pub(super) fn parts(&self) -> &[Value] {
        match self {
            Self::Group(parts) => parts,
            _ => &[],
        }
    }

    /// The part to which these positions lead.
    pub(super) fn at(&self, route: &[usize]) -> &Value {
        route.iter().fold(self, |value, position| &value[*position])
    }

    /// The same value but for the part at `route`.
    pub(super) fn with(&self, route: &[usize], part: Value) -> Value {
        let Some((first, rest)) = route.split_first() else { return part };
        let mut parts = self.parts().to_vec();
        parts[*first] = parts[*first].with(rest, part);
        parts.into_iter().collect()
    }

    pub(super) fn leaves(&self) -> Vec<&Value> {
        let (mut leaves, mut pending) = (Vec::new(), vec![self]);
        while let Some(value) = pending.pop() {
            match value {
                Self::Group(parts) => pending.extend(parts.iter().rev()),
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }

    pub(super) fn arguments(&self) -> Vec<Expr> {
        self.leaves().into_iter().map(Value::expr).collect()
    }

    /// The same tree with other leaves.
    pub(super) fn map(&self, change: &mut impl FnMut(&Value) -> Value) -> Value {
        match self {
            Self::Group(parts) => parts.iter().map(|part| part.map(change)).collect(),
            leaf => change(leaf),
        }
    }

    /// Whether the two are copies of one value.
    pub(super) fn is_identical(&self, other: &Value) -> bool {
        match (self, other) {
            (Self::Term(a), Self::Term(b)) => a == b,
            (Self::Relation(a), Self::Relation(b)) => a.is_identical(b),
            (Self::Group(a), Self::Group(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Says that the individuals of two values with one layout are equal.
    pub(super) fn agrees_with(&self, other: &Value) -> Term {
        let pairs = self.leaves().into_iter().zip(other.leaves());
        Term::and(pairs.filter_map(|(a, b)| Some(a.as_term()?.equals(b.as_term()?))))
    }
}

impl Layout {
    pub(super) fn unit() -> Self {
        Self::from_iter([])
    }

    pub(super) fn individual(label: &str, sort: Sort) -> Self {
        Self::Leaf { label: label.into(), sort: HigherSort::First(sort) }
    }

    /// An integer, or nothing.
    pub(super) fn int_if(is_present: bool, label: &str) -> Self {
        if is_present { Self::individual(label, Sort::Int) } else { Self::unit() }
    }

    /// The relations over the leaves of `parameters`.
    pub(super) fn relation(label: &str, parameters: &Layout) -> Self {
        Self::Leaf { label: label.into(), sort: HigherSort::relation(parameters.sorts()) }
    }

    pub(super) fn parts(&self) -> &[Layout] {
        match self {
            Self::Group(parts) => parts,
            Self::Leaf { .. } => &[],
        }
    }

    /// The same layout, as the aspect `outer` of something else.
    pub(super) fn relabelled(&self, outer: &str) -> Self {
        match self {
            Self::Leaf { label, sort } => {
                Self::Leaf { label: format!("{label} {outer}").trim().into(), sort: sort.clone() }
            }
            Self::Group(parts) => parts.iter().map(|part| part.relabelled(outer)).collect(),
        }
    }

    /// Makes a value, leaf by leaf from left to right.
    pub(super) fn fill(&self, leaf: &mut impl FnMut(&Name, &HigherSort) -> Value) -> Value {
        match self {
            Self::Leaf { label, sort } => leaf(label, sort),
            Self::Group(parts) => parts.iter().map(|part| part.fill(leaf)).collect(),
        }
    }

    pub(super) fn leaves(&self) -> Vec<(&Name, &HigherSort)> {
        match self {
            Self::Leaf { label, sort } => vec![(label, sort)],
            Self::Group(parts) => parts.iter().flat_map(Layout::leaves).collect(),
        }
    }

    pub(super) fn sorts(&self) -> Vec<HigherSort> {
        self.leaves().into_iter().map(|(_, sort)| sort.clone()).collect()
    }

    /// The sorts in which an array or a datatype holds the leaves, if none is a relation.
    ///
    /// Booleans are held as integers, as Horus's syntax has no Boolean individuals.
    pub(super) fn stored_sorts(&self) -> Option<Vec<Sort>> {
        let stored = |(_, sort): (_, &HigherSort)| match sort {
            HigherSort::First(Sort::Bool) => Some(Sort::Int),
            HigherSort::First(sort) => Some(sort.clone()),
            HigherSort::Relation(_) => None,
        };
        self.leaves().into_iter().map(stored).collect()
    }

    /// The value whose leaves an array or a datatype holds as `stored`.
    pub(super) fn restore(&self, stored: impl IntoIterator<Item = Term>) -> Value {
        let mut stored = stored.into_iter();
        self.fill(&mut |_, sort| {
            let term = stored.next().expect("there is a term for each leaf");
            let is_bool = *sort == HigherSort::First(Sort::Bool);
            Value::Term(if is_bool { term.equals(&Term::int(1)) } else { term })
        })
    }
}

/// The leaves of a first-order value, as an array or a datatype holds them.
pub(super) fn stored(value: &Value) -> Vec<Term> {
    value.leaves().into_iter().map(|leaf| leaf.term().to_number()).collect()
}
