//! The bodies of the cargo-fuzz targets: one for each pass, `pipeline`, `round_trip` and `solver`.

use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Checker, Permit};
use crate::subject::Subject;
use arbitrary::Unstructured;
use foldproof_ir::case::Case;
use foldproof_ir::shader::{Choice, Narrowed, Storage, Witness};
use foldproof_ir::syntax;
use itertools::Itertools;
use std::cell::RefCell;
use std::collections::HashMap;

/// Printing and parsing undo one another, for generated programs and for any text that parses.
pub const ROUND_TRIP: &str = "round_trip";
/// The interpreter and z3 agree on a straight-line program.
pub const SOLVER: &str = "solver";

struct Harness {
    subject: Subject,
    generator: Generator,
    checker: Checker,
}

thread_local! {
    static HARNESSES: RefCell<HashMap<String, Harness>> = RefCell::default();
}

fn with_harness<T>(target: &str, body: impl FnOnce(&mut Harness) -> T) -> T {
    HARNESSES.with_borrow_mut(|harnesses| {
        body(harnesses.entry(target.into()).or_insert_with(|| {
            let subject = match target {
                ROUND_TRIP | SOLVER => Subject::pipeline(),
                pass => Subject::named(pass).unwrap_or_else(|message| panic!("{message}")),
            };
            let straight = Limits { instructions: 8, nesting: 0, inputs: 1, ..Limits::default() };
            let generator = match target {
                SOLVER => Generator::new(
                    subject.passes().iter().map(|pass| pass.shapes()).collect(),
                    Scope::default(),
                    straight,
                ),
                _ => subject.generator(Scope::default(), Limits::default()),
            };
            Harness { generator, checker: subject.checker(), subject }
        }))
    })
}

/// The program and inputs that a target makes of some bytes.
pub fn sample(target: &str, bytes: &[u8]) -> Case {
    sample_noting(target, bytes).0
}

fn sample_noting(target: &str, bytes: &[u8]) -> (Case, Witness) {
    with_harness(target, |harness| harness.generator.generate_noting(&mut Unstructured::new(bytes)))
}

/// Fails unless the permit finds just those operations and temporaries of the user's functions
/// mediump that the generator meant to be.
fn second_opinion(case: &Case, meant: &Witness) -> Result<(), String> {
    let is_inferred = |Choice { context, narrowed }: &&Choice| match *narrowed {
        _ if !context.calls.is_empty() => false,
        Narrowed::Operation(_) => true,
        Narrowed::Variable(id) => {
            case.function.body(context.body).variable(id).storage == Storage::Temporary
        }
    };
    let is_shader = case.function.effects().next().is_some();
    let found = if is_shader { Permit::of(&case.function).mediump } else { return Ok(()) };
    let differs = found.symmetric_difference(meant).find(is_inferred);
    differs.map_or(Ok(()), |choice| {
        Err(format!("; the generator and the permit differ on {choice:?}\n{case}"))
    })
}

/// # Panics
/// On a fault, with a case file as the message.
pub fn run(target: &str, bytes: &[u8]) {
    if let Err(case) = check(target, bytes) {
        panic!("\n{case}");
    }
}

/// Fails with a file that shows the fault, and describes it in a comment.
pub fn check(target: &str, bytes: &[u8]) -> Result<(), String> {
    let (case, mediump) = sample_noting(target, bytes);
    second_opinion(&case, &mediump)?;
    match target {
        ROUND_TRIP => program_round_trip(&case)
            .and_then(|()| text_round_trip(&String::from_utf8_lossy(bytes))),
        SOLVER => {
            let complaint =
                |case: &Case| foldproof_verify::crosscheck(&case.function, &case.inputs[0]).err();
            let reduced = || crate::reduce(&case, &mut |case| complaint(case).is_some());
            complaint(&case).map_or(Ok(()), |message| Err(format!("; {message}\n{}", reduced())))
        }
        _ => with_harness(target, |harness| judge(&harness.subject, &mut harness.checker, &case)),
    }
}

/// The same for any subject.
pub fn judge(subject: &Subject, checker: &mut Checker, case: &Case) -> Result<(), String> {
    checker.check(case).map_or(Ok(()), |fault| {
        Err(format!("; {}\n{}", fault.symptom, subject.minimize(case, &fault)))
    })
}

fn program_round_trip(case: &Case) -> Result<(), String> {
    let (text, expected) = (case.to_string(), case.function.renumbered());
    let is_same = |read: &Case| {
        let function = read.function.renumbered();
        let mut blocks = function.blocks.iter().zip(&expected.blocks);
        read.to_string() == text
            && blocks.all(|(a, b)| {
                (&a.phis, &a.instructions, &a.exit) == (&b.phis, &b.instructions, &b.exit)
            })
    };
    match syntax::parse_cases(&text).as_deref() {
        Ok([read]) if is_same(read) => Ok(()),
        Ok(_) => Err(format!("; this reads back as something else\n{text}")),
        Err(errors) => Err(format!("; this does not read back: {}\n{text}", errors[0].message)),
    }
}

fn text_round_trip(text: &str) -> Result<(), String> {
    syntax::parse_cases(text).iter().flatten().try_for_each(program_round_trip)?;
    let printed = |text: &str| {
        Some(syntax::parse_rules(text).ok()?.iter().map(|rule| format!("{rule:#}\n")).join(""))
    };
    match printed(text) {
        Some(once) if printed(&once).as_ref() != Some(&once) => {
            Err(format!("; these rules do not read back\n{once}"))
        }
        _ => Ok(()),
    }
}
