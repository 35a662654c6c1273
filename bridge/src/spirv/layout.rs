//! The buffer of a shader that we write. Each invocation has a slot of 8 bytes for each parameter,
//! and then one for each result.

use super::pointer::{binding_root, built_in_root, index_term, key};
use crate::typing::Typing;
use foldproof_ir::program::Operand;
use spirv::{BuiltIn, StorageClass};

/// The size of the one workgroup.
pub const INVOCATIONS: usize = 64;
const SLOT_BYTES: usize = 8;

/// Where one scalar is in the first invocation's part of the buffer.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub(crate) offset: usize,
    stride: usize,
    pub(crate) bits: u8,
    pub(crate) is_float: bool,
}

impl Slot {
    /// What the reader calls it.
    pub(crate) fn key(&self) -> String {
        let invocation =
            key(&built_in_root(StorageClass::Input, BuiltIn::LocalInvocationIndex as u32), "", 0);
        key(&binding_root(0, 0), &index_term(&invocation, self.stride as u64), self.offset as u64)
    }

    pub(crate) fn index(&self) -> usize {
        self.offset / SLOT_BYTES
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
}

impl Layout {
    /// A boolean is a word, and so is a parameter that nothing reads.
    pub(super) fn of(typing: &Typing) -> Layout {
        let (function, results, uses) =
            (typing.function, typing.results(), typing.function.use_counts());
        let stride = SLOT_BYTES * (function.parameters.len() + results.len());
        let operands =
            function.parameters.iter().copied().map(Operand::Value).chain(results.iter().copied());
        let slots = operands.enumerate().map(|(index, operand)| {
            let is_word = typing.bits(operand) == 1
                || operand.value().is_some_and(|value| uses[value.index()] == 0);
            let (bits, is_float) = if is_word {
                (32, false)
            } else {
                (typing.bits(operand), typing.is_float(operand))
            };
            Slot { offset: SLOT_BYTES * index, stride, bits, is_float }
        });
        let mut inputs: Vec<_> = slots.collect();
        Layout { outputs: inputs.split_off(function.parameters.len()), inputs }
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn stride(&self) -> usize {
        SLOT_BYTES * self.slots().count()
    }
}
