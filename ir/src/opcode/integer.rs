//! Integer arithmetic.

use super::table::{THREE_WORDS, Table};
use crate::term::Term;

const SIGNED: &str = "int int -> int";
const UNSIGNED: &str = "uint uint -> uint";
const WORDS: &str = "uint32 uint32 -> uint32";

pub(super) fn define(table: &mut Table) {
    additions(table);
    products(table);
    dot_products(table);
    quotients(table);
}

fn additions(table: &mut Table) {
    table.scalar("ineg", "int -> int", |[a]| -a).unconverted();
    table.scalar("iabs", "int -> int", |[a]| a.iabs()).unconverted();
    table
        .scalar("isign", "int -> int", |[a]| {
            a.like(1).unless(a.is_negative(), !0).unless(a.equals(0), 0)
        })
        .unconverted();
    table.scalar("iadd", SIGNED, |[a, b]| a + b).commutes();
    table.scalar("iadd3", "int int int -> int", |[a, b, c]| a + b + c).commutes();
    table.scalar("isub", SIGNED, |[a, b]| a - b);
    table.scalar("imin", SIGNED, |[a, b]| a.imin(b)).commutes();
    table.scalar("imax", SIGNED, |[a, b]| a.imax(b)).commutes();
    table.scalar("umin", UNSIGNED, |[a, b]| a.umin(b)).commutes();
    table.scalar("umax", UNSIGNED, |[a, b]| a.umax(b)).commutes();

    table.scalar("iadd_sat", SIGNED, |[a, b]| saturate(a + b, a, !(a ^ b))).commutes();
    table.scalar("isub_sat", SIGNED, |[a, b]| saturate(a - b, a, a ^ b));
    table.scalar("uadd_sat", UNSIGNED, |[a, b]| add_saturating(a, b)).commutes();
    table.scalar("usub_sat", UNSIGNED, |[a, b]| (a - b).unless(a.below(b), 0));
    table.scalar("uadd_carry", UNSIGNED, |[a, b]| (a + b).below(a).resize(a.bits())).commutes();
    table.scalar("usub_borrow", UNSIGNED, |[a, b]| a.below(b).resize(a.bits()));
    table.scalar("uabs_isub", "int int -> uint", |[a, b]| a.less(b).select(b - a, a - b));
    table.scalar("uabs_usub", UNSIGNED, |[a, b]| distance(a, b));

    table.scalar("ihadd", SIGNED, |[a, b]| (a & b) + (a ^ b).shr_signed(1)).commutes();
    table.scalar("irhadd", SIGNED, |[a, b]| (a | b) - (a ^ b).shr_signed(1)).commutes();
    table.scalar("uhadd", UNSIGNED, |[a, b]| (a & b) + halve(a ^ b)).commutes();
    table.scalar("urhadd", UNSIGNED, |[a, b]| (a | b) - halve(a ^ b)).commutes();

    table.scalar("msad_4x8", THREE_WORDS, |[reference, source, sum]| {
        (0..4).fold(sum, |sum, i| {
            let reference = reference.piece(8, i);
            sum + distance(reference, source.piece(8, i)).unless(reference.equals(0), 0).resize(32)
        })
    });
}

/// Clamps a signed result that overflowed, which it can only do where `at_risk` has its top bit
/// set.
fn saturate<'g>(wrapped: Term<'g>, first: Term<'g>, at_risk: Term<'g>) -> Term<'g> {
    let limit = first.is_negative().select(first.sign_bit(), !first.sign_bit());
    wrapped.unless((at_risk & (first ^ wrapped)).is_negative(), limit)
}

pub(super) fn add_saturating<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    (a + b).unless((a + b).below(a), !0)
}

fn distance<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    a.below(b).select(b - a, a - b)
}

/// Unlike a shift, whose count wraps, this halves one bit too.
fn halve(a: Term) -> Term {
    if a.bits() == 1 { a.like(0) } else { a >> 1 }
}

