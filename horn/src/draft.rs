//! A system in the course of being transformed, with the way back so far.

use std::sync::Arc;

use hornpipe_logic::{
    Atom, Binder, Clause, Datatypes, Head, Name, Predicate, PredicateId, System, Term, Var,
};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::formula::{Purpose, Reducer, Role};
use crate::way_back::{Definition, Origin, Supply, View, WayBack};

/// A clause and where it comes from.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) clause: Clause,
    pub(crate) origin: Arc<Origin>,
    /// How many applications of given clauses it stands for.
    pub(crate) steps: usize,
}

impl Rule {
    /// A clause with corresponding premises and conclusion.
    pub(crate) fn with(&self, clause: Clause) -> Rule {
        Rule { clause, origin: self.origin.clone(), steps: self.steps }
    }

    /// A measure of the work that it makes.
    pub(crate) fn size(&self) -> usize {
        let terms: usize = self.clause.terms().map(|term| term.size() as usize).sum();
        terms + 8 * self.clause.body.len() + 8
    }

    /// The rule with its constraint simplified, unless it says nothing.
    pub(crate) fn tidy(mut self, datatypes: &Datatypes) -> Option<Rule> {
        let Clause { variables, body, constraint, head } = &mut self.clause;
        let mut roles = vec![Role::Replaceable; variables.len()];
        for var in body.iter().flat_map(|atom| &atom.arguments).filter_map(Term::as_var) {
            roles[var.id as usize] = Role::Preferred;
        }
        let mut arguments =
            body.iter().chain(head.atom()).flat_map(|a| a.arguments.clone()).collect_vec();
        let constraint =
            Reducer::new(datatypes, Purpose::Constraint, roles).reduce(constraint, &mut arguments);
        let mut arguments = arguments.into_iter();
        let mut refill = |old: &Term| arguments.next().unwrap_or_else(|| old.clone());
        let body = body.iter().map(|atom| atom.map(&mut refill)).collect_vec();
        let head = head.map(refill);
        if constraint.as_bool() == Some(false)
            || head.atom().is_some_and(|atom| body.contains(atom))
        {
            return None;
        }
        let distinct = body.iter().unique().cloned().collect_vec();
        if distinct.len() < body.len() {
            let places =
                body.iter().filter_map(|atom| distinct.iter().position(|other| other == atom));
            self.origin =
                Arc::new(Origin::Composed(self.origin, places.map(Supply::Premise).collect()));
        }
        let name = |var: &Var| {
            variables.get(var.id as usize).map_or_else(|| "v".into(), |b| b.name.clone())
        };
        self.clause = Clause::close(&distinct, &constraint, &head, name).0;
        Some(self)
    }
}

/// The positions of the rules that conclude a predicate, and of those that use it.
#[derive(Clone, Default)]
pub(crate) struct Occurrences {
    pub(crate) heads: Vec<usize>,
    /// Each rule is listed once.
    pub(crate) bodies: Vec<usize>,
}

/// Predicates keep their numbers until the end. A pass that changes one introduces another.
pub(crate) struct Draft {
    pub(crate) rules: Vec<Rule>,
    pub(crate) back: WayBack,
    /// Whether each predicate is still without a definition.
    live: IndexVec<PredicateId, bool>,
    /// By how much inlining and splitting may still enlarge the rules.
    allowance: usize,
}

impl Draft {
    /// Starts from `system`, with each clause simplified by itself.
    pub(crate) fn new(system: &System) -> Draft {
        let rules = system.clauses.iter_enumerated().filter_map(|(id, clause)| {
            Rule { clause: clause.clone(), origin: Arc::new(Origin::Given(id)), steps: 1 }
                .tidy(&system.datatypes)
        });
        let rules = rules.collect_vec();
        let view = |p: &Predicate| {
            Some(View { guard: true.into(), arguments: Binder::vars(&p.parameters, 0) })
        };
        let back = WayBack {
            given: system.clone(),
            predicates: system.predicates.clone(),
            views: system.predicates.iter().map(view).collect(),
            definitions: Vec::new(),
            functions: IndexVec::new(),
            pairs: Vec::new(),
            kept: IndexVec::new(),
            origins: IndexVec::new(),
        };
        let allowance = rules.iter().map(Rule::size).sum::<usize>() / 2 + 1000;
        Draft { rules, back, live: index_vec![true; system.predicates.len()], allowance }
    }

