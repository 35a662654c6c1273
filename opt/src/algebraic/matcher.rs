//! Matches a rule's source against an instruction, and establishes the rule's conditions.

use super::facts::{self, Facts};
use crate::definitions::Definitions;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::condition::Meaning;
use foldproof_ir::program::{BlockId, Instruction, Operand, Value};
use foldproof_ir::rule::{Expr, Instance, Kind, Operation, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Base, Controls, Function, Licences, Rule};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::cell::OnceCell;

#[derive(Clone)]
pub struct Match {
    /// One for each of the rule's sizes; 0 while it is open.
    pub sizes: SmallVec<[u8; 8]>,
    pub bindings: SmallVec<[Option<Operand>; 4]>,
    /// The matched instructions other than the root.
    pub interior: SmallVec<[Value; 4]>,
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

/// What is known about the function being swept.
pub struct Context<'f> {
    pub definitions: Definitions<'f>,
    uses: Vec<u32>,
    facts: OnceCell<Vec<Facts>>,
}

impl<'f> Context<'f> {
    pub fn new(function: &'f Function) -> Self {
        Context {
            definitions: Definitions::of(function),
            uses: function.use_counts(),
            facts: OnceCell::new(),
        }
    }

    fn facts(&self, operand: Operand) -> Facts {
        Facts::of(operand, self.facts.get_or_init(|| facts::analyse(self.definitions.function)))
    }

    /// `index` identifies the rule to `preconditions`.
    pub fn find(
        &self,
        index: usize,
        rule: &Rule,
        root: &Instruction,
        preconditions: &mut Preconditions,
    ) -> Option<Match> {
        let (block, _) = self.definitions.get(root.result)?;
        let width = self.definitions.function.ty(root.result).components;
        let goal = Goal {
            expr: &rule.source,
            operand: Operand::Value(root.result),
            width,
            base: Base::Uint,
        };
        let (sizes, bindings) =
            (smallvec![0; rule.sizes.len()], smallvec![None; rule.variables.len()]);
        let mut search =
            Search { context: self, index, rule, root: root.result, block, preconditions };
        (width == rule.width).then(|| {
            search.solve(smallvec![goal], Match { sizes, bindings, interior: smallvec![] })
        })?
    }
}

struct Search<'s, 'f> {
    context: &'s Context<'f>,
    index: usize,
    rule: &'s Rule,
    root: Value,
    block: BlockId,
    preconditions: &'s mut Preconditions,
}

