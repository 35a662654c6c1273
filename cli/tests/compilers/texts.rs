//! `tv` on LLVM IR and assembly that is written here, which needs no compiler.

use crate::common::Workdir;

/// A signature, a body before and after, and the verdict.
type Row = (&'static str, &'static str, &'static str, &'static str);

const FLOATS: &str = "float @(float %a, float %b)";
const FLUSHING: &str =
    "float @(float %a, float %b) \"denormal-fp-math\"=\"preserve-sign,preserve-sign\"";
const BYTES: &str = "i8 @(i8 %a, i8 %b)";

/// Lines are separated by `;`, and the last gives the result.
fn function(index: usize, signature: &str, body: &str) -> String {
    let (mut lines, ty): (Vec<_>, _) = (
        body.split("; ").collect(),
        signature.split(" @").next().unwrap().rsplit(' ').next().unwrap(),
    );
    let last = format!("%result = {}\nret {ty} %result", lines.pop().unwrap());
    format!(
        "define {} {{\n{}\n{last}\n}}\n",
        signature.replace('@', &format!("@f{index}")),
        lines.join("\n")
    )
}

fn check(rows: &[Row], extension: &str, after: impl Fn(usize, &Row) -> String, end: &str) {
    let before: String =
        rows.iter().enumerate().map(|(index, row)| function(index, row.0, row.1)).collect();
    let after: String =
        rows.iter().enumerate().map(|(index, row)| after(index, row)).chain([end.into()]).collect();
    let name = format!("after.{extension}");
    let verdicts =
        Workdir::with(&[("before.ll", &before), (&name, &after)]).verdicts("before.ll", &name);
    assert_eq!(verdicts.len(), rows.len());
    rows.iter().zip(verdicts).for_each(|(row, verdict)| assert_eq!(verdict, row.3, "{row:?}"));
}

