//! What the language lets a compiler run or store at 16 bits, decided from the source alone.
//!
//! An operation has the highest precision among its operands. With no qualified operand it takes
//! its consumers', and in the end that of the variable or parameter it goes into. A boolean has no
//! precision and passes none on. This knows nothing of how the precision pass finds its trees, and
//! has its own table of built-ins.

use foldproof_ir::program::{Flow, Instruction, Operand};
use foldproof_ir::shader::{
    Argument, Body, Context, Effect, Narrowed, Place, Precision, Role, Selector, Shape, Storage,
    Var, Witness,
};
use foldproof_ir::{Base, Features, Function};
use rustc_hash::FxHashMap;

/// The operations and variables of a shader that a compiler may put at 16 bits.
#[derive(Default)]
pub struct Permit {
    /// All that is mediump.
    pub(crate) mediump: Witness,
    /// The part of it that has a 16-bit form in this dialect and on this target.
    pub allowed: Witness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Unqualified,
    Medium,
    High,
}

impl From<Precision> for Level {
    fn from(precision: Precision) -> Level {
        if precision.is_reduced() { Level::Medium } else { Level::High }
    }
}

const ALWAYS_HIGH: &str = "textureSize imageSize textureGatherOffsets floatBitsToInt floatBitsToUint \
    intBitsToFloat uintBitsToFloat bitfieldReverse frexp ldexp uaddCarry usubBorrow imulExtended \
    umulExtended unpackUnorm2x16 unpackSnorm2x16 packUnorm2x16 packSnorm2x16 packHalf2x16 \
    packUnorm4x8 packSnorm4x8";
const ALWAYS_MEDIUM: &str = "bitCount findLSB findMSB unpackHalf2x16 unpackUnorm4x8 unpackSnorm4x8";
const BY_FIRST_ARGUMENT: &str = "interpolateAtOffset interpolateAtSample bitfieldExtract";
const IMAGE_LOADS: &str = "imageLoad __intrinsic_image_load";
const DERIVATIVES: &str =
    "dFdx dFdy fwidth dFdxFine dFdyFine fwidthFine dFdxCoarse dFdyCoarse fwidthCoarse";

fn is_among(names: &str, callee: &Function) -> bool {
    names.split(' ').any(|name| name == callee.family_name())
}

/// What one call makes of its callee's result and parameters.
#[derive(Clone, Copy, Default)]
struct Signature {
    result_is_medium: bool,
    parameters_are_medium: bool,
}

impl Permit {
    /// Works it out for a well-formed shader and its callees.
    pub fn of(entry: &Function) -> Permit {
        let (mut permit, is_open) =
            (Permit::default(), !entry.features.contains(Features::DESKTOP));
        for body in entry
            .bodies()
            .filter(|body| matches!(body.function.role, Role::Entry | Role::Subroutine))
        {
            Judge::new(body, Signature::default()).record(
                &Context::of_body(body.index),
                is_open,
                &mut permit,
            );
        }
        permit
    }
}

struct Judge<'f> {
    body: Body<'f>,
    signature: Signature,
    /// Producers first.
    instructions: Vec<&'f Instruction>,
    /// Of each value by its operands, and of each temporary by what it is given.
    levels: Vec<Level>,
    temporaries: FxHashMap<Var, Level>,
}

impl<'f> Judge<'f> {
    fn new(body: Body<'f>, signature: Signature) -> Self {
        let function = body.function;
        let instructions =
            Flow::of(function).order.into_iter().flat_map(|id| &function.blocks[id].instructions);
        let levels = function.values.iter().map(|value| value.precision.into()).collect();
        let mut judge = Judge {
            body,
            signature,
            instructions: instructions.collect(),
            levels,
            temporaries: FxHashMap::default(),
        };
        while judge.refine() {}
        judge
    }

    /// Works out every level from the temporaries' present ones, and says whether those change.
    fn refine(&mut self) -> bool {
        let mut given: FxHashMap<Var, Level> = FxHashMap::default();
        let mut give = |place: &Place, level: Level| {
            given.entry(place.variable).and_modify(|old| *old = level.max(*old)).or_insert(level);
        };
        for &instruction in &self.instructions {
            self.levels[instruction.result.index()] = match instruction.effect.as_deref() {
                None => instruction
                    .operands
                    .iter()
                    .map(|&a| self.operand(a))
                    .max()
                    .unwrap_or(Level::High),
                Some(Effect::Load(place)) => self.place(place),
                Some(Effect::Store(place, argument)) => {
                    give(place, self.argument(argument));
                    continue;
                }
                Some(Effect::Call { callee, arguments, result }) => {
                    let callee = self.body.callee(callee).function;
                    let is_medium = self.call(callee, arguments).result_is_medium;
                    result.iter().for_each(|place| {
                        give(place, if is_medium { Level::Medium } else { Level::High })
                    });
                    let written = callee
                        .formals()
                        .zip(arguments)
                        .filter(|((_, formal), _)| formal.storage.copies_out());
                    written
                        .filter_map(|(_, argument)| argument.place())
                        .for_each(|place| give(place, Level::High));
                    continue;
                }
            };
        }
        given.retain(|&id, level| {
            *level == Level::Medium && self.body.variable(id).storage == Storage::Temporary
        });
        std::mem::replace(&mut self.temporaries, given).len() < self.temporaries.len()
    }

