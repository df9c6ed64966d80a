//! From Z3's terms to ours.

use hornpipe_logic::{ConstructorId, DatatypeId, Int, Kind, Op, Quantifier, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use z3::ast::{Ast, Dynamic};
use z3::{AstKind, SortKind};
use z3_sys::{Z3_ast, Z3_sort};

use crate::context::{Result, gave_up, text, z3};
use crate::encode::Encoder;

/// Reads terms that Z3 made from those of an [`Encoder`].
pub(crate) struct Decoder<'a> {
    encoder: &'a Encoder,
    /// What bound variables stand for, the innermost last.
    bound: Vec<Term>,
    next_id: u32,
    /// Holds a reference to each key, so that its address is not used again.
    known: FxHashMap<Z3_ast, (Dynamic, Term)>,
}

impl<'a> Decoder<'a> {
    /// Bound variables will be numbered from `first_id`.
    pub(crate) fn new(encoder: &'a Encoder, first_id: u32) -> Self {
        Decoder { encoder, bound: Vec::new(), next_id: first_id, known: FxHashMap::default() }
    }

    /// Reads the body of a quantifier whose variables stand for `bound`.
    pub(crate) fn body(&mut self, body: &Dynamic, bound: &[Term]) -> Result<Term> {
        let outer = std::mem::take(&mut self.known);
        self.bound.extend_from_slice(bound);
        let body = self.term(body);
        self.bound.truncate(self.bound.len() - bound.len());
        self.known = outer;
        body
    }

    pub(crate) fn term(&mut self, ast: &Dynamic) -> Result<Term> {
        let (z3, raw) = (&self.encoder.z3, ast.get_z3_ast());
        match ast.kind() {
            AstKind::Numeral => self.numeral(ast),
            AstKind::Var => {
                let index = z3!(z3, Z3_get_index_value(raw)) as usize;
                let term = self.bound.iter().nth_back(index);
                term.cloned().ok_or_else(|| gave_up("a variable is not bound"))
            }
            AstKind::Quantifier => self.quantified(ast),
            _ => {
                let known = self.known.get(&raw).map(|(_, term)| term);
                if let Some(term) = known.or_else(|| self.encoder.variables.get(&raw)) {
                    return Ok(term.clone());
                }
                let term = self.application(ast)?;
                if ast.num_children() > 0 {
                    self.known.insert(raw, (ast.clone(), term.clone()));
                }
                Ok(term)
            }
        }
    }

    fn sort_of(&self, ast: &Dynamic) -> Result<Sort> {
        self.sort(ast.get_sort().get_z3_sort())
    }

    fn sort(&self, sort: Z3_sort) -> Result<Sort> {
        let z3 = &self.encoder.z3;
        Ok(match z3!(z3, Z3_get_sort_kind(sort)) {
            SortKind::Bool => Sort::Bool,
            SortKind::Int => Sort::Int,
            SortKind::Real => Sort::Real,
            SortKind::Bv => Sort::BitVec(z3!(z3, Z3_get_bv_sort_size(sort))),
            SortKind::Array => Sort::array(
                self.sort(z3.require(z3!(z3, Z3_get_array_sort_domain(sort)))?)?,
                self.sort(z3.require(z3!(z3, Z3_get_array_sort_range(sort)))?)?,
            ),
            _ => {
                let mut declared = self.encoder.datatypes.sorts.iter();
                let position = declared.position(|datatype| datatype.sort.get_z3_sort() == sort);
                Sort::Data(DatatypeId::new(position.ok_or_else(|| gave_up("an unknown sort"))?))
            }
        })
    }

    fn numeral(&self, ast: &Dynamic) -> Result<Term> {
        let (z3, raw) = (&self.encoder.z3, ast.get_z3_ast());
        let mut small = 0;
        match self.sort_of(ast)? {
            Sort::Int if z3!(z3, Z3_get_numeral_int64(raw, &mut small)) => Ok(Term::int(small)),
            Sort::Int => match text(z3!(z3, Z3_get_numeral_string(raw))).parse::<Int>() {
                Ok(value) => Ok(Term::int(value)),
                Err(_) => Err(gave_up("an unreadable integer")),
            },
            sort => {
                let spelling = ast.to_string().split_whitespace().join(" ");
                Ok(Term::new(Kind::App(Op::Theory(spelling.into()), Vec::new()), sort))
            }
        }
    }

    fn quantified(&mut self, ast: &Dynamic) -> Result<Term> {
        let (z3, raw) = (&self.encoder.z3, ast.get_z3_ast());
        if z3!(z3, Z3_is_lambda(raw)) {
            return Err(gave_up("an array is given as a function"));
        }
        let forall = z3!(z3, Z3_is_quantifier_forall(raw));
        let mut bound = Vec::new();
        for position in 0..z3!(z3, Z3_get_quantifier_num_bound(raw)) {
            let sort = z3.require(z3!(z3, Z3_get_quantifier_bound_sort(raw, position)))?;
            bound.push(Var { id: self.next_id, sort: self.sort(sort)? });
            self.next_id += 1;
        }
        let body = z3.own(z3!(z3, Z3_get_quantifier_body(raw)))?;
        let body = self.body(&body, &bound.iter().cloned().map(Term::from).collect_vec())?;
        let quantifier = if forall { Quantifier::Forall } else { Quantifier::Exists };
        Ok(Term::quantified(quantifier, bound, body))
    }

