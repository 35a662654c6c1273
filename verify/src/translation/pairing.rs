//! Finds twins for the source's nodes, operands first, so that each proof covers one small change.

use super::dataflow::Node;
use super::lemmas::{Claim, Lemmas, Use};
use super::proofs::{Attempt, MAX_DIFFERENCES, Zeal};
use super::region::Standing;
use super::samples::Samples;
use super::twins::Twins;
use super::wishes::Wishes;
use foldproof_interp::Evaluator;
use itertools::Itertools;

/// How many nodes are tried because their samples agree. A node with every licence gets twice as many.
const MAX_LOOKALIKES: usize = 2;

/// The share of the samples on which a node with every licence may differ from a lookalike.
const MAX_LOOSE_MISSES: f64 = 0.85;
/// The same for a node that rests on choices, but lacks some licence.
const MAX_CHOSEN_MISSES: f64 = 0.25;

pub struct Pairing<'p, 'f> {
    pub twins: &'p mut Twins<'f>,
    pub samples: Samples,
    wishes: Wishes,
    /// The nodes that may be tried as lookalikes.
    targets: Vec<Node>,
}

impl<'p, 'f> Pairing<'p, 'f> {
    pub fn new(
        twins: &'p mut Twins<'f>,
        wishes: Wishes,
        samples: Samples,
        tries_lookalikes: bool,
    ) -> Self {
        let targets =
            (0..twins.first_source).filter(|&node| tries_lookalikes && twins.in_target[node]);
        Pairing { targets: targets.collect(), twins, samples, wishes }
    }

    /// Pairs a node if that needs no proof, or else if it `may_prove` something. Returns the node that
    /// it seems to have become, if the two were not shown to agree.
    pub fn visit(
        &mut self,
        node: Node,
        may_prove: bool,
        evaluator: &mut Evaluator,
        lemmas: &mut Lemmas,
    ) -> Option<Node> {
        let flow = self.twins.flow;
        self.samples.run(flow, evaluator, node);
        let (mut congruent, mut wishes) =
            (self.twins.congruent(node), self.wishes.lists[node].clone());
        let wished = wishes.iter().copied().find(|wish| congruent.contains(wish));
        let may_prove = may_prove && wished.is_none() && flow[node].width() == 1;
        let tolerance = may_prove.then(|| self.tolerance(node)).flatten();

        let is_on_its_way =
            !wishes.is_empty() && wishes.iter().all(|&wish| flow[wish].bits != flow[node].bits);
        wishes.retain(|&mut wish| {
            let fits = (flow[wish].bits, flow[wish].width()) == (flow[node].bits, 1);
            let share = tolerance
                .map(|share| if flow[flow.strict(node)].is_loose() { 1.0 } else { 3.0 * share });
            fits && share.is_some_and(|share| {
                self.samples.misses([node, wish], flow[node].bits, share).is_some()
            })
        });
        if wishes.iter().any(|&wish| self.prove([node, wish], Zeal::WISHED, lemmas)) {
            return None;
        }
        // Choices that are spent on another node's twin cannot make that node into it.
        congruent.retain(|&mut twin| {
            Some(twin) == wished
                || (self.is_on_offer(node, twin) && !self.twins.gains([node, twin]))
        });
        let is_new = |&target: &Node| self.twins.standing(target) != Standing::Shared;
        if let Some(twin) = wished.or(congruent.iter().copied().find_or_first(is_new)) {
            self.twins.accept(node, twin);
            self.twins.unchanged.extend(wished.map(|_| node));
            self.samples.adopt(node, twin);
            return None;
        }
        let mut lookalikes =
            self.lookalikes(node, tolerance.filter(|_| !is_on_its_way)?).into_iter();
        let is_paired = lookalikes.any(|other| self.prove([node, other], Zeal::LOOKALIKE, lemmas));
        wishes.first().copied().filter(|_| !is_paired)
    }

    fn is_on_offer(&self, node: Node, twin: Node) -> bool {
        let is_sought =
            self.wishes.suitors[twin] > node && self.twins.standing(twin) != Standing::Shared;
        !is_sought || !self.twins.flow[node].has_choices()
    }

    /// The share of its samples that a node's choices might change; `None` if too much of what it
    /// rests on has no twin.
    fn tolerance(&self, node: Node) -> Option<f64> {
        let (flow, mut cone, mut next) = (self.twins.flow, vec![node], 0);
        while let Some(&user) = cone.get(next).filter(|_| next < MAX_DIFFERENCES) {
            let operands = flow[user].operands.iter().filter(|&&a| self.twins.twin(a).is_none());
            let new = operands.filter(|operand| !cone.contains(operand)).copied().collect_vec();
            cone.extend(new);
            next += 1;
        }
        let has_choices = cone.iter().any(|&node| flow[node].has_choices());
        (next == cone.len()).then_some(if has_choices { MAX_CHOSEN_MISSES } else { 0.0 })
    }

    /// The likeliest first: those that the node itself rests on, then new ones near them.
    fn lookalikes(&self, node: Node, tolerance: f64) -> Vec<Node> {
        let (flow, near) = (self.twins.flow, self.twins.region(&[node], 2).members);
        let (bits, latest) = (flow[node].bits, near.range(..self.twins.first_source).next_back());
        let tolerance = if bits == 1 { tolerance / 8.0 } else { tolerance };
        let is_loose = flow[flow.strict(node)].is_loose();
        let alike = self.targets.iter().copied().filter_map(|other| {
            let fits = (flow[other].bits, flow[other].width()) == (bits, 1);
            let is_new = fits
                && !self.twins.gains([self.twins.flow.strict(node), other])
                && !self.wishes.lists[node].contains(&other)
                && self.is_on_offer(node, other);
            let is_near = is_new && (near.contains_key(&other) || flow.value(other).is_some());
            // What cancels over the reals may be far off on most samples.
            let tolerance = if is_near && is_loose { MAX_LOOSE_MISSES } else { tolerance };
            let misses = is_new.then(|| self.samples.misses([node, other], bits, tolerance))??;
            let is_taken = !is_near && self.twins.standing(other) == Standing::Shared;
            let distance = other.abs_diff(latest.map_or(0, |(&latest, _)| latest));
            Some(((misses, !is_near, is_taken, flow.value(other), distance), other))
        });
        alike.k_smallest(MAX_LOOKALIKES << usize::from(is_loose)).map(|(_, other)| other).collect()
    }

    fn prove(&mut self, pair @ [node, twin]: [Node; 2], zeal: Zeal, lemmas: &mut Lemmas) -> bool {
        let mut attempt = Attempt { twins: self.twins, samples: &self.samples, lemmas, zeal };
        let is_proved = attempt.prove(Claim { pair, used: Use::Operand, unless_undefined: None });
        if is_proved {
            self.twins.pair(node, twin);
            self.samples.adopt(node, twin);
        }
        is_proved
    }
}
