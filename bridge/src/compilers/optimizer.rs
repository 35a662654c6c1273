//! Compilers that give a program back in the language that they were given.

use super::tool::{INPUT, OUTPUT, Tool, words};
use super::{Compiler, Failure, Language, Outcome, Profile, Reproducer, Request, Setting, probe};
use foldproof_ir::Features;
use foldproof_ir::case::Case;
use std::time::Duration;

struct Optimizer {
    tool: Tool,
    language: Language,
    profile: Profile,
    by_hand: ByHand,
}

/// From the tool's words, the commands that compile one file into another and show the result.
type ByHand = fn(Vec<String>, &str, &str) -> Vec<Vec<String>>;

/// The user's arguments, or else the usual ones.
fn arguments(request: &Request, usual: &str) -> Vec<String> {
    if request.arguments.is_empty() { words([usual]) } else { request.arguments.clone() }
}

pub fn llvm_tool(request: &mut Request, name: &str) -> Result<Tool, String> {
    let tool = Tool::find(request, name, "Debian's llvm or llvm-22")?;
    Ok(Tool { environment: vec![("LLVM_DISABLE_SYMBOLIZATION", "1".into())], ..tool })
}

pub fn llvm(mut request: Request) -> Result<Box<dyn Compiler>, String> {
    let tool = llvm_tool(&mut request, "opt")?.with(arguments(&request, "-O2")).with(words(["-S"]));
    let by_hand: ByHand = |command, given, _| vec![[command, words([given])].concat()];
    Ok(Optimizer::boxed(tool.version(), tool, Language::Llvm, request, by_hand))
}

pub fn spirv(mut request: Request) -> Result<Box<dyn Compiler>, String> {
    let tool = Tool::find(&mut request, "spirv-opt", "Debian's spirv-tools")?
        .with(words(["--target-env=vulkan1.2"]));
    const PIPED: [&str; 3] = ["-", "-o", "-"];
    let tool = tool.with(arguments(&request, "-O")).with(words(PIPED));
    let by_hand: ByHand = |mut command, given, made| {
        command.splice(command.len() - PIPED.len().., words([given, "-o", made]));
        vec![command, words(["spirv-dis", made])]
    };
    Ok(Optimizer::boxed(tool.version(), tool, Language::Spirv, request, by_hand))
}

pub fn command(mut request: Request) -> Result<Box<dyn Compiler>, String> {
    request.exe.as_ref().ok_or("--target command needs --exe, to name your compiler")?;
    let tool = Tool::find(&mut request, "", "it")?.with(request.arguments.clone());
    let by_hand: ByHand = |command, given, made| {
        let is_piped = !command.iter().any(|word| word.contains(INPUT));
        let feeder =
            if is_piped { words(["sh", "-c", r#""$@" < "$0""#, given]) } else { Vec::new() };
        let filled = command.iter().map(|word| word.replace(INPUT, given).replace(OUTPUT, made));
        vec![feeder.into_iter().chain(filled).collect()]
    };
    Ok(Optimizer::boxed(String::new(), tool, request.language, request, by_hand))
}

impl Optimizer {
    fn boxed(
        version: String,
        tool: Tool,
        language: Language,
        request: Request,
        by_hand: ByHand,
    ) -> Box<dyn Compiler> {
        let profile =
            Profile { request, version, dialect: language.dialect(), batch: 512, translates: true };
        let mut optimizer = Optimizer {
            tool: Tool { extension: language.extension(), ..tool },
            language,
            profile,
            by_hand,
        };
        let is_newer = |setting: &Setting| setting.features.contains(Features::FLOAT_CONTROLS2);
        let mut settings = optimizer.profile.dialect.iter().flat_map(|dialect| &dialect.settings);
        let newer = settings.find(|setting| is_newer(setting));
        if newer.is_some_and(|setting| probe(&optimizer, setting).is_err())
            && let Some(dialect) = &mut optimizer.profile.dialect
        {
            dialect.settings.retain(|setting| !is_newer(setting));
        }
        Box::new(optimizer)
    }
}

impl Compiler for Optimizer {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    /// A capability that one entry point needs changes how `spirv-opt` treats the whole module.
    fn group(&self, Case { function, .. }: &Case) -> String {
        let needs = (
            function.mode.controls,
            function.features,
            function.mode.unpreserved.map(|licences| licences.is_empty()),
        );
        if self.language == Language::Spirv { format!("{needs:?}") } else { String::new() }
    }

    fn run(&self, cases: &[&Case], timeout: Duration) -> Result<Vec<Outcome>, Failure> {
        self.language.translate(cases, |module| self.tool.run(module, timeout))
    }

    fn reproducer(&self, case: &Case, stem: &str, note: &str) -> Reproducer {
        let [given, made] =
            ["", ".out"].map(|infix| format!("{stem}{infix}.{}", self.language.extension()));
        let commands = (self.by_hand)(self.tool.words(), &given, &made);
        // A case is a module of our own language already.
        let file =
            (self.language != Language::Ssa).then(|| (given, self.language.write(&[case], note)));
        Reproducer { files: file.into_iter().collect(), commands }
    }
}
