//! LLVM's AMDGPU back end.

use super::language::{Numbered, argument_keys, functions, malformed, read_llvm};
use super::optimizer::llvm_tool;
use super::tool::{Tool, words};
use super::{
    Compiler, Dialect, Failure, Language, Outcome, Profile, Reproducer, Request, Setting,
    Translation, probe,
};
use crate::amd::{self, Interface};
use crate::llvm;
use foldproof_ir::case::Case;
use std::time::Duration;

const CHIPS: [&str; 4] = ["gfx900", "gfx906", "gfx1030", "gfx1100"];
/// A call has 32 registers, and one more statement must fit.
const MAX_WORDS: usize = 20;

struct Llc {
    tool: Tool,
    profile: Profile,
}

fn has_option(request: &Request, name: &str) -> bool {
    request
        .arguments
        .iter()
        .any(|argument| argument.trim_start_matches('-').split('=').next() == Some(name))
}

pub fn open(mut request: Request) -> Result<Box<dyn Compiler>, String> {
    let is_aimed = has_option(&request, "mtriple") || has_option(&request, "march");
    let tool = llvm_tool(&mut request, "llc")?
        .with((!is_aimed).then(|| "-mtriple=amdgcn".into()))
        .with(request.arguments.clone());
    let whole = Language::Llvm.dialect().expect("LLVM IR is not our own language");
    let is_written = |opcode, size| llvm::is_written(opcode, size) && amd::is_exact(opcode);
    let dialect = Dialect {
        is_written,
        has_branches: false,
        has_loops: false,
        max_words: MAX_WORDS,
        ..whole
    };
    let profile =
        Profile { version: tool.version(), dialect: None, batch: 512, translates: true, request };
    let mut llc = Llc { tool, profile };

    let mut settings = dialect.settings.clone();
    if !has_option(&llc.profile.request, "mcpu") {
        // For a chip that it does not know, it warns and makes code for none.
        let is_known = |chip: &String| {
            probe(&llc, &Setting { chip: Some(chip.clone()), ..Setting::default() }).is_ok()
        };
        let chips: Vec<_> =
            words(CHIPS).into_iter().filter(|chip| chip == CHIPS[0] || is_known(chip)).collect();
        settings = Setting::on_chips(&settings, &chips);
    }
    llc.profile.dialect = Some(Dialect { settings, ..dialect });
    Ok(Box::new(llc))
}

impl Llc {
    fn for_chip(&self, case: &Case) -> Tool {
        let chip = case.chip.as_deref().unwrap_or(CHIPS[0]);
        self.tool
            .with((!has_option(&self.profile.request, "mcpu")).then(|| format!("-mcpu={chip}")))
    }
}

impl Compiler for Llc {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn run(&self, cases: &[&Case], timeout: Duration) -> Result<Vec<Outcome>, Failure> {
        let given = llvm::write(&functions(cases));
        let assembly = self.for_chip(cases[0]).run(given.as_bytes(), timeout)?;
        let assembly = String::from_utf8_lossy(&assembly);
        let mut sources = read_llvm(&given)?;
        let mut targets: Numbered<_> = amd::functions("", &assembly)
            .map_err(|errors| malformed("assembly", &errors))?
            .into_iter()
            .map(|code| (code.name.into(), Ok(code)))
            .collect();
        let outcome = |(index, case): (usize, &&Case)| {
            let (source, signature) =
                sources.take(index)?.lift(llvm::Role::Source { takes_poison: false })?;
            Translation::between(
                source,
                targets.take(index)?.lift(Interface::Function(&signature))?,
                &argument_keys(case),
            )
        };
        Ok(cases.iter().enumerate().map(outcome).collect())
    }

    fn reproducer(&self, case: &Case, stem: &str, note: &str) -> Reproducer {
        let path = format!("{stem}.ll");
        let command = self.for_chip(case).with(words([&path, "-o", "-"])).words();
        Reproducer {
            files: vec![(path, Language::Llvm.write(&[case], note))],
            commands: vec![command],
        }
    }
}
