//! Resolves the variables, places and callees that one function names.

use super::{Place, Precision, Selector, Shape, Var, Variable};
use crate::Function;
use crate::program::Operand;
use smallvec::SmallVec;

/// A function together with the entry, which holds the globals and callees that it names.
#[derive(Clone, Copy)]
pub struct Body<'f> {
    /// The whole program.
    pub entry: &'f Function,
    /// The entry itself, or one of its callees.
    pub function: &'f Function,
    /// 0 for the entry, and then its callees in order.
    pub index: usize,
}

/// Where a place is, counting the scalars of its variable.
pub struct Location<'f> {
    /// Of what the path leads to.
    pub shape: &'f Shape,
    /// As declared on the variable or, within a struct, on the member.
    pub precision: Precision,
    /// With every index that is not a constant at 0.
    pub offset: usize,
    /// Those that are not constants, outermost first.
    pub indices: SmallVec<[Index; 2]>,
}

/// An index is read as unsigned, and clamped to its array.
#[derive(Clone, Copy)]
pub struct Index {
    /// A 32-bit scalar.
    pub operand: Operand,
    /// The array's length, less one.
    pub last: u64,
    /// The number of scalars in one element.
    pub stride: usize,
}

impl<'f> Body<'f> {
    /// The variables that the function declares.
    pub fn declared(self) -> impl Iterator<Item = Var> {
        let globals = (0..self.function.globals.len()).map(Var::Global);
        globals.chain((0..self.function.variables.len()).map(Var::Own))
    }

    /// `None` if there is no such variable.
    pub fn get(self, variable: Var) -> Option<&'f Variable> {
        match variable {
            Var::Own(index) => self.function.variables.get(index),
            Var::Global(index) => self.entry.globals.get(index),
        }
    }

    /// The declaration of an own or a global variable.
    ///
    /// # Panics
    /// If the function is malformed.
    pub fn variable(self, variable: Var) -> &'f Variable {
        self.get(variable).expect("a well-formed function declares its variables")
    }

    /// Follows a place's path.
    ///
    /// # Panics
    /// If the function is malformed.
    pub fn locate(self, place: &Place) -> Location<'f> {
        self.find(place).expect("a well-formed function's places exist")
    }

    /// The entry's callee of this name.
    ///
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
