//! Removes what no exit, store or call needs.

use super::{Function, Instruction, Operand, Value};

impl Function {
    /// Says whether there was any.
    pub fn remove_dead_code(&mut self) -> bool {
        let mut instruction_of = vec![None; self.values.len()];
        for instruction in self.instructions() {
            instruction_of[instruction.result.index()] = Some(instruction);
        }
        let mut phi_of = vec![None; self.values.len()];
        for phi in self.blocks.iter().flat_map(|block| &block.phis) {
            phi_of[phi.result.index()] = Some(phi);
        }

        let mut live = vec![false; self.values.len()];
        let mut pending: Vec<Operand> =
            self.blocks.iter().flat_map(|block| block.exit.operands()).copied().collect();
        let writes = self.instructions().filter(|instruction| instruction.writes());
        pending.extend(writes.map(|instruction| Operand::Value(instruction.result)));
        while let Some(operand) = pending.pop() {
            let Some(value) = operand.value().filter(|value| !live[value.index()]) else {
                continue;
            };
            live[value.index()] = true;
            pending.extend(instruction_of[value.index()].into_iter().flat_map(Instruction::reads));
            pending.extend(
                phi_of[value.index()]
                    .iter()
                    .flat_map(|phi| &phi.incoming)
                    .map(|(_, operand)| operand),
            );
        }

        let (size, is_live) = (self.size(), |value: Value| live[value.index()]);
        for block in &mut self.blocks {
            block.phis.retain(|phi| is_live(phi.result));
            block.instructions.retain(|instruction| is_live(instruction.result));
        }
        self.size() < size
    }
}
