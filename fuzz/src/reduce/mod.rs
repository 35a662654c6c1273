//! Shrinks a case while a predicate holds. Every candidate is well-formed, and the result is the
//! same on every run.

mod shader;

use foldproof_interp::Interpreter;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::shader::{Argument, Precision};
use foldproof_ir::{Controls, Function, special};
use foldproof_opt::cleanup;
use itertools::Itertools;

/// `is_interesting` must hold for the case as given.
pub fn reduce(case: &Case, is_interesting: &mut dyn FnMut(&Case) -> bool) -> Case {
    let mut reducer =
        Reducer { best: case.clone(), is_interesting, interpreter: Interpreter::default() };
    reducer.inputs();
    while reducer.control_flow()
        | reducer.outputs()
        | reducer.statements()
        | reducer.instructions()
        | reducer.variables()
    {}
    reducer.settings();
    reducer.declarations();
    reducer.inputs();
    let renumbered = Case { function: reducer.best.function.renumbered(), ..reducer.best.clone() };
    if (reducer.is_interesting)(&renumbered) { renumbered } else { reducer.best }
}

/// The same for a predicate that can give up with `None`, after which it is not asked again.
pub fn reduce_until(case: &Case, is_interesting: &mut dyn FnMut(&Case) -> Option<bool>) -> Case {
    let mut answer = Some(true);
    reduce(case, &mut |case| {
        answer = answer.and_then(|_| is_interesting(case));
        answer == Some(true)
    })
}

struct Reducer<'r> {
    best: Case,
    is_interesting: &'r mut dyn FnMut(&Case) -> bool,
    interpreter: Interpreter,
}

/// What structural steps must lower, so that they come to an end.
fn cost(function: &Function) -> impl Ord + use<> {
    let sum = |count: fn(&Function) -> usize| {
        function.bodies().map(|body| count(body.function)).sum::<usize>()
    };
    let edges =
        sum(|function| function.blocks.iter().map(|block| block.exit.targets().len()).sum());
    let (calls, operands) =
        (sum(|function| function.called().count()), sum(|function| function.operands().count()));
    (
        calls,
        edges,
        sum(Function::size),
        operands,
        shader::bulk(function),
        function.input_layout().count(),
    )
}

