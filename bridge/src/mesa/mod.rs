//! Mesa's NIR algebraic rules.
//!
//! A rule file is a Python program, so importing one runs it, as building Mesa does.

mod c_syntax;
mod derivatives;
mod dialect;
mod matcher;
mod pattern;
mod predicate;
mod requirements;
mod translate;

use crate::process;
use dialect::Dialect;
use foldproof_ir::Rule;
use foldproof_ir::syntax::Defines;
use itertools::Itertools;
use pattern::Pattern;
use serde::Deserialize;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const NIR_DIRECTORY: &str = "src/compiler/nir";
/// Mesa's largest rule file takes seconds.
const PYTHON_TIMEOUT: Duration = Duration::from_secs(600);

/// One rule of one of Mesa's passes.
pub struct Imported {
    /// The name that `AlgebraicPass` was given. Empty for a pasted rule.
    pub pass: String,
    /// The rule's position in the pass, from 0.
    pub index: usize,
    /// Where its tuple is written, from 1.
    pub line: usize,
    /// The C condition on the driver's options, unless the rule is on for every driver.
    pub condition: Option<String>,
    /// `XFAIL` or `UNSUPPORTED`, if the rule says that Mesa's own test does not pass it.
    pub test_status: Option<String>,
    /// The rule in `.rules` syntax, with any `define`s expanded.
    pub text: String,
    /// What foldproof lacks, if it cannot read the rule.
    pub rule: Result<Rule, String>,
}

/// Why no rule could be imported. One that is only unsupported is still [`Imported`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `python3` could not be started.
    #[error("Mesa's rules are Python programs, and python3 could not be run")]
    NoPython(#[source] std::io::Error),
    /// The rule file failed, with this traceback.
    #[error("Python failed:\n{0}")]
    Python(String),
    /// The rule file was still running after this long.
    #[error("Python did not finish within {} seconds, and was stopped", .0.as_secs())]
    TimedOut(Duration),
    /// What Python printed is not the JSON that was expected.
    #[error("this is not a list of rules: {0}")]
    NotRules(#[from] serde_json::Error),
    /// What is wrong with the defines, with line numbers.
    #[error("the defines cannot be read: {0}")]
    Defines(String),
    /// The rule file or a temporary file could not be used.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// What `dump_rules.py` prints.
#[derive(Deserialize)]
struct Dump {
    rules: Vec<Dumped>,
    /// The extracts and inserts whose index does not share the size of their word.
    with_32_bit_index: Vec<String>,
}

/// A rule as `dump_rules.py` prints it.
#[derive(Deserialize)]
struct Dumped {
    pass: String,
    index: usize,
    line: usize,
    search: Pattern,
    replace: Pattern,
    condition: String,
    test_status: Option<String>,
    when: Option<String>,
}

/// Whether a file of a checkout defines algebraic passes.
pub fn is_rule_file(path: &Path) -> std::io::Result<bool> {
    let is_candidate = path.is_file()
        && path.extension() == Some(OsStr::new("py"))
        && path.file_stem() != Some(OsStr::new("nir_algebraic"))
        && path.parent().and_then(Path::file_name) != Some(OsStr::new("tests"));
    Ok(is_candidate && String::from_utf8_lossy(&std::fs::read(path)?).contains("AlgebraicPass("))
}

/// The root of the checkout that holds a file, and the file's path from there.
pub fn place_in_checkout(file: &Path) -> Option<(PathBuf, PathBuf)> {
    let file = file.canonicalize().ok()?;
    let root = file.ancestors().find(|directory| directory.join(NIR_DIRECTORY).is_dir())?;
    Some((root.into(), file.strip_prefix(root).ok()?.into()))
}

/// Runs a rule file under the user's `python3`. Nothing is written into the checkout.
/// `defines` is `.rules` text that gives a meaning to opcodes which foldproof lacks.
pub fn import_file(file: &Path, defines: &str) -> Result<Vec<Imported>, Error> {
    let file = file.canonicalize()?;
    let beside = || file.with_file_name("");
    let nir = place_in_checkout(&file).map_or_else(beside, |(root, _)| root.join(NIR_DIRECTORY));
    import(&["file".as_ref(), file.as_ref(), nir.as_ref()], Some(&nir), defines)
}

/// Whether text is a rule as Mesa writes it, rather than in `.rules` syntax.
pub fn is_tuple(text: &str) -> bool {
    let inner = text.trim_start().strip_prefix('(').map(str::trim_start);
    inner.is_some_and(|inner| inner.starts_with('(') || inner.starts_with("ignore_exact"))
}

/// Reads rules that were pasted from a rule file.
pub fn import_tuple(text: &str, defines: &str) -> Result<Vec<Imported>, Error> {
    import(&["tuple".as_ref(), text.as_ref()], None, defines)
}

fn import(arguments: &[&OsStr], nir: Option<&Path>, defines: &str) -> Result<Vec<Imported>, Error> {
    let defines = Defines::parse(defines).map_err(|errors| {
        let line = |offset: usize| defines[..offset].matches('\n').count() + 1;
        let mut placed = errors
            .iter()
            .map(|error| format!("line {}: {}", line(error.span.start), error.message));
        Error::Defines(placed.join("; "))
    })?;
    let dump = dump(arguments, PYTHON_TIMEOUT)?;
    let dialect = Dialect::detect(nir, &dump);
    Ok(dump.rules.into_iter().map(|rule| translate::translate(rule, &dialect, &defines)).collect())
}

fn dump(arguments: &[&OsStr], timeout: Duration) -> Result<Dump, Error> {
    let (scratch, mut python) = (tempfile::tempdir()?, Command::new("python3"));
    // -B keeps bytecode out of the checkout, and a fixed hash seed keeps the rules in one order.
    python.args(["-B", "-c", include_str!("dump_rules.py")]).env("PYTHONHASHSEED", "0");
    python.args(arguments).current_dir(scratch.path()).stdin(Stdio::null());
    let ended = process::capture(&mut python, timeout).map_err(Error::NoPython)?;
    let ended = ended.ok_or(Error::TimedOut(timeout))?;
    if !ended.status.success() {
        let trace = ended.stderr(u64::MAX)?;
        let mut theirs = trace
            .lines()
            .filter(|line| !line.contains("File \"<string>\"") && !line.starts_with("Traceback"));
        let said = Some(theirs.join("\n")).filter(|said| !said.is_empty());
        return Err(Error::Python(
            said.unwrap_or_else(|| format!("it ended with {}", ended.status)),
        ));
    }
    Ok(serde_json::from_slice(&ended.stdout()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_file_that_hangs_is_stopped() {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("rules.py");
        std::fs::write(&file, "import time\ntime.sleep(600)").unwrap();
        let arguments = ["file".as_ref(), file.as_os_str(), directory.path().as_os_str()];
        assert!(matches!(dump(&arguments, Duration::from_millis(200)), Err(Error::TimedOut(_))));
    }
}
