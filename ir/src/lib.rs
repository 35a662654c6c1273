//! What foldproof reasons about: opcodes and their meaning, rewrite rules, SSA programs, and the
//! text forms of both.
//!
//! An [`Opcode`] is defined once, over the primitives of a [`term::Graph`]. [`lower`] applies the
//! float mode and the licences to that definition, and both the interpreter and the prover work on
//! the result.
//!
//! Start with [`syntax::parse_rules`] for a [`Rule`], or [`syntax::parse_cases`] for a
//! [`Function`].

#![warn(missing_docs)]

pub mod bits;
pub mod case;
mod complaint;
pub mod condition;
pub mod exactness;
mod features;
mod flags;
pub mod float;
pub mod literal;
pub mod lower;
pub mod mode;
pub mod opcode;
pub mod program;
pub mod range;
pub mod rule;
pub mod shader;
pub mod special;
mod spelling;
pub mod syntax;
pub mod term;

pub use features::Features;
pub use flags::Words;
pub use float::Format;
pub use mode::{Control, Controls, Licences, Mode};
pub use opcode::{Base, Opcode};
pub use program::Function;
pub use rule::Rule;
