//! Replaces calls by copies of their callees.

use crate::cursor::Cursor;
use foldproof_ir::Function;
use foldproof_ir::program::{Block, BlockId, Exit, Operand, Value};
use foldproof_ir::shader::{Argument, Effect, Place, Storage, Var, Variable};
use itertools::Itertools;

/// Where a callee's values and variables have gone in its caller.
#[derive(Clone, Copy)]
pub struct Inlined {
    pub(crate) call: Value,
    values: u32,
    variables: usize,
}

impl Inlined {
    pub(crate) fn value(self, value: Value) -> Value {
        Value(value.0 + self.values)
    }

    pub(crate) fn variable(self, variable: Var) -> Var {
        if let Var::Own(index) = variable { Var::Own(index + self.variables) } else { variable }
    }

    fn operand(self, operand: &mut Operand) {
        if let Operand::Value(value) | Operand::Component(value, _) = operand {
            *value = self.value(*value);
        }
    }
}

/// Inlines each call for which `pick` gives a function. Calls within that are left as they are.
pub fn inline_calls<'c>(
    host: &mut Function,
    mut pick: impl FnMut(Value, &str) -> Option<&'c Function>,
) -> Vec<Inlined> {
    let (count, mut inlined) = (host.blocks.len(), Vec::new());
    let mut cursor = Cursor { function: host, instructions: Vec::new() };
    // Where each block now ends.
    let mut ends = (0..count).collect_vec();
    for end in &mut ends {
        let block = &mut cursor.function.blocks[*end];
        let instructions = std::mem::take(&mut block.instructions);
        let exit = block.exit.clone();
        for instruction in instructions {
            if let Some(Effect::Call { callee, arguments, result }) = instruction.effect.as_deref()
                && let Some(callee) = pick(instruction.result, callee)
            {
                let values = cursor.function.values.len() as u32;
                let variables = cursor.function.variables.len();
                let at = Inlined { call: instruction.result, values, variables };
                expand(&mut cursor, end, (callee, at), arguments, result.as_ref());
                inlined.push(at);
            } else {
                cursor.instructions.push(instruction);
            }
        }
        cursor.end(*end, exit);
    }
    let phis = host.blocks[..count].iter_mut().flat_map(|block| &mut block.phis);
    phis.flat_map(|phi| &mut phi.incoming).for_each(|(from, _)| *from = ends[*from]);
    inlined
}

fn expand(
    cursor: &mut Cursor,
    block: &mut BlockId,
    (callee, at): (&Function, Inlined),
    arguments: &[Argument],
    result: Option<&Place>,
) {
    let unnamed = callee.values.iter().cloned().update(|value| value.name = None);
    cursor.function.values.extend(unnamed);
    let local = |variable: &Variable| {
        Variable::new(Storage::Local, variable.precision, variable.shape.clone())
    };
    cursor.function.variables.extend(callee.variables.iter().map(local));
    let own = |index| Place::from(at.variable(Var::Own(index)));

    // The call may be in a loop, so each variable must start afresh.
    for (index, variable) in callee.variables.iter().enumerate() {
        if !variable.storage.copies_in() && !is_written_first(callee, Var::Own(index)) {
            let mut offset = 0;
            for (path, _, ty) in variable.shape.leaves() {
                let first = cursor.initial(variable, offset, ty);
                cursor.perform(Effect::Store(own(index).join(&path), Argument::Value(first)));
                offset += usize::from(ty.components);
            }
        }
    }
    let pairs = || callee.formals().zip(arguments);
    for ((index, _), argument) in pairs().filter(|((_, formal), _)| formal.storage.copies_in()) {
        cursor.perform(Effect::Store(own(index), argument.clone()));
    }

    let first = cursor.function.blocks.len();
    let mut blocks = relocated(callee, at, first);
    let after = first + callee.blocks.len();
    if let [only] = blocks.as_mut_slice() {
        cursor.instructions.append(&mut only.instructions);
    } else {
        cursor.end(*block, Exit::Jump(first));
        cursor.function.blocks.extend(blocks.into_iter().chain([Block::default()]));
        *block = after;
    }

    let outgoing = pairs().filter(|((_, formal), _)| formal.storage.copies_out());
    let outgoing = outgoing.filter_map(|((index, _), argument)| Some((index, argument.place()?)));
    for (index, place) in outgoing.chain(callee.result_variable().zip(result)) {
        cursor.perform(Effect::Store(place.clone(), Argument::Place(own(index))));
    }
}

/// Whether the first that a function does with a variable is to overwrite all of it.
fn is_written_first(function: &Function, variable: Var) -> bool {
    let mentions =
        |effect: &Effect| effect.places().filter(|place| place.variable == variable).count();
    let mut effects = function.blocks[0]
        .instructions
        .iter()
        .filter_map(|instruction| instruction.effect.as_deref());
    effects.find(|effect| mentions(effect) > 0).is_some_and(|effect| {
        !matches!(effect, Effect::Load(_))
            && mentions(effect) == 1
            && effect.parts().0 == Some(&variable.into())
    })
}

/// The callee's blocks, numbered from `first` on. Each return jumps to the block after them.
fn relocated(callee: &Function, at: Inlined, first: BlockId) -> Vec<Block> {
    let mut copy = Function { blocks: callee.blocks.clone(), ..Function::default() };
    copy.operands_mut().for_each(|operand| at.operand(operand));
    copy.places_mut().for_each(|place| place.variable = at.variable(place.variable));
    copy.instructions_mut()
        .for_each(|instruction| instruction.result = at.value(instruction.result));
    for block in &mut copy.blocks {
        block.name = None;
        block.exit.targets_mut().iter_mut().for_each(|target| *target += first);
        if let Exit::Return(_) = block.exit {
            block.exit = Exit::Jump(first + callee.blocks.len());
        }
        for phi in &mut block.phis {
            phi.result = at.value(phi.result);
            phi.incoming.iter_mut().for_each(|(from, _)| *from += first);
        }
    }
    copy.blocks
}
