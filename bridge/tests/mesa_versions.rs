//! The verdicts that rules get in each of Mesa's dialects.

use foldproof_bridge::mesa::{self, Imported};
use foldproof_ir::syntax;
use foldproof_verify::{Options, Prover, Verdict};
use std::fs;
use std::time::Duration;

const MODE: &str = "info->float_controls_execution_mode";

/// Judges the rule's text, which must say all that the rule does.
fn verdict(imported: &Imported) -> &'static str {
    let Ok(rule) = &imported.rule else { return "unsupported" };
    let mut reread = syntax::parse_rules(&imported.text).unwrap().remove(0);
    assert_eq!(reread.to_string(), rule.to_string());
    reread.unread_conditions.clone_from(&rule.unread_conditions);
    let options = Options { timeout: Duration::from_secs(60), ..Options::default() };
    match Prover::new(options).prove(&reread) {
        Verdict::Proved => "proved",
        Verdict::ProvedReal => "proved-real",
        Verdict::Refuted(_) => "refuted",
        Verdict::Vacuous => "vacuous",
        Verdict::Unknown { .. } => "unknown",
        Verdict::Unsupported(_) => "unsupported",
        Verdict::Bounded(_) => "bounded",
    }
}

/// Imports rules from a checkout that has these files in its NIR directory.
fn import(files: &[(&str, &str)], rules: &str) -> Vec<Imported> {
    let checkout = tempfile::tempdir().unwrap();
    let nir = checkout.path().join("src/compiler/nir");
    fs::create_dir_all(&nir).unwrap();
    for (name, text) in files {
        fs::write(nir.join(name), text).unwrap();
    }
    let program = format!(
        "import nir_algebraic\nfrom nir_algebraic import TestStatus, TransformCondExpr as when\n\
         a, b, c, d = 'abcd'\nnir_algebraic.AlgebraicPass('p', [\n{}\n], build_tests=False)",
        rules.replace("MODE", MODE)
    );
    fs::write(nir.join("rules.py"), program).unwrap();
    mesa::import_file(&nir.join("rules.py"), "").unwrap()
}

