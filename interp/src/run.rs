//! What a run of a whole program gives, and how to watch and steer it.

use crate::instruction::Evaluator;
use crate::lanes::{Lanes, Mask};
use foldproof_ir::Base;
use foldproof_ir::literal::Datum;
use foldproof_ir::program::Value;

/// What running a function gave.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Each returned component, then each scalar of the [observed](foldproof_ir::Function::observed) globals,
    /// with its size. Only the `returned` lanes mean anything.
    pub outputs: Vec<(Lanes, u8)>,
    /// The kind of number that each is declared as.
    pub(crate) bases: Vec<Base>,
    /// The lanes that reached a return. No lane is in two of these four masks.
    pub returned: Mask,
    /// The lanes that branched or indexed on an undefined value.
    pub undefined: Mask,
    /// The lanes that branched or indexed on unknown NaN bits.
    pub opaque: Mask,
    /// The lanes that ran out of loop iterations.
    pub exhausted: Mask,
}

impl Run {
    /// For each output, the lanes in which both runs return and a target's is certain not to refine
    /// this run's.
    pub fn wrong_outputs(&self, target: &Run, evaluator: &mut Evaluator) -> Vec<Mask> {
        let wrong = |((a, bits), (b, _)): (&(Lanes, u8), &(Lanes, u8))| {
            let judged = self.returned & target.returned & !(a.undefined | a.opaque | b.opaque);
            judged & (b.undefined | !evaluator.matching(a, b, *bits))
        };
        self.outputs.iter().zip(&target.outputs).map(wrong).collect()
    }

    /// The lanes in which any output is wrong, or only the target's run is undefined.
    pub fn wrong_lanes(&self, target: &Run, evaluator: &mut Evaluator) -> Mask {
        let undefined = self.returned & target.undefined;
        self.wrong_outputs(target, evaluator).into_iter().fold(undefined, |all, lanes| all | lanes)
    }

    /// What a lane returned, or else why it did not.
    pub fn outcome(&self, lane: usize) -> Result<Vec<Datum>, &'static str> {
        match 1 << lane {
            lane if self.undefined & lane != 0 => Err("branches or indexes on an undefined value"),
            lane if self.opaque & lane != 0 => {
                Err("branches or indexes on the bits of a computed NaN")
            }
            lane if self.exhausted & lane != 0 => Err("runs out of loop iterations"),
            _ => Ok(self
                .outputs
                .iter()
                .zip(&self.bases)
                .map(|((value, bits), &base)| value.datum(lane, *bits, base))
                .collect()),
        }
    }
}

/// One component of a phi or instruction, just computed; or one scalar that a store or call writes.
pub struct Event<'e> {
    /// See [`foldproof_ir::shader::Body::index`].
    pub body: usize,
    /// The kind and size of what is written to a variable.
    pub stored: Option<(Base, u8)>,
    pub(crate) harm: Harm,
    /// The phi's or instruction's result, within `body`.
    pub value: Value,
    /// Of the value; for a store or a call, which of the written scalars this is.
    pub component: usize,
    /// The lanes that are at this instruction. The others mean nothing.
    pub active: Mask,
    /// What the opcode read; nothing for a phi.
    pub operands: &'e [Lanes],
    /// The strict result. The guide may change lanes of it to those of an alternative.
    pub result: &'e mut Lanes,
    /// The other results that the instruction's licences allow.
    pub alternatives: &'e [Lanes],
}

/// The lanes in which something that a replay puts at 16 bits does not fit there.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Harm {
    pub(crate) overflows: Mask,
    pub(crate) flushes: Mask,
}

impl std::ops::BitOr for Harm {
    type Output = Harm;

    fn bitor(self, other: Harm) -> Harm {
        Harm { overflows: self.overflows | other.overflows, flushes: self.flushes | other.flushes }
    }
}

/// Watches a run, and makes the choices that licences leave open.
pub type Guide<'g> = &'g mut dyn FnMut(Event);
