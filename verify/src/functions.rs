//! Treats primitives as unknown functions, without leaving the term language.
//!
//! Each application becomes a fresh variable, unless its operands equal those of an earlier one.
//! Any assignment to the variables is thus a consistent function, and any function has an
//! assignment.

use foldproof_ir::term::{self, Args, Prim, Term};

struct Application<'g> {
    prim: Prim,
    args: Args<'g>,
    variable: Term<'g>,
    result: Term<'g>,
}

/// The applications replaced so far. Terms replaced through one table share their functions.
#[derive(Default)]
pub struct Functions<'g> {
    applications: Vec<Application<'g>>,
}

impl<'g> Functions<'g> {
    /// Replaces the applications that `is_unknown` picks.
    pub fn replace(
        &mut self,
        roots: &[Term<'g>],
        is_unknown: impl Fn(Term) -> bool,
    ) -> Vec<Term<'g>> {
        term::fold(roots, |term, args| {
            if is_unknown(term) { self.apply(term, args) } else { term.with_args(args) }
        })
    }

    /// Makes the bits of computed NaNs inputs like any other.
    pub fn free_nan_bits(&mut self, roots: &[Term<'g>]) -> Vec<Term<'g>> {
        self.replace(roots, |term| matches!(term.prim(), Prim::NanBits(_)))
    }

    fn apply(&mut self, term: Term<'g>, args: &[Term<'g>]) -> Term<'g> {
        let (graph, prim) = (term.graph(), term.prim());
        let same_function = self.applications.iter().filter(|earlier| {
            (earlier.prim, earlier.variable.bits(), earlier.args[0].bits())
                == (prim, term.bits(), args[0].bits())
        });
        if let Some(earlier) = same_function.clone().find(|earlier| *earlier.args == *args) {
            return earlier.result;
        }
        let equal = |a: &[Term<'g>]| graph.all(a.iter().zip(args).map(|(&a, &b)| a.equals(b)));
        let variable = graph.variable(term.bits());
        let mut result = same_function.rev().fold(variable, |later, earlier| {
            let mut same_operands = equal(&earlier.args);
            if prim.is_commutative() {
                let mut swapped = earlier.args.clone();
                swapped.swap(0, 1);
                same_operands = same_operands | equal(&swapped);
            }
            later.unless(same_operands, earlier.variable)
        });
        if let Prim::NanBits(_) = prim {
            let format = result.format();
            let has_no_payload = (result & (format.min_normal() - 1)).equals(0);
            result = (result | format.infinity()).unless(has_no_payload, result | format.nan());
        }
        self.applications.push(Application { prim, args: args.into(), variable, result });
        result
    }
}
