//! What the algebraic pass does, and what it must leave alone.

use foldproof_ir::program::Names;
use foldproof_ir::syntax;
use foldproof_opt::{Algebraic, Ledger, Pass};

/// The last block after the pass, with the built-in rules unless others are given.
fn optimized(rules: Option<&str>, header: &str, body: &str) -> String {
    let rules = rules
        .map_or_else(foldproof_corpus::rules, |text| syntax::parse_rules(text).unwrap().into());
    let mut function = syntax::parse_cases(&format!("function f{header} {{ {body} }}"))
        .unwrap()
        .remove(0)
        .function;
    assert!(
        Algebraic::new(rules)
            .run(&mut function, &mut Ledger::default(), &mut |swept| swept.problems().is_empty())
    );
    let (names, block) = (Names::of(&function), function.blocks.last().unwrap());
    let instructions = block.instructions.iter().map(|instruction| names.instruction(instruction));
    instructions.chain([names.exit(&block.exit)]).collect::<Vec<_>>().join("  ")
}

#[track_caller]
fn assert_becomes(header: &str, body: &str, expected: &str) {
    assert_eq!(optimized(None, header, body), expected);
}

#[track_caller]
fn assert_stays(header: &str, body: &str) {
    assert_becomes(header, body, body);
}

#[test]
fn folds_constants_in_the_mode_and_removes_what_is_dead() {
    let body = "%dead:16 = fneg %a  %b:16 = fmul 300.0, 300.0  %c:16 = mov %b  %d:16 = fadd %a, %c  return %d";
    assert_becomes("(%a:16)", body, "%d:16 = fadd %a, inf  return %d");
    assert_becomes("(%a:16) rtz16", body, "%d:16 = fadd %a, 65504.0  return %d");
    assert_stays("()", "%a:32 = f2i32 inf:32  return %a");
    assert_stays("()", "%a:32 = pack_half_2x16_split 0x7fc00000, 1.0  return %a");
}

#[test]
fn matches_operands_in_either_order_and_values_by_identity() {
    assert_becomes(
        "(%a:32)",
        "%n:32 = fneg %a  %m:32 = fmax %n, %a  return %m",
        "%m:32 = fabs %a  return %m",
    );
    assert_stays("(%v:32x2)", "%n:32 = fneg %v.x  %m:32 = fmax %n, %v.y  return %m");
    assert_becomes(
        "(%v:32x2)",
        "%d:32 = fdot2 1.0, %v  return %d",
        "%d:32 = fadd %v.x, %v.y  return %d",
    );
}

#[test]
fn a_rule_needs_its_mode_and_licences() {
    let body = "%b:32 = fadd %a, 0.0  return %b";
    assert_stays("(%a:32)", body);
    assert_stays("(%a:32) nsz flush32", body);
    assert_becomes("(%a:32) nsz flush16", body, "return %a");
    assert_becomes(
        "(%a:32) nnan",
        "%b:32 = fadd %a, %a  return %b",
        "%b:32 = fmul{} %a, 2.0  return %b",
    );
}

#[test]
fn conditions_are_established_by_constants_or_by_range() {
    assert_becomes("(%a:32)", "%b:32 = udiv %a, 8  return %b", "%b:32 = ushr %a, 3  return %b");
    assert_stays("(%a:32)", "%b:32 = udiv %a, 12  return %b");
    assert_stays("(%a:32)", "%b:32 = idiv %a, 8  return %b");
    assert_becomes(
        "(%a:16)",
        "%w:32 = u2u32 %a  %b:32 = idiv %w, 8  return %b",
        "%w:32 = u2u32 %a  %b:32 = ushr %w, 3  return %b",
    );
    assert_stays("(%a:32, %c:32)", "%b:32 = b32csel %c, %a, 0  return %b");

    let guarded = Some("(ishl a b) => a if (ult b 4)");
    assert_eq!(optimized(guarded, "(%a:32)", "%r:32 = ishl %a, 3  return %r"), "return %a");
    assert_eq!(
        optimized(guarded, "(%a:32)", "%r:32 = ishl %a, %a  return %r"),
        "%r:32 = ishl %a, %a  return %r"
    );
}

#[test]
fn an_inner_zero_may_be_picked_only_if_no_one_else_sees_it() {
    let rule = Some("(fneg (fsub{nsz} a b)) => (fsub b a)");
    let body = "%d:32 = fsub{nsz} %a, %b  %n:32 = fneg %d  return %n";
    assert_eq!(optimized(rule, "(%a:32, %b:32)", body), "%n:32 = fsub %b, %a  return %n");
    assert_eq!(optimized(rule, "(%a:32, %b:32)", &format!("{body}, %d")), format!("{body}, %d"));
}

#[test]
fn an_inexact_rule_needs_every_licence_on_every_float_instruction() {
    let all = "{nsz,nnan,ninf,contract,reassoc}";
    let body = |inner| format!("%s:32 = fadd{inner} %a, %b  %d:32 = fsub{all} %s, %b  return %d");
    assert_becomes("(%a:32, %b:32)", &body(all), "return %a");
    assert_stays("(%a:32, %b:32)", &body("{nsz,nnan,ninf,contract}"));
}

#[test]
fn a_target_without_iabs_keeps_its_expansion() {
    let (header, body) = ("(%a:32) no-iabs", "%r:32 = iabs %a  return %r");
    assert_becomes(header, body, "%2:32 = ineg %a  %r:32 = imax %a, %2  return %r");
    let mut function = syntax::parse_cases(&format!("function f{header} {{ {body} }}"))
        .unwrap()
        .remove(0)
        .function;
    let mut unguarded = Ledger::dropping(Some("iabs-available"));
    assert!(!Algebraic::new(foldproof_corpus::rules()).run(
        &mut function,
        &mut unguarded,
        &mut |_| true
    ));
}

#[test]
fn a_constant_is_not_propagated_under_a_modifier_that_it_cannot_take() {
    assert_stays("(%a:32)", "%c:32 = mov 0x3dcccccd  %r:32 = fadd %a, neg(%c)  return %r");
    let inline = "%c:32 = mov 2.0  %r:32 = fadd %a, neg(%c)  return %r";
    assert_becomes("(%a:32)", inline, "%r:32 = fadd %a, neg(2.0)  return %r");
}

#[test]
fn rules_that_undo_one_another_are_cut_off() {
    let rules = syntax::parse_rules("(iadd a b) => (iadd b a)").unwrap();
    let mut function = syntax::parse_cases("function f(%a:8) { %b:8 = iadd %a, 1  return %b }")
        .unwrap()
        .remove(0)
        .function;
    assert!(
        !Algebraic::new(rules.into()).run(&mut function, &mut Ledger::default(), &mut |_| true)
    );
}
