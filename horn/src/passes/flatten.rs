//! Replaces a value of a datatype that is not recursive by a tag and the fields of its constructors.
//!
//! The fields of the constructors that did not build it have default values, so that each value
//! has one encoding.

use hornpipe_logic::{Binder, Clause, ConstructorId, DatatypeId, Datatypes, Name, Sort, Term, Var};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::draft::Draft;

/// A datatype that would have more components is left as it is.
const MOST_COMPONENTS: usize = 48;

/// Some constant of `sort`, if one is found within `depth` constructors.
fn default_value(sort: &Sort, datatypes: &Datatypes, depth: usize) -> Option<Term> {
    match sort {
        Sort::Bool => Some(false.into()),
        Sort::Int => Some(Term::int(0)),
        Sort::Real | Sort::BitVec(_) => None,
        Sort::Array(sorts) => {
            Some(Term::const_array(sorts.0.clone(), &default_value(&sorts.1, datatypes, depth)?))
        }
        Sort::Data(id) => {
            let depth = depth.checked_sub(1)?;
            let simplest = ConstructorId::all(*id, datatypes)
                .min_by_key(|c| c.lookup(datatypes).fields.len())?;
            let fields = simplest.lookup(datatypes).fields.iter();
            let fields = fields.map(|field| default_value(&field.sort, datatypes, depth));
            Some(Term::construct(simplest, fields.collect::<Option<_>>()?))
        }
    }
}

/// Which datatypes are flattened.
struct Layout<'a> {
    datatypes: &'a Datatypes,
    /// The number of components of each that is, where those under a choice count double.
    widths: IndexVec<DatatypeId, Option<usize>>,
}

/// Whether a value of `sort` can contain one of `target`.
fn contains(sort: &Sort, target: DatatypeId, datatypes: &Datatypes) -> bool {
    let (mut seen, mut pending) = (vec![false; datatypes.len()], vec![sort]);
    while let Some(sort) = pending.pop() {
        match sort {
            Sort::Data(id) if *id == target => return true,
            Sort::Data(id) if !std::mem::replace(&mut seen[id.index()], true) => {
                pending.extend(
                    datatypes[*id].constructors.iter().flat_map(|c| &c.fields).map(|f| &f.sort),
                );
            }
            Sort::Array(sorts) => pending.extend([&sorts.0, &sorts.1]),
            _ => {}
        }
    }
    false
}

impl<'a> Layout<'a> {
    fn new(datatypes: &'a Datatypes) -> Self {
        let mut layout = Layout { datatypes, widths: datatypes.iter().map(|_| None).collect() };
        let mut seen = vec![false; datatypes.len()];
        datatypes.indices().for_each(|id| layout.measure(id, &mut seen));
        layout
    }

    fn measure(&mut self, id: DatatypeId, seen: &mut [bool]) {
        if std::mem::replace(&mut seen[id.index()], true) {
            return;
        }
        let constructors = &self.datatypes[id].constructors;
        let tagged = constructors.len() > 1;
        let mut width = usize::from(tagged);
        for Binder { sort, .. } in constructors.iter().flat_map(|constructor| &constructor.fields) {
            if contains(sort, id, self.datatypes)
                || tagged && default_value(sort, self.datatypes, 6).is_none()
            {
                return;
            }
            if let Sort::Data(inner) = sort {
                self.measure(*inner, seen);
            }
            // Each choice around a component doubles the term that selects it.
            let inner = self.flat(sort).and_then(|inner| self.widths[inner]);
            width += inner.map_or(1, |inner| if tagged { 2 * inner } else { inner });
        }
        self.widths[id] = (width <= MOST_COMPONENTS).then_some(width);
    }

    fn flat(&self, sort: &Sort) -> Option<DatatypeId> {
        match sort {
            Sort::Data(id) => self.widths[*id].map(|_| *id),
            _ => None,
        }
    }

    /// The components of `value`, named after it.
    fn components(&self, name: &Name, value: &Term) -> Vec<(Name, Term)> {
        let Some(id) = self.flat(value.sort()) else { return vec![(name.clone(), value.clone())] };
        let constructors = ConstructorId::all(id, self.datatypes).collect_vec();
        let tag = match constructors.as_slice() {
            [] | [_] => None,
            [_, second] => Some(value.is(*second)),
            [rest @ .., last] => {
                Some(rest.iter().rfold(Term::int(last.index), |other, constructor| {
                    value.is(*constructor).ite(&Term::int(constructor.index), &other)
                }))
            }
        };
        let mut components =
            tag.map(|tag| (Name::from(format!("{name}_tag")), tag)).into_iter().collect_vec();
        for constructor in &constructors {
            let fields = constructor.lookup(self.datatypes).fields.iter();
            for (field, mut selected) in fields.zip(constructor.fields_of(value, self.datatypes)) {
                if let Some(default) = self.filler(id, &field.sort) {
                    selected = value.is(*constructor).ite(&selected, &default);
                }
                components
                    .extend(self.components(&format!("{name}_{}", field.name).into(), &selected));
            }
        }
        components
    }

