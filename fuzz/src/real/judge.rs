//! Whether what a real compiler made of a program is allowed, on some inputs.
//!
//! A result that differs from the source's strict one is wrong only if no choice of the source's
//! gives it. Each result is judged on its own. One that rests on `contract` or `reassoc` is judged
//! only where nothing with that licence rounds, and it takes the prover to convict.

use super::slices::only_result;
use crate::oracle::{Share, Symptom, compared_outputs};
use foldproof_bridge::compilers::{Product, Translation};
use foldproof_interp::{
    Choices, Evaluator, Event, Evidence, Interpreter, LANES, Lanes, Mask, Operation, Run, lanes_of,
};
use foldproof_ir::program::{Block, Definitions, Exit, Instruction, Operand};
use foldproof_ir::{Base, Format, Function, Licences};
use foldproof_verify::{Validator, Verdict};
use std::borrow::Cow;

/// How many sequences of choices are tried for one result.
const MAX_SEQUENCES: usize = 512;

/// From the best news to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// Every result that the language specifies has the strict bits.
    Agreed,
    Permitted,
    /// No result is specified, or one has too many choices to tell.
    Unspecified,
}

pub struct Wrong {
    /// Which of the case's inputs.
    pub input: usize,
    /// The input that shows it in their place, if it took the prover to find one.
    pub proved_input: Option<Vec<u64>>,
    pub symptom: Symptom,
    pub runs: [Evidence; 2],
}

#[derive(Default)]
pub struct Judge {
    interpreter: Interpreter,
    /// For the guide, which runs while the interpreter is busy.
    evaluator: Evaluator,
    pub validator: Validator,
}

/// One block of inputs, and what the compiled program gives on it.
struct Trial<'t> {
    translation: &'t Translation,
    start: usize,
    inputs: Vec<Lanes>,
    found: Run,
}

impl Trial<'_> {
    fn input(&self, lane: usize) -> Vec<u64> {
        self.inputs.iter().map(|scalar| scalar.bits[lane]).collect()
    }

    /// For results alone, a function that returns those of a lane.
    fn target(&self, lane: usize) -> Cow<'_, Function> {
        let Translation { source, product, .. } = self.translation;
        if let Product::Program(target) = product {
            return Cow::Borrowed(target);
        }
        let results = self
            .found
            .outputs
            .iter()
            .map(|&(ref value, bits)| Operand::Constant { value: value.bits[lane], bits });
        let blocks = vec![Block { exit: Exit::Return(results.collect()), ..Block::default() }];
        Cow::Owned(Function { blocks, variables: Vec::new(), ..source.clone() })
    }
}

impl Judge {
    pub fn judge(
        &mut self,
        translation: &Translation,
        inputs: &[Vec<u64>],
        share: &mut Share,
    ) -> Result<Agreement, Box<Wrong>> {
        let (mut worst, before) = (Agreement::Agreed, share.compared);
        for (index, block) in inputs.chunks(LANES).enumerate() {
            worst = worst.max(self.block(translation, index * LANES, block, share)?);
        }
        Ok(if share.compared == before { Agreement::Unspecified } else { worst })
    }

    fn block(
        &mut self,
        translation: &Translation,
        start: usize,
        block: &[Vec<u64>],
        share: &mut Share,
    ) -> Result<Agreement, Box<Wrong>> {
        let (source, active) = (&translation.source, Mask::MAX >> (LANES - block.len()));
        let scalar = |(index, (_, bits))| {
            Lanes::from_fn(|lane| translation.scalar(&block[lane % block.len()], index, bits))
        };
        let inputs: Vec<_> = source.input_layout().enumerate().map(scalar).collect();
        let expected = self.interpreter.run(source, &inputs, active, None);
        let found = match &translation.product {
            Product::Program(target) => {
                self.interpreter.run(target, &inputs, expected.returned, None)
            }
            Product::Results(results) => as_run(&results[start..start + block.len()], &expected),
        };
        share.outputs += (expected.outputs.len().min(found.outputs.len()) * block.len()) as u64;
        share.compared += compared_outputs(&expected, &found);

        let stops = expected.returned & (found.undefined | found.exhausted);
        let mut suspects = expected.wrong_outputs(&found, &mut self.evaluator);
        if suspects.iter().fold(stops, |all, lanes| all | lanes) == 0 {
            return Ok(Agreement::Agreed);
        }
        let controls = source.mode.controls;
        if controls.flushing() != controls {
            let flushed = self.interpreter.run(
                &Function { mode: controls.flushing().into(), ..source.clone() },
                &inputs,
                active,
                None,
            );
            suspects
                .iter_mut()
                .zip(flushed.wrong_outputs(&found, &mut self.evaluator))
                .for_each(|(lanes, still)| *lanes &= still);
        }
        let (trial, mut worst) =
            (Trial { translation, start, inputs, found }, Agreement::Permitted);
        let results = suspects.into_iter().enumerate().map(|(index, lanes)| (Some(index), lanes));
        for (result, lanes) in results.chain([(None, stops)]).filter(|&(_, lanes)| lanes != 0) {
            worst = worst.max(self.result(&trial, result, lanes)?);
        }
        Ok(worst)
    }