    fn operand(&self, operand: Operand) -> Level {
        let number = operand.value().filter(|&value| self.body.function.ty(value).bits > 1);
        number.map_or(Level::Unqualified, |value| self.levels[value.index()])
    }

    fn place(&self, place: &Place) -> Level {
        let (location, storage) =
            (self.body.locate(place), self.body.variable(place.variable).storage);
        let is_member = place.path.iter().any(|selector| matches!(selector, Selector::Member(_)));
        if storage == Storage::Constant
            || matches!(location.shape.innermost(), Shape::Vector(Base::Bool, _))
        {
            Level::Unqualified
        } else if storage == Storage::Temporary && !is_member {
            self.temporaries.get(&place.variable).copied().unwrap_or(Level::High)
        } else if (storage == Storage::Result && self.signature.result_is_medium)
            || (storage.is_formal() && self.signature.parameters_are_medium)
        {
            Level::Medium
        } else {
            location.precision.into()
        }
    }

    fn argument(&self, argument: &Argument) -> Level {
        match argument {
            Argument::Value(operand) => self.operand(*operand),
            Argument::Place(place) => self.place(place),
        }
    }

    fn call(&self, callee: &Function, arguments: &[Argument]) -> Signature {
        let first =
            arguments.first().and_then(Argument::place).map(|place| self.body.locate(place).shape);
        let by = |count| {
            arguments.iter().take(count).map(|a| self.argument(a)).max() == Some(Level::Medium)
        };
        let result_only =
            |result_is_medium| Signature { result_is_medium, parameters_are_medium: false };
        let both =
            |is_medium| Signature { result_is_medium: is_medium, parameters_are_medium: is_medium };
        let is_atomic = callee.name.starts_with("atomic") || callee.name.starts_with("imageAtomic");
        match first {
            _ if callee.role == Role::Subroutine => result_only(
                callee
                    .result_variable()
                    .is_some_and(|index| callee.variables[index].precision.is_reduced()),
            ),
            Some(Shape::Image(format)) if is_among(IMAGE_LOADS, callee) => {
                result_only(format.bits <= 10 || (format.bits <= 16 && !format.is_normalised()))
            }
            _ if is_atomic || is_among(ALWAYS_HIGH, callee) => both(false),
            Some(Shape::Sampler) => result_only(by(1)),
            _ if is_among(ALWAYS_MEDIUM, callee) => result_only(true),
            _ if is_among(BY_FIRST_ARGUMENT, callee) => both(by(1)),
            _ if callee.family_name() == "bitfieldInsert" => both(by(2)),
            _ => both(by(arguments.len())),
        }
    }

    /// `is_open` says whether anything here may be narrowed at all.
    fn record(&self, context: &Context, is_open: bool, permit: &mut Permit) {
        let (function, features) = (self.body.function, self.body.entry.features);
        let exists = |base| {
            !features.contains(if base == Base::Float {
                Features::NO_FLOAT16
            } else {
                Features::NO_INT16
            })
        };
        let add = |permit: &mut Permit, narrowed, has_half: bool| {
            permit.mediump.insert(context.choice(narrowed));
            permit.allowed.extend((is_open && has_half).then(|| context.choice(narrowed)));
        };
        for id in self.body.declared().filter(|&id| self.place(&id.into()) == Level::Medium) {
            let variable = self.body.variable(id);
            let is_number = match variable.shape.innermost() {
                Shape::Vector(base, ty) => ty.bits == 32 && exists(*base),
                _ => false,
            };
            let may_start =
                variable.initial.is_empty() || !features.contains(Features::NO_CONSTANTS16);
            add(permit, Narrowed::Variable(id), is_number && may_start);
        }

        // Each mediump consumer strikes off one use. Consumers come first.
        let mut other_uses = function.use_counts();
        for &instruction in self.instructions.iter().rev() {
            let value = instruction.result;
            let mut consumed: Vec<Operand> = Vec::new();
            match instruction.effect.as_deref() {
                None => {
                    let inherits = function.ty(value).bits > 1 && other_uses[value.index()] == 0;
                    let level = self.levels[value.index()];
                    if level == Level::Medium || (level == Level::Unqualified && inherits) {
                        let has_half =
                            function.half(instruction).is_some_and(|half| half.kinds().all(exists));
                        add(permit, Narrowed::Operation(value), has_half);
                        consumed.extend(&instruction.operands);
                    }
                }
                Some(Effect::Load(_)) => {}
                Some(Effect::Store(place, argument)) => {
                    consumed.extend(argument.value().filter(|_| self.place(place) == Level::Medium))
                }
                Some(Effect::Call { callee, arguments, .. }) => {
                    let callee = self.body.callee(callee);
                    let signature = self.call(callee.function, arguments);
                    let pairs = callee.function.formals().zip(arguments);
                    let medium = pairs.filter(|((_, formal), _)| {
                        signature.parameters_are_medium || formal.precision.is_reduced()
                    });
                    consumed.extend(medium.filter_map(|(_, argument)| argument.value()));
                    if callee.function.role == Role::Builtin {
                        let is_closed = is_among(DERIVATIVES, callee.function)
                            && features.contains(Features::NO_DERIVATIVES16);
                        Judge::new(callee, signature).record(
                            &context.within(value),
                            is_open && !is_closed,
                            permit,
                        );
                    }
                }
            }
            consumed
                .into_iter()
                .filter_map(Operand::value)
                .for_each(|read| other_uses[read.index()] -= 1);
        }
    }
}
