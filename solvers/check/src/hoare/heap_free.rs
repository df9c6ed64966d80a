//! Writes what derivations leave as a program without a heap, after Magill and others (POPL 2010).
//!
//! A triple becomes a procedure, and a node a point of it. A new variable of a state is chosen
//! freely, and what is then assumed of it is a branch that only the true values need pass.
//!
//! | in the proof | in the program |
//! |---|---|
//! | a content in a node | a variable, assigned at each link |
//! | a ghost, or a content of `requires` | a further parameter |
//! | a content of `ensures` | a further result |
//! | unfolding, and what a callee or a lemma ensures | choose, then assume |
//! | what a fold, a lemma, a call or a return needs | a branch to a failure |
//! | a cell that is not there | a failure |
//! | what the induction for a lemma needs | one more entry, without loops |
//! | events, assertions, arithmetic | the same |
//!
//! Every run of the source has a counterpart there, up to the first failure that the proof added.

use hornpipe_logic::heap::{Heap, Role, Slot, nil};
use hornpipe_logic::pointer::{
    Action, Assertion, Call, Command, Contract, Exit, History, Invariant, Loop, NodeId, Operation,
    Point, Procedure, ProcedureId, Program, Triple, TripleId, Version,
};
use hornpipe_logic::{CheckId, Sort, Span, Term, Var};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::follow::{Case, End, Residue};
use super::rules::roles;
use super::standing::Graph;

/// `vocabulary` with a procedure for each triple, given the body of each node.
pub(super) fn translate(
    graph: &Graph,
    bodies: &[Option<Case>],
    mut vocabulary: Program,
) -> (Program, IndexVec<ProcedureId, Version>) {
    let mut versions = IndexVec::new();
    for (id, triple) in graph.certificate.triples.iter_enumerated() {
        let (procedure, version) = Writer::new(graph, id).write(bodies);
        let source = &graph.program.procedures[triple.procedure];
        let is_entry = graph.program.entries.contains(&triple.procedure)
            && *triple == Triple::of_entry(triple.procedure, source);
        let id = vocabulary.procedures.push(procedure);
        vocabulary.entries.extend(is_entry.then_some(id));
        versions.push(version);
    }
    if let Some(lemmas) = lemmas(graph) {
        vocabulary.entries.push(vocabulary.procedures.push(lemmas));
    }
    (vocabulary, versions)
}

/// A procedure that fails if a lemma does not get what it owes.
fn lemmas(graph: &Graph) -> Option<Procedure> {
    let mut vars = hornpipe_logic::VarSet::default();
    let failure = Point::new(1);
    let cases = graph.debts.iter().flatten().map(|debt| {
        let owed = Term::and(debt.owed.iter().cloned());
        let broken = Term::and(debt.assumed.iter().cloned().chain([owed.not()]));
        broken.collect_vars(&mut vars);
        let renamed = |var: &Var| Some(Term::var(vars.get_index_of(var)? as u32, var.sort.clone()));
        (broken.substitute(&renamed), failure)
    });
    let cases = Some(cases.collect_vec()).filter(|cases| !cases.is_empty())?;
    let role = |var: &Var| match var.sort {
        Sort::Bool => Role::Boolean,
        Sort::Data(datatype) => Role::Data(datatype),
        _ => Role::Number,
    };
    let (span, actions) =
        (Span::default(), [Action::Branch(cases), Action::Fail(graph.check_of_lemmas())]);
    Some(Procedure {
        name: "lemmas".into(),
        span,
        variables: vars.iter().map(|var| Slot::new("v", role(var))).collect(),
        arity: vars.len(),
        exits: index_vec![Vec::new()],
        commands: actions.into_iter().map(|action| Command { action, span }).collect(),
        loops: Vec::new(),
        contracts: Vec::new(),
        termination: None,
        temporal: None,
    })
}

/// The role of each variable of a state, and the variable that stands for it once one does.
type Scope = Vec<(Role, Option<Var>)>;

/// What an exit passes.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    /// A result of the source.
    Result(usize),
    /// The position of the case.
    Case,
    /// A bound variable of one case.
    Ghost(usize, usize),
}

struct Writer<'a> {
    graph: &'a Graph<'a>,
    id: TripleId,
    variables: Vec<Slot>,
    commands: IndexVec<Point, Command>,
    /// The variable for each fixed one.
    fixed: Vec<Var>,
    /// Assertions share the variables that have one name and role; the number tells repeats apart.
    named: FxHashMap<(Slot, usize), Var>,
    points: FxHashMap<NodeId, Point>,
    /// The command that is written next.
    next: Point,
    span: Span,
}

