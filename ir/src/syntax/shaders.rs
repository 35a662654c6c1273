//! The `.ssa` syntax of variables, places and calls.

use super::programs::{FunctionReader, fit};
use super::tokens::{Cursor, Token};
use super::types::{is_plain, precision, shape};
use super::{Error, suggest};
use crate::literal::Literal;
use crate::program::{Operand, Site};
use crate::shader::{Argument, Effect, Place, Role, Selector, Shape, Storage, Var, Variable};
use rustc_hash::FxHashMap;

/// The variables in scope, by name.
pub(super) type Declared<'t> = FxHashMap<&'t str, (Var, Shape)>;

fn storage(cursor: &Cursor) -> Option<Storage> {
    let named = Storage::KEYWORDS.into_iter().find(|(_, keyword)| *keyword == cursor.peek().text);
    named.map(|(storage, _)| storage).filter(|_| cursor.ahead(1).text != ":")
}

/// Its keyword may be misspelt.
pub(super) fn starts_declaration(cursor: &Cursor) -> bool {
    let declares =
        |count| cursor.ahead(count).text.starts_with('$') && cursor.ahead(count + 1).text == ":";
    storage(cursor).is_some() || (cursor.peek().is_word() && (declares(1) || declares(2)))
}

impl<'t> FunctionReader<'_, 't> {
    pub(super) fn variable(&mut self) -> Result<(), Error> {
        let first = self.cursor.peek().clone();
        let storage = storage(self.cursor).ok_or_else(|| {
            self.cursor.expected_among(
                "a kind of variable, such as `local` or `in`",
                Storage::KEYWORDS.map(|(_, keyword)| keyword),
            )
        })?;
        self.cursor.advance();
        let (precision, word) = (precision(self.cursor), self.cursor.peek().clone());
        let name = word.text.strip_prefix('$').filter(|name| is_plain(name));
        let name =
            name.ok_or_else(|| self.cursor.expected("a variable and its type, as in `$a:f32`"))?;
        self.cursor.advance();
        self.cursor.expect(":")?;
        let shape = shape(self.cursor, 0)?;
        let mut variable = Variable {
            name: Some(name.into()),
            ..Variable::new(storage, precision, shape.clone())
        };
        if self.cursor.eat("=") {
            let numbers = self.list(|reader| {
                let literal = Literal::parse(reader.cursor.peek().text)
                    .ok_or_else(|| reader.cursor.expected("a number"))?;
                Ok((literal, reader.cursor.advance()))
            })?;
            if numbers.len() != shape.scalars() {
                let message =
                    format!("this needs {} numbers, not {}", shape.scalars(), numbers.len());
                return Err(Error::new(&self.cursor.span_since(&first), message));
            }
            let values = numbers
                .iter()
                .zip(shape.layout())
                .map(|((literal, token), (_, bits))| fit(*literal, bits, token));
            variable.initial = values.collect::<Result<_, _>>()?;
        }
        if storage.is_global() && self.function.role != Role::Entry {
            return Err(first.error("globals belong to the entry function"));
        }
        let id = self.function.add_variable(variable);
        self.spans.insert(Site::Variable(id), self.cursor.span_since(&first));
        match self.variables.insert(name, (id, shape)) {
            Some(_) => Err(word.error(format!("${name} is declared twice"))),
            None => Ok(()),
        }
    }

    pub(super) fn place(&mut self) -> Result<Place, Error> {
        let word = self.cursor.peek().clone();
        let text =
            word.text.strip_prefix('$').ok_or_else(|| self.cursor.expected("a `$variable`"))?;
        self.cursor.advance();
        let end = |text: &str| text.find(['.', '[']).unwrap_or(text.len());
        let (name, mut rest) = text.split_at(end(text));
        let hint = || suggest(name, self.variables.keys().copied());
        let (variable, shape) = self
            .variables
            .get(name)
            .ok_or_else(|| word.error(format!("${name} is not declared{}", hint())))?;
        let (mut place, mut shape) = (Place::from(*variable), shape);
        while !rest.is_empty() {
            let element = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let member = rest.strip_prefix('.').map(|rest| rest.split_at(end(rest)));
            let step = match (shape, element, member) {
                (Shape::Array(inner, _), Some((index, after)), _) => {
                    Some((Selector::Element(self.index(index, &word)?), &**inner, after))
                }
                (Shape::Struct(members), _, Some((name, after))) => {
                    let index = members.iter().position(|member| *member.name == *name);
                    index.map(|index| (Selector::Member(index), &members[index].shape, after))
                }
                _ => None,
            };
            let selector;
            (selector, shape, rest) = step.ok_or_else(|| {
                word.error(format!("`{rest}` does not fit a place of type {shape}"))
            })?;
            place.path.push(selector);
        }
        Ok(place)
    }

    fn index(&self, text: &str, at: &Token) -> Result<Operand, Error> {
        match (text.strip_prefix('%'), Literal::parse(text)) {
            (Some(name), _) => self.named_operand(name, at),
            (_, Some(literal @ Literal::Int(_))) => {
                Ok(Operand::Constant { value: fit(literal, 32, at)?, bits: 32 })
            }
            _ => Err(at.error("an index is a `%value` or a whole number")),
        }
    }

    /// A number that states no size has 32 bits.
    fn argument(&mut self) -> Result<Argument, Error> {
        match self.cursor.peek().text.starts_with('$') {
            true => self.place().map(Argument::Place),
            false => self.operand()?.at_size(Some(32)).map(Argument::Value),
        }
    }

    /// A `store` or a `call`, from its keyword on.
    pub(super) fn statement(&mut self) -> Result<Effect, Error> {
        if self.cursor.advance().text == "store" {
            let place = self.place()?;
            self.cursor.expect(",")?;
            return Ok(Effect::Store(place, self.argument()?));
        }
        let result = self.cursor.peek().text.starts_with('$').then(|| self.place()).transpose()?;
        if result.is_some() {
            self.cursor.expect("=")?;
        }
        let callee = self.cursor.name("a function's name")?.into();
        self.cursor.expect("(")?;
        let mut arguments = Vec::new();
        while !self.cursor.eat(")") {
            arguments.push(self.argument()?);
            self.cursor.eat(",");
        }
        Ok(Effect::Call { callee, arguments, result })
    }
}
