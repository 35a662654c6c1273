//! Constants. A specialization constant is an input.

use super::module::{Instruction, MAX_NESTING};
use super::read::Reader;
use crate::lift::{Result, Scalars, constant};
use spirv::{Decoration, Op};

impl Reader<'_> {
    pub(super) fn constant(&mut self, declared: Instruction, depth: usize) -> Result<Scalars> {
        let [ty, id] = declared.first()?;
        let (scalars, words) = (self.module.scalars(ty)?, declared.from(2));
        self.lifter.count_scalars(scalars.len())?;
        let literal = &words[..words.len().min(2)];
        if let Some(number) = self.module.decoration(id, None, Decoration::SpecId) {
            self.memory.facts.insert(
                format!("the default of specialization constant {number}"),
                format!("{:?} {literal:?}", declared.op),
            );
            let input = |&(bits, is_float): &(u8, bool)| {
                self.lifter.input(format!("specialization {number}"), bits, is_float)
            };
            return Ok(scalars.iter().map(input).collect());
        }
        let sizes = scalars.iter().map(|&(bits, _)| bits);
        match declared.op {
            Op::Undef => Ok(sizes.map(|bits| self.lifter.undefined(bits)).collect()),
            Op::ConstantTrue | Op::SpecConstantTrue => {
                Ok(sizes.map(|bits| constant(1, bits)).collect())
            }
            Op::Constant
            | Op::SpecConstant
            | Op::ConstantFalse
            | Op::SpecConstantFalse
            | Op::ConstantNull => {
                let value =
                    literal.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
                Ok(sizes.map(|bits| constant(value, bits)).collect())
            }
            Op::ConstantComposite | Op::SpecConstantComposite
                if depth < MAX_NESTING && words.len() <= scalars.len() =>
            {
                let (members, mut found) =
                    (self.module.members(ty).unwrap_or_default(), Scalars::new());
                for &id in words {
                    let part = self.module.global(id)?;
                    if !members.contains(&part.first::<1>()?[0]) {
                        return Err(declared.refusal());
                    }
                    found.extend(self.constant(part, depth + 1)?);
                }
                if found.len() == scalars.len() { Ok(found) } else { Err(declared.refusal()) }
            }
            _ => Err(declared.refusal()),
        }
    }
}
