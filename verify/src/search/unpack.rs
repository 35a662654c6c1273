//! Spells out the easy part of each float operation in integer logic.
//!
//! Signs, zeros, infinities, NaNs, comparisons and factors of one become bit operations. What is
//! left of the arithmetic applies to magnitudes only. The result equals the input on every
//! assignment; the point is that it often stays unsatisfiable when the leftover operations are
//! replaced by unknown functions. Facts about those are written as clamps that the true function
//! passes unchanged.

use super::adder::add_magnitudes;
use foldproof_ir::Format;
use foldproof_ir::term::{self, Direction, FloatOp, Prim, Rounding, Term};

/// What becomes of the arithmetic in a sum.
#[derive(Clone, Copy, PartialEq)]
pub enum Sums {
    LeftOver,
    SpelledOut,
}

pub fn unpack(root: Term, sums: Sums) -> Term {
    let values = term::fold(&[root], |term, args: &[Value]| {
        let float = |index: usize| args[index].parts.unwrap_or_else(|| Parts::of(args[index].bits));
        let bits = || args.iter().map(|arg| arg.bits).collect::<Vec<_>>();
        let plain = |bits| Value { bits, parts: None };
        match term.prim() {
            Prim::Float(op, rounding) => {
                let operation = Operation { rounding, format: term.format(), sums };
                let parts = match op {
                    FloatOp::FromInt { signed } => operation.convert_integer(args[0].bits, signed),
                    _ => operation.apply(op, &(0..args.len()).map(float).collect::<Vec<_>>()),
                };
                Value { bits: parts.packed(), parts: Some(parts) }
            }
            Prim::Select if args.iter().any(|arg| arg.parts.is_some()) => Value {
                bits: term.with_args(&bits()),
                parts: Some(float(2).unless(args[0].bits, float(1))),
            },
            Prim::FloatLess => {
                plain(float(0).is_ordered_with(float(1)) & float(0).is_below(float(1)))
            }
            Prim::FloatEq => {
                plain(float(0).is_ordered_with(float(1)) & float(0).is_level_with(float(1)))
            }
            Prim::IsNan => plain(float(0).nan),
            Prim::IsInfinite => plain(!float(0).nan & float(0).is_infinite()),
            Prim::ToInt { signed } => plain(to_int(float(0), term.bits(), signed)),
            // At one size, so that the divisions of different sizes are one function.
            Prim::Div | Prim::Rem if args[1].bits.value().is_none() => {
                let wide = term.graph().apply(
                    term.prim(),
                    64,
                    &[args[0].bits.resize(64), args[1].bits.resize(64)],
                );
                plain(wide.umin(args[0].bits.resize(64)).resize(term.bits()))
            }
            _ => plain(term.with_args(&bits())),
        }
    });
    values[0].bits
}

#[derive(Clone, Copy)]
struct Value<'g> {
    bits: Term<'g>,
    parts: Option<Parts<'g>>,
}

/// A float. The sign and the magnitude mean nothing if it is NaN.
#[derive(Clone, Copy)]
struct Parts<'g> {
    nan: Term<'g>,
    negative: Term<'g>,
    magnitude: Term<'g>,
}

impl<'g> Parts<'g> {
    fn of(bits: Term<'g>) -> Self {
        let magnitude = bits & !bits.sign_bit();
        Parts {
            nan: magnitude.above(bits.format().infinity()),
            negative: bits.is_negative(),
            magnitude,
        }
    }

    fn format(self) -> Format {
        self.magnitude.format()
    }

    fn packed(self) -> Term<'g> {
        with_sign(self.magnitude, self.negative).unless(self.nan, self.format().nan())
    }

    fn unless(self, condition: Term<'g>, instead: Self) -> Self {
        Parts {
            nan: self.nan.unless(condition, instead.nan),
            negative: self.negative.unless(condition, instead.negative),
            magnitude: self.magnitude.unless(condition, instead.magnitude),
        }
    }

    fn is_zero(self) -> Term<'g> {
        self.magnitude.equals(0)
    }

    fn is_one(self) -> Term<'g> {
        self.magnitude.equals(1.0)
    }

    fn is_infinite(self) -> Term<'g> {
        self.magnitude.equals(self.format().infinity())
    }

    fn is_ordered_with(self, other: Self) -> Term<'g> {
        !(self.nan | other.nan)
    }

    /// The order with -0 below +0.
    fn precedes(self, other: Self) -> Term<'g> {
        let by_magnitude = self
            .magnitude
            .below(other.magnitude)
            .unless(self.negative, self.magnitude.above(other.magnitude));
        by_magnitude.unless(self.negative ^ other.negative, self.negative)
    }

    fn is_below(self, other: Self) -> Term<'g> {
        self.precedes(other) & !(self.is_zero() & other.is_zero())
    }

    fn is_level_with(self, other: Self) -> Term<'g> {
        self.magnitude.equals(other.magnitude)
            & (!(self.negative ^ other.negative) | self.is_zero() & other.is_zero())
    }
}

