//! Builds a rule's replacement.

use super::matcher::Match;
use foldproof_ir::program::{Instruction, Operand, Type, Value};
use foldproof_ir::rule::{Expr, Instance, Kind};
use foldproof_ir::{Function, Licences, Opcode, Rule};

/// Appends the replacement's instructions, the last of which defines `root`.
pub fn build(
    rule: &Rule,
    found: &Match,
    root: Value,
    function: &mut Function,
    instructions: &mut Vec<Instruction>,
) {
    let (ty, start) = (function.ty(root), instructions.len());
    let instance = Instance { rule, sizes: found.sizes.to_vec() };
    let result =
        Builder { instance, found, function, instructions }.operand(&rule.target, ty.components);
    match instructions[start..].last_mut() {
        Some(last) if Operand::Value(last.result) == result && function.ty(last.result) == ty => {
            last.result = root
        }
        _ => instructions.push(Instruction::copy(root, result)),
    }
}

struct Builder<'b> {
    instance: Instance<'b>,
    found: &'b Match,
    function: &'b mut Function,
    instructions: &'b mut Vec<Instruction>,
}

impl Builder<'_> {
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
        let components = expr.reading(self.function, whole, width);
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
        let result = self.function.declare(ty);
        self.instructions.push(Instruction { result, opcode, licences, operands: operands.into() });
        Operand::Value(result)
    }
}
