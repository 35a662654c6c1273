//! How an instruction reads and writes: halves, bytes, signs, omod and clamp.

use super::cells::{Cell, Cells, Machine};
use super::meanings::Kind;
use super::syntax::{Argument, Place, Statement};
use crate::lift::{Result, Use, constant, unsupported};
use foldproof_ir::literal::Literal;
use foldproof_ir::program::Operand;
use foldproof_ir::{Control, Format, Licences};

const ZERO: Cell = Cell::Piece(Operand::Constant { value: 0, bits: 16 }, 0);
/// The one double that needs no literal although its low word is not 0.
const INVERSE_OF_TWO_PI: u64 = 0x3fc4_5f30_6dc9_c882;

impl Machine {
    pub fn apply(&mut self, template: &str, operands: &[Operand], bits: u8) -> Result<Operand> {
        self.lifter.expand(template, Use { operands, bits, licences: Licences::empty() })
    }

    pub fn flushes(&self, bits: u8) -> bool {
        Format::of(bits)
            .is_some_and(|format| self.lifter.mode().controls.is_on(Control::Flush, format))
    }

    /// At least a whole register, but for an argument that names a half.
    pub fn fetch(&mut self, Argument { place, is_half, .. }: Argument, kind: Kind) -> Cells {
        let size = kind.bits.max(32);
        let value = match place {
            Place::Register(first) => {
                return self.get(
                    first,
                    if is_half && kind.bits <= 16 { 1 } else { usize::from(size / 16) },
                );
            }
            // A literal has only 32 bits, which are the upper ones of a double.
            Place::Integer(number @ 65..0x1_0000_0000) if kind.is_float() && size == 64 => {
                (number as u64) << 32
            }
            Place::Integer(number @ 0..0x1_0000_0000) if kind.letter == 'i' => number as i32 as u64,
            Place::Integer(number) => number as u64,
            Place::Float(number) if size == 64 && number.to_bits() != INVERSE_OF_TWO_PI => {
                number.to_bits() >> 32 << 32
            }
            // To an integer instruction, even one of 16 bits, it is a whole word's.
            Place::Float(number) => {
                Literal::Float(number).at_size(if kind.is_float() { kind.bits } else { size })
            }
            Place::Nothing => 0,
        };
        self.split(constant(value, size))
    }

    /// With the argument's own signs.
    pub fn read_half(&mut self, argument: Argument, kind: Kind, is_high: bool) -> Result<Operand> {
        let cells = self.fetch(argument, kind);
        let value = self.join(&[cells[usize::from(is_high) % cells.len()]])?;
        self.signed(value, argument)
    }

    pub fn signed(
        &mut self,
        value: Operand,
        Argument { neg, abs, .. }: Argument,
    ) -> Result<Operand> {
        let value = if abs { self.lifter.plain("(fabs_raw a)", &[value])? } else { value };
        if neg { self.lifter.plain("(fneg_raw a)", &[value]) } else { Ok(value) }
    }

    /// The lane may be in either register of a pair.
    fn read_mask(&mut self, argument: Argument) -> Result<Operand> {
        let cells = self
            .fetch(argument, Kind { bits: if argument.is_wide { 64 } else { 32 }, ..Kind::WORD });
        let [low, high] = [cells[0], cells[cells.len() - 1]];
        let bit = self.mask(low)?;
        match (low, high) {
            (Cell::Initial(_), Cell::Initial(_)) => Ok(bit),
            _ if self.mask(high)? == bit => Ok(bit),
            _ => unsupported("a lane mask whose halves differ"),
        }
    }

    pub fn put_mask(&mut self, argument: Argument, bit: Operand) -> Result<()> {
        self.put(argument, vec![Cell::Mask(bit); if argument.is_wide { 4 } else { 2 }])
    }