fn with_sign<'g>(magnitude: Term<'g>, negative: Term<'g>) -> Term<'g> {
    magnitude | magnitude.like(0).unless(negative, magnitude.sign_bit())
}

#[derive(Clone, Copy)]
struct Operation {
    rounding: Rounding,
    format: Format,
    sums: Sums,
}

impl Operation {
    /// The leftover arithmetic.
    fn exact<'g>(self, op: FloatOp, operands: &[Term<'g>]) -> Term<'g> {
        operands[0].graph().apply(Prim::Float(op, self.rounding), self.format.bits(), operands)
    }

    /// The magnitude of the leftover arithmetic, where that is not NaN.
    fn magnitude<'g>(self, op: FloatOp, operands: &[Term<'g>]) -> Term<'g> {
        Parts::of(self.exact(op, operands)).magnitude.umin(self.format.infinity())
    }

    fn apply<'g>(self, op: FloatOp, operands: &[Parts<'g>]) -> Parts<'g> {
        let (a, infinity) = (operands[0], self.format.infinity());
        let no = a.nan.like(0);
        match op {
            FloatOp::Neg => Parts { negative: !a.negative, ..a },
            FloatOp::Abs => Parts { negative: no, ..a },
            FloatOp::Flush => Parts {
                magnitude: a.magnitude.unless(a.magnitude.below(self.format.min_normal()), 0),
                ..a
            },
            FloatOp::Min => {
                a.unless(a.nan | !operands[1].nan & operands[1].precedes(a), operands[1])
            }
            FloatOp::Max => {
                a.unless(a.nan | !operands[1].nan & a.precedes(operands[1]), operands[1])
            }
            FloatOp::Add => self.sum(a, operands[1]),
            FloatOp::Mul => self.product(a, operands[1]),
            FloatOp::Fma => self.fused(a, operands[1], operands[2]),
            FloatOp::Div => self.quotient(a, operands[1]),
            FloatOp::Sqrt => {
                let root = self
                    .magnitude(op, &[a.magnitude])
                    .umin(infinity - 1)
                    .umax(self.format.min_normal());
                let magnitude =
                    root.unless(a.is_zero() | a.is_one() | a.is_infinite(), a.magnitude);
                Parts { nan: a.nan | a.negative & !a.is_zero(), magnitude, ..a }
            }
            FloatOp::Convert => {
                let magnitude = self.magnitude(op, &[a.magnitude]).unless(a.is_one(), 1.0);
                Parts {
                    magnitude: magnitude.unless(a.is_zero(), 0).unless(a.is_infinite(), infinity),
                    ..a
                }
            }
            FloatOp::Integral(direction) => Parts { magnitude: integral(a, direction), ..a },
            FloatOp::Approximate(_) => {
                Parts::of(self.exact(
                    op,
                    &operands.iter().map(|operand| operand.packed()).collect::<Vec<_>>(),
                ))
            }
            FloatOp::FromInt { .. } => unreachable!("its operand is not a float"),
        }
    }

    fn convert_integer(self, integer: Term, signed: bool) -> Parts {
        let negative = integer.is_negative() & integer.graph().boolean(signed);
        let whole = integer.negate_if(negative).resize(64);
        let magnitude = self.magnitude(FloatOp::FromInt { signed: false }, &[whole]).umax(1.0);
        Parts {
            nan: negative.like(0),
            negative,
            magnitude: magnitude.unless(whole.equals(0), 0).unless(whole.equals(1), 1.0),
        }
    }

    fn sum<'g>(self, a: Parts<'g>, b: Parts<'g>) -> Parts<'g> {
        let (a, b) = if a.magnitude > b.magnitude { (b, a) } else { (a, b) };
        let swap = a.magnitude.below(b.magnitude);
        let (large, small) = (a.unless(swap, b), b.unless(swap, a));
        let opposed = a.negative ^ b.negative;
        let cancels = opposed & a.magnitude.equals(b.magnitude);
        let bounded = if self.sums == Sums::SpelledOut {
            add_magnitudes(large.magnitude, small.magnitude, opposed, self.rounding)
        } else {
            let rounded = self
                .magnitude(FloatOp::Add, &[large.magnitude, with_sign(small.magnitude, opposed)]);
            opposed.select(rounded.umin(large.magnitude).umax(1), rounded.umax(large.magnitude))
        };
        Parts {
            nan: a.nan | b.nan | cancels & large.is_infinite(),
            negative: large.negative & !cancels,
            magnitude: bounded
                .unless(small.is_zero() | large.is_infinite(), large.magnitude)
                .unless(cancels, 0),
        }
    }

    fn product<'g>(self, a: Parts<'g>, b: Parts<'g>) -> Parts<'g> {
        let (a, b) = if a.magnitude > b.magnitude { (b, a) } else { (a, b) };
        let (is_zero, is_infinite) = (a.is_zero() | b.is_zero(), a.is_infinite() | b.is_infinite());
        let rounded = self.magnitude(FloatOp::Mul, &[a.magnitude, b.magnitude]);
        let shrunk = |rounded: Term<'g>, (a, b): (Parts<'g>, Parts<'g>)| {
            rounded.unless(a.magnitude.below(1.0), rounded.umin(b.magnitude))
        };
        let rounded = [(a, b), (b, a)].into_iter().fold(rounded, shrunk);
        let finite = rounded
            .unless(a.is_one(), b.magnitude)
            .unless(b.is_one(), a.magnitude)
            .unless(is_zero, 0);
        Parts {
            nan: a.nan | b.nan | is_zero & is_infinite,
            negative: a.negative ^ b.negative,
            magnitude: finite.unless(is_infinite, self.format.infinity()),
        }
    }

    fn quotient<'g>(self, a: Parts<'g>, b: Parts<'g>) -> Parts<'g> {
        let (is_zero, is_infinite) = (a.is_zero() | b.is_infinite(), a.is_infinite() | b.is_zero());
        let rounded = self.magnitude(FloatOp::Div, &[a.magnitude, b.magnitude]);
        let finite = rounded.unless(b.is_one(), a.magnitude).unless(is_zero, 0);
        Parts {
            nan: a.nan | b.nan | is_zero & is_infinite,
            negative: a.negative ^ b.negative,
            magnitude: finite.unless(is_infinite, self.format.infinity()),
        }
    }

    fn fused<'g>(self, a: Parts<'g>, b: Parts<'g>, c: Parts<'g>) -> Parts<'g> {
        let product = self.product(a, b);
        let is_exact =
            |factor: Parts<'g>| factor.is_zero() | factor.is_one() | factor.is_infinite();
        let opposed = product.negative ^ c.negative;
        let operands = [a.magnitude, b.magnitude, with_sign(c.magnitude, opposed)];
        let relative = Parts::of(self.exact(FloatOp::Fma, &operands));
        // Negating the product and the addend negates the result, unless they cancel exactly.
        let negated =
            [with_sign(a.magnitude, c.nan.like(1)), b.magnitude, with_sign(c.magnitude, !opposed)];
        let zero_is_negative = self.exact(FloatOp::Fma, &negated).is_negative();
        let negative = (relative.negative ^ product.negative)
            .unless(relative.is_zero() & product.negative & opposed, zero_is_negative);
        let nan = product.nan | c.nan;
        let general = Parts { nan, negative, magnitude: self.magnitude(FloatOp::Fma, &operands) };
        general
            .unless(c.is_zero(), Parts { nan, ..product })
            .unless(c.is_infinite(), Parts { nan, ..c })
            .unless(is_exact(a) | is_exact(b), self.sum(product, c))
    }
}

