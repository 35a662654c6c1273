//! Opens the real compiler that the options or a case name.
//!
//! A case may come from anyone, and a command line in it could do anything. So it is run only if this
//! user has given that very one before, of which the cache keeps a record.

use crate::args::Compiler;
use crate::terminal::shell;
use anyhow::{Context, Result, anyhow, ensure};
use foldproof_bridge::compilers::{self, Request};
use foldproof_fuzz::{RealCompiler, request_of};
use foldproof_ir::case::Case;
use std::path::{Path, PathBuf};
use std::time::Duration;

fn record(Request { target, exe, arguments, .. }: &Request) -> Option<PathBuf> {
    let hash = blake3::hash(&serde_json::to_vec(&(target, exe, arguments)).ok()?);
    Some(dirs::cache_dir()?.join("foldproof/compilers").join(hash.to_string()))
}

fn open(request: Request, patience: Duration) -> Result<RealCompiler> {
    let compiler = compilers::open(request).map_err(|message| anyhow!(message))?;
    // Without the record, a replay only asks for the options again.
    if let Some(path) = record(&compiler.profile().request) {
        _ = path.parent().map(std::fs::create_dir_all).map(|_| std::fs::write(&path, ""));
    }
    Ok(RealCompiler { compiler: compiler.into(), patience })
}

/// What the options change about a request.
fn amended(request: Request, options: &Compiler) -> Result<Request> {
    let is_path = |exe: &str| {
        exe.contains('/') || Path::new(exe).extension().is_some_and(|extension| extension == "json")
    };
    let exe = match options.exe.as_deref() {
        Some(exe) if is_path(exe) => Some(std::path::absolute(exe)?.to_string_lossy().into()),
        exe => exe.map(String::from).or(request.exe),
    };
    let arguments =
        if options.arguments.is_empty() { request.arguments } else { options.arguments.clone() };
    ensure!(
        options.language.is_none() || request.target == "command",
        "--language is for --target command"
    );
    Ok(Request {
        exe,
        arguments,
        language: options.language.unwrap_or(request.language),
        ..request
    })
}

pub fn named(target: &str, options: &Compiler, patience: Duration) -> Result<RealCompiler> {
    open(amended(Request { target: target.into(), ..Request::default() }, options)?, patience)
}

/// Those that some cases have needed so far.
#[derive(Default)]
pub struct Compilers(Vec<(Request, RealCompiler)>);

impl Compilers {
    /// `None` for a case that tests a pass.
    pub fn of(
        &mut self,
        file: &str,
        case: &Case,
        options: &Compiler,
    ) -> Result<Option<RealCompiler>> {
        let other = options.target.clone().filter(|target| Some(target) != case.target.as_ref());
        let stored = other
            .map(|target| Request { target, ..Request::default() })
            .or_else(|| request_of(case));
        let Some(stored) = stored else { return Ok(None) };
        let is_given = (options.exe.is_some() || stored.has_usual_program())
            && (!options.arguments.is_empty() || stored.arguments.is_empty());
        if !is_given && !record(&stored).is_some_and(|path| path.exists()) {
            let words = stored
                .exe
                .iter()
                .map(|exe| format!("--exe={exe}"))
                .chain(stored.arguments.first().map(|_| "--".into()));
            let words = shell::words(words.chain(stored.arguments.clone()));
            return Err(anyhow!(
                "{file} names a command that you have not run with foldproof; to run it, add {words}"
            ));
        }
        let request = amended(stored, options)?;
        if let Some((_, known)) = self.0.iter().find(|known| known.0 == request) {
            return Ok(Some(known.clone()));
        }
        let compiler = open(request.clone(), foldproof_fuzz::PATIENCE)
            .with_context(|| format!("cannot replay {file}"))?;
        self.0.push((request, compiler.clone()));
        Ok(Some(compiler))
    }
}
