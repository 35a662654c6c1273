//! One attempt on one pair of programs, from unrolling to the verdict.

use super::dataflow::{Dataflow, Node};
use super::lemmas::{Claim, Finding, Lemmas, Use};
use super::pairing::Pairing;
use super::proofs::{Attempt, Zeal};
use super::refutation::{Refuter, both_return};
use super::region::{Region, Terms};
use super::replay::{Mismatch, replay};
use super::samples::Samples;
use super::twins::{Argument, Twins};
use super::unroll::{Spelled, Unrolled, Unroller};
use super::wishes::Wishes;
use super::{Narrowing, Stop, Validation, Validator};
use crate::verdict::{Doubt, Verdict};
use foldproof_interp::{Interpreter, LANES, Lanes, inputs};
use foldproof_ir::term::Graph;
use foldproof_ir::{Format, Function, Licences};
use itertools::Itertools;

/// For how many pairs that seem to differ a counterexample is sought before the rest are paired.
const MAX_SUSPECTS: usize = 3;

// The shares of the time that is left which a search for a counterexample gets.
const SUSPECT_SHARE: f64 = 0.1;
const TESTING_SHARE: f64 = 0.3;
const RESULT_SHARE: f64 = 0.5;

/// A pair that is right in itself may spend a choice that a later one needs. So each method pairs
/// less than the one before, and is slower.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Nodes are also paired just because their samples agree.
    Lookalikes,
    Wishes,
    /// Nothing is paired, and all the results are proved at once.
    Whole,
}

#[derive(Clone, Copy)]
pub struct Task<'t> {
    /// The source, then the target.
    pub programs: [&'t Function; 2],
    /// The target, with the results that its licences are taken to allow.
    pub spelled: &'t Spelled,
    pub narrowing: &'t Narrowing,
    /// The one input to look at, if not all.
    pub input: Option<&'t [u64]>,
    pub method: Method,
}

struct Session<'s> {
    task: Task<'s>,
    spelled_source: &'s Function,
    source: &'s Unrolled,
    free_source: &'s Unrolled,
    target: &'s Unrolled,
    interpreter: &'s mut Interpreter,
    lemmas: &'s mut Lemmas,
    bound: u32,
}

impl Validator {
    /// Also says whether the target may have gained licences that `spelled` does not use.
    pub(super) fn session(&mut self, task: Task) -> (Validation, bool) {
        let Task { programs: [source, _], spelled, narrowing, input, .. } = task;
        let (Validator { interpreter, lemmas, bounds }, mut flow) = (self, Dataflow::default());
        let bound = bounds.trips;
        // A rewrite may have made one of these, and another used it up.
        for (format, number) in Format::ALL.into_iter().cartesian_product([0.0, 1.0]) {
            flow.constant(format.encode(number), format.bits());
        }
        let spelled_source = Spelled::with_fusions(source);
        let mut unroller = Unroller {
            flow: &mut flow,
            evaluator: &mut interpreter.evaluator,
            lemmas,
            bound,
            input,
        };
        let mut unroll = || {
            let target = unroller.unroll(spelled, &Narrowing::default(), Licences::empty())?;
            let (first_source, source) = (unroller.flow.len(), &spelled_source);
            let guessed = Narrowing { chosen: narrowing.chosen.clone(), ..Narrowing::default() };
            // A product may also fuse once it is narrowed, or once a variable that it passes through is gone.
            let has_more_choices =
                !narrowing.allowed.is_empty() || source.function.effects().next().is_some();
            let free =
                has_more_choices.then(|| unroller.unroll(source, narrowing, Licences::CONTRACT));
            let free = free.transpose()?;
            Ok((free, unroller.unroll(source, &guessed, Licences::empty())?, target, first_source))
        };
        let (free_source, source, target, first_source) = match unroll() {
            Ok(unrolled) => unrolled,
            Err(Stop::Unsupported(what)) => return (Verdict::Unsupported(what).into(), false),
            Err(Stop::Unknown(doubt)) => return (unknown(doubt, Vec::new(), lemmas).into(), false),
        };
        let (source, target, free_source) =
            (&source, &target, free_source.as_ref().unwrap_or(&source));
        let spelled_source = &spelled_source.function;
        Session { task, spelled_source, source, free_source, target, interpreter, lemmas, bound }
            .run(&flow, first_source)
    }
}

