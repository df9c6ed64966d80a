//! Writes problems in Horus's syntax.
//!
//! Horus has integers, sums, comparisons and positive connectives. So a Boolean is written as an
//! integer that is true when it is 1, and conditionals and division are named by variables.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Expr, ExprKind, HigherSort, Problem, Symbol};
use crate::{ConstructorId, DatatypeId, Int, Kind, Op, Sort, Term};

/// How to lay out the definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// Definite clauses, without lambdas.
    Clauses,
    /// One lambda term for each relation.
    Program,
}

const RESERVED: [&str; 13] = [
    "A",
    "E",
    "bool",
    "const",
    "datatypes",
    "environment",
    "false",
    "goal",
    "int",
    "program",
    "select",
    "store",
    "true",
];

impl Problem {
    /// The problem as text.
    pub fn print(&self, form: Form) -> String {
        match form {
            Form::Clauses => Printer::new(&self.lift_lambdas()).problem(form),
            Form::Program => Printer::new(self).problem(form),
        }
    }
}

/// Something that has a name in the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Symbol(Symbol),
    Datatype(DatatypeId),
    Constructor(ConstructorId),
}

/// A variable that names a term which Horus cannot write.
struct Auxiliary {
    binder: String,
    definition: Option<String>,
}

struct Printer<'a> {
    problem: &'a Problem,
    names: FxHashMap<Named, String>,
    taken: FxHashSet<String>,
    suffixes: FxHashMap<String, u32>,
    auxiliaries: Vec<Auxiliary>,
}

