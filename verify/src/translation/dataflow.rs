//! Programs as one graph of scalar operations, with no control flow, variables or modifiers.
//!
//! Equal operations on equal operands are one node, unless a licence leaves them a choice.

use foldproof_interp::{Evaluator, Lanes, Operation};
use foldproof_ir::program::Step;
use foldproof_ir::{Base, Controls, Format, Licences, Opcode};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Operands come before their users.
pub type Node = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// By its position in [`foldproof_ir::Function::input_layout`].
    Input(usize),
    Constant(u64),
    /// One evaluation of an opcode. It has all of its instruction's licences, if it is not a
    /// modifier.
    Apply(Operation),
    /// One result of an opcode that has several.
    Part(usize),
    /// Any of its operands. The first is the strict result.
    Pick,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub bits: u8,
    pub operands: SmallVec<[Node; 3]>,
    /// The licences of the instruction that the node is part of.
    pub granted: Licences,
}

/// What can be told of a node without looking at any input.
#[derive(Clone, Copy)]
pub struct Traits {
    pub may_be_undefined: bool,
    /// Whether a float operation produces it; `None` if that depends.
    pub computed: Option<bool>,
}

#[derive(Default)]
pub struct Dataflow {
    nodes: Vec<(Definition, Traits)>,
    index: FxHashMap<Definition, Node>,
}

impl Definition {
    pub fn opcode(&self) -> Option<Opcode> {
        if let Kind::Apply(operation) = self.kind { Some(operation.opcode) } else { None }
    }

    /// How many results it has.
    pub fn width(&self) -> usize {
        self.opcode().map_or(1, |opcode| opcode.output.width())
    }

    pub fn is_float(&self) -> bool {
        self.opcode().is_some_and(|opcode| opcode.is_float())
    }

    /// Whether a rewrite of it need only hold over the reals.
    pub fn is_loose(&self) -> bool {
        self.is_float() && self.granted == Licences::all()
    }

    /// The `contract` and `reassoc` of a float operation, unless it only changes a sign or a size.
    pub fn fusing(&self) -> Option<Licences> {
        let Kind::Apply(Operation { opcode, licences, .. }) = self.kind else { return None };
        let is_passed_through = opcode.is_conversion
            || ["fneg", "fabs", "fneg_raw", "fabs_raw", "fflush"]
                .iter()
                .any(|name| opcode == *name);
        (opcode.output.base == Base::Float && !is_passed_through)
            .then_some(licences & Licences::FUSING)
    }

    pub fn has_choices(&self) -> bool {
        let Kind::Apply(Operation { licences, .. }) = self.kind else {
            return self.kind == Kind::Pick;
        };
        let has_zeros = self.is_float() || Format::of(self.bits).is_some();
        (licences.contains(Licences::NSZ) && has_zeros) || self.has_other_choices()
    }

    /// Whether an operation leaves more open than the signs of zeros.
    pub fn has_other_choices(&self) -> bool {
        let Kind::Apply(Operation { opcode, controls, .. }) = self.kind else { return false };
        opcode.chooses() || controls != controls.strict()
    }
}

impl std::ops::Index<Node> for Dataflow {
    type Output = Definition;

    fn index(&self, node: Node) -> &Definition {
        &self.nodes[node].0
    }
}

impl Dataflow {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn traits(&self, node: Node) -> Traits {
        self.nodes[node].1
    }

    pub fn value(&self, node: Node) -> Option<u64> {
        if let Kind::Constant(value) = self[node].kind { Some(value) } else { None }
    }

    /// The node or, for a pick, its strict result.
    pub fn strict(&self, node: Node) -> Node {
        if self[node].kind == Kind::Pick { self[node].operands[0] } else { node }
    }