    pub(crate) fn datatypes(&self) -> &Datatypes {
        &self.back.given.datatypes
    }

    pub(crate) fn parameters(&self, predicate: PredicateId) -> &[Binder] {
        &self.back.predicates[predicate].parameters
    }

    /// The predicates that no pass has removed.
    pub(crate) fn live(&self) -> Vec<PredicateId> {
        self.live.indices().filter(|id| self.live[*id]).collect()
    }

    /// A table with `value` for each predicate.
    pub(crate) fn table<T: Clone>(&self, value: T) -> IndexVec<PredicateId, T> {
        index_vec![value; self.live.len()]
    }

    pub(crate) fn occurrences(&self) -> IndexVec<PredicateId, Occurrences> {
        let mut table = self.table(Occurrences::default());
        for (position, Rule { clause, .. }) in self.rules.iter().enumerate() {
            if let Some(head) = clause.head.atom() {
                table[head.predicate].heads.push(position);
            }
            for atom in &clause.body {
                let bodies = &mut table[atom.predicate].bodies;
                if bodies.last() != Some(&position) {
                    bodies.push(position);
                }
            }
        }
        table
    }

    /// The live predicates in strongly connected components, each after those that it uses.
    pub(crate) fn bottom_up(&self) -> Vec<Vec<PredicateId>> {
        let mut graph = DiGraph::<PredicateId, ()>::new();
        let nodes: IndexVec<PredicateId, _> =
            self.live.indices().map(|id| graph.add_node(id)).collect();
        for Rule { clause, .. } in &self.rules {
            for (head, premise) in clause.head.atom().into_iter().cartesian_product(&clause.body) {
                graph.add_edge(nodes[head.predicate], nodes[premise.predicate], ());
            }
        }
        let components = tarjan_scc(&graph)
            .into_iter()
            .map(|nodes| nodes.iter().map(|node| graph[*node]).collect_vec());
        components.filter(|component| self.live[component[0]]).collect()
    }

    /// Whether rules of size `old` may give way to rules of size `new`, and if so, books that.
    pub(crate) fn afford(&mut self, old: usize, new: usize) -> bool {
        let growth = new.saturating_sub(old);
        let affordable = growth <= self.allowance.min(old / 2 + 60);
        if affordable {
            self.allowance -= growth;
        }
        affordable
    }

    /// Records the meaning of a predicate that the caller removes from the rules.
    pub(crate) fn define(&mut self, predicate: PredicateId, definition: Definition) {
        self.live[predicate] = false;
        self.back.definitions.push((predicate, definition));
    }

    /// Adds a predicate whose facts no derivation can be rebuilt from.
    pub(crate) fn declare(&mut self, name: Name, parameters: Vec<Binder>) -> PredicateId {
        self.live.push(true);
        self.back.views.push(None);
        self.back.predicates.push(Predicate { name, parameters })
    }

    /// Adds a predicate for the facts of `old` that satisfy `guard`. Its parameters are named
    /// terms over those of `old`. Returns the clause that gives those facts back.
    pub(crate) fn derive(
        &mut self,
        old: PredicateId,
        guard: Term,
        parameters: Vec<(Name, Term)>,
    ) -> Clause {
        let Predicate { name, parameters: variables } = self.back.predicates[old].clone();
        let binders =
            parameters.iter().map(|(name, term)| Binder::new(name.clone(), term.sort().clone()));
        let predicate = self.declare(name, binders.collect());
        let atom =
            Atom { predicate, arguments: parameters.into_iter().map(|(_, term)| term).collect() };
        self.back.views[predicate] = self.back.views[old].as_ref().map(|view| View {
            guard: Term::and([view.guard.clone(), guard.instantiate(&view.arguments)]),
            arguments: atom.map(|term| term.instantiate(&view.arguments)).arguments,
        });
        let head = Head::Atom(Atom { predicate: old, arguments: Binder::vars(&variables, 0) });
        Clause { variables, body: vec![atom], constraint: guard, head }
    }

