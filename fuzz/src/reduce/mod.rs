//! Shrinks a case while a predicate holds, and knows nothing of passes.
//!
//! Every candidate is well-formed, and runs at least as well as the best so far: where that is
//! defined on its inputs, so is the candidate. The predicate may be slow, so large pieces go first
//! and no candidate is offered twice. The result is the same on every run, and no step of any kind
//! makes it smaller.

mod flow;
mod numbers;
mod outputs;
mod rounds;
mod runs;
mod settings;
mod shader;
mod values;
mod vectors;

pub(crate) use rounds::Rounds;

use foldproof_ir::Function;
use foldproof_ir::case::Case;
use runs::Runs;
use rustc_hash::FxHashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// `is_interesting` must hold for the case as given.
pub fn reduce(case: &Case, is_interesting: &mut dyn FnMut(&Case) -> bool) -> Case {
    reduce_until(case, &mut |case| Some(is_interesting(case)))
}

/// The same for a predicate that can give up with `None`, which yields the best case so far.
pub fn reduce_until(case: &Case, is_interesting: &mut dyn FnMut(&Case) -> Option<bool>) -> Case {
    let mut reducer = Reducer {
        best: case.clone(),
        is_interesting,
        has_given_up: false,
        refused: FxHashSet::default(),
        runs: Runs::of(case),
    };
    reducer.fewer_inputs();
    loop {
        reducer.structure();
        if !(reducer.built_ins() | reducer.details()) {
            break;
        }
    }
    reducer.attempt(|case| case.function = case.function.renumbered());
    reducer.best
}

struct Reducer<'r> {
    best: Case,
    is_interesting: &'r mut dyn FnMut(&Case) -> Option<bool>,
    has_given_up: bool,
    /// The fingerprints of the candidates that were not interesting.
    refused: FxHashSet<u64>,
    /// Of the best case.
    runs: Runs,
}

/// What structural steps must lower, so that they come to an end.
fn cost(function: &Function) -> impl Ord + use<> {
    let sum = |count: fn(&Function) -> usize| {
        function.bodies().map(|body| count(body.function)).sum::<usize>()
    };
    (
        sum(|function| function.called().count()),
        sum(|function| function.blocks.iter().map(|block| block.exit.targets().len()).sum()),
        function.total_size(),
        sum(|function| function.operands().count()),
        shader::bulk(function),
        sum(vectors::components),
    )
}

fn fingerprint(case: &Case) -> u64 {
    let mut hasher = DefaultHasher::new();
    (case.function.renumbered().to_string(), &case.inputs).hash(&mut hasher);
    hasher.finish()
}

impl Reducer<'_> {
    /// Goes back to the steps that remove much whenever they may work again, since the others ask
    /// the predicate once or more for each instruction.
    fn structure(&mut self) {
        loop {
            self.restructure(|_| {});
            self.follow_branches();
            self.fewer_results();
            self.stop_early();
            self.cut_values();
            self.delete_statements();
            let progress = self.bypass_values()
                | self.drop_branches()
                | self.return_one_value()
                | self.inline_calls()
                | self.variables()
                | self.narrow_vectors();
            if !(progress || self.fewer_results() | self.delete_statements()) {
                break;
            }
        }
    }

    /// The steps that leave the structure alone.
    fn details(&mut self) -> bool {
        self.fewer_inputs() | self.settings() | self.declarations() | self.simpler_numbers()
    }

    /// Keeps a change if the result is new, sound and interesting.
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        if self.has_given_up {
            return false;
        }
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let Function { mode, features, .. } = candidate.function;
        candidate.function.set_environment(mode, features);
        let is_new =
            candidate.function != self.best.function || candidate.inputs != self.best.inputs;
        is_new && candidate.function.problems().is_empty() && self.offer(candidate)
    }

    /// Like [`Reducer::attempt`], but removes what the change leaves unused, and demands a smaller
    /// program.
    fn restructure(&mut self, change: impl FnOnce(&mut Case)) -> bool {
        if self.has_given_up {
            return false;
        }
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let bodies = 0..=candidate.function.callees.len();
        bodies.clone().for_each(|body| flow::simplify(candidate.function.body_mut(body)));
        if !candidate.function.problems().is_empty() {
            return false;
        }
        for body in bodies {
            candidate.function.body_mut(body).remove_dead_code();
        }
        candidate.function.remove_uncalled(|_| true);
        shader::remove_unused_variables(&mut candidate.function);
        values::remove_unused_parameters(&mut candidate);
        cost(&candidate.function) < cost(&self.best.function)
            && self.attempt(|case| *case = candidate)
    }

    fn offer(&mut self, candidate: Case) -> bool {
        let fingerprint = fingerprint(&candidate);
        if self.refused.contains(&fingerprint) {
            return false;
        }
        if let Some(health) = self.runs.admit(&candidate) {
            match (self.is_interesting)(&candidate) {
                Some(true) => {
                    self.runs.adopt(health);
                    self.best = candidate;
                    return true;
                }
                Some(false) => {}
                None => self.has_given_up = true,
            }
        }
        self.refused.insert(fingerprint);
        false
    }

    /// Takes a step on all of a list, then on its halves, and so on down to single items. The list
    /// is made afresh after each success.
    fn in_chunks<T>(
        &mut self,
        list: impl Fn(&Case) -> Vec<T>,
        step: impl Fn(&mut Self, &[T]) -> bool,
    ) -> bool {
        let mut items = list(&self.best);
        let (mut size, mut progress) = (items.len(), false);
        while size > 0 {
            let mut start = 0;
            while start < items.len() && !self.has_given_up {
                if step(self, &items[start..items.len().min(start + size)]) {
                    (items, progress) = (list(&self.best), true);
                } else {
                    start += size;
                }
            }
            size = if size == 1 { 0 } else { size.min(items.len()).div_ceil(2) };
        }
        progress
    }

    /// Takes a step on each item of a list, from the last. The list is made afresh after each
    /// success.
    fn on_each<T: Copy>(
        &mut self,
        list: impl Fn(&Case) -> Vec<T>,
        step: impl Fn(&mut Self, T) -> bool,
    ) -> bool {
        let mut items = list(&self.best);
        let (mut left, mut progress) = (items.len(), false);
        while left > 0 && !self.has_given_up {
            left -= 1;
            if step(self, items[left]) {
                (items, progress) = (list(&self.best), true);
                left = left.min(items.len());
            }
        }
        progress
    }
}
