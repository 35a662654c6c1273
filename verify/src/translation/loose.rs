//! Which part of a pair a proof may read over the reals.

use super::dataflow::{Dataflow, Node};
use super::lemmas::Claim;
use super::region::{Region, Standing};
use super::twins::Twins;
use foldproof_ir::Format;
use itertools::Itertools;

/// Whether a node has every licence, or only selects values or combines booleans.
fn is_fair(flow: &Dataflow, node: Node) -> bool {
    match flow[node].opcode() {
        Some(opcode) if opcode.is_float() => flow[node].is_loose(),
        Some(opcode) if opcode.chooses() => false,
        Some(opcode) => {
            opcode.passes_on(opcode.inputs.len() - 1)
                || flow[node].operands.iter().all(|&a| flow[a].bits == 1)
        }
        None => true,
    }
}

/// `None` if the source has no licence for such a proof. All else in the source stays an unknown.
pub fn loose_region(twins: &Twins, claim: Claim, reach: usize) -> Option<Region> {
    let flow = twins.flow;
    let standing = |node| match twins.standing(node) {
        standing if twins.twin(node).is_some() => standing,
        _ if is_fair(flow, node) => Standing::Strict,
        _ => Standing::Shared,
    };
    let is_fair_on_both_sides =
        |node| node < twins.first_source && is_fair(flow, node) && !twins.is_strict_in_source(node);
    let own = Region::around(flow, &claim.pair[..1], standing, (reach, &is_fair_on_both_sides));
    // A replacement needs no licences, even if the source has it somewhere else.
    let may_open = |node| {
        let is_replacement = || flow[node].is_float() || is_fair_on_both_sides(node);
        own.members.get(&node).map_or_else(is_replacement, |member| member.is_open)
    };
    // A pick's other options are not what the source says, and the strict one is tried with the pick.
    (claim.unless_undefined.is_none() && is_licensed(twins, &own, claim.pair[0]))
        .then(|| Region::around(flow, &claim.pair, standing, (reach, &may_open)))
}

/// Whether each number that can be the root's value is made or read by an operation with every licence.
fn is_licensed(twins: &Twins, region: &Region, root: Node) -> bool {
    let (flow, resolved) = (twins.flow, |node| twins.twin(node).unwrap_or(node));
    let opened =
        region.members.iter().filter(|&(&node, member)| member.is_open && flow[node].is_float());
    let floats = opened.map(|(&node, _)| node).collect_vec();
    let read = floats
        .iter()
        .flat_map(|&node| &flow[node].operands)
        .map(|&operand| resolved(operand))
        .collect_vec();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let node =
            if twins.twin(node).is_some() { resolved(node) } else { resolved(flow.strict(node)) };
        let passed = flow[node]
            .opcode()
            .filter(|opcode| opcode.passes_on(1) && region.members[&node].is_open);
        if floats.contains(&node) || read.contains(&node) || Format::of(flow[node].bits).is_none() {
            continue;
        } else if passed.is_none() {
            return false;
        }
        pending.extend(&flow[node].operands[1..]);
    }
    !floats.is_empty() && floats.iter().all(|&node| flow[node].is_loose())
}
