//! Fuzzes passes and real compilers: generates programs, runs them before and after, and reduces any
//! difference.
//!
//! Start at [`Campaign`], which tests a [`Subject`] or a [`RealCompiler`] and files a [`Finding`] for
//! each distinct fault. Its parts also work alone: [`Generator`] writes programs, [`Checker`] judges
//! passes on one, and [`reduce()`] shrinks a case under any predicate.

#![warn(missing_docs)]

mod campaign;
mod finding;
mod generate;
mod oracle;
mod real;
mod reduce;
mod rule_form;
mod shard;
mod subject;
pub mod target;
mod triage;
mod watchdog;

pub use campaign::{Campaign, Observer, Summary, Tested};
pub use finding::Finding;
pub use generate::{Generator, Limits, Scope};
pub use oracle::{
    Checker, Coverage, Exhibit, Fault, Permit, Share, Symptom, add_counts, guess_narrowing,
};
pub use real::{RealCompiler, request_of};
pub use reduce::{reduce, reduce_until};
pub use rule_form::RuleForm;
pub use shard::Shard;
pub use subject::{Count, PIPELINE, Subject};
pub use watchdog::PATIENCE;
