//! Rules in `.rules` syntax.

use super::{Expr, Guard, Instance, Kind, Mark, Rule};
use crate::Words;
use crate::spelling::{component_letter, quoted_unless_plain};
use itertools::Itertools;
use std::fmt::{self, Display, Formatter};

/// The plain form leaves out the rule's name; the alternate form, `{:#}`, has it.
impl Display for Rule {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some(name) = self.name.as_ref().filter(|_| f.alternate()) {
            write!(f, "{}: ", quoted_unless_plain(name))?;
        }
        write!(f, "{} => {}", self.source, self.target)?;
        if !self.guards.is_empty() {
            write!(f, " if {}", self.guards.iter().format(" "))?;
        }
        Ok(())
    }
}

impl Display for Guard {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Guard::Holds(test) => write!(f, "{test}"),
            Guard::Mode { control, on, format } => {
                f.write_str(control.guard_name(*on))?;
                format.map_or(Ok(()), |format| write!(f, ":{}", format.bits()))
            }
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Variable { name, marked_constant: true, .. } => write!(f, "#{name}")?,
            Kind::Variable { name, .. } => f.write_str(name)?,
            Kind::Literal(literal) => write!(f, "{literal}")?,
            Kind::Operation(operation) => {
                let mark =
                    operation.mark.map_or("", |mark| if mark == Mark::Exact { "!" } else { "~" });
                write!(f, "({mark}{}", operation.opcode)?;
            }
        }
        if !self.swizzle.is_empty() {
            write!(f, ".{}", self.swizzle.iter().map(|&index| component_letter(index)).format(""))?;
        }
        if let Some(bits) = self.written_size {
            write!(f, ":{bits}")?;
        }
        let licences =
            self.operation().into_iter().flat_map(|operation| operation.licences.words());
        let notes = licences.chain(self.conditions.iter().map(|c| c.name.to_owned())).join(",");
        if !notes.is_empty() {
            write!(f, "{{{notes}}}")?;
        }
        match self.operation() {
            Some(operation) => write!(f, " {})", operation.operands.iter().format(" ")),
            None => Ok(()),
        }
    }
}

/// The sizes of the variables, and of any conversion whose size they do not imply: `a:32 f2f:16`.
impl Display for Instance<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let variables = self.rule.variables.iter().map(|variable| (&variable.name, variable.size));
        let operations = self
            .rule
            .source
            .walk()
            .filter_map(|expr| Some((&expr.operation()?.opcode.definition().name, expr.size)));
        let free = operations.filter(|&(_, size)| self.rule.sizes[size].iter().count() > 1);
        let named = variables.chain(free).unique_by(|&(_, size)| size);
        write!(
            f,
            "{}",
            named.map(|(name, size)| format!("{name}:{}", self.sizes[size])).format(" ")
        )
    }
}
