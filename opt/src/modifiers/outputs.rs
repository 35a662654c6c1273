//! A copy of a producer, with an omod, a clamp or a destination half, replaces its user.

use super::{Rewrite, guards};
use crate::Site;
use crate::site::common_licences;
use foldproof_ir::program::{Destination, Instruction, Modifiers, Omod};
use foldproof_ir::{Base, Function, Licences};

/// What a root does to one of its operands, as output modifiers.
struct Effect {
    rewrite: Rewrite,
    operand: usize,
    modifiers: Modifiers,
}

fn effect(root: &Instruction, function: &Function) -> Option<Effect> {
    let (mut modifiers, operands) = (root.modifiers, root.operands.as_slice());
    let (rewrite, operand) = match (root.opcode.name.as_str(), operands) {
        ("fsat", _) => {
            modifiers.clamp = true;
            (Rewrite::FormClamp, 0)
        }
        ("pack_32_2x16_split", [low, _]) if low.constant() == Some(0) => {
            let is_whole = modifiers.destination == Destination::Whole;
            modifiers.destination = is_whole.then_some(Destination::HighHalf)?;
            (Rewrite::FormHighHalf, 1)
        }
        ("fmul" | "fmulz", _) => [0, 1].into_iter().find_map(|operand| {
            let factor = function.float_constant(root, 1 - operand)?.abs();
            modifiers.omod = Some(Omod::ALL.into_iter().find(|omod| omod.factor() == factor)?);
            Some((Rewrite::FormOmod, operand))
        })?,
        _ => return None,
    };
    Some(Effect { rewrite, operand, modifiers })
}

pub fn form(site: &mut Site) -> Option<()> {
    let (root, function) = (site.root, site.definitions.function);
    let Effect { rewrite, operand, modifiers } = effect(root, function)?;
    let producer = site.definitions.producer(root.operands[operand])?;
    let components = [root, producer].map(|instruction| function.ty(instruction.result).components);
    if producer.opcode.output.base != Base::Float || components[0] != components[1] {
        return None;
    }
    let (ledger, old) = (&mut *site.ledger, producer.modifiers);
    ledger.require(guards::PLAIN_ROOT, root.modifiers.omod.is_none())?;
    ledger.require(guards::PLAIN_READ, modifiers.sources[operand].is_empty())?;
    // Only a scaling cannot follow the producer's own omod or clamp.
    let scales = matches!(rewrite, Rewrite::FormOmod);
    let is_free =
        if scales { old.has_plain_result() } else { old.destination == Destination::Whole };
    ledger.require(guards::PLAIN_PRODUCER, is_free)?;
    if scales {
        let factor = function.float_constant(root, 1 - operand)?;
        ledger.require(guards::POSITIVE_FACTOR, factor > 0.0)?;
        ledger.require(guards::OMOD_NEEDS_FLUSH, function.flushes(function.size_of(root)))?;
        // A legacy multiply gives -0 only by underflow.
        let gives_no_negative_zero = root.opcode == "fmulz" && factor.abs() > 1.0;
        let may_lose_it = gives_no_negative_zero || root.licences.contains(Licences::NSZ);
        ledger.require(guards::NEW_OMOD_NEEDS_NSZ, may_lose_it)?;
    }
    ledger.require(guards::SINGLE_USE, site.uses[producer.result.index()] == 1)?;

    let modifiers = Modifiers {
        sources: old.sources,
        omod: modifiers.omod.filter(|_| scales).or(old.omod),
        clamp: modifiers.clamp || old.clamp,
        destination: modifiers.destination,
        encoding: modifiers.encoding | old.encoding,
    };
    // The copy may run more often than the producer did, and must not choose anew each time.
    let licences = common_licences(root, [producer], ledger) - Licences::NSZ;
    let copy = Instruction { result: root.result, licences, modifiers, ..producer.clone() };
    ledger.require(guards::ENCODABLE, function.encodable(&copy).is_ok())?;
    ledger.fire(rewrite as usize);
    site.absorb(producer.result);
    site.replace(copy);
    Some(())
}
