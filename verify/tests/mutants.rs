//! Attacks on the prover: proved rules with one thing changed.
//!
//! `FOLDPROOF_ATTACK=FILE` attacks a `.rules` file's rules, all of their mutants, in place of a
//! sample of the built-in ones'.

use foldproof_interp::{Kernel, Machine};
use foldproof_ir::literal::Literal;
use foldproof_ir::mode::ControlScope;
use foldproof_ir::rule::{Expr, Kind, Reading};
use foldproof_ir::term::{self, Graph};
use foldproof_ir::{Licences, Rule, special, syntax};
use foldproof_verify::{Engine, Options, Prover, Verdict};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::time::Duration;

const TRIALS: usize = 1 << 16;

/// The expression with one opcode, operand, constant, condition or licence changed.
fn variants(expr: &Expr, leaves: &[Expr]) -> Vec<Expr> {
    let with = |kind| Expr { kind, ..expr.clone() };
    let mut all = Vec::new();
    all.extend(
        (!expr.conditions.is_empty()).then(|| Expr { conditions: Vec::new(), ..expr.clone() }),
    );
    match &expr.kind {
        Kind::Variable { .. } => all.extend(leaves.iter().cloned()),
        Kind::Literal(Literal::Int(value)) => {
            all.extend([value - 1, value + 1].map(|n| with(Kind::Literal(Literal::Int(n)))))
        }
        Kind::Literal(Literal::Bool(value)) => all.push(with(Kind::Literal(Literal::Bool(!value)))),
        Kind::Literal(Literal::Float(x) | Literal::EqualTo(x)) => {
            all.push(with(Kind::Literal(Literal::Float(-x))))
        }
        Kind::Operation(operation) => {
            let mut change = |edit: &dyn Fn(&mut foldproof_ir::rule::Operation)| {
                let mut changed = operation.clone();
                edit(&mut changed);
                all.push(with(Kind::Operation(changed)));
            };
            operation.opcode.siblings().for_each(|opcode| change(&|part| part.opcode = opcode));
            change(&|part| part.licences = Licences::empty());
            change(&|part| part.operands.reverse());
            for (index, operand) in operation.operands.iter().enumerate() {
                variants(operand, leaves)
                    .iter()
                    .for_each(|other| change(&|part| part.operands[index] = other.clone()));
            }
            all.extend(operation.operands.iter().cloned());
        }
    }
    all
}

fn mutants(rule: &Rule) -> Vec<Rule> {
    let is_variable = |expr: &&Expr| matches!(expr.kind, Kind::Variable { .. });
    let leaves = rule.target.walk().filter(is_variable).take(2).cloned().collect_vec();
    let sources =
        variants(&rule.source, &[]).into_iter().map(|source| Rule { source, ..rule.clone() });
    let targets =
        variants(&rule.target, &leaves).into_iter().map(|target| Rule { target, ..rule.clone() });
    let texts = sources
        .chain(targets)
        .chain([Rule { guards: Vec::new(), ..rule.clone() }])
        .map(|mutant| mutant.to_string());
    texts
        .unique()
        .filter(|text| *text != rule.to_string())
        .filter_map(|text| syntax::parse_rules(&text).ok()?.pop())
        .collect()
}

fn attacked(step: usize) -> Vec<Rule> {
    let (rules, step) = match std::env::var_os("FOLDPROOF_ATTACK") {
        Some(path) => {
            (syntax::parse_rules(&std::fs::read_to_string(path).unwrap()).unwrap().into(), 1)
        }
        None => (foldproof_corpus::rules(), step),
    };
    rules.iter().filter(|rule| !rule.is_inexact()).flat_map(mutants).step_by(step).collect()
}

