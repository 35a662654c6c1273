//! Reading and printing rules and programs.

use foldproof_ir::bits::Sizes;
use foldproof_ir::syntax::{Error, parse_cases, parse_rules};

fn printed(text: &str) -> Vec<String> {
    parse_rules(text).unwrap().iter().map(|rule| format!("{rule:#}")).collect()
}

/// Each error as the text that it points at, and its message.
fn complaints<T: std::fmt::Debug>(text: &str, result: Result<T, Vec<Error>>) -> Vec<String> {
    result
        .unwrap_err()
        .iter()
        .map(|error| format!("{} | {}", &text[error.span.clone()], error.message))
        .collect()
}

#[test]
fn rules_print_as_they_are_written() {
    for text in [
        "max-neg: (fmax a (fneg a)) => (fabs a)",
        "(fadd{nsz} a:16 0.0) => a if keep-denormals rtz:16",
        "(udiv a #b{is_pos_power_of_two}) => (ushr a (find_lsb b)) if (ult b 0x100)",
        "(~fmul:32{nnan,is_used_once} =0.0 -inf) => (!fadd nan 1e-40)",
        "(u2u16 (unpack_32_4x8.y a)) => (u2u16 (extract_u8 a 1))",
        "(fdot2 a b) => (fdot2 a.yx b.yx)",
        "\"odd (name) \\\"<b>\\\"\": (ineg -1) => 1",
    ] {
        assert_eq!(printed(text), [text]);
    }
}

#[test]
fn a_rule_ends_where_the_next_begins() {
    let text = "(ineg a) => a if rtz\n(inot a)\n  => a if (ult a 3), rtne\n  (ult 0 a)\nif: (iabs a)=>a (iabs b) => b:32 x: (iabs c) => c";
    let expected = [
        "(ineg a) => a if rtz",
        "(inot a) => a if (ult a 3) rtne (ult 0 a)",
        "if: (iabs a) => a",
        "(iabs b) => b:32",
        "x: (iabs c) => c",
    ];
    assert_eq!(printed(text), expected);
}

#[test]
fn files_as_editors_save_them_read_like_clean_ones() {
    let clean = "; mask\nlow: (iand a 0xff) => a\n\n(ineg a) => a\n";
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace(' ', "\t").replace("0xff", "0XFF"),
        clean.replace('\n', "\r"),
    ] {
        assert_eq!(printed(&saved), printed(clean));
        assert_eq!(parse_rules(&saved).unwrap()[1].line, 4);
    }
}

#[test]
fn defines_expand_in_place() {
    let text = "(define (med3 a b c) (fmax (fmin a b) (fmin (fmax a b) c)))\n(med3:16 b 0.0 (fneg a)) => a";
    assert_eq!(printed(text), ["(fmax:16 (fmin b 0.0) (fmin (fmax b 0.0) (fneg a))) => a"]);
}

