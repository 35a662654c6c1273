//! Input past a limit is refused, within 1 GiB.

use crate::common::Workdir;

fn assert_refused(command: &str, text: &str, cause: &str) {
    let script = format!(r#"ulimit -v 1048576; exec timeout 300 "$0" {command}"#);
    let finished = Workdir::with(&[("file", text)]).script(&script);
    let end = finished.err.lines().rev().take(20).collect::<Vec<_>>();
    assert!(finished.status == 2 && finished.err.contains(cause), "{command}: {end:?}");
}

#[test]
fn defines_cannot_blow_up() {
    let doubling = |count| (1..count).map(|n| format!("(define (d{n} a) (d0 (d{} a)))\n", n - 1));
    let defines =
        |count| "(define (d0 a) (iadd a a))\n".to_owned() + &doubling(count).collect::<String>();
    assert_refused("prove file", &defines(40), "10000 parts");
    assert_refused("prove file", &(defines(12) + &"(d11 a:8) => 0\n".repeat(5000)), "parts in all");
}

#[test]
fn deep_and_endless_text_is_refused() {
    assert_refused("prove file", &"(fneg ".repeat(100_000), "nest 100 deep");
    assert_refused("prove file", &"(\n".repeat(200_000), "expected an opcode");
    assert_refused("run file", &"function f(%a:8) {\n".repeat(100_000), "more errors");
    assert_refused("run file", &"a b c d\n".repeat(1 << 20), "words and signs");
    assert_refused("report file", &"[".repeat(100_000), "recursion limit");
    assert_refused("report file", &format!("[{}]", "{},".repeat(1 << 20)), "commas and brackets");
    assert_refused("prove file", &"a".repeat(50 << 20), "a word may have");
    assert_refused("prove file", &("\n".repeat(50 << 20) + "(fneg) => 0"), "file:52428801:1");
    assert_refused("eval file", &"x\n".repeat(20 << 20), "more errors");
    assert_refused("prove /dev/zero", "", "under 128 MiB");
}
