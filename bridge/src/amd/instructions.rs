//! Runs instructions on the [cells](super::cells).

use super::cells::{Cell, Machine, SCC, VCC};
use super::meanings::{Kind, Name};
use super::syntax::{Argument, Place, Statement};
use crate::lift::{At, Line, Result, Unsupported, arity, constant, unsupported};
use crate::llvm;
use foldproof_ir::program::Operand;
use smallvec::SmallVec;

const WITHOUT_EFFECT: [&str; 9] = [
    "s_waitcnt",
    "s_nop",
    "s_delay_alu",
    "s_clause",
    "s_sendmsg ",
    "s_setprio",
    ".cfi_",
    ".loc",
    ".file",
];
const HALF: Kind = Kind { letter: 'f', bits: 16 };
const SINGLE: Kind = Kind { letter: 'f', bits: 32 };

type Operands = SmallVec<[Operand; 3]>;

impl Machine {
    /// Up to the first return.
    pub fn run(&mut self, lines: &[Line], at: &At) -> Result<()> {
        let has_effect = |Line { text, .. }: &&Line| {
            // What it is told to pad with would be run.
            let is_padding = text.starts_with(".p2align") && !text.contains(',');
            !is_padding && !WITHOUT_EFFECT.iter().any(|start| text.starts_with(start))
        };
        for &Line { number, text: line } in lines.iter().filter(has_effect) {
            at.set(number);
            self.commit()?;
            if line.split_whitespace().eq(["s_setpc_b64", "s[30:31]"])
                || (self.has_buffer && line.starts_with("s_endpgm"))
            {
                return Ok(());
            } else if line.starts_with(".size") || line.starts_with("s_endpgm") {
                break;
            } else if line.starts_with("s_cbranch")
                || line.starts_with("s_branch")
                || line.contains("saveexec")
                || line.starts_with("v_cmpx_")
            {
                return unsupported("a branch");
            } else if line.starts_with("(invalid instruction)") {
                return unsupported("an instruction that the driver's disassembler does not know");
            }
            let (code, encoding) = line.split_once(';').unwrap_or((line, ""));
            for part in code.split("::") {
                let statement = Statement::parse(part)?.with_encoding(encoding);
                self.execute(&statement)?;
                statement.finish()?;
            }
        }
        unsupported("code that does not return as a function does")
    }

    fn execute(&mut self, statement: &Statement) -> Result<()> {
        let mnemonic = statement.mnemonic;
        let unknown = || Unsupported(format!("the instruction `{mnemonic}`"));
        if mnemonic.starts_with("buffer_") || mnemonic.starts_with("s_load_") {
            return self.access(statement);
        }
        let name = Name::parse(mnemonic).ok_or_else(unknown)?;
        let is_scalar = mnemonic.starts_with("s_");
        if is_scalar && !["mov", "movk", "brev", "bfm", "mul", "cselect"].contains(&name.stem) {
            self.set(SCC, [Cell::Unknown]);
        }
        match name.stem {
            "mov" if !statement.is_modified() && name.result.bits > 16 => {
                self.copy(statement, name)
            }
            "swap" if name.result.bits == 32 => self.swap(statement),
            "cselect" => self.scalar_select(statement, name),
            "perm" => self.permute(statement),
            "pack" | "cvt_pkrtz" | "cvt_pk_rtz" => self.pack(statement, name),
            stem if stem.contains("_mix") => self.mix(statement, name),
            stem if stem.starts_with("pk_") && name.source.bits == 16 => {
                self.packed(statement, Name { stem: &stem[3..], ..name })
            }
            stem if stem.starts_with("cmp_") => self.compare(statement, name, is_scalar),
            _ if name.template().is_none() => Err(unknown()),
            _ if is_scalar
                && self.has_mask(&statement.arguments[statement.arguments.len().min(1)..]) =>
            {
                self.mask_logic(statement, name)
            }
            _ => self.plain(statement, name),
        }
    }

    fn sources(
        &mut self,
        statement: &Statement,
        arguments: &[Argument],
        kinds: &[Kind],
    ) -> Result<Operands> {
        if arguments.len() > kinds.len() {
            return Err(statement.refusal());
        }
        let sources = arguments.iter().zip(kinds).enumerate();
        sources
            .map(|(index, (&argument, &kind))| self.read(statement, index, argument, kind))
            .collect()
    }

