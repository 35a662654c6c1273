//! What has been shown so far about the source's nodes.
//!
//! A node's twin is a node of the target's that refines it, for some choices of the source's. Those
//! choices are then spent: a later proof takes them as they are, and cannot make them again.

use super::dataflow::{Dataflow, Kind, Node};
use super::region::{Region, Standing};
use super::zeros::ZeroSigns;
use foldproof_interp::Operation;
use foldproof_ir::{Base, Licences};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// What a node does and reads, whatever its licences. A pick goes by its strict result.
type Shape = (Kind, SmallVec<[Node; 3]>);

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// Says whether the source's strict results will do.
    Bits {
        is_strict: bool,
        zeros: Option<&'a ZeroSigns>,
    },
    Reals,
}

pub struct Twins<'f> {
    pub flow: &'f Dataflow,
    /// The nodes before this are the target's.
    pub first_source: Node,
    /// Which nodes each side uses. The target counts as using all its constants.
    pub in_source: Vec<bool>,
    pub in_target: Vec<bool>,
    standings: Vec<Standing>,
    by_shape: FxHashMap<Shape, SmallVec<[Node; 1]>>,
    /// The nodes that the target has in their own places, with nothing changed but their operands.
    pub unchanged: FxHashSet<Node>,
    strict_in_source: FxHashSet<Node>,
    pub rests_on_reals: bool,
    /// Whether the target may have `contract` or `reassoc` where the source lacks it.
    pub may_gain_licences: bool,
}

fn shape(mut kind: Kind, mut operands: SmallVec<[Node; 3]>) -> Shape {
    if let Kind::Apply(Operation { opcode, licences, .. }) = &mut kind {
        *licences = Licences::empty();
        if opcode.commutative && opcode.inputs[0].width() == 1 {
            operands[..2].sort_unstable();
        }
    }
    operands.truncate(if kind == Kind::Pick { 1 } else { usize::MAX });
    (kind, operands)
}

impl<'f> Twins<'f> {
    /// Each pair of roots has the source's first.
    pub fn new(flow: &'f Dataflow, first_source: Node, roots: &[[Node; 2]]) -> Self {
        let constants = (0..first_source).filter(|&node| flow.value(node).is_some());
        let in_source = flow.reachable(roots.iter().map(|pair| pair[0]), |node| &node.operands);
        let in_target = flow
            .reachable(roots.iter().map(|pair| pair[1]).chain(constants), |node| &node.operands);
        let mut by_shape: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for node in (0..first_source).filter(|&node| in_target[node]) {
            by_shape
                .entry(shape(flow[node].kind, flow[node].operands.clone()))
                .or_default()
                .push(node);
        }
        let standing = |node| match node < first_source {
            true if in_source[node] => Standing::Shared,
            true => Standing::Arbitrary,
            false => Standing::Free,
        };
        let standings = (0..flow.len()).map(standing).collect_vec();
        let (unchanged, strict_in_source, rests_on_reals, may_gain_licences) = Default::default();
        Twins {
            flow,
            first_source,
            in_source,
            in_target,
            standings,
            by_shape,
            unchanged,
            strict_in_source,
            rests_on_reals,
            may_gain_licences,
        }
    }

    /// Those that the target does not have, operands first.
    pub fn source_nodes(&self) -> impl Iterator<Item = Node> {
        (self.first_source..self.flow.len()).filter(|&node| self.in_source[node])
    }

    /// Whether each node is an operation that the source needs whatever it picks.
    pub fn needed(&self, roots: impl Iterator<Item = Node>) -> Vec<bool> {
        let flow = self.flow;
        let picks = self.source_nodes().filter(|&node| flow[node].kind == Kind::Pick);
        let stricts = picks.map(|pick| &flow[flow.strict(pick)]).filter(|it| it.kind != Kind::Pick);
        let below_picks = stricts.flat_map(|strict| strict.operands.iter().copied());
        let reached = flow.reachable(roots.chain(below_picks), |node| {
            if node.kind == Kind::Pick { &[] } else { &node.operands }
        });
        (0..flow.len()).map(|node| reached[node] && !flow[node].operands.is_empty()).collect()
    }

    /// Whether an integer operation reads a float that took a proof to pair.
    pub fn shares_nan_bits(&self) -> bool {
        let is_rewritten_float =
            |node| self.is_looser(node) && self.flow.traits(node).computed != Some(false);
        self.source_nodes().map(|node| &self.flow[node]).any(|definition| {
            let Some(opcode) = definition.opcode() else { return false };
            opcode.reads(0).zip(&definition.operands).any(|((slot, _), &operand)| {
                opcode.inputs[slot].base != Base::Float
                    && !opcode.passes_on(slot)
                    && is_rewritten_float(operand)
            })
        })
    }

    pub fn standing(&self, node: Node) -> Standing {
        self.standings[node]
    }

    /// Whether each node rests on one that may have been rewritten over the reals.
    pub fn resting_on_reals(&self) -> Vec<bool> {
        let mut rests = vec![false; self.flow.len()];
        for node in self.first_source..self.flow.len() {
            let definition = &self.flow[node];
            rests[node] = (definition.is_loose() && !self.unchanged.contains(&node))
                || definition.operands.iter().any(|&operand| rests[operand]);
        }
        rests
    }

    pub fn twin(&self, node: Node) -> Option<Node> {
        match self.standings[node] {
            Standing::Twinned { twin, .. } => Some(twin),
            _ => (node < self.first_source).then_some(node),
        }
    }

