//! Resolves a rule's variables, and works out the size and component count of every expression.

use super::{Expr, Guard, Kind, Rule, Variable};
use crate::Base;
use crate::bits::Sizes;
use crate::complaint::{Error, suggest};
use crate::literal::Literal;

/// More combinations of sizes than this would take too long to prove.
const MAX_INSTANCES: usize = 4096;

/// Fills in `width`, `variables`, `sizes` and the inferred fields of every expression.
pub(crate) fn infer(mut rule: Rule) -> Result<Rule, Error> {
    let mut inference = Inference { in_source: true, ..Inference::default() };
    let width = rule.source.fixed_width().unwrap_or(1);
    rule.width = width;
    inference.visit(&mut rule.source, width, Base::Uint)?;
    let source_classes = inference.classes.len();

    let is_free = |&class: &usize| inference.root(class) == class && inference.is_free(class);
    let free: Vec<usize> = (0..source_classes).filter(is_free).collect();

    inference.in_source = false;
    inference.visit(&mut rule.target, width, Base::Uint)?;
    inference.unify(&rule.target, rule.source.size)?;
    let mut roots = vec![&mut rule.source, &mut rule.target];
    for guard in &mut rule.guards {
        if let Guard::Holds(test) = guard {
            inference.visit(test, 1, Base::Bool)?;
            inference.restrict(test, Sizes::only(1))?;
            roots.push(test);
        }
    }

    inference.check_still_free(&free, roots[0], &roots[1..])?;

    let mut kept = Vec::new();
    for root in roots {
        inference.number(root, source_classes, &mut kept)?;
    }
    rule.sizes = kept.iter().map(|&class| inference.classes[class].legal).collect();
    let instances =
        rule.sizes.iter().fold(1usize, |n, legal| n.saturating_mul(legal.iter().count()));
    if instances > MAX_INSTANCES {
        let message = format!("this has more than {MAX_INSTANCES} combinations of sizes; fix some");
        return Err(Error::new(&rule.source.span, message));
    }
    rule.variables = inference.variables;
    Ok(rule)
}

/// A node of the union-find forest of expressions that share a size. The oldest is the root.
struct Class {
    parent: usize,
    legal: Sizes,
}

#[derive(Default)]
struct Inference {
    classes: Vec<Class>,
    variables: Vec<Variable>,
    in_source: bool,
}

impl Inference {
    fn root(&self, mut class: usize) -> usize {
        while self.classes[class].parent != class {
            class = self.classes[class].parent;
        }
        class
    }

    fn is_free(&self, class: usize) -> bool {
        self.classes[self.root(class)].legal.iter().count() > 1
    }

    /// A rule stands for every size that its source leaves free. If the replacement or a guard fits
    /// only one, or needs two to be equal, a proof would cover less than the rule seems to say.
    fn check_still_free(
        &self,
        free: &[usize],
        source: &Expr,
        others: &[&mut Expr],
    ) -> Result<(), Error> {
        let written =
            others.iter().flat_map(|root| root.walk()).filter(|expr| expr.written_size.is_some());
        let written: Vec<usize> = written.map(|expr| self.root(expr.size)).collect();
        let is_narrowed = |&&class: &&usize| {
            (self.root(class) != class || !self.is_free(class))
                && !written.contains(&self.root(class))
        };
        let Some(&class) = free.iter().find(is_narrowed) else {
            return Ok(());
        };
        let needs = match self.is_free(class) {
            true => "it to equal another".into(),
            false => format!("it to be {}", self.classes[self.root(class)].legal),
        };
        let span = &source.walk().find(|expr| expr.size == class).unwrap_or(source).span;
        Err(Error::new(
            span,
            format!(
                "the size of this is free, but the rest of the rule needs {needs}; write it in the source"
            ),
        ))
    }

    fn restrict(&mut self, expr: &Expr, needed: Sizes) -> Result<(), Error> {
        let root = self.root(expr.size);
        let legal = self.classes[root].legal;
        self.classes[root].legal = legal.intersection(needed);
        if self.classes[root].legal.is_empty() {
            let message = format!("this is of size {legal}, but must be of size {needed} here");
            return Err(Error::new(&expr.span, message));
        }
        Ok(())
    }

