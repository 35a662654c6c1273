//! Counterexamples. Twins only guide the search: an input must fail for every choice that the
//! source has, and the interpreter must then show it.

use super::constants;
use super::dataflow::{Kind, Node};
use super::lemmas::{Lemmas, Use};
use super::region::{Region, Standing, Terms};
use super::twins::Twins;
use super::unroll::Unrolled;
use crate::answer::Answer;
use crate::challenge::{Challenge, Outcome};
use crate::model::Model;
use crate::search::{Effort, shrink};
use foldproof_ir::exactness::nothing_rounds_after;
use foldproof_ir::program::Value;
use foldproof_ir::term::{self, Graph, Prim, Term};
use foldproof_ir::{Features, Format, Licences};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// An input, and the choices that the target makes on it.
pub struct Witnessed {
    pub input: FxHashMap<usize, u64>,
    /// By body, value and component, what each execution gives.
    pub results: FxHashMap<(usize, Value, usize), VecDeque<u64>>,
}

pub struct Refuter<'r> {
    pub twins: &'r Twins<'r>,
    pub source: &'r Unrolled,
    /// The source with the choices that precision qualifiers give it.
    pub free_source: &'r Unrolled,
    pub target: &'r Unrolled,
    pub features: Features,
}

/// Whether the source is defined, and both return within the loop bound.
pub fn both_return<'g>(terms: &Terms<'_, 'g>, [source, target]: [&Unrolled; 2]) -> Term<'g> {
    let exhausted = terms.get(source.exhausted).bits | terms.get(target.exhausted).bits;
    !terms.get(source.steered).undefined
        & (terms.get(target.steered).undefined | !exhausted)
        & !terms.get(source.exhausted).bits
}

/// The term with each computed NaN as the interpreter makes it.
fn as_interpreted<'g>(terms: &[Term<'g>]) -> Vec<Term<'g>> {
    term::fold(terms, |term, args| match term.prim() {
        Prim::NanBits(_) => term.like(term.format().nan()),
        _ => term.with_args(args),
    })
}

