//! One instruction, and those that only move scalars about.

use super::module::Instruction;
use super::read::{Item, Reader};
use crate::lift::{Result, Scalars, unsupported};
use itertools::Itertools;
use spirv::{MemoryAccess, Op};

/// Those that change nothing for one invocation.
const PLAIN_ACCESS: MemoryAccess = MemoryAccess::ALIGNED
    .union(MemoryAccess::NONTEMPORAL)
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::NON_PRIVATE_POINTER);

impl<'m> Reader<'m> {
    pub(super) fn instruction(&mut self, step: Instruction<'m>, depth: usize) -> Result<()> {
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
            (Op::Store, &[_, _, mask, ..]) | (Op::Load, &[_, _, _, mask, ..])
                if mask & !PLAIN_ACCESS.bits() != 0 =>
            {
                return unsupported("`Volatile` memory, or an access with an extension's flags");
            }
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
            (Op::CopyObject, &[_, id, copied]) => match self.item(copied)? {
                Item::Value((ty, value)) => Item::Value((ty, self.relaxed_by(id, ty, value)?)),
                pointer => pointer,
            },
            (_, &[ty, id, ..])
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
                Item::Value((ty, self.relaxed_by(id, ty, value)?))
            }
            _ => return unsupported(format!("the instruction `Op{:?}`", step.op)),
        };
        self.frame.items.insert(step.words[1], item);
        Ok(())
    }

    fn result(&mut self, step: Instruction<'m>, depth: usize) -> Result<Scalars> {
        let [ty, result] = step.first()?;
        let module = self.module;
        let sizes =
            || module.scalars(ty).map(|all| all.iter().map(|scalar| scalar.0).collect_vec());
        match (step.op, step.from(2)) {
            (Op::Undef, _) => self.constant(step, 0),
            (Op::Load, &[pointer, ..]) => {
                self.pointer(pointer).and_then(|pointer| self.load(&pointer))
            }
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                let arguments = arguments.iter().map(|&id| self.item(id)).try_collect()?;
                self.call(*callee, arguments, &sizes()?, depth + 1)
            }
            (Op::Phi, incoming) => {
                let phi: Scalars = sizes()?.into_iter().map(|bits| self.lifter.phi(bits)).collect();
                self.frame.phis.push((phi.clone(), self.frame.block, incoming));
                let scalars = phi.into_iter().zip(self.module.scalars(ty)?);
                scalars.map(|(value, scalar)| self.passed(result, scalar, value)).collect()
            }
            (Op::Bitcast, &[id]) => {
                let (value, sizes) = (self.value(id)?.1, sizes()?);
                value.iter().for_each(|&scalar| self.read_in_full(scalar));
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
                let picked = picks.iter().zip(sizes()?);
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
}
