//! Importing rule files that are written the way Mesa's are.

use foldproof_bridge::mesa;
use std::fs;

const DRIVER: &str = r#"
import argparse
import sys

a, b = 'a', 'b'
rules = [
    (('fneg', ('fneg', a)), a),
    (('iadd', a, 0),
     a, 'options->fold_adds'),
]
for size in [16, 32]:
    rules += [(('fmul@{}'.format(size), a, float('inf')), float('nan'))]
rules.append(tuple([('ishl', a, 2 ** 64 - 1), True and a]))

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument('-p', '--import-path', required=True)
    parser.add_argument('--out', required=True)
    args = parser.parse_args()
    sys.path.insert(0, args.import_path)
    import nir_algebraic
    from nir_opcodes import NAME
    print('#include "nir.h"')
    with open(args.out, 'w') as out:
        out.write(nir_algebraic.AlgebraicPass("early", rules).render())
        out.write(nir_algebraic.AlgebraicPass("late", [(nir_algebraic.ignore_exact(NAME, a), a)]).render())

if __name__ == '__main__':
    main()
"#;

#[test]
fn a_driver_file_is_run_without_a_build_and_leaves_no_trace() {
    let checkout = tempfile::Builder::new().prefix("mesa checkout").tempdir().unwrap();
    let (nir, file) =
        (checkout.path().join("src/compiler/nir"), checkout.path().join("src/driver_algebraic.py"));
    fs::create_dir_all(&nir).unwrap();
    fs::write(nir.join("nir_opcodes.py"), "NAME = 'fnew'").unwrap();
    fs::write(nir.join("nir_algebraic.py"), "import mako  # AlgebraicPass(").unwrap();
    fs::write(&file, DRIVER).unwrap();

    assert!(
        mesa::is_rule_file(&file).unwrap()
            && !mesa::is_rule_file(&nir.join("nir_algebraic.py")).unwrap()
    );
    assert_eq!(mesa::place_in_checkout(&file).unwrap().1.to_str(), Some("src/driver_algebraic.py"));
    let rules = mesa::import_file(&file, "").unwrap();
    let found: Vec<_> = rules
        .iter()
        .map(|rule| format!("{}[{}] {} {}", rule.pass, rule.index, rule.line, rule.text))
        .collect();
    let expected = [
        "early[0] 7 (fneg (fneg a)) => a",
        "early[1] 8 (iadd a 0) => a",
        "early[2] 12 (fmul:16 a inf) => nan",
        "early[3] 12 (fmul:32 a inf) => nan",
        "early[4] 13 (ishl a 0xffffffffffffffff) => a",
        "late[0] 26 (fnew a) => a",
    ];
    assert_eq!(found, expected);
    assert_eq!(rules[1].condition.as_deref(), Some("options->fold_adds"));
    assert!(rules[5].rule.as_ref().unwrap_err().contains("unknown opcode `fnew`"));
    assert_eq!(
        [&nir, &checkout.path().join("src")]
            .map(|directory| fs::read_dir(directory).unwrap().count()),
        [2, 2]
    );
}

#[test]
fn a_failing_file_gives_pythons_message() {
    let file = tempfile::Builder::new().suffix(".py").tempfile().unwrap();
    fs::write(&file, "rules = []\nraise ValueError('no such size')").unwrap();
    let message = mesa::import_file(file.path(), "").err().unwrap().to_string();
    assert!(
        message.contains("line 2") && message.contains("ValueError: no such size"),
        "{message}"
    );
}

#[test]
fn each_pasted_tuple_is_a_rule_or_an_error() {
    assert_eq!(
        mesa::import_tuple("(('iadd', a, 0), a),\n   (('imul', a, 1), a),", "").unwrap().len(),
        2
    );
    assert!(mesa::import_tuple("(('iadd', a, 0))", "").is_err());
}

#[test]
fn a_swizzle_that_mesa_would_fill_up_is_not_read_as_a_broadcast() {
    let import = |text| mesa::import_tuple(text, "").unwrap().remove(0).rule;
    assert!(import("(('fdot2', a, b), ('fdot2', 'a.y', b))").unwrap_err().contains("swizzle"));
    assert!(import("(('fdot2', a, b), ('fdot2', 'a.x', 'b.yx'))").is_ok());
    assert!(import("(('fsum2', a), ('fadd', 'a.x', 'a.y'))").is_ok());
}

#[test]
fn tuples_follow_the_matcher_rather_than_the_text() {
    let flush = "nir_is_denorm_flush_to_zero(info->float_controls_execution_mode, 16)";
    for (tuple, expected, unread) in [
        (
            "(('fadd', a, 0.0), ('fmul', a, 0.0)),  # note".into(),
            "(fadd a =0.0) => (fmul a 0.0)",
            0,
        ),
        ("(('fpow', 2.2, 2.0), 2.2)".into(), "(fpow =2.2 2.0) => 2.2", 0),
        ("(('iadd', 'a@8', '#a(is_odd)'), 0)".into(), "(iadd a:8 a) => 0", 0),
        (
            "(('!flt(nnan,is_used_once)', a, b), ('~fge', a, b))".into(),
            "(flt{is_used_once} a b) => (fge a b)",
            0,
        ),
        (
            "(('~fmul(nsz,many-comm-expr)', 'a.y', b), ('!fabs', a))".into(),
            "(~fmul{nsz} a b) => (!fabs a)",
            0,
        ),
        ("(('bcsel', 'a@bool', 'b@bool32', c), c)".into(), "(bcsel a:1 b:32{is_bool} c) => c", 0),
        ("(('ieq', 'a(is_new)', a), True)".into(), "(ieq a a) => true", 1),
        (
            format!("(('fabs', a), a, '(options->x && !{flush})')"),
            "(fabs a) => a if keep-denormals:16",
            0,
        ),
        (format!("(('fabs', a), a, 'options->x || {flush}')"), "(fabs a) => a", 0),
        (format!("(('fabs', a), a, '{flush} == options->x')"), "(fabs a) => a", 1),
    ] {
        assert!(mesa::is_tuple(&tuple));
        let imported = mesa::import_tuple(&tuple, "").unwrap().remove(0);
        assert_eq!(
            (imported.text.as_str(), imported.rule.unwrap().unread_conditions.len()),
            (expected, unread)
        );
    }
}
