//! The steps that leave one input, and make it and the constants plain.

use super::{Reducer, shader};
use foldproof_ir::bits::sign_bit;
use foldproof_ir::case::Case;
use foldproof_ir::program::Operand;
use foldproof_ir::{Base, Format, Function, special};
use itertools::Itertools;

/// How many of the special values are tried for every number.
const PLAINEST: usize = 4;

#[derive(Clone, Copy)]
enum Home {
    /// A position in the one input.
    Input(usize),
    /// A body, and a position among its operands.
    Operand(usize, usize),
}

#[derive(Clone, Copy)]
struct Number {
    home: Home,
    value: u64,
    bits: u8,
    base: Base,
}

impl Number {
    fn set(self, case: &mut Case, value: u64) {
        match self.home {
            Home::Input(index) => case.inputs[0][index] = value,
            Home::Operand(body, index) => {
                if let Some(operand) = case.function.body_mut(body).operands_mut().nth(index) {
                    *operand = Operand::Constant { value, bits: self.bits };
                }
            }
        }
    }

    /// A few plainer values, the plainest first.
    fn plainer(self) -> Vec<u64> {
        let Number { value, bits, base, .. } = self;
        let specials = special::values(bits, base);
        let rank = |value: u64| {
            let position = specials.iter().position(|&special| special == value);
            (position.unwrap_or(usize::MAX), value.count_ones())
        };
        let (sign, format) = (sign_bit(bits), Format::of(bits).filter(|_| base == Base::Float));
        let magnitude = value & !sign;
        let typical = match format {
            Some(format) if format.is_nan(value) => format.nan(),
            Some(format) if magnitude < format.min_normal() => 1,
            Some(format) if magnitude > format.one() => format.infinity() - 1,
            Some(format) => format.min_normal(),
            None => 0,
        };
        let ones = (0..bits).filter(|bit| value >> bit & 1 == 1).collect_vec();
        let low_half = ones.get(ones.len() / 2).map_or(0, |bit| value & ((1 << bit) - 1));
        let near = [typical, typical | value & sign, magnitude, low_half, value ^ low_half];
        let all = specials.iter().copied().take(PLAINEST).chain(near);
        all.filter(|&other| rank(other) < rank(value))
            .sorted_by_key(|&other| rank(other))
            .dedup()
            .collect()
    }
}

/// How each operand is read, in the order of [`Function::operands`].
fn operand_bases(function: &Function) -> Vec<Base> {
    let mut bases = Vec::new();
    let readings = function.readings();
    for block in &function.blocks {
        for phi in &block.phis {
            bases.extend(phi.incoming.iter().map(|_| readings[phi.result.index()]));
        }
        for instruction in &block.instructions {
            let base = |index: usize| match instruction.opcode.inputs.get(index) {
                _ if instruction.effect.is_some() => Base::Int,
                Some(slot) if !instruction.opcode.passes_on(index) => slot.base,
                _ => readings[instruction.result.index()],
            };
            bases.extend((0..instruction.reads().count()).map(base));
        }
        bases.extend(block.exit.operands().iter().map(|_| Base::Int));
    }
    bases
}

fn numbers(case: &Case) -> Vec<Number> {
    let mut numbers = Vec::new();
    if let [input] = case.inputs.as_slice() {
        let readings = case.function.readings();
        for (index, (parameter, bits)) in case.function.input_layout().enumerate() {
            let base = readings[parameter.index()];
            numbers.push(Number { home: Home::Input(index), value: input[index], bits, base });
        }
    }
    for body in shader::editable(&case.function) {
        let operands = body.function.operands().zip(operand_bases(body.function));
        for (index, (operand, base)) in operands.enumerate() {
            if let Operand::Constant { value, bits } = operand {
                numbers.push(Number { home: Home::Operand(body.index, index), value, bits, base });
            }
        }
    }
    numbers
}

impl Reducer<'_> {
    pub(super) fn fewer_inputs(&mut self) -> bool {
        let positions = |case: &Case| (0..case.inputs.len()).rev().collect();
        self.in_chunks(positions, |reducer, chunk: &[usize]| {
            let last = chunk[0];
            chunk.len() < reducer.best.inputs.len()
                && reducer.attempt(|case| drop(case.inputs.drain(last + 1 - chunk.len()..=last)))
        })
    }

    pub(super) fn simpler_numbers(&mut self) -> bool {
        self.on_each(numbers, |reducer, mut number| {
            let original = number.value;
            while let Some(value) = number
                .plainer()
                .into_iter()
                .find(|&value| reducer.attempt(|case| number.set(case, value)))
            {
                number.value = value;
            }
            number.value != original
        })
    }
}
