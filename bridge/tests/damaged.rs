//! Damaged and odd files are refused, or read, in little time and memory.

use ::spirv::{Decoration, ExecutionModel, MAGIC_NUMBER, Op, StorageClass};
use foldproof_bridge::{align, amd, llvm, spirv};

fn lift_llvm(text: &str) -> Result<(), String> {
    let definition = llvm::definitions("f.ll", text).unwrap().remove(0);
    let [source, target] =
        definition.lift_with(&definition, true).map_err(|why| why.to_string())?;
    align(source, target).map(drop).map_err(|why| why.0)
}

/// Each `%b` gets a number of its own.
fn lift_body(body: &str) -> Result<(), String> {
    let pieces = body.split_inclusive("%b = ").enumerate();
    let body: String =
        pieces.map(|(n, piece)| piece.replace("%b = ", &format!("%b.{n} = "))).collect();
    lift_llvm(&format!("define i8 @f(i8 %a) {{\n{body}\nret i8 %a\n}}"))
}

#[track_caller]
fn assert_refused(outcome: Result<(), String>, cause: &str) {
    let message = outcome.unwrap_err();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn llvm_constants_cannot_nest_without_end() {
    let nested = "{ <1 x i8> < {i8} ".repeat(50_000);
    assert_refused(lift_body(&format!("%b = freeze {{i8}} {nested}")), "does not fit");
}

#[test]
fn short_lines_of_llvm_cannot_make_a_huge_function() {
    let copies = "%b = insertelement <1000 x i8> zeroinitializer, i8 0, i32 0\n".repeat(3000);
    assert_refused(lift_body(&copies), "scalars in its operands");
    assert_refused(lift_body(&"%b = udiv i8 %a, %a\n".repeat(40_000)), "blocks");
    assert_refused(lift_body(&"%b = add i8 %a, 1\n".repeat(300_000)), "lines");
    let errors = llvm::definitions("", &"@x\n".repeat(3 << 20)).map(drop).unwrap_err();
    assert!(errors[0].message.contains("split it"));
}

#[test]
fn llvm_attributes_are_bounded() {
    assert_refused(lift_body(&format!("%b = add {}i8 %a, 1", "nsw ".repeat(100))), "flags");
    let (uses, group) = ("#0 ".repeat(1000), "cold ".repeat(1000));
    let text = format!("define void @f() {uses}{{\nret void\n}}\nattributes #0 = {{ {group}}}");
    assert_refused(lift_llvm(&text), "attributes of more than");
}

#[test]
fn large_llvm_files_are_not_scanned_again_and_again() {
    assert!(llvm::definitions("", &"switch i8\n".repeat(500_000)).is_err());
    assert_eq!(lift_body(&"%b = freeze <1000 x i8> undef\n".repeat(50)), Ok(()));
    let dead: String = (0..50_000).map(|n| format!("d{n}:\nunreachable\n")).collect();
    let live: String = (0..20_000).map(|n| format!("b{n}:\nbr label %b{}\n", n + 1)).collect();
    assert_eq!(lift_body(&format!("br label %b0\n{dead}{live}b20000:")), Ok(()));
}

#[test]
fn no_word_of_llvm_goes_unread() {
    for (body, cause) in [
        ("%b = add nws i8 %a, 1", "f.ll:2: the flag `nws`"),
        ("%b = or nsw i8 %a, 1", "the flag `nsw`"),
        ("%b = icmp soon eq i8 %a, 1", "the flag `soon`"),
        ("%b = call nonzero i8 @llvm.ctpop.i8(i8 %a)", "the flag `nonzero`"),
        ("%b = call i8 @llvm.ctpop.i8(i8 %a) strictfp", "the attribute `strictfp`"),
        ("%b = call i8 @llvm.ctpop.i8(i8 %a) noreturn", "`noreturn`"),
        ("%b = call range(i8 1) i8 @llvm.ctpop.i8(i8 %a)", "one interval"),
        ("\n%b = add i8 %a, 1 call void @llvm.assume(i1 false)", "f.ll:3: `call` where"),
        ("%b add i8 %a, 1", "`=`"),
        ("%a = add i8 %a, 1", "a second definition"),
        ("ret i8 0", "f.ll:3: a block that has no label"),
        ("br label %x\nx: unreachable", "`unreachable` where"),
        ("br label %x\nx:\nbr label %x\nx:", "a second label"),
        ("br label %x or not\nx:", "`or` where"),
        ("br label %x\nx:\n%b = phi i8 [1, %0] more", "f.ll:4: `more` where"),
    ] {
        assert_refused(lift_body(body), cause);
    }
    for (header, cause) in [
        ("nonzero i8 @f(i8 %a)", "f.ll:1: the attribute `nonzero`"),
        ("i8 @f(i8 nonzero %a)", "the attribute `nonzero`"),
        ("i8 @f(i8 %a) nocreateundeforpoison", "the attribute `nocreate"),
        ("i8 @f(i8 %a) #0", "the attribute `denormal_fpenv`"),
        ("i8 @f(i8 %a, float nofpclass(nna) %x)", "the class `nna`"),
    ] {
        let group = "\tattributes\t#0 = { memory(none)\n denormal_fpenv(preservesign) }";
        assert_refused(lift_llvm(&format!("define {header} {{\nret i8 %a\n}}\n{group}")), cause);
    }
}

#[test]
fn a_comment_hides_no_case_of_a_switch() {
    let cases =
        "switch\ti8 %a, label %x [ ; [1]\ni8 0, label %x ; one\ni8 1, label %nowhere\n]\nx:";
    assert_refused(lift_body(cases), "the unknown label `%nowhere`");
}

#[test]
fn no_function_goes_unnoticed() {
    let llvm = |text: &str| llvm::definitions("", text).map(|all| all.len());
    let good = "define i8 @f() {\nret i8 0\n}\n";
    let joined =
        format!("@g = global {{ i8 }} {{\n i8 0 }}\n{good}\u{feff}{}", good.replace(' ', "\t"));
    assert_eq!(llvm(&joined).unwrap(), 2);
    assert_eq!(llvm(&(good.replace('\n', " ") + "\n" + good)).unwrap(), 2);
    for (bad, cause) in [
        (good.replace("define", "defin"), "did you mean `define`"),
        (good.replace('}', ""), "needs a `}`"),
        ("<<<<<<< HEAD\n".into(), "not a part"),
    ] {
        let errors = llvm(&format!("{good}{bad}{good}")).unwrap_err();
        assert!(errors.len() == 1 && errors[0].message.contains(cause), "{errors:?}");
    }

    let assembly = |text: &str| amd::functions("", text).map(|all| all.len());
    let good = "f:\nv_not_b32 v0, v0\ns_setpc_b64 s[30:31]\ns_code_end\n";
    assert_eq!(assembly(&format!("{good}{}", good.to_uppercase())).unwrap(), 2);
    for bad in [good.replacen(':', "", 1), good.replacen(":\n", ": ", 1)] {
        assert_eq!(assembly(&format!("{bad}{good}{bad}")).unwrap_err().len(), 2);
    }
}

fn lift_assembly(line: &str) -> Result<(), String> {
    let text = format!(".amdgcn_target \"gfx1030\"\nf:\n{line}\ns_setpc_b64 s[30:31]");
    let code = amd::functions("f.s", &text).unwrap().remove(0);
    code.lift(amd::Interface::Like(&code)).map(drop).map_err(|why| why.to_string())
}

#[test]
fn instructions_that_no_chip_has_are_refused() {
    assert_refused(lift_assembly("v_cvt_u8_u16 v0, v1"), "fewer than 16 bits");
    assert_refused(lift_assembly("v_cvt_f32_f8 v0, v1"), "the instruction `v_cvt_f32_f8`");
    assert_refused(lift_assembly("s_mov_b32 m0, 0"), "with `m0`");
    assert_refused(lift_assembly("v_andd_b32 v0, v1, v2"), "f.s:3: the instruction `v_andd_b32`");
    assert_refused(lift_assembly(&format!("v_pk_add_f16 {}", "v0, ".repeat(100))), "this form");
}

type Instruction = (Op, Vec<u32>);

const VOID: u32 = 1;
const INT: u32 = 2;
const ZERO: u32 = 3;
const MAIN: u32 = 100;

fn function(id: u32, code: &[Instruction]) -> Vec<Instruction> {
    let start = [(Op::Function, vec![VOID, id, 0, 0]), (Op::Label, vec![id + 1000])];
    [&start, code, &[(Op::Return, vec![]), (Op::FunctionEnd, vec![])]].concat()
}

fn lift_spirv(globals: &[Instruction], functions: &[Instruction]) -> Result<(), String> {
    let common = [
        (Op::EntryPoint, vec![ExecutionModel::GLCompute as u32, MAIN, 0]),
        (Op::TypeVoid, vec![VOID]),
        (Op::TypeInt, vec![INT, 32, 0]),
        (Op::Constant, vec![INT, ZERO, 0]),
    ];
    let mut words = vec![MAGIC_NUMBER, 0, 0, 0, 0];
    for (op, operands) in common.iter().chain(globals).chain(functions) {
        words.push((operands.len() as u32 + 1) << 16 | *op as u32);
        words.extend(operands);
    }
    let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    spirv::read(&bytes).unwrap().remove(0).1.map(drop).map_err(|why| why.0)
}

#[test]
fn spirv_ids_may_form_cycles() {
    let class = StorageClass::Function as u32;
    let its_own_value =
        [(Op::TypePointer, vec![4, class, INT]), (Op::Variable, vec![4, 5, class, 5])];
    let load = function(MAIN, &[(Op::Load, vec![INT, 6, 5])]);
    assert_refused(lift_spirv(&its_own_value, &load), "a first value");

    let class = StorageClass::StorageBuffer as u32;
    let its_own_element = [
        (Op::TypeRuntimeArray, vec![4, 4]),
        (Op::TypePointer, vec![5, class, 4]),
        (Op::Variable, vec![5, 6, class]),
    ];
    let chain = function(MAIN, &[(Op::AccessChain, [vec![5, 7, 6], vec![ZERO; 60_000]].concat())]);
    assert_refused(lift_spirv(&its_own_element, &chain), "a long chain of indices");
}

#[test]
fn spirv_calls_cannot_multiply_the_work() {
    let last = MAIN + 30;
    let twice = |id| function(id, &vec![(Op::FunctionCall, vec![VOID, 9, id + 1]); 2]);
    let mut functions: Vec<_> = (MAIN..last).flat_map(twice).collect();
    functions.extend(function(last, &[(Op::Nop, vec![0; 60_000])]));
    assert_refused(lift_spirv(&[], &functions), "too large");
}

#[test]
fn no_spirv_decoration_goes_unread() {
    let decorated = |words: &[u32]| {
        lift_spirv(&[(Op::Decorate, [&[ZERO], words].concat())], &function(MAIN, &[]))
    };
    assert_eq!(decorated(&[Decoration::NonUniform as u32]), Ok(()));
    assert_refused(decorated(&[Decoration::SaturatedConversion as u32]), "`SaturatedConversion`");
    assert_refused(decorated(&[Decoration::FPFastMathMode as u32, 1 << 30]), "`FPFastMathMode`");
    assert_refused(decorated(&[99_999]), "decoration 99999");
}

#[test]
fn a_listing_has_a_limit_on_its_functions() {
    let (module, labels) = ("define i8 @f() { }\n".repeat(200_000), "f:\n".repeat(200_000));
    for errors in [llvm::definitions("", &module).err(), amd::functions("", &labels).err()] {
        assert!(errors.unwrap()[0].message.contains("131072 functions"));
    }
}
