//! Blocks and phis. One block of the file may become several of ours.

use super::{Lifter, Result, Unsupported};
use foldproof_ir::program::{Block, BlockId, Exit, Operand, Phi};
use std::collections::VecDeque;

/// A block of the file.
pub type Label = u64;

impl Lifter {
    fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    /// Notes an edge from the current block.
    fn edge_to(&mut self, label: Label) -> BlockId {
        let from = self.edges.entry([self.label, label]).or_default();
        from.extend((!from.contains(&self.block)).then_some(self.block));
        let block = self.labels.get(&label).copied().unwrap_or_else(|| self.new_block());
        self.labels.insert(label, block);
        block
    }

    fn end(&mut self, exit: Exit) {
        self.function.blocks[self.block].exit = exit;
    }

    /// Says that the code which follows, in the current block, is that of a label.
    pub fn continue_as(&mut self, label: Label) {
        self.label = label;
    }

    /// Takes out the first label that some code so far leads to, and goes on with that. So a block
    /// comes after all that dominate it, and one that nothing reaches is never read.
    pub fn enter_next(&mut self, waiting: &mut VecDeque<Label>) -> Option<Label> {
        self.label =
            waiting.remove(waiting.iter().position(|label| self.labels.contains_key(label))?)?;
        self.block = self.labels[&self.label];
        Some(self.label)
    }

    pub fn jump(&mut self, label: Label) {
        let target = self.edge_to(label);
        self.end(Exit::Jump(target));
    }

    pub fn branch(&mut self, condition: Operand, labels: [Label; 2]) {
        let targets = labels.map(|label| self.edge_to(label));
        self.end(Exit::Branch(condition, targets));
    }

    pub fn switch(
        &mut self,
        value: Operand,
        cases: &[(Operand, Label)],
        default: Label,
    ) -> Result<()> {
        for &(case, label) in cases {
            let is_it = self.plain("(ieq a b)", &[value, case])?;
            let targets = [self.edge_to(label), self.new_block()];
            self.end(Exit::Branch(is_it, targets));
            self.block = targets[1];
        }
        self.jump(default);
        Ok(())
    }

    /// Makes the whole run undefined if a condition holds, or is undefined.
    pub fn undefined_run_if(&mut self, condition: Operand) -> Result<()> {
        let (steer, next) = (self.plain("(bcsel a (undef a) a)", &[condition])?, self.new_block());
        self.end(Exit::Branch(steer, [next; 2]));
        self.block = next;
        Ok(())
    }

    pub fn give_back(&mut self, results: Vec<Operand>) {
        self.end(Exit::Return(results));
    }

    /// Must come before anything else in its block.
    pub fn phi(&mut self, bits: u8) -> Operand {
        let result = self.declare(bits);
        self.function.blocks[self.block].phis.push(Phi { result, incoming: Vec::new() });
        Operand::Value(result)
    }

    /// Once all is lifted, the blocks that an edge leaves.
    pub fn sources(&self, edge: [Label; 2]) -> Vec<BlockId> {
        self.edges.get(&edge).cloned().unwrap_or_default()
    }

    /// Goes back to the end of a block, to make the operands that it gives to phis.
    pub fn resume(&mut self, block: BlockId) {
        self.block = block;
    }

    /// Gives some phis of a label their operands from the current block.
    pub fn feed(&mut self, label: Label, phis: &[Operand], operands: &[Operand]) -> Result<()> {
        for Phi { result, incoming } in &mut self.function.blocks[self.labels[&label]].phis {
            let Some(index) = phis.iter().position(|&phi| phi == Operand::Value(*result)) else {
                continue;
            };
            let operand = operands
                .get(index)
                .ok_or_else(|| Unsupported("a phi with an operand of another type".into()))?;
            incoming.extend(
                incoming
                    .iter()
                    .all(|known| known.0 != self.block)
                    .then_some((self.block, *operand)),
            );
        }
        Ok(())
    }
}
