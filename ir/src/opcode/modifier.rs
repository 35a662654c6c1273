//! The opcodes that [modifiers](crate::program::Modifiers) stand for, where NIR has none.

use super::float::UNARY;
use super::{Flushing, Table};
use crate::program::Omod;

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
