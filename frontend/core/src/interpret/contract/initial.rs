//! The state from which the entry of a specification starts: how it is made, and how it is shown.

use hornpipe_logic::Name;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::generate::Generated;
use super::monitor::{Environment, Fault};
use super::ownership::{Mark, Misuse};
use super::satisfy::Extent;
use crate::interpret::code::Tag;
use crate::interpret::domain::{Domain, Source};
use crate::interpret::input::{Part, below};
use crate::interpret::machine::{ILL_FORMED, Machine, Stop};
use crate::interpret::print::Printer;
use crate::interpret::trace::WHOLE;
use crate::interpret::value::{Block, Data, Value};
use crate::{Origin, Pattern, SpecificationId, Type, TypeId};

/// The width of a value of a contract's variable at a failure.
const STATE: usize = 200;
/// The most shared blocks that are shown with those.
const SHARED_SHOWN: usize = 12;

/// What an entry with a heap contract starts from, besides its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InitialHeap {
    /// The ghosts. Their values go by the same names as the arguments do.
    pub ghosts: Vec<(Name, String)>,
    /// Whether the definitions of the shared values need `let rec`.
    pub is_cyclic: bool,
    /// The statements that put the top level's cells into this state.
    pub assignments: Vec<String>,
    /// The names of the cells that `requires` does not own.
    pub foreign: Vec<String>,
    /// For a drawing: the parameters and the ghosts, with every cell shown by its name.
    pub variables: Vec<(Name, String)>,
    /// For a drawing: every cell.
    pub cells: Vec<ShownCell>,
}

/// A cell of a [`InitialHeap`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownCell {
    /// What the values that point to it show.
    pub name: String,
    /// Its constructor. A record has none.
    pub constructor: Option<Name>,
    /// What it holds.
    pub fields: Vec<String>,
}

/// The mutable blocks and the cells that some values lead to.
#[derive(Default)]
struct Reach {
    /// In the order in which they are met.
    found: Vec<Data>,
    /// Each after those that it leads to, as far as cycles allow.
    finished: Vec<Data>,
    shared: FxHashSet<Block>,
    is_cyclic: bool,
}

impl Reach {
    /// Those that are met more than once.
    fn shared_blocks(&self) -> Vec<(Block, Data)> {
        let blocks = self.found.iter().filter_map(|data| Some((data.block()?, *data)));
        blocks.filter(|(block, _)| self.shared.contains(block)).collect()
    }
}

