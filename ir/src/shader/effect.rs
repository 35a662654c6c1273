//! The instructions that touch variables.

use super::Var;
use crate::program::Operand;
use std::sync::Arc;

/// What an instruction does in place of an opcode.
#[derive(Clone, PartialEq, Debug)]
pub enum Effect {
    /// Reads a scalar or a vector.
    Load(Place),
    /// Writes a value, or copies anything from another place.
    Store(Place, Argument),
    /// Copies the arguments in, and runs the callee. Then copies them out from left to right, and
    /// last the result. Indices are evaluated once, before all that.
    Call {
        /// The name of one of the entry's callees.
        callee: Arc<str>,
        /// One for each of its formals.
        arguments: Vec<Argument>,
        /// Where its result goes, unless that is dropped.
        result: Option<Place>,
    },
}

/// What is stored, or passed to a callee.
#[derive(Clone, PartialEq, Debug)]
pub enum Argument {
    /// A scalar or a vector.
    Value(Operand),
    /// Of any shape. Only this can be copied out to.
    Place(Place),
}

/// A variable, or part of one.
#[derive(Clone, PartialEq, Debug)]
pub struct Place {
    /// Where the path starts.
    pub variable: Var,
    /// Outermost first; empty for the whole variable.
    pub path: Vec<Selector>,
}

/// One step into a struct or an array.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Selector {
    /// By its position in the struct.
    Member(usize),
    /// By a 32-bit index, which is read as unsigned and clamped.
    Element(Operand),
}

impl From<Var> for Place {
    fn from(variable: Var) -> Place {
        Place { variable, path: Vec::new() }
    }
}

impl Place {
    /// The place further along this path.
    pub fn join(&self, path: &[Selector]) -> Place {
        Place { variable: self.variable, path: [&self.path, path].concat() }
    }

    /// The operands that pick elements, constants included.
    pub fn indices(&self) -> impl Iterator<Item = Operand> {
        self.path.iter().filter_map(|selector| match *selector {
            Selector::Element(index) => Some(index),
            Selector::Member(_) => None,
        })
    }

    /// In the order of [`Place::indices`].
    pub fn indices_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.path.iter_mut().filter_map(|selector| match selector {
            Selector::Element(index) => Some(index),
            Selector::Member(_) => None,
        })
    }
}

impl Argument {
    /// `None` for a place.
    pub fn value(&self) -> Option<Operand> {
        if let Argument::Value(operand) = *self { Some(operand) } else { None }
    }

    /// `None` for a value.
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

    /// That of [`Effect::parts`], then those among the arguments.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let (place, arguments) = self.parts();
        place.into_iter().chain(arguments.iter().filter_map(Argument::place))
    }

    /// In the order of [`Effect::places`].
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

    /// In the order of [`Effect::operands`].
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
