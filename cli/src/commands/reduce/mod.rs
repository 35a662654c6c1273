//! `reduce`.

mod tester;

use crate::cases::{Tested, load, unknown_names};
use crate::compilers::Compilers;
use crate::results::Status;
use crate::terminal::{counted, warn};
use crate::{args, interrupt};
use anyhow::{Result, ensure};
use foldproof_fuzz::{Fault, PATIENCE, RuleForm, Subject, Symptom, reduce_until};
use foldproof_ir::case::Case;
use std::io::Write;
use std::path::Path;
use tester::Tester;

pub fn run(args: &args::Reduce, out: &mut dyn Write) -> Result<Status> {
    if let Some(test) = &args.test {
        // The case's names are then the test's affair.
        return by_test(&load(&args.path, &args.retarget, |_| Vec::new())?, test, args, out);
    }
    let cases = load(&args.path, &args.retarget, unknown_names)?;
    let (mut shows_fault, mut compilers) = (false, Compilers::default());
    for (file, case) in cases {
        let tested = Tested::of(&file, &case, &args.retarget, &mut compilers)?;
        if let Some(fault) = tested.replay(&file, &case)? {
            if let Symptom::Hangs = fault.symptom {
                warn("this case hangs, so it stays unreduced");
            }
            let text = match tested {
                Tested::Pass(subject) => by_pass(&subject, &case, &fault),
                Tested::Compiler(compiler) => compiler.minimize(&case, &fault).to_string(),
            };
            write!(out, "{text}")?;
            shows_fault = true;
        }
    }
    ensure!(shows_fault, "{} shows no fault, so there is nothing to reduce", args.path.display());
    Ok(Status::Refuted)
}

/// The reduced case, below its rule form if it has one.
fn by_pass(subject: &Subject, case: &Case, fault: &Fault) -> String {
    let reduced = subject.minimize(case, fault);
    let alone = Subject::of(&reduced).ok().filter(|_| !matches!(fault.symptom, Symptom::Hangs));
    let rule_form =
        alone.and_then(|alone| RuleForm::of(&alone, &alone.replay(&reduced, PATIENCE)?));
    format!("{}{reduced}", rule_form.map(|form| form.to_string()).unwrap_or_default())
}

fn by_test(
    cases: &[(String, Case)],
    test: &Path,
    args: &args::Reduce,
    out: &mut dyn Write,
) -> Result<Status> {
    interrupt::catch()?;
    let mut tester = Tester::new(test, &args.retarget.compiler.arguments, args.timeout)?;
    for (file, case) in cases {
        tester.insist_on(file, case)?;
        let mut failure = None;
        let reduced = reduce_until(case, &mut |candidate| {
            tester.is_interesting(candidate).map_err(|error| failure = Some(error)).ok()
        });
        write!(out, "{reduced}")?;
        match failure {
            Some(_) if interrupt::is_requested() => {
                warn("interrupted: this is the smallest case so far");
                return Ok(Status::Undecided);
            }
            Some(error) => return Err(error.context("this is only the smallest case so far")),
            None => {}
        }
    }
    if tester.timeouts > 0 {
        let runs = counted(tester.timeouts, "run");
        warn(&format!("{runs} of the test ran out of time, and counted as not interesting"));
    }
    Ok(Status::Refuted)
}
