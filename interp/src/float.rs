//! IEEE 754 arithmetic on one lane, in both rounding modes, from round-to-nearest hardware.
//!
//! To round toward zero, we round to nearest, find the sign of the exact error, and step back if
//! the result grew. Everything but the 64-bit toward-zero `fma` is free of branches, so that it
//! vectorises.

use foldproof_ir::Format;
use foldproof_ir::float::{narrow_to_odd, narrow_toward_zero};
use foldproof_ir::term::{Angle, Direction, Transcendental};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// A hardware float type. `RTZ` selects rounding toward zero.
pub trait Arithmetic: Copy {
    fn sum<const RTZ: bool>(self, other: Self) -> Self;
    /// The sum toward zero, with the last bit set if it is inexact.
    fn sum_to_odd(self, other: Self) -> Self;
    fn product<const RTZ: bool>(self, other: Self) -> Self;
    fn quotient<const RTZ: bool>(self, other: Self) -> Self;
    fn root<const RTZ: bool>(self) -> Self;
    fn integral(self, direction: Direction) -> Self;
    fn from_integer<const RTZ: bool>(magnitude: u64) -> Self;
}

macro_rules! arithmetic {
    ($module:ident: $float:ident, $bits:ident) => {
        mod $module {
            use super::{Arithmetic, Direction};

            /// The rounded sum, and what it lacks of the exact one.
            #[inline(always)]
            fn sum_and_error(a: $float, b: $float) -> ($float, $float) {
                let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
                (a + b, small - ((a + b) - large))
            }

            /// Steps toward zero if `shortfall`, the exact magnitude minus the rounded one, is
            /// negative. A shortfall that underflows to zero still has its sign.
            #[inline(always)]
            fn truncate(nearest: $float, shortfall: $float) -> $float {
                let grew = shortfall.is_sign_negative() & !shortfall.is_nan();
                $float::from_bits(nearest.to_bits() - $bits::from(grew))
            }

            impl Arithmetic for $float {
                #[inline(always)]
                fn sum<const RTZ: bool>(self, other: Self) -> Self {
                    let (sum, error) = sum_and_error(self, other);
                    // Adding zero turns an exact -0 into +0.
                    if RTZ { truncate(sum, error * Self::copysign(1.0, sum) + 0.0) } else { sum }
                }

                #[inline(always)]
                fn sum_to_odd(self, other: Self) -> Self {
                    let is_inexact = sum_and_error(self, other).1.abs() > 0.0;
                    Self::from_bits(self.sum::<true>(other).to_bits() | $bits::from(is_inexact))
                }

                #[inline(always)]
                fn product<const RTZ: bool>(self, other: Self) -> Self {
                    let nearest = self * other;
                    if RTZ {
                        truncate(nearest, self.abs().mul_add(other.abs(), -nearest.abs()))
                    } else {
                        nearest
                    }
                }

                #[inline(always)]
                fn quotient<const RTZ: bool>(self, other: Self) -> Self {
                    let nearest = self / other;
                    if RTZ {
                        truncate(nearest, (-nearest.abs()).mul_add(other.abs(), self.abs()))
                    } else {
                        nearest
                    }
                }

                #[inline(always)]
                fn root<const RTZ: bool>(self) -> Self {
                    let nearest = self.sqrt();
                    if RTZ {
                        truncate(nearest, (-nearest).mul_add(nearest, self.abs()))
                    } else {
                        nearest
                    }
                }

                #[inline(always)]
                fn integral(self, direction: Direction) -> Self {
                    match direction {
                        Direction::Down => self.floor(),
                        Direction::Up => self.ceil(),
                        Direction::TowardZero => self.trunc(),
                        Direction::NearestEven => self.round_ties_even(),
                    }
                }

                #[inline(always)]
                fn from_integer<const RTZ: bool>(magnitude: u64) -> Self {
                    let excess =
                        (64 - magnitude.leading_zeros()).saturating_sub(Self::MANTISSA_DIGITS);
                    (if RTZ { magnitude >> excess << excess } else { magnitude }) as Self
                }
            }
        }
    };
}

arithmetic!(single: f32, u32);
arithmetic!(double: f64, u64);

