//! A whole rule: every size and mode, and the verdict that they add up to.

mod diagnosis;
mod inexact;

pub use diagnosis::{Cause, Diagnosis, Remedy};

use crate::answer::Answer;
use crate::challenge::Outcome;
use crate::functions::Functions;
use crate::obligation::{Obligation, Standard};
use crate::search::{Effort, Search};
use crate::smt::{self, Proofs};
use crate::verdict::{Doubt, Verdict};
use foldproof_ir::bits::Sizes;
use foldproof_ir::condition::Condition;
use foldproof_ir::mode::ControlScope;
use foldproof_ir::rule::{Instance, Reading};
use foldproof_ir::syntax::suggest;
use foldproof_ir::term::Graph;
use foldproof_ir::{Controls, Licences, Mode, Rule};
use itertools::Itertools;
use std::sync::Arc;
use std::time::Duration;

/// How each obligation is decided.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Engine {
    /// Simplification, special values, abstraction, splitting and enumeration around z3.
    Staged,
    /// Plain z3 on the direct encoding.
    Z3,
}

/// Which sizes and modes a proof covers, and how hard it tries.
#[derive(Clone, Debug)]
pub struct Options {
    /// Narrows the sizes that a rule leaves free.
    pub sizes: Sizes,
    /// The denormal and rounding settings in scope.
    pub controls: ControlScope,
    /// What the modes in scope do not preserve.
    pub unpreserved: Licences,
    /// For one rule at one size.
    pub timeout: Duration,
    /// Staged, unless z3 alone is wanted as a reference.
    pub engine: Engine,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            sizes: Sizes::ALL,
            controls: ControlScope::default(),
            unpreserved: Licences::empty(),
            timeout: Duration::from_secs(5),
            engine: Engine::Staged,
        }
    }
}

/// The direct encoding of one obligation, which is unsatisfiable if the obligation holds.
pub struct Query {
    /// The sizes and mode, in letters, digits and hyphens.
    pub name: String,
    /// An SMT-LIB script that ends in `(check-sat)`.
    pub smt: String,
}

/// Proves rules. Threads can share one, and then share the proofs of equal queries.
pub struct Prover {
    options: Options,
    proofs: Arc<Proofs>,
    /// Whether one obligation that runs out of time ends the work on its rule.
    is_hasty: bool,
}

impl Prover {
    /// Starts with no proofs remembered.
    pub fn new(options: Options) -> Prover {
        Prover { options, proofs: Arc::default(), is_hasty: false }
    }

    /// Judges a rule at every size and in every mode in scope.
    pub fn prove(&self, rule: &Rule) -> Verdict {
        self.attempt().judge(rule)
    }

    fn attempt(&self) -> Attempt<'_> {
        Attempt { prover: self, queries: None, inputs_tried: 0 }
    }

    /// Also returns the obligations that the verdict rests on.
    pub fn prove_with_queries(&self, rule: &Rule) -> (Verdict, Vec<Query>) {
        let mut attempt = Attempt { queries: Some(Vec::new()), ..self.attempt() };
        (attempt.judge(rule), attempt.queries.unwrap_or_default())
    }
}

/// A rule at one size, with the modes that can matter to it, mildest first.
struct Task<'r> {
    instance: Instance<'r>,
    modes: Vec<Controls>,
}

struct Attempt<'p> {
    prover: &'p Prover,
    queries: Option<Vec<Query>>,
    inputs_tried: u64,
}

impl<'p> Attempt<'p> {
    fn judge(&mut self, rule: &Rule) -> Verdict {
        let tasks = self.tasks(rule);
        let reading = Reading { granted: self.prover.options.unpreserved, ..Reading::default() };
        let verdict = match rule.is_inexact() {
            true => self.inexact(&tasks),
            false => self.check(&tasks, reading, Standard::Refinement, Effort::Full),
        };
        match verdict {
            Verdict::Proved | Verdict::ProvedReal => match self.applies(&tasks, reading) {
                Ok(true) => verdict,
                Ok(false) => Verdict::Vacuous,
                Err(unknown) => unknown,
            },
            Verdict::Refuted(_) if !rule.unread_conditions.is_empty() => {
                let known = || Condition::all().map(|condition| -> &str { condition.name });
                let hint = |name: &String| suggest(name, known().filter(|known| known != name));
                let hints = rule.unread_conditions.iter().map(hint).join("");
                Verdict::Unsupported(format!(
                    "condition {}{hints}",
                    rule.unread_conditions.join(", ")
                ))
            }
            Verdict::Refuted(_) => {
                match rule.without_medium_precision().map(|relaxed| self.judge(&relaxed)) {
                    Some(relaxed) if relaxed.holds() => Verdict::ProvedReal,
                    Some(unknown @ Verdict::Unknown { .. }) => unknown,
                    _ => verdict,
                }
            }
            verdict => verdict,
        }
    }

