//! Saved cases and cargo-fuzz artifacts, and what they test.

use crate::compilers::Compilers;
use crate::terminal::Diagnostics;
use crate::{args, files, rules};
use anyhow::{Context, Result, anyhow, ensure};
use foldproof_bridge::compilers::{Language, target_names};
use foldproof_fuzz::{PATIENCE, RealCompiler, Subject, target};
use foldproof_ir::case::Case;
use foldproof_ir::syntax::{Error, unknown};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// How libFuzzer's names for its artifacts begin.
const ARTIFACT_PREFIXES: [&str; 6] =
    ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"];

fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_corpus_entry = name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    path.extension().is_none()
        && (is_corpus_entry || ARTIFACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

/// The cases at a path, each with the name of its file. `check` finds what is wrong with one.
pub fn load(
    path: &Path,
    retarget: &args::Retarget,
    check: fn(&Case) -> Vec<Error>,
) -> Result<Vec<(String, Case)>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files = files::files_below(path)?;
        files.retain(|file| files::has_extension(file, "ssa") || is_artifact(file));
        ensure!(!files.is_empty(), "{} has no cases", path.display());
    }
    let own_rules = rules::for_pass(retarget.rules.as_deref())?;
    let retargeted = |mut case: Case| {
        let (pass, target) = (&retarget.pass, &retarget.compiler.target);
        if pass.is_some() || target.is_some() {
            case.spans.retain(|&key, _| key == "language");
        }
        case.pass = pass.clone().or(case.pass).filter(|_| target.is_none());
        case.target = case.target.filter(|_| pass.is_none());
        case.rules = own_rules.as_deref().map_or(case.rules, <[_]>::to_vec);
        case
    };
    let read = |file: &PathBuf| {
        let name = file.display().to_string();
        if is_artifact(file) {
            return Ok(vec![(name, retargeted(artifact(file, retarget)?))]);
        }
        let text = files::read_text(file)?;
        let cases = files::parse_cases(&name, &text)?.into_iter().map(retargeted).collect_vec();
        let errors = cases.iter().flat_map(check).collect_vec();
        ensure!(errors.is_empty(), Diagnostics::new(&name, &text, &errors));
        Ok(cases.into_iter().map(|case| (name.clone(), case)).collect())
    };
    Ok(Diagnostics::gather(files.iter().map(read))?.concat())
}

/// The lines of a case that name something which foldproof lacks.
pub fn unknown_names(case: &Case) -> Vec<Error> {
    let among = |kind, name: &Option<String>, known: &[&str]| {
        name.as_deref().filter(|name| !known.contains(name)).map(|name| unknown(kind, name, known))
    };
    let of_pass = match case.pass.as_deref().map(Subject::named) {
        Some(Ok(pass)) => ("drop-guard", pass.without_guard(case.dropped_guard.as_deref()).err()),
        pass => ("pass", pass.and_then(Result::err)),
    };
    let language = case.language.as_deref().map(str::to_lowercase);
    let messages = [
        of_pass,
        ("target", among("target", &case.target, &target_names())),
        ("language", among("language", &language, &Language::ALL.map(Language::extension))),
    ];
    let error = |(key, message): (_, Option<_>)| Some(Error::new(case.spans.get(key)?, message?));
    messages.into_iter().filter_map(error).collect()
}

/// cargo-fuzz keeps each target's artifacts in a directory of the target's name.
fn artifact(path: &Path, retarget: &args::Retarget) -> Result<Case> {
    let bytes = files::read(path)?;
    let directory = path
        .canonicalize()?
        .parent()
        .and_then(Path::file_name)
        .map(|name| name.to_string_lossy().into_owned());
    let pass = directory.filter(|name| Subject::named(name).is_ok()).or(retarget.pass.clone());
    let pass = pass.with_context(|| {
        format!("{} is not in the directory of a pass; name its target with --pass", path.display())
    })?;
    Subject::named(&pass).map_err(|message| anyhow!(message))?;
    let case = target::sample(&pass, &bytes);
    Ok(Case { pass: Some(pass), origin: Some("cargo-fuzz".into()), ..case })
}

/// What a case tests.
pub enum Tested {
    Pass(Subject),
    Compiler(RealCompiler),
}

impl Tested {
    pub fn of(
        file: &str,
        case: &Case,
        retarget: &args::Retarget,
        compilers: &mut Compilers,
    ) -> Result<Tested> {
        ensure!(
            !case.inputs.is_empty(),
            "{file}: `{}` has no `input` line to run it on",
            case.function.name
        );
        if let Some(compiler) = compilers.of(file, case, &retarget.compiler)? {
            return Ok(Tested::Compiler(compiler));
        }
        let args::Compiler { exe, arguments, .. } = &retarget.compiler;
        ensure!(
            exe.is_none() && arguments.is_empty(),
            "{file} tests no real compiler; --exe and ARGS go with --target, or ARGS with --test"
        );
        Subject::of(case).map(Tested::Pass).map_err(|message| anyhow!("{file}: {message}"))
    }

    pub fn replay(&self, file: &str, case: &Case) -> Result<Option<foldproof_fuzz::Fault>> {
        match self {
            Tested::Pass(subject) => Ok(subject.replay(case, PATIENCE)),
            Tested::Compiler(compiler) => {
                compiler.replay(case).map_err(|why| anyhow!("{file} cannot be judged: {why}"))
            }
        }
    }
}
