//! Modules, functions and their blocks.

use super::attributes::{Attributes, environment};
use super::tokens::{Cursor, bare};
use super::types::{Type, literal};
use crate::lift::{Label, Lifted, Lifter, Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use foldproof_ir::{Licences, Mode};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// What it takes to find a function's parameters and results in machine code.
#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub mode: Mode,
    /// A calling convention other than C's, or `inreg`.
    pub convention: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: Type,
    /// Whether the caller extends it with its sign, if it extends it at all.
    pub is_sign_extended: Option<bool>,
}

pub(super) struct Reader<'t> {
    pub lifter: Lifter,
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
}

/// Each function that the text defines. Anything else in it is passed over.
pub fn read(text: &str) -> impl Iterator<Item = super::Function> {
    let text = text.trim_start_matches('\u{feff}');
    let groups = text.lines().filter_map(|line| line.strip_prefix("attributes "));
    let groups: FxHashMap<_, Vec<_>> =
        groups.map(|line| (Cursor::new(line).peek(), Cursor::new(line).rest().collect())).collect();
    let mut lines = statements(text);
    std::iter::from_fn(move || {
        let header = lines.find(|line| line.starts_with("define "))?;
        let body = lines.by_ref().take_while(|line| !line.starts_with('}')).collect_vec();
        let name = Cursor::new(header).rest().find(|word| word.starts_with('@')).map_or("", bare);
        Some((name.into(), function(name, Cursor::new(header), &body, &groups)))
    })
}

/// The lines that say something. The cases of a `switch` stay with it.
fn statements(mut text: &str) -> impl Iterator<Item = &str> {
    let statements = std::iter::from_fn(move || {
        text = Some(text.trim_start()).filter(|rest| !rest.is_empty())?;
        let start = if text.starts_with("switch ") { text.find(']').unwrap_or(0) } else { 0 };
        let (line, rest) =
            text.split_at(text[start..].find('\n').map_or(text.len(), |end| start + end));
        text = rest;
        Some(line)
    });
    statements.filter(|line| !line.starts_with(';') && !line.starts_with("#dbg_"))
}

fn function<'t>(
    name: &str,
    mut cursor: Cursor<'t>,
    body: &[&'t str],
    groups: &FxHashMap<&str, Vec<&'t str>>,
) -> Result<(Lifted, Signature)> {
    let leading = Attributes::before_type(&mut cursor);
    let result = Type::parse(&mut cursor)?;
    cursor.next();
    let mut trailing = cursor;
    trailing.parenthesised();
    let words =
        trailing.rest().flat_map(|word| groups.get(word).cloned().unwrap_or_else(|| vec![word]));
    let (mode, licences) = environment(&words.collect_vec())?;
    let convention =
        leading.words.iter().find(|word| word.starts_with("amdgpu_") || word.starts_with("spir_"));
    let mut signature = Signature {
        parameters: Vec::new(),
        result,
        mode,
        convention: convention.map(|&word| word.into()),
    };

    let (values, slots, labels, phis) = Default::default();
    let (lifter, result) = (Lifter::new(name, mode), (signature.result.clone(), leading));
    let mut reader = Reader { lifter, values, slots, labels, phis, block: 0, licences, result };
    let numbered = reader.parameters(&mut cursor, &mut signature)?;
    reader.blocks(body, &numbered.to_string())?;
    let outputs = (0..signature.result.scalars().len()).map(super::result_key);
    Ok((reader.lifter.finish(outputs.collect())?, signature))
}

