//! Pairs of programs with known verdicts.

use foldproof_ir::{Function, syntax};
use foldproof_verify::{Bounds, Narrowing, Validation, Validator, Verdict};
use std::time::Duration;

const ALL: &str = "{nsz,nnan,ninf,contract,reassoc}";

fn function(text: &str) -> Function {
    let text = format!("function f{}", text.replace(" / ", "\n"));
    let mut cases =
        syntax::parse_cases(&text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"));
    cases.remove(0).function
}

fn validate(before: &str, after: &str) -> Validation {
    let bounds = Bounds { timeout: Duration::from_secs(120), trips: 4 };
    Validator::new(bounds).validate(&function(before), &function(after), &Narrowing::default())
}

/// Both bodies have the same header.
#[track_caller]
fn expect(verdict: &str, header: &str, before: &str, after: &str) {
    let [before, after] = [before, after].map(|body| format!("{header} {{ {body} }}"));
    let found = validate(&before, &after).verdict;
    assert_eq!(found.name(), verdict, "{:?}", found.reason());
    for text in [before, after] {
        assert!(validate(&text, &text).verdict.holds() || verdict == "unknown", "{text}");
    }
}

#[test]
fn a_counterexample_has_the_input_and_both_runs() {
    let before = "(%a:32, %b:32) { %s:32 = iadd %a, %b / return %b, %s }";
    let after = "(%a:32, %b:32) { %s:32 = iadd %a, %b / %m:32 = imul %a, 0x9e3779b1 / \
        %e:1 = ieq %m, 0x12345678 / %r:32 = bcsel %e, 0, %s / return %b, %r }";
    let Verdict::Refuted(found) = validate(before, after).verdict else { panic!() };
    assert_eq!((found.input[0] as u32).wrapping_mul(0x9e37_79b1), 0x1234_5678);
    let [expected, got] = found.runs.each_ref().map(|run| run.outcome.as_ref().unwrap()[1].value);
    assert_eq!((found.result, got), (Some(1), Some(0)));
    assert_ne!(expected, got);
}

#[test]
fn modifiers_and_modes_count() {
    let (before, after) = (
        "%m:16 = fmul %a, %b / %r:16 = fneg %m / return %r",
        "%r:16 = fmul neg(%a), %b / return %r",
    );
    expect("proved", "(%a:16, %b:16) flush rtz", before, after);
    let clamped = |body: &str| body.replace("%b /", "%b clamp /");
    expect("refuted", "(%a:16, %b:16)", &clamped(before), &clamped(after));
    expect("proved", "(%a:32)", "%r:32 = fmul %a, 1.0 / return %r", "return %a");
    expect("refuted", "(%a:32) flush32", "%r:32 = fmul %a, 1.0 / return %r", "return %a");
    let sum = |mode| format!("(%a:32, %b:32) {mode} {{ %r:32 = fadd %a, %b / return %r }}");
    assert_eq!(validate(&sum(""), &sum("rtz")).verdict.name(), "refuted");
}

#[test]
fn licences_may_be_lost_but_not_gained() {
    let sum = |licences| format!("%r:32 = fadd{{{licences}}} %a, %b / return %r");
    for licence in ["nsz", "nnan", "ninf"] {
        expect("proved", "(%a:32, %b:32)", &sum(licence), &sum(""));
        expect("refuted", "(%a:32, %b:32)", &sum(""), &sum(licence));
    }
    let fusable = |licences| {
        format!("%p:32 = fmul{{{licences}}} %a, %a / %r:32 = fadd{{contract}} %p, %b / return %r")
    };
    let fused = "%r:32 = ffma %a, %a, %b / return %r";
    expect("proved", "(%a:32, %b:32)", &fusable("contract"), fused);
    expect("refuted", "(%a:32, %b:32)", &fusable(""), fused);
    expect("refuted", "(%a:32, %b:32)", &fusable(""), &fusable("contract"));
    expect("proved", "(%a:32, %b:32)", &sum(""), &sum("contract"));
}

#[test]
fn one_choice_serves_every_user() {
    // Each result alone could be had, but not both at once.
    let before =
        "%z:32 = fmul{nsz} %a, 0.0 / %x:32 = fneg %z / %y:32 = fmul %z, 2.0 / return %x, %y";
    let after = |sign| {
        format!(
            "%z:32 = fmul %a, 0.0 / %x:32 = fabs %z / %y:32 = fmul %x, {sign}2.0 / return %x, %y"
        )
    };
    expect("refuted", "(%a:32)", before, &after(""));
    expect("proved", "(%a:32)", before, &after("-"));
    // Two equal instructions of the target choose independently, and the source's one cannot.
    let twice = "%x:32 = fadd{nsz} %a, %a / %y:32 = fadd{nsz} %a, %a / return %x, %y";
    let once = "%x:32 = fadd{nsz} %a, %a / return %x, %x";
    expect("refuted", "(%a:32)", once, twice);
    expect("proved", "(%a:32)", twice, once);
}

#[test]
fn the_sign_of_a_zero_shows_through_a_division() {
    let before = "%z:32 = fadd %a, 0.0 / %q:32 = frcp %z / %r:32 = fmul{nsz} %q, %b / return %r";
    let after = "%q:32 = frcp %a / %r:32 = fmul{nsz} %q, %b / return %r";
    expect("refuted", "(%a:32, %b:32)", before, after);
    expect("proved", "(%a:32, %b:32)", &before.replace("fadd", "fadd{nsz}"), after);
    let without = |body: &str| body.replace("frcp", "fneg");
    expect("proved", "(%a:32, %b:32)", &without(before), &without(after));
}

#[test]
fn inexact_rewrites_need_every_licence() {
    let after = "%r:32 = fadd %a, -4.0 / return %r";
    let before = |inner: &str| {
        format!("%s:32 = fadd{inner} %a, -3.0 / %r:32 = fadd{ALL} %s, -0.99999994 / return %r")
    };
    expect("proved-real", "(%a:32)", &before(ALL), after);
    let whole = |inner| before(inner).replace("-0.99999994", "-1.0");
    expect("proved-real", "(%a:32)", &whole(ALL), after);
    expect("refuted", "(%a:32)", &whole("{nsz,nnan,ninf}"), after);
    expect("refuted", "(%a:32)", &before(ALL), &after.replace("-4.0", "-5.0"));
    // A square that rounds does not excuse, or refute, the root that is taken of it.
    let root = format!("%s:16 = fmul{ALL} %a, %a / %r:16 = fsqrt{ALL} %s / return %r");
    expect("proved-real", "(%a:16)", &root, "%r:16 = fabs %a / return %r");
    expect("refuted", "(%a:16)", &root, "return %a");
}

#[test]
fn branches_and_selects_agree_except_on_undefined_values() {
    let branch = |test: &str| {
        format!(
            "e: {test} / branch %c, t, j / t: %n:32 = ineg %b / jump j / j: %r:32 = phi e %b, t %n / return %r"
        )
    };
    let select =
        |test: &str| format!("{test} / %n:32 = ineg %b / %r:32 = bcsel %c, %n, %b / return %r");
    let (test, header) = ("%c:1 = flt %a, 0.0", "(%a:32, %b:32)");
    expect("proved", header, &branch(test), &select(test));
    expect("proved", header, &select(test), &branch(test));
    expect("refuted", header, &branch(test), &select("%c:1 = fge 0.0, %a"));

    let partial = "%i:32 = f2i32 %a / %c:1 = ieq %i, 0";
    let with_second = |body: String| body.replace("return %r", "return %r, %b");
    expect("proved", header, &with_second(branch(partial)), &with_second(select(partial)));
    expect("refuted", header, &with_second(select(partial)), &with_second(branch(partial)));
}

#[test]
fn a_rewrite_may_rest_on_its_path() {
    let body = |value| {
        format!(
            "e: %c:1 = ult %a, 16 / branch %c, t, j / t: %m:32 = iand %a, {value} / jump j / j: %r:32 = phi e 0, t %m / return %r"
        )
    };
    expect("proved", "(%a:32)", &body(-1), &body(15));
    expect("refuted", "(%a:32)", &body(-1), &body(7));
}

fn counting(limit: &str, step: &str) -> String {
    format!(
        "e: %n:32 = {limit} / jump l / l: %i:32 = phi e 0, b %j / %s:32 = phi e %x, b %t / \
        %c:1 = uge %i, %n / branch %c, x, b / b: {step} / %j:32 = iadd %i, 1 / jump l / x: return %s"
    )
}

#[test]
fn loops_are_proved_only_if_the_bound_suffices() {
    let (double, shift, header) = ("%t:32 = iadd %s, %s", "%t:32 = ishl %s, 1", "(%k:32, %x:32)");
    for (limit, verdict) in [
        ("umin %k, 4", "proved"),
        ("umin %k, 5", "bounded"),
        ("mov %k", "bounded"),
        ("mov 100", "proved"),
    ] {
        expect(verdict, header, &counting(limit, double), &counting(limit, shift));
    }
    expect(
        "proved",
        header,
        &counting("iand %k, 3", double),
        "%n:32 = iand %k, 3 / %r:32 = ishl %x, %n / return %r",
    );
    let wrong_at =
        |trip| format!("%w:1 = ieq %i, {trip} / %d:32 = iadd %s, %s / %t:32 = bcsel %w, %s, %d");
    expect("refuted", header, &counting("mov %k", double), &counting("mov %k", &wrong_at(3)));
    expect(
        "refuted",
        header,
        &counting("mov 100", double),
        &counting("mov 100", &wrong_at(99).replace("%w, %s", "%w, 1")),
    );
    // Testing goes past the bound.
    expect(
        "refuted",
        header,
        &counting("iand %k, 15", double),
        &counting("iand %k, 15", &wrong_at(9)),
    );
}

#[test]
fn a_loop_that_never_ends_is_not_bounded() {
    let (header, step) = ("(%k:32, %x:32)", "%t:32 = iadd %s, 1");
    expect("unknown", header, &counting("ior %k, 64", step), &counting("ior 64, %k", step));
    let endless = counting("iand %k, 3", step).replace("%j:32 = iadd %i, 1", "%j:32 = iand %i, %k");
    expect("unknown", header, &counting("iand %k, 3", step), &endless);
}

#[test]
fn a_loop_with_two_ways_in_is_unsupported() {
    let text =
        "(%c:1) { e: branch %c, a, b / a: branch %c, b, x / b: branch %c, x, a / x: return %c }";
    assert_eq!(validate(text, text).verdict.reason().unwrap(), "a loop with two ways in");
    let other = validate("(%c:1) { return %c }", "(%c:8) { return true }").verdict;
    assert_eq!(other.reason().unwrap(), "the two functions have parameters of other types");
}

#[test]
fn variables_arrays_and_calls_are_followed() {
    let header = "(%i:u32, %a:u32)";
    let before = "output $o:u32 / local $v:u32[3] = 5, 6, 7 / store $v[%i], %a / call swap($v[0], $v[2]) / \
        %r:u32 = load $v[0] / store $o, %r / return } \
        subroutine swap(inout $x:u32, inout $y:u32) { %t:u32 = load $x / store $x, $y / store $y, %t / return";
    let after = |test| {
        format!(
            "output $o:u32 / %c:1 = {test} %i, 2 / %r:u32 = bcsel %c, %a, 7 / store $o, %r / return"
        )
    };
    expect("proved", header, before, &after("uge"));
    expect("refuted", header, before, &after("ieq"));
}

#[test]
fn the_bits_of_a_computed_nan_are_shared_but_never_known() {
    let read = |value: &str| format!("(%a:32) {{ {value} / %r:32 = ushr %v, 31 / return %r }}");
    let (twice, once) = (read("%n:32 = fneg %a / %v:32 = fneg %n"), read("%v:32 = mov %a"));
    let shared = validate(&twice, &once);
    assert!(shared.verdict.name() == "proved" && shared.shares_nan_bits);
    assert_eq!(validate(&once, &twice).verdict.name(), "refuted");
    let square = validate(&read("%v:32 = fmul %a, %a"), "(%a:32) { return 0:32 }");
    assert_eq!(square.verdict.name(), "unknown");
}

#[test]
fn nothing_rests_on_the_value_of_a_transcendental() {
    let power = |operand| format!("%x:32 = {operand} / %r:32 = fexp2 %x / return %r");
    expect("proved", "(%a:32)", &power("fadd %a, %a"), &power("fmul %a, 2.0"));
    expect("unknown", "(%a:32)", "%r:32 = fexp2 3.0 / return %r", "return 8.0:32");
}

#[test]
fn a_small_change_to_a_large_program_needs_no_names() {
    let chain = |prefix: &str, changed: &[usize]| {
        let step = |i: usize| {
            let form = if changed.contains(&i) { "fmul{nsz} %@, 2.0" } else { "fadd{nsz} %@, %@" };
            let line = format!("%t{i}:32 = {form} / %#:32 = ffma{{nsz}} %t{i}, %b, %a / ")
                .replace("%t", &format!("%{prefix}t"));
            line.replace('@', &format!("{prefix}{i}")).replace('#', &format!("{prefix}{}", i + 1))
        };
        format!(
            "%{prefix}0:32 = fneg %a / {} return %{prefix}500",
            (0..500).map(step).collect::<String>()
        )
    };
    expect("proved", "(%a:32, %b:32)", &chain("x", &[]), &chain("y", &[3, 250, 251, 498]));
}

#[test]
fn a_target_may_not_gain_mediump() {
    let copy = |parameter: &str, local: &str| {
        format!(
            "({parameter} %a:f32) {{ local {local} $v:f32 / store $v, %a / %r:f32 = load $v / return %r }}"
        )
    };
    let reason = |after: &str| validate(&copy("", ""), after).verdict.reason().unwrap();
    assert_eq!(reason(&copy("mediump", "")), "parameter 1 is mediump only in the target");
    assert_eq!(reason(&copy("", "lowp")), "`$v` is mediump only in the target");
    assert_eq!(reason(&copy("", "lowp").replace("$v", "$w")), "`$w` is mediump only in the target");
    assert!(validate(&copy("mediump", "lowp"), &copy("", "")).verdict.holds());
}

#[test]
fn an_inexact_rewrite_is_no_fault_even_where_it_is_not_proved() {
    let pairs = [
        // The zeros differ.
        (format!("%c:1 = flt{ALL} %b, %a / %m:16 = bcsel %c, %b, %a"), "%m:16 = fmin %a, %b"),
        // The product underflows, although the source is exactly zero.
        (
            format!("%q:16 = fdiv{ALL} 0.0, %a / %m:16 = fdiv{ALL} %q, %b"),
            "%p:16 = fmul %a, %b / %m:16 = fdiv 0.0, %p",
        ),
    ];
    for (before, after) in pairs {
        let text =
            |body: &str, step| format!("(%a:16, %b:16) {{ {body} / %r:16 = {step} / return %r }}");
        let hidden = after.replace("%m:", "%n:") + " / %m:16 = inot %n";
        let verdict = validate(&text(&before, "inot %m"), &text(&hidden, "mov %m")).verdict;
        assert_ne!(verdict.name(), "refuted", "{before}");
        let verdict = validate(&text(&before, "inot %m"), &text(after, "inot %m")).verdict;
        assert_ne!(verdict.name(), "refuted", "{before}");
    }
}

#[track_caller]
fn is_not_proved(header: &str, before: &str, after: &str) {
    let [before, after] = [before, after].map(|body| format!("{header} {{ {body} }}"));
    assert!(!validate(&before, &after).verdict.holds());
}

#[test]
fn a_licence_covers_only_what_its_instruction_reads() {
    let header = "(%a:32, %b:32, %x:32)";
    let select = |arm: &str, other| {
        format!("%c:1 = flt{ALL} %a, %b / {arm} / %r:32 = bcsel %c, %v, {other} / return %r")
    };
    expect(
        "refuted",
        header,
        &select("%v:32 = mov %x", 1),
        &select("%h:16 = f2f16 %x / %v:32 = f2f32 %h", 1),
    );
    is_not_proved(header, &select("%v:32 = mov 0x80000000", 1), &select("%v:32 = mov 0", 1));
    let sum = |licences: &str| format!("%s:32 = fadd{licences} %x, 1e30");
    is_not_proved(
        header,
        &format!("{} / %r:32 = fsub{ALL} %s, 1e30 / return %s, %r", sum("{nsz,nnan,ninf}")),
        &format!("{} / return %s, %x", sum(ALL)),
    );
}

#[test]
fn contract_is_not_gained_by_expanding_or_sharing() {
    let header = "(%a:32, %b:32, %c:32)";
    let fused = "%r:32 = fadd{contract} %p, %q / return %r";
    let products = "%p:32 = fmul{contract} %a, %b / %q:32 = fmul %c, %c";
    let dot = "%u:32x2 = vec2 %a, %c / %v:32x2 = vec2 %b, %c / %r:32 = fdot2 %u, %v / return %r";
    expect("refuted", header, dot, &format!("{products} / {fused}"));
    let shared = "%p:32 = fmul{contract} %a, %b / %n:32 = fneg %c / %s:32 = fadd{contract} %p, %n";
    expect(
        "refuted",
        header,
        &format!("{shared} / %r:32 = fsub %p, %c / return %s, %r"),
        &format!("{shared} / return %s, %s"),
    );
    let constant = |licences| format!("%p:32 = fmul{licences} 0.1, 3.0 / %q:32 = mov %c / {fused}");
    expect("refuted", header, &constant(""), &constant("{contract}"));
}

#[test]
fn a_product_that_is_fused_after_a_variable_is_no_fault() {
    let before = "(%a:f32, %b:f32) { local $v:f32 / %p:f32 = fmul{contract} %a, %a / store $v, %p / \
        %q:f32 = load $v / %r:f32 = fadd{contract} %q, %b / return %r }";
    let after = |addend| format!("(%a:32, %b:32) {{ %r:32 = ffma %a, %a, {addend} / return %r }}");
    assert_eq!(validate(before, &after("%b")).verdict.name(), "unknown");
    assert_eq!(validate(before, &after("neg(%b)")).verdict.name(), "refuted");
}

#[test]
fn outputs_are_not_mixed_up() {
    let shader = |first, second| {
        format!("() {{ output ${first}:u32 / output ${second}:u32 / store ${first}, 1 / return }}")
    };
    assert_eq!(
        validate(&shader("colour", "depth"), &shader("depth", "colour")).verdict.name(),
        "unsupported"
    );
}

#[test]
fn a_float_counter_is_a_constant_too() {
    let body = "e: jump l / l: %i:32 = phi e 1.0, l %j / %j:32 = fadd %i, 1.0 / %c:1 = flt %j, 20.0 / branch %c, l, x / x: return %j";
    expect("proved", "() nsz", body, "return 20.0:32");
}

#[test]
fn an_inexact_rewrite_may_change_how_often_a_loop_goes_round() {
    let program = |count| {
        format!(
            "(%x:32, %a:32, %b:32) {{ entry: %h:16 = f2f16{ALL} %x / %w:32 = f2f32{ALL} %h / \
            %n:32 = iand {count}, 3 / jump loop / loop: %i:32 = phi entry 0, loop %next / \
            %r:32 = phi entry %a, loop %b / %next:32 = iadd %i, 1 / %again:1 = ult %i, %n / \
            branch %again, loop, exit / exit: return %r }}"
        )
    };
    let verdict = validate(&program("%w"), &program("%x")).verdict.name();
    assert!(["proved-real", "unknown"].contains(&verdict), "{verdict}");
}
