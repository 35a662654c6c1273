//! A function's blocks, and the values in them.

use super::attributes::Attributes;
use super::definition::Tables;
use super::exits::EXITS;
use super::tokens::{Cursor, bare};
use super::types::{MAX_NESTING, Type, literal};
use crate::lift::{Label, Lifter, Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::Licences;
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub(super) struct Reader<'t> {
    pub lifter: Lifter,
    pub tables: Arc<Tables<'t>>,
    pub values: FxHashMap<&'t str, Scalars>,
    /// What each `alloca` holds.
    pub slots: FxHashMap<&'t str, Vec<(Var, u8)>>,
    labels: FxHashMap<&'t str, Label>,
    /// Each phi, its block, and its list of operands.
    pub phis: Vec<(Scalars, Label, Type, Cursor<'t>)>,
    pub block: Label,
    /// Those that the function's attributes give every instruction.
    pub licences: Licences,
    pub result: (Type, Attributes<'t>),
    pub may_return: bool,
    /// The parameter that the result is promised to equal.
    pub returned: Option<Scalars>,
    /// How many `undef`s have become inputs, if they do.
    pub undefs: Option<usize>,
}

impl<'t> Reader<'t> {
    pub fn new(lifter: Lifter, tables: &Arc<Tables<'t>>, result: (Type, Attributes<'t>)) -> Self {
        Reader {
            lifter,
            tables: tables.clone(),
            values: FxHashMap::default(),
            slots: FxHashMap::default(),
            labels: FxHashMap::default(),
            phis: Vec::new(),
            block: 0,
            licences: Licences::empty(),
            result,
            may_return: true,
            returned: None,
            undefs: None,
        }
    }

    pub fn undef(&mut self, bits: u8) -> Result<Operand> {
        let Some(count) = &mut self.undefs else {
            return self.lifter.plain("(freeze (undef a))", &[constant(0, bits)]);
        };
        *count += 1;
        let input = self.lifter.input(format!("undef {count}"), bits, false);
        self.lifter.name(input, "undef");
        Ok(input)
    }

    /// Notes the labels, and gives each block's lines. An entry block with no label is `entry`.
    fn split(&mut self, body: &[&'t str], entry: &str) -> Vec<Vec<&'t str>> {
        let mut blocks: Vec<Vec<&'t str>> = Vec::new();
        for &line in body {
            let mut cursor = Cursor::new(line);
            let name = cursor.next();
            if cursor.eat(":") {
                self.labels.insert(bare(name), blocks.len() as Label);
                blocks.push(Vec::new());
            } else if let Some(block) = blocks.last_mut() {
                block.push(line);
            } else {
                blocks.push(vec![line]);
            }
        }
        if blocks.len() > 1 && !self.labels.values().contains(&0) {
            let mut words = body.iter().flat_map(|line| Cursor::new(line).rest());
            if let Some(word) = words.find(|word| word.starts_with('%') && bare(word) == entry) {
                self.labels.insert(bare(word), 0);
            }
        }
        blocks
    }

    /// An entry block with no label has the next number for one.
    pub fn blocks(&mut self, body: &[&'t str], entry: &str) -> Result<()> {
        let blocks = self.split(body, entry);
        let is_closed = |block: &Vec<&str>| {
            block.last().is_some_and(|line| EXITS.contains(&Cursor::new(line).peek()))
        };
        if blocks.is_empty() || !blocks.iter().all(is_closed) {
            return unsupported(
                "a block that does not end in `ret`, `br`, `switch` or `unreachable`",
            );
        }
        let (mut waiting, mut next) = (self.lifter.waiting(1..blocks.len() as Label), Some(0));
        while let Some(block) = next {
            self.block = block;
            blocks[block as usize]
                .iter()
                .try_for_each(|line| self.instruction(Cursor::new(line)))?;
            next = self.lifter.enter_next(&mut waiting);
        }
        std::mem::take(&mut self.phis)
            .into_iter()
            .try_for_each(|(phi, block, ty, cursor)| self.feed(&phi, block, &ty, cursor))
    }

    fn feed(
        &mut self,
        phi: &[Operand],
        block: Label,
        ty: &Type,
        mut cursor: Cursor<'t>,
    ) -> Result<()> {
        while cursor.eat("[") {
            let start = cursor;
            let from = cursor.rest().take_while(|&word| word != "]").last().unwrap_or_default();
            while !matches!(cursor.next(), "]" | "") {}
            let bytes = start.bytes_left() - cursor.bytes_left();
            for from in self.lifter.sources([self.label(from)?, block]) {
                // The text is read again for each of them.
                self.lifter.count_scalars(ty.parts() + bytes / size_of::<Operand>())?;
                self.lifter.resume(from);
                let operands = self.value(&mut { start }, ty)?;
                self.lifter.feed(block, phi, &operands)?;
            }
            cursor.eat(",");
        }
        Ok(())
    }

    pub fn label(&self, word: &str) -> Result<Label> {
        self.labels
            .get(bare(word))
            .copied()
            .ok_or_else(|| Unsupported(format!("the unknown label `{word}`")))
    }

    /// Also passes over a comma.
    pub fn typed_value(&mut self, cursor: &mut Cursor<'t>) -> Result<(Type, Scalars)> {
        let ty = Type::parse(cursor)?;
        let value = self.value(cursor, &ty)?;
        cursor.eat(",");
        Ok((ty, value))
    }

    /// Has as many scalars as the type.
    pub fn value(&mut self, cursor: &mut Cursor<'t>, ty: &Type) -> Result<Scalars> {
        self.nested_value(cursor, ty, 0)
    }

    fn nested_value(
        &mut self,
        cursor: &mut Cursor<'t>,
        ty: &Type,
        depth: usize,
    ) -> Result<Scalars> {
        let scalars = ty.scalars();
        self.lifter.count_scalars(scalars.len())?;
        let each = scalars.iter().map(|&(bits, _)| bits);
        let found: Scalars = match (cursor.next(), ty) {
            (_, Type::Pointer) => return unsupported("a pointer as a value"),
            (name, _) if name.starts_with('%') => self
                .values
                .get(name)
                .cloned()
                .ok_or_else(|| Unsupported(format!("the unknown value `{name}`")))?,
            ("poison", _) => each.map(|bits| self.lifter.undefined(bits)).collect(),
            ("undef", _) => each.map(|bits| self.undef(bits)).collect::<Result<_>>()?,
            ("zeroinitializer", _) => each.map(|bits| constant(0, bits)).collect(),
            (open @ ("splat" | "<" | "{" | "["), Type::Vector(..) | Type::Aggregate(_)) => {
                let mut parts = Scalars::new();
                cursor.eat("(");
                while !matches!(cursor.peek(), ")" | ">" | "}" | "]") {
                    let member = Type::parse(cursor)?;
                    let is_too_long = parts.len() + member.scalars().len() > scalars.len();
                    if is_too_long || member == *ty || depth > MAX_NESTING {
                        return unsupported("a constant that does not fit its type");
                    }
                    parts.extend(self.nested_value(cursor, &member, depth + 1)?);
                    cursor.eat(",");
                }
                cursor.next();
                if open == "splat" { parts.repeat(scalars.len()).into() } else { parts }
            }
            (word, &Type::Scalar { bits, is_float }) => {
                [constant(literal(word, bits, is_float)?, bits)][..].into()
            }
            (word, _) => return unsupported(format!("the operand `{word}`")),
        };
        if found.len() == scalars.len() {
            Ok(found)
        } else {
            unsupported("a value that does not fit its type")
        }
    }
}
