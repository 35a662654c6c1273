//! One component of a value, for a block of inputs.

use fearless_simd::{Level, dispatch};
use foldproof_ir::Base;
use foldproof_ir::literal::Datum;

/// How many inputs a program runs on at a time.
pub const LANES: usize = 64;

/// A set of lanes.
pub type Mask = u64;

/// The lanes in a mask, in order.
pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The run-time form of [`foldproof_ir::lower::Scalar`].
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Lanes {
    /// Each lane's value, zero-extended.
    pub bits: [u64; LANES],
    /// The lanes whose value a float operation produced.
    pub computed: Mask,
    /// The lanes whose bits mean nothing.
    pub undefined: Mask,
    /// The lanes whose value may depend on unknown NaN bits.
    pub opaque: Mask,
}

impl Default for Lanes {
    fn default() -> Lanes {
        Lanes::splat(0)
    }
}

impl Lanes {
    /// The same defined value in every lane.
    #[inline]
    pub fn splat(value: u64) -> Lanes {
        Lanes { bits: [value; LANES], computed: 0, undefined: 0, opaque: 0 }
    }

    /// Defined values, from each lane's index.
    pub fn from_fn(value: impl FnMut(usize) -> u64) -> Lanes {
        Lanes { bits: std::array::from_fn(value), computed: 0, undefined: 0, opaque: 0 }
    }

    /// Up to [`LANES`] inputs, side by side. Fewer are repeated.
    pub fn block(inputs: &[Vec<u64>]) -> Vec<Lanes> {
        let column = |index| Lanes::from_fn(|lane| inputs[lane % inputs.len()][index]);
        (0..inputs[0].len()).map(column).collect()
    }

    /// One lane of a value of this size, for a report.
    pub(crate) fn datum(&self, lane: usize, bits: u8, base: Base) -> Datum {
        let base = if self.computed >> lane & 1 == 1 { Base::Float } else { base };
        Datum { value: (self.undefined >> lane & 1 == 0).then_some(self.bits[lane]), bits, base }
    }

    /// The lanes whose bits differ.
    pub fn differs_from(&self, other: &[u64; LANES]) -> Mask {
        let differs = |lane: usize| Mask::from(self.bits[lane] != other[lane]) << lane;
        dispatch!(Level::new(), _ => (0..LANES).map(differs).fold(0, |mask, lane| mask | lane))
    }

    /// Takes some lanes from another value.
    pub fn adopt(&mut self, other: &Lanes, lanes: Mask) {
        if lanes == Mask::MAX {
            self.bits = other.bits;
        } else if lanes != 0 {
            dispatch!(Level::new(), _ => for (lane, (own, &other)) in self.bits.iter_mut().zip(&other.bits).enumerate() {
                *own = if lanes >> lane & 1 == 1 { other } else { *own };
            });
        }
        self.computed = self.computed & !lanes | other.computed & lanes;
        self.undefined = self.undefined & !lanes | other.undefined & lanes;
        self.opaque = self.opaque & !lanes | other.opaque & lanes;
    }
}
