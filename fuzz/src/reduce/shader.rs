//! The steps that shrink calls, stores and variables.

use super::Reducer;
use super::runs::{Defined, Runs};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::shader::{
    Body, Effect, Member, Place, Precision, Role, Selector, Shape, Storage, Var, Variable,
};
use foldproof_opt::inline::inline_calls;
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// A variable, and the body that declares it.
type Declared = (usize, Var);

/// Ends the name of a built-in whose body is no longer the library's.
const REDUCED: &str = ".reduced";

/// A built-in is left whole until it is renamed, so that its name never misleads.
fn is_editable(function: &Function) -> bool {
    matches!(function.role, Role::Entry | Role::Subroutine) || function.name.ends_with(REDUCED)
}

pub fn editable(shader: &Function) -> impl Iterator<Item = Body<'_>> {
    shader.bodies().filter(|body| is_editable(body.function))
}

fn variables(shader: &Function) -> Vec<Declared> {
    editable(shader).flat_map(|body| body.declared().map(move |id| (body.index, id))).collect()
}

pub fn for_variables(shader: &mut Function, mut change: impl FnMut(&mut Variable)) {
    variables(shader).into_iter().for_each(|declared| change(variable_mut(shader, declared)));
}

/// The stores and calls.
fn statements(case: &Case) -> Vec<Defined> {
    let of_bodies = editable(&case.function).flat_map(|body| {
        let writes = body.function.instructions().filter(|instruction| instruction.writes());
        writes.map(move |instruction| (body.index, instruction.result))
    });
    of_bodies.collect()
}

fn rename(shader: &mut Function, old: &str, new: &str) {
    for body in 0..=shader.callees.len() {
        let function = shader.body_mut(body);
        if body > 0 && function.name == old {
            function.name = new.into();
        }
        for instruction in function.instructions_mut() {
            if let Some(Effect::Call { callee, .. }) = instruction.effect.as_deref_mut()
                && **callee == *old
            {
                *callee = new.into();
            }
        }
    }
}

fn variable_mut(shader: &mut Function, (body, id): Declared) -> &mut Variable {
    match id {
        Var::Own(index) => &mut shader.body_mut(body).variables[index],
        Var::Global(index) => &mut shader.globals[index],
    }
}

/// Visits each place that could be of a variable: those of its function or, for a global, of all.
fn for_places_near(shader: &mut Function, (body, id): Declared, mut visit: impl FnMut(&mut Place)) {
    let bodies = if let Var::Own(_) = id { body..=body } else { 0..=shader.callees.len() };
    bodies.for_each(|body| shader.body_mut(body).places_mut().for_each(&mut visit));
}

pub fn remove_unused_variables(shader: &mut Function) {
    for declared @ (body, id) in variables(shader).into_iter().rev() {
        let mut is_used = shader.body(body).variable(id).storage.is_in_signature();
        for_places_near(shader, declared, |place| is_used |= place.variable == id);
        if is_used {
            continue;
        }
        for_places_near(shader, declared, |place| match (&mut place.variable, id) {
            (Var::Own(other), Var::Own(gone)) | (Var::Global(other), Var::Global(gone)) => {
                *other -= usize::from(*other > gone)
            }
            _ => {}
        });
        match id {
            Var::Own(index) => shader.body_mut(body).variables.remove(index),
            Var::Global(index) => shader.globals.remove(index),
        };
    }
}

/// How much there is to a shader's variables.
pub fn bulk(shader: &Function) -> usize {
    let declared = variables(shader).into_iter().map(|(body, id)| shader.body(body).variable(id));
    let weights = declared.flat_map(|variable| {
        let leaves = variable.shape.leaves().into_iter().map(|(path, ..)| 1 + path.len());
        leaves.chain([usize::from(variable.storage.is_in_signature())])
    });
    weights.sum()
}

fn with_one_element(shape: &Shape) -> Shape {
    match shape {
        Shape::Array(element, _) => Shape::Array(with_one_element(element).into(), 1),
        Shape::Struct(members) => Shape::Struct(
            members
                .iter()
                .map(|m| Member { shape: with_one_element(&m.shape), ..m.clone() })
                .collect(),
        ),
        leaf => leaf.clone(),
    }
}

