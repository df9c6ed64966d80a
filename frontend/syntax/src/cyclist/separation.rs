//! Gives formulas their meaning in separation logic.

use hornpipe_logic::heap::{
    Cell, Definitions, Entailment, Heap, Instance, Query, Record, RecordId, Role, Rule, Shape,
    Slot, Snapshot, nil, variable,
};
use hornpipe_logic::{Diagnostic, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::ast::{self, Atom, Block, Case, Formula, Order, Word};
use super::{Library, Reached, Result, forbid_label, reject};

pub(super) fn entailment(library: &Library, left: &Formula, right: &Formula) -> Result<Entailment> {
    let mut lowering = Lowering::new(library);
    let mut scope = Scope::with_labels();
    let (left, right) = (lowering.formula(left, &mut scope)?, lowering.formula(right, &mut scope)?);
    Ok(Entailment { definitions: lowering.finish()?, variables: scope.slots, left, right })
}

pub(super) fn query(library: &Library, formula: &Formula, snapshot: &Snapshot) -> Result<Query> {
    forbid_label(formula.orders.first().map(|order| order.below))?;
    let free = free_terms(formula).cloned().collect_vec();
    let mut lowering = Lowering::new(library);
    let rules = formula.cases.iter().map(|case| lowering.rule(&free, case)).try_collect()?;
    let mut definitions = lowering.finish()?;
    let formula =
        definitions.shapes.push(Shape { name: "".into(), parameters: slots(&free), rules });
    let arguments = free.iter().map(|term| {
        let complaint =
            "has no value on the model's stack; end its name with `'` to mean any value";
        snapshot.stack.get(term.head.text).copied().ok_or_else(|| reject(term.head, complaint))
    });
    Ok(Query { definitions, formula, arguments: arguments.try_collect()? })
}

/// The names that are free in `formula`, other than labels.
pub(super) fn free_names<'a>(formula: &Formula<'a>) -> impl Iterator<Item = Word<'a>> {
    free_terms(formula).map(|term| term.head)
}

fn free_terms<'a, 'f>(formula: &'f Formula<'a>) -> impl Iterator<Item = &'f ast::Term<'a>> {
    let all = formula.cases.iter().flat_map(|case| &case.atoms).flat_map(terms);
    all.filter(|term| is_variable(term) && !term.head.is_existential())
        .unique_by(|term| term.head.text)
}

fn terms<'a, 'f>(atom: &'f Atom<'a>) -> Vec<&'f ast::Term<'a>> {
    match atom {
        Atom::Bare(_) => Vec::new(),
        Atom::Equal(left, right) | Atom::Distinct(left, right) => vec![left, right],
        Atom::PointsTo(address, fields) => [address].into_iter().chain(fields).collect(),
        Atom::Call(call) => call.arguments.iter().collect(),
    }
}

fn is_variable(term: &ast::Term) -> bool {
    term.operands.is_none()
        && !term.head.is_number()
        && !matches!(term.head.text, "nil" | "true" | "false")
}

/// Parameters that are named after the terms of a head.
fn slots(head: &[ast::Term]) -> Vec<Slot> {
    let name = |term: &ast::Term| Slot::new(term.head.text, Role::Location);
    head.iter().map(name).collect()
}

/// The variables of a rule, a goal or a procedure.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) slots: Vec<Slot>,
    /// Labels and other variables may share a name.
    visible: FxHashMap<(&'a str, Role), u32>,
    /// The visible ones whose names end in `'`.
    primed: Vec<(&'a str, Role)>,
    has_labels: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn with_labels() -> Self {
        Self { has_labels: true, ..Self::default() }
    }

    pub(super) fn variable(&mut self, word: Word<'a>, role: Role) -> Term {
        variable(*self.visible.entry((word.text, role)).or_insert_with(|| {
            self.primed.extend(word.is_existential().then_some((word.text, role)));
            self.slots.push(Slot::new(word.text, role));
            self.slots.len() as u32 - 1
        }))
    }

    fn term(&mut self, term: &ast::Term<'a>) -> Result<Term> {
        match term.head.text {
            _ if is_variable(term) => Ok(self.variable(term.head, Role::Location)),
            "nil" if term.operands.is_none() => Ok(nil()),
            _ => Err(other_logic(term.head, "terms are variables and `nil`")),
        }
    }

    fn terms(&mut self, terms: &[ast::Term<'a>]) -> Result<Vec<Term>> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    /// Ends the scope of the primed variables, and gives them.
    fn close(&mut self) -> Vec<Var> {
        let primed = self.primed.drain(..).filter_map(|name| self.visible.remove(&name));
        primed.flat_map(|id| variable(id).vars()).collect()
    }
}

/// `orders` without those whose chain ends in an existential label that `case` does not have.
fn relevant<'a>(orders: &[Order<'a>], case: &Case) -> Vec<Order<'a>> {
    let is_idle = |label: Word| {
        let bounds = |atom: &Atom| matches!(atom, Atom::Call(call) if call.label.is_some_and(|it| it.text == label.text));
        label.is_existential() && !case.atoms.iter().any(bounds)
    };
    let mut kept = orders.to_vec();
    while let Some(loose) = kept.iter().position(|Order { below, above, .. }| {
        is_idle(*below) && kept.iter().all(|other| other.above.text != below.text)
            || is_idle(*above) && kept.iter().all(|other| other.below.text != above.text)
    }) {
        kept.remove(loose);
    }
    kept
}

