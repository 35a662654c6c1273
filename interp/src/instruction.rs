//! Single instructions on a block of inputs, through kernels that are compiled on first use.

use crate::kernel::{Frame, Kernel, Machine};
use crate::lanes::{LANES, Lanes, Mask};
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::lower::{Lowering, Scalar};
use foldproof_ir::program::{Instruction, Step};
use foldproof_ir::term::{Graph, Term};
use foldproof_ir::{Base, Controls, Function, Licences, Opcode};
use rustc_hash::FxHashMap;

/// An operation has two results for each choice, and a long dot product has dozens of choices.
const MAX_CHOICES: usize = 12;

/// An opcode with everything that its meaning depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    /// Never an unsized conversion.
    pub opcode: Opcode,
    /// The size of the opcode's unsized slots.
    pub size: u8,
    /// Only `nsz`, `nnan` and `ninf` change what is evaluated.
    pub licences: Licences,
    /// Of the function's mode.
    pub controls: Controls,
}

impl Operation {
    /// The instruction's own opcode, without its modifiers.
    pub fn of(instruction: &Instruction, function: &Function) -> Operation {
        let Instruction { opcode, licences, .. } = *instruction;
        Operation {
            opcode,
            size: function.size_of(instruction),
            licences,
            controls: function.mode.controls,
        }
    }

    fn parameters(self, graph: &Graph) -> Vec<Scalar<'_>> {
        let slots = self.opcode.reads(0).map(|(operand, _)| self.opcode.inputs[operand]);
        slots.map(|slot| parameter(graph, slot.bits_at(self.size))).collect()
    }
}

struct Compiled {
    /// Takes [`FIELDS`] inputs per operand component and then the choices; gives as many per
    /// result.
    kernel: Kernel,
    choices: usize,
    /// For each output that is a constant mask, that.
    known: Vec<Option<Mask>>,
    /// Whether the kernel takes its operands to be defined and known. A result is then undefined,
    /// or unknown, wherever an operand is too, and masks say that at less cost than lanes.
    is_strict: bool,
}

/// A scalar is its bits, then whether it is computed, undefined and opaque.
const FIELDS: usize = 4;

fn fields<'g>(scalar: &Scalar<'g>) -> [Term<'g>; FIELDS] {
    [scalar.float, scalar.computed, scalar.undefined, scalar.opaque]
}

fn parameter(graph: &Graph, size: u8) -> Scalar<'_> {
    let [bits, computed, undefined, opaque] = [size, 1, 1, 1].map(|size| graph.variable(size));
    Scalar { bits, float: bits, computed, undefined, opaque }
}

fn store(frame: &mut Frame, index: usize, value: &Lanes) {
    frame.set(FIELDS * index, &value.bits);
    for (field, mask) in (1..).zip([value.computed, value.undefined, value.opaque]) {
        frame.set_mask(FIELDS * index + field, mask);
    }
}

fn load(frame: &Frame, known: &[Option<Mask>], index: usize, value: &mut Lanes) {
    let mask = |field: usize| {
        known[FIELDS * index + field].unwrap_or_else(|| frame.mask(FIELDS * index + field))
    };
    (value.computed, value.undefined, value.opaque) = (mask(1), mask(2), mask(3));
    frame.get(FIELDS * index, &mut value.bits);
}

/// Also returns the controls that the operation depends on. Unless it `reads_computed`, no operand
/// is the result of a float operation.
fn compile(operation: Operation, reads_computed: bool) -> (Compiled, Controls) {
    let Operation { opcode, licences, controls, .. } = operation;
    let graph = Graph::default();
    let is_strict = !opcode.passes_on(opcode.inputs.len() - 1);
    let (operands, no) = (operation.parameters(&graph), graph.boolean(false));
    let simplified = operands.iter().map(|&operand| Scalar {
        computed: if reads_computed { operand.computed } else { no },
        ..if is_strict { Scalar { undefined: no, opaque: no, ..operand } } else { operand }
    });
    let mut lowering = Lowering::new(&graph, controls);
    let outputs: Vec<_> = lowering
        .apply(opcode, licences, &simplified.collect::<Vec<_>>())
        .iter()
        .flat_map(fields)
        .collect();
    let inputs: Vec<_> =
        operands.iter().flat_map(fields).chain(lowering.choices.iter().copied()).collect();
    let known: Vec<Option<Mask>> = outputs
        .iter()
        .map(|output| output.value().filter(|_| output.bits() == 1).map(u64::wrapping_neg))
        .collect();
    // What is known needs no register, so the value stands in for it.
    let needed = (0..outputs.len())
        .map(|index| outputs[if known[index].is_some() { index - index % FIELDS } else { index }]);
    let kernel = Kernel::compile(&inputs, &needed.collect::<Vec<_>>(), LANES);
    (Compiled { kernel, choices: lowering.choices.len(), known, is_strict }, lowering.consulted)
}

fn compile_exactness(operation: Operation) -> Kernel {
    let (Operation { opcode, controls, .. }, graph) = (operation, Graph::default());
    let operands = operation.parameters(&graph);
    let results = Lowering::new(&graph, controls).apply(opcode, Licences::empty(), &operands);
    let slots = opcode.reads(0).map(|(operand, _)| opcode.inputs[operand]);
    let values = slots.zip(&operands).chain(std::iter::repeat(opcode.output).zip(&results));
    let floats = values.filter(|(slot, _)| slot.base == Base::Float);
    let are_finite = graph.all(floats.map(|(_, value)| value.float.is_finite()));
    let results: Vec<_> = results.iter().map(|result| result.float).collect();
    let inputs: Vec<_> = operands.iter().map(|operand| operand.float).collect();
    Kernel::compile(&inputs, &[are_finite & nothing_rounds(&results)], LANES)
}

