//! The contraction pass, after LLVM's DAG combiner: a widened product that is added to something
//! becomes part of a multiply-add, which skips its rounding.

mod guards;
mod patterns;

use crate::site::common_licences;
use crate::{Guard, Ledger, Liberties, Pass, Site, cleanup, rewrite_each};
use foldproof_ir::program::{Instruction, Modifiers, Operand, Source, Type};
use foldproof_ir::{Features, Function, Licences, Opcode, Rule, bits};
use itertools::{Itertools, iproduct};
use patterns::{Link, Match, PATTERNS, Pattern};
use std::sync::Arc;

/// Fuses a widened product into the sum that reads it, where licences allow.
#[derive(Default)]
pub struct Contraction;

impl Pass for Contraction {
    fn rewrites(&self) -> Vec<String> {
        PATTERNS.iter().map(|pattern| pattern.name.into()).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn shapes(&self) -> Arc<[Rule]> {
        let widenings = [(16, 32), (16, 32), (16, 32), (32, 64)];
        let shapes = iproduct!(&PATTERNS, ["ffma", "fmad"], widenings);
        crate::shapes(&shapes.map(|(pattern, fused, sizes)| pattern.shape(fused, sizes)).join("\n"))
    }

    fn liberties(&self) -> Liberties {
        Liberties { fuses: true, ..Liberties::NONE }
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        cleanup::clean(function) | rewrite_each(function, ledger, contract)
    }
}

fn contract(site: &mut Site) -> Option<()> {
    let (root, subtracts) = (site.root, site.root.opcode == "fsub");
    let patterns = PATTERNS.iter().enumerate().filter(|_| subtracts || root.opcode == "fadd");
    patterns.filter(|(_, pattern)| pattern.subtracts == subtracts).find_map(|(index, pattern)| {
        let found = pattern.find(root, site.definitions)?;
        check_nodes(pattern, &found, root, site.ledger)?;
        let sizes = (found.narrow, site.function.size_of(root));
        let opcode = foldable(site.function, sizes, site.ledger)?;
        if let Some(inner) = found.fused {
            site.ledger.require(guards::SAME_FUSED_KIND, inner.opcode == opcode)?;
            site.ledger.require(
                guards::AGGRESSIVE,
                site.function.features.contains(Features::AGGRESSIVE),
            )?;
        }
        site.ledger.fire(index);
        let absorbed = found.links.iter().copied().chain([found.product]);
        let licences = common_licences(root, absorbed, site.ledger);
        Builder { ty: site.function.ty(root.result), site, opcode, licences }
            .build(pattern, &found);
        Some(())
    })
}

/// The foldability hook: the multiply-add that takes in a widening in the function's mode, if any.
fn foldable(function: &Function, (narrow, wide): (u8, u8), ledger: &mut Ledger) -> Option<Opcode> {
    let mut may_flush = function.flushes(wide);
    let is_free = function.features.contains(Features::FREE_WIDENING);
    if !is_free {
        ledger.require(guards::F16_TO_F32, (narrow, wide) == (16, 32))?;
        ledger.require(guards::F32_FLUSH, may_flush)?;
        may_flush = true;
    }
    let is_mad = may_flush && function.features.contains(Features::MAD);
    let opcode = Opcode::known(if is_mad { "fmad" } else { "ffma" });
    ledger.require(guards::HAS_MIX_OP, is_free || function.features.has_mix(opcode))?;
    ledger.require(guards::MAD_F16_FLUSH, !is_mad || function.flushes(narrow))?;
    Some(opcode)
}

fn check_nodes(
    pattern: &Pattern,
    found: &Match,
    root: &Instruction,
    ledger: &mut Ledger,
) -> Option<()> {
    // A factor keeps its modifiers, except for those that do not exist at the wider size.
    let is_plain = |node: &Instruction, factors: usize| {
        let Modifiers { sources, encoding, .. } = node.modifiers;
        let is_narrow = pattern.links[0] == Link::Widening;
        node.modifiers.has_plain_result()
            && encoding.is_empty()
            && sources[factors..].iter().all(Source::is_empty)
            && sources.iter().all(|source| source.negates_alike())
            && !(is_narrow && node.modifiers.is_mix())
    };
    let mut links = pattern.links.iter().zip(&found.links);
    let are_plain = links.all(|(link, node)| is_plain(node, link.operand()));
    ledger.require(
        guards::PLAIN_NODES,
        are_plain && is_plain(root, 0) && is_plain(found.product, 2),
    )?;

    let sums = [root].into_iter().chain(found.fused);
    let on_sums = sums.fold(Licences::all(), |common, sum| common & sum.licences);
    ledger.require(
        guards::CONTRACT_LICENCE,
        (on_sums & found.product.licences).contains(Licences::CONTRACT),
    )?;
    let is_nested = found.fused.is_some();
    let ignores_zero_sign = root.licences.contains(Licences::NSZ);
    ledger.require(guards::REASSOC_LICENCE, !is_nested || on_sums.contains(Licences::REASSOC))?;
    ledger.require(
        guards::OUTER_NEG_NEEDS_NSZ,
        ignores_zero_sign || !pattern.links.contains(&Link::Negation),
    )?;
    let distributes = is_nested && pattern.subtracts && pattern.side == 1;
    ledger.require(guards::DISTRIBUTE_NEEDS_NSZ, ignores_zero_sign || !distributes)
}

/// An operand with its modifiers.
type Read = (Operand, Source);

fn negated_if(condition: bool, (operand, source): Read) -> Read {
    match operand {
        _ if !condition => (operand, source),
        Operand::Constant { value, bits } if operand.is_literal() => {
            (Operand::Constant { value: value ^ bits::sign_bit(bits), bits }, source)
        }
        _ => (operand, source ^ Source::NEG),
    }
}

struct Builder<'b, 's, 'f> {
    site: &'b mut Site<'s, 'f>,
    opcode: Opcode,
    licences: Licences,
    ty: Type,
}

