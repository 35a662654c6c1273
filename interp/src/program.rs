//! Whole programs. Each lane follows its own path: a block runs for all the lanes that wait at it.

use crate::instruction::Evaluator;
use crate::lanes::{LANES, Lanes, Mask, lanes_of};
use foldproof_ir::literal::Datum;
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::{Base, Function};

/// What running a function gave.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Each returned component with its size. Only the `returned` lanes mean anything.
    pub outputs: Vec<(Lanes, u8)>,
    pub returned: Mask,
    /// The lanes that branched on an undefined value.
    pub undefined: Mask,
    /// The lanes that branched on unknown NaN bits.
    pub opaque: Mask,
    /// The lanes that ran out of loop iterations.
    pub exhausted: Mask,
}

impl Run {
    /// What a lane returned, or else why it did not.
    pub fn outcome(&self, lane: usize) -> Result<Vec<Datum>, &'static str> {
        match 1 << lane {
            lane if self.undefined & lane != 0 => Err("branches on an undefined value"),
            lane if self.opaque & lane != 0 => Err("branches on the bits of a computed NaN"),
            lane if self.exhausted & lane != 0 => Err("runs out of loop iterations"),
            _ => Ok(self
                .outputs
                .iter()
                .map(|(value, bits)| value.datum(lane, *bits, Base::Int))
                .collect()),
        }
    }
}

/// One component of a phi or instruction, just computed.
pub struct Event<'e> {
    pub value: Value,
    pub component: usize,
    pub active: Mask,
    /// What the opcode read; nothing for a phi.
    pub operands: &'e [Lanes],
    /// The strict result. The guide may change lanes of it to those of an alternative.
    pub result: &'e mut Lanes,
    /// The other results that the instruction's licences allow.
    pub alternatives: &'e [Lanes],
}

/// Watches a run, and makes the choices that licences leave open.
pub type Guide<'g> = &'g mut dyn FnMut(Event);

/// Runs well-formed functions.
pub struct Interpreter {
    pub evaluator: Evaluator,
    /// How many times in all a lane may go round loops.
    pub iterations: u32,
    components: Vec<Lanes>,
    results: Vec<Lanes>,
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        let (evaluator, components, results) = Default::default();
        Interpreter { evaluator, iterations: 10_000, components, results }
    }
}

impl Interpreter {
    /// Runs the `active` lanes of the inputs, which are laid out as [`Function::input_layout`]
    /// says.
    pub fn run(
        &mut self,
        function: &Function,
        inputs: &[Lanes],
        active: Mask,
        guide: Option<Guide>,
    ) -> Run {
        let mut offsets = vec![0; function.values.len()];
        let mut total = 0;
        let defined = function.blocks.iter().flat_map(|block| block.definitions());
        for value in function.parameters.iter().copied().chain(defined) {
            offsets[value.index()] = total;
            total += usize::from(function.ty(value).components);
        }
        if self.components.len() < total {
            self.components.resize(total, Lanes::default());
        }
        self.components[..inputs.len()].copy_from_slice(inputs);

        let flow = Flow::of(function);
        let mut waiting = vec![0; flow.order.len()];
        waiting[0] = active;
        let (run, trips) = (Run::default(), [0; LANES]);
        Execution {
            interpreter: self,
            function,
            flow,
            offsets,
            guide,
            waiting,
            next: 0,
            trips,
            all: active,
            run,
        }
        .finish()
    }
}

struct Execution<'e, 'g> {
    interpreter: &'e mut Interpreter,
    function: &'e Function,
    flow: Flow,
    /// Where each value's components start in the interpreter's.
    offsets: Vec<usize>,
    guide: Option<Guide<'g>>,
    /// The lanes that wait at each block, by the block's position in the flow's order.
    waiting: Vec<Mask>,
    /// No lane waits before this position.
    next: usize,
    trips: [u32; LANES],
    all: Mask,
    run: Run,
}

impl Execution<'_, '_> {
    fn finish(mut self) -> Run {
        while let Some(waiting) = self.waiting.get_mut(self.next) {
            let (block, active) = (self.flow.order[self.next], std::mem::take(waiting));
            self.next += 1;
            if active != 0 {
                let instructions = &self.function.blocks[block].instructions;
                instructions.iter().for_each(|instruction| self.execute(instruction, active));
                self.leave(block, active);
            }
        }
        self.run
    }

