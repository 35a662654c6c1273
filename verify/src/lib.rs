//! Proves rewrite rules and translations of programs, or finds the simplest input that refutes them.
//!
//! A rule is `Proved` when, at every size and in every mode in scope, no input makes the target
//! undefined or different where the source is defined. That rests on three things only: rewrites of
//! the formula that keep its value, abstractions that can only add models, and z3 or a run of every
//! input finding no model. Testing never proves, and a model refutes only once the interpreter has
//! reproduced it on the unsimplified rule.
//!
//! Start at [`Prover`] for rules and at [`Validator`] for programs. Both give a [`Verdict`].
//! [`Isolation`] moves z3 into other processes.

#![warn(missing_docs)]

mod answer;
mod challenge;
mod counterexample;
mod crosscheck;
mod functions;
mod model;
mod obligation;
mod prover;
mod search;
mod smt;
mod translation;
mod verdict;

pub use counterexample::{Counterexample, Line};
pub use crosscheck::crosscheck;
pub use prover::{Cause, Diagnosis, Engine, Options, Prover, Query, Remedy};
pub use smt::{Isolation, lost_answers, serve, stack_bytes};
pub use translation::{Bounds, Mismatch, Narrowing, Validation, Validator};
pub use verdict::{Doubt, Verdict};

/// The version of the Z3 library that is loaded.
pub fn solver_version() -> &'static str {
    z3::full_version()
}
