//! Entry points, and what each id stands for while one is read.

use super::environment::Environment;
use super::flow::{Frame, is_straight};
use super::memory::Memory;
use super::module::{Id, Instruction, Module, WORK_PER_OPERATION};
use super::pointer::Pointer;
use crate::lift::{Lifted, Lifter, Mediump, Result, Scalars, unsupported};
use foldproof_ir::program::Operand;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{ExecutionModel, Op};

/// A value's type, and its scalars.
type Typed = (Id, Scalars);

#[derive(Clone)]
pub(super) enum Item {
    Value(Typed),
    Pointer(Pointer),
}

pub(super) struct Reader<'m> {
    pub module: &'m Module<'m>,
    pub lifter: Lifter,
    pub environment: Environment,
    pub memory: Memory,
    pub frame: Frame<'m>,
    /// Whether the entry point, with all that it calls, is one block.
    pub is_straight: bool,
    /// How many calls there have been.
    pub scopes: u64,
    /// What each value that has been through `RelaxedPrecision` was before.
    pub unrelaxed: FxHashMap<Operand, Operand>,
    /// Whether any instruction or output needs more than that leaves.
    pub has_highp: bool,
}

/// Each entry point. It fails with the reason why the bytes are no module.
pub fn read(bytes: &[u8]) -> Result<Vec<(String, Result<Lifted>)>> {
    let (words, rest) = bytes.as_chunks();
    let decode = match words.first().copied().map(u32::from_le_bytes) {
        Some(spirv::MAGIC_NUMBER) if rest.is_empty() => u32::from_le_bytes,
        Some(other) if other.swap_bytes() == spirv::MAGIC_NUMBER && rest.is_empty() => {
            u32::from_be_bytes
        }
        _ => {
            return unsupported(
                "it lacks the magic number, or is not whole words; assemble text with spirv-as",
            );
        }
    };
    let words = words.iter().copied().map(decode).collect_vec();
    let module = Module::parse(&words)?;
    Ok(module
        .entry_points
        .iter()
        .map(|entry| (entry.text(2), entry_point(&module, *entry)))
        .collect())
}

fn entry_point<'m>(module: &'m Module<'m>, entry: Instruction) -> Result<Lifted> {
    module.spend(1)?;
    let [model, id] = entry.first()?;
    let model = ExecutionModel::from_u32(model).ok_or_else(|| entry.refusal())?;
    if !matches!(
        model,
        ExecutionModel::Vertex | ExecutionModel::Fragment | ExecutionModel::GLCompute
    ) {
        return unsupported(format!("a `{model:?}` shader"));
    } else if let Some(decoration) = &module.unread_decoration {
        return unsupported(format!("a module with the decoration {decoration}"));
    }
    let (environment, is_straight) = (Environment::of(module, id)?, is_straight(module, id)?);
    let mut reader = Reader {
        module,
        lifter: Lifter::new(&entry.text(2), environment.mode),
        environment,
        memory: Memory::default(),
        frame: Frame::default(),
        is_straight,
        scopes: 0,
        unrelaxed: FxHashMap::default(),
        has_highp: false,
    };
    let called = reader.call(id, Vec::new(), &[], 0);
    // An entry point that is refused has taken its time too.
    let spent = module.spend(WORK_PER_OPERATION * reader.lifter.operations());
    called.and(spent)?;
    let (keys, values) = reader.outputs();
    reader.lifter.give_back(values);
    let mut facts = reader.memory.facts;
    facts.insert(
        "their stages or execution modes".into(),
        format!("{model:?} {:?}", (reader.environment.local_size, reader.environment.other_modes)),
    );
    let narrowings = reader.unrelaxed.into_keys().collect();
    let mediump = Mediump { narrowings, is_everywhere: !reader.has_highp };
    Ok(Lifted { facts, mediump, ..reader.lifter.finish(keys)?.pruned() })
}

impl Reader<'_> {
    pub fn item(&mut self, id: Id) -> Result<Item> {
        let item = match self.frame.items.get(&id) {
            Some(item) => item.clone(),
            None => match self.module.global(id)? {
                declared @ Instruction { op: Op::Variable, .. } => {
                    Item::Pointer(self.variable(declared, 0, self.is_straight)?)
                }
                declared => Item::Value((declared.first::<1>()?[0], self.constant(declared, 0)?)),
            },
        };
        if let Item::Value((_, scalars)) = &item {
            self.lifter.count_scalars(scalars.len())?;
        }
        Ok(item)
    }

    pub fn value(&mut self, id: Id) -> Result<Typed> {
        match self.item(id)? {
            Item::Value(value) => Ok(value),
            Item::Pointer(_) => unsupported("a pointer as a value"),
        }
    }

    pub fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            Item::Value(_) => unsupported("a computed pointer"),
        }
    }
}
