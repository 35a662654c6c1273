//! The one way in which passes report their rewrites and test their guards.

use crate::Trail;
use foldproof_ir::program::Value;
use rustc_hash::FxHashMap;

/// A reason for which a pass declines a rewrite that otherwise fits.
#[derive(Debug, PartialEq)]
pub struct Guard {
    /// As `--drop-guard` takes it.
    pub name: &'static str,
    /// Whether the pass gives wrong results without it.
    pub changes_values: bool,
    /// What the guard demands.
    pub demands: &'static str,
}

/// What a pass has done and declined to do.
#[derive(Clone, Default, Debug)]
pub struct Ledger {
    dropped: Option<&'static str>,
    fired: Vec<u64>,
    /// The roots of rewrites that hold only over the reals. The oracle takes them after each run.
    pub inexact: Vec<Value>,
    refused: FxHashMap<&'static str, u64>,
    /// Set this to record and limit single replacements.
    pub trail: Option<Trail>,
}

impl Ledger {
    /// An empty ledger under which the guard of this name never refuses, to see whether a fuzzer
    /// notices.
    pub fn dropping(dropped: Option<&'static str>) -> Ledger {
        Ledger { dropped, ..Ledger::default() }
    }

    /// Hands over the counts so far, and starts again from zero.
    pub fn take(&mut self) -> Ledger {
        std::mem::replace(self, self.blank())
    }

    /// An empty ledger that drops the same guard.
    pub(crate) fn blank(&self) -> Ledger {
        Ledger::dropping(self.dropped)
    }

    /// Whether a rewrite may go ahead, given whether the guard's demand is met.
    pub fn allows(&mut self, guard: &'static Guard, is_met: bool) -> bool {
        let allows = is_met || self.dropped == Some(guard.name);
        if !allows {
            *self.refused.entry(guard.name).or_default() += 1;
        }
        allows
    }

    /// Whether a step that a guard demands is to be taken, given whether it makes a difference.
    pub(crate) fn insists(&mut self, guard: &'static Guard, matters: bool) -> bool {
        !self.allows(guard, !matters)
    }

    /// [`Ledger::allows`], for use with `?`.
    pub(crate) fn require(&mut self, guard: &'static Guard, is_met: bool) -> Option<()> {
        self.allows(guard, is_met).then_some(())
    }

    /// Counts one use of a rewrite, by its index in [`crate::Pass::rewrites`].
    pub fn fire(&mut self, rewrite: usize) {
        self.add(rewrite, 1);
    }

    /// How often [`Ledger::fire`] was given this index.
    pub fn fired(&self, rewrite: usize) -> u64 {
        self.fired.get(rewrite).copied().unwrap_or(0)
    }

    /// How often the guard stood in the way.
    pub fn refused(&self, guard: &Guard) -> u64 {
        self.refused.get(guard.name).copied().unwrap_or(0)
    }

    /// Adds the other's counts, but not its trail or its inexact roots.
    pub fn merge(&mut self, other: &Ledger) {
        other.fired.iter().enumerate().for_each(|(rewrite, &count)| self.add(rewrite, count));
        other
            .refused
            .iter()
            .for_each(|(name, count)| *self.refused.entry(name).or_default() += count);
    }

    fn add(&mut self, rewrite: usize, count: u64) {
        if self.fired.len() <= rewrite {
            self.fired.resize(rewrite + 1, 0);
        }
        self.fired[rewrite] += count;
        if let Some(trail) = self.trail.as_mut().filter(|_| count > 0) {
            trail.last_fired = Some(rewrite);
        }
    }
}

/// Declares a pass's guards as constants, and `ALL` as their list, followed by any shared ones.
macro_rules! guards {
    (
        $($constant:ident = $name:literal, changes_values: $changes:literal, $demands:literal;)*
        $(.. $shared:path;)*
    ) => {
        $(pub const $constant: &$crate::Guard = &$crate::Guard {
            name: $name,
            changes_values: $changes,
            demands: $demands,
        };)*
        pub const ALL: &[&$crate::Guard] = &[$($constant,)* $($shared,)*];
    };
}

/// Declares a pass's `Rewrite` cases, and `REWRITES` as their names, by index.
macro_rules! rewrites {
    ($($case:ident $name:literal,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        enum Rewrite { $($case),* }
        const REWRITES: &[&str] = &[$($name),*];
    };
}

pub(crate) use {guards, rewrites};