/// Whether running the unsimplified rule finds an input that fails whatever signs its zeros take.
/// That is every input if there are at most 16 bits of them. It shares no stage with the prover.
fn fails_when_run(rule: &Rule, options: &Options, random: &mut SmallRng) -> bool {
    let mut machine = Machine::default();
    rule.instances(options.sizes).iter().any(|instance| {
        let consulted = instance.encode(&Graph::default(), Reading::default()).consulted;
        ControlScope::default().settings(consulted).into_iter().any(|controls| {
            let graph = Graph::default();
            let encoding = instance.encode(&graph, Reading { controls, ..Reading::default() });
            let (fails, choices) = (encoding.fails(), &encoding.source.choices);
            if choices.len() > 4
                || term::reachable(&[fails]).iter().any(|term| term.prim().is_transcendental())
            {
                return false;
            }
            let flipping = |flips: Vec<_>| {
                fails.substitute(|term| {
                    choices.contains(&term).then(|| graph.boolean(flips.contains(&term)))
                })
            };
            let always = graph.all(choices.iter().copied().powerset().map(flipping));
            let variables = always.variables();
            let kernel = Kernel::compile(&variables, &[always], TRIALS);
            let (mut frame, mut shift) = (machine.start(&kernel), 0);
            let is_small =
                variables.iter().map(|variable| u32::from(variable.bits())).sum::<u32>() <= 16;
            for (index, variable) in variables.iter().enumerate() {
                let input =
                    encoding.inputs.iter().find(|input| input.components.contains(variable));
                let pool = special::values(
                    variable.bits(),
                    input.map_or(foldproof_ir::Base::Int, |input| input.base),
                );
                let draw = |lane: u64| match random.random::<u8>() {
                    _ if is_small => lane >> shift,
                    ..64 => random.random(),
                    _ => *pool.choose(random).unwrap(),
                };
                frame.set(index, &(0..TRIALS as u64).map(draw).collect_vec());
                shift += if is_small { variable.bits() } else { 0 };
            }
            frame.run();
            frame.first_set(0).is_some()
        })
    })
}

#[test]
fn no_mutant_that_fails_when_run_is_proved() {
    let options = Options { timeout: Duration::from_secs(1), ..Options::default() };
    let (prover, mut random) = (Prover::new(options.clone()), SmallRng::seed_from_u64(0));
    let verdicts = attacked(5).into_iter().map(|mutant| {
        let verdict = prover.prove(&mutant);
        let is_claimed = matches!(verdict, Verdict::Proved | Verdict::Vacuous);
        assert!(!is_claimed || !fails_when_run(&mutant, &options, &mut random), "{mutant}");
        verdict.name()
    });
    let counts = verdicts.counts();
    println!("{counts:?}");
    assert!(counts["proved"] > 20 && counts["refuted"] > 100, "{counts:?}");
}

#[test]
fn running_sees_the_faults_that_the_prover_does() {
    let (options, mut random) = (Options::default(), SmallRng::seed_from_u64(0));
    let prover = Prover::new(options.clone());
    let refuted = attacked(23)
        .into_iter()
        .filter(|mutant| matches!(prover.prove(mutant), Verdict::Refuted(_)));
    let seen = refuted.map(|mutant| fails_when_run(&mutant, &options, &mut random)).counts();
    assert!(seen[&true] > 10 * seen.get(&false).unwrap_or(&0), "{seen:?}");
}

#[test]
fn the_staged_prover_never_contradicts_plain_z3() {
    let narrow = Options {
        sizes: [8, 16].into_iter().collect(),
        timeout: Duration::from_secs(600),
        ..Options::default()
    };
    let plain = Prover::new(Options {
        engine: Engine::Z3,
        timeout: Duration::from_millis(300),
        ..narrow.clone()
    });
    let (staged, mut agreed) = (Prover::new(narrow), [0, 0]);
    for mutant in attacked(7) {
        let reference = plain.prove(&mutant);
        if !matches!(reference, Verdict::Unknown { .. }) {
            assert_eq!(staged.prove(&mutant).name(), reference.name(), "{mutant}");
            agreed[usize::from(reference.holds())] += 1;
        }
    }
    assert!(agreed.iter().all(|&count| count > 20), "{agreed:?}");
}
