//! Rewrite rules: a source pattern, its replacement, and when the one may become the other.

mod encode;
mod infer;
mod medium;
mod print;

pub use encode::{Encoding, Input, OverReals, Reading, Side};
pub(crate) use infer::infer;

use crate::bits::Sizes;
use crate::condition::Condition;
use crate::literal::Literal;
use crate::program::Operand;
use crate::syntax::Span;
use crate::{Base, Control, Format, Function, Licences, Opcode};
use itertools::Itertools;

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Option<String>,
    /// The line of its file on which the rule starts, from 1.
    pub line: usize,
    pub source: Expr,
    pub target: Expr,
    pub guards: Vec<Guard>,
    /// How many components the result has.
    pub width: u8,
    pub variables: Vec<Variable>,
    /// The legal values of each size that the rule's expressions share.
    pub sizes: Vec<Sizes>,
    /// Conditions of an imported rule whose meaning is not known. A proof may ignore them; a
    /// refutation may not.
    pub unread_conditions: Vec<String>,
    /// Opcodes of an imported rule's source on which its own language ignores a licence.
    pub unlicensable: Vec<Opcode>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Whether only a constant matches.
    pub constant: bool,
    /// An index into [`Rule::sizes`].
    pub size: usize,
    pub components: u8,
    /// How the source reads the variable.
    pub base: Base,
}

#[derive(Clone, Debug)]
pub enum Guard {
    /// A 1-bit expression over the source's variables.
    Holds(Expr),
    /// A control is on or off at one width or, without one, at every width that the rule uses.
    Mode { control: Control, on: bool, format: Option<Format> },
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    /// The size as written.
    pub written_size: Option<u8>,
    pub conditions: Vec<Condition>,
    /// Which components the user reads; empty for all in order.
    pub swizzle: Vec<u8>,
    pub span: Span,
    /// An index into [`Rule::sizes`].
    pub size: usize,
    /// How many components the expression has before its swizzle.
    pub components: u8,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `index` is into [`Rule::variables`].
    Variable {
        name: String,
        marked_constant: bool,
        index: usize,
    },
    Literal(Literal),
    Operation(Operation),
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub opcode: Opcode,
    pub mark: Option<Mark>,
    pub licences: Licences,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mark {
    /// `~`, in a source: the rule need only hold over the reals.
    Inexact,
    /// `!`, in a replacement: no inexact rule may touch the new instruction.
    Exact,
}

/// A rule at one value of each of its sizes.
#[derive(Clone, Debug)]
pub struct Instance<'r> {
    pub rule: &'r Rule,
    /// One value for each of [`Rule::sizes`].
    pub sizes: Vec<u8>,
}

impl Rule {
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

impl Expr {
    pub(crate) fn new(kind: Kind, span: Span) -> Expr {
        let (conditions, swizzle) = (Vec::new(), Vec::new());
        Expr { kind, written_size: None, conditions, swizzle, span, size: 0, components: 1 }
    }

    pub fn operation(&self) -> Option<&Operation> {
        match &self.kind {
            Kind::Operation(operation) => Some(operation),
            _ => None,
        }
    }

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
    pub fn bits(&self, expr: &Expr) -> u8 {
        self.sizes[expr.size]
    }

    /// The opcode of an operation in the rule, with an unsized conversion resolved.
    pub fn opcode(&self, expr: &Expr, operation: &Operation) -> Opcode {
        operation.opcode.at_size(self.bits(expr)).expect("inference keeps only legal sizes")
    }
}
