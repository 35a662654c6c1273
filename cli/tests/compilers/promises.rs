//! A target in LLVM IR is held to all that it promises.

use crate::common::Workdir;

/// Each function is its header, then its lines, separated by `;`.
fn assert_verdicts(rows: &[(&str, &str, &str)]) {
    let module = |text: &str| {
        let (header, body) = text.split_once("; ").unwrap();
        format!("define {header} {{\n{}\n}}\n!0 = !{{}}\n", body.replace("; ", "\n"))
    };
    for (before, after, verdict) in rows {
        let directory = Workdir::with(&[("a.ll", &module(before)), ("b.ll", &module(after))]);
        let found = directory.verdicts("a.ll", "b.ll").remove(0);
        assert!(found.starts_with(verdict), "{after}: {found}");
    }
}

#[test]
fn undef_is_more_than_one_value() {
    let header = "i1 @f(i1 noundef %c, i1 noundef %x)";
    let then = |rest| format!("{header}; %u = select i1 %c, i1 %x, i1 undef; {rest}");
    let (zero, same) = (format!("{header}; ret i1 0"), format!("{header}; ret i1 %x"));
    let stored = |rest| {
        format!(
            "{header}; %p = alloca i1; br i1 %c, label %a, label %b; a:; store i1 %x, ptr %p; br label %b; b:; {rest}"
        )
    };
    let guarded =
        "%v = load i1, ptr %p; %w = xor i1 %v, %v; %r = select i1 %c, i1 %w, i1 0; ret i1 %r";
    let looping = format!(
        "{header}; e:; br label %a; a:; %u = phi i1 [ undef, %e ], [ %x, %a ]; %first = phi i1 [ 1, %e ], [ 0, %a ]; br i1 %first, label %a, label %b; b:; ret i1 %u"
    );
    assert_verdicts(&[
        (&then("ret i1 %u"), &then("ret i1 %u"), "proved"),
        (&same, &then("ret i1 %u"), "refuted"),
        (&then("ret i1 %u"), &format!("noundef {}", then("ret i1 %u")), "unknown"),
        (&zero, &then("br i1 %u, label %a, label %a; a:; ret i1 0"), "unknown"),
        (&zero, &then("%r = xor i1 %u, %u; ret i1 %r"), "unknown"),
        (
            &zero,
            &then("%a = freeze i1 %u; %b = freeze i1 %u; %r = xor i1 %a, %b; ret i1 %r"),
            "unknown",
        ),
        (&zero, &then("%a = freeze i1 %u; %r = xor i1 %a, %a; ret i1 %r"), "proved"),
        (&zero, &stored("%v = load i1, ptr %p, !noundef !0; ret i1 0"), "unknown"),
        (
            &zero,
            &stored("%v = load i1, ptr %p; %w = load i1, ptr %p; %r = xor i1 %v, %w; ret i1 %r"),
            "unknown",
        ),
        (&zero, &stored(guarded), "proved"),
        (&same, &looping, "proved"),
    ]);
}

#[test]
fn memory_is_used_within_its_lifetime_and_alignment() {
    let same = "i8 @f(i8 %x); ret i8 %x";
    let with = |lines: &str| {
        let lines = lines.replace("start", "call void @llvm.lifetime.start.p0(ptr %p)");
        let lines = lines.replace("end", "call void @llvm.lifetime.end.p0(ptr %p)");
        let lines =
            lines.replace("put", "store i8 %x, ptr %p").replace("get", "%v = load i8, ptr %p");
        format!("i8 @f(i8 %x); %p = alloca i8, align 2; {lines}; ret i8 %v")
    };
    assert_verdicts(&[
        (same, &with("start; put; get, align 2; end"), "proved"),
        (same, &with("put; get; end"), "proved"),
        (same, &with("start; put; end; get"), "refuted"),
        (same, &with("start; put; get; end; put"), "refuted"),
        (same, &with("put; start; put; get"), "refuted"),
        (same, &with("put; get, align 4"), "unsupported: a `load` with more alignment"),
        (same, &with("put; get, !invariant.load !0"), "unsupported: `!invariant.load`"),
    ]);
}

#[test]
fn attributes_count() {
    let same = |before, after| format!("{before} float @f(float noundef {after} %x); ret float %x");
    let root = |attributes| {
        format!(
            "float @f(float %x) {attributes}; %r = call float @llvm.sqrt.f32(float %x); ret float %r"
        )
    };
    let class = |mask| {
        format!(
            "i1 @f(float %x); %r = call i1 @llvm.is.fpclass.f32(float %x, i32 {mask}); ret i1 %r"
        )
    };
    assert_verdicts(&[
        (&same("", ""), &same("nofpclass(snan)", ""), "refuted"),
        (&same("", "nofpclass(qnan)"), &same("nofpclass(nan)", "nofpclass(qnan)"), "refuted"),
        (&same("", "nofpclass(nan)"), &same("nofpclass(snan)", "nofpclass(nan)"), "proved"),
        (&class(1), &class(0), "refuted"),
        (&class(2), &class(3), "refuted"),
        (&root(""), &root("returns_twice"), "proved"),
        (&root(""), &root("speculatable"), "unsupported: the attribute"),
        (&root(""), &root(r#""approx-func-fp-math"="true""#), "unsupported: only the target"),
        (
            &root(""),
            &root(r#""no-nans-fp-math"="false" "no-nans-fp-math"="true""#),
            "unsupported: two values",
        ),
    ]);
}
