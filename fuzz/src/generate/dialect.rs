//! Keeps programs within what a real compiler can be given.

use super::builder::Builder;
use super::plant::is_componentwise;
use super::{Generator, Scope};
use foldproof_bridge::compilers::{Dialect, Setting};
use foldproof_ir::program::{Operand, Type};
use foldproof_ir::{Control, Controls, Opcode, Rule};

/// How much likelier float arithmetic is than any other opcode.
const ARITHMETIC_WEIGHT: usize = 6;
const SELECT_WEIGHT: usize = 16;

impl Scope {
    /// What may flush counts as flushing.
    pub fn admits(&self, setting: &Setting) -> bool {
        Control::ALL.into_iter().all(|control| {
            let mut formats = Controls::each().filter(|each| each.0 == control);
            let is_on =
                formats.any(|(_, format)| setting.controls.flushing().is_on(control, format));
            self.controls.fixed(control).is_none_or(|on| on == is_on)
        })
    }
}

impl Generator {
    /// The scope must admit one of the dialect's settings.
    pub fn within(mut self, dialect: Option<Dialect>) -> Generator {
        let (Some(mut dialect), palette) = (dialect, &mut self.palette) else { return self };
        dialect.settings.retain(|setting| palette.scope.admits(setting));
        palette.scope.sizes = dialect.sizes.narrowed(palette.scope.sizes);
        let is_known =
            |opcode: Opcode| opcode.sizes().iter().any(|size| (dialect.is_written)(opcode, size));
        let fits = |rule: &&Rule| {
            is_componentwise(rule)
                && rule.source.operations().all(|operation| is_known(operation.opcode))
        };
        palette
            .shapes
            .iter_mut()
            .for_each(|list| *list = list.iter().filter(fits).cloned().collect());
        palette.shapes.retain(|list| !list.is_empty());
        palette.all.retain(|&opcode| is_known(opcode));

        let weight = |opcode: Opcode| match opcode.name.as_str() {
            "bcsel" => SELECT_WEIGHT,
            "fadd" | "fsub" | "fmul" | "ffma" | "fneg" | "f2f16" | "f2f32" => ARITHMETIC_WEIGHT,
            _ => 1,
        };
        palette.common = palette
            .all
            .iter()
            .flat_map(|&opcode| std::iter::repeat_n(opcode, weight(opcode)))
            .collect();
        palette.dialect = Some(dialect);
        self
    }
}

impl Builder<'_, '_, '_> {
    pub(super) fn is_in_dialect(&self, opcode: Opcode, operands: &[Operand], result: Type) -> bool {
        self.palette.dialect.as_ref().is_none_or(|dialect| {
            let types = || {
                operands.iter().map(|&operand| self.function.operand_type(operand)).chain([result])
            };
            let size = types()
                .zip(opcode.slots())
                .find(|(_, slot)| slot.bits.is_none())
                .map_or(32, |(ty, _)| ty.bits);
            (dialect.is_written)(opcode, size)
                && types().all(|ty| ty.components == 1 && dialect.sizes.contains(ty.bits))
        })
    }
}
