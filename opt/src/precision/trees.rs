//! Finds the expression trees, temporaries and calls of one function that can be lowered.

use super::{Rewrite, calls, guards, is_enabled};
use crate::Ledger;
use foldproof_ir::Base;
use foldproof_ir::program::{Declaration, Flow, Instruction, Operand, Value};
use foldproof_ir::shader::{
    Argument, Body, Effect, Place, Precision, Role, Selector, Shape, Storage, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// An operation has the greatest class among its operands'.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A literal, a boolean, or something made of nothing else.
    Neutral,
    /// Mediump.
    Lower,
    /// Highp, or without a 16-bit form.
    Keep,
}

impl Class {
    pub fn lower_if(condition: bool) -> Class {
        if condition { Class::Lower } else { Class::Keep }
    }
}

impl From<Precision> for Class {
    fn from(precision: Precision) -> Class {
        Class::lower_if(precision.is_reduced())
    }
}

/// A mediump call of a built-in.
pub struct Call<'f> {
    pub value: Value,
    pub callee: &'f str,
    pub lowers_parameters: bool,
}

#[derive(Default)]
pub struct Decided<'f> {
    pub operations: FxHashSet<Value>,
    pub temporaries: FxHashSet<Var>,
    pub calls: Vec<Call<'f>>,
    /// Reads that are narrowed and widened again for no reason.
    pub rounded_reads: Vec<Value>,
}

pub fn decide<'f>(body: Body<'f>, ledger: &mut Ledger) -> Decided<'f> {
    let blocks = Flow::of(body.function).order.into_iter().map(|id| &body.function.blocks[id]);
    let instructions: Vec<_> = blocks.flat_map(|block| &block.instructions).collect();
    // A temporary may be read before its last assignment is seen, so each starts as highp.
    let mut temporaries = FxHashSet::default();
    loop {
        let mut round = ledger.blank();
        let mut walk = Walk::new(body, temporaries, &mut round);
        instructions.iter().for_each(|instruction| walk.classify(instruction));
        if !walk.lower_temporaries() {
            let decided = walk.finish(&instructions);
            ledger.merge(&round);
            return decided;
        }
        temporaries = walk.decided.temporaries;
    }
}

pub struct Walk<'w, 'f> {
    pub body: Body<'f>,
    pub ledger: &'w mut Ledger,
    /// Of each value, as its users see it.
    classes: Vec<Class>,
    /// The operations that have no qualified operand.
    neutral: FxHashSet<Value>,
    /// What each variable is given, in order. A literal is neutral; any other such tree is kept.
    assigned: FxHashMap<Var, Vec<Class>>,
    /// Operands that are the roots of trees of their own, with a guard if the consumer is mediump.
    separate: Vec<(Operand, Option<&'static crate::Guard>)>,
    decided: Decided<'f>,
}

impl<'w, 'f> Walk<'w, 'f> {
    fn new(body: Body<'f>, temporaries: FxHashSet<Var>, ledger: &'w mut Ledger) -> Self {
        let declared = |value: &Declaration| match value.ty.bits {
            1 => Class::Neutral,
            _ => value.precision.into(),
        };
        Walk {
            body,
            ledger,
            classes: body.function.values.iter().map(declared).collect(),
            neutral: FxHashSet::default(),
            assigned: FxHashMap::default(),
            separate: Vec::new(),
            decided: Decided { temporaries, ..Decided::default() },
        }
    }

    fn of_operand(&self, operand: Operand) -> Class {
        operand.value().map_or(Class::Neutral, |value| self.classes[value.index()])
    }

    fn of_place(&self, place: &Place) -> Class {
        let location = self.body.locate(place);
        let is_member = place.path.iter().any(|selector| matches!(selector, Selector::Member(_)));
        match self.body.variable(place.variable).storage {
            _ if matches!(location.shape.innermost(), Shape::Vector(Base::Bool, _)) => {
                Class::Neutral
            }
            Storage::Constant => Class::Neutral,
            Storage::Temporary if !is_member => {
                Class::lower_if(self.decided.temporaries.contains(&place.variable))
            }
            _ => location.precision.into(),
        }
    }

    /// Of an argument or an assigned value, where only a constant counts as neutral.
    pub fn of_argument(&self, argument: &Argument) -> Class {
        let (class, is_constant) = match argument {
            Argument::Value(operand) => (self.of_operand(*operand), operand.constant().is_some()),
            Argument::Place(place) => (
                self.of_place(place),
                self.body.variable(place.variable).storage == Storage::Constant,
            ),
        };
        if class == Class::Neutral && !is_constant { Class::Keep } else { class }
    }

    fn assign(&mut self, place: &Place, class: Class) {
        self.assigned.entry(place.variable).or_default().push(class);
    }

