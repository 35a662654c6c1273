//! An earlier JSON result, whose failures do not fail this run.

use crate::commands::JSON_FORMAT;
use crate::files;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The items of one of the result's lists.
fn read<T: DeserializeOwned>(path: &Path, command: &str, list: &str) -> Result<Vec<T>> {
    let text = files::read_text(path)?;
    let not_a_result =
        || format!("{} is not the output of `{command} --format json`", path.display());
    let mut result: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(not_a_result)?;
    let format = result["format"].as_u64().with_context(not_a_result)?;
    ensure!(
        format <= JSON_FORMAT.into(),
        "{} has format {format}; this foldproof reads up to {JSON_FORMAT}",
        path.display()
    );
    serde_json::from_value(result.get_mut(list).with_context(not_a_result)?.take())
        .with_context(not_a_result)
}

/// The rules that did not hold, by their text and option condition, and whether each was refuted.
#[derive(Default)]
pub struct Rules(HashMap<(String, Option<String>), bool>);

impl Rules {
    pub fn read(path: &Path) -> Result<Rules> {
        #[derive(Deserialize)]
        struct Earlier {
            rule: String,
            condition: Option<String>,
            verdict: String,
        }
        let mut failing = HashMap::new();
        for Earlier { rule, condition, verdict } in read(path, "prove", "results")? {
            if !verdict.starts_with("proved") {
                *failing.entry((rule, condition)).or_default() |= verdict == "refuted";
            }
        }
        Ok(Rules(failing))
    }

    /// Whether a rule that does not hold was at least as bad before.
    pub fn knows(&self, rule: &str, condition: Option<&str>, is_refuted: bool) -> bool {
        self.0
            .get(&(rule.into(), condition.map(String::from)))
            .is_some_and(|&was_refuted| was_refuted || !is_refuted)
    }
}

/// A campaign's finding, by its pass and the rewrites that it takes.
#[derive(Deserialize, PartialEq, Eq, Hash)]
pub struct Finding {
    pub pass: Option<String>,
    pub rewrites: Vec<String>,
}

pub fn findings(path: &Path) -> Result<HashSet<Finding>> {
    Ok(read(path, "fuzz", "findings")?.into_iter().collect())
}
