//! Every rewrite on the way to `proved` must keep the formula's value, and every encoding must mean
//! what the interpreter computes.

use super::simplify::simplify;
use super::unpack::{Sums, unpack};
use super::{Enumeration, sample, split};
use crate::answer::Answer;
use crate::smt::{self, Strategy};
use foldproof_interp::evaluate;
use foldproof_ir::bits::{Sizes, mask};
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::term::{Direction, FloatOp, Graph, Prim, Rounding, Term};
use foldproof_ir::{Base, Format, special};
use itertools::{Itertools, iproduct};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::time::{Duration, Instant};

/// A primitive with the sizes of its result and operands.
type Signature = (Prim, u8, Vec<u8>);

/// Every primitive with a known function, at every size.
fn signatures() -> Vec<Signature> {
    use {FloatOp as F, Prim::*};
    let mut all = Vec::new();
    let (integers, floats) = ([8, 16, 32, 64], [16, 32, 64]);
    for n in Sizes::ALL.iter() {
        all.extend([And, Or, Xor].map(|prim| (prim, n, vec![n, n])));
        all.extend([(Not, n, vec![n]), (Eq, 1, vec![n, n]), (Select, n, vec![1, n, n])]);
        all.extend(Sizes::ALL.iter().filter(|&from| from != n).map(|from| (Resize, n, vec![from])));
        all.extend(
            Sizes::ALL.iter().filter(|&from| from < n).map(|from| (SignExtend, n, vec![from])),
        );
    }
    for n in integers {
        let binary = [Add, Sub, Mul, MulHigh, Div, Rem, ShiftLeft, ShiftRight, ShiftRightSigned];
        all.extend(binary.map(|prim| (prim, n, vec![n, n])));
        all.extend([
            (LeadingZeros, n, vec![n]),
            (CountOnes, n, vec![n]),
            (Below, 1, vec![n, n]),
            (Less, 1, vec![n, n]),
        ]);
    }
    for n in floats {
        for rounding in [Rounding::NearestEven, Rounding::TowardZero] {
            let rounded = [(F::Add, 2), (F::Mul, 2), (F::Div, 2), (F::Fma, 3), (F::Sqrt, 1)];
            all.extend(rounded.map(|(op, arity)| (Float(op, rounding), n, vec![n; arity])));
            all.extend(
                floats
                    .into_iter()
                    .filter(|&from| from != n)
                    .map(|from| (Float(F::Convert, rounding), n, vec![from])),
            );
            all.extend(
                iproduct!(integers, [false, true])
                    .map(|(from, signed)| (Float(F::FromInt { signed }, rounding), n, vec![from])),
            );
        }
        let directions =
            [Direction::Down, Direction::Up, Direction::TowardZero, Direction::NearestEven];
        let unary = [F::Neg, F::Abs, F::Flush].into_iter().chain(directions.map(F::Integral));
        all.extend(unary.map(|op| (Float(op, Rounding::NearestEven), n, vec![n])));
        all.extend([F::Min, F::Max].map(|op| (Float(op, Rounding::NearestEven), n, vec![n, n])));
        all.extend([
            (FloatLess, 1, vec![n, n]),
            (FloatEq, 1, vec![n, n]),
            (IsNan, 1, vec![n]),
            (IsInfinite, 1, vec![n]),
        ]);
        all.extend(
            iproduct!(integers, [false, true]).map(|(to, signed)| (ToInt { signed }, to, vec![n])),
        );
    }
    all
}

fn on_variables<'g>(
    graph: &'g Graph,
    (prim, bits, operands): &Signature,
) -> (Term<'g>, Vec<Term<'g>>) {
    let variables = operands.iter().map(|&bits| graph.variable(bits)).collect_vec();
    (graph.apply(*prim, *bits, &variables), variables)
}

