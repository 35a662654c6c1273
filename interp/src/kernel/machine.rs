//! Running a kernel: its registers, and the inputs and outputs in them.

use super::{Instruction, Kernel, START, input_flag};
use crate::converters;
use crate::step::{Lane, Registers, with_lane};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch};
use foldproof_ir::bits::mask;

/// One cache line, which is also the widest vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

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
    pub(crate) fn set_mask(&mut self, input: usize, mask: u64) {
        if let Some((words, _)) = self.write(input) {
            for (word, byte) in words.iter_mut().zip(mask.to_le_bytes()) {
                // Byte n keeps bit n, which the sum then carries to the top of that byte.
                let spread = (u64::from(byte) * EVERY_BYTE) & BIT_N_OF_BYTE_N;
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
            .map(|&word| u64::from_le(word).wrapping_mul(GATHER_LOW_BITS) >> 56);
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
const BIT_N_OF_BYTE_N: u64 = 0x8040_2010_0804_0201;
/// Multiplying by this moves the low bit of byte n to bit n of the top byte.
const GATHER_LOW_BITS: u64 = 0x0102_0408_1020_4080;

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
