//! Decides whether a pass has changed what a program does. There are no tolerances.
//!
//! EXACT runs both programs on the same inputs and demands matching outputs wherever the source's
//! are defined. Where licences leave choices, each sweep is checked on its own by GUIDED (see
//! [`guided`]). A pass that reports a witness is checked by REPLAY (see [`replay`]). An output that
//! rests on unknown NaN bits is skipped, and counted as such. Each sweep must also leave the
//! function well-formed, and gain no licence; and the pass must come to rest without a panic.
//!
//! The oracles share the IR and the interpreter with the passes, but none of their matching.

mod changes;
mod compare;
mod coverage;
mod fault;
mod guided;
mod history;
mod inexact;
mod narrowing;
mod permit;
mod replay;
mod symptom;
mod validation;

pub(crate) use compare::compared_outputs;
pub use coverage::{Coverage, Share, add_counts};
pub use fault::{Exhibit, Fault};
pub(crate) use guided::Rigour;
pub use narrowing::guess_narrowing;
pub(crate) use permit::Level;
pub use permit::Permit;
pub use symptom::Symptom;

use crate::watchdog;
use changes::Changes;
use compare::Engines;
use foldproof_interp::{LANES, Lanes};
use foldproof_ir::case::Case;
use foldproof_ir::program::Names;
use foldproof_ir::shader::Witness;
use foldproof_ir::{Function, Licences, Words};
use foldproof_opt::{Ledger, Liberties, Pass, catch_panic};
use foldproof_verify::{Mismatch, Validation, Validator, Verdict};
use guided::{Freedom, Pair};

/// A [`Fault`] within one pass.
struct Flaw {
    symptom: Symptom,
    /// Counted through all the blocks of inputs.
    lane: usize,
    evidence: Exhibit,
}

/// Makes the pass at a position.
type Rebuild = Box<dyn Fn(usize) -> Box<dyn Pass>>;

/// Runs passes on cases, and judges each sweep with the oracles.
pub struct Checker {
    passes: Vec<(Box<dyn Pass>, Liberties)>,
    rebuild: Option<Rebuild>,
    engines: Engines,
    validator: Validator,
    /// Whether to use it on a case that does not ask for it.
    validates: bool,
    pub(crate) rigour: Rigour,
    /// What the validator said of the last case, if that got past the other oracles.
    pub validation: Option<Validation>,
    /// What all its checks so far have exercised.
    pub coverage: Coverage,
}

impl Checker {
    /// Checks passes that run one after the other, each with the guard of this name dropped.
    pub fn new(passes: Vec<Box<dyn Pass>>, dropped: Option<&'static str>) -> Checker {
        let ledgers = vec![Ledger::dropping(dropped); passes.len()];
        let with_liberties = |pass: Box<dyn Pass>| {
            let liberties = pass.liberties();
            (pass, liberties)
        };
        let passes = passes.into_iter().map(with_liberties).collect();
        Checker {
            passes,
            rebuild: None,
            validator: Validator::default(),
            validates: false,
            rigour: Rigour::Confirm,
            validation: None,
            engines: Engines::default(),
            coverage: Coverage { ledgers, ..Coverage::default() },
        }
    }

    /// Says how to replace a pass that has panicked, and so may be in any state.
    pub(crate) fn rebuilding(self, rebuild: impl Fn(usize) -> Box<dyn Pass> + 'static) -> Checker {
        Checker { rebuild: Some(Box::new(rebuild)), ..self }
    }

    /// Also proves each run of a pass in which the other oracles find no fault.
    pub fn validating(self, validator: Validator) -> Checker {
        Checker { validator, validates: true, ..self }
    }

