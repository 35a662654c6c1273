//! An instruction reads past a sign edit, a half or a widening, and takes it as a modifier.

use super::{Rewrite, guards, sign};
use crate::Site;
use crate::site::common_licences;
use foldproof_ir::program::{Instruction, Operand, Source};
use foldproof_ir::{Base, Opcode};

pub fn form(site: &mut Site) -> Option<()> {
    let mut formed = None;
    let slots = site.root.opcode.inputs.iter().enumerate().take(3);
    for (index, _) in slots.filter(|(_, slot)| slot.base == Base::Float) {
        formed = read_past(site, formed.as_ref().unwrap_or(site.root), index).or(formed);
    }
    site.replace(formed?);
    Some(())
}

/// The consumer, with one operand's producer as a modifier.
fn read_past(site: &mut Site, consumer: &Instruction, index: usize) -> Option<Instruction> {
    let (function, ledger) = (site.definitions.function, &mut *site.ledger);
    let producer = site.definitions.producer(consumer.operands[index])?;
    let (first, read) = (producer.operands[0], producer.modifiers.sources[0]);
    let multiplies = matches!(consumer.opcode.name.as_str(), "fmul" | "ffma" | "fmad");
    let (rewrite, (operand, inner)) = match producer.opcode.name.as_str() {
        "unpack_32_2x16_split_x" => (Rewrite::FormOpsel, (first, Source::LO)),
        "unpack_32_2x16_split_y" => (Rewrite::FormOpsel, (first, Source::HI)),
        "f2f32" if multiplies && function.size_of(producer) == 16 => {
            (Rewrite::FormMix, (first, read | Source::EXT))
        }
        _ => (Rewrite::FormSign, sign::edit(producer, ledger)?),
    };
    let outer = consumer.modifiers.sources[index];
    ledger.require(guards::PLAIN_PRODUCER, producer.modifiers.has_plain_result())?;
    ledger.require(guards::CONSUMER_SIZE, !outer.intersects(Source::HALF))?;

    let mut formed = consumer.clone();
    formed.operands[index] = operand;
    formed.modifiers.sources[index] = sign::compose(outer, inner);
    if let Rewrite::FormMix = rewrite {
        ledger.require(guards::MAD_F16_FLUSH, formed.opcode != "fmad" || function.flushes(16))?;
        if formed.opcode == "fmul" {
            formed.opcode = Opcode::known("ffma");
            formed.operands.push(Operand::Constant { value: 0, bits: 32 });
            let negates = ledger.insists(guards::NEGATIVE_ZERO_ADDEND, true);
            formed.modifiers.sources[2].set(Source::NEG, negates);
        }
    }
    ledger.require(guards::ENCODABLE, function.encodable(&formed).is_ok())?;
    formed.licences = common_licences(consumer, [producer], ledger);
    ledger.fire(rewrite as usize);
    site.absorb(producer.result);
    Some(formed)
}
