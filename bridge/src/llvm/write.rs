//! Our functions as LLVM IR. What the text means is for the reader to say.

use super::types::spelled;
use crate::typing::{Typing, family_name};
use foldproof_ir::bits::mask;
use foldproof_ir::program::{Exit, Instruction, Operand};
use foldproof_ir::{Format, Function, Opcode, Words};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Each opcode that can be written, and the instruction or intrinsic for it.
#[rustfmt::skip]
const OPCODES: [(&str, &str); 58] = [
    ("fadd", "fadd"), ("fsub", "fsub"), ("fmul", "fmul"), ("fdiv", "fdiv"), ("fneg", "fneg"),
    ("fabs", "@fabs"), ("fmin", "@minnum"), ("fmax", "@maxnum"), ("ffma", "@fma"), ("fsqrt", "@sqrt"),
    ("ffloor", "@floor"), ("fceil", "@ceil"), ("ftrunc", "@trunc"), ("fround_even", "@rint"), ("fsat", ""),
    ("feq", "fcmp oeq"), ("fneu", "fcmp une"), ("flt", "fcmp olt"), ("fge", "fcmp oge"), ("fltu", "fcmp ult"),
    ("fgeu", "fcmp uge"), ("fneo", "fcmp one"), ("funord", "fcmp uno"),
    ("ieq", "icmp eq"), ("ine", "icmp ne"), ("ilt", "icmp slt"), ("ige", "icmp sge"), ("ult", "icmp ult"), ("uge", "icmp uge"),
    ("iadd", "add"), ("isub", "sub"), ("imul", "mul"), ("udiv", "udiv"), ("idiv", "sdiv"), ("umod", "urem"),
    ("iand", "and"), ("ior", "or"), ("ixor", "xor"), ("inot", "xor"), ("ineg", "sub"),
    ("ishl", "shl"), ("ishr", "ashr"), ("ushr", "lshr"),
    ("imin", "@smin"), ("imax", "@smax"), ("umin", "@umin"), ("umax", "@umax"),
    ("bcsel", "select"), ("mov", "bitcast"),
    ("f2f", "fpext"), ("i2i", "sext"), ("u2u", "zext"), ("b2i", "zext"), ("b2f", "uitofp"),
    ("u2f", "uitofp"), ("i2f", "sitofp"), ("f2u", "fptoui"), ("f2i", "fptosi"),
];

fn spelling(opcode: Opcode) -> Option<&'static str> {
    OPCODES.iter().find(|(name, _)| *name == family_name(opcode)).map(|row| row.1)
}

/// Whether an opcode can be written at a size. A boolean has one bit.
pub fn is_written(opcode: Opcode, size: u8) -> bool {
    spelling(opcode).is_some() && (size == 1 || !matches!(family_name(opcode), "b2f" | "b2i"))
}

fn type_name(bits: u8, is_float: bool) -> &'static str {
    let names = if is_float {
        ["", "", "half", "float", "double"]
    } else {
        ["i1", "i8", "i16", "i32", "i64"]
    };
    names[bits.ilog2().saturating_sub(2) as usize]
}

struct Writer<'w> {
    typing: Typing<'w>,
    text: &'w mut String,
    declarations: &'w mut BTreeSet<String>,
    temporaries: usize,
}

/// A module in which the functions are `f0`, `f1` and so on. One that cannot be written is left out.
pub fn write(functions: &[&Function]) -> String {
    let (mut text, mut declarations) = (String::new(), BTreeSet::new());
    for (index, function) in functions.iter().enumerate() {
        if let Some(typing) = Typing::of(function, is_written) {
            Writer { typing, text: &mut text, declarations: &mut declarations, temporaries: 0 }
                .function(index);
        }
    }
    declarations.into_iter().fold(text, |text, declaration| text + &declaration)
}

