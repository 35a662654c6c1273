//! `tv` on SPIR-V from glslang and spirv-opt.

use crate::common::Workdir;
use crate::tools::has_tool;

const GLSL: &str = "#version 450
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform Block { mat3 turn; vec3 light; int level; };
float square(float x) { if (x < 0.0) return 0.0; return x * x; }
void main() {
  float sum = 0.0;
  for (int i = 0; i < 3; i++) sum += square(normal.x * float(i));
  precise float exact = normal.y / 3.0;
  colour = vec4(max(dot(normalize(turn * normal), light), 0.0), sum, exact, float(level >> 1));
}
";

#[test]
fn tv_reads_what_glslang_and_spirv_opt_write() {
    if !has_tool("spirv-opt", "SPIRV-Tools") || !has_tool("glslangValidator", "Glslang") {
        return;
    }
    let textured = GLSL.replace(
        "void main() {",
        "layout(binding = 1) uniform sampler2D image; void main() { texture(image, normal.xy);",
    );
    let directory = Workdir::with(&[
        ("a.frag", GLSL),
        ("wrong.frag", &GLSL.replace("level >> 1", "level / 2")),
        ("textured.frag", &textured),
    ]);
    directory.shell("for name in a wrong textured; do glslangValidator -V $name.frag -o $name.spv; done; spirv-opt -O a.spv -o b.spv");
    assert!(directory.verdicts("a.spv", "b.spv")[0].starts_with("proved"));
    assert_eq!(directory.verdicts("a.spv", "wrong.spv"), ["refuted"]);
    assert!(directory.verdicts("a.spv", "textured.spv")[0].contains("UniformConstant"));
}

#[test]
fn shaders_are_matched_by_what_they_touch() {
    if !has_tool("glslangValidator", "Glslang") {
        return;
    }
    let (buffer, output) = ("layout(binding = 0) buffer", "layout(location = 0) out int o;");
    let overlap = "unsupported: a store that may overlap another access";
    let pairs = [
        (
            format!("{buffer} B {{ ivec2 v; }}; {output} @ o = v.y;"),
            format!("{buffer} B {{ int x, y; }}; {output} @ o = y;"),
            "proved",
        ),
        (
            format!("{buffer} A {{ int a; }}; {buffer} B {{ int b; }}; {output} @ a = 1; o = b;"),
            format!("{buffer} A {{ int a; }}; {output} @ o = a; a = 1;"),
            "refuted",
        ),
        (
            format!("{buffer} B {{ int n, v[]; }}; @ v[gl_SampleID] += n;"),
            format!("{buffer} B {{ int n, v[]; }}; @ v[gl_SampleID] -= -n;"),
            "proved",
        ),
        (format!("{buffer} B {{ int v[]; }}; @ v[gl_SampleID] += v[3];"), "@".into(), overlap),
        ("@ gl_SampleMask[0] = gl_SampleMaskIn[0];".into(), "@".into(), "refuted"),
        (
            format!("in I {{ layout(location = 1) flat int a; }}; {output} @ o = a;"),
            format!("in I {{ layout(location = 2) flat int a; }}; {output} @ o = a;"),
            "refuted",
        ),
        (
            "layout(early_fragment_tests) in; @".into(),
            "@".into(),
            "unsupported: the two functions differ in their stages or execution modes",
        ),
    ];
    for (before, after, verdict) in pairs {
        let [a, b] = [&before, &after]
            .map(|text| format!("#version 450\n{} }}", text.replace('@', "void main() {")));
        let directory = Workdir::with(&[("a.frag", &a), ("b.frag", &b)]);
        directory
            .shell("glslangValidator -V a.frag -o a.spv && glslangValidator -V b.frag -o b.spv");
        assert_eq!(directory.verdicts("a.spv", "b.spv"), [verdict], "{before}");
    }
}

