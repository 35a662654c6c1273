//! Loads and stores.

use super::module::{Id, Instruction, Scalar, WORK_PER_BYTE_KEPT};
use super::pointer::Pointer;
use super::read::Reader;
use crate::lift::{Result, Scalars, constant, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use rustc_hash::FxHashMap;
use spirv::StorageClass;
use std::collections::BTreeMap;
use std::ops::Range;

/// About what the tables keep for a cell, beside its key.
const CELL_BYTES: usize = 64;

#[derive(Clone, Copy)]
enum Cell {
    Value(Operand),
    Variable(Var),
}

#[derive(PartialEq)]
struct Access {
    indices: String,
    /// Where all of those are 0.
    reach: Range<u64>,
    writes: bool,
}

#[derive(Default)]
pub struct Memory {
    cells: FxHashMap<String, Cell>,
    /// By its root and its offset, the key and the size of all that is written and can be seen from outside.
    outputs: BTreeMap<(String, u64, String), u8>,
    /// For each root.
    accesses: FxHashMap<String, Vec<Access>>,
    pub facts: BTreeMap<String, String>,
}

impl Access {
    /// Whether it may touch what another does, although they have other keys or sizes.
    fn may_clash(&self, other: &Access) -> bool {
        let is_below = |a: &Access, b: &Access| {
            a.reach.end <= b.reach.start && (a.indices.is_empty() || a.indices == b.indices)
        };
        let is_same = (&self.indices, &self.reach) == (&other.indices, &other.reach);
        (self.writes || other.writes)
            && !is_same
            && !is_below(self, other)
            && !is_below(other, self)
    }
}

impl Reader<'_> {
    /// `scope` tells apart the calls of one function, and is 0 outside any. A private variable gets its first value.
    pub(super) fn variable(
        &mut self,
        declared: Instruction,
        scope: u64,
        is_direct: bool,
    ) -> Result<Pointer> {
        let pointer = Pointer::to(self.module, declared, scope, is_direct)?;
        match declared.from(3) {
            [] => {}
            &[first, ..] if pointer.class == StorageClass::Function && scope != 0 => {
                let first = self.value(first)?.1;
                self.store(&pointer, &first)?;
            }
            _ => return unsupported("a global variable with a first value"),
        }
        Ok(pointer)
    }

    pub(super) fn access_chain(&mut self, base: Id, indices: &[Id]) -> Result<Pointer> {
        indices.iter().try_fold(self.pointer(base)?, |pointer, &id| {
            let index = self.value(id)?.1.first().map(|&index| self.in_full(index));
            match index {
                Some(Operand::Constant { value, .. }) => {
                    pointer.step(self.module, Ok(value as u32))
                }
                Some(index) if let Some(key) = self.lifter.key_of(index) => {
                    pointer.step(self.module, Err(key))
                }
                _ => unsupported("an index that is neither a constant nor an input"),
            }
        })
    }

    fn cell(&mut self, leaf: &Pointer, (bits, is_float): Scalar, writes: bool) -> Result<Cell> {
        let key = leaf.key();
        self.module.spend(WORK_PER_BYTE_KEPT * (CELL_BYTES + key.len()))?;
        if !leaf.is_private() {
            let access = Access {
                indices: leaf.indices.clone(),
                reach: leaf.offset..leaf.offset + leaf.extent(bits),
                writes,
            };
            let others = self.memory.accesses.entry(leaf.root.clone()).or_default();
            self.module.spend(others.len())?;
            if others.iter().any(|other| other.may_clash(&access)) {
                return unsupported("a store that may overlap another access");
            }
            others.extend((!others.contains(&access)).then_some(access));
        }
        if matches!(leaf.class, StorageClass::Input | StorageClass::Output) {
            self.memory.facts.insert(
                format!("the type, precision or decorations of {key}"),
                format!("{is_float} {} {:?}", leaf.is_relaxed, leaf.promises),
            );
        }
        if let Some(&known) = self.memory.cells.get(&key) {
            return Ok(known);
        } else if leaf.is_direct && (writes || leaf.is_private()) {
            return Ok(Cell::Value(if writes {
                constant(0, bits)
            } else {
                self.lifter.undefined(bits)
            }));
        }
        let first = if leaf.is_private() {
            constant(0, bits)
        } else {
            self.lifter.input(key.clone(), bits, is_float)
        };
        self.lifter.name(first, &leaf.name);
        let cell = if leaf.is_direct {
            Cell::Value(first)
        } else {
            Cell::Variable(self.lifter.variable(first, leaf.is_private()))
        };
        self.memory.cells.insert(key, cell);
        Ok(cell)
    }

    fn content(&mut self, cell: Cell, bits: u8) -> Operand {
        match cell {
            Cell::Value(value) => value,
            Cell::Variable(variable) => self.lifter.load(variable, bits),
        }
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Scalars> {
        let leaves = pointer.leaves(self.module)?.into_iter();
        leaves
            .map(|(leaf, scalar)| {
                let cell = self.cell(&leaf, scalar, false)?;
                let value = self.content(cell, scalar.0);
                if leaf.is_relaxed { self.relaxed(value, leaf.ty) } else { Ok(value) }
            })
            .collect()
    }

    pub(super) fn store(&mut self, pointer: &Pointer, values: &[Operand]) -> Result<()> {
        let leaves = pointer.leaves(self.module)?;
        if leaves.len() != values.len()
            || matches!(pointer.class, StorageClass::Input | StorageClass::PushConstant)
        {
            return unsupported("a store that does not fit its pointer");
        }
        for ((leaf, scalar), &value) in leaves.into_iter().zip(values) {
            self.lifter.name(value, &leaf.name);
            let value = self.passed(0, scalar, value)?;
            let is_narrowed = leaf.is_relaxed && !leaf.is_private();
            let value = if is_narrowed { self.relaxed(value, leaf.ty)? } else { value };
            self.has_highp |= !leaf.is_relaxed && !leaf.is_private();
            self.memory.outputs.extend(
                (!leaf.is_private())
                    .then(|| ((leaf.root.clone(), leaf.offset, leaf.key()), scalar.0)),
            );
            match self.cell(&leaf, scalar, true)? {
                Cell::Variable(variable) => self.lifter.store(variable, value),
                Cell::Value(_) => _ = self.memory.cells.insert(leaf.key(), Cell::Value(value)),
            }
        }
        Ok(())
    }

    /// The key and the last value of all that has been written, a struct's members in order.
    pub(super) fn outputs(&mut self) -> (Vec<String>, Vec<Operand>) {
        let outputs = std::mem::take(&mut self.memory.outputs).into_iter();
        outputs
            .map(|((.., key), bits)| (key.clone(), self.content(self.memory.cells[&key], bits)))
            .unzip()
    }
}