fn unknown(doubt: Doubt, places: Vec<String>, lemmas: &Lemmas) -> Verdict<Mismatch> {
    Verdict::Unknown { doubt, places, inputs_tried: lemmas.inputs_tried }
}

impl Session<'_> {
    fn run(&mut self, flow: &Dataflow, first_source: Node) -> (Validation, bool) {
        let (source, target) = (self.source, self.target);
        let mut goals =
            source.outputs.iter().zip(&target.outputs).map(|(&a, &b)| [a, b]).collect_vec();
        goals.extend(
            flow.traits(target.steered)
                .may_be_undefined
                .then_some([source.steered, target.steered]),
        );
        let pairs =
            goals.iter().copied().chain([[source.exhausted, target.exhausted]]).collect_vec();
        let mut twins = Twins::new(flow, first_source, &pairs);
        let verdict = match self.task.method {
            Method::Whole => match self.prove_at_once(&mut twins, &goals) {
                Ok(()) => self.within_bound(&twins),
                Err(doubt) => unknown(doubt, Vec::new(), self.lemmas),
            },
            _ => match self.pair(&mut twins, &pairs) {
                Ok(samples) => self.conclude(&mut twins, &samples, &goals),
                Err(mismatch) => Verdict::Refuted(mismatch),
            },
        };
        let shares_nan_bits = verdict.holds() && twins.shares_nan_bits();
        (Validation { verdict, shares_nan_bits }, twins.may_gain_licences)
    }

    /// Fails if it comes across a counterexample.
    fn pair(&mut self, twins: &mut Twins, roots: &[[Node; 2]]) -> Result<Samples, Box<Mismatch>> {
        let sides =
            [(self.spelled_source, self.source), (&self.task.spelled.function, self.target)];
        let wishes = Wishes::of(twins, sides, roots);
        let inputs = inputs::for_function(self.task.programs[0], LANES, 0);
        let samples =
            Samples::of_target(twins, Lanes::block(&inputs), &mut self.interpreter.evaluator);
        let is_needed = twins.needed(roots.iter().map(|pair| pair[0]));
        let mut pairing =
            Pairing::new(twins, wishes, samples, self.task.method == Method::Lookalikes);

        let (reserve, mut suspects) = (self.lemmas.time_left() / 10, 0);
        for node in pairing.twins.source_nodes().collect_vec() {
            let may_prove = is_needed[node] && self.lemmas.time_left() > reserve;
            let Some(suspect) =
                pairing.visit(node, may_prove, &mut self.interpreter.evaluator, self.lemmas)
            else {
                continue;
            };
            suspects += 1;
            if suspects <= MAX_SUSPECTS
                && let Some(found) =
                    self.refute(pairing.twins, Some([node, suspect]), SUSPECT_SHARE)
            {
                return Err(found.into());
            }
        }
        Ok(pairing.samples)
    }

    fn refute(&mut self, twins: &Twins, near: Option<[Node; 2]>, share: f64) -> Option<Mismatch> {
        let Session { source, free_source, target, task, .. } = *self;
        let found =
            Refuter { twins, source, free_source, target, features: task.programs[0].features }
                .search(near, share, self.lemmas)?;
        replay(self.interpreter, task, found)
    }

    fn conclude(
        &mut self,
        twins: &mut Twins,
        samples: &Samples,
        goals: &[[Node; 2]],
    ) -> Verdict<Mismatch> {
        let is_open =
            |&(_, &[source, target]): &(usize, &[Node; 2])| twins.twin(source) != Some(target);
        let open = goals.iter().enumerate().filter(is_open).collect_vec();
        if let Some(found) = open.first().and_then(|_| self.refute(twins, None, TESTING_SHARE)) {
            return Verdict::Refuted(found.into());
        }
        let (mut first_doubt, mut places) = (None, Vec::new());
        for (index, &goal) in open {
            // Even a question that gets no time takes as long to build as the programs are large.
            let has_time = !self.lemmas.time_left().is_zero();
            let proved =
                if has_time { self.prove(twins, samples, goal) } else { Err(Doubt::OutOfTime) };
            let Err(doubt) = proved else { continue };
            if has_time && let Some(found) = self.refute(twins, Some(goal), RESULT_SHARE) {
                return Verdict::Refuted(found.into());
            }
            first_doubt.get_or_insert(doubt);
            places.push(match index < self.source.outputs.len() {
                true => format!("result {}", index + 1),
                false => "a branch or an index".into(),
            });
        }
        match first_doubt {
            Some(doubt) => unknown(doubt, places, self.lemmas),
            None => self.within_bound(twins),
        }
    }

    /// Whether a result is refined, on the inputs on which both programs return.
    fn prove(
        &mut self,
        twins: &mut Twins,
        samples: &Samples,
        goal: [Node; 2],
    ) -> Result<(), Doubt> {
        let claim = Claim { pair: goal, used: Use::Result, unless_undefined: None };
        if (Attempt { twins, samples, lemmas: self.lemmas, zeal: Zeal::WISHED }).prove(claim) {
            return Ok(());
        }
        self.prove_at_once(twins, &[goal])
    }

    fn prove_at_once(&mut self, twins: &mut Twins, goals: &[[Node; 2]]) -> Result<(), Doubt> {
        let (graph, sides) = (Graph::default(), [self.source, self.target]);
        let roots =
            sides.iter().flat_map(|side| [side.steered, side.exhausted]).chain(goals.concat());
        let (region, mut terms) =
            (twins.region(&roots.collect_vec(), Region::WHOLE), Terms::new(twins.flow, &graph));
        terms.add(&region);
        let wrong = goals
            .iter()
            .map(|&[source, target]| Use::Result.is_wrong(terms.get(source), terms.get(target)));
        let fails = graph.any(wrong) & both_return(&terms, sides);
        match self.lemmas.settle(fails, &terms.free_choices, 0.5) {
            Finding::Holds { is_strict } => {
                twins.spend(&region, goals, Argument::Bits { is_strict, zeros: None });
                Ok(())
            }
            Finding::Fails => Err(Doubt::Unconfirmed),
            Finding::Open(doubt) => Err(doubt),
        }
    }

    /// For a target that refines the source wherever both return within the bound.
    fn within_bound(&mut self, twins: &Twins) -> Verdict<Mismatch> {
        let (flow, graph, sides) = (twins.flow, Graph::default(), [self.source, self.target]);
        let proved = if twins.rests_on_reals { Verdict::ProvedReal } else { Verdict::Proved };
        if sides.iter().all(|side| flow.value(side.exhausted) == Some(0)) {
            return proved;
        }
        let roots = sides.iter().flat_map(|side| [side.steered, side.exhausted]).collect_vec();
        let mut terms = Terms::new(flow, &graph);
        terms.add(&twins.region(&roots, Region::WHOLE));
        let (is_defined, returns) =
            (!terms.get(self.source.steered).undefined, both_return(&terms, sides));
        let mut is_possible =
            |test| !matches!(self.lemmas.settle(test, &[], 0.5), Finding::Holds { .. });
        if !is_possible(is_defined & !returns) {
            proved
        } else if self.lemmas.settle(returns, &[], 0.9) != Finding::Fails {
            unknown(Doubt::NeverReturns, Vec::new(), self.lemmas)
        } else {
            Verdict::Bounded(self.bound)
        }
    }
}
