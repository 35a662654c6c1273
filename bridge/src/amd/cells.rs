//! Registers and memory, as cells of 16 bits. A value that is written whole is read back as itself.

use super::memory::Constants;
use crate::lift::{Lifter, Result, constant, unsupported};
use foldproof_ir::program::Operand;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bank {
    Vector,
    Scalar,
    /// The lane's part of a shader's one buffer.
    Buffer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    pub bank: Bank,
    pub cell: usize,
}

pub const VCC: Location = Location::register(Bank::Scalar, 256);
pub const EXEC: Location = Location::register(Bank::Scalar, 258);
pub const SCC: Location = Location::register(Bank::Scalar, 260);

impl Location {
    pub const fn register(bank: Bank, number: usize) -> Location {
        Location { bank, cell: 2 * number }
    }

    pub const fn after(self, cells: usize) -> Location {
        Location { cell: self.cell + cells, ..self }
    }

    /// The low half of its register.
    pub const fn aligned(self) -> Location {
        Location { cell: self.cell & !1, ..self }
    }

    pub fn name(self) -> String {
        format!("{}{}", ["v", "s", "word"][self.bank as usize], self.cell / 2)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// Whatever was there at the start.
    Initial(Location),
    /// Counted from the value's lowest bits.
    Piece(Operand, usize),
    /// Part of a mask, with this lane's bit.
    Mask(Operand),
    /// Something that is not modelled, such as a descriptor.
    Unknown,
}

pub type Cells = SmallVec<[Cell; 4]>;

pub struct Machine {
    pub lifter: Lifter,
    pub generation: u32,
    pub has_buffer: bool,
    /// IEEE mode switches omod off. `None` if nothing says whether it is on.
    pub is_ieee: Option<bool>,
    pub constants: Constants,
    /// Each with whether it has been read since it was written.
    cells: FxHashMap<Location, (Cell, bool)>,
    /// What the current line writes. Both halves of a dual instruction read before either writes.
    pending: Vec<(Location, Cell)>,
}

impl Machine {
    pub fn new(lifter: Lifter, generation: u32) -> Machine {
        let cells =
            (0..4).map(|cell| (EXEC.after(cell), (Cell::Mask(constant(1, 1)), true))).collect();
        Machine {
            lifter,
            generation,
            has_buffer: false,
            is_ieee: None,
            constants: Constants::default(),
            cells,
            pending: Vec::new(),
        }
    }

    pub fn get(&mut self, first: Location, count: usize) -> Cells {
        let cell = |location| match self.cells.get_mut(&location) {
            Some((cell, is_read)) => {
                *is_read = true;
                *cell
            }
            None => Cell::Initial(location),
        };
        (0..count).map(|index| first.after(index)).map(cell).collect()
    }

    /// Takes effect at the next [`Machine::commit`].
    pub fn set(&mut self, first: Location, cells: impl IntoIterator<Item = Cell>) {
        self.pending
            .extend(cells.into_iter().enumerate().map(|(index, cell)| (first.after(index), cell)));
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.pending.iter().any(|(location, _)| *location == EXEC) {
            return unsupported("a change of `exec`");
        }
        let is_narrow =
            |cell| matches!(cell, Cell::Piece(value, _) if self.lifter.bits(value) < 16);
        if self.pending.iter().any(|&(_, cell)| is_narrow(cell)) {
            return unsupported("a result of fewer than 16 bits");
        }
        self.cells.extend(self.pending.drain(..).map(|(location, cell)| (location, (cell, false))));
        Ok(())
    }

    /// Of those that every version of the calling convention has a function preserve.
    pub fn keeps_callers_registers(&self) -> bool {
        let is_callers = |at: Location| {
            matches!((at.bank, at.cell / 2), (Bank::Scalar, 30..40) | (Bank::Vector, 40..48))
        };
        self.cells.iter().all(|(&at, &(cell, _))| !is_callers(at) || cell == Cell::Initial(at))
    }

    /// The last vector register that is written and then not read.
    pub fn last_unread(&self) -> Option<usize> {
        let is_read = |location: Location| self.cells.get(&location).is_some_and(|cell| cell.1);
        let unread = self.cells.keys().filter(|at| {
            at.bank == Bank::Vector && !is_read(at.aligned()) && !is_read(at.aligned().after(1))
        });
        unread.map(|location| location.cell / 2).max()
    }

    pub fn split(&self, value: Operand) -> Cells {
        (0..usize::from(self.lifter.bits(value) / 16))
            .map(|index| Cell::Piece(value, index))
            .collect()
    }

    /// The value in one, two or four cells.
    pub fn join(&mut self, cells: &[Cell]) -> Result<Operand> {
        let piece = |&cell| match cell {
            Cell::Piece(value, index) => Ok((value, index)),
            Cell::Initial(at) => {
                let word = self.lifter.input(format!("initial {}", at.name()), 32, false);
                self.lifter.name(word, &at.name());
                Ok((word, at.cell % 2))
            }
            Cell::Mask(_) => unsupported("a lane mask as a number"),
            Cell::Unknown => unsupported("a descriptor or a condition code as a number"),
        };
        let pieces: SmallVec<[_; 4]> = cells.iter().map(piece).collect::<Result<_>>()?;
        self.assemble(&pieces)
    }

    fn assemble(&mut self, pieces: &[(Operand, usize)]) -> Result<Operand> {
        let (bits, (value, first)) = (16 * pieces.len() as u8, pieces[0]);
        let known = pieces.iter().rev().try_fold(0, |high, (value, index)| {
            Some(high << 16 | value.constant()? >> (16 * index) & 0xffff)
        });
        let is_part = first % pieces.len() == 0
            && (first..).zip(pieces).all(|(index, &piece)| piece == (value, index));
        let (size, upper) =
            (self.lifter.bits(value), first * 32 / usize::from(self.lifter.bits(value)));
        match (known, is_part) {
            (Some(known), _) => Ok(constant(known, bits)),
            (None, true) if size == bits => Ok(value),
            (None, true) => {
                let half = self.lifter.plain(
                    &format!("(unpack_{size}_2x{}_split_{} a)", size / 2, ["x", "y"][upper]),
                    &[value],
                )?;
                let within = usize::from(size / 32);
                self.assemble(
                    &pieces
                        .iter()
                        .map(|&(_, index)| (half, index % within))
                        .collect::<SmallVec<[_; 2]>>(),
                )
            }
            (None, false) => {
                let (low, high) = pieces.split_at(pieces.len() / 2);
                let halves = [self.assemble(low)?, self.assemble(high)?];
                self.lifter.plain(
                    if bits == 32 {
                        "(pack_32_2x16_split a b)"
                    } else {
                        "(pack_64_2x32_split a b)"
                    },
                    &halves,
                )
            }
        }
    }

    pub fn mask(&mut self, cell: Cell) -> Result<Operand> {
        match cell {
            Cell::Mask(bit) => Ok(bit),
            Cell::Initial(at) => {
                Ok(self.lifter.input(format!("initial mask {}", at.name()), 1, false))
            }
            Cell::Piece(Operand::Constant { value, bits }, _)
                if value == 0 || value == foldproof_ir::bits::mask(bits) =>
            {
                Ok(constant(value, 1))
            }
            _ => unsupported("a number as a lane mask"),
        }
    }
}
