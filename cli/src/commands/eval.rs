//! `eval`: a table of opcode results against the interpreter.

use super::Report;
use crate::render::{BAD, Diagnostics, counted, styled};
use crate::{Status, args, files};
use anyhow::{Result, ensure};
use foldproof_interp::{Evaluator, LANES, Lanes, Operation};
use foldproof_ir::bits::mask;
use foldproof_ir::opcode::Slot;
use foldproof_ir::{Licences, Mode, Opcode, syntax};
use itertools::Itertools;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;

/// More differences than this are counted, but not listed.
const MOST_LISTED: usize = 100;

/// One line of the table.
struct Vector<'t> {
    line: usize,
    text: &'t str,
    operation: Operation,
    sources: Vec<u64>,
    expected: Vec<u64>,
}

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

    let (mut tally, mut vectors, mut errors) = (Tally::default(), Vec::new(), Vec::new());
    let mut end = 0;
    for (line, whole) in (1..).zip(text.split_inclusive('\n')) {
        end += whole.len();
        let content = whole.trim_start_matches('\u{feff}').trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        match parse(line, content, &mut tally) {
            Ok(vector) => vectors.extend(vector),
            Err(message) => errors.push(syntax::Error::new(
                &(end - whole.len()..end - whole.len() + whole.trim_end().len()),
                message,
            )),
        }
    }
    ensure!(errors.is_empty(), Diagnostics::new(&name, &text, &errors));
    ensure!(!vectors.is_empty() || !tally.unsupported.is_empty(), "{name} has no lines to check");

    let mut evaluator = Evaluator::default();
    for (_, group) in vectors.into_iter().into_group_map_by(|vector| vector.operation) {
        group.chunks(LANES).for_each(|block| tally.judge(block, &mut evaluator));
    }
    tally.differed.sort();
    tally.print(&args.output, out)
}

/// `None` for a line with an opcode that is not known, which is tallied.
fn parse<'t>(line: usize, text: &'t str, tally: &mut Tally) -> Result<Option<Vector<'t>>, String> {
    let fields = text.split_whitespace().collect_vec();
    let &[name, size, modes, ref sources @ .., result] = fields.as_slice() else {
        return Err("expected an opcode, a size, a mode, the sources and the result".into());
    };
    let size: u8 = size.parse().map_err(|_| format!("`{size}` is not a size"))?;
    let Some(opcode) =
        Opcode::named(name).filter(|opcode| !opcode.is_unsized() && !opcode.is_transcendental())
    else {
        *tally.unsupported.entry(name.into()).or_default() += 1;
        return Ok(None);
    };
    if !opcode.sizes().contains(size) {
        return Err(format!("`{opcode}` has a size of {}, not {size}", opcode.sizes()));
    }
    let mut mode = Mode::default();
    for word in modes.split([',', '+']).filter(|&word| word != "-") {
        match word {
            "ftz" => mode.apply_word("flush"),
            "rtz" => mode.apply_word("rtz"),
            _ => {
                return Err(format!(
                    "`{modes}` is not a mode; expected `-`, `ftz`, `rtz` or `ftz,rtz`"
                ));
            }
        };
    }
    if let Some(message) = syntax::wrong_arity(name, opcode.inputs.len(), sources.len()) {
        return Err(message);
    }
    let sources = sources
        .iter()
        .zip(&opcode.inputs)
        .map(|(text, &slot)| components(text, slot, size))
        .flatten_ok();
    let operation =
        Operation { opcode, size, licences: Licences::empty(), controls: mode.controls };
    Ok(Some(Vector {
        line,
        text,
        operation,
        sources: sources.try_collect()?,
        expected: components(result, opcode.output, size)?,
    }))
}

fn components(text: &str, slot: Slot, size: u8) -> Result<Vec<u64>, String> {
    let bits = slot.bits_at(size);
    let number = |digits: &str| {
        let value = u64::from_str_radix(
            digits.strip_prefix("0x").or(digits.strip_prefix("0X")).unwrap_or(digits),
            16,
        );
        value
            .ok()
            .filter(|&value| value <= mask(bits))
            .ok_or(format!("`{digits}` is not a hexadecimal value of size {bits}"))
    };
    let values: Vec<_> = text.split(',').map(number).try_collect()?;
    match values.len() == slot.width() {
        true => Ok(values),
        false => Err(format!("`{text}` should have {}", counted(slot.width(), "component"))),
    }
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
