//! Types and literals.

use super::tokens::Cursor;
use crate::lift::{Result, Unsupported, unsupported};
use foldproof_ir::Format;
use foldproof_ir::bits::Sizes;

const MAX_PARTS: usize = 1024;
pub const MAX_NESTING: usize = 16;

#[derive(Clone, PartialEq, Debug)]
pub enum Type {
    Scalar {
        bits: u8,
        is_float: bool,
    },
    Vector(Box<Type>, usize),
    /// A struct, an array or `void`.
    Aggregate(Vec<Type>),
    Pointer,
}

impl Type {
    pub fn starts(word: &str) -> bool {
        let is_integer = word.strip_prefix('i').is_some_and(|digits| digits.parse::<u32>().is_ok());
        let named = [
            "half", "bfloat", "float", "double", "fp128", "x86_fp80", "void", "ptr", "metadata",
            "<", "{", "[",
        ];
        is_integer || word.starts_with('%') || named.contains(&word)
    }

    pub fn parse(cursor: &mut Cursor) -> Result<Type> {
        Type::nested(cursor, 0)
    }

    fn nested(cursor: &mut Cursor, depth: usize) -> Result<Type> {
        let float = |bits| Type::Scalar { bits, is_float: true };
        let too_large = || unsupported(format!("a type of more than {MAX_PARTS} parts"));
        let mut ty = match cursor.next() {
            _ if depth > MAX_NESTING => return unsupported("a deeply nested type"),
            "half" => float(16),
            "float" => float(32),
            "double" => float(64),
            "void" => Type::Aggregate(Vec::new()),
            "ptr" => Type::Pointer,
            open @ ("<" | "[") => {
                let count: usize = cursor.number()?;
                cursor.expect("x")?;
                let (element, _) = (Type::nested(cursor, depth + 1)?, cursor.next());
                if count.saturating_mul(element.parts()) > MAX_PARTS {
                    return too_large();
                }
                if open == "<" {
                    Type::Vector(element.into(), count)
                } else {
                    Type::Aggregate(vec![element; count])
                }
            }
            "{" => {
                let (mut members, mut parts) = (Vec::new(), 0);
                while !cursor.eat("}") {
                    let member = Type::nested(cursor, depth + 1)?;
                    parts += member.parts();
                    members.push(member);
                    cursor.eat(",");
                    if parts > MAX_PARTS {
                        return too_large();
                    }
                }
                Type::Aggregate(members)
            }
            word => match word.strip_prefix('i').and_then(|digits| digits.parse().ok()) {
                Some(bits) if Sizes::ALL.iter().any(|size| size == bits) => {
                    Type::Scalar { bits, is_float: false }
                }
                _ => return unsupported(format!("the type `{word}`")),
            },
        };
        if cursor.eat("addrspace") {
            cursor.parenthesised();
        }
        while cursor.eat("*") {
            ty = Type::Pointer;
        }
        Ok(ty)
    }

    /// Itself and all that is in it.
    pub fn parts(&self) -> usize {
        1 + match self {
            Type::Vector(element, count) => count * element.parts(),
            Type::Aggregate(members) => members.iter().map(Type::parts).sum(),
            _ => 0,
        }
    }

    /// The size of each scalar in it, and whether that is a float.
    pub fn scalars(&self) -> Vec<(u8, bool)> {
        match self {
            &Type::Scalar { bits, is_float } => vec![(bits, is_float)],
            Type::Vector(element, count) => element.scalars().repeat(*count),
            Type::Aggregate(members) => members.iter().flat_map(Type::scalars).collect(),
            Type::Pointer => Vec::new(),
        }
    }

    /// Whether both surely have their scalars at the same places in memory. A part may be padded.
    pub fn is_laid_out_like(&self, other: &Type) -> bool {
        let flat_sizes = |ty: &Type| {
            let sizes: Vec<_> = ty.scalars().into_iter().map(|(bits, _)| bits).collect();
            let is_flat = ty.parts() <= 1 + sizes.len() && !sizes.contains(&1);
            is_flat.then_some(sizes)
        };
        self == other || flat_sizes(self).is_some_and(|own| Some(own) == flat_sizes(other))
    }

    /// The size of a scalar, or of a vector's elements.
    pub fn bits(&self) -> Result<u8> {
        match self {
            Type::Scalar { bits, .. } => Ok(*bits),
            Type::Vector(element, _) => element.bits(),
            Type::Pointer => unsupported("arithmetic on a pointer"),
            Type::Aggregate(_) => unsupported("arithmetic on a struct or an array"),
        }
    }

    /// A member of an aggregate, and how many scalars come before it.
    pub fn member(&self, index: usize) -> Result<(&Type, usize)> {
        match self {
            Type::Aggregate(members) if index < members.len() => Ok((
                &members[index],
                members[..index].iter().map(|member| member.scalars().len()).sum(),
            )),
            _ => unsupported("an index outside its aggregate"),
        }
    }
}

/// A float is written as a double, or as a half after `0xH`.
pub fn literal(word: &str, bits: u8, is_float: bool) -> Result<u64> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let value = match (Format::of(bits).filter(|_| is_float), word) {
        (None, "true") => Some(1),
        (None, "false") => Some(0),
        (None, _) => word.parse::<i128>().ok().map(|number| number as u64),
        (Some(format), _) => word.strip_prefix("0xH").and_then(hex).or_else(|| {
            let double =
                word.strip_prefix("0x").map_or_else(|| word.parse().ok().map(f64::to_bits), hex)?;
            Some(narrowed(double, format))
        }),
    };
    value.ok_or_else(|| Unsupported(format!("the operand `{word}`")))
}

fn narrowed(double: u64, format: Format) -> u64 {
    let (number, sign) =
        (f64::from_bits(double), if double >> 63 == 1 { format.sign() } else { 0 });
    let payload = (double << 12 >> 12) >> (52 - format.fraction_bits());
    sign | if number.is_nan() { format.infinity() | payload } else { format.encode(number) }
}

/// The reverse of [`literal`].
pub fn spelled(value: u64, bits: u8, is_float: bool) -> String {
    match (is_float, bits) {
        (false, 1) => (value == 1).to_string(),
        (false, _) => foldproof_ir::bits::signed(value, bits).to_string(),
        (true, 16) => format!("0xH{value:04X}"),
        (true, 32) if Format::F32.is_nan(value) => {
            format!("0x{:016X}", value >> 31 << 63 | 0x7ff << 52 | (value & 0x7f_ffff) << 29)
        }
        (true, 32) => format!("0x{:016X}", Format::F32.decode(value).to_bits()),
        (true, _) => format!("0x{value:016X}"),
    }
}
