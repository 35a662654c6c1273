//! The steps that leave vectors with fewer components.

use super::runs::Defined;
use super::{Reducer, shader};
use foldproof_ir::case::Case;
use foldproof_ir::program::{Operand, Value};
use foldproof_ir::shader::{Member, Shape, Variable};
use foldproof_ir::{Function, Opcode};
use itertools::Itertools;

fn live_values(function: &Function) -> impl Iterator<Item = Value> {
    let defined = function.blocks.iter().flat_map(|block| block.definitions());
    function.parameters.iter().copied().chain(defined)
}

/// How many scalars a function's values and variables have in all.
pub fn components(function: &Function) -> usize {
    let values = live_values(function).map(|value| usize::from(function.ty(value).components));
    let variables = function.variables.iter().chain(&function.globals);
    values.chain(variables.map(|variable| variable.shape.scalars())).sum()
}

/// Each vector, and its width.
fn vectors(case: &Case) -> Vec<(Defined, u8)> {
    let of_bodies = shader::editable(&case.function).flat_map(|body| {
        let values = live_values(body.function);
        values.map(move |value| ((body.index, value), body.function.ty(value).components))
    });
    of_bodies.filter(|&(_, width)| width > 1).collect()
}

fn widths(case: &Case) -> Vec<u8> {
    let variables = shader::editable(&case.function).flat_map(|body| {
        body.declared().flat_map(move |variable| body.variable(variable).shape.leaves())
    });
    let widths = vectors(case).into_iter().map(|(_, width)| width);
    let widths = widths.chain(variables.map(|(_, _, ty)| ty.components));
    widths.filter(|&width| width > 1).sorted().dedup().collect()
}

/// Which components to keep: each alone, then a half, then all but one.
fn selections(width: u8) -> Vec<Vec<u8>> {
    let sizes = [1, width / 2, width - 1].into_iter().dedup();
    let sizes = sizes.filter(|&size| size == 1 || Opcode::vector(size).is_some());
    let windows = |size| (0..=width - size).map(move |start| (start..start + size).collect());
    sizes.flat_map(windows).collect()
}

impl Reducer<'_> {
    /// Narrows all that has one width together, since it is mostly connected; then each vector.
    pub(super) fn narrow_vectors(&mut self) -> bool {
        let together = self.on_each(widths, |reducer, width| {
            let all = vectors(&reducer.best).into_iter().filter(|&(_, other)| other == width);
            let all = all.map(|(value, _)| value).collect_vec();
            selections(width).iter().any(|kept| {
                reducer.restructure(|case| {
                    narrow(case, &all, kept);
                    shader::for_variables(&mut case.function, |it| {
                        narrow_variable(it, width, kept)
                    });
                })
            })
        });
        let alone = self.on_each(vectors, |reducer, (value, width)| {
            let mut selections = selections(width).into_iter();
            selections.any(|kept| reducer.restructure(|case| narrow(case, &[value], &kept)))
        });
        together || alone
    }
}

/// The result may be malformed, as when an opcode has a fixed width.
fn narrow(case: &mut Case, vectors: &[Defined], kept: &[u8]) {
    let function = &case.function;
    let stays = function.parameters.iter().flat_map(|&parameter| {
        let is_whole = !vectors.contains(&(0, parameter));
        (0..function.ty(parameter).components).map(move |index| is_whole || kept.contains(&index))
    });
    let stays = stays.collect_vec();
    for input in &mut case.inputs {
        *input = input.iter().zip(&stays).filter(|(_, stays)| **stays).map(|(&n, _)| n).collect();
    }
    for (body, values) in &vectors.iter().chunk_by(|(body, _)| body) {
        let values = values.map(|&(_, value)| value).collect_vec();
        narrow_values(case.function.body_mut(*body), &values, kept);
    }
}

fn narrow_values(function: &mut Function, values: &[Value], kept: &[u8]) {
    let before = function.clone();
    for value in values {
        function.values[value.index()].ty.components = kept.len() as u8;
    }
    for instruction in function.instructions_mut().filter(|it| values.contains(&it.result)) {
        if instruction.opcode.is_gather() && instruction.operands.len() > 1 {
            instruction.operands =
                kept.iter().map(|&index| instruction.operands[usize::from(index)]).collect();
            instruction.opcode = Opcode::vector(kept.len() as u8).unwrap_or(Opcode::mov());
        } else if let &[only] = kept {
            let slots = instruction.opcode.inputs.iter().zip(&mut instruction.operands);
            for (_, operand) in slots.filter(|(slot, _)| slot.components.is_none()) {
                *operand = before.component(*operand, only.into());
            }
        }
    }
    for operand in function.operands_mut() {
        if let Operand::Component(value, index) = *operand
            && values.contains(&value)
        {
            let position = kept.iter().position(|&kept| kept == index).unwrap_or(0) as u8;
            *operand = if kept.len() == 1 {
                Operand::Value(value)
            } else {
                Operand::Component(value, position)
            };
        }
    }
}

fn narrow_variable(variable: &mut Variable, width: u8, kept: &[u8]) {
    let stays = variable.shape.leaves().into_iter().flat_map(|(_, _, ty)| {
        (0..ty.components).map(move |index| ty.components != width || kept.contains(&index))
    });
    let initial = variable.initial.iter().zip(stays).filter(|(_, stays)| *stays);
    variable.initial = initial.map(|(&number, _)| number).collect();
    variable.shape = narrowed(&variable.shape, width, kept.len() as u8);
}

fn narrowed(shape: &Shape, from: u8, to: u8) -> Shape {
    match shape {
        &Shape::Vector(base, mut ty) if ty.components == from => {
            ty.components = to;
            Shape::Vector(base, ty)
        }
        Shape::Array(element, length) => Shape::Array(narrowed(element, from, to).into(), *length),
        Shape::Struct(members) => {
            let narrow =
                |old: &Member| Member { shape: narrowed(&old.shape, from, to), ..old.clone() };
            Shape::Struct(members.iter().map(narrow).collect())
        }
        other => other.clone(),
    }
}
