//! What a program has before its variables become SSA values: typed variables with a declared
//! precision, loads and stores, and calls.
//!
//! The entry [`Function`] holds the globals and the functions that it calls. A [`Body`] is any one
//! of these functions, seen together with the entry.

mod check;
mod effect;
mod half;
mod library;
mod print;
mod variable;

pub use effect::{Argument, Effect, Place, Selector};
pub use half::{Choice, Context, Half, Narrowed, Witness, narrowing, widening};
pub use library::built_in;
pub(crate) use print::{VariableNames, typed};
pub use variable::{Image, Member, Precision, Shape, Storage, Var, Variable};

use crate::program::Operand;
use crate::{Features, Function, Mode};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Role {
    #[default]
    Entry,
    /// Written by the user.
    Subroutine,
    /// Its name up to any dot says which of GLSL's it is.
    Builtin,
    /// A built-in that only the hardware knows. Its body is a model, which no compiler could
    /// inline.
    Intrinsic,
}

impl Role {
    pub const CALLEES: [Role; 3] = [Role::Subroutine, Role::Builtin, Role::Intrinsic];

    pub fn keyword(self) -> &'static str {
        ["function", "subroutine", "builtin", "intrinsic"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Body<'f> {
    pub entry: &'f Function,
    pub function: &'f Function,
    /// 0 for the entry, and then its callees in order.
    pub index: usize,
}

/// Where a place is, counting the scalars of its variable.
pub struct Location<'f> {
    pub shape: &'f Shape,
    /// As declared on the variable or, within a struct, on the member.
    pub precision: Precision,
    /// With every index that is not a constant at 0.
    pub offset: usize,
    pub indices: SmallVec<[Index; 2]>,
}

/// An index is read as unsigned, and clamped to its array.
#[derive(Clone, Copy)]
pub struct Index {
    pub operand: Operand,
    pub last: u64,
    pub stride: usize,
}

