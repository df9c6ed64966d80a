//! Clauses and evidence as SMT-LIB files.

use itertools::Itertools;

use super::names::{ConstructorSymbols, Declared, Symbols};
use super::print::Printer;
use crate::conditions::groups;
use crate::{
    Atom, Binder, CheckId, Clause, ConstructorId, DatatypeId, Datatypes, Derivation, Head, Model,
    Predicate, Sort, Subject, System, Term, VarSet,
};

/// The system in the strict format of CHC-COMP.
pub fn write_system(system: &System) -> String {
    let system = strict(system);
    let symbols = Symbols::new(&system, &[], Declared::Here);
    let mut text = format!("(set-logic HORN)\n{}", declare_datatypes(&system.datatypes, &symbols));
    for (predicate, name) in system.predicates.iter().zip(&symbols.predicates) {
        let sorts = predicate.parameters.iter().map(|p| symbols.sort(&p.sort)).join(" ");
        text += &format!("(declare-fun {name} ({sorts}) Bool)\n");
    }
    for clause in &system.clauses {
        let mut printer = Printer::new(&symbols, &clause.variables);
        let (binders, implication) = (printer.binders.join(" "), implication(clause, &mut printer));
        text += &format!("(assert (forall ({binders})\n  {implication}))\n");
    }
    text + "(check-sat)\n"
}

/// The model as the answer to `get-model`, under the names that the system has.
///
/// SMT-LIB has no form for joint facts, so they are comments.
pub fn write_model(system: &System, model: &Model) -> String {
    let symbols = Symbols::new(system, &model.functions.raw, Declared::InScript);
    let mut text = format!("(\n{}", definitions(system, model, &symbols, "  "));
    for joint in &model.joint {
        let parameters = joint.parameters(system);
        let mut printer = Printer::new(&symbols, &parameters);
        let mut first = Binder::vars(&parameters, 0);
        let second = first.split_off(system.predicates[joint.predicates[0]].parameters.len());
        let atoms = joint.predicates.into_iter().zip([first, second]);
        let facts = atoms
            .map(|(predicate, arguments)| printer.atom(&Atom { predicate, arguments }))
            .join(" and ");
        text += &format!("  ; If {facts} are derivable, then {}\n", printer.term(&joint.formula));
    }
    text + ")\n"
}

/// The derivation, with a line for each step: the fact, the clause that gives it (counted from 1),
/// the steps that give its premises, and the values of its variables.
pub fn write_derivation(system: &System, derivation: &Derivation) -> String {
    let symbols = Symbols::new(system, &[], Declared::InScript);
    let mut text = "(derivation".to_string();
    for (number, step) in derivation.steps.iter().enumerate() {
        let clause = &system.clauses[step.clause];
        let mut printer = Printer::new(&symbols, &clause.variables);
        let fact = match clause.head.map(|argument| argument.instantiate(&step.values)) {
            Head::Atom(atom) => printer.atom(&atom),
            Head::False(_) => "false".into(),
        };
        let premises = step.premises.iter().map(|premise| premise + 1).join(" ");
        let values = (Binder::vars(&clause.variables, 0).iter().zip(&step.values))
            .map(|(var, value)| format!("({} {})", printer.term(var), printer.term(value)))
            .join(" ");
        let (number, clause) = (number + 1, step.clause.index() + 1);
        text += &format!("\n  (step {number} {fact} :clause {clause}");
        text += &format!(" :premises ({premises}) :values ({values}))");
    }
    text + ")\n"
}

/// A script for any SMT solver, which answers `unsat` to every `check-sat` exactly when `model`
/// satisfies the clauses.
pub fn write_certificate(system: &System, model: &Model) -> String {
    let symbols = Symbols::new(system, &model.functions.raw, Declared::Here);
    let mut text = "; The clauses hold if every answer is unsat.\n".to_string();
    text += "(set-option :incremental true)\n(set-logic ALL)\n";
    text += &declare_datatypes(&system.datatypes, &symbols);
    text += &definitions(system, model, &symbols, "");
    let mut stated = 0;
    for condition in model.conditions(system) {
        for function in &model.functions.raw[stated..condition.proved_properties] {
            if function.property.as_bool() != Some(true) {
                text += "; By structural induction, from the cases above.\n";
                text += &format!(
                    "(assert {})\n",
                    closure(&symbols, &function.parameters, &function.property)
                );
            }
        }
        stated = condition.proved_properties;
        text += &match condition.subject {
            Subject::Property(_) => "; A case of a function's property.\n".into(),
            Subject::Joint(_) => "; A case of an induction over pairs of derivations.\n".into(),
            Subject::Lemma(position) => format!("; Lemma {}, by induction.\n", position + 1),
            Subject::Clause(id) => format!("; Clause {}.\n", id.index() + 1),
        };
        let mut printer = Printer::new(&symbols, &condition.clause.variables);
        text += "(push 1)\n";
        text.extend(
            printer.binders.iter().map(|binder| format!("(declare-const {}\n", &binder[1..])),
        );
        let claim = implication(&condition.clause, &mut printer);
        text += &format!("(assert (not {claim}))\n(check-sat)\n(pop 1)\n");
    }
    text
}

/// The formula, for all values of its variables.
fn closure(symbols: &Symbols, variables: &[Binder], formula: &Term) -> String {
    let mut printer = Printer::new(symbols, variables);
    match (printer.term(formula), printer.binders.join(" ")) {
        (formula, binders) if binders.is_empty() => formula,
        (formula, binders) => format!("(forall ({binders}) {formula})"),
    }
}

