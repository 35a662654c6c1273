//! Decisions from bytes. When the bytes run out, every decision takes its first, simplest option.

use arbitrary::Unstructured;
use foldproof_ir::bits::{Sizes, mask};
use foldproof_ir::{Base, special};

pub struct Dice<'d, 'b>(&'d mut Unstructured<'b>);

impl<'d, 'b> Dice<'d, 'b> {
    pub fn new(bytes: &'d mut Unstructured<'b>) -> Self {
        Dice(bytes)
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn below(&mut self, count: usize) -> usize {
        // One byte would favour the first options of a list that is nearly 256 long.
        let range = if count > 32 { count * 256 } else { count };
        self.0.choose_index(range).map_or(0, |index| index % count)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn bits(&mut self, size: u8) -> u64 {
        self.0.int_in_range(0..=mask(size)).unwrap_or(0)
    }

    /// One of the legal sizes, among those in scope if there are any. Halves and singles come most
    /// often.
    pub fn size(&mut self, legal: Sizes, scope: Sizes) -> u8 {
        let weighted = legal.narrowed(scope).iter().flat_map(|bits| {
            std::iter::repeat_n(bits, if matches!(bits, 16 | 32) { 3 } else { 1 })
        });
        weighted.clone().nth(self.below(weighted.count())).expect("some size is legal")
    }

    pub fn constant(&mut self, bits: u8, base: Base) -> u64 {
        let pool = special::values(bits, base);
        match self.below(8) {
            0..4 => self.pick(&pool[..pool.len().min(8)]),
            7 if base != Base::Bool => self.bits(bits),
            _ => self.pick(pool),
        }
    }
}
