//! The instructions of the machine.

use hornpipe_logic::Name;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::contract::{Contracts, Watch};
use super::domain::Source;
use super::value::{Block, Data};
use crate::{
    Blame, Constructor, ConstructorId, DataId, ExprId, Primitive, Program, Type, TypeId, Types,
    VarId,
};

index_vec::define_index_type! {
    /// A compiled [`Function`].
    pub(super) struct FunctionId = u32;
}
index_vec::define_index_type! {
    /// A constructor, numbered across all datatypes.
    pub(super) struct Tag = u32;
}

/// A program that is ready to run.
pub struct Code<'p> {
    pub(super) program: &'p Program,
    pub(super) instructions: Vec<Instruction>,
    pub(super) functions: IndexVec<FunctionId, Function>,
    pub(super) top_level: FunctionId,
    pub(super) entries: Vec<FunctionId>,
    pub(super) globals: u32,
    /// The globals that a caller at the end of the main file can name, with their positions.
    pub(super) nameable: Vec<(VarId, u32)>,
    /// The bytes of all string constants, with which every heap starts.
    pub(super) text: Vec<u8>,
    /// The places that raise an exception or break a contract.
    pub(super) sites: Vec<&'p Blame>,
    pub(super) choosers: Vec<Source>,
    pub(super) constructors: Constructors,
    pub(super) contracts: Contracts,
    /// The string constants as events, if the program emits any.
    pub(super) event_names: FxHashMap<Block, Name>,
}

impl<'p> Code<'p> {
    /// The program that was compiled.
    pub fn program(&self) -> &'p Program {
        self.program
    }

    /// The number of its instructions.
    pub fn size(&self) -> usize {
        self.instructions.len()
    }

    pub(super) fn constructor(&self, tag: Tag) -> &'p Constructor {
        &self.program.types[self.constructors.ids[tag]]
    }

    pub(super) fn is_mutable(&self, tag: Tag) -> bool {
        self.constructor(tag).is_mutable()
    }
}

#[derive(Clone, Default)]
pub(super) struct Function {
    pub start: u32,
    pub arity: u32,
    /// The size of its frame: the parameters, last first, and then the local variables.
    pub slots: u32,
    /// Where the function around it keeps the values that it captures.
    pub captures: Vec<Location>,
    /// The variable that it is bound to.
    pub name: Option<VarId>,
    /// Its parameters, and then the variables that it captures.
    pub variables: Vec<VarId>,
}

/// Where a function keeps a variable.
#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    Local(u32),
    Captured(u32),
}

/// Operands are taken from the stack, the first one on top. Jumps go forwards, by a distance.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Constant(Data),
    Local(u32),
    Captured(u32),
    Global(u32),
    SetLocal(u32),
    SetGlobal(u32),
    /// Allocates a closure, whose captures are left for [`Self::Capture`].
    Closure(FunctionId),
    /// Fills in the closure in this slot. Functions that call each other all exist by then.
    Capture(u32),
    Call {
        arguments: u32,
        tail: bool,
        at: ExprId,
    },
    Return,
    Primitive(Primitive),
    /// Turns a code into a character or back.
    Convert {
        to_char: bool,
    },
    Jump(u32),
    JumpUnless(u32),
    /// Jumps unless the operand has this constructor.
    JumpUnlessIs(Tag, u32),
    Tuple(u32),
    Array(u32),
    Construct(Tag, u32),
    GetField(u32),
    SetField(u32),
    /// Sets a handler, which starts with a [`Data::Raised`] and the exception on top of it.
    PushHandler(u32),
    PopHandler,
    /// Takes the exception, and then the details of the site.
    Raise(u32),
    /// Takes what a handler started with.
    Reraise,
    /// Takes the details of the site.
    Violate(u32),
    Discard,
    /// If `bounded`, takes the bound of a `Random.int`.
    Choose {
        chooser: u32,
        bounded: bool,
        at: ExprId,
    },
    Watch(Watch),
    /// Follows the last arm of a match.
    Unreachable,
}

/// The numbering of constructors.
pub(super) struct Constructors {
    pub ids: IndexVec<Tag, ConstructorId>,
    first: IndexVec<DataId, Tag>,
    /// For each datatype, the constructors from the one with the smallest values upwards.
    pub by_size: IndexVec<DataId, Vec<usize>>,
    /// Each constructor's position in `by_size`.
    pub answers: IndexVec<Tag, i64>,
    pub is_cell: IndexVec<Tag, bool>,
}

impl Constructors {
    pub(super) fn new(types: &Types) -> Self {
        let heights = heights(types);
        let (mut ids, mut first) = (IndexVec::new(), IndexVec::new());
        let (mut by_size, mut answers) = (IndexVec::new(), IndexVec::new());
        for (data, datatype) in types.datatypes.iter_enumerated() {
            let mut order: Vec<_> = (0..datatype.constructors.len()).collect();
            first.push(ids.next_idx());
            ids.extend(order.iter().map(|&index| ConstructorId { data, index }));
            order.sort_by_key(|&index| height(&datatype.constructors[index], types, &heights));
            answers.resize(ids.len(), 0);
            for (answer, &index) in (0..).zip(&order) {
                answers[first[data] + index] = answer;
            }
            by_size.push(order);
        }
        let is_cell = ids.iter().map(|id| types.is_cell(*id)).collect();
        Self { ids, first, by_size, answers, is_cell }
    }

    pub(super) fn tag(&self, constructor: ConstructorId) -> Tag {
        self.first[constructor.data] + constructor.index
    }
}

/// The height of each datatype's smallest value, or `u32::MAX` if it has no finite one.
fn heights(types: &Types) -> IndexVec<DataId, u32> {
    let mut heights = IndexVec::from_vec(vec![u32::MAX; types.datatypes.len()]);
    loop {
        let mut settled = true;
        for (data, datatype) in types.datatypes.iter_enumerated() {
            let least = datatype.constructors.iter().map(|c| height(c, types, &heights)).min();
            if let Some(least) = least.filter(|&least| least < heights[data]) {
                heights[data] = least;
                settled = false;
            }
        }
        if settled {
            return heights;
        }
    }
}

fn height(constructor: &Constructor, types: &Types, heights: &IndexVec<DataId, u32>) -> u32 {
    fn of_type(ty: TypeId, types: &Types, heights: &IndexVec<DataId, u32>) -> u32 {
        let tallest = |parts: &[TypeId]| {
            parts.iter().map(|&part| of_type(part, types, heights)).max().unwrap_or(0)
        };
        match &types[ty] {
            Type::Tuple(parts) => tallest(parts),
            Type::Data(data, arguments) if heights[*data] > 0 => {
                heights[*data].max(tallest(arguments))
            }
            _ => 0,
        }
    }
    let fields = constructor.fields.iter();
    fields.map(|field| of_type(field.ty, types, heights).saturating_add(1)).max().unwrap_or(0)
}
