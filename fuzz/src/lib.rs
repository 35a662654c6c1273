//! Fuzzes passes: generates programs, runs them before and after a pass, and reduces any
//! difference.

mod campaign;
mod generate;
mod oracle;
mod reduce;
mod subject;
pub mod target;

pub use campaign::{Campaign, Finding, Summary};
pub use generate::{Generator, Limits, Scope};
pub use oracle::{Checker, Coverage, Evidence, Exhibit, Fault, Permit, Share, Symptom};
pub use reduce::reduce;
pub use subject::{Count, PIPELINE, Subject};