impl Builder<'_, '_, '_> {
    fn build(mut self, pattern: &Pattern, found: &Match) {
        let negates_result = pattern.links.contains(&Link::Negation);
        let [negates_addend, negates_products] =
            [0, 1].map(|side| pattern.subtracts && pattern.side == side && !negates_result);
        let other = (self.site.root.operands[1 - pattern.side], Source::empty());
        let mut sum = negated_if(negates_addend, other);
        for term in [found.product].into_iter().chain(found.fused) {
            let [first, second] = [0, 1].map(|index| self.factor(term, index));
            sum = self.emit(
                self.opcode,
                &[negated_if(negates_products, first), second, sum],
                self.ty,
            );
        }
        if negates_result {
            sum = self.emit(Opcode::known("fneg"), &[sum], self.ty);
        }
        self.site.replace_with(sum.0);
    }

    /// A factor, at the root's size.
    fn factor(&mut self, term: &Instruction, index: usize) -> Read {
        let (operand, source) = (term.operands[index], term.modifiers.sources[index]);
        let function = &*self.site.function;
        if function.size_of(term) == self.ty.bits {
            (operand, source)
        } else if function.features.contains(Features::FREE_WIDENING) {
            let ty = Type { bits: self.ty.bits, ..function.ty(term.result) };
            self.emit(Opcode::known(&format!("f2f{}", ty.bits)), &[(operand, source)], ty)
        } else {
            (operand, source | Source::EXT)
        }
    }

    fn emit(&mut self, opcode: Opcode, reads: &[Read], ty: Type) -> Read {
        let operands = reads.iter().map(|read| read.0).collect_vec();
        let mut modifiers = Modifiers::default();
        modifiers.sources.iter_mut().zip(reads).for_each(|(source, read)| *source = read.1);
        let licences = self.licences;
        let define = |result| Instruction {
            licences,
            modifiers,
            ..Instruction::new(result, opcode, &operands)
        };
        (self.site.emit(ty, define), Source::empty())
    }
}
