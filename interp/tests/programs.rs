//! Programs and opcodes with known results.

use foldproof_interp::{Interpreter, Lanes, Mask};
use foldproof_ir::{Function, syntax};

fn function(text: &str) -> Function {
    syntax::parse_cases(text).unwrap().remove(0).function
}

/// The results in hexadecimal, or why there are none.
fn run(text: &str, input: &str) -> String {
    let function = function(text);
    let (_, run) =
        Interpreter::default().trace(&function, &syntax::parse_input(input, &function).unwrap());
    run.outcome(0).map_or_else(String::from, |results| {
        results.iter().map(|datum| datum.hex()).collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn modifiers_apply_in_the_hardware_order() {
    for line in [
        "| 16 = fadd neg(abs(hi(%a))), lo(%a) | 0xc0003c00 | 0xbc00",
        "| 32 = ffma ext(hi(%a)), ext(lo(%a)), neg(0.0) | 0x64000001 | 0x38800000",
        "flush16 | 32 = ffma ext(hi(%a)), ext(lo(%a)), neg(0.0) | 0x64000001 | 0x00000000",
        "| 32 = fmad ext(hi(%a)), ext(lo(%a)), 0.0 | 0x64000001 | 0x00000000",
        "| 32 = fmad %a, %a, -1.0 | 0x3f800800 | 0x3a000000",
        "| 32 = fmul %a, 1.0 mul2 | 3.0 | 0x40400000",
        "flush | 32 = fmul %a, 1.0 mul2 | 3.0 | 0x40c00000",
        "flush | 32 = fmul %a, 1.0 mul4 | -0.0 | 0x00000000",
        "flush | 32 = fmul %a, 1.0 div2 | 0x80800000 | 0x00000000",
        "flush | 32 = fmul %a, 1.0 div2 clamp | 1.5 | 0x3f400000",
        "| 32 = fmul %a, 1.0 clamp | nan | 0x00000000",
        "| 16 = fadd 1.0, %a cvt | 0xb2800000 | 0x3c00",
        "| 16 = fmul 1.0, %a cvt | 0x3f801800 | 0x3c00",
        "cvt-rtne | 16 = fmul 1.0, %a cvt | 0x3f801800 | 0x3c01",
        "| 32 = fmul lo(%a), 300.0 cvt | 0x5cb0 | 0x7f800000",
        "| 32 = fmul lo(%a), 2.0 dst-hi | 0x3c00 | 0x40000000",
        "| 32 = iadd lo(%a), 1 cvt | 0x7fff | 0xffff8000",
        "| 32 = uadd lo(%a), 1 cvt | 0x7fff | 0x00008000",
        "| 32 = umul24_ir3 lo(%a), 256 cvt | 256 | 0x00010000",
        "| 16 = flt %a, 1.0 cvt | 0.0 | 0x0001",
        "| 16x2 = fmul neg-hi(lo(%a)), 2.0 | 0x3c00 | 0x4000 0xc000",
    ] {
        let parts: Vec<_> = line.split('|').map(str::trim).collect();
        let text = format!("function f(%a:32) {} {{ %r:{}  return %r }}", parts[0], parts[1]);
        assert_eq!(run(&text, parts[2]), parts[3], "{line}");
    }
}

#[test]
fn variables_start_at_their_first_values_and_indices_are_clamped() {
    let table = "function f(%i:32, %j:32) {
        constant $c:{a:u8, b:u8[2][3]} = 9, 1, 2, 3, 4, 5, 6
        local $row:u8[3]
        %zero:8 = load $row[1]
        store $row, $c.b[%i]
        %r:8 = load $row[%j]
        return %zero, %r }";
    for (input, expected) in [("0, 1", "0x00 0x02"), ("1, 0", "0x00 0x04"), ("7, -1", "0x00 0x06")]
    {
        assert_eq!(run(table, input), expected);
    }
    let undefined =
        "function f(%x:32) { local $a:u8[2]  %i:32 = f2i32 %x  store $a[%i], 1:8  return }";
    assert_eq!(run(undefined, "nan"), "branches or indexes on an undefined value");
}

#[test]
fn a_call_copies_in_and_then_out_from_left_to_right() {
    let calls = "function f(%x:32) {
        private $g:u32 = 1
        local $a:u32
        call $a = step($g, $g, %x)
        call $a = step($g, $g, $a)
        %a:32 = load $a  %g:32 = load $g
        return %a, %g }
    subroutine step(inout $first:u32, out $second:u32, in $by:u32, result $r:u32) {
        local $fresh:u32 = 10
        %first:32 = load $first  %second:32 = load $second  %by:32 = load $by  %fresh:32 = load $fresh
        store $fresh, 0
        store $first, 0xdead
        %sum:32 = iadd3 %first, %second, %by
        store $second, %sum
        store $r, %fresh
        return }";
    assert_eq!(run(calls, "4"), "0x0000000a 0x0000000f");
}

#[test]
fn opcodes_at_their_edges() {
    for line in [
        "| 32 = idiv -2147483648, -1 | 0x80000000",
        "| 32 = irem -2147483648, -1 | 0x00000000",
        "| 32 = udiv 7, 0 | 0x00000000",
        "| 32 = fsat -0.0 | 0x00000000",
        "| 16 = fmin -0.0, 0.0 | 0x8000",
        "| 16 = fmax 0x7c01, 1.0 | 0x3c00",
        "| 16 = ffma 0x520b, 0x00e9, 0x2ff6 | 0x3001",
        "rtz | 16 = fmul 300.0, 300.0 | 0x7bff",
        "rtz32 | 16 = fmul 300.0, 300.0 | 0x7c00",
        "rtz | 16 = f2f16_rtne 0x3f7fffff:32 | 0x3c00",
        "flush | 16 = fneg 0x0001 | 0x8000",
        "flush | 16 = fadd 0x0200, 0x0200 | 0x0000",
        "flush | 16 = fmul 0x0400, 0.5 | 0x0000",
        "flush | 1 = flt 0.0:16, 0x0001 | 0x0",
        "flush | 32 = fcsel 1.0, 0x80000001, 2.0 | 0x80000000",
        "flush | 32 = bcsel true, 0x80000001, 2.0 | 0x80000001",
        "flush16 | 32 = f2f32 0x0001:16 | 0x00000000",
        "flush32 | 32 = f2f32 0x0001:16 | 0x33800000",
        "flush64 | 32 = ldexp 1.0, -149 | 0x00000001",
        "| 64 = ldexp 0x0010000000000001, -1 | 0x0008000000000000",
        "| 64 = ldexp 0x0000000000000001, 2097 | 0x7fe0000000000000",
        "| 64 = ldexp 0x7fefffffffffffff, -2098 | 0x0000000000000001",
        "| 32 = f2i32 -2147483648.0:32 | 0x80000000",
        "| 32 = f2i32 2147483648.0:32 | undefined",
        "| 8 = f2i8 -128.5:16 | 0x80",
        "| 32 = f2u32 -0.5:32 | undefined",
        "| 32 = f2u32 -0.0:32 | 0x00000000",
        "| 64 = f2i64 -inf:16 | undefined",
        "| 32 = ubitfield_extract 1, 31, 2 | undefined",
        "| 32 = extract_u16 1, 2 | undefined",
        "nnan | 32 = fmin nan, 1.0 | undefined",
        "nnan | 32 = fmin{} nan, 1.0 | 0x3f800000",
        "ninf16 | 16 = f2f16 1e9:32 | undefined",
        "ninf16 | 1 = flt inf:32, 0.0 | 0x0",
    ] {
        let [mode, instruction, expected] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        assert_eq!(
            run(&format!("function f() {mode} {{ %r:{instruction} return %r }}"), ""),
            expected.trim(),
            "{line}"
        );
    }
}

#[test]
fn a_select_passes_on_only_the_arm_that_it_picks() {
    let text = "function f(%c:1) { %u:32 = f2i32 nan:32  %r:32 = bcsel %c, %u, 5  %v:32x2 = vec2 %u, 6  return %r, %v.y }";
    assert_eq!(run(text, "false"), "0x00000005 0x00000006");
    assert_eq!(run(text, "true"), "undefined 0x00000006");
}

#[test]
fn a_trace_does_not_try_every_choice() {
    // Each of the 32 factors may be flushed or not, and so may the result.
    let text = "function f(%a:32) may-flush { %r:32 = fdot16 %a, %a  return %r }";
    assert_eq!(run(text, "1.0"), "0x41800000");
}

#[test]
fn a_result_with_too_many_choices_is_unknown_to_a_guide() {
    for (opcode, unknown) in [("fdot2", 0), ("fdot16", Mask::MAX)] {
        let text = format!("function f(%a:32) may-flush {{ %r:32 = {opcode} %a, %a  return %r }}");
        let (function, inputs) = (function(&text), [Lanes::splat(1)]);
        let run = Interpreter::default().run(&function, &inputs, Mask::MAX, Some(&mut |_| {}));
        assert_eq!(run.outputs[0].0.opaque, unknown);
    }
}

#[test]
fn a_run_stops_where_its_path_is_not_known() {
    let branching = |condition| {
        format!(
            "function f(%a:32) {{ start: {condition} branch %c, more, end  more: jump end  end: return }}"
        )
    };
    assert_eq!(
        run(&branching("%c:1 = flt{nnan} %a, 0.0"), "nan"),
        "branches or indexes on an undefined value"
    );
    assert_eq!(
        run(&branching("%n:32 = fneg %a  %c:1 = ilt %n, 0"), "nan"),
        "branches or indexes on the bits of a computed NaN"
    );
    assert_eq!(run(&branching("%c:1 = ilt %a, 0"), "nan"), "");
    assert_eq!(
        run("function f() { start: jump spin  spin: jump spin }", ""),
        "runs out of loop iterations"
    );
}

#[test]
fn lanes_leave_a_loop_at_their_own_times_and_phis_swap_at_once() {
    let fibonacci = function(
        "function f(%n:8) {
         start: jump head
         head:
           %b:64 = phi start 1, body %sum
           %a:64 = phi start 0, body %b
           %i:8 = phi start 0, body %next
           %more:1 = ult %i, %n
           branch %more, body, end
         end: return %a
         body:
           %sum:64 = iadd %a, %b
           %next:8 = iadd %i, 1
           jump head
         }",
    );
    let run = Interpreter::default().run(
        &fibonacci,
        &[Lanes::from_fn(|lane| lane as u64)],
        Mask::MAX,
        None,
    );
    let expected: Vec<u64> = std::iter::successors(Some((0, 1)), |&(a, b)| Some((b, a + b)))
        .map(|(a, _)| a)
        .take(64)
        .collect();
    assert_eq!((run.returned, run.outputs[0].0.bits.to_vec()), (Mask::MAX, expected));
}

#[test]
fn idle_lanes_do_not_leak_into_active_ones() {
    let mut interpreter = Interpreter::default();
    let wide = function("function f(%a:8) { %b:8 = inot %a  %c:8 = mov %b  return %c }");
    interpreter.run(&wide, &[Lanes::splat(1)], Mask::MAX, None);
    let narrow = function(
        "function f(%c:1) {
         start: branch %c, then, end
         then:  %t:1 = mov false  %u:1 = insert_u8 false, %t  return %u
         end:   return false
         }",
    );
    let run = interpreter.run(&narrow, &[Lanes::from_fn(|lane| lane as u64 & 1)], Mask::MAX, None);
    assert_eq!(run.outputs[0].0, Lanes::splat(0));
}
