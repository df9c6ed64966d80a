//! First-order terms, and the traversals over them.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ConstructorId, Int, Name, Sort};

index_vec::define_index_type! {
    /// A function that a [`Model`](crate::Model) defines.
    pub struct FunctionId = u32;
}

/// A variable. What its number refers to depends on what holds the term.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Var {
    /// Its number.
    pub id: u32,
    /// Its sort.
    pub sort: Sort,
}

/// Variables in order of first occurrence.
pub type VarSet = IndexSet<Var, FxBuildHasher>;

/// An immutable, well-sorted term that is cheap to clone, hash and compare.
///
/// Substitution keeps the parts that are shared. Other traversals treat it as a tree, so whoever
/// puts a large term in several places names it with a variable instead; [`Term::size`] tells when.
#[derive(Clone)]
pub struct Term(Arc<Node>);

struct Node {
    kind: Kind,
    sort: Sort,
    hash: u64,
    size: u32,
    fresh_id: u32,
}

/// The top of a [`Term`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(Int),
    /// A variable.
    Var(Var),
    /// An operator and its operands.
    App(Op, Vec<Term>),
    /// A quantified formula. Models may contain these; clauses do not.
    Quantified(Quantifier, Vec<Var>, Term),
}

/// A quantifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Quantifier {
    /// For all.
    Forall,
    /// There is.
    Exists,
}

impl Quantifier {
    /// Its word in every notation.
    pub fn word(self) -> &'static str {
        match self {
            Self::Forall => "forall",
            Self::Exists => "exists",
        }
    }
}

/// An operator, with its SMT-LIB meaning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Op {
    /// Negation.
    Not,
    /// Conjunction of two or more.
    And,
    /// Disjunction of two or more.
    Or,
    /// If, then, else.
    Ite,
    /// Equality of two terms of any sort.
    Eq,
    /// `<=` on integers, the only order that is kept.
    Le,
    /// The sum of two or more integers.
    Add,
    /// The product of two integers; a constant factor comes first.
    Mul,
    /// Euclidean division, unspecified for a divisor of zero.
    Div,
    /// The Euclidean remainder, unspecified for a divisor of zero.
    Mod,
    /// Reads an array.
    Select,
    /// Updates an array.
    Store,
    /// The array that holds its operand everywhere.
    ConstArray,
    /// Applies a constructor.
    Construct(ConstructorId),
    /// Tests for a constructor.
    Is(ConstructorId),
    /// Selects a field, unspecified on other constructors.
    Field(ConstructorId, u32),
    /// Calls a function of the model.
    Call(FunctionId),
    /// An operator or literal of the reals or bit-vectors, which only Z3 interprets: its SMT-LIB
    /// spelling, such as `bvadd`, `(_ extract 7 0)` or `0.5`.
    Theory(Name),
}

impl Term {
    /// The term exactly as given; the other constructors simplify.
    pub fn new(kind: Kind, sort: Sort) -> Self {
        let (size, fresh_id) = match &kind {
            Kind::Bool(_) | Kind::Int(_) => (1, 0),
            Kind::Var(var) => (1, var.id + 1),
            Kind::App(_, operands) => operands.iter().fold((1u32, 0), |(size, fresh), operand| {
                (size.saturating_add(operand.size()), operand.fresh_id().max(fresh))
            }),
            Kind::Quantified(_, bound, body) => (
                body.size().saturating_add(1),
                bound.iter().map(|var| var.id + 1).fold(body.fresh_id(), u32::max),
            ),
        };
        let hash = FxBuildHasher.hash_one(&kind);
        Self::shared(Node { kind, sort, hash, size, fresh_id })
    }

    /// An equal small term that was made lately, or else a new one. Clauses repeat their variables
    /// and atoms so much that a large system then takes a fraction of the memory.
    fn shared(node: Node) -> Self {
        const SLOTS: usize = 1 << 10;
        const SMALL: u32 = 8;
        thread_local!(static RECENT: RefCell<Vec<Option<Term>>> = RefCell::new(vec![None; SLOTS]));
        if node.size > SMALL {
            return Self(Arc::new(node));
        }
        RECENT.with_borrow_mut(|recent| match &mut recent[node.hash as usize % SLOTS] {
            Some(term) if *term.0 == node => term.clone(),
            slot => slot.insert(Self(Arc::new(node))).clone(),
        })
    }

