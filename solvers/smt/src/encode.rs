//! From terms to Z3's.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::rc::Rc;

use hornpipe_logic::{
    ConstructorId, Datatypes, Function, FunctionId, Int, Kind, Name, Op, Quantifier, Sort, Term,
    Var,
};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Dynamic};
use z3::{DatatypeAccessor, DatatypeBuilder, DatatypeSort, DatatypeVariant, FuncDecl, RecFuncDecl};
use z3_sys::Z3_ast;

use crate::context::{Result, Z3, gave_up, z3};

/// Translates the terms of one problem, and remembers them.
pub(crate) struct Encoder {
    pub(crate) z3: Z3,
    pub(crate) datatypes: Rc<Declared>,
    functions: IndexVec<FunctionId, Callee>,
    terms: FxHashMap<Term, Dynamic>,
    /// The variable behind each constant.
    pub(crate) variables: FxHashMap<Z3_ast, Term>,
    /// An application of each operator of the reals and bit-vectors, to be copied.
    templates: FxHashMap<(Name, Vec<Sort>), Dynamic>,
}

enum Callee {
    Defined(RecFuncDecl),
    Opaque(FuncDecl),
}

/// Datatypes as Z3 knows them.
pub(crate) struct Declared {
    pub(crate) source: Datatypes,
    pub(crate) sorts: Vec<DatatypeSort>,
}

/// A prefix that no earlier declaration has, since Z3 keeps them all in one name space.
pub(crate) fn unique_prefix() -> String {
    thread_local!(static COUNT: Cell<u64> = const { Cell::new(0) });
    format!("#{}", COUNT.replace(COUNT.get() + 1))
}

fn c_string(text: String) -> Result<CString> {
    CString::new(text).map_err(|_| gave_up("a symbol contains a zero byte"))
}

fn raw(asts: &[Dynamic]) -> Vec<Z3_ast> {
    asts.iter().map(Ast::get_z3_ast).collect()
}

pub(crate) fn erased(asts: &[Dynamic]) -> Vec<&dyn Ast> {
    asts.iter().map(|ast| ast as &dyn Ast).collect()
}

fn build_sort(sort: &Sort, data: &dyn Fn(usize) -> Result<z3::Sort>) -> Result<z3::Sort> {
    Ok(match sort {
        Sort::Bool => z3::Sort::bool(),
        Sort::Int => z3::Sort::int(),
        Sort::Real => z3::Sort::real(),
        Sort::BitVec(0) => return Err(gave_up("a bit-vector has no bits")),
        Sort::BitVec(width) => z3::Sort::bitvector(*width),
        Sort::Array(sorts) => {
            z3::Sort::array(&build_sort(&sorts.0, data)?, &build_sort(&sorts.1, data)?)
        }
        Sort::Data(id) => data(id.index())?,
    })
}

impl Declared {
    /// Declares `datatypes`, unless they were the last to be declared.
    fn get(z3: &Z3, datatypes: &Datatypes) -> Result<Rc<Declared>> {
        thread_local!(static LAST: RefCell<Option<Rc<Declared>>> = const { RefCell::new(None) });
        if datatypes.is_empty() {
            return Ok(Rc::new(Declared { source: Datatypes::new(), sorts: Vec::new() }));
        }
        LAST.with_borrow_mut(|last| match last {
            Some(declared) if declared.source == *datatypes => Ok(declared.clone()),
            _ => Ok(last.insert(Rc::new(Declared::new(z3, datatypes)?)).clone()),
        })
    }

    fn new(z3: &Z3, datatypes: &Datatypes) -> Result<Declared> {
        let prefix = unique_prefix();
        let mut builders = Vec::new();
        for (d, datatype) in datatypes.iter().enumerate() {
            let mut builder = DatatypeBuilder::new(format!("{prefix}.{d}"));
            for (c, constructor) in datatype.constructors.iter().enumerate() {
                let name = format!("{prefix}.{d}.{c}");
                let selectors: Vec<_> =
                    (0..constructor.fields.len()).map(|f| format!("{name}.{f}")).collect();
                let fields = selectors.iter().zip(&constructor.fields).map(|(selector, field)| {
                    Ok((selector.as_str(), Self::field(z3, &prefix, &field.sort)?))
                });
                builder = builder.variant(&name, fields.collect::<Result<_>>()?);
            }
            builders.push(builder);
        }
        let sorts = z3::datatype_builder::create_datatypes(builders);
        Ok(Declared { source: datatypes.clone(), sorts })
    }

