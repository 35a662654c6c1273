//! Arithmetic on halves, with the CPU's own conversions to singles and back.

use crate::step::{Registers, Step};
use fearless_simd::Level;

/// False if the step, the number of lanes or the CPU calls for the portable code.
#[cfg(not(target_arch = "x86_64"))]
pub fn run(_: Level, _: Step, _: &mut Registers) -> bool {
    false
}

/// False if the step, the number of lanes or the CPU calls for the portable code.
#[cfg(target_arch = "x86_64")]
pub fn run(level: Level, step: Step, io: &mut Registers) -> bool {
    use foldproof_ir::term::{Prim, Rounding};
    let toward_zero = matches!(step.prim, Prim::Float(_, Rounding::TowardZero));
    match (level.as_avx512(), level.as_avx2(), toward_zero) {
        (Some(simd), _, false) => x86::wide::<false>(simd, step, io),
        (Some(simd), _, true) => x86::wide::<true>(simd, step, io),
        (_, Some(simd), false) => x86::narrow::<false>(simd, step, io),
        (_, Some(simd), true) => x86::narrow::<true>(simd, step, io),
        _ => false,
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use crate::float::{Arithmetic, Ieee};
    use crate::step::{Registers, Step};
    use bytemuck::{cast, cast_slice, cast_slice_mut};
    use foldproof_ir::term::{FloatOp, Prim};
    use std::arch::x86_64::*;

    macro_rules! with_converters {
        ($name:ident, $level:ident, $lanes:literal, $widen:ident, $narrow:ident) => {
            fearless_simd::kernel!(
                pub fn $name<const RTZ: bool>(
                    _simd: $level,
                    step: Step,
                    io: &mut Registers,
                ) -> bool {
                    let widen =
                        |halves: [u16; $lanes]| cast::<_, [f32; $lanes]>($widen(cast(halves)));
                    let narrow = |singles: [f32; $lanes]| -> [u16; $lanes] {
                        let quiet =
                            cast(lanes::<_, $lanes>(|lane| u32::pack::<false>(singles[lane])));
                        cast(if RTZ {
                            $narrow::<_MM_FROUND_TO_ZERO>(quiet)
                        } else {
                            $narrow::<_MM_FROUND_TO_NEAREST_INT>(quiet)
                        })
                    };
                    compute::<RTZ, $lanes>(step, io, widen, narrow)
                }
            );
        };
    }

    with_converters!(wide, Avx512, 16, _mm512_cvtph_ps, _mm512_cvtps_ph);
    with_converters!(narrow, Avx2, 8, _mm256_cvtph_ps, _mm256_cvtps_ph);

    /// Unlike `array::from_fn`, this is sure to be compiled with its caller's instruction set.
    #[inline(always)]
    fn lanes<T: Copy + Default, const N: usize>(lane: impl Fn(usize) -> T) -> [T; N] {
        let mut all = [T::default(); N];
        for (index, one) in all.iter_mut().enumerate() {
            *one = lane(index);
        }
        all
    }

    #[inline(always)]
    fn compute<const RTZ: bool, const N: usize>(
        step: Step,
        io: &mut Registers,
        widen: impl Fn([u16; N]) -> [f32; N],
        narrow: impl Fn([f32; N]) -> [u16; N],
    ) -> bool {
        macro_rules! each {
            ($from:ty => $to:ty, |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {{
                let [a, b, c] =
                    io.args.map(|words| cast_slice::<_, $from>(words).as_chunks::<N>().0);
                let (out, rest) = cast_slice_mut::<_, $to>(io.out).as_chunks_mut::<N>();
                for (out, ((&$a, &$b), &$c)) in out.iter_mut().zip(a.iter().zip(b).zip(c)) {
                    *out = $body;
                }
                rest.is_empty()
            }};
        }
        macro_rules! as_singles {
            ($finish:ident => $to:ty, |$a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {
                each!(u16 => $to, |a, b, c| {
                    let (a, b, c) = (widen(a), widen(b), widen(c));
                    $finish(lanes(|lane| {
                        let ($a, $b, $c) = (a[lane], b[lane], c[lane]);
                        $body
                    }))
                })
            };
        }
        use std::convert::identity;
        match (step.prim, step.operand_bits, step.bits) {
            (Prim::Float(FloatOp::Convert, _), 32, 16) => each!(f32 => u16, |a, _, _| narrow(a)),
            (Prim::Float(FloatOp::Convert, _), 16, 32) => {
                as_singles!(identity => u32, |a, _, _| u32::pack::<false>(a))
            }
            (Prim::FloatLess, 16, _) => as_singles!(identity => u8, |a, b, _| u8::from(a < b)),
            (Prim::FloatEq, 16, _) => as_singles!(identity => u8, |a, b, _| u8::from(a == b)),
            (Prim::Float(op, _), 16, 16) => match op {
                FloatOp::Add => as_singles!(narrow => u16, |a, b, _| a.sum::<RTZ>(b)),
                // The product of two halves is exact as a single.
                FloatOp::Mul => as_singles!(narrow => u16, |a, b, _| a * b),
                FloatOp::Div => as_singles!(narrow => u16, |a, b, _| a.quotient::<RTZ>(b)),
                FloatOp::Sqrt => as_singles!(narrow => u16, |a, _, _| a.root::<RTZ>()),
                FloatOp::Fma => as_singles!(narrow => u16, |a, b, c| (a * b).sum_to_odd(c)),
                _ => false,
            },
            _ => false,
        }
    }
}
