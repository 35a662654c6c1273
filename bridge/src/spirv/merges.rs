//! Finds the structure that SPIR-V's control flow must declare.

use foldproof_ir::Function;
use foldproof_ir::program::BlockId;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Where the arms of each branch meet. `None` for a loop, a second return, or a meeting of two branches.
pub fn merges(function: &Function, order: &[BlockId]) -> Option<FxHashMap<BlockId, BlockId>> {
    let (mut after, mut merges) = (vec![None; order.len()], FxHashMap::default());
    for (rank, &block) in order.iter().enumerate().rev().skip(1) {
        let targets = function.blocks[block].exit.targets().iter().dedup();
        let ranks: Vec<_> = targets
            .map(|target| order.iter().position(|other| other == target).filter(|&at| at > rank))
            .collect::<Option<_>>()?;
        let (mut a, mut b) = (*ranks.first()?, *ranks.last()?);
        while a != b {
            (a, b) = (after[a.min(b)]?, a.max(b));
        }
        after[rank] = Some(a);
        merges.extend((ranks.len() > 1).then_some((block, order[a])));
    }
    (merges.values().all_unique() && function.blocks[*order.last()?].exit.targets().is_empty())
        .then_some(merges)
}