fn draw(random: &mut SmallRng, bits: u8, prim: Prim) -> u64 {
    let base = if prim.reads_floats() { Base::Float } else { Base::Int };
    match random.random_range(0..5) {
        0 => random.random::<u64>() & mask(bits),
        1 => *special::values(bits, base)[..8.min(1 << bits.min(8))].choose(random).unwrap(),
        _ => *special::values(bits, base).choose(random).unwrap(),
    }
}

fn solve(formula: Term, strategy: Strategy) -> Answer {
    smt::direct(formula).solve(strategy, Instant::now() + Duration::from_secs(600), None)
}

#[test]
fn each_primitive_means_the_same_to_z3_and_the_interpreter() {
    let mut random = SmallRng::seed_from_u64(1);
    for signature in signatures() {
        let graph = Graph::default();
        let (term, variables) = on_variables(&graph, &signature);
        let mut point = || {
            let values = variables
                .iter()
                .map(|&variable| (variable, draw(&mut random, variable.bits(), signature.0)))
                .collect_vec();
            (term.like(evaluate(&[term], values.clone())[0]), values)
        };

        // Constants take z3's rewriter, which is quick enough for many points.
        let differs = graph.any((0..100).map(|_| {
            let (expected, values) = point();
            !term
                .with_args(
                    &values.iter().map(|&(variable, value)| variable.like(value)).collect_vec(),
                )
                .equals(expected)
        }));
        assert!(
            matches!(solve(differs, Strategy::Default), Answer::Unsatisfiable),
            "{signature:?}"
        );

        // Variables take the circuit that proofs rest on, and the path from a float back to bits.
        if variables.iter().all(|variable| variable.bits() <= 16) {
            let (expected, values) = point();
            let pinned = graph.all(
                values
                    .iter()
                    .map(|&(variable, value)| !(variable.above(value) | variable.below(value))),
            );
            let is_wrong = pinned & !(term ^ expected).equals(0);
            assert!(
                matches!(solve(is_wrong, Strategy::BitBlast), Answer::Unsatisfiable),
                "{signature:?} {values:x?}"
            );
            assert!(
                matches!(
                    solve(pinned & (term ^ expected).equals(0), Strategy::BitBlast),
                    Answer::Model(_)
                ),
                "{signature:?}"
            );
        }
    }
}

fn assert_equal(original: Term, rewritten: Term) {
    let differs = !original.equals(rewritten);
    let found = match Enumeration::of(differs)
        .filter(|_| differs.variables().iter().map(|v| v.bits()).sum::<u8>() <= 17)
    {
        Some(all) => matches!(all.run(None, &mut 0), Answer::Model(_)),
        None => sample::test(differs, &mut 0).is_some(),
    };
    assert!(!found, "{original:?}\nbecame\n{rewritten:?}");
}

#[test]
fn unpacking_keeps_each_primitive() {
    let mut random = SmallRng::seed_from_u64(2);
    for (signature, sums) in iproduct!(signatures(), [Sums::LeftOver, Sums::SpelledOut]) {
        let graph = Graph::default();
        let (term, variables) = on_variables(&graph, &signature);
        assert_equal(term, unpack(term, sums));
        // With all operands but one fixed, halves are checked on every value.
        for (free, _) in iproduct!(
            &variables,
            0..if variables.len() > 1 && signature.0.reads_floats() { 60 } else { 0 }
        ) {
            let mut fix = |variable: &Term<'_>| draw(&mut random, variable.bits(), signature.0);
            let args = variables.iter().map(|variable| {
                if variable == free { *free } else { variable.like(fix(variable)) }
            });
            let partial = term.with_args(&args.collect_vec());
            assert_equal(partial, unpack(partial, sums));
        }
    }
}

#[test]
fn the_spelled_out_half_adder_is_right_on_every_pair() {
    for rounding in [Rounding::NearestEven, Rounding::TowardZero] {
        let graph = Graph::default();
        let (sum, _) =
            on_variables(&graph, &(Prim::Float(FloatOp::Add, rounding), 16, vec![16, 16]));
        assert!(matches!(
            solve(!sum.equals(unpack(sum, Sums::SpelledOut)), Strategy::BitBlast),
            Answer::Unsatisfiable
        ));
    }
}