    /// Operators are told by name: the numbers of their kinds change between releases of Z3.
    fn application(&mut self, ast: &Dynamic) -> Result<Term> {
        let operands: Vec<_> = ast.children().iter().map(|o| self.term(o)).try_collect()?;
        let (name, sort) = (ast.decl().name(), self.sort_of(ast)?);
        let on_integers = operands.first().is_some_and(|first| *first.sort() == Sort::Int);
        if let Some(term) = on_integers.then(|| arithmetic(&name, &operands)).flatten() {
            return Ok(term);
        }
        Ok(match (name.as_str(), operands.as_slice(), &sort) {
            ("true", [], _) => true.into(),
            ("false", [], _) => false.into(),
            ("not", [a], _) => a.not(),
            ("and", ..) => Term::and(operands),
            ("or", ..) => Term::or(operands),
            ("=>", [a, b], _) => a.implies(b),
            ("xor", [a, b], _) => a.equals(b).not(),
            ("=" | "iff", [a, b], _) => a.equals(b),
            ("distinct", ..) => {
                Term::and(operands.iter().tuple_combinations().map(|(a, b)| a.equals(b).not()))
            }
            ("if" | "ite", [condition, a, b], _) => condition.ite(a, b),
            ("select", [array, index], _) => array.select(index),
            ("store", [array, index, value], _) => array.store(index, value),
            ("const", [value], Sort::Array(sorts)) => Term::const_array(sorts.0.clone(), value),
            _ => Term::app(self.other_operator(ast, name, &operands, &sort)?, operands, sort),
        })
    }

    fn other_operator(
        &self,
        ast: &Dynamic,
        name: String,
        operands: &[Term],
        sort: &Sort,
    ) -> Result<Op> {
        let z3 = &self.encoder.z3;
        let declaration = z3.require(z3!(z3, Z3_get_app_decl(ast.get_z3_ast().cast())))?;
        if name == "is" {
            let constructor =
                z3.require(z3!(z3, Z3_get_decl_func_decl_parameter(declaration, 0)))?;
            let symbol = z3.require(z3!(z3, Z3_get_decl_name(constructor)))?;
            if let Some(Op::Construct(id)) =
                datatype_op(&text(z3!(z3, Z3_get_symbol_string(symbol))))
            {
                return Ok(Op::Is(id));
            }
        }
        if let Some(op) = datatype_op(&name) {
            return Ok(op);
        }
        let in_theory = |sort: &Sort| matches!(sort, Sort::Real | Sort::BitVec(_));
        if operands.is_empty() || !operands.iter().map(Term::sort).chain([sort]).any(in_theory) {
            return Err(gave_up(&format!("its answer contains `{name}`")));
        }
        let indices = 0..z3!(z3, Z3_get_decl_num_parameters(declaration));
        let indices = indices.map(|i| z3!(z3, Z3_get_decl_int_parameter(declaration, i))).join(" ");
        // Z3 writes `bvudiv_i` for a division once it has dealt with a divisor of zero.
        let name = name.trim_end_matches("_i");
        Ok(Op::Theory(if indices.is_empty() {
            name.into()
        } else {
            format!("(_ {name} {indices})").into()
        }))
    }
}

/// Reads the names that the encoder gives to constructors and selectors.
fn datatype_op(name: &str) -> Option<Op> {
    let path: Vec<u32> = name.strip_prefix('#')?.split('.').map(str::parse).try_collect().ok()?;
    let (&[_, datatype, index], field) = path.split_first_chunk()?;
    let constructor = ConstructorId { datatype: DatatypeId::from_raw(datatype), index };
    Some(field.first().map_or(Op::Construct(constructor), |field| Op::Field(constructor, *field)))
}

fn arithmetic(name: &str, operands: &[Term]) -> Option<Term> {
    Some(match (name, operands) {
        ("<=", [a, b]) => a.le(b),
        (">=", [a, b]) => b.le(a),
        ("<", [a, b]) => a.lt(b),
        (">", [a, b]) => b.lt(a),
        ("+", _) => Term::sum(operands.iter().cloned()),
        ("-", [a]) => a.negated(),
        ("-", [a, rest @ ..]) => rest.iter().fold(a.clone(), |a, b| a.minus(b)),
        ("*", [a, rest @ ..]) => rest.iter().fold(a.clone(), |a, b| a.times(b)),
        ("div" | "div0", [a, b]) => a.div(b),
        ("mod" | "mod0", [a, b]) => a.modulo(b),
        ("abs", [a]) => Term::int(0).le(a).ite(a, &a.negated()),
        _ => return None,
    })
}