    /// Whether each node is one that the roots depend on. `follow` gives the operands that count.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = Node>,
        follow: impl Fn(&Definition) -> &[Node],
    ) -> Vec<bool> {
        let mut is_reached = vec![false; self.len()];
        roots.into_iter().for_each(|root| is_reached[root] = true);
        for node in (0..self.len()).rev() {
            if is_reached[node] {
                follow(&self[node]).iter().for_each(|&operand| is_reached[operand] = true);
            }
        }
        is_reached
    }

    pub fn add(&mut self, kind: Kind, bits: u8, operands: &[Node]) -> Node {
        self.intern(Definition {
            kind,
            bits,
            operands: operands.into(),
            granted: Licences::empty(),
        })
    }

    pub fn constant(&mut self, value: u64, bits: u8) -> Node {
        self.add(Kind::Constant(value), bits, &[])
    }

    /// The results of one evaluation.
    pub fn apply(
        &mut self,
        evaluator: &mut Evaluator,
        (mut operation, granted): (Operation, Licences),
        operands: &[Node],
    ) -> SmallVec<[Node; 1]> {
        let Operation { opcode, size, licences, .. } = operation;
        if opcode.is_gather() && licences.is_empty() {
            return operands.into();
        }
        if !opcode.is_float() {
            operation.controls = Controls::default();
        }
        let (kind, bits) = (Kind::Apply(operation), opcode.output.bits_at(size));
        let definition = Definition { kind, bits, operands: operands.into(), granted };
        if let Some(values) = self.fold(evaluator, operation, &definition) {
            return values.into_iter().map(|value| self.constant(value, bits)).collect();
        }
        match (definition.width(), self.intern(definition)) {
            (1, node) => [node].into(),
            (width, node) => (0..width).map(|i| self.add(Kind::Part(i), bits, &[node])).collect(),
        }
    }

    /// An integer opcode with one result, which is not folded.
    pub fn integer(&mut self, (opcode, size): Step, operands: &[Node]) -> Node {
        let (licences, controls) = Default::default();
        let operation = Operation { opcode, size, licences, controls };
        self.add(Kind::Apply(operation), opcode.output.bits_at(size), operands)
    }

    /// Unlike `bcsel`, this may be defined although its condition is not.
    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        match (self.value(condition), self.value(then), self.value(otherwise)) {
            (Some(0), ..) => otherwise,
            (Some(_), ..) => then,
            _ if then == otherwise => then,
            (_, Some(1), Some(0)) if self[then].bits == 1 => condition,
            _ => self
                .integer((Opcode::known("bcsel"), self[then].bits), &[condition, then, otherwise]),
        }
    }

    /// The results, if they are the same known and defined bits on every run.
    fn fold(
        &self,
        evaluator: &mut Evaluator,
        operation: Operation,
        definition: &Definition,
    ) -> Option<Vec<u64>> {
        let constants = definition.operands.iter().map(|&node| self.value(node).map(Lanes::splat));
        let operands: Vec<_> = constants.collect::<Option<_>>()?;
        let opcode = operation.opcode;
        let may_fuse = opcode != "fadd"
            && opcode != "fsub"
            && definition.fusing().is_some_and(|fusing| !fusing.is_empty());
        if may_fuse || definition.is_loose() || opcode.is_transcendental() {
            return None;
        }
        let mut results = Vec::new();
        evaluator.evaluate(operation, &operands, true, &mut results);
        let known = |result: &Lanes| {
            let is_nan = Format::of(definition.bits).is_some_and(|f| f.is_nan(result.bits[0]));
            let unknown =
                result.undefined | result.opaque | if is_nan { result.computed } else { 0 };
            (unknown == 0).then_some(result.bits[0])
        };
        let choices =
            results.chunks(definition.width()).map(|choice| choice.iter().map(known).collect());
        { choices }.all_equal_value().ok()?
    }

    fn intern(&mut self, definition: Definition) -> Node {
        if let Some(&known) = self.index.get(&definition) {
            return known;
        }
        if !definition.has_choices() {
            self.index.insert(definition.clone(), self.len());
        }
        let traits = self.infer(&definition);
        self.nodes.push((definition, traits));
        self.len() - 1
    }

    fn infer(&self, definition: &Definition) -> Traits {
        let operands = definition.operands.iter().map(|&operand| self.traits(operand));
        let mut may_be_undefined = operands.clone().any(|operand| operand.may_be_undefined);
        let mut first_passed = 0;
        if let Kind::Apply(Operation { opcode, licences, .. }) = definition.kind {
            may_be_undefined |=
                opcode.is_partial() || licences.intersects(Licences::NNAN | Licences::NINF);
            if opcode.output.base == Base::Float {
                return Traits { may_be_undefined, computed: Some(true) };
            }
            let first = (0..opcode.inputs.len()).position(|operand| opcode.passes_on(operand));
            first_passed = first.unwrap_or(usize::MAX);
        }
        let computed = operands
            .skip(first_passed)
            .map(|operand| operand.computed)
            .reduce(|a, b| a.filter(|_| a == b));
        Traits { may_be_undefined, computed: computed.unwrap_or(Some(false)) }
    }
}
