//! Small questions about regions, and their answers so far. Loops and rewrites repeat themselves.

use super::constants;
use super::dataflow::{Dataflow, Node};
use super::region::{Region, Standing, Terms};
use super::zeros::ZeroSigns;
use crate::answer::Answer;
use crate::challenge::{Challenge, Outcome};
use crate::search::{Effort, Search};
use crate::smt::{self, Proofs, Strategy};
use crate::verdict::Doubt;
use foldproof_ir::Format;
use foldproof_ir::lower::Scalar;
use foldproof_ir::term::{self, Graph, Prim, Term};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

/// Past this many terms in all, the answers are forgotten.
const MAX_REMEMBERED: usize = 1 << 20;
/// How deep into a loop's test we look for the reason why it ends.
const LOOP_REACH: usize = 6;

/// A term, its size, the positions of its operands, and whether it is a choice of the source's.
type Line = (Prim, u8, [u32; 3], bool);

#[derive(Clone, PartialEq)]
pub enum Finding {
    /// Says whether the source's strict results will do.
    Holds {
        is_strict: bool,
    },
    Fails,
    Open(Doubt),
}

/// What it takes for one value to stand in for another.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// They match.
    Result,
    /// Besides, a NaN whose bits the source fixes keeps them.
    Operand,
}

impl Use {
    /// Whether the target's value fails to refine the source's.
    pub fn is_wrong<'g>(self, source: Scalar<'g>, target: Scalar<'g>) -> Term<'g> {
        let same = match self {
            Use::Result => source.matches(target),
            Use::Operand => {
                source.computed.select(source.matches(target), source.bits.equals(target.bits))
            }
        };
        !source.undefined & (target.undefined | !same)
    }
}

/// That a node of the target's refines one of the source's.
#[derive(Clone, Copy)]
pub struct Claim {
    /// The source's first.
    pub pair: [Node; 2],
    pub used: Use,
    /// Nothing is claimed where this node of the source's is undefined.
    pub unless_undefined: Option<Node>,
}

impl Claim {
    pub fn roots(self) -> Vec<Node> {
        self.pair.into_iter().chain(self.unless_undefined).collect()
    }
}

pub struct Lemmas {
    proofs: Proofs,
    /// Each with the time that it was given.
    answers: FxHashMap<Vec<Line>, (Finding, Duration)>,
    remembered: usize,
    deadline: Instant,
    pub inputs_tried: u64,
}

impl Default for Lemmas {
    fn default() -> Lemmas {
        let (proofs, answers, remembered, inputs_tried) = Default::default();
        Lemmas { proofs, answers, remembered, deadline: Instant::now(), inputs_tried }
    }
}

fn lines(formula: Term, choices: &[Term]) -> Vec<Line> {
    let mut lines = Vec::new();
    term::fold(&[formula], |term, args: &[u32]| {
        let prim = if term.is_variable() { Prim::Var(0) } else { term.prim() };
        let args = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        lines.push((prim, term.bits(), args, term.is_variable() && choices.contains(&term)));
        lines.len() as u32
    });
    lines
}

impl Lemmas {
    pub fn start(&mut self, timeout: Duration) {
        if self.remembered > MAX_REMEMBERED {
            *self = Lemmas::default();
        }
        (self.deadline, self.inputs_tried) = (Instant::now() + timeout, 0);
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Runs a search for a share of the time that is left.
    pub fn search<T>(
        &mut self,
        effort: Effort,
        share: f64,
        run: impl FnOnce(&mut Search) -> T,
    ) -> T {
        let mut search = Search::new(effort, self.time_left().mul_f64(share), &self.proofs);
        let found = run(&mut search);
        self.inputs_tried += search.inputs_tried;
        found
    }

    /// Whether, on every input, some of the source's choices keep a formula false.
    pub fn settle<'g>(&mut self, fails: Term<'g>, choices: &[Term<'g>], share: f64) -> Finding {
        let (key, budget) = (lines(fails, choices), self.time_left().mul_f64(share));
        match self.answers.get(&key) {
            Some((Finding::Open(Doubt::OutOfTime), spent)) if *spent * 2 < budget => {}
            Some((finding, _)) => return finding.clone(),
            None => {}
        }
        let mut challenge = Challenge::new(fails, choices);
        let finding = match self.search(Effort::Full, share, |search| challenge.settle(search)) {
            Outcome::Holds => Finding::Holds { is_strict: challenge.is_strict },
            Outcome::Fails(_) => Finding::Fails,
            Outcome::Open(doubt) => Finding::Open(doubt),
        };
        self.remembered += key.len();
        self.answers.insert(key, (finding.clone(), budget));
        finding
    }

    pub fn refines(
        &mut self,
        (flow, region, zeros): (&Dataflow, &Region, &ZeroSigns),
        Claim { pair, used, unless_undefined }: Claim,
        share: f64,
    ) -> Finding {
        let graph = Graph::default();
        let (mut terms, hides_zero_signs) =
            (Terms::new(flow, &graph), |node| zeros.hides(flow, node));
        terms.hides_zero_signs = &hides_zero_signs;
        terms.add(region);
        let [source, target] = pair.map(|node| terms.get(node));
        let mut fails = used.is_wrong(source, target);
        if let Some(node) = unless_undefined {
            fails = fails & !terms.get(node).undefined;
        }
        if zeros.adaptable.is_some() {
            fails = fails & (target.undefined | !source.float.feq(target.float));
        }
        self.settle(fails, &terms.free_choices, share)
    }

    pub fn are_equal_over_reals(
        &mut self,
        (flow, region): (&Dataflow, &Region),
        pair: [Node; 2],
        share: f64,
    ) -> bool {
        let graph = Graph::default();
        let mut terms = Terms::new(flow, &graph);
        terms.over_reals = true;
        terms.add(region);
        let [source, target] = pair.map(|node| terms.get(node));
        let script = |found| {
            let as_floats = Format::of(source.bits.bits()).map(|_| source.float.feq(found));
            let mut readings = as_floats.into_iter().chain([source.float.equals(found)]);
            readings.find_map(|same| {
                smt::over_reals(!source.undefined & (target.undefined | !same)).ok()
            })
        };
        let forms = [target.float].into_iter().chain(constants::forms(source.float, target.float));
        let deadline = Instant::now() + self.time_left().mul_f64(share);
        let is_satisfiable = |script: smt::Script| match script.solve(
            Strategy::Default,
            deadline,
            Some(&self.proofs),
        ) {
            Answer::Unsatisfiable => Some(false),
            Answer::Model(_) => Some(true),
            Answer::Open(_) => None,
        };
        // What has no value over the reals, such as a division by zero, could be equal to anything.
        let has_value = || {
            source.undefined.is(0)
                || smt::over_reals(!source.undefined)
                    .is_ok_and(|script| is_satisfiable(script) == Some(true))
        };
        forms.filter_map(script).any(|script| is_satisfiable(script) == Some(false)) && has_value()
    }

    /// False if that is not easy to tell.
    pub fn is_never_true(&mut self, flow: &Dataflow, test: Node) -> bool {
        let graph = Graph::default();
        let mut terms = Terms::new(flow, &graph);
        [2, LOOP_REACH].into_iter().any(|reach| {
            terms.forget_from(0);
            terms.add(&Region::around(flow, &[test], |_| Standing::Shared, (reach, &|_| true)));
            let test = terms.get(test);
            matches!(self.settle(test.bits & !test.undefined, &[], 0.02), Finding::Holds { .. })
        })
    }
}
