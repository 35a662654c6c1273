//! The steps that make a program return less, or sooner.

use super::Reducer;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Exit, Instruction, Operand, Value};
use rustc_hash::FxHashSet;

impl Reducer<'_> {
    pub(super) fn fewer_results(&mut self) -> bool {
        let positions = |case: &Case| (0..case.function.result_types().len()).collect();
        self.in_chunks(positions, |reducer, chunk: &[usize]| {
            reducer.restructure(|case| {
                for block in &mut case.function.blocks {
                    if let Exit::Return(results) = &mut block.exit {
                        results.drain(chunk[0]..chunk[0] + chunk.len());
                    }
                }
            })
        })
    }

    /// Bisects for the shortest beginning of a straight-line program that will do.
    pub(super) fn stop_early(&mut self) {
        let mut too_few = 0;
        while let [block] = self.best.function.blocks.as_slice()
            && too_few + 1 < block.instructions.len()
        {
            let kept = too_few.midpoint(block.instructions.len());
            let results = self.loose_ends(kept);
            let is_enough = self.restructure(|case| {
                case.function.blocks[0].instructions.truncate(kept);
                case.function.blocks[0].exit = Exit::Return(results);
            });
            too_few = if is_enough { too_few } else { kept };
        }
        self.fewer_results();
    }

    /// The defined values among the first instructions that none of those reads. To return others
    /// as well would give them a second user, which stops many a rewrite.
    fn loose_ends(&mut self, count: usize) -> Vec<Operand> {
        let kept = &self.best.function.blocks[0].instructions[..count];
        let read: FxHashSet<_> =
            kept.iter().flat_map(Instruction::reads).filter_map(Operand::value).collect();
        let loose = kept.iter().filter(|last| !last.writes() && !read.contains(&last.result));
        let defined = loose.map(|last| last.result).filter(|&value| {
            self.runs.ends(&self.best, (0, value)).is_none_or(|[_, last]| !last.contains(&None))
        });
        defined.map(Operand::Value).collect()
    }

    /// Returns one value alone: the earliest that will do.
    pub(super) fn return_one_value(&mut self) -> bool {
        let function = &self.best.function;
        let blocks = function.blocks.iter().enumerate();
        let values: Vec<(_, Value)> = blocks
            .flat_map(|(id, block)| block.definitions().map(move |value| (id, value)))
            .filter(|&(_, value)| function.ty(value).components > 0)
            .collect();
        values.into_iter().any(|(block, value)| {
            self.restructure(|case| {
                let block = &mut case.function.blocks[block];
                let position = block.instructions.iter().position(|last| last.result == value);
                block.instructions.truncate(position.map_or(0, |position| position + 1));
                block.exit = Exit::Return(vec![Operand::Value(value)]);
            })
        })
    }
}