#[test]
fn sizes_follow_from_the_opcodes() {
    let sizes = |text| {
        parse_rules(text).unwrap()[0]
            .instances(Sizes::ALL)
            .iter()
            .map(|i| i.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes("(iadd a b) => a"), ["a:32", "a:16", "a:64", "a:8", "a:1"]);
    assert_eq!(sizes("(bcsel c a 1.0) => a"), ["c:1 a:32", "c:1 a:16", "c:1 a:64"]);
    assert_eq!(sizes("(ishl a:8 b) => a"), ["a:8 b:32"]);
    assert_eq!(sizes("(b2i a:1) => 0"), ["a:1 b2i:32", "a:1 b2i:16", "a:1 b2i:64", "a:1 b2i:8"]);
}

#[test]
fn every_error_in_a_rule_file_points_at_its_spot() {
    let text = "(fmull a b) => a
        (fadd a) => a
        (fadd a:16 b:32) => a
        (fneg value) => valeu
        (fneg a{is_finit}) => a
        (fneg a) => a if keep-denormal
        (ineg a) => (b2i (ieq 1 2))
        (ineg a:12) => a
        (ineg a) => 0x10000000000000000
        (ineg rtz) => 0
        (fneg a) => (~fneg a)
        (fdot2 a b) => a.z
        open: (fneg (fabs a) => a
        last: (fneg a) => a if a";
    let expected = [
        "fmull | unknown opcode `fmull`; did you mean `fmul`?",
        "(fadd a) | `fadd` takes 2 operands, not 1",
        "b:32 | this is of size 32, but must be of size 16 here",
        "valeu | `valeu` is not in the rule's source; did you mean `value`?",
        "is_finit | unknown condition `is_finit`; did you mean `is_finite`?",
        "keep-denormal | unknown mode `keep-denormal`; did you mean `keep-denormals`?",
        "1 | the size of this does not follow from the source; write one, as in `:32`",
        "12 | expected a size of 1, 8, 16, 32 or 64, found `12`",
        "0x10000000000000000 | `0x10000000000000000` is neither a variable nor a number of up to 64 bits",
        "rtz | `rtz` names a mode, so no variable can",
        "(~fneg a) | `~` belongs in the rule's source",
        "a.z | this has 2 component(s), but 3 are needed",
        "( | this `(` is not closed",
        "a | this is of size 16, 32 or 64, but must be of size 1 here",
    ];
    assert_eq!(complaints(text, parse_rules(text)), expected);
}

#[test]
fn one_error_neither_hides_another_nor_makes_one_up() {
    let text = "(fmull (faddd a b) c) => (fsubb a b)
(fadd a b) -> a
(fadd a b) ->
(fadd b a)
(defin (twice a) (fadd a a))
(define (med3 a b) (fmaxx a b))
(med3 (twice a) b) => a
(define (sum a b) (fadd a b))
(summ
  (fneg a) b) => a
(fadd a b) => a iff rtz";
    let expected = [
        "fmull | unknown opcode `fmull`; did you mean `fmul`?",
        "faddd | unknown opcode `faddd`; did you mean `fadd`?",
        "fsubb | unknown opcode `fsubb`; did you mean `fsub`?",
        "-> | expected `=>`, found `->`",
        "-> | expected `=>`, found `->`",
        "defin | unknown opcode `defin`; did you mean `define`?",
        "fmaxx | unknown opcode `fmaxx`; did you mean `fmax`?",
        "summ | unknown opcode `summ`; did you mean `sum`?",
        "iff | expected a rule, such as `(fneg (fneg a)) => a`, found `iff`; did you mean `if`?",
    ];
    assert_eq!(complaints(text, parse_rules(text)), expected);

    let text = "function f(%a:32) flsh32 may-flsh {
          unifrom $u:f32
          local $v:f32
          %b:32 = fadd{nzs} %a, %a
          stroe $v, %b
          %c:32 = fnegg %b
          retrun %c
        }
        function g(%a:32) {
          return %a
        }
        fucntion h(%a:32, %b:32) {
          return %a
        }
        input 1, 2";
    let found = complaints(text, parse_cases(text));
    let meant: Vec<_> =
        found.iter().map(|one| one.split("did you mean ").last().unwrap()).collect();
    let expected = ["flush", "may-flush", "uniform", "nsz", "store", "fneg", "return", "function"];
    assert_eq!(meant, expected.map(|word| format!("`{word}`?")));
}

#[test]
fn only_a_written_size_narrows_the_source() {
    for (text, needs) in [
        ("(ine a 0) => a", "be 1"),
        ("(iand a 0xff) => (u2u8 a)", "be 8"),
        ("(ishl a (iand b 31)) => (ishl a b) if (ine a b)", "be 32"),
        ("(iand (ieq a 0) (ieq b 0)) => (ieq (ior a b) 0)", "equal another"),
    ] {
        assert!(
            complaints(text, parse_rules(text))[0].contains(&format!("needs it to {needs};")),
            "{text}"
        );
    }
    assert_eq!(parse_rules("(ine a 0) => a:1").unwrap()[0].instances(Sizes::ALL).len(), 1);
}

#[test]
fn rules_past_the_limits_are_refused() {
    let deep = format!("{}a{} => a", "(ineg ".repeat(100_000), ")".repeat(100_000));
    let doubling: String =
        (1..60).map(|n| format!("(define (d{n} a) (d{m} (d{m} a)))\n", m = n - 1)).collect();
    for text in [deep, format!("(define (d0 a) (iadd a a))\n{doubling}")] {
        assert!(complaints(&text, parse_rules(&text))[0].contains("this is larger"));
    }
}

const PROGRAM: &str = r#"format 1
function "a b"(%x:16, %v:32x3) flush16 rtz nsz32 nnan32 {
start:
  %y:32 = fmul %v.z, 0.1
  %z:32 = fadd{} %y, -0.0
  %w:32x3 = ffma{nsz,contract} %v, %z, 0x7fc00001
  %c:1 = ieq 1:16, -2:16
  branch %c, again, end
again:
  %p:16 = phi start %x, again 0x3c00
  branch true, again, end
end:
  return %w, 7:8, false
}
input 0x3c00, 0x00000000, 0x00000001, 0xffffffff
pass algebraic
drop-guard no-flush
rule r: (ineg a) => a if rtz
rule (inot a) => a
origin "line one\nline \"two\""
"#;

#[test]
fn cases_print_as_they_are_written() {
    let twice = parse_cases(&PROGRAM.repeat(2)).unwrap();
    assert_eq!(twice.iter().map(ToString::to_string).collect::<Vec<_>>(), [PROGRAM; 2]);
}

#[test]
fn every_kind_of_malformed_program_is_named() {
    for (from, to, expected) in [
        ("format 1", "format 2", "2 | this file has format 2; this foldproof reads up to 1"),
        (
            "fmul %v.z",
            "fmul %v.w",
            "%y:32 = fmul %v.w, 0.1 | %v.w is not a component of a value of type 32x3",
        ),
        ("fmul %v.z", "fmul %z", "%y:32 = fmul %z, 0.1 | %z is not defined on every path to here"),
        ("fmul %v.z", "fmul %v", "%y:32 = fmul %v, 0.1 | %v has type 32x3, but 32 is needed"),
        ("fmul %v.z", "fmul %q", "%q | %q is not defined"),
        (
            "fmul %v.z, 0.1",
            "f2f %x",
            "%y:32 = f2f %x | `f2f` needs its size in a program, as in `f2f32`",
        ),
        (
            "fmul %v.z, 0.1",
            "fneg %x",
            "%y:32 = fneg %x | the result of this `fneg` has type 16, not 32",
        ),
        (
            "ieq 1:16, -2:16",
            "flt 1:8, 2",
            "%c:1 = flt 1:8, 2 | `flt` works on 16, 32 or 64 bits, not 8",
        ),
        ("ieq 1:16, -2:16", "ieq %x, 0x10000", "0x10000 | `0x10000` is not a value of size 16"),
        ("%z:32 =", "%y:32 =", "%y | %y is defined twice"),
        ("%w, 7:8", "%p, 7:8", "return %p, 7:8, false | %p is not defined on every path to here"),
        ("7:8", "7", "7 | this needs a size, as in `7:32`"),
        (
            ", again 0x3c00",
            "",
            "%p:16 = phi start %x | a phi needs one operand for each predecessor of its block",
        ),
        (
            "branch %c, again, end",
            "branch %x, again, end",
            "branch %x, again, end | %x has type 16, but 1 is needed",
        ),
        (
            "branch %c, again, end",
            "jump end",
            "branch true, again, end | no path reaches this block",
        ),
        (
            "true, again, end",
            "true, again, ned",
            "ned | no block is named `ned`; did you mean `end`?",
        ),
        (", 0xffffffff", "", "pass | expected 4 numbers in all, found `pass`"),
    ] {
        let text = PROGRAM.replacen(from, to, 1);
        assert_eq!(complaints(&text, parse_cases(&text)), [expected]);
    }
}

#[test]
fn a_modifier_that_is_misspelt_or_has_no_encoding_is_named() {
    for line in [
        "32 = fadd %a, %a clmap | unknown modifier `clmap`; did you mean `clamp`?",
        "32 = fadd nge(%a), %a | unknown operand modifier `nge`; did you mean `neg`?",
        "32 = fadd abs(neg(%a)), %a | modifiers nest in the order of `neg(abs(ext(hi(%a))))`",
        "32 = fadd neg(%a, %a | expected `)`, found `,`",
        "32 = fadd %a, %a mul2 div2 | `div2` conflicts with an earlier modifier",
        "32 = iadd neg(%a), %a | only a float takes this modifier",
        "32 = iadd %a, %a clamp | only a float can be scaled or clamped",
        "32 = mov lo(%a) | this opcode takes no modifiers",
        "32 = fadd neg(0.1), %a | a constant has no halves, and a literal no `neg` or `abs`",
        "32 = fadd neg-lo(%a), %a | `neg-lo` and `neg-hi` are for packed halves, of type 16x2",
        "16x2 = fadd abs(%h), %h | packed halves have no `abs`",
        "32 = fadd ext(%h), %a | the target has no mix form of this opcode",
        "32 = fmad ext(%h), %a, %a | the target has no mix form of this opcode",
        "16 = ffma ext(%h), %a, %a cvt | a mix instruction's only output modifier is `clamp`",
        "16 = fmin %a, %a cvt | this opcode has no output conversion",
        "32 = fadd %a, %a cvt | `cvt` resizes to 16 or 32 bits",
        "32 = fadd %a, %a dst-hi | `dst-hi` needs an f16 result",
        "16 = fadd %a, %a cvt array | `array` and `indexed` allow no `cvt`",
        "32 = fadd neg(%a), %a dpp | `sdwa` and `dpp` allow no modifiers",
        "32 = fadd %a, %a cross-file | only a copy or a conversion can be `cross-file`",
        "16 = fadd %h, hi(%h) | %h has type 16, but 32 is needed",
    ] {
        let (instruction, expected) = line.split_once(" | ").unwrap();
        let text =
            format!("function f(%a:32, %h:16) no-mad-mix {{\n%r:{instruction}\nreturn %r }}");
        assert_eq!(parse_cases(&text).unwrap_err()[0].message, expected);
    }
}

#[test]
fn every_kind_of_malformed_shader_is_named() {
    let shader = "function f(mediump %x:f32) {
        uniform $u:mat2x3
        local lowp $s:{a:f32, mediump b:i32[2]}
        %b:i32 = load $s.b[1]
        call $s.a = g($s.b[%b], %x)
        return
    }
    subroutine g(inout $n:i32, in $y:f32, result $r:f32) {
        call $r = min($y, 1.0)
        return
    }";
    assert!(parse_cases(shader).unwrap()[0].to_string().contains("uniform $u:f32x3[2]\n"));
    for (from, to, expected) in [
        ("$s.b[1]", "$t", "$t is not declared"),
        ("$s.b[1]", "$s.c", "`.c` does not fit a place of type {a:f32, mediump b:i32[2]}"),
        ("$s.b[1]", "$s.b", "only a scalar or a vector can be loaded"),
        ("$s.b[1]", "$s.a", "this loads a value of type f32"),
        ("$s.b[1]", "$s.b[0.5]", "an index is a `%value` or a whole number"),
        ("$s.b[%b]", "1", "an `out` or `inout` argument must be a place"),
        ("$s.b[%b]", "$s.a", "f32 cannot be assigned to i32"),
        (", %x)", ")", "`g` takes 2 operands, not 1"),
        ("call $s.a", "call $u[0]", "a `uniform` variable cannot be written"),
        ("= min(", "= mni(", "no function is named `mni`; did you mean `min`?"),
        ("min($y, 1.0)", "g($n, $y)", "calls are recursive, or nest more than 64 deep"),
        ("mat2x3", "f32[2] = 1.0", "this needs 2 numbers, not 1"),
        ("mat2x3", "f32[65536][65536]", "the variables hold more than 65536 scalars"),
        ("mat2x3", "f32x8", "a variable's vectors have at most 4 components"),
        (
            "mediump %x:f32",
            "mediump %x:32",
            "a precision needs a type with a kind, such as `f32` or `i32`",
        ),
        ("in $y:f32", "in $y:sampler", "a sampler or an image must be passed as a place"),
        ("call $r = min($y, 1.0)\n        return", "a: jump b  b: jump b", "`g` never returns"),
        ("uniform $u", "uniform $s", "$s is declared twice"),
        ("uniform $u", "in $u", "only a callee has parameters and a result"),
        ("in $y", "uniform $y", "globals belong to the entry function"),
    ] {
        assert_eq!(parse_cases(&shader.replace(from, to)).unwrap_err()[0].message, expected);
    }
}

