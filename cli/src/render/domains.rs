//! One program at full precision and with its mediump parts at 16 bits, side by side.

use super::faults::definitions;
use super::table::Table;
use foldproof_fuzz::Evidence;
use foldproof_interp::Traced;
use foldproof_ir::literal::Datum;
use foldproof_ir::program::{Exit, Operand, Value};
use foldproof_ir::shader::Role;
use foldproof_ir::{Base, Format, Function};
use itertools::{EitherOrBoth, Itertools};
use std::collections::HashSet;

fn shown(components: &[Datum]) -> String {
    components
        .iter()
        .map(|datum| datum.value.map_or_else(|| datum.hex(), |_| datum.decimal()))
        .join(", ")
}

/// What has happened to a value that is more than a rounding.
fn harm(full: &Datum, lowered: &Datum) -> Option<&'static str> {
    let (wide, narrow) = (full.value?, lowered.value);
    let format = Format::of(full.bits).filter(|_| full.base == Base::Float);
    let (Some(format), Some(narrow)) = (format, narrow) else {
        // An integer that merely follows a rounded float is not off by a multiple of 2^16.
        let wraps = narrow.is_none_or(|narrow| narrow != wide && narrow as u16 == wide as u16);
        return wraps.then_some("overflows");
    };
    let (wide, narrow) = (format.decode(wide).abs(), format.decode(narrow).abs());
    let [least, greatest] =
        [Format::F16.min_normal(), Format::F16.infinity() - 1].map(|bits| Format::F16.decode(bits));
    let saturates = narrow == greatest && wide >= 65536.0;
    if wide.is_finite() && (narrow.is_infinite() || saturates) {
        Some("overflows")
    } else {
        (narrow == 0.0 && wide > 0.0 && wide < least).then_some("flushes to zero")
    }
}

fn takes_another_branch(function: &Function, full: &Traced, lowered: &Traced) -> bool {
    let mut exits = function.body(full.body).function.blocks.iter().map(|block| &block.exit);
    let differs = |index: u8| {
        full.components.get(usize::from(index)) != lowered.components.get(usize::from(index))
    };
    exits.any(|exit| match *exit {
        Exit::Branch(Operand::Value(value), _) => value == full.value && differs(0),
        Exit::Branch(Operand::Component(value, index), _) => value == full.value && differs(index),
        _ => false,
    })
}

/// The loads, stores and calls inside built-ins, which would only repeat values.
fn plumbing(function: &Function) -> HashSet<(usize, Value)> {
    let built_ins = function
        .bodies()
        .filter(|body| matches!(body.function.role, Role::Builtin | Role::Intrinsic));
    let effects = built_ins.flat_map(|body| {
        let effects =
            body.function.instructions().filter(|instruction| instruction.effect.is_some());
        effects.map(move |instruction| (body.index, instruction.result))
    });
    effects.collect()
}

/// Both runs are of the same function. Each kind of harm is marked where it first shows.
pub fn side_by_side(full: &Evidence, lowered: &Evidence) -> String {
    let (function, mut table) = (&full.function, Table::default());
    let (definitions, mut seen) = (definitions(function), Vec::new());
    let label = |step: &Traced| &definitions[&(step.body, step.value)];
    table.cells("", "", ["32 bits", "lowered"].map(String::from));
    let plumbing = plumbing(function);
    let [steps, lowered_steps] = [full, lowered].map(|run| {
        run.steps.iter().filter(|step| !plumbing.contains(&(step.body, step.value))).collect_vec()
    });
    let pairs = steps.iter().copied().zip(lowered_steps.iter().copied());
    let shared = pairs.clone().take_while(|(a, b)| (a.body, a.value) == (b.body, b.value)).count();
    for (index, (a, b)) in pairs.take(shared).enumerate() {
        let section = if index < function.parameters.len() { "input" } else { "run" };
        table.cells(section, label(a), [shown(&a.components), shown(&b.components)]);
        let harmed = a.components.iter().zip(&b.components).find_map(|(a, b)| harm(a, b));
        let event =
            harmed.or(takes_another_branch(function, a, b).then_some("takes another branch"));
        if let Some(event) = event.filter(|event| !seen.contains(event)) {
            seen.push(event);
            table.mark(event);
        }
    }
    // From where the paths part, each is shown on its own.
    let rest = steps[shared..].iter().copied().map(EitherOrBoth::Left);
    for step in rest.chain(lowered_steps[shared..].iter().copied().map(EitherOrBoth::Right)) {
        let cells =
            step.clone().map_any(|a| shown(&a.components), |b| shown(&b.components)).or_default();
        table.cells("apart", label(step.into_left()), cells.into());
    }
    let outcomes = [full, lowered]
        .map(|run| run.outcome.as_ref().map_or_else(|&why| why.into(), |results| shown(results)));
    table.cells("result", "return", outcomes);
    format!("  with {}:\n{table}", super::controls(function.mode.controls))
}
