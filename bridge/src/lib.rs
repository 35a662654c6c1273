//! The outside world: other projects' files, read into foldproof's own forms.

pub mod mesa;