    fn classify(&mut self, instruction: &'f Instruction) {
        let Some(effect) = instruction.effect.as_deref() else {
            return self.operation(instruction);
        };
        for place in effect.places() {
            let guard = (self.of_place(place) == Class::Lower).then_some(guards::INDEX_INDEPENDENT);
            self.separate.extend(place.indices().map(|index| (index, guard)));
        }
        match effect {
            Effect::Load(place) => {
                let declared = self.of_place(place);
                let stored = self.assigned.get(&place.variable).and_then(|classes| classes.last());
                let differs = declared == Class::Keep && stored == Some(&Class::Lower);
                let takes_stored =
                    differs && !self.ledger.insists(guards::COPY_RESETS_PRECISION, true);
                self.classes[instruction.result.index()] =
                    if takes_stored { Class::Lower } else { declared };
            }
            Effect::Store(place, argument) => self.assign(place, self.of_argument(argument)),
            Effect::Call { callee: name, arguments, result } => {
                let callee = self.body.callee(name).function;
                let verdict = calls::classify(self, callee, arguments);
                self.ledger.fire(verdict.case as usize);
                let guard = (verdict.case == Rewrite::Sampling && verdict.is_mediump)
                    .then_some(guards::COORD_INDEPENDENT);
                self.separate.extend(
                    arguments.iter().filter_map(Argument::value).map(|value| (value, guard)),
                );
                let written = callee
                    .formals()
                    .zip(arguments)
                    .filter(|((_, formal), _)| formal.storage.copies_out());
                written
                    .filter_map(|(_, argument)| argument.place())
                    .for_each(|place| self.assign(place, Class::Keep));
                result
                    .iter()
                    .for_each(|place| self.assign(place, Class::lower_if(verdict.is_mediump)));
                if verdict.is_mediump && callee.role != Role::Subroutine {
                    let value = instruction.result;
                    let lowers_parameters = verdict.lowers_parameters;
                    self.decided.calls.push(Call { value, callee: name, lowers_parameters });
                }
            }
        }
    }

    fn operation(&mut self, instruction: &Instruction) {
        let (function, result) = (self.body.function, instruction.result);
        let has =
            |class| instruction.operands.iter().any(|&operand| self.of_operand(operand) == class);
        let (has_lower, has_keep) = (has(Class::Lower), has(Class::Keep));
        let class = match function.half(instruction) {
            None => Class::Keep,
            Some(_)
                if has_keep
                    && !(has_lower && self.ledger.allows(guards::NO_HIGHP_OPERAND, false)) =>
            {
                Class::Keep
            }
            Some(half) => {
                let are_enabled = half.kinds().all(|kind| is_enabled(kind, function.features));
                match self.ledger.allows(guards::TYPE_ENABLED, are_enabled) {
                    true if !has_lower => Class::Neutral,
                    is_allowed => Class::lower_if(is_allowed),
                }
            }
        };
        let is_boolean = function.ty(result).bits == 1;
        self.decided.operations.extend((class == Class::Lower).then_some(result));
        self.neutral.extend((class == Class::Neutral && !is_boolean).then_some(result));
        let ends_tree = is_boolean
            && (class != Class::Lower || self.ledger.insists(guards::BOOL_IS_NEUTRAL, true));
        self.classes[result.index()] = if ends_tree { Class::Neutral } else { class };
    }

    /// Says whether any more are mediump now.
    fn lower_temporaries(&mut self) -> bool {
        let known = self.decided.temporaries.len();
        for (&variable, classes) in &self.assigned {
            let is_candidate = self.body.variable(variable).storage == Storage::Temporary
                && classes.contains(&Class::Lower);
            if is_candidate
                && self.ledger.allows(guards::TEMP_HIGHEST, !classes.contains(&Class::Keep))
            {
                self.ledger.fire(Rewrite::LowerTemporary as usize);
                self.decided.temporaries.insert(variable);
            }
        }
        self.decided.temporaries.len() > known
    }

    /// Takes in the neutral subtrees, consumers first.
    fn finish(mut self, instructions: &[&Instruction]) -> Decided<'f> {
        let (function, operations) = (self.body.function, &mut self.decided.operations);
        let (uses, mut lowered_uses) = (function.use_counts(), vec![0; function.values.len()]);
        for instruction in instructions.iter().rev() {
            let value = instruction.result;
            let lowered = lowered_uses[instruction.result.index()];
            let is_subtree = lowered > 0 && lowered == uses[value.index()];
            if self.neutral.contains(&value)
                && self.ledger.allows(guards::NEEDS_QUALIFIED_OPERAND, is_subtree)
            {
                operations.insert(value);
            }
            if operations.contains(&value) {
                instruction
                    .reads()
                    .filter_map(Operand::value)
                    .for_each(|read| lowered_uses[read.index()] += 1);
            }
            let declared = &function.values[value.index()];
            let is_read =
                instruction.effect.is_some() && declared.kind.is_some() && declared.ty.bits == 32;
            if is_read && lowered == 0 && self.classes[value.index()] == Class::Lower {
                self.ledger.fire(Rewrite::LeaveBareRead as usize);
                if !self.ledger.insists(guards::BARE_READ, true) {
                    self.decided.rounded_reads.push(value);
                }
            }
        }

        let halvable =
            instructions.iter().filter(|instruction| function.half(instruction).is_some());
        let halvable: FxHashSet<_> = halvable.map(|instruction| instruction.result).collect();
        for (operand, guard) in self.separate {
            match operand.value().filter(|value| halvable.contains(value)) {
                Some(root) if operations.contains(&root) => {
                    self.ledger.fire(Rewrite::LowerSeparateTree as usize)
                }
                Some(root) if guard.is_some_and(|guard| !self.ledger.insists(guard, true)) => {
                    operations.insert(root);
                }
                _ => {}
            }
        }
        self.decided
    }
}
