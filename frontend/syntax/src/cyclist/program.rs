//! Gives `.wl` and `.wl2` programs their meaning in the pointer language.

use std::collections::BTreeSet;

use hornpipe_core::{Check, CheckKind};
use hornpipe_logic::heap::{Heap, RecordId};
use hornpipe_logic::pointer::{self, Contract, ProcedureId};
use hornpipe_logic::{CheckId, Diagnostic, Span, cycles};
use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};
use rustc_hash::FxBuildHasher;

use super::ast::{self, Clause, Word};
use super::commands::{Body, Ending};
use super::separation::{Lowering, free_names};
use super::{Library, Result, reject};

/// What is asked of a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The one procedure to start from, in place of all.
    pub entry: Option<String>,
    /// Whether loops and recursive procedures have checks that they end.
    pub termination: bool,
}

/// A program in the pointer language.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The program. A while program is its last procedure, `main`.
    pub program: pointer::Program,
    /// The places that can fail. A while program has no postcondition, so the check of its
    /// contract is numbered after these.
    pub checks: IndexVec<CheckId, Check>,
    /// The checks of the procedures that no run enters.
    pub unused: BTreeSet<CheckId>,
}

/// What the procedures of a file share.
pub(super) struct Unit<'a> {
    pub(super) formulas: Lowering<'a>,
    pub(super) fields: IndexMap<&'a str, (), FxBuildHasher>,
    /// The kind of cell that `new` makes, which has every field.
    pub(super) record: RecordId,
    pub(super) procedures: IndexMap<&'a str, &'a ast::Procedure<'a>, FxBuildHasher>,
    termination: bool,
    checks: IndexVec<CheckId, Check>,
}

pub(super) fn compile(
    library: &Library,
    file: &ast::Program,
    options: &Options,
) -> Result<Compiled> {
    let mut unit = Unit::new(library, file, options)?;
    let mut procedures = IndexVec::<ProcedureId, _>::new();
    for procedure in &file.procedures {
        procedures.push(unit.procedure(procedure)?);
    }
    let mut calls = DiGraphMap::<_, (), FxBuildHasher>::default();
    for (caller, procedure) in procedures.iter_enumerated() {
        calls.add_node(caller);
        calls.extend(procedure.callees().map(|callee| (caller, callee)));
    }
    for id in cycles(calls.all_edges().map(|(caller, callee, ())| (caller, callee))).concat() {
        procedures[id].termination = unit.ends(procedures[id].span);
    }
    if let Some((precondition, commands)) = &file.script {
        if let Some(namesake) = unit.procedures.get("main") {
            return Err(reject(namesake.name, "is already the name of the while program"));
        }
        let script = procedures.push(unit.script(precondition, commands)?);
        calls.add_node(script);
        calls.extend(procedures[script].callees().map(|callee| (script, callee)));
    }
    let roots = roots(&procedures, options, file.fields[0].span)?;
    let reached = roots.iter().flat_map(|root| Dfs::new(&calls, *root).iter(&calls));
    let mut is_used = index_vec![false; procedures.len()];
    reached.for_each(|id| is_used[id] = true);
    let mut unused = BTreeSet::new();
    for (procedure, _) in procedures.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
        unused.extend(procedure.checks());
        procedure.contracts.clear();
    }
    let entries = roots.into_iter().filter(|root| procedures[*root].contracts.is_empty()).collect();
    let mut definitions = unit.formulas.finish()?;
    for record in &mut definitions.records {
        let named = record.fields.iter_mut().zip(&file.fields);
        named.for_each(|(slot, field)| slot.name = field.text.into());
    }
    let program = pointer::Program { definitions, procedures, entries, ..Default::default() };
    Ok(Compiled { program, checks: unit.checks, unused })
}

/// Where runs start: at the procedures with contracts, and at `main`, or in a file without one at
/// the procedures that no other calls.
fn roots(
    procedures: &IndexVec<ProcedureId, pointer::Procedure>,
    options: &Options,
    file: Span,
) -> Result<Vec<ProcedureId>> {
    let named = |name: &str| procedures.rposition(|procedure| *procedure.name == *name);
    if let Some(name) = &options.entry {
        let message = format!("there is no procedure `{name}`");
        let missing = Diagnostic::new(Span { start: 0, end: 0, ..file }, message);
        return named(name).map(|entry| vec![entry]).ok_or(missing);
    }
    let main = named("main");
    let mut is_called = index_vec![false; procedures.len()];
    for (caller, procedure) in procedures.iter_enumerated() {
        procedure.callees().for_each(|callee| is_called[callee] |= callee != caller);
    }
    let is_root = |id: &ProcedureId| {
        !procedures[*id].contracts.is_empty() || main.map_or(!is_called[*id], |main| main == *id)
    };
    match procedures.indices().filter(is_root).collect_vec() {
        roots if roots.is_empty() => {
            let message = "there is nothing to verify; give some procedure a contract";
            Err(Diagnostic::new(file, message))
        }
        roots => Ok(roots),
    }
}