    /// With no result, the lanes are those in which the target does not return.
    fn result(
        &mut self,
        trial: &Trial,
        result: Option<usize>,
        lanes: Mask,
    ) -> Result<Agreement, Box<Wrong>> {
        let (source, mut found) =
            (only_result(&trial.translation.source, result), trial.found.clone());
        found.outputs = result.map(|index| found.outputs.swap_remove(index)).into_iter().collect();
        found.undefined |= found.exhausted;
        let licences: Licences =
            source.instructions().map(|instruction| instruction.licences).collect();
        let mut choices = Choices::new(lanes);
        if source.mode.controls != source.mode.controls.strict() {
            let expected = self.run_unless_inexact(&source, &trial.inputs, |it, result| {
                may_underflow(&source, it, result)
            });
            choices.pending &= expected.wrong_lanes(&found, &mut self.evaluator);
        }
        if licences.intersects(Licences::FUSING) {
            choices.pending &= self.inexcusable(&source, trial, result, &found);
        }
        for _ in 0..MAX_SEQUENCES {
            let Some((run, tried)) =
                choices.run_next(&mut self.interpreter, &source, &trial.inputs)
            else {
                return Ok(Agreement::Permitted);
            };
            let wrong = tried & run.wrong_lanes(&found, &mut self.evaluator);
            let Some(lane) = lanes_of(wrong & !choices.pending).next() else {
                choices.pending &= wrong;
                continue;
            };
            let (target, input) = (trial.target(lane), trial.input(lane));
            if licences.intersects(Licences::FUSING)
                && let Product::Program(_) = trial.translation.product
            {
                match self.validator.judge_input([&source, &only_result(&target, result)], &input) {
                    Verdict::Refuted(_) => {}
                    verdict if verdict.holds() => return Ok(Agreement::Permitted),
                    _ => return Ok(Agreement::Unspecified),
                }
            }
            let runs = [&trial.translation.source, &target].map(|function| {
                let (trace, run) = self.interpreter.trace(function, &input);
                trace.evidence(&run)
            });
            return Err(Wrong {
                input: trial.start + lane,
                proved_input: None,
                symptom: Symptom::of_mismatch(result, &runs[1]),
                runs,
            }
            .into());
        }
        Ok(Agreement::Unspecified)
    }

    /// A strict run in which a float instruction's result is unknown where it rounds, of some lanes.
    fn run_unless_inexact(
        &mut self,
        function: &Function,
        inputs: &[Lanes],
        lanes: impl Fn(&Instruction, &Lanes) -> Mask,
    ) -> Run {
        let (definitions, evaluator) = (Definitions::of(function), &mut self.evaluator);
        let mut guide = |event: Event| {
            if let Some((_, instruction)) = definitions.get(event.value)
                && instruction.opcode.is_float()
                && let lanes @ 1.. = lanes(instruction, event.result)
            {
                let exact = match instruction.modifiers.is_empty() {
                    true => {
                        evaluator.exact_lanes(Operation::of(instruction, function), event.operands)
                    }
                    false => 0,
                };
                event.result.opaque |= lanes & !exact;
            }
        };
        self.interpreter.run(function, inputs, Mask::MAX, Some(&mut guide))
    }

    /// The lanes that are still wrong, although `contract` and `reassoc` excuse any rounding.
    fn inexcusable(
        &mut self,
        source: &Function,
        trial: &Trial,
        result: Option<usize>,
        found: &Run,
    ) -> Mask {
        let expected = self.run_unless_inexact(source, &trial.inputs, |it, _| {
            if it.licences.intersects(Licences::FUSING) { Mask::MAX } else { 0 }
        });
        let lanes = expected.wrong_lanes(found, &mut self.evaluator);
        if lanes == 0 || !source.instructions().any(|it| it.licences.contains(Licences::REASSOC)) {
            return lanes;
        }
        // Regrouping may round where the source does not, which only a program can show.
        let Product::Program(target) = &trial.translation.product else { return 0 };
        let run =
            self.run_unless_inexact(&only_result(target, result), &trial.inputs, |_, _| Mask::MAX);
        let rounded = run.outputs.iter().fold(run.opaque, |lanes, (value, _)| lanes | value.opaque);
        lanes & !rounded
    }
}

/// Hardware may flush a denormal before it is rounded up to the least normal number.
fn may_underflow(function: &Function, instruction: &Instruction, result: &Lanes) -> Mask {
    let format = Format::of(function.ty(instruction.result).bits)
        .filter(|&format| function.mode.controls.may_flush(format));
    let is = |value| !result.differs_from(&[value; LANES]);
    format.map_or(0, |format| is(format.min_normal()) | is(format.min_normal() | format.sign()))
}

/// Where the source gives a float, any NaN will do for another.
fn as_run(results: &[Vec<u64>], expected: &Run) -> Run {
    let floats = lanes_of(expected.returned)
        .next()
        .and_then(|lane| expected.outcome(lane).ok())
        .unwrap_or_default();
    let output = |(index, &(_, bits)): (usize, &(Lanes, u8))| {
        let computed = if floats.get(index).is_some_and(|datum| datum.base == Base::Float) {
            Mask::MAX
        } else {
            0
        };
        (Lanes { computed, ..Lanes::from_fn(|lane| results[lane % results.len()][index]) }, bits)
    };
    let mut run = Run::default();
    (run.outputs, run.returned) =
        (expected.outputs.iter().enumerate().map(output).collect(), Mask::MAX);
    run
}
