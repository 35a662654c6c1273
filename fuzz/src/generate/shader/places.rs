//! Types, variables, and places within them.

use super::Writer;
use crate::oracle::Level;
use foldproof_ir::Base;
use foldproof_ir::program::{Operand, Type};
use foldproof_ir::shader::{
    Context, Image, Member, Narrowed, Place, Selector, Shape, Storage, Var, Variable,
};

const ANY_ELEMENT: Selector = Selector::Element(Operand::Constant { value: 0, bits: 32 });

/// The paths from a shape to its parts that fit another.
fn paths(from: &Shape, wanted: &Shape) -> Vec<Vec<Selector>> {
    let below = |selector, part| {
        paths(part, wanted).into_iter().map(move |path| [vec![selector], path].concat())
    };
    match from {
        _ if from.fits(wanted) => vec![Vec::new()],
        Shape::Array(element, _) => below(ANY_ELEMENT, element).collect(),
        Shape::Struct(members) => members
            .iter()
            .enumerate()
            .flat_map(|(i, m)| below(Selector::Member(i), &m.shape))
            .collect(),
        _ => Vec::new(),
    }
}

impl Writer<'_, '_, '_> {
    /// Something that can be assigned.
    pub(super) fn shape(&mut self) -> Shape {
        let column = Shape::Vector(Base::Float, Type { bits: 32, components: 2 });
        match self.dice.below(16) {
            0..6 => Shape::scalar(Base::Float),
            6..9 => Shape::scalar(Base::Int),
            9 | 10 => Shape::scalar(Base::Uint),
            11 => column,
            12 => Shape::scalar(Base::Bool),
            13 => Shape::Array(column.into(), 2),
            _ => {
                let part = self.shape();
                self.around(part)
            }
        }
    }

    /// An array or a struct that holds a shape, unless that is large already.
    fn around(&mut self, part: Shape) -> Shape {
        if part.scalars() > 4 {
            return part;
        } else if !self.dice.one_in(4) {
            return Shape::Array(part.into(), self.dice.pick(&[2, 2, 2, 3]));
        }
        let members = [("a", Shape::scalar(Base::Float)), ("b", part)];
        Shape::Struct(
            members
                .map(|(name, shape)| Member {
                    name: name.into(),
                    precision: self.precision(),
                    shape,
                })
                .into(),
        )
    }

    pub(super) fn level_of(&self, place: &Place) -> Level {
        let location = self.body().locate(place);
        let choice = Context::of_body(self.at.body).choice(Narrowed::Variable(place.variable));
        match self.body().variable(place.variable).storage {
            _ if *location.shape.innermost() == Shape::scalar(Base::Bool) => Level::Unqualified,
            Storage::Constant => Level::Unqualified,
            Storage::Temporary if self.mediump.contains(&choice) => Level::Medium,
            _ => location.precision.into(),
        }
    }

    /// Often one that was just used, so that arguments overlap. `height` is for its indices.
    pub(super) fn place(&mut self, shape: &Shape, is_written: bool, height: usize) -> Place {
        let body = self.shader.body(self.at.body);
        let is_usable = |id: Var| {
            let storage = body.variable(id).storage;
            storage != Storage::Temporary && (storage.is_writable() || !is_written)
        };
        let mut recent = self
            .at
            .places
            .iter()
            .rev()
            .filter(|place| is_usable(place.variable) && body.locate(place).shape.fits(shape));
        if let Some(place) = recent.next().filter(|_| self.dice.one_in(3)) {
            return place.clone();
        }
        let visible = (0..self.shader.globals.len())
            .map(Var::Global)
            .chain((0..body.function.variables.len()).map(Var::Own));
        let parts = |variable| {
            paths(&body.variable(variable).shape, shape)
                .into_iter()
                .map(move |path| Place { variable, path })
        };
        let known: Vec<_> = visible.filter(|&id| is_usable(id)).flat_map(parts).collect();
        let mut place = match known.get(self.dice.below(known.len() + 1)) {
            Some(place) => place.clone(),
            None => self.declare(shape, is_written),
        };
        place.indices_mut().for_each(|index| *index = self.index(height));
        self.at.places.push(place.clone());
        place
    }

    fn index(&mut self, height: usize) -> Operand {
        match height.checked_sub(1).filter(|_| !self.dice.one_in(3)) {
            Some(below) => {
                let height = self.dice.below(below.min(1) + 1);
                self.expression((Base::Int, Type::scalar(32)), height).operand
            }
            None => Operand::Constant { value: self.dice.below(2) as u64, bits: 32 },
        }
    }

    /// A new variable, and its part that has this shape.
    fn declare(&mut self, wanted: &Shape, is_written: bool) -> Place {
        use Storage::*;
        let (storage, shape) = match wanted {
            Shape::Sampler => (Uniform, Shape::Sampler),
            Shape::Image(_) => {
                let format = Image {
                    channel: self.dice.pick(&Image::CHANNELS),
                    bits: self.dice.pick(&[8, 10, 16, 32]),
                };
                (if is_written { Buffer } else { Uniform }, Shape::Image(format))
            }
            _ => {
                let shape =
                    if self.dice.one_in(3) { self.around(wanted.clone()) } else { wanted.clone() };
                let writable =
                    [Local, Local, Local, Local, Local, Private, Private, Output, Buffer, Shared];
                let read_only: &[_] = if is_written { &[] } else { &[Uniform, Constant, Constant] };
                (self.dice.pick(&[&writable[..], read_only].concat()), shape)
            }
        };
        let path = paths(&shape, wanted).pop().unwrap_or_default();
        Place { variable: self.add_variable(storage, shape, !is_written), path }
    }

    pub(super) fn add_variable(
        &mut self,
        storage: Storage,
        shape: Shape,
        needs_value: bool,
    ) -> Var {
        let mut variable = Variable::new(storage, self.precision(), shape);
        if needs_value || self.dice.one_in(4) {
            variable.initial = variable
                .shape
                .layout()
                .map(|(base, bits)| self.dice.constant(bits, base))
                .collect();
        }
        if storage.is_global() {
            self.shader.add_variable(variable)
        } else {
            self.function().add_variable(variable)
        }
    }
}
