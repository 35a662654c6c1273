//! Blocks and phis. One block of the file may become several of ours.

use super::{Lifter, Result, unsupported};
use foldproof_ir::program::{Block, BlockId, Exit, Operand, Phi};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A block of the file.
pub type Label = u64;

/// The blocks of a function that are still to be read.
pub struct Waiting {
    /// Each with its place in the file.
    unreached: FxHashMap<Label, usize>,
    ready: BTreeMap<usize, Label>,
    /// How many of the lifter's reached labels have been looked at.
    seen: usize,
}

impl Lifter {
    fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    /// Notes an edge from the current block.
    fn edge_to(&mut self, label: Label) -> BlockId {
        let from = self.edges.entry([self.label, label]).or_default();
        from.extend((!from.contains(&self.block)).then_some(self.block));
        if let Some(&block) = self.labels.get(&label) {
            return block;
        }
        let block = self.new_block();
        self.labels.insert(label, block);
        self.reached.push(label);
        block
    }

    fn end(&mut self, exit: Exit) {
        self.function.blocks[self.block].exit = exit;
    }

    /// Says that the code which follows, in the current block, is that of a label.
    pub fn continue_as(&mut self, label: Label) {
        self.label = label;
    }

    /// The labels come in the file's order, and no code has led to any yet.
    pub fn waiting(&self, labels: impl Iterator<Item = Label>) -> Waiting {
        Waiting {
            unreached: labels.zip(0..).collect(),
            ready: BTreeMap::new(),
            seen: self.reached.len(),
        }
    }

    /// Takes out the first label that some code so far leads to, and goes on with that. So a block
    /// comes after all that dominate it, and one that nothing reaches is never read.
    pub fn enter_next(&mut self, waiting: &mut Waiting) -> Option<Label> {
        for label in &self.reached[waiting.seen..] {
            if let Some(place) = waiting.unreached.remove(label) {
                waiting.ready.insert(place, *label);
            }
        }
        waiting.seen = self.reached.len();
        self.enter(waiting.ready.pop_first()?.1)
    }

    /// Goes on with a label, if some code so far leads to it.
    pub fn enter(&mut self, label: Label) -> Option<Label> {
        self.block = *self.labels.get(&label)?;
        self.label = label;
        Some(label)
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
        self.count_scalars(1 + phis.len())?;
        if operands.len() < phis.len() {
            return unsupported("a phi with an operand of another type");
        }
        if phis.first().is_none_or(|&first| !self.fed.insert((first, self.block))) {
            return Ok(());
        }
        let own = &mut self.function.blocks[self.labels[&label]].phis;
        for (phi, &operand) in phis.iter().filter_map(|phi| phi.value()).zip(operands) {
            // One that is not at the start of its block stays unfed, which `finish` refuses.
            if let Ok(index) = own.binary_search_by_key(&phi.index(), |own| own.result.index()) {
                own[index].incoming.push((self.block, operand));
            }
        }
        Ok(())
    }
}
