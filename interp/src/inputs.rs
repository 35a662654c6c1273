//! Inputs for a program: special values, its own constants and their neighbours, and coincidences.

use foldproof_ir::bits::mask;
use foldproof_ir::program::Operand;
use foldproof_ir::range::Range;
use foldproof_ir::{Base, Format, Function, Licences, special};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Where one component of the input is drawn from.
struct Source<'f> {
    bits: u8,
    base: Base,
    specials: &'static [u64],
    constants: &'f [u64],
    /// The earlier components of the same size.
    peers: &'f [usize],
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

/// How one value is made.
enum Pick {
    /// One of the program's constants, or a neighbour of it.
    Constant,
    Peer,
    NegatedPeer,
    Uniform,
    /// A float near 1 with a full fraction, so that sums and products round; or an integer of any
    /// length.
    Ordinary,
    /// A word that may be read as two halves.
    TwoHalves,
    /// One of the first [`SIMPLE_SPECIALS`] special values.
    Simple,
    Special,
}

const SIMPLE_SPECIALS: usize = 8;

impl Source<'_> {
    /// What a mixed input does for a roll of a 16-sided die.
    fn pick(&self, face: u64, is_float: bool) -> Pick {
        match face {
            0 | 1 if !self.constants.is_empty() => Pick::Constant,
            2 if !self.peers.is_empty() => Pick::Peer,
            3 if !self.peers.is_empty() => Pick::NegatedPeer,
            4 => Pick::Uniform,
            5..8 => Pick::Ordinary,
            10 if !is_float && self.bits == 32 => Pick::TwoHalves,
            8..11 => Pick::Simple,
            _ => Pick::Special,
        }
    }

    fn draw(&self, theme: Theme, earlier: &[u64], random: &mut SmallRng) -> u64 {
        // The low four bits decide the pick, the high half an index, and those between any detail.
        let roll = random.next_u64();
        let detail = roll >> 4;
        let index = |length: usize| (((roll >> 32) * length as u64) >> 32) as usize;
        let format = Format::of(self.bits).filter(|_| self.base == Base::Float);
        let pick = match (theme, format) {
            (Theme::Mixed, _) => self.pick(roll % 16, format.is_some()),
            (Theme::Units, Some(format)) => {
                return [0, format.one()][index(2)] | [0, format.sign()][roll as usize % 2];
            }
            (Theme::Simple | Theme::Units, _) => Pick::Simple,
        };
        let peer = || earlier[self.peers[index(self.peers.len())]];
        let value = match (pick, format) {
            (Pick::Constant, _) => {
                let offset = [0, 0, 1, -1][detail as usize % 4];
                self.constants[index(self.constants.len())].wrapping_add_signed(offset)
            }
            (Pick::Peer, _) => peer(),
            (Pick::NegatedPeer, Some(format)) => peer() ^ format.sign(),
            (Pick::NegatedPeer, None) => peer().wrapping_neg(),
            (Pick::Uniform, _) => random.next_u64(),
            (Pick::Ordinary, Some(format)) => {
                let binade = format.min_normal();
                let magnitude = format.one() - 2 * binade + random.next_u64() % (4 * binade);
                magnitude | [0, format.sign()][detail as usize % 2]
            }
            (Pick::Ordinary, None) => random.next_u64() >> (detail % 64),
            (Pick::TwoHalves, _) => {
                let halves = special::values(16, Base::Float);
                halves[index(halves.len())] << 16 | halves[detail as u16 as usize % halves.len()]
            }
            (Pick::Simple, _) => self.specials[index(self.specials.len().min(SIMPLE_SPECIALS))],
            (Pick::Special, _) => self.specials[index(self.specials.len())],
        };
        value & mask(self.bits)
    }
}

/// `count` inputs, each laid out as [`Function::input_layout`] says. The seed fixes them all.
pub fn for_function(function: &Function, count: usize, seed: u64) -> Vec<Vec<u64>> {
    let readings = function.readings();
    let layout: Vec<_> = function.input_layout().collect();
    // By size. A program may have thousands of inputs, so they share these.
    let mut pools: [(Vec<u64>, Vec<usize>); 7] = Default::default();
    let pool = |bits: u8| bits.ilog2() as usize;
    for operand in function.operands() {
        if let Operand::Constant { value, bits } = operand {
            pools[pool(bits)].0.push(value);
        }
    }
    layout.iter().enumerate().for_each(|(index, &(_, bits))| pools[pool(bits)].1.push(index));
    let sources = layout.iter().enumerate().map(|(index, &(parameter, bits))| {
        let base = readings[parameter.index()];
        let format = Format::of(bits).filter(|_| base == Base::Float);
        let unpreserved =
            format.map_or(Licences::empty(), |format| function.mode.unpreserved[format as usize]);
        let mut disclaimed = Range::empty();
        disclaimed.set(Range::NAN, unpreserved.contains(Licences::NNAN));
        disclaimed.set(Range::INFINITE, unpreserved.contains(Licences::NINF));
        let (constants, peers) = &pools[pool(bits)];
        Source {
            bits,
            base,
            specials: special::values(bits, base),
            constants,
            peers: &peers[..peers.partition_point(|&peer| peer < index)],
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

/// The same with every bit random, as a baseline.
pub fn uniform(function: &Function, count: usize, seed: u64) -> Vec<Vec<u64>> {
    let mut random = SmallRng::seed_from_u64(seed);
    let input =
        || function.input_layout().map(|(_, bits)| random.next_u64() & mask(bits)).collect();
    std::iter::repeat_with(input).take(count).collect()
}
