//! Random modifiers, on any instruction that can encode them.

use super::builder::Builder;
use foldproof_ir::Base;
use foldproof_ir::program::{Destination, Encoding, Instruction, Omod, Source, Type};
use itertools::Itertools;

/// One instruction in this many gets a modifier, and half of those try for another.
const ODDS: usize = 8;

/// How far modifiers may change an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Plain,
    SameType,
    /// Nothing reads the result yet, so its size may change.
    Any,
}

impl Builder<'_, '_, '_> {
    pub(super) fn decorate(&mut self, instruction: &mut Instruction, fit: Fit) {
        let mut odds = ODDS;
        while fit != Fit::Plain && self.palette.dialect.is_none() && self.dice.one_in(odds) {
            let mut candidate = instruction.clone();
            self.add_modifier(&mut candidate, fit);
            let (size, opcode) = (self.function.size_of(&candidate), candidate.opcode);
            if opcode.sizes().contains(size) && self.function.encodable(&candidate).is_ok() {
                let bits = candidate.modifiers.destination.stored_bits(opcode.output.bits_at(size));
                self.function.values[candidate.result.index()].ty.bits = bits;
                *instruction = candidate;
            }
            odds = 2;
        }
    }

    fn add_modifier(&mut self, instruction: &mut Instruction, fit: Fit) {
        let (opcode, ty) = (instruction.opcode, self.function.ty(instruction.result));
        let index = self.dice.below(opcode.inputs.len().min(3));
        let (slot, modifiers) = (opcode.inputs[index], &mut instruction.modifiers);
        let source = &mut modifiers.sources[index];
        let stored = self.function.operand_type(instruction.operands[index]).bits;
        let is_whole = !source.intersects(Source::HALF | Source::EXT) && opcode.takes_modifiers();
        let mut reread = |builder: &mut Self, bits, base| {
            instruction.operands[index] = builder.value(Type { bits, ..ty }, base);
        };
        match self.dice.below(12) {
            0 | 1 if ty.components == 2 => {
                *source ^= self.dice.pick(&[Source::NEG_LO, Source::NEG_HI])
            }
            0 | 1 => *source ^= Source::NEG,
            2 => *source |= Source::ABS,
            3 | 4 if is_whole => {
                *source |= self.dice.pick(&[Source::LO, Source::HI]);
                let can_shrink = fit == Fit::Any && opcode.inputs.len() == 1 && slot.bits.is_none();
                if !can_shrink && matches!(stored, 8 | 16) {
                    reread(self, 2 * stored, Base::Uint);
                } else if !can_shrink {
                    *source -= Source::HALF;
                }
            }
            5 if is_whole && stored == 32 && self.function.features.has_mix(opcode) => {
                *source |= Source::EXT;
                reread(self, 16, Base::Float);
            }
            6 => modifiers.omod = Some(self.dice.pick(&Omod::ALL)),
            7 => modifiers.clamp = true,
            8 if fit == Fit::Any => {
                let resized = [16, 32].map(Destination::Converted);
                modifiers.destination =
                    self.dice.pick(&[resized[0], resized[1], Destination::HighHalf]);
            }
            9.. => modifiers.encoding |= self.dice.pick(&Encoding::all().iter().collect_vec()),
            _ => {}
        }
    }
}
