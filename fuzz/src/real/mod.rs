//! A real compiler under test.

mod examiner;
mod identity;
mod judge;
mod reduction;
mod slices;

use crate::campaign::{Examined, Tested};
use crate::finding::Finding;
use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Coverage, Fault};
use crate::subject::Subject;
use examiner::{Checked, Examiner};
use foldproof_bridge::compilers::{Compiler, Language, Request};
use foldproof_ir::Words;
use foldproof_ir::case::Case;
use foldproof_verify::Bounds;
use identity::identity;
use itertools::Itertools;
use std::sync::Arc;
use std::time::Duration;

/// An outside compiler, as a campaign tests it.
#[derive(Clone)]
pub struct RealCompiler {
    /// What translates the programs. All threads share it.
    pub compiler: Arc<dyn Compiler>,
    /// How long it may take over one small program.
    pub patience: Duration,
}

/// The compiler that a case names, if it names a target.
pub fn request_of(case: &Case) -> Option<Request> {
    let (exe, arguments) =
        (case.compiler.first().cloned(), case.compiler.iter().skip(1).cloned().collect());
    let language = case.language.as_deref().and_then(Language::named).unwrap_or_default();
    Some(Request {
        target: case.target.clone()?,
        exe: exe.filter(|exe| !exe.is_empty()),
        arguments,
        language,
    })
}

/// Such as `may-flush,nsz float-controls2`.
fn setting_name(Case { function, chip, .. }: &Case) -> String {
    let preserves = function
        .mode
        .unpreserved
        .iter()
        .all(|licences| licences.is_empty())
        .then(|| "preserving".into());
    let controls = foldproof_ir::Mode::from(function.mode.controls).to_string();
    [controls]
        .into_iter()
        .chain(function.features.words())
        .chain(preserves)
        .chain(chip.clone())
        .join(" ")
}

impl RealCompiler {
    fn examiner(&self, validation: Option<Bounds>) -> Examiner<'_> {
        Examiner::new(&*self.compiler, self.patience, validation)
    }

    /// Fails with what kept the case from being judged.
    pub fn replay(&self, case: &Case) -> Checked {
        self.examiner(None).check(std::slice::from_ref(case)).remove(0)
    }

    /// What a reduced finding shows. It may be less than the slice that it is named after.
    pub fn gist(finding: &Finding) -> String {
        identity(&finding.case, &finding.fault)
    }

    /// Reduces a failing case.
    pub fn minimize(&self, case: &Case, fault: &Fault) -> Case {
        let mut examiner = self.examiner(None);
        let mut narrowed = examiner.narrow(vec![(case.clone(), fault.clone())]);
        examiner.reduce(&mut narrowed, &|| false);
        Case { origin: case.origin.clone(), ..self.labelled(narrowed.remove(0).0) }
    }

    /// With the lines that say what it tests.
    fn labelled(&self, case: Case) -> Case {
        let Request { target, exe, arguments, language } = self.compiler.profile().request.clone();
        let exe = exe.or_else(|| arguments.first().map(|_| String::new()));
        let language = (language != Language::default()).then(|| language.extension().into());
        Case {
            target: Some(target),
            compiler: exe.into_iter().chain(arguments).collect(),
            language,
            pass: None,
            ..case
        }
    }
}

impl Tested for RealCompiler {
    const OPTION: &str = "--target";

    fn name(&self) -> &str {
        &self.compiler.profile().request.target
    }

    fn version(&self) -> &str {
        &self.compiler.profile().version
    }

    /// It plants what our own passes look for.
    fn generator(&self, scope: Scope, limits: Limits) -> Generator {
        let shapes = Subject::pipeline().passes().iter().map(|pass| pass.shapes()).collect();
        Generator::new(shapes, scope, limits).within(self.compiler.profile().dialect.clone())
    }

    fn batch(&self) -> usize {
        self.compiler.profile().batch
    }

    fn examiner(&self, validation: Option<Bounds>) -> impl FnMut(Vec<Case>) -> Examined {
        let (mut examiner, mut narrower) = (self.examiner(validation), self.examiner(None));
        move |cases| {
            let mut coverage = Coverage::default();
            let checked =
                examiner.examine(&cases, &mut coverage).into_iter().zip(cases).enumerate();
            let (indices, failures): (Vec<_>, _) = checked
                .filter_map(|(index, (fault, case))| Some((index, (case, fault.ok()??))))
                .unzip();
            let findings = narrower.narrow(failures).into_iter().map(|(case, fault)| {
                let identity = format!("{}: {}", self.name(), identity(&case, &fault));
                Finding::new(identity, self.labelled(case), fault)
            });
            Examined { findings: indices.into_iter().zip(findings).collect(), coverage }
        }
    }

    fn reduced(&self, finding: Finding, gives_up: &dyn Fn() -> bool) -> Finding {
        let mut failures = [(finding.case, finding.fault)];
        self.examiner(None).reduce(&mut failures, gives_up);
        let [(case, fault)] = failures;
        Finding { case, fault, ..finding }
    }
}
