//! Entry points, their blocks and their calls, which are inlined.

use super::environment::Environment;
use super::memory::Memory;
use super::module::{Id, Instruction, MAX_NESTING, Module, WORK_PER_OPERATION};
use super::pointer::Pointer;
use crate::lift::{Label, Lifted, Lifter, Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{ExecutionModel, Op};

/// A value's type, and its scalars.
type Typed = (Id, Scalars);

#[derive(Clone)]
enum Item {
    Value(Typed),
    Pointer(Pointer),
}

/// One call of a function.
#[derive(Default)]
struct Frame<'m> {
    scope: u64,
    items: FxHashMap<Id, Item>,
    phis: Vec<(Scalars, Label, &'m [u32])>,
    block: Label,
    /// What holds the result, in a function of several blocks.
    results: Vec<Var>,
    /// See [`indirect_ids`].
    indirect: FxHashSet<Id>,
}

pub(super) struct Reader<'m> {
    pub module: &'m Module<'m>,
    pub lifter: Lifter,
    pub environment: Environment,
    pub memory: Memory,
    frame: Frame<'m>,
    /// Whether the entry point, with all that it calls, is one block.
    is_straight: bool,
    scopes: u64,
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
        format!("{model:?} {:?}", reader.environment.other_modes),
    );
    Ok(Lifted { facts, ..reader.lifter.finish(keys)?.pruned() })
}

fn is_straight(module: &Module, entry: Id) -> Result<bool> {
    let (mut pending, mut reached) = (vec![entry], FxHashSet::from_iter([entry]));
    while let Some(function) = pending.pop() {
        let body = module.body(function)?.unwrap_or_default();
        if body.iter().filter(|step| step.op == Op::Label).count() != 1 {
            return Ok(false);
        }
        let calls = body.iter().filter(|step| step.op == Op::FunctionCall);
        let callees = calls.filter_map(|call| call.words.get(2).copied());
        pending.extend(callees.filter(|&callee| reached.insert(callee)));
    }
    Ok(true)
}

impl<'m> Reader<'m> {
    fn label(&self, id: Id) -> Label {
        self.frame.scope << 32 | Label::from(id)
    }

