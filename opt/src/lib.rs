//! Optimization passes: the code under test.

pub mod algebraic;
pub mod cleanup;
mod definitions;
mod ledger;

pub use algebraic::Algebraic;
pub use ledger::{Guard, Ledger};

use foldproof_ir::Function;

/// A rewrite of whole functions.
///
/// The oracles pair up the values of a function before and after a sweep, so a sweep must keep two
/// habits. A rewritten instruction keeps its value and position, becoming a copy if need be. And no
/// instruction is both rewritten and absorbed into another's rewrite.
pub trait Pass {
    /// The names of the rewrites that [`Ledger::fire`] counts, by index.
    fn rewrites(&self) -> Vec<String>;

    /// The guards that the pass tests through [`Ledger::allows`].
    fn guards(&self) -> &'static [&'static Guard] {
        &[]
    }

    /// Goes over a well-formed function once, and says whether it changed anything.
    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool;

    /// Sweeps until nothing changes, showing each result to `inspect`, which may stop the run by
    /// returning false. Says whether the function came to rest; rules that undo one another, or
    /// keep growing it, are cut off.
    fn run(
        &mut self,
        function: &mut Function,
        ledger: &mut Ledger,
        inspect: &mut dyn FnMut(&Function) -> bool,
    ) -> bool {
        let size_limit = MAX_GROWTH * (function.size() + 1);
        for _ in 0..MAX_SWEEPS {
            if !self.sweep(function, ledger) {
                return true;
            }
            if !inspect(function) || function.size() > size_limit {
                break;
            }
        }
        false
    }
}

const MAX_SWEEPS: usize = 32;
const MAX_GROWTH: usize = 32;