impl Writer<'_> {
    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    fn temporary(&mut self, instruction: std::fmt::Arguments) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.line(format_args!("  {name} = {instruction}"));
        name
    }

    fn ty(&self, operand: Operand) -> &'static str {
        type_name(self.typing.bits(operand), self.typing.is_float(operand))
    }

    fn read(&mut self, operand: Operand, is_float: bool) -> String {
        let (own, wanted) = (self.ty(operand), type_name(self.typing.bits(operand), is_float));
        match operand {
            Operand::Constant { value, bits } => spelled(value, bits, is_float),
            Operand::Value(value) | Operand::Component(value, _) => match own == wanted {
                true => format!("%v{}", value.0),
                false => self.temporary(format_args!("bitcast {own} %v{} to {wanted}", value.0)),
            },
        }
    }

    fn function(&mut self, index: usize) {
        let (function, results) = (self.typing.function, self.typing.results());
        let types = results.iter().map(|&result| self.ty(result)).join(", ");
        let returned = if results.len() == 1 { types } else { format!("{{ {types} }}") };
        let parameters = function
            .parameters
            .iter()
            .map(|&p| format!("{} %v{}", self.ty(Operand::Value(p)), p.0))
            .join(", ");
        let denormals = |key, format| {
            let mode =
                if function.mode.controls.may_flush(format) { "preserve-sign" } else { "ieee" };
            format!(" \"{key}\"=\"{mode},{mode}\"")
        };
        let is_ieee = function.mode.controls == function.mode.controls.strict();
        let attributes = if is_ieee {
            String::new()
        } else {
            denormals("denormal-fp-math", Format::F16)
                + &denormals("denormal-fp-math-f32", Format::F32)
        };
        self.line(format_args!("define {returned} @f{index}({parameters}){attributes} {{"));

        for (id, block) in function.blocks.iter().enumerate() {
            if function.blocks.len() > 1 {
                self.line(format_args!("b{id}:"));
            }
            for phi in &block.phis {
                let (value, ty) = (phi.result.0, self.ty(Operand::Value(phi.result)));
                let incoming =
                    phi.incoming.iter().map(|(from, _)| format!("[ %v{value}.{from}, %b{from} ]"));
                self.line(format_args!("  %v{value} = phi {ty} {}", incoming.format(", ")));
            }
            block.instructions.iter().for_each(|instruction| self.instruction(instruction));
            for (phi, operand) in self.typing.phi_operands_from(id) {
                let result = Operand::Value(phi);
                let (ty, operand) =
                    (self.ty(result), self.read(operand, self.typing.is_float(result)));
                self.line(format_args!("  %v{}.{id} = bitcast {ty} {operand} to {ty}", phi.0));
            }
            self.exit(&block.exit, &returned);
        }
        self.line(format_args!("}}\n"));
    }

    fn exit(&mut self, exit: &Exit, returned: &str) {
        match *exit {
            Exit::Jump(target) => self.line(format_args!("  br label %b{target}")),
            Exit::Branch(_, [then, otherwise]) if then == otherwise => {
                self.exit(&Exit::Jump(then), returned)
            }
            Exit::Branch(condition, [then, otherwise]) => {
                let condition = self.read(condition, false);
                self.line(format_args!("  br i1 {condition}, label %b{then}, label %b{otherwise}"));
            }
            Exit::Return(ref results) => {
                let mut whole = "poison".to_owned();
                for (index, (&result, &model)) in
                    results.iter().zip(self.typing.results()).enumerate()
                {
                    let (ty, part) =
                        (self.ty(model), self.read(result, self.typing.is_float(model)));
                    whole = match results.len() {
                        1 => part,
                        _ => self.temporary(format_args!(
                            "insertvalue {returned} {whole}, {ty} {part}, {index}"
                        )),
                    };
                }
                self.line(format_args!("  ret {returned} {whole}"));
            }
        }
    }

    fn intrinsic(
        &mut self,
        name: &str,
        flags: &str,
        (bits, is_float): (u8, bool),
        operands: &[String],
    ) -> String {
        let (ty, kind) = (type_name(bits, is_float), if is_float { 'f' } else { 'i' });
        let callee = format!("{ty} @llvm.{name}.{kind}{bits}");
        self.declarations
            .insert(format!("declare {callee}({})\n", operands.iter().map(|_| ty).format(", ")));
        format!(
            "call{flags} {callee}({})",
            operands.iter().map(|operand| format!("{ty} {operand}")).format(", ")
        )
    }

    fn instruction(
        &mut self,
        instruction @ Instruction { result, opcode, licences, operands, .. }: &Instruction,
    ) {
        let (result_operand, name) = (Operand::Value(*result), family_name(*opcode));
        let gives_float = self.typing.is_float(result_operand);
        let operands_read = self.typing.operands(instruction).into_iter();
        let mut read =
            operands_read.map(|(operand, is_float)| self.read(operand, is_float)).collect_vec();
        let (bits, to_bits) = (self.typing.bits(operands[0]), self.typing.bits(result_operand));
        let (ty, to) =
            (type_name(bits, self.typing.takes_float(instruction, 0)), self.ty(result_operand));
        let has_flags =
            opcode.family.is_none() && (self.typing.takes_float(instruction, 0) || gives_float);
        let flags = licences.words().filter(|_| has_flags).map(|word| format!(" {word}")).join("");
        match name {
            "inot" => read.push(spelled(mask(bits), bits, false)),
            "ineg" => read.insert(0, spelled(0, bits, false)),
            "ishl" | "ishr" | "ushr" => read[1] = self.count(operands[1], &read[1], bits),
            _ => {}
        }
        let spelling = spelling(*opcode).unwrap_or_default();
        let text = match (name, spelling.split_once(' ')) {
            ("fsat", _) => {
                let [zero, one] = [0.0, 1.0].map(|number| {
                    spelled(Format::of(bits).map_or(0, |f| f.encode(number)), bits, true)
                });
                let positive =
                    self.intrinsic("maxnum", &flags, (bits, true), &[read.remove(0), zero]);
                let positive = self.temporary(format_args!("{positive}"));
                self.intrinsic("minnum", &flags, (bits, true), &[positive, one])
            }
            ("bcsel", _) => {
                format!("select{flags} i1 {}, {to} {}, {to} {}", read[0], read[1], read[2])
            }
            _ if spelling.starts_with('@') => {
                self.intrinsic(&spelling[1..], &flags, (bits, gives_float), &read)
            }
            ("f2f" | "i2i" | "u2u" | "b2i" | "mov", _) if to_bits <= bits => {
                let cast = if to_bits == bits {
                    "bitcast"
                } else if gives_float {
                    "fptrunc"
                } else {
                    "trunc"
                };
                format!("{cast} {ty} {} to {to}", read[0])
            }
            _ if opcode.family.is_some() => format!("{spelling} {ty} {} to {to}", read[0]),
            (_, Some((comparison, predicate))) => {
                format!("{comparison}{flags} {predicate} {ty} {}", read.join(", "))
            }
            _ => format!("{spelling}{flags} {ty} {}", read.join(", ")),
        };
        self.line(format_args!("  %v{} = {text}", result.0));
    }

    /// A shift's count at the size of what is shifted, and within it.
    fn count(&mut self, operand: Operand, read: &str, bits: u8) -> String {
        if let Some(count) = operand.constant() {
            return spelled(count % u64::from(bits), bits, false);
        }
        let within = self.temporary(format_args!("and i32 {read}, {}", bits - 1));
        match bits {
            32 => within,
            _ => self.temporary(format_args!(
                "{} i32 {within} to i{bits}",
                if bits < 32 { "trunc" } else { "zext" }
            )),
        }
    }
}
