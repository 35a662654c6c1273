//! What the interpreter says of the best case, and of a candidate, before the predicate is asked.

use foldproof_interp::{Interpreter, LANES, Lanes, Mask};
use foldproof_ir::case::Case;
use foldproof_ir::program::Value;
use rustc_hash::FxHashMap;

/// A candidate that has lost a loop's exit would run for the interpreter's full count. So it gets
/// only the least of these that suffices for the original.
const ITERATION_LIMITS: [u32; 2] = [128, 1024];

/// How a case runs on the worst of its inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    DoesNotReturn,
    ReturnsUndefined,
    Defined,
}

/// A value, and the body that defines it.
pub type Defined = (usize, Value);

/// What a value was the first time and the last; `None` for an undefined component.
type Ends = [Vec<Option<u64>>; 2];

pub struct Runs {
    interpreter: Interpreter,
    health: Health,
    /// On the first input, once something asks.
    seen: Option<FxHashMap<Defined, Ends>>,
}

impl Runs {
    pub fn of(case: &Case) -> Runs {
        let mut interpreter = Interpreter::default();
        let (original, full) = (health(&mut interpreter, case), interpreter.iterations);
        let enough = ITERATION_LIMITS.into_iter().find(|&limit| {
            interpreter.iterations = limit;
            health(&mut interpreter, case) == original
        });
        interpreter.iterations = enough.unwrap_or(full);
        Runs { interpreter, health: original, seen: None }
    }

    /// A well-formed candidate's health, unless that is worse than the best case's.
    pub fn admit(&mut self, candidate: &Case) -> Option<Health> {
        Some(health(&mut self.interpreter, candidate)).filter(|&health| health >= self.health)
    }

    /// Notes that there is a new best case.
    pub fn adopt(&mut self, health: Health) {
        (self.health, self.seen) = (health, None);
    }

    /// `None` if the first input does not reach the value.
    pub fn ends(&mut self, best: &Case, value: Defined) -> Option<&Ends> {
        let seen = self.seen.get_or_insert_with(|| {
            let traces =
                best.inputs.first().map(|input| self.interpreter.trace(&best.function, input));
            let mut seen = FxHashMap::<_, Ends>::default();
            for step in traces.into_iter().flat_map(|(trace, _)| trace.steps) {
                let now: Vec<_> = step.components.iter().map(|datum| datum.value).collect();
                let ends = seen.entry((step.body, step.value));
                ends.or_insert_with(|| [now.clone(), Vec::new()])[1].clone_from(&now);
            }
            seen
        });
        seen.get(&value)
    }

    /// The same, with zeros for what is undefined or not reached.
    pub fn numbers(&mut self, best: &Case, defined @ (body, value): Defined) -> [Vec<u64>; 2] {
        let width = best.function.body(body).function.ty(value).components.into();
        let ends = self.ends(best, defined);
        [0, 1].map(|end| {
            (0..width).map(|index| ends.and_then(|ends| ends[end][index]).unwrap_or(0)).collect()
        })
    }
}

fn health(interpreter: &mut Interpreter, case: &Case) -> Health {
    let of_block = |inputs: &[Vec<u64>]| {
        let run = interpreter.run(&case.function, &Lanes::block(inputs), Mask::MAX, None);
        match run.returned {
            Mask::MAX if run.outputs.iter().all(|(output, _)| output.undefined == 0) => {
                Health::Defined
            }
            Mask::MAX => Health::ReturnsUndefined,
            _ => Health::DoesNotReturn,
        }
    };
    case.inputs.chunks(LANES).map(of_block).min().unwrap_or(Health::Defined)
}
