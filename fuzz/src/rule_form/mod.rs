//! A straight-line finding as one rule.
//!
//! Nearly any rule is refuted once a constant in it becomes a variable, `a + 0 => a` included. So
//! a constant is opened only where the pass makes the same rewrite with other values in its place.

mod spell;

use crate::oracle::{Exhibit, Fault};
use crate::subject::Subject;
use crate::watchdog;
use foldproof_ir::program::Operand;
use foldproof_ir::rule::{Guard, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Base, Control, Controls, Format, Function, Rule, special, syntax};
use foldproof_opt::{Ledger, catch_panic};
use foldproof_verify::{Diagnosis, Options, Prover, Verdict};
use itertools::Itertools;
use spell::Speller;
use std::fmt;
use std::time::Duration;

/// For one rule at one size. Wrong rules mostly fall to testing, so this bounds only `holds_if`.
const TIMEOUT: Duration = Duration::from_secs(1);
/// A larger case is no rule that anyone wrote.
const MAX_INSTRUCTIONS: usize = 16;
/// How many other values a constant is tried with.
const PROBES: usize = 2;

/// What a pass did wrong, as rules that the prover refutes.
#[derive(Clone, Debug)]
pub struct RuleForm {
    /// The rewrite as it happened, with the case's constants and mode.
    pub rule: Rule,
    /// The same with variables for constants and without the mode, if that changes anything.
    pub general: Option<Rule>,
    /// Of the more general of the two. It has `holds_if`.
    pub diagnosis: Diagnosis,
}

/// The sweep that goes wrong.
struct Rewrite<'r> {
    subject: Subject,
    source: &'r Function,
    target: &'r Function,
    /// Which returned scalar is wrong.
    result: usize,
    is_inexact: bool,
}

impl RuleForm {
    /// For a fault of a subject that is one pass. `None` where no rule can say it: with control
    /// flow, variables or a witness, or if the fault is not a wrong value.
    pub fn of(subject: &Subject, fault: &Fault) -> Option<RuleForm> {
        let rewrite = Rewrite::of(subject.clone(), fault)?;
        let prover = Prover::new(Options { timeout: TIMEOUT, ..Options::default() });
        let is_refuted = |rule: &Rule| matches!(prover.prove(rule), Verdict::Refuted(_));

        let unguarded = rewrite.rule(&[])?;
        let guards = mode_guards(&unguarded, rewrite.source.mode.controls);
        let rule = Some(Rule { guards, ..unguarded.clone() }).filter(is_refuted)?;

        let (mut general, mut open) = (unguarded, Vec::new());
        let constants = rewrite.source.operands().filter(|operand| operand.constant().is_some());
        for constant in constants.unique() {
            let wider = [open.as_slice(), &[constant]].concat();
            if rewrite.ignores_last(&wider)
                && let Some(wrong) = rewrite.rule(&wider).filter(is_refuted)
            {
                (general, open) = (wrong, wider);
            }
        }
        let general =
            Some(general).filter(|it| it.to_string() != rule.to_string() && is_refuted(it));
        let diagnosis = prover.diagnose(general.as_ref().unwrap_or(&rule));
        Some(RuleForm { rule, general, diagnosis })
    }
}

impl<'r> Rewrite<'r> {
    fn of(subject: Subject, fault: &'r Fault) -> Option<Self> {
        let result = fault.symptom.result()?;
        let Exhibit::Runs(runs) = &fault.evidence else { return None };
        let [source, target] = runs.each_ref().map(|run| &run.function);
        let is_plain = source.size() <= MAX_INSTRUCTIONS && source.effects().next().is_none();
        if !is_plain || subject.passes()[0].witness().is_some() {
            return None;
        }
        // Without the licences for it, an inexact rewrite is wrong as an exact one.
        let is_licensed =
            source.instructions().all(|it| !it.opcode.is_float() || it.licences.is_all());
        let is_inexact = is_licensed && !sweep(&subject, source)?.1.inexact.is_empty();
        Some(Rewrite { subject, source, target, result, is_inexact })
    }

