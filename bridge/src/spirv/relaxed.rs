//! `RelaxedPrecision`, on whatever it stands.

use super::module::{Id, Scalar};
use super::read::Reader;
use crate::lift::{Result, Scalars};
use foldproof_ir::program::Operand;
use spirv::Decoration;

impl Reader<'_> {
    /// A float may become a half on the way. An integer that needs more than 16 bits is undefined.
    pub(super) fn relaxed(&mut self, value: Operand, scalar: Scalar) -> Result<Operand> {
        let template = match scalar {
            _ if self.relaxed.contains(&value) => return Ok(value),
            (32, true) => "(either a (f2f:32 (f2f:16 a)))",
            (32, false) => "(bcsel (ult (iadd a 0x8000) 0x18000) a (undef a))",
            _ => return Ok(value),
        };
        let relaxed = self.lifter.plain(template, &[value])?;
        self.relaxed.insert(relaxed);
        self.has_mediump |= scalar.1;
        Ok(relaxed)
    }

    /// A value of a type, as the instruction with an id sees it.
    pub(super) fn relaxed_by(&mut self, id: Id, ty: Id, value: Scalars) -> Result<Scalars> {
        if self.module.decoration(id, None, Decoration::RelaxedPrecision).is_none() {
            return Ok(value);
        }
        let scalars = value.into_iter().zip(self.module.scalars(ty)?);
        scalars.map(|(value, scalar)| self.relaxed(value, scalar)).collect()
    }
}
