//! Variables and effects in `.ssa` syntax.

use super::{Argument, Body, Effect, Place, Precision, Selector, Shape, Var, Variable};
use crate::Base;
use crate::literal::Literal;
use crate::program::{Names, Operand, Type, complete};
use crate::spelling::quoted_unless_plain;
use itertools::Itertools;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

/// A type with the letter of its kind, if it has one: `f32x2`.
pub(crate) fn typed(kind: Option<Base>, ty: Type) -> String {
    match kind {
        Some(Base::Float) => format!("f{ty}"),
        Some(Base::Int) => format!("i{ty}"),
        Some(Base::Uint) => format!("u{ty}"),
        Some(Base::Bool) | None => ty.to_string(),
    }
}

/// What goes before a declaration: nothing for `highp`.
pub(crate) fn qualifier(precision: Precision) -> String {
    if precision.is_reduced() { format!("{} ", precision.keyword()) } else { String::new() }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.innermost() {
            &Shape::Vector(base, ty) => f.write_str(&typed(Some(base), ty))?,
            Shape::Image(image) => write!(f, "image-{}{}", image.channel, image.bits)?,
            Shape::Struct(members) => {
                let members = members
                    .iter()
                    .map(|m| format!("{}{}:{}", qualifier(m.precision), m.name, m.shape));
                write!(f, "{{{}}}", members.format(", "))?
            }
            Shape::Sampler | Shape::Array(..) => f.write_str("sampler")?,
        }
        let mut shape = self;
        while let Shape::Array(element, length) = shape {
            write!(f, "[{length}]")?;
            shape = element;
        }
        Ok(())
    }
}

pub(crate) struct VariableNames {
    globals: Vec<String>,
    own: Vec<String>,
}

impl VariableNames {
    pub fn of(body: Body) -> VariableNames {
        // A global has one name everywhere, so it must avoid those of every function.
        let all = body
            .entry
            .bodies()
            .flat_map(|body| &body.function.variables)
            .chain(&body.entry.globals);
        let taken = all.filter_map(|variable| variable.name.as_deref()).collect();
        let names = |list: &[Variable], prefix| {
            complete(list.iter().map(|variable| &variable.name), &taken, prefix)
        };
        let globals: Vec<String> = names(&body.entry.globals, "g");
        // An imported built-in's variable may be named like a global, which text cannot express.
        let is_free = |name: &Arc<str>| !globals.iter().any(|global| **global == **name);
        let own = body
            .function
            .variables
            .iter()
            .map(|own| own.name.clone().filter(is_free))
            .collect_vec();
        VariableNames { own: complete(own.iter(), &taken, "v"), globals }
    }
}

impl Names<'_> {
    /// With its `$`; `$?` if it is not declared.
    pub fn variable(&self, variable: Var) -> String {
        let name = match variable {
            Var::Own(index) => self.variables.own.get(index),
            Var::Global(index) => self.variables.globals.get(index),
        };
        format!("${}", name.map_or("?", String::as_str))
    }

    /// Storage, precision, name, shape and any first value.
    pub fn declaration(&self, id: Var) -> String {
        let Variable { storage, precision, shape, initial, .. } = self.body.variable(id);
        let numbers = initial
            .iter()
            .zip(shape.layout())
            .map(|(&value, (base, bits))| Literal::describing(value, bits, base));
        let initial =
            if initial.is_empty() { String::new() } else { format!(" = {}", numbers.format(", ")) };
        format!(
            "{} {}{}:{shape}{initial}",
            storage.keyword(),
            qualifier(*precision),
            self.variable(id)
        )
    }

    /// As in `$a.b[%i]`. A path that does not fit is printed too.
    pub fn place(&self, place: &Place) -> String {
        let selectors = place.path.iter().enumerate().map(|(depth, selector)| {
            let outer = Place { variable: place.variable, path: place.path[..depth].into() };
            match (*selector, self.body.find(&outer).map(|at| at.shape)) {
                (Selector::Element(index), _) => format!("[{}]", self.operand(index, Base::Uint)),
                (Selector::Member(index), Some(Shape::Struct(members)))
                    if index < members.len() =>
                {
                    format!(".{}", members[index].name)
                }
                (Selector::Member(index), _) => format!(".{index}"),
            }
        });
        format!("{}{}", self.variable(place.variable), selectors.format(""))
    }

    fn argument(&self, argument: &Argument, receiver: Option<&Shape>) -> String {
        let base = receiver.and_then(Shape::leaf).map_or(Base::Int, |(base, _)| base);
        match *argument {
            Argument::Place(ref place) => self.place(place),
            Argument::Value(operand @ Operand::Constant { bits: 32, .. }) => {
                self.operand(operand, base)
            }
            Argument::Value(operand) => self.sized_operand(operand, base),
        }
    }

    pub(crate) fn effect(&self, effect: &Effect) -> String {
        match effect {
            Effect::Load(place) => format!("load {}", self.place(place)),
            Effect::Store(place, argument) => {
                let receiver = self.body.find(place).map(|at| at.shape);
                format!("store {}, {}", self.place(place), self.argument(argument, receiver))
            }
            Effect::Call { callee, arguments, result } => {
                let mut formals = self
                    .body
                    .entry
                    .callee(callee)
                    .into_iter()
                    .flat_map(|body| body.function.formals());
                let arguments = arguments
                    .iter()
                    .map(|a| self.argument(a, formals.next().map(|(_, formal)| &formal.shape)));
                let result = result
                    .as_ref()
                    .map_or(String::new(), |place| format!("{} = ", self.place(place)));
                format!("call {result}{}({})", quoted_unless_plain(callee), arguments.format(", "))
            }
        }
    }
}
