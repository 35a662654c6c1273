use super::*;
use foldproof_interp::Interpreter;
use foldproof_ir::bits::Sizes;
use foldproof_ir::syntax;
use foldproof_verify::{Options, Prover, Verdict};

const DENORMALS: usize = 2 * 1023;
const NANS: usize = 2 * 1023;

fn rule_map(text: &str, unpreserved: Licences) -> Option<InputMap> {
    map_at(16, text, unpreserved)
}

fn map_at(bits: u8, text: &str, unpreserved: Licences) -> Option<InputMap> {
    let rule = syntax::parse_rules(text).unwrap().remove(0);
    let prover =
        Prover::new(Options { sizes: Sizes::only(bits), unpreserved, ..Options::default() });
    let Verdict::Refuted(found) = prover.prove(&rule) else { panic!("{text} is not refuted") };
    InputMap::of_rule(text, unpreserved, &Counterexample::of_rule(&found))
}

fn failing(text: &str) -> Option<usize> {
    Some(rule_map(text, Licences::empty())?.inputs_failing)
}

fn programs_failing(before: &str, after: &str, input: u64) -> Option<usize> {
    let runs = [before, after].map(|body| {
        let text = format!("function f(%a:16) {{ %r:16 = {body}\n return %r }}");
        let function = syntax::parse_cases(&text).unwrap().remove(0).function;
        let (trace, run) = Interpreter::default().trace(&function, &[input]);
        trace.evidence(&run)
    });
    Some(InputMap::of_programs(&Counterexample::of_programs(&runs))?.inputs_failing)
}

#[test]
fn the_axis_has_every_value_once() {
    let values = axis::RANGES.iter().dedup().flat_map(Clone::clone).sorted();
    assert!(values.eq(0..=0xffff));
}

#[test]
fn a_rule_fails_on_exactly_the_inputs_that_it_should() {
    assert_eq!(failing("(fadd a 0.0) => a"), Some(1));
    assert_eq!(failing("(fmul a 1.0) => a"), Some(DENORMALS));
    assert_eq!(failing("(fmul a 1.0) => a if (ine (iand a 1) 0)"), Some(1024));
    assert_eq!(failing("(fadd a =0.0) => a"), Some(1));
}

#[test]
fn a_rule_does_not_fail_where_its_licences_excuse_it() {
    let negative = 0x7c00;
    assert_eq!(failing("(fmul a 0.0) => 0.0"), Some(negative + 2 + NANS));
    assert_eq!(failing("(fmul{nsz} a 0.0) => 0.0"), Some(2 + NANS));
    assert_eq!(failing("(fmul{nnan} a 0.0) => 0.0"), Some(negative));
    assert_eq!(rule_map("(fmul a 0.0) => 0.0", Licences::NSZ).unwrap().inputs_failing, 2 + NANS);
    // The target's choices count against it.
    assert_eq!(failing("(fmul a 2.0) => (fadd{nsz} a a)"), Some(2));
    // Neither a zero's sign nor an infinity counts against an inexact rule.
    assert_eq!(failing("(~fabs a) => a"), Some(negative - 1));
}

#[test]
fn two_inputs_are_sampled_and_three_have_no_map() {
    let map = rule_map("(fge a b) => (inot (flt a b))", Licences::empty()).unwrap();
    let is_nan = |column: usize| axis::RANGES[column].start() & 0x7fff > 0x7c00;
    for (y, row) in map.rows.iter().enumerate() {
        for (x, &cell) in row.iter().enumerate() {
            assert_eq!(cell == Cell::Fails, is_nan(x) || is_nan(y));
        }
    }
    assert_eq!(map.axes, ["a", "b"]);
    assert_eq!(failing("(ffma a b c) => (fadd (fmul a b) c)"), None);
    assert_eq!(failing("(fadd a:32 0.0) => a"), None);
}

#[test]
fn programs_do_not_fail_where_their_licences_excuse_them() {
    let infinity = 0x7c00;
    assert_eq!(programs_failing("fadd %a, 0.0", "mov %a", 0x8000), Some(1));
    assert_eq!(programs_failing("fadd{nsz} %a, 0.0", "mov %a", 0x8000), None);
    assert_eq!(programs_failing("fmul{nsz} %a, 0.0", "mov 0", infinity), Some(2 + NANS));
    assert_eq!(programs_failing("fmul{nnan} %a, 0.0", "mov 0", 0x8000), Some(0x7c00));
    assert_eq!(programs_failing("fmul %a, 2.0", "fadd{nsz} %a, %a", 0), Some(2));
    assert_eq!(programs_failing("fadd{contract} %a, 0.0", "mov %a", 0x8000), None);
}

#[test]
fn a_rule_refuted_at_32_bits_is_mapped_at_16_if_it_fails_there_too() {
    let map = |text| map_at(32, text, Licences::empty());
    let flushing = map("(fmul a 1.0) => a").unwrap();
    assert_eq!((flushing.inputs_failing, flushing.marker), (DENORMALS, None));
    // No finite f16 is that large.
    assert!(map("(fmin a 1e9) => a if (flt a 2e9)").is_none());
}
