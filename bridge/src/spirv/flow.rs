//! Blocks, branches and calls, which are inlined.

use super::module::{Id, Instruction, MAX_NESTING, Module};
use super::read::{Item, Reader};
use crate::lift::{Label, Result, Scalars, Unsupported, constant};
use foldproof_ir::shader::Var;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

/// One call of a function.
#[derive(Default)]
pub(super) struct Frame<'m> {
    pub scope: u64,
    pub items: FxHashMap<Id, Item>,
    pub phis: Vec<(Scalars, Label, &'m [u32])>,
    pub block: Label,
    /// What holds the result, in a function of several blocks.
    results: Vec<Var>,
    /// See [`indirect_ids`].
    pub indirect: FxHashSet<Id>,
}

/// Whether a function, with all that it calls, is one block.
pub(super) fn is_straight(module: &Module, entry: Id) -> Result<bool> {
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
    pub(super) fn label(&self, id: Id) -> Label {
        self.frame.scope << 32 | Label::from(id)
    }

    pub(super) fn call(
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
        let later = labelled.collect::<Result<Vec<_>>>()?;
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

    pub(super) fn exit(&mut self, step: Instruction) -> Result<()> {
        let has_value = matches!(step.op, Op::BranchConditional | Op::Switch | Op::ReturnValue);
        let value = if has_value { self.value(step.first::<1>()?[0])?.1 } else { Scalars::new() };
        value.iter().filter(|_| step.op == Op::Switch).for_each(|&it| self.read_in_full(it));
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
