//! Copy propagation and dead-code removal.

use foldproof_ir::Function;
use foldproof_ir::program::Definitions;

/// Propagates copies and removes dead code, and says whether that changed anything.
pub fn clean(function: &mut Function) -> bool {
    propagate_copies(function) | function.remove_dead_code()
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
