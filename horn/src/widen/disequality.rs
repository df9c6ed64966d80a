//! Recognises predicates that spell out the disequality of a datatype, constructor by constructor.

use hornpipe_logic::{Atom, Binder, Clause, ConstructorId, Head, Op, PredicateId, Sort, Term};
use index_vec::IndexVec;
use itertools::Itertools;

use crate::draft::Draft;

use crate::way_back::Definition;

fn differ(atom: &Atom) -> Term {
    atom.arguments[0].equals(&atom.arguments[1]).not()
}

/// The clause with the premises of the chosen predicates turned into disequalities.
fn interpret(clause: &Clause, chosen: &IndexVec<PredicateId, bool>) -> Clause {
    let (interpreted, body): (Vec<_>, Vec<_>) =
        clause.body.iter().cloned().partition(|atom| chosen[atom.predicate]);
    let constraint = Term::and(interpreted.iter().map(differ).chain([clause.constraint.clone()]));
    Clause { body, constraint, ..clause.clone() }
}

impl Draft {
    /// Replaces predicates by disequality where that satisfies their rules.
    pub(super) fn interpret_disequalities(&mut self) -> bool {
        let occurrences = self.occurrences();
        let rules =
            |id: PredicateId| occurrences[id].heads.iter().map(|place| &self.rules[*place].clause);
        let mut chosen = self.table(false);
        self.live()
            .into_iter()
            .for_each(|id| chosen[id] = self.separates_constructors(id, rules(id)));
        let holds = |id: PredicateId, chosen: &IndexVec<PredicateId, bool>| {
            let meaning = |atom: &Atom| chosen[atom.predicate].then(|| differ(atom));
            rules(id).all(|rule| self.plainly_holds(rule, meaning, &IndexVec::new()))
        };
        while let Some(wrong) = chosen.indices().find(|id| chosen[*id] && !holds(*id, &chosen)) {
            chosen[wrong] = false;
        }
        self.rules
            .retain(|rule| rule.clause.head.atom().is_none_or(|atom| !chosen[atom.predicate]));
        self.rewrite(|clause| {
            clause.body.iter().any(|a| chosen[a.predicate]).then(|| interpret(clause, &chosen))
        });
        for predicate in chosen.indices().filter(|id| chosen[*id]) {
            let variables = self.parameters(predicate).to_vec();
            let atom = Atom { predicate, arguments: Binder::vars(&variables, 0) };
            let clause = Clause {
                variables,
                body: Vec::new(),
                constraint: differ(&atom),
                head: Head::Atom(atom),
            };
            self.define(predicate, Definition::Strongest(vec![clause]));
        }
        chosen.iter().contains(&true)
    }

    /// Whether the predicate has a fact for any two constructors, as an order has not.
    fn separates_constructors<'a>(
        &self,
        id: PredicateId,
        rules: impl Iterator<Item = &'a Clause>,
    ) -> bool {
        let [Binder { sort: sort @ Sort::Data(datatype), .. }, other] = self.parameters(id) else {
            return false;
        };
        let top = |term: &Term| match term.as_app()? {
            (Op::Construct(constructor), _) => Some(*constructor),
            _ => None,
        };
        let facts =
            rules.filter(|clause| clause.body.is_empty()).filter_map(|clause| clause.head.atom());
        let separated =
            facts.filter_map(|atom| top(&atom.arguments[0]).zip(top(&atom.arguments[1])));
        let count = ConstructorId::all(*datatype, self.datatypes()).count();
        *sort == other.sort
            && separated.filter(|(a, b)| a != b).unique().count() == count * (count - 1)
    }
}