impl<'a> Writer<'a> {
    fn new(graph: &'a Graph, id: TripleId) -> Self {
        let (variables, commands, fixed, named, points, span) = Default::default();
        Writer { graph, id, variables, commands, fixed, named, points, next: Point::START, span }
    }

    /// Whether values with `role` are carried from node to node.
    fn keeps(&self, role: Role) -> bool {
        match role {
            Role::Location => false,
            Role::Label => !self.graph.undescended.is_empty(),
            _ => true,
        }
    }

    /// The positions of the fixed variables of `triple` that are parameters.
    fn parameters(&self, triple: &Triple) -> Vec<usize> {
        let arity = self.graph.program.procedures[triple.procedure].arity;
        (0..triple.fixed.len())
            .filter(|it| *it < arity || self.keeps(triple.fixed[*it].role))
            .collect()
    }

    fn passed(&self, triple: &Triple, exit: Exit) -> Vec<(Passed, Role)> {
        let results = &self.graph.program.procedures[triple.procedure].exits[exit];
        let cases = &triple.ensures[exit];
        let ghosts = cases.iter().enumerate().flat_map(|(case, assertion)| {
            let bound = roles(&assertion.bound).enumerate().skip(results.len());
            bound.map(move |(index, role)| (Passed::Ghost(case, index), role))
        });
        let results = roles(results).enumerate().map(|(index, role)| (Passed::Result(index), role));
        let selector = (cases.len() > 1).then_some((Passed::Case, Role::Number));
        results.chain(selector).chain(ghosts.filter(|(_, role)| self.keeps(*role))).collect()
    }

    fn variable(&mut self, slot: Slot) -> Var {
        let var = Var { id: self.variables.len() as u32, sort: slot.role.sort() };
        self.variables.push(slot);
        var
    }

    /// The variables for the fixed ones, and then for those that `assertion` binds.
    fn variables_of(&mut self, assertion: &Assertion) -> Vec<Var> {
        let mut vars = self.fixed.clone();
        for (index, slot) in assertion.bound.iter().enumerate() {
            let key =
                (slot.clone(), assertion.bound[..index].iter().filter(|it| *it == slot).count());
            let var = self.named.get(&key).cloned().unwrap_or_else(|| self.variable(slot.clone()));
            self.named.insert(key, var.clone());
            vars.push(var);
        }
        vars
    }

    /// `assertion` over the variables of the procedure, of which the first `shown` are not hidden.
    fn display(&mut self, assertion: &Assertion, shown: usize) -> Heap {
        let vars = self.variables_of(assertion);
        let terms = vars.iter().cloned().map(Term::from).collect_vec();
        let exists = vars[self.fixed.len() + shown..].to_vec();
        Heap { exists, ..assertion.heap.map(|term| term.instantiate(&terms)) }
    }

    fn reserve(&mut self) -> Point {
        self.commands.push(Command { action: Action::Branch(Vec::new()), span: self.span })
    }

    fn finish(&mut self, action: Action) {
        self.commands[self.next] = Command { action, span: self.span };
    }

    fn then(&mut self, action: impl FnOnce(Point) -> Action) {
        let next = self.reserve();
        self.finish(action(next));
        self.next = next;
    }

