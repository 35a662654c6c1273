//! Rewrite rules: a source pattern, its replacement, and when the one may become the other.

mod encode;
mod infer;
mod medium;
mod print;

pub use encode::{Encoding, Input, OverReals, Reading, Side};
pub(crate) use infer::infer;

use crate::bits::Sizes;
use crate::complaint::Span;
use crate::condition::Condition;
use crate::literal::Literal;
use crate::program::Operand;
use crate::{Base, Control, Format, Function, Licences, Opcode};
use itertools::Itertools;

/// A rewrite whose sizes have been inferred. [`crate::syntax::parse_rules`] makes them.
#[derive(Clone, Debug)]
pub struct Rule {
    /// See [`Rule::label`] for something to show in any case.
    pub name: Option<String>,
    /// The line of its file on which the rule starts, from 1.
    pub line: usize,
    /// The pattern, which is always an operation.
    pub source: Expr,
    /// The replacement. It has only variables of the source.
    pub target: Expr,
    /// What follows `if`. All must hold.
    pub guards: Vec<Guard>,
    /// How many components the result has.
    pub width: u8,
    /// In the order in which the source first names them.
    pub variables: Vec<Variable>,
    /// The legal values of each size that the rule's expressions share.
    pub sizes: Vec<Sizes>,
    /// Conditions of an imported rule whose meaning is not known. A proof may ignore them; a
    /// refutation may not.
    pub unread_conditions: Vec<String>,
    /// Opcodes of an imported rule's source on which its own language ignores a licence.
    pub unlicensable: Vec<Opcode>,
}

/// A name in a rule's source, which all its occurrences share.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Without any `#` or swizzle.
    pub name: String,
    /// Whether only a constant matches.
    pub constant: bool,
    /// An index into [`Rule::sizes`].
    pub size: usize,
    /// The most that any occurrence in the source needs.
    pub components: u8,
    /// How the source reads the variable.
    pub base: Base,
}

/// One requirement after a rule's `if`.
#[derive(Clone, Debug)]
pub enum Guard {
    /// A 1-bit expression over the source's variables.
    Holds(Expr),
    /// A control is on or off at one width or, without one, at every width that the rule uses.
    Mode {
        /// Flushing or rounding.
        control: Control,
        /// Whether it must be on, or off.
        on: bool,
        /// The width, if one is written.
        format: Option<Format>,
    },
}

/// A node of a source, a replacement or a guard.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is, with any operands.
    pub kind: Kind,
    /// The size as written.
    pub written_size: Option<u8>,
    /// Those in its braces. Only a source has any.
    pub conditions: Vec<Condition>,
    /// Which components the user reads; empty for all in order.
    pub swizzle: Vec<u8>,
    /// Where it is in the text that was parsed.
    pub span: Span,
    /// An index into [`Rule::sizes`].
    pub size: usize,
    /// How many components the expression has before its swizzle.
    pub components: u8,
}

/// The three kinds of [`Expr`].
#[derive(Clone, Debug)]
pub enum Kind {
    /// One occurrence of a variable.
    Variable {
        /// Without any `#` or swizzle.
        name: String,
        /// Whether this occurrence has a `#`.
        marked_constant: bool,
        /// Into [`Rule::variables`].
        index: usize,
    },
    /// A constant, the same in every component.
    Literal(Literal),
    /// An opcode with its operands.
    Operation(Operation),
}

/// An instruction to match, or to make.
#[derive(Clone, Debug)]
pub struct Operation {
    /// May be an unsized conversion, which [`Instance::opcode`] resolves.
    pub opcode: Opcode,
    pub(crate) mark: Option<Mark>,
    /// In a source, those that an instruction must have; in a replacement, those that it gets.
    pub licences: Licences,
    /// One for each of the opcode's inputs.
    pub operands: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Mark {
    /// `~`, in a source: the rule need only hold over the reals.
    Inexact,
    /// `!`, in a replacement: no inexact rule may touch the new instruction.
    Exact,
}

/// A rule at one value of each of its sizes.
#[derive(Clone, Debug)]
pub struct Instance<'r> {
    /// The rule, with its sizes still open.
    pub rule: &'r Rule,
    /// One value for each of [`Rule::sizes`].
    pub sizes: Vec<u8>,
}

impl Rule {
    /// Whether the source has a `~`.
    pub fn is_inexact(&self) -> bool {
        self.source.operations().any(|operation| operation.mark == Some(Mark::Inexact))
    }

    /// How the value of one of the rule's expressions is best read. A select or a move is read as a
    /// float if what it passes on is.
    pub fn base_of(&self, expr: &Expr) -> Base {
        match &expr.kind {
            Kind::Variable { index, .. } => self.variables[*index].base,
            Kind::Literal(Literal::Float(_) | Literal::EqualTo(_)) => Base::Float,
            Kind::Literal(_) => Base::Int,
            Kind::Operation(Operation { opcode, operands, .. }) => {
                let mut passed =
                    operands.iter().enumerate().filter(|&(index, _)| opcode.passes_on(index));
                if passed.any(|(_, operand)| self.base_of(operand) == Base::Float) {
                    Base::Float
                } else {
                    opcode.output.base
                }
            }
        }
    }

