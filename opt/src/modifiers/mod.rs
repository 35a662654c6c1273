//! The modifiers pass, after ACO: plain instructions become modifiers of their neighbours, and the
//! sign of a product moves onto its factors.

mod guards;
mod operands;
mod outputs;
mod products;
mod sign;

use crate::{Guard, Ledger, Liberties, Pass, Site, cleanup, rewrite_each};
use foldproof_ir::{Function, Rule};
use itertools::{Itertools, iproduct};
use std::sync::Arc;

/// Turns sign edits, halves, widenings, scalings and clamps into modifiers.
#[derive(Default)]
pub struct ModifierFolding;

crate::ledger::rewrites! {
    Neg "N1 neg of a product",
    Abs "N2 abs of a product",
    NegOfAbs "N3 neg of abs of a product",
    FormSign "form neg or abs",
    FormOpsel "form opsel",
    FormMix "form a mix instruction",
    FormOmod "form omod",
    FormClamp "form clamp",
    FormHighHalf "form a destination half",
}

const SIGNS: [&str; 5] =
    ["(fneg _)", "(fabs _)", "(fneg (fabs _))", "(fmul _ -1.0)", "(fmul (fabs _) -1.0)"];

const PRODUCTS: [&str; 8] = [
    "(fmul a b)",
    "(fmul (fneg a) b)",
    "(fmul (unpack_32_2x16_split_y a) b)",
    "(fmul (fmul a b) 2.0)",
    "(fmulz a b)",
    "(fmul (f2f32 a:16) b)",
    "(ffma a b -0.0)",
    "(fmad a b -0.0)",
];

const FORMATIONS: &str = "
    (fadd (fneg a) b)  (fadd (fabs a) b)  (fadd (fmul a -1.0) b)  (fneg a)  (fabs a)
    (fadd.xy (fmul a:16 -1.0) b)
    (fadd (unpack_32_2x16_split_x a) b)  (unpack_32_2x16_split_x a)
    (ffma (f2f32 a:16) b c)  (fmad (f2f32 a:16) b c)
    (fmul (fadd a b) 4.0)  (fmul (fadd a b) 0.5)  (fmulz (fadd a b) 2.0)  (fmul a 2.0)
    (fsat (fmul a b))  (fsat a)
    (pack_32_2x16_split 0 (fmul a b))";

impl Pass for ModifierFolding {
    fn rewrites(&self) -> Vec<String> {
        REWRITES.iter().copied().map(String::from).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn shapes(&self) -> Arc<[Rule]> {
        let signed = iproduct!(SIGNS, PRODUCTS).map(|(sign, product)| sign.replace('_', product));
        crate::shapes(&signed.chain([FORMATIONS.into(), FORMATIONS.into()]).join("\n"))
    }

    fn liberties(&self) -> Liberties {
        Liberties::NONE
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        let rewrite = |site: &mut Site| {
            products::fold(site).or_else(|| outputs::form(site)).or_else(|| operands::form(site))
        };
        cleanup::clean(function) | rewrite_each(function, ledger, rewrite)
    }
}
