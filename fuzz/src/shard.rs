//! One part of a job that several machines share.

use std::fmt;
use std::str::FromStr;

/// Part `index`, from 1, of `count`. Items are dealt out in turn, so parts need no coordinator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The only part of a job that is not split.
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };
    const MAX_COUNT: u32 = 100_000;

    /// The I of `I/N`, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The N of `I/N`.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The number in the whole job, from 0, of this part's item at a position.
    pub(crate) fn number(self, position: u64) -> u64 {
        position * u64::from(self.count) + u64::from(self.index - 1)
    }

    /// How many of the first `total` items are this part's.
    pub fn share_of(self, total: u64) -> u64 {
        total.saturating_sub(u64::from(self.index - 1)).div_ceil(self.count.into())
    }

    /// Whether the item with this number is this part's.
    pub fn has(self, number: u64) -> bool {
        number % u64::from(self.count) == u64::from(self.index - 1)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        numbers
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .filter(|shard| shard.count <= Shard::MAX_COUNT)
            .ok_or(format!("expected I/N, with I from 1 to N, and N up to {}", Shard::MAX_COUNT))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
