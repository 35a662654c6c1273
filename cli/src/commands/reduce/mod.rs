//! `reduce`.

pub mod reaper;
mod tester;

use super::cases::{load, subject};
use crate::{Status, args, interrupt, render};
use anyhow::{Result, ensure};
use foldproof_fuzz::{PATIENCE, RuleForm, Subject, Symptom, reduce_until};
use foldproof_ir::case::Case;
use std::io::Write;
use std::path::Path;
use tester::Tester;

pub fn run(args: &args::Reduce, out: &mut dyn Write) -> Result<Status> {
    let cases = load(&args.path, &args.retarget)?;
    if let Some(test) = &args.test {
        return by_test(&cases, test, args, out);
    }
    let mut shows_fault = false;
    for (file, case) in cases {
        if let Some(text) = by_pass(&subject(&file, &case)?, &case) {
            write!(out, "{text}")?;
            shows_fault = true;
        }
    }
    ensure!(shows_fault, "{} shows no fault, so there is nothing to reduce", args.path.display());
    Ok(Status::Refuted)
}

/// The reduced case, below its rule form if it has one.
fn by_pass(subject: &Subject, case: &Case) -> Option<String> {
    let fault = subject.replay(case, PATIENCE)?;
    let reduced = subject.minimize(case, &fault);
    if let Symptom::Hangs = fault.symptom {
        render::warn("the pass hangs on this case, so it stays unreduced");
        return Some(reduced.to_string());
    }
    let rule_form = Subject::of(&reduced)
        .ok()
        .and_then(|alone| RuleForm::of(&alone, &alone.replay(&reduced, PATIENCE)?));
    Some(format!("{}{reduced}", rule_form.map(|form| form.to_string()).unwrap_or_default()))
}

fn by_test(
    cases: &[(String, Case)],
    test: &Path,
    args: &args::Reduce,
    out: &mut dyn Write,
) -> Result<Status> {
    interrupt::catch()?;
    let mut tester = Tester::new(test, &args.arguments, args.timeout)?;
    for (file, case) in cases {
        tester.insist_on(file, case)?;
        let mut failure = None;
        let reduced = reduce_until(case, &mut |candidate| {
            tester.is_interesting(candidate).map_err(|error| failure = Some(error)).ok()
        });
        write!(out, "{reduced}")?;
        match failure {
            Some(_) if interrupt::is_requested() => {
                render::warn("interrupted: this is the smallest case so far");
                return Ok(Status::Undecided);
            }
            Some(error) => return Err(error.context("this is only the smallest case so far")),
            None => {}
        }
    }
    if tester.timeouts > 0 {
        let runs = render::counted(tester.timeouts, "run");
        render::warn(&format!(
            "{runs} of the test ran out of time, and counted as not interesting"
        ));
    }
    Ok(Status::Refuted)
}
