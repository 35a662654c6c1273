//! The precision of a call's result.

use super::trees::{Class, Walk};
use super::{Rewrite, guards};
use foldproof_ir::shader::{Argument, Role, Shape, Storage};
use foldproof_ir::{Features, Function};

pub struct Verdict {
    pub case: Rewrite,
    pub is_mediump: bool,
    /// Whether a mediump clone has mediump parameters.
    pub lowers_parameters: bool,
}

fn case(callee: &Function) -> Rewrite {
    let samples = callee.formals().next().is_some_and(|(_, first)| first.shape == Shape::Sampler);
    match callee.family_name() {
        _ if callee.role == Role::Subroutine => Rewrite::B2,
        "imageLoad" | "__intrinsic_image_load" => Rewrite::B1,
        "textureSize" | "imageSize" | "textureGatherOffsets" => Rewrite::B3,
        name if name.starts_with("imageAtomic") => Rewrite::B3,
        _ if samples => Rewrite::B4,
        "floatBitsToInt" | "floatBitsToUint" | "intBitsToFloat" | "uintBitsToFloat" => Rewrite::B5,
        "bitfieldReverse" | "frexp" | "ldexp" => Rewrite::B5,
        "uaddCarry" | "usubBorrow" | "imulExtended" | "umulExtended" => Rewrite::B6,
        "unpackUnorm2x16" | "unpackSnorm2x16" => Rewrite::B6,
        "packUnorm2x16" | "packSnorm2x16" | "packHalf2x16" | "packUnorm4x8" | "packSnorm4x8" => {
            Rewrite::B7
        }
        name if name.starts_with("atomic") => Rewrite::B8,
        "bitCount" | "findLSB" | "findMSB" => Rewrite::B9,
        "unpackHalf2x16" | "unpackUnorm4x8" | "unpackSnorm4x8" => Rewrite::B9,
        "interpolateAtOffset" | "interpolateAtSample" | "bitfieldExtract" => Rewrite::B10,
        "bitfieldInsert" => Rewrite::B11,
        _ => Rewrite::B12,
    }
}

pub fn classify(walk: &mut Walk, callee: &Function, arguments: &[Argument]) -> Verdict {
    let case = case(callee);
    let deciding = match case {
        Rewrite::B4 | Rewrite::B10 => 1,
        Rewrite::B3 if callee.family_name().starts_with("texture") => 1,
        Rewrite::B11 => 2,
        _ => usize::MAX,
    };
    let by_arguments =
        arguments.iter().take(deciding).map(|argument| walk.of_argument(argument)).max();
    let by_arguments = by_arguments.unwrap_or(Class::Neutral);
    let (body, ledger) = (walk.body, &mut *walk.ledger);
    // Mediump by its arguments, but for a guard.
    let mut unless = |guard| by_arguments == Class::Lower && ledger.allows(guard, false);

    let is_mediump = match case {
        Rewrite::B1 => {
            let image =
                arguments.first().and_then(Argument::place).map(|place| body.locate(place).shape);
            let Some(Shape::Image(format)) = image else {
                return Verdict { case, is_mediump: false, lowers_parameters: false };
            };
            ledger.allows(
                guards::IMAGE_FORMAT,
                format.bits <= if format.is_normalised() { 10 } else { 16 },
            )
        }
        Rewrite::B2 => {
            let declared = callee.result_variable().map(|index| callee.variables[index].precision);
            declared
                .is_some_and(|declared| declared.is_reduced() || unless(guards::DECLARED_RETURN))
        }
        Rewrite::B3 if callee.formals().any(|(_, formal)| formal.storage == Storage::ConstIn) => {
            unless(guards::CONSTANT_ARGUMENT)
        }
        Rewrite::B3 if callee.family_name().ends_with("Size") => unless(guards::SIZE_IS_HIGHP),
        Rewrite::B3 | Rewrite::B8 => unless(guards::ATOMIC_IS_HIGHP),
        Rewrite::B5 | Rewrite::B6 | Rewrite::B7 => unless(guards::HIGHP_BUILTIN),
        Rewrite::B9 => true,
        _ => {
            let is_derivative =
                ["dFdx", "dFdy", "fwidth"].iter().any(|name| callee.name.starts_with(name));
            let is_disabled = is_derivative && callee.features.contains(Features::NO_DERIVATIVES16);
            by_arguments != Class::Keep
                && ledger.allows(guards::NEEDS_QUALIFIED_OPERAND, by_arguments == Class::Lower)
                && ledger.allows(guards::DERIVATIVES_OPTION, !is_disabled)
        }
    };
    let lowers_parameters = match case {
        Rewrite::B1 | Rewrite::B4 => false,
        Rewrite::B9 => !ledger.insists(guards::KEEP_PARAMS, true),
        _ => true,
    };
    Verdict { case, is_mediump, lowers_parameters }
}