    fn text(&self, [source, target]: [&Function; 2], open: &[Operand]) -> Option<String> {
        let mut speller = Speller::new(open);
        let text = format!(
            "{} => {}",
            speller.result(source, self.result)?,
            speller.result(target, self.result)?
        );
        Some(if self.is_inexact { text.replacen('(', "(~", 1) } else { text })
    }

    /// With the `open` constants as variables.
    fn rule(&self, open: &[Operand]) -> Option<Rule> {
        syntax::parse_rules(&self.text([self.source, self.target], open)?).ok()?.pop()
    }

    /// Whether the pass does the same when the last of these constants has other values.
    fn ignores_last(&self, open: &[Operand]) -> bool {
        let Some((&old @ Operand::Constant { bits, .. }, rest)) = open.split_last() else {
            return false;
        };
        let expected = self.text([self.source, self.target], open);
        let is_fresh = |new: &Operand| {
            self.source.operands().chain(self.target.operands()).all(|used| used != *new)
        };
        // Zero and one are special to too many rewrites.
        let base = if self.reads_as_float(old) { Base::Float } else { Base::Int };
        let values = special::values(bits, base).iter().skip(4);
        let others = values.map(|&value| Operand::Constant { value, bits }).filter(is_fresh);
        let probes = others.filter_map(|new| {
            let mut probe = self.source.clone();
            probe.operands_mut().filter(|operand| **operand == old).for_each(|it| *it = new);
            probe.problems().is_empty().then_some((new, probe))
        });
        let agreeing = probes.take(PROBES).filter(|(new, probe)| {
            sweep(&self.subject, probe).is_some_and(|(swept, _)| {
                self.text([probe, &swept], &[rest, &[*new]].concat()) == expected
            })
        });
        agreeing.count() == PROBES
    }

    fn reads_as_float(&self, constant: Operand) -> bool {
        let mut reads =
            self.source.instructions().flat_map(|it| it.operands.iter().zip(it.opcode.slots()));
        reads.any(|(&operand, slot)| operand == constant && slot.base == Base::Float)
    }
}

/// `None` if the pass panics, or leaves the function malformed.
fn sweep(subject: &Subject, function: &Function) -> Option<(Function, Ledger)> {
    let (mut swept, mut ledger) = (function.clone(), Ledger::dropping(subject.dropped));
    watchdog::enter_pass(0, function);
    let ending = catch_panic(|| subject.passes()[0].sweep(&mut swept, &mut ledger));
    watchdog::leave_pass();
    (ending.is_ok() && swept.problems().is_empty()).then_some((swept, ledger))
}

/// The setting of each control that matters to a rule: once, if its widths agree.
fn mode_guards(rule: &Rule, controls: Controls) -> Vec<Guard> {
    let instances = rule.instances(Options::default().sizes);
    let consulted = instances
        .iter()
        .map(|it| it.encode(&Graph::default(), Reading::default()).consulted)
        .collect_vec();
    let of_control = |control| {
        let formats = Format::ALL.into_iter();
        let formats =
            formats.filter(|&format| consulted.iter().any(|set| set.is_on(control, format)));
        let settings =
            formats.map(|format| (controls.is_on(control, format), format)).collect_vec();
        match settings.iter().map(|&(on, _)| on).all_equal_value() {
            Ok(on) => vec![Guard::Mode { control, on, format: None }],
            Err(_) => {
                let guard = |(on, format)| Guard::Mode { control, on, format: Some(format) };
                settings.into_iter().map(guard).collect()
            }
        }
    };
    Control::ALL.into_iter().flat_map(of_control).collect()
}

/// As comments for the top of a case.
impl fmt::Display for RuleForm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "; as a rule:  {}", self.rule)?;
        self.general.iter().try_for_each(|general| writeln!(f, "; in general: {general}"))?;
        self.diagnosis.holds_if.iter().try_for_each(|remedies| {
            writeln!(
                f,
                "; holds if:   {}",
                remedies.iter().map(|remedy| remedy.name()).format(", ")
            )
        })
    }
}
