//! `tv`.

mod sides;

use crate::results::{Counterexample, Run, Status, Validated, Validation};
use crate::terminal::{Diagnostics, Progress, shell};
use crate::{args, threads};
use anyhow::{Result, bail, ensure};
use foldproof_fuzz::guess_narrowing;
use foldproof_ir::shader::{Storage, Variable};
use foldproof_ir::{Function, syntax};
use foldproof_verify::{Validator, Verdict};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::HashMap;
use std::io::Write;
use std::time::Instant;

const SHARED_NAN_BITS: &str = "An integer operation may read a computed NaN, whose bits are not \
    specified. Where the two programs compute it differently, both are taken to give the same bits.";

const FIXED_GLOBALS: &str =
    "Uniforms, buffers and shared variables are taken to start at their declared values.";

pub fn run(args: &args::Tv, out: &mut dyn Write) -> Result<Status> {
    let (started, files) = (Instant::now(), sides::read([&args.before, &args.after])?);
    let (sides, [before, after]) = (
        Diagnostics::gather(files.iter().map(sides::File::functions))?,
        files.each_ref().map(|file| file.name.clone()),
    );
    let by_name = [&sides[0], &sides[1]].map(|side| {
        side.iter().map(|(name, function)| (name.as_str(), function)).collect::<HashMap<_, _>>()
    });
    let mut names =
        sides.iter().flatten().map(|function| function.0.as_str()).unique().collect_vec();
    if let Some(name) = args.functions.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("neither file has a function `{name}`{}", syntax::suggest(name, names));
    }
    names.retain(|name| {
        args.functions.is_empty() || args.functions.iter().contains(&name.to_string())
    });
    ensure!(
        names.iter().any(|name| by_name.iter().all(|side| side.contains_key(name))),
        "functions are paired by name, and {before} and {after} have none in common"
    );

    let progress = Progress::new("functions", Some(names.len() as u64));
    let judge = |validator: &mut Validator, &name: &&str| {
        let started = Instant::now();
        let pair = match by_name.each_ref().map(|side| side.get(name)) {
            [Some(source), Some(target)] => {
                sides::pair(source, target).map_err(|what| what.to_string())
            }
            [None, _] => Err(format!("{before} has no such function")),
            [_, None] => Err(format!("{after} has no such function")),
        };
        let (validation, source, note) = match pair {
            Ok(([source, target], note)) => (
                validator.validate(&source, &target, &guess_narrowing(&source, &target)),
                source,
                note,
            ),
            Err(what) => {
                (Verdict::Unsupported(what).into(), Function::new(name, Default::default()), None)
            }
        };
        progress.advance();
        let words =
            ["tv".into(), shell::path(&before), shell::path(&after), format!("--function={name}")];
        let mut result = validated(
            &source,
            &validation,
            started,
            shell::command(words.into_iter().chain(args.limits.words())),
        );
        result.notes.extend(note);
        result
    };
    let results = threads::pool(args.jobs.count().min(names.len()))?.install(|| {
        names
            .par_iter()
            .with_max_len(16)
            .map_init(|| Validator::new(args.limits.bounds()), judge)
            .collect()
    });
    let seconds = started.elapsed().as_secs_f64();
    drop(progress);
    super::print(Run::Tv(Validation { before, after, seconds, results }), &args.output, out)
}

pub fn validated(
    source: &Function,
    foldproof_verify::Validation { verdict, shares_nan_bits }: &foldproof_verify::Validation,
    started: Instant,
    command: String,
) -> Validated {
    let is_input =
        |global: &Variable| global.storage.is_interface() && global.storage != Storage::Output;
    let notes = [
        (*shares_nan_bits, SHARED_NAN_BITS),
        (verdict.holds() && source.globals.iter().any(is_input), FIXED_GLOBALS),
    ];
    Validated {
        name: source.name.clone(),
        verdict: verdict.name().into(),
        seconds: started.elapsed().as_secs_f64(),
        reason: verdict.reason(),
        notes: notes.into_iter().filter(|note| note.0).map(|note| note.1.into()).collect(),
        counterexample: match verdict {
            Verdict::Refuted(mismatch) => Some(Counterexample::of_programs(&mismatch.runs)),
            _ => None,
        },
        command,
    }
}
