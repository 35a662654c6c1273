//! One run. Each lane follows its own path: a block runs for all the lanes that wait at it.

mod effects;

use super::Interpreter;
use crate::instruction::Operation;
use crate::lanes::{LANES, Lanes, Mask, lanes_of};
use crate::run::{Event, Guide, Harm, Run};
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::shader::{Body, Context, Narrowed, Witness};
use foldproof_ir::{Base, Function};
use std::borrow::Cow;

pub struct Execution<'e, 'g> {
    interpreter: &'e mut Interpreter,
    entry: &'e Function,
    witness: &'e Witness,
    guide: Option<Guide<'g>>,
    /// Whether the guide is shown alternatives, whose number doubles with each choice.
    offers_choices: bool,
    /// The first cell of each global.
    globals: Vec<usize>,
    /// How often each lane has gone round a loop.
    trips: [u32; LANES],
    /// The lanes that have an input.
    all: Mask,
    run: Run,
}

/// One call of a function.
struct Frame<'e> {
    body: Body<'e>,
    context: Context,
    flow: Flow,
    /// The first cell of each value, and of each variable.
    values: Vec<usize>,
    variables: Vec<usize>,
    /// The first cell that a callee may use.
    end: usize,
    /// The lanes that wait at each block, by the block's position in the flow's order.
    waiting: Vec<Mask>,
    /// No lane waits before this position.
    next: usize,
}

/// Gives out cells, from `next` on.
fn allot(next: &mut usize, count: usize) -> usize {
    std::mem::replace(next, *next + count)
}

impl<'e, 'g> Execution<'e, 'g> {
    pub fn new(
        interpreter: &'e mut Interpreter,
        entry: &'e Function,
        witness: &'e Witness,
        all: Mask,
        guide: Option<Guide<'g>>,
    ) -> Self {
        Execution {
            interpreter,
            entry,
            witness,
            offers_choices: guide.is_some(),
            guide,
            globals: Vec::new(),
            trips: [0; LANES],
            all,
            run: Run::default(),
        }
    }

    /// For a guide that only watches the strict run.
    pub fn without_alternatives(self) -> Self {
        Execution { offers_choices: false, ..self }
    }

    pub fn finish(mut self, inputs: &[Lanes]) -> Run {
        let mut start = 0;
        self.globals = self
            .entry
            .globals
            .iter()
            .map(|global| allot(&mut start, global.shape.scalars()))
            .collect();
        let mut frame = self.frame(self.entry.body(0), Context::default(), start);
        self.interpreter.cells[start..][..inputs.len()].copy_from_slice(inputs);
        self.run_blocks(&mut frame, self.all);
        self.run
    }

