//! Sets of flags as words: `NO_IABS` is `no-iabs`.

use bitflags::Flags;

pub trait Words: Flags + Copy {
    fn words(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"))
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::FLAGS.iter().map(|flag| *flag.value()).find(|flag| flag.words().eq([word]))
    }

    /// See [`crate::syntax::suggest`].
    fn hint(misspelt: &str) -> String {
        let words: Vec<_> = Self::FLAGS.iter().flat_map(|flag| flag.value().words()).collect();
        crate::syntax::suggest(misspelt, words.iter().map(String::as_str))
    }
}

impl<F: Flags + Copy> Words for F {}
