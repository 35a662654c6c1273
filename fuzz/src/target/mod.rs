//! The bodies of the cargo-fuzz targets: one for each pass and each reader, `pipeline`, `round_trip`
//! and `solver`.

mod readers;

use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Checker, Permit};
use crate::subject::Subject;
use arbitrary::Unstructured;
use foldproof_ir::case::Case;
use foldproof_ir::shader::{Choice, Narrowed, Storage, Witness};
use std::cell::RefCell;
use std::collections::HashMap;

/// Printing and parsing undo one another, for generated programs.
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
    if let Some((_, read)) = readers::ALL.iter().find(|reader| reader.0 == target) {
        return read(bytes);
    }
    let (case, mediump) = sample_noting(target, bytes);
    second_opinion(&case, &mediump)?;
    match target {
        ROUND_TRIP => readers::program_round_trip(&case),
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
