//! `passes`.

use super::Report;
use crate::args;
use crate::results::Status;
use crate::terminal::{BOLD, styled};
use anyhow::Result;
use foldproof_fuzz::{PIPELINE, Subject};
use foldproof_opt::Pass;
use itertools::Itertools;
use serde_json::{Value, json};
use std::io::Write;

struct Listing(Vec<(&'static str, Box<dyn Pass>)>);

pub fn run(output: &args::PlainOutput, out: &mut dyn Write) -> Result<Status> {
    let passes = Subject::built_in().map(|subject| (subject.name, subject.passes().remove(0)));
    Listing(passes.collect()).print(output, out)
}

impl Report for Listing {
    fn status(&self) -> Status {
        Status::Holds
    }

    fn text(&self) -> String {
        let describe = |(name, pass): &(_, Box<dyn Pass>)| {
            let width = pass.guards().iter().map(|guard| guard.name.len()).max().unwrap_or(0);
            let guards = pass.guards().iter().map(|guard| {
                let effect = if guard.changes_values { "" } else { " (no effect on values)" };
                format!("    {:width$}  {}{effect}\n", guard.name, guard.demands)
            });
            let rewrites = pass.rewrites().into_iter().map(|rewrite| format!("    {rewrite}\n"));
            format!(
                "{}\n  rewrites\n{}  guards\n{}",
                styled(BOLD, name),
                rewrites.format(""),
                guards.format("")
            )
        };
        let pipeline = format!("{}\n  all of these, in this order\n", styled(BOLD, PIPELINE));
        self.0.iter().map(describe).chain([pipeline]).join("\n")
    }

    fn json(&self) -> Value {
        let passes = self.0.iter().map(|(name, pass)| {
            let guards = pass.guards().iter().map(|guard| {
                json!({
                    "name": guard.name,
                    "changes_values": guard.changes_values,
                    "demands": guard.demands,
                })
            });
            json!({ "name": name, "rewrites": pass.rewrites(), "guards": guards.collect_vec() })
        });
        json!({ "passes": passes.collect_vec() })
    }
}
