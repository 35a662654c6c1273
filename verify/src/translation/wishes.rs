//! Which of the target's nodes a node of the source's may have become, going by names and places.
//! Nothing here is trusted.

use super::dataflow::{Dataflow, Kind, Node};
use super::twins::Twins;
use super::unroll::Unrolled;
use foldproof_ir::opcode::Slot;
use foldproof_ir::program::{Names, Operand};
use foldproof_ir::{Base, Function};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const MAX_WISHES: usize = 4;

pub struct Wishes {
    /// For each node of the source's. One of another size says that it is on its way to that size.
    pub lists: Vec<SmallVec<[Node; MAX_WISHES]>>,
    /// For each node of the target's, the last of the source's that wishes for it.
    pub suitors: Vec<Node>,
}

/// Each execution of each value, by the names of its function and itself, and its component.
fn by_name(function: &Function, run: &Unrolled) -> FxHashMap<(String, usize), Vec<Node>> {
    let (names, mut nodes) =
        (function.bodies().map(Names::within).collect_vec(), FxHashMap::default());
    for visit in &run.visits {
        let (body, value) = (function.body(visit.body).function, visit.value);
        let own = if visit.body == 0 { "" } else { &body.name };
        let key = (format!("{own}{}", names[visit.body].definition(value)), visit.component);
        nodes.entry(key).or_insert_with(Vec::new).push(visit.node);
    }
    nodes
}

/// Whether the values are just numbered in order, as after a compiler has renumbered them.
fn is_numbered_afresh(function: &Function) -> bool {
    let defined = function.blocks.iter().flat_map(|block| block.definitions());
    let (names, mut values) =
        (Names::of(function), function.parameters.iter().copied().chain(defined).enumerate());
    values.all(|(position, value)| {
        function.ty(value).components == 0
            || names.operand(Operand::Value(value), Base::Int) == format!("%{position}")
    })
}

/// What a node widens or narrows.
fn resized(flow: &Dataflow, node: Node) -> Option<Node> {
    let is_float = |slot: Slot| slot.base == Base::Float;
    let opcode = flow[node].opcode().filter(|opcode| opcode.is_conversion)?;
    (is_float(opcode.inputs[0]) == is_float(opcode.output)).then(|| flow[node].operands[0])
}

impl Wishes {
    /// A node wishes for those that have its name, and for those that have its place below a pair.
    pub fn of(twins: &Twins, sides: [(&Function, &Unrolled); 2], roots: &[[Node; 2]]) -> Wishes {
        let flow = twins.flow;
        let mut wishes = Wishes {
            lists: vec![SmallVec::new(); flow.len()],
            suitors: vec![0; twins.first_source],
        };
        roots.iter().for_each(|&pair| wishes.add(twins, pair));
        let keeps_names = !is_numbered_afresh(sides[1].0);
        let named = |(function, run)| match keeps_names {
            true => by_name(function, run),
            false => FxHashMap::default(),
        };
        let [before, after] = sides.map(named);
        for (name, sources) in before.iter().sorted() {
            let targets = after.get(name).into_iter().flatten();
            sources
                .iter()
                .zip(targets)
                .for_each(|(&source, &target)| wishes.add(twins, [source, target]));
        }
        for source in (0..flow.len()).rev() {
            let mut next = 0;
            while let Some(&target) = wishes.lists[source].get(next) {
                below(flow, [source, target]).into_iter().for_each(|pair| wishes.add(twins, pair));
                next += 1;
            }
        }
        wishes
    }

    fn add(&mut self, twins: &Twins, [source, target]: [Node; 2]) {
        let (list, are_used) =
            (&mut self.lists[source], twins.in_source[source] && twins.in_target[target]);
        if are_used && list.len() < MAX_WISHES && !list.contains(&target) {
            list.push(target);
            self.suitors[target] = self.suitors[target].max(source);
        }
    }
}

/// The pairs that follow from a pair.
fn below(flow: &Dataflow, [source, target]: [Node; 2]) -> Vec<[Node; 2]> {
    let (own, other) = (&flow[source], &flow[target]);
    if own.opcode().map_or(own.kind == other.kind, |opcode| other.opcode() == Some(opcode)) {
        let commutes = own.opcode().is_some_and(|opcode| opcode.commutative);
        let swapped =
            own.operands.iter().zip(other.operands.iter().take(2).rev()).filter(|_| commutes);
        own.operands.iter().zip(&other.operands).chain(swapped).map(|(&a, &b)| [a, b]).collect()
    } else if own.kind == Kind::Pick {
        own.operands.iter().map(|&option| [option, target]).collect()
    } else {
        // The source's operation may be gone, or the target's may change a size that is on its way.
        let may_remain = |index: usize| {
            own.operands.iter().filter(|&&operand| flow.value(operand).is_none()).all_equal()
                || own.opcode().is_some_and(|opcode| opcode.passes_on(index))
        };
        let operands = own.operands.iter().enumerate().filter(|&(index, _)| may_remain(index));
        let inner = resized(flow, target).filter(|_| resized(flow, source).is_none());
        operands
            .map(|(_, &operand)| [operand, target])
            .chain(inner.map(|inner| [source, inner]))
            .collect()
    }
}
