//! Which modifiers an instruction can carry: the part of well-formedness that models encodings.

use super::{Destination, Encoding, Function, Instruction, Modifiers, Operand, Source};
use crate::opcode::Flushing;
use crate::{Base, Features, Format, Opcode};

/// The magnitudes of the constants that fit in an instruction word. Any other is a literal.
const INLINE_CONSTANTS: [f64; 5] = [0.0, 0.5, 1.0, 2.0, 4.0];

impl Operand {
    /// Whether this is a float constant that needs a word of its own, and so takes no sign
    /// modifier.
    pub fn is_literal(self) -> bool {
        let Operand::Constant { value, bits } = self else {
            return false;
        };
        Format::of(bits)
            .is_none_or(|format| !INLINE_CONSTANTS.contains(&format.decode(value).abs()))
    }
}

impl Source {
    /// Whether these modifiers can go on an operand, should that be a constant.
    pub fn suits(self, operand: Operand) -> bool {
        let edits_literal = self.intersects(Source::SIGN) && operand.is_literal();
        operand.value().is_some() || !(self.intersects(Source::HALF) || edits_literal)
    }
}

impl Opcode {
    /// False for moves, vector opcodes, those that never flush, and those with four operands.
    pub fn takes_modifiers(self) -> bool {
        self.inputs.len() <= 3
            && self.slots().all(|slot| slot.components.is_none())
            && !self.is_gather()
            && self.flushing != Flushing::Never
    }

    /// Whether a result of this size can have an output conversion.
    pub fn converts_output(self, bits: u8) -> bool {
        let fits = if self.output.base == Base::Bool { bits == 1 } else { matches!(bits, 16 | 32) };
        fits && self.takes_modifiers()
            && !self.passes_on(1)
            && !self.is_conversion
            && !self.is_unconverted
    }
}

impl Features {
    /// Whether the opcode can widen its operands.
    pub fn has_mix(self, opcode: Opcode) -> bool {
        match opcode.name.as_str() {
            "ffma" => !self.contains(Features::NO_FMA_MIX),
            "fmad" => !self.contains(Features::NO_MAD_MIX),
            _ => false,
        }
    }
}

fn require(condition: bool, complaint: &'static str) -> Result<(), &'static str> {
    condition.then_some(()).ok_or(complaint)
}

impl Function {
    /// Fails with the reason if no encoding has the instruction's modifiers. Its operands must be
    /// as many as its opcode takes.
    pub fn encodable(&self, instruction: &Instruction) -> Result<(), &'static str> {
        let Instruction { opcode, modifiers, .. } = instruction;
        let Modifiers { omod, clamp, destination, encoding, .. } = *modifiers;
        let only_moves = opcode.is_conversion || *opcode == Opcode::mov();
        require(
            only_moves || !encoding.contains(Encoding::CROSS_FILE),
            "only a copy or a conversion can be `cross-file`",
        )?;
        if *modifiers == (Modifiers { encoding, ..Modifiers::default() }) {
            return Ok(());
        }
        require(opcode.takes_modifiers(), "this opcode takes no modifiers")?;
        require(!encoding.intersects(Encoding::SHORT), "`sdwa` and `dpp` allow no modifiers")?;
        (0..modifiers.sources.len()).try_for_each(|index| self.readable(instruction, index))?;

        let size = self.size_of(instruction);
        let bits = opcode.output.bits_at(size);
        let is_float = opcode.output.base == Base::Float;
        require(is_float || (omod.is_none() && !clamp), "only a float can be scaled or clamped")?;
        require(
            omod.is_none() || (bits, self.ty(instruction.result).components) != (16, 2),
            "packed halves cannot be scaled",
        )?;
        if modifiers.is_mix() {
            require(size == 32, "`ext` widens from 16 bits to 32")?;
            require(self.features.has_mix(*opcode), "the target has no mix form of this opcode")?;
            let is_plain = omod.is_none() && destination == Destination::Whole;
            require(is_plain, "a mix instruction's only output modifier is `clamp`")?;
        }
        match destination {
            Destination::Whole => Ok(()),
            Destination::HighHalf => {
                require(is_float && bits == 16, "`dst-hi` needs an f16 result")
            }
            Destination::Converted(to) => {
                require(opcode.converts_output(bits), "this opcode has no output conversion")?;
                require(matches!(to, 16 | 32) && to != bits, "`cvt` resizes to 16 or 32 bits")?;
                let is_addressed = encoding.intersects(Encoding::ADDRESSED);
                require(!is_addressed, "`array` and `indexed` allow no `cvt`")
            }
        }
    }

    fn is_packed(&self, instruction: &Instruction) -> bool {
        self.size_of(instruction) == 16 && self.ty(instruction.result).components == 2
    }

    fn readable(&self, instruction: &Instruction, index: usize) -> Result<(), &'static str> {
        let source = instruction.modifiers.source(index);
        let Some(&operand) = instruction.operands.get(index).filter(|_| !source.is_empty()) else {
            return require(source.is_empty(), "a modifier has no operand");
        };
        let is_float = instruction.opcode.inputs[index].base == Base::Float;
        require(is_float || Source::HALF.contains(source), "only a float takes this modifier")?;
        if source.intersects(Source::HALF) {
            let has_halves = matches!(self.operand_type(operand).bits, 16 | 32);
            require(!source.contains(Source::HALF), "an operand has either `lo` or `hi`")?;
            require(has_halves, "`lo` and `hi` read a value of 16 or 32 bits")?;
        }
        require(
            source.suits(operand),
            "a constant has no halves, and a literal no `neg` or `abs`",
        )?;
        match self.is_packed(instruction) {
            true => require(!source.contains(Source::ABS), "packed halves have no `abs`"),
            false => require(
                source.negates_alike(),
                "`neg-lo` and `neg-hi` are for packed halves, of type 16x2",
            ),
        }
    }
}