#[test]
fn llvm_ir_means_what_its_reference_says() {
    let (same_float, same_byte) = ("bitcast float %a to float", "bitcast i8 %a to i8");
    let smaller = "%c = fcmp olt float %a, %b; select i1 %c, float %a, float %b";
    let rows = [
        (FLOATS, "fadd float %a, 0.0", same_float, "refuted"),
        (FLOATS, "fadd nsz float %a, 0.0", same_float, "proved"),
        (FLOATS, "fadd float %a, -0.000000e+00", same_float, "proved"),
        (FLOATS, "fmul float %a, %b", "fmul ninf float %a, %b", "refuted"),
        (FLOATS, "fmul float %a, %b", "fmul nsz float %a, %b", "refuted"),
        (FLOATS, "fsub nnan float %a, %a", "bitcast i32 0 to float", "proved"),
        (FLUSHING, "fmul float %a, 1.0", same_float, "proved"),
        (
            FLUSHING,
            "%m = call float @llvm.fabs.f32(float %a); %c = fcmp olt float %m, 0x3810000000000000; uitofp i1 %c to float",
            "%c = fcmp oeq float %a, 0.0; uitofp i1 %c to float",
            "proved",
        ),
        (FLUSHING, same_float, "fmul float %a, 1.0", "refuted"),
        (
            FLUSHING,
            "%t = bitcast i32 1 to float; %u = fneg float %t; %c = fcmp ogt float %a, %u; uitofp i1 %c to float",
            "%c = fcmp ogt float %a, 0xB6A0000000000000; uitofp i1 %c to float",
            "proved",
        ),
        (
            FLOATS,
            "call float @llvm.copysign.f32(float 1.0, float %b)",
            "call nsz float @llvm.copysign.f32(float 1.0, float %b)",
            "refuted",
        ),
        (
            FLOATS,
            "call nsz float @llvm.copysign.f32(float 1.0, float -0.0)",
            "fneg float -1.0",
            "proved",
        ),
        (FLOATS, "call float @llvm.ldexp.f32.i8(float 1.0, i8 3)", "fneg float -8.0", "proved"),
        (
            "i1 @(i1 %a, i1 %b)",
            "call i1 @llvm.fshl.i1(i1 %a, i1 %b, i1 0)",
            "or i1 %a, %b",
            "unsupported: `llvm.fshl` of one bit",
        ),
        (
            FLOATS,
            "%m = alloca [2 x <3 x float>]; %v = load <6 x float>, ptr %m; fneg float %a",
            same_float,
            "unsupported: a `load` of something other than a whole `alloca`",
        ),
        (FLOATS, smaller, "call float @llvm.minnum.f32(float %a, float %b)", "refuted"),
        (
            FLOATS,
            "call float @llvm.minnum.f32(float 0.0, float -0.0)",
            "bitcast i32 0 to float",
            "proved",
        ),
        (
            FLOATS,
            "call float @llvm.minimum.f32(float 0.0, float -0.0)",
            "bitcast i32 0 to float",
            "refuted",
        ),
        (
            FLOATS,
            "call float @llvm.minnum.f32(float %a, float 0x7FF0000020000000)",
            "bitcast i32 -1 to float",
            "proved",
        ),
        (
            FLOATS,
            "call float @llvm.minnum.f32(float %a, float 0x7FF8000000000000)",
            "bitcast i32 -1 to float",
            "refuted",
        ),
        (
            FLOATS,
            "%p = fmul contract float %a, %a; fadd contract float %p, %b",
            "call float @llvm.fma.f32(float %a, float %a, float %b)",
            "proved",
        ),
        (
            FLOATS,
            "%p = fmul float %a, %a; fadd contract float %p, %b",
            "call float @llvm.fma.f32(float %a, float %a, float %b)",
            "refuted",
        ),
        (
            FLOATS,
            "%s = fadd reassoc nsz float %a, %b; fsub reassoc nsz float %s, %b",
            same_float,
            "proved-real",
        ),
        (BYTES, "add nsw i8 %a, %b", "add i8 %a, %b", "proved"),
        (BYTES, "add i8 %a, %b", "add nuw i8 %a, %b", "refuted"),
        (BYTES, "%s = shl nuw i8 %a, %b; lshr i8 %s, %b", same_byte, "proved"),
        (BYTES, "%s = shl i8 %a, %b; lshr i8 %s, %b", same_byte, "refuted"),
        (BYTES, "%m = and i8 %b, 7; shl i8 %a, %m", "shl i8 %a, %b", "refuted"),
        (BYTES, "or disjoint i8 %a, %b", "add nuw nsw i8 %a, %b", "proved"),
        (BYTES, "udiv i8 %a, %a", "add i8 0, 1", "proved"),
        (BYTES, same_byte, "%unused = udiv i8 %a, %b; bitcast i8 %a to i8", "refuted"),
        (BYTES, "%p = add nsw i8 %a, %b; freeze i8 %p", "add nsw i8 %a, %b", "unknown"),
        ("i1 @(i1 %a, i1 %b)", "select i1 %a, i1 %b, i1 false", "and i1 %a, %b", "refuted"),
        ("i1 @(i1 %a, i1 noundef %b)", "select i1 %a, i1 %b, i1 false", "and i1 %a, %b", "proved"),
        (
            "i8 @(i8 noundef range(i8 1, 9) %a)",
            "add i8 0, 0",
            "%q = udiv i8 1, %a; add i8 0, 0",
            "proved",
        ),
        (
            "noundef i8 @(i8 %a, i8 %b)",
            "%s = add nsw i8 %a, %b; freeze i8 %s",
            "freeze i8 undef",
            "refuted",
        ),
        (BYTES, "%m = alloca i8; %u = load i8, ptr %m; and i8 %u, 1", "add i8 0, 42", "unknown"),
        (
            BYTES,
            "call i8 @llvm.ctpop.i8(i8 %a)",
            "call i8 @llvm.ctpop.i8(i8 %a), !range !0",
            "refuted",
        ),
        (
            BYTES,
            "call i8 @llvm.ctpop.i8(i8 %a)",
            "call i8 @llvm.ctpop.i8(i8 %a), !range !1",
            "proved",
        ),
        (
            FLOATS,
            "fdiv float %a, %b",
            "fdiv arcp float %a, %b",
            "unsupported: only the target may regroup or approximate",
        ),
        (
            BYTES,
            "%m = alloca [256 x [256 x [256 x {}]]]; add i8 0, 0",
            same_byte,
            "unsupported: a type of more than 1024 parts",
        ),
        (BYTES, "call i8 @other(i8 %a)", same_byte, "unsupported: a call of `other`"),
        (FLOATS, "frem float %a, %b", same_float, "unsupported: the instruction `frem`"),
    ];
    check(
        &rows,
        "ll",
        |index, row| function(index, row.0, row.2),
        "!0 = !{i8 0, i8 8}\n!1 = !{i8 0, i8 9}\n",
    );
}

