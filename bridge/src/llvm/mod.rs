//! LLVM IR as text: the subset that arithmetic code compiles to.

mod attributes;
mod composites;
mod definition;
mod exits;
mod instructions;
mod intrinsics;
mod known;
mod meanings;
mod memory;
mod misspellings;
mod module;
mod read;
mod tokens;
mod types;
mod write;

pub(crate) use attributes::is_of_class;
pub use definition::{Definition, Role, Signature};
pub(crate) use meanings::{comparison, intrinsic, poison, undefined_behaviour};
pub use module::definitions;
pub(crate) use types::Type;
pub(crate) use write::{is_written, write};

pub(crate) fn argument_key(scalar: usize) -> String {
    format!("argument {scalar}")
}

pub(crate) fn result_key(scalar: usize) -> String {
    format!("result {scalar}")
}
