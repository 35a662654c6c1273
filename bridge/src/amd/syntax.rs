//! One instruction's words.

use super::cells::{Bank, EXEC, Location, VCC};
use crate::lift::{Result, Unsupported};
use foldproof_ir::literal::Literal;
use smallvec::SmallVec;
use std::cell::Cell;

pub struct Statement<'t> {
    /// Without the suffix that names its encoding.
    pub mnemonic: &'t str,
    pub arguments: SmallVec<[Argument; 4]>,
    /// Each with whether anything has asked for it.
    modifiers: SmallVec<[(&'t str, Cell<bool>); 4]>,
    is_sdwa: bool,
    /// From the encoding, in the low bits.
    op_sel: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The first of some registers, or one half of one.
    Register(Location),
    Integer(i128),
    Float(f64),
    /// `null` or `off`.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub place: Place,
    /// Whether it is written as `v0.l` or `v0.h`.
    pub is_half: bool,
    /// Whether it names more than one register.
    pub is_wide: bool,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

/// In a source's field of the encoding.
const LITERAL: u32 = 255;
/// The top five bits of that encoding.
const VOP3: u32 = 0b11010;

/// None has an effect here. Without `offen`, the address's register is written as `off`.
pub const MEMORY_FLAGS: [&str; 7] = ["offen", "glc", "slc", "dlc", "sc0", "sc1", "nt"];

/// The arguments and modifiers of one instruction.
const MAX_WORDS: usize = 32;

impl<'t> Statement<'t> {
    pub fn parse(text: &'t str) -> Result<Statement<'t>> {
        let mut depth = 0;
        let words = text.split(|c: char| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0 && (c == ',' || c.is_ascii_whitespace())
        });
        let mut words = words.filter(|word| !word.is_empty());
        let mnemonic = words.next().unwrap_or_default();
        let bare =
            ["_e32", "_e64", "_sdwa"].into_iter().find_map(|suffix| mnemonic.strip_suffix(suffix));
        let mut statement = Statement {
            mnemonic: bare.unwrap_or(mnemonic),
            arguments: SmallVec::new(),
            modifiers: SmallVec::new(),
            is_sdwa: mnemonic.ends_with("_sdwa"),
            op_sel: None,
        };
        for (index, word) in words.enumerate() {
            if index == MAX_WORDS {
                return Err(statement.refusal());
            } else if let Some(argument) = Argument::parse(word) {
                statement.arguments.push(argument);
            } else if word.contains(':') || word == "clamp" || MEMORY_FLAGS.contains(&word) {
                statement.is_sdwa |= word.starts_with("src") || word.starts_with("dst_");
                statement.modifiers.push((word, Cell::new(false)));
            } else {
                return Err(statement.refusal_of(word));
            }
        }
        Ok(statement)
    }

    /// The disassembler prints only the low half of a mix instruction's literal, and leaves out some
    /// instructions' `op_sel`.
    pub fn with_encoding(mut self, encoding: &str) -> Self {
        let mut words =
            encoding.split_whitespace().map_while(|word| u32::from_str_radix(word, 16).ok());
        let is_plain_half = self.mnemonic.ends_with("16")
            && !self.mnemonic.contains("_mix")
            && !self.mnemonic.starts_with("v_pk_");
        self.op_sel = words
            .next()
            .filter(|first| is_plain_half && first >> 27 == VOP3)
            .map(|first| first >> 11);
        if self.mnemonic.contains("_mix")
            && let (Some(sources), Some(literal)) = (words.next(), words.next())
        {
            let literals = self
                .arguments
                .iter_mut()
                .skip(1)
                .zip([0, 9, 18])
                .filter(|(_, shift)| sources >> shift & 0x1ff == LITERAL);
            literals.for_each(|(argument, _)| argument.place = Place::Integer(literal.into()));
        }
        self
    }

    pub fn is_modified(&self) -> bool {
        !self.modifiers.is_empty() || self.has_signs()
    }

    pub fn has_signs(&self) -> bool {
        self.arguments.iter().any(|argument| argument.neg || argument.abs)
    }

    fn find<T>(&self, read: impl Fn(&'t str) -> Option<T>) -> Option<T> {
        self.modifiers.iter().find_map(|(word, is_read)| read(word).inspect(|_| is_read.set(true)))
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.find(|word| (word == modifier).then_some(())).is_some()
    }

    /// What follows a modifier's colon.
    pub fn setting(&self, name: &str) -> Option<&'t str> {
        self.find(|word| word.strip_prefix(name)?.strip_prefix(':'))
    }

    /// Fails if the instruction has been run without asking for one of its modifiers.
    pub fn finish(&self) -> Result<()> {
        let unread = self.modifiers.iter().find(|(_, is_read)| !is_read.get());
        unread.map_or(Ok(()), |(word, _)| Err(self.refusal_of(word)))
    }

    /// The size and the position of the part that an SDWA selector names. `None` without SDWA.
    pub fn selector(&self, name: &str) -> Result<Option<(u8, u8)>> {
        let parts = ["DWORD", "WORD_0", "WORD_1", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3"];
        let places = [(32, 0), (16, 0), (16, 1), (8, 0), (8, 1), (8, 2), (8, 3)];
        let named = self.setting(name).or(self.is_sdwa.then_some("DWORD"));
        let place = |named| parts.into_iter().zip(places).find(|part| part.0 == named);
        named.map(|named| Ok(place(named).ok_or_else(|| self.refusal())?.1)).transpose()
    }

    /// The digits of a list such as `op_sel:[1,0,0]`.
    pub fn flags(&self, name: &str) -> impl Iterator<Item = bool> + use<'t> {
        let encoded = self.op_sel.filter(|_| name == "op_sel");
        let printed = self
            .setting(name)
            .filter(|_| encoded.is_none())
            .unwrap_or_default()
            .bytes()
            .filter(u8::is_ascii_digit);
        printed.map(|digit| digit == b'1').chain(
            encoded.into_iter().flat_map(|bits| (0..4).map(move |index| bits >> index & 1 == 1)),
        )
    }

    /// The assembler fills up a list that is too short with zeros.
    pub fn flag(&self, name: &str, index: usize) -> Option<bool> {
        self.flags(name).nth(index).or(self.setting(name).map(|_| false))
    }

    /// Whether `op_sel` picks the high half of the destination, whose flag follows the sources'.
    pub fn writes_high_half(&self) -> Result<bool> {
        let is_short = self.op_sel.is_none() && self.flags("op_sel").count() < self.arguments.len();
        match self.flags("op_sel").last() {
            Some(true) if is_short => Err(self.refusal()),
            last => Ok(last == Some(true)),
        }
    }

    pub fn all_arguments<const N: usize>(&self) -> Result<[Argument; N]> {
        self.arguments[..].try_into().map_err(|_| self.refusal())
    }

    /// All of them, which must have no signs.
    pub fn bare_arguments<const N: usize>(&self) -> Result<[Argument; N]> {
        if self.has_signs() { Err(self.refusal()) } else { self.all_arguments() }
    }

    pub fn argument(&self, index: usize) -> Result<Argument> {
        self.arguments.get(index).copied().ok_or_else(|| self.refusal())
    }

    pub fn refusal(&self) -> Unsupported {
        Unsupported(format!("this form of `{}`", self.mnemonic))
    }

    fn refusal_of(&self, word: &str) -> Unsupported {
        Unsupported(format!("`{}` with `{word}`", self.mnemonic))
    }
}

impl From<Place> for Argument {
    fn from(place: Place) -> Argument {
        Argument { place, is_half: false, is_wide: false, neg: false, abs: false, sext: false }
    }
}

impl Argument {
    fn parse(mut word: &str) -> Option<Argument> {
        let is_number = word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let mut unwrap = |open, close| {
            let inner =
                word.strip_prefix::<&str>(open).and_then(|rest| rest.strip_suffix::<&str>(close));
            inner.map(|inner| word = inner).is_some()
        };
        let neg = !is_number && (unwrap("-", "") || unwrap("neg(", ")"));
        let (abs, sext) = (unwrap("|", "|") || unwrap("abs(", ")"), unwrap("sext(", ")"));
        unwrap("lit(", ")");
        let (is_high, is_low) = (unwrap("", ".h"), unwrap("", ".l"));
        let place = match word {
            "null" | "off" => Place::Nothing,
            "vcc" | "vcc_lo" => Place::Register(VCC),
            "vcc_hi" => Place::Register(VCC.after(2)),
            "exec" | "exec_lo" => Place::Register(EXEC),
            _ if word.starts_with(['v', 's']) => {
                let number: u8 =
                    word[1..].trim_start_matches('[').split(':').next()?.parse().ok()?;
                let bank = if word.starts_with('v') { Bank::Vector } else { Bank::Scalar };
                Place::Register(Location::register(bank, number.into()).after(is_high.into()))
            }
            // The assembler reads these as octal.
            _ if matches!(word.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]) => {
                return None;
            }
            _ => match Literal::parse(word)? {
                Literal::Int(number) => Place::Integer(number),
                Literal::Float(number) => Place::Float(number),
                _ => return None,
            },
        };
        Some(Argument {
            place,
            is_half: is_high || is_low,
            is_wide: word.ends_with(']') || word == "vcc" || word == "exec",
            neg,
            abs,
            sext,
        })
    }
}