    /// Whether it took more than equal operations to find a node's twin, or the twin of an operand.
    fn is_looser(&self, node: Node) -> bool {
        matches!(self.standings[node], Standing::Twinned { is_looser: true, .. })
    }

    pub fn region(&self, roots: &[Node], reach: usize) -> Region {
        Region::around(self.flow, roots, |node| self.standings[node], (reach, &|_| true))
    }

    /// The target's nodes that refine a node of the source's without any proof, since they do the
    /// same to its operands' twins, with no more licences.
    pub fn congruent(&self, node: Node) -> SmallVec<[Node; 2]> {
        let definition = &self.flow[node];
        let twins = definition.operands.iter().map(|&operand| self.twin(operand));
        let alike =
            |operands| self.by_shape.get(&shape(definition.kind, operands)).into_iter().flatten();
        if definition.kind == Kind::Pick {
            let options: SmallVec<[_; 3]> = twins.flatten().collect();
            let picks = options.iter().flat_map(|&strict| alike([strict][..].into()));
            let picks =
                picks.filter(|&&pick| self.flow[pick].operands.iter().all(|o| options.contains(o)));
            return picks.chain(&options).copied().collect();
        }
        let alike = twins.collect::<Option<_>>().into_iter().flat_map(alike).copied();
        alike.filter(|&target| self.does_the_same([node, target])).collect()
    }

    /// Whether the target's node is the source's operation, with no more licences.
    pub fn does_the_same(&self, pair: [Node; 2]) -> bool {
        let [own, other] = pair.map(|node| &self.flow[node]);
        match (own.kind, other.kind) {
            (Kind::Apply(own), Kind::Apply(other)) => {
                own.licences.contains(other.licences - Licences::FUSING)
                    && own == Operation { licences: own.licences, ..other }
            }
            kinds => kinds.0 == kinds.1 && own.bits == other.bits,
        }
    }

    /// Whether the target's node has a `contract` or `reassoc` that the source's lacks.
    pub fn gains(&self, pair: [Node; 2]) -> bool {
        let [own, other] = pair.map(|node| self.flow[node].fusing());
        own.zip(other).is_some_and(|(own, other)| !own.contains(other))
    }

    /// For a twin that is [`Twins::congruent`].
    pub fn accept(&mut self, node: Node, twin: Node) {
        let (own, other) = (&self.flow[node], &self.flow[twin]);
        let is_looser = own.kind != other.kind || own.operands.iter().any(|&a| self.is_looser(a));
        self.may_gain_licences |= self.gains([node, twin]);
        self.link(node, twin, is_looser);
    }

    /// Records that a node of the source's makes its choices so as to be one of the target's.
    pub fn spend_alone(&mut self, [node, twin]: [Node; 2]) {
        self.may_gain_licences |= self.gains([node, twin]);
        self.standings[node] = Standing::Arbitrary;
    }

    /// Whether what only the target has in a region may fuse where what it replaces may not.
    fn gains_in(&self, region: &Region, pairs: &[[Node; 2]]) -> bool {
        let [in_source, in_target] = [0, 1].map(|side| {
            let mut reached: FxHashSet<_> = pairs.iter().map(|pair| pair[side]).collect();
            for (&node, member) in region.members.iter().rev() {
                match member.standing {
                    _ if !reached.contains(&node) => {}
                    Standing::Twinned { twin, .. } => _ = reached.insert(twin),
                    _ => reached.extend(self.flow[node].operands.iter().filter(|_| member.is_open)),
                }
            }
            reached
        });
        let fusing = |node: &Node| self.flow[*node].fusing();
        let is_replaced =
            |node: &&Node| region.members.get(node).is_some_and(|member| member.is_open);
        let replaced = in_source.difference(&in_target).filter(is_replaced).filter_map(fusing);
        let had = replaced.reduce(Licences::intersection).unwrap_or_default();
        in_target.difference(&in_source).filter_map(fusing).any(|licences| !had.contains(licences))
    }

    /// Records that a proof about some pairs has used the choices in a region.
    pub fn spend(&mut self, region: &Region, pairs: &[[Node; 2]], argument: Argument) {
        self.may_gain_licences |= self.gains_in(region, pairs);
        self.rests_on_reals |= matches!(argument, Argument::Reals);

        for node in region.differences() {
            self.standings[node] = match argument {
                _ if self.standings[node] != Standing::Free => continue,
                Argument::Bits { zeros: Some(zeros), .. } if zeros.adaptable == Some(node) => {
                    Standing::Arbitrary
                }
                Argument::Bits { zeros: Some(zeros), .. } if zeros.hides(self.flow, node) => {
                    continue;
                }
                Argument::Bits { is_strict: false, .. } => Standing::Arbitrary,
                Argument::Bits { .. } | Argument::Reals => Standing::Strict,
            };
        }
    }

    /// For a twin that a proof has found.
    pub fn pair(&mut self, node: Node, twin: Node) {
        self.link(node, twin, true);
    }

    fn link(&mut self, node: Node, twin: Node, is_looser: bool) {
        let is_loose = self.flow[self.flow.strict(node)].is_loose();
        self.strict_in_source.extend((self.flow[twin].is_float() && !is_loose).then_some(twin));
        self.standings[node] = Standing::Twinned { twin, is_looser };
        self.standings[twin] = Standing::Shared;
    }

    /// Whether a float operation of the target's is the twin of a node that lacks some licence.
    pub fn is_strict_in_source(&self, node: Node) -> bool {
        self.strict_in_source.contains(&node)
    }
}