impl Reducer<'_> {
    pub(super) fn delete_statements(&mut self) -> bool {
        self.in_chunks(statements, |reducer, chunk| {
            let doomed: FxHashSet<_> = chunk.iter().collect();
            reducer.restructure(|case| {
                for body in 0..=case.function.callees.len() {
                    for block in &mut case.function.body_mut(body).blocks {
                        block.instructions.retain(|it| !doomed.contains(&(body, it.result)));
                    }
                }
            })
        })
    }

    pub(super) fn inline_calls(&mut self) -> bool {
        self.on_each(statements, |reducer, (body, value)| {
            reducer.restructure(|case| {
                let callees = case.function.callees.clone();
                let pick = |call, name: &str| {
                    callees.iter().find(|callee| call == value && callee.name == name)
                };
                inline_calls(case.function.body_mut(body), pick);
            })
        })
    }

    /// Shrinks the built-ins that are left, under new names.
    pub(super) fn built_ins(&mut self) -> bool {
        let whole = self.best.function.callees.iter().filter(|callee| !is_editable(callee));
        let names = whole.map(|callee| callee.name.clone()).collect_vec();
        let shrunk = names.iter().filter(|name| {
            let before = self.best.clone();
            if !self.attempt(|case| rename(&mut case.function, name, &format!("{name}{REDUCED}"))) {
                return false;
            }
            self.structure();
            let is_smaller = self.best.function.total_size() < before.function.total_size();
            if !is_smaller {
                (self.runs, self.best) = (Runs::of(&before), before);
            }
            is_smaller
        });
        shrunk.count() > 0
    }

    pub(super) fn variables(&mut self) -> bool {
        let mut progress = self.restructure(|case| {
            for declared in variables(&case.function) {
                let variable = variable_mut(&mut case.function, declared);
                variable.shape = with_one_element(&variable.shape);
                variable.initial.truncate(variable.shape.scalars());
            }
        });
        // Each success may renumber the rest.
        while variables(&self.best.function).into_iter().any(|id| self.peel(id) || self.unbind(id))
        {
            progress = true;
        }
        progress
    }

    /// Makes an array or struct just one of its parts.
    fn peel(&mut self, declared @ (body, id): Declared) -> bool {
        let parts = self.best.function.body(body).variable(id).shape.leaves().into_iter();
        let parts = parts.filter_map(|(path, ..)| path.first().copied()).dedup().collect_vec();
        parts.into_iter().any(|selector| {
            let location = self.best.function.body(body).locate(&Place::from(id).join(&[selector]));
            let (shape, precision, offset) =
                (location.shape.clone(), location.precision, location.offset);
            self.restructure(|case| {
                let variable = variable_mut(&mut case.function, declared);
                variable.initial =
                    variable.initial.iter().copied().skip(offset).take(shape.scalars()).collect();
                (variable.shape, variable.precision) = (shape, precision);
                for_places_near(&mut case.function, declared, |place| {
                    let is_within = |first: &Selector| {
                        matches!(first, Selector::Element(_)) || *first == selector
                    };
                    if place.variable == id && place.path.first().is_some_and(is_within) {
                        place.path.remove(0);
                    }
                });
            })
        })
    }

    /// Makes a subroutine's parameter or result a local.
    fn unbind(&mut self, declared @ (body, id): Declared) -> bool {
        let body = self.best.function.body(body);
        let position = body.function.formals().position(|(index, _)| Var::Own(index) == id);
        let (name, is_bound) =
            (body.function.name.clone(), body.variable(id).storage.is_in_signature());
        is_bound
            && body.function.role == Role::Subroutine
            && self.restructure(|case| {
                variable_mut(&mut case.function, declared).storage = Storage::Local;
                for body in 0..=case.function.callees.len() {
                    for instruction in case.function.body_mut(body).instructions_mut() {
                        match (instruction.effect.as_deref_mut(), position) {
                            (Some(Effect::Call { callee, .. }), _) if **callee != name => {}
                            (Some(Effect::Call { arguments, .. }), Some(position)) => {
                                drop(arguments.remove(position))
                            }
                            (Some(Effect::Call { result, .. }), None) => *result = None,
                            _ => {}
                        }
                    }
                }
            })
    }

    pub(super) fn declarations(&mut self) -> bool {
        let mut progress = false;
        for declared in variables(&self.best.function) {
            progress |=
                self.attempt(|case| variable_mut(&mut case.function, declared).initial.clear());
            progress |= self.attempt(|case| {
                variable_mut(&mut case.function, declared).precision = Precision::Highp
            });
        }
        for parameter in self.best.function.parameters.clone() {
            progress |= self.attempt(|case| {
                case.function.values[parameter.index()].precision = Precision::Highp
            });
        }
        progress
    }
}
