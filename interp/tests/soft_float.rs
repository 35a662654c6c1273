//! The float primitives against `rustc_apfloat`, on every instruction set that this CPU has.

use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::{mask, signed};
use foldproof_ir::term::{Direction, FloatOp, Graph, Prim, Rounding};
use foldproof_ir::{Base, Format, special};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const POINTS: usize = 30_000;
const ROUNDINGS: [(Rounding, Round); 2] =
    [(Rounding::NearestEven, Round::NearestTiesToEven), (Rounding::TowardZero, Round::TowardZero)];

/// Operands that are special, random, or close to cancelling, tying or underflowing together.
fn operands(prim: Prim, bits: u8, arity: usize, random: &mut SmallRng) -> Vec<u64> {
    let format = Format::of(bits).filter(|_| prim.reads_floats());
    let specials = special::values(bits, if format.is_some() { Base::Float } else { Base::Int });
    let mut values: Vec<u64> = Vec::new();
    for _ in 0..arity {
        let noise =
            random.random::<u64>() >> random.random_range(0..64) << random.random_range(0..bits);
        let value = match (random.random_range(0..6), format, values.as_slice()) {
            (0 | 1, ..) => *specials.choose(random).unwrap(),
            (2, Some(format), &[a, b]) => format
                .encode(-format.decode(a) * format.decode(b))
                .wrapping_add(random.random_range(0..3))
                .wrapping_sub(1),
            (2 | 3, Some(format), &[a, ..]) => {
                (a ^ noise & (format.min_normal() * 8 - 1)) ^ format.sign()
            }
            (4, ..) => noise,
            _ => random.random(),
        };
        values.push(value & mask(bits));
    }
    values
}

fn check(prim: Prim, (from, arity): (u8, usize), to: u8, expected: impl Fn(&[u64]) -> u64) {
    let mut random = SmallRng::seed_from_u64(from.into());
    let points: Vec<_> = match (from, arity) {
        (8 | 16, 1) => (0..=mask(from)).map(|value| vec![value]).collect(),
        _ => (0..POINTS).map(|_| operands(prim, from, arity, &mut random)).collect(),
    };
    let wanted: Vec<_> = points.iter().map(|point| expected(point)).collect();
    let graph = Graph::default();
    let variables: Vec<_> = (0..arity).map(|_| graph.variable(from)).collect();
    let kernel = Kernel::compile(&variables, &[graph.apply(prim, to, &variables)], points.len());
    for mut machine in Machine::variants() {
        let (mut frame, mut found) = (machine.start(&kernel), vec![0; points.len()]);
        (0..arity).for_each(|input| {
            frame.set(input, &points.iter().map(|point| point[input]).collect::<Vec<_>>())
        });
        frame.run();
        frame.get(0, &mut found);
        if let Some(index) = (0..points.len()).find(|&index| found[index] != wanted[index]) {
            panic!(
                "{prim:?} {from}->{to} of {:x?} is {:x}, not {:x}",
                points[index], wanted[index], found[index]
            );
        }
    }
}

fn soft<F: Float>(bits: u64) -> F {
    F::from_bits(bits.into())
}

fn bits<F: Float>(value: F) -> u64 {
    if value.is_nan() { Format::of(F::BITS as u8).unwrap().nan() } else { value.to_bits() as u64 }
}

/// apfloat has no square root, so this searches for it, squaring exactly in quadruple precision.
fn root<F: Float + FloatConvert<Quad>>(a: F, round: Round) -> u64 {
    if a.is_zero() || a.is_nan() || a.is_negative() || a.is_infinite() {
        return bits(if a.is_negative() && !a.is_zero() { F::NAN } else { a });
    }
    let wide = |value: F| -> Quad { value.convert(&mut false).value };
    let is_within = |candidate: Quad| (candidate * candidate).value <= wide(a);
    let below = (0..F::BITS - 1).rev().fold(0, |found, bit| match found | 1 << bit {
        larger if is_within(wide(soft(larger))) => larger,
        _ => found,
    });
    let midpoint = (wide(soft(below)) + wide(soft(below + 1))).value.scalbn(-1);
    below + u64::from(round != Round::TowardZero && is_within(midpoint))
}

