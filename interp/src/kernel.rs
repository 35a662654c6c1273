//! Term graphs compiled to a list of steps over registers.

use crate::converters;
use crate::step::{Lane, Registers, Step, with_lane};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch};
use foldproof_ir::bits::mask;
use foldproof_ir::term::{self, Prim, Term};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// One cache line, which is also the widest vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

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

/// Memory for running kernels, and the instruction set to run them with.
pub struct Machine {
    lines: Vec<Line>,
    level: Level,
}

impl Default for Machine {
    fn default() -> Machine {
        Machine { lines: Vec::new(), level: Level::new() }
    }
}

impl Machine {
    /// A machine for each instruction set that this CPU has.
    pub fn variants() -> Vec<Machine> {
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            best.as_avx2().map(Level::Avx2).into_iter().chain(best.as_sse4_2().map(Level::Sse4_2)),
        );
        levels.drain(..).map(|level| Machine { lines: Vec::new(), level }).collect()
    }

    /// Gets ready to run a kernel. Every input must then be given a value.
    pub fn start<'f>(&'f mut self, kernel: &'f Kernel) -> Frame<'f> {
        let lines = kernel.words.div_ceil(8);
        if self.lines.len() < lines {
            self.lines.resize(lines, Line::zeroed());
        }
        Frame { kernel, words: cast_slice_mut(&mut self.lines), level: self.level, stale: START }
    }
}

/// A kernel with its registers.
pub struct Frame<'f> {
    kernel: &'f Kernel,
    words: &'f mut [u64],
    level: Level,
    stale: u64,
}

impl Frame<'_> {
    #[inline]
    fn write(&mut self, input: usize) -> Option<(&mut [u64], u8)> {
        let register = self.kernel.inputs[input]?;
        self.stale |= input_flag(input);
        Some((&mut self.words[register.words()], register.bits))
    }

    /// Gives an input its values, from the first lane on, each cut to its size.
    #[inline]
    pub fn set(&mut self, input: usize, values: &[u64]) {
        let level = self.level;
        if let Some((words, bits)) = self.write(input) {
            dispatch!(level, _ => with_lane!(bits, T => {
                for (lane, &value) in cast_slice_mut::<_, T>(words).iter_mut().zip(values) {
                    *lane = T::cut(value & mask(bits));
                }
            }));
        }
    }

    /// Gives an input the same value in every lane.
    pub fn fill(&mut self, input: usize, value: u64) {
        let level = self.level;
        if let Some((words, bits)) = self.write(input) {
            dispatch!(level, _ => with_lane!(bits, T => cast_slice_mut::<_, T>(words).fill(T::cut(value))));
        }
    }

    /// Gives the first 64 lanes of a 1-bit input one bit each.
    #[inline]
    pub fn set_mask(&mut self, input: usize, mask: u64) {
        if let Some((words, _)) = self.write(input) {
            for (word, byte) in words.iter_mut().zip(mask.to_le_bytes()) {
                let spread = (u64::from(byte) * EVERY_BYTE) & 0x8040_2010_0804_0201;
                *word = (((spread + 0x7f * EVERY_BYTE) >> 7) & EVERY_BYTE).to_le();
            }
        }
    }

    /// Computes whatever depends on the inputs set since the last run.
    pub fn run(&mut self) {
        let stale = std::mem::take(&mut self.stale);
        dispatch!(self.level, _ => execute(self.level, &self.kernel.instructions, self.words, stale));
    }

    fn read(&self, output: usize) -> (&[u64], u8) {
        let register = self.kernel.outputs[output];
        (&self.words[register.words()], register.bits)
    }

    /// Copies an output, from the first lane on.
    pub fn get(&self, output: usize, values: &mut [u64]) {
        let (words, bits) = self.read(output);
        dispatch!(self.level, _ => with_lane!(bits, T => {
            for (value, lane) in values.iter_mut().zip(cast_slice::<_, T>(words)) {
                *value = lane.get();
            }
        }));
    }

    /// The first 64 lanes of a 1-bit output, one bit each.
    pub fn mask(&self, output: usize) -> u64 {
        let bytes = self
            .read(output)
            .0
            .iter()
            .map(|&word| u64::from_le(word).wrapping_mul(0x0102_0408_1020_4080) >> 56);
        (0..64).step_by(8).zip(bytes).fold(0, |mask, (shift, byte)| mask | byte << shift)
    }

    /// The first lane in which a 1-bit output is set.
    pub fn first_set(&self, output: usize) -> Option<usize> {
        let words = self.read(output).0;
        let any = dispatch!(self.level, _ => words.iter().fold(0, |any, word| any | word));
        if any == 0 { None } else { cast_slice::<_, u8>(words).iter().position(|&lane| lane != 0) }
    }
}

const EVERY_BYTE: u64 = u64::MAX / 0xff;

#[inline(always)]
fn execute(level: Level, instructions: &[Instruction], words: &mut [u64], stale: u64) {
    for instruction in instructions {
        if instruction.inputs & stale != 0 {
            let (earlier, rest) = words.split_at_mut(instruction.out.start as usize);
            let [a, b, c] = instruction.args;
            let args = [&earlier[a.words()], &earlier[b.words()], &earlier[c.words()]];
            let mut io = Registers { out: &mut rest[..instruction.out.words().len()], args };
            if !(instruction.converts_halves && converters::run(level, instruction.step, &mut io)) {
                instruction.step.run(io);
            }
        }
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
