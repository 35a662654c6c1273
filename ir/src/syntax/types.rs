//! The `.ssa` syntax of types and precisions.

use super::Error;
use super::tokens::Cursor;
use crate::bits::Sizes;
use crate::program::{MAX_COMPONENTS, Type};
use crate::shader::{Image, Member, Precision, Shape};
use crate::{Base, Format};

/// How deeply arrays and structs nest.
const MAX_NESTING: usize = 16;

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

/// Whether a name has none of the characters that spell a place.
pub(super) fn is_plain(name: &str) -> bool {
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

/// The members of a struct, from just after its `{`.
fn members(cursor: &mut Cursor, depth: usize) -> Result<Vec<Member>, Error> {
    let mut members: Vec<Member> = Vec::new();
    while members.is_empty() || !cursor.eat("}") {
        let precision = precision(cursor);
        let name = cursor.word("a member's name")?;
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
    Ok(members)
}

pub(super) fn shape(cursor: &mut Cursor, depth: usize) -> Result<Shape, Error> {
    let first = cursor.peek().clone();
    let too_deep = || first.error(format!("a type may nest {MAX_NESTING} deep"));
    if depth > MAX_NESTING {
        return Err(too_deep());
    }
    let (inner, lengths) = if cursor.eat("{") {
        let inner = Shape::Struct(members(cursor, depth)?.into());
        let lengths = if cursor.peek().text.starts_with('[') { cursor.advance().text } else { "" };
        (Some(inner), lengths)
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
