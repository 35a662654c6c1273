//! Runs a formula on every input.

use super::has_transcendentals;
use crate::answer::Answer;
use crate::verdict::Doubt;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::mask;
use foldproof_ir::term::Term;
use itertools::Itertools;
use std::time::{Duration, Instant};

const MAX_BITS: u32 = 36;
/// The inputs are the fields of one counter, whose low bits number the lanes.
const LANE_BITS: u32 = 10;
/// This many steps on a block of lanes take about a millisecond with AVX-512: less than any query.
const QUICK_STEPS: usize = 20_000;
/// How many blocks are timed to predict the whole.
const SAMPLE_BLOCKS: u32 = 256;

pub struct Enumeration<'g> {
    /// Each variable with the position of its field.
    fields: Vec<(Term<'g>, u32)>,
    bits: u32,
    /// Takes each field's bits above the lane number, and then the lane number.
    kernel: Kernel,
    /// Whether there are two variables, and swapping them gives the very same formula.
    is_symmetric: bool,
}

fn commutes<'g>(formula: Term<'g>, [a, b]: [Term<'g>; 2]) -> bool {
    let swapped =
        |term| [(a, b), (b, a)].into_iter().find(|pair| pair.0 == term).map(|pair| pair.1);
    a.bits() == b.bits() && formula.substitute(swapped) == formula
}

impl<'g> Enumeration<'g> {
    /// `None` if there are too many inputs, or if running the formula would prove nothing.
    pub fn of(formula: Term<'g>) -> Option<Self> {
        let mut bits = 0;
        let place = |variable: Term<'g>| {
            bits += u32::from(variable.bits());
            (variable, bits - u32::from(variable.bits()))
        };
        let fields = formula.variables().into_iter().map(place).collect_vec();
        if bits > MAX_BITS || has_transcendentals(formula) {
            return None;
        }
        let is_symmetric = matches!(fields[..], [(a, _), (b, _)] if commutes(formula, [a, b]));
        let lane = formula.graph().variable(16);
        let formula = formula.substitute(|term| {
            let &(_, position) = fields
                .iter()
                .find(|&&(variable, position)| variable == term && position < LANE_BITS)?;
            Some(term | (lane >> u64::from(position)).resize(term.bits()))
        });
        let inputs = fields.iter().map(|&(variable, _)| variable).chain([lane]).collect_vec();
        Some(Enumeration {
            fields,
            bits,
            is_symmetric,
            kernel: Kernel::compile(&inputs, &[formula], 1 << LANE_BITS),
        })
    }

    fn blocks(&self) -> u32 {
        1 << self.bits.saturating_sub(LANE_BITS)
    }

    pub fn is_quick(&self) -> bool {
        self.kernel.steps() * self.blocks() as usize <= QUICK_STEPS
    }

    /// How long a full run would take on this machine.
    pub fn measure(&self) -> Duration {
        let (started, sample) = (Instant::now(), self.blocks().min(SAMPLE_BLOCKS));
        // The first blocks are full of denormals, which some CPUs are slow at.
        let first = (self.blocks() - sample) / 4;
        self.run_blocks(first..first + sample, None, &mut 0);
        started.elapsed() * (self.blocks() / sample) / (1 + u32::from(self.is_symmetric))
    }

    pub fn run(&self, deadline: Option<Instant>, inputs_tried: &mut u64) -> Answer<'g> {
        let blocks = (0..self.blocks()).filter(|&block| !self.is_mirrored(block));
        self.run_blocks(blocks, deadline, inputs_tried)
    }

    /// Whether the first variable is below the second throughout a block, and that does not matter.
    fn is_mirrored(&self, block: u32) -> bool {
        let (last, half) = (u64::from(block) << LANE_BITS | mask(LANE_BITS as u8), self.bits / 2);
        self.is_symmetric && half >= LANE_BITS && last & mask(half as u8) < last >> half
    }

    fn run_blocks(
        &self,
        blocks: impl Iterator<Item = u32>,
        deadline: Option<Instant>,
        inputs_tried: &mut u64,
    ) -> Answer<'g> {
        let mut machine = Machine::default();
        let mut frame = machine.start(&self.kernel);
        frame.set(self.fields.len(), &(0..1 << LANE_BITS).collect_vec());
        let field = |counter: u64, (variable, position): (Term, u32)| {
            (counter >> position) & mask(variable.bits())
        };
        let mut previous = None;
        for (done, block) in blocks.enumerate() {
            let counter = u64::from(block) << LANE_BITS;
            for (input, &place) in self.fields.iter().enumerate() {
                if previous.is_none_or(|previous| field(counter ^ previous, place) != 0) {
                    frame.fill(input, field(counter, place));
                }
            }
            previous = Some(counter);
            frame.run();
            *inputs_tried += 1 << self.bits.min(LANE_BITS);
            if let Some(lane) = frame.first_set(0) {
                let values =
                    self.fields.iter().map(|&place| (place.0, field(counter | lane as u64, place)));
                return Answer::Model(values.collect());
            }
            if done % 1024 == 1023 && deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Answer::Open(Doubt::OutOfTime);
            }
        }
        Answer::Unsatisfiable
    }
}
