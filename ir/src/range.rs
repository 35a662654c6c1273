//! Coarse sets of numbers: what range conditions ask for, and what a range analysis can establish.

use crate::term::{Direction, Term};
use crate::{Base, Format, bits};

bitflags::bitflags! {
    /// The classes that a number may be in. An integer is `NEGATIVE_WHOLE`, `ZERO` or
    /// `POSITIVE_WHOLE`.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Range: u8 {
        /// Any NaN.
        const NAN = 1;
        /// Only -inf.
        const NEGATIVE_INFINITY = 2;
        /// -1, -2 and so on.
        const NEGATIVE_WHOLE = 4;
        /// Finite, below zero and not whole.
        const NEGATIVE_FRACTION = 8;
        /// Of either sign.
        const ZERO = 16;
        /// Finite, above zero and not whole.
        const POSITIVE_FRACTION = 32;
        /// 1, 2 and so on.
        const POSITIVE_WHOLE = 64;
        /// Only +inf.
        const POSITIVE_INFINITY = 128;
    }
}

impl Range {
    /// Below zero, so without -0.
    pub const NEGATIVE: Range =
        Range::NEGATIVE_INFINITY.union(Range::NEGATIVE_WHOLE).union(Range::NEGATIVE_FRACTION);
    /// Above zero.
    pub const POSITIVE: Range =
        Range::POSITIVE_INFINITY.union(Range::POSITIVE_WHOLE).union(Range::POSITIVE_FRACTION);
    /// Both infinities.
    pub const INFINITE: Range = Range::NEGATIVE_INFINITY.union(Range::POSITIVE_INFINITY);
    /// Finite and not whole.
    pub const FRACTION: Range = Range::NEGATIVE_FRACTION.union(Range::POSITIVE_FRACTION);
    /// Finite and whole, zero included.
    pub const INTEGER: Range =
        Range::NEGATIVE_WHOLE.union(Range::ZERO).union(Range::POSITIVE_WHOLE);

    /// The class of one value, as an operand of this kind reads it.
    pub fn of(value: u64, size: u8, base: Base) -> Range {
        let number = match (base, Format::of(size)) {
            (Base::Float, Some(format)) => format.decode(value),
            (Base::Int, _) => bits::signed(value, size) as f64,
            _ => value as f64,
        };
        let class = match number.abs() {
            0.0 => return Range::ZERO,
            f64::INFINITY => Range::INFINITE,
            magnitude if magnitude.is_nan() => return Range::NAN,
            magnitude if magnitude.fract() == 0.0 => Range::INTEGER,
            _ => Range::FRACTION,
        };
        class & if number < 0.0 { Range::NEGATIVE } else { Range::POSITIVE }
    }

    /// The negated numbers.
    pub fn mirrored(self) -> Range {
        (self & Range::NAN)
            | Range::from_bits_retain((self - Range::NAN).bits().reverse_bits() << 1)
    }

    /// Whether a value, as an operand of this kind reads it, is in the range.
    pub fn holds<'g>(self, value: Term<'g>, base: Base) -> Term<'g> {
        let graph = value.graph();
        let part = |classes: Range, test: Term<'g>| test & graph.boolean(self.intersects(classes));
        if base != Base::Float {
            let negative = value.is_negative() & graph.boolean(base == Base::Int);
            return part(Range::NEGATIVE_WHOLE, negative)
                | part(Range::ZERO, value.equals(0))
                | part(Range::POSITIVE_WHOLE, !negative & !value.equals(0));
        }
        let is_whole = value.integral(Direction::TowardZero).feq(value);
        let side = |side: Range, on_side: Term<'g>| {
            let has = |classes: Range| graph.boolean(self.intersects(side & classes));
            let finite = is_whole.select(has(Range::INTEGER), has(Range::FRACTION));
            on_side & value.is_infinite().select(has(Range::INFINITE), finite)
        };
        part(Range::NAN, value.is_nan())
            | part(Range::ZERO, value.feq(0.0))
            | side(Range::NEGATIVE, value.flt(0.0))
            | side(Range::POSITIVE, value.fgt(0.0))
    }
}
