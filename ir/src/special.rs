//! The values at which rewrites tend to be wrong, simplest first.

use crate::bits::{Sizes, mask, sign_bit};
use crate::{Base, Format};
use itertools::Itertools;
use std::sync::LazyLock;

/// Special values of a size, for an operand that reads them as `base`.
pub fn values(bits: u8, base: Base) -> &'static [u64] {
    static POOLS: LazyLock<Vec<[Vec<u64>; 3]>> = LazyLock::new(|| {
        let pools = |bits| {
            let floats = Format::of(bits).map_or_else(|| integers(bits), floats);
            [integers(bits), floats, vec![0, mask(bits)]]
        };
        (0..=64)
            .map(|bits| if Sizes::ALL.contains(bits) { pools(bits) } else { Default::default() })
            .collect()
    });
    let [integers, floats, booleans] = &POOLS[usize::from(bits)];
    match base {
        Base::Int | Base::Uint => integers,
        Base::Float => floats,
        Base::Bool => booleans,
    }
}

fn integers(bits: u8) -> Vec<u64> {
    let least = sign_bit(bits);
    let small = [0, 1, 2, !0, 3, 4, !1, 5, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, !2, !3, !30, !31];
    let extremes = [least, least - 1, least + 1];
    let edges = [7, 8, 15, 16, 23, 24, 31, 32].map(|shift| 1u64 << shift);
    let edges = edges.into_iter().flat_map(|edge| [edge, edge - 1, edge + 1, edge.wrapping_neg()]);
    let patterns = [
        0x8000_8000_8000_8000,
        0x8080_8080_8080_8080,
        0x5555_5555_5555_5555,
        0xaaaa_aaaa_aaaa_aaaa,
        0x0123_4567_89ab_cdef,
    ];
    let all = small.into_iter().chain(extremes).chain(edges).chain(patterns);
    all.map(|value| value & mask(bits)).unique().collect()
}

fn floats(format: Format) -> Vec<u64> {
    let power = |exponent: i32| 2f64.powi(exponent);
    let precision = i32::from(format.fraction_bits());
    let ordinary = [1.0, 2.0, 0.5, 3.0, 1.5, 2.5, 0.25, 4.0, 7.0, 0.1, 0.75, 255.0, 256.0, 300.0];
    let rounding = [
        power(precision),
        power(precision + 1),
        power(-precision - 1),
        0.5 - power(-precision - 2),
    ];
    // The ends of the narrower formats and of the integers, and ties in rounding to them.
    let half = [65504.0, 65520.0, power(-14), power(-24), power(-25), 1.0 + power(-11), 2049.0];
    let single = [f32::MAX.into(), power(-126), power(-149), 1.0 + power(-24)];
    let double_rounding = [1.0 + power(-11) + power(-23), 1.0 + power(-11) + power(-40)];
    let integers = [power(15), power(16), power(31), power(32), power(63)];
    let encode = |number: f64| format.encode(number);

    let one = format.one();
    let normal = format.min_normal();
    let infinity = format.infinity();
    let ends = [one + 1, one - 1, infinity - 1, normal, infinity, format.nan(), 1, normal - 1];
    let edges =
        rounding.into_iter().chain(half).chain(single).chain(double_rounding).chain(integers);
    let magnitudes =
        ordinary.map(encode).into_iter().chain([0]).chain(ends).chain(edges.map(encode));
    let signed = magnitudes.chain([infinity + 1]).flat_map(|value| [value, value | format.sign()]);
    [0].into_iter().chain(signed).unique().collect()
}
