//! Running 32-bit instructions at 16 bits, and what that does to their numbers.

use crate::instruction::{Evaluator, Operation};
use crate::lanes::{LANES, Lanes, Mask};
use crate::run::Harm;
use foldproof_ir::shader::{Half, narrowing, widening};
use foldproof_ir::{Base, Controls, Format};

impl Evaluator {
    /// Narrows the operands in place, and appends the widened strict result.
    pub(crate) fn execute_half(
        &mut self,
        operation: Operation,
        half: &Half,
        operands: &mut [Lanes],
        results: &mut Vec<Lanes>,
    ) {
        let ((opcode, size), controls) = (half.step, operation.controls);
        for (value, (operand, _)) in operands.iter_mut().zip(opcode.reads(0)) {
            self.modify(value, half.operands[operand].map(narrowing).as_slice(), controls);
        }
        self.evaluate(Operation { opcode, size, ..operation }, &*operands, false, results);
        for result in results {
            self.modify(result, half.result.map(widening).as_slice(), controls);
        }
    }

    /// To the operands, and to the result that they would give at 32 bits.
    pub(crate) fn harm_of_half(
        &mut self,
        operation: Operation,
        half: &Half,
        operands: &[Lanes],
    ) -> Harm {
        let mut results = Vec::new();
        self.evaluate(operation, operands, false, &mut results);
        let kinds = operation.opcode.reads(0).map(|(operand, _)| half.operands[operand]);
        let numbers =
            operands.iter().zip(kinds).chain(results.iter().zip(std::iter::repeat(half.result)));
        let numbers = numbers.filter_map(|(value, kind)| Some((*value, kind?)));
        numbers.fold(Harm::default(), |harm, (mut value, base)| {
            harm | self.squeeze(&mut value, base, operation.controls)
        })
    }

    /// Narrows a value and widens it again.
    pub(crate) fn squeeze(&mut self, value: &mut Lanes, base: Base, controls: Controls) -> Harm {
        let before = value.bits;
        self.modify(value, &[narrowing(base), widening(base)], controls);
        if base != Base::Float {
            return Harm { overflows: value.differs_from(&before), flushes: 0 };
        }
        let lanes = |test: fn(f64, f64) -> bool| {
            let magnitude = |bits| Format::F32.decode(bits).abs();
            let passes = |lane: usize| test(magnitude(before[lane]), magnitude(value.bits[lane]));
            (0..LANES).fold(0, |mask, lane| mask | Mask::from(passes(lane)) << lane)
        };
        // Rounding toward zero stops at the largest half, one step short of 2^16.
        let overflows =
            lanes(|wide, narrow| wide.is_finite() && (narrow.is_infinite() || wide >= 65536.0));
        Harm { overflows, flushes: lanes(|wide, narrow| wide > 0.0 && narrow == 0.0) }
    }
}
