//! `reduce`.

use super::cases::{load, subject};
use crate::{Status, args};
use anyhow::{Result, bail};
use foldproof_fuzz::PATIENCE;
use std::io::Write;

pub fn run(args: &args::Reduce, out: &mut dyn Write) -> Result<Status> {
    let mut status = Status::Holds;
    for (file, case) in load(&args.path, &args.retarget)? {
        let subject = subject(&file, &case)?;
        if let Some(fault) = subject.replay(&case, PATIENCE) {
            write!(out, "{}", subject.minimize(&case, &fault))?;
            status = Status::Refuted;
        }
    }
    if status == Status::Holds {
        bail!("{} shows no fault, so there is nothing to reduce", args.path.display());
    }
    Ok(status)
}
