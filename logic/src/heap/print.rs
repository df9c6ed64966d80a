//! Formulas and proofs as text, in Cyclist's notation.

use index_vec::IndexSlice;
use itertools::Itertools;

use super::{Certificate, Definitions, Entailment, Heap, Role, Sequent, Slot, Step, Tactic, nil};
use crate::{Datatypes, Notation, Op, Proof, Term};

impl Definitions {
    /// `heap`, in which variable number `i` is `variables[i]`.
    pub fn show(&self, heap: &Heap, variables: &[Slot]) -> String {
        let names = variables.iter().map(|slot| slot.name.to_string()).collect_vec();
        let functions = IndexSlice::new(&[]);
        let notation = Notation { variables: &names, datatypes: &Datatypes::new(), functions };
        let value = |term: &Term, role: Role| match role {
            Role::Location if *term == nil() => "nil".into(),
            _ => notation.show(term),
        };
        let values = |terms: &[Term], slots: &[Slot]| {
            terms.iter().zip(slots).map(|(term, slot)| value(term, slot.role)).join(",")
        };
        let is_location = |term: &Term| {
            term.as_var().is_some_and(|it| variables[it.id as usize].role == Role::Location)
        };
        let fact = |fact: &Term| {
            let (sign, atom) = match fact.as_app() {
                Some((Op::Not, [atom])) => ("!=", atom),
                _ => ("=", fact),
            };
            match atom.as_app() {
                Some((Op::Eq, sides)) if sides.iter().any(is_location) => {
                    sides.iter().map(|side| value(side, Role::Location)).join(sign)
                }
                _ => format!("({})", notation.show(fact)),
            }
        };
        let cells = heap.cells.iter().map(|cell| {
            let fields = values(&cell.fields, &self.records[cell.record].fields);
            format!("{}->{fields}", value(&cell.address, Role::Location))
        });
        let instances = heap.instances.iter().map(|instance| {
            let shape = &self.shapes[instance.shape];
            let label = instance.label.iter().map(|it| format!("[{}]", notation.show(it))).join("");
            format!("{}{label}({})", shape.name, values(&instance.arguments, &shape.parameters))
        });
        let atoms = heap.pure.iter().map(fact).chain(cells).chain(instances).join(" * ");
        if atoms.is_empty() { "emp".into() } else { atoms }
    }

    /// `sequent`, with `names` for its first variables and new names for the others.
    pub(super) fn show_sequent(&self, sequent: &Sequent, names: &[Slot]) -> String {
        let slots = sequent.slots(names);
        let outside = sequent.outside.iter().filter_map(Term::as_var);
        let outside =
            outside.map(|var| format!(" * outside({})", slots[var.id as usize].name)).join("");
        let right = sequent.right.iter().map(|case| self.show(case, &slots)).join(" \\/ ");
        let right = if right.is_empty() { "false" } else { &right };
        format!("{}{outside} |- {right}", self.show(&sequent.left, &slots))
    }
}

impl Sequent {
    /// Its variables, with `names` for the first ones and new names for the others.
    pub fn slots(&self, names: &[Slot]) -> Vec<Slot> {
        let slot = |(id, role): (usize, &Role)| {
            let letter = match role {
                Role::Location => 'x',
                Role::Number => 'n',
                Role::Label => 'a',
                Role::Boolean => 'b',
                Role::Data(_) | Role::Holder(..) => 's',
            };
            let prime = if id < self.free.len() { "" } else { "'" };
            names
                .get(id)
                .cloned()
                .unwrap_or_else(|| Slot::new(format!("{letter}{id}{prime}"), *role))
        };
        self.free.iter().chain(&self.bound).enumerate().map(slot).collect()
    }
}

impl Tactic {
    /// The kind of each of its steps.
    fn collect_names(&self, definitions: &Definitions, names: &mut Vec<String>) {
        let name = match &self.step {
            Step::Absurd => "absurd".into(),
            Step::Unfold(index) => format!("unfold instance {}", index + 1),
            Step::Cases(_) | Step::Split(_) => "cases".into(),
            Step::Measure(_) | Step::Choose(..) => "choose".into(),
            Step::Fold { shape, .. } => format!("fold {}", definitions.shapes[*shape].name),
            Step::Apply { .. } => "use premise".into(),
            Step::Close { .. } => "match".into(),
        };
        names.push(name);
        self.then.iter().for_each(|rest| rest.collect_names(definitions, names));
    }
}

impl Certificate {
    /// The proof of each case of the left side of `goal`, as text.
    pub fn show(&self, goal: &Entailment) -> Vec<Proof<String, String>> {
        let show = |proof: &super::SequentProof| {
            let mut names = &goal.variables[..];
            proof.map(|sequent, tactic| {
                let mut steps = Vec::new();
                match tactic {
                    Some(tactic) => tactic.collect_names(&goal.definitions, &mut steps),
                    None => steps.push("absurd".into()),
                }
                (
                    goal.definitions.show_sequent(sequent, std::mem::take(&mut names)),
                    steps.iter().unique().join(", "),
                )
            })
        };
        self.proofs.iter().map(show).collect()
    }
}
