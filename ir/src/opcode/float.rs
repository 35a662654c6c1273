//! Float arithmetic. A compound opcode means its expansion here, each step rounded and flushed.

use super::{Flushing, Table};
use crate::Format;
use crate::term::{Angle, Direction, FloatOp, Rounding, Term, Transcendental};

pub(super) const UNARY: &str = "float -> float";
const BINARY: &str = "float float -> float";
pub(super) const TERNARY: &str = "float float float -> float";

pub(super) fn define(table: &mut Table) {
    table.scalar("fneg", UNARY, |[a]| a.fneg()).unconverted();
    table.scalar("fabs", UNARY, |[a]| a.fabs()).unconverted();
    table.scalar("fmin", BINARY, |[a, b]| a.fmin(b)).commutes().unconverted();
    table.scalar("fmax", BINARY, |[a, b]| a.fmax(b)).commutes().unconverted();
    table.scalar("fsat", UNARY, |[a]| a.fmax(0.0).fmin(1.0));
    table.scalar("fsat_signed", UNARY, |[a]| a.fmax(-1.0).fmin(1.0));
    table.scalar("fclamp_pos", UNARY, |[a]| a.fmax(0.0));
    table
        .scalar("fsign", UNARY, |[a]| {
            a.unless(a.is_nan(), 0.0).unless(a.fgt(0.0), 1.0).unless(a.flt(0.0), -1.0)
        })
        .unconverted();

    table.scalar("fadd", BINARY, |[a, b]| a.fadd(b)).commutes();
    table.scalar("fsub", BINARY, |[a, b]| a.fsub(b));
    table.scalar("fmul", BINARY, |[a, b]| a.fmul(b)).commutes();
    table.scalar("ffma", TERNARY, |[a, b, c]| a.fma(b, c)).commutes();
    table
        .scalar("fmad", TERNARY, |[a, b, c]| {
            a.flush().fmul(b.flush()).flush().fadd(c.flush()).flush()
        })
        .commutes()
        .flushes(Flushing::Always);
    table.scalar("fdiv", BINARY, |[a, b]| a.fdiv(b));
    table.scalar("frcp", UNARY, |[a]| a.like(1.0).fdiv(a));
    table.scalar("fsqrt", UNARY, |[a]| a.fsqrt());
    table.scalar("frsq", UNARY, |[a]| a.like(1.0).fdiv(a.fsqrt()));
    table.scalar("fmulz", "float32 float32 -> float32", |[a, b]| legacy_product(a, b)).commutes();
    table
        .scalar("ffmaz", "float32 float32 float32 -> float32", |[a, b, c]| {
            a.fma(b, c).unless(a.feq(0.0) | b.feq(0.0), c.fadd(0.0))
        })
        .commutes();
    table.scalar("flrp", TERNARY, |[a, b, t]| a.fmul(t.like(1.0).fsub(t)).fadd(b.fmul(t)));
    table.scalar("ldexp", "float int32 -> float", |[a, n]| scale(a, n)).flushes(Flushing::Ends);

    table.scalar("ffloor", UNARY, |[a]| a.integral(Direction::Down));
    table.scalar("fceil", UNARY, |[a]| a.integral(Direction::Up));
    table.scalar("ftrunc", UNARY, |[a]| a.integral(Direction::TowardZero));
    table.scalar("fround_even", UNARY, |[a]| a.integral(Direction::NearestEven));
    table.scalar("ffract", UNARY, |[a]| a.fsub(a.integral(Direction::Down)));
    for (name, direction) in [("fmod", Direction::Down), ("frem", Direction::TowardZero)] {
        table.scalar(name, BINARY, move |[a, b]| a.fsub(b.fmul(a.fdiv(b).integral(direction))));
    }

    transcendental(table, "fexp2", Transcendental::Exp2);
    transcendental(table, "flog2", Transcendental::Log2);
    transcendental(table, "fsin", Transcendental::Sin(Angle::Radian));
    transcendental(table, "fcos", Transcendental::Cos(Angle::Radian));
    table.scalar("fpow", BINARY, |[a, b]| a.float(FloatOp::Approximate(Transcendental::Pow), &[b]));

    reductions(table);
}

/// A product that is +0 if either factor is zero, even if the other is infinite or NaN.
pub(super) fn legacy_product<'g>(a: Term<'g>, b: Term<'g>) -> Term<'g> {
    a.fmul(b).unless(a.feq(0.0) | b.feq(0.0), 0.0)
}

/// A function of which we know only that NaN gives NaN, and one exact value.
pub(super) fn transcendental(table: &mut Table, name: &str, function: Transcendental) {
    table.scalar(name, UNARY, move |[a]| {
        let (at, exact) = match function {
            Transcendental::Log2 => (1.0, a.like(0.0)),
            Transcendental::Sin(_) => (0.0, a),
            _ => (0.0, a.like(1.0)),
        };
        a.float(FloatOp::Approximate(function), &[]).unless(a.feq(at), exact).unless(a.is_nan(), a)
    });
}

/// `a * 2^n`, rounded once.
fn scale<'g>(a: Term<'g>, n: Term<'g>) -> Term<'g> {
    let power = |n: Term<'g>| {
        let n = n.imax(-1022i64 as u64).imin(1023);
        (n + Format::F64.bias()).resize(64) << u64::from(Format::F64.fraction_bits())
    };
    if a.bits() < 64 {
        // This covers the narrower formats' whole range, and the product stays exact.
        let n = n.imax(-500i64 as u64).imin(500);
        let product = a.convert(64, Rounding::NearestEven).fmul(power(n));
        return product.convert(a.bits(), Rounding::NearestEven);
    }
    // Exponents beyond one factor's range take up to three. A downward step stops 53 bits short, so
    // that it can only round a value which the remaining factor then takes below every denormal.
    let (a, n) = (0..2).fold((a, n), |(a, n), _| {
        let step = n.like(0).unless(n.greater(1023), 1023);
        let step = step.unless(n.less(-1022i64 as u64), -969i64 as u64);
        (a.fmul(power(step)), n - step)
    });
    a.fmul(power(n))
}

fn sum<'g>(terms: impl Iterator<Item = Term<'g>>) -> Vec<Term<'g>> {
    terms.reduce(Term::fadd).into_iter().collect()
}

/// Sums are sequential and unfused: `fdot` from the last component down, the others from the first.
fn reductions(table: &mut Table) {
    for n in [2, 3, 4] {
        table.vector(&format!("fsum{n}"), &format!("float[{n}] -> float[1]"), |v| {
            sum(v.iter().copied())
        });
    }
    for (suffix, output) in [("", "float[1]"), ("_replicated", "float")] {
        for n in super::pack::VECTOR_WIDTHS {
            let signature = format!("float[{n}] float[{n}] -> {output}");
            table
                .vector(&format!("fdot{n}{suffix}"), &signature, move |v| {
                    sum((0..n).rev().map(|i| v[i].fmul(v[n + i])))
                })
                .commutes();
        }
        table.vector(&format!("fdph{suffix}"), &format!("float[3] float[4] -> {output}"), |v| {
            sum((0..3).map(|i| v[i].fmul(v[3 + i])).chain([v[6]]))
        });
    }
}
