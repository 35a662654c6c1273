//! Numbers as rules, programs and reports spell them.

use crate::bits::{self, Sizes};
use crate::{Base, Format};
use std::fmt;

/// A constant that has no size yet.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Literal {
    /// Raw bits, cut to the size.
    Int(i128),
    /// The nearest encoding.
    Float(f64),
    /// `=x`: any constant that compares equal to `x`. That is both zeros, and nothing at a size
    /// that cannot hold `x` exactly.
    EqualTo(f64),
    /// One bit.
    Bool(bool),
}

impl Literal {
    /// `None` if the word is no literal, or is an integer of more than 64 bits.
    pub fn parse(word: &str) -> Option<Literal> {
        if let Ok(value) = word.parse() {
            return Some(Literal::Bool(value));
        }
        if let Some(number) = word.strip_prefix('=') {
            return number.parse().ok().map(Literal::EqualTo);
        }
        let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None if digits.trim_start_matches('+').bytes().all(|b| b.is_ascii_digit()) => {
                digits.parse()
            }
            None => return word.parse().ok().map(Literal::Float),
        };
        magnitude.ok().map(|magnitude| Literal::Int(sign * i128::from(magnitude)))
    }

    /// The most readable literal for these bits, given how they are read.
    pub fn describing(value: u64, size: u8, base: Base) -> String {
        match Format::of(size) {
            _ if size == 1 => (value == 1).to_string(),
            Some(format) if base == Base::Float && !format.is_nan(value) => format.decimal(value),
            _ if bits::signed(value, size).unsigned_abs() < 100 => {
                bits::signed(value, size).to_string()
            }
            _ => format!("{value:#x}"),
        }
    }

    /// The sizes at which the literal means something.
    pub fn sizes(self) -> Sizes {
        match self {
            Literal::Int(_) => Sizes::ALL,
            Literal::Float(_) | Literal::EqualTo(_) => Sizes::FLOAT,
            Literal::Bool(_) => Sizes::only(1),
        }
    }

    /// The bits at one of [`Literal::sizes`].
    pub fn at_size(self, size: u8) -> u64 {
        match self {
            Literal::Int(value) => value as u64 & bits::mask(size),
            Literal::Float(number) | Literal::EqualTo(number) => {
                Format::of(size).map_or(0, |format| {
                    format.encode(number)
                        | if number.is_sign_negative() { format.sign() } else { 0 }
                })
            }
            Literal::Bool(value) => value.into(),
        }
    }

    /// The bits at this size, unless the literal has no such size or would have to be cut.
    pub fn fitted(self, size: u8) -> Option<u64> {
        let fits = match self {
            Literal::Int(value) => (-(1 << (size - 1))..1 << size).contains(&value),
            Literal::EqualTo(_) => false,
            _ => self.sizes().contains(size),
        };
        fits.then(|| self.at_size(size))
    }

    /// Whether the literal, in a rule's source, matches this constant.
    pub fn matches(self, value: u64, size: u8) -> bool {
        match self {
            Literal::EqualTo(number) => Format::of(size).is_some_and(|f| f.decode(value) == number),
            _ => self.at_size(size) == value,
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Literal::Int(value) if value < 100 => write!(f, "{value}"),
            Literal::Int(value) => write!(f, "{value:#x}"),
            Literal::Float(x) if x.is_nan() => {
                f.write_str(if x.is_sign_negative() { "-nan" } else { "nan" })
            }
            Literal::Float(number) => write!(f, "{number:?}"),
            Literal::EqualTo(number) => write!(f, "={}", Literal::Float(number)),
            Literal::Bool(value) => write!(f, "{value}"),
        }
    }
}

/// One component of a value, as a report shows it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Datum {
    /// `None` if it is undefined.
    pub value: Option<u64>,
    /// The value's size.
    pub bits: u8,
    /// How [`Datum::decimal`] reads it.
    pub base: Base,
}

impl Datum {
    /// With every digit of its size, or else `undefined`.
    pub fn hex(self) -> String {
        self.value.map_or("undefined".into(), |value| bits::hex(value, self.bits))
    }

    /// A decimal that reads back as the same bits, NaNs aside. Empty if the value is undefined.
    pub fn decimal(self) -> String {
        match (self.value, self.base, Format::of(self.bits)) {
            (None, ..) => String::new(),
            (Some(value), ..) if self.bits == 1 => (value == 1).to_string(),
            (Some(value), Base::Float, Some(format)) => format.decimal(value),
            (Some(value), Base::Uint, _) => value.to_string(),
            (Some(value), ..) => bits::signed(value, self.bits).to_string(),
        }
    }
}
