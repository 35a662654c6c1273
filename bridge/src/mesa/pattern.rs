//! One side of a Mesa rule as a tree, which prints in `.rules` syntax.

use foldproof_ir::Opcode;
use foldproof_ir::literal::Literal;
use itertools::Itertools;
use serde::Deserialize;
use std::fmt;

#[derive(Clone, Default, Deserialize)]
#[serde(from = "Json")]
pub(super) struct Pattern {
    pub kind: Kind,
    /// `~` and `!` on an opcode, or `#` on a variable.
    pub marks: String,
    pub name: String,
    /// What follows `@`: a type, a size, or both.
    pub size: String,
    /// The conditions and markers in parentheses.
    pub notes: Vec<String>,
    pub swizzle: Option<String>,
    pub operands: Vec<Pattern>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    Operation,
    Variable,
    Literal(Literal),
    /// A Python value that has no place in a rule.
    #[default]
    Other,
}

/// A value as `dump_rules.py` prints it.
#[derive(Deserialize)]
#[serde(untagged)]
enum Json {
    Tuple(Vec<Pattern>),
    Name(String),
    Float { float: String },
    Other { other: String },
}

impl From<Json> for Pattern {
    fn from(json: Json) -> Pattern {
        match json {
            Json::Tuple(mut items) => match items.first().map(|head| head.kind) {
                Some(Kind::Variable) => {
                    let head = items.remove(0);
                    Pattern { kind: Kind::Operation, operands: items, ..head }
                }
                _ => Pattern { kind: Kind::Operation, operands: items, ..Pattern::default() },
            },
            Json::Name(text) => Pattern::named(&text),
            Json::Float { float } => {
                Pattern::literal(Literal::Float(float.parse().unwrap_or(f64::NAN)))
            }
            Json::Other { other } => match Literal::parse(&other) {
                Some(literal) => Pattern::literal(literal),
                None => Pattern { name: format!("<{other}>"), ..Pattern::default() },
            },
        }
    }
}

impl Pattern {
    /// Reads `name@size(notes).swizzle`, which is how both opcodes and variables are written.
    fn named(text: &str) -> Pattern {
        let (text, swizzle) =
            text.rsplit_once('.').map_or((text, None), |(text, swizzle)| (text, Some(swizzle)));
        let (text, notes) = text.split_once('(').unwrap_or((text, ""));
        let (marked, size) = text.split_once('@').unwrap_or((text, ""));
        let name = marked.trim_start_matches(['~', '!', '#']);
        let notes =
            notes.trim_end_matches(')').split(',').map(str::trim).filter(|note| !note.is_empty());
        Pattern {
            kind: Kind::Variable,
            marks: marked[..marked.len() - name.len()].into(),
            name: name.into(),
            size: size.into(),
            notes: notes.map(String::from).collect(),
            swizzle: swizzle.map(String::from),
            operands: Vec::new(),
        }
    }

    pub fn literal(literal: Literal) -> Pattern {
        Pattern { kind: Kind::Literal(literal), ..Pattern::default() }
    }

    pub fn opcode(&self) -> Option<Opcode> {
        Opcode::named(&self.name).filter(|_| self.kind == Kind::Operation)
    }

    /// The pattern and all those within it, users first and left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Pattern> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands.iter().rev());
            Some(next)
        })
    }

    /// Edits each node in the order of [`Pattern::walk`].
    pub fn edit(&mut self, change: &mut impl FnMut(&mut Pattern)) {
        change(self);
        self.operands.iter_mut().for_each(|operand| operand.edit(change));
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Literal(literal) => write!(f, "{literal}")?,
            Kind::Operation => write!(f, "({}{}", self.marks, self.name)?,
            Kind::Variable | Kind::Other => write!(f, "{}{}", self.marks, self.name)?,
        }
        if let Some(letters) = &self.swizzle {
            write!(f, ".{letters}")?;
        }
        if !self.size.is_empty() {
            write!(f, ":{}", self.size)?;
        }
        if !self.notes.is_empty() {
            write!(f, "{{{}}}", self.notes.join(","))?;
        }
        match self.kind {
            Kind::Operation => write!(f, " {})", self.operands.iter().format(" ")),
            _ => Ok(()),
        }
    }
}
