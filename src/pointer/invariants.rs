//! What a proof has found out, in words that could stand in the source.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_logic::blocks::Site;
use hornpipe_logic::heap::{Heap, Instance, Shape, ShapeId, Slot};
use hornpipe_logic::pointer::{Exit, ProcedureId, Program, Reduction, Syntax, Version};
use hornpipe_logic::{Op, Span, Term, Var, VarSet};
use itertools::Itertools;

use super::Prover;
use super::links::typed;

/// Something that the user did not have to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Discovery {
    /// What it is about, such as `loop in reverse`.
    pub subject: String,
    /// Where that is, if it is in the source.
    pub span: Option<Span>,
    /// Lines that could stand in the source.
    pub clauses: Vec<String>,
}

/// The new predicates, the summaries and invariants in the order of the source, and the lemmas.
pub(crate) fn discoveries(prover: &Prover, syntax: Syntax) -> Vec<Discovery> {
    let Ok(reduction) = prover.reduction() else { return Vec::new() };
    let mut vocabulary = Program {
        datatypes: reduction.program.datatypes.clone(),
        functions: reduction.program.functions.clone(),
        definitions: reduction.program.definitions.clone(),
        ..Program::default()
    };
    if let Some(contents) = prover.contents() {
        vocabulary.functions.clone_from(&contents.model.functions);
    }
    let writer = Writer { prover, reduction, vocabulary, syntax };
    let mut placed = BTreeMap::<_, Vec<String>>::new();
    for (id, version) in reduction.versions.iter_enumerated() {
        let source = &prover.program().procedures[version.source];
        // Of a procedure that has no proof there are only guesses.
        if prover.settle(&reduction.procedures[version.source], None).is_err() {
            continue;
        }
        let mut add = |span, subject, clauses: Vec<String>| {
            let known = placed.entry((span, subject)).or_default();
            if !clauses.is_empty() && !known.windows(clauses.len()).contains(&&clauses[..]) {
                known.extend(clauses);
            }
        };
        let is_entry = prover.program().entries.contains(&version.source);
        if version.contract.is_none() && !is_entry {
            add(source.span, source.name.to_string(), writer.summary(id, version));
        }
        for it in &source.loops {
            let cases = version.invariants.iter().filter(|case| case.source == it.head);
            let cases = cases.map(|case| (case.heap.clone(), Site::Loop(case.head))).collect_vec();
            let subject = match &it.owner {
                Some(owner) if is_entry || *owner == source.name => format!("loop in {owner}"),
                Some(owner) => format!("loop in {owner}, as part of {}", source.name),
                None => format!("loop in {}", source.name),
            };
            add(it.span, subject, writer.invariant(id, version, &cases));
        }
    }
    let placed =
        placed.into_iter().map(|((span, subject), clauses)| (subject, Some(span), clauses));
    let lemmas = prover.contents().map(|it| it.lemmas(&reduction.program.datatypes));
    let all = [("predicates".into(), None, writer.predicates())].into_iter().chain(placed);
    let all = all.chain([("lemmas".into(), None, lemmas.unwrap_or_default())]);
    let all = all.map(|(subject, span, clauses)| Discovery { subject, span, clauses });
    all.filter(|it| !it.clauses.is_empty()).collect()
}

struct Writer<'a> {
    prover: &'a Prover,
    reduction: &'a Reduction,
    /// What formulas refer to, with the functions that the contents add.
    vocabulary: Program,
    syntax: Syntax,
}

