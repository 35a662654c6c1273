//! The outside world: other projects' files, read into foldproof's own forms, and their compilers.

#![warn(missing_docs)]

pub mod amd;
pub mod compilers;
mod lift;
pub mod llvm;
pub mod mesa;
pub mod process;
pub mod spirv;
mod typing;

pub use lift::{Lifted, Located, Unsupported, align};
