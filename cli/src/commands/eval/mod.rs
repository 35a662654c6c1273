//! `eval`: a table of opcode results against the interpreter.

mod table;

use super::Report;
use crate::results::Status;
use crate::terminal::{BAD, Diagnostics, styled};
use crate::{args, files};
use anyhow::{Result, ensure};
use foldproof_interp::{Evaluator, LANES, Lanes, Operation};
use itertools::Itertools;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use table::{Line, Vector};

/// More differences than this are but not listed.
const MOST_LISTED: usize = 100;

#[derive(Default)]
struct Tally {
    agreed: usize,
    /// The line's number and text, and the interpreter's result.
    differed: Vec<(usize, String, String)>,
    /// Lines by opcode.
    undefined: BTreeMap<String, usize>,
    unsupported: BTreeMap<String, usize>,
}

pub fn run(args: &args::Eval, out: &mut dyn Write) -> Result<Status> {
    let (name, text) = (args.file.display().to_string(), files::read_text(&args.file)?);
    let lines = table::parse(&text).map_err(|errors| Diagnostics::new(&name, &text, &errors))?;
    ensure!(!lines.is_empty(), "{name} has no lines to check");

    let (mut tally, mut vectors) = (Tally::default(), Vec::new());
    for line in lines {
        match line {
            Line::Vector(vector) => vectors.push(vector),
            Line::Unsupported(opcode) => *tally.unsupported.entry(opcode.into()).or_default() += 1,
        }
    }
    let mut evaluator = Evaluator::default();
    for (_, group) in vectors.into_iter().into_group_map_by(|vector| vector.operation) {
        group.chunks(LANES).for_each(|block| tally.judge(block, &mut evaluator));
    }
    tally.differed.sort();
    tally.print(&args.output, out)
}

impl Tally {
    /// Judges up to a block of lines that share an operation.
    fn judge(&mut self, block: &[Vector], evaluator: &mut Evaluator) {
        let operation @ Operation { opcode, size, .. } = block[0].operation;
        let column = |values: &dyn Fn(&Vector) -> u64| {
            Lanes::from_fn(|lane| block.get(lane).map_or(0, values))
        };
        let operands =
            (0..block[0].sources.len()).map(|i| column(&|vector| vector.sources[i])).collect_vec();
        let mut results = Vec::new();
        evaluator.evaluate(operation, &operands, false, &mut results);

        let (mut undefined, mut agrees) = (0, !0);
        for (i, result) in results.iter().enumerate() {
            undefined |= result.undefined;
            agrees &= evaluator.matching(
                result,
                &column(&|vector| vector.expected[i]),
                opcode.output.bits_at(size),
            );
        }
        // Bits that come from a computed NaN cannot be told wrong.
        undefined |= !agrees & results.iter().fold(0, |opaque, result| opaque | result.opaque);
        for (lane, vector) in block.iter().enumerate() {
            if undefined >> lane & 1 == 1 {
                *self.undefined.entry(opcode.to_string()).or_default() += 1;
            } else if agrees >> lane & 1 == 1 {
                self.agreed += 1;
            } else {
                let found =
                    results.iter().map(|result| format!("{:x}", result.bits[lane])).join(",");
                self.differed.push((vector.line, vector.text.into(), found));
            }
        }
    }
}

impl Report for Tally {
    fn status(&self) -> Status {
        match (self.differed.is_empty(), self.unsupported.is_empty()) {
            (false, _) => Status::Refuted,
            (true, false) => Status::Undecided,
            (true, true) => Status::Holds,
        }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (line, written, found) in self.differed.iter().take(MOST_LISTED) {
            text += &format!(
                "{}  line {line}: {written}, but the interpreter gives {found}\n",
                styled(BAD, "differs")
            );
        }
        for (kind, opcodes) in [("undefined", &self.undefined), ("unsupported", &self.unsupported)]
        {
            if !opcodes.is_empty() {
                text += &format!(
                    "{kind}: {}\n",
                    opcodes.iter().map(|(opcode, lines)| format!("{opcode} ({lines})")).join(", ")
                );
            }
        }
        let [undefined, unsupported] =
            [&self.undefined, &self.unsupported].map(|lines| lines.values().sum::<usize>());
        text + &format!(
            "{} agreed, {} differed, {undefined} undefined, {unsupported} unsupported\n",
            self.agreed,
            self.differed.len()
        )
    }

    fn json(&self) -> Value {
        let differences = self.differed.iter().take(MOST_LISTED);
        json!({
            "agreed": self.agreed,
            "differed": self.differed.len(),
            "undefined": self.undefined.values().sum::<usize>(),
            "unsupported": self.unsupported.values().sum::<usize>(),
            "undefined_by_opcode": self.undefined,
            "unsupported_by_opcode": self.unsupported,
            "differences": differences.map(|(line, text, found)| json!({
                "line": line,
                "text": text,
                "found": found,
            })).collect_vec(),
        })
    }
}
