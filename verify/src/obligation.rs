//! One rule at one size in one mode, and the loop that settles it.
//!
//! Under `nsz` the source may pick the signs of zeros, so an input is a counterexample only if it
//! fails for all of the source's choices. We start from the strict choice alone. Whenever an input
//! fails for the choices so far but another would rescue it, that choice joins them.

use crate::Counterexample;
use crate::functions::Functions;
use crate::search::{Answer, Model, Search, shrink};
use crate::verdict::Doubt;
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

pub enum Outcome {
    Holds,
    Fails(Box<Counterexample>),
    Open(Doubt),
}

pub struct Obligation<'r, 'g> {
    encoding: Encoding<'r, 'g>,
    reading: Reading,
    /// For any one choice of the source's.
    fails: Term<'g>,
    functions: Functions<'g>,
    /// Fails for each of the source's choices so far. Unsatisfiable means that the rule holds.
    pub violation: Term<'g>,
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
        let functions = Functions::default();
        let mut obligation =
            Obligation { encoding, reading, fails, functions, violation: graph.boolean(true) };
        obligation.add_choice(&Model::default());
        obligation
    }

    fn choose(&self, term: Term<'g>, choices: &Model<'g>) -> Term<'g> {
        let is_choice = |term| self.encoding.source.choices.contains(&term);
        term.substitute(|term| is_choice(term).then(|| choices.constant(term)))
    }

    fn add_choice(&mut self, choices: &Model<'g>) {
        let fails = self.choose(self.fails, choices);
        self.violation = self.violation & self.functions.free_nan_bits(&[fails])[0];
    }

    pub fn settle(&mut self, search: &mut Search) -> Outcome {
        loop {
            let model = match search.satisfy(self.violation) {
                Answer::Unsatisfiable => return Outcome::Holds,
                Answer::Open(doubt) => return Outcome::Open(doubt),
                Answer::Model(model) => shrink(self.violation, model),
            };
            // This also leaves the transcendentals open, so a refutation cannot rest on their
            // values.
            let fails = self.functions.free_nan_bits(&[self.fails])[0];
            let is_fixed =
                |term: Term| term.is_variable() && !self.encoding.source.choices.contains(&term);
            let rescued = !fails.substitute(|term| is_fixed(term).then(|| model.constant(term)));
            match search.confirm(rescued) {
                Answer::Unsatisfiable => {
                    let counterexample = Counterexample::new(
                        &self.encoding,
                        self.reading,
                        &mut self.functions,
                        &model,
                    );
                    return Outcome::Fails(Box::new(counterexample));
                }
                Answer::Open(doubt) => return Outcome::Open(doubt),
                Answer::Model(choices) => self.add_choice(&choices),
            }
            if search.time_left().is_zero() {
                return Outcome::Open(Doubt::OutOfTime);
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
