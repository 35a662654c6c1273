//! Modifiers in `.ssa` text: calls around an operand, and words after the last one.

use super::tokens::{Cursor, Token};
use super::{Error, suggest};
use crate::Words;
use crate::program::{Destination, Encoding, Modifiers, Omod, Source};

/// Reads the `neg(abs(` before an operand. One `)` for each of the result's words must follow it.
pub(super) fn open_source(cursor: &mut Cursor) -> Result<Source, Error> {
    let (mut source, mut levels) = (Source::empty(), Source::NESTING.iter());
    while cursor.ahead(1).text == "(" {
        let word = cursor.word("an operand")?;
        let flag = Source::from_word(word.text).ok_or_else(|| {
            word.error(format!(
                "unknown operand modifier `{}`{}",
                word.text,
                Source::hint(word.text)
            ))
        })?;
        if !levels.any(|level| level.contains(flag)) {
            return Err(word.error("modifiers nest in the order of `neg(abs(ext(hi(%a))))`"));
        }
        source |= flag;
        cursor.advance();
    }
    Ok(source)
}

/// Applies a word after the operands of an instruction whose result has `bits` bits.
pub(super) fn apply_word(modifiers: &mut Modifiers, word: &Token, bits: u8) -> Result<(), Error> {
    let omod = Omod::ALL.into_iter().find(|omod| omod.name() == word.text);
    let mut direct = |to| std::mem::replace(&mut modifiers.destination, to) != Destination::Whole;
    let conflicts = match (word.text, omod, Encoding::from_word(word.text)) {
        ("dst-hi", ..) => direct(Destination::HighHalf),
        ("cvt", ..) => direct(Destination::Converted(bits)),
        ("clamp", ..) => std::mem::replace(&mut modifiers.clamp, true),
        (_, Some(omod), _) => modifiers.omod.replace(omod).is_some(),
        (.., Some(flag)) => {
            modifiers.encoding |= flag;
            false
        }
        _ => {
            let known = ["dst-hi", "cvt", "clamp"].into_iter().chain(Omod::ALL.map(Omod::name));
            let hint = suggest(word.text, known);
            let hint = if hint.is_empty() { Encoding::hint(word.text) } else { hint };
            return Err(word.error(format!("unknown modifier `{}`{hint}", word.text)));
        }
    };
    match conflicts {
        true => Err(word.error(format!("`{}` conflicts with an earlier modifier", word.text))),
        false => Ok(()),
    }
}
