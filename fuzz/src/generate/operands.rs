//! Operands that an analysis might conclude something about, rightly or not.

use super::builder::Builder;
use super::decorate::Fit;
use foldproof_ir::program::{Operand, Type};
use foldproof_ir::{Base, Format, Licences, Opcode};

const FLOAT_LIMITERS: &[&str] = &[
    "fabs", "fneg", "fsat", "ffloor", "fceil", "fsign", "fmax", "fmin", "fmul", "b2f", "i2f",
    "u2f", "f2f", "bcsel", "fcsel", "slt",
];

impl Builder<'_, '_, '_> {
    /// A value, or one component of it, that is undefined for some inputs.
    pub(super) fn partial(&mut self, ty: Type, base: Base) -> Operand {
        let (scalar, word) = (Type::scalar(ty.bits), Type::scalar(32));
        let (name, licences, read) = match Format::of(ty.bits) {
            Some(_) if base == Base::Float => ("fabs".into(), Licences::NNAN, scalar),
            _ if ty.bits == 1 => ("fisnormal".into(), Licences::NINF, word),
            _ => (format!("f2i{}", ty.bits), Licences::empty(), word),
        };
        let operand = self.parameter(read, Base::Float);
        let partial = self.emit(Opcode::known(&name), licences, &[operand], scalar, Fit::SameType);
        let position = self.dice.below(ty.components.into());
        let component = |index| if index == position { partial } else { self.value(scalar, base) };
        let components: Vec<_> = (0..ty.components.into()).map(component).collect();
        self.gather(&components, ty)
    }

    /// A value from operations that limit their result's range, in some way or other.
    pub(super) fn bounded(&mut self, ty: Type, base: Base, depth: usize) -> Operand {
        if depth == 0 || self.dice.one_in(8) {
            return self.operand(ty, base);
        }
        let format = Format::of(ty.bits).filter(|_| base == Base::Float);
        let name = self.dice.pick(match format {
            Some(_) => FLOAT_LIMITERS,
            None if base == Base::Bool => &["iand", "ior", "ixor", "inot", "bcsel", "ineg"],
            None => &["iand", "ushr", "umin", "imax", "iabs", "b2i", "u2u", "bcsel", "fcsel"],
        });
        let fits = |opcode: &Opcode| opcode.output.sizes().contains(ty.bits);
        let Some(opcode) = Opcode::known(name).at_size(ty.bits).filter(fits) else {
            return self.operand(ty, base);
        };
        let size = if opcode.output.bits.is_some() {
            self.dice.size(opcode.sizes(), self.palette.scope.sizes)
        } else {
            ty.bits
        };
        let mut operands = Vec::new();
        for slot in &opcode.inputs {
            let ty = slot.type_at(size, ty.components);
            operands.push(match (operands.last(), self.dice.below(3)) {
                (Some(&previous), 0) if self.function.operand_type(previous) == ty => previous,
                (Some(_), 1) => self.constant(
                    ty.bits,
                    if opcode.passes_on(1) && format.is_some() { base } else { slot.base },
                ),
                _ if slot.base == Base::Bool => self.value(ty, Base::Bool),
                _ => self.bounded(
                    ty,
                    if opcode.passes_on(1) || base == Base::Bool { base } else { slot.base },
                    depth - 1,
                ),
            });
        }
        self.emit(opcode, Licences::empty(), &operands, ty, Fit::SameType)
    }
}