fn assembly(index: usize, body: &str) -> String {
    format!("f{index}: ; a comment\n\t{}\n\ts_setpc_b64 s[30:31]\n", body.replace("; ", "\n\t"))
}

#[test]
fn assembly_is_read_with_its_modifiers() {
    let (narrowed, narrowing) =
        ("%p = fmul float %a, %b; fptrunc float %p to half", "half @(float %a, float %b)");
    let (high, words) = ("%h = ashr i32 %a, 16; add i32 %h, %b", "i32 @(i32 %a, i32 %b)");
    let (extended, halves) = ("%s = add i16 %a, %b; zext i16 %s to i32", "i32 @(i16 %a, i16 %b)");
    let (negated, doubles) = ("%n = fneg float %a; fmul float %n, %b", "double @(double %a)");
    let rows = [
        (FLOATS, negated, "v_mul_f32_e64 v0, -v0, v1", "proved"),
        (FLOATS, negated, "v_mul_f32_e64 v0, -|v0|, v1", "refuted"),
        (
            FLOATS,
            "%n = fsub float 0.0, %a; fmul float %n, %b",
            "v_mul_f32_e64 v0, -v0, v1",
            "refuted",
        ),
        (narrowing, narrowed, "v_fma_mixlo_f16 v0, v0, v1, 0", "refuted"),
        (narrowing, narrowed, "v_fma_mixlo_f16 v0, v0, v1, neg(0)", "proved"),
        (
            words,
            high,
            "v_add_nc_u32_sdwa v0, sext(v0), v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD",
            "proved",
        ),
        (
            words,
            high,
            "v_add_nc_u32_sdwa v0, v0, v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD",
            "refuted",
        ),
        (halves, extended, "v_add_nc_u16 v0, v0, v1", "refuted"),
        (halves, extended, "v_add_nc_u16 v0.l, v0.l, v1.l; v_mov_b16_e32 v0.h, 0", "proved"),
        (
            words,
            "sub i32 %b, %a",
            "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0; v_sub_nc_u32_e32 v0, v0, v1",
            "proved",
        ),
        ("signext i8 @(i8 %a)", "add i8 %a, 1", "v_add_nc_u32 v0, 1, v0", "refuted"),
        (
            "signext i8 @(i8 %a)",
            "add i8 %a, 1",
            "v_add_nc_u32 v0, 1, v0; v_bfe_i32 v0, v0, 0, 8",
            "proved",
        ),
        (
            words,
            "add i32 %a, 0",
            "v_mov_b32 v40, 0",
            "unsupported: a change of a register that belongs to the caller",
        ),
        (doubles, "fmul double %a, 3.0", "v_mul_f64 v[0:1], 0x40080000, v[0:1]", "proved"),
        (
            FLOATS,
            "fdiv float %a, %b",
            "v_rcp_f32_e32 v1, v1",
            "unsupported: the instruction `v_rcp_f32`",
        ),
    ];
    check(
        &rows,
        "s",
        |index, row| assembly(index, row.2),
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"",
    );

    let older = [(halves, extended, "v_add_u16_e32 v0, v0, v1", "proved")];
    check(&older, "s", |index, row| assembly(index, row.2), ".amd_amdgpu_isa \"amdgcn----gfx900\"");
}

#[test]
fn two_listings_are_compared_on_what_the_first_leaves_unread() {
    let file = |body| assembly(0, body) + ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"";
    let bodies = [
        "v_add_nc_u32 v1, v0, v0; v_not_b32 v0, v0",
        "v_lshlrev_b32 v1, 1, v0; v_xor_b32 v0, -1, v0",
        "v_not_b32 v0, v0",
    ]
    .map(file);
    let directory = Workdir::with(&[
        ("a.s", &bodies[0]),
        ("b.s", &bodies[1]),
        ("c.s", &bodies[2]),
        ("c.spv", "text"),
    ]);
    assert_eq!(
        [directory.verdicts("a.s", "b.s"), directory.verdicts("a.s", "c.s")],
        [["proved"], ["refuted"]]
    );
    for (files, cause) in
        [(["a.s", "c.spv"], "different languages"), (["c.spv", "c.spv"], "is no SPIR-V module")]
    {
        let refused = directory.run(&["tv", files[0], files[1]]);
        assert!(refused.status == 2 && refused.err.contains(cause), "{}", refused.err);
    }
}