    /// Makes room for a function from cell `end` on, and gives its variables their first values.
    fn frame(&mut self, body: Body<'e>, context: Context, mut end: usize) -> Frame<'e> {
        let (function, mut values) = (body.function, vec![0; body.function.values.len()]);
        let defined = function.blocks.iter().flat_map(|block| block.definitions());
        for value in function.parameters.iter().copied().chain(defined) {
            values[value.index()] = allot(&mut end, function.ty(value).components.into());
        }
        let variables =
            function.variables.iter().map(|own| allot(&mut end, own.shape.scalars())).collect();
        if self.interpreter.cells.len() < end {
            self.interpreter.cells.resize(end, Lanes::default());
        }
        let flow = Flow::of(function);
        let frame = Frame {
            body,
            context,
            waiting: vec![0; flow.order.len()],
            flow,
            values,
            variables,
            end,
            next: 0,
        };
        body.declared().for_each(|variable| self.initialise(&frame, variable));
        frame
    }

    fn run_blocks(&mut self, frame: &mut Frame<'e>, active: Mask) {
        frame.waiting[0] = active;
        while let Some(waiting) = frame.waiting.get_mut(frame.next) {
            let (block, mut active) = (frame.flow.order[frame.next], std::mem::take(waiting));
            frame.next += 1;
            for instruction in &frame.body.function.blocks[block].instructions {
                match &instruction.effect {
                    _ if active == 0 => break,
                    Some(effect) => {
                        active = self.perform(frame, instruction.result, effect, active)
                    }
                    None => self.execute(frame, instruction, active),
                }
            }
            if active != 0 {
                self.leave(frame, block, active);
            }
        }
    }

    /// Where a component is, or else the constant that it is.
    #[inline]
    fn cell(&self, frame: &Frame, operand: Operand, component: usize) -> Result<usize, u64> {
        match frame.body.function.component(operand, component) {
            Operand::Value(value) => Ok(frame.values[value.index()]),
            Operand::Component(value, component) => {
                Ok(frame.values[value.index()] + usize::from(component))
            }
            Operand::Constant { value, .. } => Err(value),
        }
    }

    fn read(&self, frame: &Frame, operand: Operand, component: usize) -> Lanes {
        self.cell(frame, operand, component)
            .map_or_else(Lanes::splat, |cell| self.interpreter.cells[cell])
    }

    fn write(&mut self, frame: &Frame, event: Event) {
        let cell = frame.values[event.value.index()] + event.component;
        let lanes = event.active | !self.all;
        if let Some(guide) = &mut self.guide {
            guide(Event { result: event.result, ..event });
        }
        self.interpreter.cells[cell].adopt(event.result, lanes);
    }

    fn is_narrowed(&self, frame: &Frame, narrowed: Narrowed) -> bool {
        !self.witness.is_empty() && self.witness.contains(&frame.context.choice(narrowed))
    }

    /// The lanes that can go on, after a value has been used to pick a path or an element.
    fn steer(&mut self, value: &Lanes, active: Mask) -> Mask {
        self.run.undefined |= active & value.undefined & !value.opaque;
        self.run.opaque |= active & value.opaque;
        active & !(value.undefined | value.opaque)
    }

    fn execute(&mut self, frame: &Frame, instruction: &Instruction, active: Mask) {
        let function = frame.body.function;
        let opcode = instruction.opcode;
        let value = instruction.result;
        let half = self
            .is_narrowed(frame, Narrowed::Operation(value))
            .then(|| function.half(instruction))
            .flatten();
        let width = opcode.output.width();
        let [mut operands, mut scratch] = std::mem::take(&mut self.interpreter.scratch);
        for round in 0..opcode.rounds(function.ty(value).components) {
            operands.clear();
            for (operand, index) in opcode.reads(round) {
                match self.cell(frame, instruction.operands[operand], index) {
                    Ok(cell) => operands.extend_from_slice(&self.interpreter.cells[cell..=cell]),
                    Err(constant) => operands.push(Lanes::splat(constant)),
                }
            }
            let evaluator = &mut self.interpreter.evaluator;
            let is_guided = self.guide.is_some();
            scratch.clear();
            let harm = half.as_ref().filter(|_| is_guided).map_or_else(Harm::default, |half| {
                evaluator.harm_of_half(Operation::of(instruction, function), half, &operands)
            });
            match &half {
                Some(half) => evaluator.execute_half(
                    Operation::of(instruction, function),
                    half,
                    &mut operands,
                    &mut scratch,
                ),
                None => evaluator.execute(
                    (function, instruction),
                    round,
                    &mut operands,
                    self.offers_choices,
                    &mut scratch,
                ),
            }
            let (strict, others) = scratch.split_at_mut(width);
            for (index, result) in strict.iter_mut().enumerate() {
                let alternatives: Cow<[Lanes]> = match width {
                    1 => (&*others).into(),
                    _ => others.iter().skip(index).step_by(width).copied().collect(),
                };
                let plain = frame.event((value, round + index), active, result);
                self.write(
                    frame,
                    Event { operands: &operands, alternatives: &alternatives, harm, ..plain },
                );
            }
        }
        self.interpreter.scratch = [operands, scratch];
    }

    fn leave(&mut self, frame: &mut Frame, block: BlockId, active: Mask) {
        let function = frame.body.function;
        match &function.blocks[block].exit {
            &Exit::Jump(target) => self.enter(frame, block, target, active),
            &Exit::Branch(condition, [then, otherwise]) => {
                let condition = self.read(frame, condition, 0);
                let (active, taken) =
                    (self.steer(&condition, active), condition.differs_from(&[0; LANES]));
                self.enter(frame, block, then, active & taken);
                self.enter(frame, block, otherwise, active & !taken);
            }
            Exit::Return(_) if frame.body.index > 0 => {}
            Exit::Return(results) => self.give_results(frame, results, active),
        }
    }

    /// Records the outputs of the lanes that return from the entry here.
    fn give_results(&mut self, frame: &Frame, results: &[Operand], active: Mask) {
        let function = frame.body.function;
        let mut outputs = Vec::with_capacity(results.len());
        let mut bases = Vec::with_capacity(results.len());
        for &result in results {
            let ty = function.operand_type(result);
            let kind = result.value().and_then(|value| function.values[value.index()].kind);
            outputs.extend(
                (0..ty.components.into()).map(|index| (self.read(frame, result, index), ty.bits)),
            );
            bases.resize(outputs.len(), kind.unwrap_or(Base::Int));
        }
        for (index, global) in function.observed() {
            for ((base, bits), &cell) in
                global.shape.layout().zip(&self.interpreter.cells[self.globals[index]..])
            {
                outputs.push((cell, bits));
                bases.push(base);
            }
        }
        self.run.bases = bases;
        for (output, earlier) in outputs.iter_mut().zip(&self.run.outputs) {
            output.0.adopt(&earlier.0, self.run.returned);
        }
        self.run.outputs = outputs;
        self.run.returned |= active;
    }

    fn enter(&mut self, frame: &mut Frame, from: BlockId, target: BlockId, mut active: Mask) {
        let position =
            frame.flow.position[target].expect("a reachable block's targets are reachable");
        if Some(position) <= frame.flow.position[from] {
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
        let (function, mut copies) = (frame.body.function, Vec::new());
        for phi in &function.blocks[target].phis {
            for &(_, operand) in phi.incoming.iter().filter(|(block, _)| *block == from) {
                let components = 0..function.ty(phi.result).components.into();
                copies.extend(
                    components.map(|index| ((phi.result, index), self.read(frame, operand, index))),
                );
            }
        }
        for (component, mut result) in copies {
            self.write(frame, frame.event(component, active, &mut result));
        }
        frame.waiting[position] |= active;
        frame.next = frame.next.min(position);
    }
}

impl Frame<'_> {
    /// For a result that leaves no choice.
    fn event<'r>(
        &self,
        (value, component): (Value, usize),
        active: Mask,
        result: &'r mut Lanes,
    ) -> Event<'r> {
        Event {
            body: self.body.index,
            stored: None,
            harm: Harm::default(),
            value,
            component,
            active,
            operands: &[],
            result,
            alternatives: &[],
        }
    }
}
