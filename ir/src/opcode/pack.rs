//! Building vectors, and packing them into words.

use super::{Meaning, Table};
use crate::bits::mask;
use crate::term::{Direction, Rounding, Term};

pub(super) const VECTOR_WIDTHS: [usize; 6] = [2, 3, 4, 5, 8, 16];

pub(super) fn define(table: &mut Table) {
    table.declare("mov", "uint -> uint", Meaning::Gather);
    table.declare(super::EFFECT, "-> uint", Meaning::Unsized);
    for n in VECTOR_WIDTHS {
        let signature = format!("{}-> uint[{n}]", "uint[1] ".repeat(n));
        table.declare(&format!("vec{n}"), &signature, Meaning::Gather);
    }
    raw(table);
    halves(table);
    normalised(table);
}

/// The pieces side by side, the first at the bottom.
pub(super) fn join<'g>(pieces: &[Term<'g>]) -> Term<'g> {
    let piece_bits = pieces[0].bits();
    let bits = piece_bits * pieces.len() as u8;
    let placed =
        (0..).zip(pieces).map(|(i, piece)| piece.resize(bits) << (i * u64::from(piece_bits)));
    placed.fold(pieces[0].graph().constant(0, bits), |word, piece| word | piece)
}

pub(super) fn split(word: Term, piece_bits: u8) -> impl Iterator<Item = Term> {
    (0..usize::from(word.bits() / piece_bits)).map(move |i| word.piece(piece_bits, i))
}

fn join_mapped<'g>(values: &[Term<'g>], piece: impl Fn(Term<'g>) -> Term<'g>) -> Vec<Term<'g>> {
    vec![join(&values.iter().map(|&value| piece(value)).collect::<Vec<_>>())]
}

/// `pack_{name}` and `unpack_{name}`.
pub(super) fn raw_pair(table: &mut Table, name: &str, count: u8, piece: u8) {
    let vector = format!("uint{piece}[{count}]");
    let word = format!("uint{}[1]", count * piece);
    table.vector(&format!("pack_{name}"), &format!("{vector} -> {word}"), |v| vec![join(v)]);
    table.vector(&format!("unpack_{name}"), &format!("{word} -> {vector}"), move |v| {
        split(v[0], piece).collect()
    });
}

fn raw(table: &mut Table) {
    for (count, piece) in [(2, 16), (4, 8), (2, 32), (4, 16)] {
        let word = count * piece;
        let name = format!("{word}_{count}x{piece}");
        raw_pair(table, &name, count, piece);
        if (count, piece) != (4, 16) {
            let signature =
                format!("{}-> uint{word}", format!("uint{piece} ").repeat(count.into()));
            table.vector(&format!("pack_{name}_split"), &signature, |v| vec![join(v)]);
        }
        for (index, letter) in ["x", "y"].into_iter().enumerate().filter(|_| count == 2) {
            let name = format!("unpack_{name}_split_{letter}");
            let signature = format!("uint{word} -> uint{piece}");
            table.scalar(&name, &signature, move |[a]| a.piece(piece, index));
        }
    }

    table.scalar("pack_uvec2_to_uint", "uint32[2] -> uint32[1]", |[x, y]| x & 0xffff | y << 16);
    table.scalar("pack_uvec4_to_uint", "uint32[4] -> uint32[1]", |[x, y, z, w]| {
        x | y << 8 | z << 16 | w << 24
    });
    table.vector("pack_uint_2x16", "uint32[2] -> uint32[1]", |v| {
        join_mapped(v, |a| a.umin(0xffff).resize(16))
    });
    table.vector("pack_sint_2x16", "int32[2] -> int32[1]", |v| {
        join_mapped(v, |a| a.imin(0x7fff).imax(!0x7fff).resize(16))
    });
}

fn halves(table: &mut Table) {
    let two_scalars = "float32[1] float32[1] -> uint32[1]";
    for (name, signature) in
        [("pack_half_2x16", "float32[2] -> uint32[1]"), ("pack_half_2x16_split", two_scalars)]
    {
        table.vector(name, signature, |v| join_mapped(v, |a| a.convert(16, Rounding::NearestEven)));
    }
    table
        .vector("pack_half_2x16_rtz_split", two_scalars, |v| {
            join_mapped(v, |a| a.convert(16, Rounding::TowardZero))
        })
        .always_rounds(Rounding::TowardZero);

    table.vector("unpack_half_2x16", "uint32[1] -> float32[2]", |v| {
        split(v[0], 16).map(|half| half.convert(32, Rounding::NearestEven)).collect()
    });
    for (index, letter) in ["x", "y"].into_iter().enumerate() {
        table.scalar(
            &format!("unpack_half_2x16_split_{letter}"),
            "uint32 -> float32",
            move |[a]| a.piece(16, index).convert(32, Rounding::NearestEven),
        );
    }
}

fn normalised(table: &mut Table) {
    for (count, piece, operand) in [(2, 16, "float"), (4, 8, "float32")] {
        for (kind, signed) in [("unorm", false), ("snorm", true)] {
            let name = format!("pack_{kind}_{count}x{piece}");
            let steps = mask(piece - u8::from(signed)) as f64;
            let least = if signed { -1.0 } else { 0.0 };
            table.vector(&name, &format!("{operand}[{count}] -> uint32[1]"), move |v| {
                join_mapped(v, |a| {
                    let scaled =
                        a.convert(32, Rounding::NearestEven).fmax(least).fmin(1.0).fmul(steps);
                    scaled.integral(Direction::NearestEven).to_int(32, true).resize(piece)
                })
            });
            table.vector(
                &format!("un{name}"),
                &format!("uint32[1] -> float32[{count}]"),
                move |v| {
                    let scaled = split(v[0], piece).map(|a| a.to_float(32, signed).fdiv(steps));
                    scaled.map(|a| if signed { a.fmax(least) } else { a }).collect()
                },
            );
        }
    }
}