    /// How the rule's result is best read.
    pub fn result_base(&self) -> Base {
        let is_float = self.base_of(&self.target) == Base::Float && self.source.could_be_float();
        if is_float { Base::Float } else { self.base_of(&self.source) }
    }

    /// Whether a guard tests the variable of this index.
    pub fn guard_reads(&self, variable: usize) -> bool {
        self.guards.iter().any(
            |guard| matches!(guard, Guard::Holds(test) if test.variables().contains(&variable)),
        )
    }

    /// The name, or else the rule's text.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.to_string())
    }

    /// The rule at every combination of sizes. A size with several legal values keeps those in
    /// `preferred`, if there are any.
    pub fn instances(&self, preferred: Sizes) -> Vec<Instance<'_>> {
        let choices = self.sizes.iter().map(|legal| legal.narrowed(preferred).iter());
        choices.multi_cartesian_product().map(|sizes| Instance { rule: self, sizes }).collect()
    }

    /// The rule with more licences on each float instruction of its source that can take them.
    pub fn with_licences(&self, licences: Licences) -> Rule {
        let mut rule = self.clone();
        let mut pending = vec![&mut rule.source];
        while let Some(expr) = pending.pop() {
            let Kind::Operation(operation) = &mut expr.kind else { continue };
            if operation.opcode.is_float() && !self.unlicensable.contains(&operation.opcode) {
                operation.licences |= licences;
            }
            pending.extend(&mut operation.operands);
        }
        rule
    }

    /// The operations of both sides.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.source.operations().chain(self.target.operations())
    }
}

impl Mark {
    /// The mark that a word starts with, and the rest of it.
    pub(crate) fn split(word: &str) -> (Option<Mark>, &str) {
        match word.split_at_checked(1) {
            Some(("~", name)) => (Some(Mark::Inexact), name),
            Some(("!", name)) => (Some(Mark::Exact), name),
            _ => (None, word),
        }
    }
}

impl Expr {
    pub(crate) fn new(kind: Kind, span: Span) -> Expr {
        let (conditions, swizzle) = (Vec::new(), Vec::new());
        Expr { kind, written_size: None, conditions, swizzle, span, size: 0, components: 1 }
    }

    /// `None` for a variable or a literal.
    pub fn operation(&self) -> Option<&Operation> {
        match &self.kind {
            Kind::Operation(operation) => Some(operation),
            _ => None,
        }
    }

    /// Empty for a variable or a literal.
    pub fn operands(&self) -> &[Expr] {
        self.operation().map_or(&[], |operation| &operation.operands)
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            Kind::Operation(operation) => &mut operation.operands,
            _ => &mut [],
        }
    }

    /// The expression and all those within it, users first and left to right.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().iter().rev());
            Some(next)
        })
    }

    /// In the order of [`Expr::walk`].
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.walk().filter_map(Expr::operation)
    }

    /// The indices of the variables within, with repeats.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.walk().filter_map(|expr| match expr.kind {
            Kind::Variable { index, .. } => Some(index),
            _ => None,
        })
    }

    /// Which of the expression's components its user reads as component `index`.
    pub fn component(&self, index: usize) -> usize {
        match self.swizzle.as_slice() {
            [] if self.components == 1 => 0,
            [] => index,
            &[only] => only.into(),
            swizzle => swizzle[index].into(),
        }
    }

    /// How a user reads `width` components of this expression, when its value in a function is
    /// `whole`: as one operand if that will do, or else component by component.
    pub fn reading(&self, function: &Function, whole: Operand, width: u8) -> Vec<Operand> {
        if self.swizzle.is_empty() && function.operand_type(whole).components <= width {
            return vec![whole];
        }
        (0..width.into()).map(|index| function.component(whole, self.component(index))).collect()
    }

    /// The most components with which the expression can be matched, if anything limits that.
    fn fixed_width(&self) -> Option<u8> {
        if !self.swizzle.is_empty() {
            return Some(self.swizzle.len() as u8);
        }
        let operation = self.operation()?;
        operation.opcode.output.components.or_else(|| {
            let operands = operation.opcode.inputs.iter().zip(&operation.operands);
            let per_component = operands.filter(|(slot, _)| slot.components.is_none());
            per_component.filter_map(|(_, operand)| operand.fixed_width()).min()
        })
    }

    /// Whether the expression makes a float, or passes on what it is given.
    fn could_be_float(&self) -> bool {
        self.operation().is_none_or(|Operation { opcode, .. }| {
            opcode.output.base == Base::Float || opcode.passes_on(opcode.inputs.len() - 1)
        })
    }
}

impl Instance<'_> {
    /// The size of one of the rule's expressions.
    pub fn bits(&self, expr: &Expr) -> u8 {
        self.sizes[expr.size]
    }

    /// The opcode of an operation in the rule, with an unsized conversion resolved.
    pub fn opcode(&self, expr: &Expr, operation: &Operation) -> Opcode {
        operation.opcode.at_size(self.bits(expr)).expect("inference keeps only legal sizes")
    }
}
