//! The three IEEE 754 formats and their encodings.

use crate::bits;
use half::f16;

/// A binary float format. As a number, it is its index in [`Format::ALL`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    /// Half precision.
    F16,
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

impl Format {
    /// Narrowest first.
    pub const ALL: [Format; 3] = [Format::F16, Format::F32, Format::F64];

    /// The format of this size, if there is one.
    #[inline]
    pub fn of(bits: u8) -> Option<Format> {
        Format::ALL.into_iter().find(|format| format.bits() == bits)
    }

    /// The size of an encoding.
    #[inline]
    pub const fn bits(self) -> u8 {
        16 << self as u8
    }

    /// Stored fraction bits, without the hidden one.
    #[inline]
    pub const fn fraction_bits(self) -> u8 {
        [10, 23, 52][self as usize]
    }

    /// The width of the exponent field.
    #[inline]
    pub const fn exponent_bits(self) -> u8 {
        self.bits() - self.fraction_bits() - 1
    }

    /// The exponent field of 1.0.
    #[inline]
    pub const fn bias(self) -> u64 {
        bits::mask(self.exponent_bits() - 1)
    }

    /// The sign bit in place, which encodes -0.
    #[inline]
    pub const fn sign(self) -> u64 {
        bits::sign_bit(self.bits())
    }

    /// The encoding of the least positive normal number.
    #[inline]
    pub const fn min_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    /// The encoding of 1.0.
    #[inline]
    pub const fn one(self) -> u64 {
        self.bias() << self.fraction_bits()
    }

    /// The encoding of positive infinity.
    #[inline]
    pub const fn infinity(self) -> u64 {
        self.sign() - self.min_normal()
    }

    /// The positive quiet NaN with no payload.
    #[inline]
    pub const fn nan(self) -> u64 {
        self.infinity() | self.min_normal() >> 1
    }

    /// The encoding with its sign cleared.
    #[inline]
    pub const fn magnitude(self, value: u64) -> u64 {
        value & (self.sign() - 1)
    }

    /// Whether the bits encode a NaN, quiet or signalling.
    #[inline]
    pub const fn is_nan(self, value: u64) -> bool {
        self.magnitude(value) > self.infinity()
    }

    /// The number that these bits stand for.
    pub fn decode(self, value: u64) -> f64 {
        match self {
            Format::F16 => f16::from_bits(value as u16).to_f64(),
            Format::F32 => f32::from_bits(value as u32).into(),
            Format::F64 => f64::from_bits(value),
        }
    }

    /// The nearest encoding, ties to even.
    pub fn encode(self, number: f64) -> u64 {
        match self {
            _ if number.is_nan() => self.nan(),
            // `f16::from_f64` rounds twice, and differently on different CPUs.
            Format::F16 => f16::from_f32(narrow_to_odd(number)).to_bits().into(),
            Format::F32 => (number as f32).to_bits().into(),
            Format::F64 => number.to_bits(),
        }
    }

    /// The shortest decimal that reads back as the same bits; `nan` for every NaN.
    pub fn decimal(self, value: u64) -> String {
        let number = self.decode(value);
        if number.is_nan() {
            return "nan".into();
        }
        let shortest = (0..17)
            .filter_map(|digits| format!("{number:.digits$e}").parse().ok())
            .find(|&rounded| self.encode(rounded) == value);
        // 65504 reads better than 65500, though both are the largest half.
        let is_small_integer = number.fract() == 0.0 && number.abs() < 1e15;
        format!("{:?}", shortest.filter(|_| !is_small_integer).unwrap_or(number))
    }
}

/// Narrows toward zero.
#[inline(always)]
pub fn narrow_toward_zero(wide: f64) -> f32 {
    let nearest = wide as f32;
    f32::from_bits(nearest.to_bits() - u32::from(f64::from(nearest).abs() > wide.abs()))
}

/// Narrows toward zero and sets the last bit if anything was lost, so that rounding the result to a
/// format at least two bits narrower gives the same as rounding once.
#[inline(always)]
pub fn narrow_to_odd(wide: f64) -> f32 {
    let truncated = narrow_toward_zero(wide);
    f32::from_bits(truncated.to_bits() | u32::from(f64::from(truncated) != wide))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_rounded_once() {
        assert_eq!(Format::F16.encode(1.0 + 2f64.powi(-11) + 2f64.powi(-24)), 0x3c01);
        assert_eq!(Format::F16.encode(1.0 + 2f64.powi(-11)), 0x3c00);
    }

    #[test]
    fn every_half_decimal_reads_back() {
        for value in (0..=0xffff).filter(|&value| !Format::F16.is_nan(value)) {
            assert_eq!(Format::F16.encode(Format::F16.decimal(value).parse().unwrap()), value);
        }
        assert_eq!(Format::F16.decimal(0x2e66), "0.1");
        assert_eq!(Format::F32.decimal(1), "1e-45");
    }
}
