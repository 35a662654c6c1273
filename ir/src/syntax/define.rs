//! `define`: a user's opcode, expanded in place wherever a rule uses it.

use super::Error;
use super::tokens::Token;
use crate::rule::{Expr, Kind, Operation};
use std::cell::Cell;

/// How deeply an expression may nest, once its `define`s are expanded.
pub(super) const MAX_DEPTH: usize = 100;
/// How many operations and operands it may then have.
pub(super) const MAX_NODES: usize = 10_000;
/// How many the expansions in one file may have together.
const MAX_EXPANDED: usize = 1_000_000;

#[derive(Clone)]
pub(super) struct Macro {
    pub parameters: Vec<String>,
    pub body: Expr,
}

struct Call<'c> {
    parameters: &'c [String],
    arguments: &'c [Expr],
    at: &'c Token<'c>,
    /// How many more nodes the expansion may have.
    room: usize,
}

impl Macro {
    /// The body with the arguments in place of the parameters, for a call nested `depth` deep.
    /// Adds its size to `expanded`.
    pub fn call(
        &self,
        arguments: &[Expr],
        depth: usize,
        at: &Token,
        expanded: &Cell<usize>,
    ) -> Result<Expr, Error> {
        if expanded.get() > MAX_EXPANDED {
            let message =
                format!("the `define`s of one file may expand to {MAX_EXPANDED} parts in all");
            return Err(at.error(message));
        }
        let mut call = Call { parameters: &self.parameters, arguments, at, room: MAX_NODES };
        let expr = call.expand(&self.body, depth);
        expanded.update(|count| count + MAX_NODES - call.room);
        expr
    }
}

impl Call<'_> {
    fn expand(&mut self, body: &Expr, depth: usize) -> Result<Expr, Error> {
        let span = self.at.span.clone();
        let mut expr = match &body.kind {
            Kind::Variable { name, .. } => {
                let index = self.parameters.iter().position(|parameter| parameter == name);
                self.arguments[index.expect("a body names only its parameters")].clone()
            }
            Kind::Operation(operation) => {
                Expr::new(Kind::Operation(Operation { operands: Vec::new(), ..*operation }), span)
            }
            literal => Expr::new(literal.clone(), span),
        };
        self.room = self.room.checked_sub(expr.walk().count()).ok_or_else(|| too_large(self.at))?;
        if depth + expr.depth() > MAX_DEPTH {
            return Err(too_large(self.at));
        }
        expr.refine(body.written_size, &body.swizzle)?;
        expr.conditions.extend(&body.conditions);
        if let Kind::Operation(operation) = &mut expr.kind {
            for operand in body.operands() {
                operation.operands.push(self.expand(operand, depth + 1)?);
            }
        }
        Ok(expr)
    }
}

impl Expr {
    fn depth(&self) -> usize {
        self.operands().iter().map(|operand| operand.depth() + 1).max().unwrap_or(0)
    }

    /// Applies the size and swizzle written on a name that stood for this expression.
    pub(super) fn refine(&mut self, size: Option<u8>, swizzle: &[u8]) -> Result<(), Error> {
        if let Some(bits) = size
            && *self.written_size.get_or_insert(bits) != bits
        {
            return Err(Error::new(&self.span, "this is given two different sizes"));
        }
        if self.swizzle.is_empty() {
            self.swizzle = swizzle.into();
        } else if !swizzle.is_empty() {
            let composed =
                swizzle.iter().map(|&index| self.swizzle.get(usize::from(index)).copied());
            let composed: Option<_> = composed.collect();
            self.swizzle =
                composed.ok_or_else(|| Error::new(&self.span, "this has too few components"))?;
        }
        Ok(())
    }
}

pub(super) fn too_large(at: &Token) -> Error {
    at.error(format!(
        "an expression may nest {MAX_DEPTH} deep and have {MAX_NODES} parts; this is larger"
    ))
}
