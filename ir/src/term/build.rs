//! Operators and methods that make terms read like arithmetic.

use super::{Args, Direction, FloatOp, Prim, Rounding, Term};
use crate::{Format, bits};
use std::ops;

/// A term, or a number that takes its size from the term beside it.
pub trait Operand<'g>: Copy {
    /// As a term in the other's graph.
    fn beside(self, other: Term<'g>) -> Term<'g>;
}

impl<'g> Operand<'g> for Term<'g> {
    fn beside(self, _: Term<'g>) -> Term<'g> {
        self
    }
}

impl<'g> Operand<'g> for u64 {
    fn beside(self, other: Term<'g>) -> Term<'g> {
        other.graph.constant(self, other.bits())
    }
}

impl<'g> Operand<'g> for f64 {
    fn beside(self, other: Term<'g>) -> Term<'g> {
        other.format().encode(self).beside(other)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $build:ident $prim:ident;)*) => {$(
        impl<'g, T: Operand<'g>> ops::$operator<T> for Term<'g> {
            type Output = Term<'g>;

            fn $method(self, other: T) -> Term<'g> {
                self.$build(Prim::$prim, other.beside(self))
            }
        }
    )*};
}

operators! {
    BitAnd bitand bitwise And;
    BitOr bitor bitwise Or;
    BitXor bitxor bitwise Xor;
    Add add arithmetic Add;
    Sub sub arithmetic Sub;
    Mul mul arithmetic Mul;
    Div div arithmetic Div;
    Rem rem arithmetic Rem;
    Shl shl shift ShiftLeft;
    Shr shr shift ShiftRight;
}

impl<'g> ops::Not for Term<'g> {
    type Output = Term<'g>;

    fn not(self) -> Term<'g> {
        self.graph.apply(Prim::Not, self.bits(), &[self])
    }
}

impl<'g> ops::Neg for Term<'g> {
    type Output = Term<'g>;

    fn neg(self) -> Term<'g> {
        self.like(0) - self
    }
}

