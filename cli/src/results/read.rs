//! Saved results, of this release or an earlier one.

use super::{JSON_FORMAT, Results};
use crate::files;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;

/// Each takes memory. The results for all of Mesa have some 60,000.
const MAX_PARTS: usize = 2_000_000;

/// A field that only one kind of result has, for the files that do not state their kind.
const KINDS: [(&str, &str); 4] =
    [("prove", "check"), ("results", "prove"), ("findings", "fuzz"), ("cases", "replay")];

/// The JSON in a file, if this release knows its format. `wrong` is the complaint about any other
/// kind of file.
pub fn json(path: &Path, wrong: impl Fn() -> String) -> Result<Value> {
    let text = files::read_text(path)?;
    ensure!(!text.trim().is_empty(), "{} is empty; did its run finish?", path.display());
    let parts = text.bytes().filter(|byte| b",[{".contains(byte)).count();
    ensure!(parts <= MAX_PARTS, "{} has over {MAX_PARTS} commas and brackets", path.display());
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(&wrong)?;
    let format = json["format"]
        .as_u64()
        .context("it has no whole number as its `format`")
        .with_context(&wrong)?;
    ensure!(
        format <= JSON_FORMAT.into(),
        "{} has format {format}; this foldproof reads up to {JSON_FORMAT}",
        path.display()
    );
    Ok(json)
}

impl Results {
    pub fn read(path: &Path) -> Result<Results> {
        let wrong =
            || format!("{} is not the JSON of prove, tv, fuzz, replay or check", path.display());
        let mut json = json(path, wrong)?;
        if json["kind"].is_null() {
            let known = KINDS.iter().find(|(field, _)| !json[field].is_null());
            json["kind"] = known.with_context(wrong)?.1.into();
        }
        serde_json::from_value(json).with_context(wrong)
    }
}
