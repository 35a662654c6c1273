//! Matches a rule's source against an instruction, and establishes the rule's conditions.
//!
//! A match may miss one guard. Only then is that guard what stands in the way, and the ledger
//! counts it as refusing.

use super::facts::{self, Facts};
use super::guards;
use super::preconditions::Preconditions;
use crate::{Guard, Ledger};
use foldproof_ir::condition::Meaning;
use foldproof_ir::program::{BlockId, Definitions, Instruction, Operand, Value};
use foldproof_ir::rule::{Expr, Kind, Operation};
use foldproof_ir::{Base, Features, Licences, Opcode, Rule};
use smallvec::{SmallVec, smallvec};
use std::cell::OnceCell;

#[derive(Clone)]
pub struct Match {
    /// One for each of the rule's sizes; 0 while it is open.
    pub sizes: SmallVec<[u8; 8]>,
    pub bindings: SmallVec<[Option<Operand>; 4]>,
    /// The matched instructions other than the root.
    pub interior: SmallVec<[Value; 4]>,
    missed: Option<&'static Guard>,
}

impl Match {
    /// Notes whether a guard is met, and gives up at the second guard that is not.
    fn guard(&mut self, guard: &'static Guard, is_met: bool) -> Option<()> {
        require(is_met || *self.missed.get_or_insert(guard) == guard)
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// An instruction's opcode, without its size if a rule's has none.
fn spelt_like(opcode: Opcode, wanted: Opcode) -> Opcode {
    opcode.family.filter(|_| wanted.is_unsized()).unwrap_or(opcode)
}

/// What is known about the function being swept.
pub struct Context<'f> {
    pub definitions: &'f Definitions<'f>,
    pub uses: &'f [u32],
    pub facts: &'f OnceCell<Vec<Facts>>,
}

impl Context<'_> {
    fn facts(&self, operand: Operand) -> Facts {
        Facts::of(operand, self.facts.get_or_init(|| facts::analyse(self.definitions.function)))
    }
}

/// An expression that has yet to be matched against an operand.
#[derive(Clone, Copy)]
struct Goal<'r> {
    expr: &'r Expr,
    operand: Operand,
    /// How many components its user reads, and as what.
    width: u8,
    base: Base,
}

type Goals<'r> = SmallVec<[Goal<'r>; 6]>;

/// One rule against one instruction.
pub struct Search<'s, 'f> {
    pub context: &'s Context<'f>,
    /// Identifies the rule to `preconditions`.
    pub index: usize,
    pub rule: &'s Rule,
    pub is_inexact: bool,
    pub root: Value,
    pub block: BlockId,
    pub preconditions: &'s mut Preconditions,
    pub ledger: &'s mut Ledger,
}