    fn field(z3: &Z3, prefix: &str, sort: &Sort) -> Result<DatatypeAccessor> {
        if let Sort::Data(id) = sort {
            return Ok(DatatypeAccessor::datatype(format!("{prefix}.{}", id.index())));
        }
        let mut inner = sort;
        while let Sort::Array(sorts) = inner {
            build_sort(&sorts.0, &|_| Err(gave_up("a field is an array indexed by a datatype")))?;
            inner = &sorts.1;
        }
        let forward = |id| {
            let name = c_string(format!("{prefix}.{id}"))?;
            let name = z3.require(z3!(z3, Z3_mk_string_symbol(name.as_ptr())))?;
            let sort = z3.require(z3!(z3, Z3_mk_datatype_sort(name, 0, std::ptr::null())))?;
            Ok(z3.own(z3!(z3, Z3_mk_const(name, sort)))?.get_sort())
        };
        Ok(DatatypeAccessor::Sort(build_sort(sort, &forward)?))
    }

    fn variant(&self, constructor: ConstructorId) -> &DatatypeVariant {
        &self.sorts[constructor.datatype.index()].variants[constructor.index as usize]
    }
}

impl Encoder {
    pub(crate) fn new(datatypes: &Datatypes) -> Result<Encoder> {
        let z3 = Z3::get();
        Ok(Encoder {
            datatypes: Declared::get(&z3, datatypes)?,
            z3,
            functions: IndexVec::new(),
            terms: FxHashMap::default(),
            variables: FxHashMap::default(),
            templates: FxHashMap::default(),
        })
    }

    pub(crate) fn sort(&self, sort: &Sort) -> Result<z3::Sort> {
        build_sort(sort, &|id| match self.datatypes.sorts.get(id) {
            Some(datatype) => Ok(datatype.sort.clone()),
            None => Err(gave_up("a datatype is not declared")),
        })
    }

    /// Gives meaning to [`Op::Call`]: that of the definitions, or none but that of a function.
    pub(crate) fn set_functions(
        &mut self,
        functions: &IndexVec<FunctionId, Function>,
        defined: bool,
    ) -> Result<()> {
        self.terms.clear();
        self.functions.clear();
        for function in functions {
            let domain: Vec<_> =
                function.parameters.iter().map(|p| self.sort(&p.sort)).try_collect()?;
            let (domain, range) = (domain.iter().collect_vec(), self.sort(&function.result)?);
            self.functions.push(if defined {
                Callee::Defined(RecFuncDecl::new(unique_prefix(), &domain, &range))
            } else {
                Callee::Opaque(FuncDecl::new(unique_prefix(), &domain, &range))
            });
        }
        for (id, function) in functions.iter_enumerated().filter(|_| defined) {
            let parameters = function.parameters.iter().zip(0..);
            let parameters = parameters.map(|(p, id)| Term::var(id, p.sort.clone())).collect_vec();
            let (parameters, body) = (self.terms(&parameters)?, self.term(&function.body)?);
            if function.body.sort() != &function.result {
                return Err(gave_up("the body of a function has the wrong sort"));
            }
            if let Callee::Defined(declaration) = &self.functions[id] {
                declaration.add_def(&erased(&parameters), &body);
            }
        }
        Ok(())
    }

    pub(crate) fn terms(&mut self, terms: &[Term]) -> Result<Vec<Dynamic>> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    pub(crate) fn term(&mut self, term: &Term) -> Result<Dynamic> {
        if let Some(known) = self.terms.get(term) {
            return Ok(known.clone());
        }
        let ast = match term.kind() {
            Kind::Bool(true) => self.z3.own(z3!(self.z3, Z3_mk_true()))?,
            Kind::Bool(false) => self.z3.own(z3!(self.z3, Z3_mk_false()))?,
            Kind::Int(value) => self.integer(value)?,
            Kind::Var(var) => {
                let constant = Dynamic::new_const(format!("v{}", var.id), &self.sort(&var.sort)?);
                self.variables.insert(constant.get_z3_ast(), term.clone());
                constant
            }
            Kind::App(Op::Theory(name), operands) => self.theory(name, operands)?,
            Kind::App(op, operands) => {
                let operands = self.terms(operands)?;
                self.application(op, &operands, term.sort())?
            }
            Kind::Quantified(quantifier, bound, body) => {
                let body = self.term(body)?;
                self.quantify(*quantifier, bound, body)?
            }
        };
        self.terms.insert(term.clone(), ast.clone());
        Ok(ast)
    }

    pub(crate) fn quantify(
        &mut self,
        quantifier: Quantifier,
        bound: &[Var],
        body: Dynamic,
    ) -> Result<Dynamic> {
        if bound.is_empty() {
            return Ok(body);
        }
        let bound = self.terms(&bound.iter().cloned().map(Term::from).collect_vec())?;
        let (z3, bound) = (&self.z3, raw(&bound));
        let (forall, count) = (quantifier == Quantifier::Forall, bound.len() as u32);
        let (bound, patterns, body) = (bound.as_ptr().cast(), std::ptr::null(), body.get_z3_ast());
        z3.own(z3!(z3, Z3_mk_quantifier_const(forall, 1, count, bound, 0, patterns, body)))
    }

