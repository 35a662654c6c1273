//! What an instruction does to its operands and its result, around its opcode.
//!
//! A modifier has no meaning of its own. Each stands for a unary opcode, and [`Function::stages`]
//! lists them in the hardware's order: half, widening, abs, neg, the opcode, omod, clamp,
//! destination.

use super::{Function, Instruction, Operand};
use crate::opcode::Flushing;
use crate::opcode::Omod;
use crate::term::Rounding;
use crate::{Base, Control, Format, Opcode};
use smallvec::SmallVec;

/// Everything that an instruction does besides its opcode. The default does nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Modifiers {
    /// For the first three operands.
    pub sources: [Source; 3],
    /// Applied before `clamp`.
    pub omod: Option<Omod>,
    /// Limits the result to [0, 1], as `fsat` does.
    pub clamp: bool,
    /// Applied last.
    pub destination: Destination,
    /// Changes no value.
    pub encoding: Encoding,
}

bitflags::bitflags! {
    /// How an operand is read.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Source: u8 {
        /// The low half of a value of twice the size.
        const LO = 1;
        /// The high half of such a value.
        const HI = 2;
        /// An f16, widened to f32. This makes a multiply-add a mix instruction.
        const EXT = 4;
        /// Clears the sign, before any negation.
        const ABS = 8;
        /// Negates every component.
        const NEG = 16 | 32;
        /// Negates only the first of two packed halves.
        const NEG_LO = 16;
        /// Negates only the second.
        const NEG_HI = 32;
    }
}

/// How an opcode's result becomes the instruction's.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Destination {
    /// Unchanged.
    #[default]
    Whole,
    /// An f16 goes into the high half of a word whose low half is zero.
    HighHalf,
    /// The result is converted to this size, as the kind of number that the opcode makes.
    Converted(u8),
}

bitflags::bitflags! {
    /// Facts about an encoding. They change no value, but rule some modifiers out.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Encoding: u8 {
        /// Sub-dword addressing.
        const SDWA = 1;
        /// A lane shuffle.
        const DPP = 2;
        /// The result lives in an array register.
        const ARRAY = 4;
        /// A register is addressed relatively.
        const INDEXED = 8;
        /// A move between the shared and the per-thread registers.
        const CROSS_FILE = 16;
    }
}

impl Source {
    /// The order in which they nest in text, outermost first.
    pub(crate) const NESTING: [Source; 4] = [Source::NEG, Source::ABS, Source::EXT, Source::HALF];

    /// Either half. No operand has both.
    pub const HALF: Source = Source::LO.union(Source::HI);
    /// Every modifier that edits the sign.
    pub const SIGN: Source = Source::ABS.union(Source::NEG);

    /// The size of an operand that is read as `bits` bits.
    pub fn stored_bits(self, bits: u8) -> u8 {
        (bits >> u8::from(self.contains(Source::EXT))) << u8::from(self.intersects(Source::HALF))
    }

    /// The reverse of [`Source::stored_bits`].
    pub(crate) fn read_bits(self, stored: u8) -> u8 {
        (stored >> u8::from(self.intersects(Source::HALF))) << u8::from(self.contains(Source::EXT))
    }

    /// Whether this component is negated: even ones by `NEG_LO`, odd ones by `NEG_HI`.
    pub fn negates(self, component: usize) -> bool {
        self.contains([Source::NEG_LO, Source::NEG_HI][component % 2])
    }

    /// Whether both of two packed halves are negated, or neither is.
    pub fn negates_alike(self) -> bool {
        self.negates(0) == self.negates(1)
    }
}

impl Destination {
    /// The size of an instruction's result, when its opcode's has `bits` bits.
    pub fn stored_bits(self, bits: u8) -> u8 {
        match self {
            Destination::Whole => bits,
            Destination::HighHalf => 32,
            Destination::Converted(to) => to,
        }
    }
}

impl Encoding {
    /// The encodings that have no room for modifiers.
    pub const SHORT: Encoding = Encoding::SDWA.union(Encoding::DPP);
    /// Those that allow no output conversion.
    pub const ADDRESSED: Encoding = Encoding::ARRAY.union(Encoding::INDEXED);
}

impl Modifiers {
    /// Whether there is no modifier, and no fact about the encoding either.
    pub fn is_empty(&self) -> bool {
        *self == Modifiers::default()
    }

    /// Empty for an operand after the third.
    pub fn source(&self, operand: usize) -> Source {
        self.sources.get(operand).copied().unwrap_or_default()
    }

    /// Whether the instruction's result is its opcode's.
    pub fn has_plain_result(&self) -> bool {
        self.omod.is_none() && !self.clamp && self.destination == Destination::Whole
    }

