//! Opcodes, with NIR's names and meanings, and a few that only back ends have. Each is one entry in
//! the table that the submodules fill.

mod bitfield;
mod compare;
mod convert;
mod float;
mod foreign;
mod host;
mod integer;
mod modifier;
mod pack;
mod table;
mod vendor;
mod versions;

pub use modifier::Omod;

use crate::bits::{Sizes, Type};
use crate::term::{self, FloatOp, Graph, Prim, Rounding, Term};
use std::sync::LazyLock;
use table::Table;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    integer::define(&mut table);
    bitfield::define(&mut table);
    float::define(&mut table);
    compare::define(&mut table);
    convert::define(&mut table);
    pack::define(&mut table);
    vendor::define(&mut table);
    modifier::define(&mut table);
    table.native = table.definitions.len();
    versions::define(&mut table);
    host::define(&mut table);
    foreign::define(&mut table);
    table
});

/// The opcode of an instruction that has an [effect](crate::shader::Effect). No text can spell it.
pub(crate) const EFFECT: &str = "(effect)";

/// A handle on a [`Definition`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(u16);

/// How an opcode reads an operand's bits, or means its result's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Base {
    /// Two's complement.
    Int,
    /// Unsigned, or just bits.
    Uint,
    /// IEEE 754, at 16, 32 or 64 bits.
    Float,
    /// Zero or all ones.
    Bool,
}

/// An operand or the result of an opcode.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// How the bits are read or meant.
    pub base: Base,
    /// `None` shares one size with the opcode's other unsized slots.
    pub bits: Option<u8>,
    /// `None` works on any number of components, one at a time.
    pub components: Option<u8>,
}

/// A function from operand components, in order, to result components.
pub(crate) type Expansion = Box<dyn for<'g> Fn(&[Term<'g>]) -> Vec<Term<'g>> + Send + Sync>;

pub(crate) enum Meaning {
    /// Undefined if any operand is. Float steps are written in the default mode, and
    /// [`crate::lower`] applies the real one.
    Compute(Expansion),
    /// Tests the first operand, then passes on the second or the third and ignores the other.
    Select(Expansion),
    /// Passes each operand on as one component.
    Gather,
    /// Passes on one of its two operands, as a choice. The first is the strict result.
    Either,
    /// Passes its operand on, or any defined value in place of an undefined one.
    Freeze,
    /// A conversion that stands for one opcode per result size. Only rules use it.
    Unsized,
}

/// Where an opcode flushes denormals when the mode asks for that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flushing {
    EveryStep,
    /// The steps add up to one operation, and only its operands and result are flushed.
    Ends,
    /// The steps flush as they are written, whatever the mode.
    Always,
    Never,
}

/// An opcode's name, signature and meaning.
pub struct Definition {
    /// NIR's, where NIR has the opcode.
    pub name: String,
    /// One for each operand, in order.
    pub inputs: Vec<Slot>,
    /// The result's slot.
    pub output: Slot,
    /// Whether the first two operands can change places.
    pub commutative: bool,
    /// The unsized conversion that stands for this opcode in rules.
    pub family: Option<Opcode>,
    /// For a medium-precision conversion, the same opcode with its narrowing skipped.
    pub(crate) unnarrowed: Option<Opcode>,
    /// The opcode that an implementation may run in place of this one. A rule covers both.
    pub alternative: Option<Opcode>,
    /// Whether the opcode only changes a number's size or kind.
    pub is_conversion: bool,
    /// Whether a widening output conversion gets the product's upper bits too.
    pub has_full_product: bool,
    /// Whether it has no output conversion, although it takes other modifiers.
    pub(crate) is_unconverted: bool,
    /// How the opcode rounds, if that does not depend on the mode.
    pub named_rounding: Option<Rounding>,
    pub(crate) meaning: Meaning,
    pub(crate) undefined: Option<Expansion>,
    pub(crate) flushing: Flushing,
}

impl Opcode {
    /// Also finds the opcodes that [`Opcode::all`] leaves out.
    pub fn named(name: &str) -> Option<Opcode> {
        TABLE.find(name)
    }

    /// The opcode of a name that is written in the code.
    ///
    /// # Panics
    /// If there is none.
    pub fn known(name: &str) -> Opcode {
        Opcode::named(name).unwrap_or_else(|| panic!("there is no opcode `{name}`"))
    }

    /// Every opcode but those that exist only for the sake of imported rules and programs.
    pub fn all() -> impl Iterator<Item = Opcode> {
        (0..TABLE.native as u16).map(Opcode)
    }

    /// The copy.
    pub fn mov() -> Opcode {
        static MOV: LazyLock<Opcode> = LazyLock::new(|| Opcode::known("mov"));
        *MOV
    }

    /// The opcode that builds a vector of this many components.
    pub fn vector(components: u8) -> Option<Opcode> {
        Opcode::named(&format!("vec{components}"))
    }

    /// What dereferencing gives, but borrowed for ever.
    #[inline]
    pub fn definition(self) -> &'static Definition {
        &TABLE.definitions[usize::from(self.0)]
    }

    /// The opcode itself or, for an unsized conversion, its member with a result of this size.
    pub fn at_size(self, bits: u8) -> Option<Opcode> {
        if !self.is_unsized() {
            return Some(self);
        }
        Opcode::named(&format!("{self}{bits}")).filter(|member| member.family == Some(self))
    }

    /// The opcodes that do the same to signed, unsigned or float operands: `umin` and `fmin` for
    /// `imin`.
    pub fn siblings(self) -> impl Iterator<Item = Opcode> {
        let named = SIBLING_PREFIXES
            .into_iter()
            .filter_map(move |prefix| Opcode::named(&format!("{prefix}{}", &self.name[1..])));
        named.filter(move |other| other.is_sibling_of(&self))
    }

    /// The sizes that the result can have.
    pub fn output_sizes(self) -> Sizes {
        self.output.sizes().iter().filter(|&bits| self.at_size(bits).is_some()).collect()
    }
}

