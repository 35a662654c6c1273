//! Term graphs compiled to a list of steps over registers.

mod machine;

pub use machine::{Frame, Machine};

use crate::step::{Lane, Registers, Step, with_lane};
use bytemuck::{cast_slice, cast_slice_mut};
use foldproof_ir::term::{self, Prim, Term};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A register's place in the machine's words.
#[derive(Clone, Copy)]
struct Register {
    start: u32,
    end: u32,
    bits: u8,
}

impl Register {
    fn words(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

struct Instruction {
    step: Step,
    out: Register,
    args: [Register; 3],
    /// The inputs that the result depends on, as a set of [`input_flag`]s.
    inputs: u64,
    /// Whether it reads or rounds halves as numbers.
    converts_halves: bool,
}

/// Marks everything as out of date.
const START: u64 = 1;

fn input_flag(input: usize) -> u64 {
    2 << (input % 63)
}

/// Code that computes some terms for a fixed number of lanes.
pub struct Kernel {
    instructions: Vec<Instruction>,
    /// `None` for an input that no output depends on.
    inputs: Vec<Option<Register>>,
    outputs: Vec<Register>,
    words: usize,
}

impl Kernel {
    /// `lanes` is rounded up to a multiple of 8. A variable that is not among the inputs is zero.
    pub fn compile(inputs: &[Term], outputs: &[Term], lanes: usize) -> Kernel {
        let mut kernel = Kernel {
            instructions: Vec::new(),
            inputs: vec![None; inputs.len()],
            outputs: Vec::new(),
            words: 0,
        };
        let indices: FxHashMap<_, _> = inputs.iter().copied().zip(0..inputs.len()).rev().collect();
        let results = term::fold(outputs, |term, args: &[(Register, u64)]| {
            let start = kernel.words as u32;
            kernel.words += lanes.div_ceil(8) * usize::from(term.bits().div_ceil(8));
            let out = Register { start, end: kernel.words as u32, bits: term.bits() };
            if term.is_variable()
                && let Some(&index) = indices.get(&term)
            {
                kernel.inputs[index] = Some(out);
                return (out, input_flag(index));
            }
            let first = args.first().map_or(Register { start: 0, end: 0, bits: 0 }, |arg| arg.0);
            let step = Step { prim: term.prim(), bits: out.bits, operand_bits: first.bits };
            let inputs = args.iter().fold(START, |inputs, arg| inputs | arg.1);
            let args = std::array::from_fn(|i| args.get(i).map_or(first, |arg| arg.0));
            kernel.instructions.push(Instruction {
                step,
                out,
                args,
                inputs,
                converts_halves: step.converts_halves(),
            });
            (out, inputs)
        });
        kernel.outputs = results.into_iter().map(|(register, _)| register).collect();
        kernel
    }

    /// The number of steps, as a measure of running time.
    pub fn steps(&self) -> usize {
        self.instructions.len()
    }
}

/// The values of some terms for one assignment. A variable that it leaves out is zero.
pub fn evaluate<'g>(
    outputs: &[Term<'g>],
    assignment: impl IntoIterator<Item = (Term<'g>, u64)>,
) -> Vec<u64> {
    let (inputs, values): (Vec<_>, Vec<_>) = assignment.into_iter().unzip();
    let kernel = Kernel::compile(&inputs, outputs, 1);
    let mut machine = Machine::default();
    let mut frame = machine.start(&kernel);
    values.into_iter().enumerate().for_each(|(input, value)| frame.fill(input, value));
    frame.run();
    let mut results = vec![0; outputs.len()];
    results.chunks_mut(1).enumerate().for_each(|(output, result)| frame.get(output, result));
    results
}

/// The value of a primitive on constants, unless an operand is not one or the function is unknown.
pub fn fold_constant(prim: Prim, bits: u8, args: &[Term]) -> Option<u64> {
    if args.is_empty() || prim.is_unknown_function() {
        return None;
    }
    let mut words = [[0]; 3];
    for (word, arg) in words.iter_mut().zip(args) {
        with_lane!(arg.bits(), T => cast_slice_mut::<_, T>(word)[0] = T::cut(arg.value()?));
    }
    let mut out = [0];
    let step = Step { prim, bits, operand_bits: args[0].bits() };
    step.run(Registers { out: &mut out, args: [&words[0], &words[1], &words[2]] });
    Some(with_lane!(bits, T => cast_slice::<u64, T>(&out)[0].get()))
}
