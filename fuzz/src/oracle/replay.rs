//! The REPLAY oracle, for passes that may run parts of a program at 16 bits.
//!
//! Such a pass changes results without bound, so it must say what it narrowed. The [`Permit`]
//! decides whether the language allows that. The source then runs, unmodified, under those choices,
//! and the target must give the same bits. The replay never retypes, splits, clones or inlines, so
//! it cannot share a fault in doing so; and a narrowing that the pass does not report shows as a
//! difference.

use super::compare::{Engines, compare};
use super::permit::Permit;
use super::{Share, Symptom};
use foldproof_interp::{Evidence, LANES, Lanes, Mask, Trace, lanes_of};
use foldproof_ir::Function;
use foldproof_ir::program::Names;
use foldproof_ir::shader::{Choice, Effect, Narrowed, Shape, Storage, Variable, Witness};

/// A complaint, if something that the target's users or callers rely on has another type.
pub fn changed_interface(source: &Function, target: &Function) -> Option<String> {
    fn seen(variables: &[Variable]) -> impl Iterator<Item = (Storage, &Shape)> {
        let outside =
            variables.iter().filter(|v| v.storage.is_interface() || v.storage.is_in_signature());
        outside.map(|variable| (variable.storage, &variable.shape))
    }
    if !seen(&source.globals).eq(seen(&target.globals)) {
        return Some("a variable of the interface has changed".into());
    }
    let differs = |new: &&Function| {
        source
            .callee(&new.name)
            .is_some_and(|old| !seen(&old.function.variables).eq(seen(&new.variables)))
    };
    target
        .callees
        .iter()
        .find(differs)
        .map(|callee| format!("the signature of `{}` has changed", callee.name))
}

/// A description of the first choice that the language does not allow.
pub fn unpermitted(source: &Function, witness: &Witness) -> Option<String> {
    if witness.is_empty() {
        return None;
    }
    let allowed = Permit::of(source).allowed;
    let choice = witness.difference(&allowed).next()?;
    Some(
        describe(source, choice)
            .unwrap_or_else(|| "something that the source does not have".into()),
    )
}

fn describe(source: &Function, Choice { context, narrowed }: &Choice) -> Option<String> {
    let mut body = source.bodies().nth(context.body)?;
    for &call in &context.calls {
        let instruction =
            body.function.instructions().find(|instruction| instruction.result == call)?;
        let Effect::Call { callee, .. } = instruction.effect.as_deref()? else {
            return None;
        };
        body = body.callee(callee);
    }
    let text = match *narrowed {
        Narrowed::Variable(variable) => {
            body.get(variable).map(|_| Names::within(body).declaration(variable))?
        }
        Narrowed::Operation(value) => Names::within(body)
            .instruction(body.function.instructions().find(|i| i.result == value)?),
    };
    Some(format!("`{text}` in `{}`", body.function.name))
}

/// A lane that shows a fault, and both runs in it.
pub fn check(
    [source, target]: [&Function; 2],
    witness: &Witness,
    inputs: &[Lanes],
    Engines { interpreter, evaluator }: &mut Engines,
    share: &mut Share,
) -> Option<(usize, Symptom, [Evidence; 2])> {
    let sides = [(source, witness), (target, &Witness::new())];
    let [expected, found] = sides
        .map(|(function, witness)| interpreter.replay(function, witness, inputs, Mask::MAX, None));
    let (failures, compared) = compare(&expected, &found, evaluator);
    share.outputs += (source.output_count() * LANES) as u64;
    share.compared += compared;

    let (lanes, symptom) = failures.into_iter().next()?;
    let lane = lanes_of(lanes).next()?;
    let evidence = sides.map(|(function, witness)| {
        let mut trace = Trace::new(function, inputs, lane);
        let run = interpreter.replay(
            function,
            witness,
            inputs,
            1 << lane,
            Some(&mut |event| trace.record(&event)),
        );
        trace.evidence(&run)
    });
    Some((lane, symptom, evidence))
}
