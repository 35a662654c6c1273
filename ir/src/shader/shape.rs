//! The types of variables, and how they are laid out in scalars.

use super::{Precision, Selector};
use crate::Base;
use crate::program::{Operand, Type};
use std::sync::Arc;

/// The type of a variable, or of part of one.
#[derive(Clone, PartialEq, Debug)]
pub enum Shape {
    /// A scalar, or a vector of up to four components.
    Vector(Base, Type),
    /// Like an image, it holds one word, which stands for its contents.
    Sampler,
    /// Holds one word, whatever its format.
    Image(Image),
    /// A matrix is an array of its columns.
    Array(Arc<Shape>, u32),
    /// The members are stored in order, without gaps.
    Struct(Arc<[Member]>),
}

/// The first channel of an image's format.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Image {
    /// One of [`Image::CHANNELS`].
    pub channel: &'static str,
    /// The channel's width, from 1 to 64.
    pub bits: u8,
}

/// A field of a struct.
#[derive(Clone, PartialEq, Debug)]
pub struct Member {
    /// Unique within the struct.
    pub name: Arc<str>,
    /// Holds in place of the variable's.
    pub precision: Precision,
    /// May itself be an array or a struct.
    pub shape: Shape,
}

impl Image {
    /// The kinds of channel, as in `image-unorm8`.
    pub const CHANNELS: [&str; 5] = ["f", "i", "u", "unorm", "snorm"];

    /// Whether the channel is `unorm` or `snorm`.
    pub fn is_normalised(self) -> bool {
        self.channel.ends_with("norm")
    }
}

impl Shape {
    /// Of 32 bits, or 1 for a boolean.
    pub fn scalar(base: Base) -> Shape {
        Shape::Vector(base, Type::scalar(if base == Base::Bool { 1 } else { 32 }))
    }

    /// What one load of it gives, unless it is an array or a struct.
    pub fn leaf(&self) -> Option<(Base, Type)> {
        match *self {
            Shape::Vector(base, ty) => Some((base, ty)),
            Shape::Sampler | Shape::Image(_) => Some((Base::Uint, Type::scalar(32))),
            Shape::Array(..) | Shape::Struct(_) => None,
        }
    }

    /// What is left once every level of array is indexed.
    pub fn innermost(&self) -> &Shape {
        if let Shape::Array(element, _) = self { element.innermost() } else { self }
    }

    /// How many it holds in all, saturating.
    pub fn scalars(&self) -> usize {
        match self {
            Shape::Array(element, length) => element.scalars().saturating_mul(*length as usize),
            Shape::Struct(members) => {
                members.iter().fold(0, |sum, m| sum.saturating_add(m.shape.scalars()))
            }
            leaf => leaf.leaf().map_or(0, |(_, ty)| ty.components.into()),
        }
    }

    /// The path to each leaf, and what it holds, in the order of storage.
    pub fn leaves(&self) -> Vec<(Vec<Selector>, Base, Type)> {
        let below = |selector, shape: &Shape| {
            shape
                .leaves()
                .into_iter()
                .map(move |(path, base, ty)| ([vec![selector], path].concat(), base, ty))
        };
        match self {
            Shape::Array(element, length) => {
                let index = |value| Selector::Element(Operand::Constant { value, bits: 32 });
                (0..(*length).into()).flat_map(|value| below(index(value), element)).collect()
            }
            Shape::Struct(members) => members
                .iter()
                .enumerate()
                .flat_map(|(i, m)| below(Selector::Member(i), &m.shape))
                .collect(),
            leaf => leaf.leaf().map(|(base, ty)| (Vec::new(), base, ty)).into_iter().collect(),
        }
    }

    /// The kind and size of each scalar.
    pub fn layout(&self) -> impl Iterator<Item = (Base, u8)> + use<> {
        let leaves = self.leaves().into_iter();
        leaves.flat_map(|(_, base, ty)| std::iter::repeat_n((base, ty.bits), ty.components.into()))
    }

    /// The same shape, with its numbers of `from` bits at `to` bits.
    pub fn resized(&self, from: u8, to: u8) -> Shape {
        match self {
            &Shape::Vector(base, ty) if ty.bits == from => {
                Shape::Vector(base, Type { bits: to, ..ty })
            }
            Shape::Array(element, length) => {
                Shape::Array(element.resized(from, to).into(), *length)
            }
            Shape::Struct(members) => Shape::Struct(
                members
                    .iter()
                    .map(|m| Member { shape: m.shape.resized(from, to), ..m.clone() })
                    .collect(),
            ),
            other => other.clone(),
        }
    }

    /// Whether one can be assigned to the other. Precisions and image formats do not count.
    pub fn fits(&self, other: &Shape) -> bool {
        match (self, other) {
            (Shape::Image(_), Shape::Image(_)) => true,
            (Shape::Array(a, m), Shape::Array(b, n)) => m == n && a.fits(b),
            (Shape::Struct(a), Shape::Struct(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.shape.fits(&b.shape))
            }
            _ => self == other,
        }
    }
}
