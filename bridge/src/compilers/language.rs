//! The forms in which programs go to a compiler and come back.

use super::{Dialect, Failure, Outcome, Product, Setting, Translation};
use crate::lift::{Lifted, Result, Unsupported};
use crate::spirv::Layout;
use crate::{llvm, spirv};
use foldproof_ir::bits::Sizes;
use foldproof_ir::case::Case;
use foldproof_ir::{Control, Controls, Features, Format, Function, syntax};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// What a compiler reads and writes.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub enum Language {
    /// foldproof's own text.
    #[default]
    Ssa,
    /// LLVM IR as text.
    Llvm,
    /// A binary module of compute shaders.
    Spirv,
}

/// The functions of a module, which are named `f0`, `f1` and so on.
pub struct Numbered<T>(FxHashMap<String, Result<T>>);

impl<T> FromIterator<(String, Result<T>)> for Numbered<T> {
    fn from_iter<I: IntoIterator<Item = (String, Result<T>)>>(functions: I) -> Self {
        Numbered(functions.into_iter().collect())
    }
}

impl<T> Numbered<T> {
    pub fn take(&mut self, index: usize) -> Result<T> {
        self.0
            .remove(&format!("f{index}"))
            .unwrap_or_else(|| Err(Unsupported("a function that is not in the module".into())))
    }
}

pub fn functions<'c>(cases: &[&'c Case]) -> Vec<&'c Function> {
    cases.iter().map(|case| &case.function).collect()
}

pub fn argument_keys(case: &Case) -> Vec<String> {
    (0..case.function.parameters.len()).map(llvm::argument_key).collect()
}

pub fn slot_keys(layout: &Layout) -> Vec<String> {
    layout.inputs.iter().map(spirv::Slot::key).collect()
}

pub fn read_llvm(module: &str) -> Result<Numbered<llvm::Definition<'_>>, Failure> {
    let definitions =
        llvm::definitions("", module).map_err(|errors| malformed("LLVM IR", &errors))?;
    Ok(definitions.into_iter().map(|definition| (definition.name.into(), Ok(definition))).collect())
}

pub fn malformed(language: &str, errors: &[syntax::Error]) -> Failure {
    Failure::Crashed(format!("its output is not {language}: {}", errors[0].message))
}

pub fn read_spirv(module: &[u8]) -> Result<Numbered<Lifted>, Failure> {
    spirv::read(module)
        .map(Numbered::from_iter)
        .map_err(|why| Failure::Crashed(format!("its output is no SPIR-V module: {why}")))
}

/// Which widths keep their denormals, which flush them, and which may do either.
pub fn denormals(mode: impl Fn(Format) -> Option<bool>) -> Controls {
    let mut controls = Controls::default();
    for format in Format::ALL {
        controls.set(Control::Flush, format, mode(format) == Some(true));
        controls.set_may_flush(format, mode(format).is_none());
    }
    controls
}

pub fn toward_zero(mut controls: Controls) -> Controls {
    Format::ALL.into_iter().for_each(|format| controls.set(Control::TowardZero, format, true));
    controls
}

impl Language {
    /// In the order in which messages list them.
    pub const ALL: [Language; 3] = [Language::Ssa, Language::Llvm, Language::Spirv];

