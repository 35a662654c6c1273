//! Findings as rules.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Campaign, RuleForm, Subject};
use foldproof_ir::syntax;
use foldproof_verify::{Options, Prover, Verdict};

fn form(subject: &Subject, text: &str) -> Option<String> {
    let fault = subject.checker().check(&case(text)).expect(text);
    RuleForm::of(subject, &fault).map(|form| form.to_string())
}

#[test]
fn the_mode_becomes_guards_and_then_a_remedy() {
    let text = "function f(%a:32) flush32 { %b:32 = fmul %a, 1.0  return %b } input 0x00000001";
    assert_eq!(
        form(&with_rules("(fmul a 1.0) => a"), text).unwrap(),
        "; as a rule:  (fmul a:32 1.0) => a if flush-denormals rtne\n\
         ; in general: (fmul a:32 1.0) => a\n\
         ; holds if:   keep-denormals\n"
    );
}

#[test]
fn only_a_constant_that_the_pass_ignores_becomes_a_variable() {
    let text = "function f(%a:32) { %b:32 = imul %a, 2  %c:32 = isub %b, 77  return %c } input 1";
    assert_eq!(
        form(&with_rules("(isub (imul a 2) #b) => (isub a b)"), text).unwrap(),
        "; as a rule:  (isub (imul a:32 2) 77) => (isub a 77)\n\
         ; in general: (isub (imul a:32 2) #b:32) => (isub a b)\n"
    );
}

#[test]
fn a_wrong_inexact_rewrite_keeps_its_mark() {
    let all = "{nsz,nnan,ninf,contract,reassoc}";
    let text = format!(
        "function f(%a:32, %b:32) {{ %c:32 = fadd{all} %a, %b  %d:32 = fsub{all} %a, %c  return %d }}
         input 1.0, 2.0"
    );
    let form = form(&with_rules("(~fsub a (fadd a b)) => b"), &text).unwrap();
    assert!(form.starts_with("; as a rule:  (~fsub"), "{form}");
}

#[test]
fn a_fault_that_needs_a_branch_has_no_rule() {
    let text = "function f(%a:32) { a: jump b  b: %b:32 = imul %a, 2  return %b } input 1";
    assert_eq!(form(&with_rules("(imul a 2) => a"), text), None);
}

#[test]
fn the_findings_of_dropped_guards_read_back_as_refuted_rules() {
    for (pass, guard, part) in [
        ("modifiers", "no-clamp", "(fsat "),
        ("modifiers", "toggle-neg", "(fneg "),
        ("conversions", "cvt-rounding", "(f2f16_rt"),
        ("algebraic", "inexact-licences", "(f"),
        ("algebraic", "no-flush", "flush-denormals"),
    ] {
        let subject = Subject::pipeline().without_guard(Some(guard)).unwrap();
        let summary = Campaign { max_failures: 1, jobs: 1, ..Campaign::new(subject) }.run(&|| {});
        let finding = &summary.findings[0];
        assert_eq!(finding.case.pass.as_deref(), Some(pass));
        let form = finding.rule_form.as_ref().unwrap_or_else(|| panic!("{}", finding.case));
        assert!(form.rule.to_string().contains(part), "{form}");
        for rule in form.general.iter().chain([&form.rule]) {
            let read = syntax::parse_rules(&rule.to_string()).unwrap().remove(0);
            let verdict = Prover::new(Options::default()).prove(&read);
            assert!(matches!(verdict, Verdict::Refuted(_)), "{rule}");
        }
    }
}
