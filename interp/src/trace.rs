//! One lane of a run, value by value.

use crate::lanes::Lanes;
use crate::program::{Event, Interpreter, Run};
use foldproof_ir::literal::Datum;
use foldproof_ir::program::Value;
use foldproof_ir::{Base, Function};

pub struct Trace<'f> {
    function: &'f Function,
    lane: usize,
    readings: Vec<Base>,
    /// The parameters, then each phi and instruction in the order of execution.
    pub steps: Vec<(Value, Vec<Datum>)>,
}

impl<'f> Trace<'f> {
    pub fn new(function: &'f Function, inputs: &[Lanes], lane: usize) -> Self {
        let mut trace = Trace { function, lane, readings: function.readings(), steps: Vec::new() };
        let mut inputs = inputs.iter();
        for &parameter in &function.parameters {
            let components = inputs.by_ref().take(function.ty(parameter).components.into());
            components
                .enumerate()
                .for_each(|(component, lanes)| trace.push(parameter, component, lanes));
        }
        trace
    }

    pub fn record(&mut self, event: &Event) {
        if event.active >> self.lane & 1 == 1 {
            self.push(event.value, event.component, event.result);
        }
    }

    fn push(&mut self, value: Value, component: usize, lanes: &Lanes) {
        let datum =
            lanes.datum(self.lane, self.function.ty(value).bits, self.readings[value.index()]);
        match self.steps.last_mut() {
            Some((_, components)) if component > 0 => components.push(datum),
            _ => self.steps.push((value, vec![datum])),
        }
    }
}

impl Interpreter {
    /// Runs one input strictly, in lane 0.
    pub fn trace<'f>(&mut self, function: &'f Function, input: &[u64]) -> (Trace<'f>, Run) {
        let inputs: Vec<_> = input.iter().copied().map(Lanes::splat).collect();
        let mut trace = Trace::new(function, &inputs, 0);
        let run = self.run(function, &inputs, 1, Some(&mut |event| trace.record(&event)));
        (trace, run)
    }
}
