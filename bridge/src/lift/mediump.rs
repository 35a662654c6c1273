//! A value that may pass through 16 bits is an `either`. Proofs have to pair the target's with the
//! source's, so those that cannot matter are taken out.

use super::{Result, unsupported};
use foldproof_ir::Function;
use foldproof_ir::program::{Instruction, Operand};
use rustc_hash::FxHashSet;

#[derive(Clone, Default, Debug)]
pub struct Mediump {
    /// Each such `either`, and the conversions that it reads.
    pub narrowings: FxHashSet<Operand>,
    /// Whether nothing in the function relies on full precision.
    pub is_everywhere: bool,
}

/// The source comes first.
pub fn simplify(sides: [(&mut Function, &Mediump); 2]) -> Result<()> {
    let [(_, source), (function, target)] = &sides;
    if source.narrowings.is_empty() && !target.narrowings.is_empty() {
        return unsupported("only the target has `RelaxedPrecision`");
    }
    let has_halves = function.instructions().any(|step| {
        function.ty(step.result).bits == 16
            && !target.narrowings.contains(&Operand::Value(step.result))
    });
    // The target then has nothing to gain, and the source nothing to account for.
    let are_moot = source.is_everywhere && !has_halves;
    for (function, Mediump { narrowings, .. }) in sides {
        if !narrowings.is_empty() {
            remove(function, narrowings, are_moot);
        }
    }
    Ok(())
}

/// All of them, or else those that only lead to others, which can do the same.
fn remove(function: &mut Function, narrowings: &FxHashSet<Operand>, are_moot: bool) {
    let blocks = &function.blocks;
    let phis = blocks.iter().flat_map(|block| &block.phis).flat_map(|phi| &phi.incoming);
    let exits = blocks.iter().flat_map(|block| block.exit.operands()).copied();
    let mut read_in_full: FxHashSet<_> = phis.map(|incoming| incoming.1).chain(exits).collect();
    for step in function.blocks.iter_mut().rev().flat_map(|it| it.instructions.iter_mut().rev()) {
        let result = Operand::Value(step.result);
        let is_needed = read_in_full.contains(&result);
        if narrowings.contains(&result) {
            if step.opcode == "either" && (are_moot || !is_needed) {
                *step = Instruction::copy(step.result, step.operands[0]);
            }
        } else if is_needed || step.effect.is_some() || step.opcode != "mov" {
            read_in_full.extend(step.reads());
        }
    }
    function.remove_dead_code();
}
