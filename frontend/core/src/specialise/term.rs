//! The terms of contracts. Each is evaluated as code, and its commands are read back as a term,
//! which succeeds only if nothing in them is approximate, partial or observable.

use hornpipe_logic::pointer::{Action, Command, Exit, Operation, Point, ProcedureId};
use hornpipe_logic::{Binder, Function, FunctionId, Op, Term, Var, descent};
use index_vec::IndexSlice;
use itertools::Itertools;

use super::graph::{FieldId, Mode};
use super::value::{Environment, Value};
use super::{Result, Specialiser};
use crate::ExprId;

/// Stands for the function that is being defined.
const ITSELF: FunctionId = FunctionId::from_raw_unchecked(u32::MAX - 1);

/// The function that a procedure computes.
#[derive(Clone, Copy)]
pub(super) struct Defined {
    function: FunctionId,
    /// The parameter that has changed places with the first.
    subject: usize,
}

/// The contents of fields.
pub(super) type State = im::OrdMap<FieldId, Vec<Term>>;

struct Reading<'a> {
    commands: &'a IndexSlice<Point, [Command]>,
    /// The procedure that they belong to, if it is being defined.
    itself: Option<ProcedureId>,
}

impl Specialiser<'_> {
    /// The value of a term, as its layout has it.
    pub(super) fn term(
        &mut self,
        expr: ExprId,
        environment: &Environment,
        state: &State,
    ) -> Result<Value> {
        let mode = std::mem::replace(&mut self.graph.mode, Mode::Term);
        let (caught, heads) =
            (std::mem::take(&mut self.graph.caught), std::mem::take(&mut self.graph.heads));
        let mut path = self.graph.start();
        path.fields = state.clone();
        let start = path.point;
        let outcomes = self.evaluate(expr, environment, path);
        (self.graph.mode, self.graph.caught, self.graph.heads) = (mode, caught, heads);
        for (path, value) in outcomes? {
            let terms = self.flatten(&value);
            self.graph.end(Action::Leave(Exit::RETURN, terms), path);
        }
        self.graph.here = self.source[expr].span;
        let commands = std::mem::take(&mut self.graph.commands);
        let terms = self.read_back(
            &Reading { commands: &commands, itself: None },
            start,
            im::OrdMap::new(),
        );
        self.graph.commands = commands;
        let ty = self.layouts.concrete(self.source[expr].ty, &environment.types);
        let terms = terms?.ok_or_else(|| self.refuse("a term that has no value"))?;
        Ok(self.assemble(ty, &mut terms.into_iter()))
    }

    /// What the commands from `point` return, or `None` if no run comes there.
    fn read_back(
        &mut self,
        reading: &Reading,
        point: Point,
        mut values: im::OrdMap<Var, Term>,
    ) -> Result<Option<Vec<Term>>> {
        self.spend()?;
        let earlier = values.clone();
        let resolve = |term: &Term| term.substitute(&|var| earlier.get(var).cloned());
        let next = match &reading.commands[point].action {
            Action::Leave(Exit::RETURN, terms) => {
                return Ok(Some(terms.iter().map(resolve).collect()));
            }
            Action::Do(Operation::Assign(assigned), next) => {
                values.extend(assigned.iter().map(|(var, term)| (var.clone(), resolve(term))));
                *next
            }
            Action::Branch(cases) => {
                let mut rest: Option<Vec<Term>> = None;
                for (condition, next) in cases.iter().rev() {
                    let condition = resolve(condition);
                    if condition.as_bool() != Some(false)
                        && let Some(mut terms) = self.read_back(reading, *next, values.clone())?
                    {
                        for (term, otherwise) in terms.iter_mut().zip(rest.iter().flatten()) {
                            *term = condition.ite(term, otherwise);
                        }
                        rest = Some(terms);
                    }
                }
                return Ok(rest);
            }
            Action::Call(call) => {
                let Ok(([result], next)) =
                    call.resumptions.iter().map(|(vars, next)| (&vars[..], next)).exactly_one()
                else {
                    return Err(self.refuse("in a term, a recursive function whose result is not one number, truth value, address or datatype"));
                };
                let mut operands = call.arguments.iter().map(resolve).collect_vec();
                let Defined { function, subject } = match reading.itself == Some(call.procedure) {
                    true => Defined { function: ITSELF, subject: 0 },
                    false => self.define(call.procedure)?,
                };
                if subject > 0 {
                    operands.swap(0, subject);
                }
                values.insert(
                    result.clone(),
                    Term::app(Op::Call(function), operands, result.sort.clone()),
                );
                *next
            }
            Action::Fail(_) | Action::Stop | Action::Leave(..) => {
                return Err(self.refuse("a term that may raise"));
            }
            Action::Do(Operation::Choose(_), _) => {
                return Err(self.refuse(
                    "a term about quantifiers, floats, strings, arrays or shared references",
                ));
            }
            _ => return Err(self.refuse("a term that uses or makes a cell")),
        };
        self.read_back(reading, next, values)
    }

    /// The function that a procedure of the terms computes. It must be total, or it could be absurd.
    fn define(&mut self, id: ProcedureId) -> Result<Defined> {
        if let Some(known) = self.defined.get(&id) {
            return known.ok_or_else(|| self.refuse("in a term, functions that call each other"));
        }
        self.defined.insert(id, None);
        let procedure = self.terms.procedures[id]
            .clone()
            .expect("a term is read back when its procedures are complete");
        let reading = Reading { commands: &procedure.commands, itself: Some(id) };
        let body = self.read_back(&reading, Point::START, im::OrdMap::new())?;
        let body = body
            .and_then(|mut terms| terms.pop())
            .ok_or_else(|| self.refuse("a term that has no value"))?;
        let slots = procedure.variables[..procedure.arity].iter();
        let function = self.functions.next_idx();
        self.functions.push(Function {
            name: procedure.name,
            parameters: slots
                .map(|slot| Binder::new(slot.name.clone(), slot.role.sort()))
                .collect(),
            result: body.sort().clone(),
            body: tie(&body, Defined { function, subject: 0 }),
            property: true.into(),
        });
        let group = function.index()..self.functions.len();
        let Some(order) = descent(&self.functions.raw, group, &self.layouts.datatypes) else {
            self.functions.pop();
            return Err(self
                .refuse("in a term, a function that does not recurse on a part of its argument"));
        };
        let defined = Defined { function, subject: order.first().copied().unwrap_or(0) };
        if defined.subject > 0 {
            let function = &mut self.functions[function];
            function.parameters.swap(0, defined.subject);
            let mut variables = Binder::vars(&function.parameters, 0);
            variables.swap(0, defined.subject);
            function.body = tie(&body.instantiate(&variables), defined);
        }
        self.defined.insert(id, Some(defined));
        Ok(defined)
    }
}

/// Makes the recursive calls in `term` those of `defined`.
fn tie(term: &Term, defined: Defined) -> Term {
    let term = term.map_operands(|operand| tie(operand, defined));
    let Some((Op::Call(ITSELF), operands)) = term.as_app() else { return term };
    let mut operands = operands.to_vec();
    operands.swap(0, defined.subject);
    Term::app(Op::Call(defined.function), operands, term.sort().clone())
}
