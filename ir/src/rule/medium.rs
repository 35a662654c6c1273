//! A rule as it reads when its medium-precision narrowings are skipped.

use super::{Expr, Kind, Operation, Rule, infer};
use crate::{Base, Opcode};

impl Rule {
    /// The rule with each medium-precision narrowing skipped where the source converts its result
    /// again, which NIR allows. `None` if there is no such narrowing.
    pub fn without_medium_precision(&self) -> Option<Rule> {
        let mut source = self.source.clone();
        if !source.skip_narrowings() {
            return None;
        }
        let rule = Rule { source, ..self.clone() };
        infer(rule).ok()
    }
}

impl Expr {
    /// Says whether there was any to skip.
    fn skip_narrowings(&mut self) -> bool {
        let mut skipped = false;
        for operand in self.operands_mut() {
            skipped |= operand.skip_narrowings();
        }
        let Kind::Operation(Operation { opcode: outer, operands, .. }) = &mut self.kind else {
            return skipped;
        };
        let converts = outer.family.is_some() || outer.is_unsized();
        let [Expr { kind: Kind::Operation(inner), written_size, .. }] = operands.as_mut_slice()
        else {
            return skipped;
        };
        // `i2imp` narrows signed and unsigned integers alike.
        let (made, read) = (inner.opcode.output.base, outer.inputs[0].base);
        let reads_as_made = made == read
            || (inner.opcode.inputs[0].base, made, read) == (Base::Int, Base::Int, Base::Uint);
        let Some(unnarrowed) = inner.opcode.unnarrowed.filter(|_| converts && reads_as_made) else {
            return skipped;
        };
        // A conversion from 32 bits to 32 bits is no instruction at all, so it does not flush.
        let or_nothing = |opcode: Opcode| {
            let is_identity =
                opcode.inputs[0].base == opcode.output.base && opcode.output.bits == Some(32);
            if is_identity { Opcode::mov() } else { opcode }
        };
        (inner.opcode, *written_size, *outer) =
            (or_nothing(unnarrowed), Some(32), or_nothing(*outer));
        true
    }
}