    fn unify(&mut self, expr: &Expr, other: usize) -> Result<(), Error> {
        let (own, other) = (self.root(expr.size), self.root(other));
        self.restrict(expr, self.classes[other].legal)?;
        self.classes[other].legal = self.classes[own].legal;
        self.classes[own.max(other)].parent = own.min(other);
        Ok(())
    }

    /// Infers an expression of which its user reads `width` components as `base`.
    fn visit(&mut self, expr: &mut Expr, width: u8, base: Base) -> Result<(), Error> {
        expr.size = self.classes.len();
        self.classes.push(Class { parent: expr.size, legal: Sizes::ALL });
        if expr.swizzle.len() > 1 && expr.swizzle.len() < width.into() {
            return Err(Error::new(&expr.span, format!("{width} components are needed here")));
        }
        let needed = expr.swizzle.iter().max().map_or(width, |last| last + 1);
        expr.components = match &mut expr.kind {
            Kind::Literal(literal) => {
                let literal: Literal = *literal;
                self.restrict(expr, literal.sizes())?;
                needed
            }
            Kind::Variable { .. } => self.visit_variable(expr, needed, base)?,
            Kind::Operation(operation) => {
                let opcode = operation.opcode;
                let components = opcode.output.components.unwrap_or(needed);
                let mut shared = opcode.output.bits.is_none().then_some(expr.size);
                self.classes[expr.size].legal = opcode.output_sizes();
                for (slot, operand) in opcode.inputs.iter().zip(&mut operation.operands) {
                    self.visit(operand, slot.components.unwrap_or(components), slot.base)?;
                    self.restrict(operand, slot.sizes())?;
                    if slot.bits.is_none() && !opcode.is_unsized() {
                        self.unify(operand, *shared.get_or_insert(operand.size))?;
                    }
                }
                components
            }
        };
        let is_broadcast = expr.components == 1 && expr.swizzle.is_empty();
        if expr.components < needed && !is_broadcast {
            let message =
                format!("this has {} component(s), but {needed} are needed", expr.components);
            return Err(Error::new(&expr.span, message));
        }
        expr.written_size.map_or(Ok(()), |bits| self.restrict(expr, Sizes::only(bits)))
    }

    /// Returns how many components this occurrence of the variable has.
    fn visit_variable(&mut self, expr: &mut Expr, needed: u8, base: Base) -> Result<u8, Error> {
        let Kind::Variable { name, marked_constant, index } = &mut expr.kind else {
            unreachable!("the caller has matched a variable");
        };
        *index = self
            .variables
            .iter()
            .position(|known| known.name == *name)
            .unwrap_or(self.variables.len());
        if *index == self.variables.len() {
            if !self.in_source {
                let hint = suggest(name, self.variables.iter().map(|known| known.name.as_str()));
                return Err(Error::new(
                    &expr.span,
                    format!("`{name}` is not in the rule's source{hint}"),
                ));
            }
            let name = name.clone();
            self.variables.push(Variable {
                name,
                constant: false,
                size: expr.size,
                components: 1,
                base,
            });
        }
        let variable = &mut self.variables[*index];
        if self.in_source {
            variable.constant |=
                *marked_constant || expr.conditions.iter().any(|c| c.needs_constant());
            variable.components = variable.components.max(needed);
        }
        if base == Base::Float {
            variable.base = base;
        }
        let (size, components) = (variable.size, variable.components.min(needed));
        self.unify(expr, size)?;
        Ok(components)
    }

    /// Replaces each expression's class by its position among the `kept` roots.
    fn number(
        &mut self,
        expr: &mut Expr,
        source_classes: usize,
        kept: &mut Vec<usize>,
    ) -> Result<(), Error> {
        let root = self.root(expr.size);
        if root >= source_classes && self.is_free(root) {
            let message =
                "the size of this does not follow from the source; write one, as in `:32`";
            return Err(Error::new(&expr.span, message));
        }
        expr.size = kept.iter().position(|&class| class == root).unwrap_or(kept.len());
        if expr.size == kept.len() {
            kept.push(root);
        }
        if let Kind::Variable { index, .. } = expr.kind {
            self.variables[index].size = expr.size;
        }
        expr.operands_mut()
            .iter_mut()
            .try_for_each(|operand| self.number(operand, source_classes, kept))
    }
}
