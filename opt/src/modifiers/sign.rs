//! Instructions that only edit a sign, and how such edits add up.

use super::guards;
use crate::Ledger;
use foldproof_ir::Format;
use foldproof_ir::program::{Instruction, Operand, Source};

/// Reading with `inner`, and then editing the sign as `outer` does.
pub fn compose(outer: Source, inner: Source) -> Source {
    match outer.contains(Source::ABS) {
        true => (inner - Source::NEG) | outer,
        false => (inner | (outer - Source::NEG)) ^ (outer & Source::NEG),
    }
}

/// The operand of an `fneg`, an `fabs` or a multiply by ±1, and the modifiers that do the same to
/// it. Output modifiers are left aside.
pub fn edit(instruction: &Instruction, ledger: &mut Ledger) -> Option<(Operand, Source)> {
    let Instruction { opcode, operands, modifiers, .. } = instruction;
    let (index, sign) = match opcode.name.as_str() {
        "fneg" => (0, Source::NEG),
        "fabs" => (0, Source::ABS),
        "fmul" => [(0, 1), (1, 0)].into_iter().find_map(|(index, factor)| {
            Some((index, unit_sign(operands[factor], modifiers.sources[factor], ledger)?))
        })?,
        _ => return None,
    };
    Some((operands[index], compose(sign, modifiers.sources[index])))
}

/// The negation that multiplying by a factor amounts to, if that is ±1.
fn unit_sign(factor: Operand, source: Source, ledger: &mut Ledger) -> Option<Source> {
    let Operand::Constant { value, bits } = factor else {
        return None;
    };
    let number = Format::of(bits)?.decode(value);
    (number.abs() == 1.0).then(|| {
        let written = if number < 0.0 { Source::NEG } else { Source::empty() };
        match ledger.insists(guards::FACTOR_NEG, !source.is_empty()) {
            true => compose(source, written) & Source::NEG,
            false => written,
        }
    })
}
