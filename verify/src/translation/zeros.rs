//! Where the sign of a zero cannot matter, so that a proof need not try both.

use super::dataflow::{Dataflow, Kind, Node};
use super::lemmas::Claim;
use super::region::{Region, Standing};
use foldproof_interp::Operation;
use foldproof_ir::{Base, Licences};
use rustc_hash::FxHashSet;

pub struct ZeroSigns {
    /// The source's root, if it can give a zero whichever sign the target's has.
    pub adaptable: Option<Node>,
    observed: FxHashSet<Node>,
}

impl ZeroSigns {
    pub fn of(flow: &Dataflow, region: &Region, Claim { pair, .. }: Claim) -> ZeroSigns {
        let adaptable = may_flip(flow, region, pair[0]).then_some(pair[0]);
        let roots = if adaptable.is_some() { &[][..] } else { &pair };
        ZeroSigns { adaptable, observed: with_observed_signs(flow, region, roots) }
    }

    /// Whether the claim holds for all of a node's choices, if it holds for its strict result.
    pub fn hides(&self, flow: &Dataflow, node: Node) -> bool {
        flow[node].has_choices()
            && !flow[node].has_other_choices()
            && !self.observed.contains(&node)
            && flow[node].opcode().is_some_and(|opcode| !opcode.sees_zero_signs())
    }
}

/// Whether a proof may give a zero result of the source's either sign.
fn may_flip(flow: &Dataflow, region: &Region, node: Node) -> bool {
    let Kind::Apply(Operation { opcode, licences, .. }) = flow[node].kind else { return false };
    opcode.output.base == Base::Float
        && licences.contains(Licences::NSZ)
        && region.members[&node].standing == Standing::Free
}

/// The members of which a zero's sign may change more than the sign of another zero, given some
/// that count as such.
fn with_observed_signs(flow: &Dataflow, region: &Region, roots: &[Node]) -> FxHashSet<Node> {
    let mut observed: FxHashSet<_> = roots.iter().copied().collect();
    for (&node, member) in region.members.iter().rev() {
        let (definition, is_observed) = (&flow[node], observed.contains(&node));
        if let Standing::Twinned { twin, .. } = member.standing {
            observed.extend(is_observed.then_some(twin));
        }
        let Some(opcode) = definition.opcode().filter(|_| member.is_open) else {
            observed.extend(definition.operands.iter().filter(|_| is_observed && member.is_open));
            continue;
        };
        let shows_floats =
            opcode.sees_zero_signs() || (is_observed && opcode.output.base == Base::Float);
        for ((slot, _), &operand) in opcode.reads(0).zip(&definition.operands) {
            let shows = match opcode.inputs[slot].base {
                _ if opcode.passes_on(slot) => is_observed,
                Base::Float => shows_floats,
                _ => true,
            };
            observed.extend(shows.then_some(operand));
        }
    }
    observed
}