impl Reducer<'_> {
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let Function { mode, features, .. } = candidate.function;
        candidate.function.set_environment(mode, features);
        let is_new =
            candidate.function != self.best.function || candidate.inputs != self.best.inputs;
        let is_better =
            is_new && candidate.function.problems().is_empty() && (self.is_interesting)(&candidate);
        if is_better {
            self.best = candidate;
        }
        is_better
    }

    fn restructure(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let bodies = 0..=candidate.function.callees.len();
        bodies.clone().for_each(|body| simplify_flow(candidate.function.body_mut(body)));
        if !candidate.function.problems().is_empty() {
            return false;
        }
        for body in bodies {
            cleanup::remove_dead_code(candidate.function.body_mut(body));
        }
        candidate.function.remove_uncalled(|_| true);
        shader::remove_unused_variables(&mut candidate.function);
        drop_unused_parameters(&mut candidate);
        cost(&candidate.function) < cost(&self.best.function)
            && self.attempt(|case| *case = candidate)
    }

    /// Takes a step in each of the user's functions that is left, and says whether any helped.
    fn in_each_body(&mut self, step: fn(&mut Self, usize) -> bool) -> bool {
        let mut progress = step(self, 0);
        for body in (1..=self.best.function.callees.len()).rev() {
            progress |= self.function(body).is_some_and(shader::is_users) && step(self, body);
        }
        progress
    }

    /// `None` once a step has removed the function.
    fn function(&self, body: usize) -> Option<&Function> {
        self.best.function.bodies().nth(body).map(|body| body.function)
    }

    fn control_flow(&mut self) -> bool {
        self.in_each_body(|reducer, body| {
            let mut progress = false;
            for block in
                (0..reducer.function(body).map_or(0, |function| function.blocks.len())).rev()
            {
                let exit = reducer
                    .function(body)
                    .and_then(|function| function.blocks.get(block))
                    .map(|block| &block.exit);
                let Some(&Exit::Branch(_, targets)) = exit else {
                    continue;
                };
                progress |= targets.into_iter().any(|target| {
                    reducer.restructure(|case| {
                        case.function.body_mut(body).blocks[block].exit = Exit::Jump(target)
                    })
                });
            }
            progress
        })
    }

    /// Returns one value alone: the earliest that still shows the fault.
    fn outputs(&mut self) -> bool {
        let blocks = self.best.function.blocks.iter().enumerate();
        let values: Vec<_> = blocks
            .flat_map(|(id, block)| block.definitions().map(move |value| (id, value)))
            .filter(|&(_, value)| self.best.function.ty(value).components > 0)
            .collect();
        let returns_early = values.into_iter().any(|(block, value)| {
            self.restructure(|case| {
                let block = &mut case.function.blocks[block];
                let position = block.instructions.iter().position(|last| last.result == value);
                block.instructions.truncate(position.map_or(0, |position| position + 1));
                block.exit = Exit::Return(vec![Operand::Value(value)]);
            })
        });
        let mut progress = returns_early;
        for index in (0..self.best.function.result_types().len()).rev() {
            progress |= self.restructure(|case| {
                for block in &mut case.function.blocks {
                    if let Exit::Return(results) = &mut block.exit {
                        results.remove(index);
                    }
                }
            });
        }
        progress
    }

    fn instructions(&mut self) -> bool {
        self.in_each_body(|reducer, body| {
            let blocks = reducer.function(body).into_iter().flat_map(|function| &function.blocks);
            let values: Vec<_> = blocks.flat_map(|block| block.definitions()).collect();
            values.into_iter().rev().filter(|&value| reducer.bypass(body, value)).count() > 0
        })
    }

    /// Replaces a value by a parameter or constant that it was seen to equal, or by one of its
    /// operands, or by a value that is stored somewhere.
    fn bypass(&mut self, body: usize, value: Value) -> bool {
        let is_left = |function: &&Function| {
            function.blocks.iter().any(|block| block.definitions().contains(&value))
        };
        let Some(function) = self
            .function(body)
            .filter(is_left)
            .filter(|function| function.ty(value).components > 0)
        else {
            return false;
        };
        let (ty, kind) = (function.ty(value), function.values[value.index()].kind);
        let instruction = function.instructions().find(|instruction| instruction.result == value);
        let is_load = instruction.is_some_and(|instruction| instruction.effect.is_some());
        let stored = function
            .effects()
            .flat_map(|effect| effect.parts().1)
            .filter_map(Argument::value)
            .filter(|_| is_load);
        let mut substitutes: Vec<_> = instruction
            .into_iter()
            .flat_map(|instruction| instruction.operands.iter().copied())
            .chain(stored)
            .collect();
        substitutes.retain(|&operand| function.operand_type(operand) == ty);

        let seen = self.observed(body, value);
        let constants = seen.iter().map(|seen| Operand::Constant { value: seen[0], bits: ty.bits });
        substitutes.extend(constants.filter(|_| ty.components == 1));
        let precisions = &Precision::ALL[..if kind.is_some() { 2 } else { 1 }];
        let as_parameter = seen.iter().cartesian_product(precisions).filter(|_| body == 0).any(
            |(seen, &precision)| {
                self.restructure(|case| {
                    let parameter = case.function.declare_as(ty, kind);
                    case.function.values[parameter.index()].precision = precision;
                    case.function.parameters.push(parameter);
                    case.inputs.iter_mut().for_each(|input| input.extend(seen));
                    replace(&mut case.function, value, Operand::Value(parameter));
                })
            },
        );
        as_parameter
            || substitutes.into_iter().any(|operand| {
                self.restructure(|case| replace(case.function.body_mut(body), value, operand))
            })
    }

    /// The last and first values that something takes on the first input; zeros if it takes none.
    fn observed(&mut self, body: usize, value: Value) -> Vec<Vec<u64>> {
        let traces = self
            .best
            .inputs
            .first()
            .map(|input| self.interpreter.trace(&self.best.function, input).0.steps);
        let mut steps =
            traces.iter().flatten().filter(|step| (step.body, step.value) == (body, value));
        let ends = [steps.next_back(), steps.next()].into_iter().flatten();
        let seen =
            ends.map(|step| step.components.iter().map(|datum| datum.value.unwrap_or(0)).collect());
        let zeros = vec![0; self.best.function.body(body).function.ty(value).components.into()];
        seen.pad_using(1, |_| zeros.clone()).collect()
    }

    fn settings(&mut self) {
        self.attempt(|case| case.function.mode.unpreserved = Default::default());
        for (control, format) in Controls::each() {
            self.attempt(|case| case.function.mode.controls.set(control, format, false));
        }
        for feature in self.best.function.features {
            self.attempt(|case| case.function.features -= feature);
        }
        for index in 0..self.best.function.instructions().count() {
            let variants = |best: &Case| best.function.instructions().nth(index).map(plainer);
            while variants(&self.best).into_iter().flatten().any(|variant| {
                self.attempt(|case| {
                    case.function
                        .instructions_mut()
                        .nth(index)
                        .into_iter()
                        .for_each(|old| old.clone_from(&variant))
                })
            }) {}
        }
    }

    fn inputs(&mut self) {
        for input in self.best.inputs.clone() {
            if self.best.inputs.len() == 1 || self.attempt(|case| case.inputs = vec![input]) {
                break;
            }
        }
        let readings = self.best.function.readings();
        let layout: Vec<_> = self.best.function.input_layout().enumerate().collect();
        let mut moved = self.best.inputs.len() == 1;
        while std::mem::take(&mut moved) {
            for &(index, (parameter, bits)) in &layout {
                let current = self.best.inputs[0][index];
                let mut simpler = special::values(bits, readings[parameter.index()])
                    .iter()
                    .take_while(|&&value| value != current);
                moved |= simpler.any(|&value| self.attempt(|case| case.inputs[0][index] = value));
            }
        }
    }
}

