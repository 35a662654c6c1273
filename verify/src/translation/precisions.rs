//! The target is judged at the sizes that it declares, so it must not invite a lowering that the source
//! forbids.

use foldproof_ir::Function;
use foldproof_ir::shader::{Body, Shape, Storage, Variable};
use rustc_hash::FxHashMap;

/// Whether each number in something may be put at 16 bits.
fn reducible(shape: &Shape, is_reduced: bool) -> Vec<bool> {
    match shape.innermost() {
        Shape::Struct(members) => {
            members.iter().flat_map(|m| reducible(&m.shape, m.precision.is_reduced())).collect()
        }
        leaf => vec![is_reduced && leaf.leaf().is_some_and(|(_, ty)| ty.bits == 32)],
    }
}

/// By the names of its function and itself, each variable that has a declared precision.
fn variables(entry: &Function) -> FxHashMap<(&str, &str), Vec<bool>> {
    let declared = entry.bodies().flat_map(|body @ Body { function, index, .. }| {
        let owner = if index == 0 { "" } else { function.name.as_str() };
        body.declared().filter_map(move |id| {
            let Variable { name, storage, precision, shape, .. } = body.variable(id);
            let name = name
                .as_deref()
                .filter(|_| !matches!(storage, Storage::Temporary | Storage::Constant))?;
            Some(((owner, name), reducible(shape, precision.is_reduced())))
        })
    });
    declared.collect()
}

/// A parameter or a variable that only the target lets be narrowed.
pub fn reduced_only_in_target(source: &Function, target: &Function) -> Option<String> {
    let is_reduced = |function: &Function, index: usize| {
        function.values[function.parameters[index].index()].precision.is_reduced()
    };
    let parameter =
        (0..target.parameters.len()).find(|&i| is_reduced(target, i) && !is_reduced(source, i));
    parameter.map(|index| format!("parameter {}", index + 1)).or_else(|| {
        let before = variables(source);
        let gains = variables(target).into_iter().filter(|(name, after)| {
            let before = before.get(name).into_iter().flatten().chain(std::iter::repeat(&false));
            before.zip(after).any(|(before, after)| after > before)
        });
        gains.map(|((_, name), _)| format!("`${name}`")).min()
    })
}
