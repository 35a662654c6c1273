//! Variables. Each scalar in one has a key, which is the same in every module with the same interface.

use super::module::{Id, Instruction, Module, Scalar};
use super::read::Reader;
use crate::lift::{Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Pointer {
    key: String,
    name: String,
    ty: Id,
    class: StorageClass,
    /// The key of the variable, and the indices on the way here that are inputs.
    root: String,
    indices: String,
    /// Whether every store to it comes before any branch, so that it needs no variable of ours.
    is_direct: bool,
}

#[derive(Clone, Copy)]
enum Cell {
    Value(Operand),
    Variable(Var),
}

#[derive(Default)]
pub struct Memory {
    cells: FxHashMap<String, Cell>,
    /// What is written and can be seen from outside, and its size.
    outputs: BTreeMap<String, u8>,
    /// For each variable, whether it is written, and the ways in which it is indexed.
    accesses: BTreeMap<String, (bool, Vec<String>)>,
}

pub fn binding_key(set: u32, binding: u32) -> String {
    format!("binding {set}:{binding}")
}

pub fn built_in_key(number: u32) -> String {
    spirv::BuiltIn::from_u32(number)
        .map_or_else(|| format!("built-in {number}"), |name| format!("{name:?}"))
}

pub fn element_key(key: &str, index: &str, stride: Option<u32>) -> String {
    format!("{key}[{index}{}]", stride.map(|stride| format!(" * {stride}")).unwrap_or_default())
}

pub fn field_key(key: &str, offset: u32) -> String {
    format!("{key} + {offset}")
}

impl Pointer {
    fn is_private(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// The index is a number, or else the key of an input.
    fn step(&self, module: &Module, index: std::result::Result<u32, &str>) -> Result<Pointer> {
        let (declared, mut next) = (module.global(self.ty)?, self.clone());
        match (declared.op, index) {
            (Op::TypeStruct, Ok(member)) => {
                let decoration = |kind| module.decoration(self.ty, Some(member), kind);
                next.ty =
                    *declared.from(1).get(member as usize).ok_or_else(|| declared.refusal())?;
                next.name = module.name(self.ty, Some(member)).unwrap_or(&self.name).into();
                next.key = match (decoration(Decoration::BuiltIn), decoration(Decoration::Offset)) {
                    (Some(number), _) => built_in_key(number),
                    (None, Some(offset)) => field_key(&self.key, offset),
                    (None, None) => format!("{}.{member}", self.key),
                };
                next.key.extend(
                    decoration(Decoration::MatrixStride).map(|stride| format!(" by {stride}")),
                );
                next.key.extend(decoration(Decoration::RowMajor).map(|_| " in rows"));
            }
            (_, Err(_)) if self.is_private() => {
                return unsupported("a local array or vector with a variable index");
            }
            (Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix, _) => {
                let text = index.map_or_else(String::from, |number| number.to_string());
                next.key = element_key(
                    &self.key,
                    &text,
                    module.decoration(self.ty, None, Decoration::ArrayStride),
                );
                next.indices.extend(index.err().map(|_| next.key.as_str()));
                next.name.extend(index.ok().map(|number| format!("_{number}")));
                next.ty = declared.first::<2>()?[1];
            }
            _ => return unsupported("an index into something that has no parts"),
        }
        Ok(next)
    }

    fn leaves(&self, module: &Module) -> Result<Vec<(Pointer, Scalar)>> {
        if let Some(scalar) = module.scalar(self.ty)? {
            return Ok(vec![(self.clone(), scalar)]);
        }
        module.scalars(self.ty)?;
        let parts = (0..module.members(self.ty)?.len() as u32)
            .map(|index| self.step(module, Ok(index))?.leaves(module));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Reader<'_> {
    /// `scope` tells apart the calls of one function. A private variable gets its first value.
    pub(super) fn variable(
        &mut self,
        declared: Instruction,
        scope: u64,
        is_direct: bool,
    ) -> Result<Pointer> {
        let ([ty, id, class], module) = (declared.first()?, self.module);
        let decoration = |kind| module.decoration(id, None, kind);
        let number = |kind| decoration(kind).unwrap_or(0);
        let class = StorageClass::from_u32(class).ok_or_else(|| declared.refusal())?;
        let key = match (class, decoration(Decoration::BuiltIn)) {
            (StorageClass::Function | StorageClass::Private, _) => format!("%{id} of {scope}"),
            (StorageClass::Input | StorageClass::Output, Some(number)) => built_in_key(number),
            (StorageClass::Input | StorageClass::Output, None) => {
                let [location, component, index] =
                    [Decoration::Location, Decoration::Component, Decoration::Index].map(number);
                let kinds = [
                    Decoration::Flat,
                    Decoration::NoPerspective,
                    Decoration::Centroid,
                    Decoration::Sample,
                    Decoration::Patch,
                ];
                let kinds: String = kinds
                    .iter()
                    .filter_map(|&kind| decoration(kind).map(|_| format!("{kind:?} ")))
                    .collect();
                format!("{kinds}{class:?} {location}:{component}:{index}")
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, _)
                if decoration(Decoration::Aliased).is_none() =>
            {
                binding_key(number(Decoration::DescriptorSet), number(Decoration::Binding))
            }
            (StorageClass::PushConstant, _) => "push constants".into(),
            _ => {
                return unsupported(format!(
                    "a variable that is `Aliased` or in `{class:?}` storage"
                ));
            }
        };
        let (ty, name) =
            (module.global(ty)?.first::<3>()?[2], module.name(id, None).unwrap_or_default().into());
        let is_direct =
            is_direct || matches!(class, StorageClass::Input | StorageClass::PushConstant);
        let pointer =
            Pointer { root: key.clone(), key, name, ty, class, indices: String::new(), is_direct };
        match declared.from(3) {
            [] => {}
            &[first, ..] if class == StorageClass::Function => {
                let first = self.value(first)?.1;
                self.store(&pointer, &first)?;
            }
            _ => return unsupported("a global variable with a first value"),
        }
        Ok(pointer)
    }

    pub(super) fn access_chain(&mut self, base: Id, indices: &[Id]) -> Result<Pointer> {
        indices.iter().try_fold(self.pointer(base)?, |pointer, &id| match self.value(id)?.1[..] {
            [Operand::Constant { value, .. }] => pointer.step(self.module, Ok(value as u32)),
            [index] if let Some(key) = self.lifter.key_of(index) => {
                pointer.step(self.module, Err(key))
            }
            _ => unsupported("an index that is neither a constant nor an input"),
        })
    }

    fn cell(&mut self, leaf: &Pointer, (bits, is_float): Scalar, writes: bool) -> Result<Cell> {
        if !leaf.is_private() {
            let (is_written, ways) = self.memory.accesses.entry(leaf.root.clone()).or_default();
            ways.extend((!ways.contains(&leaf.indices)).then(|| leaf.indices.clone()));
            *is_written |= writes;
            if *is_written && ways.len() > 1 {
                return unsupported("a store that may overlap an access with another index");
            }
        }
        if let Some(&known) = self.memory.cells.get(&leaf.key) {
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
            self.lifter.input(leaf.key.clone(), bits, is_float)
        };
        self.lifter.name(first, &leaf.name);
        let cell = if leaf.is_direct {
            Cell::Value(first)
        } else {
            Cell::Variable(self.lifter.variable(first, leaf.is_private()))
        };
        self.memory.cells.insert(leaf.key.clone(), cell);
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
                self.cell(&leaf, scalar, false).map(|cell| self.content(cell, scalar.0))
            })
            .collect()
    }

    pub(super) fn store(&mut self, pointer: &Pointer, values: &[Operand]) -> Result<()> {
        let leaves = pointer.leaves(self.module)?;
        if leaves.len() != values.len()
            || matches!(pointer.class, StorageClass::Input | StorageClass::PushConstant)
        {
            return Err(Unsupported("a store that does not fit its pointer".into()));
        }
        for ((leaf, scalar), &value) in leaves.into_iter().zip(values) {
            self.lifter.name(value, &leaf.name);
            let value = self.passed(0, scalar, value)?;
            self.memory.outputs.extend((!leaf.is_private()).then(|| (leaf.key.clone(), scalar.0)));
            match self.cell(&leaf, scalar, true)? {
                Cell::Variable(variable) => self.lifter.store(variable, value),
                Cell::Value(_) => _ = self.memory.cells.insert(leaf.key, Cell::Value(value)),
            }
        }
        Ok(())
    }

    /// The key and the last value of all that has been written, a struct's members in order.
    pub(super) fn outputs(&mut self) -> (Vec<String>, Vec<Operand>) {
        let outputs = std::mem::take(&mut self.memory.outputs)
            .into_iter()
            .sorted_by_key(|(key, _)| key.len());
        outputs
            .map(|(key, bits)| (key.clone(), self.content(self.memory.cells[&key], bits)))
            .unzip()
    }
}
