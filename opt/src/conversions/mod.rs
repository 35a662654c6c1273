//! The conversions pass, after freedreno's ir3: a value that is only ever converted is made at the
//! other size in the first place. That removes instructions, but never a rounding.

mod fold;
mod guards;

use crate::{Guard, Ledger, Liberties, Pass, cleanup};
use fold::Fold;
use foldproof_ir::program::{Instruction, Operand, Type, Value};
use foldproof_ir::{Function, Rule};
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Folds a change of size into the instruction that makes the value.
#[derive(Default)]
pub struct Conversions;

crate::ledger::rewrites! {
    NarrowFloat "C1 narrow an f32 result",
    WidenFloat "C2 widen an f16 result",
    Copy "C3 convert in a copy",
    Chain "C4 integer to f16",
    Integer "C5 resize an integer result",
}

impl Pass for Conversions {
    fn rewrites(&self) -> Vec<String> {
        REWRITES.iter().copied().map(String::from).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn shapes(&self) -> Arc<[Rule]> {
        let floats = ["fadd a b", "fmul a b", "fmad a b c", "mov a", "i2f a", "u2f a"];
        let integers = ["iadd", "isub", "uadd", "iadd_sat", "uhadd", "imin", "umul24_ir3"];
        let integers = integers.map(|opcode| format!("{opcode} a b"));
        let floats =
            iproduct!([("f2f16", 32), ("f2f16_rtz", 32), ("f2f32", 16)], floats.map(String::from));
        let integers = iproduct!([("u2u16", 32), ("u2u32", 16), ("i2i32", 16)], integers);
        let shapes = floats.chain(integers).map(|((user, bits), producer)| {
            format!("({user} ({}))", producer.replacen(' ', &format!(":{bits} "), 1))
        });
        // On their own, these meet whatever else the generator has made.
        let others = "(u2u32 (ilt a b)) (f2f32 a:16) (f2f16_rtz a:32) (i2i32 a:16) (u2u16 a:32)";
        crate::shapes(&shapes.chain([others.into()]).join("\n"))
    }

    fn liberties(&self) -> Liberties {
        Liberties::NONE
    }

    /// Copies are propagated only once nothing folds, since a copy can take a conversion too.
    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        fold_all(function, ledger) || cleanup::clean(function)
    }
}

fn fold_all(function: &mut Function, ledger: &mut Ledger) -> bool {
    let (before, uses) = (function.clone(), function.use_counts());
    let mut users = vec![Vec::new(); before.values.len()];
    for user in before.instructions().filter(|user| user.opcode.is_conversion) {
        let resized = user.operands[0].value().filter(|&value| {
            let (from, to) = (before.ty(value).bits, before.ty(user.result).bits);
            matches!((from, to), (1 | 16, 32) | (1 | 32, 16))
        });
        resized.into_iter().for_each(|value| users[value.index()].push(user));
    }

    let mut replacements: FxHashMap<Value, Instruction> = FxHashMap::default();
    for producer in before.instructions().filter(|producer| producer.effect.is_none()) {
        let users = &users[producer.result.index()];
        let mut involved = users.iter().chain([&producer]);
        if users.is_empty() || involved.any(|other| replacements.contains_key(&other.result)) {
            continue;
        }
        let fold = Fold { function: &before, producer, users, ledger };
        let Some((rewrite, mut folded)) = fold.attempt(uses[producer.result.index()]) else {
            continue;
        };
        ledger.fire(rewrite as usize);

        // The old value is gone with its type, so a user that still reads it is malformed.
        let bits = before.ty(users[0].result).bits;
        folded.result = function.declare(Type { bits, ..before.ty(producer.result) });
        let all = ledger.insists(guards::REWRITE_ALL_USES, users.len() > 1);
        for user in if all { users } else { &users[..1] } {
            let source = match user.operands[0] {
                Operand::Component(_, index) => Operand::Component(folded.result, index),
                _ => Operand::Value(folded.result),
            };
            replacements.insert(user.result, Instruction::copy(user.result, source));
        }
        replacements.insert(producer.result, folded);
    }

    let changed = !replacements.is_empty();
    for instruction in function.instructions_mut() {
        if let Some(replacement) = replacements.remove(&instruction.result) {
            *instruction = replacement;
        }
    }
    changed
}
