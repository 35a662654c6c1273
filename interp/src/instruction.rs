//! Single instructions on a block of inputs, through kernels that are compiled on first use.

use crate::kernel::{Frame, Kernel, Machine};
use crate::lanes::{LANES, Lanes, Mask};
use foldproof_ir::lower::{Lowering, Scalar};
use foldproof_ir::program::Instruction;
use foldproof_ir::term::{Graph, Term};
use foldproof_ir::{Controls, Function, Licences, Opcode};
use rustc_hash::FxHashMap;

/// An opcode with everything that its meaning depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    /// The size of the opcode's unsized slots.
    pub size: u8,
    pub licences: Licences,
    pub controls: Controls,
}

impl Operation {
    pub fn of(instruction: &Instruction, function: &Function) -> Operation {
        let Instruction { opcode, licences, .. } = *instruction;
        Operation {
            opcode,
            size: function.size_of(instruction),
            licences,
            controls: function.mode.controls,
        }
    }
}

struct Compiled {
    /// Takes [`FIELDS`] inputs per operand component and then the choices; gives as many per
    /// result.
    kernel: Kernel,
    choices: usize,
}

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

fn load(frame: &Frame, index: usize) -> Lanes {
    let [computed, undefined, opaque] = [1, 2, 3].map(|field| frame.mask(FIELDS * index + field));
    let mut value = Lanes { bits: [0; LANES], computed, undefined, opaque };
    frame.get(FIELDS * index, &mut value.bits);
    value
}

/// Also returns the controls that the operation depends on.
fn compile(operation: Operation) -> (Compiled, Controls) {
    let Operation { opcode, size, licences, controls } = operation;
    let graph = Graph::default();
    let sizes = opcode.reads(0).map(|(operand, _)| opcode.inputs[operand].bits_at(size));
    let operands: Vec<_> = sizes.map(|size| parameter(&graph, size)).collect();
    let mut lowering = Lowering::new(&graph, controls);
    let outputs: Vec<_> =
        lowering.apply(opcode, licences, &operands).iter().flat_map(fields).collect();
    let inputs: Vec<_> =
        operands.iter().flat_map(fields).chain(lowering.choices.iter().copied()).collect();
    let kernel = Kernel::compile(&inputs, &outputs, LANES);
    (Compiled { kernel, choices: lowering.choices.len() }, lowering.consulted)
}

/// Evaluates instructions. Keep one for many calls, since it caches what it compiles.
#[derive(Default)]
pub struct Evaluator {
    machine: Machine,
    consulted: FxHashMap<(Opcode, u8), Controls>,
    compiled: FxHashMap<Operation, Compiled>,
    comparisons: FxHashMap<u8, Kernel>,
}

impl From<Machine> for Evaluator {
    fn from(machine: Machine) -> Evaluator {
        Evaluator { machine, ..Evaluator::default() }
    }
}

impl Evaluator {
    /// Evaluates an opcode once, on the components that [`foldproof_ir::opcode::Definition::reads`]
    /// lists, and appends the components of its strict result to `results`. With `every_choice`,
    /// those of each other result that `nsz` allows follow.
    pub fn evaluate<'l>(
        &mut self,
        mut operation: Operation,
        operands: impl IntoIterator<Item = &'l Lanes>,
        every_choice: bool,
        results: &mut Vec<Lanes>,
    ) {
        let consulted = self
            .consulted
            .entry((operation.opcode, operation.size))
            .or_insert_with(|| compile(operation).1);
        operation.controls = operation.controls.intersection(*consulted);
        operation.licences &= Licences::UNPRESERVED;
        let compiled = self.compiled.entry(operation).or_insert_with(|| compile(operation).0);

        let mut frame = self.machine.start(&compiled.kernel);
        let count = operands
            .into_iter()
            .enumerate()
            .map(|(index, value)| store(&mut frame, index, value))
            .count();
        for pattern in 0..if every_choice { 1 << compiled.choices } else { 1 } {
            (0..compiled.choices)
                .for_each(|choice| frame.fill(FIELDS * count + choice, pattern >> choice & 1));
            frame.run();
            results.extend((0..operation.opcode.output.width()).map(|index| load(&frame, index)));
        }
    }

    /// The lanes in which two values of this size match, in the sense of [`Scalar::matches`].
    pub fn matching(&mut self, a: &Lanes, b: &Lanes, size: u8) -> Mask {
        if a.bits == b.bits {
            return Mask::MAX;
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
