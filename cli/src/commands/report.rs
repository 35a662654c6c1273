//! `report`.

use crate::render::Diagnostics;
use crate::results::{self, Filter, Results};
use crate::{Status, args};
use anyhow::{Result, anyhow};
use itertools::Itertools;
use std::io::Write;
use std::path::PathBuf;

pub fn run(args: &args::Report, out: &mut dyn Write) -> Result<Status> {
    let read = |path: &PathBuf| Ok((path.display().to_string(), Results::read(path)?));
    let (files, errors): (Vec<_>, Vec<_>) = args.files.iter().map(read).partition_result();
    fail_on(&errors)?;
    let mut merged = results::merge(files)?;
    let filter = Filter::from(&args.filter);
    if !filter.is_empty() {
        merged.run.set_filter(&filter);
    }
    // What there is of an incomplete job is worth seeing, but must not pass.
    let problems = merged.problems.iter().map(|problem| anyhow!("{problem}")).collect_vec();
    let status = super::print(merged, &args.output, out)?;
    fail_on(&problems)?;
    Ok(status)
}

fn fail_on(errors: &[anyhow::Error]) -> Result<(), Diagnostics> {
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics::merged(errors)) }
}
