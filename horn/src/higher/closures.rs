//! Defunctionalisation (Reynolds; for Horn clauses, Pham, Ramsay and Ong).
//!
//! Each sort of relations that is passed around becomes a datatype with a constructor for each
//! expression that is passed, and a relation that applies such a value. A quantified relation
//! becomes the full one, which by monotonicity is its best witness.

use hornpipe_logic::hochc::{Expr, ExprKind, HigherSort, Problem, Symbol};
use hornpipe_logic::{Binder, Constructor, ConstructorId, Datatype, DatatypeId, Sort, Term};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A first-order problem that is solvable exactly when `problem` is.
pub(super) fn to_first_order(problem: &Problem) -> Problem {
    let mut pass = Pass { source: problem, target: problem.clone(), codes: IndexMap::default() };
    for (symbol, declared) in problem.symbols.iter_enumerated() {
        pass.target.symbols[symbol].sort = if problem.relations.contains_key(&symbol) {
            HigherSort::relation(declared.sort.parameters().iter().map(|sort| pass.lower(sort)))
        } else {
            pass.lower(&declared.sort)
        };
    }
    for (relation, definition) in &problem.relations {
        let (parameters, body) = definition.unfold();
        let definition = Expr::lambda(parameters.to_vec(), pass.formula(body, vec![]));
        pass.target.relations.insert(*relation, definition);
    }
    pass.target.goal = pass.formula(&problem.goal, vec![]);
    for code in pass.codes.into_values() {
        let parameters = [vec![code.closure], code.parameters].concat();
        pass.target.relations.insert(code.apply, Expr::lambda(parameters, Expr::or(code.cases)));
    }
    pass.target
}

/// How the relations of one sort are represented.
struct Code {
    datatype: DatatypeId,
    /// The relation `apply closure parameters`, which holds in any of the cases.
    apply: Symbol,
    closure: Symbol,
    parameters: Vec<Symbol>,
    cases: Vec<Expr>,
}

struct Pass<'a> {
    source: &'a Problem,
    target: Problem,
    codes: IndexMap<HigherSort, Code, FxBuildHasher>,
}

impl Pass<'_> {
    fn lower(&mut self, sort: &HigherSort) -> HigherSort {
        match sort {
            HigherSort::First(_) => sort.clone(),
            HigherSort::Relation(_) => HigherSort::First(Sort::Data(self.code(sort).datatype)),
        }
    }

    fn code(&mut self, sort: &HigherSort) -> &mut Code {
        if !self.codes.contains_key(sort) {
            let lowered: Vec<_> = sort.parameters().iter().map(|sort| self.lower(sort)).collect();
            let parameters: Vec<_> =
                lowered.into_iter().map(|sort| self.target.declare("x", sort)).collect();
            let nothing = Constructor { name: "nothing".into(), fields: vec![] };
            let datatype = Datatype { name: "Closure".into(), constructors: vec![nothing] };
            let datatype = self.target.datatypes.push(datatype);
            let closure = self.target.declare("closure", HigherSort::First(Sort::Data(datatype)));
            let apply_sort = self.target.sort_over(&[&[closure], parameters.as_slice()].concat());
            let apply = self.target.declare("apply", apply_sort);
            let code = Code { datatype, apply, closure, parameters, cases: vec![] };
            self.codes.insert(sort.clone(), code);
        }
        &mut self.codes[sort]
    }

    fn variable(&self, symbol: Symbol) -> Term {
        match &self.target.symbols[symbol].sort {
            HigherSort::First(sort) => Term::var(symbol.raw(), sort.clone()),
            HigherSort::Relation(_) => unreachable!("all variables are individuals by now"),
        }
    }

    /// Translates `expr`, applied to `arguments` that are translated already.
    fn formula(&mut self, expr: &Expr, arguments: Vec<Expr>) -> Expr {
        match expr.kind() {
            ExprKind::Symbol(symbol) if !self.source.relations.contains_key(symbol) => {
                let apply = self.code(&self.source.symbols[*symbol].sort).apply;
                self.target.call(Expr::symbol(apply), &[*symbol]).apply(arguments)
            }
            ExprKind::Apply(head, given) => {
                let all = given.iter().map(|given| self.argument(given)).chain(arguments).collect();
                self.formula(head, all)
            }
            ExprKind::Exists(bound, body) => {
                let (relations, individuals): (Vec<Symbol>, _) =
                    bound.iter().partition(|s| self.source.symbols[**s].sort.is_relation());
                let mut body = self.formula(body, vec![]);
                for relation in relations {
                    let sort = &self.source.symbols[relation].sort;
                    let full = self.closure(sort, vec![], Expr::and([]));
                    body = Expr::bind(relation, full, body);
                }
                Expr::exists(individuals, body)
            }
            _ => expr.map_children(|child| self.formula(child, vec![])).apply(arguments),
        }
    }

    fn argument(&mut self, argument: &Expr) -> Expr {
        match argument.kind() {
            ExprKind::Individual(_) => return argument.clone(),
            ExprKind::Symbol(symbol) if !self.source.relations.contains_key(symbol) => {
                return self.target.mention(*symbol);
            }
            _ => {}
        }
        let sort = self.source.sort_of(argument);
        let parameters = self.code(&sort).parameters.clone();
        let parameters = parameters.iter().map(|symbol| self.target.mention(*symbol)).collect();
        let applied = self.formula(argument, parameters);
        self.closure(&sort, self.source.captured(argument), applied)
    }

    /// Adds a constructor over `captured` for the relation that holds when `applied` does.
    fn closure(&mut self, sort: &HigherSort, captured: Vec<Symbol>, applied: Expr) -> Expr {
        let &mut Code { datatype, closure, .. } = self.code(sort);
        let values: Vec<_> = captured.iter().map(|symbol| self.variable(*symbol)).collect();
        let fields = captured.iter().zip(&values).map(|(symbol, value)| Binder {
            name: self.source.symbols[*symbol].name.clone(),
            sort: value.sort().clone(),
        });
        let constructors = &mut self.target.datatypes[datatype].constructors;
        let index = constructors.len() as u32;
        constructors.push(Constructor { name: "closure".into(), fields: fields.collect() });
        let value = Term::construct(ConstructorId { datatype, index }, values);
        let is_this = Expr::constraint(self.variable(closure).equals(&value));
        self.code(sort).cases.push(Expr::exists(captured, Expr::and([is_this, applied])));
        Expr::individual(value)
    }
}
