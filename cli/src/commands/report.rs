//! `report`.

use crate::args;
use crate::results::{self, Filter, Results, Status};
use crate::terminal::Diagnostics;
use anyhow::{Result, anyhow};
use itertools::Itertools;
use std::io::Write;
use std::path::PathBuf;

pub fn run(args: &args::Report, out: &mut dyn Write) -> Result<Status> {
    let read = |path: &PathBuf| Ok((path.display().to_string(), Results::read(path)?));
    let mut merged = results::merge(Diagnostics::gather(args.files.iter().map(read))?)?;
    let filter = Filter::from(&args.filter);
    if !filter.is_empty() {
        merged.run.set_filter(&filter);
    }
    // What there is of an incomplete job is worth seeing, but must not pass.
    let problems = merged.problems.iter().map(|problem| Err(anyhow!("{problem}"))).collect_vec();
    let status = super::print(merged, &args.output, out)?;
    Diagnostics::gather::<()>(problems)?;
    Ok(status)
}
