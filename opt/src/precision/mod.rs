//! The precision pass, after Mesa's GLSL compiler: what is declared mediump runs, and is stored, in
//! 16 bits.
//!
//! [`trees`] and [`calls`] decide what to lower, this module inlines the built-ins that are
//! lowered, and [`emit`] writes the result. The decisions are reported as a [`Witness`].

mod calls;
mod emit;
mod guards;
mod trees;

use crate::inline::inline_calls;
use crate::{Guard, Ledger, Liberties, Pass};
use foldproof_interp::Evaluator;
use foldproof_ir::program::{Block, Value};
use foldproof_ir::shader::{
    Body, Context, Narrowed, Precision, Role, Shape, Storage, Var, Witness,
};
use foldproof_ir::{Base, Features, Function};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Puts what is declared mediump at 16 bits, and gives a [witness](Pass::witness) of that.
#[derive(Default)]
pub struct PrecisionLowering {
    evaluator: Evaluator,
    witness: Witness,
}

crate::ledger::rewrites! {
    RetypeOperation "E1 retype an operation",
    NarrowRead "E2 narrow a read",
    NarrowLiteral "E3 narrow a literal",
    WidenRoot "E4 widen a root",
    LeaveBareRead "E5 leave a bare read",
    LowerSeparateTree "E6 lower an index or argument",
    LowerTemporary "E7 lower a temporary",
    ImageLoad "B1 image load",
    UserFunction "B2 user function",
    SizeQuery "B3 size query",
    Sampling "B4 sampling",
    HighpInputs "B5 highp inputs",
    HighpBothWays "B6 highp both ways",
    Packing "B7 packing",
    Atomic "B8 atomic",
    SmallResult "B9 small result",
    FirstArgument "B10 first argument",
    FirstTwoArguments "B11 first two arguments",
    OtherBuiltIn "B12 other built-in",
    RetypeVariable "V1 retype a variable",
    NarrowFirstValue "V2 narrow a first value",
    NarrowStore "V3 narrow a store",
    CopyLowered "V4 copy between lowered variables",
    SplitCopy "V5 split a converting copy",
    ReadWithoutNarrow "V6 read without a narrow",
    WidenRead "V7 widen a read",
    WidenReturn "V8 widen a return",
    PassTemporary "V9 pass through a temporary",
    ReceiveTemporary "V10 receive in a temporary",
    LeaveConstantArray "V11 leave a constant array",
}

impl Pass for PrecisionLowering {
    fn rewrites(&self) -> Vec<String> {
        REWRITES.iter().copied().map(String::from).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn liberties(&self) -> Liberties {
        Liberties::NONE
    }

    fn witness(&self) -> Option<&Witness> {
        Some(&self.witness)
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        self.witness.clear();
        let is_typed = function.values.iter().any(|value| value.kind.is_some());
        let is_shader = is_typed || function.effects().next().is_some();
        if !is_shader
            || !ledger.allows(guards::ES_ONLY, !function.features.contains(Features::DESKTOP))
        {
            return false;
        }
        let source = &function.clone();
        let mut planner = Planner { clones: FxHashMap::default(), ledger };
        let plan = |body: Body| match body.function.role {
            Role::Entry | Role::Subroutine => planner.plan(body),
            Role::Builtin | Role::Intrinsic => {
                Plan { function: body.function.clone(), ..Plan::default() }
            }
        };
        let mut plans: Vec<_> = source.bodies().map(plan).collect();
        for (body, plan) in plans.iter().enumerate() {
            let in_body = |(calls, narrowed): &(Vec<Value>, _)| {
                Context { body, calls: calls[..].into() }.choice(*narrowed)
            };
            self.witness.extend(plan.choices.iter().map(in_body));
        }
        for (body, clone) in planner.clones {
            let is_edited = !clone.operations.is_empty();
            if is_edited && !ledger.insists(guards::CLONE_BODY, true) {
                plans[body] =
                    Plan { variables: FxHashSet::default(), ..Rc::unwrap_or_clone(clone) };
            }
        }

        let globals = plans[0]
            .variables
            .iter()
            .copied()
            .filter(|variable| matches!(variable, Var::Global(_)));
        let globals: FxHashSet<_> = globals.collect();
        let mut bodies = plans.iter().enumerate().map(|(index, plan)| {
            let body = Body { entry: source, function: &plan.function, index };
            emit::lower(body, plan, &globals, &mut self.evaluator, ledger)
        });
        let entry = bodies.next().expect("there is an entry");
        *function = Function { callees: bodies.collect(), ..entry };
        let changed = function != source;
        if changed {
            function.remove_uncalled(|role| role != Role::Subroutine);
        }
        changed
    }
}

/// What is to be lowered in one function.
#[derive(Clone, Default)]
struct Plan {
    /// With the built-ins that are lowered inlined, but still at 32 bits.
    function: Function,
    /// Of that function.
    operations: FxHashSet<Value>,
    variables: FxHashSet<Var>,
    /// The same, as the source knows them: each after the calls that lead to it.
    choices: Vec<(Vec<Value>, Narrowed)>,
}

struct Planner<'p> {
    /// The lowered form of each built-in that needs one, by its body's index.
    clones: FxHashMap<usize, Rc<Plan>>,
    ledger: &'p mut Ledger,
}