/// A random term of this size, with shared parts and special constants, so that rewrites apply.
fn random_term<'g>(
    pool: &mut Vec<Term<'g>>,
    choices: &[Signature],
    bits: u8,
    depth: u32,
    user: Prim,
    random: &mut SmallRng,
) -> Term<'g> {
    let known = pool.iter().copied().filter(|term| term.bits() == bits).collect_vec();
    match random.random_range(if depth == 0 { 0..3 } else { 0..8 }) {
        0 => known[0].like(draw(random, bits, user)),
        1 | 2 => *known.choose(random).unwrap(),
        _ => {
            let fitting = choices.iter().filter(|signature| signature.1 == bits).collect_vec();
            let Some((prim, _, operands)) = fitting.choose(random) else { return known[0] };
            let args = operands
                .iter()
                .map(|&bits| random_term(pool, choices, bits, depth - 1, *prim, random))
                .collect_vec();
            pool.push(known[0].graph().apply(*prim, bits, &args));
            pool[pool.len() - 1]
        }
    }
}

fn for_random_terms(seed: u64, count: usize, check: impl Fn(Term)) {
    let (all, mut random) = (signatures(), SmallRng::seed_from_u64(seed));
    let kinds = all.iter().map(|signature| signature.0).unique().collect_vec();
    for _ in 0..count {
        // A few kinds at a time, so that each pair of them gets to meet.
        let picked = kinds.sample(&mut random, 6).collect_vec();
        let choices =
            all.iter().filter(|signature| picked.contains(&&signature.0)).cloned().collect_vec();
        let graph = Graph::default();
        let mut pool =
            iproduct!(Sizes::ALL.iter(), 0..2).map(|(bits, _)| graph.variable(bits)).collect_vec();
        let bits = choices.choose(&mut random).unwrap().1;
        check(random_term(&mut pool, &choices, bits, 4, Prim::Not, &mut random));
    }
}

#[test]
fn simplifying_and_unpacking_keep_the_value_of_random_terms() {
    for_random_terms(3, 40_000, |term| {
        for rewritten in [simplify(term), simplify(unpack(term, Sums::SpelledOut))] {
            if rewritten != term {
                assert_equal(term, rewritten);
            }
        }
    });
}

#[test]
fn simplifying_keeps_the_value_of_products_of_widened_floats() {
    let roundings = [Rounding::NearestEven, Rounding::TowardZero];
    for (sizes, rounding) in
        iproduct!([[16, 16, 32], [16, 32, 64], [32, 32, 64], [16, 32, 32]], roundings)
    {
        let graph = Graph::default();
        let [a, b, c] = sizes.map(|bits| graph.variable(bits).convert(sizes[2], rounding));
        let product = a.fmul(b).rounded(rounding);
        for term in [product, product.flush(), a.fma(b, c).rounded(rounding)] {
            assert_equal(term, simplify(term));
        }
        for number in [0.0, -3.0, 65504.0, 2f64.powi(-24), 1e-10, 1e30, 1.0001, f64::INFINITY] {
            let scaled = a.fmul(number).rounded(rounding);
            for term in [scaled, scaled.flush(), a.fma(a.like(number), c).rounded(rounding)] {
                assert_equal(term, simplify(term));
            }
        }
        let is_exact = sizes[1] < sizes[2];
        assert_eq!(simplify(product.flush()) == a.fmul(b), is_exact);
    }
}

