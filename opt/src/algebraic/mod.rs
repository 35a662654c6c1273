//! The algebraic pass: constant folding, and the same rules that the prover proves.

mod facts;
mod guards;
mod matcher;
mod preconditions;
mod replace;

use crate::definitions::Definitions;
use crate::{Guard, Ledger, Pass, cleanup};
use foldproof_interp::{Evaluator, Lanes, Operation};
use foldproof_ir::condition::Meaning;
use foldproof_ir::program::{BlockId, Flow, Instruction, Operand};
use foldproof_ir::{Function, Licences, Opcode, Rule};
use matcher::{Context, Match, Search};
use preconditions::Preconditions;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Algebraic {
    rules: Arc<[Rule]>,
    /// The indices of the usable rules, in order, by the opcodes that their root fits or nearly
    /// does.
    by_root: FxHashMap<Opcode, Vec<usize>>,
    evaluator: Evaluator,
    preconditions: Preconditions,
}

/// Why the pass can never apply a rule, if that is so.
pub fn obstacle(rule: &Rule) -> Option<String> {
    let conditions = rule.source.walk().flat_map(|expr| &expr.conditions);
    let unknowable = conditions.filter(|condition| {
        matches!(
            condition.meaning,
            Meaning::NoSignedWrap | Meaning::LowBitsUsed(_) | Meaning::UsedAsFloat
        )
    });
    let mut names = unknowable
        .map(|condition| condition.name)
        .chain(rule.unread_conditions.iter().map(String::as_str));
    if rule.is_inexact() {
        Some("it is inexact".into())
    } else if !rule.source.swizzle.is_empty()
        || rule.source.walk().any(|expr| expr.swizzle.len() > 1)
    {
        Some("no instruction has the swizzle that it looks for".into())
    } else {
        names.next().map(|name| format!("the pass cannot establish `{name}`"))
    }
}

impl Algebraic {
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
            rules,
            by_root,
            evaluator: Evaluator::default(),
            preconditions: Preconditions::default(),
        }
    }

    /// The constant that a scalar instruction on constants gives, if it is defined and known.
    fn fold(
        &mut self,
        instruction: &Instruction,
        definitions: &Definitions,
        ledger: &mut Ledger,
    ) -> Option<Operand> {
        let ty = definitions.function.ty(instruction.result);
        if ty.components > 1 || instruction.copied().is_some() {
            return None;
        }
        let reads = instruction.opcode.reads(0);
        let operands = reads.map(|(operand, component)| {
            definitions.constant(instruction.operands[operand], component)
        });
        let operands: Vec<_> =
            operands.collect::<Option<Vec<_>>>()?.into_iter().map(Lanes::splat).collect();
        let mut results = Vec::new();
        self.evaluator.evaluate(
            Operation::of(instruction, definitions.function),
            &operands,
            false,
            &mut results,
        );
        let result = &results[0];
        let is_known = ledger.allows(guards::KNOWN_BITS, result.undefined | result.opaque == 0);
        is_known.then_some(Operand::Constant { value: result.bits[0], bits: ty.bits })
    }

    /// The first rule that applies to an instruction.
    fn find(
        &mut self,
        context: &Context,
        block: BlockId,
        instruction: &Instruction,
        ledger: &mut Ledger,
    ) -> Option<(usize, Match)> {
        let (root, preconditions) = (instruction.result, &mut self.preconditions);
        self.by_root.get(&instruction.opcode)?.iter().find_map(|&index| {
            let rule = &self.rules[index];
            Some((
                index,
                Search { context, index, rule, root, block, preconditions, ledger }.find()?,
            ))
        })
    }
}

impl Pass for Algebraic {
    /// The rules in order, then constant folding.
    fn rewrites(&self) -> Vec<String> {
        self.rules.iter().map(Rule::label).chain(["constant folding".into()]).collect()
    }

    fn guards(&self) -> &'static [&'static Guard] {
        guards::ALL
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        let mut changed = cleanup::clean(function);
        let (before, rules) = (function.clone(), self.rules.clone());
        let mut context = Context::new(&before);
        let mut absorbed = vec![false; before.values.len()];

        for block in Flow::of(&before).order {
            let mut instructions = Vec::with_capacity(before.blocks[block].instructions.len());
            for instruction in &before.blocks[block].instructions {
                if let Some(constant) = self.fold(instruction, &context.definitions, ledger) {
                    ledger.fire(rules.len());
                    instructions.push(Instruction::copy(instruction.result, constant));
                } else if let Some((index, found)) = self.find(&context, block, instruction, ledger)
                {
                    ledger.fire(index);
                    found.interior.iter().for_each(|value| absorbed[value.index()] = true);
                    replace::build(
                        &rules[index],
                        &found,
                        instruction.result,
                        function,
                        &mut instructions,
                    );
                } else {
                    instructions.push(instruction.clone());
                    continue;
                }
                context.definitions.hide(instruction.result);
                changed = true;
            }
            function.blocks[block].instructions = instructions;
        }

        // A replacement stands for the strict result of what it absorbed. Any other user, however
        // indirect, must see the same zero, so it loses its choice.
        for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            let is_absorbed = absorbed.get(instruction.result.index()) == Some(&true);
            let is_strict = !instruction.licences.contains(Licences::NSZ);
            if !ledger.allows(guards::PIN_ABSORBED_ZERO, !is_absorbed || is_strict) {
                instruction.licences -= Licences::NSZ;
            }
        }
        changed
    }
}