impl Function {
    /// # Panics
    /// If the entry has no such body.
    pub fn body(&self, index: usize) -> Body<'_> {
        Body {
            entry: self,
            function: index.checked_sub(1).map_or(self, |i| &self.callees[i]),
            index,
        }
    }

    pub fn body_mut(&mut self, index: usize) -> &mut Function {
        if index == 0 { self } else { &mut self.callees[index - 1] }
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> {
        (0..=self.callees.len()).map(|index| self.body(index))
    }

    /// The number of instructions and phis, with those of the callees.
    pub fn total_size(&self) -> usize {
        self.bodies().map(|body| body.function.size()).sum()
    }

    pub fn callee(&self, name: &str) -> Option<Body<'_>> {
        Some(self.body(1 + self.callees.iter().position(|callee| callee.name == name)?))
    }

    /// The name of a built-in, without the suffix that tells its overloads apart.
    pub fn family_name(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The parameters of a callee, with their positions among its variables.
    pub fn formals(&self) -> impl Iterator<Item = (usize, &Variable)> {
        self.variables.iter().enumerate().filter(|(_, variable)| variable.storage.is_formal())
    }

    pub fn result_variable(&self) -> Option<usize> {
        self.variables.iter().position(|variable| variable.storage == Storage::Result)
    }

    /// Adds a variable, among the globals if its storage says so. Only the entry has those.
    pub fn add_variable(&mut self, variable: Variable) -> Var {
        let (list, id): (_, fn(usize) -> Var) = match variable.storage.is_global() {
            true => (&mut self.globals, Var::Global),
            false => (&mut self.variables, Var::Own),
        };
        list.push(variable);
        id(list.len() - 1)
    }

    /// Sets what an entry shares with its callees.
    pub fn set_environment(&mut self, mode: Mode, features: Features) {
        (self.mode, self.features) = (mode, features);
        self.callees.iter_mut().for_each(|callee| callee.set_environment(mode, features));
    }

    /// Adds each built-in that is called but not defined.
    pub fn import_built_ins(&mut self) {
        let mut next = 0;
        while next <= self.callees.len() {
            let called: Vec<_> = self.body(next).function.called().cloned().collect();
            for name in called {
                self.callees
                    .extend(built_in(&name).filter(|_| self.callee(&name).is_none()).cloned());
            }
            next += 1;
        }
        self.set_environment(self.mode, self.features);
    }

    /// Removes the callees of some roles that nothing calls.
    pub fn remove_uncalled(&mut self, may_go: impl Fn(Role) -> bool) {
        loop {
            let called: FxHashSet<_> =
                self.bodies().flat_map(|body| body.function.called().cloned()).collect();
            let count = self.callees.len();
            self.callees
                .retain(|callee| !may_go(callee.role) || called.contains(callee.name.as_str()));
            if self.callees.len() == count {
                return;
            }
        }
    }

    /// The globals whose last contents are results of a run, after the returned values.
    pub fn observed(&self) -> impl Iterator<Item = (usize, &Variable)> {
        let globals = self.globals.iter().enumerate();
        globals.filter(|(_, global)| global.storage.is_interface() && global.storage.is_writable())
    }

    /// What keeps another function from being run and judged in this one's place, if anything.
    pub fn interface_difference(&self, other: &Function) -> Option<String> {
        let parameters = |function: &Function| {
            function.parameters.iter().map(|&p| function.ty(p)).collect::<Vec<_>>()
        };
        let observed = |function: &Function| {
            function
                .observed()
                .map(|(_, global)| global.shape.layout().collect::<Vec<_>>())
                .collect::<Vec<_>>()
        };
        let mut names =
            self.observed().zip(other.observed()).map(|((_, a), (_, b))| (&a.name, &b.name));
        let is_elsewhere = |name: &Option<_>| {
            name.is_some() && other.observed().any(|(_, global)| global.name == *name)
        };
        if names.any(|(own, others)| own != others && is_elsewhere(own)) {
            return Some("the two functions declare their outputs in another order".into());
        }
        let differences = [
            (parameters(self) != parameters(other), "parameters"),
            (self.result_types() != other.result_types(), "results"),
            (observed(self) != observed(other), "outputs, buffers or shared variables"),
        ];
        let (_, what) = differences.into_iter().find(|(differ, _)| *differ)?;
        Some(format!("the two functions have {what} of other types"))
    }

    /// How many scalars a run gives.
    pub fn output_count(&self) -> usize {
        let returned = self.result_types().into_iter().map(|ty| usize::from(ty.components));
        returned.chain(self.observed().map(|(_, global)| global.shape.scalars())).sum()
    }

    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.instructions().filter_map(|instruction| instruction.effect.as_deref())
    }

    /// The callee of each call.
    pub fn called(&self) -> impl Iterator<Item = &std::sync::Arc<str>> {
        self.effects().filter_map(|effect| match effect {
            Effect::Call { callee, .. } => Some(callee),
            _ => None,
        })
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let effects =
            self.instructions_mut().filter_map(|instruction| instruction.effect.as_deref_mut());
        effects.flat_map(Effect::places_mut)
    }
}

impl<'f> Body<'f> {
    pub fn get(self, variable: Var) -> Option<&'f Variable> {
        match variable {
            Var::Own(index) => self.function.variables.get(index),
            Var::Global(index) => self.entry.globals.get(index),
        }
    }

    /// # Panics
    /// If the function is malformed.
    pub fn variable(self, variable: Var) -> &'f Variable {
        self.get(variable).expect("a well-formed function declares its variables")
    }

    /// # Panics
    /// If the function is malformed.
    pub fn locate(self, place: &Place) -> Location<'f> {
        self.find(place).expect("a well-formed function's places exist")
    }

    /// # Panics
    /// If the function is malformed.
    pub fn callee(self, name: &str) -> Body<'f> {
        self.entry.callee(name).expect("a well-formed function's callees exist")
    }

    /// `None` if the path does not fit the variable.
    pub fn find(self, place: &Place) -> Option<Location<'f>> {
        let Variable { shape, precision, .. } = self.get(place.variable)?;
        let mut at = Location { shape, precision: *precision, offset: 0, indices: SmallVec::new() };
        for &selector in &place.path {
            match (selector, at.shape) {
                (Selector::Member(index), Shape::Struct(members)) => {
                    let member = members.get(index)?;
                    at.offset +=
                        members[..index].iter().map(|member| member.shape.scalars()).sum::<usize>();
                    (at.shape, at.precision) = (&member.shape, member.precision);
                }
                (Selector::Element(operand), Shape::Array(element, length)) => {
                    let (last, stride) = (u64::from(*length) - 1, element.scalars());
                    match operand.constant() {
                        Some(index) => at.offset += index.min(last) as usize * stride,
                        None => at.indices.push(Index { operand, last, stride }),
                    }
                    at.shape = element;
                }
                _ => return None,
            }
        }
        Some(at)
    }
}