/// Integers and booleans.
impl<'g> Term<'g> {
    /// A constant of this term's size.
    pub fn like(self, number: impl Operand<'g>) -> Term<'g> {
        number.beside(self)
    }

    fn bitwise(self, prim: Prim, other: Term<'g>) -> Term<'g> {
        debug_assert_eq!(self.bits(), other.bits());
        self.graph.apply(prim, self.bits(), &[self, other])
    }

    fn arithmetic(self, prim: Prim, other: Term<'g>) -> Term<'g> {
        self.at_least_a_byte().bitwise(prim, other.at_least_a_byte()).resize(self.bits())
    }

    fn shift(self, prim: Prim, count: Term<'g>) -> Term<'g> {
        if self.bits() == 1 { self } else { self.bitwise(prim, count.resize(self.bits())) }
    }

    fn test(self, prim: Prim, other: impl Operand<'g>) -> Term<'g> {
        debug_assert_eq!(self.bits(), other.beside(self).bits());
        self.graph.apply(prim, 1, &[self, other.beside(self)])
    }

    fn at_least_a_byte(self) -> Term<'g> {
        self.resize(self.bits().max(8))
    }

    pub(crate) fn shr_signed(self, count: impl Operand<'g>) -> Term<'g> {
        self.shift(Prim::ShiftRightSigned, count.beside(self))
    }

    pub(crate) fn mul_high(self, other: Term<'g>) -> Term<'g> {
        self.arithmetic(Prim::MulHigh, other)
    }

    /// At this term's size; the size itself for zero.
    pub fn leading_zeros(self) -> Term<'g> {
        match self.bits() {
            1 => !self,
            bits => self.graph.apply(Prim::LeadingZeros, bits, &[self]),
        }
    }

    /// At this term's size.
    pub fn count_ones(self) -> Term<'g> {
        match self.bits() {
            1 => self,
            bits => self.graph.apply(Prim::CountOnes, bits, &[self]),
        }
    }

    /// Whether the bits are the same. [`Term::feq`] compares floats.
    pub fn equals(self, other: impl Operand<'g>) -> Term<'g> {
        self.test(Prim::Eq, other)
    }

    /// Unsigned `<`.
    pub fn below(self, other: impl Operand<'g>) -> Term<'g> {
        if self.bits() == 1 { !self & other } else { self.test(Prim::Below, other) }
    }

    /// Unsigned `>`.
    pub fn above(self, other: impl Operand<'g>) -> Term<'g> {
        other.beside(self).below(self)
    }

    /// Signed `<`.
    pub(crate) fn less(self, other: impl Operand<'g>) -> Term<'g> {
        if self.bits() == 1 { self.above(other) } else { self.test(Prim::Less, other) }
    }

    /// Signed `>`.
    pub(crate) fn greater(self, other: impl Operand<'g>) -> Term<'g> {
        other.beside(self).less(self)
    }

    /// Whether the top bit is set.
    pub fn is_negative(self) -> Term<'g> {
        self.less(0)
    }

    /// `then` if this one bit is set, else `otherwise`.
    pub fn select(self, then: Term<'g>, otherwise: impl Operand<'g>) -> Term<'g> {
        debug_assert_eq!((self.bits(), then.bits()), (1, otherwise.beside(then).bits()));
        self.graph.apply(Prim::Select, then.bits(), &[self, then, otherwise.beside(then)])
    }

    /// This term, except where `condition` holds.
    pub fn unless(self, condition: Term<'g>, instead: impl Operand<'g>) -> Term<'g> {
        condition.select(instead.beside(self), self)
    }

    /// Truncates or zero-extends.
    pub fn resize(self, bits: u8) -> Term<'g> {
        self.graph.apply(Prim::Resize, bits, &[self])
    }

    /// Truncates or sign-extends.
    pub(crate) fn resize_signed(self, bits: u8) -> Term<'g> {
        self.graph.apply(Prim::SignExtend, bits, &[self])
    }

    /// The `index`th piece of `bits` bits, from the bottom.
    pub(crate) fn piece(self, bits: u8, index: usize) -> Term<'g> {
        (self >> (u64::from(bits) * index as u64)).resize(bits)
    }

    /// The lesser, as unsigned integers.
    pub fn umin(self, other: impl Operand<'g>) -> Term<'g> {
        self.below(other).select(self, other)
    }

    /// The greater, as unsigned integers.
    pub fn umax(self, other: impl Operand<'g>) -> Term<'g> {
        self.unless(self.below(other), other)
    }

    pub(crate) fn imin(self, other: impl Operand<'g>) -> Term<'g> {
        self.less(other).select(self, other)
    }

    pub(crate) fn imax(self, other: impl Operand<'g>) -> Term<'g> {
        self.unless(self.less(other), other)
    }

    /// Wrapping integer negation, where the 1-bit condition holds.
    pub fn negate_if(self, condition: Term<'g>) -> Term<'g> {
        self.unless(condition, -self)
    }

    pub(crate) fn iabs(self) -> Term<'g> {
        self.negate_if(self.is_negative())
    }

    /// The constant with only the top bit of this term's size set.
    pub fn sign_bit(self) -> Term<'g> {
        self.like(bits::sign_bit(self.bits()))
    }
}

/// Floats, rounded to nearest-even with denormals kept.
impl<'g> Term<'g> {
    /// The float format of this term's size.
    ///
    /// # Panics
    /// At 1 and 8 bits, which size inference and the well-formedness check keep from float
    /// operands.
    pub fn format(self) -> Format {
        Format::of(self.bits()).expect("a float has 16, 32 or 64 bits")
    }

    /// A float operation on this term and any others of its size.
    pub fn float(self, op: FloatOp, others: &[Term<'g>]) -> Term<'g> {
        let args: Args = std::iter::once(self).chain(others.iter().copied()).collect();
        self.graph.apply(Prim::Float(op, Rounding::NearestEven), self.bits(), &args)
    }

    /// The same float operation with another rounding.
    pub fn rounded(self, rounding: Rounding) -> Term<'g> {
        match self.prim() {
            Prim::Float(op, _) => {
                self.graph.apply(Prim::Float(op, rounding), self.bits(), &self.args())
            }
            _ => self,
        }
    }

    /// The rounded sum.
    pub fn fadd(self, other: impl Operand<'g>) -> Term<'g> {
        self.float(FloatOp::Add, &[other.beside(self)])
    }

    pub(crate) fn fsub(self, other: impl Operand<'g>) -> Term<'g> {
        self.fadd(other.beside(self).fneg())
    }

    /// The rounded product.
    pub fn fmul(self, other: impl Operand<'g>) -> Term<'g> {
        self.float(FloatOp::Mul, &[other.beside(self)])
    }

    /// The correctly rounded quotient.
    pub fn fdiv(self, other: impl Operand<'g>) -> Term<'g> {
        self.float(FloatOp::Div, &[other.beside(self)])
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: Term<'g>, addend: Term<'g>) -> Term<'g> {
        self.float(FloatOp::Fma, &[factor, addend])
    }

    /// Correctly rounded; NaN below zero.
    pub fn fsqrt(self) -> Term<'g> {
        self.float(FloatOp::Sqrt, &[])
    }

    /// Flips a number's sign. A NaN becomes [`Format::nan`].
    pub fn fneg(self) -> Term<'g> {
        self.float(FloatOp::Neg, &[])
    }

    /// Clears a number's sign. A NaN becomes [`Format::nan`].
    pub fn fabs(self) -> Term<'g> {
        self.float(FloatOp::Abs, &[])
    }

    pub(crate) fn fmin(self, other: impl Operand<'g>) -> Term<'g> {
        self.float(FloatOp::Min, &[other.beside(self)])
    }

    pub(crate) fn fmax(self, other: impl Operand<'g>) -> Term<'g> {
        self.float(FloatOp::Max, &[other.beside(self)])
    }

    /// Turns a denormal into the zero of its sign.
    pub fn flush(self) -> Term<'g> {
        self.float(FloatOp::Flush, &[])
    }

    /// Rounds to a whole number, which stays a float.
    pub fn integral(self, direction: Direction) -> Term<'g> {
        self.float(FloatOp::Integral(direction), &[])
    }

    /// The float at another size.
    pub fn convert(self, bits: u8, rounding: Rounding) -> Term<'g> {
        let rounding = if bits < self.bits() { rounding } else { Rounding::NearestEven };
        self.graph.apply(Prim::Float(FloatOp::Convert, rounding), bits, &[self])
    }

    /// This integer as a float of `bits` bits.
    pub fn to_float(self, bits: u8, signed: bool) -> Term<'g> {
        let size = self.bits().max(8);
        let integer = if signed { self.resize_signed(size) } else { self.resize(size) };
        let prim = Prim::Float(FloatOp::FromInt { signed }, Rounding::NearestEven);
        self.graph.apply(prim, bits, &[integer])
    }

    pub(crate) fn to_int(self, bits: u8, signed: bool) -> Term<'g> {
        self.graph.apply(Prim::ToInt { signed }, bits.max(8), &[self]).resize(bits)
    }

    /// Float `<`; false for NaN.
    pub fn flt(self, other: impl Operand<'g>) -> Term<'g> {
        self.test(Prim::FloatLess, other)
    }

    pub(crate) fn fgt(self, other: impl Operand<'g>) -> Term<'g> {
        other.beside(self).flt(self)
    }

    pub(crate) fn fge(self, other: impl Operand<'g>) -> Term<'g> {
        !(self.flt(other) | self.unordered(other))
    }

    /// Float `==`; false for NaN, and true for zeros of different signs.
    pub fn feq(self, other: impl Operand<'g>) -> Term<'g> {
        self.test(Prim::FloatEq, other)
    }

    pub(crate) fn unordered(self, other: impl Operand<'g>) -> Term<'g> {
        self.is_nan() | other.beside(self).is_nan()
    }

    /// Quiet or signalling, of either sign.
    pub fn is_nan(self) -> Term<'g> {
        self.graph.apply(Prim::IsNan, 1, &[self])
    }

    /// Of either sign.
    pub fn is_infinite(self) -> Term<'g> {
        self.graph.apply(Prim::IsInfinite, 1, &[self])
    }

    /// Neither NaN nor infinite.
    pub fn is_finite(self) -> Term<'g> {
        !(self.is_nan() | self.is_infinite())
    }
}
