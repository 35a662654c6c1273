//! Fuzzes passes: generates programs, runs them before and after a pass, and reduces any
//! difference.

mod campaign;
mod finding;
mod generate;
mod oracle;
mod reduce;
mod rule_form;
mod shard;
mod subject;
pub mod target;
mod triage;
mod watchdog;

pub use campaign::{Campaign, Observer, Summary};
pub use finding::Finding;
pub use generate::{Generator, Limits, Scope};
pub use oracle::{Checker, Coverage, Exhibit, Fault, Permit, Share, Symptom, guess_narrowing};
pub use reduce::{reduce, reduce_until};
pub use rule_form::RuleForm;
pub use shard::Shard;
pub use subject::{Count, PIPELINE, Subject};
pub use watchdog::PATIENCE;
