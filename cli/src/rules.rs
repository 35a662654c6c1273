//! Rules from wherever the user keeps them.

use crate::files;
use crate::results::MesaOrigin;
use crate::terminal::Diagnostics;
use anyhow::{Context, Result, bail, ensure};
use foldproof_bridge::mesa;
use foldproof_ir::{Rule, syntax};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A rule and where it is from.
pub struct Entry {
    pub name: String,
    /// In `.rules` syntax.
    pub text: String,
    pub file: String,
    pub line: usize,
    pub mesa: Option<MesaOrigin>,
    pub rule: Result<Rule, Unread>,
}

/// Why an entry has no rule.
pub enum Unread {
    /// It has something that foldproof lacks.
    Unsupported(String),
    /// The entry stands for a whole Mesa rule file, which failed like this.
    FailedFile(String),
}

impl Entry {
    /// The option condition, unless the rule is on for every driver.
    pub fn condition(&self) -> Option<&str> {
        self.mesa.as_ref()?.condition.as_deref()
    }
}

pub fn builtin() -> Result<Vec<Entry>> {
    let files = foldproof_corpus::RULE_FILES.iter().chain(foldproof_corpus::IDENTITY_FILES);
    gather(files.map(|file| from_text(file.path, file.text)))
}

/// The rules at some paths, then those given as text. All errors are reported together.
/// `defines` is for Mesa's rules.
pub fn load(paths: &[PathBuf], inline: &[String], defines: &str) -> Result<Vec<Entry>> {
    let entries = gather(
        paths
            .iter()
            .map(|path| from_selection(path, defines))
            .chain(inline.iter().map(|text| from_argument(text, defines))),
    )?;
    unless_all_failed(entries)
}

/// A file that fails is bad input, unless there are rules to go on with.
fn unless_all_failed(entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let failures = entries.iter().map(|entry| match &entry.rule {
        Err(Unread::FailedFile(why)) => Some(why.as_str()),
        _ => None,
    });
    match failures.collect::<Option<Vec<_>>>() {
        Some(failures) if !failures.is_empty() => bail!("{}", failures.join("\n")),
        _ => Ok(entries),
    }
}

fn gather(results: impl IntoIterator<Item = Result<Vec<Entry>>>) -> Result<Vec<Entry>> {
    Ok(Diagnostics::gather(results)?.into_iter().flatten().collect())
}

fn from_argument(text: &str, defines: &str) -> Result<Vec<Entry>> {
    let entries = match mesa::is_tuple(text) {
        true => from_mesa(
            "-e",
            mesa::import_tuple(text, defines).context("cannot read this as a Mesa rule")?,
        ),
        false => from_text("-e", text)?,
    };
    ensure!(!entries.is_empty(), "-e was given no rule");
    Ok(entries)
}

/// `PATH` or `PATH:LINE`.
fn from_selection(selection: &Path, defines: &str) -> Result<Vec<Entry>> {
    let split =
        selection.to_str().filter(|_| !selection.exists()).and_then(|text| text.rsplit_once(':'));
    let (path, line) = match split.map(|(path, line)| (path, line.parse::<usize>())) {
        Some((path, Ok(line))) => (Path::new(path), Some(line)),
        _ => (selection, None),
    };
    let mut entries =
        if path.is_dir() { from_directory(path, defines)? } else { from_file(path, defines)? };
    if line.is_some() {
        entries = unless_all_failed(entries)?;
    }
    let nearest = entries
        .iter()
        .map(|entry| entry.line)
        .min_by_key(|found| found.abs_diff(line.unwrap_or(0)));
    entries.retain(|entry| line.is_none_or(|line| entry.line == line));
    match (nearest, line) {
        (None, _) => bail!("{} has no rules", path.display()),
        (Some(nearest), Some(line)) if entries.is_empty() => {
            bail!(
                "no rule starts on line {line} of {}; the nearest is on line {nearest}",
                path.display()
            )
        }
        _ => Ok(entries),
    }
}

