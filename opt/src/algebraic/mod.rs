//! The algebraic pass: constant folding, and the same rules that the prover proves.

mod facts;
mod guards;
mod matcher;
mod preconditions;
mod replace;
mod usable;

pub use usable::obstacle;

use crate::{Guard, Ledger, Liberties, Pass, Site, cleanup, rewrite_each};
use facts::Facts;
use foldproof_interp::{Evaluator, Lanes};
use foldproof_ir::program::{Instruction, Operand};
use foldproof_ir::{Features, Function, Opcode, Rule};
use matcher::{Context, Search};
use preconditions::Preconditions;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::sync::Arc;
use usable::is_relaxed;

// These rewrites are counted after the rules.
crate::ledger::rewrites! {
    FoldConstant "constant folding",
    ExpandIabs "iabs expansion",
}

/// Folds constants, and applies the first rule of a list that fits.
pub struct Algebraic {
    rules: Arc<[Rule]>,
    /// The indices of the usable rules, in order, by the opcodes that their root fits or nearly
    /// does.
    by_root: FxHashMap<Opcode, Vec<usize>>,
    /// For each rule, [`is_relaxed`].
    inexact: Vec<bool>,
    evaluator: Evaluator,
    preconditions: Preconditions,
}

impl Algebraic {
    /// Trusts the rules, and never applies one that has an [`obstacle`].
    pub fn new(rules: Arc<[Rule]>) -> Algebraic {
        let mut by_root: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| obstacle(rule).is_none()) {
            let root = rule.source.operation().expect("a rule's source is an operation").opcode;
            let roots = root.siblings().chain([root]);
            for opcode in roots.flat_map(|root| {
                root.output_sizes().iter().filter_map(move |bits| root.at_size(bits))
            }) {
                let indices = by_root.entry(opcode).or_default();
                indices.extend((indices.last() != Some(&index)).then_some(index));
            }
        }
        Algebraic {
            inexact: rules.iter().map(is_relaxed).collect(),
            rules,
            by_root,
            evaluator: Evaluator::default(),
            preconditions: Preconditions::default(),
        }
    }

    /// Replaces a scalar instruction on constants by its result, if that is defined and known.
    fn fold(&mut self, site: &mut Site) -> Option<()> {
        let Site { root, definitions, .. } = &*site;
        let function = site.definitions.function;
        let ty = function.ty(root.result);
        if ty.components > 1 || root.copied().is_some() {
            return None;
        }
        let reads = root.opcode.reads(0);
        let operands =
            reads.map(|(operand, index)| definitions.constant(root.operands[operand], index));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        // The interpreter's value for a transcendental is only one of those that it may have.
        if root.opcode.is_transcendental() {
            return None;
        }
        let mut operands: Vec<_> = operands.into_iter().map(Lanes::splat).collect();
        let mut results = Vec::new();
        self.evaluator.execute((function, root), 0, &mut operands, false, &mut results);
        let result = &results[0];
        site.ledger.require(guards::KNOWN_BITS, result.undefined | result.opaque == 0)?;
        site.ledger.fire(self.rules.len() + Rewrite::FoldConstant as usize);
        site.replace_with(Operand::Constant { value: result.bits[0], bits: ty.bits });
        Some(())
    }

    /// Applies the first rule that fits.
    fn apply(&mut self, site: &mut Site, facts: &OnceCell<Vec<Facts>>) -> Option<()> {
        let context = &Context { definitions: site.definitions, uses: site.uses, facts };
        let (root, block, ledger) = (site.root.result, site.block, &mut *site.ledger);
        let preconditions = &mut self.preconditions;
        let (index, found) = self.by_root.get(&site.root.opcode)?.iter().find_map(|&index| {
            let (rule, is_inexact) = (&self.rules[index], self.inexact[index]);
            let search =
                Search { context, index, rule, is_inexact, root, block, preconditions, ledger };
            Some((index, search.find()?))
        })?;
        site.ledger.fire(index);
        site.ledger.inexact.extend(self.inexact[index].then_some(root));
        found.interior.iter().for_each(|&value| site.absorb(value));
        replace::build(&self.rules[index], &found, site);
        Some(())
    }

    /// Turns `iabs a` into `imax a, (ineg a)` on a target that lacks it.
    fn expand_iabs(&self, site: &mut Site) -> Option<()> {
        let root = site.root;
        let is_lacking =
            root.opcode == "iabs" && site.function.features.contains(Features::NO_IABS);
        (is_lacking && root.modifiers.is_empty()).then(|| {
            let (a, ty) = (root.operands[0], site.function.ty(root.result));
            let negated =
                site.emit(ty, |result| Instruction::new(result, Opcode::known("ineg"), &[a]));
            site.ledger.fire(self.rules.len() + Rewrite::ExpandIabs as usize);
            site.replace(Instruction::new(root.result, Opcode::known("imax"), &[a, negated]));
        })
    }
}

impl Pass for Algebraic {
    fn rewrites(&self) -> Vec<String> {
        let built_in = REWRITES.iter().copied().map(String::from);
        self.rules.iter().map(Rule::label).chain(built_in).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn shapes(&self) -> Arc<[Rule]> {
        self.rules.clone()
    }

    fn liberties(&self) -> Liberties {
        let replacements = self.rules.iter().flat_map(|rule| rule.target.operations());
        let writes = replacements.map(|operation| operation.licences).collect();
        Liberties { writes, ..Liberties::NONE }
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        let (cleaned, facts) = (cleanup::clean(function), OnceCell::new());
        let rewrite = |site: &mut Site| {
            self.fold(site).or_else(|| self.apply(site, &facts)).or_else(|| self.expand_iabs(site))
        };
        rewrite_each(function, ledger, rewrite) | cleaned
    }
}
