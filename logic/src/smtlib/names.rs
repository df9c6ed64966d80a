//! Distinct, safely quoted symbols for names that people chose.

use std::sync::LazyLock;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::print::sort_text;
use crate::{
    ConstructorId, DatatypeId, Datatypes, Function, FunctionId, PredicateId, Sort, System,
};

/// Words that mean something to Z3 or cvc5. Bars do not free them.
const RESERVED: &str = "_ ! as let forall exists match par lambda is const true false not and or xor \
    => = distinct ite if iff implies equals equiv + - * / ^ ~ < <= > >= div mod rem abs to_real to_int is_int \
    divisible select store concat extract repeat default map union intersection difference \
    complement subset member insert singleton choose card join product transpose tuple update \
    exp sin cos tan csc sec cot sqrt pi euler fp bag pto sep wand iand eqrange \
    assert echo exit push pop reset simplify include rule query \
    Bool Int Real Array BitVec List Seq Set String RegEx RegLan Tuple Relation Table Bag \
    Float16 Float32 Float64 Float128 FloatingPoint RoundingMode Unicode Proof bool bv \
    RNE RNA RTP RTN RTZ NaN NUMERAL DECIMAL STRING BINARY HEXADECIMAL";

fn is_reserved(name: &str) -> bool {
    let prefixes = ["bv", "str.", "re.", "seq.", "set.", "bag.", "fp.", "int.", "is-"];
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| RESERVED.split_ascii_whitespace().collect());
    WORDS.contains(name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn is_simple(c: char) -> bool {
    c.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(c)
}

/// A name that needs no bars, as cvc5 1.0 cannot test for a constructor that has them.
fn bare(name: &str) -> String {
    let prefix = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "C" };
    prefix.chars().chain(name.chars().map(|c| if is_simple(c) { c } else { '_' })).collect()
}

/// The name of the copy of a datatype that has these `arguments`: the sort as a script writes it.
/// No symbol of a script can be taken for it, as none holds a bar.
pub(super) fn instance_name(name: &str, arguments: &[Sort], datatypes: &Datatypes) -> String {
    let spelling = |id: DatatypeId| match &*datatypes[id].name {
        name if is_instance(name) => name.into(),
        name => quoted(name),
    };
    format!("(|{name}| {})", arguments.iter().map(|sort| sort_text(sort, &spelling)).join(" "))
}

fn is_instance(name: &str) -> bool {
    name.starts_with("(|")
}

fn quoted(name: &str) -> String {
    let is_bare =
        name.chars().all(is_simple) && name.starts_with(|c| !matches!(c, '0'..='9' | '-'));
    if is_bare && !is_reserved(name) { name.into() } else { format!("|{name}|") }
}

/// Where the symbols of a system are declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declared {
    /// In the text that is being written, so any name may change.
    Here,
    /// In the script that was read, so the text must use its names.
    InScript,
}

/// The names that are in use, each with the last number that was appended to it.
#[derive(Default)]
pub(super) struct Namespace<'a> {
    taken: FxHashMap<String, u32>,
    outer: Option<&'a Namespace<'a>>,
}

impl<'a> Namespace<'a> {
    pub(super) fn inside(outer: &'a Namespace<'a>) -> Self {
        Self { taken: FxHashMap::default(), outer: Some(outer) }
    }

    fn has(&self, name: &str) -> bool {
        self.taken.contains_key(name) || self.outer.is_some_and(|outer| outer.has(name))
    }

    /// A new symbol that resembles `wish`.
    pub(super) fn fresh(&mut self, wish: &str) -> String {
        let writable = |c| if matches!(c, ' '..='~') && !"|\\".contains(c) { c } else { '_' };
        let mut base: String = wish.chars().map(writable).collect();
        if base.is_empty() || base.starts_with(['@', '.']) || is_reserved(&base) {
            base.insert(0, '$');
        }
        let mut name = base.clone();
        while self.has(&name) {
            let count = self.taken.entry(base.clone()).or_default();
            *count += 1;
            name = format!("{base}_{count}");
        }
        self.exact(&name)
    }

    fn exact(&mut self, name: &str) -> String {
        self.taken.entry(name.into()).or_default();
        quoted(name)
    }

    fn declare(&mut self, name: &str, declared: Declared) -> String {
        if declared == Declared::InScript && !self.has(name) && !name.contains('|') {
            self.exact(name)
        } else {
            self.fresh(name)
        }
    }
}

/// The symbols of a system and of the functions of a model.
pub(super) struct Symbols {
    pub(super) globals: Namespace<'static>,
    pub(super) sorts: IndexVec<DatatypeId, String>,
    pub(super) constructors: FxHashMap<ConstructorId, ConstructorSymbols>,
    pub(super) predicates: IndexVec<PredicateId, String>,
    pub(super) functions: IndexVec<FunctionId, String>,
}

pub(super) struct ConstructorSymbols {
    pub(super) name: String,
    /// What builds a value: the name, with its sort if a script may use it for several.
    pub(super) builder: String,
    pub(super) selectors: Vec<String>,
}

impl Symbols {
    pub(super) fn new(system: &System, functions: &[Function], declared: Declared) -> Self {
        let (mut globals, mut sort_names) = (Namespace::default(), Namespace::default());
        let datatypes = &system.datatypes;
        let sorts = datatypes.iter().map(|datatype| match (declared, &*datatype.name) {
            (Declared::InScript, name) if is_instance(name) => name.into(),
            (_, name) => sort_names.declare(&name.replace('|', ""), declared),
        });
        let sorts: IndexVec<DatatypeId, String> = sorts.collect();
        let predicates =
            system.predicates.iter().map(|p| globals.declare(&p.name, declared)).collect();
        let mut constructors = FxHashMap::default();
        for id in datatypes.indices().flat_map(|id| ConstructorId::all(id, datatypes)) {
            let (constructor, sort) = (id.lookup(datatypes), &sorts[id.datatype]);
            // The copies of one datatype share their constructors and selectors.
            let mut declare = |name: &str| match is_instance(sort) {
                true => globals.exact(name),
                false => globals.declare(name, declared),
            };
            let name = match declared {
                Declared::Here => declare(&bare(&constructor.name)),
                Declared::InScript => declare(&constructor.name),
            };
            let builder =
                if is_instance(sort) { format!("(as {name} {sort})") } else { name.clone() };
            let selectors = constructor.fields.iter().map(|field| declare(&field.name)).collect();
            constructors.insert(id, ConstructorSymbols { name, builder, selectors });
        }
        let functions = functions.iter().map(|function| globals.fresh(&function.name)).collect();
        Self { globals, sorts, constructors, predicates, functions }
    }
}
