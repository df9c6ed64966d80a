//! Sorts and datatype declarations.

use std::sync::Arc;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::{Name, Term};

index_vec::define_index_type! {
    /// A [`Datatype`].
    pub struct DatatypeId = u32;
}

/// The sort of a first-order term.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sort {
    /// Booleans.
    Bool,
    /// Unbounded integers.
    Int,
    /// Real numbers.
    Real,
    /// Bit-vectors of this width.
    BitVec(u32),
    /// Total maps from an index sort to an element sort.
    Array(Arc<(Sort, Sort)>),
    /// An algebraic datatype.
    Data(DatatypeId),
}

impl Sort {
    /// The datatype that it is.
    pub fn datatype(&self) -> Option<DatatypeId> {
        if let Self::Data(id) = self { Some(*id) } else { None }
    }

    /// The sort of maps from `index` to `element`.
    pub fn array(index: Sort, element: Sort) -> Self {
        Self::Array(Arc::new((index, element)))
    }
}

/// The datatypes of one problem. Any of them may refer to any other.
pub type Datatypes = IndexVec<DatatypeId, Datatype>;

/// Whether each of the datatypes has a finite value.
pub fn all_inhabited(datatypes: &Datatypes) -> bool {
    inhabited_from(datatypes, 0)
}

/// The same, given that it holds of those before position `first`.
pub(crate) fn inhabited_from(datatypes: &Datatypes, first: usize) -> bool {
    fn has_value(sort: &Sort, first: usize, inhabited: &[bool]) -> bool {
        match sort {
            Sort::Data(id) => id.index().checked_sub(first).is_none_or(|index| inhabited[index]),
            Sort::Array(sorts) => has_value(&sorts.1, first, inhabited),
            _ => true,
        }
    }
    let mut inhabited = vec![false; datatypes.len() - first];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, datatype) in datatypes.raw[first..].iter().enumerate() {
            let builds =
                |c: &Constructor| c.fields.iter().all(|f| has_value(&f.sort, first, &inhabited));
            if !inhabited[index] && datatype.constructors.iter().any(builds) {
                (inhabited[index], changed) = (true, true);
            }
        }
    }
    !inhabited.contains(&false)
}

/// An algebraic datatype without parameters. It has at least one finite value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Datatype {
    /// Its name.
    pub name: Name,
    /// Its constructors.
    pub constructors: Vec<Constructor>,
}

/// A constructor of a [`Datatype`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constructor {
    /// Its name.
    pub name: Name,
    /// Its selectors.
    pub fields: Vec<Binder>,
}

/// Names a constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConstructorId {
    /// Its datatype.
    pub datatype: DatatypeId,
    /// Its position in [`Datatype::constructors`].
    pub index: u32,
}

impl ConstructorId {
    /// The constructors of `datatype`.
    pub fn all(datatype: DatatypeId, datatypes: &Datatypes) -> impl Iterator<Item = Self> + use<> {
        (0..datatypes[datatype].constructors.len() as u32)
            .map(move |index| Self { datatype, index })
    }

    /// The selectors of this constructor, applied to `value`.
    pub fn fields_of(self, value: &Term, datatypes: &Datatypes) -> Vec<Term> {
        let fields = self.lookup(datatypes).fields.iter().zip(0..);
        fields.map(|(field, index)| value.field(self, index, field.sort.clone())).collect()
    }

    /// The constructor's declaration.
    pub fn lookup(self, datatypes: &Datatypes) -> &Constructor {
        &datatypes[self.datatype].constructors[self.index as usize]
    }
}

/// The name and sort of a variable, a parameter or a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binder {
    /// A name to print, which need not be unique.
    pub name: Name,
    /// Its sort.
    pub sort: Sort,
}

impl Binder {
    /// A binder.
    pub fn new(name: impl Into<Name>, sort: Sort) -> Self {
        Self { name: name.into(), sort }
    }

    /// One variable for each of `binders`, numbered from `first`.
    pub fn vars(binders: &[Binder], first: u32) -> Vec<Term> {
        binders.iter().zip(first..).map(|(binder, id)| Term::var(id, binder.sort.clone())).collect()
    }
}