impl Writer<'_> {
    /// Each of `formulas`, which are over `variables`, as text, unless types rule it out.
    fn write(&self, formulas: Vec<Heap>, variables: &[Slot]) -> Vec<Option<String>> {
        let write = |heap: &Heap| {
            let (mut heap, mut variables) = (heap.clone(), variables.to_vec());
            if self.syntax == Syntax::Contract {
                heap = typed(&self.vocabulary.definitions, heap, &mut variables)?;
            }
            let all = formulas.iter().chain([&heap]).collect_vec();
            Some(self.vocabulary.printer(&self.renamed(&variables, &all), self.syntax).heap(&heap))
        };
        formulas.iter().map(write).collect()
    }

    /// `variables` under names such that those which are free in `formulas` keep theirs. In
    /// Cyclist's syntax, exactly the bound ones end in a prime.
    fn renamed(&self, variables: &[Slot], formulas: &[&Heap]) -> Vec<Slot> {
        let ids =
            |vars: VarSet| vars.into_iter().map(|var| var.id as usize).collect::<BTreeSet<_>>();
        let bound = ids(formulas.iter().flat_map(|heap| heap.exists.clone()).collect());
        let free = &ids(formulas.iter().flat_map(|heap| heap.vars()).collect()) - &bound;
        let mut taken = free.iter().map(|id| variables[*id].name.to_string()).collect_vec();
        let renamed = variables.iter().enumerate().map(|(id, slot)| {
            let name = &slot.name;
            let stem = name.trim_matches(['\'', '?']);
            let name = match self.syntax {
                Syntax::Cyclist if bound.contains(&id) => format!("{stem}'"),
                Syntax::Contract if bound.contains(&id) => {
                    let letters = ('a'..='z').map(String::from).filter(|it| !taken.contains(it));
                    let is_made_up =
                        stem.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
                    let own = Some(stem.to_owned()).filter(|it| !is_made_up && !taken.contains(it));
                    taken.push(
                        own.into_iter().chain(letters).next().unwrap_or_else(|| format!("v{id}")),
                    );
                    taken[taken.len() - 1].clone()
                }
                _ if !free.contains(&id) => format!("_{id}"),
                Syntax::Cyclist => stem.into(),
                Syntax::Contract => name.to_string(),
            };
            slot.renamed(name)
        });
        renamed.collect()
    }

    /// The definitions of the predicates that the proof made up and its formulas use.
    fn predicates(&self) -> Vec<String> {
        let shapes = &self.reduction.program.definitions.shapes;
        let formulas = self.reduction.versions.iter().flat_map(|version| {
            let invariants = version.invariants.iter().map(|it| &it.heap);
            invariants.chain([&version.requires]).chain(&version.ensures)
        });
        let mut used =
            formulas.flat_map(|heap| &heap.instances).map(|it| it.shape).unique().collect_vec();
        let mut next = 0;
        while let Some(&shape) = used.get(next) {
            let below = shapes[shape].rules.iter().flat_map(|rule| &rule.body.instances);
            used = used.into_iter().chain(below.map(|it| it.shape)).unique().collect();
            next += 1;
        }
        let is_new = |id: &ShapeId| *id >= self.prover.program().definitions.shapes.len();
        used.into_iter()
            .filter(is_new)
            .sorted()
            .flat_map(|id| self.predicate(id, &shapes[id]))
            .collect()
    }

    fn predicate(&self, id: ShapeId, shape: &Shape) -> Vec<String> {
        let arity = shape.parameters.len();
        let rules = shape.rules.iter().filter_map(|rule| {
            let slots = shape.parameters.iter().chain(&rule.locals).cloned().collect_vec();
            let vars = (0..).zip(&slots).map(|(id, slot)| Var { id, sort: slot.role.sort() });
            let (mut parameters, mut body) = (vars.collect_vec(), rule.body.clone());
            body.exists = parameters.split_off(arity);
            let arguments = parameters.into_iter().map(Term::from).collect();
            let head = Heap {
                instances: vec![Instance { shape: id, arguments, label: None }],
                ..Heap::default()
            };
            let (head, body) = self.write(vec![head, body], &slots).into_iter().collect_tuple()?;
            head.zip(body)
        });
        let rules = rules.collect_vec();
        if self.syntax == Syntax::Cyclist {
            let mut rules = rules.iter().map(|(head, body)| format!("{body} => {head}"));
            return vec![format!("{} {{ {} }}", shape.name, rules.join(" | "))];
        }
        let head = rules.first().map(|(head, _)| format!("predicate {head} ="));
        head.into_iter()
            .chain(self.disjunction("    ", rules.into_iter().map(|it| it.1).collect()))
            .collect()
    }

    /// The formulas that hold at some sites of procedure `id`, with what is known there of contents.
    fn cases(
        &self,
        id: ProcedureId,
        version: &Version,
        cases: &[(Heap, Site)],
    ) -> Vec<Option<String>> {
        let program = &self.reduction.program;
        let mut exits = 0;
        let formulas = cases.iter().map(|(heap, site)| {
            let is_exit = *site == Site::Exit(Exit::RETURN);
            let results = if is_exit { version.returned[exits].clone() } else { Vec::new() };
            exits += usize::from(is_exit);
            let contents =
                self.prover.contents().and_then(|it| it.formula(program, id, *site, &results));
            let mut heap = heap.clone();
            heap.pure.extend(contents);
            solved(heap)
        });
        let mut formulas = formulas.collect_vec();
        forget_idle_labels(&mut formulas);
        // A parameter of the heap-free procedure keeps the value that it had at the call.
        let mut slots = program.procedures[id].variables.clone();
        let source = &self.prover.program().procedures[version.source];
        let targets = source.commands.iter().flat_map(|command| command.action.targets());
        let is_in_loop = matches!(cases, [(_, Site::Loop(_)), ..]);
        for var in targets.filter(|var| is_in_loop && (var.id as usize) < source.arity).unique() {
            let slot = &mut slots[var.id as usize];
            slot.name = match self.syntax {
                Syntax::Cyclist => format!("{}0", slot.name).into(),
                Syntax::Contract => format!("old {}", slot.name).into(),
            };
        }
        self.write(formulas, &slots)
    }

    fn invariant(&self, id: ProcedureId, version: &Version, cases: &[(Heap, Site)]) -> Vec<String> {
        match (self.cases(id, version, cases).into_iter().flatten().collect_vec(), self.syntax) {
            (cases, _) if cases.is_empty() => Vec::new(),
            (cases, Syntax::Cyclist) => enclosed(self.disjunction("assert(", cases), ")"),
            (cases, Syntax::Contract) => self.disjunction("invariant ", cases),
        }
    }

    fn summary(&self, id: ProcedureId, version: &Version) -> Vec<String> {
        let ensures = version.ensures.iter().map(|heap| (heap.clone(), Site::Exit(Exit::RETURN)));
        let cases =
            [(version.requires.clone(), Site::Entry)].into_iter().chain(ensures).collect_vec();
        let mut requires = self.cases(id, version, &cases);
        let ensures = requires.split_off(1);
        let (words, end) = match self.syntax {
            Syntax::Cyclist => (["precondition: ", "postcondition: "], ";"),
            Syntax::Contract => (["requires ", "ensures "], ""),
        };
        let cases = [requires, ensures].map(|it| it.into_iter().flatten().collect());
        let clauses = words.into_iter().zip(cases);
        clauses.flat_map(|(word, cases)| enclosed(self.disjunction(word, cases), end)).collect()
    }

    /// A line for each case, of which the first starts with `word`.
    fn disjunction(&self, word: &str, cases: Vec<String>) -> Vec<String> {
        let cases = cases.into_iter().unique().collect_vec();
        let Some(last) = cases.len().checked_sub(1) else { return vec![format!("{word}false")] };
        let or = if self.syntax == Syntax::Cyclist { "\\/ " } else { "|| " };
        let line = |(position, case): (usize, &String)| {
            let start = if position == 0 { word.into() } else { format!("{or:>0$}", word.len()) };
            let reaches_on = position < last && case.starts_with("exists ");
            if reaches_on { format!("{start}({case})") } else { format!("{start}{case}") }
        };
        cases.iter().enumerate().map(line).collect()
    }
}

