//! Runs a function on nodes in place of values: unrolls its loops, inlines its calls, and turns its
//! branches and variables into selects.

mod control;
mod memory;
mod paths;

use super::dataflow::{Dataflow, Kind, Node};
use super::lemmas::Lemmas;
use super::{Narrowing, Stop};
use foldproof_interp::{Evaluator, Operation};
use foldproof_ir::program::{Definitions, Fusions, Instruction, Operand, Step, Value};
use foldproof_ir::shader::{Body, Context, Half, Narrowed, narrowing, widening};
use foldproof_ir::{Features, Function, Licences};
use itertools::Itertools;
use paths::State;
use rustc_hash::FxHashMap;
use std::collections::HashMap;

/// One run of a function, on any input.
pub struct Unrolled {
    /// As [`foldproof_interp::Run::outputs`]; none if no path returns within the loop bound.
    pub outputs: Vec<Node>,
    /// True, unless the run branches or indexes on an undefined value; then it is undefined.
    pub steered: Node,
    /// Whether some loop goes round more often than the bound.
    pub exhausted: Node,
    /// The tests of loops that were shown to end there. The results hang on them without reading them.
    pub dropped_tests: Vec<Node>,
    /// In the order of execution.
    pub visits: Vec<Visit>,
}

impl Unrolled {
    pub fn roots(&self) -> impl Iterator<Item = Node> {
        self.outputs.iter().copied().chain([self.steered, self.exhausted])
    }
}

/// One component of one execution of a phi or an instruction.
pub struct Visit {
    pub body: usize,
    pub value: Value,
    pub component: usize,
    /// Whether the run gets here.
    pub path: Node,
    pub node: Node,
}

/// A function with the results that `contract` and `reassoc` allow spelled out, or not.
pub struct Spelled {
    pub function: Function,
    /// By its body and value, the sum that an instruction is another result of.
    pub sums: FxHashMap<(usize, Value), Value>,
}

impl Spelled {
    pub fn strict(function: &Function) -> Spelled {
        Spelled { function: function.clone(), sums: FxHashMap::default() }
    }

    pub fn with_fusions(function: &Function) -> Spelled {
        let mut spelled = Spelled::strict(function);
        for Body { function, index, .. } in function.bodies() {
            if let Some(fusions) = Fusions::of(&Definitions::of(function), function.instructions())
            {
                *spelled.function.body_mut(index) = fusions.function;
                spelled.sums.extend(fusions.sums.into_iter().map(|(own, sum)| ((index, own), sum)));
            }
        }
        spelled
    }
}

pub struct Unroller<'u> {
    pub flow: &'u mut Dataflow,
    pub evaluator: &'u mut Evaluator,
    pub lemmas: &'u mut Lemmas,
    pub bound: u32,
    /// The one input to run on, if not any.
    pub input: Option<&'u [u64]>,
}

struct Walk<'w, 'u> {
    tools: &'w mut Unroller<'u>,
    entry: &'w Function,
    /// By its body and value, the other results that a sum may have.
    alternatives: HashMap<(usize, Value), Vec<Value>>,
    narrowing: &'w Narrowing,
    loosening: Licences,
    /// The first cell of each global.
    globals: Vec<usize>,
    trips: u32,
    run: Unrolled,
}

/// One call of a function.
struct Frame<'w> {
    body: Body<'w>,
    context: Context,
    /// The first cell of each value, and of each variable.
    values: Vec<usize>,
    variables: Vec<usize>,
}

impl Unroller<'_> {
    /// An instruction with any of the `loosening` licences counts as having all.
    pub fn unroll(
        &mut self,
        spelled: &Spelled,
        narrowing: &Narrowing,
        mut loosening: Licences,
    ) -> Result<Unrolled, Stop> {
        let entry = &spelled.function;
        loosening.set(Licences::REASSOC, entry.features.contains(Features::REGROUPS));
        let [exhausted, steered] = [0, 1].map(|value| self.flow.constant(value, 1));
        let run = Unrolled {
            outputs: Vec::new(),
            steered,
            exhausted,
            dropped_tests: Vec::new(),
            visits: Vec::new(),
        };
        let sums = spelled.sums.iter().map(|(&(body, own), &sum)| ((body, sum), own));
        let (alternatives, mut state) = (sums.sorted().into_group_map(), State::default());
        let globals =
            entry.globals.iter().map(|global| state.allot(global.shape.scalars())).collect();
        let mut walk =
            Walk { tools: self, entry, alternatives, narrowing, loosening, globals, trips: 0, run };

        let first = state.cells.len();
        let frame = walk.frame(&mut state, entry.body(0), Context::default());
        for (index, (_, bits)) in entry.input_layout().enumerate() {
            let kind =
                walk.tools.input.map_or(Kind::Input(index), |input| Kind::Constant(input[index]));
            state.cells[first + index] = Some(walk.tools.flow.add(kind, bits, &[]));
        }
        let results = state.cells.len();
        if let Some(end) = walk.call(&frame, state)? {
            walk.run.outputs = end.cells[results..].iter().flatten().copied().collect();
        }
        Ok(walk.run)
    }
}