/// Evaluates instructions. Keep one for many calls, since it caches what it compiles.
#[derive(Default)]
pub struct Evaluator {
    machine: Machine,
    consulted: FxHashMap<(Opcode, u8), Controls>,
    compiled: FxHashMap<(Operation, bool), Compiled>,
    comparisons: FxHashMap<u8, Kernel>,
    exactness: FxHashMap<Operation, Kernel>,
    /// Kept for its memory.
    modified: Vec<Lanes>,
}

impl From<Machine> for Evaluator {
    fn from(machine: Machine) -> Evaluator {
        Evaluator { machine, ..Evaluator::default() }
    }
}

impl Evaluator {
    /// Evaluates an opcode once, on the components that [`foldproof_ir::opcode::Definition::reads`]
    /// lists, and appends the components of its strict result to `results`. With `every_choice`,
    /// those of each other result that `nsz` allows follow; where those are too many to list, the
    /// strict result is marked as unknown instead.
    pub fn evaluate<'l>(
        &mut self,
        operation: Operation,
        operands: impl IntoIterator<Item = &'l Lanes, IntoIter: Clone>,
        every_choice: bool,
        results: &mut Vec<Lanes>,
    ) {
        let operands = operands.into_iter();
        let [computed, undefined, opaque] = operands
            .clone()
            .fold([0; 3], |[a, b, c], it| [a | it.computed, b | it.undefined, c | it.opaque]);
        let key = (self.essence(operation), computed != 0);
        let compiled = self.compiled.entry(key).or_insert_with(|| compile(key.0, key.1).0);

        let mut frame = self.machine.start(&compiled.kernel);
        let count =
            operands.enumerate().map(|(index, value)| store(&mut frame, index, value)).count();
        let width = compiled.known.len() / FIELDS;
        let inherited = if compiled.is_strict { Mask::MAX } else { 0 };
        let has_too_many = every_choice && compiled.choices > MAX_CHOICES;
        let patterns: u64 = if every_choice && !has_too_many { 1 << compiled.choices } else { 1 };
        let unlisted = if has_too_many { Mask::MAX } else { 0 };
        for pattern in 0..patterns {
            for choice in 0..compiled.choices {
                frame.fill(FIELDS * count + choice, pattern.unbounded_shr(choice as u32) & 1);
            }
            frame.run();
            for index in 0..width {
                let result = results.push_mut(Lanes::default());
                load(&frame, &compiled.known, index, result);
                result.undefined |= undefined & inherited;
                result.opaque |= opaque & inherited | unlisted;
            }
        }
    }

    /// The same for one round of an instruction, with its modifiers. Those on the operands are
    /// applied in place.
    pub fn execute(
        &mut self,
        (function, instruction): (&Function, &Instruction),
        round: usize,
        operands: &mut [Lanes],
        every_choice: bool,
        results: &mut Vec<Lanes>,
    ) {
        let operation = Operation::of(instruction, function);
        if instruction.modifiers.is_empty() {
            return self.evaluate(operation, &*operands, every_choice, results);
        }
        let (stages, start) = (function.stages(instruction, round), results.len());
        for (operand, steps) in operands.iter_mut().zip(&stages.reads) {
            self.modify(operand, steps, operation.controls);
        }
        let operation = Operation { size: stages.size, ..operation };
        self.evaluate(operation, &*operands, every_choice, results);
        for result in &mut results[start..] {
            self.modify(result, &stages.writes, operation.controls);
        }
    }

    /// Applies unary steps.
    pub(crate) fn modify(&mut self, value: &mut Lanes, steps: &[Step], controls: Controls) {
        let mut results = std::mem::take(&mut self.modified);
        for &(opcode, size) in steps {
            let operation = Operation { opcode, size, licences: Licences::empty(), controls };
            self.evaluate(operation, [&*value], false, &mut results);
            *value = results[0];
            results.clear();
        }
        self.modified = results;
    }

    /// The operation without the controls and licences that cannot affect it.
    fn essence(&mut self, operation: Operation) -> Operation {
        let consulted = self.consulted.entry((operation.opcode, operation.size));
        let controls = operation
            .controls
            .intersection(*consulted.or_insert_with(|| compile(operation, false).1));
        Operation { controls, licences: operation.licences & Licences::UNPRESERVED, ..operation }
    }

    /// The lanes in which an operation reads and makes only finite floats, and nothing rounds.
    pub fn exact_lanes(&mut self, operation: Operation, operands: &[Lanes]) -> Mask {
        let operation = self.essence(Operation { licences: Licences::empty(), ..operation });
        let kernel =
            self.exactness.entry(operation).or_insert_with(|| compile_exactness(operation));
        let mut frame = self.machine.start(kernel);
        operands.iter().enumerate().for_each(|(index, operand)| frame.set(index, &operand.bits));
        frame.run();
        frame.mask(0)
    }

    /// The lanes in which two values of this size match, in the sense of [`Scalar::matches`].
    pub fn matching(&mut self, a: &Lanes, b: &Lanes, size: u8) -> Mask {
        let equal = !a.differs_from(&b.bits);
        if equal | !(a.computed | b.computed) == Mask::MAX {
            return equal;
        }
        let kernel = self.comparisons.entry(size).or_insert_with(|| {
            let graph = Graph::default();
            let [a, b] = [size; 2].map(|size| parameter(&graph, size));
            Kernel::compile(&[fields(&a), fields(&b)].concat(), &[a.matches(b)], LANES)
        });
        let mut frame = self.machine.start(kernel);
        store(&mut frame, 0, a);
        store(&mut frame, 1, b);
        frame.run();
        frame.mask(0)
    }
}
