//! Conversions between sizes, and between floats, integers and booleans.

use super::compare::{one_if, truth};
use super::{Definition, Flushing, Meaning, Table};
use crate::Format;
use crate::bits::Sizes;
use crate::term::{Direction, Rounding, Term};

type Conversion = for<'g> fn(Term<'g>, u8) -> Term<'g>;

/// Name, operand, result, and meaning at a result size.
const FAMILIES: [(&str, &str, &str, Conversion); 10] = [
    ("i2i", "int", "int", |a, bits| a.resize_signed(bits)),
    ("u2u", "uint", "uint", |a, bits| a.resize(bits)),
    ("f2f", "float", "float", |a, bits| a.convert(bits, Rounding::NearestEven)),
    ("i2f", "int", "float", |a, bits| a.to_float(bits, true)),
    ("u2f", "uint", "float", |a, bits| a.to_float(bits, false)),
    ("f2i", "float", "int", |a, bits| a.to_int(bits, true)),
    ("f2u", "float", "uint", |a, bits| a.to_int(bits, false)),
    ("b2f", "bool", "float", |a, bits| one_if(truth(a), bits)),
    ("b2i", "bool", "int", |a, bits| truth(a).resize(bits)),
    ("b2b", "bool", "bool", |a, bits| truth(a).resize_signed(bits)),
];

pub(super) fn define(table: &mut Table) {
    for (name, from, to, convert) in FAMILIES {
        let sizes = match to {
            "float" => Sizes::FLOAT,
            "bool" => Sizes::BOOL,
            _ => Sizes::ALL,
        };
        if to != "bool" {
            let family = table.declare(name, &format!("{from} -> {to}"), Meaning::Unsized);
            limit_range(family, 64);
        }
        for bits in sizes.iter() {
            let family = table.find(name).filter(|_| bits > 1);
            let (name, signature) = (format!("{name}{bits}"), format!("{from} -> {to}{bits}"));
            let member = table.scalar(&name, &signature, move |[a]| convert(a, bits));
            member.is_conversion = to != "bool";
            limit_range(member, bits).family = family;
        }
        if from != "bool" && name != "u2u" {
            let unnarrowed = table.find(&format!("{name}32"));
            let (name, signature) = (format!("{name}mp"), format!("{from}32 -> {to}16"));
            let medium = table.scalar(&name, &signature, move |[a]| convert(a, 16));
            medium.is_conversion = true;
            limit_range(medium, 16).unnarrowed = unnarrowed;
        }
    }

    for (suffix, rounding) in [("rtne", Rounding::NearestEven), ("rtz", Rounding::TowardZero)] {
        for (kind, from) in [("f", "float"), ("i", "int"), ("u", "uint")] {
            let name = format!("{kind}2f16_{suffix}");
            let signature = format!("{from} -> float16");
            let narrowing = table.scalar(&name, &signature, move |[a]| match from {
                "float" => a.convert(16, rounding),
                _ => a.to_float(16, from == "int").rounded(rounding),
            });
            narrowing.always_rounds(rounding).is_conversion = true;
        }
    }
    table
        .scalar("fquantize2f16", "float -> float", |[a]| {
            let nearest = Rounding::NearestEven;
            let is_tiny = a.fabs().flt(Format::F16.decode(Format::F16.min_normal()));
            a.convert(16, nearest).convert(a.bits(), nearest).unless(is_tiny, a.fmul(0.0))
        })
        .always_rounds(Rounding::NearestEven)
        .flushes(Flushing::Never);

    table.scalar("bf2f", "uint16 -> float32", |[a]| a.resize(32) << 16);
    table.scalar("f2bf", "float32 -> uint16", |[a]| {
        let nearest_even = a + 0x7fff + ((a >> 16) & 1);
        nearest_even.unless(a.is_nan(), a | Format::F32.nan()).piece(16, 1)
    });
}

/// Makes a conversion from float to integer undefined where the result does not fit in `bits`.
fn limit_range(conversion: &mut Definition, bits: u8) -> &mut Definition {
    use super::Base::{Float, Int, Uint};
    let signed = match (conversion.inputs[0].base, conversion.output.base) {
        (Float, Int) => true,
        (Float, Uint) => false,
        _ => return conversion,
    };
    let end = 2f64.powi(i32::from(bits) - i32::from(signed));
    conversion.undefined_if(move |[a]| {
        // A half is compared as a single, which holds the ends of every range.
        let wide = a.convert(a.bits().max(32), Rounding::NearestEven);
        let too_low =
            if signed { wide.integral(Direction::TowardZero).flt(-end) } else { wide.flt(0.0) };
        too_low | !wide.flt(end)
    })
}
