//! N1 to N3: a copy of a product, with other signs on its factors, replaces its neg or abs.

use super::{Rewrite, guards, sign};
use crate::site::common_licences;
use crate::{Ledger, Site};
use foldproof_ir::program::{Destination, Encoding, Instruction, Modifiers, Source};
use foldproof_ir::{Licences, Opcode};

pub fn fold(site: &mut Site) -> Option<()> {
    let (root, function) = (site.root, site.definitions.function);
    let (operand, sign) = sign::edit(root, site.ledger)?;
    let product = site.definitions.producer(operand)?;
    let rewrite = match (sign.contains(Source::NEG), sign.contains(Source::ABS)) {
        (true, false) => Rewrite::Neg,
        (false, true) => Rewrite::Abs,
        (true, true) => Rewrite::NegOfAbs,
        (false, false) => return None,
    };
    let is_product = matches!(product.opcode.name.as_str(), "fmul" | "fmulz" | "ffma" | "fmad");
    if !is_product || function.ty(root.result).components > 1 {
        return None;
    }
    check(site, product, sign)?;

    site.ledger.fire(rewrite as usize);
    site.absorb(product.result);
    let mut modifiers = signed(product.modifiers, sign, site.ledger);
    modifiers.encoding |= root.modifiers.encoding;
    let licences = common_licences(root, [product], site.ledger);
    let copy = |result| Instruction { result, licences, modifiers, ..product.clone() };
    let mut value = site.emit(function.ty(product.result), copy);
    if sign.intersects(Source::HALF) {
        let low_half = |result| Instruction::new(result, Opcode::known("u2u16"), &[value]);
        value = site.emit(function.ty(root.result), low_half);
    }
    site.replace_with(value);
    Some(())
}

fn check(site: &mut Site, product: &Instruction, sign: Source) -> Option<()> {
    let root = site.root;
    let function = site.definitions.function;
    let ledger = &mut *site.ledger;
    let is_negative_zero = |number: f64| number == 0.0 && number.is_sign_negative();
    let adds_nothing = product.operands.len() == 2
        || function.float_constant(product, 2).is_some_and(is_negative_zero);
    ledger.require(guards::MIX_IS_MUL, adds_nothing)?;
    ledger.require(
        guards::PLAIN_ROOT,
        root.modifiers.has_plain_result() && !sign.contains(Source::HI),
    )?;
    let is_whole = product.modifiers.destination == Destination::Whole;
    ledger.require(guards::SAME_SIZE, is_whole && !sign.intersects(Source::HALF))?;
    ledger.require(guards::NO_CLAMP, !product.modifiers.clamp)?;

    // These give +0 whatever their factors' signs are, which is only right for abs.
    let accepts_positive_zero =
        !sign.contains(Source::NEG) || root.licences.contains(Licences::NSZ);
    ledger.require(guards::LEGACY_NEEDS_NSZ, accepts_positive_zero || product.opcode != "fmulz")?;
    let is_scaled = function.active_omod(product).is_some();
    ledger.require(guards::OMOD_NEEDS_NSZ, accepts_positive_zero || !is_scaled)?;

    let encoding = root.modifiers.encoding | product.modifiers.encoding;
    ledger.require(guards::NO_SDWA_DPP, !encoding.intersects(Encoding::SHORT))?;
    let edited = &product.operands[..if sign.contains(Source::ABS) { 2 } else { 1 }];
    ledger.require(guards::NO_LITERAL, !edited.iter().any(|factor| factor.is_literal()))?;
    ledger.require(guards::SINGLE_USE, site.uses[product.result.index()] == 1)
}

/// The modifiers of a product whose sign is edited.
fn signed(old: Modifiers, sign: Source, ledger: &mut Ledger) -> Modifiers {
    let mut new = Modifiers { omod: None, ..old };
    if ledger.insists(guards::KEEP_OMOD, old.omod.is_some()) {
        new.omod = old.omod;
    }
    for source in new.sources.iter_mut().filter(|source| source.contains(Source::HI)) {
        if !ledger.insists(guards::KEEP_OPSEL, true) {
            *source ^= Source::HALF;
        }
    }
    let [first, second, addend] = &mut new.sources;
    if sign.contains(Source::ABS) {
        for factor in [&mut *first, second] {
            *factor |= Source::ABS;
            if ledger.insists(guards::ABS_CLEARS_NEG, factor.contains(Source::NEG)) {
                *factor -= Source::NEG;
            }
        }
        if !ledger.insists(guards::KEEP_ADDEND, addend.contains(Source::NEG)) {
            *addend -= Source::NEG;
        }
    }
    if sign.contains(Source::NEG) {
        let cancels = ledger.insists(guards::TOGGLE_NEG, first.contains(Source::NEG));
        first.set(Source::NEG, !cancels);
    }
    new
}
