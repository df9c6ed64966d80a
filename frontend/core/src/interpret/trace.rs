//! Records, when a failure is explained, what a run was given and which calls are under way.

use hornpipe_logic::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Function;
use super::contract::InitialHeap;
use super::domain::{Domain, Source};
use super::failure::{Call, Choice, Invocation};
use super::machine::Machine;
use super::print::{Audience, Printer};
use super::value::{Block, Data, Value};
use crate::{Origin, VarId};

/// How many calls are shown from each end of a long chain.
const CALLS_AT_EACH_END: usize = 4;
/// The width of an input or a result in a report.
pub(super) const WHOLE: usize = 10_000;
/// The width of a value that only gives context.
pub(super) const BRIEF: usize = 60;

pub(super) struct Tracer {
    pub invocation: Option<Invocation>,
    pub choices: Vec<Choice>,
    pub definitions: Vec<(String, String)>,
    pub heap: Option<InitialHeap>,
    audience: Audience,
    /// The mutable inputs that will be used more than once, and the names of those built so far.
    pub shared: FxHashSet<Block>,
    pub names: FxHashMap<Block, String>,
    /// Those names, and one for each cell of the initial heap.
    pub cells: FxHashMap<Block, String>,
    calls: Vec<Activation>,
}

/// A call of a user's function that has not returned, though it may have made a tail call.
struct Activation {
    function: VarId,
    arguments: Vec<Data>,
    span: Span,
    /// The number of frames below it.
    depth: usize,
    omitted_before: u64,
}

impl Tracer {
    pub(super) fn new(audience: Audience, shared: &[Block]) -> Self {
        Self {
            invocation: None,
            choices: Vec::new(),
            definitions: Vec::new(),
            heap: None,
            audience,
            shared: shared.iter().copied().collect(),
            names: FxHashMap::default(),
            cells: FxHashMap::default(),
            calls: Vec::new(),
        }
    }

    /// Forgets the calls that have returned if only `depth` frames are left.
    fn unwind(&mut self, depth: usize) {
        while self.calls.pop_if(|call| call.depth >= depth).is_some() {}
    }

    /// Leaves out the middle of the calls from `start` on.
    fn shorten(&mut self, start: usize) {
        let middle = start + CALLS_AT_EACH_END..self.calls.len().saturating_sub(CALLS_AT_EACH_END);
        if !middle.is_empty() {
            let first = middle.start;
            let omitted: u64 = self.calls.drain(middle).map(|call| call.omitted_before + 1).sum();
            self.calls[first].omitted_before += omitted;
        }
    }
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn printer(&self, width: usize) -> Printer<'_, D::Symbol> {
        Printer {
            code: self.code,
            heap: &self.heap,
            names: None,
            audience: Audience::People,
            width,
        }
    }

    /// Prints an input, before the run can change it, if the run is traced.
    fn print_input(&self, value: Value<D::Symbol>, is_argument: bool) -> Option<String> {
        Some(self.input_printer(self.tracer.as_ref()?).print(value.data, is_argument))
    }

    pub(super) fn input_printer<'a>(&'a self, tracer: &'a Tracer) -> Printer<'a, D::Symbol> {
        let width = if tracer.audience == Audience::People { WHOLE } else { usize::MAX };
        Printer { names: Some(&tracer.names), audience: tracer.audience, ..self.printer(width) }
    }

    pub(super) fn trace_arguments(&mut self, entry: usize, arguments: &[Value<D::Symbol>]) {
        let entry = &self.code.program.entries[entry];
        let arguments = arguments.iter().zip(&entry.inputs).map(|(&value, input)| {
            let text = self.print_input(value, true)?;
            Some(format!("{}{text}", input.label.as_deref().unwrap_or_default()))
        });
        if let (Some(arguments), Some(tracer)) = (arguments.collect(), &mut self.tracer) {
            tracer.invocation = Some(Invocation { name: entry.name.clone(), arguments });
        }
    }

    pub(super) fn trace_choice(&mut self, source: &Source, span: Span, value: Value<D::Symbol>) {
        let is_news = !matches!(value.data, Data::Arbitrary(_) | Data::Tuple(Block { len: 0, .. }));
        if let (Some(value), Some(tracer)) = (self.print_input(value, false), &mut self.tracer)
            && (is_news || tracer.audience != Audience::People)
        {
            tracer.choices.push(Choice { source: source.clone(), span, value });
        }
    }

    pub(super) fn trace_mutable_input(&mut self, value: Value<D::Symbol>) {
        let is_shared =
            |block: &Block| self.tracer.as_ref().is_some_and(|t| t.shared.contains(block));
        let Some(block) = value.data.block().filter(is_shared) else { return };
        if let (Some(text), Some(tracer)) = (self.print_input(value, false), &mut self.tracer) {
            let name = format!("shared{}", tracer.definitions.len() + 1);
            tracer.names.insert(block, name.clone());
            tracer.definitions.push((name, text));
        }
    }

    pub(super) fn trace_global(&mut self, var: VarId, block: Block) {
        if let Some(tracer) = &mut self.tracer {
            tracer.names.insert(block, self.code.program[var].name.to_string());
        }
    }

    /// Notes a call whose arguments are on top of the stack.
    #[cold]
    pub(super) fn trace_call(&mut self, function: &Function, span: Span, tail: bool) {
        let depth = self.depth();
        let Some(tracer) = &mut self.tracer else { return };
        tracer.unwind(depth + usize::from(tail));
        let is_users = |&name: &VarId| self.code.program[name].origin == Origin::User;
        if let Some(name) = function.name.filter(is_users) {
            let arguments = self.stack.iter().rev().take(function.arity as usize);
            let arguments = arguments.map(|value| value.data).collect();
            let call = Activation { function: name, arguments, span, depth, omitted_before: 0 };
            tracer.calls.push(call);
            let chain = tracer.calls.iter().rev().take_while(|call| call.depth == depth).count();
            tracer.shorten(tracer.calls.len() - chain);
        }
    }

    /// The calls that are under way, outermost first, without the entry's own.
    pub(super) fn calls(&self, tracer: &mut Tracer) -> Vec<Call> {
        let name = |call: &Activation| prefix_form(&self.code.program[call.function].name);
        tracer.unwind(self.depth());
        if tracer.calls.first().map(name).as_ref()
            == tracer.invocation.as_ref().map(|entry| &entry.name)
        {
            tracer.calls.drain(..tracer.calls.len().min(1));
        }
        tracer.shorten(0);
        let printer = self.printer(BRIEF);
        let calls = tracer.calls.iter().map(|call| Call {
            invocation: Invocation {
                name: name(call),
                arguments: call.arguments.iter().map(|&data| printer.print(data, true)).collect(),
            },
            span: call.span,
            omitted_before: call.omitted_before,
        });
        calls.collect()
    }
}

/// A function's name as it is written before its arguments: an operator gets parentheses.
fn prefix_form(name: &str) -> Name {
    let mut rest = name;
    while let Some((_, inner)) =
        rest.split_once('.').filter(|_| rest.starts_with(char::is_uppercase))
    {
        rest = inner;
    }
    if rest.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        return name.into();
    }
    format!("{}( {rest} )", &name[..name.len() - rest.len()]).into()
}