#[test]
fn a_shader_that_would_grow_past_the_limit_is_refused() {
    let stores = "store $a[%i], 1.0\n".repeat(20);
    let text = format!("function f(%i:32) {{ local $a:f32[60000]\n{stores} return }}");
    assert!(parse_cases(&text).unwrap_err()[0].message.contains("instructions and accesses"));
}

#[test]
fn a_built_in_reads_back_beside_a_global_named_like_its_parameter() {
    let text = "function f() { uniform $a:f32  local $t:f32  call $t = min($a, $a)  return }";
    let printed = parse_cases(text).unwrap()[0].to_string();
    assert_eq!(parse_cases(&printed).unwrap()[0].to_string(), printed);
}

#[test]
fn no_truncated_or_spliced_text_makes_a_reader_panic() {
    let rules = "(define (f a) (fneg a.x:16))\nn: (~fadd{nsz} #a{is_finite} (f =0.0)) => (!fsub a -1.0) if rtz:16 (flt a 2.0)";
    for text in [PROGRAM, rules] {
        for (end, gap) in
            (0..text.len()).flat_map(|end| [1, 2, 5, 17, text.len()].map(|gap| (end, gap)))
        {
            let cut = format!("{}{}", &text[..end], text.get(end + gap..).unwrap_or_default());
            let errors =
                [parse_rules(&cut).err(), parse_cases(&cut).err()].into_iter().flatten().flatten();
            errors.for_each(|error| {
                assert!(cut.get(error.span.clone()).is_some(), "{error:?} in {cut}")
            });
        }
    }
}

#[test]
fn an_instruction_or_a_rule_may_span_lines_with_or_without_an_error() {
    let function = |body| format!("function f(%a:f32) {{\n{body}\nreturn %b\n}}");
    assert!(parse_cases(&function("%c:f32 = fadd{\nnsz\n} %a, %a\n%b:f32 = fneg %c")).is_ok());
    for body in [
        "%b:f32 = fadd %typo,\n%a",
        "lokal $x:f32\nstore $x, %a\n%b:f32 = load $x",
        "local $x:f33[2]\nstore $x[0], %a\n%b:f32 = load $x[0]",
    ] {
        assert_eq!(parse_cases(&function(body)).unwrap_err().len(), 1, "{body}");
    }
    assert_eq!(parse_rules("(fadd a\n(fneg b)) => (fsubb a b)").unwrap_err().len(), 1);
}
