//! Collects a module's instructions, section by section.

use super::module::{Id, Scalar};
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, MemoryModel, Op};
use std::collections::BTreeSet;

const VERSION_1_5: u32 = 0x0001_0500;
pub const GLSL: Id = 1;

#[derive(Clone, Copy)]
pub enum Section {
    EntryPoints,
    ExecutionModes,
    Decorations,
    Globals,
    Code,
}

#[derive(Default)]
pub struct Assembler {
    pub capabilities: BTreeSet<Capability>,
    sections: [Vec<u32>; 5],
    globals: FxHashMap<(Op, Option<Id>, Vec<u32>), Id>,
    ids: Id,
}

fn encode(into: &mut Vec<u32>, op: Op, words: &[u32]) {
    into.push((words.len() as u32 + 1) << 16 | op as u32);
    into.extend(words);
}

pub fn text(text: &str) -> Vec<u32> {
    let byte = |index: usize| text.as_bytes().get(index).copied().unwrap_or(0);
    (0..=text.len() / 4)
        .map(|word| u32::from_le_bytes(std::array::from_fn(|index| byte(4 * word + index))))
        .collect()
}

impl Assembler {
    pub fn id(&mut self) -> Id {
        self.ids += 1;
        GLSL + self.ids
    }

    pub fn add(&mut self, section: Section, op: Op, words: &[u32]) {
        encode(&mut self.sections[section as usize], op, words);
    }

    /// An instruction with a new result, and with a type unless it is one.
    pub fn define(&mut self, section: Section, op: Op, ty: Option<Id>, words: &[u32]) -> Id {
        let id = self.id();
        self.add(section, op, &[ty.as_slice(), &[id], words].concat());
        id
    }

    /// A type or a constant, which is declared once.
    pub fn global(&mut self, op: Op, ty: Option<Id>, words: &[u32]) -> Id {
        let key = (op, ty, words.to_vec());
        self.globals.get(&key).copied().unwrap_or_else(|| {
            let id = self.define(Section::Globals, op, ty, words);
            self.globals.insert(key, id);
            id
        })
    }

    pub fn ty(&mut self, scalar: Scalar) -> Id {
        self.capabilities.extend(match scalar {
            (16, true) => Some(Capability::Float16),
            (64, true) => Some(Capability::Float64),
            (16, false) => Some(Capability::Int16),
            (64, false) => Some(Capability::Int64),
            _ => None,
        });
        match scalar {
            (1, _) => self.global(Op::TypeBool, None, &[]),
            (bits, true) => self.global(Op::TypeFloat, None, &[bits.into()]),
            (bits, false) => self.global(Op::TypeInt, None, &[bits.into(), 0]),
        }
    }

    pub fn constant(&mut self, scalar: Scalar, value: u64) -> Id {
        let (ty, words) = (Some(self.ty(scalar)), [value as u32, (value >> 32) as u32]);
        match scalar.0 {
            1 => {
                self.global(if value == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, &[])
            }
            bits => self.global(Op::Constant, ty, &words[..bits.div_ceil(32).into()]),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, GLSL + self.ids + 1, 0];
        for &capability in [Capability::Shader].iter().chain(&self.capabilities) {
            encode(&mut words, Op::Capability, &[capability as u32]);
        }
        if self.capabilities.contains(&Capability::FloatControls2) {
            encode(&mut words, Op::Extension, &text("SPV_KHR_float_controls2"));
        }
        encode(&mut words, Op::ExtInstImport, &[vec![GLSL], text("GLSL.std.450")].concat());
        encode(
            &mut words,
            Op::MemoryModel,
            &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        );
        words.into_iter().chain(self.sections.concat()).flat_map(u32::to_le_bytes).collect()
    }
}
