//! The steps that shrink calls, stores and variables.

use super::Reducer;
use foldproof_ir::Function;
use foldproof_ir::program::Value;
use foldproof_ir::shader::{
    Effect, Member, Place, Precision, Role, Selector, Shape, Storage, Var, Variable,
};
use foldproof_opt::inline::inline_calls;
use itertools::Itertools;

/// A variable, and the body that declares it.
type Declared = (usize, Var);

/// A built-in is left whole, so that its name still says what it does.
pub fn is_users(function: &Function) -> bool {
    matches!(function.role, Role::Entry | Role::Subroutine)
}

fn variables(shader: &Function) -> Vec<Declared> {
    shader
        .bodies()
        .filter(|body| is_users(body.function))
        .flat_map(|body| body.declared().map(move |id| (body.index, id)))
        .collect()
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
    /// Deletes each store and call, or else inlines the call.
    pub(super) fn statements(&mut self) -> bool {
        let shader = &self.best.function;
        let writes = shader.bodies().filter(|body| is_users(body.function)).flat_map(|body| {
            let writes = body.function.instructions().filter(|instruction| instruction.writes());
            writes.map(move |instruction| {
                (body.function.name.clone(), body.index, instruction.result)
            })
        });
        let mut progress = false;
        for (name, index, value) in writes.collect_vec().into_iter().rev() {
            // A step may have removed this callee, or one before it.
            let body = if index == 0 {
                Some(0)
            } else {
                self.best.function.callee(&name).map(|body| body.index)
            };
            progress |=
                body.is_some_and(|body| self.delete(body, value) || self.inline(body, value));
        }
        progress
    }

    fn delete(&mut self, body: usize, value: Value) -> bool {
        self.restructure(|case| {
            let blocks = case.function.body_mut(body).blocks.iter_mut();
            blocks.for_each(|block| {
                block.instructions.retain(|instruction| instruction.result != value)
            });
        })
    }

    fn inline(&mut self, body: usize, value: Value) -> bool {
        let callees = self.best.function.callees.clone();
        self.restructure(|case| {
            let pick = |call, name: &str| {
                callees.iter().find(|callee| call == value && callee.name == name)
            };
            inline_calls(case.function.body_mut(body), pick);
        })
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

    pub(super) fn declarations(&mut self) {
        for declared in variables(&self.best.function) {
            self.attempt(|case| variable_mut(&mut case.function, declared).initial.clear());
            self.attempt(|case| {
                variable_mut(&mut case.function, declared).precision = Precision::Highp
            });
        }
        for parameter in self.best.function.parameters.clone() {
            self.attempt(|case| {
                case.function.values[parameter.index()].precision = Precision::Highp
            });
        }
    }
}