#[test]
fn no_qualifier_of_a_shader_is_passed_over() {
    if !has_tool("glslangValidator", "Glslang") {
        return;
    }
    let ports = "layout(location = 0) in float a; layout(location = 0) out float o;
        layout(location = 1) in int i; layout(location = 1) out int j;";
    let local = |qualifier| format!("{ports} void main() {{ {qualifier} float t = a; o = t; }}");
    let second = |qualifier| {
        format!(
            "{ports} void main() {{ mediump float s = a; {qualifier} float t = a; o = s; gl_PointSize = t; }}"
        )
    };
    let integer = |qualifier| format!("{ports} void main() {{ {qualifier} int t = i; j = t; }}");
    let quotient = |qualifier| {
        format!(
            "{ports} void main() {{ mediump float s = a; o = s; {qualifier} int t = i; j = t >> 20; }}"
        )
    };
    let shift = |value| {
        let extension = "#extension GL_ARB_gpu_shader_int64 : enable";
        format!(
            "{extension}\nlayout(binding = 0) buffer B {{ uint64_t x; }}; void main() {{ x = {value}; }}"
        )
    };
    let captured = |offset| {
        format!(
            "layout(location = 0, xfb_stride = 8, xfb_offset = {offset}) out float o; void main() {{ o = 1; }}"
        )
    };
    let sized = |axis| format!("layout(local_size_{axis}_id = 0) in; void main() {{}}");
    let volatile = "#pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : enable
        layout(binding = 0) volatile buffer B { uint x, y; }; void main() { y = x - x; }";
    let pairs = [
        ("vert", local("mediump"), local("highp"), "proved"),
        ("vert", local("highp"), local("mediump"), "unsupported: only the target has"),
        ("vert", second("highp"), second("mediump"), "refuted"),
        ("vert", integer("highp"), integer("mediump"), "unsupported: only the target has"),
        ("vert", quotient("highp"), quotient("mediump"), "refuted"),
        ("vert", shift("x >> 32"), shift("x << 40"), "refuted"),
        ("vert", shift("uint64_t(unpackUint2x32(x).y)"), shift("x >> 32"), "proved"),
        ("vert", captured(0), captured(4), "unsupported: the two functions differ in the type"),
        ("comp", sized('x'), sized('x'), "proved"),
        ("comp", sized('x'), sized('y'), "unsupported: the two functions differ in their stages"),
        ("comp", volatile.into(), volatile.into(), "unsupported: `Volatile` memory"),
    ];
    for (stage, before, after, verdict) in pairs {
        let [a, b] = [&before, &after].map(|text| format!("#version 450\n{text}"));
        let directory = Workdir::with(&[("a", &a), ("b", &b)]);
        directory
            .shell(&format!("for f in a b; do glslangValidator -V -S {stage} $f -o $f.spv; done"));
        let found = directory.verdicts("a.spv", "b.spv").remove(0);
        assert!(found.starts_with(verdict), "{after}: {found}");
    }
}

#[test]
fn a_mediump_sum_of_products_refines_itself_exactly() {
    if has_tool("glslangValidator", "Glslang") {
        let text = "#version 450
            layout(location = 0) in mediump vec4 a; layout(location = 0) out mediump float o;
            void main() { o = dot(a.xy, a.zw); }";
        let directory = Workdir::with(&[("a.frag", text)]);
        directory.shell("glslangValidator -V a.frag -o a.spv");
        assert_eq!(directory.verdicts("a.spv", "a.spv"), ["proved"]);
    }
}

#[test]
fn spirv_opt_may_drop_mediump_variables() {
    if !has_tool("spirv-opt", "SPIRV-Tools") || !has_tool("glslangValidator", "Glslang") {
        return;
    }
    for body in [
        "layout(location = 0) in highp float x; layout(location = 1) out highp float high;
        void main() { float t = x; highp float u = t; o.x = u; high = u; }",
        "layout(location = 0) flat in int n; layout(binding = 0) uniform U { vec4 all[4]; };
        void main() { int sum = 0; for (int i = 0; i < 3; i++) sum += n; o = all[n] + vec4(sum); }",
    ] {
        let start = "#version 310 es\nprecision mediump float; layout(location = 0) out vec4 o;";
        let directory = Workdir::with(&[("a.frag", &format!("{start}{body}"))]);
        directory.shell("glslangValidator -V a.frag -o a.spv && spirv-opt -O a.spv -o b.spv");
        let found = directory.verdicts("a.spv", "b.spv").remove(0);
        assert!(found.starts_with("proved"), "{body}: {found}");
    }
}