/// The bits of a float, and the hardware type in which it is computed.
///
/// Halves are computed as singles and rounded again. For sums, products, quotients and roots that
/// gives the same as rounding once, since a single has more than twice their precision.
pub trait Ieee: Copy {
    type Wide: Arithmetic;

    fn unpack(self) -> Self::Wide;
    /// Gives [`Format::nan`] for every NaN.
    fn pack<const RTZ: bool>(wide: Self::Wide) -> Self;
    fn narrow<const RTZ: bool>(double: f64) -> Self;
    fn fma<const RTZ: bool>(self, factor: Self, addend: Self) -> Self;
}

const SINGLE_FRACTION: u32 = Format::F32.fraction_bits() as u32;
const DROPPED_BITS: u32 = SINGLE_FRACTION - Format::F16.fraction_bits() as u32;
/// What to add to a half's exponent, once it is in a single's position.
const REBIAS: u32 = ((Format::F32.bias() - Format::F16.bias()) as u32) << SINGLE_FRACTION;
const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;
const HALF_SIGN: u32 = Format::F16.sign() as u32;
const HALF_MIN_NORMAL: u32 = Format::F16.min_normal() as u32;
const HALF_INFINITY: u32 = Format::F16.infinity() as u32;

impl Ieee for u16 {
    type Wide = f32;

    #[inline(always)]
    fn unpack(self) -> f32 {
        let sign = u32::from(self) & HALF_SIGN;
        let magnitude = u32::from(self) & !HALF_SIGN;
        let normal = (magnitude << DROPPED_BITS) + REBIAS;
        let denormal = f32::from_bits(normal + (1 << SINGLE_FRACTION)) - LEAST_NORMAL_HALF;
        let finite = if magnitude < HALF_MIN_NORMAL { denormal.to_bits() } else { normal };
        f32::from_bits(
            sign << 16 | if magnitude < HALF_INFINITY { finite } else { normal + REBIAS },
        )
    }

    #[inline(always)]
    fn pack<const RTZ: bool>(wide: f32) -> u16 {
        let magnitude = wide.abs();
        // The last place of 0.5 is the least denormal half, so this addition does the rounding.
        let aligned = magnitude + 0.5;
        let grew = RTZ & (aligned - 0.5 > magnitude);
        let denormal = aligned.to_bits().wrapping_sub(0.5f32.to_bits() + u32::from(grew));

        let rebiased = magnitude.to_bits().wrapping_sub(REBIAS);
        let to_even = (1 << (DROPPED_BITS - 1)) - 1 + (rebiased >> DROPPED_BITS & 1);
        let normal = rebiased.wrapping_add(if RTZ { 0 } else { to_even }) >> DROPPED_BITS;
        let largest = HALF_INFINITY - u32::from(RTZ & magnitude.is_finite());

        let rounded = if magnitude < LEAST_NORMAL_HALF { denormal } else { normal.min(largest) };
        let signed = rounded | wide.to_bits() >> 16 & HALF_SIGN;
        (if wide.is_nan() { Format::F16.nan() as u32 } else { signed }) as u16
    }

    #[inline(always)]
    fn narrow<const RTZ: bool>(double: f64) -> u16 {
        u16::pack::<RTZ>(narrow_to_odd(double))
    }

    #[inline(always)]
    fn fma<const RTZ: bool>(self, factor: u16, addend: u16) -> u16 {
        u16::pack::<RTZ>((self.unpack() * factor.unpack()).sum_to_odd(addend.unpack()))
    }
}

impl Ieee for u32 {
    type Wide = f32;

    #[inline(always)]
    fn unpack(self) -> f32 {
        f32::from_bits(self)
    }

    #[inline(always)]
    fn pack<const RTZ: bool>(wide: f32) -> u32 {
        canonical(wide.to_bits().into(), Format::F32) as u32
    }

    #[inline(always)]
    fn narrow<const RTZ: bool>(double: f64) -> u32 {
        u32::pack::<RTZ>(if RTZ { narrow_toward_zero(double) } else { double as f32 })
    }