    fn write(mut self, bodies: &[Option<Case>]) -> (Procedure, Version) {
        let Graph { program, certificate, undescended, .. } = self.graph;
        let triple = &certificate.triples[self.id];
        let source = &program.procedures[triple.procedure];
        let parameters = self.parameters(triple);
        let order = parameters.iter().copied().chain(0..triple.fixed.len()).unique();
        let fixed = order.map(|it| (it, self.variable(triple.fixed[it].clone())));
        self.fixed = fixed.sorted().map(|(_, var)| var).collect();
        let nodes = certificate.nodes.iter_enumerated().filter(|(_, it)| it.triple == self.id);
        let nodes = nodes.sorted_by_key(|(id, _)| *id != self.graph.starts[self.id]).collect_vec();
        self.points = nodes.iter().map(|(id, _)| (*id, self.reserve())).collect();
        let left = |check: Option<CheckId>| check.filter(|it| undescended.contains(it));
        let (mut loops, mut invariants) = (Vec::new(), Vec::new());
        for (id, node) in nodes {
            let head = self.points[&id];
            for it in source.loops.iter().filter(|it| it.head == node.point) {
                loops.push(Loop { head, termination: left(it.termination), ..it.clone() });
                let heap = self.display(&node.assertion, node.holders.len());
                invariants.push(Invariant { source: node.point, head, heap });
            }
            let slots = roles(&triple.fixed).chain(roles(&node.assertion.bound));
            let vars = slots.zip(self.variables_of(&node.assertion));
            let scope = vars.map(|(role, var)| (role, self.keeps(role).then_some(var))).collect();
            (self.next, self.span) = (head, source.commands[node.point].span);
            bodies[id.index()].iter().for_each(|body| self.case(body, Vec::clone(&scope)));
        }
        let version = self.version(triple, source, invariants);
        let exits: IndexVec<Exit, Vec<Slot>> = (source.exits.indices())
            .map(|exit| self.passed(triple, exit).iter().map(|it| Slot::new("r", it.1)).collect())
            .collect();
        let contracts = triple.contract.map(|_| Contract {
            requires: vec![Heap::default()],
            results: exits[0].iter().map(|slot| self.variable(slot.clone())).collect(),
            ensures: vec![Heap::default()],
            broken: self.graph.check_of(self.id, None),
            leak: None,
        });
        let temporal = source.temporal.as_ref().map(|clauses| {
            let named = triple.contract.map(|it| Triple::named(source, it)).unwrap_or_default();
            // A ghost that the triple does not fix must not pass for one of the parameters.
            clauses.substitute(&|var| match named.get_index_of(var) {
                _ if (var.id as usize) < source.arity => None,
                Some(position) => Some(self.fixed[position].clone().into()),
                None => Some(Term::var(self.variables.len() as u32 + var.id, var.sort.clone())),
            })
        });
        let procedure = Procedure {
            name: source.name.clone(),
            span: source.span,
            variables: self.variables,
            arity: parameters.len(),
            exits,
            commands: self.commands,
            loops,
            contracts: contracts.into_iter().collect(),
            termination: left(source.termination),
            temporal,
        };
        (procedure, version)
    }

    fn version(
        &mut self,
        triple: &Triple,
        source: &Procedure,
        invariants: Vec<Invariant>,
    ) -> Version {
        let (count, returns) = (source.exits[Exit::RETURN].len(), &triple.ensures[Exit::RETURN]);
        let results =
            returns.first().map(|it| self.variables_of(it)[self.fixed.len()..][..count].to_vec());
        Version {
            source: triple.procedure,
            contract: triple.contract.map(|(index, _)| index),
            requires: self
                .display(&Assertion { bound: Vec::new(), heap: triple.requires.clone() }, 0),
            results: results.unwrap_or_default(),
            ensures: returns.iter().map(|case| self.display(case, count)).collect(),
            returned: returns
                .iter()
                .enumerate()
                .map(|(case, assertion)| {
                    let vars = self.variables_of(assertion).split_off(self.fixed.len());
                    self.passing((Exit::RETURN, case), |_, index| vars[index].clone().into())
                })
                .collect(),
            invariants,
        }
    }

    /// `term` over the variables of the procedure. Those that it is the first to mention are chosen.
    fn term(&mut self, term: &Term, scope: &mut Scope) -> Term {
        let mut chosen = Vec::new();
        for var in term.vars() {
            if let (role, unset @ None) = &mut scope[var.id as usize] {
                chosen.push(unset.insert(self.variable(Slot::new("v", *role))).clone());
            }
        }
        if !chosen.is_empty() {
            self.then(|next| Action::Do(Operation::Choose(chosen), next));
        }
        term.substitute(&|var| scope[var.id as usize].1.clone().map(Term::from))
    }

    fn case(&mut self, case: &Case, mut scope: Scope) {
        scope.extend(case.roles.iter().map(|role| (*role, None)));
        self.assume(case, scope);
    }

    fn assume(&mut self, case: &Case, mut scope: Scope) {
        let is_label = |var: &Var| scope[var.id as usize].0 == Role::Label;
        let matters = |fact: &&Term| self.keeps(Role::Label) || !fact.vars().iter().any(is_label);
        let assumed = Term::and(case.assumed.iter().filter(matters).cloned());
        if assumed.as_bool() != Some(true) {
            let assumed = self.term(&assumed, &mut scope);
            self.then(|next| Action::Branch(vec![(assumed, next)]));
        }
        self.residue(&case.rest, scope);
    }

    /// Branches on `conditions`, and gives the point for each.
    fn branch(&mut self, conditions: Vec<Term>) -> Vec<Point> {
        if matches!(&conditions[..], [only] if only.as_bool() == Some(true)) {
            return vec![self.next];
        }
        let points = conditions.iter().map(|_| self.reserve()).collect_vec();
        self.finish(Action::Branch(conditions.into_iter().zip(points.iter().copied()).collect()));
        points
    }

