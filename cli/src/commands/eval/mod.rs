//! `eval`: a table of opcode results against the interpreter.

mod table;

use super::Report;
use crate::results::Status;
use crate::terminal::escape::visible;
use crate::terminal::{BAD, Diagnostics, styled};
use crate::{args, files};
use anyhow::{Result, ensure};
use foldproof_interp::{Evaluator, LANES, Lanes, Operation};
use foldproof_ir::syntax;
use itertools::Itertools;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use table::{Line, Vector};

/// More differences than this are but not listed.
const MOST_LISTED: usize = 100;
/// Reading stops after this many.
const MAX_ERRORS: usize = 1000;

#[derive(Default)]
struct Tally {
    agreed: usize,
    differed: usize,
    /// The first lines that differ: by number, the text and the interpreter's result.
    differences: BTreeMap<usize, (String, String)>,
    /// Lines by opcode.
    undefined: BTreeMap<String, usize>,
    unsupported: BTreeMap<String, usize>,
}

pub fn run(args: &args::Eval, out: &mut dyn Write) -> Result<Status> {
    let (name, text) = (args.file.display().to_string(), files::read_text(&args.file)?);
    let (mut tally, mut errors) = (Tally::default(), Vec::new());
    let (mut evaluator, mut blocks) = (Evaluator::default(), HashMap::<_, Vec<_>>::new());
    for line in table::lines(&text) {
        match line {
            Ok(Line::Vector(vector)) => {
                let block = blocks.entry(vector.operation).or_default();
                block.push(vector);
                if block.len() == LANES {
                    tally.judge(&std::mem::take(block), &mut evaluator);
                }
            }
            Ok(Line::Unsupported(name)) => *tally.unsupported.entry(name.into()).or_default() += 1,
            Err(_) if errors.len() == MAX_ERRORS => break,
            Err(error) => errors.push(error),
        }
    }
    ensure!(errors.is_empty(), Diagnostics::new(&name, &text, &errors));
    ensure!(!blocks.is_empty() || !tally.unsupported.is_empty(), "{name} has no lines to check");
    for block in blocks.values().filter(|block| !block.is_empty()) {
        tally.judge(block, &mut evaluator);
    }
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
                self.differed += 1;
                self.differences.insert(vector.line, (vector.text.into(), found));
                if self.differed > MOST_LISTED {
                    self.differences.pop_last();
                }
            }
        }
    }
}

impl Report for Tally {
    fn status(&self) -> Status {
        match (self.differed == 0, self.unsupported.is_empty()) {
            (false, _) => Status::Refuted,
            (true, false) => Status::Undecided,
            (true, true) => Status::Holds,
        }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (line, (written, found)) in &self.differences {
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
        for name in self.unsupported.keys().take(MOST_LISTED) {
            text.extend(
                syntax::opcode_named(name).err().map(|complaint| visible(&complaint) + "\n"),
            );
        }
        let [undefined, unsupported] =
            [&self.undefined, &self.unsupported].map(|lines| lines.values().sum::<usize>());
        text + &format!(
            "{} agreed, {} differed, {undefined} undefined, {unsupported} unsupported\n",
            self.agreed, self.differed
        )
    }

    fn json(&self) -> Value {
        let differences = self.differences.iter();
        json!({
            "agreed": self.agreed,
            "differed": self.differed,
            "undefined": self.undefined.values().sum::<usize>(),
            "unsupported": self.unsupported.values().sum::<usize>(),
            "undefined_by_opcode": self.undefined,
            "unsupported_by_opcode": self.unsupported,
            "differences": differences.map(|(line, (text, found))| json!({
                "line": line,
                "text": text,
                "found": found,
            })).collect_vec(),
        })
    }
}