    /// Runs the passes on a case's function, and looks for an input that shows a fault.
    pub fn check(&mut self, case: &Case) -> Option<Fault> {
        // A short block is repeated, which tries its inputs under different choices.
        let blocks: Vec<_> = case.inputs.chunks(LANES).map(Lanes::block).collect();
        let mut function = case.function.clone();
        self.validation = None;
        let fault = (0..self.passes.len()).find_map(|pass| {
            let (mut stages, mut proved_input) = (vec![function.clone()], None);
            let flaw = self.check_pass(pass, &mut function, &mut stages, &blocks);
            let Flaw { symptom, lane, evidence } = flaw.or_else(|| {
                let validates = self.validates || case.needs_proof;
                let Mismatch { input, result, runs } =
                    validates.then(|| self.validate(pass, &stages))??;
                proved_input = Some(input);
                let symptom = Symptom::of_mismatch(result, &runs[1]);
                Some(Flaw { symptom, lane: 0, evidence: Exhibit::Runs(runs.into()) })
            })?;
            let start = lane / LANES * LANES;
            let input = start + (lane - start) % (case.inputs.len() - start).max(1);
            let given = stages.swap_remove(0);
            Some(Fault { symptom, pass, given, input, proved_input, evidence })
        });
        let is_judged = fault.as_ref().is_none_or(|fault| fault.proved_input.is_some());
        if let Some(validation) = self.validation.as_ref().filter(|_| is_judged) {
            *self.coverage.verdicts.entry(validation.verdict.name()).or_default() += 1;
        }
        fault
    }

    fn validate(&mut self, pass: usize, stages: &[Function]) -> Option<Mismatch> {
        let witness = self.passes[pass].0.witness();
        let found = validation::validate_run(&mut self.validator, stages, witness);
        let overall = self.validation.take().unwrap_or(Verdict::Proved.into()).then(found);
        let Verdict::Refuted(mismatch) = &self.validation.insert(overall).verdict else {
            return None;
        };
        Some(Mismatch::clone(mismatch))
    }

    /// Appends the function after each sweep to `stages`.
    fn check_pass(
        &mut self,
        index: usize,
        function: &mut Function,
        stages: &mut Vec<Function>,
        blocks: &[Vec<Lanes>],
    ) -> Option<Flaw> {
        let (pass, liberties) = &mut self.passes[index];
        let (liberties, mut problem) = (*liberties, None);
        let mut inspect = |swept: &Function| {
            watchdog::sweep_returned();
            let malformed = swept.problems().into_iter().next().map(|problem| problem.message);
            problem = malformed.or_else(|| changed_signature(&stages[0], swept));
            stages.push(swept.clone());
            problem.is_none()
        };
        let ledger = &mut self.coverage.ledgers[index];
        watchdog::enter_pass(index, function);
        let ending = catch_panic(|| pass.run(function, ledger, &mut inspect));
        watchdog::leave_pass();
        let claimed = std::mem::take(&mut self.coverage.ledgers[index].inexact);
        let rests = match ending {
            Ok(rests) => rests,
            Err(panic) => {
                self.rebuild.iter().for_each(|rebuild| *pass = rebuild(index));
                let evidence = Exhibit::Given(Box::new(stages[stages.len() - 1].clone()));
                return Some(Flaw { symptom: Symptom::Panics(panic), lane: 0, evidence });
            }
        };
        let freedom = Freedom { liberties, claimed: &claimed };
        if let (Some(witness), [source, .., target], None) = (pass.witness(), &stages[..], &problem)
        {
            let witness = witness.clone();
            return self.replay([source, target], &witness, blocks);
        }
        let sound = &stages[..stages.len() - usize::from(problem.is_some())];
        let last = &stages[stages.len() - 1];
        if let Some(flaw) = self.check_sweeps(sound, freedom, blocks) {
            Some(flaw)
        } else if let Some(problem) = problem {
            Some(listed(Symptom::Malformed(problem), [&sound[sound.len() - 1], last]))
        } else {
            (!rests)
                .then(|| listed(Symptom::NoFixpoint, [&stages[0], stages.get(1).unwrap_or(last)]))
        }
    }

