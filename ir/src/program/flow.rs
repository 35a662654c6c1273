//! The control-flow graph: block order, predecessors and dominance.

use super::{BlockId, Function};

/// The shape of one function's control flow.
pub struct Flow {
    /// The reachable blocks in reverse postorder: only a loop's edges go backward in it.
    pub order: Vec<BlockId>,
    /// Each block's position in `order`, if it is reachable.
    pub position: Vec<Option<usize>>,
    /// Each block's reachable predecessors, without repeats.
    pub predecessors: Vec<Vec<BlockId>>,
}

impl Flow {
    /// The function must have a block, and every target must exist.
    pub fn of(function: &Function) -> Flow {
        let count = function.blocks.len();
        let mut predecessors = vec![Vec::new(); count];
        let mut order = Vec::with_capacity(count);
        let mut seen = vec![false; count];
        seen[0] = true;
        let mut stack = vec![(0, function.blocks[0].exit.targets())];
        while let Some((block, targets)) = stack.pop() {
            // Last target first, so that the first comes first in the order.
            let Some((&next, rest)) = targets.split_last() else {
                order.push(block);
                continue;
            };
            stack.push((block, rest));
            if !predecessors[next].contains(&block) {
                predecessors[next].push(block);
            }
            if !std::mem::replace(&mut seen[next], true) {
                stack.push((next, function.blocks[next].exit.targets()));
            }
        }
        order.reverse();
        let mut position = vec![None; count];
        order.iter().enumerate().for_each(|(index, &block)| position[block] = Some(index));
        Flow { order, position, predecessors }
    }

    /// Each reachable block's immediate dominator. The entry is its own.
    pub fn dominators(&self) -> Vec<BlockId> {
        let mut parent: Vec<Option<BlockId>> = vec![None; self.position.len()];
        parent[0] = Some(0);
        let climb = |parent: &[Option<BlockId>], mut block: BlockId, limit: BlockId| {
            while self.position[block] > self.position[limit] {
                block = parent[block].unwrap_or(0);
            }
            block
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known =
                    self.predecessors[block].iter().copied().filter(|&from| parent[from].is_some());
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        a = climb(&parent, a, b);
                        b = climb(&parent, b, a);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        parent.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// A test of whether every path to the second block passes through the first. Both must be
    /// reachable.
    pub fn dominance(&self) -> impl Fn(BlockId, BlockId) -> bool + use<> {
        let (parents, count) = (self.dominators(), self.position.len());
        let mut sizes = vec![1; count];
        self.order[1..].iter().rev().for_each(|&block| sizes[parents[block]] += sizes[block]);
        // The blocks that one dominates get the numbers right after its own.
        let (mut numbers, mut next) = (vec![0; count], vec![1; count]);
        for &block in &self.order[1..] {
            numbers[block] = next[parents[block]];
            next[parents[block]] += sizes[block];
            next[block] = numbers[block] + 1;
        }
        move |dominator, block| {
            (numbers[dominator]..numbers[dominator] + sizes[dominator]).contains(&numbers[block])
        }
    }

    /// For each block, the blocks at which its dominance ends.
    pub fn frontiers(&self) -> Vec<Vec<BlockId>> {
        let (parents, mut frontiers) = (self.dominators(), vec![Vec::new(); self.position.len()]);
        for &join in &self.order {
            for mut block in self.predecessors[join].iter().copied() {
                while block != parents[join] && frontiers[block].last() != Some(&join) {
                    frontiers[block].push(join);
                    block = parents[block];
                }
            }
        }
        frontiers
    }
}
