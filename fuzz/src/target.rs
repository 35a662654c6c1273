//! The body of the cargo-fuzz targets.

use crate::generate::{Generator, Limits, Scope};
use crate::oracle::Checker;
use crate::subject::Subject;
use arbitrary::{Arbitrary, Unstructured};
use foldproof_ir::case::Case;
use std::cell::RefCell;
use std::collections::HashMap;

/// A well-formed program and its inputs, made from any bytes.
pub struct Sample(pub Case);

thread_local! {
    static GENERATOR: RefCell<Generator> =
        RefCell::new(Generator::new(foldproof_corpus::rules(), Scope::default(), Limits::default()));
    static CHECKERS: RefCell<HashMap<&'static str, Checker>> = RefCell::default();
}

impl Sample {
    /// The sample that a cargo-fuzz target makes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Sample {
        Sample::arbitrary_take_rest(Unstructured::new(bytes)).expect("any bytes make a sample")
    }
}

impl Arbitrary<'_> for Sample {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Sample> {
        Ok(Sample(GENERATOR.with_borrow_mut(|generator| generator.generate(bytes))))
    }
}

impl std::fmt::Debug for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}

/// # Panics
/// If the built-in pass gets the sample wrong. The message is a case file.
pub fn assert_sound(pass: &'static str, Sample(case): Sample) {
    let subject = Subject::new(pass, None).expect("a target names a built-in pass");
    CHECKERS.with_borrow_mut(|checkers| {
        let checker = checkers.entry(pass).or_insert_with(|| subject.checker());
        if let Some(fault) = checker.check(&case) {
            panic!("\n; {}\n{}", fault.symptom, subject.minimize(&case, &fault, checker));
        }
    });
}
