//! Reduction for a predicate that judges many cases at little more than the cost of one.

use super::{cost, fingerprint, reduce_until};
use foldproof_ir::case::Case;
use rustc_hash::FxHashSet;

/// A round ends once its candidates weigh this much: a few times what a compiler takes to start.
const ROUND_WEIGHT: usize = 200;
/// What a compiler spends on an empty function, in instructions.
const FUNCTION_WEIGHT: usize = 10;

/// Offers what [`reduce_until`] would try next if every answer were no.
#[derive(Default)]
pub struct Rounds {
    offered: FxHashSet<u64>,
}

impl Rounds {
    /// The smallest come first. There are none once `best` cannot be reduced.
    pub fn candidates(&mut self, best: &Case) -> Vec<Case> {
        let (mut candidates, mut weight) = (Vec::new(), 0);
        reduce_until(best, &mut |case| {
            if self.offered.insert(fingerprint(case)) {
                weight += FUNCTION_WEIGHT + case.function.total_size();
                // Renumbering keeps the fingerprint, so it would never be offered as a last step.
                candidates.push(Case { function: case.function.renumbered(), ..case.clone() });
            }
            (weight < ROUND_WEIGHT).then_some(false)
        });
        candidates.sort_by_cached_key(|case| cost(&case.function));
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::Rounds;
    use foldproof_ir::case::Case;
    use foldproof_ir::syntax;

    #[test]
    fn rounds_end_at_a_minimal_case_with_no_gaps_in_its_numbers() {
        let text = "function f(%a:32) { %b:32 = fabs %a  %c:32 = fmul %b, %b  return %c } input 7";
        let has_product = |case: &Case| case.function.instructions().any(|it| it.opcode == "fmul");
        let (mut best, mut rounds) =
            (syntax::parse_cases(text).unwrap().remove(0), Rounds::default());
        loop {
            let candidates = rounds.candidates(&best);
            if candidates.is_empty() {
                break;
            }
            best = candidates.into_iter().find(has_product).unwrap_or(best);
        }
        assert_eq!(best.function.size(), 1, "{best}");
        assert_eq!(best.function, best.function.renumbered());
    }
}
