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
pub use pass::{Liberties, Maker, Pass, shapes};
pub use precision::PrecisionLowering;
pub use promote::Promotion;
pub use site::{Site, rewrite_each};
pub use trail::{Applied, Trail};

/// The name of the pass that applies rules.
pub const ALGEBRAIC: &str = "algebraic";

/// Every pass, in the pipeline's order. All the commands take their passes from here.
pub const BUILT_IN: &[Maker] = &[
    Maker::of::<PrecisionLowering>("precision"),
    Maker::of::<Promotion>("promote"),
    Maker { name: ALGEBRAIC, make: |rules| Box::new(Algebraic::new(rules)) },
    Maker::of::<Conversions>("conversions"),
    Maker::of::<Contraction>("contraction"),
    Maker::of::<ModifierFolding>("modifiers"),
];
