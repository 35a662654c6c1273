//! Values for variables.

use foldproof_ir::term::Term;
use std::collections::BTreeMap;

/// A variable that is left out is zero.
#[derive(Clone, Default)]
pub struct Model<'g>(BTreeMap<Term<'g>, u64>);

impl<'g> Model<'g> {
    pub fn get(&self, variable: Term<'g>) -> u64 {
        self.0.get(&variable).copied().unwrap_or(0)
    }

    /// A variable's value as a term.
    pub fn constant(&self, variable: Term<'g>) -> Term<'g> {
        variable.like(self.get(variable))
    }

    /// The term with the variables that have values here replaced by them.
    pub fn apply(&self, term: Term<'g>) -> Term<'g> {
        term.substitute(|term| Some(term.like(*self.0.get(&term)?)))
    }

    /// Where both have a value, the other's counts.
    pub fn with(mut self, other: Model<'g>) -> Model<'g> {
        self.0.extend(other.0);
        self
    }

    pub fn evaluate(&self, terms: &[Term<'g>]) -> Vec<u64> {
        foldproof_interp::evaluate(
            terms,
            self.0.iter().map(|(&variable, &value)| (variable, value)),
        )
    }

    pub fn satisfies(&self, formula: Term<'g>) -> bool {
        self.evaluate(&[formula]) == [1]
    }
}

impl<'g> FromIterator<(Term<'g>, u64)> for Model<'g> {
    fn from_iter<I: IntoIterator<Item = (Term<'g>, u64)>>(values: I) -> Self {
        Model(values.into_iter().collect())
    }
}
