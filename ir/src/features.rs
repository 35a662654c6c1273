//! What a function's target machine has or lacks, and which dialect it is written in.

bitflags::bitflags! {
    /// Departures from the default target: one that fuses with `ffma`, has both mix instructions
    /// and `iabs`, and converts its outputs toward zero.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Features: u16 {
        /// Output conversions round to nearest-even.
        const CVT_RTNE = 1;
        /// `fmad` is preferred to `ffma` at a width that flushes denormals.
        const MAD = 2;
        /// `ffma` cannot widen its operands.
        const NO_FMA_MIX = 4;
        /// `fmad` cannot widen its operands.
        const NO_MAD_MIX = 8;
        /// A widening instruction costs nothing.
        const FREE_WIDENING = 16;
        /// Nested multiply-adds pay off.
        const AGGRESSIVE = 32;
        /// `iabs` must be expanded.
        const NO_IABS = 64;
        /// The source is desktop GLSL, where precision qualifiers mean nothing.
        const DESKTOP = 1 << 7;
        /// Floats stay at 32 bits whatever their precision.
        const NO_FLOAT16 = 1 << 8;
        /// So do integers.
        const NO_INT16 = 1 << 9;
        /// So do derivatives.
        const NO_DERIVATIVES16 = 1 << 10;
        /// So do variables that have a first value.
        const NO_CONSTANTS16 = 1 << 11;
        /// `reassoc` alone allows any rewrite that holds over the reals, as in LLVM and Vulkan.
        const REGROUPS = 1 << 12;
        /// The language makes no promise about the bits of a NaN.
        const ANY_NAN = 1 << 13;
        /// As SPIR-V, the function states its licences with float controls 2.
        const FLOAT_CONTROLS2 = 1 << 14;
        /// As SPIR-V, the function declares no rounding mode.
        const ANY_ROUNDING = 1 << 15;
    }
}

impl Features {
    /// How an output conversion narrows a float.
    pub fn output_rounding(self) -> crate::term::Rounding {
        match self.contains(Features::CVT_RTNE) {
            true => crate::term::Rounding::NearestEven,
            false => crate::term::Rounding::TowardZero,
        }
    }
}
