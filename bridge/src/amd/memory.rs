//! Loads and stores of a shader that has one buffer, read for invocation 0.

use super::cells::{Bank, Cell, Location, Machine};
use super::meanings::Kind;
use super::syntax::{Place, Statement};
use crate::lift::{Result, Unsupported, constant, unsupported};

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
        if statement.mnemonic.starts_with("s_") {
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
        let mut bytes: u64 = statement
            .setting("offset")
            .map_or(Ok(0), str::parse)
            .map_err(|_| statement.refusal())?;
        for index in [1, 3] {
            let cells = self.fetch(statement.argument(index)?, Kind::WORD);
            let offset = self.join(&cells)?;
            bytes += self
                .lifter
                .evaluate(offset)
                .ok_or_else(|| Unsupported("a computed address".into()))?;
        }
        match bytes % 2 {
            0 => Ok(Location { bank: Bank::Buffer, cell: (bytes as u32 / 2) as usize }),
            _ => unsupported("an odd address"),
        }
    }
}
