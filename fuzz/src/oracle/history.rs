//! The values that one component took in each lane, in order. Lanes go round loops different
//! numbers of times, so each has its own position.

use foldproof_interp::{LANES, Lanes, Mask, lanes_of};

#[derive(Clone, Copy, Default)]
pub struct Hint {
    pub value: Lanes,
    /// The lanes that have a value.
    pub given: Mask,
    /// Those in which the target rounded on the way to it.
    pub rounded: Mask,
}

impl Hint {
    fn adopt(&mut self, other: &Hint, lanes: Mask) {
        let lanes = lanes & other.given;
        self.value.adopt(&other.value, lanes);
        self.given |= lanes;
        self.rounded |= other.rounded & lanes;
    }
}

#[derive(Clone)]
pub struct History {
    rows: Vec<Hint>,
    positions: [u32; LANES],
}

impl Default for History {
    fn default() -> History {
        History { rows: Vec::new(), positions: [0; LANES] }
    }
}

impl History {
    pub fn rewind(&mut self) {
        self.positions = [0; LANES];
    }

    pub fn push(&mut self, hint: &Hint) {
        self.advance(hint.given, |row, lanes| row.adopt(hint, lanes));
    }

    /// The next value of each active lane, where the target made one more.
    pub fn next(&mut self, active: Mask) -> Hint {
        let mut hint = Hint::default();
        self.advance(active, |row, lanes| hint.adopt(row, lanes));
        hint
    }

    /// Visits the row of each group of lanes that share a position, and moves them on.
    fn advance(&mut self, mut lanes: Mask, mut visit: impl FnMut(&mut Hint, Mask)) {
        while let Some(first) = lanes_of(lanes).next() {
            let position = self.positions[first];
            let group = (0..LANES)
                .fold(0, |mask, lane| mask | Mask::from(self.positions[lane] == position) << lane)
                & lanes;
            self.rows.extend((self.rows.len() == position as usize).then(Hint::default));
            visit(&mut self.rows[position as usize], group);
            (0..LANES).for_each(|lane| self.positions[lane] += (group >> lane & 1) as u32);
            lanes &= !group;
        }
    }
}
