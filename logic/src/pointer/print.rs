//! Pointer programs and their formulas as text.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Action, Exit, Operation, Place, Point, Procedure, Program};
use crate::heap::{Cell, Heap, Instance, RecordId, Role, Slot, nil};
use crate::{Comparison, Notation, Op, Term, Var};

/// How formulas are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `[b'] < [a] : x->y' * ls[b'](y',nil)`
    Cyclist,
    /// `exists y. x |-> Node { next = y } ** list y`, as in the contracts of OCaml programs.
    /// It has no labels.
    Contract,
}

/// Writes terms, formulas and commands over some variables.
pub struct Printer<'a> {
    program: &'a Program,
    syntax: Syntax,
    slots: Vec<Slot>,
    /// One for each variable, all different.
    names: Vec<String>,
}

impl Program {
    /// A printer for which variable number `i` is `variables[i]`.
    pub fn printer(&self, variables: &[Slot], syntax: Syntax) -> Printer<'_> {
        let mut taken = FxHashSet::default();
        let name = |slot: &Slot| {
            let stem = slot.name.trim_end_matches('\'');
            let (stem, primes) =
                (if stem.is_empty() { "v" } else { stem }, &slot.name[stem.len()..]);
            let numbered = (1..).map(|number| format!("{stem}{number}{primes}"));
            let mut names = [format!("{stem}{primes}")].into_iter().chain(numbered);
            // Cyclist's labels stand in brackets, so they cannot be taken for other variables.
            let is_apart = syntax == Syntax::Cyclist && slot.role == Role::Label;
            names.find(|name| taken.insert((name.clone(), is_apart))).expect("names do not run out")
        };
        let names = variables.iter().map(name).collect();
        Printer { program: self, syntax, slots: variables.to_vec(), names }
    }
}