    fn cases(&mut self, cases: &[Case], scope: Scope) {
        let points = self.branch(vec![true.into(); cases.len()]);
        for ((case, point), scope) in
            cases.iter().zip(points).zip(std::iter::repeat_n(scope, cases.len()))
        {
            self.next = point;
            self.case(case, scope);
        }
    }

    fn residue(&mut self, Residue { span, owed, end }: &Residue, mut scope: Scope) {
        self.span = *span;
        if let Some((owed, blamed)) = owed {
            let owed = self.term(owed, &mut scope);
            let points = self.branch(vec![owed.not(), owed]);
            self.next = points[0];
            self.finish(Action::Fail(self.graph.check_of(self.id, *blamed)));
            self.next = points[1];
        }
        match end {
            End::Cases(cases) => self.cases(cases, scope),
            End::Emit(event, cases) => {
                self.then(|next| Action::Do(Operation::Emit(event.clone()), next));
                self.cases(cases, scope);
            }
            End::Call(callee, history, values, cases) => {
                self.call((*callee, history), values, cases, scope)
            }
            End::Link(node, values) => {
                let assertion = &self.graph.certificate.nodes[*node].assertion;
                let vars = self.variables_of(assertion).split_off(self.fixed.len());
                let mut pairs = Vec::new();
                for ((var, value), role) in
                    vars.into_iter().zip(values).zip(roles(&assertion.bound))
                {
                    pairs.extend(self.keeps(role).then(|| (var, self.term(value, &mut scope))));
                }
                self.finish(Action::Do(Operation::Assign(pairs), self.points[node]));
            }
            End::Leave(way, values) => {
                let values =
                    self.passing(*way, |this, index| this.term(&values[index], &mut scope));
                self.finish(Action::Leave(way.0, values));
            }
            End::Stop => self.finish(Action::Stop),
            End::Raise(check) => self.finish(Action::Fail(*check)),
            End::Fail(blamed) => self.finish(Action::Fail(self.graph.check_of(self.id, *blamed))),
        }
    }

    /// What an exit passes in one of its cases, given the `value` of each bound variable.
    fn passing(
        &mut self,
        (exit, case): (Exit, usize),
        mut value: impl FnMut(&mut Self, usize) -> Term,
    ) -> Vec<Term> {
        let passed = self.passed(&self.graph.certificate.triples[self.id], exit);
        let values = passed.into_iter().map(|(what, role)| match what {
            Passed::Result(index) => value(self, index),
            Passed::Ghost(of, index) if of == case => value(self, index),
            Passed::Case => Term::int(case),
            Passed::Ghost(..) if role.sort() == Sort::Int => nil(),
            Passed::Ghost(..) => self.variable(Slot::new("unused", role)).into(),
        });
        values.collect()
    }

    fn call(
        &mut self,
        (id, history): (TripleId, &History),
        values: &[Term],
        cases: &[((Exit, usize), Case)],
        mut scope: Scope,
    ) {
        let callee = &self.graph.certificate.triples[id];
        let arguments = self
            .parameters(callee)
            .into_iter()
            .map(|it| self.term(&values[it], &mut scope))
            .collect();
        let (at, span, mut resumptions) = (self.next, self.span, IndexVec::new());
        for exit in callee.ensures.indices() {
            let passed = self.passed(callee, exit);
            let vars = passed.iter().map(|it| self.variable(Slot::new("v", it.1))).collect_vec();
            let var_of = |what| Some(vars[passed.iter().position(|it| it.0 == what)?].clone());
            let cases = cases.iter().filter(|(way, _)| way.0 == exit).collect_vec();
            let is_it = |index: usize| {
                var_of(Passed::Case)
                    .map_or(true.into(), |it| Term::from(it).equals(&Term::int(index)))
            };
            self.next = self.reserve();
            resumptions.push((vars.clone(), self.next));
            let points = self.branch(cases.iter().map(|(way, _)| is_it(way.1)).collect());
            for (((_, which), case), point) in cases.into_iter().zip(points) {
                let own = case.roles.iter().enumerate().map(|(index, role)| {
                    let var =
                        var_of(Passed::Result(index)).or(var_of(Passed::Ghost(*which, index)));
                    (*role, var.filter(|_| self.keeps(*role)))
                });
                let scope = scope.iter().cloned().chain(own).collect();
                self.next = point;
                self.assume(case, scope);
            }
        }
        let call = Call {
            procedure: ProcedureId::new(id.index()),
            arguments,
            resumptions,
            requires: None,
            history: history.clone(),
        };
        self.commands[at] = Command { action: Action::Call(call), span };
    }
}
