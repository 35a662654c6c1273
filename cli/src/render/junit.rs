//! Reports for a CI server: a suite for each run, and a test for each rule, function or case.

use super::document::{Document, Item, Section};
use super::text;
use crate::results::Status;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::HashMap;
use std::time::Duration;

pub fn render(document: &Document) -> String {
    let mut report = Report::new("foldproof");
    report.add_test_suites(document.sections.iter().map(suite));
    if !document.problems.is_empty() {
        let mut suite = TestSuite::new("Shards");
        suite.add_test_cases(document.problems.iter().map(|problem| {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(problem).set_type("incomplete");
            TestCase::new(problem, status)
        }));
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn suite(section: &Section) -> TestSuite {
    let title = section.heading();
    let (mut suite, mut copies) = (TestSuite::new(&title), HashMap::new());
    suite.time = Duration::try_from_secs_f64(section.seconds).ok();
    for item in &section.items {
        let name = if item.name.is_empty() { &item.statement } else { &item.name };
        let class = if item.file.is_empty() { &title } else { &item.file };
        // Servers keep only one test of each name.
        let copy = *copies.entry((class, name)).and_modify(|copy| *copy += 1).or_insert(1);
        let name = if copy == 1 { name.clone() } else { format!("{name} ({copy})") };
        let mut test = TestCase::new(name, status(item));
        test.time = item.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        test.set_classname(class);
        suite.add_test_case(test);
    }
    // A campaign may pass, or be left undecided, without any finding to say so.
    let is_explained = section.items.iter().any(|item| item.status == section.status);
    if section.items.is_empty() || (section.status == Status::Undecided && !is_explained) {
        let mut status = TestCaseStatus::success();
        if section.status != Status::Holds {
            status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message("undecided").set_description(text::plain(&text::summary(section)));
        }
        suite.add_test_case(TestCase::new(&title, status));
    }
    suite
}

/// What is undecided is an error, so that it does not pass for a proof.
fn status(item: &Item) -> TestCaseStatus {
    let mut status = match item.status {
        Status::Holds => return TestCaseStatus::success(),
        _ if item.is_known => TestCaseStatus::skipped(),
        Status::Undecided => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Refuted => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let excuse = if item.is_known { ", as in the baseline" } else { "" };
    let description = text::plain(&text::item(item)) + &item.command;
    status.set_message(item.label() + excuse).set_type(&item.verdict).set_description(description);
    status
}
