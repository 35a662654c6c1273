//! The instruction that each of our opcodes is written as.

use crate::typing::family_name;
use foldproof_ir::Opcode;
use spirv::{GlslStd450Op as Glsl, Op};

#[derive(Clone, Copy)]
pub enum Spelling {
    Core(Op),
    Extended(Glsl),
}

use Spelling::{Core, Extended};

#[rustfmt::skip]
const NUMBERS: [(&str, Spelling); 55] = [
    ("fadd", Core(Op::FAdd)), ("fsub", Core(Op::FSub)), ("fmul", Core(Op::FMul)), ("fdiv", Core(Op::FDiv)),
    ("fneg", Core(Op::FNegate)), ("fabs", Extended(Glsl::FAbs)), ("fmin", Extended(Glsl::FMin)), ("fmax", Extended(Glsl::FMax)),
    ("ffma", Extended(Glsl::Fma)), ("fsat", Extended(Glsl::FClamp)), ("ffloor", Extended(Glsl::Floor)),
    ("fceil", Extended(Glsl::Ceil)), ("ftrunc", Extended(Glsl::Trunc)), ("fround_even", Extended(Glsl::RoundEven)),
    ("feq", Core(Op::FOrdEqual)), ("fneu", Core(Op::FUnordNotEqual)), ("flt", Core(Op::FOrdLessThan)),
    ("fge", Core(Op::FOrdGreaterThanEqual)), ("fltu", Core(Op::FUnordLessThan)),
    ("fgeu", Core(Op::FUnordGreaterThanEqual)), ("fneo", Core(Op::FOrdNotEqual)),
    ("ieq", Core(Op::IEqual)), ("ine", Core(Op::INotEqual)), ("ilt", Core(Op::SLessThan)),
    ("ige", Core(Op::SGreaterThanEqual)), ("ult", Core(Op::ULessThan)), ("uge", Core(Op::UGreaterThanEqual)),
    ("iadd", Core(Op::IAdd)), ("isub", Core(Op::ISub)), ("imul", Core(Op::IMul)), ("ineg", Core(Op::SNegate)),
    ("udiv", Core(Op::UDiv)), ("idiv", Core(Op::SDiv)), ("umod", Core(Op::UMod)), ("iabs", Extended(Glsl::SAbs)),
    ("iand", Core(Op::BitwiseAnd)), ("ior", Core(Op::BitwiseOr)), ("ixor", Core(Op::BitwiseXor)), ("inot", Core(Op::Not)),
    ("ishl", Core(Op::ShiftLeftLogical)), ("ishr", Core(Op::ShiftRightArithmetic)), ("ushr", Core(Op::ShiftRightLogical)),
    ("imin", Extended(Glsl::SMin)), ("imax", Extended(Glsl::SMax)), ("umin", Extended(Glsl::UMin)), ("umax", Extended(Glsl::UMax)),
    ("bcsel", Core(Op::Select)), ("mov", Core(Op::CopyObject)),
    ("f2f", Core(Op::FConvert)), ("i2i", Core(Op::SConvert)), ("u2u", Core(Op::UConvert)),
    ("u2f", Core(Op::ConvertUToF)), ("i2f", Core(Op::ConvertSToF)), ("f2u", Core(Op::ConvertFToU)), ("f2i", Core(Op::ConvertFToS)),
];

#[rustfmt::skip]
const BOOLEANS: [(&str, Spelling); 10] = [
    ("iand", Core(Op::LogicalAnd)), ("ior", Core(Op::LogicalOr)), ("ixor", Core(Op::LogicalNotEqual)),
    ("inot", Core(Op::LogicalNot)), ("ieq", Core(Op::LogicalEqual)), ("ine", Core(Op::LogicalNotEqual)),
    ("bcsel", Core(Op::Select)), ("mov", Core(Op::CopyObject)), ("b2f", Core(Op::Select)), ("b2i", Core(Op::Select)),
];

pub fn spelling(opcode: Opcode, size: u8) -> Option<Spelling> {
    let rows = if size == 1 { &BOOLEANS[..] } else { &NUMBERS[..] };
    let row = rows.iter().find(|row| row.0 == family_name(opcode));
    row.map(|row| row.1).filter(|_| size != 8 && opcode.output.bits != Some(8))
}

/// Whether an opcode can be written at a size.
pub fn is_written(opcode: Opcode, size: u8) -> bool {
    spelling(opcode, size).is_some()
}
