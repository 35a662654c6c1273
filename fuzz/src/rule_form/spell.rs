//! Writes one scalar of a straight-line function as an expression of the rule language.

use foldproof_ir::literal::Literal;
use foldproof_ir::program::{Definitions, Instruction, Operand, Step, Value};
use foldproof_ir::syntax::component_letter;
use foldproof_ir::{Base, Function, Opcode, Words};
use itertools::Itertools;

/// Sharing is lost in a tree, which past this length nobody would read.
const MAX_LENGTH: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Leaf {
    Parameter(Value, usize),
    /// A position among the constants that are written as variables.
    Constant(usize),
}

/// Spells a source and then its target, with the same variables.
pub struct Speller<'s> {
    /// The constants that are written as variables.
    open: &'s [Operand],
    /// In the order of their names.
    variables: Vec<Leaf>,
}

impl<'s> Speller<'s> {
    pub fn new(open: &'s [Operand]) -> Self {
        Speller { open, variables: Vec::new() }
    }

    /// The returned scalar at this position.
    pub fn result(&mut self, function: &Function, position: usize) -> Option<String> {
        let [block] = function.blocks.as_slice() else { return None };
        let mut scalars = block.exit.operands().iter().flat_map(|&result| {
            (0..function.operand_type(result).components.into()).map(move |index| (result, index))
        });
        let (result, index) = scalars.nth(position)?;
        self.scalar(&Definitions::of(function), function.component(result, index), Base::Int)
    }

    fn scalar(&mut self, within: &Definitions, operand: Operand, base: Base) -> Option<String> {
        let bits = within.function.operand_type(operand).bits;
        let (value, component) = match operand {
            Operand::Value(value) => (value, 0),
            Operand::Component(value, index) => (value, index.into()),
            Operand::Constant { value, .. } => {
                return Some(match self.open.iter().position(|&open| open == operand) {
                    Some(position) => self.variable(Leaf::Constant(position), bits),
                    None => Literal::describing(value, bits, base),
                });
            }
        };
        if within.function.parameters.contains(&value) {
            return Some(self.variable(Leaf::Parameter(value, component), bits));
        }
        let (_, instruction) = within.get(value)?;
        if instruction.opcode.is_gather() && instruction.is_bare() {
            let copied = match instruction.operands.as_slice() {
                &[whole] => within.function.component(whole, component),
                components => components[component],
            };
            return self.scalar(within, copied, base);
        }
        self.operation(within, instruction, component).filter(|text| text.len() <= MAX_LENGTH)
    }

    /// Only its first mention has the size.
    fn variable(&mut self, leaf: Leaf, bits: u8) -> String {
        let known = self.variables.iter().position(|&other| other == leaf);
        let index = known.unwrap_or(self.variables.len());
        let name = ('a'..='z').nth(index).map_or(format!("v{index}"), String::from);
        self.variables.extend(known.is_none().then_some(leaf));
        match (known, leaf) {
            (Some(_), _) => name,
            (None, Leaf::Constant(_)) => format!("#{name}:{bits}"),
            (None, Leaf::Parameter(..)) => format!("{name}:{bits}"),
        }
    }

    fn operation(
        &mut self,
        within: &Definitions,
        instruction: &Instruction,
        component: usize,
    ) -> Option<String> {
        let (function, opcode) = (within.function, instruction.opcode);
        let (round, part) = (component / opcode.output.width(), component % opcode.output.width());
        let stages = function.stages(instruction, round);

        let (mut operands, mut has_size) = (Vec::new(), false);
        for (index, slot) in opcode.inputs.iter().enumerate() {
            let mut scalars = Vec::new();
            for (_, read) in opcode.reads(round).filter(|&(operand, _)| operand == index) {
                let operand = function.component(instruction.operands[index], read);
                let steps = &stages.reads[index];
                let base = steps.first().map_or(slot.base, |(first, _)| first.inputs[0].base);
                let mut text = self.scalar(within, operand, base)?;
                // A literal has no size of its own.
                let is_literal = Literal::parse(&text).is_some();
                if is_literal && !steps.is_empty() {
                    text += &format!(":{}", function.operand_type(operand).bits);
                }
                has_size |= slot.bits.is_none() && !(is_literal && steps.is_empty());
                scalars.push(applied(steps, text));
            }
            operands.push(match Opcode::vector(scalars.len() as u8) {
                Some(vector) if scalars.len() > 1 => format!("({vector} {})", scalars.join(" ")),
                _ => scalars.into_iter().exactly_one().ok()?,
            });
        }
        let unsized_slot = opcode.inputs.iter().position(|slot| slot.bits.is_none());
        if let Some(index) =
            unsized_slot.filter(|&index| !has_size && opcode.inputs[index].width() == 1)
        {
            operands[index] += &format!(":{}", stages.size);
        }

        let mut head = opcode.to_string();
        if opcode.output.width() > 1 {
            head += &format!(".{}", component_letter(part as u8));
        }
        if !instruction.licences.is_empty() {
            head += &format!("{{{}}}", instruction.licences.words().join(","));
        }
        Some(applied(&stages.writes, format!("({head} {})", operands.join(" "))))
    }
}

fn applied(steps: &[Step], operand: String) -> String {
    steps.iter().fold(operand, |inner, (opcode, _)| format!("({opcode} {inner})"))
}
