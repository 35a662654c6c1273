//! LLVM IR as text: the subset that arithmetic code compiles to.

mod attributes;
mod instructions;
mod meanings;
mod read;
mod tokens;
mod types;
mod write;

pub(crate) use attributes::is_of_class;
pub(crate) use meanings::{comparison, intrinsic, undefined_behaviour};
pub use read::{Parameter, Signature, read};
pub use types::Type;
pub use write::{is_written, write};

pub(crate) fn argument_key(scalar: usize) -> String {
    format!("argument {scalar}")
}

pub(crate) fn result_key(scalar: usize) -> String {
    format!("result {scalar}")
}

/// A function's name, and what came of reading it.
pub type Function = (String, crate::lift::Result<(crate::lift::Lifted, Signature)>);
