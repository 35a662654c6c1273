//! What a rule's option condition and its `when()` require of the mode and the matched values. Any
//! driver option may be on or off.

use super::c_syntax::C;
use super::predicate::Scope;
use foldproof_ir::bits::Sizes;
use foldproof_ir::rule::Guard;
use foldproof_ir::{Control, Format, Licences};

/// Mesa's tests of the execution mode, each with the setting for which it is true.
const CONTROL_TESTS: [(&str, Control, bool); 4] = [
    ("nir_is_denorm_flush_to_zero", Control::Flush, true),
    ("nir_is_denorm_preserve", Control::Flush, false),
    ("nir_is_rounding_mode_rtz", Control::TowardZero, true),
    ("nir_is_rounding_mode_rtne", Control::TowardZero, false),
];

/// Its tests of what a whole shader preserves, each with the licences that hold where it is false.
const PRESERVE_TESTS: [(&str, Licences); 4] = [
    ("nir_is_float_control_signed_zero_inf_nan_preserve", Licences::UNPRESERVED),
    ("nir_is_float_control_signed_zero_preserve", Licences::NSZ),
    ("nir_is_float_control_nan_preserve", Licences::NNAN),
    ("nir_is_float_control_inf_preserve", Licences::NINF),
];

pub(super) enum Requirement {
    /// In `.rules` syntax.
    Guard(String),
    /// Every float instruction of this width has these licences.
    Licensed(Licences, Format),
    /// Something that foldproof cannot express.
    Unread,
}

/// What must all hold for an option condition to be able to.
pub(super) fn of_options(condition: &str, scope: &Scope) -> Vec<Requirement> {
    if condition.contains("float_controls") { of_predicate(condition, scope) } else { Vec::new() }
}

/// The same for a `when()`.
pub(super) fn of_predicate(text: &str, scope: &Scope) -> Vec<Requirement> {
    C::parse(text).map_or(vec![Requirement::Unread], |expr| require(&expr, true, scope))
}

/// What it takes for the expression to have the `wanted` truth value.
fn require(expr: &C, wanted: bool, scope: &Scope) -> Vec<Requirement> {
    let is_constraining = |name: &str| name.contains("float_controls") || scope.is_matched(name);
    if !expr.mentions(&is_constraining) && scope.guard(expr, wanted).is_none() {
        return Vec::new();
    }
    match expr {
        C::Unary("!", operand) => return require(operand, !wanted, scope),
        C::Binary(operator @ ("&&" | "||"), sides) => {
            let sides = sides.each_ref().map(|side| require(side, wanted, scope));
            if (*operator == "&&") == wanted {
                return sides.into_iter().flatten().collect();
            }
            if sides.iter().any(Vec::is_empty) {
                return Vec::new();
            }
        }
        C::Binary(">=", sides) if wanted => {
            if let Some(guard) = scope.trailing_zeros_guard(&sides[0], &sides[1]) {
                return vec![Requirement::Guard(guard)];
            }
        }
        _ => {}
    }
    let guard = || scope.guard(expr, wanted).map(Requirement::Guard);
    vec![mode_test(expr, wanted, scope).or_else(guard).unwrap_or(Requirement::Unread)]
}

fn mode_test(expr: &C, wanted: bool, scope: &Scope) -> Option<Requirement> {
    let C::Call(function, arguments) = expr else { return None };
    let format = match arguments.as_slice() {
        [_, C::Number(bits)] => Some(Format::of(bits.parse().ok()?)?),
        [_, C::Name(name)] => {
            // A guard without a width covers all that the rule uses, so there must be just one.
            let own = scope.sized_by(name)?.size;
            let mut sizes = scope.rule.sizes.iter().enumerate();
            let is_only_width = sizes
                .all(|(index, legal)| index == own || legal.intersection(Sizes::FLOAT).is_empty());
            is_only_width.then_some(None)?
        }
        _ => return None,
    };
    if let Some(&(_, control, on)) = CONTROL_TESTS.iter().find(|(name, ..)| name == function) {
        let guard = Guard::Mode { control, on: on == wanted, format };
        return Some(Requirement::Guard(guard.to_string()));
    }
    let &(_, licences) = PRESERVE_TESTS.iter().find(|(name, _)| name == function)?;
    (!wanted).then_some(Requirement::Licensed(licences, format?))
}
