//! What a program has before its variables become SSA values: typed variables with a declared
//! precision, loads and stores, and calls.
//!
//! The entry [`Function`] holds the globals and the functions that it calls. A [`Body`] is any one
//! of these functions, seen together with the entry.

mod body;
mod check;
mod effect;
mod half;
mod interface;
mod print;
mod shape;
mod variable;

pub use body::{Body, Index, Location};
pub use effect::{Argument, Effect, Place, Selector};
pub use half::{Choice, Context, Half, Narrowed, Witness, narrowing, widening};
pub(crate) use print::{VariableNames, qualifier, typed};
pub use shape::{Image, Member, Shape};
pub use variable::{Precision, Storage, Var, Variable};

use crate::{Features, Function, Mode};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// What a function is to its program.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Role {
    /// Where a run starts.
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
    pub(crate) const CALLEES: [Role; 3] = [Role::Subroutine, Role::Builtin, Role::Intrinsic];

    pub(crate) fn keyword(self) -> &'static str {
        ["function", "subroutine", "builtin", "intrinsic"][self as usize]
    }
}

impl Function {
    /// The entry for 0, and then its callees in order.
    ///
    /// # Panics
    /// If the entry has no such body.
    pub fn body(&self, index: usize) -> Body<'_> {
        Body {
            entry: self,
            function: index.checked_sub(1).map_or(self, |i| &self.callees[i]),
            index,
        }
    }

    /// The function of [`Function::body`].
    pub fn body_mut(&mut self, index: usize) -> &mut Function {
        if index == 0 { self } else { &mut self.callees[index - 1] }
    }

    /// The entry, then its callees.
    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> {
        (0..=self.callees.len()).map(|index| self.body(index))
    }

    /// The number of instructions and phis, with those of the callees.
    pub fn total_size(&self) -> usize {
        self.bodies().map(|body| body.function.size()).sum()
    }

    /// `None` unless this is the entry, and has a callee of that name.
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

    /// The position of a callee's `result` among its variables, if it has one.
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

    /// Its own loads, stores and calls, in the order of [`Function::instructions`].
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.instructions().filter_map(|instruction| instruction.effect.as_deref())
    }

    /// The callee of each call.
    pub fn called(&self) -> impl Iterator<Item = &Arc<str>> {
        self.effects().filter_map(|effect| match effect {
            Effect::Call { callee, .. } => Some(callee),
            _ => None,
        })
    }

    /// Every place that its own effects name.
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let effects =
            self.instructions_mut().filter_map(|instruction| instruction.effect.as_deref_mut());
        effects.flat_map(Effect::places_mut)
    }
}
