//! Case splits. Each case implies the formula, and the cases together cover its models.

use super::simplify::simplify_where;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::mask;
use foldproof_ir::term::{self, FloatOp, Prim, Term};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// The formula where `pivot` has this value. The pivot's own test is kept as it is.
fn case<'g>(formula: Term<'g>, pivot: Term<'g>, value: u64) -> Term<'g> {
    let test = if pivot.bits() > 1 {
        pivot.equals(value)
    } else if value == 1 {
        pivot
    } else {
        !pivot
    };
    test & simplify_where(formula, |term| (term == pivot).then(|| pivot.like(value)))
}

/// Whether an operation is slow to bit-blast.
pub fn is_heavy(term: Term) -> bool {
    match term.prim() {
        Prim::Mul | Prim::MulHigh | Prim::Div | Prim::Rem => {
            term.args().iter().all(|arg| arg.value().is_none())
        }
        Prim::Float(op, _) => op.rounds() || matches!(op, FloatOp::Approximate(_)),
        _ => false,
    }
}

/// Whether splitting a formula is likely to pay.
pub fn is_hard(formula: Term) -> bool {
    term::reachable(&[formula])
        .into_iter()
        .any(|term| is_heavy(term) || term.prim() == Prim::LeadingZeros)
}

fn operands_of_heavy<'g>(terms: &[Term<'g>]) -> FxHashSet<Term<'g>> {
    let operands =
        terms.iter().filter(|&&term| is_heavy(term)).flat_map(|term| term.args()).collect_vec();
    term::reachable(&operands).into_iter().collect()
}

/// Splits on the conditions of selects that feed heavy operations, and on 1-bit variables. The two
/// sides of a rule often become the same term in most cases.
pub fn on_conditions(formula: Term) -> Vec<Term> {
    const MAX_PIVOTS: usize = 5;
    let terms = term::reachable(&[formula]);
    let feeds_heavy = operands_of_heavy(&terms);
    let selects = terms.iter().filter(|term| {
        term.prim() == Prim::Select && feeds_heavy.contains(term) && term.bits() > 1
    });
    let variables = terms.iter().copied().filter(|term| term.is_variable() && term.bits() == 1);
    // Users go first, while their operands are still the terms listed here.
    let pivots =
        selects.map(|select| select.arg(0)).chain(variables).unique().sorted().rev().collect_vec();
    if pivots.len() > MAX_PIVOTS {
        return vec![formula];
    }
    pivots.into_iter().fold(vec![formula], |cases, pivot| {
        let cases = cases.into_iter().flat_map(|formula| {
            match term::reachable(&[formula]).contains(&pivot) {
                true => vec![case(formula, pivot, 0), case(formula, pivot, 1)],
                false => vec![formula],
            }
        });
        cases.filter(|case| !case.is(0)).collect()
    })
}

/// A variable that its conditions may confine to a few values.
pub struct Confined<'g> {
    variable: Term<'g>,
    values: Vec<u64>,
    /// Must be unsatisfiable for the values to be all of them.
    pub escapes: Term<'g>,
}

fn conjuncts(formula: Term) -> Vec<Term> {
    let (mut pending, mut found) = (vec![formula], FxHashSet::default());
    while let Some(term) = pending.pop() {
        if found.insert(term) && term.prim() == Prim::And {
            pending.extend(term.args());
        }
    }
    found.into_iter().filter(|term| term.prim() != Prim::And).sorted().collect()
}

/// The sums and differences of up to two powers of two.
fn sparse_values(bits: u8) -> Vec<u64> {
    let powers = || (0..bits).map(|shift| 1u64 << shift).chain([0]);
    let pairs = powers().cartesian_product(powers());
    let values = pairs.flat_map(|(a, b)| [a.wrapping_add(b), a.wrapping_sub(b)]);
    values.map(|value| value & mask(bits)).sorted_unstable().dedup().collect()
}

impl<'g> Confined<'g> {
    /// Looks for a variable whose own conditions admit only sums and differences of two powers of
    /// two: powers, their negations, masks and the like.
    pub fn find(formula: Term<'g>) -> Option<Self> {
        let conditions = conjuncts(formula)
            .into_iter()
            .filter(|&test| !is_hard(test))
            .filter_map(|test| Some((test.variables().into_iter().exactly_one().ok()?, test)));
        let by_variable = conditions.into_group_map().into_iter().sorted();
        by_variable
            .filter(|(variable, _)| variable.bits() > 1)
            .find_map(|(variable, tests)| Confined::by(variable, formula.graph().all(tests)))
    }

    /// `None` if the condition admits most sparse values, or if testing finds another that it admits.
    fn by(variable: Term<'g>, condition: Term<'g>) -> Option<Self> {
        let candidates = sparse_values(variable.bits());
        let kernel = Kernel::compile(&[variable], &[condition], candidates.len());
        let mut machine = Machine::default();
        let mut frame = machine.start(&kernel);
        let mut admitted = vec![0; candidates.len()];
        frame.set(0, &candidates);
        frame.run();
        frame.get(0, &mut admitted);
        let lanes = admitted.into_iter().positions(|is_admitted| is_admitted == 1);
        let values = lanes.map(|lane| candidates[lane]).collect_vec();

        let is_listed = variable.graph().any(values.iter().map(|&value| variable.equals(value)));
        let escapes = condition & !is_listed;
        let is_confined = values.len() < candidates.len() * 2 / 3
            && super::sample::test(escapes, &mut 0).is_none();
        is_confined.then_some(Confined { variable, values, escapes })
    }

    pub fn cases(&self, formula: Term<'g>) -> impl Iterator<Item = Term<'g>> {
        self.values
            .iter()
            .map(move |&value| case(formula, self.variable, value))
            .filter(|case| !case.is(0))
    }
}