/// Whether the target has 16-bit numbers of a kind.
fn is_enabled(base: Base, features: Features) -> bool {
    !features.contains(if base == Base::Float { Features::NO_FLOAT16 } else { Features::NO_INT16 })
}

impl Planner<'_> {
    fn plan(&mut self, body: Body) -> Plan {
        let decided = trees::decide(body, self.ledger);
        let is_reduced = |&id: &Var| match body.variable(id).storage {
            Storage::Temporary => decided.temporaries.contains(&id),
            Storage::Constant => true,
            _ => body.variable(id).precision.is_reduced(),
        };
        let variables =
            body.declared().filter(is_reduced).filter(|&id| self.is_retyped(body, id).is_some());
        let variables: FxHashSet<_> = variables.collect();
        let operations = decided.operations;
        let own = operations.iter().copied().map(Narrowed::Operation);
        let own = own.chain(variables.iter().copied().map(Narrowed::Variable));
        let choices = own.map(|narrowed| (Vec::new(), narrowed)).collect();
        let mut plan = Plan { function: body.function.clone(), operations, variables, choices };
        plan.operations.extend(decided.rounded_reads);

        let clones = decided
            .calls
            .iter()
            .filter_map(|call| Some((call.value, self.lowered(body.callee(call.callee), call)?)));
        let clones: FxHashMap<_, _> = clones.collect();
        for at in inline_calls(&mut plan.function, |call, _| Some(&clones.get(&call)?.function)) {
            let clone = &clones[&at.call];
            plan.operations.extend(clone.operations.iter().map(|&value| at.value(value)));
            plan.variables.extend(clone.variables.iter().map(|&variable| at.variable(variable)));
            let within =
                |(calls, narrowed): &(Vec<_>, _)| ([&[at.call], &calls[..]].concat(), *narrowed);
            plan.choices.extend(clone.choices.iter().map(within));
        }
        // What a clone's qualifiers allow has been decided, and the source has no such variables.
        let inlined = &mut plan.function.variables[body.function.variables.len()..];
        inlined.iter_mut().for_each(|variable| variable.precision = Precision::Highp);
        plan
    }

    /// The clone that a mediump call of a built-in is replaced by.
    fn lowered(&mut self, callee: Body, call: &trees::Call) -> Option<Rc<Plan>> {
        let is_intrinsic = callee.function.role == Role::Intrinsic;
        self.ledger.require(guards::NO_INTRINSIC_INLINE, !is_intrinsic)?;
        self.ledger.require(guards::CONSTANT_ARGUMENT, !calls::takes_constant(callee.function))?;
        if !self.clones.contains_key(&callee.index) {
            let mut clone = callee.function.clone();
            if is_intrinsic {
                clone.blocks = vec![Block::default()];
            }
            for variable in &mut clone.variables {
                if variable.storage == Storage::Result
                    || (call.lowers_parameters && variable.storage.is_formal())
                {
                    variable.precision = Precision::Mediump;
                }
            }
            let plan = self.plan(Body { function: &clone, ..callee });
            self.clones.insert(callee.index, Rc::new(plan));
        }
        self.clones.get(&callee.index).cloned()
    }

    /// For a variable that 16 bits are enough for.
    fn is_retyped(&mut self, body: Body, id: Var) -> Option<()> {
        let (variable, features) = (body.variable(id), body.entry.features);
        let base = match variable.shape.innermost() {
            Shape::Vector(base, ty) if ty.bits == 32 => *base,
            Shape::Struct(_) => {
                self.ledger.require(guards::NO_STRUCT, false).map(|()| Base::Float)?
            }
            _ => return None,
        };
        if !self.ledger.allows(guards::HAS_VARIABLE, variable.storage != Storage::Constant) {
            self.ledger.fire(Rewrite::LeaveConstantArray as usize);
            return None;
        }
        // Once a built-in is inlined, its parameters are locals.
        let is_signature =
            variable.storage.is_in_signature() && body.function.role == Role::Subroutine;
        self.ledger
            .require(guards::LOCAL_ONLY, !variable.storage.is_interface() && !is_signature)?;
        self.ledger.require(guards::TYPE_ENABLED, is_enabled(base, features))?;
        let keeps_constants = features.contains(Features::NO_CONSTANTS16);
        self.ledger
            .require(guards::CONSTANTS_OPTION, variable.initial.is_empty() || !keeps_constants)
    }
}
