//! `RelaxedPrecision`, on whatever it stands. Each place where a value may be narrowed is a choice of
//! its own.

use super::module::Id;
use super::read::Reader;
use crate::lift::{Result, Scalars, Use};
use foldproof_ir::Licences;
use foldproof_ir::program::Operand;
use spirv::{Decoration, Op};

impl Reader<'_> {
    /// A scalar of a type, which may pass through 16 bits.
    pub(super) fn relaxed(&mut self, value: Operand, mut ty: Id) -> Result<Operand> {
        // This shows that the type has an end.
        self.module.scalars(ty)?;
        let template = loop {
            let declared = self.module.global(ty)?;
            match (declared.op, declared.from(1)) {
                (Op::TypeFloat, [32]) => break "(either a (f2f:32 (f2f:16 a)))",
                (Op::TypeInt, [32, 0]) => break "(either a (iand a 0xffff))",
                (Op::TypeInt, [32, _]) => break "(either a (i2i:32 (u2u:16 a)))",
                (Op::TypeVector | Op::TypeMatrix | Op::TypeArray, &[element, _]) => ty = element,
                _ => return Ok(value),
            }
        };
        let start = self.lifter.instructions().len();
        let relaxed = self
            .lifter
            .expand(template, Use { operands: &[value], bits: 32, licences: Licences::REASSOC })?;
        let (full, made) = (self.in_full(value), &self.lifter.instructions()[start..]);
        self.unrelaxed.extend(made.iter().map(|step| (Operand::Value(step.result), full)));
        Ok(relaxed)
    }

    /// A value of a type, as the instruction with an id sees it.
    pub(super) fn relaxed_by(&mut self, id: Id, ty: Id, value: Scalars) -> Result<Scalars> {
        match self.module.decoration(id, None, Decoration::RelaxedPrecision).is_some() {
            true => value.into_iter().map(|scalar| self.relaxed(scalar, ty)).collect(),
            false => Ok(value),
        }
    }

    /// Notes a use that sees all of a value's bits.
    pub(super) fn read_in_full(&mut self, value: Operand) {
        let is_narrow = self.in_full(value) != value || self.lifter.bits(value) == 1;
        self.has_highp |= value.constant().is_none() && !is_narrow;
    }

    /// What a value is if it is never narrowed.
    pub(super) fn in_full(&self, value: Operand) -> Operand {
        self.unrelaxed.get(&value).copied().unwrap_or(value)
    }
}