fn other_logic(word: Word, instead: &str) -> Diagnostic {
    let hint = "for first-order logic, give `--logic fol`";
    reject(word, &format!("is not supported in separation logic, where {instead}; {hint}"))
}

pub(super) struct Lowering<'a> {
    reached: Reached<'a>,
    definitions: Definitions,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(library: &'a Library<'a>) -> Self {
        Self { reached: Reached::new(library), definitions: Definitions::default() }
    }

    pub(super) fn finish(mut self) -> Result<Definitions> {
        while let Some(block) = self.reached.block(self.definitions.shapes.len())? {
            let shape = self.shape(block)?;
            self.definitions.shapes.push(shape);
        }
        Ok(self.definitions)
    }

    fn shape(&mut self, block: &Block) -> Result<Shape> {
        let rules = block.rules.iter().map(|rule| self.rule(&rule.head.arguments, &rule.body));
        let parameters = slots(&block.rules[0].head.arguments);
        Ok(Shape { name: block.name.text.into(), parameters, rules: rules.try_collect()? })
    }

    /// A head that repeats a variable or has `nil` stands for equations.
    fn rule<'b>(&mut self, head: &[ast::Term<'b>], body: &Case<'b>) -> Result<Rule> {
        let mut scope = Scope { slots: slots(head), ..Scope::default() };
        let mut equations = Vec::new();
        for (id, term) in (0..).zip(head) {
            if is_variable(term) {
                scope.visible.entry((term.head.text, Role::Location)).or_insert(id);
            }
            equations.push(variable(id).equals(&scope.term(term)?));
        }
        let mut body = self.case(body, &mut scope)?;
        body.pure.extend(equations.into_iter().filter(|term| term.as_bool() != Some(true)));
        Ok(Rule { locals: scope.slots.split_off(head.len()), body })
    }

    /// A formula of a program. Its cases share their constraints on labels, so one that orders an
    /// existential label says nothing in a case that has no use for that label.
    pub(super) fn assertion<'b>(
        &mut self,
        formula: &Formula<'b>,
        scope: &mut Scope<'b>,
    ) -> Result<Vec<Heap>> {
        let cases = formula.cases.iter().map(|case| {
            let alone =
                Formula { orders: relevant(&formula.orders, case), cases: vec![case.clone()] };
            self.formula(&alone, scope)
        });
        cases.flatten_ok().collect()
    }

    fn formula<'b>(&mut self, formula: &Formula<'b>, scope: &mut Scope<'b>) -> Result<Vec<Heap>> {
        let cases = formula.cases.iter().map(|case| {
            let mut heap = self.case(case, scope)?;
            for order in &formula.orders {
                let below = scope.variable(order.below, Role::Label);
                let above = scope.variable(order.above, Role::Label);
                heap.pure.push(if order.strict { below.lt(&above) } else { below.le(&above) });
                // A witness must be a stage, as one that bounds an instance is anyway.
                let is_bound = |instance: &Instance| instance.label.as_ref() == Some(&below);
                if order.below.is_existential() && !heap.instances.iter().any(is_bound) {
                    heap.pure.push(Term::int(0).le(&below));
                }
            }
            Ok(Heap { exists: scope.close(), ..heap })
        });
        cases.collect()
    }

    fn case<'b>(&mut self, case: &Case<'b>, scope: &mut Scope<'b>) -> Result<Heap> {
        if let Some(and) = case.connectives.iter().find(|word| word.text != "*") {
            return Err(other_logic(*and, "`*` joins atoms"));
        }
        let mut heap = Heap::default();
        for atom in &case.atoms {
            match atom {
                Atom::Bare(word) => match word.text {
                    "emp" => {}
                    "false" => heap.pure.push(false.into()),
                    "true" => return Err(other_logic(*word, "`emp` is the empty heap")),
                    _ => return Err(reject(*word, "is not a formula; a predicate needs brackets")),
                },
                Atom::Equal(a, b) => heap.pure.push(scope.term(a)?.equals(&scope.term(b)?)),
                Atom::Distinct(a, b) => {
                    heap.pure.push(scope.term(a)?.equals(&scope.term(b)?).not())
                }
                Atom::PointsTo(address, fields) => {
                    let (address, record) = (scope.term(address)?, self.record(fields.len()));
                    heap.cells.push(Cell { address, record, fields: scope.terms(fields)? });
                }
                Atom::Call(call) => {
                    forbid_label(call.label.filter(|_| !scope.has_labels))?;
                    heap.instances.push(Instance {
                        shape: self.reached.resolve(call)?.into(),
                        arguments: scope.terms(&call.arguments)?,
                        label: call.label.map(|label| scope.variable(label, Role::Label)),
                    });
                }
            }
        }
        Ok(heap)
    }

    pub(super) fn record(&mut self, width: usize) -> RecordId {
        let records = &mut self.definitions.records;
        records.position(|record| record.fields.len() == width).unwrap_or_else(|| {
            let fields = vec![Slot::new("", Role::Location); width];
            records.push(Record { name: "".into(), fields })
        })
    }
}
