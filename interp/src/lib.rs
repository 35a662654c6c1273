//! Bit-exact execution, many inputs at a time.
//!
//! A [`Kernel`] runs a term graph, and an [`Interpreter`] runs SSA programs on top of kernels. The
//! loops are plain Rust, compiled once per instruction set and picked at run time, so every CPU
//! gives the same bits. Nothing here touches the floating-point control register.
//!
//! Start with [`Interpreter::trace`] for one input, or [`Interpreter::run`] for [`LANES`] of them.

#![warn(missing_docs)]

mod choices;
mod converters;
mod execution;
mod float;
mod half;
pub mod inputs;
mod instruction;
mod kernel;
mod lanes;
mod program;
mod step;
mod trace;

pub use choices::Choices;
pub use instruction::{Evaluator, Operation};
pub use kernel::{Frame, Kernel, Machine, evaluate, fold_constant};
pub use lanes::{LANES, Lanes, Mask, lanes_of};
pub use program::{Event, Guide, Interpreter, Run};
pub use trace::{Evidence, Trace, Traced};