    /// What a field of `owner` holds when its constructor is not the one in use.
    fn filler(&self, owner: DatatypeId, sort: &Sort) -> Option<Term> {
        (self.datatypes[owner].constructors.len() > 1)
            .then(|| default_value(sort, self.datatypes, 6))?
    }

    /// The value that the next `components` encode. Adds to `valid` that they are an encoding.
    fn value(
        &self,
        sort: &Sort,
        components: &mut dyn Iterator<Item = Term>,
        valid: &mut Vec<Term>,
    ) -> Option<Term> {
        let Some(id) = self.flat(sort) else { return components.next() };
        let count = self.datatypes[id].constructors.len();
        let tests = match count {
            1 => vec![true.into()],
            2 => components.next().map(|tag| vec![tag.not(), tag])?,
            _ => {
                let tag = components.next()?;
                valid.extend([Term::int(0).le(&tag), tag.lt(&Term::int(count))]);
                (0..count).map(|index| tag.equals(&Term::int(index))).collect()
            }
        };
        let mut cases = Vec::new();
        for (constructor, test) in ConstructorId::all(id, self.datatypes).zip(tests) {
            let mut fields = Vec::new();
            for Binder { sort, .. } in &constructor.lookup(self.datatypes).fields {
                let field = self.value(sort, components, valid)?;
                valid.extend(
                    self.filler(id, sort).map(|d| Term::or([test.clone(), field.equals(&d)])),
                );
                fields.push(field);
            }
            cases.push((test, Term::construct(constructor, fields)));
        }
        let (_, last) = cases.pop()?;
        Some(cases.iter().rfold(last, |other, (test, value)| test.ite(value, &other)))
    }

    /// The clause with variables for the components of its variables, and components as arguments.
    fn clause(&self, clause: &Clause) -> Option<Clause> {
        let (mut variables, mut valid) = (clause.variables.clone(), Vec::new());
        let mut flat: FxHashMap<Var, (Vec<Term>, Term)> = FxHashMap::default();
        for (binder, id) in
            clause.variables.iter().zip(0..).filter(|(b, _)| self.flat(&b.sort).is_some())
        {
            let var = Var { id, sort: binder.sort.clone() };
            let components = self.components(&binder.name, &var.clone().into()).into_iter();
            let binders =
                components.map(|(name, term)| Binder::new(name, term.sort().clone())).collect_vec();
            let components = Binder::vars(&binders, variables.len() as u32);
            let value = self.value(&binder.sort, &mut components.iter().cloned(), &mut valid)?;
            variables.extend(binders);
            flat.insert(var, (components, value));
        }
        let rebuild = |term: &Term| term.substitute(&|var| Some(flat.get(var)?.1.clone()));
        let components = |argument: &Term| match argument.as_var().and_then(|var| flat.get(var)) {
            Some((components, _)) => components.clone(),
            None => {
                self.components(&"".into(), &rebuild(argument)).into_iter().map(|c| c.1).collect()
            }
        };
        valid.push(rebuild(&clause.constraint));
        let mut clause = Clause { variables, constraint: Term::and(valid), ..clause.clone() };
        clause
            .atoms_mut()
            .for_each(|atom| atom.arguments = atom.arguments.iter().flat_map(components).collect());
        Some(clause)
    }
}

impl Draft {
    /// Flattens what can be flattened, and leaves no selectors.
    pub(crate) fn flatten_datatypes(&mut self) {
        if self.datatypes().is_empty() {
            return;
        }
        self.expand_selectors();
        let datatypes = self.datatypes().clone();
        let layout = Layout::new(&datatypes);
        if layout.widths.iter().all(Option::is_none) {
            return;
        }
        let renamed = self.refine(|name, parameter| layout.components(name, parameter));
        self.rewrite(|clause| {
            let mut clause = layout.clause(clause)?;
            clause.atoms_mut().for_each(|atom| atom.predicate = renamed[atom.predicate]);
            Some(clause)
        });
        self.expand_selectors();
    }
}