    fn tasks<'r>(&self, rule: &'r Rule) -> Vec<Task<'r>> {
        let options = &self.prover.options;
        let task = |instance: Instance<'r>| {
            let consulted = instance.encode(&Graph::default(), Reading::default()).consulted;
            Task { instance, modes: options.controls.settings(consulted) }
        };
        rule.instances(options.sizes).into_iter().map(task).collect()
    }

    fn search(&self, effort: Effort, budget: Duration) -> Search<'p> {
        let options = &self.prover.options;
        let effort = if options.engine == Engine::Z3 && effort == Effort::Full {
            Effort::Direct
        } else {
            effort
        };
        Search::new(effort, budget, &self.prover.proofs)
    }

    fn unknown(&self, open: Vec<(&Task, Doubt)>) -> Option<Verdict> {
        let places = open.iter().map(|(task, _)| task.instance.to_string()).unique().collect();
        let doubt = open.into_iter().next()?.1;
        Some(Verdict::Unknown { doubt, places, inputs_tried: self.inputs_tried })
    }

    /// Tests every size and mode before it solves any, since a wrong rule then needs no solver.
    fn check(
        &mut self,
        tasks: &[Task],
        reading: Reading,
        standard: Standard,
        effort: Effort,
    ) -> Verdict {
        let pairs = tasks
            .iter()
            .enumerate()
            .flat_map(|(index, task)| task.modes.iter().map(move |&mode| (index, mode)));
        let mut pending = pairs.map(|(index, mode)| (index, mode, Doubt::OutOfTime)).collect_vec();
        let tests_first = self.prover.options.engine == Engine::Staged && effort == Effort::Full;
        pending.sort_by_key(|&(_, mode, _)| mode.count());

        for round in tests_first.then_some(Effort::Tests).into_iter().chain([effort]) {
            let mut budgets = vec![self.prover.options.timeout; tasks.len()];
            for (index, controls, _) in std::mem::take(&mut pending) {
                let (instance, graph) = (&tasks[index].instance, Graph::default());
                let mut obligation =
                    Obligation::new(&graph, instance, Reading { controls, ..reading }, standard);
                let mut search = self.search(round, budgets[index]);
                let outcome = obligation.settle(&mut search);
                budgets[index] = search.time_left();
                self.inputs_tried += search.inputs_tried;
                if round == effort || !matches!(outcome, Outcome::Open(_)) {
                    let kind = if standard == Standard::Refinement { "bits" } else { "exact" };
                    self.record(kind, instance, controls, || {
                        smt::direct(obligation.challenge.violation).text
                    });
                }
                match outcome {
                    Outcome::Holds => {}
                    Outcome::Fails(counterexample) => {
                        return Verdict::Refuted(counterexample.into());
                    }
                    Outcome::Open(doubt) => {
                        let gives_up =
                            self.prover.is_hasty && round == effort && doubt == Doubt::OutOfTime;
                        pending.push((index, controls, doubt));
                        if gives_up {
                            break;
                        }
                    }
                }
            }
        }
        let open = pending.into_iter().map(|(index, _, doubt)| (&tasks[index], doubt));
        self.unknown(open.collect()).unwrap_or(Verdict::Proved)
    }

    fn record(
        &mut self,
        kind: &str,
        instance: &Instance,
        controls: Controls,
        smt: impl FnOnce() -> String,
    ) {
        if let Some(queries) = &mut self.queries {
            let name =
                format!("{kind}-{}-{}", instance.sizes.iter().format("-"), Mode::from(controls));
            queries.push(Query {
                name: name.replace(',', "-"),
                smt: format!("{}(check-sat)\n", smt()),
            });
        }
    }

    /// Whether the rule ever fires on a defined source. It fails with an unknown verdict.
    fn applies(&self, tasks: &[Task], reading: Reading) -> Result<bool, Verdict> {
        let mut open = Vec::new();
        for task in tasks {
            let mut search = self.search(Effort::Tests, self.prover.options.timeout);
            for &controls in &task.modes {
                let graph = Graph::default();
                let applies =
                    task.instance.encode(&graph, Reading { controls, ..reading }).applies();
                match search.confirm(Functions::default().free_nan_bits(&[applies])[0]) {
                    Answer::Model(_) => return Ok(true),
                    Answer::Unsatisfiable => {}
                    Answer::Open(doubt) => open.push((task, Doubt::MayBeVacuous(doubt.into()))),
                }
            }
        }
        self.unknown(open).map_or(Ok(false), Err)
    }
}