const SIBLING_PREFIXES: [char; 3] = ['i', 'u', 'f'];

impl Definition {
    /// See [`Opcode::siblings`].
    pub fn is_sibling_of(&self, other: &Definition) -> bool {
        let [own, others] = [self, other].map(|opcode| opcode.name.strip_prefix(SIBLING_PREFIXES));
        self.name.len() == other.name.len()
            && own.is_some()
            && own == others
            && self.name != other.name
    }

    /// Whether this is a conversion such as `f2f`, which needs [`Opcode::at_size`] to be run.
    pub fn is_unsized(&self) -> bool {
        matches!(self.meaning, Meaning::Unsized)
    }

    /// Whether the opcode is the copy or builds a vector.
    pub fn is_gather(&self) -> bool {
        matches!(self.meaning, Meaning::Gather)
    }

    /// Whether the opcode leaves a choice without any licence.
    pub fn chooses(&self) -> bool {
        matches!(self.meaning, Meaning::Either | Meaning::Freeze)
    }

    /// Whether an operand or the result is a float.
    pub fn is_float(&self) -> bool {
        self.slots().any(|slot| slot.base == Base::Float)
    }

    /// Whether the opcode rounds more than once, in a way that NIR leaves to the implementation.
    pub fn is_compound(&self) -> bool {
        let rounds = |step: Term| match step.prim() {
            Prim::Float(op, _) => {
                op.rounds() && !matches!(op, FloatOp::Convert | FloatOp::FromInt { .. })
            }
            _ => false,
        };
        self.flushing == Flushing::EveryStep
            && self.output.width() == 1
            && self.count_steps(rounds) > 1
    }

    /// Whether the opcode's results are only known approximately.
    pub fn is_transcendental(&self) -> bool {
        self.count_steps(|step| step.prim().is_transcendental()) > 0
    }

    /// Whether the sign of a zero operand can change more than the sign of a zero float result.
    pub fn sees_zero_signs(&self) -> bool {
        self.count_steps(|step| match step.prim() {
            Prim::Float(op, _) => matches!(op, FloatOp::Div | FloatOp::Approximate(_)),
            Prim::Select => false,
            prim => !prim.reads_floats() && step.args().iter().any(|arg| arg.bits() >= 16),
        }) > 0
    }

    /// How many primitives of the expansion pass a test, at 32 bits.
    fn count_steps(&self, test: impl Fn(Term) -> bool) -> usize {
        let Meaning::Compute(body) = &self.meaning else {
            return 0;
        };
        let graph = Graph::default();
        let operands =
            self.reads(0).map(|(operand, _)| graph.variable(self.inputs[operand].bits_at(32)));
        term::reachable(&body(&operands.collect::<Vec<_>>()))
            .into_iter()
            .filter(|&step| test(step))
            .count()
    }

    /// Whether some defined operands give an undefined result.
    pub fn is_partial(&self) -> bool {
        self.undefined.is_some()
    }

    /// Whether the opcode may hand this operand on as its result, or else ignore it, so that the
    /// result can be defined although the operand is not.
    pub fn passes_on(&self, operand: usize) -> bool {
        match self.meaning {
            Meaning::Select(_) => operand > 0,
            Meaning::Gather | Meaning::Either | Meaning::Freeze => true,
            Meaning::Compute(_) | Meaning::Unsized => false,
        }
    }

    /// How many evaluations it takes to make a result of this many components.
    pub fn rounds(&self, components: u8) -> usize {
        usize::from(components) / self.output.width()
    }

    /// The operand and component of each input of one evaluation, in order.
    pub fn reads(&self, round: usize) -> impl Iterator<Item = (usize, usize)> {
        self.inputs.iter().enumerate().flat_map(move |(operand, slot)| {
            let components = slot.components.map_or(round..round + 1, |count| 0..count.into());
            components.map(move |component| (operand, component))
        })
    }

    /// The operands, then the result.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.inputs.iter().copied().chain([self.output])
    }

    /// The values that the size shared by the unsized slots can take; 32 if there are none.
    pub fn sizes(&self) -> Sizes {
        let free = self.slots().filter(|slot| slot.bits.is_none());
        free.map(Slot::sizes).reduce(Sizes::intersection).unwrap_or(Sizes::only(32))
    }
}

impl Slot {
    /// Those that the slot allows, whatever the opcode's other slots do.
    pub fn sizes(self) -> Sizes {
        match (self.bits, self.base) {
            (Some(bits), _) => Sizes::only(bits),
            (None, Base::Float) => Sizes::FLOAT,
            (None, Base::Bool) => Sizes::BOOL,
            (None, Base::Int | Base::Uint) => Sizes::ALL,
        }
    }

    /// The slot's size when the opcode's unsized slots have `size`.
    pub fn bits_at(self, size: u8) -> u8 {
        self.bits.unwrap_or(size)
    }

    /// The slot's type, in an instruction of this size whose result has this many components.
    pub fn type_at(self, size: u8, components: u8) -> Type {
        Type { bits: self.bits_at(size), components: self.components.unwrap_or(components) }
    }

    /// How many components one evaluation of the opcode reads or writes.
    pub fn width(self) -> usize {
        self.components.unwrap_or(1).into()
    }
}

impl std::ops::Deref for Opcode {
    type Target = Definition;

    #[inline]
    fn deref(&self) -> &Definition {
        self.definition()
    }
}

impl PartialEq<&str> for Opcode {
    fn eq(&self, name: &&str) -> bool {
        self.name == *name
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl std::fmt::Debug for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
