//! The opcodes that [modifiers](crate::program::Modifiers) stand for, where NIR has none.

use super::float::UNARY;
use super::{Flushing, Table};

/// Scales a result and turns -0 into +0, unless its width keeps denormals.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Omod {
    /// Doubles.
    Mul2,
    /// Quadruples.
    Mul4,
    /// Halves.
    Div2,
}

impl Omod {
    /// In order, so that an omod as a number is its index.
    pub const ALL: [Omod; 3] = [Omod::Mul2, Omod::Mul4, Omod::Div2];

    /// Its word in `.ssa` text.
    pub fn name(self) -> &'static str {
        ["mul2", "mul4", "div2"][self as usize]
    }

    pub(crate) fn opcode_name(self) -> &'static str {
        ["fomod_mul2", "fomod_mul4", "fomod_div2"][self as usize]
    }

    /// What the result is multiplied by.
    pub fn factor(self) -> f64 {
        [2.0, 4.0, 0.5][self as usize]
    }
}

pub(super) fn define(table: &mut Table) {
    for omod in Omod::ALL {
        table.scalar(omod.opcode_name(), UNARY, move |[a]| {
            let scaled = a.fmul(omod.factor());
            scaled.unless(scaled.feq(0.0), 0.0)
        });
    }
    table.scalar("fflush", UNARY, |[a]| a.flush()).flushes(Flushing::Always);
    table.scalar("unpack_16_2x8_split_x", "uint16 -> uint8", |[a]| a.piece(8, 0));
    table.scalar("unpack_16_2x8_split_y", "uint16 -> uint8", |[a]| a.piece(8, 1));
    table.scalar("pack_32_high_16", "uint16 -> uint32", |[a]| a.resize(32) << 16);
}