/// Each line of `table` is a verdict and the rule that must get it.
fn check(files: &[(&str, &str)], table: &str) {
    let rows: Vec<_> = table.lines().filter_map(|line| line.trim().split_once(' ')).collect();
    let rules: Vec<_> = rows.iter().map(|(_, rule)| format!("{rule},")).collect();
    let imported = import(files, &rules.join("\n"));
    assert_eq!(imported.len(), rows.len());
    let wrong: Vec<_> = (rows.iter().zip(&imported))
        .map(|((expected, _), rule)| {
            (*expected, verdict(rule), &rule.text, rule.rule.as_ref().err())
        })
        .filter(|(expected, found, ..)| expected != found)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const OF_2025: &[(&str, &str)] = &[("nir_algebraic.py", "class Expression: pass")];
const OF_2026: &[(&str, &str)] = &[("nir_algebraic.py", "class Expression: fp_math_ctrl = 0")];

#[test]
fn a_size_that_no_instruction_has_never_matches() {
    check(
        OF_2025,
        "vacuous (('fsub@8', a, b), a)
         vacuous (('iabs', ('b2i64', 'a@64')), a)
         refuted (('iabs', ('b2i32', 'a@32')), a)",
    );
}

#[test]
fn users_see_only_what_their_condition_says() {
    check(
        OF_2026,
        "proved (('fsat(is_only_used_by_terminate_if)', a), a)
         refuted (('fabs(is_only_used_by_terminate_if)', a), a)
         proved (('ffloor(is_only_used_by_load_ubo_vec4)', a), a)
         proved (('fadd@16(is_only_used_by_load_ubo_vec4)', a, ('fmul', a, 0.0)), a)
         refuted (('ftrunc(is_only_used_by_load_ubo_vec4)', a), a)
         proved (('fadd@16(is_only_used_as_float_nsz)', a, 0.0), a)
         refuted (('fadd@16(is_only_used_as_float)', a, 0.0), a)",
    );
}

#[test]
fn opcodes_of_earlier_versions_have_their_meanings() {
    check(
        OF_2025,
        "proved (('fne', a, b), ('inot', ('feq', a, b)))
         proved (('i2b', ('ineg', a)), ('i2b', a))
         proved (('i2b32', a), ('ine32', a, 0))
         proved (('f2b1', a), ('fneu', a, 0.0))
         refuted (('f2b1', a), ('ine', a, 0))
         proved (('fxor', a, a), 0.0)
         refuted (('fand', a, a), 0.0)
         proved (('imed3', a, b, a), a)
         refuted (('umin3', a, b, c), ('imin', a, ('imin', b, c)))
         proved (('ussub_4x8', a, a), 0)
         proved (('fdot_replicated2', a, b), ('fdot2', a, b))
         proved (('fabs@16', ('fddy', a)), ('fabs', ('fddy_must_abs_mali', a)))
         unsupported (('fddy@16', a), ('fddy_must_abs_mali', a))
         unsupported (('fddx@16', a), ('fddy', a))
         unsupported (('fddx@16', a), 0.0)
         proved (('fddx', a), 0.0, 'info->cs.derivative_group == DERIVATIVE_GROUP_NONE')",
    );
}

#[test]
fn a_checkout_decides_between_two_meanings() {
    for (file, text, rule) in [
        (
            "nir_opcodes.py",
            "# class Opcode ((src0 <= 0.0) ? 0.0 : src0)",
            "(('fge', ('fsat', a), 0.0), True)",
        ),
        (
            "nir_opcodes.py",
            "# class Opcode ((src0 == 0.0) ? 0.0 :",
            "(('flt', ('fsign', a), 0.0), ('flt', a, 0.0))",
        ),
        (
            "nir_opcodes.py",
            "# class Opcode (src0 << (-src2 & rotate_mask))",
            "(('shfr', a, b, 0), b)",
        ),
        (
            "nir_search_helpers.h",
            "is_neg_power_of_two",
            "(('ilt', 0, ('ineg', '#a(is_neg_power_of_two)')), True)",
        ),
    ] {
        check(OF_2025, &format!("proved {rule}"));
        check(&[OF_2025[0], (file, text)], &format!("refuted {rule}"));
    }
}

#[test]
fn an_index_has_the_size_that_the_checkout_gives_it() {
    let opcodes = "class Op: input_types = ['uint', 'uint32']\nopcodes = {'extract_u8': Op}";
    let rule = "(('extract_u8', 'a@16', b), ('iand', ('ushr', a, ('imul', b, 8)), 0xff))";
    check(OF_2026, &format!("unsupported {rule}"));
    check(&[OF_2026[0], ("nir_opcodes.py", opcodes)], &format!("proved {rule}"));
}

#[test]
fn what_a_shader_does_not_preserve_is_a_licence() {
    check(
        OF_2025,
        "proved (('fmulz', a, 1.0), ('fmul', a, 1.0), 'x && !nir_is_float_control_signed_zero_preserve(MODE, 32)')
         refuted (('fmulz', a, 1.0), ('fmul', a, 1.0), '!nir_is_float_control_signed_zero_preserve(MODE, 16)')
         refuted (('fmul@16', a, 0.0), 0.0, '!nir_is_float_control_signed_zero_preserve(MODE, 16)')
         proved (('fmul@16', a, 0.0), 0.0, '!(nir_is_float_control_signed_zero_preserve(MODE, 16) || nir_is_float_control_nan_preserve(MODE, 16))')
         unsupported (('fmul', a, 0.0), 0.0, '!nir_is_float_control_signed_zero_inf_nan_preserve(MODE, 16)')",
    );
}

#[test]
fn the_matcher_of_2026_differs() {
    for (before, after, rule) in [
        ("refuted", "proved", "(('fmax', 0.0, ('fneg', ('fabs', a))), 0.0)"),
        ("refuted", "proved", "(('fge(nnan)', a, a), True)"),
        (
            "refuted",
            "proved",
            "(('ult', ('iand', a, b), '#b(is_not_uint_zero)'), ('ult', ('iand', a, b), ('umax', b, 1)))",
        ),
        ("proved", "refuted", "(('bcsel@32(nsz)', a, 0x80000000, 0), 0)"),
        ("proved", "refuted", "(('fge', 'a(is_zero_to_one)', 0.0), True)"),
        ("refuted", "proved", "(('unpack_32_2x16_split_y', a), ('unpack_32_2x16.y', a))"),
        ("unsupported", "proved", "(('ubitfield_extract', 'a@8', 0, 8), a)"),
    ] {
        check(OF_2025, &format!("{before} {rule}"));
        check(OF_2026, &format!("{after} {rule}"));
    }
}

#[test]
fn the_matchers_source_outranks_the_generator() {
    let text = |search: &str| {
        let files = [OF_2026[0], ("nir_search.c", search)];
        import(&files, "(('flt(nnan)', ('fadd', a, 0.0), '#a'), False)").remove(0).text
    };
    let [seen, constant] = ["if (state->variables_seen & 1)", "var->is_constant"];
    assert_eq!(
        text(&format!("{seen} {constant} construct_value(")),
        "(flt (fadd a =0.0) a) => false"
    );
    assert_eq!(
        text(&format!("{constant} {seen} dui(x) fp_math_ctrl construct_value(")),
        "(flt{nnan} (fadd a 0.0) #a) => false"
    );
}

#[test]
fn opcodes_and_conditions_of_2026_have_their_meanings() {
    check(
        OF_2026,
        "proved (('fneg', ('fneg', a)), ('fcanonicalize(preserve_sz)', a))
         refuted (('fcanonicalize', a), a)
         proved (('fcanonicalize', 'a(is_created_as_float)'), a)
         proved (('fmad', a, b, c), ('fadd', ('fmul', a, b), c))
         proved (('fmadz', a, b, c), ('fadd', ('fmulz', a, b), c))
         proved (('ffma_weak@16', a, b, c), ('ffma', a, b, c))
         proved (('ffma_weak@16', a, b, c), ('fmad', a, b, c))
         refuted (('ffma@16', a, b, c), ('ffma_weak', a, b, c))
         refuted (('fmad@16', a, b, c), ('ffma_weak', a, b, c))
         proved-real (('fadd(contract)', ('fmul', a, b), c), ('ffma', a, b, c))
         refuted (('fadd(contract)', ('fmul', a, b), c), ('ffma', a, c, b))
         proved (('fmul_rtz', a, b), ('fmul', a, b), 'nir_is_rounding_mode_rtz(MODE, 32)')
         refuted (('fmul_rtz', a, b), ('fmul', a, b))
         proved (('f2u8_sat', 'a@16'), ('f2u8', ('fmin', ('fmax', a, 0.0), 255.0)))
         proved (('f2i32_rtne', a), ('f2i32', ('fround_even', a)))
         proved (('bitfield_reverse', 'a@8'), ('u2u8', ('ushr', ('bitfield_reverse', ('u2u64', a)), 56)))
         proved (('find_lsb', ('bitfield_reverse', 'a@32')), ('ufind_msb_rev', a))
         proved (('ibitfield_extract', 'a@64', 8, 8), ('extract_i8', a, 1))
         proved (('bitfield_insert', 0, 'a@16', 8, 8), ('insert_u8', a, 1))
         vacuous (('ubitfield_extract', 'a@16', 9, 8), a)
         proved (('uge', ('iadd(no_unsigned_wrap)', a, b), a), True)
         unsupported (('uge', ('ishl(no_unsigned_wrap)', a, b), a), True)
         proved (('fsum2@16(nsz)', 'a(y_is_zero)'), ('fcanonicalize', 'a.x'))
         refuted (('fsum2@16(nsz)', 'a(x_is_zero)'), ('fcanonicalize', 'a.x'))
         proved (('fsat', 'a(is_a_number_ge_pos_one)'), 1.0)
         refuted (('fsat', 'a(is_ge_pos_one)'), 1.0)
         proved (('fabs', 'a(is_not_negative_or_negative_zero)'), ('fcanonicalize', a))
         refuted (('fabs', 'a(is_ge_zero)'), ('fcanonicalize', a))
         proved (('f2f32', ('f2f16', '#a@32(is_representable_as_f16)')), a)
         proved (('pack_32_2x16', a), ('pack_32_2x16_split', ('mov(vec2).x', a), ('mov(vec2).y', a)))",
    );
}

#[test]
fn a_predicate_picks_the_constant_that_c_would() {
    let mut table = String::new();
    for (variable, predicate, only) in [
        ("#a@8(uint)", "a * 2 + 1 == 0x1ff", "255"),
        ("#a@8(int)", "a < -127", "-128"),
        ("#a@8(int)", "a < 0 && a > -2 && !(a < 0ull)", "-1"),
        ("#a@8(uint)", "a == 010 || 3 - 2 - 1", "8"),
        ("#a@8(uint)", "(int8_t)a == -2", "254"),
        ("#a@8(uint)", "a == (a & 1 ? 7 : 9) && options->x", "7"),
        ("#a@8(uint)", "a == util_logbase2(a_def->bit_size) + ffs(4) % 2", "4"),
        ("#a@16(uint)", "a == BITFIELD64_MASK(a_def->bit_size - 1)", "0x7fff"),
        ("#a@16(int)", "a == u_intN_min(a_def->bit_size) >> 1", "-0x4000"),
        ("#a@64(uint)", "a == 0xff << 24", "0xffffffffff000000"),
        ("#a@64(uint)", "a == 0xffu << 24", "0xff000000"),
        ("#a@64(uint)", "a == -0x80000000", "0x80000000"),
        ("#a@64(uint)", "a == -2147483648", "-0x80000000"),
        ("#a@1", "!a", "0"),
        ("#a@16(float)", "a > 0 && a < 1e-7", "1"),
        ("#a@16(float)", "isinf(a) && -a >= 2.5", "0xfc00"),
    ] {
        table += &format!("proved (('ieq', '{variable}', {only}), True, when('{predicate}'))\n");
    }
    check(OF_2026, &table);
}

#[test]
fn a_predicate_is_a_guard_or_else_unread() {
    let zeros = "nir_def_num_lsb_zero(state->ht, nir_get_scalar((nir_def *)a, a_var->src.swizzle[component]))";
    let table = "proved (('ior', ('iand', a, '#b(uint)'), '#c(uint)'), c, when('(b | c) == c'))
         refuted (('ior', ('iand', a, '#b(uint)'), '#c(uint)'), c, when('(b & c) == c'))
         refuted (('ior', a, '#b(uint)'), a, when('b == 0 || options->x'))
         unsupported (('ior', a, '#b(uint)'), a, when('is_nothing(b)'))
         unsupported (('ior', a, '#b(uint)'), a, when('b == 0 ||'))
         proved (('ior', a, '#b(uint)'), a, when('is_nothing(b) && b == 0'))
         unsupported (('ball_iequal2', '#a(uint)', 0), True, when('a == 0'))
         proved (('fneg', ('fneg', a)), a, when('!nir_is_denorm_flush_to_zero(MODE, a->bit_size)'))
         unsupported (('f2f16', ('f2f32', 'a@16')), 0, when('!nir_is_denorm_flush_to_zero(MODE, a->bit_size)'))
         refuted (('flt', 0.0, '#a@16'), True, when('a > 0.0'))
         proved (('iand', a, '#b(uint)'), 0, when('ZEROS >= util_last_bit64(b)'))
         refuted (('iand', a, '#b(uint)'), 0, when('ZEROS >= util_last_bit64(b >> 1)'))
         unsupported (('iand', a, '#b(uint)'), 1, when('b == 1 && !(ZEROS >= 1)'))";
    check(OF_2026, &table.replace("ZEROS", zeros));
}

#[test]
fn a_lone_file_or_a_tuple_shows_its_dialect_by_what_it_uses() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("rules.py");
    let program = "from nir_algebraic import AlgebraicPass, TestStatus
from nir_opcodes import type_sizes
rules = [(('fmul', f'a@{n}', 0.0), 'a', status, 'on') for n, status in zip(type_sizes('float'), TestStatus)]
AlgebraicPass('p', rules).render_tests()";
    fs::write(&file, program).unwrap();
    let rules = mesa::import_file(&file, "").unwrap();
    let statuses: Vec<_> = rules.iter().map(|rule| rule.test_status.as_deref()).collect();
    assert_eq!(statuses, [None, Some("XFAIL"), Some("UNSUPPORTED")]);
    assert_eq!(
        (&*rules[0].text, rules[0].condition.as_deref()),
        ("(fmul a:16 0.0) => a", Some("on"))
    );

    for (tuple, zero) in [
        ("(('fadd', a, 0.0), a)", " =0.0"),
        ("(('fadd', a, 0.0), a, TestStatus.PASS)", " 0.0"),
        ("(('fadd', a, 0.0), ('fcanonicalize', a))", " 0.0"),
        ("(('fadd', a, -0.0), a)", " -0.0"),
    ] {
        assert!(mesa::import_tuple(tuple, "").unwrap()[0].text.contains(zero), "{tuple}");
    }
}

#[test]
fn a_define_gives_a_new_opcode_its_meaning() {
    let rules = "(('inand', a, a), ('inot', a)), (('inand', a, b), a), (('inot', ('inot', a)), a),
                 (('fsame(nnan)', a), True)";
    let without = mesa::import_tuple(rules, "").unwrap();
    let message = without[0].rule.as_ref().unwrap_err();
    assert!(message.contains("`inand`") && message.contains("--defines"), "{message}");
    assert_eq!(verdict(&without[2]), "proved");

    let defines = "(define (inand x y) (inot (iand x y)))\n(define (fsame x) (feq x x))";
    let with = mesa::import_tuple(rules, defines).unwrap();
    assert_eq!(with[0].text, "(inot (iand a a)) => (inot a)");
    assert_eq!(
        with.iter().map(verdict).collect::<Vec<_>>(),
        ["proved", "refuted", "proved", "refuted"]
    );

    let error = mesa::import_tuple(rules, "\n(iadd a 0) => a").err().unwrap().to_string();
    assert!(error.contains("line 2") && error.contains("define"), "{error}");
}
