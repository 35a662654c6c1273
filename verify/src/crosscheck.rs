//! One run of a straight-line function, by the interpreter and by z3.

use crate::answer::Answer;
use crate::functions::Functions;
use crate::search::has_transcendentals;
use crate::smt::{self, Strategy};
use foldproof_interp::Interpreter;
use foldproof_ir::lower::{Lowering, Scalar};
use foldproof_ir::program::{Operand, Step, Value};
use foldproof_ir::term::Graph;
use foldproof_ir::{Function, Licences};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Fails with a message unless z3 proves each result that the interpreter claims to know. Says how
/// many those were. Only the first block is looked at, and it must return.
pub fn crosscheck(function: &Function, input: &[u64]) -> Result<usize, String> {
    let (graph, run) = (Graph::default(), Interpreter::default().trace(function, input).1);
    let mut lowering = Lowering::new(&graph, function.mode.controls);
    let results = lower(function, input, &graph, &mut lowering);
    let mut checked = 0;
    for (index, (result, (lanes, bits))) in results.into_iter().zip(&run.outputs).enumerate() {
        let expected = Scalar::plain(graph.constant(lanes.bits[0], *bits));
        let agrees = match lanes.undefined & 1 == 1 {
            true => result.undefined,
            false => !result.undefined & result.matches(expected),
        };
        let strict =
            agrees.substitute(|term| lowering.choices.contains(&term).then(|| term.like(0)));
        if lanes.opaque & 1 == 1 || has_transcendentals(strict) {
            continue;
        }
        let differs = Functions::default().free_nan_bits(&[!strict])[0];
        match smt::direct(differs).solve(Strategy::Default, Instant::now() + TIMEOUT, None) {
            Answer::Unsatisfiable => checked += 1,
            Answer::Model(_) => {
                return Err(format!("z3 and the interpreter differ on result {index}"));
            }
            Answer::Open(doubt) => return Err(format!("z3 leaves result {index} open: {doubt}")),
        }
    }
    Ok(checked)
}

/// The components that the first block returns.
fn lower<'g>(
    function: &Function,
    input: &[u64],
    graph: &'g Graph,
    lowering: &mut Lowering<'g>,
) -> Vec<Scalar<'g>> {
    let mut values: FxHashMap<Value, Vec<Scalar>> = FxHashMap::default();
    for ((parameter, bits), &value) in function.input_layout().zip(input) {
        values.entry(parameter).or_default().push(Scalar::plain(graph.constant(value, bits)));
    }
    let read =
        |values: &FxHashMap<_, Vec<_>>, operand, index| match function.component(operand, index) {
            Operand::Value(value) => values[&value][0],
            Operand::Component(value, index) => values[&value][usize::from(index)],
            Operand::Constant { value, bits } => Scalar::plain(graph.constant(value, bits)),
        };
    let modify = |lowering: &mut Lowering<'g>, value, steps: &[Step]| {
        steps
            .iter()
            .fold(value, |value, step| lowering.apply(step.0, Licences::empty(), &[value])[0])
    };

    let block = &function.blocks[0];
    for instruction in &block.instructions {
        let (opcode, mut components) = (instruction.opcode, Vec::new());
        for round in 0..opcode.rounds(function.ty(instruction.result).components) {
            let stages = function.stages(instruction, round);
            let operands = opcode.reads(round).map(|(operand, index)| {
                modify(
                    lowering,
                    read(&values, instruction.operands[operand], index),
                    &stages.reads[operand],
                )
            });
            let operands: Vec<_> = operands.collect();
            let results = lowering.apply(opcode, instruction.licences, &operands);
            components
                .extend(results.into_iter().map(|result| modify(lowering, result, &stages.writes)));
        }
        values.insert(instruction.result, components);
    }
    let components =
        |&operand| (0..function.operand_type(operand).components.into()).map(move |i| (operand, i));
    block
        .exit
        .operands()
        .iter()
        .flat_map(components)
        .map(|(operand, i)| read(&values, operand, i))
        .collect()
}
