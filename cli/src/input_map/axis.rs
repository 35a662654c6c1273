//! Every f16, in order, cut into the ranges that a map has a column for.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

const SIGN: u16 = 0x8000;
const MIN_NORMAL: u16 = 0x0400;
const INFINITY: u16 = 0x7c00;
/// A zero or an infinity has this many columns, so that it can be seen.
const SPECIAL_WIDTH: usize = 4;

/// Ranges of bit patterns, from the negative NaNs to the positive ones.
pub static RANGES: LazyLock<Vec<RangeInclusive<u16>>> = LazyLock::new(|| {
    let special = |value| std::iter::repeat_n(value..=value, SPECIAL_WIDTH);
    let cut = |first: u16, end: u16, width: u16| {
        let starts = (first / width * width..end).step_by(width.into());
        starts.map(move |start| start.max(first)..=start + (width - 1))
    };
    let positive = special(0)
        .chain(cut(1, MIN_NORMAL, 128))
        .chain(cut(MIN_NORMAL, INFINITY, 512))
        .chain(special(INFINITY))
        .chain(cut(INFINITY + 1, SIGN, 256));
    let positive: Vec<_> = positive.collect();
    let negative = positive.iter().rev().map(|range| range.start() | SIGN..=range.end() | SIGN);
    negative.chain(positive.iter().cloned()).collect()
});

/// The middle one of the columns that have this value.
pub fn position(value: u64) -> usize {
    let columns = (0..RANGES.len()).filter(|&column| RANGES[column].contains(&(value as u16)));
    let columns: Vec<_> = columns.collect();
    columns[columns.len() / 2]
}

/// One value of each range: `wanted` in its own, and elsewhere an arbitrary one. Both signs have
/// the same magnitudes, so that what fails where two inputs cancel shows as a diagonal.
pub fn samples(wanted: u64) -> Vec<u64> {
    let wanted = wanted as u16 & !SIGN;
    let sample = |range: &RangeInclusive<u16>| {
        let (sign, first) = (range.start() & SIGN, range.start() & !SIGN);
        let scatter = (u32::from(first).wrapping_mul(0x9e37_79b9) >> 20) as usize % range.len();
        let arbitrary = range.start() + scatter as u16;
        u64::from(if range.contains(&(sign | wanted)) { sign | wanted } else { arbitrary })
    };
    RANGES.iter().map(sample).collect()
}
