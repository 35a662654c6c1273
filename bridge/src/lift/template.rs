//! The meaning of a foreign instruction, written as an expression of our opcodes.
//!
//! `a` to `d` are the operands. A literal takes the size that its place calls for, or that of the
//! operand after a colon, as in `0.0:a`. So does a conversion, which otherwise has the result's size.
//! `bits` is that size as a number, `sign` its top bit, and `quiet` the bit that makes a NaN so.

use super::{Lifter, Result, Unsupported, constant};
use foldproof_ir::literal::Literal;
use foldproof_ir::program::Operand;
use foldproof_ir::{Format, Licences, Opcode, bits};
use smallvec::SmallVec;

pub(super) const OPERANDS: [&str; 4] = ["a", "b", "c", "d"];

/// What a template is applied to.
#[derive(Clone, Copy)]
pub struct Use<'u> {
    pub operands: &'u [Operand],
    /// Of the result.
    pub bits: u8,
    /// For each float operation, and for a select or a copy that is the whole template.
    pub licences: Licences,
}

enum Part<'t> {
    Made(Operand),
    Literal(&'t str),
}

fn word<'t>(text: &mut &'t str) -> &'t str {
    let (word, rest) = text.split_at(text.find([' ', ')']).unwrap_or(text.len()));
    *text = rest.trim_start();
    word
}

/// How many operands a template takes.
pub fn arity(template: &str) -> usize {
    let words = template.split([' ', ')']).filter(|word| word.len() == 1);
    let positions = words.filter_map(|word| OPERANDS.iter().position(|&name| name == word));
    positions.max().map_or(0, |last| last + 1)
}

fn literal(word: &str, size: u8) -> Operand {
    let value = match word {
        "bits" => size.into(),
        "sign" => bits::sign_bit(size),
        "quiet" => Format::of(size).map_or(0, |format| format.min_normal() / 2),
        _ => Literal::parse(word).expect("a template's literals are numbers").at_size(size),
    };
    constant(value, size)
}

impl Lifter {
    pub fn expand(&mut self, mut template: &str, used: Use) -> Result<Operand> {
        self.check_size()?;
        let is_single = template.matches('(').count() == 1;
        Ok(match self.part(&mut template, used, is_single)? {
            Part::Made(operand) => operand,
            Part::Literal(word) => literal(word, used.bits),
        })
    }

    /// With no licences, and a result of the first operand's size.
    pub fn plain(&mut self, template: &str, operands: &[Operand]) -> Result<Operand> {
        let bits = operands.first().map_or(32, |&first| self.bits(first));
        self.expand(template, Use { operands, bits, licences: Licences::empty() })
    }

    /// The value, except that it is undefined where a condition holds.
    pub fn undefined_if(&mut self, condition: Operand, value: Operand) -> Result<Operand> {
        self.plain("(bcsel a (undef b) b)", &[condition, value])
    }

    /// A word without its suffix, and the size that the suffix gives.
    fn sized<'t>(&self, word: &'t str, used: Use) -> Result<(&'t str, Option<u8>)> {
        let Some((word, size)) = word.split_once(':') else { return Ok((word, None)) };
        Ok((
            word,
            Some(size.parse().or_else(|_| operand(size, used).map(|model| self.bits(model)))?),
        ))
    }

    fn part<'t>(&mut self, text: &mut &'t str, used: Use, is_single: bool) -> Result<Part<'t>> {
        let Some(rest) = text.strip_prefix('(') else {
            return Ok(match self.sized(word(text), used)? {
                (name, _) if OPERANDS.contains(&name) => Part::Made(operand(name, used)?),
                (word, Some(size)) => Part::Made(literal(word, size)),
                (word, None) => Part::Literal(word),
            });
        };
        *text = rest;
        let ((name, size), mut parts) =
            (self.sized(word(text), used)?, SmallVec::<[Part; 3]>::new());
        while !text.starts_with(')') {
            parts.push(self.part(text, used, false)?);
        }
        *text = text[1..].trim_start();

        let (family, to) = (Opcode::known(name), size.unwrap_or(used.bits));
        let sibling = family.inputs.iter().zip(&parts).find_map(|(slot, part)| match part {
            Part::Made(operand) if slot.bits.is_none() => Some(self.bits(*operand)),
            _ => None,
        });
        let operands = family.inputs.iter().zip(parts).map(|(slot, part)| match part {
            Part::Made(operand) => operand,
            Part::Literal(word) => literal(word, slot.bits_at(sibling.unwrap_or(to))),
        });
        let operands: SmallVec<[Operand; 3]> = operands.collect();
        let opcode = match name {
            "u2u" | "i2i" | "f2f" if sibling == Some(to) => return Ok(Part::Made(operands[0])),
            "u2u" | "i2i" | "f2u" | "f2i" if to == 1 => Opcode::named(&format!("{name}1")),
            _ => family.at_size(to),
        };
        let opcode = opcode.ok_or_else(|| Unsupported(format!("`{name}` to {to} bits")))?;
        let is_licensed = opcode.is_float() || (is_single && opcode.passes_on(operands.len() - 1));
        Ok(Part::Made(self.emit(
            opcode,
            if is_licensed { used.licences } else { Licences::empty() },
            &operands,
        )))
    }
}

fn operand(name: &str, used: Use) -> Result<Operand> {
    let found =
        OPERANDS.iter().position(|&own| own == name).and_then(|index| used.operands.get(index));
    found.copied().ok_or_else(|| Unsupported("an instruction with too few operands".into()))
}