impl<'a> Printer<'a> {
    fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            names: FxHashMap::default(),
            taken: RESERVED.into_iter().map(String::from).collect(),
            suffixes: FxHashMap::default(),
            auxiliaries: Vec::new(),
        }
    }

    fn problem(&mut self, form: Form) -> String {
        let problem = self.problem;
        let mut lines = Vec::new();
        if !problem.datatypes.is_empty() {
            lines.push("datatypes".to_owned());
            lines.extend(problem.datatypes.indices().map(|id| self.datatype(id)));
        }
        lines.push("environment".into());
        lines.extend(problem.relations.keys().map(|relation| self.binder(*relation, " : ")));
        lines.push("program".into());
        match form {
            Form::Clauses => lines.extend(problem.clauses().map(|clause| {
                let head = [clause.relation].into_iter().chain(clause.parameters);
                let head = head.map(|symbol| self.symbol(symbol)).join(" ");
                format!("{} => {head}", self.formula(&clause.body))
            })),
            Form::Program => lines.extend(problem.relations.iter().map(|(relation, body)| {
                format!("{} := {}", self.symbol(*relation), self.argument(body))
            })),
        }
        lines.extend(["goal".into(), self.formula(&problem.goal), String::new()]);
        lines.join("\n")
    }

    fn fresh(&mut self, wanted: &str) -> String {
        let mut stem = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let mut name = stem.clone();
        let suffix = self.suffixes.entry(stem.clone()).or_default();
        while !self.taken.insert(name.clone()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }

    fn name(&mut self, named: Named) -> String {
        if let Some(name) = self.names.get(&named) {
            return name.clone();
        }
        let name = self.fresh(match named {
            Named::Symbol(symbol) => &self.problem.symbols[symbol].name,
            Named::Datatype(id) => &self.problem.datatypes[id].name,
            Named::Constructor(id) => &id.lookup(&self.problem.datatypes).name,
        });
        self.names.insert(named, name.clone());
        name
    }

    fn symbol(&mut self, symbol: Symbol) -> String {
        self.name(Named::Symbol(symbol))
    }

    fn datatype(&mut self, datatype: DatatypeId) -> String {
        let name = self.name(Named::Datatype(datatype));
        let constructors = self.problem.datatypes[datatype].constructors.iter().zip(0..);
        let mut cases = constructors.map(|(constructor, index)| {
            let fields = constructor.fields.iter().map(|f| self.first_sort(&f.sort)).join(", ");
            format!(
                "{}[{fields}]",
                self.name(Named::Constructor(ConstructorId { datatype, index }))
            )
        });
        format!("{name} = {}", cases.join(" | "))
    }

    fn first_sort(&mut self, sort: &Sort) -> String {
        match sort {
            Sort::Array(sorts) => {
                format!("[{}:{}]", self.first_sort(&sorts.0), self.first_sort(&sorts.1))
            }
            Sort::Data(id) => self.name(Named::Datatype(*id)),
            _ => "int".into(),
        }
    }

    fn sort(&mut self, sort: &HigherSort) -> String {
        let HigherSort::First(first) = sort else {
            let parameters = sort.parameters().iter().map(|parameter| {
                let text = self.sort(parameter);
                if parameter.parameters().is_empty() { text } else { format!("({text})") }
            });
            return parameters.chain(["bool".into()]).join("->");
        };
        self.first_sort(first)
    }

    fn binder(&mut self, symbol: Symbol, colon: &str) -> String {
        format!("{}{colon}{}", self.symbol(symbol), self.sort(&self.problem.symbols[symbol].sort))
    }

    fn binders(&mut self, keyword: &str, bound: &[Symbol], body: &Expr) -> String {
        let bound = bound.iter().map(|s| format!("{keyword}{}. ", self.binder(*s, ":"))).join("");
        format!("({bound}{})", self.formula(body))
    }

    fn formula(&mut self, formula: &Expr) -> String {
        let outer = std::mem::take(&mut self.auxiliaries);
        let text = match formula.kind() {
            ExprKind::Constraint(term) => self.constraint(term, true),
            ExprKind::Fail(_) => self.constraint(&true.into(), true),
            ExprKind::And(parts) => parts.iter().map(|part| self.formula(part)).join(" ^ "),
            ExprKind::Or(parts) => {
                format!("({})", parts.iter().map(|part| self.formula(part)).join(" \\/ "))
            }
            ExprKind::Exists(bound, body) => self.binders("E ", bound, body),
            ExprKind::Apply(..) => self.application(formula),
            _ => self.argument(formula),
        };
        let own = std::mem::replace(&mut self.auxiliaries, outer);
        if own.is_empty() {
            return text;
        }
        let binders = own.iter().map(|auxiliary| format!("E {}. ", auxiliary.binder)).join("");
        let definitions = own.into_iter().filter_map(|auxiliary| auxiliary.definition);
        format!("({binders}{})", definitions.chain([text]).join(" ^ "))
    }

    fn application(&mut self, application: &Expr) -> String {
        application.kind().children().map(|part| self.argument(part)).join(" ")
    }

    fn argument(&mut self, argument: &Expr) -> String {
        match argument.kind() {
            ExprKind::Individual(term) => self.term(term),
            ExprKind::Symbol(symbol) => self.symbol(*symbol),
            ExprKind::Lambda(parameters, body) => self.binders("\\", parameters, body),
            ExprKind::Apply(..) => format!("({})", self.application(argument)),
            _ => format!("({})", self.formula(argument)),
        }
    }

    /// Says that `formula` has the truth value `holds`, without negation.
    fn constraint(&mut self, formula: &Term, holds: bool) -> String {
        match formula.as_app() {
            Some((Op::Not, [inner])) => self.constraint(inner, !holds),
            Some((op @ (Op::And | Op::Or), parts)) => {
                let connective = if (*op == Op::And) == holds { " ^ " } else { " \\/ " };
                format!("({})", parts.iter().map(|p| self.constraint(p, holds)).join(connective))
            }
            Some((Op::Ite, [condition, yes, no])) => {
                let (yes, no) = (self.constraint(yes, holds), self.constraint(no, holds));
                self.cases(condition, &yes, &no)
            }
            Some((Op::Eq, [a, b])) if *a.sort() == Sort::Bool => {
                let (yes, no) = (self.constraint(b, holds), self.constraint(b, !holds));
                self.cases(a, &yes, &no)
            }
            Some((Op::Eq, [a, b])) => self.equation(a, b, holds),
            Some((Op::Is(tested), [value])) => {
                let all = ConstructorId::all(tested.datatype, &self.problem.datatypes);
                let possible = all.filter(|constructor| (constructor == tested) == holds);
                format!("({})", possible.map(|it| self.built_by(it, value)).join(" \\/ "))
            }
            Some((Op::Le, [a, b])) => {
                format!("{} {} {}", self.term(a), if holds { "<=" } else { ">" }, self.term(b))
            }
            _ => match formula.as_bool() {
                Some(value) => format!("0 = {}", u8::from(value != holds)),
                None => self.equation(formula, &Term::int(1), holds),
            },
        }
    }

    fn built_by(&mut self, constructor: ConstructorId, value: &Term) -> String {
        let fields = &constructor.lookup(&self.problem.datatypes).fields;
        let names = fields.iter().map(|_| self.fresh("part")).collect_vec();
        let binders = names.iter().zip(fields);
        let binders =
            binders.map(|(name, field)| format!("E {name}:{}. ", self.first_sort(&field.sort)));
        let binders = binders.collect::<String>();
        let (value, name) = (self.term(value), self.name(Named::Constructor(constructor)));
        format!("({binders}{value} = {name}[{}])", names.join(", "))
    }

    fn cases(&mut self, condition: &Term, yes: &str, no: &str) -> String {
        let (holds, fails) = (self.constraint(condition, true), self.constraint(condition, false));
        format!("(({holds} ^ {yes}) \\/ ({fails} ^ {no}))")
    }

    fn equation(&mut self, a: &Term, b: &Term, holds: bool) -> String {
        let (left, right) = (self.term(a), self.term(b));
        match (holds, b.sort()) {
            (true, _) => format!("{left} = {right}"),
            (false, Sort::Int) => format!("({left} < {right} \\/ {left} > {right})"),
            (false, _) => format!("{left} != {right}"),
        }
    }

    /// Writes `term` so that it can stand as an argument.
    fn term(&mut self, term: &Term) -> String {
        let (op, operands) = match term.kind() {
            Kind::Bool(value) => return u8::from(*value).to_string(),
            Kind::Int(value) if *value < Int::ZERO => return format!("(0 - {})", -value),
            Kind::Int(value) => return value.to_string(),
            Kind::Var(var) => return self.symbol(Symbol::from_raw(var.id)),
            Kind::App(op, operands) => (op, operands.as_slice()),
            Kind::Quantified(..) => unreachable!("constraints have no quantifiers"),
        };
        let function = match (op, operands) {
            (Op::Not | Op::And | Op::Or | Op::Eq | Op::Le | Op::Ite | Op::Is(_), _)
                if *term.sort() == Sort::Bool =>
            {
                return self.conditional(term, &Term::int(1), &Term::int(0));
            }
            (Op::Ite, [condition, yes, no]) => return self.conditional(condition, yes, no),
            (Op::Add, _) => return self.sum(operands),
            (Op::Mul, [a, b]) => return format!("({} * {})", self.term(a), self.term(b)),
            (Op::Div, [a, b]) => return self.division(a, b).0,
            (Op::Mod, [a, b]) => return self.division(a, b).1,
            (Op::Select, _) => "select".into(),
            (Op::Store, _) => "store".into(),
            (Op::ConstArray, _) => "const".into(),
            (Op::Construct(id), _) => self.name(Named::Constructor(*id)),
            _ => unreachable!("higher-order problems have no selectors"),
        };
        format!("{function}[{}]", operands.iter().map(|operand| self.term(operand)).join(", "))
    }

    fn sum(&mut self, operands: &[Term]) -> String {
        let mut text = self.term(&operands[0]);
        for operand in &operands[1..] {
            let factor = operand.as_app().filter(|(op, _)| **op == Op::Mul).map(|(_, o)| &o[0]);
            text += &match factor.unwrap_or(operand).as_int() {
                Some(n) if *n < Int::ZERO => format!(" - {}", self.term(&operand.negated())),
                _ => format!(" + {}", self.term(operand)),
            };
        }
        format!("({text})")
    }

    fn conditional(&mut self, condition: &Term, yes: &Term, no: &Term) -> String {
        let name = self.fresh("t");
        let binder = format!("{name}:{}", self.first_sort(yes.sort()));
        let [yes, no] = [yes, no].map(|value| format!("{name} = {}", self.term(value)));
        let definition = Some(self.cases(condition, &yes, &no));
        self.auxiliaries.push(Auxiliary { binder, definition });
        name
    }

    /// Names the quotient and the remainder.
    fn division(&mut self, dividend: &Term, divisor: &Term) -> (String, String) {
        let (a, b) = (self.term(dividend), self.term(divisor));
        let (q, r) = (self.fresh("q"), self.fresh("r"));
        let definition = format!(
            "({b} = 0 \\/ ({a} = {b} * {q} + {r} ^ 0 <= {r} ^ ({r} < {b} \\/ {r} < 0 - {b})))"
        );
        self.auxiliaries.extend([
            Auxiliary { binder: format!("{q}:int"), definition: None },
            Auxiliary { binder: format!("{r}:int"), definition: Some(definition) },
        ]);
        (q, r)
    }
}
