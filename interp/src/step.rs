//! Each primitive, as a loop over lanes.
//!
//! A register is a slice of words that holds one lane per `u8`, `u16`, `u32` or `u64`, according to
//! the value's size. One bit takes a byte.

use crate::float::{Arithmetic, Ieee, approximate, canonical};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use foldproof_ir::term::{FloatOp, Prim, Rounding};
use foldproof_ir::{Format, bits};

/// Evaluates `$body` with `$lane` naming the type that holds a value of `$bits` bits.
macro_rules! with_lane {
    ($bits:expr, $lane:ident => $body:expr) => {
        match $bits {
            1 | 8 => {
                type $lane = u8;
                $body
            }
            bits => $crate::step::with_float_lane!(bits, $lane => $body),
        }
    };
}

macro_rules! with_float_lane {
    ($bits:expr, $lane:ident => $body:expr) => {
        match $bits {
            16 => {
                type $lane = u16;
                $body
            }
            32 => {
                type $lane = u32;
                $body
            }
            _ => {
                type $lane = u64;
                $body
            }
        }
    };
}

pub(crate) use {with_float_lane, with_lane};

/// The integer types that lanes are stored as.
pub trait Lane: Pod + Into<u64> {
    const SIZE: u8 = 8 * size_of::<Self>() as u8;

    fn cut(value: u64) -> Self;

    #[inline(always)]
    fn get(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        bits::signed(self.into(), Self::SIZE)
    }
}