fn products(table: &mut Table) {
    table.scalar("imul", SIGNED, |[a, b]| a * b).commutes();
    table.scalar("imad", "int int int -> int", |[a, b, c]| a * b + c).commutes();
    table.scalar("amul", SIGNED, |[a, b]| a * b).commutes().undefined_if(|[a, b]| {
        !mul_high_signed(a, b).equals((a * b).is_negative().resize_signed(a.bits()))
    });
    table.scalar("imul_high", SIGNED, |[a, b]| mul_high_signed(a, b)).commutes();
    table.scalar("umul_high", UNSIGNED, |[a, b]| a.mul_high(b)).commutes();
    table
        .scalar("imul_2x32_64", "int32 int32 -> int64", |[a, b]| {
            a.resize_signed(64) * b.resize_signed(64)
        })
        .commutes();
    table
        .scalar("umul_2x32_64", "uint32 uint32 -> uint64", |[a, b]| a.resize(64) * b.resize(64))
        .commutes();
    table.scalar("umul_low", WORDS, |[a, b]| (a & 0xffff) * (b & 0xffff)).commutes();
    table.scalar("umul_32x16", WORDS, |[a, b]| a * (b & 0xffff));

    let words = "int32 int32 -> int32";
    table.scalar("imul_32x16", words, |[a, b]| a * b.resize(16).resize_signed(32));
    table.scalar("imul24", words, |[a, b]| signed_24(a) * signed_24(b)).commutes();
    table.scalar("umul24", words, |[a, b]| unsigned_24(a) * unsigned_24(b)).commutes();
    table
        .scalar("umad24", THREE_WORDS, |[a, b, c]| unsigned_24(a) * unsigned_24(b) + c)
        .commutes()
        .unconverted();
    table
        .scalar("imul24_relaxed", words, |[a, b]| a * b)
        .commutes()
        .undefined_if(|[a, b]| !(signed_24(a).equals(a) & signed_24(b).equals(b)));
    table
        .scalar("umul24_relaxed", WORDS, |[a, b]| a * b)
        .commutes()
        .undefined_if(|[a, b]| (a | b).above(0xff_ffff));
    table
        .scalar("umad24_relaxed", THREE_WORDS, |[a, b, c]| a * b + c)
        .commutes()
        .undefined_if(|[a, b, _]| (a | b).above(0xff_ffff))
        .unconverted();
}

fn mul_high_signed<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    match a.bits() {
        1 => a.like(0),
        64 => a.mul_high(b) - (a.shr_signed(63) & b) - (b.shr_signed(63) & a),
        bits => (a.resize_signed(2 * bits) * b.resize_signed(2 * bits)).piece(bits, 1),
    }
}

pub(super) fn signed_24(a: Term) -> Term {
    (a << 8).shr_signed(8)
}

fn unsigned_24(a: Term) -> Term {
    a & 0xff_ffff
}

/// The sum, modulo 2^32, of the products of the pieces of two words.
#[derive(Clone, Copy)]
struct Dot {
    piece: u8,
    signed: [bool; 2],
}

impl Dot {
    fn products<'g>(self, words: [Term<'g>; 2]) -> impl Iterator<Item = Term<'g>> {
        (0..usize::from(32 / self.piece)).map(move |i| {
            let [a, b] = [0, 1].map(|side| match words[side].piece(self.piece, i) {
                piece if self.signed[side] => piece.resize_signed(32),
                piece => piece.resize(32),
            });
            a * b
        })
    }

    fn of<'g>(self, a: Term<'g>, b: Term<'g>) -> Term<'g> {
        self.products([a, b]).fold(a.like(0), |sum, product| sum + product)
    }

    fn add_saturating<'g>(self, [a, b, addend]: [Term<'g>; 3]) -> Term<'g> {
        let dot = self.of(a, b);
        if !self.signed[0] {
            return add_saturating(dot, addend);
        }
        // Only -2^15 * -2^15, twice, leaves the signed range. It gives +2^31, which wraps.
        let wrapped = dot.equals(dot.sign_bit()) & a.graph().boolean(self.piece == 16);
        let sum = dot + addend;
        saturate(sum, dot, !(dot ^ addend)).unless(wrapped, sum.umin(!sum.sign_bit()))
    }
}

fn dot_products(table: &mut Table) {
    for (name, piece, signed) in [
        ("sdot_4x8_iadd", 8, [true, true]),
        ("sudot_4x8_iadd", 8, [true, false]),
        ("udot_4x8_uadd", 8, [false, false]),
        ("sdot_2x16_iadd", 16, [true, true]),
        ("udot_2x16_uadd", 16, [false, false]),
    ] {
        let dot = Dot { piece, signed };
        let signature = if signed[0] { "uint32 uint32 int32 -> int32" } else { THREE_WORDS };
        let commutative = signed[0] == signed[1];
        table.scalar(name, signature, move |[a, b, c]| dot.of(a, b) + c).commutative = commutative;
        let saturating = table.scalar(&format!("{name}_sat"), signature, move |operands| {
            dot.add_saturating(operands)
        });
        saturating.commutative = commutative;
        if piece == 16 && !signed[0] {
            saturating.undefined_if(move |[a, b, _]| {
                a.graph().any(dot.products([a, b]).take(1).map(|first| dot.of(a, b).below(first)))
            });
        }
    }
}

fn quotients(table: &mut Table) {
    table.scalar("udiv", UNSIGNED, |[a, b]| a / b);
    table.scalar("umod", UNSIGNED, |[a, b]| a % b);
    table.scalar("idiv", SIGNED, |[a, b]| (a.iabs() / b.iabs()).negate_if((a ^ b).is_negative()));
    table.scalar("irem", SIGNED, |[a, b]| remainder(a, b));
    table.scalar("imod", SIGNED, |[a, b]| {
        let rest = remainder(a, b);
        rest.unless(!rest.equals(0) & (a ^ b).is_negative(), rest + b)
    });
    table
        .scalar("udiv_aligned_4", "uint -> uint", |[a]| a >> 2)
        .undefined_if(|[a]| !(a & 3).equals(0));
}

fn remainder<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    (a.iabs() % b.iabs()).negate_if(a.is_negative())
}
