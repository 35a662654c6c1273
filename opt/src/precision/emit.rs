//! Writes a function again, with a plan's operations and variables at 16 bits.
//!
//! Every 32-bit value keeps its meaning. One that is computed at 16 bits is defined by widening its
//! twin, which is what any 16-bit user reads instead. The widenings that nothing needs then go.

use super::{Plan, Rewrite, guards};
use crate::Ledger;
use crate::cursor::Cursor;
use foldproof_interp::{Evaluator, Lanes, Operation};
use foldproof_ir::program::{Flow, Instruction, Operand, Type, Value};
use foldproof_ir::shader::{
    Argument, Body, Effect, Half, Place, Precision, Shape, Storage, Var, Variable, narrowing,
    widening,
};
use foldproof_ir::{Base, Control, Format, Function, Licences};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn lower(
    body: Body,
    plan: &Plan,
    globals: &FxHashSet<Var>,
    evaluator: &mut Evaluator,
    ledger: &mut Ledger,
) -> Function {
    let mut function = body.function.clone();
    let cursor = Cursor { function: &mut function, instructions: Vec::new() };
    let variables = &(&plan.variables | globals);
    let mut emitter = Emitter {
        body,
        variables,
        evaluator,
        ledger,
        cursor,
        twins: FxHashMap::default(),
        narrowed: FxHashMap::default(),
    };
    body.declared().filter(|id| variables.contains(id)).for_each(|id| emitter.retype(id));
    for block in Flow::of(body.function).order {
        emitter.narrowed.clear();
        for instruction in &body.function.blocks[block].instructions {
            emitter.instruction(instruction, plan.operations.contains(&instruction.result));
        }
        emitter.cursor.fill(block);
    }

    let twins = emitter.twins;
    if !twins.is_empty() {
        function.remove_dead_code();
    }
    for twin in function.instructions().filter_map(|instruction| twins.get(&instruction.result)) {
        ledger.fire(if twin.is_read { Rewrite::WidenRead } else { Rewrite::WidenRoot } as usize);
    }
    function
}

/// The 16-bit value that a 32-bit one is widened from.
#[derive(Clone, Copy)]
struct Twin {
    value: Value,
    is_float: bool,
    is_read: bool,
}

struct Emitter<'e> {
    /// As it was.
    body: Body<'e>,
    variables: &'e FxHashSet<Var>,
    evaluator: &'e mut Evaluator,
    ledger: &'e mut Ledger,
    cursor: Cursor<'e>,
    twins: FxHashMap<Value, Twin>,
    /// The values that this block has narrowed already, as floats or as integers.
    narrowed: FxHashMap<(Value, bool), Value>,
}

