//! A compiler that regroups constants then folds them, which rounds. Over the reals, such a constant
//! is read as the operation that it came from.

use foldproof_interp::{evaluate, fold_constant};
use foldproof_ir::Format;
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::term::{self, Rounding, Term};
use itertools::Itertools;
use std::collections::BTreeMap;

/// More of the source's constants than this are not combined.
const MAX_CONSTANTS: usize = 32;
/// Among this many, three at a time are combined too.
const MAX_CHAINED: usize = 4;
const MAX_FORMS: usize = 16;

fn float_constants<'g>(root: Term<'g>) -> Vec<Term<'g>> {
    let readers = term::reachable(&[root]).into_iter().filter(|term| term.prim().reads_floats());
    let constants =
        readers.flat_map(Term::args).chain([root]).filter(|term| term.value().is_some());
    constants.filter(|term| Format::of(term.bits()).is_some()).unique().collect()
}

/// A constant, and a term of the source's constants that rounds to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Folded<'g> {
    value: Term<'g>,
    origin: Term<'g>,
}

/// For some of the target's constants, the terms of the source's constants that round to them.
fn origins<'g>(source: Term<'g>, target: Term<'g>) -> BTreeMap<Term<'g>, Vec<Term<'g>>> {
    let (wanted, mut origins) = (float_constants(target), BTreeMap::<_, Vec<_>>::new());
    let leaves = float_constants(source).into_iter().filter(|constant| !constant.is(0));
    let leaves =
        leaves.take(MAX_CONSTANTS).map(|value| Folded { value, origin: value }).collect_vec();
    let depth = if (3..=MAX_CHAINED).contains(&leaves.len()) { 2 } else { 1 };
    let mut level = leaves.clone();
    for _ in 0..depth {
        let pairs = level
            .iter()
            .cartesian_product(&leaves)
            .filter(|(a, b)| a.value.bits() == b.value.bits());
        level = pairs.flat_map(|(&a, &b)| combinations(a, b)).unique().collect();
        for Folded { value, origin } in level.iter().flat_map(|&made| [made, negated(made)]) {
            if wanted.contains(&value) && evaluate(&[nothing_rounds(&[origin])], []) == [0] {
                origins.entry(value).or_default().push(origin);
            }
        }
    }
    origins
}

/// Forms of the target that have its bits, each with one constant unfolded.
pub fn forms<'g>(source: Term<'g>, target: Term<'g>) -> impl Iterator<Item = Term<'g>> {
    let pairs = origins(source, target)
        .into_iter()
        .flat_map(|(constant, all)| all.into_iter().map(move |origin| (constant, origin)));
    pairs.take(MAX_FORMS).map(move |(constant, origin)| {
        target.substitute(|term| (term == constant).then_some(origin))
    })
}

/// The target, with every constant unfolded that can be.
pub fn unfolded<'g>(source: Term<'g>, target: Term<'g>) -> Term<'g> {
    let origins = origins(source, target);
    target.substitute(|term| Some(origins.get(&term)?[0]))
}

fn negated(Folded { value, origin }: Folded) -> Folded {
    let bits = value.value().unwrap_or(0) ^ value.format().sign();
    Folded { value: value.like(bits), origin: origin.fneg() }
}

/// The sum, difference, product and quotient, and the reciprocal of `b`, under each rounding.
fn combinations<'g>(a: Folded<'g>, b: Folded<'g>) -> Vec<Folded<'g>> {
    let minus_b = negated(b);
    let forms = [
        (a.value.fadd(b.value), a.origin.fadd(b.origin)),
        (a.value.fadd(minus_b.value), a.origin.fadd(minus_b.origin)),
        (a.value.fmul(b.value), a.origin.fmul(b.origin)),
        (a.value.fdiv(b.value), a.origin.fdiv(b.origin)),
        (b.value.like(1.0).fdiv(b.value), b.value.like(1.0).fdiv(b.origin)),
    ];
    let roundings = [Rounding::NearestEven, Rounding::TowardZero];
    let folded =
        forms.into_iter().cartesian_product(roundings).filter_map(|((value, origin), rounding)| {
            let value = value.rounded(rounding);
            let bits = fold_constant(value.prim(), value.bits(), &value.args())?;
            Some(Folded { value: value.like(bits), origin: origin.rounded(rounding) })
        });
    folded.collect()
}
