//! What a rule's C condition says about the float mode. Any driver option may be on or off.

use foldproof_ir::rule::Guard;
use foldproof_ir::{Control, Format};

/// Mesa's tests of the execution mode, each with the setting for which it is true.
const TESTS: [(&str, Control, bool); 4] = [
    ("nir_is_denorm_flush_to_zero(", Control::Flush, true),
    ("nir_is_denorm_preserve(", Control::Flush, false),
    ("nir_is_rounding_mode_rtz(", Control::TowardZero, true),
    ("nir_is_rounding_mode_rtne(", Control::TowardZero, false),
];

/// The guards that must all hold for the condition to be able to, or `None` if it tests the mode in
/// a way that guards cannot express.
pub(super) fn mode_guards(condition: &str) -> Option<Vec<Guard>> {
    let condition = condition.trim();
    if !condition.contains("float_controls") {
        return Some(Vec::new());
    }
    if let alternatives @ [_, _, ..] = split_outside_parentheses(condition, "||").as_slice() {
        let is_free = |text: &&str| mode_guards(text).is_some_and(|guards| guards.is_empty());
        return alternatives.iter().any(is_free).then(Vec::new);
    }
    if let parts @ [_, _, ..] = split_outside_parentheses(condition, "&&").as_slice() {
        return Some(
            parts.iter().map(|part| mode_guards(part)).collect::<Option<Vec<_>>>()?.concat(),
        );
    }
    if let Some(inner) = condition.strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
        return mode_guards(inner);
    }
    let (negated, call) =
        condition.strip_prefix('!').map_or((false, condition), |call| (true, call));
    let &(_, control, on) = TESTS.iter().find(|(name, ..)| call.starts_with(name))?;
    let bits = call.strip_suffix(')')?.rsplit_once(',')?.1.trim().parse().ok()?;
    Some(vec![Guard::Mode { control, on: on != negated, format: Some(Format::of(bits)?) }])
}

fn split_outside_parentheses<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let is_outside =
        |end: usize| text[..end].matches('(').count() == text[..end].matches(')').count();
    let mut parts = Vec::new();
    let mut start = 0;
    for (end, _) in text.match_indices(operator).filter(|&(end, _)| is_outside(end)) {
        parts.push(&text[start..end]);
        start = end + operator.len();
    }
    parts.push(&text[start..]);
    parts
}