/// Rounds a magnitude to a whole number by clearing its fraction bits, after adding to them.
fn integral(a: Parts, direction: Direction) -> Term {
    let (format, magnitude) = (a.format(), a.magnitude);
    let places = u64::from(format.fraction_bits());
    let exponent = (magnitude >> places) - format.bias();
    let fraction =
        (magnitude.like(format.min_normal() - 1) >> exponent).unless(!exponent.below(places), 0);
    let (carry, becomes_one) = match direction {
        Direction::TowardZero => (magnitude.like(0), a.nan.like(0)),
        Direction::Down => (a.negative.select(fraction, 0), a.negative & !a.is_zero()),
        Direction::Up => (fraction.unless(a.negative, 0), !a.negative & !a.is_zero()),
        Direction::NearestEven => {
            let is_odd = !(magnitude & (fraction + 1)).equals(0);
            (((fraction >> 1) + is_odd.resize(format.bits())) & fraction, magnitude.above(0.5))
        }
    };
    ((magnitude + carry) & !fraction)
        .unless(magnitude.below(1.0), magnitude.like(0).unless(becomes_one, 1.0))
}

fn to_int(a: Parts, bits: u8, signed: bool) -> Term {
    let (format, places) = (a.format(), u64::from(a.format().fraction_bits()));
    let wide = bits.max(format.bits());
    let exponent = ((a.magnitude >> places) - format.bias()).resize(wide);
    let significand = (a.magnitude & (format.min_normal() - 1) | format.min_normal()).resize(wide);
    let whole = (significand << (exponent - places))
        .unless(exponent.below(places), significand >> (-exponent + places));
    let whole = whole.resize(bits);

    let overflows = !a.magnitude.below(2f64.powi(i32::from(bits) - i32::from(signed)));
    let value = match signed {
        true => whole
            .negate_if(a.negative)
            .unless(overflows, a.negative.select(whole.sign_bit(), !whole.sign_bit())),
        false => whole.unless(overflows, !0).unless(a.negative, 0),
    };
    value.unless(a.nan | a.magnitude.below(1.0), 0)
}
