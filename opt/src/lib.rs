//! Optimization passes: the code under test.
//!
//! Start with [`Pass`]. Most passes offer each instruction to a rewrite through [`rewrite_each`],
//! and report what they did and declined to do in a [`Ledger`].

#![warn(missing_docs)]

pub mod algebraic;
mod cleanup;
mod contraction;
mod conversions;
mod cursor;
pub mod inline;
mod ledger;
mod modifiers;
mod panics;
mod pass;
mod precision;
mod promote;
mod site;
mod trail;

pub use algebraic::Algebraic;
pub use contraction::Contraction;
pub use conversions::Conversions;
pub use ledger::{Guard, Ledger};
pub use modifiers::ModifierFolding;
pub use panics::{Panic, catch_panic};
pub use pass::{Liberties, Pass, shapes};
pub use precision::PrecisionLowering;
pub use promote::Promotion;
pub use site::{Site, rewrite_each};
pub use trail::{Applied, Trail};
