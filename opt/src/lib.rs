//! Optimization passes: the code under test.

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