impl Printer<'_> {
    /// A term or a formula without heap.
    pub fn term(&self, term: &Term) -> String {
        self.equation(term).unwrap_or_else(|| self.notation().show(term))
    }

    /// A disjunction of symbolic heaps.
    pub fn formula(&self, cases: &[Heap]) -> String {
        match (cases, self.syntax) {
            ([], _) => "false".into(),
            ([only], _) => self.heap(only),
            (_, Syntax::Cyclist) => cases.iter().map(|case| self.heap(case)).join(" \\/ "),
            (_, Syntax::Contract) => {
                let case = |case| match self.heap(case) {
                    text if text.starts_with("exists ") => format!("({text})"),
                    text => text,
                };
                cases.iter().map(case).join(" || ")
            }
        }
    }

    /// A symbolic heap.
    pub fn heap(&self, heap: &Heap) -> String {
        let (orders, facts): (Vec<_>, Vec<_>) =
            heap.pure.iter().flat_map(Term::conjuncts).partition(|it| self.has(it, Role::Label));
        let cells = heap.cells.iter().map(|cell| self.cell(cell));
        let atoms = cells.chain(heap.instances.iter().map(|instance| self.instance(instance)));
        let or_emp = |text: String| if text.is_empty() { "emp".into() } else { text };
        if self.syntax == Syntax::Cyclist {
            let orders = orders.into_iter().filter_map(|order| self.order(order)).join(", ");
            let atoms = or_emp(facts.into_iter().map(|it| self.term(it)).chain(atoms).join(" * "));
            return if orders.is_empty() { atoms } else { format!("{orders} : {atoms}") };
        }
        let fact = |it| self.equation(it).unwrap_or_else(|| self.notation().conjunct(it));
        let atoms = Some({ atoms }.join(" ** ")).filter(|atoms| !atoms.is_empty());
        let body =
            or_emp(atoms.into_iter().chain(facts.into_iter().map(fact).unique()).join(" && "));
        let bound = heap.exists.iter().filter(|var| self.role(var) != Role::Label);
        match (bound.map(|var| self.variable(var)).join(" "), body) {
            (bound, body) if bound.is_empty() => body,
            (bound, body) => format!("exists {bound}. {body}"),
        }
    }

    /// What a command does, without where it goes on.
    pub fn action(&self, action: &Action) -> String {
        match action {
            Action::Do(operation, _) => self.operation(operation),
            Action::Branch(cases) => {
                format!("branch {}", cases.iter().map(|case| self.term(&case.0)).join(" | "))
            }
            Action::Switch(access, cases) => {
                let mut kinds = cases.iter().map(|case| self.record(case.0));
                format!("switch {} on {}", self.location(&access.address), kinds.join(" | "))
            }
            Action::Call(call) => {
                let callee = &self.program.procedures[call.procedure];
                let arguments = self.values(&call.arguments, &callee.variables).join(", ");
                match &call.resumptions[Exit::RETURN].0[..] {
                    [] => format!("{}({arguments})", callee.name),
                    results => {
                        format!("{} := {}({arguments})", self.variables(results), callee.name)
                    }
                }
            }
            Action::Leave(exit, values) => {
                let word = if *exit == Exit::RETURN {
                    "return".into()
                } else {
                    format!("exit {}", exit.raw())
                };
                let values = values.iter().map(|value| self.term(value)).join(", ");
                format!("{word} {values}").trim_end().into()
            }
            Action::Fail(_) => "fail".into(),
            Action::Stop => "stop".into(),
        }
    }

    /// The name of each variable.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The name of a variable.
    pub fn variable(&self, var: &Var) -> &str {
        &self.names[var.id as usize]
    }

    fn operation(&self, operation: &Operation) -> String {
        match operation {
            Operation::Assign(pairs) if pairs.is_empty() => "skip".into(),
            Operation::Assign(pairs) => {
                let mut values = pairs.iter().map(|(var, value)| self.value(value, self.role(var)));
                format!("{} := {}", self.variables(pairs.iter().map(|it| &it.0)), values.join(", "))
            }
            Operation::Choose(vars) => format!("{} := *", self.variables(vars)),
            Operation::Load(var, place) => {
                format!("{} := {}", self.variable(var), self.place(place))
            }
            Operation::Store(place, value) => {
                let role = self.slot(place).map_or(Role::Location, |it| it.role);
                format!("{} := {}", self.place(place), self.value(value, role))
            }
            Operation::Allocate(var, record, fields) => {
                let record = &self.program.definitions.records[*record];
                let (var, fields) =
                    (self.variable(var), self.values(fields, &record.fields).join(", "));
                let gap = if record.name.is_empty() { "" } else { " " };
                format!("{var} := new{gap}{}({fields})", record.name)
            }
            Operation::Free(access) => format!("free({})", self.location(&access.address)),
            Operation::Emit(event) => format!("emit {}", event.as_deref().unwrap_or("_")),
            Operation::Hint(cases) => format!("assert({})", self.formula(cases)),
        }
    }

    /// The name of the field of `place`, or else its position.
    pub fn field(&self, place: &Place) -> String {
        let name = self.slot(place).map(|it| it.name.to_string()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| place.field.to_string())
    }

    fn slot(&self, place: &Place) -> Option<&Slot> {
        let records = &self.program.definitions.records;
        match place.record {
            Some(record) => records[record].fields.get(place.field),
            None => records.iter().find_map(|record| record.fields.get(place.field)),
        }
    }

    fn place(&self, place: &Place) -> String {
        format!("{}.{}", self.location(&place.cell.address), self.field(place))
    }

    fn record(&self, id: RecordId) -> &str {
        &self.program.definitions.records[id].name
    }

    fn cell(&self, cell: &Cell) -> String {
        let slots = &self.program.definitions.records[cell.record].fields;
        let (address, mut values) =
            (self.location(&cell.address), self.values(&cell.fields, slots));
        if self.syntax == Syntax::Cyclist {
            return format!("{address}->{}", values.join(","));
        }
        let mut fields = slots.iter().zip(values).map(|(slot, it)| format!("{} = {it}", slot.name));
        let block = format!("{} {{ {} }}", self.record(cell.record), fields.join("; "));
        match (self.slot_of(&cell.address).and_then(Slot::wrapper), block.trim_start()) {
            (None, block) => format!("{address} |-> {block}"),
            (Some(wrapper), block) if block.starts_with('{') => {
                format!("{address} |-> {wrapper} {block}")
            }
            (Some(wrapper), block) => format!("{address} |-> {wrapper} ({block})"),
        }
    }

    fn instance(&self, instance: &Instance) -> String {
        let shape = &self.program.definitions.shapes[instance.shape];
        let mut arguments = self.values(&instance.arguments, &shape.parameters);
        if self.syntax == Syntax::Cyclist {
            let label = instance.label.iter().map(|it| format!("[{}]", self.term(it))).join("");
            return format!("{}{label}({})", shape.name, arguments.join(","));
        }
        let atom =
            |text: String| if text.contains([' ', '-']) { format!("({text})") } else { text };
        [shape.name.to_string()].into_iter().chain(arguments.map(atom)).join(" ")
    }

    /// A fact about labels, unless it only says that one is a natural number.
    fn order(&self, fact: &Term) -> Option<String> {
        let vars = fact.vars().into_iter().collect_vec();
        let says = |other: Term| Comparison::of(&other) == Comparison::of(fact);
        if matches!(&vars[..], [only] if says(Term::int(0).le(&only.clone().into()))) {
            return None;
        }
        let mut pairs = vars.iter().cartesian_product(&vars).filter(|(a, b)| a != b);
        let written = pairs.find_map(|(a, b)| {
            let (below, above) = (Term::from(a.clone()), Term::from(b.clone()));
            let signs = [("<", below.lt(&above)), ("<=", below.le(&above))];
            let sign = signs.into_iter().find(|it| says(it.1.clone()))?.0;
            Some(format!("[{}] {sign} [{}]", self.variable(a), self.variable(b)))
        });
        written.or_else(|| Some(format!("[{}]", self.term(fact))))
    }

    /// `fact`, if it says that two locations are equal or that they differ.
    fn equation(&self, fact: &Term) -> Option<String> {
        let (is_negated, atom) = match fact.as_app() {
            Some((Op::Not, [atom])) => (true, atom),
            _ => (false, fact),
        };
        let (Op::Eq, sides) = atom.as_app()? else { return None };
        let sign = match (self.syntax, is_negated) {
            (Syntax::Cyclist, false) => "=",
            (Syntax::Cyclist, true) => "!=",
            (Syntax::Contract, false) => " = ",
            (Syntax::Contract, true) => " <> ",
        };
        let is_location =
            |side: &Term| side.as_var().is_some_and(|it| self.role(it) == Role::Location);
        let order = |side: &&Term| {
            let is_plain = self.slot_of(side).and_then(Slot::wrapper).is_none();
            (is_plain, side.as_var().map_or(u32::MAX, |var| var.id))
        };
        let (first, second) = sides.iter().sorted_by_key(order).collect_tuple()?;
        let slot = self.slot_of(first).filter(|_| sides.iter().any(is_location))?;
        let second = self.spelt(second, slot).unwrap_or_else(|| self.location(second));
        Some(format!("{}{sign}{second}", self.location(first)))
    }

    fn values(&self, terms: &[Term], slots: &[Slot]) -> impl Iterator<Item = String> {
        terms.iter().zip(slots).map(|(term, slot)| {
            self.spelt(term, slot).unwrap_or_else(|| self.value(term, slot.role))
        })
    }

    /// `term` as a value of the type of `place`, if that takes a constructor.
    fn spelt(&self, term: &Term, place: &Slot) -> Option<String> {
        let spelling = place.spelling.as_ref().filter(|_| self.syntax == Syntax::Contract)?;
        match self.slot_of(term) {
            None => spelling.nil.as_ref().filter(|_| *term == nil()).map(|it| it.to_string()),
            Some(own) if own.wrapper().is_some() => None,
            Some(_) => Some(format!("{} {}", spelling.wrapper.as_ref()?, self.term(term))),
        }
    }

    fn slot_of(&self, term: &Term) -> Option<&Slot> {
        Some(&self.slots[term.as_var()?.id as usize])
    }

    fn value(&self, term: &Term, role: Role) -> String {
        if role == Role::Location && *term == nil() { "nil".into() } else { self.term(term) }
    }

    fn location(&self, term: &Term) -> String {
        self.value(term, Role::Location)
    }

    fn variables<'v>(&self, vars: impl IntoIterator<Item = &'v Var>) -> String {
        vars.into_iter().map(|var| self.variable(var)).join(", ")
    }

    fn role(&self, var: &Var) -> Role {
        self.slots[var.id as usize].role
    }

    fn has(&self, term: &Term, role: Role) -> bool {
        term.vars().iter().any(|var| self.role(var) == role)
    }

    fn notation(&self) -> Notation<'_> {
        let Program { datatypes, functions, .. } = self.program;
        Notation { variables: &self.names, datatypes, functions }
    }

    fn procedure(&self, procedure: &Procedure, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "proc {}({})", procedure.name, self.names[..procedure.arity].join(", "))?;
        for contract in &procedure.contracts {
            writeln!(f, "  precondition: {};", self.formula(&contract.requires))?;
            let results = self.variables(&contract.results);
            let results = if results.is_empty() { results } else { format!(" ({results})") };
            writeln!(f, "  postcondition{results}: {};", self.formula(&contract.ensures))?;
        }
        for (point, command) in procedure.commands.iter_enumerated() {
            let is_head = procedure.loops.iter().any(|it| it.head == point);
            write!(f, "{:>4}{} ", point.raw(), if is_head { "*" } else { ":" })?;
            f.write_str(&self.action(&command.action))?;
            let successors = command.action.successors();
            if !successors.is_empty() && successors != [point + 1] {
                write!(f, "  -> {}", successors.into_iter().map(Point::raw).join(" | "))?;
            }
            match command.action.check() {
                Some(check) => writeln!(f, "  # check {}", check.raw())?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}

/// A listing with a command on each line. `*` marks the head of a loop, and `->` gives the
/// successors of a command that does not simply go on to the next.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, procedure) in self.procedures.iter_enumerated() {
            f.write_str(if id == 0usize { "" } else { "\n" })?;
            f.write_str(if self.entries.contains(&id) { "entry " } else { "" })?;
            self.printer(&procedure.variables, Syntax::Cyclist).procedure(procedure, f)?;
        }
        Ok(())
    }
}