#[test]
fn an_integer_gives_the_same_half_by_way_of_wider_floats() {
    let roundings = [Rounding::NearestEven, Rounding::TowardZero];
    let paths = [[32, 32], [64, 64], [64, 32], [32, 64]];
    for ([first, second], signed, inner, outer) in
        iproduct!(paths, [false, true], roundings, roundings)
    {
        let graph = Graph::default();
        let half = |integer| {
            let wide = Term::to_float(integer, first, signed).rounded(inner);
            wide.convert(second, inner).flush().convert(16, outer)
        };
        let integer = graph.variable(64);
        assert!(matches!(simplify(half(integer)).prim(), Prim::Float(FloatOp::FromInt { .. }, _)));
        assert_equal(half(integer), simplify(half(integer)));

        // Every integer up to twice the largest half, with either sign.
        let [low, high, is_negative] = [16, 1, 1].map(|bits| graph.variable(bits));
        let small = half((low.resize(64) | high.resize(64) << 16).negate_if(is_negative));
        let differs = Enumeration::of(!small.equals(simplify(small))).unwrap();
        assert!(matches!(differs.run(None, &mut 0), Answer::Unsatisfiable));
    }
}

#[test]
fn the_cases_of_a_split_add_up_to_the_formula() {
    for_random_terms(4, 10_000, |term| {
        let formula = term.resize(1);
        assert_equal(formula, term.graph().any(split::on_conditions(formula)));
    });

    let graph = Graph::default();
    let (a, b) = (graph.variable(8), graph.variable(8));
    let formula = (b & (b - 1)).equals(0) & (a * b).equals(0x40);
    let confined = split::Confined::find(formula).unwrap();
    assert_equal(confined.escapes, graph.boolean(false));
    assert_equal(formula, graph.any(confined.cases(formula)));
}

#[test]
fn enumeration_finds_the_only_model_wherever_it_is() {
    for values in [[0, 0, 0], [1, 0xff, 0xffff], [1, 0x80, 0x0201], [0, 0x03, 0x8000]] {
        let graph = Graph::default();
        let variables = [1, 8, 16].map(|bits| graph.variable(bits));
        let formula =
            graph.all(variables.iter().zip(values).map(|(variable, value)| variable.equals(value)));
        let Answer::Model(model) = Enumeration::of(formula).unwrap().run(None, &mut 0) else {
            panic!("{values:x?}")
        };
        assert_eq!(variables.map(|variable| model.get(variable)), values);
    }
}

#[test]
fn enumeration_skips_mirrored_inputs_only_where_the_variables_commute() {
    let graph = Graph::default();
    let (a, b) = (graph.variable(16), graph.variable(16));
    let search = |formula| {
        let mut tried = 0;
        let Answer::Model(model) = Enumeration::of(formula).unwrap().run(None, &mut tried) else {
            panic!("{formula:?}")
        };
        assert!(model.satisfies(formula));
        tried
    };
    for (low, high) in [(0, 0), (0x03ff, 0x03ff), (0x03ff, 0x0400), (0x0400, 0x0400), (1, 0x0801)] {
        search(a.equals(low) & b.equals(high));
        search(a.equals(low) & b.equals(high) | a.equals(high) & b.equals(low));
    }
    let tried = search(a.equals(0x0800) & b.equals(0x0800));
    assert!(tried < 0x0800 << 16, "{tried}");
}

#[test]
fn exactness_sees_rounding_overflow_and_underflow() {
    let graph = Graph::default();
    let half = |number: f64| graph.constant(Format::F16.encode(number), 16);
    let least = 2f64.powi(-24);
    for (term, is_exact) in [
        (half(1.0).fadd(0.5), true),
        (half(2048.0).fadd(1.0), false),
        (half(3.0).fmul(0.5), true),
        (half(least).fmul(0.25), false),
        (half(300.0).fmul(300.0), false),
        (half(1.0).fdiv(3.0), false),
        (half(9.0).fsqrt(), true),
        (half(2.0).fsqrt(), false),
        (graph.constant(2049, 32).to_float(16, true), false),
        (graph.constant(4096, 32).to_float(16, true), true),
    ] {
        assert_eq!(evaluate(&[nothing_rounds(&[term])], []), [u64::from(is_exact)], "{term:?}");
    }
}
