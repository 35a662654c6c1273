//! Float addition in integer logic, for when treating it as an unknown function is not enough.
//!
//! [`super::unpack`] has already ordered the operands and dealt with NaN, infinity and exact
//! cancellation, so this is far smaller than z3's general adder.

use foldproof_ir::term::{Rounding, Term};

/// Guard, round and sticky.
const EXTRA_BITS: u64 = 3;

/// The magnitude of `large + small`, or of `large - small` if `opposed`, for finite magnitudes in
/// that order which do not cancel.
pub fn add_magnitudes<'g>(
    large: Term<'g>,
    small: Term<'g>,
    opposed: Term<'g>,
    rounding: Rounding,
) -> Term<'g> {
    let (format, bits) = (large.format(), u64::from(large.bits()));
    let places = u64::from(format.fraction_bits());
    let split = |magnitude: Term<'g>| {
        let (field, fraction) = (magnitude >> places, magnitude & (format.min_normal() - 1));
        let is_denormal = field.equals(0);
        (
            field.unless(is_denormal, 1),
            (fraction | format.min_normal()).unless(is_denormal, fraction) << EXTRA_BITS,
        )
    };
    let ((exponent, large), (small_exponent, small)) = (split(large), split(small));
    let distance = (exponent - small_exponent).umin(bits - 1);
    let sticky = !(small & !(small.like(!0) << distance)).equals(0);
    let aligned = small >> distance | sticky.resize(large.bits());
    let sum = opposed.select(large - aligned, large + aligned);

    // Bring the top bit to where a carry would put it, or as near as the exponent allows.
    let dropped = EXTRA_BITS + 1;
    let shift = (sum.leading_zeros() - (bits - 1 - places - dropped)).umin(exponent);
    let normalised = sum << shift;
    let truncated = ((exponent - shift) << places) + (normalised >> dropped);
    match rounding {
        Rounding::TowardZero => truncated.umin(format.infinity() - 1),
        Rounding::NearestEven => {
            let rest = (normalised & ((1 << dropped) - 1)) + (truncated & 1);
            (truncated + rest.above(1 << EXTRA_BITS).resize(large.bits())).umin(format.infinity())
        }
    }
}
