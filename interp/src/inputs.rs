//! Inputs for a program: special values, its own constants and their neighbours, and coincidences.

use foldproof_ir::bits::{mask, sign_bit};
use foldproof_ir::program::Operand;
use foldproof_ir::range::Range;
use foldproof_ir::{Base, Format, Function, Licences, special};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Where one component of the input is drawn from.
struct Source {
    bits: u8,
    base: Base,
    specials: &'static [u64],
    constants: Vec<u64>,
    /// The earlier components of the same size.
    peers: Vec<usize>,
    /// What would make most results undefined.
    disclaimed: Range,
}

/// Some inputs draw all their values alike, since a fault may need several at once.
#[derive(Clone, Copy)]
enum Theme {
    Mixed,
    /// Small numbers, on which nothing rounds.
    Simple,
    /// 0 and 1 with either sign, whose sums and products are often zero.
    Units,
}

impl Source {
    fn draw(&self, theme: Theme, earlier: &[u64], random: &mut SmallRng) -> u64 {
        let roll = random.next_u64();
        let index = |length: usize| (((roll >> 32) * length as u64) >> 32) as usize;
        let format = Format::of(self.bits).filter(|_| self.base == Base::Float);
        let kind = match (theme, format) {
            (Theme::Mixed, _) => roll % 16,
            (Theme::Units, Some(format)) => {
                return [0, format.one()][index(2)] | [0, format.sign()][roll as usize % 2];
            }
            (Theme::Simple | Theme::Units, _) => 8,
        };
        let value = match (kind, format) {
            (0 | 1, _) if !self.constants.is_empty() => self.constants[index(self.constants.len())]
                .wrapping_add([0, 0, 1, !0][(roll >> 4) as usize % 4]),
            (2, _) if !self.peers.is_empty() => earlier[self.peers[index(self.peers.len())]],
            (3, format) if !self.peers.is_empty() => {
                let peer = earlier[self.peers[index(self.peers.len())]];
                if format.is_some() { peer ^ sign_bit(self.bits) } else { peer.wrapping_neg() }
            }
            (4, _) => random.next_u64(),
            // A full fraction near 1, so that sums and products round.
            (5..8, Some(format)) => {
                let offset = random.next_u64() % (4 * format.min_normal());
                (format.one() - 2 * format.min_normal() + offset) | (roll & 16) << (self.bits - 5)
            }
            (5..8, None) => random.next_u64() >> ((roll >> 4) % 64),
            // A word may be read as two halves.
            (10, None) if self.bits == 32 => {
                let halves = special::values(16, Base::Float);
                halves[index(halves.len())] << 16
                    | halves[(roll >> 4) as u16 as usize % halves.len()]
            }
            (8..11, _) => self.specials[index(self.specials.len().min(8))],
            _ => self.specials[index(self.specials.len())],
        };
        value & mask(self.bits)
    }
}

pub fn for_function(function: &Function, count: usize, seed: u64) -> Vec<Vec<u64>> {
    let readings = function.readings();
    let layout: Vec<_> = function.input_layout().collect();
    let constants: Vec<_> =
        function.operands().filter(|operand| operand.value().is_none()).collect();
    let sources = layout.iter().enumerate().map(|(index, &(parameter, bits))| {
        let base = readings[parameter.index()];
        let format = Format::of(bits).filter(|_| base == Base::Float);
        let unpreserved =
            format.map_or(Licences::empty(), |format| function.mode.unpreserved[format as usize]);
        let mut disclaimed = Range::empty();
        disclaimed.set(Range::NAN, unpreserved.contains(Licences::NNAN));
        disclaimed.set(Range::INFINITE, unpreserved.contains(Licences::NINF));
        let same_size =
            constants.iter().filter(|&&constant| function.operand_type(constant).bits == bits);
        Source {
            bits,
            base,
            specials: special::values(bits, base),
            constants: same_size.copied().filter_map(Operand::constant).collect(),
            peers: (0..index).filter(|&earlier| layout[earlier].1 == bits).collect(),
            disclaimed,
        }
    });
    let sources: Vec<_> = sources.collect();

    let mut random = SmallRng::seed_from_u64(seed);
    let mut input = || {
        let theme = match random.next_u32() % 8 {
            0 => Theme::Simple,
            1 => Theme::Units,
            _ => Theme::Mixed,
        };
        let mut values = Vec::with_capacity(sources.len());
        for source in &sources {
            let value = source.draw(theme, &values, &mut random);
            let is_disclaimed = !source.disclaimed.is_empty()
                && source.disclaimed.contains(Range::of(value, source.bits, source.base));
            values.push(if is_disclaimed {
                source.draw(theme, &values, &mut random)
            } else {
                value
            });
        }
        values
    };
    std::iter::repeat_with(&mut input).take(count).collect()
}

pub fn uniform(function: &Function, count: usize, seed: u64) -> Vec<Vec<u64>> {
    let mut random = SmallRng::seed_from_u64(seed);
    let input =
        || function.input_layout().map(|(_, bits)| random.next_u64() & mask(bits)).collect();
    std::iter::repeat_with(input).take(count).collect()
}