    /// `sound` has the function before the first sweep, and after each that left it well-formed.
    fn check_sweeps(
        &mut self,
        sound: &[Function],
        freedom: Freedom,
        blocks: &[Vec<Lanes>],
    ) -> Option<Flaw> {
        let liberties = freedom.liberties;
        let sweeps: Vec<_> =
            sound.array_windows().map(|[before, after]| Changes::between(before, after)).collect();

        // Each step may be right although the ends differ: a NaN's bits can be lost in one sweep
        // and fixed in the next. So comparing the ends can clear a pass, but not convict it.
        let choices =
            if liberties.fuses { Licences::NSZ | Licences::CONTRACT } else { Licences::NSZ };
        let has_choices =
            sound.iter().flat_map(Function::instructions).any(|i| i.licences.intersects(choices));
        let is_clear = sweeps.len() > 1 && !has_choices && {
            let ends = Changes::between(&sound[0], &sound[sweeps.len()]);
            self.clears(&ends, freedom, blocks)
        };
        sweeps.iter().find_map(|changes| {
            let differs = if is_clear { None } else { self.compare(changes, freedom, blocks) };
            differs.or_else(|| gained_licence(changes, liberties))
        })
    }

    fn replay(
        &mut self,
        pair @ [source, target]: [&Function; 2],
        witness: &Witness,
        blocks: &[Vec<Lanes>],
    ) -> Option<Flaw> {
        let refused = replay::changed_interface(source, target).map(Symptom::Malformed);
        let refused =
            refused.or_else(|| replay::unpermitted(source, witness).map(Symptom::NotPermitted));
        let share = self.coverage.modes.entry(source.mode).or_default();
        refused.map(|symptom| listed(symptom, pair)).or_else(|| {
            blocks.iter().enumerate().find_map(|(block, inputs)| {
                let (lane, symptom, runs) =
                    replay::check(pair, witness, inputs, &mut self.engines, share)?;
                Some(Flaw {
                    symptom,
                    lane: block * LANES + lane,
                    evidence: Exhibit::Runs(runs.into()),
                })
            })
        })
    }

    fn clears(&mut self, changes: &Changes, freedom: Freedom, blocks: &[Vec<Lanes>]) -> bool {
        let share = self.coverage.modes.entry(changes.source.function.mode).or_default();
        blocks.iter().all(|inputs| {
            let mut pair = Pair::new(changes, freedom, inputs, &mut self.engines);
            pair.check(share, Rigour::Suspect).is_none()
        })
    }

    fn compare(
        &mut self,
        changes: &Changes,
        freedom: Freedom,
        blocks: &[Vec<Lanes>],
    ) -> Option<Flaw> {
        let share = self.coverage.modes.entry(changes.source.function.mode).or_default();
        blocks.iter().enumerate().find_map(|(block, inputs)| {
            let mut pair = Pair::new(changes, freedom, inputs, &mut self.engines);
            let (lane, symptom) = pair.check(share, self.rigour)?;
            let evidence = Exhibit::Runs(Box::new(pair.explain(lane)));
            Some(Flaw { symptom, lane: block * LANES + lane, evidence })
        })
    }
}

fn listed(symptom: Symptom, pair: [&Function; 2]) -> Flaw {
    Flaw { symptom, lane: 0, evidence: Exhibit::Listings(Box::new(pair.map(Clone::clone))) }
}

fn gained_licence(changes: &Changes, liberties: Liberties) -> Option<Flaw> {
    let (value, licence) = changes.gained_licence(liberties.writes & Licences::UNPRESERVED)?;
    let value = Names::of(changes.target.function).definition(value);
    let licence: String = licence.words().collect();
    let pair = [changes.source.function, changes.target.function];
    Some(listed(Symptom::GainsLicence(format!("{value} gains `{licence}`")), pair))
}

fn changed_signature(before: &Function, after: &Function) -> Option<String> {
    let is_same = (before.mode, before.features) == (after.mode, after.features)
        && before.input_layout().eq(after.input_layout())
        && before.result_types() == after.result_types();
    let keeps_types = before.values.len() <= after.values.len()
        && before.values.iter().zip(&after.values).all(|(old, new)| old.ty == new.ty);
    (!is_same || !keeps_types)
        .then(|| "the function's mode, signature or values' types have changed".into())
}