    fn compute(
        &mut self,
        statement: &Statement,
        name: Name,
        operands: &[Operand],
    ) -> Result<Operand> {
        let is_saturating = statement.has("clamp") && !name.result.is_float();
        let template = if is_saturating { name.saturating() } else { name.template() };
        let template = template.filter(|template| arity(template) == operands.len());
        let value =
            self.apply(template.ok_or_else(|| statement.refusal())?, operands, name.result.bits)?;
        match name.result.is_float() {
            _ if self.lifter.bits(value) != name.result.bits => Err(statement.refusal()),
            true => self.scaled(statement, value),
            false => Ok(value),
        }
    }

    fn plain(&mut self, statement: &Statement, name: Name) -> Result<()> {
        let results = 1 + usize::from(name.carry().is_some());
        let mut arguments: SmallVec<[Argument; 4]> =
            statement.arguments.iter().skip(results).copied().collect();
        arguments.extend(name.accumulates().then_some(statement.argument(0)?));
        // The dual form leaves `vcc` out.
        arguments.extend(
            (name.stem == "cndmask" && arguments.len() == 2).then_some(Place::Register(VCC).into()),
        );
        let operands = self.sources(statement, &arguments, &name.sources())?;
        if let Some(template) = name.carry() {
            let carry = self.apply(template, &operands, 1)?;
            self.put_mask(statement.argument(1)?, carry)?;
        }
        let value = self.compute(statement, name, &operands)?;
        self.write(statement, value, self.generation > 9 || name.always_keeps_half())
    }

    fn copy(&mut self, statement: &Statement, name: Name) -> Result<()> {
        let [to, from] = statement.bare_arguments()?;
        let cells = self.fetch(from, name.source);
        self.put(to, cells)
    }

    fn swap(&mut self, statement: &Statement) -> Result<()> {
        let [a, b] = statement.bare_arguments()?;
        [(a, b), (b, a)].into_iter().try_for_each(|(to, from)| {
            let cells = self.fetch(from, Kind::WORD);
            self.put(to, cells)
        })
    }

    fn has_mask(&mut self, arguments: &[Argument]) -> bool {
        arguments
            .iter()
            .any(|&argument| matches!(self.fetch(argument, Kind::WORD)[0], Cell::Mask(_)))
    }

    fn mask_logic(&mut self, statement: &Statement, name: Name) -> Result<()> {
        if !["and", "or", "not"].iter().any(|word| name.stem.contains(word)) {
            return unsupported("a lane mask as a number");
        }
        let operands = self.sources(statement, &statement.arguments[1..], &[Kind::MASK; 2])?;
        let value = self.compute(statement, Name { result: Kind::MASK, ..name }, &operands)?;
        self.write(statement, value, false)
    }

    fn scalar_select(&mut self, statement: &Statement, name: Name) -> Result<()> {
        let [_, then, otherwise] = statement.bare_arguments()?;
        let arguments = [otherwise, then, Place::Register(SCC).into()];
        let is_whole = |argument: &Argument| matches!(argument.place, Place::Integer(0 | -1));
        let kind = if self.has_mask(&arguments[..2]) || arguments[..2].iter().all(is_whole) {
            Kind::MASK
        } else {
            name.source
        };
        let operands = self.sources(statement, &arguments, &[kind, kind, Kind::MASK])?;
        let value = self.lifter.plain("(bcsel c b a)", &operands)?;
        self.write(statement, value, false)
    }

    fn compare(&mut self, statement: &Statement, name: Name, is_scalar: bool) -> Result<()> {
        let arguments = statement.arguments.get(usize::from(!is_scalar)..).unwrap_or_default();
        let value =
            match (name.comparison(), &self.sources(statement, arguments, &name.sources())?[..]) {
                (Some(template), operands @ [_, _]) => self.apply(template, operands, 1)?,
                (None, &[value, Operand::Constant { value: classes, .. }])
                    if name.stem == "cmp_class" =>
                {
                    llvm::is_of_class(&mut self.lifter, value, classes)?
                }
                _ => return Err(statement.refusal()),
            };
        let destination =
            if is_scalar { Place::Register(SCC).into() } else { statement.argument(0)? };
        self.put_mask(destination, value)
    }

