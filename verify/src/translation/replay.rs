//! The interpreter's word on a counterexample.

use super::refutation::Witnessed;
use super::session::Task;
use foldproof_interp::{Event, Evidence, Interpreter, Lanes, Trace};
use rustc_hash::FxHashMap;

/// An input on which the target fails to refine the source.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Laid out as [`foldproof_ir::Function::input_layout`] says.
    pub input: Vec<u64>,
    /// The first result that is wrong; `None` if the target does not return.
    pub result: Option<usize>,
    /// The source's strict run, and the target's run under the choices that go wrong.
    pub runs: [Evidence; 2],
}

/// `None` unless the runs differ. The target makes only choices that the interpreter offers.
pub fn replay(
    interpreter: &mut Interpreter,
    Task { programs: [source, target], spelled, narrowing, input: fixed, .. }: Task,
    Witnessed { input, mut results }: Witnessed,
) -> Option<Mismatch> {
    let count = source.input_layout().count();
    let found = (0..count).map(|index| input.get(&index).copied().unwrap_or(0));
    let input: Vec<_> = fixed.map_or_else(|| found.collect(), <[u64]>::to_vec);
    let (before, expected) = interpreter.trace_replay(source, &narrowing.chosen, &input);

    let inputs: Vec<_> = input.iter().copied().map(Lanes::splat).collect();
    let (mut after, mut fused) = (Trace::new(target, &inputs, 0), FxHashMap::default());
    let mut guide = |event: Event| {
        let Event { body, value, component, .. } = event;
        if let Some(&sum) = spelled.sums.get(&(body, value)) {
            let options: &mut Vec<Lanes> = fused.entry((body, sum, component)).or_default();
            options.extend([*event.result].iter().chain(event.alternatives));
        }
        if value.index() >= target.body(body).function.values.len() {
            return;
        }
        let key = (body, value, component);
        let wanted = results.get_mut(&key).and_then(|executions| executions.pop_front());
        let others = fused.remove(&key).unwrap_or_default();
        let options =
            [*event.result].into_iter().chain(event.alternatives.iter().copied()).chain(others);
        if let Some(chosen) = { options }.find(|option| Some(option.bits[0]) == wanted) {
            *event.result = chosen;
        }
        // The NaN that the interpreter makes is one that the target may make.
        event.result.opaque = 0;
        after.record(&event);
    };
    let found = interpreter.run(&spelled.function, &inputs, 1, Some(&mut guide));

    let result = expected
        .wrong_outputs(&found, &mut interpreter.evaluator)
        .iter()
        .position(|&lanes| lanes != 0);
    let shows = result.is_some() || expected.returned & found.undefined != 0;
    shows.then(|| Mismatch {
        input,
        result,
        runs: [before.evidence(&expected), after.evidence(&found)],
    })
}
