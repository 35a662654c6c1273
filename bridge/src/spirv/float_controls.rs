//! Writes a function's mode as execution modes, and its licences as decorations.

use super::assembler::{Assembler, Section};
use super::environment::fast_math;
use super::module::Id;
use foldproof_ir::program::Instruction;
use foldproof_ir::{Control, Features, Format, Function, Licences};
use spirv::{Capability, Decoration, ExecutionMode, Op};

pub fn declare(module: &mut Assembler, entry: Id, function: &Function, format: Format) {
    let (controls, features) = (function.mode.controls, function.features);
    let mut add = |kind: ExecutionMode, capability| {
        module.capabilities.insert(capability);
        let words = [entry, kind as u32, format.bits().into()];
        module.add(Section::ExecutionModes, Op::ExecutionMode, &words);
    };
    if controls.is_on(Control::Flush, format) {
        add(ExecutionMode::DenormFlushToZero, Capability::DenormFlushToZero);
    } else if !controls.may_flush(format) {
        add(ExecutionMode::DenormPreserve, Capability::DenormPreserve);
    }
    if controls.is_on(Control::TowardZero, format) {
        add(ExecutionMode::RoundingModeRTZ, Capability::RoundingModeRTZ);
    } else if !features.contains(Features::ANY_ROUNDING) {
        add(ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE);
    }
    let unpreserved = function.mode.unpreserved[format as usize];
    if features.contains(Features::FLOAT_CONTROLS2) {
        let ty = module.ty((format.bits(), true));
        let mask = module.constant((32, false), fast_math(unpreserved).into());
        module.capabilities.insert(Capability::FloatControls2);
        let words = [entry, ExecutionMode::FPFastMathDefault as u32, ty, mask];
        module.add(Section::ExecutionModes, Op::ExecutionModeId, &words);
    } else if unpreserved.is_empty() {
        add(ExecutionMode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve);
    }
}

/// For the result of a float instruction.
pub fn decorate(module: &mut Assembler, id: Id, function: &Function, instruction: &Instruction) {
    let licences = instruction.licences;
    let mut add = |words: &[u32]| module.add(Section::Decorations, Op::Decorate, words);
    if function.features.contains(Features::FLOAT_CONTROLS2) {
        if licences != function.default_licences(instruction) {
            add(&[id, Decoration::FPFastMathMode as u32, fast_math(licences)]);
        }
    } else if !licences.intersects(Licences::FUSING) {
        add(&[id, Decoration::NoContraction as u32]);
    }
}
