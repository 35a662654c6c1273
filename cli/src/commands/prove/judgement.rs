//! What the prover said of one rule, in the form in which it is cached, printed and read back.

use foldproof_ir::Mode;
use foldproof_ir::literal::Datum;
use foldproof_verify::{Counterexample, Diagnosis, Line, Verdict};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Serialize, Deserialize)]
pub struct Judgement {
    /// One of [`Verdict::NAMES`].
    pub verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Shown>,
    #[serde(flatten)]
    pub hints: Option<Hints>,
}

#[derive(Serialize, Deserialize)]
pub struct Hints {
    pub holds_if: Option<Vec<String>>,
    pub holds_if_complete: bool,
    pub cause: String,
}

/// A counterexample. Values are in hexadecimal, with commas between components.
#[derive(Serialize, Deserialize)]
pub struct Shown {
    pub inputs: Map<String, Value>,
    pub mode: String,
    pub source: String,
    pub target: String,
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// `input`, `source` or `target`.
    pub side: String,
    pub expression: String,
    pub value: String,
    pub decimal: String,
    pub first_difference: bool,
}

impl Judgement {
    pub fn new(verdict: &Verdict, diagnosis: Option<Diagnosis>) -> Judgement {
        let first = if let Verdict::Refuted(found) = verdict { Some(&**found) } else { None };
        let best =
            diagnosis.as_ref().and_then(|diagnosis| diagnosis.counterexample.as_deref()).or(first);
        let counterexample = best.map(Shown::of);
        let hints = diagnosis.map(|Diagnosis { holds_if, is_complete, cause, .. }| Hints {
            holds_if: holds_if
                .map(|remedies| remedies.into_iter().map(|remedy| remedy.name().into()).collect()),
            holds_if_complete: is_complete,
            cause: cause.name().into(),
        });
        Judgement {
            verdict: verdict.name().into(),
            reason: verdict.reason(),
            counterexample,
            hints,
        }
    }

    pub fn holds(&self) -> bool {
        self.verdict.starts_with("proved")
    }

    pub fn is_refuted(&self) -> bool {
        self.counterexample.is_some()
    }

    pub fn cause(&self) -> Option<&str> {
        self.hints.as_ref().map(|hints| hints.cause.as_str())
    }
}

fn hex(components: &[Datum]) -> String {
    components.iter().map(|datum| datum.hex()).join(",")
}

impl Shown {
    fn of(found: &Counterexample) -> Shown {
        // An undefined result has its cause in the first undefined step.
        let is_undefined = |line: &Line| line.components.iter().any(|datum| datum.value.is_none());
        let undefined = found
            .target
            .iter()
            .position(is_undefined)
            .filter(|_| found.results()[1][found.component].value.is_none());
        let marked = ("target", undefined.unwrap_or(found.target.len() - 1));
        let sides =
            [("input", &found.inputs), ("source", &found.source), ("target", &found.target)];
        let steps = sides.into_iter().flat_map(|(side, lines)| {
            lines.iter().enumerate().map(move |(index, line)| Step {
                side: side.into(),
                expression: line.label.clone(),
                value: hex(&line.components),
                decimal: line.components.iter().map(|datum| datum.decimal()).join(", "),
                first_difference: (side, index) == marked,
            })
        });

        let mut notes = Vec::new();
        if found.reads_nan_bits {
            notes.push(
                "The bits of a computed NaN are not specified, and this run picks those shown."
                    .into(),
            );
        }
        if !found.inner_rounding.is_empty() {
            let opcodes = found.inner_rounding.iter().join(" and ");
            notes.push(format!(
                "This rests on the rounding inside {opcodes}, \
                 which another implementation may do otherwise."
            ));
        }
        let inputs = found
            .inputs
            .iter()
            .map(|line| (line.label.clone(), hex(&line.components).into()))
            .collect();
        let ([source, target], mode) =
            (found.results().map(hex), Mode::from(found.controls).to_string());
        Shown { inputs, mode, source, target, steps: steps.collect(), notes }
    }
}
