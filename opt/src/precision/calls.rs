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

/// The most bits in an image's channel that mediump holds.
const MEDIUM_NORMALISED_BITS: u8 = 10;
const MEDIUM_BITS: u8 = 16;

/// Whether an argument of the callee must stay a constant.
pub fn takes_constant(callee: &Function) -> bool {
    callee.formals().any(|(_, formal)| formal.storage == Storage::ConstIn)
}

fn case(callee: &Function) -> Rewrite {
    let samples = callee.formals().next().is_some_and(|(_, first)| first.shape == Shape::Sampler);
    match callee.family_name() {
        _ if callee.role == Role::Subroutine => Rewrite::UserFunction,
        "imageLoad" | "__intrinsic_image_load" => Rewrite::ImageLoad,
        "textureSize" | "imageSize" | "textureGatherOffsets" => Rewrite::SizeQuery,
        name if name.starts_with("imageAtomic") => Rewrite::SizeQuery,
        _ if samples => Rewrite::Sampling,
        "floatBitsToInt" | "floatBitsToUint" | "intBitsToFloat" | "uintBitsToFloat" => {
            Rewrite::HighpInputs
        }
        "bitfieldReverse" | "frexp" | "ldexp" => Rewrite::HighpInputs,
        "uaddCarry" | "usubBorrow" | "imulExtended" | "umulExtended" => Rewrite::HighpBothWays,
        "unpackUnorm2x16" | "unpackSnorm2x16" => Rewrite::HighpBothWays,
        "packUnorm2x16" | "packSnorm2x16" | "packHalf2x16" | "packUnorm4x8" | "packSnorm4x8" => {
            Rewrite::Packing
        }
        name if name.starts_with("atomic") => Rewrite::Atomic,
        "bitCount" | "findLSB" | "findMSB" => Rewrite::SmallResult,
        "unpackHalf2x16" | "unpackUnorm4x8" | "unpackSnorm4x8" => Rewrite::SmallResult,
        "interpolateAtOffset" | "interpolateAtSample" | "bitfieldExtract" => Rewrite::FirstArgument,
        "bitfieldInsert" => Rewrite::FirstTwoArguments,
        _ => Rewrite::OtherBuiltIn,
    }
}

pub fn classify(walk: &mut Walk, callee: &Function, arguments: &[Argument]) -> Verdict {
    let case = case(callee);
    let deciding = match case {
        Rewrite::Sampling | Rewrite::FirstArgument => 1,
        Rewrite::SizeQuery if callee.family_name().starts_with("texture") => 1,
        Rewrite::FirstTwoArguments => 2,
        _ => usize::MAX,
    };
    let by_arguments =
        arguments.iter().take(deciding).map(|argument| walk.of_argument(argument)).max();
    let by_arguments = by_arguments.unwrap_or(Class::Neutral);
    let (body, ledger) = (walk.body, &mut *walk.ledger);
    // Mediump by its arguments, but for a guard.
    let mut unless = |guard| by_arguments == Class::Lower && ledger.allows(guard, false);

    let is_mediump = match case {
        Rewrite::ImageLoad => {
            let image =
                arguments.first().and_then(Argument::place).map(|place| body.locate(place).shape);
            let Some(Shape::Image(format)) = image else {
                return Verdict { case, is_mediump: false, lowers_parameters: false };
            };
            ledger.allows(
                guards::IMAGE_FORMAT,
                format.bits
                    <= if format.is_normalised() { MEDIUM_NORMALISED_BITS } else { MEDIUM_BITS },
            )
        }
        Rewrite::UserFunction => {
            let declared = callee.result_variable().map(|index| callee.variables[index].precision);
            declared
                .is_some_and(|declared| declared.is_reduced() || unless(guards::DECLARED_RETURN))
        }
        Rewrite::SizeQuery if takes_constant(callee) => unless(guards::CONSTANT_ARGUMENT),
        Rewrite::SizeQuery if callee.family_name().ends_with("Size") => {
            unless(guards::SIZE_IS_HIGHP)
        }
        Rewrite::SizeQuery | Rewrite::Atomic => unless(guards::ATOMIC_IS_HIGHP),
        Rewrite::HighpInputs | Rewrite::HighpBothWays | Rewrite::Packing => {
            unless(guards::HIGHP_BUILTIN)
        }
        Rewrite::SmallResult => true,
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
        Rewrite::ImageLoad | Rewrite::Sampling => false,
        Rewrite::SmallResult => !ledger.insists(guards::KEEP_PARAMS, true),
        _ => true,
    };
    Verdict { case, is_mediump, lowers_parameters }
}