impl<'w> Walk<'w, '_> {
    /// Makes room for a function, and gives its variables their first values.
    fn frame(&mut self, state: &mut State, body: Body<'w>, context: Context) -> Frame<'w> {
        let (function, mut values) = (body.function, vec![0; body.function.values.len()]);
        let defined = function.blocks.iter().flat_map(|block| block.definitions());
        for value in function.parameters.iter().copied().chain(defined) {
            values[value.index()] = state.allot(function.ty(value).components.into());
        }
        let variables = function.variables.iter().map(|own| state.allot(own.shape.scalars()));
        let frame = Frame { body, context, values, variables: variables.collect() };
        body.declared().for_each(|variable| self.initialise(&frame, state, variable));
        frame
    }

    fn read(&mut self, frame: &Frame, state: &State, operand: Operand, component: usize) -> Node {
        match frame.body.function.component(operand, component) {
            Operand::Value(value) => state.get(frame.values[value.index()]),
            Operand::Component(value, index) => {
                state.get(frame.values[value.index()] + usize::from(index))
            }
            Operand::Constant { value, bits } => self.tools.flow.constant(value, bits),
        }
    }

    fn define(&mut self, frame: &Frame, state: &mut State, value: Value, nodes: &[Node]) {
        let (body, path) = (frame.body.index, state.condition(self.tools.flow));
        for (component, &node) in nodes.iter().enumerate() {
            state.cells[frame.values[value.index()] + component] = Some(node);
            self.run.visits.push(Visit { body, value, component, path, node });
        }
    }

    fn execute(&mut self, frame: &Frame, state: &mut State, instruction: &Instruction) {
        let (function, opcode, value) =
            (frame.body.function, instruction.opcode, instruction.result);
        let choice = frame.context.choice(Narrowed::Operation(value));
        let [is_narrowed, may_be] =
            [&self.narrowing.chosen, &self.narrowing.allowed].map(|set| set.contains(&choice));
        let half = (is_narrowed || may_be).then(|| function.half(instruction)).flatten();
        let mut results = Vec::new();
        for round in 0..opcode.rounds(function.ty(value).components) {
            let read = |(operand, index): (usize, usize)| {
                self.read(frame, state, instruction.operands[operand], index)
            };
            let operands = opcode.reads(round).map(read).collect_vec();
            let narrow =
                half.as_ref().map(|half| self.at_half(function, instruction, half, &operands));
            let wide = (narrow.is_none() || may_be)
                .then(|| self.modified(function, instruction, round, &operands));
            let forms = wide.into_iter().chain(narrow).collect_vec();
            for index in 0..opcode.output.width() {
                let others =
                    self.alternatives.get(&(frame.body.index, value)).into_iter().flatten();
                let others =
                    others.map(|other| state.get(frame.values[other.index()] + round + index));
                let options = forms.iter().map(|form| form[index]).chain(others).collect_vec();
                results.push(self.pick(&options));
            }
        }
        self.define(frame, state, value, &results);
    }

    fn pick(&mut self, options: &[Node]) -> Node {
        let flow = &mut self.tools.flow;
        match options.iter().all_equal_value() {
            Ok(&only) => only,
            Err(_) => flow.add(Kind::Pick, flow[options[0]].bits, options),
        }
    }

    /// One round of an instruction, with its modifiers.
    fn modified(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        round: usize,
        operands: &[Node],
    ) -> Vec<Node> {
        let (stages, opcode) = (function.stages(instruction, round), instruction.opcode);
        let reads = opcode.reads(round).map(|(operand, _)| stages.reads[operand].as_slice());
        let operation = Operation { size: stages.size, ..Operation::of(instruction, function) };
        self.staged(operands.iter().copied().zip(reads), operation, &stages.writes)
    }

    fn at_half(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        half: &Half,
        operands: &[Node],
    ) -> Vec<Node> {
        let ((opcode, size), steps) =
            (half.step, half.operands.iter().map(|kind| kind.map(narrowing)));
        let steps = steps.collect_vec();
        let reads = opcode.reads(0).map(|(operand, _)| steps[operand].as_slice());
        let operation = Operation { opcode, size, ..Operation::of(instruction, function) };
        self.staged(
            operands.iter().copied().zip(reads),
            operation,
            half.result.map(widening).as_slice(),
        )
    }

    fn staged<'s>(
        &mut self,
        operands: impl Iterator<Item = (Node, &'s [Step])>,
        operation: Operation,
        writes: &[Step],
    ) -> Vec<Node> {
        let is_loose = operation.licences.intersects(self.loosening);
        let granted = if is_loose { Licences::all() } else { operation.licences };
        let operands = operands.map(|(node, steps)| self.steps(node, steps, granted)).collect_vec();
        if operation.opcode == "either" && granted.is_empty() && writes.is_empty() {
            return vec![self.pick(&operands)];
        }
        let results = self.tools.flow.apply(self.tools.evaluator, (operation, granted), &operands);
        results.into_iter().map(|node| self.steps(node, writes, granted)).collect()
    }

    /// Applies unary steps, as part of an instruction with some licences.
    fn steps(&mut self, node: Node, steps: &[Step], granted: Licences) -> Node {
        let (licences, controls) = (Licences::empty(), self.entry.mode.controls);
        steps.iter().fold(node, |node, &(opcode, size)| {
            let operation = Operation { opcode, size, licences, controls };
            self.tools.flow.apply(self.tools.evaluator, (operation, granted), &[node])[0]
        })
    }
}
