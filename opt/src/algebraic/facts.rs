//! A small range analysis: one pass in dominance order, with nothing assumed along loops.

use foldproof_ir::bits::mask;
use foldproof_ir::program::{Flow, Instruction, Operand};
use foldproof_ir::range::Range;
use foldproof_ir::{Base, Function, Licences};

/// What holds for every component of a value, wherever it is defined.
#[derive(Clone, Copy)]
pub struct Facts {
    float: Range,
    signed: Range,
    /// Zero or all ones.
    pub is_boolean: bool,
    /// Never undefined.
    pub is_defined: bool,
}

const UNKNOWN: Facts =
    Facts { float: Range::all(), signed: Range::INTEGER, is_boolean: false, is_defined: false };
const NATURAL: Range = Range::ZERO.union(Range::POSITIVE_WHOLE);

impl Facts {
    pub fn of(operand: Operand, values: &[Facts]) -> Facts {
        match operand {
            Operand::Value(value) | Operand::Component(value, _) => values[value.index()],
            Operand::Constant { value, bits } => Facts {
                float: Range::of(value, bits, Base::Float),
                signed: Range::of(value, bits, Base::Int),
                is_boolean: value == 0 || value == mask(bits),
                is_defined: true,
            },
        }
    }

    pub fn range(self, base: Base) -> Range {
        match base {
            Base::Float => self.float,
            Base::Int => self.signed,
            Base::Uint | Base::Bool => magnitudes(self.signed),
        }
    }

    fn either(self, other: Facts) -> Facts {
        Facts {
            float: self.float | other.float,
            signed: self.signed | other.signed,
            is_boolean: self.is_boolean && other.is_boolean,
            is_defined: self.is_defined && other.is_defined,
        }
    }
}

pub fn analyse(function: &Function) -> Vec<Facts> {
    let mut values = vec![UNKNOWN; function.values.len()];
    function.parameters.iter().for_each(|parameter| values[parameter.index()].is_defined = true);
    for block in Flow::of(function).order.into_iter().map(|id| &function.blocks[id]) {
        // Phis take their values together, so none may see what was concluded about another.
        let merged = block.phis.iter().map(|phi| {
            let incoming = phi.incoming.iter().map(|&(_, operand)| Facts::of(operand, &values));
            (phi.result, incoming.reduce(Facts::either).unwrap_or(UNKNOWN))
        });
        merged.collect::<Vec<_>>().into_iter().for_each(|(phi, facts)| values[phi.index()] = facts);
        for instruction in
            block.instructions.iter().filter(|instruction| instruction.effect.is_none())
        {
            values[instruction.result.index()] = transfer(instruction, function, &values);
        }
    }
    values
}

fn magnitudes(range: Range) -> Range {
    (range | range.mirrored()) - Range::NEGATIVE
}

fn transfer(instruction: &Instruction, function: &Function, values: &[Facts]) -> Facts {
    let Instruction { opcode, licences, operands, .. } = instruction;
    let operand = |index: usize| Facts::of(operands[index], values);
    let is_total = !opcode.is_partial() && !licences.intersects(Licences::NNAN | Licences::NINF);
    let is_defined = is_total && (0..operands.len()).all(|index| operand(index).is_defined);

    // `nsz` lets an integer instruction give 0x80000000 for 0.
    if !instruction.modifiers.is_empty() || !(opcode.is_float() || licences.is_empty()) {
        return Facts { is_defined, ..UNKNOWN };
    }

    let passed = (0..operands.len())
        .filter(|&index| opcode.passes_on(index))
        .map(operand)
        .reduce(Facts::either);
    let facts = match passed {
        Some(facts) if !opcode.is_float() => facts,
        _ if opcode.output.base == Base::Float => {
            // Flushing can turn any fraction into zero.
            let float = float_range(instruction, operand);
            Facts {
                float: if float.intersects(Range::FRACTION) { float | Range::ZERO } else { float },
                ..UNKNOWN
            }
        }
        _ => integer_facts(instruction, function, operand),
    };
    Facts { is_defined, ..facts }
}

fn float_range(instruction: &Instruction, operand: impl Fn(usize) -> Facts) -> Range {
    let (opcode, a) = (instruction.opcode, operand(0).float);
    let sides = |range: Range| {
        let whole_sides =
            [Range::NEGATIVE, Range::POSITIVE].into_iter().filter(|&side| range.intersects(side));
        whole_sides.fold(range | Range::ZERO, Range::union)
    };
    match opcode.family.unwrap_or(opcode).name.as_str() {
        "fneg" => a.mirrored(),
        "fabs" => magnitudes(a),
        "fsat" => NATURAL | Range::POSITIVE_FRACTION,
        "b2f" | "slt" | "sge" | "seq" | "sne" => NATURAL,
        "fsign" => Range::INTEGER,
        "ffloor" | "fceil" | "ftrunc" | "fround_even" => {
            (sides(a) - Range::FRACTION - Range::INFINITE) | (a & Range::INFINITE)
        }
        "f2f" => sides(a),
        // Only a half can overflow.
        "i2f" if opcode.output.bits != Some(16) => operand(0).signed,
        "u2f" if opcode.output.bits != Some(16) => operand(0).range(Base::Uint),
        "fmul" if instruction.operands[0] == instruction.operands[1] => sides(magnitudes(a)),
        name @ ("fmin" | "fmax") => {
            let b = operand(1).float;
            let (winning, losing) = if name == "fmax" {
                (Range::POSITIVE, Range::NEGATIVE)
            } else {
                (Range::NEGATIVE, Range::POSITIVE)
            };
            // An operand that may be NaN bounds nothing, since the other is then the result.
            let is_bound = |range: Range| (winning | Range::ZERO).contains(range);
            let numbers = if is_bound(a) || is_bound(b) { (a | b) - losing } else { a | b };
            (numbers - Range::NAN) | (a & b & Range::NAN)
        }
        _ => Range::all(),
    }
}

fn integer_facts(
    instruction: &Instruction,
    function: &Function,
    operand: impl Fn(usize) -> Facts,
) -> Facts {
    let (opcode, operands) = (instruction.opcode, &instruction.operands);
    let bits = function.ty(instruction.result).bits;
    let is_natural = |index| NATURAL.contains(operand(index).signed);
    let name = opcode.family.unwrap_or(opcode).definition().name.as_str();
    let is_natural = match name {
        "b2i" => true,
        "u2u" => function.operand_type(operands[0]).bits < bits,
        "ushr" => operands[1].constant().is_some_and(|count| count % u64::from(bits) != 0),
        "iand" | "umin" | "imax" => is_natural(0) || is_natural(1),
        _ => false,
    };
    let is_logic = matches!(name, "iand" | "ior" | "ixor" | "inot");
    let is_boolean = opcode.output.base == Base::Bool
        || (is_logic && (0..operands.len()).all(|i| operand(i).is_boolean));
    Facts { signed: if is_natural { NATURAL } else { Range::INTEGER }, is_boolean, ..UNKNOWN }
}
