//! Copy propagation and dead-code removal.

use foldproof_ir::Function;
use foldproof_ir::program::{Definitions, Instruction, Operand, Value};

/// Propagates copies and removes dead code, and says whether that changed anything.
pub fn clean(function: &mut Function) -> bool {
    propagate_copies(function) | remove_dead_code(function)
}

fn propagate_copies(function: &mut Function) -> bool {
    let definitions = Definitions::of(function);
    let originals = function.reads().map(|(operand, modifiers)| {
        let copied = std::iter::successors(Some(operand), |&copy| definitions.original(copy));
        copied.skip(1).take_while(|&original| modifiers.suits(original)).last()
    });
    let originals: Vec<_> = originals.collect();
    for (operand, original) in function.operands_mut().zip(&originals) {
        *operand = original.unwrap_or(*operand);
    }
    originals.iter().any(Option::is_some)
}

/// Says whether there was any.
pub fn remove_dead_code(function: &mut Function) -> bool {
    let mut instruction_of = vec![None; function.values.len()];
    function
        .instructions()
        .for_each(|instruction| instruction_of[instruction.result.index()] = Some(instruction));
    let phis: Vec<_> = function.blocks.iter().flat_map(|block| &block.phis).collect();
    let mut phi_of = vec![None; function.values.len()];
    phis.into_iter().for_each(|phi| phi_of[phi.result.index()] = Some(phi));

    let mut live = vec![false; function.values.len()];
    let mut pending: Vec<Operand> =
        function.blocks.iter().flat_map(|block| block.exit.operands()).copied().collect();
    let writes = function.instructions().filter(|instruction| instruction.writes());
    pending.extend(writes.map(|instruction| Operand::Value(instruction.result)));
    while let Some(operand) = pending.pop() {
        let Some(value) = operand.value().filter(|value| !live[value.index()]) else {
            continue;
        };
        live[value.index()] = true;
        pending.extend(instruction_of[value.index()].into_iter().flat_map(Instruction::reads));
        pending.extend(
            phi_of[value.index()].iter().flat_map(|phi| &phi.incoming).map(|(_, operand)| operand),
        );
    }

    let (size, is_live) = (function.size(), |value: Value| live[value.index()]);
    for block in &mut function.blocks {
        block.phis.retain(|phi| is_live(phi.result));
        block.instructions.retain(|instruction| is_live(instruction.result));
    }
    function.size() < size
}
