//! Builds a rule's replacement.

use super::matcher::Match;
use crate::Site;
use foldproof_ir::program::{Instruction, Operand, Type};
use foldproof_ir::rule::{Expr, Instance, Kind};
use foldproof_ir::{Licences, Opcode, Rule};

/// Replaces the site's root.
pub fn build(rule: &Rule, found: &Match, site: &mut Site) {
    let components = site.function.ty(site.root.result).components;
    let instance = Instance { rule, sizes: found.sizes.to_vec() };
    let result = Builder { instance, found, site }.operand(&rule.target, components);
    site.replace_with(result);
}

struct Builder<'b, 's, 'f> {
    instance: Instance<'b>,
    found: &'b Match,
    site: &'b mut Site<'s, 'f>,
}

impl Builder<'_, '_, '_> {
    /// The expression, for a user that reads `width` components.
    fn operand(&mut self, expr: &Expr, width: u8) -> Operand {
        let bits = self.instance.bits(expr);
        let whole = match &expr.kind {
            Kind::Literal(literal) => Operand::Constant { value: literal.at_size(bits), bits },
            Kind::Variable { index, .. } => {
                self.found.bindings[*index].expect("the source binds every variable")
            }
            Kind::Operation(operation) => {
                let opcode = self.instance.opcode(expr, operation);
                let operands = opcode.inputs.iter().zip(&operation.operands);
                let operands = operands.map(|(slot, operand)| {
                    self.operand(operand, slot.components.unwrap_or(expr.components))
                });
                let operands = operands.collect();
                self.emit(
                    opcode,
                    operation.licences,
                    operands,
                    Type { bits, components: expr.components },
                )
            }
        };
        let components = expr.reading(self.site.function, whole, width);
        match Opcode::vector(components.len() as u8) {
            Some(vector) => {
                self.emit(vector, Licences::empty(), components, Type { bits, components: width })
            }
            None => components[0],
        }
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        licences: Licences,
        operands: Vec<Operand>,
        ty: Type,
    ) -> Operand {
        self.site.emit(ty, |result| Instruction {
            licences,
            ..Instruction::new(result, opcode, &operands)
        })
    }
}
