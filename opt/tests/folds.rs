//! What the conversions, contraction and modifiers passes make of each shape.

use foldproof_ir::program::Names;
use foldproof_ir::syntax;
use foldproof_opt::{Contraction, Conversions, Ledger, ModifierFolding, Pass};
use itertools::Itertools;

const PARAMETERS: &str = "%a:32, %b:32, %z:32, %u:16, %v:16, %c:1";

/// Each row has a body that defines `%r`, and the instructions that it becomes.
#[track_caller]
fn assert_folds(mut pass: impl Pass, mode: &str, rows: &[(&str, &str)]) {
    for (body, expected) in rows {
        let text = format!("function f({PARAMETERS}) {mode} {{ {body}  return %r }}");
        let mut function = syntax::parse_cases(&text).unwrap().remove(0).function;
        assert!(
            pass.run(&mut function, &mut Ledger::default(), &mut |swept| swept
                .problems()
                .is_empty())
        );
        let names = Names::of(&function);
        let lines = function.instructions().map(|instruction| names.instruction(instruction));
        let right_sides = lines.map(|line| line.split_once(" = ").unwrap().1.to_owned()).join("; ");
        assert_eq!(right_sides, *expected, "{body}");
    }
}

#[test]
fn conversions_fold_into_their_producers() {
    let in_two_blocks = "e: %s:32 = fadd %a, %b  branch %c, x, y  \
        x: %n:16 = f2f16_rtz %s  return %n  y: %r:16 = f2f16_rtz %s";
    assert_folds(
        Conversions,
        "",
        &[
            (in_two_blocks, "fadd %a, %b cvt"),
            ("%s:16 = fmad %u, %v, %v clamp  %r:32 = f2f32 %s", "fmad %u, %v, %v clamp cvt"),
            ("%s:32 = mov %a  %r:16 = f2f16_rtz %s", "f2f16_rtz %a"),
            ("%s:32 = i2f32 %a  %r:16 = f2f16_rtz %s", "i2f16_rtz %a"),
            ("%s:16 = iadd %u, %v  %r:32 = u2u32 %s", "uadd %u, %v cvt"),
            ("%s:32 = umul24_ir3 %a, %b  %r:16 = i2i16 %s", "umul24_ir3 %a, %b cvt"),
            ("%s:1 = flt %a, %b  %r:16 = b2i16 %s", "flt %a, %b cvt"),
            ("%s:32 = fadd %a, %b  %r:16 = f2f16 %s", "fadd %a, %b; f2f16 %s"),
        ],
    );
    assert_folds(
        Conversions,
        "cvt-rtne",
        &[("%s:32 = fadd %a, %b  %r:16 = f2f16 %s", "fadd %a, %b cvt")],
    );
}

#[test]
fn signs_move_onto_factors() {
    assert_folds(
        ModifierFolding,
        "",
        &[
            ("%p:32 = fmul %a, %b  %r:32 = fmul %p, -1.0", "fmul neg(%a), %b"),
            ("%p:32 = fmulz neg(%a), neg(%b)  %r:32 = fabs %p", "fmulz abs(%a), abs(%b)"),
            ("%p:32 = fmul %a, %b  %m:32 = fabs %p  %r:32 = fneg %m", "fmul neg(abs(%a)), abs(%b)"),
            (
                "%w:32 = f2f32 hi(%a)  %p:32 = fmul %w, %b  %r:32 = fneg abs(%p)",
                "ffma neg(abs(ext(hi(%a)))), abs(%b), neg(0.0)",
            ),
            ("%p:32 = fmul 0.1, %b  %r:32 = fneg %p", "fmul 0.1, %b; fneg %p"),
            (
                "%p:32 = fmul %a, %b  %n:32 = fneg %p  %r:32 = iadd %n, %p",
                "fmul %a, %b; fneg %p; iadd %n, %p",
            ),
        ],
    );
}

