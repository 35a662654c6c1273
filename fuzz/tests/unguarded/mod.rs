//! The faults that tests and benchmarks plant.

use foldproof_fuzz::Subject;

/// Each pass without each of its value-changing guards.
pub fn subjects() -> Vec<Subject> {
    let subjects = Subject::built_in().flat_map(|subject| {
        let guards = subject.passes()[0].guards().iter().filter(|guard| guard.changes_values);
        guards.map(move |guard| subject.clone().without_guard(Some(guard.name)).unwrap())
    });
    subjects.collect()
}