macro_rules! lanes {
    ($($lane:ident)*) => {$(
        impl Lane for $lane {
            #[inline(always)]
            fn cut(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

lanes!(u8 u16 u32 u64);

/// Fills the output register from the operand registers. This is a macro so that each body is
/// compiled inside its caller, with the caller's instruction set.
macro_rules! each {
    ($io:ident, |$a:ident: $A:ty| -> $R:ty $body:block) => {
        for (out, &$a) in
            cast_slice_mut::<_, $R>($io.out).iter_mut().zip(cast_slice::<_, $A>($io.args[0]))
        {
            *out = $body;
        }
    };
    ($io:ident, |$a:ident: $A:ty, $b:ident: $B:ty| -> $R:ty $body:block) => {{
        let operands =
            cast_slice::<_, $A>($io.args[0]).iter().zip(cast_slice::<_, $B>($io.args[1]));
        for (out, (&$a, &$b)) in cast_slice_mut::<_, $R>($io.out).iter_mut().zip(operands) {
            *out = $body;
        }
    }};
    ($io:ident, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| -> $R:ty $body:block) => {{
        let operands =
            cast_slice::<_, $A>($io.args[0]).iter().zip(cast_slice::<_, $B>($io.args[1]));
        let operands = operands.zip(cast_slice::<_, $C>($io.args[2]));
        for (out, ((&$a, &$b), &$c)) in cast_slice_mut::<_, $R>($io.out).iter_mut().zip(operands) {
            *out = $body;
        }
    }};
}

/// A primitive with the sizes of its result and first operand.
#[derive(Clone, Copy)]
pub struct Step {
    pub prim: Prim,
    pub bits: u8,
    pub operand_bits: u8,
}

pub struct Registers<'r> {
    pub out: &'r mut [u64],
    pub args: [&'r [u64]; 3],
}

impl Step {
    pub fn converts_halves(self) -> bool {
        let computes = matches!(self.prim, Prim::Float(op, _) if op.rounds())
            || matches!(self.prim, Prim::FloatLess | Prim::FloatEq);
        computes && (self.bits == 16 || self.operand_bits == 16)
    }

    #[inline(always)]
    pub fn run(self, io: Registers) {
        match self.prim {
            Prim::Const(value) => self.fill(io.out, value),
            Prim::Var(_) => self.fill(io.out, 0),
            Prim::NanBits(_) => self.fill(io.out, Format::of(self.bits).map_or(0, Format::nan)),
            Prim::Not => {
                let ones = bits::mask(self.bits) * self.every_lane();
                each!(io, |a: u64| -> u64 { a ^ ones });
            }
            Prim::And => each!(io, |a: u64, b: u64| -> u64 { a & b }),
            Prim::Or => each!(io, |a: u64, b: u64| -> u64 { a | b }),
            Prim::Xor => each!(io, |a: u64, b: u64| -> u64 { a ^ b }),
            Prim::Select => {
                with_lane!(self.bits, T => each!(io, |pick: u8, a: T, b: T| -> T {
                    b ^ (a ^ b) & T::cut(pick.get()).wrapping_neg()
                }));
            }
            Prim::Resize | Prim::SignExtend => self.resize(io),
            Prim::Float(op, Rounding::NearestEven) => self.float::<false>(op, io),
            Prim::Float(op, Rounding::TowardZero) => self.float::<true>(op, io),
            prim if prim.reads_floats() => self.read_float(io),
            _ => self.integer(io),
        }
    }

    /// A word with 1 in each lane.
    #[inline(always)]
    fn every_lane(self) -> u64 {
        with_lane!(self.bits, T => u64::MAX / T::MAX.get())
    }

    #[inline(always)]
    fn fill(self, out: &mut [u64], value: u64) {
        out.fill(value * self.every_lane());
    }

    #[inline(always)]
    fn resize(self, io: Registers) {
        match (self.prim, self.operand_bits, self.bits) {
            (_, from, 1) => with_lane!(from, A => each!(io, |a: A| -> u8 { u8::cut(a.get() & 1) })),
            (Prim::SignExtend, 1, to) => {
                with_lane!(to, R => each!(io, |a: u8| -> R { R::cut(a.get()).wrapping_neg() }));
            }
            (Prim::SignExtend, from, to) => {
                with_lane!(from, A => with_lane!(to, R => each!(io, |a: A| -> R {
                    R::cut(a.signed() as u64)
                })));
            }
            (_, from, to) => {
                with_lane!(from, A => with_lane!(to, R => each!(io, |a: A| -> R {
                    R::cut(a.get())
                })))
            }
        }
    }

    #[inline(always)]
    fn integer(self, io: Registers) {
        with_lane!(self.operand_bits, T => match self.prim {
            Prim::Add => each!(io, |a: T, b: T| -> T { a.wrapping_add(b) }),
            Prim::Sub => each!(io, |a: T, b: T| -> T { a.wrapping_sub(b) }),
            Prim::Mul => each!(io, |a: T, b: T| -> T { a.wrapping_mul(b) }),
            Prim::MulHigh => each!(io, |a: T, b: T| -> T { a.carrying_mul(b, 0).1 }),
            Prim::Div => each!(io, |a: T, b: T| -> T { a.checked_div(b).unwrap_or(0) }),
            Prim::Rem => each!(io, |a: T, b: T| -> T { a.checked_rem(b).unwrap_or(0) }),
            Prim::ShiftLeft => each!(io, |a: T, b: T| -> T { a.wrapping_shl(u32::cut(b.get())) }),
            Prim::ShiftRight => each!(io, |a: T, b: T| -> T { a.wrapping_shr(u32::cut(b.get())) }),
            Prim::ShiftRightSigned => {
                each!(io, |a: T, b: T| -> T {
                    a.cast_signed().wrapping_shr(u32::cut(b.get())).cast_unsigned()
                });
            }
            Prim::LeadingZeros => each!(io, |a: T| -> T { T::cut(a.leading_zeros().into()) }),
            Prim::CountOnes => each!(io, |a: T| -> T { T::cut(a.count_ones().into()) }),
            Prim::Eq => each!(io, |a: T, b: T| -> u8 { (a == b).into() }),
            Prim::Below => each!(io, |a: T, b: T| -> u8 { (a < b).into() }),
            Prim::Less => each!(io, |a: T, b: T| -> u8 {
                (a.cast_signed() < b.cast_signed()).into()
            }),
            prim => unreachable!("{prim:?} is not integer arithmetic"),
        })
    }

    #[inline(always)]
    fn read_float(self, io: Registers) {
        with_float_lane!(self.operand_bits, T => {
            const FORMAT: Format = format_of::<T>();
            match self.prim {
                Prim::FloatLess => each!(io, |a: T, b: T| -> u8 {
                    (a.unpack() < b.unpack()).into()
                }),
                Prim::FloatEq => each!(io, |a: T, b: T| -> u8 {
                    (a.unpack() == b.unpack()).into()
                }),
                Prim::IsNan => each!(io, |a: T| -> u8 { FORMAT.is_nan(a.get()).into() }),
                Prim::IsInfinite => each!(io, |a: T| -> u8 {
                    (FORMAT.magnitude(a.get()) == FORMAT.infinity()).into()
                }),
                Prim::ToInt { signed: false } => with_lane!(self.bits, R => each!(io, |a: T| -> R {
                    a.unpack() as R
                })),
                Prim::ToInt { signed: true } => with_lane!(self.bits, R => {
                    let largest = (R::MAX >> 1).signed();
                    each!(io, |a: T| -> R {
                        R::cut((a.unpack() as i64).clamp(!largest, largest) as u64)
                    });
                }),
                prim => unreachable!("{prim:?} does not turn floats into integers"),
            }
        })
    }

    #[inline(always)]
    fn float<const RTZ: bool>(self, op: FloatOp, io: Registers) {
        with_float_lane!(self.bits, T => match op {
            FloatOp::Add => each!(io, |a: T, b: T| -> T {
                T::pack::<RTZ>(a.unpack().sum::<RTZ>(b.unpack()))
            }),
            FloatOp::Mul => each!(io, |a: T, b: T| -> T {
                T::pack::<RTZ>(a.unpack().product::<RTZ>(b.unpack()))
            }),
            FloatOp::Div => each!(io, |a: T, b: T| -> T {
                T::pack::<RTZ>(a.unpack().quotient::<RTZ>(b.unpack()))
            }),
            FloatOp::Sqrt => each!(io, |a: T| -> T { T::pack::<RTZ>(a.unpack().root::<RTZ>()) }),
            FloatOp::Fma => each!(io, |a: T, b: T, c: T| -> T { a.fma::<RTZ>(b, c) }),
            FloatOp::Convert => match (self.operand_bits, self.bits) {
                (32, 16) => each!(io, |a: u32| -> u16 { u16::pack::<RTZ>(a.unpack()) }),
                (16, 32) => each!(io, |a: u16| -> u32 { u32::pack::<RTZ>(a.unpack()) }),
                (from, _) => with_float_lane!(from, A => each!(io, |a: A| -> T {
                    T::narrow::<RTZ>(widen(a))
                })),
            },
            FloatOp::FromInt { signed } => with_lane!(self.operand_bits, A => each!(io, |a: A| -> T {
                let is_negative = signed & (a.signed() < 0);
                let magnitude = if is_negative { a.wrapping_neg() } else { a };
                let float = <T as Ieee>::Wide::from_integer::<RTZ>(magnitude.get());
                T::pack::<RTZ>(if is_negative { -float } else { float })
            })),
            _ if RTZ => unreachable!("{op:?} does not round"),
            _ => self.unrounded(op, io),
        })
    }

    #[inline(always)]
    fn unrounded(self, op: FloatOp, io: Registers) {
        with_float_lane!(self.bits, T => {
            const FORMAT: Format = format_of::<T>();
            const SIGN: T = !(T::MAX >> 1);
            // Maps the floats, -0 below +0, onto the signed integers in order.
            let rank = |a: T| (if a & SIGN == 0 { a } else { a ^ !SIGN }).cast_signed();
            let is_nan = |a: T| FORMAT.is_nan(a.get());
            let quiet = |a: T| T::cut(canonical(a.get(), FORMAT));
            match op {
                FloatOp::Neg => each!(io, |a: T| -> T { quiet(a ^ SIGN) }),
                FloatOp::Abs => each!(io, |a: T| -> T { quiet(a & !SIGN) }),
                FloatOp::Flush => each!(io, |a: T| -> T {
                    quiet(if a & !SIGN < T::cut(FORMAT.min_normal()) { a & SIGN } else { a })
                }),
                FloatOp::Min | FloatOp::Max => each!(io, |a: T, b: T| -> T {
                    let first_wins = (rank(a) < rank(b)) == (op == FloatOp::Min);
                    quiet(if is_nan(b) | (!is_nan(a) & first_wins) { a } else { b })
                }),
                FloatOp::Integral(direction) => each!(io, |a: T| -> T {
                    T::pack::<false>(a.unpack().integral(direction))
                }),
                FloatOp::Approximate(function) => {
                    each!(io, |a: T, b: T| -> T {
                        T::narrow::<false>(approximate(function, widen(a), widen(b)))
                    });
                }
                _ => unreachable!("{op:?} rounds"),
            }
        })
    }
}

#[inline(always)]
fn widen<T: Ieee<Wide: Into<f64>>>(value: T) -> f64 {
    value.unpack().into()
}

const fn format_of<T: Lane>() -> Format {
    Format::ALL[T::SIZE.ilog2() as usize - 4]
}
