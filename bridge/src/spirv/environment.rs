//! What an entry point's execution modes and an instruction's decorations allow, by Vulkan's rules.

use super::meanings::Class;
use super::module::{Id, Instruction, Module, WORK_PER_BYTE_KEPT};
use crate::lift::Result;
use foldproof_ir::{Control, Format, Licences, Mode};
use spirv::{Decoration, ExecutionMode, FPFastMathMode, Op};
use std::collections::BTreeSet;

const FLAGS: [(FPFastMathMode, Licences); 7] = [
    (FPFastMathMode::NOT_NAN, Licences::NNAN),
    (FPFastMathMode::NOT_INF, Licences::NINF),
    (FPFastMathMode::NSZ, Licences::NSZ),
    (FPFastMathMode::ALLOW_CONTRACT, Licences::CONTRACT),
    (FPFastMathMode::ALLOW_REASSOC, Licences::REASSOC),
    (FPFastMathMode::ALLOW_RECIP.union(FPFastMathMode::ALLOW_TRANSFORM), Licences::all()),
    (FPFastMathMode::FAST, Licences::all()),
];

const FLOAT_MODES: [ExecutionMode; 6] = [
    ExecutionMode::DenormPreserve,
    ExecutionMode::DenormFlushToZero,
    ExecutionMode::SignedZeroInfNanPreserve,
    ExecutionMode::RoundingModeRTE,
    ExecutionMode::RoundingModeRTZ,
    ExecutionMode::FPFastMathDefault,
];

/// The flags for some licences. The old `Fast` is left out.
pub fn fast_math(licences: Licences) -> u32 {
    FLAGS[..6]
        .iter()
        .filter(|row| licences.contains(row.1))
        .fold(0, |mask, row| mask | row.0.bits())
}

/// `AllowRecip` and `AllowTransform` allow less than `reassoc` does here, and are read as it.
fn granted(mask: u32) -> Licences {
    let named = FLAGS.iter().filter(|row| row.0.bits() & mask != 0);
    named
        .map(
            |&(flags, licences)| {
                if flags.contains(FPFastMathMode::ALLOW_RECIP) {
                    Licences::REASSOC
                } else {
                    licences
                }
            },
        )
        .collect()
}

#[derive(Clone, Copy, Default)]
pub struct Width {
    pub preserves_denormals: bool,
    pub must_flush: bool,
    pub has_rounding: bool,
    preserves_specials: bool,
}

/// A number, and the specialization constant whose default it is.
type Extent = (u32, Option<u32>);

fn local_size(module: &Module, ids: &[Id]) -> Result<Vec<Extent>> {
    let extent = |&id| match module.global(id)? {
        Instruction { op: Op::SpecConstant, words: &[_, _, size] } => {
            Ok((size, module.decoration(id, None, Decoration::SpecId)))
        }
        _ => Ok((module.number(id)?, None)),
    };
    ids.iter().map(extent).collect()
}

#[derive(Default)]
pub struct Environment {
    pub mode: Mode,
    pub local_size: Vec<Extent>,
    /// Those that are about neither that nor floats.
    pub other_modes: BTreeSet<Vec<u32>>,
    widths: [Width; 3],
    /// Those of `FPFastMathDefault`, if there is one.
    defaults: Option<[Licences; 3]>,
}

impl Environment {
    pub fn of(module: &Module, entry: Id) -> Result<Environment> {
        let mut found = Environment::default();
        for &words in module.execution_modes.get(&entry).into_iter().flatten() {
            module.spend(WORK_PER_BYTE_KEPT * (1 + size_of_val(words)))?;
            let (kind, operands) = (
                words.first().copied().and_then(ExecutionMode::from_u32),
                words.get(1..).unwrap_or_default(),
            );
            if let (Some(ExecutionMode::FPFastMathDefault), &[ty, mask]) = (kind, operands) {
                let format = module
                    .scalar(ty)?
                    .and_then(|(bits, _)| Format::of(bits))
                    .unwrap_or(Format::F32);
                found.defaults.get_or_insert_default()[format as usize] =
                    granted(module.number(mask)?);
            }
            match kind {
                Some(ExecutionMode::LocalSizeId) => {
                    found.local_size = local_size(module, operands)?
                }
                Some(ExecutionMode::LocalSize) => {
                    found.local_size = operands.iter().map(|&size| (size, None)).collect()
                }
                Some(kind) if FLOAT_MODES.contains(&kind) => {}
                _ => _ = found.other_modes.insert(words.into()),
            }
            let Some(format) = operands.first().and_then(|&bits| Format::of(bits.try_into().ok()?))
            else {
                continue;
            };
            let width = &mut found.widths[format as usize];
            match kind {
                Some(ExecutionMode::DenormPreserve) => width.preserves_denormals = true,
                Some(ExecutionMode::DenormFlushToZero) => width.must_flush = true,
                Some(ExecutionMode::SignedZeroInfNanPreserve) => width.preserves_specials = true,
                Some(kind @ (ExecutionMode::RoundingModeRTE | ExecutionMode::RoundingModeRTZ)) => {
                    width.has_rounding = true;
                    found.mode.controls.set(
                        Control::TowardZero,
                        format,
                        kind == ExecutionMode::RoundingModeRTZ,
                    );
                }
                _ => {}
            }
        }
        if let Some(id) = module.workgroup_size {
            found.local_size = local_size(module, module.global(id)?.from(2))?;
        }
        // Even where results must be flushed, operands need not be.
        for (format, width) in Format::ALL.into_iter().zip(found.widths) {
            found.mode.controls.set_may_flush(format, !width.preserves_denormals);
        }
        Ok(found)
    }

    pub fn width(&self, bits: u8) -> Width {
        Format::of(bits).map(|format| self.widths[format as usize]).unwrap_or_default()
    }

    /// Of the instruction with a result, whose float operands and result have these sizes.
    pub fn licences(
        &self,
        module: &Module,
        result: Id,
        class: Class,
        sizes: impl Iterator<Item = u8>,
    ) -> Licences {
        let decoration = |kind| module.decoration(result, None, kind);
        let of_width =
            |format: Format| match (decoration(Decoration::FPFastMathMode), self.defaults) {
                (Some(mask), _) => granted(mask),
                (None, Some(defaults)) => defaults[format as usize],
                (None, None) => {
                    let is_preserved = self.widths[format as usize].preserves_specials
                        && matches!(class, Class::Passing | Class::Basic);
                    let mut licences =
                        if is_preserved { Licences::FUSING } else { Licences::all() };
                    licences.remove(
                        decoration(Decoration::NoContraction)
                            .map_or(Licences::empty(), |_| Licences::FUSING),
                    );
                    licences
                }
            };
        let licences: Licences = sizes.filter_map(Format::of).map(of_width).collect();
        match class {
            Class::Integer | Class::Passing => licences & Licences::UNPRESERVED,
            _ if class == Class::Approximate
                || decoration(Decoration::RelaxedPrecision).is_some() =>
            {
                licences | Licences::REASSOC
            }
            _ => licences,
        }
    }
}