/// A term over the datatypes of `system`, in which variable number `i` is `variables[i]`.
/// It may call the functions of `model`.
pub fn write_term(system: &System, model: &Model, variables: &[Binder], term: &Term) -> String {
    let symbols = Symbols::new(system, &model.functions.raw, Declared::InScript);
    Printer::new(&symbols, variables).term(term)
}

fn implication(clause: &Clause, printer: &mut Printer) -> String {
    let mut premises = clause.body.iter().map(|atom| printer.atom(atom)).collect_vec();
    premises.extend(clause.constraint.conjuncts().iter().map(|term| printer.term(term)));
    let head = clause.head.atom().map_or("false".into(), |atom| printer.atom(atom));
    match premises.as_slice() {
        [] => format!("(=> true {head})"),
        [only] => format!("(=> {only} {head})"),
        all => format!("(=> (and {})\n      {head})", all.join(" ")),
    }
}

fn declare_datatypes(datatypes: &Datatypes, symbols: &Symbols) -> String {
    fn reach(sort: &Sort) -> usize {
        match sort {
            Sort::Data(id) => id.index(),
            Sort::Array(sorts) => reach(&sorts.0).max(reach(&sorts.1)),
            _ => 0,
        }
    }
    let constructor = |id: ConstructorId| {
        let ConstructorSymbols { name, selectors, .. } = &symbols.constructors[&id];
        let fields = selectors.iter().zip(&id.lookup(datatypes).fields);
        let fields = fields.map(|(name, field)| format!(" ({name} {})", symbols.sort(&field.sort)));
        format!("({name}{})", fields.format(""))
    };
    let reaches = datatypes.iter().map(|datatype| {
        let fields = datatype.constructors.iter().flat_map(|constructor| &constructor.fields);
        fields.map(|field| reach(&field.sort)).max().unwrap_or(0)
    });
    let declaration = |group: std::ops::Range<usize>| {
        let ids = group.map(DatatypeId::new);
        let heads = ids.clone().map(|id| format!("({} 0)", symbols.sorts[id])).join(" ");
        let mut bodies = ids.map(|id| ConstructorId::all(id, datatypes).map(constructor).join(" "));
        format!("(declare-datatypes ({heads}) (({})))\n", bodies.join(") ("))
    };
    groups(reaches).into_iter().map(declaration).collect()
}

fn definitions(system: &System, model: &Model, symbols: &Symbols, indent: &str) -> String {
    let definition = |name: &str, parameters: &[Binder], body: &Term| {
        let mut printer = Printer::new(symbols, parameters);
        let head = format!("{name} ({}) {}", printer.binders.join(" "), symbols.sort(body.sort()));
        (head, printer.term(body))
    };
    let mut text = String::new();
    for group in model.groups() {
        let (heads, bodies): (Vec<_>, Vec<_>) = group
            .map(|id| (&symbols.functions[id], &model.functions[id]))
            .map(|(name, function)| definition(name, &function.parameters, &function.body))
            .unzip();
        let (heads, bodies) = (heads.join(") ("), bodies.join(" "));
        text += &format!("{indent}(define-funs-rec (({heads}))\n{indent}  ({bodies}))\n");
    }
    for (id, predicate) in system.predicates.iter_enumerated() {
        let (head, body) =
            definition(&symbols.predicates[id], &predicate.parameters, &model.formulas[id]);
        text += &format!("{indent}(define-fun {head}\n{indent}  {body})\n");
    }
    text
}

/// An equisatisfiable system with a predicate, a single query that comes last, and plain clauses.
fn strict(system: &System) -> System {
    let System { datatypes, mut predicates, clauses } = system.clone();
    let (mut rules, mut queries): (Vec<_>, Vec<_>) =
        clauses.into_iter().partition(|clause| clause.head.atom().is_some());
    if queries.len() != 1 || queries[0].body.is_empty() {
        let predicate = predicates.push(Predicate { name: "fail".into(), parameters: Vec::new() });
        let fail = Atom { predicate, arguments: Vec::new() };
        rules.extend(
            queries.drain(..).map(|query| Clause { head: Head::Atom(fail.clone()), ..query }),
        );
        let head = Head::False(CheckId::new(0));
        queries.push(Clause {
            variables: Vec::new(),
            body: vec![fail],
            constraint: true.into(),
            head,
        });
    }
    let clauses =
        rules.into_iter().chain(queries).map(|clause| plain(clause, &predicates.raw)).collect();
    System { datatypes, predicates, clauses }
}

/// The clause with at least one variable, only variables as arguments, and distinct ones in its head.
fn plain(mut clause: Clause, predicates: &[Predicate]) -> Clause {
    let Clause { variables, body, constraint, head } = &mut clause;
    let mut conjuncts = vec![constraint.clone()];
    let mut flatten = |atom: &mut Atom, distinct: bool| {
        let mut seen = VarSet::default();
        let parameters = &predicates[atom.predicate.index()].parameters;
        for (argument, parameter) in atom.arguments.iter_mut().zip(parameters) {
            if !argument.as_var().is_some_and(|var| seen.insert(var.clone()) || !distinct) {
                let variable = Term::var(variables.len() as u32, parameter.sort.clone());
                variables.push(parameter.clone());
                conjuncts.push(variable.equals(argument));
                *argument = variable;
            }
        }
    };
    body.iter_mut().for_each(|atom| flatten(atom, false));
    if let Head::Atom(atom) = head {
        flatten(atom, true);
    }
    *constraint = Term::and(conjuncts);
    if variables.is_empty() {
        variables.push(Binder::new("unused", Sort::Bool));
    }
    clause
}
