//! `fddx` and its kin, which were opcodes until Mesa 24.3.
//!
//! A derivative is the difference of its operand in two lanes. Each lane gets variables of its own,
//! and nothing ties the lanes of two kinds of derivative together. That is enough for a proof, but
//! too loose for a refutation.

use super::pattern::{Kind, Pattern};
use foldproof_ir::literal::Literal;

/// The rule's condition when no lane has neighbours, and derivatives are zero by definition.
const NO_NEIGHBOURS: &str = "derivative_group == DERIVATIVE_GROUP_NONE";

/// Rewrites the derivatives in a pattern, and says whether that took lanes.
pub(super) fn expand(pattern: &mut Pattern, condition: &str) -> bool {
    let is_zero = condition.contains(NO_NEIGHBOURS) && !condition.contains("||");
    let mut has_lanes = false;
    pattern.edit(&mut |node| {
        let kind = node.name.trim_end_matches("_must_abs_mali");
        let axis = kind.trim_end_matches("_fine").trim_end_matches("_coarse");
        let ("fddx" | "fddy", [operand]) = (axis, node.operands.as_slice()) else {
            return;
        };
        if is_zero {
            let [always, zero] = [Literal::Bool(true), Literal::Float(0.0)].map(Pattern::literal);
            (node.name, node.operands) = ("bcsel".into(), vec![always, zero, operand.clone()]);
            return;
        }
        // Mali's form may subtract either way round. The way that `fddx` does needs no proof.
        let lanes = if kind == node.name { [1, 0] } else { [0, 1] };
        let operands = lanes.map(|lane| in_lane(operand.clone(), &format!("_{kind}{lane}")));
        (node.name, node.operands, has_lanes) = ("fsub".into(), operands.into(), true);
    });
    has_lanes
}

fn in_lane(mut pattern: Pattern, suffix: &str) -> Pattern {
    pattern.edit(&mut |node| {
        if node.kind == Kind::Variable {
            node.name += suffix;
        }
    });
    pattern
}