impl<'s> Search<'s, '_> {
    pub fn find(mut self) -> Option<Match> {
        let rule = self.rule;
        let width = self.context.definitions.function.ty(self.root).components;
        require(width == rule.width && self.may_match(&rule.source, Operand::Value(self.root)))?;
        let goal = Goal {
            expr: &rule.source,
            operand: Operand::Value(self.root),
            width,
            base: Base::Uint,
        };
        let (sizes, bindings) =
            (smallvec![0; rule.sizes.len()], smallvec![None; rule.variables.len()]);
        self.solve(smallvec![goal], Match { sizes, bindings, interior: smallvec![], missed: None })
    }

    /// A quick look at opcodes and constants alone, which is enough to rule out most rules.
    fn may_match(&self, expr: &Expr, operand: Operand) -> bool {
        let definitions = self.context.definitions;
        match &expr.kind {
            Kind::Literal(_) => definitions.constant(operand, 0).is_some(),
            Kind::Variable { .. } => true,
            Kind::Operation(Operation { opcode: wanted, operands: parts, .. }) => {
                let Some((_, Instruction { opcode, operands, .. })) =
                    operand.value().and_then(|value| definitions.get(value))
                else {
                    return false;
                };
                let own = spelt_like(*opcode, *wanted);
                let in_order = |flip: usize| {
                    (0..parts.len()).all(|index| {
                        self.may_match(
                            &parts[index],
                            operands[if index < 2 { index ^ flip } else { index }],
                        )
                    })
                };
                (own == *wanted || own.is_sibling_of(wanted))
                    && parts.len() == operands.len()
                    && (in_order(0) || (opcode.commutative && in_order(1)))
            }
        }
    }

    fn solve(&mut self, mut goals: Goals<'s>, mut found: Match) -> Option<Match> {
        let (context, definitions) = (self.context, self.context.definitions);
        while let Some(goal @ Goal { expr, operand, width, base }) = goals.pop() {
            let bits = definitions.function.operand_type(operand).bits;
            let size = std::mem::replace(&mut found.sizes[expr.size], bits);
            require(self.rule.sizes[expr.size].contains(bits) && [0, bits].contains(&size))?;
            found.guard(
                guards::IS_BOOLEAN,
                base != Base::Bool || bits == 1 || context.facts(operand).is_boolean,
            )?;

            match &expr.kind {
                Kind::Literal(literal) => {
                    let mut constants = (0..width.into()).map(|i| definitions.constant(operand, i));
                    require(
                        constants
                            .all(|value| value.is_some_and(|value| literal.matches(value, bits))),
                    )?;
                }
                Kind::Variable { index, .. } => self.bind(goal, *index, &mut found)?,
                Kind::Operation(operation) => {
                    let instruction = self.instruction(goal, operation, &mut found)?;
                    let first = goals.len();
                    for (index, slot) in instruction.opcode.inputs.iter().enumerate() {
                        let operand = instruction.operands[index];
                        let width = slot.components.unwrap_or(expr.components);
                        let base = operation.opcode.inputs[index].base;
                        goals.push(Goal { expr: &operation.operands[index], operand, width, base });
                    }
                    if instruction.opcode.commutative {
                        if let Some(found) = self.solve(goals.clone(), found.clone()) {
                            return Some(found);
                        }
                        goals[first].operand = instruction.operands[1];
                        goals[first + 1].operand = instruction.operands[0];
                    }
                }
            }
        }
        self.finish(found)
    }

    fn instruction(
        &self,
        goal: Goal,
        operation: &Operation,
        found: &mut Match,
    ) -> Option<&'s Instruction> {
        let Goal { expr, operand, width, .. } = goal;
        let function = self.context.definitions.function;
        let (_, instruction) = self.context.definitions.get(operand.value()?)?;
        let Instruction { opcode, result, licences, modifiers, .. } = *instruction;
        let opcode = spelt_like(opcode, operation.opcode);
        if opcode != operation.opcode {
            require(opcode.is_sibling_of(&operation.opcode))?;
            let crosses_domains = opcode.inputs[0].base == Base::Float
                || operation.opcode.inputs[0].base == Base::Float;
            found.guard(
                if crosses_domains { guards::SAME_DOMAIN } else { guards::SIGNED_ONLY },
                false,
            )?;
        }

        require(function.ty(result).components == expr.components)?;
        let wanted = |index| function.component(Operand::Value(result), expr.component(index));
        require(
            (0..width.into()).all(|index| function.component(operand, index) == wanted(index)),
        )?;

        found.guard(guards::HAS_LICENCES, licences.contains(operation.licences))?;
        found.guard(guards::PLAIN_NODES, modifiers.is_empty())?;
        let is_strict = opcode.is_float() && !licences.is_all();
        found.guard(guards::INEXACT_LICENCES, !(is_strict && self.is_inexact))?;
        let needs_one_use =
            expr.conditions.iter().any(|condition| matches!(condition.meaning, Meaning::UsedOnce));
        found
            .guard(guards::SINGLE_USE, !needs_one_use || self.context.uses[result.index()] == 1)?;
        found.interior.extend((result != self.root).then_some(result));
        Some(instruction)
    }

    /// Matches one occurrence of a variable.
    fn bind(&self, goal: Goal, index: usize, found: &mut Match) -> Option<()> {
        let Goal { expr, operand, width, base } = goal;
        let variable = &self.rule.variables[index];
        let definitions = self.context.definitions;
        let whole = match operand {
            _ if width == variable.components && expr.swizzle.is_empty() => operand,
            Operand::Component(value, index)
                if usize::from(index) == expr.component(0) && width == 1 =>
            {
                require(definitions.function.ty(value).components == variable.components)?;
                Operand::Value(value)
            }
            _ => return None,
        };
        let is_constant =
            (0..variable.components.into()).all(|i| definitions.constant(whole, i).is_some());
        require(is_constant || !variable.constant)?;
        let bound = *found.bindings[index].get_or_insert(whole);
        found.guard(guards::SAME_OPERAND, bound == whole)?;

        let facts = || self.context.facts(operand);
        expr.conditions.iter().try_for_each(|condition| match condition.meaning {
            Meaning::NotConstant => require(!is_constant),
            Meaning::Range(range) if !variable.constant => {
                found.guard(guards::IN_RANGE, range.contains(facts().range(base)))
            }
            Meaning::Boolean if !variable.constant => {
                found.guard(guards::IS_BOOLEAN, facts().is_boolean)
            }
            // The rest say nothing about values, or are about constants and so are preconditions.
            _ => Some(()),
        })
    }

    fn finish(&mut self, mut found: Match) -> Option<Match> {
        let (rule, context) = (self.rule, self.context);
        for (size, legal) in found.sizes.iter_mut().zip(&rule.sizes).filter(|(size, _)| **size == 0)
        {
            *size = legal.iter().next()?;
        }

        // A proof may pick an inner zero's sign to suit the result, which no other user may see.
        let picks_inner_sign = self.is_inexact
            || rule.source.operations().skip(1).any(|inner| inner.licences.contains(Licences::NSZ));
        let is_private = |&value: &Value| {
            context.uses[value.index()] == 1
                && context.definitions.get(value).is_some_and(|(block, _)| block == self.block)
        };
        found.guard(
            guards::PRIVATE_ZERO,
            !picks_inner_sign || found.interior.iter().all(is_private),
        )?;

        // Proofs take variables to be defined. That is harmless where the source is undefined with
        // them.
        let is_safe = |(index, binding): (usize, &Option<Operand>)| {
            is_strict_in(&rule.source, index, rule.variables[index].components)
                || binding.is_some_and(|operand| context.facts(operand).is_defined)
        };
        found.guard(guards::DEFINED_OPERAND, found.bindings.iter().enumerate().all(is_safe))?;

        let lacks_iabs = context.definitions.function.features.contains(Features::NO_IABS);
        let makes_iabs = || rule.target.operations().any(|operation| operation.opcode == "iabs");
        found.guard(guards::IABS_AVAILABLE, !(lacks_iabs && makes_iabs()))?;

        let met = self.preconditions.evaluate(self.index, rule, &found, context.definitions)?;
        found.guard(guards::CONSTANT_CONDITIONS, met.constants)?;
        found.guard(guards::NO_FLUSH, met.denormals)?;
        found.guard(guards::SAME_ROUNDING, met.rounding)?;
        found.missed.is_none_or(|guard| self.ledger.allows(guard, false)).then_some(found)
    }
}

/// Whether the expression is undefined whenever any component of the variable is.
fn is_strict_in(expr: &Expr, variable: usize, components: u8) -> bool {
    let Some(Operation { opcode, operands, .. }) = expr.operation() else {
        return expr.variables().eq([variable]) && expr.components == components;
    };
    operands.iter().enumerate().any(|(index, operand)| {
        let reads_all = operand.swizzle.is_empty()
            && (expr.components == 1 || opcode.inputs[index].components.is_some());
        !opcode.passes_on(index) && reads_all && is_strict_in(operand, variable, components)
    })
}