    fn read(&self, operand: Operand, component: usize) -> Lanes {
        let stored = |value: Value, component| {
            self.interpreter.components[self.offsets[value.index()] + component]
        };
        match self.function.component(operand, component) {
            Operand::Value(value) => stored(value, 0),
            Operand::Component(value, component) => stored(value, component.into()),
            Operand::Constant { value, .. } => Lanes::splat(value),
        }
    }

    fn write(&mut self, event: Event) {
        let Event { value, component, active, operands, result, alternatives } = event;
        if let Some(guide) = &mut self.guide {
            guide(Event { value, component, active, operands, result, alternatives });
        }
        let stored = &mut self.interpreter.components[self.offsets[value.index()] + component];
        stored.adopt(result, active | !self.all);
    }

    fn execute(&mut self, instruction: &Instruction, active: Mask) {
        let (opcode, value) = (instruction.opcode, instruction.result);
        let width = opcode.output.width();
        let mut scratch = std::mem::take(&mut self.interpreter.results);
        for round in 0..opcode.rounds(self.function.ty(value).components) {
            let operands = opcode
                .reads(round)
                .map(|(operand, index)| self.read(instruction.operands[operand], index));
            let mut operands: smallvec::SmallVec<[Lanes; 3]> = operands.collect();
            scratch.clear();
            self.interpreter.evaluator.execute(
                (self.function, instruction),
                round,
                &mut operands,
                self.guide.is_some(),
                &mut scratch,
            );
            let (strict, others) = scratch.split_at_mut(width);
            for (index, result) in strict.iter_mut().enumerate() {
                let alternatives: Vec<_> =
                    others.iter().skip(index).step_by(width).copied().collect();
                self.write(Event {
                    value,
                    component: round + index,
                    active,
                    operands: &operands,
                    result,
                    alternatives: &alternatives,
                });
            }
        }
        self.interpreter.results = scratch;
    }

    fn leave(&mut self, block: BlockId, active: Mask) {
        match &self.function.blocks[block].exit {
            &Exit::Jump(target) => self.enter(block, target, active),
            &Exit::Branch(condition, [then, otherwise]) => {
                let condition = self.read(condition, 0);
                self.run.undefined |= active & condition.undefined & !condition.opaque;
                self.run.opaque |= active & condition.opaque;
                let active = active & !(condition.undefined | condition.opaque);
                let taken = condition.differs_from(&[0; LANES]);
                self.enter(block, then, active & taken);
                self.enter(block, otherwise, active & !taken);
            }
            Exit::Return(results) => {
                let components = results.iter().flat_map(|&result| {
                    let ty = self.function.operand_type(result);
                    (0..ty.components.into()).map(move |component| (result, component, ty.bits))
                });
                let outputs = components
                    .map(|(result, component, bits)| (self.read(result, component), bits));
                let mut outputs: Vec<_> = outputs.collect();
                for (output, earlier) in outputs.iter_mut().zip(&self.run.outputs) {
                    output.0.adopt(&earlier.0, self.run.returned);
                }
                self.run.outputs = outputs;
                self.run.returned |= active;
            }
        }
    }

    fn enter(&mut self, from: BlockId, target: BlockId, mut active: Mask) {
        let position =
            self.flow.position[target].expect("a reachable block's targets are reachable");
        if Some(position) <= self.flow.position[from] {
            for lane in lanes_of(active) {
                self.trips[lane] += 1;
                self.run.exhausted |=
                    Mask::from(self.trips[lane] > self.interpreter.iterations) << lane;
            }
            active &= !self.run.exhausted;
        }
        if active == 0 {
            return;
        }
        // Phis read their operands all at once, before any of them is written.
        let mut copies = Vec::new();
        for phi in &self.function.blocks[target].phis {
            for &(_, operand) in phi.incoming.iter().filter(|(block, _)| *block == from) {
                let components = 0..self.function.ty(phi.result).components.into();
                copies.extend(
                    components
                        .map(|component| (phi.result, component, self.read(operand, component))),
                );
            }
        }
        for (value, component, mut result) in copies {
            let (operands, result, alternatives) = (&[], &mut result, &[]);
            self.write(Event { value, component, active, operands, result, alternatives });
        }
        self.waiting[position] |= active;
        self.next = self.next.min(position);
    }
}