    /// The source operand at a position.
    pub fn read(
        &mut self,
        statement: &Statement,
        index: usize,
        argument: Argument,
        kind: Kind,
    ) -> Result<Operand> {
        let cells = self.fetch(argument, kind);
        let name = ["src0_sel", "src1_sel"].get(index);
        let selector = name.map_or(Ok(None), |name| statement.selector(name))?;
        let value = match (kind.bits, selector.filter(|&(bits, _)| bits < 32)) {
            (1, _) => return self.read_mask(argument),
            (_, Some((bits, part))) => {
                let mut value = self.join(&[cells[usize::from(part * bits / 16) % cells.len()]])?;
                if bits == 8 {
                    value = self.lifter.plain(
                        ["(unpack_16_2x8_split_x a)", "(unpack_16_2x8_split_y a)"]
                            [usize::from(part % 2)],
                        &[value],
                    )?;
                }
                self.apply(if argument.sext { "(i2i a)" } else { "(u2u a)" }, &[value], kind.bits)?
            }
            (16, None) => {
                return self.read_half(
                    argument,
                    kind,
                    statement.flag("op_sel", index) == Some(true),
                );
            }
            (_, None) => self.join(&cells)?,
        };
        self.signed(value, argument)
    }

    /// A float result with its output modifiers.
    pub fn scaled(&mut self, statement: &Statement, mut value: Operand) -> Result<Operand> {
        let omod =
            [("mul:2", "(fomod_mul2 a)"), ("mul:4", "(fomod_mul4 a)"), ("div:2", "(fomod_div2 a)")];
        let omod = self.is_ieee.and_then(|is_ieee| {
            let named = omod.into_iter().find(|(word, _)| statement.has(word));
            named.filter(|_| !is_ieee && self.flushes(self.lifter.bits(value)))
        });
        for (_, template) in
            omod.into_iter().chain(statement.has("clamp").then_some(("", "(fsat a)")))
        {
            value = self.lifter.plain(template, &[value])?;
        }
        Ok(value)
    }

    /// Writes cells at an argument, whatever the modifiers say.
    pub fn put(
        &mut self,
        Argument { place, .. }: Argument,
        cells: impl IntoIterator<Item = Cell>,
    ) -> Result<()> {
        match place {
            Place::Register(first) => self.set(first, cells),
            Place::Nothing => {}
            _ => return unsupported("a number as a destination"),
        }
        Ok(())
    }

    /// Writes the first argument. `keeps_half` is for a result of 16 bits.
    pub fn write(&mut self, statement: &Statement, value: Operand, keeps_half: bool) -> Result<()> {
        let (destination, bits) = (statement.argument(0)?, self.lifter.bits(value));
        let (Place::Register(first), true) = (destination.place, bits > 1) else {
            return self.put_mask(destination, value);
        };
        let keeps_rest = match statement.setting("dst_unused") {
            None | Some("UNUSED_PRESERVE") => true,
            Some("UNUSED_PAD") => false,
            Some(_) => return Err(statement.refusal()),
        };
        let (half, keeps_half) = match statement.selector("dst_sel")? {
            Some((8, byte)) => {
                let old = if keeps_rest { self.get(first, 2) } else { [ZERO; 2][..].into() };
                let (shift, old) = (8 * u64::from(byte), self.join(&old)?);
                let operands = [value, constant(shift, 32), constant(0xff << shift, 32), old];
                let word = self.apply("(bitfield_select c (ishl (u2u a) b) d)", &operands, 32)?;
                return self.put(destination, self.split(word));
            }
            Some((16, half)) => (half.into(), keeps_rest),
            _ if bits > 16 => return self.put(destination, self.split(value)),
            Some(_) => (0, false),
            None => match (statement.writes_high_half()?, destination.is_half) {
                (_, true) => (first.cell % 2, true),
                (true, false) => (1, true),
                (false, false) => (0, keeps_half),
            },
        };
        self.set(first.aligned().after(half), [Cell::Piece(value, 0)]);
        self.set(first.aligned().after(1 - half), (!keeps_half).then_some(ZERO));
        Ok(())
    }
}
