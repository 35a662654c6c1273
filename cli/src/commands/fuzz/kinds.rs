//! What a campaign's results and files have that is particular to a pass, or to a real compiler.

use crate::files;
use crate::results::{self, Agreements, Changes, CompilerRun, Guard, Rewrite};
use crate::terminal::shell;
use anyhow::Result;
use foldproof_fuzz::{Coverage, Exhibit, Finding, RealCompiler, Subject, Tested};
use itertools::Itertools;
use std::path::Path;

pub trait Reported: Tested {
    fn complete(&self, results: results::Campaign, coverage: &Coverage) -> results::Campaign;

    /// Saves what shows a finding without foldproof, beside its case.
    fn export(&self, _: &Finding, _: &Path) -> Result<Option<results::Reproducer>> {
        Ok(None)
    }
}

impl Reported for Subject {
    fn complete(&self, results: results::Campaign, coverage: &Coverage) -> results::Campaign {
        let [rewrites, guards] = self.activity(coverage);
        let rules = self
            .own_rules()
            .map(|rules| rules.iter().map(|rule| format!("{rule:#}")).collect_vec());
        results::Campaign {
            job: results
                .job
                .map(|job| job.option("--drop-guard", self.dropped).digest("rules", rules)),
            pass: Some(self.name.into()),
            rewrites: rewrites.into_iter().map(|(name, fired)| Rewrite { name, fired }).collect(),
            guards: guards.into_iter().map(|(name, refused)| Guard { name, refused }).collect(),
            ..results
        }
    }
}

/// What goes wrong, in a few lines for the top of a file.
fn note(Finding { case, fault, .. }: &Finding, version: &str) -> String {
    let values = |values: &mut dyn Iterator<Item = &foldproof_ir::literal::Datum>| {
        values.map(|datum| format!("{} ({})", datum.hex(), datum.decimal())).join(", ")
    };
    let mut lines =
        vec![format!("{version}: {}", fault.symptom).trim_start_matches([':', ' ']).to_owned()];
    if let Exhibit::Runs(runs) = &fault.evidence {
        let inputs =
            case.inputs.iter().flat_map(|input| input.iter().zip(case.function.input_layout()));
        lines.push(format!(
            "input:    {}",
            inputs.map(|(&value, (_, bits))| foldproof_ir::bits::hex(value, bits)).format(", ")
        ));
        for (label, run) in ["expected:", "compiled:"].into_iter().zip(runs.iter()) {
            lines.push(format!(
                "{label} {}",
                run.outcome
                    .as_ref()
                    .map_or_else(|&why| why.into(), |results| values(&mut results.iter()))
            ));
        }
    }
    lines.iter().map(|line| crate::terminal::escape::visible(line)).join("\n")
}

impl Reported for RealCompiler {
    fn complete(&self, results: results::Campaign, coverage: &Coverage) -> results::Campaign {
        let (request, version) = (&self.compiler.profile().request, self.version());
        let count = |name| coverage.agreements.get(name).copied().unwrap_or(0);
        let changes = coverage.changes.iter().map(|(setting, &[changed, programs])| {
            (setting.clone(), Changes { changed, programs })
        });
        let compiler = CompilerRun {
            target: request.target.clone(),
            exe: request.exe.clone(),
            version: version.into(),
            arguments: request.arguments.clone(),
            compiler_seconds: coverage.compiler_time.as_secs_f64(),
            agreements: Agreements {
                agreed: count("agreed"),
                permitted: count("permitted"),
                unspecified: count("unspecified"),
            },
            unread: coverage.unread.clone(),
            changes: changes.collect(),
        };
        let identity = (version, &request.arguments, request.language.extension());
        results::Campaign {
            job: results.job.map(|job| job.digest("compiler", Some(identity))),
            compiler: Some(compiler.into()),
            ..results
        }
    }

    fn export(&self, finding: &Finding, case: &Path) -> Result<Option<results::Reproducer>> {
        let stem = shell::path(&case.with_extension("").to_string_lossy());
        let reproducer =
            self.compiler.reproducer(&finding.case, &stem, &note(finding, self.version()));
        reproducer.files.iter().try_for_each(|(path, bytes)| files::save(path.as_ref(), bytes))?;
        let command = reproducer.commands.iter().map(shell::words).join(" && ");
        Ok(Some(results::Reproducer {
            shows: RealCompiler::gist(finding),
            files: reproducer.files.into_iter().map(|file| file.0).collect(),
            command,
        }))
    }
}
