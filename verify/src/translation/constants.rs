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

/// For some of the target's constants, the terms of the source's constants that round to them.
fn origins<'g>(source: Term<'g>, target: Term<'g>) -> BTreeMap<Term<'g>, Vec<Term<'g>>> {
    let (wanted, mut origins) = (float_constants(target), BTreeMap::<_, Vec<_>>::new());
    let leaves = float_constants(source).into_iter().filter(|constant| !constant.is(0));
    let leaves = leaves.take(MAX_CONSTANTS).map(|constant| (constant, constant)).collect_vec();
    let mut level = leaves.clone();
    for _ in 0..if (3..=MAX_CHAINED).contains(&leaves.len()) { 2 } else { 1 } {
        let pairs =
            level.iter().cartesian_product(&leaves).filter(|(a, b)| a.0.bits() == b.0.bits());
        level = pairs.flat_map(|(&a, &b)| combinations(a, b)).unique().collect();
        for (value, origin) in level.iter().flat_map(|&made| [made, negated(made)]) {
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

fn negated<'g>((value, origin): (Term<'g>, Term<'g>)) -> (Term<'g>, Term<'g>) {
    (value.like(value.value().unwrap_or(0) ^ value.format().sign()), origin.fneg())
}

/// Each value comes with the term that makes it.
fn combinations<'g>(a: (Term<'g>, Term<'g>), b: (Term<'g>, Term<'g>)) -> Vec<(Term<'g>, Term<'g>)> {
    let negated = negated(b);
    let forms = [
        (a.0.fadd(b.0), a.1.fadd(b.1)),
        (a.0.fadd(negated.0), a.1.fadd(negated.1)),
        (a.0.fmul(b.0), a.1.fmul(b.1)),
        (a.0.fdiv(b.0), a.1.fdiv(b.1)),
        (b.0.like(1.0).fdiv(b.0), b.0.like(1.0).fdiv(b.1)),
    ];
    let roundings = [Rounding::NearestEven, Rounding::TowardZero];
    let folded =
        forms.into_iter().cartesian_product(roundings).filter_map(|((value, origin), rounding)| {
            let value = value.rounded(rounding);
            Some((
                value.like(fold_constant(value.prim(), value.bits(), &value.args())?),
                origin.rounded(rounding),
            ))
        });
    folded.collect()
}
