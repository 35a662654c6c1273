//! The `.ssa` syntax of variables, places and calls.

use super::programs::{FunctionReader, fit};
use super::tokens::{Cursor, Token};
use super::{Error, suggest};
use crate::bits::Sizes;
use crate::literal::Literal;
use crate::program::{MAX_COMPONENTS, Operand, Site, Type};
use crate::shader::{
    Argument, Effect, Image, Member, Place, Precision, Selector, Shape, Storage, Var, Variable,
};
use crate::{Base, Format};
use rustc_hash::FxHashMap;

/// How deeply arrays and structs nest.
const MAX_NESTING: usize = 16;

/// The variables in scope, by name.
pub(super) type Declared<'t> = FxHashMap<&'t str, (Var, Shape)>;

/// A type such as `32`, `16x2` or `f32x4`, and its kind if it has a letter.
pub(super) fn parse_type(text: &str) -> Option<(Option<Base>, Type)> {
    let kinds = [('f', Base::Float), ('i', Base::Int), ('u', Base::Uint)];
    let lettered =
        kinds.into_iter().find_map(|(letter, kind)| Some((Some(kind), text.strip_prefix(letter)?)));
    let (kind, text) = lettered.unwrap_or((None, text));
    let (bits, components) = text.split_once('x').unwrap_or((text, "1"));
    let ty = Type { bits: bits.parse().ok()?, components: components.parse().ok()? };
    let has_size = match kind {
        Some(Base::Float) => Format::of(ty.bits).is_some(),
        _ => Sizes::ALL.contains(ty.bits) && (kind.is_none() || ty.bits > 1),
    };
    (has_size && (1..=MAX_COMPONENTS).contains(&ty.components)).then_some((kind, ty))
}

pub(super) fn precision(cursor: &mut Cursor) -> Precision {
    let is_name = cursor.ahead(1).text == ":";
    Precision::ALL
        .into_iter()
        .find(|precision| !is_name && cursor.eat(precision.keyword()))
        .unwrap_or_default()
}

pub(super) fn storage(cursor: &Cursor) -> Option<Storage> {
    let named = Storage::KEYWORDS.into_iter().find(|(_, keyword)| *keyword == cursor.peek().text);
    named.map(|(storage, _)| storage).filter(|_| cursor.ahead(1).text != ":")
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains(['.', '[', ']', '%', '$'])
}

fn unnested(text: &str) -> Option<Shape> {
    let image = |format: &str| {
        let (channel, bits) = format.split_at(format.find(|c: char| c.is_ascii_digit())?);
        let channel = Image::CHANNELS.into_iter().find(|&known| known == channel)?;
        Some(Shape::Image(Image {
            channel,
            bits: bits.parse().ok().filter(|bits| (1..=64).contains(bits))?,
        }))
    };
    let matrix = |size: &str| {
        let (columns, rows) = size.split_once('x').unwrap_or((size, size));
        let [columns, rows] =
            [columns, rows].map(|count| count.parse().ok().filter(|n: &u8| (2..=4).contains(n)));
        Some(Shape::Array(
            Shape::Vector(Base::Float, Type { bits: 32, components: rows? }).into(),
            columns?.into(),
        ))
    };
    let vector = |(kind, ty): (Option<Base>, Type)| {
        Some(Shape::Vector(kind.or((ty.bits == 1).then_some(Base::Bool))?, ty))
    };
    (text == "sampler")
        .then_some(Shape::Sampler)
        .or_else(|| image(text.strip_prefix("image-")?))
        .or_else(|| matrix(text.strip_prefix("mat")?))
        .or_else(|| vector(parse_type(text)?))
}

fn shape(cursor: &mut Cursor, depth: usize) -> Result<Shape, Error> {
    let first = cursor.peek().clone();
    let too_deep = || first.error(format!("a type may nest {MAX_NESTING} deep"));
    let (inner, lengths) = if depth > MAX_NESTING {
        return Err(too_deep());
    } else if cursor.eat("{") {
        let mut members: Vec<Member> = Vec::new();
        while members.is_empty() || !cursor.eat("}") {
            let (precision, name) = (precision(cursor), cursor.word("a member's name")?);
            if !is_plain(name.text) || members.iter().any(|member| *member.name == *name.text) {
                return Err(name.error("a member needs a plain name of its own"));
            }
            cursor.expect(":")?;
            members.push(Member {
                name: name.text.into(),
                precision,
                shape: shape(cursor, depth + 1)?,
            });
            cursor.eat(",");
        }
        (
            Some(Shape::Struct(members.into())),
            if cursor.peek().text.starts_with('[') { cursor.advance().text } else { "" },
        )
    } else {
        let text = cursor.word("a type")?.text;
        let (name, lengths) = text.split_at(text.find('[').unwrap_or(text.len()));
        (unnested(name), lengths)
    };
    let lengths: Vec<_> = lengths.split_inclusive(']').collect();
    if depth + lengths.len() > MAX_NESTING {
        return Err(too_deep());
    }
    let nest = |element: Shape, length: &&str| {
        let length = length
            .strip_prefix('[')?
            .strip_suffix(']')?
            .parse()
            .ok()
            .filter(|&length| length > 0)?;
        Some(Shape::Array(element.into(), length))
    };
    inner.and_then(|inner| lengths.iter().rev().try_fold(inner, nest)).ok_or_else(|| {
        let examples =
            "`f32`, `i32x2`, `1`, `mat3`, `u32[4]`, `{a:f32, b:i32}`, `sampler` or `image-unorm8`";
        Error::new(&cursor.span_since(&first), format!("expected a type, such as {examples}"))
    })
}

impl<'t> FunctionReader<'_, 't> {
    pub(super) fn variable(&mut self) -> Result<(), Error> {
        let first = self.cursor.peek().clone();
        let storage = storage(self.cursor)
            .ok_or_else(|| self.cursor.expected("`in`, `out`, `inout` or `result`"))?;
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
        if storage.is_global() && self.function.role != crate::shader::Role::Entry {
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
        result.iter().try_for_each(|_| self.cursor.expect("="))?;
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