impl Emitter<'_> {
    fn fire(&mut self, rewrite: Rewrite) {
        self.ledger.fire(rewrite as usize);
    }

    fn is_lowered(&self, place: &Place) -> bool {
        self.variables.contains(&place.variable)
    }

    fn declare_half(&mut self, ty: Type, base: Base) -> Value {
        self.cursor.function.declare_as(Type { bits: 16, ..ty }, Some(base))
    }

    fn retype(&mut self, id: Var) {
        let Variable { shape, initial, .. } = self.body.variable(id);
        self.fire(Rewrite::RetypeVariable);
        if !initial.is_empty() {
            self.fire(Rewrite::NarrowFirstValue);
        }
        let narrow = |(&value, (base, bits))| match bits {
            32 => self.narrow_literal(value, base),
            _ => value,
        };
        let initial = initial.iter().zip(shape.layout()).map(narrow).collect();
        let variable = match id {
            Var::Own(index) => &mut self.cursor.function.variables[index],
            Var::Global(index) => &mut self.cursor.function.globals[index],
        };
        (variable.shape, variable.initial) = (shape.resized(32, 16), initial);
    }

    fn narrow_literal(&mut self, value: u64, base: Base) -> u64 {
        let ((opcode, size), controls) = (narrowing(base), self.body.entry.mode.controls);
        let mut truncating = controls;
        truncating.set(Control::TowardZero, Format::F16, true);
        let mut results = Vec::new();
        for controls in [controls, truncating] {
            let operation = Operation { opcode, size, licences: Licences::empty(), controls };
            self.evaluator.evaluate(operation, [&Lanes::splat(value)], false, &mut results);
        }
        let [rounded, truncated] = [0, 1].map(|index| results[index].bits[0]);
        if self.ledger.insists(guards::CONST_ROUNDING, rounded != truncated) {
            rounded
        } else {
            truncated
        }
    }

    fn twin(&self, operand: Operand, base: Base) -> Option<Twin> {
        self.twins
            .get(&operand.value()?)
            .copied()
            .filter(|twin| twin.is_float == (base == Base::Float))
    }

    fn narrow(&mut self, operand: Operand, base: Base) -> Operand {
        let half = match (operand, self.twin(operand, base)) {
            (Operand::Constant { value, .. }, _) => {
                self.fire(Rewrite::NarrowLiteral);
                return Operand::Constant { value: self.narrow_literal(value, base), bits: 16 };
            }
            (_, Some(twin)) => {
                if twin.is_read {
                    self.fire(Rewrite::ReadWithoutNarrow);
                }
                twin.value
            }
            (Operand::Value(value) | Operand::Component(value, _), None) => {
                self.convert(value, base)
            }
        };
        if let Operand::Component(_, index) = operand {
            Operand::Component(half, index)
        } else {
            Operand::Value(half)
        }
    }

    fn convert(&mut self, value: Value, base: Base) -> Value {
        if let Some(&half) = self.narrowed.get(&(value, base == Base::Float)) {
            return half;
        }
        self.fire(Rewrite::NarrowRead);
        let half = self.declare_half(self.cursor.function.ty(value), base);
        self.cursor.instructions.push(Instruction::new(
            half,
            narrowing(base).0,
            &[Operand::Value(value)],
        ));
        self.narrowed.insert((value, base == Base::Float), half);
        half
    }

    /// Defines a 32-bit value by its twin.
    fn widen(&mut self, result: Value, value: Value, base: Base, is_read: bool) {
        let keeps_sign = self.ledger.insists(guards::EXTEND_BY_TYPE, base == Base::Int);
        let (opcode, _) =
            widening(if base == Base::Int && !keeps_sign { Base::Uint } else { base });
        self.cursor.instructions.push(Instruction::new(result, opcode, &[Operand::Value(value)]));
        self.twins.insert(result, Twin { value, is_float: base == Base::Float, is_read });
    }

    fn instruction(&mut self, instruction: &Instruction, is_lowered: bool) {
        let result = instruction.result;
        let half = if is_lowered { self.body.function.half(instruction) } else { None };
        match (instruction.effect.as_deref(), half) {
            (None, Some(half)) => self.operation(instruction, &half),
            (None, None) => self.cursor.instructions.push(instruction.clone()),
            (Some(Effect::Load(place)), _) => match self.body.locate(place).shape.leaf() {
                Some((base, ty)) if is_lowered => {
                    let read = self.read(place, base, ty);
                    let half = self.convert(read, base);
                    self.widen(result, half, base, true);
                }
                Some((base, _)) => self.load(result, place, base),
                None => {}
            },
            (Some(Effect::Store(place, argument)), _) => self.store(instruction, place, argument),
            (Some(Effect::Call { callee, arguments, result: received }), _) => {
                self.call(result, callee, arguments, received.as_ref())
            }
        }
    }

    fn store(&mut self, instruction: &Instruction, place: &Place, argument: &Argument) {
        let copies_lowered = argument.place().is_some_and(|source| self.is_lowered(source));
        let twin = argument.value().and_then(|operand| self.twins.get(&operand.value()?));
        let reads_lowered = copies_lowered || twin.is_some_and(|twin| twin.is_read);
        if reads_lowered && self.body.variable(place.variable).storage == Storage::Result {
            self.fire(Rewrite::WidenReturn);
        }
        if copies_lowered || self.is_lowered(place) {
            self.assign(place, argument, self.body.locate(place).shape);
        } else {
            self.cursor.instructions.push(instruction.clone());
        }
    }

    fn operation(&mut self, instruction: &Instruction, half: &Half) {
        self.fire(Rewrite::RetypeOperation);
        let operands = instruction.operands.iter().zip(&half.operands);
        let operands = operands
            .map(|(&operand, base)| base.map_or(operand, |base| self.narrow(operand, base)))
            .collect();
        let root = instruction.result;
        let result =
            half.result.map_or(root, |base| self.declare_half(self.body.function.ty(root), base));
        self.cursor.instructions.push(Instruction {
            result,
            opcode: half.step.0,
            operands,
            ..instruction.clone()
        });
        if let Some(base) = half.result {
            self.widen(root, result, base, false);
        }
    }

    fn load(&mut self, result: Value, place: &Place, base: Base) {
        let ty = self.cursor.function.ty(result);
        let loaded = if self.is_lowered(place) && ty.bits == 32 {
            self.declare_half(ty, base)
        } else {
            result
        };
        self.cursor
            .instructions
            .push(Instruction::with_effect(loaded, Effect::Load(place.clone())));
        if loaded != result {
            self.widen(result, loaded, base, true);
        }
    }

    /// Loads into a new value.
    fn read(&mut self, place: &Place, base: Base, ty: Type) -> Value {
        let result = self.cursor.function.declare_as(ty, Some(base));
        self.load(result, place, base);
        result
    }

    /// `shape` is the place's, at 32 bits.
    fn assign(&mut self, place: &Place, argument: &Argument, shape: &Shape) {
        let source = match (argument, shape.leaf()) {
            (&Argument::Value(value), Some((base, Type { bits: 32, .. })))
                if self.is_lowered(place) =>
            {
                self.fire(Rewrite::NarrowStore);
                Argument::Value(self.narrow(value, base))
            }
            (Argument::Place(source), leaf)
                if self.is_lowered(source) != self.is_lowered(place) =>
            {
                if leaf.is_some() || self.ledger.insists(guards::SPLIT_ARRAYS, true) {
                    if leaf.is_none() {
                        self.fire(Rewrite::SplitCopy);
                    }
                    for (path, base, ty) in shape.leaves() {
                        let read = self.read(&source.join(&path), base, ty);
                        let element = Argument::Value(Operand::Value(read));
                        self.assign(&place.join(&path), &element, &Shape::Vector(base, ty));
                    }
                    return;
                }
                argument.clone()
            }
            _ => {
                if argument.place().is_some() {
                    self.fire(Rewrite::CopyLowered);
                }
                argument.clone()
            }
        };
        self.cursor.perform(Effect::Store(place.clone(), source));
    }

    /// A 32-bit stand-in for a lowered place.
    fn temporary(&mut self, place: &Place) -> Place {
        let shape = self.body.locate(place).shape.clone();
        self.cursor
            .function
            .add_variable(Variable::new(Storage::Local, Precision::Highp, shape))
            .into()
    }

    fn call(
        &mut self,
        value: Value,
        callee: &std::sync::Arc<str>,
        arguments: &[Argument],
        result: Option<&Place>,
    ) {
        let (body, mut outgoing) = (self.body, Vec::new());
        let passed =
            body.callee(callee).function.formals().zip(arguments).map(|((_, formal), argument)| {
                let Some(place) = argument.place() else {
                    return argument.clone();
                };
                let is_reduced_target =
                    formal.storage.copies_out() && body.locate(place).precision.is_reduced();
                if let Some((base, ty)) = formal.shape.leaf().filter(|_| is_reduced_target)
                    && !self.ledger.insists(guards::NO_LVALUE, true)
                {
                    return Argument::Value(Operand::Value(self.read(place, base, ty)));
                }
                if !self.is_lowered(place) {
                    return argument.clone();
                }
                self.fire(Rewrite::PassTemporary);
                let temporary = self.temporary(place);
                if self.ledger.insists(guards::COPY_IN, formal.storage.copies_in()) {
                    self.assign(&temporary, argument, &formal.shape);
                }
                if self.ledger.insists(guards::COPY_OUT, formal.storage.copies_out()) {
                    outgoing.push((place, temporary.clone()));
                }
                Argument::Place(temporary)
            });
        let arguments = passed.collect();
        if !self.ledger.insists(guards::COPY_OUT_ORDER, outgoing.len() > 1) {
            outgoing.reverse();
        }
        let result = result.map(|place| {
            if !self.is_lowered(place) {
                return place.clone();
            }
            self.fire(Rewrite::ReceiveTemporary);
            let temporary = self.temporary(place);
            outgoing.push((place, temporary.clone()));
            temporary
        });
        let call = Effect::Call { callee: callee.clone(), arguments, result };
        self.cursor.instructions.push(Instruction::with_effect(value, call));
        for (place, temporary) in outgoing {
            let mut target = place.clone();
            target.indices_mut().for_each(|index| self.after_call(index));
            self.assign(&target, &Argument::Place(temporary), body.locate(place).shape);
        }
    }

    /// An index keeps the value that it had before the call.
    fn after_call(&mut self, index: &mut Operand) {
        let definition = self
            .body
            .function
            .instructions()
            .find(|instruction| Operand::Value(instruction.result) == *index);
        if let Some(Effect::Load(place)) =
            definition.and_then(|instruction| instruction.effect.as_deref())
            && let Some((base, ty)) = self.body.locate(place).shape.leaf()
            && !self.ledger.insists(guards::INDEX_ONCE, true)
        {
            *index = Operand::Value(self.read(place, base, ty));
        }
    }
}