/// The instruction, less each one of its licences and modifiers in turn.
fn plainer(instruction: &Instruction) -> Vec<Instruction> {
    let mut variants = Vec::new();
    let mut add = |change: &dyn Fn(&mut Instruction)| {
        variants.push(instruction.clone());
        variants.last_mut().into_iter().for_each(change);
    };
    instruction.licences.iter().for_each(|licence| add(&|i| i.licences -= licence));
    instruction.modifiers.encoding.iter().for_each(|flag| add(&|i| i.modifiers.encoding -= flag));
    for (index, source) in instruction.modifiers.sources.into_iter().enumerate() {
        source.iter().for_each(|flag| add(&|i| i.modifiers.sources[index] -= flag));
    }
    add(&|i| i.modifiers.omod = None);
    add(&|i| i.modifiers.clamp = false);
    variants.retain(|variant| variant != instruction);
    variants
}

/// Makes the users of a value read another operand of the same type.
fn replace(function: &mut Function, value: Value, substitute: Operand) {
    let replaced = function.operands().map(|operand| match operand {
        Operand::Value(read) if read == value => substitute,
        Operand::Component(read, index) if read == value => {
            function.component(substitute, index.into())
        }
        other => other,
    });
    let replaced: Vec<_> = replaced.collect();
    function.operands_mut().zip(replaced).for_each(|(operand, replaced)| *operand = replaced);
}

fn drop_unused_parameters(case: &mut Case) {
    let uses = case.function.use_counts();
    for input in &mut case.inputs {
        let mut layout = case.function.input_layout();
        input.retain(|_| layout.next().is_some_and(|(parameter, _)| uses[parameter.index()] > 0));
    }
    case.function.parameters.retain(|parameter| uses[parameter.index()] > 0);
}

/// Removes unreachable blocks, and merges each block that has one way in with the block before it.
fn simplify_flow(function: &mut Function) {
    let flow = Flow::of(function);
    for (block, predecessors) in function.blocks.iter_mut().zip(&flow.predecessors) {
        block
            .phis
            .iter_mut()
            .for_each(|phi| phi.incoming.retain(|(from, _)| predecessors.contains(from)));
    }
    // Where each block's code has gone.
    let mut home: Vec<_> = (0..function.blocks.len()).collect();
    for &id in &flow.order {
        if let &[from] = flow.predecessors[id].as_slice()
            && let Exit::Jump(_) = function.blocks[home[from]].exit
        {
            home[id] = home[from];
            let block = std::mem::take(&mut function.blocks[id]);
            let copies =
                block.phis.iter().map(|phi| Instruction::copy(phi.result, phi.incoming[0].1));
            function.blocks[home[id]].instructions.extend(copies.chain(block.instructions));
            function.blocks[home[id]].exit = block.exit;
        }
    }
    let kept: Vec<_> = flow.order.iter().copied().filter(|&id| home[id] == id).collect();
    let renumber = |id: &mut usize| {
        *id = kept.iter().position(|&block| block == home[*id]).expect("the block is reachable")
    };
    function.blocks = kept.iter().map(|&id| std::mem::take(&mut function.blocks[id])).collect();
    for block in &mut function.blocks {
        block.exit.targets_mut().iter_mut().for_each(renumber);
        block
            .phis
            .iter_mut()
            .flat_map(|phi| &mut phi.incoming)
            .for_each(|(from, _)| renumber(from));
    }
}
