//! `opt`.

use super::tv::validated;
use crate::render::{self, Format};
use crate::results::{Results, Run, Status, Validated, Validation};
use crate::terminal::{shell, warn};
use crate::{args, files, threads};
use anyhow::Result;
use foldproof_fuzz::{Checker, Subject};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_opt::{Ledger, catch_panic};
use foldproof_verify::{Validator, Verdict};
use std::io::Write;
use std::time::Instant;

pub fn run(args: &args::Opt, out: &mut dyn Write) -> Result<Status> {
    let (subject, cases) = (super::fuzz::subject(&args.subject)?, files::read_cases(&args.file)?);
    let mut status = Status::Holds;
    if args.output.format == Format::Text {
        let mut passes = subject.passes();
        for mut case in cases.iter().cloned() {
            if let Err(complaint) = optimize(&mut passes, &subject, &mut case.function) {
                warn(&format!("`{}`: {complaint}", case.function.name));
                (passes, status) = (subject.passes(), Status::Refuted);
            }
            writeln!(out, "{case}")?;
        }
    }
    if args.validate {
        let results = threads::pool(1)?.install(|| validate(args, &subject, &cases));
        let report = render::results(&results, args.output.format);
        match args.output.format {
            Format::Text => super::write(&report, &mut anstream::stderr())?,
            _ => super::write(&report, out)?,
        }
        status = status.max(results.run.status());
    }
    Ok(status)
}

/// Fails with what went wrong. After a panic, the function is as that pass got it.
fn optimize(
    passes: &mut [Box<dyn foldproof_opt::Pass>],
    subject: &Subject,
    function: &mut Function,
) -> Result<(), String> {
    for pass in passes {
        let (mut ledger, mut changed, mut problem) =
            (Ledger::dropping(subject.dropped), function.clone(), None);
        let mut inspect = |swept: &Function| {
            problem = swept.problems().into_iter().next();
            problem.is_none()
        };
        let rests = catch_panic(|| pass.run(&mut changed, &mut ledger, &mut inspect));
        let rests = rests.map_err(|panic| panic.to_string())?;
        *function = changed;
        if let Some(problem) = problem {
            return Err(format!("the pass left it malformed: {}", problem.message));
        } else if !rests {
            warn(&format!("the pass was stopped, since it kept changing `{}`", function.name));
        }
    }
    Ok(())
}

fn validate(args: &args::Opt, subject: &Subject, cases: &[Case]) -> Results {
    let (started, before) = (Instant::now(), args.file.display().to_string());
    let words = ["opt".into(), shell::path(&before), "--validate".into()].into_iter();
    let command = shell::command(words.chain(args.subject.words()).chain(args.limits.words()));
    let mut checker = subject.checker().validating(Validator::new(args.limits.bounds()));
    let results =
        cases.iter().map(|case| judge(&mut checker, &case.function, command.clone())).collect();
    let (after, seconds) =
        (format!("{before} after {}", subject.name), started.elapsed().as_secs_f64());
    Run::Tv(Validation { before, after, seconds, results }).into()
}

fn judge(checker: &mut Checker, function: &Function, command: String) -> Validated {
    let started = Instant::now();
    let fault = checker.check(&function.clone().into());
    let validation = checker.validation.take().unwrap_or(Verdict::Proved.into());
    let result = validated(function, &validation, started, command);
    match fault {
        // Such a fault shows without any input.
        Some(fault) if fault.proved_input.is_none() => {
            let reason = Some(fault.symptom.to_string());
            Validated { verdict: "refuted".into(), reason, notes: Vec::new(), ..result }
        }
        _ => result,
    }
}