impl<'s> Search<'s, '_> {
    fn solve(&mut self, mut goals: Goals<'s>, mut found: Match) -> Option<Match> {
        while let Some(goal) = goals.pop() {
            let bits = self.context.definitions.function.operand_type(goal.operand).bits;
            let size = &mut found.sizes[goal.expr.size];
            require(self.rule.sizes[goal.expr.size].contains(bits) && [0, bits].contains(size))?;
            *size = bits;
            require(
                goal.base != Base::Bool || bits == 1 || self.context.facts(goal.operand).is_boolean,
            )?;

            match &goal.expr.kind {
                Kind::Literal(literal) => {
                    let constant =
                        |component| self.context.definitions.constant(goal.operand, component);
                    require(
                        (0..goal.width.into())
                            .all(|i| constant(i).is_some_and(|value| literal.matches(value, bits))),
                    )?;
                }
                Kind::Variable { index, .. } => {
                    let operand = self.bind(goal, *index)?;
                    require(*found.bindings[*index].get_or_insert(operand) == operand)?;
                }
                Kind::Operation(operation) => {
                    let instruction = self.instruction(goal, operation)?;
                    found
                        .interior
                        .extend((instruction.result != self.root).then_some(instruction.result));
                    let first = goals.len();
                    let operands = operation
                        .operands
                        .iter()
                        .zip(&instruction.operands)
                        .zip(&instruction.opcode.inputs);
                    goals.extend(operands.map(|((expr, &operand), slot)| Goal {
                        expr,
                        operand,
                        width: slot.components.unwrap_or(goal.expr.components),
                        base: slot.base,
                    }));
                    if instruction.opcode.commutative {
                        if let Some(found) = self.solve(goals.clone(), found.clone()) {
                            return Some(found);
                        }
                        (goals[first].operand, goals[first + 1].operand) =
                            (goals[first + 1].operand, goals[first].operand);
                    }
                }
            }
        }
        self.finish(found)
    }

    fn instruction(&self, goal: Goal, operation: &Operation) -> Option<&'s Instruction> {
        let Goal { expr, operand, width, .. } = goal;
        let (_, instruction) = self.context.definitions.get(operand.value()?)?;
        let opcode = instruction.opcode;
        require(opcode == operation.opcode || opcode.family == Some(operation.opcode))?;
        require(instruction.licences.contains(operation.licences))?;

        let function = self.context.definitions.function;
        require(function.ty(instruction.result).components == expr.components)?;
        let whole = Operand::Value(instruction.result);
        require((0..width.into()).all(|i| {
            function.component(operand, i) == function.component(whole, expr.component(i))
        }))?;
        let needs_one_use =
            expr.conditions.iter().any(|condition| matches!(condition.meaning, Meaning::UsedOnce));
        require(!needs_one_use || self.context.uses[instruction.result.index()] == 1)?;
        Some(instruction)
    }

    /// What a variable stands for, given one occurrence.
    fn bind(&self, goal: Goal, index: usize) -> Option<Operand> {
        let Goal { expr, operand, width, base } = goal;
        let (variable, definitions) = (&self.rule.variables[index], &self.context.definitions);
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
        let holds = expr.conditions.iter().all(|condition| match condition.meaning {
            Meaning::NotConstant => !is_constant,
            Meaning::Range(range) if !variable.constant => {
                range.contains(self.context.facts(operand).range(base))
            }
            Meaning::Boolean if !variable.constant => self.context.facts(operand).is_boolean,
            // The rest say nothing about values, or are about constants and so are preconditions.
            _ => true,
        });
        holds.then_some(whole)
    }

    fn finish(&mut self, mut found: Match) -> Option<Match> {
        let (rule, context) = (self.rule, self.context);
        for (size, legal) in found.sizes.iter_mut().zip(&rule.sizes).filter(|(size, _)| **size == 0)
        {
            *size = legal.iter().next()?;
        }

        // A proof may pick an inner zero's sign to suit the result, which no other user may see.
        let picks_inner_sign =
            rule.source.operations().skip(1).any(|inner| inner.licences.contains(Licences::NSZ));
        let is_private = |&value: &Value| {
            context.uses[value.index()] == 1
                && context.definitions.get(value).is_some_and(|(block, _)| block == self.block)
        };
        require(!picks_inner_sign || found.interior.iter().all(is_private))?;

        // Proofs take variables to be defined. That is harmless where the source is undefined with them.
        let is_safe = |(index, binding): (usize, &Option<Operand>)| {
            is_strict_in(&rule.source, index, rule.variables[index].components)
                || binding.is_some_and(|operand| context.facts(operand).is_defined)
        };
        require(found.bindings.iter().enumerate().all(is_safe))?;
        require(self.preconditions.hold(self.index, rule, &found, &context.definitions)?)?;
        Some(found)
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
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

/// Evaluates rules' guards and conditions on constants, through the terms that the prover assumes.
#[derive(Default)]
pub struct Preconditions {
    machine: Machine,
    kernels: FxHashMap<(usize, SmallVec<[u8; 8]>, Controls), Kernel>,
}

impl Preconditions {
    /// `None` if a guard reads something that is not a constant.
    fn hold(
        &mut self,
        index: usize,
        rule: &Rule,
        found: &Match,
        definitions: &Definitions,
    ) -> Option<bool> {
        if rule.guards.is_empty() && !rule.variables.iter().any(|variable| variable.constant) {
            return Some(true);
        }
        let controls = definitions.function.mode.controls;
        let kernel =
            self.kernels.entry((index, found.sizes.clone(), controls)).or_insert_with(|| {
                let (graph, instance) =
                    (Graph::default(), Instance { rule, sizes: found.sizes.to_vec() });
                let encoding = instance.encode(&graph, Reading { controls, ..Reading::default() });
                let variables = encoding
                    .inputs
                    .iter()
                    .take(rule.variables.len())
                    .flat_map(|input| input.components.clone());
                Kernel::compile(&variables.collect::<Vec<_>>(), &[encoding.decidable], 1)
            });
        let mut frame = self.machine.start(kernel);
        let components = rule.variables.iter().enumerate();
        let components = components
            .flat_map(|(index, variable)| (0..variable.components.into()).map(move |i| (index, i)));
        for (input, (index, component)) in components.enumerate() {
            let constant = definitions.constant(found.bindings[index]?, component);
            frame.fill(
                input,
                if rule.guard_reads(index) { constant? } else { constant.unwrap_or(0) },
            );
        }
        frame.run();
        Some(frame.first_set(0).is_some())
    }
}
