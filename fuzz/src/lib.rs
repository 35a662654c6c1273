//! Fuzzes passes: generates programs, runs them before and after a pass, and reduces any
//! difference.

mod campaign;
mod generate;
mod oracle;
mod reduce;
mod rule_form;
mod shard;
mod subject;
pub mod target;

pub use campaign::{Campaign, Finding, Summary};
pub use generate::{Generator, Limits, Scope};
pub use oracle::{Checker, Coverage, Exhibit, Fault, Permit, Share, Symptom};
pub use reduce::reduce;
pub use rule_form::RuleForm;
pub use shard::Shard;
pub use subject::{Count, PIPELINE, Subject};