    /// The parameters of `predicate` at the positions that `keep` accepts, as `derive` takes them.
    pub(crate) fn select(
        &self,
        predicate: PredicateId,
        keep: impl Fn(usize) -> bool,
    ) -> Vec<(Name, Term)> {
        let kept =
            self.parameters(predicate).iter().enumerate().filter(|(position, _)| keep(*position));
        kept.map(|(id, binder)| (binder.name.clone(), Term::var(id as u32, binder.sort.clone())))
            .collect()
    }

    /// Replaces predicates by others, given for each a clause from [`Draft::derive`]. Its guard
    /// must hold of every derivable fact.
    pub(crate) fn replace(&mut self, replacements: Vec<Clause>) -> bool {
        let mut table = self.table(None);
        for clause in &replacements {
            if let Some(old) = clause.head.atom() {
                table[old.predicate] = Some(clause);
            }
        }
        let replaced = |atom: &Atom| match table[atom.predicate] {
            Some(by) => by.body[0].map(|term| term.instantiate(&atom.arguments)),
            None => atom.clone(),
        };
        self.rewrite(|clause| {
            clause.atoms().find(|atom| table[atom.predicate].is_some())?;
            let guard =
                |atom: &Atom| Some(table[atom.predicate]?.constraint.instantiate(&atom.arguments));
            let guards = clause.body.iter().filter_map(guard);
            Some(Clause {
                variables: clause.variables.clone(),
                body: clause.body.iter().map(replaced).collect(),
                constraint: Term::and(guards.chain([clause.constraint.clone()])),
                head: clause
                    .head
                    .atom()
                    .map_or(clause.head.clone(), |atom| Head::Atom(replaced(atom))),
            })
        });
        for (old, clause) in table.into_iter_enumerated() {
            if let Some(clause) = clause {
                self.define(old, Definition::Strongest(vec![clause.clone()]));
            }
        }
        !replacements.is_empty()
    }

    /// Gives each predicate a successor, in which each parameter gives way to its `components`.
    /// The caller rewrites the rules. Returns the successors.
    pub(crate) fn refine(
        &mut self,
        components: impl Fn(&Name, &Term) -> Vec<(Name, Term)>,
    ) -> IndexVec<PredicateId, PredicateId> {
        let mut successors = self.table(PredicateId::new(0));
        for id in self.live() {
            let parameters = self.select(id, |_| true);
            let parameters = parameters.iter().flat_map(|(name, term)| components(name, term));
            let clause = self.derive(id, true.into(), parameters.collect());
            successors[id] = clause.body[0].predicate;
            self.define(id, Definition::Strongest(vec![clause]));
        }
        successors
    }

    /// Replaces each rule for which there is an entry, and tells whether there was any.
    pub(crate) fn splice(&mut self, replacements: Vec<Option<Vec<Rule>>>) -> bool {
        if replacements.iter().all(Option::is_none) {
            return false;
        }
        let rules = std::mem::take(&mut self.rules).into_iter().zip(replacements);
        self.rules = rules.flat_map(|(rule, by)| by.unwrap_or_else(|| vec![rule])).collect();
        true
    }

    /// Replaces each clause for which `change` has a result, and tidies it.
    pub(crate) fn rewrite(&mut self, mut change: impl FnMut(&Clause) -> Option<Clause>) {
        let rewritten =
            std::mem::take(&mut self.rules).into_iter().filter_map(|rule| {
                match change(&rule.clause) {
                    Some(clause) => rule.with(clause).tidy(self.datatypes()),
                    None => Some(rule),
                }
            });
        self.rules = rewritten.collect();
    }

    /// The resulting system, with the live predicates numbered from zero.
    pub(crate) fn finish(self) -> (System, WayBack) {
        let kept: IndexVec<PredicateId, _> = self.live().into();
        let mut numbers = self.table(PredicateId::new(0));
        kept.iter_enumerated().for_each(|(number, id)| numbers[*id] = number);
        let mut system = System {
            datatypes: self.datatypes().clone(),
            predicates: kept.iter().map(|id| self.back.predicates[*id].clone()).collect(),
            clauses: IndexVec::new(),
        };
        let mut back = WayBack { kept, ..self.back };
        for Rule { mut clause, origin, .. } in self.rules {
            let head = clause.head.clone();
            clause.atoms_mut().for_each(|atom| atom.predicate = numbers[atom.predicate]);
            system.clauses.push(clause);
            back.origins.push((origin, head));
        }
        (system, back)
    }
}
