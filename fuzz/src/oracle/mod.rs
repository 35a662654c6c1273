//! Decides whether a pass has changed what a program does. There are no tolerances.
//!
//! EXACT runs both programs on the same inputs and demands matching outputs wherever the source's
//! are defined. Where `nsz` leaves choices, each sweep is checked on its own by GUIDED (see
//! [`guided`]). An output that rests on unknown NaN bits is skipped, and counted as such.

mod guided;

use foldproof_interp::{Evaluator, Interpreter, LANES, Lanes, Mask, Run};
use foldproof_ir::case::Case;
use foldproof_ir::literal::Datum;
use foldproof_ir::program::Value;
use foldproof_ir::{Function, Licences};
use foldproof_opt::{Ledger, Pass};

#[derive(Clone, Debug)]
pub enum Symptom {
    /// The pass's output is not well-formed.
    Malformed(String),
    /// The returned component of this index has other bits.
    Differs(usize),
    /// The returned component of this index has become undefined.
    Undefined(usize),
    /// Only one of the programs returns.
    Diverges,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub symptom: Symptom,
    /// Which of the case's inputs shows it.
    pub input: usize,
    /// The source, then the target. Absent if the target cannot be run.
    pub evidence: Option<Box<[Evidence; 2]>>,
}

/// One program's run on the failing input.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub function: Function,
    pub steps: Vec<(Value, Vec<Datum>)>,
    pub outcome: Result<Vec<Datum>, &'static str>,
}

/// How much the checks so far have tested.
#[derive(Clone, Default, Debug)]
pub struct Coverage {
    pub ledger: Ledger,
    /// Returned components, times inputs.
    pub outputs: u64,
    /// Those of them that were defined and known, and so were compared.
    pub compared: u64,
}

pub struct Checker {
    pass: Box<dyn Pass>,
    interpreter: Interpreter,
    pub coverage: Coverage,
}

impl Checker {
    pub fn new(pass: Box<dyn Pass>) -> Checker {
        Checker { pass, interpreter: Interpreter::default(), coverage: Coverage::default() }
    }

    /// Runs the pass on a case's function, and looks for an input that shows a fault.
    pub fn check(&mut self, case: &Case) -> Option<Fault> {
        let has_choices = |function: &Function| {
            function.instructions().any(|i| i.licences.contains(Licences::NSZ))
        };
        let mut stages = vec![case.function.clone()];
        let mut problem = None;
        self.pass.run(&mut case.function.clone(), &mut self.coverage.ledger, &mut |swept| {
            problem = swept
                .problems()
                .into_iter()
                .next()
                .map(|problem| problem.message)
                .or_else(|| changed_signature(&case.function, swept));
            stages.push(swept.clone());
            problem.is_none()
        });
        if let Some(message) = problem {
            return Some(Fault { symptom: Symptom::Malformed(message), input: 0, evidence: None });
        }
        // Each step may be right although the ends differ: a NaN's bits can be lost in one sweep
        // and fixed in the next. So comparing the ends can clear a pass, but not convict it.
        let ends = [&case.function, &stages[stages.len() - 1]];
        if stages.len() > 2
            && !stages.iter().any(has_choices)
            && self.compare(ends, &case.inputs).is_none()
        {
            return None;
        }
        stages
            .array_windows()
            .find_map(|[before, after]| self.compare([before, after], &case.inputs))
    }

    fn compare(&mut self, [source, target]: [&Function; 2], inputs: &[Vec<u64>]) -> Option<Fault> {
        inputs.chunks(LANES).enumerate().find_map(|(chunk, inputs)| {
            // A short block is repeated, which tries its inputs under different choices.
            let components = 0..inputs[0].len();
            let lanes: Vec<_> =
                components.map(|i| Lanes::from_fn(|lane| inputs[lane % inputs.len()][i])).collect();
            let mut pair = guided::Pair::new(source, target, &lanes, &mut self.interpreter);
            let (lane, symptom) = pair.check(&mut self.coverage)?;
            let input = chunk * LANES + lane % inputs.len();
            Some(Fault { symptom, input, evidence: Some(Box::new(pair.explain(lane))) })
        })
    }

    /// The names of the rewrites that have fired.
    pub fn fired(&self) -> Vec<String> {
        let names = self.pass.rewrites().into_iter().enumerate();
        names
            .filter(|&(index, _)| self.coverage.ledger.fired(index) > 0)
            .map(|(_, name)| name)
            .collect()
    }
}

fn changed_signature(before: &Function, after: &Function) -> Option<String> {
    let is_same = before.mode == after.mode
        && before.input_layout().eq(after.input_layout())
        && before.result_types() == after.result_types();
    (!is_same).then(|| "the function's mode, parameters or result types have changed".into())
}

/// The lanes in which the target fails to refine the source, by symptom; and how many outputs were
/// judged.
fn compare(source: &Run, target: &Run, evaluator: &mut Evaluator) -> (Vec<(Mask, Symptom)>, u64) {
    let diverges = source.returned & (target.undefined | target.exhausted)
        | source.exhausted & target.returned;
    let mut failures = vec![(diverges, Symptom::Diverges)];
    let mut compared = 0;
    for (index, ((a, bits), (b, _))) in source.outputs.iter().zip(&target.outputs).enumerate() {
        let judged = source.returned & target.returned & !(a.undefined | a.opaque | b.opaque);
        compared += u64::from(judged.count_ones());
        failures.push((judged & b.undefined, Symptom::Undefined(index)));
        failures.push((
            judged & !b.undefined & !evaluator.matching(a, b, *bits),
            Symptom::Differs(index),
        ));
    }
    failures.retain(|(lanes, _)| *lanes != 0);
    (failures, compared)
}

impl Symptom {
    pub fn is_like(&self, other: &Symptom) -> bool {
        matches!(self, Symptom::Malformed(_)) == matches!(other, Symptom::Malformed(_))
    }
}

impl std::fmt::Display for Symptom {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Symptom::Malformed(message) => write!(f, "the pass's output is malformed: {message}"),
            Symptom::Differs(_) => write!(f, "a result changes"),
            Symptom::Undefined(_) => write!(f, "a result becomes undefined"),
            Symptom::Diverges => write!(f, "only one of the programs returns"),
        }
    }
}

impl Coverage {
    /// Hands over the counts so far, and starts again from zero.
    pub fn take(&mut self) -> Coverage {
        let [outputs, compared] = [&mut self.outputs, &mut self.compared].map(std::mem::take);
        Coverage { ledger: self.ledger.take(), outputs, compared }
    }

    pub fn merge(&mut self, other: &Coverage) {
        self.ledger.merge(&other.ledger);
        self.outputs += other.outputs;
        self.compared += other.compared;
    }
}
