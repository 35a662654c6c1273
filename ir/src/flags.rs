//! Sets of flags as words: `NO_IABS` is `no-iabs`.

use bitflags::Flags;

/// The spelling of any set of flags in `.rules` and `.ssa` text.
pub trait Words: Flags + Copy {
    /// A word for each flag that is set, in the order of declaration.
    fn words(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', "-"))
    }

    /// `None` unless the word spells one flag.
    fn from_word(word: &str) -> Option<Self> {
        Self::FLAGS.iter().map(|flag| *flag.value()).find(|flag| flag.words().eq([word]))
    }

    /// See [`crate::syntax::suggest`].
    fn hint(misspelt: &str) -> String {
        let words: Vec<_> = Self::FLAGS.iter().flat_map(|flag| flag.value().words()).collect();
        crate::complaint::suggest(misspelt, words.iter().map(String::as_str))
    }
}

impl<F: Flags + Copy> Words for F {}
