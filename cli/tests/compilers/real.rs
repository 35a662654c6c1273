//! Debian 12's compilers.

use crate::common::Workdir;
use crate::tools::{has, has_tool};
use crate::{findings, text};
use serde_json::Value;
use std::path::Path;

fn has_llvm() -> bool {
    has_tool("llc-22", "version 22.1") && has_tool("llc-14", "version 14")
}

fn has_mesa() -> bool {
    let said = Workdir::with(&[])
        .run(&["fuzz", "--target", "vulkan", "--programs", "1", "--", "llvmpipe"])
        .out;
    has("Mesa 22.3", said.contains("Mesa 22.3"))
        && has("libvulkan-dev", Path::new("/usr/include/vulkan").exists())
}

/// A campaign of which all but one program in a hundred is read.
fn campaign(directory: &Workdir, options: &str) -> Value {
    let (_, run) = directory.judged(&format!("fuzz {options}"));
    let unread: u64 = run["unread"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
    assert!(Some(100 * unread) <= run["programs"].as_u64(), "{}", run["unread"]);
    run
}

/// Those that are not in docs/findings.md would be false alarms.
fn assert_only(run: &Value, causes: &[&[&str]]) {
    for found in findings(run) {
        let case = text(&found["case_text"]);
        assert!(causes.iter().any(|words| words.iter().all(|word| case.contains(word))), "{case}");
    }
}

#[test]
fn opt_changes_most_programs_and_raises_no_alarm() {
    for version in [22, 14].into_iter().filter(|_| has_llvm()) {
        let run = campaign(
            &Workdir::with(&[]),
            &format!(
                "--target llvm-opt --exe opt-{version} --programs 800 --preserve signed-zero,inf,nan"
            ),
        );
        assert_only(&run, &[&["reassoc"], &["nnan", "branch", "opt-14"]]);
        assert!(text(&run["version"]).contains(&format!("version {version}")));
        assert!(run["changes"]["default preserving"]["changed"].as_u64() > Some(300), "{run}");
    }
}

#[test]
fn llc_22_loses_the_sign_of_a_narrowed_product_and_llc_14_does_not() {
    if !has_llvm() {
        return;
    }
    let directory = Workdir::with(&[]);
    let run = campaign(&directory, "--target llc --exe llc-22 --programs 150 -- -mcpu=gfx1030");
    let found = findings(&run)
        .iter()
        .find(|found| text(&found["identity"]).ends_with("(zero's sign) of f2f, fmul"))
        .unwrap();
    assert_eq!(found["instructions"], 2);
    assert!(directory.shell(text(&found["reproducer"]["command"])).contains("v_fma_mixlo_f16"));
    assert_eq!(directory.run(&["replay", text(&found["case"])]).status, 1);
    assert_eq!(directory.run(&["replay", text(&found["case"]), "--exe", "llc-14"]).status, 0);
}

#[test]
fn each_chips_assembly_is_read() {
    if has_llvm() {
        let run = campaign(
            &Workdir::with(&[]),
            "--target llc --exe llc-22 --programs 400 --denormals keep",
        );
        assert_only(
            &run,
            &[
                &["fmul", "f2f16"],
                &["fsub 0.0"],
                &["fadd 0.0", "fneg"],
                &["ffma -1.0", "0.0"],
                &["flt{nnan}"],
                &["i2i32"],
                &["reassoc"],
                &["contract"],
            ],
        );
        assert!(
            ["gfx900", "gfx906", "gfx1030", "gfx1100"]
                .iter()
                .all(|chip| !run["changes"][format!("default {chip}")].is_null())
        );
    }
}

#[test]
fn spirv_opt_takes_what_is_written() {
    if has_tool("spirv-opt", "v2023.1") {
        let run = campaign(&Workdir::with(&[]), "--target spirv-opt --programs 600");
        assert_only(&run, &[&["fsat"], &["min"], &["max"]]);
        assert!(run["changes"]["may-flush any-rounding"]["changed"].as_u64() > Some(50), "{run}");
    }
}

#[test]
fn mesa_22_loses_the_sign_of_a_selected_zero() {
    if !has_mesa() {
        return;
    }
    let case = |arm| {
        format!(
            "function f(%c:1, %a:f32) may-flush {{ %r:f32 = bcsel %c, 1.0, {arm}  return %r }}\ninput 0, -0.0\n"
        )
    };
    let directory = Workdir::with(&[("wrong.ssa", &case("-0.0")), ("right.ssa", &case("%a"))]);
    for target in ["vulkan -- llvmpipe", "aco -- navi21"] {
        let statuses = ["wrong", "right"]
            .map(|name| directory.judged(&format!("replay {name}.ssa --target {target}")).0);
        assert_eq!(statuses, [1, 0], "{target}");
    }
}

#[test]
fn an_undefined_division_is_never_run() {
    let case = "function f(%a:32, %b:32) may-flush { %q:32 = idiv %a, %b  return %q }\ninput 0x80000000, -1\ninput 1, 0\n";
    if has_mesa() {
        assert_eq!(
            Workdir::with(&[("a.ssa", case)]).judged("replay a.ssa --target vulkan -- llvmpipe").0,
            0
        );
    }
}

#[test]
fn a_drivers_findings_show_without_foldproof() {
    if !has_mesa() {
        return;
    }
    let directory = Workdir::with(&[]);
    let run = campaign(
        &directory,
        "--target vulkan --programs 100 --instructions 10 --preserve signed-zero,inf,nan -- llvmpipe",
    );
    assert_only(&run, &[&["0.0"], &["f2f16"]]);
    let found = &findings(&run)[0];
    let last_slot = directory.shell(text(&found["reproducer"]["command"]));
    assert!(
        last_slot
            .trim_end()
            .ends_with(text(&found["counterexample"]["target"]).trim_start_matches("0x")),
        "{last_slot}"
    );

    let run = campaign(&directory, "--target aco --programs 200");
    assert_only(
        &run,
        &[
            &["2f16"],
            &["f2u64"],
            &["f2i64"],
            &["bcsel"],
            &["fneg", "flush"],
            &["rtz"],
            &["fmul 2.0"],
        ],
    );
    assert!(
        directory.shell(text(&findings(&run)[0]["reproducer"]["command"])).contains("s_endpgm")
    );
}

const C: &str = "
typedef float four __attribute__((ext_vector_type(4)));
float lerp(float a, float b, float t) { return a + (b - a) * t; }
int clamp(int a, int low, int high) { return a < low ? low : a > high ? high : a; }
four scale(four a, float b) { return a.wzyx * b; }
double horner(double x, int n) { double sum = 0; for (int i = 0; i < (n & 3); i++) sum = sum * x + 1.5; return sum; }
void store(float *p) { *p = 1; }
";

#[test]
fn tv_reads_what_clang_opt_and_llc_write() {
    if !has_llvm() || !has_tool("clang-14", "clang") {
        return;
    }
    let (directory, pointer) =
        (Workdir::with(&[("a.c", C)]), "unsupported: a pointer in the signature");
    directory.shell("clang-14 -target amdgcn -nogpulib -g -Xclang -disable-O0-optnone -S -emit-llvm a.c -o gpu.ll");
    directory.shell("clang-14 -g -Xclang -disable-O0-optnone -S -emit-llvm a.c && opt-22 -O2 -S a.ll -o b.ll && sed 's/icmp slt/icmp ult/; s/smin/umin/' b.ll > c.ll");
    assert_eq!(
        directory.verdicts("a.ll", "b.ll"),
        ["proved", "proved", "proved", "proved", pointer]
    );
    assert_eq!(directory.verdicts("a.ll", "c.ll")[..3], ["proved", "refuted", "proved"]);
    directory.shell("opt-14 -O2 -S gpu.ll -o fast.ll && llc-22 -mcpu=gfx900 fast.ll");
    assert_eq!(
        directory.verdicts("fast.ll", "fast.s"),
        ["proved", "proved", "proved", "unsupported: a branch", pointer]
    );
}
