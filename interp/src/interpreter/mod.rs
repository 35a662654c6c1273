//! Runs whole programs.

mod execution;
mod trace;

pub use trace::{Evidence, Trace, Traced};

use crate::instruction::Evaluator;
use crate::lanes::{Lanes, Mask};
use crate::run::{Guide, Run};
use execution::Execution;
use foldproof_ir::Function;
use foldproof_ir::shader::Witness;

const DEFAULT_ITERATIONS: u32 = 10_000;

/// Runs well-formed functions.
pub struct Interpreter {
    /// Holds the kernels compiled so far, which callers may share.
    pub evaluator: Evaluator,
    /// How many times in all a lane may go round loops.
    pub iterations: u32,
    /// The globals, then the values and variables of each function that is running.
    cells: Vec<Lanes>,
    /// An instruction's operands and results, kept for their memory.
    scratch: [Vec<Lanes>; 2],
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter {
            evaluator: Evaluator::default(),
            iterations: DEFAULT_ITERATIONS,
            cells: Vec::new(),
            scratch: Default::default(),
        }
    }
}

impl Interpreter {
    /// Does some runs with another limit on [iterations](Interpreter::iterations).
    pub fn within<T>(&mut self, iterations: u32, runs: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::replace(&mut self.iterations, iterations);
        let result = runs(self);
        self.iterations = usual;
        result
    }

    /// Runs the `active` lanes of the inputs, which are laid out as [`Function::input_layout`]
    /// says.
    pub fn run(
        &mut self,
        function: &Function,
        inputs: &[Lanes],
        active: Mask,
        guide: Option<Guide>,
    ) -> Run {
        self.replay(function, &Witness::new(), inputs, active, guide)
    }

    /// The same, with the witness's operations and variables at 16 bits.
    pub fn replay(
        &mut self,
        function: &Function,
        witness: &Witness,
        inputs: &[Lanes],
        active: Mask,
        guide: Option<Guide>,
    ) -> Run {
        Execution::new(self, function, witness, active, guide).finish(inputs)
    }
}
