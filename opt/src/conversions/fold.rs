//! Whether one producer can do its users' conversion, and what it then becomes.

use super::{Rewrite, guards};
use crate::Ledger;
use foldproof_ir::program::{Destination, Encoding, Instruction, Source};
use foldproof_ir::term::Rounding;
use foldproof_ir::{Base, Control, Format, Function, Opcode};

pub struct Fold<'f> {
    pub function: &'f Function,
    pub producer: &'f Instruction,
    /// The conversions that resize its result. There is at least one.
    pub users: &'f [&'f Instruction],
    pub ledger: &'f mut Ledger,
}

/// The kind of number that a conversion reads.
fn kind(user: &Instruction) -> Base {
    user.opcode.inputs[0].base
}

/// A comparison gives 0 or 1, which counts as unsigned.
fn extension(base: Base) -> Base {
    if base == Base::Bool { Base::Uint } else { base }
}

impl Fold<'_> {
    /// The producer's replacement, whose result is yet to be set. `uses` counts all its users.
    pub fn attempt(mut self, uses: u32) -> Option<(Rewrite, Instruction)> {
        let (function, producer, users) = (self.function, self.producer, self.users);
        let bits = self.bits(users[0]);
        let agree = users.iter().all(|user| self.bits(user) == bits);
        self.ledger.require(guards::ALL_USES_CONVERT, agree && users.len() == uses as usize)?;
        users.iter().try_for_each(|user| self.check_user(user))?;

        let encoding = producer.modifiers.encoding;
        self.ledger.require(guards::SSA_SOURCE, !encoding.contains(Encoding::ARRAY))?;
        self.ledger.require(guards::NO_INDEXED_REG, !encoding.contains(Encoding::INDEXED))?;
        let is_unfolded = producer.modifiers.destination == Destination::Whole;
        self.ledger.require(guards::NOT_ALREADY_FOLDED, is_unfolded)?;

        let (rewrite, mut folded) = match kind(users[0]) {
            _ if producer.opcode == Opcode::mov() => (Rewrite::Copy, self.copy()?),
            Base::Float if producer.opcode.is_conversion => (Rewrite::Chain, self.chain()?),
            Base::Float if bits < function.size_of(producer) => {
                (Rewrite::NarrowFloat, self.convert_output()?)
            }
            Base::Float => (Rewrite::WidenFloat, self.convert_output()?),
            _ => (Rewrite::Integer, self.convert_output()?),
        };
        for user in users {
            folded.modifiers.encoding |= user.modifiers.encoding - Encoding::SHORT;
            folded.licences &= user.licences;
        }
        Some((rewrite, folded))
    }

    fn bits(&self, instruction: &Instruction) -> u8 {
        self.function.ty(instruction.result).bits
    }

    fn rounding(&self, conversion: &Instruction) -> Rounding {
        let controls = self.function.mode.controls;
        let format = Format::of(self.bits(conversion));
        let truncates = format.is_some_and(|format| controls.is_on(Control::TowardZero, format));
        let by_mode = if truncates { Rounding::TowardZero } else { Rounding::NearestEven };
        conversion.opcode.named_rounding.unwrap_or(by_mode)
    }

    fn check_user(&mut self, user: &Instruction) -> Option<()> {
        let (from, to) = (kind(user), user.opcode.output.base);
        let (source, encoding) = (user.modifiers.sources[0], user.modifiers.encoding);
        let tests_wide_boolean = from == Base::Bool && self.bits(self.producer) > 1;
        let keeps_kind = (from == Base::Float) == (to == Base::Float) && !tests_wide_boolean;
        self.ledger.require(guards::SIZE_ONLY_CVT, keeps_kind)?;
        let narrows_float = from == Base::Float && self.bits(user) == 16;
        let rounds_alike = self.rounding(user) == self.function.features.output_rounding();
        self.ledger.require(guards::CVT_ROUNDING, !narrows_float || rounds_alike)?;
        self.ledger.require(guards::SOURCE_SIZE_MATCH, !source.intersects(Source::HALF))?;
        let is_plain = !source.intersects(Source::SIGN) && user.modifiers.has_plain_result();
        self.ledger.require(guards::PLAIN_USER, is_plain)?;
        let is_addressed = encoding.intersects(Encoding::ADDRESSED);
        self.ledger.require(guards::NO_INDEXED_REG, !is_addressed)?;
        self.ledger.require(guards::SAME_REG_FILE, !encoding.contains(Encoding::CROSS_FILE))
    }

    /// Requires that every user converts as a result of this kind is converted.
    fn check_kind(&mut self, base: Base) -> Option<()> {
        let users = self.users;
        let widens = self.bits(self.users[0]) > self.bits(self.producer);
        let same_domain =
            users.iter().all(|user| (kind(user) == Base::Float) == (base == Base::Float));
        self.ledger.require(guards::PRODUCER_KIND, same_domain)?;
        let mut integers = users.iter().map(|user| extension(kind(user))).filter(|_| same_domain);
        let agrees = !widens || integers.all(|wanted| wanted == extension(base));
        self.ledger.require(guards::EXTENSION_AGREES, agrees)
    }

    fn copy(&mut self) -> Option<Instruction> {
        let user = self.users[0];
        self.check_kind(kind(user))?;
        Some(Instruction { opcode: user.opcode, ..self.producer.clone() })
    }

    /// One conversion in place of two.
    fn chain(&mut self) -> Option<Instruction> {
        let (producer, user) = (self.producer, self.users[0]);
        let (from, made) = (kind(producer), producer.opcode.output.base);
        self.ledger.require(guards::CHAIN_TYPES_MATCH, made == Base::Float)?;
        self.ledger
            .require(guards::NO_FLOAT_CVT_CHAIN, (from, made) != (Base::Float, Base::Float))?;
        let is_from_integer = from != Base::Float && made == Base::Float;
        self.ledger.require(guards::CHAIN_NARROWS, !is_from_integer || self.bits(user) == 16)?;
        let is_plain = producer.modifiers.omod.is_none() && !producer.modifiers.clamp;
        self.ledger.require(guards::PLAIN_CHAIN, is_plain)?;
        self.check_kind(Base::Float)?;

        let (inner, outer) = (self.rounding(producer), self.rounding(user));
        let takes_outer = self.ledger.insists(guards::CHAIN_OUTER_ROUNDING, inner != outer);
        let letter = match from {
            Base::Int => 'i',
            Base::Uint => 'u',
            Base::Float => 'f',
            Base::Bool => 'b',
        };
        let suffix = match if takes_outer { outer } else { inner } {
            _ if self.bits(user) > 16 || from == Base::Bool => "",
            Rounding::NearestEven => "_rtne",
            Rounding::TowardZero => "_rtz",
        };
        let opcode = Opcode::known(&format!("{letter}2f{}{suffix}", self.bits(user)));
        Some(Instruction { opcode, ..producer.clone() })
    }

    fn convert_output(&mut self) -> Option<Instruction> {
        let (mut folded, bits) = (self.producer.clone(), self.bits(self.users[0]));
        let (opcode, modifiers) = (folded.opcode, folded.modifiers);
        let made = opcode.output.bits_at(self.function.size_of(&folded));
        let has_room = !modifiers.is_mix() && !modifiers.encoding.intersects(Encoding::SHORT);
        self.ledger.require(guards::FOLDABLE_OP, opcode.converts_output(made) && has_room)?;
        self.ledger.require(guards::NO_MUL24_WIDEN, !(opcode.has_full_product && bits > made))?;

        let wanted = kind(self.users[0]);
        let is_twin = |twin: &Opcode| {
            let bases = [opcode.output.base, twin.output.base];
            matches!(bases, [Base::Int, Base::Uint] | [Base::Uint, Base::Int]) && bases[1] == wanted
        };
        if let Some(twin) = opcode.siblings().find(is_twin).filter(|_| bits > made) {
            let wraps = matches!(opcode.name.as_str(), "iadd" | "isub" | "uadd" | "usub");
            self.ledger.require(guards::SWAP_WRAPPING_ONLY, wraps)?;
            folded.opcode = twin;
        }
        self.check_kind(folded.opcode.output.base)?;
        folded.modifiers.destination =
            if bits == made { Destination::Whole } else { Destination::Converted(bits) };
        Some(folded)
    }
}
