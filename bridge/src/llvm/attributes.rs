//! Flags and attributes: what they allow, and which values they make poison.

use super::known;
use super::meanings::fast_math;
use super::tokens::Cursor;
use super::types::{Type, literal};
use crate::lift::{Lifter, Result, constant, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::{Format, Licences, Mode};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Before a type or after one. Each scalar of a value is checked against all of them.
const MAX_WORDS: usize = 64;
/// Far more than a node of two numbers takes. It is read again for each use.
const MAX_RANGE_BYTES: usize = 1024;
/// Of one function or call, with its groups, which are read again for each that names them.
const MAX_ATTRIBUTE_BYTES: usize = 1 << 14;

/// The words of each attribute group, metadata node and named type, by its name.
pub type Tables<'t> = FxHashMap<&'t str, Cursor<'t>>;

/// What follows the parameters of a function or the arguments of a call, with the words of each
/// group in place of its name, and without what is in parentheses.
pub fn of_function<'t>(trailing: Cursor<'t>, tables: &Tables<'t>) -> Result<Vec<&'t str>> {
    let (mut words, mut bytes) = (Vec::new(), 0);
    for word in trailing.outer_words() {
        let group = tables.get(word).filter(|_| word.starts_with('#'));
        bytes += group.map_or(word.len(), |group| group.bytes_left());
        match group {
            _ if bytes > MAX_ATTRIBUTE_BYTES => {
                return unsupported(format!("attributes of more than {MAX_ATTRIBUTE_BYTES} bytes"));
            }
            Some(group) => words.extend(group.outer_words()),
            None => words.push(word),
        }
    }
    known::function(&words).map(|()| words)
}

/// From the words of a function's attributes: its mode, and the licences of all its instructions.
pub fn environment(words: &[&str]) -> Result<(Mode, Licences)> {
    let mut settings = FxHashMap::default();
    for (key, equals, value) in words.iter().map(|word| word.trim_matches('"')).tuple_windows() {
        if equals == "=" && settings.insert(key, value).is_some_and(|other| other != value) {
            return unsupported(format!("two values of the attribute `{key}`"));
        }
    }
    let value = |key| settings.get(key).copied();
    let mut mode = Mode::default();
    for format in Format::ALL {
        let own = value("denormal-fp-math-f32").filter(|_| format == Format::F32);
        match own.or(value("denormal-fp-math")).unwrap_or("ieee") {
            "ieee" | "ieee,ieee" => {}
            "preserve-sign" | "preserve-sign,preserve-sign" => {
                mode.controls.set_may_flush(format, true)
            }
            other => return unsupported(format!("the denormal mode `{other}`")),
        }
    }
    let switches = [
        ("no-nans-fp-math", Licences::NNAN),
        ("no-infs-fp-math", Licences::NINF),
        ("no-signed-zeros-fp-math", Licences::NSZ),
        ("less-precise-fpmad", Licences::CONTRACT),
        ("approx-func-fp-math", Licences::REASSOC),
        ("unsafe-fp-math", Licences::NSZ | Licences::FUSING),
    ];
    let licences = switches.into_iter().filter(|(key, _)| value(key) == Some("true"));
    Ok((mode, licences.map(|(_, licences)| licences).collect()))
}

/// The words before a type or after one.
#[derive(Default)]
pub struct Attributes<'t> {
    pub words: Vec<&'t str>,
    /// The bounds of `range`.
    range: Vec<&'t str>,
    /// The mask of `nofpclass`, as `llvm.is.fpclass` takes it.
    excluded: u64,
}

