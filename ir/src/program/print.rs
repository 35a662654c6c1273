//! Functions in `.ssa` syntax.

use super::{BlockId, Destination, Exit, Function, Instruction, Operand, Phi, Type, Value};
use crate::literal::Literal;
use crate::syntax::{component_letter, quoted_unless_plain, trailing_words, wrapped};
use crate::{Base, Words};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

/// Prints the parts of one function, numbering the values and blocks that have no name.
pub struct Names<'f> {
    function: &'f Function,
    values: Vec<String>,
    blocks: Vec<String>,
}

fn complete<'n>(
    given: impl Iterator<Item = &'n Option<Arc<str>>> + Clone,
    prefix: &str,
) -> Vec<String> {
    let taken: FxHashSet<&str> = given.clone().flatten().map(|name| &**name).collect();
    let numbered = |index: usize| {
        let mut name = format!("{prefix}{index}");
        while taken.contains(name.as_str()) {
            name.push('_');
        }
        name
    };
    given
        .enumerate()
        .map(|(index, name)| name.as_deref().map_or_else(|| numbered(index), String::from))
        .collect()
}

impl<'f> Names<'f> {
    pub fn of(function: &'f Function) -> Self {
        let values = complete(function.values.iter().map(|value| &value.name), "");
        Names {
            function,
            values,
            blocks: complete(function.blocks.iter().map(|block| &block.name), "b"),
        }
    }

    pub fn block(&self, block: BlockId) -> &str {
        &self.blocks[block]
    }

    /// A value with its type, as where it is defined.
    pub fn definition(&self, value: Value) -> String {
        format!("%{}:{}", self.values[value.index()], self.function.ty(value))
    }

    pub fn operand(&self, operand: Operand, base: Base) -> String {
        match operand {
            Operand::Value(value) => format!("%{}", self.values[value.index()]),
            Operand::Component(value, index) => {
                format!("%{}.{}", self.values[value.index()], component_letter(index))
            }
            Operand::Constant { value, bits } => Literal::describing(value, bits, base),
        }
    }

    fn sized_operand(&self, operand: Operand, base: Base) -> String {
        match operand {
            Operand::Constant { bits, .. } if bits > 1 => {
                format!("{}:{bits}", self.operand(operand, base))
            }
            _ => self.operand(operand, base),
        }
    }

    pub fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { result, opcode, licences, operands, modifiers } = instruction;
        let mut text = format!("{} = {opcode}", self.definition(*result));
        if *licences != self.function.default_licences(instruction) {
            text += &format!("{{{}}}", licences.words().join(","));
        }
        let slots = || opcode.inputs.iter().zip(operands);
        let size_is_shown = (opcode.output.bits.is_none()
            && modifiers.destination == Destination::Whole)
            || slots().any(|(slot, operand)| slot.bits.is_none() && operand.value().is_some());
        let operands = slots().enumerate().map(|(index, (slot, &operand))| {
            let text = match slot.bits {
                None if !size_is_shown => self.sized_operand(operand, slot.base),
                _ => self.operand(operand, slot.base),
            };
            wrapped(text, modifiers.source(index))
        });
        [text, operands.format(", ").to_string()]
            .into_iter()
            .chain(trailing_words(modifiers))
            .join(" ")
    }

    pub fn phi(&self, phi: &Phi) -> String {
        let incoming = phi.incoming.iter();
        let incoming = incoming
            .map(|&(from, a)| format!("{} {}", self.block(from), self.operand(a, Base::Int)));
        format!("{} = phi {}", self.definition(phi.result), incoming.format(", "))
    }

    pub fn exit(&self, exit: &Exit) -> String {
        let operands =
            exit.operands().iter().map(|&operand| self.sized_operand(operand, Base::Int));
        let parts = operands
            .chain(exit.targets().iter().map(|&target| self.block(target).into()))
            .join(", ");
        let keyword = match exit {
            Exit::Jump(_) => "jump",
            Exit::Branch(..) => "branch",
            Exit::Return(_) => "return",
        };
        format!("{keyword} {parts}").trim_end().into()
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.bits),
            components => write!(f, "{}x{components}", self.bits),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = Names::of(self);
        let parameters = self.parameters.iter().map(|&parameter| names.definition(parameter));
        write!(f, "function {}({})", quoted_unless_plain(&self.name), parameters.format(", "))?;
        let mut words = self.mode.words().into_iter().chain(self.features.words());
        words.try_for_each(|word| write!(f, " {word}"))?;
        writeln!(f, " {{")?;
        for (id, block) in self.blocks.iter().enumerate() {
            if self.blocks.len() > 1 {
                writeln!(f, "{}:", names.block(id))?;
            }
            let phis = block.phis.iter().map(|phi| names.phi(phi));
            let instructions =
                block.instructions.iter().map(|instruction| names.instruction(instruction));
            let mut lines = phis.chain(instructions).chain([names.exit(&block.exit)]);
            lines.try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        writeln!(f, "}}")
    }
}
