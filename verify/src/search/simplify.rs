//! Rewrites that keep a term's value on every input.

use foldproof_interp::fold_constant;
use foldproof_ir::term::{self, Prim, Term};

pub fn simplify(root: Term) -> Term {
    term::fold(&[root], |term, args| match fold_constant(term.prim(), term.bits(), args) {
        Some(value) => term.like(value),
        None => term.with_args(args),
    })[0]
}