impl<'t> Reader<'t> {
    /// Returns how many have numbers for names.
    fn parameters(&mut self, cursor: &mut Cursor<'t>, signature: &mut Signature) -> Result<usize> {
        let (mut scalars, mut numbered) = (0.., 0);
        cursor.expect("(")?;
        while !cursor.eat(")") {
            let ty = Type::parse(cursor)?;
            let attributes = Attributes::parse(cursor, |word| word.starts_with(['%', ',', ')']));
            let name = if cursor.peek().starts_with('%') { cursor.next() } else { "%0" };
            if ty == Type::Pointer || signature.result == Type::Pointer {
                return unsupported("a pointer in the signature");
            }
            let value =
                ty.scalars().into_iter().zip(&mut scalars).map(|((bits, is_float), index)| {
                    let input = self.lifter.input(super::argument_key(index), bits, is_float);
                    self.lifter.name(input, bare(name));
                    attributes.apply(&mut self.lifter, input)
                });
            let value = value.try_collect()?;
            self.values.insert(name, value);
            numbered += usize::from(bare(name).parse::<u32>().is_ok());
            signature.convention =
                signature.convention.take().or(attributes.has("inreg").then(|| "inreg".into()));
            let is_extended = attributes.has("signext") || attributes.has("zeroext");
            signature.parameters.push(Parameter {
                ty,
                is_sign_extended: is_extended.then(|| attributes.has("signext")),
            });
            cursor.eat(",");
        }
        Ok(numbered)
    }

    /// An entry block with no label has the next number for one.
    fn blocks(&mut self, body: &[&'t str], entry: &str) -> Result<()> {
        let mut blocks: Vec<Vec<&'t str>> = Vec::new();
        for &line in body {
            let mut cursor = Cursor::new(line);
            let (name, is_label) = (cursor.next(), cursor.eat(":"));
            if is_label {
                self.labels.insert(bare(name), blocks.len() as Label);
            }
            blocks.extend((is_label || blocks.is_empty()).then(Vec::new));
            blocks
                .last_mut()
                .into_iter()
                .for_each(|block| block.extend((!is_label).then_some(line)));
        }
        if blocks.len() > 1 && !self.labels.values().contains(&0) {
            let uses = body.iter().flat_map(|line| Cursor::new(line).rest());
            self.labels.extend(
                { uses }
                    .find(|word| word.starts_with('%') && bare(word) == entry)
                    .map(|word| (bare(word), 0)),
            );
        }
        let (mut waiting, mut next) =
            ((1..blocks.len() as Label).collect(), (!blocks.is_empty()).then_some(0));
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
            for from in self.lifter.sources([self.label(from)?, block]) {
                self.lifter.resume(from);
                let operands = self.value(&mut { start }, ty)?;
                self.lifter.feed(block, phi, &operands)?;
            }
            while !matches!(cursor.next(), "]" | "") {}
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

    pub fn value(&mut self, cursor: &mut Cursor<'t>, ty: &Type) -> Result<Scalars> {
        value(&mut self.lifter, &self.values, cursor, ty)
    }

    /// Also passes over a comma.
    pub fn typed_value(&mut self, cursor: &mut Cursor<'t>) -> Result<(Type, Scalars)> {
        let ty = Type::parse(cursor)?;
        let value = self.value(cursor, &ty)?;
        cursor.eat(",");
        Ok((ty, value))
    }
}

/// Has as many scalars as the type.
fn value(
    lifter: &mut Lifter,
    values: &FxHashMap<&str, Scalars>,
    cursor: &mut Cursor,
    ty: &Type,
) -> Result<Scalars> {
    let scalars = ty.scalars();
    let each = scalars.iter().map(|&(bits, _)| bits);
    let found: Scalars = match (cursor.next(), ty) {
        (_, Type::Pointer) => return unsupported("a pointer as a value"),
        (name, _) if name.starts_with('%') => values
            .get(name)
            .cloned()
            .ok_or_else(|| Unsupported(format!("the unknown value `{name}`")))?,
        ("poison", _) => each.map(|bits| lifter.undefined(bits)).collect(),
        ("undef", _) => each
            .map(|bits| lifter.plain("(freeze (undef a))", &[constant(0, bits)]))
            .try_collect()?,
        ("zeroinitializer", _) => each.map(|bits| constant(0, bits)).collect(),
        (open @ ("splat" | "<" | "{" | "["), Type::Vector(..) | Type::Aggregate(_)) => {
            let mut parts = Scalars::new();
            cursor.eat("(");
            while !matches!(cursor.peek(), ")" | ">" | "}" | "]") {
                let member = Type::parse(cursor)?;
                if member.scalars().len() > scalars.len() || member == *ty {
                    return unsupported("a constant that does not fit its type");
                }
                parts.extend(value(lifter, values, cursor, &member)?);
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
