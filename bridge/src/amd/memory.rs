//! Loads and stores of a shader that has one buffer, read for invocation 0.

use super::cells::{Bank, Cell, Location, Machine};
use super::meanings::Kind;
use super::syntax::{MEMORY_FLAGS, Place, Statement};
use crate::lift::{Lifter, Result, Unsupported, constant, unsupported};
use foldproof_ir::bits::mask;
use foldproof_ir::program::{Instruction, Operand};
use rustc_hash::FxHashMap;

/// The numbers that address arithmetic on constants comes to. All the code is one block.
#[derive(Default)]
pub struct Constants {
    known: FxHashMap<Operand, u64>,
    instructions_seen: usize,
}

impl Constants {
    fn evaluate(&mut self, lifter: &Lifter, operand: Operand) -> Option<u64> {
        for step in &lifter.instructions()[self.instructions_seen..] {
            let result = Operand::Value(step.result);
            if let Some(number) = self.fold(step) {
                self.known.insert(result, number & mask(lifter.bits(result)));
            }
        }
        self.instructions_seen = lifter.instructions().len();
        self.get(operand)
    }

    fn get(&self, operand: Operand) -> Option<u64> {
        operand.constant().or_else(|| self.known.get(&operand).copied())
    }

    fn fold(&self, step: &Instruction) -> Option<u64> {
        let numbers: Vec<_> =
            step.operands.iter().map(|&read| self.get(read)).collect::<Option<_>>()?;
        Some(match (step.opcode.name.as_str(), &numbers[..]) {
            ("iadd", &[a, b]) => a.wrapping_add(b),
            ("ior", &[a, b]) => a | b,
            ("iand", &[a, b]) => a & b,
            ("ishl" | "ubfe" | "imul" | "umul24", [0, ..]) | ("imul" | "umul24", [_, 0]) => 0,
            ("umad24", &([0, _, c] | [_, 0, c])) => c,
            _ => return None,
        })
    }
}

/// How many cells an access moves.
fn width(suffix: &str) -> Option<usize> {
    Some(
        match suffix
            .trim_start_matches("d16_")
            .trim_start_matches("hi_")
            .trim_end_matches("_hi")
            .trim_end_matches("_d16")
        {
            "short" | "ushort" | "u16" | "b16" => 1,
            "dword" | "b32" => 2,
            "dwordx2" | "b64" => 4,
            "dwordx3" | "b96" => 6,
            "dwordx4" | "b128" => 8,
            _ => return None,
        },
    )
}

impl Machine {
    pub fn access(&mut self, statement: &Statement) -> Result<()> {
        let (kind, suffix) = statement
            .mnemonic
            .trim_start_matches("buffer_")
            .trim_start_matches("s_")
            .split_once('_')
            .unwrap_or_default();
        let (Some(count), Place::Register(register), true) =
            (width(suffix), statement.argument(0)?.place, self.has_buffer)
        else {
            return unsupported(format!("the instruction `{}`", statement.mnemonic));
        };
        MEMORY_FLAGS.iter().for_each(|modifier| _ = statement.has(modifier));
        if statement.mnemonic.starts_with("s_") {
            statement.setting("offset");
            self.set(register, vec![Cell::Unknown; count]);
            return Ok(());
        }
        let (register, memory) =
            (register.after(suffix.contains("hi").into()), self.address(statement)?);
        let [from, to] = if kind == "load" { [memory, register] } else { [register, memory] };
        let cells = self.get(from, count);
        let extension =
            matches!(suffix, "ushort" | "u16").then_some(Cell::Piece(constant(0, 16), 0));
        self.set(to, cells.into_iter().chain(extension));
        Ok(())
    }

    fn address(&mut self, statement: &Statement) -> Result<Location> {
        let mut bytes: u32 = statement
            .setting("offset")
            .map_or(Ok(0), str::parse)
            .map_err(|_| statement.refusal())?;
        for index in [1, 3] {
            let cells = self.fetch(statement.argument(index)?, Kind::WORD);
            let offset = self.join(&cells)?;
            let offset = self
                .constants
                .evaluate(&self.lifter, offset)
                .ok_or_else(|| Unsupported("a computed address".into()))?;
            bytes = bytes.wrapping_add(offset as u32);
        }
        match bytes % 2 {
            0 => Ok(Location { bank: Bank::Buffer, cell: (bytes / 2) as usize }),
            _ => unsupported("an odd address"),
        }
    }
}