#[test]
fn plain_instructions_become_modifiers() {
    assert_folds(
        ModifierFolding,
        "flush",
        &[
            (
                "%h:16 = unpack_32_2x16_split_y %a  %n:16 = fneg %h  %r:16 = fadd %n, %u",
                "fadd neg(hi(%a)), %u",
            ),
            (
                "%s:32 = fadd %a, %b  %d:32 = fmulz %s, 4.0  %r:32 = fsat %d",
                "fadd %a, %b mul4 clamp",
            ),
            ("%s:32 = fadd %a, %b  %r:32 = fmul{nsz} 0.5, %s", "fadd %a, %b div2"),
            ("%s:16 = fadd %u, %v  %r:32 = pack_32_2x16_split 0, %s", "fadd %u, %v dst-hi"),
        ],
    );
}

#[test]
fn all_fourteen_patterns_contract() {
    let all = "{nsz,contract,reassoc}";
    let p = format!("%p:16 = fmul{all} %u, %v");
    let plain = format!("{p}  %t:32 = f2f32 %p");
    let fused = format!("{p}  %w:32 = f2f32 %p  %t:32 = ffma{all} %a, %b, %w");
    let widened = format!("{p}  %f:16 = ffma{all} %v, %u, %p  %t:32 = f2f32 %f");
    let inside = format!("{p}  %n:16 = fneg %p  %t:32 = f2f32 %n");
    let outside = format!("{p}  %w:32 = f2f32 %p  %t:32 = fneg %w");
    let (add, take, take_from) = ("fadd %t, %z", "fsub %t, %z", "fsub %z, %t");
    for (term, root, expected) in [
        (&plain, add, "ffma ext(%u), ext(%v), %z"),
        (&plain, "fadd %z, %t", "ffma ext(%u), ext(%v), %z"),
        (&fused, add, "ffma ext(%u), ext(%v), %z; ffma %a, %b, %10"),
        (&widened, add, "ffma ext(%u), ext(%v), %z; ffma ext(%v), ext(%u), %10"),
        (&fused, "fadd %z, %t", "ffma ext(%u), ext(%v), %z; ffma %a, %b, %10"),
        (&widened, "fadd %z, %t", "ffma ext(%u), ext(%v), %z; ffma ext(%v), ext(%u), %10"),
        (&plain, take, "ffma ext(%u), ext(%v), neg(%z)"),
        (&plain, take_from, "ffma neg(ext(%u)), ext(%v), %z"),
        (&inside, take, "ffma ext(%u), ext(%v), %z; fneg %10"),
        (&outside, take, "ffma ext(%u), ext(%v), %z; fneg %10"),
        (&fused, take, "ffma ext(%u), ext(%v), neg(%z); ffma %a, %b, %10"),
        (&widened, take, "ffma ext(%u), ext(%v), neg(%z); ffma ext(%v), ext(%u), %10"),
        (&fused, take_from, "ffma neg(ext(%u)), ext(%v), %z; ffma neg(%a), %b, %10"),
        (&widened, take_from, "ffma neg(ext(%u)), ext(%v), %z; ffma neg(ext(%v)), ext(%u), %10"),
    ] {
        let body = format!("{term}  %r:32 = {}", root.replacen(' ', &format!("{all} "), 1));
        assert_folds(Contraction, "flush32 aggressive", &[(&body, expected)]);
    }
}

#[test]
fn the_foldability_hook_follows_the_mode_and_the_target() {
    let body = "%p:16 = fmul{contract} %u, %v  %w:32 = f2f32 %p  %r:32 = fadd{contract} %w, %z";
    let unchanged = "fmul{contract} %u, %v; f2f32 %p; fadd{contract} %w, %z";
    for (mode, expected) in [
        ("", unchanged),
        ("flush32 no-fma-mix", unchanged),
        ("flush32 mad", unchanged),
        ("flush mad no-mad-mix", unchanged),
        ("flush mad no-fma-mix", "fmad ext(%u), ext(%v), %z"),
        ("mad free-widening", "f2f32 %u; f2f32 %v; ffma %9, %10, %z"),
    ] {
        assert_folds(Contraction, mode, &[(body, expected)]);
    }
}
