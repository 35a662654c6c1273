//! SPIR-V modules, as Vulkan reads them: the subset that arithmetic code compiles to.

mod arithmetic;
mod assembler;
mod constants;
mod environment;
mod float_controls;
mod flow;
mod geometry;
mod instructions;
mod layout;
mod meanings;
mod memory;
mod merges;
mod module;
mod pointer;
mod read;
mod relaxed;
mod spellings;
mod write;

pub(crate) use layout::{INVOCATIONS, Layout, Slot};
pub use read::read;
pub(crate) use spellings::is_written;
pub(crate) use write::{Purpose, write};