fn enclosed(mut lines: Vec<String>, end: &str) -> Vec<String> {
    lines.last_mut().into_iter().for_each(|last| *last += end);
    lines
}

/// `heap` without the bound variables that are only another name for a variable or a constant.
fn solved(mut heap: Heap) -> Heap {
    loop {
        heap.pure = Term::and(heap.pure).conjuncts().to_vec();
        let alias = heap.pure.iter().find_map(|fact| {
            let (Op::Eq, [a, b]) = fact.as_app()? else { return None };
            [(b, a), (a, b)].into_iter().find_map(|(name, value)| {
                let var = name.as_var().filter(|var| heap.exists.contains(var))?;
                (value.size() == 1).then(|| (var.clone(), value.clone()))
            })
        });
        let Some((var, value)) = alias else { break };
        heap = heap.map(|term| term.assign(&var, &value));
        heap.exists.retain(|it| *it != var);
    }
    let used = heap.vars();
    heap.exists.retain(|var| used.contains(var));
    heap
}

/// A label that occurs only once says nothing. Each formula binds its own.
fn forget_idle_labels(formulas: &mut [Heap]) {
    let uses = |heaps: &[Heap]| heaps.iter().flat_map(Heap::terms).flat_map(Term::vars).counts();
    let everywhere = uses(formulas);
    for heap in formulas {
        let here = uses(std::slice::from_ref(heap));
        let is_idle = |var| if heap.exists.contains(var) { &here } else { &everywhere }[var] == 1;
        let idle = here.keys().filter(|var| is_idle(*var)).collect_vec();
        for instance in &mut heap.instances {
            instance.label.take_if(|label| label.as_var().is_some_and(|var| idle.contains(&var)));
        }
    }
}
