//! A target's `undef` is an input, since the target must be right for each of its values. But it may
//! also have another value at each use, and a branch on it is undefined behaviour.
//!
//! So each value that an `undef` can reach gets a shadow, which is set in a run if one did. Where it
//! is, a value that is read more than once becomes any value, and a branch may make the run undefined.
//! That allows more than LLVM does, so both are spelled with `freeze`, on which no refutation rests.

use super::{Lifter, Result, constant};
use foldproof_ir::Function;
use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::shader::{Argument, Effect, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

const CLEAR: Operand = Operand::Constant { value: 0, bits: 1 };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(Value),
    Variable(Var),
}

/// What an instruction takes in, and what it puts that into.
fn flow_of(step: &Instruction) -> (Vec<Holder>, Holder) {
    let (read, result) = (step.reads().filter_map(Operand::value), Holder::Value(step.result));
    match step.effect.as_deref() {
        Some(Effect::Load(place)) => (vec![Holder::Variable(place.variable)], result),
        Some(Effect::Store(place, _)) => {
            (read.map(Holder::Value).collect(), Holder::Variable(place.variable))
        }
        _ if step.opcode == "freeze" => (Vec::new(), result),
        _ => (read.map(Holder::Value).collect(), result),
    }
}

fn reached(function: &Function, undefs: &[Value]) -> FxHashSet<Holder> {
    let phis = function.blocks.iter().flat_map(|block| &block.phis).map(|phi| {
        let read = phi.incoming.iter().filter_map(|(_, operand)| operand.value());
        (read.map(Holder::Value).collect(), Holder::Value(phi.result))
    });
    let flows = function.instructions().map(flow_of).chain(phis);
    let mut edges =
        flows.flat_map(|(all, to)| all.into_iter().map(move |from| (from, to))).into_group_map();
    let (mut pending, mut reached) =
        (undefs.iter().copied().map(Holder::Value).collect_vec(), FxHashSet::default());
    while let Some(holder) = pending.pop() {
        reached.insert(holder);
        pending.extend(edges.remove(&holder).unwrap_or_default());
    }
    reached
}

fn has_loop(function: &Function) -> bool {
    let dominates = Flow::of(function).dominance();
    let mut blocks = function.blocks.iter().enumerate();
    blocks.any(|(id, block)| block.exit.targets().iter().any(|&next| dominates(next, id)))
}

struct Shadows<'l> {
    lifter: &'l mut Lifter,
    reached: FxHashSet<Holder>,
    of_values: FxHashMap<Value, Operand>,
    of_variables: FxHashMap<Var, Var>,
    /// The values whose one read is all that sees what they hold.
    read_once: FxHashSet<Value>,
}

impl Lifter {
    /// A new input that stands for the target's `undef`.
    pub fn undef(&mut self, bits: u8) -> Operand {
        let input = self.input(format!("undef {}", self.undefs.len() + 1), bits, false);
        self.name(input, "undef");
        self.undefs.extend(input.value());
        input
    }

    pub fn is_undef(&self, operand: Operand) -> bool {
        operand.value().is_some_and(|value| self.undefs.binary_search(&value).is_ok())
    }

    /// For a function that is whole and well-formed.
    pub(super) fn spread_undefs(&mut self) -> Result<()> {
        let (function, uses) = (&self.function, self.function.use_counts());
        let loads = function.instructions().filter(|step| step.effect.is_some());
        let (loads, repeats) =
            (loads.map(|step| step.result).collect::<FxHashSet<_>>(), has_loop(function));
        let values = (0..).map(Value).zip(uses);
        let read_once =
            values.filter(|(value, uses)| *uses == 1 && !repeats && !loads.contains(value));
        let mut shadows = Shadows {
            reached: reached(function, &self.undefs),
            of_values: self.undefs.iter().map(|&undef| (undef, constant(1, 1))).collect(),
            of_variables: FxHashMap::default(),
            read_once: read_once.map(|(value, _)| value).collect(),
            lifter: self,
        };
        // A block is made after those that dominate it.
        let blocks = 0..shadows.lifter.function.blocks.len();
        blocks.clone().try_for_each(|block| shadows.block(block))?;
        blocks.into_iter().try_for_each(|block| shadows.feed_phis(block))
    }
}

