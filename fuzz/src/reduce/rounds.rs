//! Reduction for a predicate that judges many cases at little more than the cost of one.

use super::{cost, fingerprint, reduce_until};
use foldproof_ir::case::Case;
use rustc_hash::FxHashSet;

/// A round ends once its candidates weigh this much: a few times what a compiler takes to start.
const ROUND_WEIGHT: usize = 200;
/// What a compiler spends on an empty function, in instructions.
const FUNCTION_WEIGHT: usize = 10;

/// Offers what [`reduce_until`] would try next if every answer were no.
#[derive(Default)]
pub struct Rounds {
    offered: FxHashSet<u64>,
}

impl Rounds {
    /// The smallest come first. There are none once `best` cannot be reduced.
    pub fn candidates(&mut self, best: &Case) -> Vec<Case> {
        let (mut candidates, mut weight) = (Vec::new(), 0);
        reduce_until(best, &mut |case| {
            if self.offered.insert(fingerprint(case)) {
                weight += FUNCTION_WEIGHT + case.function.total_size();
                candidates.push(case.clone());
            }
            (weight < ROUND_WEIGHT).then_some(false)
        });
        candidates.sort_by_cached_key(|case| cost(&case.function));
        candidates
    }
}
