//! What SPIR-V's arithmetic means, as [templates](crate::lift::Use).

use crate::llvm;
use spirv::{GlslStd450Op as Glsl, Op};

/// Which of Vulkan's float controls bind an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Integer,
    /// It hands on a value, and never flushes.
    Passing,
    /// All of them.
    Basic,
    /// All but `SignedZeroInfNanPreserve`.
    Keeping,
    /// Nor `DenormPreserve`.
    Loose,
    /// Besides, its precision is a bound or a formula, and is read as `reassoc`.
    Approximate,
}

pub type Meaning = (&'static str, Class);

pub const QUOTIENT: &str = "(fdiv a b)";

pub fn core(op: Op) -> Option<Meaning> {
    let float = |predicate| Some((llvm::comparison("fcmp", predicate)?, Class::Keeping));
    Some(match op {
        Op::FNegate => ("(fneg a)", Class::Basic),
        Op::FAdd => ("(fadd a b)", Class::Basic),
        Op::FSub => ("(fsub a b)", Class::Basic),
        Op::FMul => ("(fmul a b)", Class::Basic),
        Op::FConvert => ("(f2f a)", Class::Basic),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => ("(fmul a b)", Class::Keeping),
        Op::FDiv => (QUOTIENT, Class::Loose),
        Op::FMod => ("(fmod a b)", Class::Approximate),
        Op::FRem => ("(frem a b)", Class::Approximate),
        Op::ConvertFToS => ("(f2i a)", Class::Loose),
        Op::ConvertFToU => ("(f2u (ftrunc a))", Class::Loose),
        Op::ConvertSToF => ("(i2f a)", Class::Loose),
        Op::ConvertUToF => ("(u2f a)", Class::Loose),
        Op::IsNan => ("(funord a a)", Class::Keeping),
        Op::IsInf => ("(feq (fabs a) inf)", Class::Keeping),
        Op::FOrdEqual => float("oeq")?,
        Op::FOrdNotEqual => float("one")?,
        Op::FOrdLessThan => float("olt")?,
        Op::FOrdGreaterThan => float("ogt")?,
        Op::FOrdLessThanEqual => float("ole")?,
        Op::FOrdGreaterThanEqual => float("oge")?,
        Op::FUnordEqual => float("ueq")?,
        Op::FUnordNotEqual => float("une")?,
        Op::FUnordLessThan => float("ult")?,
        Op::FUnordGreaterThan => float("ugt")?,
        Op::FUnordLessThanEqual => float("ule")?,
        Op::FUnordGreaterThanEqual => float("uge")?,
        Op::Select => ("(bcsel a b c)", Class::Passing),
        _ => (integer(op)?, Class::Integer),
    })
}

fn integer(op: Op) -> Option<&'static str> {
    let test = |predicate| llvm::comparison("icmp", predicate);
    Some(match op {
        Op::SNegate => "(ineg a)",
        Op::IAdd => "(iadd a b)",
        Op::ISub => "(isub a b)",
        Op::IMul => "(imul a b)",
        Op::UDiv => "(udiv a b)",
        Op::UMod => "(umod a b)",
        Op::SDiv => "(idiv a b)",
        // Vulkan leaves these undefined for a negative operand.
        Op::SRem | Op::SMod => "(bcsel (ilt (ior a b) 0) (undef a) (umod a b))",
        Op::ShiftLeftLogical => "(bcsel (uge b (u2u:b bits:a)) (undef a) (ishl a (u2u:32 b)))",
        Op::ShiftRightLogical => "(bcsel (uge b (u2u:b bits:a)) (undef a) (ushr a (u2u:32 b)))",
        Op::ShiftRightArithmetic => "(bcsel (uge b (u2u:b bits:a)) (undef a) (ishr a (u2u:32 b)))",
        Op::BitwiseAnd | Op::LogicalAnd => "(iand a b)",
        Op::BitwiseOr | Op::LogicalOr => "(ior a b)",
        Op::BitwiseXor => "(ixor a b)",
        Op::Not | Op::LogicalNot => "(inot a)",
        Op::BitCount => "(u2u (bit_count a))",
        Op::BitReverse => "(bitfield_reverse a)",
        Op::BitFieldUExtract => "(ubitfield_extract a b c)",
        Op::BitFieldSExtract => "(ibitfield_extract a b c)",
        Op::BitFieldInsert => "(bitfield_insert a b c d)",
        Op::UConvert => "(u2u a)",
        Op::SConvert => "(i2i a)",
        Op::IEqual | Op::LogicalEqual => test("eq")?,
        Op::INotEqual | Op::LogicalNotEqual => test("ne")?,
        Op::ULessThan => test("ult")?,
        Op::ULessThanEqual => test("ule")?,
        Op::UGreaterThan => test("ugt")?,
        Op::UGreaterThanEqual => test("uge")?,
        Op::SLessThan => test("slt")?,
        Op::SLessThanEqual => test("sle")?,
        Op::SGreaterThan => test("sgt")?,
        Op::SGreaterThanEqual => test("sge")?,
        _ => return None,
    })
}

