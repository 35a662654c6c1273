//! One failing input, with every value that the two sides compute from it.

use foldproof_ir::literal::Datum;
use foldproof_ir::{Base, Function, Mode};
use foldproof_verify::Line;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Of a rule, or of two programs. Values are in hexadecimal, with commas between components.
#[derive(Serialize, Deserialize)]
pub struct Counterexample {
    pub inputs: Map<String, Value>,
    pub mode: String,
    pub source: String,
    pub target: String,
    /// The inputs, then the source's steps, then the target's. Each side ends with its result.
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
    /// The programs; a rule has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listings: Option<Listings>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// `input`, `source` or `target`.
    pub side: String,
    pub expression: String,
    pub value: String,
    pub decimal: String,
    pub first_difference: bool,
    /// For a step of the target, the index of the source's step that stands for the same value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterpart: Option<usize>,
}

/// Two programs in `.ssa` syntax.
#[derive(Serialize, Deserialize)]
pub struct Listings {
    pub before: String,
    /// Unless the pass gave none.
    pub after: Option<String>,
}

impl Listings {
    pub fn of([before, after]: [&Function; 2]) -> Listings {
        Listings { before: before.to_string(), after: Some(after.to_string()) }
    }

    pub fn labelled(&self) -> impl Iterator<Item = (&'static str, &String)> {
        [("before", &self.before)].into_iter().chain(self.after.iter().map(|text| ("after", text)))
    }
}

pub(super) fn hex(components: &[Datum]) -> String {
    components.iter().map(|datum| datum.hex()).join(",")
}

impl Step {
    pub(super) fn new(side: &str, expression: impl Into<String>, components: &[Datum]) -> Step {
        Step {
            side: side.into(),
            expression: expression.into(),
            value: hex(components),
            decimal: components.iter().map(|datum| datum.decimal()).join(", "),
            first_difference: false,
            counterpart: None,
        }
    }

    /// The components, read back: the digits give the size, and the decimal the kind of number.
    /// `None` stands for an undefined one.
    pub fn components(&self) -> Vec<Option<Datum>> {
        let read = |(hex, decimal): (&str, &str)| {
            let digits = hex.strip_prefix("0x").filter(|digits| digits.len() <= 16)?;
            let value = Some(u64::from_str_radix(digits, 16).ok()?);
            let bits = if digits.len() == 1 { 1 } else { 4 * digits.len() as u8 };
            let base = match decimal.trim().parse::<i128>() {
                _ if bits == 1 => Base::Bool,
                Ok(number) if number < 0 => Base::Int,
                Ok(_) => Base::Uint,
                Err(_) => Base::Float,
            };
            Some(Datum { value, bits, base })
        };
        self.value.split(',').zip(self.decimal.split(',')).map(read).collect()
    }
}

impl Counterexample {
    pub fn of_rule(found: &foldproof_verify::Counterexample) -> Counterexample {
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
                first_difference: (side, index) == marked,
                ..Step::new(side, &line.label, &line.components)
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
        let steps = steps.collect();
        Counterexample { inputs, mode, source, target, steps, notes, listings: None }
    }

    pub fn mode(&self) -> Mode {
        let mut mode = Mode::default();
        self.mode.split(',').for_each(|word| _ = mode.apply_word(word));
        mode
    }

    pub fn side(&self, side: &'static str) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.side == side)
    }

    /// The source's step and the target's at the first difference; or else their results.
    pub fn difference(&self) -> Option<[&Step; 2]> {
        let marked = self.steps.iter().find(|step| step.first_difference);
        let paired = marked.and_then(|step| Some([self.steps.get(step.counterpart?)?, step]));
        paired.or_else(|| Some([self.side("source").last()?, self.side("target").last()?]))
    }

    /// What the source and the target are called.
    pub fn side_names(&self) -> [&'static str; 2] {
        if self.listings.is_some() { ["before", "after"] } else { ["source", "target"] }
    }
}
