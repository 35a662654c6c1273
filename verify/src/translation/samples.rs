//! The nodes' values on a few inputs, which rule out most wrong pairs. Nothing here is trusted.

use super::dataflow::{Dataflow, Kind, Node};
use super::twins::Twins;
use foldproof_interp::{Evaluator, Lanes, Mask, lanes_of};
use foldproof_ir::Format;
use smallvec::{SmallVec, smallvec};

/// A share of a float's magnitude that other roundings might account for.
const CLOSE: f64 = 1.0 / 128.0;

/// The strict values of the nodes, on a block of inputs.
pub struct Samples {
    inputs: Vec<Lanes>,
    values: Vec<SmallVec<[Lanes; 1]>>,
}

impl Samples {
    /// Runs the target's nodes.
    pub fn of_target(twins: &Twins, inputs: Vec<Lanes>, evaluator: &mut Evaluator) -> Samples {
        let mut samples = Samples { inputs, values: vec![SmallVec::new(); twins.flow.len()] };
        let used =
            (0..twins.first_source).filter(|&node| twins.in_source[node] || twins.in_target[node]);
        used.for_each(|node| samples.run(twins.flow, evaluator, node));
        samples
    }

    /// The node's operands must have been run.
    pub fn run(&mut self, flow: &Dataflow, evaluator: &mut Evaluator, node: Node) {
        let operands = &flow[node].operands;
        self.values[node] = match flow[node].kind {
            Kind::Input(index) => smallvec![self.inputs[index]],
            Kind::Constant(value) => smallvec![Lanes::splat(value)],
            Kind::Part(index) => smallvec![self.values[operands[0]][index]],
            Kind::Pick => self.values[operands[0]].clone(),
            Kind::Apply(operation) => {
                let (operands, mut results) =
                    (operands.iter().map(|&a| &self.values[a][0]), Vec::new());
                evaluator.evaluate(operation, operands, false, &mut results);
                results.into_iter().collect()
            }
        };
    }

    /// Gives a node of the source's its twin's values, where it is defined.
    pub fn adopt(&mut self, node: Node, twin: Node) {
        for index in 0..self.values[node].len() {
            let (value, own) = (self.values[twin][index], self.values[node][index]);
            self.values[node][index] =
                Lanes { undefined: value.undefined | own.undefined, ..value };
        }
    }

    /// In how many lanes the target's node fails to refine the source's, unless that is more than a
    /// share of those that can be judged. The signs of zeros do not count, nor, if there is such
    /// a share, do small differences.
    pub fn misses(&self, pair: [Node; 2], bits: u8, share: f64) -> Option<u32> {
        self.misses_among(Mask::MAX, pair, bits, share)
    }

    /// Whether there are none in the lanes in which another node is defined.
    pub fn agree_where(&self, defined: Node, pair: [Node; 2], bits: u8) -> bool {
        self.misses_among(!self.values[defined][0].undefined, pair, bits, 0.0).is_some()
    }

    fn misses_among(
        &self,
        lanes: Mask,
        [source, target]: [Node; 2],
        bits: u8,
        share: f64,
    ) -> Option<u32> {
        let (a, b, format) = (&self.values[source][0], &self.values[target][0], Format::of(bits));
        let judged = lanes & !(a.undefined | a.opaque | b.opaque);
        let (limit, mut misses) = ((f64::from(judged.count_ones()) * share) as u32, 0);
        for lane in lanes_of(judged) {
            let are = |test: fn(Format, u64) -> bool| {
                format
                    .is_some_and(|format| test(format, a.bits[lane]) && test(format, b.bits[lane]))
            };
            let is_close = |format: Format| {
                let [a, b] = [a, b].map(|value| format.decode(value.bits[lane]));
                share > 0.0 && (a - b).abs() < a.abs() * CLOSE
            };
            let is_same = a.bits[lane] == b.bits[lane]
                || format.is_some_and(is_close)
                || are(Format::is_nan)
                || (are(|format, value| format.magnitude(value) == 0));
            misses += u32::from(!is_same || b.undefined >> lane & 1 == 1);
            if misses > limit {
                return None;
            }
        }
        Some(misses)
    }
}
