//! What it takes to say what other languages leave open.

use super::float::UNARY;
use super::{Flushing, Meaning, Table};

pub(super) fn define(table: &mut Table) {
    table.declare("either", "uint uint -> uint", Meaning::Either);
    table.declare("freeze", "uint -> uint", Meaning::Freeze);
    table.scalar("undef", "uint -> uint", |[a]| a).undefined_if(|[a]| a.graph().boolean(true));
    table.scalar("fneg_raw", UNARY, |[a]| a.fneg()).flushes(Flushing::Never);
    table.scalar("fabs_raw", UNARY, |[a]| a.fabs()).flushes(Flushing::Never);
}
