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
mod float;
mod half;
pub mod inputs;
mod instruction;
mod interpreter;
mod kernel;
mod lanes;
mod run;
mod step;

pub use choices::Choices;
pub use instruction::{Evaluator, Operation};
pub use interpreter::{Evidence, Interpreter, Trace, Traced};
pub use kernel::{Frame, Kernel, Machine, evaluate, fold_constant};
pub use lanes::{LANES, Lanes, Mask, lanes_of};
pub use run::{Event, Guide, Run};