fn from_directory(directory: &Path, defines: &str) -> Result<Vec<Entry>> {
    let load = |path: &PathBuf| {
        let is_mesa =
            || mesa::is_rule_file(path).with_context(|| format!("cannot read {}", path.display()));
        if files::has_extension(path, "rules") || is_mesa()? {
            from_file(path, defines)
        } else {
            Ok(Vec::new())
        }
    };
    gather(files::files_below(directory)?.par_iter().map(load).collect::<Vec<_>>())
}

fn from_file(path: &Path, defines: &str) -> Result<Vec<Entry>> {
    if !files::has_extension(path, "py") {
        return from_text(&path.display().to_string(), &files::read_text(path)?);
    }
    let shown = mesa::place_in_checkout(path).map_or(path.into(), |(_, relative)| relative);
    let (file, failure) =
        (shown.display().to_string(), format!("cannot import {}", path.display()));
    let why = match mesa::import_file(path, defines) {
        Ok(imported) if imported.is_empty() => "it has no rules".into(),
        Ok(imported) => return Ok(from_mesa(&file, imported)),
        Err(error @ (mesa::Error::Io(_) | mesa::Error::NoPython(_) | mesa::Error::Defines(_))) => {
            return Err(error).context(failure);
        }
        Err(error) => error.to_string(),
    };
    let (name, text) = (file.clone(), format!("; the rules of {file}"));
    let rule = Err(Unread::FailedFile(format!("{failure}: {why}")));
    Ok(vec![Entry { name, text, file, line: 1, mesa: None, rule }])
}

fn from_text(file: &str, text: &str) -> Result<Vec<Entry>> {
    let rules =
        syntax::parse_rules(text).map_err(|errors| Diagnostics::new(file, text, &errors))?;
    let entry = |rule: Rule| Entry {
        name: rule.label(),
        text: rule.to_string(),
        file: file.into(),
        line: rule.line,
        mesa: None,
        rule: Ok(rule),
    };
    Ok(rules.into_iter().map(entry).collect())
}

fn from_mesa(file: &str, imported: Vec<mesa::Imported>) -> Vec<Entry> {
    let entry = |mesa::Imported { pass, index, line, condition, test_status, text, rule }| {
        let name = if pass.is_empty() { text.clone() } else { format!("{pass}[{index}]") };
        let rule =
            rule.map(|rule| Rule { name: Some(name.clone()), ..rule }).map_err(Unread::Unsupported);
        Entry {
            name,
            text,
            file: file.into(),
            line,
            mesa: Some(MesaOrigin { pass, index, condition, test_status }),
            rule,
        }
    };
    imported.into_iter().map(entry).collect()
}

/// The rules of `--rules`, for the algebraic pass. Says on standard error which it cannot use.
pub fn for_pass(path: Option<&Path>) -> Result<Option<std::sync::Arc<[Rule]>>> {
    let Some(path) = path else {
        return Ok(None);
    };
    let mut usable = Vec::new();
    for Entry { name, file, line, rule, .. } in load(&[path.into()], &[], "")? {
        let rule = rule.map_err(|(Unread::Unsupported(why) | Unread::FailedFile(why))| why);
        match rule.and_then(|rule| foldproof_opt::algebraic::obstacle(&rule).map_or(Ok(rule), Err))
        {
            Ok(rule) => usable.push(rule),
            Err(reason) => {
                crate::terminal::warn(&format!("{file}:{line}: {name} is left out: {reason}"))
            }
        }
    }
    ensure!(!usable.is_empty(), "the pass can apply none of the rules in {}", path.display());
    Ok(Some(usable.into()))
}

/// The text of a file that has only `define`s.
pub fn defines(path: &Path) -> Result<String> {
    let text = files::read_text(path)?;
    let rules = from_text(&path.display().to_string(), &text)?;
    ensure!(rules.is_empty(), "{} has rules, but --defines takes only `define`s", path.display());
    Ok(text)
}
