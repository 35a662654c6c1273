//! An earlier JSON result, whose failures do not fail this run.

use crate::results::read;
use anyhow::{Context, Result};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The items of one of the result's lists.
fn read<T: DeserializeOwned>(path: &Path, command: &str, list: &str) -> Result<Vec<T>> {
    let not_a_result =
        || format!("{} is not the output of `{command} --format json`", path.display());
    let mut result = read::json(path, not_a_result)?;
    serde_json::from_value(result.get_mut(list).with_context(not_a_result)?.take())
        .with_context(not_a_result)
}

/// The rules that did not hold, by their content, and whether each copy was refuted.
pub struct Rules(HashMap<Content, Vec<bool>>);

/// A rule's text, and its option condition without spaces.
pub type Content = (String, Option<String>);

pub fn content(rule: &str, condition: Option<&str>) -> Content {
    (rule.into(), condition.map(|condition| condition.split_whitespace().collect()))
}

impl Rules {
    pub fn read(path: &Path) -> Result<Rules> {
        #[derive(Deserialize)]
        struct Earlier {
            rule: String,
            condition: Option<String>,
            verdict: String,
        }
        let earlier = read::<Earlier>(path, "prove", "results")?.into_iter();
        let failing = earlier.filter(|earlier| !earlier.verdict.starts_with("proved"));
        let copies = failing.map(|Earlier { rule, condition, verdict }| {
            (content(&rule, condition.as_deref()), verdict == "refuted")
        });
        Ok(Rules(copies.into_group_map()))
    }

    /// All that it excuses, in a fixed order.
    pub fn sorted(&self) -> Vec<(&Content, &bool)> {
        let copies = self.0.iter().flat_map(|(rule, all)| all.iter().map(move |one| (rule, one)));
        copies.sorted().collect()
    }

    /// Whether a rule that does not hold was at least as bad before. Each earlier copy excuses one.
    pub fn excuses(&mut self, rule: &str, condition: Option<&str>, is_refuted: bool) -> bool {
        let copies = self.0.entry(content(rule, condition)).or_default();
        let fitting =
            copies.iter().enumerate().filter(|(_, was_refuted)| **was_refuted >= is_refuted);
        let mildest = fitting.min_by_key(|(_, was_refuted)| **was_refuted).map(|(index, _)| index);
        mildest.map(|index| copies.swap_remove(index)).is_some()
    }
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Finding {
    identity: Option<String>,
    pass: Option<String>,
    rewrites: Vec<String>,
}

impl Finding {
    /// One that was stored without an identity goes by its pass and the rewrites that it takes.
    pub fn excuses(&self, found: &foldproof_fuzz::Finding) -> bool {
        match &self.identity {
            Some(identity) => *identity == found.identity,
            None => (&self.pass, &self.rewrites) == (&found.case.pass, &found.rewrites),
        }
    }
}

pub fn findings(path: &Path) -> Result<HashSet<Finding>> {
    Ok(read(path, "fuzz", "findings")?.into_iter().collect())
}