    /// The top of the term.
    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    /// Its sort.
    pub fn sort(&self) -> &Sort {
        &self.0.sort
    }

    /// The number of its nodes, as a tree.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    /// A number above that of every variable in it, free or bound; 0 if it has none.
    pub fn fresh_id(&self) -> u32 {
        self.0.fresh_id
    }

    /// The Boolean constant that it is.
    pub fn as_bool(&self) -> Option<bool> {
        match self.kind() {
            Kind::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The integer constant that it is.
    pub fn as_int(&self) -> Option<&Int> {
        match self.kind() {
            Kind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The variable that it is.
    pub fn as_var(&self) -> Option<&Var> {
        match self.kind() {
            Kind::Var(var) => Some(var),
            _ => None,
        }
    }

    /// Its operator and operands.
    pub fn as_app(&self) -> Option<(&Op, &[Term])> {
        match self.kind() {
            Kind::App(op, operands) => Some((op, operands)),
            _ => None,
        }
    }

    /// The formulas whose conjunction it is.
    pub fn conjuncts(&self) -> &[Term] {
        match self.kind() {
            Kind::Bool(true) => &[],
            Kind::App(Op::And, operands) => operands,
            _ => std::slice::from_ref(self),
        }
    }

    /// The variables that its conjuncts equate with integers, each with its integer.
    pub fn pinned(&self) -> impl Iterator<Item = (&Var, &Int)> {
        self.conjuncts().iter().filter_map(|conjunct| {
            let (Op::Eq, [a, b]) = conjunct.as_app()? else { return None };
            a.as_var().zip(b.as_int()).or(b.as_var().zip(a.as_int()))
        })
    }

    /// The formulas whose disjunction it is.
    pub fn disjuncts(&self) -> &[Term] {
        match self.kind() {
            Kind::Bool(false) => &[],
            Kind::App(Op::Or, operands) => operands,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether `test` holds of the term or of a term inside it.
    pub fn any(&self, test: &mut impl FnMut(&Term) -> bool) -> bool {
        test(self)
            || match self.kind() {
                Kind::App(_, operands) => operands.iter().any(|operand| operand.any(test)),
                Kind::Quantified(_, _, body) => body.any(test),
                _ => false,
            }
    }

    /// Calls `action` on the term and on every term inside it, outermost first.
    pub fn visit(&self, action: &mut impl FnMut(&Term)) {
        self.any(&mut |term| {
            action(term);
            false
        });
    }

    /// Whether `var` is one of its free variables.
    pub fn mentions(&self, var: &Var) -> bool {
        var.id < self.fresh_id()
            && match self.kind() {
                Kind::Bool(_) | Kind::Int(_) => false,
                Kind::Var(other) => other == var,
                Kind::App(_, operands) => operands.iter().any(|operand| operand.mentions(var)),
                Kind::Quantified(_, bound, body) => !bound.contains(var) && body.mentions(var),
            }
    }

    /// Adds its free variables to `found`.
    pub fn collect_vars(&self, found: &mut VarSet) {
        match self.kind() {
            _ if self.fresh_id() == 0 => {}
            Kind::Bool(_) | Kind::Int(_) => {}
            Kind::Var(var) => {
                found.insert(var.clone());
            }
            Kind::App(_, operands) => operands.iter().for_each(|o| o.collect_vars(found)),
            Kind::Quantified(_, bound, body) => {
                found.extend(body.vars().into_iter().filter(|var| !bound.contains(var)));
            }
        }
    }

    /// Its free variables.
    pub fn vars(&self) -> VarSet {
        let mut found = VarSet::default();
        self.collect_vars(&mut found);
        found
    }

    /// Replaces free variables all at once, without capture, and simplifies what changed.
    pub fn substitute(&self, replacement: &dyn Fn(&Var) -> Option<Term>) -> Term {
        self.substitute_sharing(replacement, &mut FxHashMap::default())
    }

    /// `done` has the results for the large parts that may be met again.
    fn substitute_sharing(
        &self,
        replacement: &dyn Fn(&Var) -> Option<Term>,
        done: &mut FxHashMap<*const Node, Term>,
    ) -> Term {
        const LARGE: u32 = 256;
        let is_shared = self.size() > LARGE && Arc::strong_count(&self.0) > 1;
        if is_shared && let Some(result) = done.get(&Arc::as_ptr(&self.0)) {
            return result.clone();
        }
        let result = match self.kind() {
            _ if self.fresh_id() == 0 => self.clone(),
            Kind::Bool(_) | Kind::Int(_) => self.clone(),
            Kind::Var(var) => replacement(var).unwrap_or_else(|| self.clone()),
            Kind::App(..) => {
                self.map_operands(|operand| operand.substitute_sharing(replacement, done))
            }
            Kind::Quantified(quantifier, bound, body) => {
                let incoming = self.vars().into_iter().filter_map(|var| replacement(&var));
                let first = incoming.map(|term| term.fresh_id()).fold(self.fresh_id(), u32::max);
                let renamed: Vec<_> =
                    bound.iter().zip(first..).map(|(var, id)| Var { id, ..var.clone() }).collect();
                let body = body.substitute(&|var| match bound.iter().position(|b| b == var) {
                    Some(position) => Some(renamed[position].clone().into()),
                    None => replacement(var),
                });
                Term::quantified(*quantifier, renamed, body)
            }
        };
        if is_shared {
            done.insert(Arc::as_ptr(&self.0), result.clone());
        }
        result
    }

    /// Replaces the free variable `var` by `value`.
    pub fn assign(&self, var: &Var, value: &Term) -> Term {
        self.substitute(&|other| (other == var).then(|| value.clone()))
    }

    /// Replaces `old` by `new` wherever it stands outside a quantifier.
    pub fn replace(&self, old: &Term, new: &Term) -> Term {
        if self == old { new.clone() } else { self.map_operands(|part| part.replace(old, new)) }
    }

    /// Replaces variable number `i` by `arguments[i]`.
    pub fn instantiate(&self, arguments: &[Term]) -> Term {
        self.substitute(&|var| arguments.get(var.id as usize).cloned())
    }

    /// Rebuilds an application from changed operands. Other terms are returned as they are.
    pub fn map_operands(&self, change: impl FnMut(&Term) -> Term) -> Term {
        let Kind::App(op, operands) = self.kind() else { return self.clone() };
        let changed: Vec<_> = operands.iter().map(change).collect();
        if changed == *operands {
            self.clone()
        } else {
            Term::app(op.clone(), changed, self.sort().clone())
        }
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.kind(), self.sort()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(kind, sort)| Self::new(kind, sort))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
            && self.sort == other.sort
            && match (&self.kind, &other.kind) {
                // `==` on two zeros calls `memcmp` on dangling pointers, which is slow under AVX-512.
                (Kind::Int(a), Kind::Int(b)) => a.cmp(b).is_eq(),
                (a, b) => a == b,
            }
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || *self.0 == *other.0
    }
}

impl Eq for Term {}

/// A structural order: constants, then variables by number, then applications.
impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.kind().cmp(other.kind()).then_with(|| self.sort().cmp(other.sort()))
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            Kind::Bool(value) => write!(f, "{value}"),
            Kind::Int(value) => write!(f, "{value}"),
            Kind::Var(var) => write!(f, "v{}", var.id),
            Kind::App(op, operands) => write!(f, "{op:?}{operands:?}"),
            Kind::Quantified(quantifier, bound, body) => {
                write!(f, "{quantifier:?}{bound:?}. {body:?}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitution_does_not_unfold_what_is_shared() {
        let [x, y] = [0, 1].map(|id| Term::var(id, Sort::Int));
        let tower = (0..200).fold(x, |below, _| below.div(&below));
        let renamed = tower.instantiate(std::slice::from_ref(&y));
        let bottom = std::iter::successors(Some(&renamed), |term| term.as_app()?.1.last()).nth(200);
        assert_eq!(bottom, Some(&y));
    }
}