impl Refuter<'_> {
    /// Tests special values, or else looks for an input on which a pair differs, and tests from there.
    pub fn search(
        &self,
        near: Option<[Node; 2]>,
        share: f64,
        lemmas: &mut Lemmas,
    ) -> Option<Witnessed> {
        let (twins, flow, graph) = (self.twins, self.twins.flow, Graph::default());
        let is_source = |node| node >= twins.first_source;
        let (mut terms, rests_on_reals) = (Terms::new(flow, &graph), twins.resting_on_reals());
        let visits = self.target.visits.iter().flat_map(|visit| [visit.path, visit.node]);
        let roots = self.source.roots().chain(self.target.roots()).chain(visits);
        terms.add(
            &twins.region(&roots.chain(near.into_iter().flatten()).collect_vec(), Region::WHOLE),
        );

        let free: FxHashSet<_> = terms.free_choices.iter().copied().collect();
        let guide = match near {
            Some(pair) => self.differs(&terms, pair, &rests_on_reals),
            None => self.fails(&terms, self.source, &rests_on_reals),
        };
        let strict = guide.substitute(|term| free.contains(&term).then(|| term.like(0)));
        let guide = as_interpreted(&[strict])[0];

        terms.forget_from(twins.first_source);
        let standing = |node| if is_source(node) { Standing::Free } else { Standing::Shared };
        let roots = self.free_source.roots().collect_vec();
        terms.add(&Region::around(flow, &roots, standing, (Region::WHOLE, &|_| true)));
        let fails = as_interpreted(&[self.fails(&terms, self.free_source, &rests_on_reals)])[0];

        let mut fixed = Model::default();
        if near.is_some() {
            let Answer::Model(model) =
                lemmas.search(Effort::Full, share, |search| search.satisfy(guide))
            else {
                return None;
            };
            let model = shrink(guide, model);
            let variables =
                guide.variables().into_iter().chain(terms.arbitrary_choices.iter().copied());
            fixed = variables.map(|variable| (variable, model.get(variable))).collect();
        }
        let mut challenge = Challenge::new(fixed.apply(fails), &terms.free_choices);
        challenge.violation = challenge.violation & fixed.apply(guide);
        match lemmas.search(Effort::Tests, share, |search| challenge.settle(search)) {
            Outcome::Fails(model) => Some(self.witness(&terms, &model.with(fixed))),
            Outcome::Holds | Outcome::Open(_) => None,
        }
    }

    /// Whether the target's node fails to refine the source's, in a way that no licence can excuse.
    fn differs<'g>(
        &self,
        terms: &Terms<'_, 'g>,
        pair: [Node; 2],
        rests_on_reals: &[bool],
    ) -> Term<'g> {
        let (flow, [source, target]) = (self.twins.flow, pair.map(|node| terms.get(node)));
        let unknown =
            source.opaque | (target.opaque & u64::from(self.features.contains(Features::ANY_NAN)));
        let wrong = Use::Result.is_wrong(source, target) & !unknown;
        if !rests_on_reals[pair[0]] {
            return wrong;
        }
        // Constants that were folded may have overflowed, and taken all trace of themselves along.
        let is_special = Format::of(target.bits.bits())
            .map_or(target.undefined, |_| target.undefined | !target.float.is_finite());
        let wrong = wrong & !(is_special & u64::from(self.features.contains(Features::REGROUPS)));
        let cone = flow.reachable([pair[0]], |definition| &definition.operands);
        let floats = [source.float, constants::unfolded(source.float, target.float)];
        wrong & self.is_exact(terms, &floats, &cone, rests_on_reals)
    }

    /// Whether no inexact rewrite within a cone could have changed some floats.
    fn is_exact<'g>(
        &self,
        terms: &Terms<'_, 'g>,
        floats: &[Term<'g>],
        cone: &[bool],
        rests_on_reals: &[bool],
    ) -> Term<'g> {
        let flow = self.twins.flow;
        let is_given = |&node: &Node| {
            cone[node] && !rests_on_reals[node] && flow[node].is_float() && !flow[node].is_loose()
        };
        let given =
            (0..flow.len()).filter(is_given).flat_map(|node| [Some(node), self.twins.twin(node)]);
        let given = given.filter_map(|node| Some(terms.find(node?)?.float)).collect_vec();
        nothing_rounds_after(floats, &given)
            & !floats[0].graph().any(self.excuses(terms, cone, rests_on_reals))
    }

    /// The same for what the source's dropped tests read, since a rewrite there may prolong a loop.
    fn ends_loops_exactly<'g>(
        &self,
        terms: &Terms<'_, 'g>,
        source: &Unrolled,
        rests_on_reals: &[bool],
    ) -> Option<Term<'g>> {
        let flow = self.twins.flow;
        let cone =
            flow.reachable(source.dropped_tests.iter().copied(), |definition| &definition.operands);
        let rewritten = (0..flow.len())
            .filter(|&node| cone[node] && rests_on_reals[node] && flow[node].is_float());
        let floats = rewritten.filter_map(|node| Some(terms.find(node)?.float)).collect_vec();
        (!floats.is_empty()).then(|| self.is_exact(terms, &floats, &cone, rests_on_reals))
    }

    /// The special values within a cone that an inexact rewrite need not have kept.
    fn excuses<'g>(
        &self,
        terms: &Terms<'_, 'g>,
        cone: &[bool],
        rests_on_reals: &[bool],
    ) -> Vec<Term<'g>> {
        let flow = self.twins.flow;
        let nodes = || (0..flow.len()).filter(|&node| cone[node]);
        let is_rewritten = |node: Node| flow[node].is_loose() && rests_on_reals[node];
        let has_format = |node: Node| Format::of(flow[node].bits).is_some();

        // A select has no `nsz` to say so, but an inexact rewrite may change the sign of its zero too.
        let is_loose_select = |&node: &Node| {
            let passes_on = flow[node].opcode().is_some_and(|opcode| opcode.passes_on(1));
            passes_on && has_format(node) && is_rewritten(flow[node].operands[0])
        };
        let selects = nodes().filter(is_loose_select).filter_map(|node| terms.find(node));
        let zeros = selects.map(|value| value.float.feq(0.0));

        // Where `reassoc` alone allows a rewrite, the reals still have no infinities and one zero.
        let lacks_licences = |&node: &Node| {
            let has_all =
                matches!(flow[node].kind, Kind::Apply(it) if it.licences == Licences::all());
            is_rewritten(node) && !has_all && self.features.contains(Features::REGROUPS)
        };
        let around = nodes()
            .filter(lacks_licences)
            .flat_map(|node| flow[node].operands.iter().copied().chain([node]));
        let floats = around.filter(|&node| has_format(node)).filter_map(|node| terms.find(node));
        let specials = floats.map(|value| !value.float.is_finite() | value.float.feq(0.0));
        zeros.chain(specials).collect()
    }

    fn fails<'g>(
        &self,
        terms: &Terms<'_, 'g>,
        source: &Unrolled,
        rests_on_reals: &[bool],
    ) -> Term<'g> {
        let steered = terms.get(source.steered);
        let outputs = source.outputs.iter().zip(&self.target.outputs).map(|(&a, &b)| [a, b]);
        let steering =
            (!rests_on_reals[source.steered]).then_some([source.steered, self.target.steered]);
        let wrong = outputs.chain(steering).map(|pair| self.differs(terms, pair, rests_on_reals));
        let graph = steered.bits.graph();
        graph.any(wrong)
            & graph.all(self.ends_loops_exactly(terms, source, rests_on_reals))
            & !steered.opaque
            & both_return(terms, [source, self.target])
    }

    fn witness<'g>(&self, terms: &Terms<'_, 'g>, model: &Model<'g>) -> Witnessed {
        let visits = &self.target.visits;
        let asked = visits
            .iter()
            .flat_map(|visit| [visit.path, visit.node])
            .map(|node| terms.get(node).bits);
        let values = model.evaluate(&asked.collect_vec());
        let mut results: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        for (visit, (is_reached, result)) in visits.iter().zip(values.into_iter().tuples()) {
            let executions = results.entry((visit.body, visit.value, visit.component)).or_default();
            executions.extend((is_reached == 1).then_some(result));
        }
        let input = terms.inputs.iter().map(|(&index, &variable)| (index, model.get(variable)));
        Witnessed { input: input.collect(), results }
    }
}
