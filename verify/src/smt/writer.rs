//! The text of a script, which both encodings build.

use rustc_hash::FxHashSet;
use std::fmt::Write;

/// Shared subterms are bound with `let`.
#[derive(Default)]
pub struct Writer {
    declarations: String,
    bindings: String,
    bound: usize,
    declared: FxHashSet<String>,
    /// Conjuncts that give declared helpers their meaning.
    constraints: String,
}

impl Writer {
    pub fn bind(&mut self, expression: impl std::fmt::Display) -> String {
        let name = format!("t{}", self.bound);
        self.bound += 1;
        writeln!(self.bindings, "(let (({name} {expression}))").expect("a string takes any text");
        name
    }

    /// Declares a function, or a constant if it has no operands, unless that is done already.
    pub fn declare(&mut self, name: String, operands: &str, result: &str) -> String {
        if self.declared.insert(name.clone()) {
            self.declarations += &format!("(declare-fun {name} ({operands}) {result})\n");
        }
        name
    }

    pub fn helper(&mut self, sort: &str) -> String {
        self.declare(format!("h{}", self.declared.len()), "", sort)
    }

    pub fn constrain(&mut self, condition: &str) {
        self.constraints += &format!("\n{condition}");
    }

    pub fn finish(self, root: &str) -> String {
        let Writer { declarations, bindings, constraints, .. } = self;
        format!(
            "{declarations}(assert\n{bindings}(and true {root}{constraints}){})\n",
            ")".repeat(self.bound)
        )
    }
}
