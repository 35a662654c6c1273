//! One rule at one size in one mode.

use crate::Counterexample;
use crate::challenge::{Challenge, Outcome};
use crate::search::Search;
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::rule::{Encoding, Instance, Reading};
use foldproof_ir::term::{Graph, Term};
use foldproof_ir::{Base, Format};

/// What counts as a counterexample.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    /// The target is undefined or has other bits.
    Refinement,
    /// On finite inputs where nothing rounds, the results differ by more than a zero's sign.
    ExactArithmetic,
    /// The same, and each float input is a normal number or +0.
    OrdinaryArithmetic,
    /// Like `Refinement`, on any input where nothing rounds.
    Unrounded,
}

pub struct Obligation<'r, 'g> {
    encoding: Encoding<'r, 'g>,
    reading: Reading,
    pub challenge: Challenge<'g>,
}

impl<'r, 'g> Obligation<'r, 'g> {
    pub fn new(
        graph: &'g Graph,
        instance: &Instance<'r>,
        reading: Reading,
        standard: Standard,
    ) -> Self {
        let encoding = instance.encode(graph, reading);
        let fails = match standard {
            Standard::Refinement => encoding.fails(),
            Standard::ExactArithmetic => {
                differs_as_numbers(&encoding) & is_exact_arithmetic(&encoding)
            }
            Standard::OrdinaryArithmetic => {
                let is_ordinary = graph.all(float_inputs(&encoding).map(is_normal_or_plus_zero));
                differs_as_numbers(&encoding) & is_exact_arithmetic(&encoding) & is_ordinary
            }
            Standard::Unrounded => encoding.fails() & is_unrounded(&encoding),
        };
        let challenge = Challenge::new(fails, &encoding.source.choices);
        Obligation { encoding, reading, challenge }
    }

    pub fn settle(&mut self, search: &mut Search) -> Outcome<Counterexample> {
        match self.challenge.settle(search) {
            Outcome::Holds => Outcome::Holds,
            Outcome::Open(doubt) => Outcome::Open(doubt),
            Outcome::Fails(model) => {
                let functions = &mut self.challenge.functions;
                Outcome::Fails(Counterexample::new(&self.encoding, self.reading, functions, &model))
            }
        }
    }
}

/// Like [`Encoding::fails`], but two zeros count as the same float.
pub fn differs_as_numbers<'g>(encoding: &Encoding<'_, 'g>) -> Term<'g> {
    let results = encoding.source.result.iter().zip(&encoding.target.result).zip(&encoding.agrees);
    let wrong = results.map(|((source, target), &agrees)| {
        let is_float =
            Format::of(source.bits.bits()).is_some() && encoding.rule.result_base() == Base::Float;
        let same = if is_float { source.float.feq(target.float) } else { agrees };
        !source.undefined & (target.undefined | !same)
    });
    encoding.fires & encoding.fires.graph().any(wrong)
}

fn float_inputs<'g>(encoding: &Encoding<'_, 'g>) -> impl Iterator<Item = Term<'g>> {
    let floats = encoding.inputs.iter().filter(|input| input.base == Base::Float);
    floats.flat_map(|input| input.components.iter().copied())
}

fn is_normal_or_plus_zero(a: Term) -> Term {
    let least = Format::of(a.bits()).expect("a float has a format").min_normal();
    a.equals(0) | !a.fabs().flt(least)
}

fn is_unrounded<'g>(encoding: &Encoding<'_, 'g>) -> Term<'g> {
    let results = encoding.source.result.iter().chain(&encoding.target.result);
    nothing_rounds(&results.map(|value| value.float).collect::<Vec<_>>())
}

fn is_exact_arithmetic<'g>(encoding: &Encoding<'_, 'g>) -> Term<'g> {
    let source =
        encoding.source.result.iter().filter(|_| encoding.rule.result_base() == Base::Float);
    let numbers = float_inputs(encoding).chain(source.map(|value| value.float));
    encoding.fires.graph().all(numbers.map(Term::is_finite)) & is_unrounded(encoding)
}