impl<D: Domain> Machine<'_, D> {
    /// The first arguments of an entry with a heap contract, which are confirmed to meet `requires`.
    pub(in crate::interpret) fn heap_arguments(
        &mut self,
        id: SpecificationId,
        types: impl Iterator<Item = TypeId>,
    ) -> Result<Vec<Value<D::Symbol>>, Stop> {
        // Shared values are named once the heap is complete.
        self.tracer.iter_mut().for_each(|tracer| tracer.shared.clear());
        let requires = &self.code.contracts.specifications[id].requires;
        let Generated { values, assigned } = self.generate(requires)?;
        let mut names = values.iter().copied();
        let parameters = self.code.program.specifications[id].parameters.iter().zip(types);
        let arguments = parameters.enumerate().map(|(position, (pattern, ty))| {
            self.assemble(pattern, Part { ty, place: below(1, position) }, &mut names)
        });
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        self.inputs.forget_mutable();

        let model = self.satisfy(requires, &values, Extent::Part)?.map_err(|_| Stop::Discarded)?;
        let environment = Environment { specification: id, values };
        self.trace_start(&environment, &arguments, &assigned, model.footprint.mark);
        self.monitor.entry = Some((environment, Some(model.footprint)));
        Ok(arguments)
    }

    /// Notes the arguments of an entry whose specification has no heap contract.
    pub(in crate::interpret) fn plain_arguments(
        &mut self,
        id: SpecificationId,
        arguments: &[Value<D::Symbol>],
    ) {
        let mut environment = Environment { specification: id, values: Vec::new() };
        for (pattern, argument) in
            self.code.program.specifications[id].parameters.iter().zip(arguments)
        {
            self.destructure(pattern, *argument, &mut environment.values);
        }
        self.monitor.entry = Some((environment, None));
    }

    /// A value that gives the names of a pattern the next of these values.
    fn assemble(
        &mut self,
        pattern: &Pattern,
        whole: Part,
        names: &mut impl Iterator<Item = Value<D::Symbol>>,
    ) -> Result<Value<D::Symbol>, Stop> {
        let (Pattern::Tuple(parts), Type::Tuple(types)) =
            (pattern, self.inputs.types[whole.ty].clone())
        else {
            return match pattern {
                Pattern::Bind(..) => names.next().ok_or(ILL_FORMED),
                _ => self.build(whole, &Source::Argument),
            };
        };
        let block = self.fill(parts.len(), Data::UNIT.into())?;
        for (index, (part, ty)) in parts.iter().zip(types).enumerate() {
            let value =
                self.assemble(part, Part { ty, place: below(whole.place, index) }, names)?;
            self.heap.cells[block.start as usize + index] = value;
        }
        Ok(Data::Tuple(block).into())
    }

    /// The user's names among a contract's variables, each with its value.
    fn named_values(
        &self,
        environment: &Environment<D::Symbol>,
        printer: &Printer<D::Symbol>,
    ) -> Vec<(Name, String)> {
        let variables = &self.code.contracts.specifications[environment.specification].variables;
        let variables =
            variables.iter().map(|var| &self.code.program[*var]).zip(&environment.values);
        let named = variables.filter(|(variable, _)| variable.origin == Origin::User);
        named
            .map(|(variable, value)| (variable.name.clone(), printer.print(value.data, false)))
            .collect()
    }

    /// The variables of the formula that the last run has broken, as they are now, and then the
    /// blocks that they share. `known` has the names of the initial cells.
    pub(in crate::interpret) fn broken_state(
        &self,
        known: &FxHashMap<Block, String>,
    ) -> Vec<(Name, String)> {
        let Some(Fault { environment: Some(environment), .. }) = &self.monitor.fault else {
            return Vec::new();
        };
        let ownership = &self.monitor.ownership;
        let is_freed = |block: &Block| matches!(ownership.check(*block), Err(Misuse::Freed(_)));
        let freed = ownership.cells().iter().map(|(_, block)| *block).filter(is_freed);
        let mut names: FxHashMap<_, _> = freed.map(|block| (block, "<freed>".into())).collect();
        let reach = self.reach(environment.values.iter().map(|value| value.data).collect(), &names);
        let shared = reach.shared_blocks();
        let mut new = (1..).map(|number| format!("new{number}"));
        names.extend(shared.iter().filter_map(|(block, _)| {
            Some((*block, known.get(block).cloned().or_else(|| new.next())?))
        }));
        let printer = Printer { names: Some(&names), ..self.printer(STATE) };
        let definitions = shared
            .iter()
            .map(|(block, data)| (names[block].as_str().into(), printer.define(*data)));
        let mut state = self.named_values(environment, &printer);
        state.retain(|(_, value)| value != "()");
        state.into_iter().chain(definitions.take(SHARED_SHOWN)).collect()
    }

    /// Names the values that occur twice and the cells below `owned`, and describes the state.
    fn trace_start(
        &mut self,
        environment: &Environment<D::Symbol>,
        arguments: &[Value<D::Symbol>],
        assigned: &[(Tag, Block)],
        owned: Mark,
    ) {
        let Some(mut tracer) = self.tracer.take() else { return };
        let ghosts = self.code.program.specifications[environment.specification].ghosts.len();
        let first_ghost = environment.values.len() - ghosts;
        let fields = assigned.iter().flat_map(|(_, block)| &self.heap[*block]);
        let roots = arguments.iter().chain(fields).chain(&environment.values[first_ghost..]);
        let reach = self.reach(roots.map(|value| value.data).collect(), &tracer.names);

        let (mut start, mut all_names) = (InitialHeap::default(), tracer.names.clone());
        for (data, number) in reach.found.iter().zip(1..) {
            let Some(block) = data.block() else { continue };
            let name = format!("{}{number}", if self.is_cell(*data) { "cell" } else { "shared" });
            let is_foreign = self.is_cell(*data) && self.monitor.ownership.mark_of(block) < owned;
            start.foreign.extend(is_foreign.then(|| name.clone()));
            tracer.names.extend(
                (is_foreign || reach.shared.contains(&block)).then(|| (block, name.clone())),
            );
            all_names.extend(self.is_cell(*data).then_some((block, name)));
        }
        let printer = self.input_printer(&tracer);
        let named =
            |data: &Data| Some((tracer.names.get(&data.block()?)?.clone(), printer.define(*data)));
        let definitions = reach.finished.iter().filter_map(named).collect();
        start.ghosts = self.named_values(environment, &printer).split_off(first_ghost);
        start.assignments = assigned.iter().flat_map(|cell| printer.assignments(*cell)).collect();
        start.is_cyclic = reach.is_cyclic;

        let printer = Printer { names: Some(&all_names), ..self.printer(WHOLE) };
        let globals = assigned.iter().map(|&(tag, block)| Data::Construct(tag, block));
        start.cells =
            globals.chain(reach.found).filter_map(|data| self.shown(data, &printer)).collect();
        start.variables = self.named_values(environment, &printer);
        (tracer.heap, tracer.definitions, tracer.cells) = (Some(start), definitions, all_names);
        self.tracer = Some(tracer);
    }

    /// A value as an expression, which starts with `let rec` if the value is cyclic.
    pub(in crate::interpret) fn expression(&self, data: Data) -> String {
        let reach = self.reach(vec![data], &FxHashMap::default());
        if !reach.is_cyclic {
            return self.printer(WHOLE).print(data, false);
        }
        let shared = reach.shared_blocks();
        let names = shared.iter().zip(1..).map(|((block, _), n)| (*block, format!("cell{n}")));
        let names: FxHashMap<_, _> = names.collect();
        let printer = Printer { names: Some(&names), ..self.printer(WHOLE) };
        let equation =
            |(block, data): &(Block, Data)| format!("{} = {}", names[block], printer.define(*data));
        let equations = shared.iter().take(WHOLE / STATE).map(equation);
        let more = (shared.len() > WHOLE / STATE).then(|| "...".to_owned());
        format!("let rec {} in {}", equations.chain(more).join(" and "), printer.print(data, false))
    }

    fn is_cell(&self, data: Data) -> bool {
        matches!(data, Data::Construct(tag, _) if self.code.constructors.is_cell[tag])
    }

    fn shown(&self, data: Data, printer: &Printer<D::Symbol>) -> Option<ShownCell> {
        let Data::Construct(tag, block) = data else { return None };
        Some(ShownCell {
            name: printer.names?.get(&block)?.clone(),
            constructor: self.code.constructor(tag).name.clone(),
            fields: self.heap[block].iter().map(|field| printer.print(field.data, false)).collect(),
        })
    }

    /// Searches depth first, and not past the blocks that already have a name.
    fn reach(&self, roots: Vec<Data>, named: &FxHashMap<Block, String>) -> Reach {
        let mut pending = roots.into_iter().rev().map(|data| (data, false)).collect_vec();
        let (mut reach, mut is_open) = (Reach::default(), FxHashMap::default());
        let mut visits = FxHashMap::<Block, u8>::default();
        while let Some((data, is_done)) = pending.pop() {
            let block = data.block().filter(|block| block.len > 0 && !named.contains_key(block));
            let Some(block) = block else { continue };
            let has_identity = match data {
                Data::Construct(tag, _) => self.code.is_mutable(tag) || self.is_cell(data),
                _ => matches!(data, Data::Array(_)),
            };
            if is_done {
                is_open.insert(block, false);
                reach.finished.push(data);
                continue;
            }
            if let Some(open) = is_open.get(&block) {
                reach.shared.insert(block);
                reach.is_cyclic |= open;
                continue;
            }
            if has_identity {
                is_open.insert(block, true);
                reach.found.push(data);
                pending.push((data, true));
            } else {
                // A second visit shows all that is shared through an immutable block.
                let visits = visits.entry(block).or_default();
                if *visits == 2 {
                    continue;
                }
                *visits += 1;
            }
            pending.extend(self.heap[block].iter().rev().map(|part| (part.data, false)));
        }
        reach
    }
}
