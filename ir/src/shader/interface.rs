//! What a program takes and gives, as seen from outside.

use super::Variable;
use crate::Function;

impl Function {
    /// The globals whose last contents are results of a run, after the returned values.
    pub fn observed(&self) -> impl Iterator<Item = (usize, &Variable)> {
        let globals = self.globals.iter().enumerate();
        globals.filter(|(_, global)| global.storage.is_interface() && global.storage.is_writable())
    }

    /// What keeps another function from being run and judged in this one's place, if anything.
    pub fn interface_difference(&self, other: &Function) -> Option<String> {
        let parameters = |function: &Function| {
            function.parameters.iter().map(|&p| function.ty(p)).collect::<Vec<_>>()
        };
        let observed = |function: &Function| {
            function
                .observed()
                .map(|(_, global)| global.shape.layout().collect::<Vec<_>>())
                .collect::<Vec<_>>()
        };
        let mut names =
            self.observed().zip(other.observed()).map(|((_, a), (_, b))| (&a.name, &b.name));
        let is_elsewhere = |name: &Option<_>| {
            name.is_some() && other.observed().any(|(_, global)| global.name == *name)
        };
        if names.any(|(own, others)| own != others && is_elsewhere(own)) {
            return Some("the two functions declare their outputs in another order".into());
        }
        let differences = [
            (parameters(self) != parameters(other), "parameters"),
            (self.result_types() != other.result_types(), "results"),
            (observed(self) != observed(other), "outputs, buffers or shared variables"),
        ];
        let (_, what) = differences.into_iter().find(|(differ, _)| *differ)?;
        Some(format!("the two functions have {what} of other types"))
    }

    /// How many scalars a run gives.
    pub fn output_count(&self) -> usize {
        let returned = self.result_types().into_iter().map(|ty| usize::from(ty.components));
        returned.chain(self.observed().map(|(_, global)| global.shape.scalars())).sum()
    }
}
