//! From specifications and predicates to clauses.

use hornpipe_logic::unused_name;
use index_vec::IndexVec;
use itertools::Itertools;

use super::clause::{Atom, Clause, Contract, Contracts, Definition, Slot, Term};
use crate::interpret::compile::Compiler;
use crate::interpret::value::{Block, Data};
use crate::{
    Arm, Binding, ConstructorId, ExprId, ExprKind, Formula, ListFunction, Literal, Pattern,
    PredicateId, Primitive, Program, Specification, SymbolicHeap, Traces, Type, TypeId, VarId,
    free_variables,
};

/// What the least fixed point says of a predicate's models.
#[derive(Clone, Copy, PartialEq)]
struct Models {
    /// The height of the smallest derivation, or `u32::MAX` if there is none.
    height: u32,
    is_spatial: bool,
}

type AllModels = IndexVec<PredicateId, Models>;

fn height(case: &SymbolicHeap, models: &AllModels) -> u32 {
    let below = case.instances.iter().map(|instance| models[instance.predicate].height);
    below.max().unwrap_or(0).saturating_add(1)
}

fn models_of(formula: &Formula, models: &AllModels) -> Models {
    let has_cell = |case: &SymbolicHeap| {
        !case.cells.is_empty()
            || case.instances.iter().any(|each| models[each.predicate].is_spatial)
    };
    Models {
        height: formula.iter().map(|case| height(case, models)).min().unwrap_or(u32::MAX),
        is_spatial: formula.iter().any(has_cell),
    }
}

fn all_models(program: &Program) -> AllModels {
    let none = Models { height: u32::MAX, is_spatial: false };
    let mut models = AllModels::from_vec(vec![none; program.predicates.len()]);
    loop {
        let next = program.predicates.iter().map(|each| models_of(&each.cases, &models)).collect();
        if std::mem::replace(&mut models, next) == models {
            return models;
        }
    }
}

/// The variables of a pattern of names and tuples, from left to right.
fn names(pattern: &Pattern) -> Vec<VarId> {
    let mut found = Vec::new();
    pattern.walk(&mut |part| {
        if let Pattern::Bind(var, _) = part {
            found.push(*var);
        }
    });
    found
}

impl Compiler<'_> {
    /// Compiles the program's specifications, once its top level is compiled.
    pub(in crate::interpret) fn contracts(&mut self) -> Contracts {
        let (program, models) = (self.program, all_models(self.program));
        let after = program.specifications.iter().flat_map(|each| &each.after);
        let named = after.flat_map(|traces| traces.effect.names()).collect_vec();
        let other_event = unused_name("Other", &named);
        let predicates = program.predicates.iter();
        Contracts {
            predicates: predicates
                .map(|p| self.definition(&p.cases, &p.parameters, &models))
                .collect(),
            specifications: program
                .specifications
                .iter()
                .map(|s| self.contract(s, &models))
                .collect(),
            other_event: other_event.into(),
        }
    }

    fn contract(&mut self, specification: &Specification, models: &AllModels) -> Contract {
        let parameters = specification.parameters.iter().flat_map(names);
        let mut variables = parameters.chain(specification.ghosts.iter().copied()).collect_vec();
        let mut terms = |traces: &Traces| {
            traces.terms.iter().map(|term| self.term(*term, &variables)).collect_vec()
        };
        let after = specification.after.iter().map(&mut terms).collect();
        let emits = specification.emits.iter().map(|(traces, _)| terms(traces)).collect();
        let (mut requires, mut remembered, mut ensures) = Default::default();
        if let Some(heap) = &specification.heap {
            requires = self.definition(&specification.requires, &variables, models);
            let remember = |(var, value)| {
                let term = self.term(value, &variables);
                variables.push(var);
                term
            };
            remembered =
                heap.remembered.iter().flat_map(Binding::definitions).map(remember).collect();
            variables.extend(names(&heap.result));
            ensures = self.definition(&heap.ensures, &variables, models);
        }
        Contract { variables, requires, remembered, ensures, after, emits }
    }

    /// A function of those of `variables` that `expr` uses.
    fn term(&mut self, expr: ExprId, variables: &[VarId]) -> Term {
        let used = free_variables(self.program, expr);
        let inputs = (0..).zip(variables).filter(|(_, var)| used.contains(var));
        let (inputs, parameters): (Vec<Slot>, Vec<VarId>) = inputs.unzip();
        Term { function: self.outermost_function(&parameters, expr), inputs }
    }

    fn definition(
        &mut self,
        formula: &Formula,
        parameters: &[VarId],
        models: &AllModels,
    ) -> Definition {
        let cases = formula.iter().sorted_by_key(|case| height(case, models)).map(|case| {
            let variables = [parameters, &case.existentials].concat();
            let types = variables.iter().map(|var| self.program[*var].ty).collect();
            let clause = Clause { types, atoms: Vec::new() };
            Flattener { program: self.program, compiler: self, variables, clause }.case(case)
        });
        let (arity, is_spatial) = (parameters.len(), models_of(formula, models).is_spatial);
        Definition { arity, cases: cases.collect(), is_spatial }
    }
}

/// Takes the terms of one case apart.
struct Flattener<'a, 'p> {
    program: &'p Program,
    compiler: &'a mut Compiler<'p>,
    /// Those of the first slots.
    variables: Vec<VarId>,
    clause: Clause,
}

