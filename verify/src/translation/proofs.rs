//! Tries to show that a node of the target's refines one of the source's, on as little as will do.

use super::dataflow::{Kind, Node};
use super::lemmas::{Claim, Finding, Lemmas, Use};
use super::loose::loose_region;
use super::region::{Region, Standing};
use super::samples::Samples;
use super::twins::{Argument, Twins};
use super::zeros::ZeroSigns;
use crate::verdict::Doubt;
use foldproof_ir::Base;
use itertools::Itertools;

/// How much of what both programs share a proof looks into, one attempt after the other. The
/// second looks only into some nodes.
const REACHES: [usize; 7] = [0, 1, 1, 2, 3, 5, 9];
/// A pair with more nodes between it and what is shared is left to the proof of the results.
pub const MAX_DIFFERENCES: usize = 96;

/// How hard a pair is tried.
#[derive(Clone, Copy)]
pub struct Zeal {
    /// How many of [`REACHES`].
    reaches: usize,
    /// Of the time that is left.
    share: f64,
}

impl Zeal {
    pub const LOOKALIKE: Zeal = Zeal { reaches: 5, share: 0.05 };
    pub const WISHED: Zeal = Zeal { reaches: REACHES.len(), share: 0.6 };
}

pub struct Attempt<'a, 'f> {
    pub twins: &'a mut Twins<'f>,
    pub samples: &'a Samples,
    pub lemmas: &'a mut Lemmas,
    pub zeal: Zeal,
}

impl Attempt<'_, '_> {
    /// Spends the choices that the proof makes.
    pub fn prove(&mut self, claim: Claim) -> bool {
        self.by_option(claim) || self.by_operands(claim) || self.in_regions(claim)
    }

    fn is_plausible(&self, pair: [Node; 2]) -> bool {
        self.samples.misses(pair, self.twins.flow[pair[0]].bits, 0.0).is_some()
    }

    /// A pick may take one option throughout, except where its strict result is undefined.
    fn by_option(&mut self, claim @ Claim { pair: [source, target], .. }: Claim) -> bool {
        let definition = &self.twins.flow[source];
        if definition.kind != Kind::Pick || self.twins.standing(source) != Standing::Free {
            return false;
        }
        let unless_undefined = Some(definition.operands[0]);
        let is_proved = definition.operands.iter().any(|&option| {
            let pair = [option, target];
            self.samples.agree_where(definition.operands[0], pair, definition.bits)
                && self.prove(Claim { pair, unless_undefined, ..claim })
        });
        if is_proved {
            self.twins.spend_alone([source, target]);
        }
        is_proved
    }

    /// Keeps an operation that has not changed out of the proof, if it reads as floats the operands
    /// that have. Their twins may be other nodes, which the target still needs elsewhere.
    fn by_operands(&mut self, claim @ Claim { pair: pair @ [source, target], .. }: Claim) -> bool {
        let flow = self.twins.flow;
        let is_same =
            self.twins.standing(source) == Standing::Free && self.twins.does_the_same(pair);
        let Some(opcode) = flow[source].opcode().filter(|_| is_same) else { return false };
        let operands =
            opcode.reads(0).zip(flow[source].operands.iter().zip(&flow[target].operands));
        let changed = operands.filter(|&(_, (&own, &other))| self.twins.twin(own) != Some(other));
        let changed = changed.map(|((slot, _), (&own, &other))| (slot, [own, other])).collect_vec();
        let suits = |&(slot, pair): &(usize, [Node; 2])| {
            let is_float = opcode.inputs[slot].base == Base::Float && !opcode.passes_on(slot);
            is_float && (flow[source].operands.len() == 1 || self.is_plausible(pair))
        };
        // If that fails, there must be time left for the operation itself.
        let zeal = Zeal { share: self.zeal.share / 3.0, ..self.zeal };
        let is_proved = changed.iter().all(suits)
            && !opcode.sees_zero_signs()
            && changed.into_iter().all(|(_, pair)| {
                Attempt { zeal, twins: self.twins, samples: self.samples, lemmas: self.lemmas }
                    .prove(Claim { pair, used: Use::Result, ..claim })
            });
        if is_proved {
            self.twins.spend_alone(pair);
        }
        is_proved
    }

    fn in_regions(&mut self, claim: Claim) -> bool {
        let (flow, mut tried, mut tried_over_reals) = (self.twins.flow, None, None);
        let mut has_time = true;
        let nearest = self.twins.region(&claim.roots(), 0).members;
        // Opening these relates one end of the region to another, and adds few new ones.
        let rejoins = |node: Node| {
            flow[node]
                .operands
                .iter()
                .any(|&operand| nearest.contains_key(&operand) && flow.value(operand).is_none())
        };
        for (step, &reach) in REACHES[..self.zeal.reaches].iter().enumerate() {
            let may_open = |node| step != 1 || node >= self.twins.first_source || rejoins(node);
            let standing = |node| self.twins.standing(node);
            let region = Region::around(flow, &claim.roots(), standing, (reach, &may_open));
            if region.differences().count() > 2 * MAX_DIFFERENCES {
                break;
            } else if tried.as_ref() == Some(&region) {
                continue;
            }
            let zeros = ZeroSigns::of(flow, &region, claim);
            let loose = loose_region(self.twins, claim, reach);
            let share = self.zeal.share / if loose.is_some() { 8.0 } else { 1.0 };
            let finding =
                has_time.then(|| self.lemmas.refines((flow, &region, &zeros), claim, share));
            match finding {
                Some(Finding::Holds { is_strict }) => {
                    self.twins.spend(
                        &region,
                        &[claim.pair],
                        Argument::Bits { is_strict, zeros: Some(&zeros) },
                    );
                    return true;
                }
                Some(Finding::Open(Doubt::OutOfTime)) => has_time = false,
                _ => {}
            }
            tried = Some(region);

            if let Some(region) = loose.filter(|new| tried_over_reals.as_ref() != Some(new)) {
                if self.lemmas.are_equal_over_reals(
                    (flow, &region),
                    claim.pair,
                    self.zeal.share / 4.0,
                ) {
                    self.twins.spend(&region, &[claim.pair], Argument::Reals);
                    return true;
                }
                tried_over_reals = Some(region);
            }
        }
        false
    }
}