    /// Whether any operand is widened.
    pub fn is_mix(&self) -> bool {
        self.sources.iter().any(|source| source.contains(Source::EXT))
    }
}

/// An opcode, and the size of its unsized slots.
pub type Step = (Opcode, u8);

/// One component of an instruction, as plain opcodes.
pub struct Stages {
    /// For each operand, the unary steps that it goes through first.
    pub reads: SmallVec<[SmallVec<[Step; 4]>; 3]>,
    /// The size at which the instruction's own opcode runs. Only it has the licences.
    pub size: u8,
    /// The unary steps that its result goes through.
    pub writes: SmallVec<[Step; 3]>,
}

fn step(name: &str, size: u8) -> Step {
    (Opcode::known(name), size)
}

impl Function {
    /// The meaning of a well-formed instruction's modifiers.
    pub fn stages(&self, instruction: &Instruction, component: usize) -> Stages {
        let Instruction { opcode, modifiers, .. } = instruction;
        let mut size = self.size_of(instruction);
        let reads = opcode.inputs.iter().enumerate().map(|(operand, slot)| {
            read_steps(modifiers.source(operand), *opcode, slot.bits_at(size), component)
        });
        let mut reads: SmallVec<[_; 3]> = reads.collect();

        let bits = opcode.output.bits_at(size);
        let mut writes = SmallVec::new();
        writes.extend(self.active_omod(instruction).map(|omod| step(omod.opcode_name(), bits)));
        writes.extend(modifiers.clamp.then(|| step("fsat", bits)));
        match modifiers.destination {
            Destination::Whole => {}
            Destination::HighHalf => writes.push(step("pack_32_high_16", 32)),
            Destination::Converted(to) => {
                let conversion = (self.output_conversion(opcode.output.base, to), bits);
                if opcode.has_full_product && to > bits {
                    reads.iter_mut().for_each(|steps| steps.push(conversion));
                    size = to;
                } else {
                    writes.push(conversion);
                }
            }
        }
        Stages { reads, size, writes }
    }

    /// The instruction's `omod`, unless the mode switches it off.
    pub fn active_omod(&self, instruction: &Instruction) -> Option<Omod> {
        let omod = instruction.modifiers.omod?;
        self.flushes(instruction.opcode.output.bits_at(self.size_of(instruction))).then_some(omod)
    }

    /// Whether floats of this size have their denormals flushed.
    pub fn flushes(&self, bits: u8) -> bool {
        Format::of(bits).is_some_and(|format| self.mode.controls.is_on(Control::Flush, format))
    }

    /// The float that an instruction reads as an operand, if that is a constant.
    pub fn float_constant(&self, instruction: &Instruction, operand: usize) -> Option<f64> {
        let Operand::Constant { value, bits } = instruction.operands[operand] else {
            return None;
        };
        let stored = Format::of(bits)?.decode(value);
        let source = instruction.modifiers.source(operand);
        let number = if source.contains(Source::ABS) { stored.abs() } else { stored };
        source.negates_alike().then_some(if source.negates(0) { -number } else { number })
    }

    fn output_conversion(&self, base: Base, to: u8) -> Opcode {
        Opcode::known(match (base, to, self.features.output_rounding()) {
            (Base::Float, 16, Rounding::NearestEven) => "f2f16_rtne",
            (Base::Float, 16, Rounding::TowardZero) => "f2f16_rtz",
            (Base::Float, ..) => "f2f32",
            (Base::Int, 16, _) => "i2i16",
            (Base::Int, ..) => "i2i32",
            (Base::Uint | Base::Bool, 16, _) => "u2u16",
            (Base::Uint | Base::Bool, ..) => "u2u32",
        })
    }
}

fn read_steps(source: Source, opcode: Opcode, bits: u8, component: usize) -> SmallVec<[Step; 4]> {
    let mut steps = SmallVec::new();
    if source.intersects(Source::HALF) {
        let name = match (source.stored_bits(bits), source.contains(Source::HI)) {
            (32, false) => "unpack_32_2x16_split_x",
            (32, true) => "unpack_32_2x16_split_y",
            (_, false) => "unpack_16_2x8_split_x",
            (_, true) => "unpack_16_2x8_split_y",
        };
        steps.push(step(name, 32));
    }
    if source.contains(Source::EXT) {
        steps.extend((opcode.flushing == Flushing::Always).then(|| step("fflush", 16)));
        steps.push(step("f2f32", 16));
    }
    // These two flush, where a modifier only edits the sign. But the opcode flushes next anyway.
    steps.extend(source.contains(Source::ABS).then(|| step("fabs", bits)));
    steps.extend(source.negates(component).then(|| step("fneg", bits)));
    steps
}
