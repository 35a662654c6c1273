//! Bounds on one function. A short line of a file can stand for thousands of scalars.

use super::{Lifter, Result, unsupported};

/// Inputs, phis and our own instructions.
const MAX_OPERATIONS: usize = 1 << 19;
/// Finding dominators takes quadratic time at worst.
const MAX_BLOCKS: usize = 1 << 15;
const MAX_SCALARS_HANDLED: usize = 1 << 22;
/// A longer name is dropped, since each scalar of a value gets a copy.
pub const MAX_NAME_BYTES: usize = 128;

impl Lifter {
    pub fn operations(&self) -> usize {
        self.function.values.len()
    }

    /// Counts the scalars of an operand or a result, which take room even if nothing is computed.
    pub fn count_scalars(&mut self, count: usize) -> Result<()> {
        self.scalars_handled += count;
        self.check_size()
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let limits = [
            (self.operations(), MAX_OPERATIONS, "scalar operations"),
            (self.function.blocks.len(), MAX_BLOCKS, "blocks"),
            (self.scalars_handled, MAX_SCALARS_HANDLED, "scalars in its operands and results"),
        ];
        match limits.into_iter().find(|(count, limit, _)| count > limit) {
            Some((_, limit, what)) => {
                unsupported(format!("a function of more than {limit} {what}"))
            }
            None => Ok(()),
        }
    }
}