fn arithmetic<F: Float + FloatConvert<Quad>>() {
    let n = F::BITS as u8;
    for (rounding, round) in ROUNDINGS {
        let prim = |op| Prim::Float(op, rounding);
        check(prim(FloatOp::Add), (n, 2), n, |v| {
            bits(soft::<F>(v[0]).add_r(soft(v[1]), round).value)
        });
        check(prim(FloatOp::Mul), (n, 2), n, |v| {
            bits(soft::<F>(v[0]).mul_r(soft(v[1]), round).value)
        });
        check(prim(FloatOp::Div), (n, 2), n, |v| {
            bits(soft::<F>(v[0]).div_r(soft(v[1]), round).value)
        });
        check(prim(FloatOp::Fma), (n, 3), n, |v| {
            bits(soft::<F>(v[0]).mul_add_r(soft(v[1]), soft(v[2]), round).value)
        });
        check(prim(FloatOp::Sqrt), (n, 1), n, |v| root::<F>(soft(v[0]), round));
        for from in [8, 16, 32, 64] {
            check(prim(FloatOp::FromInt { signed: false }), (from, 1), n, |v| {
                bits(F::from_u128_r(v[0].into(), round).value)
            });
            check(prim(FloatOp::FromInt { signed: true }), (from, 1), n, |v| {
                bits(F::from_i128_r(signed(v[0], from).into(), round).value)
            });
        }
    }
}

fn unrounded<F: Float>() {
    let (n, prim) = (F::BITS as u8, |op| Prim::Float(op, Rounding::NearestEven));
    for (direction, round) in [
        (Direction::Down, Round::TowardNegative),
        (Direction::Up, Round::TowardPositive),
        (Direction::TowardZero, Round::TowardZero),
        (Direction::NearestEven, Round::NearestTiesToEven),
    ] {
        check(prim(FloatOp::Integral(direction)), (n, 1), n, |v| {
            bits(soft::<F>(v[0]).round_to_integral(round).value)
        });
    }
    let dropping_nan = |v: &[u64], pick: fn(F, F) -> F| match [v[0], v[1]].map(soft::<F>) {
        [nan, other] | [other, nan] if nan.is_nan() => bits(other),
        [a, b] => bits(pick(a, b)),
    };
    check(prim(FloatOp::Min), (n, 2), n, |v| dropping_nan(v, F::minimum));
    check(prim(FloatOp::Max), (n, 2), n, |v| dropping_nan(v, F::maximum));
    check(prim(FloatOp::Neg), (n, 1), n, |v| bits(-soft::<F>(v[0])));
    check(prim(FloatOp::Abs), (n, 1), n, |v| bits(soft::<F>(v[0]).abs()));
    check(prim(FloatOp::Flush), (n, 1), n, |v| match soft::<F>(v[0]) {
        a if a.is_denormal() => bits(F::ZERO.copy_sign(a)),
        a => bits(a),
    });
    check(Prim::FloatLess, (n, 2), 1, |v| (soft::<F>(v[0]) < soft(v[1])).into());
    check(Prim::FloatEq, (n, 2), 1, |v| (soft::<F>(v[0]) == soft(v[1])).into());
    check(Prim::IsNan, (n, 1), 1, |v| soft::<F>(v[0]).is_nan().into());
    check(Prim::IsInfinite, (n, 1), 1, |v| soft::<F>(v[0]).is_infinite().into());
    for to in [8, 16, 32, 64] {
        check(Prim::ToInt { signed: false }, (n, 1), to, |v| {
            soft::<F>(v[0]).to_u128(to.into()).value as u64
        });
        check(Prim::ToInt { signed: true }, (n, 1), to, |v| {
            soft::<F>(v[0]).to_i128(to.into()).value as u64 & mask(to)
        });
    }
}

fn conversion<From: FloatConvert<To>, To: Float>() {
    for (rounding, round) in ROUNDINGS {
        check(
            Prim::Float(FloatOp::Convert, rounding),
            (From::BITS as u8, 1),
            To::BITS as u8,
            |v| bits::<To>(soft::<From>(v[0]).convert_r(round, &mut false).value),
        );
    }
}

#[test]
fn halves() {
    arithmetic::<Half>();
    unrounded::<Half>();
}

#[test]
fn singles() {
    arithmetic::<Single>();
    unrounded::<Single>();
}

#[test]
fn doubles() {
    arithmetic::<Double>();
    unrounded::<Double>();
}

#[test]
fn conversions() {
    conversion::<Half, Single>();
    conversion::<Half, Double>();
    conversion::<Single, Half>();
    conversion::<Single, Double>();
    conversion::<Double, Half>();
    conversion::<Double, Single>();
}
