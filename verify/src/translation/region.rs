//! The part of the graph that one question looks at, and its terms.
//!
//! Below some depth, a node that both programs have becomes a variable. That can only add inputs, so
//! what holds for the region holds for the programs.

use super::dataflow::{Dataflow, Kind, Node};
use foldproof_interp::Operation;
use foldproof_ir::Licences;
use foldproof_ir::lower::{Lowering, Scalar};
use foldproof_ir::term::{Graph, Term};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;

/// What is known of a node so far.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Standing {
    /// The target's, and the source has it too. A region may end here.
    Shared,
    /// Its choices could be any: they are the target's, or an earlier proof has made them.
    Arbitrary,
    /// The source's, whose choices a proof may make.
    Free,
    /// The source's, and an earlier proof relies on its strict result.
    Strict,
    /// The source's. It has the value of a node of the target's, but if it `is_looser`, it may be
    /// undefined where that is not.
    Twinned { twin: Node, is_looser: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub struct Member {
    pub standing: Standing,
    /// Whether its operands are in the region too.
    pub is_open: bool,
}

#[derive(PartialEq)]
pub struct Region {
    pub members: BTreeMap<Node, Member>,
}

impl Region {
    pub const WHOLE: usize = usize::MAX;

    /// Goes through `reach` layers of shared nodes, among those that `may_open` picks.
    pub fn around(
        flow: &Dataflow,
        roots: &[Node],
        standing: impl Fn(Node) -> Standing,
        (reach, may_open): (usize, &dyn Fn(Node) -> bool),
    ) -> Region {
        let (mut members, mut pending) = (BTreeMap::new(), roots.to_vec());
        for depth in 0.. {
            let mut deeper = Vec::new();
            while let Some(node) = pending.pop() {
                if members.contains_key(&node) {
                    continue;
                }
                let (standing, definition) = (standing(node), &flow[node]);
                let is_within = || depth < reach && may_open(node);
                let (is_open, next) = match standing {
                    Standing::Twinned { twin, is_looser } => {
                        pending.push(twin);
                        (is_looser && is_within(), &mut deeper)
                    }
                    _ if definition.operands.is_empty() => (true, &mut pending),
                    Standing::Shared => (is_within(), &mut deeper),
                    _ => (true, &mut pending),
                };
                let is_picked = (standing, definition.kind) == (Standing::Strict, Kind::Pick);
                let count = if is_picked { 1 } else { usize::MAX };
                next.extend(definition.operands.iter().take(if is_open { count } else { 0 }));
                members.insert(node, Member { standing, is_open });
            }
            pending = deeper;
            if pending.is_empty() {
                break;
            }
        }
        Region { members }
    }

    /// The nodes that only one side has.
    pub fn differences(&self) -> impl Iterator<Item = Node> {
        let own = self.members.iter().filter(|(_, member)| {
            matches!(member.standing, Standing::Arbitrary | Standing::Free | Standing::Strict)
        });
        own.map(|(&node, _)| node)
    }
}

/// The terms of some nodes.
pub struct Terms<'t, 'g> {
    flow: &'t Dataflow,
    graph: &'g Graph,
    values: FxHashMap<Node, SmallVec<[Scalar<'g>; 1]>>,
    /// The variables for the choices of free nodes.
    pub free_choices: Vec<Term<'g>>,
    /// Those for all other choices.
    pub arbitrary_choices: Vec<Term<'g>>,
    pub inputs: BTreeMap<usize, Term<'g>>,
    /// Whether nothing has a choice, and division by zero and domain errors are undefined.
    pub over_reals: bool,
    /// The nodes whose zeros need not be tried with both signs.
    pub hides_zero_signs: &'t dyn Fn(Node) -> bool,
}

impl<'t, 'g> Terms<'t, 'g> {
    pub fn new(flow: &'t Dataflow, graph: &'g Graph) -> Self {
        let (values, free_choices, arbitrary_choices, inputs) = Default::default();
        let (over_reals, hides_zero_signs) = (false, &|_| false);
        Terms {
            flow,
            graph,
            values,
            free_choices,
            arbitrary_choices,
            inputs,
            over_reals,
            hides_zero_signs,
        }
    }

    pub fn get(&self, node: Node) -> Scalar<'g> {
        self.values[&node][0]
    }

    /// `None` if no region has had the node.
    pub fn find(&self, node: Node) -> Option<Scalar<'g>> {
        Some(self.values.get(&node)?[0])
    }

    /// Lowers the members that have no terms yet.
    pub fn add(&mut self, region: &Region) {
        for (&node, &Member { standing, is_open }) in &region.members {
            let values = match (standing, is_open) {
                _ if self.values.contains_key(&node) => continue,
                (Standing::Twinned { twin, .. }, _) => {
                    let own = if is_open { self.lower(node, standing) } else { SmallVec::new() };
                    let mut values = self.values[&twin].clone();
                    for (value, own) in values.iter_mut().zip(own) {
                        value.undefined = value.undefined | own.undefined;
                    }
                    values
                }
                (_, true) => self.lower(node, standing),
                (_, false) => (0..self.flow[node].width()).map(|_| self.unknown(node)).collect(),
            };
            self.values.insert(node, values);
        }
    }

    /// Makes room for another reading of the nodes from `first` on.
    pub fn forget_from(&mut self, first: Node) {
        self.values.retain(|&node, _| node < first);
        self.free_choices.clear();
    }

    fn unknown(&self, node: Node) -> Scalar<'g> {
        let (graph, traits) = (self.graph, self.flow.traits(node));
        let flag =
            |known: Option<bool>| known.map_or_else(|| graph.variable(1), |is| graph.boolean(is));
        let value = Scalar::plain(graph.variable(self.flow[node].bits));
        let undefined = flag((!traits.may_be_undefined).then_some(false));
        Scalar { computed: flag(traits.computed), undefined, ..value }
    }

    fn lower(&mut self, node: Node, standing: Standing) -> SmallVec<[Scalar<'g>; 1]> {
        let (graph, definition) = (self.graph, &self.flow[node]);
        let is_strict = standing == Standing::Strict || self.over_reals;
        let (values, choices) = match definition.kind {
            Kind::Input(index) => {
                let input =
                    self.inputs.entry(index).or_insert_with(|| graph.variable(definition.bits));
                return smallvec![Scalar::plain(*input)];
            }
            Kind::Constant(value) => {
                return smallvec![Scalar::plain(graph.constant(value, definition.bits))];
            }
            Kind::Part(index) => return smallvec![self.values[&definition.operands[0]][index]],
            Kind::Pick if is_strict => return smallvec![self.get(definition.operands[0])],
            Kind::Pick => {
                let choices =
                    definition.operands[1..].iter().map(|_| graph.variable(1)).collect_vec();
                let others = definition.operands[1..].iter().zip(&choices);
                let picked = others
                    .fold(self.get(definition.operands[0]), |value, (&other, &is)| {
                        Scalar::select(is, self.get(other), value)
                    });
                (smallvec![picked], choices)
            }
            Kind::Apply(Operation { opcode, mut licences, controls, .. }) => {
                let operands = definition.operands.iter().map(|&node| self.get(node)).collect_vec();
                let mut lowering =
                    Lowering::new(graph, if is_strict { controls.strict() } else { controls });
                lowering.over_reals = self.over_reals;
                if is_strict || (self.hides_zero_signs)(node) {
                    licences -= Licences::NSZ;
                }
                let values = lowering.apply(opcode, licences, &operands);
                (values.into(), lowering.choices)
            }
        };
        let is_free = standing == Standing::Free;
        (if is_free { &mut self.free_choices } else { &mut self.arbitrary_choices })
            .extend(choices);
        values
    }
}