/// Indexes `items` by their names, which must differ.
fn by_name<'a, T>(
    what: &str,
    items: impl IntoIterator<Item = (Word<'a>, T)>,
) -> Result<IndexMap<&'a str, T, FxBuildHasher>> {
    let mut found = IndexMap::default();
    for (name, item) in items {
        if found.insert(name.text, item).is_some() {
            return Err(reject(name, &format!("is already the name of a {what}")));
        }
    }
    Ok(found)
}

impl<'a> Unit<'a> {
    fn new(library: &'a Library, file: &'a ast::Program<'a>, options: &Options) -> Result<Self> {
        let mut formulas = Lowering::new(library);
        Ok(Self {
            record: formulas.record(file.fields.len()),
            formulas,
            fields: by_name("field", file.fields.iter().map(|field| (*field, ())))?,
            procedures: by_name("procedure", file.procedures.iter().map(|it| (it.name, it)))?,
            termination: options.termination,
            checks: IndexVec::new(),
        })
    }

    pub(super) fn check(&mut self, kind: CheckKind, span: Span) -> CheckId {
        self.checks.push(Check { kind, span })
    }

    /// A check of termination, if that is asked.
    pub(super) fn ends(&mut self, span: Span) -> Option<CheckId> {
        self.termination.then(|| self.check(CheckKind::Termination, span))
    }

    fn procedure(&mut self, source: &ast::Procedure<'a>) -> Result<pointer::Procedure> {
        let parameters = by_name("parameter", source.parameters.iter().map(|name| (*name, ())))?;
        let mut body = Body::new(self, &source.parameters, Ending::Return)?;
        body.commands(&source.body, source.end)?;
        let mut contracts = Vec::new();
        for (requires, ensures) in &source.contracts {
            let mut names = free_names(&requires.formula).chain(free_names(&ensures.formula));
            let is_local = |name: &Word| body.uses(*name) && !parameters.contains_key(name.text);
            if let Some(local) = names.find(is_local) {
                let hint = "end its name with `'` to mean some value";
                let complaint = format!("is a local variable, which no contract can name; {hint}");
                return Err(reject(local, &complaint));
            }
            if let Some(name) = free_names(&ensures.formula).find(|name| body.assigns(*name)) {
                let complaint = "is assigned in the body, so a postcondition cannot name it; \
                                 copy it to a local variable and assign that";
                return Err(reject(name, complaint));
            }
            contracts.push(Contract {
                requires: body.formula(&requires.formula)?,
                results: Vec::new(),
                ensures: body.formula(&ensures.formula)?,
                broken: body.unit.check(CheckKind::HeapEnsures, ensures.span),
                leak: Some(body.unit.check(CheckKind::Leak, ensures.span)),
            });
        }
        Ok(procedure(body, source.name, source.parameters.len(), contracts))
    }

    /// A while program, whose parameters are the names in its precondition.
    fn script(
        &mut self,
        precondition: &Clause<'a>,
        commands: &[ast::Command<'a>],
    ) -> Result<pointer::Procedure> {
        let Clause { formula, span } = precondition;
        let parameters = free_names(formula).collect_vec();
        let mut body = Body::new(self, &parameters, Ending::Stop)?;
        body.commands(commands, commands.last().map_or(*span, |last| last.span))?;
        let contract = Contract {
            requires: body.formula(formula)?,
            results: Vec::new(),
            ensures: vec![Heap::default()],
            broken: body.unit.checks.next_idx(),
            leak: None,
        };
        Ok(procedure(body, Word { text: "main", span: *span }, parameters.len(), vec![contract]))
    }
}

fn procedure(body: Body, name: Word, arity: usize, contracts: Vec<Contract>) -> pointer::Procedure {
    let (variables, commands, loops) = body.finish();
    let exits = index_vec![Vec::new()];
    let (name, span) = (name.text.into(), name.span);
    pointer::Procedure {
        name,
        span,
        variables,
        arity,
        exits,
        commands,
        loops,
        contracts,
        termination: None,
        temporal: None,
    }
}
