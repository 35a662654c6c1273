//! Mistakes in a function that no version of LLVM would accept, as opposed to what we do not read.

use super::definition::Definition;
use super::tokens::{Cursor, bare};
use crate::lift::Line;
use foldproof_ir::syntax::{Error, suggest};
use itertools::Itertools;
use std::collections::BTreeSet;

/// A function that has more is too long to be read anyway.
const MAX_NAMES: usize = 1 << 20;
/// Of LLVM 22, whether we read them or not.
const INSTRUCTIONS: &str = "add addrspacecast alloca and ashr atomicrmw bitcast br call callbr \
    catchpad catchret catchswitch cleanuppad cleanupret cmpxchg extractelement extractvalue fadd \
    fcmp fdiv fence fmul fneg fpext fptosi fptoui fptrunc freeze frem fsub getelementptr icmp \
    indirectbr insertelement insertvalue inttoptr invoke landingpad load lshr mul musttail notail \
    or phi ptrtoaddr ptrtoint resume ret sdiv select sext shl shufflevector sitofp srem store sub \
    switch tail trunc udiv uitofp unreachable urem va_arg xor zext";

impl<'t> Definition<'t> {
    /// Instructions that are nearly LLVM's, and names that nothing defines. `text` is the file's.
    pub fn misspellings(&self, text: &'t str) -> impl Iterator<Item = Error> {
        let parameters = Cursor::new(self.header.text).rest().filter(|word| word.starts_with('%'));
        let defined = self.body.iter().flat_map(|&line| defined_on(line));
        let mut all = parameters.chain(defined).map(bare);
        let names: BTreeSet<_> = all.by_ref().take(MAX_NAMES).collect();
        let has_whole_header = Cursor::new(self.header.text).rest().last() == Some("{");
        // An escape gives a name a second spelling.
        let is_checkable = has_whole_header
            && all.next().is_none()
            && !names.iter().any(|name| name.contains('\\'));
        let lines = self.body.iter().filter(move |_| is_checkable);
        lines.filter_map(move |&line| {
            let (word, message) = instruction(line).or_else(|| self.name_on(line, &names))?;
            Some(Line { text: word, ..line }.error(text, message))
        })
    }

    fn name_on(&self, line: Line<'t>, names: &BTreeSet<&str>) -> Option<(&'t str, String)> {
        // A number may stand for something that was given no name, and an address for another
        // function's block.
        let is_unknown = |word: &&str| {
            word.starts_with('%')
                && !word.contains('\\')
                && !names.contains(bare(word))
                && bare(word).parse::<u32>().is_err()
                && !self.tables.contains_key(word)
        };
        let mut words = Cursor::new(line.text).rest().take_while(|&word| word != "blockaddress");
        let word = words.find(is_unknown)?;
        let hint = suggest(bare(word), names.iter().copied()).replace(" `", " `%");
        Some((word, format!("nothing defines `{word}`{hint}")))
    }
}

/// Values and labels.
fn defined_on(line: Line<'_>) -> impl Iterator<Item = &str> {
    let pairs = Cursor::new(line.text).rest().tuple_windows();
    pairs.filter_map(|(name, sign)| matches!(sign, "=" | ":").then_some(name))
}

/// One that is far from all of them may be of a later LLVM.
fn instruction(line: Line<'_>) -> Option<(&str, String)> {
    let place = 2 * defined_on(line).count();
    let word = Cursor::new(line.text).rest().nth(place)?;
    let is_known = INSTRUCTIONS.split(' ').contains(&word);
    let hint = (!is_known).then(|| suggest(word, INSTRUCTIONS.split(' ')))?;
    (!hint.is_empty()).then(|| (word, format!("unknown instruction `{word}`{hint}")))
}