    fn packed(&mut self, statement: &Statement, name: Name) -> Result<()> {
        if statement.has_signs() {
            return Err(statement.refusal());
        }
        let mut half = |(selects, negates, is_high): (&str, &str, bool)| {
            let arguments = statement
                .arguments
                .iter()
                .skip(1)
                .chain(statement.arguments.first().filter(|_| name.accumulates()));
            let operands = arguments.enumerate().map(|(index, &argument)| {
                let argument =
                    Argument { neg: statement.flag(negates, index) == Some(true), ..argument };
                self.read_half(
                    argument,
                    name.source,
                    statement.flag(selects, index).unwrap_or(is_high),
                )
            });
            let operands: Operands = operands.collect::<Result<_>>()?;
            self.compute(statement, name, &operands).map(|value| Cell::Piece(value, 0))
        };
        let halves = [half(("op_sel", "neg_lo", false))?, half(("op_sel_hi", "neg_hi", true))?];
        self.put(statement.argument(0)?, halves)
    }

    /// The unfused form flushes halves in every mode.
    fn mix(&mut self, statement: &Statement, name: Name) -> Result<()> {
        let [widen, compute, narrow] = match name.stem.starts_with("fma") {
            true => ["(f2f a)", "(ffma a b c)", "(f2f a)"],
            false => ["(f2f (fflush a))", "(fmad a b c)", "(fflush (f2f a))"],
        };
        let [destination, sources @ ..] = statement.all_arguments::<4>()?;
        let operands = sources.into_iter().enumerate().map(|(index, argument)| {
            let is_high = statement.flag("op_sel", index) == Some(true);
            if statement.flag("op_sel_hi", index) != Some(true) {
                return self.read(statement, index, argument, SINGLE);
            }
            let half = self.read_half(argument, HALF, is_high)?;
            self.apply(widen, &[half], 32)
        });
        let operands: Operands = operands.collect::<Result<_>>()?;
        let sum = self.apply(compute, &operands, 32)?;
        let value = if name.result == HALF { self.apply(narrow, &[sum], 16)? } else { sum };
        let (value, Place::Register(first)) = (self.scaled(statement, value)?, destination.place)
        else {
            return Err(statement.refusal());
        };
        let is_high = name.stem.ends_with("hi");
        self.set(first.aligned().after(is_high.into()), self.split(value));
        Ok(())
    }

    fn pack(&mut self, statement: &Statement, name: Name) -> Result<()> {
        let template = match name.stem {
            "pack" if self.flushes(16) => "(fflush a)",
            "pack" => "a",
            _ => "(f2f16_rtz a)",
        };
        let [destination, arguments @ ..] = statement.all_arguments::<3>()?;
        let halves =
            self.sources(statement, &arguments, &name.sources())?.into_iter().map(|operand| {
                let half = self.apply(template, &[operand], 16)?;
                self.scaled(statement, half).map(|half| Cell::Piece(half, 0))
            });
        let halves: Vec<_> = halves.collect::<Result<_>>()?;
        self.put(destination, halves)
    }

    /// `v_perm_b32` with a constant selector. Whole halves are only moved.
    fn permute(&mut self, statement: &Statement) -> Result<()> {
        let [destination, sources @ ..] = statement.bare_arguments::<4>()?;
        let [high, low, selector] = sources.map(|source| self.fetch(source, Kind::WORD));
        let (cells, selector) = (
            [low, high].concat(),
            self.join(&selector)?.constant().ok_or_else(|| statement.refusal())?,
        );
        let byte = |machine: &mut Machine, choice: u8| {
            let (cell, template) = match choice {
                0..8 => (choice / 2, ["(u2u a)", "(u2u (ushr a 8))"][usize::from(choice % 2)]),
                8..12 => (choice - 8, "(u2u (ishr a 15))"),
                _ => return Ok(constant(if choice == 12 { 0 } else { 0xff }, 8)),
            };
            let half = machine.join(&[cells[usize::from(cell)]])?;
            machine.apply(template, &[half], 8)
        };
        let mut half = |[first, second]: [u8; 2]| -> Result<Cell> {
            if first < 8 && first % 2 == 0 && second == first + 1 {
                return Ok(cells[usize::from(first / 2)]);
            }
            let bytes = [byte(self, first)?, byte(self, second)?];
            Ok(Cell::Piece(self.lifter.regrouped(&bytes, 16)?[0], 0))
        };
        let [a, b, c, d] = (selector as u32).to_le_bytes();
        let halves = [half([a, b])?, half([c, d])?];
        self.put(destination, halves)
    }
}
