//! Damaged and odd files are refused, or read, in little time and memory.

use ::spirv::{ExecutionModel, MAGIC_NUMBER, Op, StorageClass};
use foldproof_bridge::{align, amd, llvm, spirv};

fn lift_llvm(text: &str) -> Result<(), String> {
    let definition = llvm::definitions(text).next().unwrap();
    let [source, target] = definition.lift_with(&definition, true).map_err(|why| why.0)?;
    align(source, target).map(drop).map_err(|why| why.0)
}

fn lift_body(body: &str) -> Result<(), String> {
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
    assert_eq!(llvm::definitions(&"switch i8\n".repeat(500_000)).count(), 0);
    assert_eq!(lift_body(&"%b = freeze <1000 x i8> undef\n".repeat(50)), Ok(()));
    let dead: String = (0..50_000).map(|n| format!("d{n}:\nunreachable\n")).collect();
    let live: String = (0..20_000).map(|n| format!("b{n}:\nbr label %b{}\n", n + 1)).collect();
    assert_eq!(lift_body(&format!("br label %b0\n{dead}{live}b20000:")), Ok(()));
}

fn lift_assembly(line: &str) -> Result<(), String> {
    let text = format!(".amdgcn_target \"gfx1030\"\nf:\n{line}\ns_setpc_b64 s[30:31]");
    let code = amd::functions(&text).remove(0);
    code.lift(amd::Interface::Like(&code)).map(drop).map_err(|why| why.0)
}

#[test]
fn instructions_that_no_chip_has_are_refused() {
    assert_refused(lift_assembly("v_cvt_u8_u16 v0, v1"), "fewer than 16 bits");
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
