//! The runs of two programs on one input, as a counterexample.

use super::counterexample::{Counterexample, Listings, Step, hex};
use super::labels::{definitions, results_label};
use foldproof_interp::{Evidence, Traced};
use foldproof_ir::literal::Datum;
use foldproof_ir::program::{Exit, Names, Operand, Value};
use foldproof_ir::{Base, Function};
use itertools::Itertools;
use std::collections::{HashMap, HashSet, VecDeque};

/// For the values that can be paired, by body and id: the names of the function and of the value.
type Keys = HashMap<(usize, Value), (String, String)>;

impl Counterexample {
    /// A program before and after a pass, which keeps the ids of its values.
    pub fn of_pass(runs: &[Evidence; 2]) -> Counterexample {
        let mut keys = runs.each_ref().map(|run| names(&run.function));
        for ((_, value), (_, name)) in keys.iter_mut().flatten() {
            *name = value.0.to_string();
        }
        paired(runs, &keys)
    }

    /// Two programs that were read separately, so that only their names relate their values.
    /// Numbers count as names only if both return the same ones, as after no renumbering.
    pub fn of_programs(runs: &[Evidence; 2]) -> Counterexample {
        let keeps_numbers = returns(&runs[0].function) == returns(&runs[1].function);
        let keys = runs.each_ref().map(|Evidence { function, .. }| {
            // A store or a call has no name in the text.
            let writes = function.bodies().flat_map(|body| {
                let writes = body.function.instructions().filter(|step| step.writes());
                writes.map(move |instruction| (body.index, instruction.result))
            });
            let (writes, mut keys): (HashSet<_>, _) = (writes.collect(), names(function));
            keys.retain(|id, (_, name)| {
                let is_number = name.trim_matches(['%', '_']).parse::<u64>().is_ok();
                !writes.contains(id) && (keeps_numbers || !is_number)
            });
            keys
        });
        paired(runs, &keys)
    }
}

fn names(function: &Function) -> Keys {
    let keys = function.bodies().flat_map(|body| {
        let names = Names::within(body);
        (0..body.function.values.len() as u32).map(Value).map(move |value| {
            let name = names.operand(Operand::Value(value), Base::Int);
            ((body.index, value), (body.function.name.clone(), name))
        })
    });
    keys.collect()
}

fn returns(function: &Function) -> Vec<String> {
    let (names, exits) = (Names::of(function), function.blocks.iter().map(|block| &block.exit));
    exits.filter(|exit| matches!(exit, Exit::Return(_))).map(|exit| names.exit(exit)).collect()
}

/// Whether the target's value is one that the source's does not allow.
fn differs((source, target): (&Datum, &Datum)) -> bool {
    let is_nan = |datum: &Datum| Datum { base: Base::Float, ..*datum }.decimal() == "nan";
    let is_float = source.base == Base::Float || target.base == Base::Float;
    let both_nan = is_float && is_nan(source) && is_nan(target);
    source.value.is_some() && source.value != target.value && !both_nan
}

/// A run's steps and its result. The target shares the source's inputs, so it leaves them out.
fn steps(run: &Evidence, side: &str) -> Vec<Step> {
    let (definitions, inputs) = (definitions(&run.function), run.function.parameters.len());
    let computed = run.steps.iter().enumerate().skip(if side == "target" { inputs } else { 0 });
    let computed = computed.map(|(index, Traced { body, value, components, .. })| {
        let side = if index < inputs { "input" } else { side };
        Step::new(side, &definitions[&(*body, *value)], components)
    });
    let result = match &run.outcome {
        Ok(results) => Step::new(side, results_label(&run.function), results),
        Err(reason) => Step::new(side, *reason, &[]),
    };
    computed.chain([result]).collect()
}

/// Pairs the nth time that the target computes a value with the nth time that the source does.
fn paired(runs @ [source, target]: &[Evidence; 2], keys: &[Keys; 2]) -> Counterexample {
    let (inputs, mut waiting) =
        (source.function.parameters.len(), HashMap::<_, VecDeque<_>>::new());
    for (index, step) in source.steps.iter().enumerate().skip(inputs) {
        if let Some(key) = keys[0].get(&(step.body, step.value)) {
            waiting.entry(key).or_default().push_back(index);
        }
    }
    let sizes = |step: &Traced| step.components.iter().map(|datum| datum.bits).collect_vec();
    let (mut after, mut first) = (steps(target, "target"), None);
    for (index, step) in target.steps.iter().skip(target.function.parameters.len()).enumerate() {
        let queue = keys[1].get(&(step.body, step.value)).and_then(|key| waiting.get_mut(key));
        let counterpart = queue.and_then(VecDeque::pop_front);
        let Some(other) = counterpart.filter(|&other| sizes(&source.steps[other]) == sizes(step))
        else {
            continue;
        };
        after[index].counterpart = Some(other);
        if source.steps[other].components.iter().zip(&step.components).any(differs) {
            first.get_or_insert(index);
        }
    }
    let last = after.len() - 1;
    after[last].counterpart = Some(source.steps.len());
    after[first.unwrap_or(last)].first_difference = true;

    let names = Names::of(&source.function);
    let inputs = source.steps.iter().take(inputs).map(|step| {
        let name = names.operand(Operand::Value(step.value), Base::Int);
        (name.trim_start_matches('%').into(), hex(&step.components).into())
    });
    let outcome = |run: &Evidence| run.outcome.as_deref().map_or_else(|&why| why.into(), hex);
    Counterexample {
        inputs: inputs.collect(),
        mode: source.function.mode.to_string(),
        source: outcome(source),
        target: outcome(target),
        steps: steps(source, "source").into_iter().chain(after).collect(),
        notes: Vec::new(),
        listings: Some(Listings::of(runs.each_ref().map(|run| &run.function))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use foldproof_interp::Interpreter;
    use foldproof_ir::syntax;

    fn first_difference(bodies: [&str; 2]) -> [String; 2] {
        let runs = bodies.map(|body| {
            let text = format!("function f(%a:8) {{ {body} }}");
            let function = syntax::parse_cases(&text).unwrap().remove(0).function;
            let (trace, run) = Interpreter::default().trace(&function, &[5]);
            trace.evidence(&run)
        });
        let found = Counterexample::of_programs(&runs);
        found.difference().unwrap().map(|step| step.expression.clone())
    }

    #[test]
    fn values_are_paired_by_name_and_not_by_position() {
        let before = "%b:8 = ineg %a  %c:8 = iadd %a, 1  %d:8 = ixor %b, %c  return %d";
        let after = "%c:8 = iadd %a, 2  %b:8 = ineg %a  %d:8 = ixor %b, %c  return %d";
        assert_eq!(first_difference([before, after]), ["%c:8 = iadd %a, 1", "%c:8 = iadd %a, 2"]);
    }

    #[test]
    fn numbers_pair_values_only_if_they_were_kept() {
        let before = "%1:8 = mov %a  %2:8 = ineg %1  %3:8 = iadd %2, 1  return %3";
        let kept = "%2:8 = ineg %a  %3:8 = iadd %2, 2  return %3";
        let renumbered = "%1:8 = ineg %a  %2:8 = iadd %1, 2  return %2";
        assert_eq!(first_difference([before, kept]), ["%3:8 = iadd %2, 1", "%3:8 = iadd %2, 2"]);
        assert_eq!(first_difference([before, renumbered]), ["return", "return"]);
    }
}
