//! Entry points, their blocks and their calls, which are inlined.

use super::environment::Environment;
use super::memory::Memory;
use super::module::{Id, Instruction, MAX_NESTING, Module};
use super::pointer::Pointer;
use crate::lift::{Label, Lifted, Lifter, Result, Scalars, Unsupported, constant, unsupported};
use foldproof_ir::program::Operand;
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionModel, Op};

/// With every call inlined.
const MAX_INSTRUCTIONS: usize = 1 << 20;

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
    instructions: usize,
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
    let [model, id] = entry.first()?;
    let model = ExecutionModel::from_u32(model).ok_or_else(|| entry.refusal())?;
    if !matches!(
        model,
        ExecutionModel::Vertex | ExecutionModel::Fragment | ExecutionModel::GLCompute
    ) {
        return unsupported(format!("a `{model:?}` shader"));
    }
    let (environment, (memory, frame, scopes, instructions)) =
        (Environment::of(module, id)?, Default::default());
    let (lifter, is_straight) =
        (Lifter::new(&entry.text(2), environment.mode), is_straight(module, id));
    let mut reader =
        Reader { module, lifter, environment, memory, frame, is_straight, scopes, instructions };
    reader.call(id, Vec::new(), &[], 0)?;
    let (keys, values) = reader.outputs();
    reader.lifter.give_back(values);
    let mut facts = reader.memory.facts;
    facts.insert(
        "their stages or execution modes".into(),
        format!("{model:?} {:?}", reader.environment.other_modes),
    );
    Ok(Lifted { facts, ..reader.lifter.finish(keys)?.pruned() })
}

fn is_straight(module: &Module, entry: Id) -> bool {
    let mut reached = vec![entry];
    let mut bodies = (0..).map_while(|index| {
        let body = module.functions.get(reached.get(index)?).map_or(&[][..], Vec::as_slice);
        for &callee in body
            .iter()
            .filter(|step| step.op == Op::FunctionCall)
            .filter_map(|call| call.words.get(2))
        {
            reached.extend((!reached.contains(&callee)).then_some(callee));
        }
        Some(body)
    });
    bodies.all(|body| body.iter().filter(|step| step.op == Op::Label).count() == 1)
}

impl<'m> Reader<'m> {
    fn label(&self, id: Id) -> Label {
        self.frame.scope << 32 | Label::from(id)
    }

    fn item(&mut self, id: Id) -> Result<Item> {
        if let Some(item) = self.frame.items.get(&id) {
            return Ok(item.clone());
        }
        let declared = self.module.global(id)?;
        match declared.op {
            Op::Variable => self.variable(declared, 0, self.is_straight).map(Item::Pointer),
            _ => Ok(Item::Value((declared.first::<1>()?[0], self.constant(declared, 0)?))),
        }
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

    /// A specialization constant is an input.
    fn constant(&mut self, declared: Instruction, depth: usize) -> Result<Scalars> {
        let [ty, id] = declared.first()?;
        let (scalars, words) = (self.module.scalars(ty)?, declared.from(2));
        let specialization = self.module.decoration(id, None, Decoration::SpecId);
        self.memory.facts.extend(specialization.map(|number| {
            (
                format!("the default of specialization constant {number}"),
                format!("{:?} {words:?}", declared.op),
            )
        }));
        let mut each = |make: &dyn Fn(&mut Lifter, u8, bool) -> Operand| {
            Ok(scalars
                .iter()
                .map(|&(bits, is_float)| make(&mut self.lifter, bits, is_float))
                .collect())
        };
        let found: Result<Scalars> = match (declared.op, specialization) {
            (_, Some(number)) => each(&|lifter, bits, is_float| {
                lifter.input(format!("specialization {number}"), bits, is_float)
            }),
            (Op::Undef, _) => each(&|lifter, bits, _| lifter.undefined(bits)),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => each(&|_, bits, _| constant(1, bits)),
            (
                Op::Constant
                | Op::SpecConstant
                | Op::ConstantFalse
                | Op::SpecConstantFalse
                | Op::ConstantNull,
                _,
            ) => each(&|_, bits, _| {
                constant(
                    words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)),
                    bits,
                )
            }),
            (Op::ConstantComposite | Op::SpecConstantComposite, _)
                if depth < MAX_NESTING && words.len() <= scalars.len() =>
            {
                let is_smaller = |part: &Instruction| {
                    part.words.first().is_some_and(|own| {
                        self.module.members(ty).is_ok_and(|all| all.contains(own))
                    })
                };
                let parts: Vec<_> = words
                    .iter()
                    .map(|&id| {
                        self.module
                            .global(id)
                            .ok()
                            .filter(is_smaller)
                            .ok_or_else(|| declared.refusal())
                    })
                    .try_collect()?;
                parts.into_iter().map(|part| self.constant(part, depth + 1)).flatten_ok().collect()
            }
            _ => Err(declared.refusal()),
        };
        found.and_then(|found| {
            if found.len() == scalars.len() { Ok(found) } else { Err(declared.refusal()) }
        })
    }

    fn call(
        &mut self,
        function: Id,
        arguments: Vec<Item>,
        result: &[u8],
        depth: usize,
    ) -> Result<Scalars> {
        let body = self.module.functions.get(&function).filter(|_| depth < MAX_NESTING);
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
        let mut returned = Scalars::new();
        if let ([], [code @ .., last @ Instruction { op: Op::Return | Op::ReturnValue, .. }]) =
            (&later[..], first)
        {
            code.iter().try_for_each(|&step| self.instruction(step, (code, &[]), depth))?;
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
        let (mut waiting, mut next) = (later.iter().map(|block| block.0).collect(), Some(first));
        let by_label: FxHashMap<_, _> = later.iter().copied().collect();
        while let Some(block) = next {
            block.iter().try_for_each(|&step| self.instruction(step, (first, later), depth))?;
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
            .enter_next(&mut [self.label(0)].into())
            .map(drop)
            .ok_or_else(|| Unsupported("a function that never returns".into()))
    }

    fn instruction(
        &mut self,
        step: Instruction<'m>,
        body: Body<'_, 'm>,
        depth: usize,
    ) -> Result<()> {
        self.instructions += 1;
        let item = match (step.op, step.words) {
            _ if self.instructions > MAX_INSTRUCTIONS => {
                return unsupported(format!("more than {MAX_INSTRUCTIONS} instructions"));
            }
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
                self.is_straight || is_stored_first(id, body),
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

/// A function's first block, and the others.
type Body<'b, 'm> = (&'m [Instruction<'m>], &'b [(Label, &'m [Instruction<'m>])]);

/// Whether a variable is only loaded, and stored to in its function's first block.
fn is_stored_first(variable: Id, (first, later): Body) -> bool {
    let mentions = |step: &&Instruction| step.op != Op::Load && step.words.contains(&variable);
    first.iter().filter(mentions).all(|step| matches!(step.op, Op::Variable | Op::Store))
        && !later.iter().flat_map(|block| block.1).any(|step| mentions(&step))
}
