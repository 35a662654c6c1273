//! Shrinks a case while a predicate holds. Every candidate is well-formed, and the result is the
//! same on every run.

use foldproof_interp::Interpreter;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::{Controls, Function, special};
use foldproof_opt::cleanup;

/// `is_interesting` must hold for the case as given.
pub fn reduce(case: &Case, is_interesting: &mut dyn FnMut(&Case) -> bool) -> Case {
    let mut reducer =
        Reducer { best: case.clone(), is_interesting, interpreter: Interpreter::default() };
    while reducer.control_flow() | reducer.outputs() | reducer.instructions() {}
    reducer.settings();
    reducer.inputs();
    let renumbered = Case { function: reducer.best.function.renumbered(), ..reducer.best.clone() };
    if (reducer.is_interesting)(&renumbered) { renumbered } else { reducer.best }
}

struct Reducer<'r> {
    best: Case,
    is_interesting: &'r mut dyn FnMut(&Case) -> bool,
    interpreter: Interpreter,
}

/// What structural steps must lower, so that they come to an end.
fn cost(function: &Function) -> impl Ord + use<> {
    let edges: usize = function.blocks.iter().map(|block| block.exit.targets().len()).sum();
    (edges, function.size(), function.operands().count(), function.input_layout().count())
}

impl Reducer<'_> {
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let is_better =
            candidate.function.problems().is_empty() && (self.is_interesting)(&candidate);
        if is_better {
            self.best = candidate;
        }
        is_better
    }

    fn restructure(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        simplify_flow(&mut candidate.function);
        if !candidate.function.problems().is_empty() {
            return false;
        }
        cleanup::remove_dead_code(&mut candidate.function);
        drop_unused_parameters(&mut candidate);
        cost(&candidate.function) < cost(&self.best.function)
            && self.attempt(|case| *case = candidate)
    }

    fn control_flow(&mut self) -> bool {
        let mut progress = false;
        for block in (0..self.best.function.blocks.len()).rev() {
            let Some(&Exit::Branch(_, targets)) =
                self.best.function.blocks.get(block).map(|block| &block.exit)
            else {
                continue;
            };
            progress |= targets.into_iter().any(|target| {
                self.restructure(|case| case.function.blocks[block].exit = Exit::Jump(target))
            });
        }
        progress
    }

    /// Returns one value alone: the earliest that still shows the fault.
    fn outputs(&mut self) -> bool {
        let blocks = self.best.function.blocks.iter().enumerate();
        let values: Vec<_> = blocks
            .flat_map(|(id, block)| block.definitions().map(move |value| (id, value)))
            .collect();
        let returns_early = values.into_iter().any(|(block, value)| {
            self.restructure(|case| {
                case.function.blocks[block].exit = Exit::Return(vec![Operand::Value(value)])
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

    /// Replaces a value by one of its operands, or by a parameter or constant that it was seen to
    /// equal.
    fn instructions(&mut self) -> bool {
        let mut progress = false;
        let values: Vec<_> =
            self.best.function.blocks.iter().flat_map(|block| block.definitions()).collect();
        for value in values.into_iter().rev() {
            let function = &self.best.function;
            if !function
                .blocks
                .iter()
                .any(|block| block.definitions().any(|defined| defined == value))
            {
                continue;
            }
            let ty = function.ty(value);
            let instruction =
                function.instructions().find(|instruction| instruction.result == value);
            let mut substitutes =
                instruction.map_or(Vec::new(), |instruction| instruction.operands.to_vec());
            substitutes.retain(|&operand| function.operand_type(operand) == ty);

            let seen = self.observed(value);
            let is_scalar = ty.components == 1;
            substitutes.extend(
                seen.iter()
                    .filter(|_| is_scalar)
                    .map(|seen| Operand::Constant { value: seen[0], bits: ty.bits }),
            );
            let as_parameter = seen.iter().any(|seen| {
                self.restructure(|case| {
                    let parameter = case.function.declare(ty);
                    case.function.parameters.push(parameter);
                    case.inputs.iter_mut().for_each(|input| input.extend(seen));
                    replace(&mut case.function, value, Operand::Value(parameter));
                })
            });
            progress |= as_parameter
                || substitutes.into_iter().any(|operand| {
                    self.restructure(|case| replace(&mut case.function, value, operand))
                });
        }
        progress
    }

    /// The last and first values that something takes on the first input.
    fn observed(&mut self, value: Value) -> Vec<Vec<u64>> {
        let Some(input) = self.best.inputs.first() else {
            return Vec::new();
        };
        let (trace, _) = self.interpreter.trace(&self.best.function, input);
        let mut steps = trace.steps.iter().filter(|step| step.0 == value);
        let ends = [steps.next_back(), steps.next()].into_iter().flatten();
        ends.map(|(_, components)| {
            components.iter().map(|datum| datum.value.unwrap_or(0)).collect()
        })
        .collect()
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
