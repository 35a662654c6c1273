//! The steps that turn branches into jumps.

use super::{Reducer, shader};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand};

#[derive(Clone, Copy)]
struct Branch {
    body: usize,
    block: BlockId,
    condition: Operand,
    targets: [BlockId; 2],
}

fn branches(case: &Case) -> Vec<Branch> {
    let of_bodies = shader::editable(&case.function).flat_map(|body| {
        let blocks = body.function.blocks.iter().enumerate();
        blocks.filter_map(move |(block, contents)| match contents.exit {
            Exit::Branch(condition, targets) => {
                Some(Branch { body: body.index, block, condition, targets })
            }
            _ => None,
        })
    });
    of_bodies.collect()
}

impl Branch {
    fn jump(self, case: &mut Case, target: BlockId) {
        case.function.body_mut(self.body).blocks[self.block].exit = Exit::Jump(target);
    }
}

impl Reducer<'_> {
    /// Makes branches go where they last went. That keeps every value, except in a loop, which
    /// then runs once.
    pub(super) fn follow_branches(&mut self) -> bool {
        self.in_chunks(branches, |reducer, chunk| {
            let targets: Vec<_> = chunk.iter().map(|&branch| reducer.last_target(branch)).collect();
            reducer.restructure(|case| {
                chunk.iter().zip(targets).for_each(|(branch, target)| branch.jump(case, target))
            })
        })
    }

    fn last_target(&mut self, Branch { body, condition, targets, .. }: Branch) -> BlockId {
        let mut last =
            |value, index: u8| self.runs.numbers(&self.best, (body, value))[1][usize::from(index)];
        let is_set = match condition {
            Operand::Constant { value, .. } => value,
            Operand::Value(value) => last(value, 0),
            Operand::Component(value, index) => last(value, index),
        };
        targets[usize::from(is_set == 0)]
    }

    pub(super) fn drop_branches(&mut self) -> bool {
        self.on_each(branches, |reducer, branch| {
            branch.targets.into_iter().any(|to| reducer.restructure(|case| branch.jump(case, to)))
        })
    }
}

/// Removes unreachable blocks, and merges each block that has one way in with the block before it.
pub fn simplify(function: &mut Function) {
    let flow = Flow::of(function);
    for (block, predecessors) in function.blocks.iter_mut().zip(&flow.predecessors) {
        block
            .phis
            .iter_mut()
            .for_each(|phi| phi.incoming.retain(|(from, _)| predecessors.contains(from)));
    }
    // Where each block's code has gone.
    let mut home: Vec<_> = (0..function.blocks.len()).collect();
    for &id in &flow.order {
        if let &[from] = flow.predecessors[id].as_slice()
            && let Exit::Jump(_) = function.blocks[home[from]].exit
        {
            home[id] = home[from];
            let block = std::mem::take(&mut function.blocks[id]);
            let copies =
                block.phis.iter().map(|phi| Instruction::copy(phi.result, phi.incoming[0].1));
            function.blocks[home[id]].instructions.extend(copies.chain(block.instructions));
            function.blocks[home[id]].exit = block.exit;
        }
    }
    let kept: Vec<_> = flow.order.iter().copied().filter(|&id| home[id] == id).collect();
    let renumber = |id: &mut usize| {
        *id = kept.iter().position(|&block| block == home[*id]).expect("the block is reachable")
    };
    function.blocks = kept.iter().map(|&id| std::mem::take(&mut function.blocks[id])).collect();
    for block in &mut function.blocks {
        block.exit.targets_mut().iter_mut().for_each(renumber);
        block
            .phis
            .iter_mut()
            .flat_map(|phi| &mut phi.incoming)
            .for_each(|(from, _)| renumber(from));
    }
}