    fn integer(&self, value: &Int) -> Result<Dynamic> {
        let (z3, sort) = (&self.z3, z3::Sort::int());
        if let Ok(small) = i64::try_from(value) {
            return z3.own(z3!(z3, Z3_mk_int64(small, sort.get_z3_sort())));
        }
        let digits = c_string(value.to_string())?;
        z3.own(z3!(z3, Z3_mk_numeral(digits.as_ptr(), sort.get_z3_sort())))
    }

    fn application(&self, op: &Op, operands: &[Dynamic], sort: &Sort) -> Result<Dynamic> {
        let (z3, asts) = (&self.z3, raw(operands));
        let (count, all) = (asts.len() as u32, asts.as_ptr());
        z3.own(match (op, asts.as_slice(), sort) {
            (Op::Not, &[a], _) => z3!(z3, Z3_mk_not(a)),
            (Op::And, ..) => z3!(z3, Z3_mk_and(count, all)),
            (Op::Or, ..) => z3!(z3, Z3_mk_or(count, all)),
            (Op::Ite, &[condition, a, b], _) => z3!(z3, Z3_mk_ite(condition, a, b)),
            (Op::Eq, &[a, b], _) => z3!(z3, Z3_mk_eq(a, b)),
            (Op::Le, &[a, b], _) => z3!(z3, Z3_mk_le(a, b)),
            (Op::Add, ..) => z3!(z3, Z3_mk_add(count, all)),
            (Op::Mul, ..) => z3!(z3, Z3_mk_mul(count, all)),
            (Op::Div, &[a, b], _) => z3!(z3, Z3_mk_div(a, b)),
            (Op::Mod, &[a, b], _) => z3!(z3, Z3_mk_mod(a, b)),
            (Op::Select, &[array, index], _) => z3!(z3, Z3_mk_select(array, index)),
            (Op::Store, &[array, index, value], _) => z3!(z3, Z3_mk_store(array, index, value)),
            (Op::ConstArray, &[value], Sort::Array(sorts)) => {
                let index = self.sort(&sorts.0)?;
                z3!(z3, Z3_mk_const_array(index.get_z3_sort(), value))
            }
            _ => return self.call(op, operands),
        })
    }

    fn call(&self, op: &Op, operands: &[Dynamic]) -> Result<Dynamic> {
        let function: &FuncDecl = match op {
            Op::Construct(constructor) => &self.datatypes.variant(*constructor).constructor,
            Op::Is(constructor) => &self.datatypes.variant(*constructor).tester,
            Op::Field(constructor, field) => {
                &self.datatypes.variant(*constructor).accessors[*field as usize]
            }
            Op::Call(id) => match self.functions.get(*id) {
                Some(Callee::Defined(function)) => function,
                Some(Callee::Opaque(function)) => function,
                None => return Err(gave_up("a function is not declared")),
            },
            _ => return Err(gave_up("an operator has the wrong number of operands")),
        };
        Ok(function.apply(&erased(operands)))
    }

    /// Z3's parser knows every spelling, so it reads one application of each operator.
    fn theory(&mut self, name: &Name, operands: &[Term]) -> Result<Dynamic> {
        let key = (name.clone(), operands.iter().map(|o| o.sort().clone()).collect_vec());
        let template = match self.templates.get(&key) {
            Some(template) => template.clone(),
            None => {
                let template = self.parse_application(name, &key.1)?;
                self.templates.entry(key).or_insert(template).clone()
            }
        };
        let operands = self.terms(operands)?;
        let holes = (0..operands.len()).zip(&operands);
        let holes = holes.map(|(i, o)| Dynamic::new_const(format!("a{i}"), &o.get_sort()));
        let (z3, holes) = (&self.z3, holes.collect_vec());
        let (from, to, count) = (raw(&holes), raw(&operands), operands.len() as u32);
        z3.own(z3!(z3, Z3_substitute(template.get_z3_ast(), count, from.as_ptr(), to.as_ptr())))
    }

    fn parse_application(&self, name: &str, sorts: &[Sort]) -> Result<Dynamic> {
        let mut script = String::new();
        for (i, sort) in sorts.iter().enumerate() {
            script += &format!("(declare-const a{i} {})", self.sort(sort)?);
        }
        let application = match (0..sorts.len()).map(|i| format!("a{i}")).join(" ") {
            operands if operands.is_empty() => name.to_string(),
            operands => format!("({name} {operands})"),
        };
        let script = c_string(format!("{script}(assert (= {application} {application}))"))?;
        let (z3, script) = (&self.z3, script.as_ptr());
        use std::ptr::null;
        let parsed = z3!(z3, Z3_parse_smtlib2_string(script, 0, null(), null(), 0, null(), null()));
        z3.status()?;
        let parsed = z3.require(parsed)?;
        z3!(z3, Z3_ast_vector_inc_ref(parsed));
        let equation = z3.own(z3!(z3, Z3_ast_vector_get(parsed, 0)));
        z3!(z3, Z3_ast_vector_dec_ref(parsed));
        z3.require(equation?.nth_child(0))
    }
}