impl Shadows<'_> {
    fn of(&self, operand: Operand) -> Option<Operand> {
        self.of_values.get(&operand.value()?).copied()
    }

    /// What one use of an operand sees.
    fn read(&mut self, operand: Operand) -> Result<Operand> {
        let is_only_use = operand.value().is_some_and(|value| self.read_once.contains(&value));
        match self.of(operand).filter(|_| !is_only_use) {
            Some(shadow) => self.lifter.plain("(bcsel b (freeze (undef a)) a)", &[operand, shadow]),
            None => Ok(operand),
        }
    }

    fn variable(&mut self, variable: Var) -> Var {
        *self.of_variables.entry(variable).or_insert_with(|| self.lifter.variable(CLEAR, false))
    }

    fn block(&mut self, block: BlockId) -> Result<()> {
        self.lifter.resume(block);
        let phis = self.lifter.function.blocks[block].phis.iter().map(|phi| phi.result);
        for phi in phis.filter(|&phi| self.reached.contains(&Holder::Value(phi))).collect_vec() {
            self.of_values.insert(phi, self.lifter.phi(1));
        }
        for step in std::mem::take(&mut self.lifter.function.blocks[block].instructions) {
            self.instruction(step)?;
        }
        let mut exit = self.lifter.function.blocks[block].exit.clone();
        if let Exit::Branch(condition, _) = &mut exit
            && let Some(shadow) = self.of(*condition)
        {
            let template = "(bcsel (bcsel b (freeze (undef b)) b) (undef a) a)";
            *condition = self.lifter.plain(template, &[*condition, shadow])?;
        } else {
            for result in exit.operands_mut() {
                *result = self.read(*result)?;
            }
        }
        self.lifter.function.blocks[block].exit = exit;
        Ok(())
    }

    fn instruction(&mut self, mut step: Instruction) -> Result<()> {
        let is_reached = self.reached.contains(&flow_of(&step).1);
        let shadow = match step.effect.as_deref() {
            _ if !is_reached => None,
            Some(Effect::Load(place)) => {
                let variable = self.variable(place.variable);
                Some(self.lifter.load(variable, 1))
            }
            Some(&Effect::Store(ref place, Argument::Value(value))) => {
                let (variable, shadow) = (self.variable(place.variable), self.of(value));
                self.lifter.store(variable, shadow.unwrap_or(CLEAR));
                None
            }
            _ => self.joined(&step)?,
        };
        self.of_values.extend(shadow.map(|shadow| (step.result, shadow)));
        for operand in &mut step.operands {
            *operand = self.read(*operand)?;
        }
        self.lifter.push(step);
        Ok(())
    }

    /// The shadow of a computed value. A select passes on only that of the arm which it picks.
    fn joined(&mut self, step: &Instruction) -> Result<Option<Operand>> {
        let mut shadows = step.operands.iter().map(|&operand| self.of(operand)).collect_vec();
        if let (true, &[own, then, otherwise]) = (step.opcode == "bcsel", &shadows[..]) {
            let arms = [step.operands[0], then.unwrap_or(CLEAR), otherwise.unwrap_or(CLEAR)];
            shadows = vec![own, Some(self.lifter.plain("(bcsel a b c)", &arms)?)];
        }
        let mut shadows = shadows.into_iter().flatten();
        let first = shadows.next();
        let either = |all, next| self.lifter.plain("(ior a b)", &[all, next]);
        first.map(|first| shadows.try_fold(first, either)).transpose()
    }

    fn feed_phis(&mut self, block: BlockId) -> Result<()> {
        let mut phis = std::mem::take(&mut self.lifter.function.blocks[block].phis);
        let mut fed = FxHashMap::default();
        for phi in &mut phis {
            let Some(&shadow) = self.of_values.get(&phi.result) else {
                phi.incoming.extend(fed.remove(&Operand::Value(phi.result)).unwrap_or_default());
                continue;
            };
            let own = phi.incoming.iter().map(|&(from, it)| (from, self.of(it).unwrap_or(CLEAR)));
            fed.insert(shadow, own.collect_vec());
            for (from, operand) in &mut phi.incoming {
                self.lifter.resume(*from);
                *operand = self.read(*operand)?;
            }
        }
        self.lifter.function.blocks[block].phis = phis;
        Ok(())
    }
}