impl<'t> Attributes<'t> {
    pub fn parse(cursor: &mut Cursor<'t>, ends: impl Fn(&str) -> bool) -> Result<Attributes<'t>> {
        let mut attributes = Attributes::default();
        while !ends(cursor.peek()) && !cursor.peek().is_empty() {
            let (word, inner) = (cursor.next(), cursor.parenthesised());
            match word {
                "range" => {
                    attributes.range =
                        inner.into_iter().skip(1).filter(|&word| word != ",").collect();
                    if attributes.range.len() != 2 {
                        return unsupported("a `range` that is not one interval");
                    }
                }
                "nofpclass" => {
                    let classes = inner.into_iter().map(class);
                    attributes.excluded = { classes }.fold_ok(0, |all, one| all | one)?
                }
                _ if attributes.words.len() == MAX_WORDS => {
                    return unsupported(format!(
                        "more than {MAX_WORDS} flags or attributes in a row"
                    ));
                }
                _ => attributes.words.push(word),
            }
        }
        Ok(attributes)
    }

    /// What an instruction's metadata says, as the attributes that say the same.
    pub fn of_metadata(cursor: Cursor<'t>, tables: &Tables<'t>) -> Result<Attributes<'t>> {
        let mut attributes = Attributes::default();
        if !cursor.has_metadata() {
            return Ok(attributes);
        }
        for (kind, node) in cursor.rest().tuple_windows() {
            match kind {
                "!noundef" => attributes.words.push("noundef"),
                "!fpmath" => attributes.words.push("afn"),
                "!range" => {
                    let node = tables.get(node).filter(|node| node.bytes_left() <= MAX_RANGE_BYTES);
                    let words = node.into_iter().flat_map(|node| node.rest());
                    attributes.range = words.filter(|word| word.parse::<i128>().is_ok()).collect();
                    if attributes.range.len() != 2 {
                        return unsupported("a `!range` that is not one interval");
                    }
                }
                "!nofpclass" | "!invariant.load" | "!invariant.group" | "!noalias" => {
                    return unsupported(format!("`{kind}`"));
                }
                _ => {}
            }
        }
        Ok(attributes)
    }

    pub fn before_type(cursor: &mut Cursor<'t>) -> Result<Attributes<'t>> {
        Attributes::parse(cursor, Type::starts)
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    pub fn licences(&self) -> Licences {
        self.words.iter().filter_map(|word| fast_math(word)).collect()
    }

    /// The value, which is poison outside what the attributes promise. With `noundef`, poison makes
    /// the run undefined.
    pub fn apply(&self, lifter: &mut Lifter, mut value: Operand) -> Result<Operand> {
        if let [low, high] = self.range[..] {
            let bits = lifter.bits(value);
            let [low, high] = [literal(low, bits, false)?, literal(high, bits, false)?];
            let bounds = [value, constant(low, bits), constant(high.wrapping_sub(low), bits)];
            value = lifter.plain("(bcsel (ult (isub a b) c) a (undef a))", &bounds)?;
        }
        if self.excluded != 0 {
            let is_excluded = is_of_class(lifter, value, self.excluded)?;
            value = lifter.undefined_if(is_excluded, value)?;
        }
        let is_defined = || {
            value.value().is_none() || (lifter.key_of(value).is_some() && !lifter.is_undef(value))
        };
        if self.has("noundef") && !is_defined() {
            // A float's test leaves a NaN's bits unread.
            let test = if lifter.bits(value) < 16 { "(ine a a)" } else { "(iand (funord a a) 0)" };
            let never = lifter.plain(test, &[value])?;
            lifter.undefined_run_if(never)?;
        }
        Ok(value)
    }
}

fn class(word: &str) -> Result<u64> {
    const NAMES: [&str; 10] =
        ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
    let named = NAMES.iter().positions(|name| word == "all" || *name == word || name[1..] == *word);
    match word.parse().unwrap_or_else(|_| named.map(|bit| 1 << bit).sum()) {
        0 => unsupported(format!("the class `{word}`")),
        mask => Ok(mask),
    }
}

/// `llvm.is.fpclass`.
pub fn is_of_class(lifter: &mut Lifter, value: Operand, mask: u64) -> Result<Operand> {
    let bits = lifter.bits(value);
    let Some(format) = Format::of(bits) else {
        return unsupported("a class of something that is no float");
    };
    // A NaN's bits may be unknown, so they are read only to tell its two classes apart.
    let is_nan = lifter.plain("(funord a a)", &[value])?;
    let ends = [0, 1, format.min_normal(), format.infinity(), format.infinity() + 1];
    let mut any = constant(0, 1);
    for (rank, (low, high)) in ends.into_iter().tuple_windows().enumerate() {
        for (bit, sign) in [(6 + rank, 0), (5 - rank, format.sign())] {
            if mask >> bit & 1 == 1 {
                let operands = [value, constant(low | sign, bits), constant(high - low, bits), any];
                any = lifter.plain("(ior d (ult (isub a b) c))", &operands)?;
            }
        }
    }
    let of_nan =
        ["0:b", "(ieq (iand a quiet) 0)", "(ine (iand a quiet) 0)", "1:b"][mask as usize & 3];
    let of_nan = lifter.plain(of_nan, &[value, is_nan])?;
    lifter.plain("(bcsel a b c)", &[is_nan, of_nan, any])
}
