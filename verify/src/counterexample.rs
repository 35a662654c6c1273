//! A failing input, with every value that the two sides compute from it.

use crate::functions::Functions;
use crate::model::Model;
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::literal::Datum;
use foldproof_ir::lower::Scalar;
use foldproof_ir::rule::{Encoding, Reading, Side};
use foldproof_ir::term::Term;
use foldproof_ir::{Base, Controls, Opcode, Rule};
use itertools::Itertools;

/// An input on which a rule fails, as the interpreter computes it.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The denormal and rounding settings under which it fails.
    pub controls: Controls,
    /// The rule's variables, with their values.
    pub inputs: Vec<Line>,
    /// The source's operations, operands first. The last line is the result.
    pub source: Vec<Line>,
    /// The same for the replacement.
    pub target: Vec<Line>,
    /// The first component of the result that is wrong.
    pub component: usize,
    /// Whether an integer operation reads the bits of a computed NaN.
    pub reads_nan_bits: bool,
    /// Whether anything rounds on either side.
    pub(crate) rounds: bool,
    /// The compound opcodes that round on this input, so that another expansion might differ.
    pub inner_rounding: Vec<Opcode>,
}

/// An input or expression, and its value.
#[derive(Clone, Debug)]
pub struct Line {
    /// The variable's name, or the expression in rule syntax.
    pub label: String,
    /// One for a scalar, several for a vector.
    pub components: Vec<Datum>,
}

impl Counterexample {
    pub(crate) fn new<'g>(
        encoding: &Encoding<'_, 'g>,
        reading: Reading,
        functions: &mut Functions<'g>,
        model: &Model<'g>,
    ) -> Counterexample {
        let mut replay = Replay { functions, model };
        let inputs = encoding.inputs.iter().map(|input| {
            let value = input.components.iter().map(|&term| Scalar::plain(term)).collect_vec();
            replay.line(input.name.clone(), &value, input.base)
        });
        let inputs = inputs.collect();
        let rule = encoding.rule;
        let (source, target) =
            (replay.side(&encoding.source, rule), replay.side(&encoding.target, rule));

        let wrong = encoding.wrong_components().collect_vec();
        let component =
            replay.values(&wrong).iter().position(|&is_wrong| is_wrong == 1).unwrap_or(0);
        let results = encoding.source.result.iter().chain(&encoding.target.result);
        let rounds = replay
            .values(&[nothing_rounds(&results.clone().map(|value| value.float).collect_vec())])
            == [0];
        let reads_nan_bits =
            replay.values(&results.map(|value| value.opaque).collect_vec()).contains(&1);

        let steps = encoding.source.steps.iter().chain(&encoding.target.steps);
        let compounds =
            steps.filter_map(|(expr, value)| Some((expr.operation()?.opcode, value[0].float)));
        let inner_rounding = compounds
            .filter(|&(opcode, value)| {
                opcode.is_compound() && replay.values(&[nothing_rounds(&[value])]) == [0]
            })
            .map(|(opcode, _)| opcode)
            .unique()
            .collect();
        Counterexample {
            controls: reading.controls,
            inputs,
            source,
            target,
            component,
            reads_nan_bits,
            rounds,
            inner_rounding,
        }
    }

    /// The source's result, then the target's.
    pub fn results(&self) -> [&[Datum]; 2] {
        [&self.source, &self.target]
            .map(|side| side.last().map_or(&[][..], |line| &line.components))
    }
}

struct Replay<'a, 'g> {
    functions: &'a mut Functions<'g>,
    model: &'a Model<'g>,
}

impl<'g> Replay<'_, 'g> {
    fn values(&mut self, terms: &[Term<'g>]) -> Vec<u64> {
        self.model.evaluate(&self.functions.free_nan_bits(terms))
    }

    fn line(&mut self, label: String, value: &[Scalar<'g>], base: Base) -> Line {
        let values = self
            .values(&value.iter().flat_map(|scalar| [scalar.bits, scalar.undefined]).collect_vec());
        let components =
            values.into_iter().tuples().zip(value).map(|((bits, undefined), scalar)| Datum {
                value: (undefined == 0).then_some(bits),
                bits: scalar.bits.bits(),
                base,
            });
        Line { label, components: components.collect() }
    }

    fn side(&mut self, side: &Side<'_, 'g>, rule: &Rule) -> Vec<Line> {
        let inner = side.steps.iter().filter(|(expr, _)| !std::ptr::eq(*expr, side.root));
        let inner = inner.map(|(expr, value)| (expr.to_string(), value, rule.base_of(expr)));
        let lines = inner.chain([(side.root.to_string(), &side.result, rule.result_base())]);
        lines
            .unique_by(|line| line.0.clone())
            .map(|(label, value, base)| self.line(label, value, base))
            .collect()
    }
}
