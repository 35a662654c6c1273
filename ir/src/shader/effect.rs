//! The instructions that touch variables.

use super::Var;
use crate::program::Operand;
use std::sync::Arc;

#[derive(Clone, PartialEq, Debug)]
pub enum Effect {
    /// Reads a scalar or a vector.
    Load(Place),
    /// Writes a value, or copies anything from another place.
    Store(Place, Argument),
    /// Copies the arguments in, and runs the callee. Then copies them out from left to right, and
    /// last the result. Indices are evaluated once, before all that.
    Call { callee: Arc<str>, arguments: Vec<Argument>, result: Option<Place> },
}

#[derive(Clone, PartialEq, Debug)]
pub enum Argument {
    Value(Operand),
    Place(Place),
}

/// A variable, or part of one.
#[derive(Clone, PartialEq, Debug)]
pub struct Place {
    pub variable: Var,
    pub path: Vec<Selector>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Selector {
    Member(usize),
    Element(Operand),
}

impl From<Var> for Place {
    fn from(variable: Var) -> Place {
        Place { variable, path: Vec::new() }
    }
}

impl Place {
    pub fn join(&self, path: &[Selector]) -> Place {
        Place { variable: self.variable, path: [&self.path, path].concat() }
    }

    pub fn indices(&self) -> impl Iterator<Item = Operand> {
        self.path.iter().filter_map(|selector| match *selector {
            Selector::Element(index) => Some(index),
            Selector::Member(_) => None,
        })
    }

    pub fn indices_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.path.iter_mut().filter_map(|selector| match selector {
            Selector::Element(index) => Some(index),
            Selector::Member(_) => None,
        })
    }
}

impl Argument {
    pub fn value(&self) -> Option<Operand> {
        if let Argument::Value(operand) = *self { Some(operand) } else { None }
    }

    pub fn place(&self) -> Option<&Place> {
        if let Argument::Place(place) = self { Some(place) } else { None }
    }
}

impl Effect {
    /// The place that it loads from, stores to or returns into, and its arguments.
    pub fn parts(&self) -> (Option<&Place>, &[Argument]) {
        match self {
            Effect::Load(place) => (Some(place), &[]),
            Effect::Store(place, argument) => (Some(place), std::slice::from_ref(argument)),
            Effect::Call { arguments, result, .. } => (result.as_ref(), arguments),
        }
    }

    fn parts_mut(&mut self) -> (Option<&mut Place>, &mut [Argument]) {
        match self {
            Effect::Load(place) => (Some(place), &mut []),
            Effect::Store(place, argument) => (Some(place), std::slice::from_mut(argument)),
            Effect::Call { arguments, result, .. } => (result.as_mut(), arguments),
        }
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let (place, arguments) = self.parts();
        place.into_iter().chain(arguments.iter().filter_map(Argument::place))
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let (place, arguments) = self.parts_mut();
        place.into_iter().chain(arguments.iter_mut().filter_map(|argument| match argument {
            Argument::Place(place) => Some(place),
            Argument::Value(_) => None,
        }))
    }

    /// Its indices and values, in the order in which they are written.
    pub fn operands(&self) -> Vec<Operand> {
        let (place, arguments) = self.parts();
        let mut operands: Vec<_> = place.into_iter().flat_map(Place::indices).collect();
        for argument in arguments {
            operands.extend(
                argument.place().into_iter().flat_map(Place::indices).chain(argument.value()),
            );
        }
        operands
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        let (place, arguments) = self.parts_mut();
        let mut operands: Vec<_> = place.into_iter().flat_map(Place::indices_mut).collect();
        for argument in arguments {
            match argument {
                Argument::Value(operand) => operands.push(operand),
                Argument::Place(place) => operands.extend(place.indices_mut()),
            }
        }
        operands
    }
}
