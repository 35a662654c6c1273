//! Each cargo-fuzz target, on its seed corpus and on seeded changes to it.

use foldproof_fuzz::{Subject, target};
use foldproof_ir::program::Instruction;
use foldproof_ir::syntax;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use std::path::Path;

fn seeds(name: &str) -> Vec<Vec<u8>> {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name));
    let mut paths: Vec<_> = files.unwrap().map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.file_name().unwrap().to_string_lossy().starts_with("seed-"));
    paths.sort();
    assert!(!paths.is_empty(), "{name} has no seeds");
    paths.into_iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// The seeds, and then chains of small edits to each.
fn inputs(name: &str, count: usize) -> impl Iterator<Item = Vec<u8>> {
    let (seeds, mut random) = (seeds(name), SmallRng::seed_from_u64(0));
    let edited = seeds.clone().into_iter().cycle().map(move |mut bytes| {
        for _ in 0..random.random_range(1..4) {
            let [from, to] = [(); 2].map(|()| random.random_range(0..bytes.len()));
            match random.random_range(0..3) {
                0 => bytes.insert(to, bytes[from]),
                1 => bytes[to] = random.random(),
                _ => drop(bytes.remove(to)),
            }
        }
        bytes
    });
    seeds.into_iter().chain(edited).take(count)
}

#[test]
fn every_target_holds() {
    let targets = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz_targets"));
    for file in targets.unwrap().map(|file| file.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let count = if name.starts_with("read_") { 3000 } else { 300 };
        inputs(name, count).for_each(|bytes| target::run(name, &bytes));
    }
}

#[test]
fn the_solver_target_checks_most_results() {
    let (mut results, mut checked) = (0, 0);
    for case in inputs(target::SOLVER, 30).map(|bytes| target::sample(target::SOLVER, &bytes)) {
        results += case.function.result_types().len();
        checked += foldproof_verify::crosscheck(&case.function, &case.inputs[0]).unwrap();
    }
    assert!(4 * checked > 3 * results, "{checked} of {results}");
}

#[test]
fn any_bytes_make_a_well_formed_program_in_which_every_value_is_used() {
    let mut random = SmallRng::seed_from_u64(0);
    let constant = (0..=255).map(|byte| vec![byte; 600]);
    let noise = (0..1500).map(|length| (0..length).map(|_| random.random()).collect());
    for bytes in constant.chain(noise) {
        let function = target::sample("pipeline", &bytes).function;
        assert!(function.problems().is_empty(), "{:?}\n{function}", function.problems());
        let uses = function.use_counts();
        let is_used = |i: &Instruction| i.writes() || uses[i.result.index()] > 0;
        assert!(function.instructions().all(is_used), "{function}");
        target::run(target::ROUND_TRIP, &bytes);
    }
}

#[test]
fn a_failure_is_printed_as_a_case_that_replays() {
    let subject = Subject::named("modifiers").unwrap().without_guard(Some("toggle-neg")).unwrap();
    let mut checker = subject.checker();
    let mut cases = inputs("modifiers", 10_000).map(|bytes| target::sample("modifiers", &bytes));
    let text = cases.find_map(|case| target::judge(&subject, &mut checker, &case).err()).unwrap();
    let saved = syntax::parse_cases(&text).unwrap().remove(0);
    assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{text}");
}
