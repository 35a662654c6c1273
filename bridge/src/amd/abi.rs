//! Where code finds its inputs and leaves its results.

use super::Code;
use super::cells::{Bank, Cell, Location, Machine};
use crate::lift::{At, Lifted, Lifter, Located, Result, constant, locating, unsupported};
use crate::llvm::{self, Signature, Type};
use crate::spirv::Slot;
use foldproof_ir::Mode;

/// Any more go through memory.
const MAX_ARGUMENT_REGISTERS: usize = 32;

/// Assembly does not say what its inputs and results are, so this does.
#[derive(Clone, Copy)]
pub enum Interface<'i> {
    /// A function of LLVM's. What the mode may flush, the hardware does.
    Function(&'i Signature),
    /// A compute shader with one buffer, and the mode that the driver sets.
    Shader {
        /// Where the buffer holds the parameters.
        inputs: &'i [Slot],
        /// Where it gets the results.
        outputs: &'i [Slot],
        /// What the hardware does, with nothing left open.
        mode: Mode,
    },
    /// The registers are the inputs, and the results are where some other code leaves its own.
    Like(&'i Code<'i>),
}

/// A scalar's first cell, and its size.
type Placed = (Location, u8);

/// Each scalar has registers of its own, but for those of a vector of halves, which share them.
fn place(ty: &Type, next: &mut usize, placed: &mut Vec<Placed>) -> Result<()> {
    match ty {
        Type::Aggregate(members) => {
            return members.iter().try_for_each(|member| place(member, next, placed));
        }
        Type::Vector(..) if ty.bits()? < 16 => {
            return unsupported("a vector of bytes or booleans in the signature");
        }
        _ => {}
    }
    for (bits, _) in ty.scalars() {
        placed.push((Location { bank: Bank::Vector, cell: *next }, bits));
        *next += usize::from(bits.div_ceil(16));
    }
    *next = next.next_multiple_of(2);
    if *next > 2 * MAX_ARGUMENT_REGISTERS {
        unsupported("a signature that does not fit in registers")
    } else {
        Ok(())
    }
}

fn in_buffer(slot: &Slot) -> Location {
    Location { bank: Bank::Buffer, cell: slot.offset / 2 }
}

impl Code<'_> {
    /// What one lane computes, up to the first return.
    pub fn lift(&self, interface: Interface) -> Result<Lifted, Located> {
        let likely = match interface {
            Interface::Like(model) => {
                locating(model.file, model.start, |at| model.likely_results(at))?
            }
            _ => Vec::new(),
        };
        locating(self.file, self.start, |at| self.read(interface, likely, at))
    }

    fn read(&self, interface: Interface, likely: Vec<(String, Placed)>, at: &At) -> Result<Lifted> {
        let (mut machine, results) = match interface {
            Interface::Function(signature) => self.function(signature)?,
            Interface::Shader { inputs, outputs, mode } => {
                let mut machine = self.machine(mode)?;
                (machine.has_buffer, machine.is_ieee) = (true, Some(false));
                machine.set(Location::register(Bank::Vector, 0), machine.split(constant(0, 32)));
                for slot in inputs {
                    let input = machine.lifter.input(slot.key(), slot.bits, slot.is_float);
                    machine.set(in_buffer(slot), machine.split(input));
                }
                (
                    machine,
                    outputs.iter().map(|slot| (slot.key(), (in_buffer(slot), slot.bits))).collect(),
                )
            }
            Interface::Like(_) => (self.machine(Mode::default())?, likely),
        };
        let mut values = Vec::new();
        machine.run(&self.lines, at)?;
        let extension = match interface {
            Interface::Shader { .. } => None,
            _ if !machine.keeps_callers_registers() => {
                return unsupported("a change of a register that belongs to the caller");
            }
            Interface::Function(signature) => signature.result.is_sign_extended,
            Interface::Like(_) => None,
        };
        for &(_, (first, bits)) in &results {
            if let Some(is_signed) = extension.filter(|_| bits < 32) {
                let cells = machine.get(first, 2);
                let (word, extend) = (machine.join(&cells)?, if is_signed { "i2i" } else { "u2u" });
                values.push(machine.apply(
                    &format!("(bcsel (ieq ({extend}:32 (u2u a)) a) (u2u a) (undef (u2u a)))"),
                    &[word],
                    bits,
                )?);
                continue;
            }
            let cells = machine.get(first, bits.div_ceil(16).into());
            let whole = machine.join(&cells)?;
            values.push(machine.apply("(u2u a)", &[whole], bits)?);
        }
        machine.lifter.give_back(values);
        machine.lifter.finish(results.into_iter().map(|(key, _)| key).collect()).map(Lifted::pruned)
    }

    fn machine(&self, mode: Mode) -> Result<Machine> {
        Ok(Machine::new(Lifter::new(self.name, mode), self.generation()?))
    }

    fn function(&self, signature: &Signature) -> Result<(Machine, Vec<(String, Placed)>)> {
        if let Some(convention) = &signature.convention {
            return unsupported(format!("a function with `{convention}`"));
        }
        let (mut machine, mut next, mut numbers) =
            (self.machine(signature.mode.controls.flushing().into())?, 0, 0..);
        machine.is_ieee = Some(true);
        for parameter in &signature.parameters {
            let mut placed = Vec::new();
            place(&parameter.ty, &mut next, &mut placed)?;
            for (((first, bits), (_, is_float)), number) in
                placed.into_iter().zip(parameter.ty.scalars()).zip(&mut numbers)
            {
                let input = machine.lifter.input(llvm::argument_key(number), bits, is_float);
                let value = match parameter.is_sign_extended {
                    Some(is_signed) if bits < 32 => machine.apply(
                        if is_signed { "(i2i a)" } else { "(u2u a)" },
                        &[input],
                        32,
                    )?,
                    None if bits < 16 => {
                        let operands = [
                            input,
                            machine.join(&[Cell::Initial(first)])?,
                            constant(!0 << bits, 16),
                        ];
                        machine.apply("(ior (u2u a) (iand b c))", &operands, 16)?
                    }
                    _ => input,
                };
                machine.set(first, machine.split(value));
            }
        }
        let mut results = Vec::new();
        place(&signature.result.ty, &mut 0, &mut results)?;
        Ok((
            machine,
            results
                .into_iter()
                .enumerate()
                .map(|(index, placed)| (llvm::result_key(index), placed))
                .collect(),
        ))
    }

    /// The registers from `v0` to the last that is left unread, in the pieces that were written.
    fn likely_results(&self, at: &At) -> Result<Vec<(String, Placed)>> {
        let mut machine = self.machine(Mode::default())?;
        machine.run(&self.lines, at)?;
        let count = 2 * (machine.last_unread().unwrap_or(0) + 1);
        let cells = machine.get(Location::register(Bank::Vector, 0), count);
        let (mut results, mut next) = (Vec::new(), 0);
        while next < count {
            let first = Location { bank: Bank::Vector, cell: next };
            let bits = match cells[next] {
                Cell::Piece(value, 0) if cells[next..].starts_with(&machine.split(value)) => {
                    machine.lifter.bits(value)
                }
                _ => 32,
            };
            let bits = if next % 2 == 1 { 16 } else { bits };
            let is_padding = next % 2 == 1
                && !matches!(cells[next], Cell::Piece(value, 0) if value.value().is_some());
            let suffix = if bits == 16 { [".l", ".h"][next % 2] } else { "" };
            results.extend(
                (!is_padding).then(|| (format!("{}{suffix}", first.name()), (first, bits))),
            );
            next += usize::from(bits / 16);
        }
        Ok(results)
    }
}
