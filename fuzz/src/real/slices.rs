//! Parts of a program, as programs.

use foldproof_interp::{Interpreter, LANES, inputs};
use foldproof_ir::case::Case;
use foldproof_ir::program::{Declaration, Exit, Instruction, Operand, Value};
use foldproof_ir::shader::Effect;
use foldproof_ir::{Base, Function};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many slices of one size are tried.
const MAX_SLICES: usize = 128;

/// What it takes to compute one returned scalar, or just to return.
pub fn only_result(function: &Function, result: Option<usize>) -> Function {
    let mut slice = function.clone();
    for block in &mut slice.blocks {
        if let Exit::Return(results) = &mut block.exit {
            let components = |&whole: &Operand| {
                (0..function.operand_type(whole).components)
                    .map(move |index| function.component(whole, index.into()))
            };
            *results = result
                .and_then(|index| results.iter().flat_map(components).nth(index))
                .into_iter()
                .collect();
        }
    }
    while slice.remove_dead_code() && !slice.variables.is_empty() && slice.callees.is_empty() {
        let loads = slice.instructions().filter_map(|step| match step.effect.as_deref()? {
            Effect::Load(place) => Some(place.variable),
            _ => None,
        });
        let loaded: FxHashSet<_> = loads.collect();
        let is_dead = |step: &Instruction| match step.effect.as_deref() {
            Some(Effect::Store(place, _)) => !loaded.contains(&place.variable),
            _ => false,
        };
        slice.blocks.iter_mut().for_each(|block| block.instructions.retain(|step| !is_dead(step)));
    }
    slice
}

/// The connected sets of instructions that lead to a wrong result, from the smallest on.
pub struct Slices<'c> {
    case: &'c Case,
    /// Each value's place in the failing run, and what it was.
    seen: FxHashMap<Value, (usize, Vec<u64>)>,
    instructions: FxHashMap<Value, Instruction>,
    /// Each in the order of the run.
    sets: Vec<Vec<Value>>,
}

impl<'c> Slices<'c> {
    /// The case has only its failing input.
    pub fn new(case: &'c Case, result: Option<usize>, interpreter: &mut Interpreter) -> Slices<'c> {
        let steps = interpreter
            .trace(&case.function, &case.inputs[0])
            .0
            .steps
            .into_iter()
            .enumerate()
            .rev();
        let numbers = |components: Vec<foldproof_ir::literal::Datum>| {
            components.iter().map(|datum| datum.value.unwrap_or(0)).collect_vec()
        };
        let seen: FxHashMap<_, _> = steps
            .filter(|(_, step)| step.body == 0)
            .map(|(place, step)| (step.value, (place, numbers(step.components))))
            .collect();
        let cone =
            result.map_or_else(|| case.function.clone(), |_| only_result(&case.function, result));
        let executed = cone
            .instructions()
            .filter(|step| step.effect.is_none() && seen.contains_key(&step.result));
        // What rests on constants alone is a slice of its own, and a constant to its users.
        let (mut instructions, mut constants) = (FxHashMap::default(), FxHashMap::default());
        for mut step in executed.sorted_by_key(|step| seen[&step.result].0).cloned() {
            step.reads_mut()
                .for_each(|operand| *operand = constants.get(operand).copied().unwrap_or(*operand));
            if let (&[value], true) =
                (&seen[&step.result].1[..], step.reads().all(|operand| operand.value().is_none()))
            {
                constants.insert(
                    Operand::Value(step.result),
                    Operand::Constant { value, bits: cone.ty(step.result).bits },
                );
            }
            instructions.insert(step.result, step);
        }
        Slices { case, seen, instructions, sets: Vec::new() }
    }

    /// Those with one instruction more than at the last call.
    pub fn grow(&mut self) -> Vec<Case> {
        let place = |value: &Value| self.seen[value].0;
        let grown = self.sets.iter().flat_map(|set| {
            let read = set
                .iter()
                .flat_map(|member| self.instructions[member].reads())
                .filter_map(Operand::value);
            let producers =
                read.filter(|value| self.instructions.contains_key(value) && !set.contains(value));
            producers.map(|producer| {
                set.iter().copied().chain([producer]).sorted_by_key(place).collect_vec()
            })
        });
        let singles = self
            .instructions
            .keys()
            .sorted_by_key(|value| place(value))
            .map(|&value| vec![value])
            .filter(|_| self.sets.is_empty());
        let sets = grown.chain(singles).unique().take(MAX_SLICES).collect_vec();
        let cases = sets.iter().map(|set| self.case_of(set)).collect();
        if !sets.is_empty() {
            self.sets = sets;
        }
        cases
    }

    fn case_of(&self, set: &[Value]) -> Case {
        let whole = &self.case.function;
        let mut function =
            Function { features: whole.features, ..Function::new(&whole.name, whole.mode) };
        // A select has only its kind to say that it is of floats.
        let kinds = whole.values.iter().zip(whole.readings());
        function.values = kinds
            .map(|(value, base)| Declaration {
                kind: Some(base).filter(|&base| base == Base::Float),
                ..value.clone()
            })
            .collect();
        function.blocks[0].instructions =
            set.iter().map(|member| self.instructions[member].clone()).collect();
        function.parameters = function
            .operands()
            .filter_map(Operand::value)
            .filter(|value| !set.contains(value))
            .unique()
            .collect();
        function.blocks[0].exit =
            Exit::Return(set.last().copied().map(Operand::Value).into_iter().collect());
        let input = function
            .parameters
            .iter()
            .flat_map(|parameter| self.seen[parameter].1.clone())
            .collect();
        // The same inputs come first for the same slice, so that one fault shows in one way.
        let function = function.renumbered();
        let inputs =
            inputs::for_function(&function, LANES - 1, 0).into_iter().chain([input]).collect();
        Case { chip: self.case.chip.clone(), inputs, ..function.into() }
    }
}
