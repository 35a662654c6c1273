//! What a pass must provide, and how it is run until nothing changes.

use crate::{Guard, Ledger};
use foldproof_ir::shader::Witness;
use foldproof_ir::{Function, Licences, Rule, syntax};
use std::sync::Arc;

/// A run may sweep this often, and once more for each instruction up to [`LONGEST_CHAIN`].
const MIN_SWEEPS: usize = 32;
const LONGEST_CHAIN: usize = 256;
/// A run stops once the function is this many times its first size.
const MAX_GROWTH: usize = 32;

/// Which of the freedoms that licences give a pass takes, besides the signs of zeros. The fewer,
/// the more strictly it is checked.
#[derive(Clone, Copy, Debug)]
pub struct Liberties {
    /// It fuses products into sums, under `contract` and `reassoc`.
    pub fuses: bool,
    /// Any rewrite of instructions that have every licence may hold only over the reals, and not
    /// just those that it lists in [`Ledger::inexact`].
    pub is_inexact: bool,
    /// It may put these on an instruction although what that replaces lacks them. Only `nsz`,
    /// `nnan` and `ninf` count, since running the programs shows whether they do harm.
    pub writes: Licences,
}

impl Liberties {
    /// The strictest check.
    pub const NONE: Liberties =
        Liberties { fuses: false, is_inexact: false, writes: Licences::empty() };
}

/// [`Pass::shapes`] from the sources of rules, as `.rules` files spell them.
///
/// # Panics
/// If the text is not such a list.
pub fn shapes(text: &str) -> Arc<[Rule]> {
    syntax::parse_shapes(text).unwrap_or_else(|errors| panic!("bad shapes: {errors:?}")).into()
}

/// A pass's name, and how to make it.
#[derive(Clone, Copy)]
pub struct Maker {
    /// As `--pass` and a case's `pass` line spell it.
    pub name: &'static str,
    /// It is given the rules for the algebraic pass.
    pub make: fn(Arc<[Rule]>) -> Box<dyn Pass>,
}

impl Maker {
    /// For a pass that takes no rules.
    pub const fn of<P: Pass + Default + 'static>(name: &'static str) -> Maker {
        Maker { name, make: |_| Box::<P>::default() }
    }
}

/// A rewrite of whole functions.
///
/// The oracles pair up the values of a function before and after a sweep, so a sweep must keep two
/// habits. A rewritten instruction keeps its value and position, becoming a copy if need be. And no
/// instruction is both rewritten and absorbed into another's rewrite. [`crate::rewrite_each`] sees
/// to both.
pub trait Pass {
    /// The names of the rewrites that [`Ledger::fire`] counts, by index.
    fn rewrites(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the pass looks for. The generator plants these rules' sources, and near misses.
    fn shapes(&self) -> Arc<[Rule]> {
        Arc::default()
    }

    /// By default it may fuse and be inexact, but writes no new licences.
    fn liberties(&self) -> Liberties {
        Liberties { fuses: true, is_inexact: true, ..Liberties::NONE }
    }

    /// For a pass that works on variables and calls: what its last run put at 16 bits. Such a pass
    /// sweeps once, gets shaders from the generator, and is checked by replaying its source under
    /// these choices.
    fn witness(&self) -> Option<&Witness> {
        None
    }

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
        // A rewrite may move along a chain of instructions by one in each sweep.
        let mut sweeps_left = MIN_SWEEPS + function.size().min(LONGEST_CHAIN);
        let mut least_size = function.size();
        while sweeps_left > 0 {
            if !self.sweep(function, ledger) {
                return true;
            }
            let goes_on = inspect(function);
            if self.witness().is_some() {
                return true;
            } else if !goes_on || function.size() > size_limit {
                break;
            }
            // A function cannot shrink for ever, so a sweep that sets a record is free.
            sweeps_left -= usize::from(function.size() >= least_size);
            least_size = least_size.min(function.size());
        }
        false
    }
}