    fn item(&mut self, id: Id) -> Result<Item> {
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

    fn call(
        &mut self,
        function: Id,
        arguments: Vec<Item>,
        result: &[u8],
        depth: usize,
    ) -> Result<Scalars> {
        let body = self.module.body(function)?.filter(|_| depth < MAX_NESTING);
        let body =
            body.ok_or_else(|| Unsupported("a call that is recursive or has no body".into()))?;
        let parameters = body
            .iter()
            .filter(|step| step.op == Op::FunctionParameter)
            .filter_map(|step| step.words.get(1));
        let mut blocks =
            body.chunk_by(|_, next| next.op != Op::Label).filter(|block| block[0].op == Op::Label);
        let first = blocks.next().ok_or_else(|| Unsupported("a function without blocks".into()))?;
        self.scopes += 1;
        let frame = Frame {
            scope: self.scopes,
            items: parameters.copied().zip(arguments).collect(),
            ..Frame::default()
        };
        let caller = std::mem::replace(&mut self.frame, frame);

        let labelled = blocks.map(|block| Ok((self.label(block[0].first::<1>()?[0]), block)));
        let later: Vec<_> = labelled.try_collect()?;
        if !self.is_straight {
            self.frame.indirect = indirect_ids(first, &later);
        }
        let mut returned = Scalars::new();
        if let ([], [code @ .., last @ Instruction { op: Op::Return | Op::ReturnValue, .. }]) =
            (&later[..], first)
        {
            code.iter().try_for_each(|&step| self.instruction(step, depth))?;
            last.words.iter().try_for_each(|&id| self.value(id).map(|value| returned = value.1))?;
        } else {
            self.frame.results =
                result.iter().map(|&bits| self.lifter.variable(constant(0, bits), true)).collect();
            self.blocks(first, &later, depth)?;
            returned.extend(
                self.frame
                    .results
                    .iter()
                    .zip(result)
                    .map(|(&variable, &bits)| self.lifter.load(variable, bits)),
            );
        }
        self.frame = caller;
        self.lifter.continue_as(self.frame.block);
        Ok(returned)
    }

    /// Ends in a block of its own, label 0, that each return jumps to.
    fn blocks(
        &mut self,
        first: &'m [Instruction<'m>],
        later: &[(Label, &'m [Instruction<'m>])],
        depth: usize,
    ) -> Result<()> {
        let (mut waiting, mut next) =
            (self.lifter.waiting(later.iter().map(|block| block.0)), Some(first));
        let by_label: FxHashMap<_, _> = later.iter().copied().collect();
        while let Some(block) = next {
            block.iter().try_for_each(|&step| self.instruction(step, depth))?;
            next = self.lifter.enter_next(&mut waiting).map(|label| by_label[&label]);
        }
        for (phi, block, incoming) in std::mem::take(&mut self.frame.phis) {
            for &[id, from] in incoming.as_chunks().0 {
                for from in self.lifter.sources([self.label(from), block]) {
                    self.lifter.resume(from);
                    let value = self.value(id)?.1;
                    self.lifter.feed(block, &phi, &value)?;
                }
            }
        }
        self.lifter
            .enter(self.label(0))
            .map(drop)
            .ok_or_else(|| Unsupported("a function that never returns".into()))
    }

    fn instruction(&mut self, step: Instruction<'m>, depth: usize) -> Result<()> {
        self.lifter.count_scalars(1)?;
        let item = match (step.op, step.words) {
            (Op::SelectionMerge | Op::LoopMerge | Op::Line | Op::NoLine | Op::Nop, _) => {
                return Ok(());
            }
            (Op::ExtInst, &[_, _, set, ..])
                if self.module.global(set)?.text(1).starts_with("NonSemantic.") =>
            {
                return Ok(());
            }
            (Op::Label, &[id]) => {
                self.frame.block = self.label(id);
                self.lifter.continue_as(self.frame.block);
                return Ok(());
            }
            (
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Unreachable,
                _,
            ) => return self.exit(step),
            (Op::Store, &[pointer, value, ..]) => {
                let (pointer, value) = (self.pointer(pointer)?, self.value(value)?.1);
                return self.store(&pointer, &value);
            }
            (Op::Variable, &[_, id, ..]) => Item::Pointer(self.variable(
                step,
                self.frame.scope,
                !self.frame.indirect.contains(&id),
            )?),
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, _, base, ..]) => {
                Item::Pointer(self.access_chain(base, step.from(3))?)
            }
            (Op::CopyObject, &[_, _, id]) => self.item(id)?,
            (_, &[ty, _, ..])
                if !matches!(
                    step.op,
                    Op::CopyMemory | Op::ControlBarrier | Op::MemoryBarrier | Op::ImageWrite
                ) =>
            {
                let value = self.result(step, depth)?;
                if value.len() != self.module.scalars(ty)?.len() {
                    return Err(step.refusal());
                }
                self.lifter.count_scalars(value.len())?;
                Item::Value((ty, value))
            }
            _ => return unsupported(format!("the instruction `Op{:?}`", step.op)),
        };
        self.frame.items.insert(step.words[1], item);
        Ok(())
    }

    fn result(&mut self, step: Instruction<'m>, depth: usize) -> Result<Scalars> {
        let [ty, result] = step.first()?;
        let sizes = |module: &Module| {
            module.scalars(ty).map(|all| all.iter().map(|scalar| scalar.0).collect_vec())
        };
        match (step.op, step.from(2)) {
            (Op::Undef, _) => self.constant(step, 0),
            (Op::Load, &[pointer, ..]) => {
                self.pointer(pointer).and_then(|pointer| self.load(&pointer))
            }
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                let arguments = arguments.iter().map(|&id| self.item(id)).try_collect()?;
                self.call(*callee, arguments, &sizes(self.module)?, depth + 1)
            }
            (Op::Phi, incoming) => {
                let phi: Scalars =
                    sizes(self.module)?.into_iter().map(|bits| self.lifter.phi(bits)).collect();
                self.frame.phis.push((phi.clone(), self.frame.block, incoming));
                let scalars = phi.into_iter().zip(self.module.scalars(ty)?);
                scalars.map(|(value, scalar)| self.passed(result, scalar, value)).collect()
            }
            (Op::Bitcast, &[id]) => {
                let (value, sizes) = (self.value(id)?.1, sizes(self.module)?);
                Ok(self
                    .lifter
                    .regrouped(&value, *sizes.first().ok_or_else(|| step.refusal())?)?
                    .into())
            }
            (Op::CompositeConstruct | Op::CopyLogical, parts) => {
                parts.iter().map(|&id| Ok(self.value(id)?.1)).flatten_ok().collect()
            }
            (Op::CompositeExtract, [whole, indices @ ..]) => {
                let (ty, whole) = self.value(*whole)?;
                Ok(whole[self.module.part(ty, indices)?].into())
            }
            (Op::CompositeInsert, [part, whole, indices @ ..]) => {
                let ((ty, whole), part) = (self.value(*whole)?, self.value(*part)?.1);
                let range = self.module.part(ty, indices)?;
                Ok([&whole[..range.start], &part, &whole[range.end..]].concat().into())
            }
            (Op::VectorShuffle, [a, b, picks @ ..]) => {
                let both = [self.value(*a)?.1, self.value(*b)?.1].concat();
                let picked = picks.iter().zip(sizes(self.module)?);
                Ok(picked
                    .map(|(&pick, bits)| {
                        both.get(pick as usize)
                            .copied()
                            .unwrap_or_else(|| self.lifter.undefined(bits))
                    })
                    .collect())
            }
            _ => self.compute(step),
        }
    }

    fn exit(&mut self, step: Instruction) -> Result<()> {
        let has_value = matches!(step.op, Op::BranchConditional | Op::Switch | Op::ReturnValue);
        let value = if has_value { self.value(step.first::<1>()?[0])?.1 } else { Scalars::new() };
        match (step.op, step.words, &value[..]) {
            (Op::Branch, &[target], _) => self.lifter.jump(self.label(target)),
            (Op::BranchConditional, &[_, then, otherwise, ..], &[test]) => {
                self.lifter.branch(test, [then, otherwise].map(|id| self.label(id)))
            }
            (Op::Switch, [_, default, cases @ ..], &[value]) if self.lifter.bits(value) <= 32 => {
                let cases = cases.iter().tuples().map(|(&case, &id)| {
                    (constant(case.into(), self.lifter.bits(value)), self.label(id))
                });
                self.lifter.switch(value, &cases.collect_vec(), self.label(*default))?;
            }
            (Op::Return | Op::ReturnValue | Op::Unreachable, ..) => {
                if step.op == Op::Unreachable {
                    self.lifter.undefined_run_if(constant(1, 1))?;
                }
                self.frame
                    .results
                    .iter()
                    .zip(value)
                    .for_each(|(&variable, value)| self.lifter.store(variable, value));
                self.lifter.jump(self.label(0));
            }
            _ => return Err(step.refusal()),
        }
        Ok(())
    }
}

/// Holds each variable of a function but those that are only loaded, and stored to in its first block.
fn indirect_ids(first: &[Instruction], later: &[(Label, &[Instruction])]) -> FxHashSet<Id> {
    let early = first.iter().filter(|step| !matches!(step.op, Op::Variable | Op::Store));
    let steps = early.chain(later.iter().flat_map(|block| block.1));
    steps.filter(|step| step.op != Op::Load).flat_map(|step| step.words).copied().collect()
}