impl Flattener<'_, '_> {
    fn case(mut self, case: &SymbolicHeap) -> Clause {
        for cell in &case.cells {
            let tag = self.compiler.tag(cell.constructor);
            let (address, fields) = (self.slot(cell.address), self.slots(&cell.fields));
            self.clause.atoms.push(Atom::Cell { address, tag, fields });
        }
        case.facts.iter().for_each(|fact| self.fact(*fact));
        for instance in &case.instances {
            let arguments = self.slots(&instance.arguments);
            self.clause.atoms.push(Atom::Call { predicate: instance.predicate, arguments });
        }
        self.clause
    }

    fn fact(&mut self, fact: ExprId) {
        let program = self.program;
        let atom = match self.comparison(fact) {
            Some((Primitive::Equal | Primitive::Identical, [a, b], true)) => {
                let slot = self.slot(a);
                self.definition(slot, b)
            }
            Some((relation, sides, outcome)) => {
                Atom::Compare { relation, sides: sides.map(|side| self.slot(side)), outcome }
            }
            None => match constant_test(program, fact) {
                Some((value, constructor)) => {
                    let constant = Data::Construct(self.compiler.tag(constructor), Block::EMPTY);
                    Atom::Constant(self.slot(value), constant)
                }
                None => Atom::Test(self.compiler.term(fact, &self.variables)),
            },
        };
        self.clause.atoms.push(atom);
    }

    /// The relation and the sides of a comparison, and whether it is not negated.
    fn comparison(&self, fact: ExprId) -> Option<(Primitive, [ExprId; 2], bool)> {
        use Primitive::*;
        let ExprKind::Primitive(primitive, operands) = &self.program[fact].kind else {
            return None;
        };
        match (*primitive, &operands[..]) {
            (Not, &[inner]) => self.comparison(inner).map(|(r, sides, holds)| (r, sides, !holds)),
            (Same, &[a, b]) if self.is_cell(self.program[a].ty) => Some((Identical, [a, b], true)),
            (Equal | Identical | Less | LessEqual | Greater | GreaterEqual, &[a, b]) => {
                Some((*primitive, [a, b], true))
            }
            _ => None,
        }
    }

    fn is_cell(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        matches!(&types[ty], Type::Data(data, _) if types.cells.contains(data))
    }

    fn variable(&self, expr: ExprId) -> Option<Slot> {
        let ExprKind::Var(var) = self.program[expr].kind else { return None };
        self.variables.iter().position(|own| *own == var).map(|slot| slot as Slot)
    }

    /// A slot that has the value of `expr`.
    fn slot(&mut self, expr: ExprId) -> Slot {
        self.variable(expr).unwrap_or_else(|| {
            let slot = self.clause.types.len() as Slot;
            self.clause.types.push(self.program[expr].ty);
            let atom = self.definition(slot, expr);
            self.clause.atoms.push(atom);
            slot
        })
    }

    fn slots(&mut self, exprs: &[ExprId]) -> Vec<Slot> {
        exprs.iter().map(|expr| self.slot(*expr)).collect()
    }

    /// The atom that says `slot = expr`.
    fn definition(&mut self, slot: Slot, expr: ExprId) -> Atom {
        let program = self.program;
        let is_append = |function: ExprId| matches!(program[function].kind, ExprKind::Var(var) if program.list_function(var) == Some(ListFunction::Append));
        match &program[expr].kind {
            ExprKind::Var(_) if let Some(other) = self.variable(expr) => Atom::Same(slot, other),
            ExprKind::Literal(Literal::Int(value))
                if program.types[program[expr].ty] == Type::Int =>
            {
                Atom::Constant(slot, Data::Int(*value))
            }
            ExprKind::Tuple(parts) => {
                Atom::Build { whole: slot, tag: None, parts: self.slots(parts) }
            }
            ExprKind::Construct(constructor, parts) if !program.types.is_cell(*constructor) => {
                let tag = Some(self.compiler.tag(*constructor));
                Atom::Build { whole: slot, tag, parts: self.slots(parts) }
            }
            ExprKind::Primitive(Primitive::Add, parts) => {
                Atom::Sum { total: slot, parts: [self.slot(parts[0]), self.slot(parts[1])] }
            }
            ExprKind::Primitive(Primitive::Subtract, parts) => {
                let (total, taken) = (self.slot(parts[0]), self.slot(parts[1]));
                Atom::Sum { total, parts: [slot, taken] }
            }
            ExprKind::Apply(function, parts) if parts.len() == 2 && is_append(*function) => {
                Atom::Append { whole: slot, parts: [self.slot(parts[0]), self.slot(parts[1])] }
            }
            ExprKind::GetField(block, _, index) => {
                Atom::Field { block: self.slot(*block), index: *index as u32, value: slot }
            }
            _ => Atom::Compute { result: slot, term: self.compiler.term(expr, &self.variables) },
        }
    }
}

/// The sides of `x = Nil`, which the front end writes as a match.
fn constant_test(program: &Program, fact: ExprId) -> Option<(ExprId, ConstructorId)> {
    let gives = |arm: &Arm, truth| {
        arm.guard.is_none()
            && matches!(program[arm.body].kind, ExprKind::Literal(Literal::Bool(b)) if b == truth)
    };
    let ExprKind::Match(value, arms) = &program[fact].kind else { return None };
    let [yes @ Arm { pattern: Pattern::Construct(constructor, fields), .. }, no] = &arms[..] else {
        return None;
    };
    (fields.is_empty() && gives(yes, true) && gives(no, false)).then_some((*value, *constructor))
}
