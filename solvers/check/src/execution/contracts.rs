//! Judges a procedure's contracts when it is called and when it returns.

use std::time::Instant;

use hornpipe_logic::heap::{Constant, Definitions, Heap, Role, Snapshot};
use hornpipe_logic::pointer::{Cells, Contract, Procedure};
use hornpipe_logic::{Cause, CheckId, Var, VarSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Fault;
use super::formula::{Case, UNBOUNDED, Valuation};
use crate::satisfaction::{Extent, Local};

/// A contract whose precondition held, with the values at which it did.
#[derive(Clone, Debug)]
pub(super) struct Promise<'a> {
    contract: &'a Contract,
    valuation: Valuation,
}

/// A procedure, and the heap on which its contracts are judged.
pub(super) struct Judge<'a> {
    definitions: &'a Definitions,
    procedure: &'a Procedure,
    snapshot: Snapshot,
    deadline: Instant,
}

/// The first case of a precondition that holds, or why the last does not.
type Admission<'a> = Result<(Promise<'a>, Vec<Constant>), String>;

impl<'a> Judge<'a> {
    pub(super) fn new(
        definitions: &'a Definitions,
        procedure: &'a Procedure,
        cells: &Cells,
        deadline: Instant,
    ) -> Self {
        let mut snapshot = Snapshot::default();
        for (address, fields) in cells {
            let fields = fields.iter().map(|field| snapshot.value(*field)).collect_vec();
            let address = snapshot.value(*address);
            assert!(snapshot.allocate(address, &fields), "no run has a cell at nil");
        }
        Self { definitions, procedure, snapshot, deadline }
    }

    fn case<'c>(&self, heap: &'c Heap) -> Case<'c>
    where
        'a: 'c,
    {
        let Self { definitions, procedure, deadline, .. } = *self;
        Case { definitions, slots: &procedure.variables, heap, deadline }
    }

    /// What `contract` promises of a call with this `stack`, and the cells that it takes. A ghost
    /// that nothing fixes gets a value from `fresh`, and a label the least that it can have.
    pub(super) fn admit(
        &mut self,
        contract: &'a Contract,
        stack: &[Option<Constant>],
        extent: Extent,
        fresh: &mut dyn FnMut() -> Constant,
    ) -> Result<Admission<'a>, Cause> {
        let mut reason = "it is false".to_owned();
        for heap in &contract.requires {
            let (case, mut labels) = (self.case(heap), vec![UNBOUNDED; stack.len()]);
            if !case.settle(&mut labels, |_| true) {
                continue;
            }
            let found = match case.check(&mut self.snapshot, stack, None, extent)? {
                Ok(found) => found,
                Err(fault) => {
                    reason = fault.message;
                    continue;
                }
            };
            let (mut values, mut spares) = (stack.to_vec(), FxHashMap::default());
            for (ghost, local) in found.ghosts {
                values[ghost.id as usize] = Some(match local {
                    Local::Known(value) => self.snapshot.constant(value),
                    Local::Spare(spare) => *spares.entry(spare).or_insert_with(&mut *fresh),
                });
            }
            let (mut valuation, mut footprint) = (Valuation { values, labels }, found.footprint);
            for var in free_vars(&contract.ensures) {
                if self.procedure.variables[var.id as usize].role == Role::Label {
                    self.tighten(case, &mut valuation, &var, extent, &mut footprint)?;
                } else {
                    valuation.values[var.id as usize].get_or_insert_with(&mut *fresh);
                }
            }
            return Ok(Ok((Promise { contract, valuation }, footprint)));
        }
        Ok(Err(reason))
    }

    /// Lowers `label` as far as it can go with `case` still true, and keeps its `footprint` in step.
    fn tighten(
        &mut self,
        case: Case,
        valuation: &mut Valuation,
        label: &Var,
        extent: Extent,
        footprint: &mut Vec<Constant>,
    ) -> Result<(), Cause> {
        let (position, mut least) = (label.id as usize, 0);
        while least < valuation.labels[position] {
            let mut labels = valuation.labels.clone();
            labels[position] = (2 * least).min(least.midpoint(labels[position]));
            let tried = labels[position];
            if case.settle(&mut labels, |_| true)
                && let Ok(found) =
                    case.check(&mut self.snapshot, &valuation.values, Some(&labels), extent)?
            {
                (valuation.labels, *footprint) = (labels, found.footprint);
            } else {
                least = tried + 1;
            }
        }
        Ok(())
    }

    /// The check that fails when the procedure returns `results`, and how.
    pub(super) fn breach(
        &mut self,
        Promise { contract, mut valuation }: Promise,
        results: &[Constant],
    ) -> Result<Option<(CheckId, Fault)>, Cause> {
        for (var, value) in contract.results.iter().zip(results) {
            valuation.values[var.id as usize] = Some(*value);
        }
        let mut objection =
            |extent, has_labels| self.objection(&contract.ensures, &valuation, extent, has_labels);
        let extent = if contract.leak.is_some() { Extent::Whole } else { Extent::Part };
        if objection(extent, true)?.is_none() {
            return Ok(None);
        }
        let (check, fault): (_, fn(_) -> _) = match (contract.leak, objection(Extent::Part, true)?)
        {
            (Some(leak), None) => (leak, Fault::Leak),
            _ => (contract.broken, Fault::Unmet),
        };
        let extent = if check == contract.broken { Extent::Part } else { Extent::Whole };
        let reason = objection(extent, false)?.unwrap_or_else(|| {
            let labels = free_vars(&contract.ensures).into_iter().filter_map(|var| {
                let (slot, id) = (&self.procedure.variables[var.id as usize], var.id as usize);
                let value = valuation.labels[id];
                (slot.role == Role::Label).then(|| format!(", where [{}] = {value}", slot.name))
            });
            format!("the heap is larger than the labels allow{}", labels.collect::<String>())
        });
        Ok(Some((check, fault(reason))))
    }

    /// Why no case of a postcondition holds, unless one does.
    fn objection(
        &mut self,
        cases: &[Heap],
        valuation: &Valuation,
        extent: Extent,
        has_labels: bool,
    ) -> Result<Option<String>, Cause> {
        let mut reason = "it is false".to_owned();
        for heap in cases {
            let (case, mut labels) = (self.case(heap), valuation.labels.clone());
            heap.exists.iter().for_each(|var| labels[var.id as usize] = UNBOUNDED);
            if has_labels && !case.settle(&mut labels, |var| heap.exists.contains(var)) {
                continue;
            }
            let labels = has_labels.then_some(&labels[..]);
            match case.check(&mut self.snapshot, &valuation.values, labels, extent)? {
                Ok(_) => return Ok(None),
                Err(fault) => reason = fault.message,
            }
        }
        Ok(Some(reason))
    }
}

fn free_vars(cases: &[Heap]) -> VarSet {
    let free =
        |case: &Heap| case.vars().into_iter().filter(|it| !case.exists.contains(it)).collect_vec();
    cases.iter().flat_map(free).collect()
}