    #[inline(always)]
    fn fma<const RTZ: bool>(self, factor: u32, addend: u32) -> u32 {
        let [a, b, c] = [self.unpack(), factor.unpack(), addend.unpack()];
        match RTZ {
            true => u32::narrow::<true>((f64::from(a) * f64::from(b)).sum::<true>(c.into())),
            false => u32::pack::<false>(a.mul_add(b, c)),
        }
    }
}

impl Ieee for u64 {
    type Wide = f64;

    #[inline(always)]
    fn unpack(self) -> f64 {
        f64::from_bits(self)
    }

    #[inline(always)]
    fn pack<const RTZ: bool>(wide: f64) -> u64 {
        canonical(wide.to_bits(), Format::F64)
    }

    #[inline(always)]
    fn narrow<const RTZ: bool>(double: f64) -> u64 {
        u64::pack::<RTZ>(double)
    }

    #[inline(always)]
    fn fma<const RTZ: bool>(self, factor: u64, addend: u64) -> u64 {
        let [a, b, c] = [self.unpack(), factor.unpack(), addend.unpack()];
        u64::pack::<RTZ>(if RTZ { fma_toward_zero(a, b, c) } else { a.mul_add(b, c) })
    }
}

/// Tests the bits rather than the float: the optimizer may treat one NaN as good as another.
#[inline(always)]
pub fn canonical(value: u64, format: Format) -> u64 {
    if format.is_nan(value) { format.nan() } else { value }
}

/// No wider hardware type holds this product, so the sum is formed in integers.
fn fma_toward_zero(a: f64, b: f64, c: f64) -> f64 {
    let nearest = a.mul_add(b, c);
    if nearest == 0.0 || a == 0.0 || b == 0.0 || !(a.is_finite() && b.is_finite() && c.is_finite())
    {
        return nearest;
    }
    // A magnitude is `significand * 2^exponent`.
    let split = |x: f64| {
        let field = (x.abs().to_bits() >> 52) as i32;
        let fraction = x.to_bits() & ((1 << 52) - 1);
        (field.max(1) - 1075, u128::from(fraction | u64::from(field > 0) << 52))
    };
    // The top bit goes to bit 125, which leaves room for a carry. Zero sorts below all else.
    let aligned = |(exponent, significand): (i32, u128)| match significand.leading_zeros() {
        128 => (i32::MIN / 2, 0),
        zeros => (exponent - (zeros as i32 - 2), significand << (zeros - 2)),
    };
    let (a_exponent, a_significand) = split(a);
    let (b_exponent, b_significand) = split(b);
    let product = aligned((a_exponent + b_exponent, a_significand * b_significand));
    let addend = aligned(split(c));
    let (exponent, large) = product.max(addend);
    let (small_exponent, small) = product.min(addend);
    let distance = (exponent - small_exponent).min(127);
    // What is shifted out leaves a sticky bit.
    let small = small >> distance | u128::from(small >> distance << distance != small);
    let cancels = ((a < 0.0) != (b < 0.0)) != (c < 0.0);
    let sum = if cancels { large - small } else { large + small };

    let top = 127 - sum.leading_zeros() as i32;
    let field = exponent + top + 1023;
    let dropped = top - 52 + (1 - field).max(0);
    let significand = if dropped < 0 { sum << -dropped } else { sum >> dropped.min(127) };
    let magnitude = ((field.clamp(1, 2047) as u64 - 1) << 52) + significand as u64;
    f64::from_bits(magnitude.min(f64::MAX.to_bits())).copysign(nearest)
}

/// One of the functions that a transcendental may be: the same one on every machine.
pub fn approximate(function: Transcendental, a: f64, b: f64) -> f64 {
    let radians = |angle| match angle {
        Angle::Radian => a,
        Angle::Turn => a * TAU,
        Angle::HalfTurn => a * PI,
        Angle::QuarterTurn => a * FRAC_PI_2,
    };
    match function {
        Transcendental::Exp2 => libm::exp2(a),
        Transcendental::Log2 => libm::log2(a),
        Transcendental::Pow => libm::pow(a, b),
        Transcendental::Sin(angle) => libm::sin(radians(angle)),
        Transcendental::Cos(angle) => libm::cos(radians(angle)),
    }
}