/// Where an instruction makes the whole run undefined.
pub fn undefined_behaviour(op: Op) -> Option<&'static str> {
    match op {
        Op::UDiv | Op::UMod => llvm::undefined_behaviour("udiv"),
        Op::SDiv | Op::SRem | Op::SMod => llvm::undefined_behaviour("sdiv"),
        _ => None,
    }
}

pub fn glsl(op: Glsl) -> Option<Meaning> {
    Some(match op {
        Glsl::FAbs => ("(fabs a)", Class::Keeping),
        Glsl::FSign => (
            "(bcsel (fneo a 0.0) (fsign a) (either (fsign a) (either (fneg a) (fabs a))))",
            Class::Keeping,
        ),
        // Of two zeros, or a number and a NaN, either may be returned.
        Glsl::FMin => (
            "(either (fmin a b) (bcsel (fneo a b) (fmin a b) (bcsel (funord a b) (fadd a b) (fmax a b))))",
            Class::Keeping,
        ),
        Glsl::FMax => (
            "(either (fmax a b) (bcsel (fneo a b) (fmax a b) (bcsel (funord a b) (fadd a b) (fmin a b))))",
            Class::Keeping,
        ),
        Glsl::NMin => (llvm::intrinsic("minnum")?[0], Class::Keeping),
        Glsl::NMax => (llvm::intrinsic("maxnum")?[0], Class::Keeping),
        Glsl::Fma => (llvm::intrinsic("fmuladd")?[0], Class::Keeping),
        Glsl::Floor => ("(ffloor a)", Class::Loose),
        Glsl::Ceil => ("(fceil a)", Class::Loose),
        Glsl::Trunc => ("(ftrunc a)", Class::Loose),
        Glsl::RoundEven => ("(fround_even a)", Class::Loose),
        Glsl::Step => ("(b2f (fgeu b a))", Class::Loose),
        Glsl::Fract => ("(ffract a)", Class::Approximate),
        Glsl::FMix => ("(flrp a b c)", Class::Approximate),
        Glsl::Sqrt => ("(bcsel (flt a 0.0) (undef a) (fsqrt a))", Class::Approximate),
        Glsl::InverseSqrt => ("(bcsel (fge 0.0 a) (undef a) (frsq a))", Class::Approximate),
        Glsl::Exp2 => ("(fexp2 a)", Class::Approximate),
        Glsl::Log2 => ("(flog2 a)", Class::Approximate),
        Glsl::Exp => ("(fexp2 (fmul a 1.4426950408889634))", Class::Approximate),
        Glsl::Log => ("(fmul (flog2 a) 0.6931471805599453)", Class::Approximate),
        Glsl::Pow => ("(fpow a b)", Class::Approximate),
        Glsl::Sin => ("(fsin a)", Class::Approximate),
        Glsl::Cos => ("(fcos a)", Class::Approximate),
        Glsl::Tan => ("(fdiv (fsin a) (fcos a))", Class::Approximate),
        Glsl::Radians => ("(fmul a 0.017453292519943295)", Class::Approximate),
        Glsl::Degrees => ("(fmul a 57.29577951308232)", Class::Approximate),
        Glsl::SAbs => ("(iabs a)", Class::Integer),
        Glsl::SSign => ("(isign a)", Class::Integer),
        Glsl::SMin => ("(imin a b)", Class::Integer),
        Glsl::SMax => ("(imax a b)", Class::Integer),
        Glsl::UMin => ("(umin a b)", Class::Integer),
        Glsl::UMax => ("(umax a b)", Class::Integer),
        Glsl::FindILsb => ("(find_lsb a)", Class::Integer),
        Glsl::FindUMsb => ("(ufind_msb a)", Class::Integer),
        Glsl::FindSMsb => ("(ifind_msb a)", Class::Integer),
        _ => return None,
    })
}

/// The maximum and the minimum that a clamp stands for, and where it is undefined.
pub fn clamp(op: Glsl) -> Option<(Glsl, Glsl, &'static str)> {
    Some(match op {
        Glsl::FClamp => (Glsl::FMax, Glsl::FMin, "(flt c b)"),
        Glsl::NClamp => (Glsl::NMax, Glsl::NMin, "(flt c b)"),
        Glsl::SClamp => (Glsl::SMax, Glsl::SMin, "(ilt c b)"),
        Glsl::UClamp => (Glsl::UMax, Glsl::UMin, "(ult c b)"),
        _ => return None,
    })
}
