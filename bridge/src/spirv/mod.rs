//! SPIR-V modules, as Vulkan reads them: the subset that arithmetic code compiles to.

mod arithmetic;
mod assembler;
mod constants;
mod environment;
mod layout;
mod meanings;
mod memory;
mod module;
mod pointer;
mod read;
mod write;

pub use layout::{INVOCATIONS, Layout, Slot};
pub use read::read;
pub use write::{Purpose, is_written, write};
