//! The text of a table of opcode results.

use crate::terminal::counted;
use foldproof_interp::Operation;
use foldproof_ir::bits::mask;
use foldproof_ir::opcode::Slot;
use foldproof_ir::{Licences, Mode, Opcode, syntax};
use itertools::Itertools;

/// More than any opcode needs.
const MAX_FIELDS: usize = 32;

pub enum Line<'t> {
    Vector(Vector<'t>),
    /// The name of an opcode that is not known, or has no exact result.
    Unsupported(&'t str),
}

/// One result of one opcode.
pub struct Vector<'t> {
    pub line: usize,
    pub text: &'t str,
    pub operation: Operation,
    pub sources: Vec<u64>,
    pub expected: Vec<u64>,
}

/// Those that are neither blank nor comments.
pub fn lines(text: &str) -> impl Iterator<Item = Result<Line<'_>, syntax::Error>> {
    let mut start = 0;
    (1..).zip(text.split_inclusive('\n')).filter_map(move |(number, whole)| {
        let span = start..start + whole.trim_end().len();
        start += whole.len();
        let content = whole.trim_start_matches('\u{feff}').trim();
        let says_something = !content.is_empty() && !content.starts_with(['#', ';']);
        let error = |message| syntax::Error::new(&span, message);
        says_something.then(|| parse_line(number, content).map_err(error))
    })
}

fn parse_line(line: usize, text: &str) -> Result<Line<'_>, String> {
    let fields = text.split_whitespace().take(MAX_FIELDS).collect_vec();
    let &[name, size, modes, ref sources @ .., result] = fields.as_slice() else {
        return Err("expected an opcode, a size, a mode, the sources and the result".into());
    };
    let size: u8 = size.parse().map_err(|_| format!("`{size}` is not a size"))?;
    let Some(opcode) =
        Opcode::named(name).filter(|opcode| !opcode.is_unsized() && !opcode.is_transcendental())
    else {
        return Ok(Line::Unsupported(name));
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
    Ok(Line::Vector(Vector {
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
    let values: Vec<_> = text.split(',').take(MAX_FIELDS).map(number).try_collect()?;
    match values.len() == slot.width() {
        true => Ok(values),
        false => Err(format!("`{text}` should have {}", counted(slot.width(), "component"))),
    }
}
