//! A record of single replacements, for finding the first that is wrong.

use foldproof_ir::Opcode;

/// The replacements that [`crate::rewrite_each`] makes, in order. It makes no more than a limit,
/// so that bisection can find the first that is wrong.
#[derive(Clone, Debug)]
pub struct Trail {
    limit: usize,
    pub(crate) last_fired: Option<usize>,
    /// Oldest first.
    pub applied: Vec<Applied>,
}

/// One replacement of an instruction.
#[derive(Clone, Debug)]
pub struct Applied {
    /// What the pass gave to [`crate::Ledger::fire`], if anything.
    pub rewrite: Option<usize>,
    /// The opcode of the instruction that was replaced.
    pub root: Opcode,
}

impl Trail {
    /// An empty trail that allows this many replacements.
    pub fn up_to(limit: usize) -> Trail {
        Trail { limit, last_fired: None, applied: Vec::new() }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.applied.len() >= self.limit
    }

    pub(crate) fn push(&mut self, root: Opcode) {
        self.applied.push(Applied { rewrite: self.last_fired.take(), root });
    }
}
