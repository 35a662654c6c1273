//! Values are bits of a size, held zero-extended in a `u64`.

/// All ones at this size.
#[inline]
pub const fn mask(bits: u8) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The top bit at this size: a float's sign, or the least signed integer.
#[inline]
pub const fn sign_bit(bits: u8) -> u64 {
    1 << (bits - 1)
}

/// The value read as a two's-complement integer.
pub const fn signed(value: u64, bits: u8) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// The value in hexadecimal, with every digit of its size.
pub fn hex(value: u64, bits: u8) -> String {
    format!("0x{value:0digits$x}", digits = usize::from(bits.div_ceil(4)))
}

/// A set of sizes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Sizes(u8);

impl Sizes {
    /// 1, 8, 16, 32 and 64.
    pub const ALL: Sizes = Sizes(1 | 8 | 16 | 32 | 64);
    /// 16, 32 and 64.
    pub const FLOAT: Sizes = Sizes(16 | 32 | 64);
    pub(crate) const BOOL: Sizes = Sizes(1 | 8 | 16 | 32);
    /// The order in which sizes are tried and reported: the most familiar first.
    const ORDER: [u8; 5] = [32, 16, 64, 8, 1];

    /// Empty if no value has this size.
    pub fn only(bits: u8) -> Sizes {
        Sizes::from_iter([bits])
    }

    /// False for any number that is not a size.
    pub fn contains(self, bits: u8) -> bool {
        bits.is_power_of_two() && self.0 & bits != 0
    }

    /// The sizes in both sets.
    pub fn intersection(self, other: Sizes) -> Sizes {
        Sizes(self.0 & other.0)
    }

    /// The sizes that are also `preferred` or, if there are none, all of them.
    pub fn narrowed(self, preferred: Sizes) -> Sizes {
        Some(self.intersection(preferred)).filter(|sizes| !sizes.is_empty()).unwrap_or(self)
    }

    /// Whether no size is left.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The most familiar first: 32, 16, 64, 8, 1.
    pub fn iter(self) -> impl Iterator<Item = u8> + Clone {
        Self::ORDER.into_iter().filter(move |&bits| self.contains(bits))
    }
}

impl FromIterator<u8> for Sizes {
    fn from_iter<I: IntoIterator<Item = u8>>(sizes: I) -> Sizes {
        let legal = sizes.into_iter().filter(|&bits| Sizes::ALL.contains(bits));
        Sizes(legal.fold(0, |set, bits| set | bits))
    }
}

impl std::fmt::Display for Sizes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        use itertools::Itertools;
        let sizes = self.iter().sorted().map(|bits| bits.to_string()).collect_vec();
        match sizes.split_last() {
            Some((last, [])) => write!(f, "{last}"),
            Some((last, rest)) => write!(f, "{} or {last}", rest.join(", ")),
            None => write!(f, "no"),
        }
    }
}

/// The type of an SSA value. It does not say what kind of number that is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    /// Of each component: 1, 8, 16, 32 or 64.
    pub bits: u8,
    /// From 1 to 16, except in [`Type::NOTHING`].
    pub components: u8,
}

impl Type {
    /// That of a store or a call.
    pub const NOTHING: Type = Type { bits: 1, components: 0 };

    /// One component of this size.
    pub const fn scalar(bits: u8) -> Type {
        Type { bits, components: 1 }
    }
}
