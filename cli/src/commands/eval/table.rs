//! The text of a table of opcode results.

use crate::terminal::counted;
use foldproof_interp::Operation;
use foldproof_ir::bits::mask;
use foldproof_ir::opcode::Slot;
use foldproof_ir::{Licences, Mode, Opcode, syntax};
use itertools::Itertools;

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

pub fn parse(text: &str) -> Result<Vec<Line<'_>>, Vec<syntax::Error>> {
    let (mut lines, mut errors, mut start) = (Vec::new(), Vec::new(), 0);
    for (number, whole) in (1..).zip(text.split_inclusive('\n')) {
        let span = start..start + whole.trim_end().len();
        start += whole.len();
        let content = whole.trim_start_matches('\u{feff}').trim();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        match parse_line(number, content) {
            Ok(line) => lines.push(line),
            Err(message) => errors.push(syntax::Error::new(&span, message)),
        }
    }
    if errors.is_empty() { Ok(lines) } else { Err(errors) }
}

fn parse_line(line: usize, text: &str) -> Result<Line<'_>, String> {
    let fields = text.split_whitespace().collect_vec();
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
    let values: Vec<_> = text.split(',').map(number).try_collect()?;
    match values.len() == slot.width() {
        true => Ok(values),
        false => Err(format!("`{text}` should have {}", counted(slot.width(), "component"))),
    }
}
