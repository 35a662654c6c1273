//! The arguments of `report`.

use super::Output;
use super::prove::Filter;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Report {
    /// The JSON of prove, tv, fuzz, replay or check; - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    pub output: Output,
}
