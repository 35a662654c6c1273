//! One lane of a run, value by value.

use super::Interpreter;
use super::execution::Execution;
use crate::lanes::Lanes;
use crate::run::{Event, Run};
use foldproof_ir::literal::Datum;
use foldproof_ir::program::Value;
use foldproof_ir::shader::Witness;
use foldproof_ir::{Base, Function};

/// A value, or what a store or a call wrote.
#[derive(Clone, Debug)]
pub struct Traced {
    /// See [`foldproof_ir::shader::Body::index`].
    pub body: usize,
    /// The phi's or instruction's result, within `body`.
    pub value: Value,
    /// For a store or a call, every scalar that it wrote.
    pub components: Vec<Datum>,
    /// Whether a replay has put a number at 16 bits here that is too large for them.
    pub overflows: bool,
    /// Whether it has put one there that became zero.
    pub flushes: bool,
}

/// One program's run on one input.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// What `steps` refers to.
    pub function: Function,
    /// See [`Trace::steps`].
    pub steps: Vec<Traced>,
    /// See [`Run::outcome`].
    pub outcome: Result<Vec<Datum>, &'static str>,
}

/// Records one lane from the [`Event`]s of a run.
pub struct Trace<'f> {
    function: &'f Function,
    lane: usize,
    /// For each body.
    readings: Vec<Vec<Base>>,
    /// The parameters, then each phi and instruction in the order of execution.
    pub steps: Vec<Traced>,
}

impl<'f> Trace<'f> {
    /// Starts with the lane's parameters.
    pub fn new(function: &'f Function, inputs: &[Lanes], lane: usize) -> Self {
        let readings: Vec<_> = function.bodies().map(|body| body.function.readings()).collect();
        let mut inputs = inputs.iter();
        let parameters = function.parameters.iter().map(|&value| {
            let (ty, base) = (function.ty(value), readings[0][value.index()]);
            let components = inputs.by_ref().take(ty.components.into());
            Traced {
                body: 0,
                value,
                overflows: false,
                flushes: false,
                components: components.map(|lanes| lanes.datum(lane, ty.bits, base)).collect(),
            }
        });
        Trace { function, lane, steps: parameters.collect(), readings }
    }

    /// What was recorded, together with how the run ended.
    pub fn evidence(self, run: &Run) -> Evidence {
        let outcome = run.outcome(self.lane);
        Evidence { function: self.function.clone(), steps: self.steps, outcome }
    }

    /// Ignores an event in which the lane is not active.
    pub fn record(
        &mut self,
        &Event { body, stored, harm, value, component, active, ref result, .. }: &Event,
    ) {
        if active >> self.lane & 1 == 0 {
            return;
        }
        let declared = || {
            (self.readings[body][value.index()], self.function.body(body).function.ty(value).bits)
        };
        let (base, bits) = stored.unwrap_or_else(declared);
        let datum = result.datum(self.lane, bits, base);
        if component == 0 {
            self.steps.push(Traced {
                body,
                value,
                components: Vec::new(),
                overflows: false,
                flushes: false,
            });
        }
        if let Some(step) = self.steps.last_mut() {
            step.components.push(datum);
            step.overflows |= harm.overflows >> self.lane & 1 == 1;
            step.flushes |= harm.flushes >> self.lane & 1 == 1;
        }
    }
}

impl Interpreter {
    /// Runs one input strictly, in lane 0.
    pub fn trace<'f>(&mut self, function: &'f Function, input: &[u64]) -> (Trace<'f>, Run) {
        self.trace_replay(function, &Witness::new(), input)
    }

    /// The same, as [`Interpreter::replay`] runs it.
    pub fn trace_replay<'f>(
        &mut self,
        function: &'f Function,
        witness: &Witness,
        input: &[u64],
    ) -> (Trace<'f>, Run) {
        let inputs: Vec<_> = input.iter().copied().map(Lanes::splat).collect();
        let mut trace = Trace::new(function, &inputs, 0);
        let mut record = |event: Event| trace.record(&event);
        let execution = Execution::new(self, function, witness, 1, Some(&mut record));
        let run = execution.without_alternatives().finish(&inputs);
        (trace, run)
    }
}
