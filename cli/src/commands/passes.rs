//! `passes`.

use super::Report;
use crate::render::{BOLD, styled};
use crate::{Status, args};
use anyhow::{Result, anyhow};
use foldproof_fuzz::{PASSES, Subject};
use foldproof_opt::Pass;
use itertools::Itertools;
use serde_json::{Value, json};
use std::io::Write;

struct Listing(Vec<(&'static str, Box<dyn Pass>)>);

pub fn run(output: &args::Output, out: &mut dyn Write) -> Result<Status> {
    let passes = PASSES.into_iter().map(|name| Ok((name, Subject::new(name, None)?.instantiate())));
    Listing(passes.try_collect().map_err(|message: String| anyhow!(message))?).print(output, out)
}

impl Report for Listing {
    fn status(&self) -> Status {
        Status::Holds
    }

    fn text(&self) -> String {
        let describe = |(name, pass): &(_, Box<dyn Pass>)| {
            let width = pass.guards().iter().map(|guard| guard.name.len()).max().unwrap_or(0);
            let guards = pass.guards().iter().map(|guard| {
                let effect = if guard.changes_values { "" } else { " (cannot change a value)" };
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
        self.0.iter().map(describe).join("\n")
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