#[test]
fn a_misspelt_name_in_llvm_ir_is_bad_input() {
    let good = "%pair = type { i8, i8 }
        define i8 @f(i8 %left, i8) {
          %sum = add i8 %left, %0
          br label %done
        done:
          ret i8 %sum
        }
        define i8 @g() {
          %memory = alloca %pair
          %byte = conjure ptr blockaddress(@f, %done)
          ret i8 %byte
        }
        define i8 @h(i8 %\"\\41\") {
          ret i8 %A
        }
        define i8 @i() {
        entry: %y = sub i8 0, 1
          ret i8 %y
        }";
    let bad =
        good.replace("add i8", "addd i8").replace("l %done", "l %dome").replace("8 %sum", "8 %sun");
    let directory = Workdir::with(&[("good.ll", good), ("bad.ll", &bad)]);
    assert_eq!(directory.run(&["tv", "good.ll", "good.ll"]).status, 3);
    let refused = directory.run(&["tv", "good.ll", "bad.ll"]);
    assert_eq!((refused.status, refused.err.matches("error").count()), (2, 3), "{}", refused.err);
    for part in ["bad.ll:3:", "`add`?", "bad.ll:4:", "`%done`?", "bad.ll:6:", "`%sum`?"] {
        assert!(refused.err.contains(part), "{}", refused.err);
    }
}

#[test]
fn assembly_is_read_as_the_assembler_does() {
    let sdwa = "v_add_nc_u32_sdwa v0, v1, v2 dst_sel:WORD_1";
    let (padded, kept) =
        (format!("{sdwa} dst_unused:UNUSED_PAD"), format!("{sdwa} dst_unused:UNUSED_PRESERVE"));
    let rows = [
        (&*padded, sdwa, "refuted"),
        (&kept, sdwa, "proved"),
        ("v_pk_add_u16 v0, v0, 0x3f800000", "v_pk_add_u16 v0, v0, 1.0", "proved"),
        ("v_pk_fma_f16 v0, v0, v1, v2", "v_pk_fma_f16 v0, v0, v1, v2 op_sel_hi:[1,1]", "refuted"),
        ("v_mul_f64 v[0:1], v[0:1], 0x3fb99999", "v_mul_f64 v[0:1], v[0:1], 0.1", "proved"),
    ];
    let unread = [
        "v_cvt_pkrtz_f16_f32_sdwa v0, v0, v1 dst_sel:WORD_1",
        "v_fma_f16 v0, v0, v1, v2 op_sel:[0,0,1]",
        "v_add_nc_u32 v0, 010, v0",
        "v_not_b32 v0, v0; .p2alignl 4, 0x7e000280",
        "v_add_f32 v0, v1, v0, v7",
        "v_add_f32 v0, v1, v0 glc",
        "v_add_f32 v0, v1, v0 mul:2",
        "v_add_f32 v0, v1, v0 dst_sel:WORD_2",
        "v_pk_add_f16 v0, -v1, v0",
        "v_perm_b32 v0, -v1, v0, 0",
        "v_cmp_lt_f32 vcc_lo, v0, v1, v2",
    ];
    let rows = rows.into_iter().chain(unread.map(|line| (line, line, "unsupported")));
    let end = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"
        .amdgpu_metadata\n- .args:\n.name: v_kernel\n.end_amdgpu_metadata";
    for (before, after, verdict) in rows {
        let [a, b] = [before, after].map(|body| assembly(0, body) + end);
        let found = Workdir::with(&[("a.s", &a), ("b.s", &b)]).verdicts("a.s", "b.s");
        assert!(found.len() == 1 && found[0].starts_with(verdict), "{after}: {found:?}");
    }
}

#[test]
fn omod_does_nothing_in_a_function() {
    let floor = "call float @llvm.floor.f32(float %a)";
    let doubled = "%f = call float @llvm.floor.f32(float %a); fmul nsz float %f, 2.0";
    let scaled = "v_floor_f32_e64 v0, v0 mul:2";
    let rows = [(FLUSHING, doubled, scaled, "refuted"), (FLUSHING, floor, scaled, "proved")];
    check(&rows, "s", |index, row| assembly(index, row.2), ".amdgcn_target \"gfx1030\"");
}
