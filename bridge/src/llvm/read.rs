//! A function's blocks, and the values in them.

use super::attributes::{Attributes, Tables};
use super::exits::EXITS;
use super::tokens::{Cursor, bare};
use super::types::{MAX_NESTING, Type, literal};
use crate::lift::{At, Label, Lifter, Line, Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::Licences;
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A phi whose operands are read once every value is known.
pub(super) struct Phi<'t> {
    pub scalars: Scalars,
    pub block: Label,
    pub ty: Type,
    pub operands: Cursor<'t>,
}

/// An `alloca`.
#[derive(Clone)]
pub(super) struct Slot {
    pub ty: Type,
    /// Each with its size.
    pub scalars: Vec<(Var, u8)>,
    pub alignment: u64,
    /// Set outside its lifetime.
    pub is_dead: Option<Var>,
}

pub(super) struct Reader<'t> {
    pub lifter: Lifter,
    pub tables: Arc<Tables<'t>>,
    pub values: FxHashMap<&'t str, Scalars>,
    pub slots: FxHashMap<&'t str, Slot>,
    labels: FxHashMap<&'t str, Label>,
    /// Set if the instruction that was just read is one.
    pub phi: Option<Phi<'t>>,
    pub block: Label,
    /// Those that the function's attributes give every instruction.
    pub licences: Licences,
    pub result: (Type, Attributes<'t>),
    pub may_return: bool,
    /// The parameter that the result is promised to equal.
    pub returned: Option<Scalars>,
    pub is_target: bool,
    /// Whether the function says when any `alloca`'s lifetime starts or ends.
    pub has_lifetimes: bool,
}

impl<'t> Reader<'t> {
    pub fn new(lifter: Lifter, tables: &Arc<Tables<'t>>, result: (Type, Attributes<'t>)) -> Self {
        Reader {
            lifter,
            tables: tables.clone(),
            values: FxHashMap::default(),
            slots: FxHashMap::default(),
            labels: FxHashMap::default(),
            phi: None,
            block: 0,
            licences: Licences::empty(),
            result,
            may_return: true,
            returned: None,
            is_target: false,
            has_lifetimes: false,
        }
    }

    pub fn undef(&mut self, bits: u8) -> Result<Operand> {
        match self.is_target {
            true => Ok(self.lifter.undef(bits)),
            false => self.lifter.plain("(freeze (undef a))", &[constant(0, bits)]),
        }
    }

    pub fn define(&mut self, name: &'t str, value: Scalars) -> Result<()> {
        match self.values.insert(name, value) {
            Some(_) => unsupported(format!("a second definition of `{name}`")),
            None => Ok(()),
        }
    }

    /// Notes the labels, and gives each block's lines. An entry block with no label is `entry`.
    fn split(&mut self, body: &[Line<'t>], entry: &str, at: &At) -> Result<Vec<Vec<Line<'t>>>> {
        let (mut blocks, mut is_open) = (Vec::<Vec<_>>::new(), false);
        for &line in body {
            at.set(line.number);
            let mut cursor = Cursor::new(line.text);
            let word = cursor.next();
            if cursor.eat(":") {
                cursor.finish()?;
                if is_open {
                    break;
                } else if self.labels.insert(bare(word), blocks.len() as Label).is_some() {
                    return unsupported(format!("a second label `{word}`"));
                }
                blocks.push(Vec::new());
                is_open = true;
                continue;
            }
            match blocks.last_mut() {
                Some(block) if is_open => block.push(line),
                Some(_) => return unsupported("a block that has no label"),
                None => blocks.push(vec![line]),
            }
            is_open = !EXITS.contains(&word);
        }
        if is_open || blocks.is_empty() {
            return unsupported(
                "a block that does not end in `ret`, `br`, `switch` or `unreachable`",
            );
        }
        if blocks.len() > 1 && !self.labels.values().contains(&0) {
            let mut words = body.iter().flat_map(|line| Cursor::new(line.text).rest());
            if let Some(word) = words.find(|word| word.starts_with('%') && bare(word) == entry) {
                self.labels.insert(bare(word), 0);
            }
        }
        Ok(blocks)
    }

    /// An entry block with no label has the next number for one.
    pub fn blocks(&mut self, body: &[Line<'t>], entry: &str, at: &At) -> Result<()> {
        let (blocks, mut phis) = (self.split(body, entry, at)?, Vec::new());
        let (mut waiting, mut next) = (self.lifter.waiting(1..blocks.len() as Label), Some(0));
        while let Some(block) = next {
            self.block = block;
            for line in &blocks[block as usize] {
                at.set(line.number);
                self.instruction(Cursor::new(line.text))?;
                phis.extend(self.phi.take().map(|phi| (line.number, phi)));
            }
            next = self.lifter.enter_next(&mut waiting);
        }
        phis.into_iter().try_for_each(|(line, phi)| {
            at.set(line);
            self.feed(phi)
        })
    }

    fn feed(&mut self, Phi { scalars, block, ty, operands: mut cursor }: Phi<'t>) -> Result<()> {
        while cursor.eat("[") {
            let start = cursor;
            let from = cursor.rest().take_while(|&word| word != "]").last().unwrap_or_default();
            while !matches!(cursor.next(), "]" | "") {}
            let bytes = start.bytes_left() - cursor.bytes_left();
            for from in self.lifter.sources([self.label(from)?, block]) {
                // The text is read again for each of them.
                self.lifter.count_scalars(ty.parts() + bytes / size_of::<Operand>())?;
                self.lifter.resume(from);
                let operands = self.value(&mut { start }, &ty)?;
                self.lifter.feed(block, &scalars, &operands)?;
            }
            cursor.eat(",");
        }
        cursor.finish()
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