    /// Of its files, without the dot. It is also its name in options and cases.
    pub fn extension(self) -> &'static str {
        ["ssa", "ll", "spv"][self as usize]
    }

    /// By its extension, in either case.
    pub fn named(extension: &str) -> Option<Language> {
        Language::ALL
            .into_iter()
            .find(|language| language.extension().eq_ignore_ascii_case(extension))
    }

    pub(super) fn dialect(self) -> Option<Dialect> {
        let setting = |(controls, features)| Setting { controls, features, chip: None };
        let open = denormals(|_| None);
        let (is_written, sizes, settings): (fn(_, _) -> _, _, _) = match self {
            Language::Ssa => return None,
            Language::Llvm => {
                let (kept, singles) = (
                    Controls::default(),
                    denormals(|format| (format != Format::F32).then_some(false)),
                );
                (
                    llvm::is_written,
                    Sizes::ALL,
                    [kept, kept, singles, open]
                        .map(|controls| setting((controls, Features::empty())))
                        .into(),
                )
            }
            Language::Spirv => {
                // An optimizer may fold nothing once a mode is declared, so most programs declare none.
                let declared =
                    [open, Controls::default(), denormals(|_| Some(true)), toward_zero(open)];
                let modes = [(open, Features::ANY_ROUNDING); 8]
                    .into_iter()
                    .chain(declared.map(|controls| (controls, Features::empty())));
                let both = modes.flat_map(|(controls, features)| {
                    [(controls, features), (controls, features | Features::FLOAT_CONTROLS2)]
                });
                (
                    spirv::is_written,
                    [1, 16, 32, 64].into_iter().collect(),
                    both.map(setting).collect(),
                )
            }
        };
        Some(Dialect {
            is_written,
            sizes,
            has_branches: true,
            has_loops: self == Language::Llvm,
            max_words: usize::MAX,
            settings,
        })
    }

    /// One module. A text starts with the note.
    pub(super) fn write(self, cases: &[&Case], note: &str) -> Vec<u8> {
        let comment = note.lines().map(|line| format!("; {line}\n")).join("");
        let named = |(index, case): (usize, &&Case)| Function {
            name: format!("f{index}"),
            ..case.function.clone()
        };
        match self {
            Language::Ssa => (comment + &cases.iter().enumerate().map(named).join("\n")).into(),
            Language::Llvm => (comment + &llvm::write(&functions(cases))).into(),
            Language::Spirv => spirv::write(&functions(cases), spirv::Purpose::Read).0,
        }
    }

    /// Has some cases compiled into the same language.
    pub(super) fn translate(
        self,
        cases: &[&Case],
        compile: impl FnOnce(&[u8]) -> Result<Vec<u8>, Failure>,
    ) -> Result<Vec<Outcome>, Failure> {
        let text = |module: &[u8]| String::from_utf8_lossy(module).into_owned();
        let outcomes = match self {
            Language::Ssa => return ours(cases, &text(&compile(&self.write(cases, ""))?)),
            Language::Llvm => {
                let given = llvm::write(&functions(cases));
                let made = text(&compile(given.as_bytes())?);
                let (mut sources, mut targets) = (read_llvm(&given)?, read_llvm(&made)?);
                let outcome = |(index, case): (usize, &&Case)| {
                    let [source, target] =
                        sources.take(index)?.lift_with(&targets.take(index)?, false)?;
                    Translation::between(source, target, &argument_keys(case))
                };
                cases.iter().enumerate().map(outcome).collect()
            }
            Language::Spirv => {
                let (given, layouts) = spirv::write(&functions(cases), spirv::Purpose::Read);
                // A module needs an entry point.
                let made = if layouts.iter().any(Option::is_some) {
                    compile(&given)?
                } else {
                    given.clone()
                };
                let (mut sources, mut targets) = (read_spirv(&given)?, read_spirv(&made)?);
                let outcome = |(index, layout): (usize, &Option<Layout>)| {
                    Translation::between(
                        sources.take(index)?,
                        targets.take(index)?,
                        &layout.as_ref().map(slot_keys).unwrap_or_default(),
                    )
                };
                layouts.iter().enumerate().map(outcome).collect()
            }
        };
        Ok(outcomes)
    }
}

fn ours(cases: &[&Case], text: &str) -> Result<Vec<Outcome>, Failure> {
    let malformed = |errors: Vec<syntax::Error>| {
        Failure::Crashed(format!("its output is malformed\n{}", errors[0].message))
    };
    let read = syntax::parse_cases(text).map_err(malformed)?.into_iter();
    let mut targets: Numbered<_> =
        read.map(|Case { function, .. }| (function.name.clone(), Ok(function))).collect();
    let outcome = |(index, Case { function: source, .. }): (usize, &Case)| {
        let target = targets.take(index)?;
        source.interface_difference(&target).map(Unsupported).map_or(Ok(()), Err)?;
        let origins = (0..source.input_layout().count()).map(Some).collect();
        Ok(Translation { source: source.clone(), product: Product::Program(target), origins })
    };
    Ok(cases.iter().copied().enumerate().map(outcome).collect())
}
