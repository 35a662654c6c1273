//! The two files, each in its own language.

use crate::files;
use crate::terminal::Diagnostics;
use anyhow::{Context, Result, bail, ensure};
use foldproof_bridge::amd::{self, Code, Interface};
use foldproof_bridge::llvm::{self, Definition, Role};
use foldproof_bridge::{Lifted, Unsupported, align, spirv};
use foldproof_ir::Function;
use foldproof_ir::syntax::Error;
use itertools::Itertools;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Ours,
    Llvm,
    Spirv,
    Assembly,
}

pub struct File {
    pub name: String,
    form: Form,
    bytes: Vec<u8>,
}

pub enum Side<'f> {
    Ours(Function),
    Spirv(Result<Lifted, Unsupported>),
    /// What these two mean depends on the other side.
    Llvm(Definition<'f>),
    Assembly(Code<'f>),
}

fn form(path: &Path) -> Form {
    let forms = [("ll", Form::Llvm), ("spv", Form::Spirv), ("s", Form::Assembly)];
    forms
        .into_iter()
        .find(|(extension, _)| files::has_extension(path, extension))
        .map_or(Form::Ours, |found| found.1)
}

/// Standard input is in the other file's language.
pub fn read([before, after]: [&Path; 2]) -> Result<[File; 2]> {
    ensure!(before != "-" || after != "-", "only one file can be standard input");
    let read = |path: &Path, other| -> Result<File> {
        let (name, bytes) = (path.display().to_string(), files::read(path)?);
        Ok(File { name, form: form(if path == "-" { other } else { path }), bytes })
    };
    let [before, after] = [read(before, after)?, read(after, before)?];
    ensure!(
        before.form == after.form || (before.form, after.form) == (Form::Llvm, Form::Assembly),
        "{} and {} are in different languages; only .ll may be followed by .s",
        before.name,
        after.name
    );
    Ok([before, after])
}

impl File {
    pub fn functions(&self) -> Result<Vec<(String, Side<'_>)>> {
        let name = &self.name;
        let text = || files::as_text(name, &self.bytes);
        let malformed =
            |errors: Vec<_>| Diagnostics::new(name, text().unwrap_or_default(), &errors);
        let functions = match self.form {
            Form::Ours => files::parse_cases(name, text()?)?
                .into_iter()
                .map(|case| (case.function.name.clone(), Side::Ours(case.function)))
                .collect_vec(),
            Form::Llvm => well_spelt(name, text()?)
                .map_err(malformed)?
                .into_iter()
                .map(|found| (found.name.into(), Side::Llvm(found)))
                .collect(),
            Form::Assembly => amd::functions(name, text()?)
                .map_err(malformed)?
                .into_iter()
                .map(|code| (code.name.into(), Side::Assembly(code)))
                .collect(),
            Form::Spirv => {
                let entries = spirv::read(&self.bytes)
                    .with_context(|| format!("{name} is no SPIR-V module"))?;
                let placed = |what| Unsupported(format!("{name}: {what}"));
                entries
                    .into_iter()
                    .map(|(entry, read)| (entry, Side::Spirv(read.map_err(placed))))
                    .collect()
            }
        };
        ensure!(!functions.is_empty(), "{name} has no function");
        match functions.iter().map(|function| &function.0).duplicates().next() {
            Some(doubled) => bail!("{name} has two functions named `{doubled}`"),
            None => Ok(functions),
        }
    }
}

fn well_spelt<'t>(name: &'t str, text: &'t str) -> Result<Vec<Definition<'t>>, Vec<Error>> {
    let definitions = llvm::definitions(name, text)?;
    let errors = definitions.iter().flat_map(|definition| definition.misspellings(text));
    let errors = errors.take(Diagnostics::MOST_SHOWN + 1).collect_vec();
    if errors.is_empty() { Ok(definitions) } else { Err(errors) }
}

/// Both with one signature, and a note on what that rests on. It fails with what is unsupported.
pub fn pair(source: &Side, target: &Side) -> Result<([Function; 2], Option<String>)> {
    let (source, target, is_guess) = match (source, target) {
        (Side::Ours(source), Side::Ours(target)) => {
            return Ok(([source.clone(), target.clone()], None));
        }
        (Side::Spirv(source), Side::Spirv(target)) => (source.clone()?, target.clone()?, false),
        (Side::Llvm(source), Side::Llvm(target)) => {
            source.lift_with(target, true).map(|[a, b]| (a, b, false))?
        }
        (Side::Llvm(source), Side::Assembly(code)) => {
            let (source, signature) = source.lift(Role::Source { takes_poison: false })?;
            (source, code.lift(Interface::Function(&signature))?, false)
        }
        (Side::Assembly(model), Side::Assembly(code)) => {
            (model.lift(Interface::Like(model))?, code.lift(Interface::Like(model))?, true)
        }
        _ => unreachable!("the files' languages go together"),
    };
    let note = is_guess.then(|| {
        format!(
            "Assembly does not say what it returns. Compared, with denormals kept: {}.",
            source.outputs.join(", ")
        )
    });
    Ok((align(source, target)?.map(|side| side.function), note))
}
