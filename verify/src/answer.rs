//! What a search or a solver can say of a formula.

use crate::model::Model;
use crate::verdict::Doubt;

pub enum Answer<'g> {
    /// Whatever the transcendentals are.
    Unsatisfiable,
    Model(Model<'g>),
    Open(Doubt),
}
