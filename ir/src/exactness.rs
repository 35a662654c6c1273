//! Whether a computation rounds anywhere.

use crate::term::{self, FloatOp, Prim, Rounding, Term};

/// True only if every float operation within the roots gives its exact result. It may miss an exact
/// `fma` whose product alone would round.
pub fn nothing_rounds<'g>(roots: &[Term<'g>]) -> Term<'g> {
    nothing_rounds_after(roots, &[])
}

/// The same, whatever went into some given terms.
pub fn nothing_rounds_after<'g>(roots: &[Term<'g>], given: &[Term<'g>]) -> Term<'g> {
    let given = term::reachable(given);
    let own = term::reachable(roots).into_iter().filter(|term| given.binary_search(term).is_err());
    roots[0].graph().all(own.filter_map(is_exact))
}

fn is_exact(result: Term) -> Option<Term> {
    let Prim::Float(op, _) = result.prim() else {
        return None;
    };
    let (graph, args) = (result.graph(), result.args());
    let a = args[0];
    let exact = match op {
        FloatOp::Add => is_sum(result, a, args[1]),
        FloatOp::Mul => is_product(result, a, args[1]),
        FloatOp::Div => is_product(a, result, args[1]) | args[1].feq(0.0),
        FloatOp::Sqrt => is_product(a, result, result) | a.flt(0.0),
        FloatOp::Fma => {
            is_product(a.fmul(args[1]), a, args[1]) & is_sum(result, a.fmul(args[1]), args[2])
        }
        FloatOp::Convert => result.convert(a.bits(), Rounding::NearestEven).feq(a),
        FloatOp::Flush => result.feq(a),
        FloatOp::FromInt { signed } => {
            let limit = 2f64.powi(i32::from(result.format().fraction_bits()) + 1);
            return Some(result.fabs().flt(limit) | is_same_integer(result, a, signed));
        }
        FloatOp::Approximate(_) => return Some(graph.boolean(false)),
        FloatOp::Neg | FloatOp::Abs | FloatOp::Min | FloatOp::Max | FloatOp::Integral(_) => {
            return None;
        }
    };
    Some(exact | graph.any(args.iter().map(|arg| !arg.is_finite())))
}

fn is_sum<'g>(sum: Term<'g>, a: Term<'g>, b: Term<'g>) -> Term<'g> {
    sum.fsub(a).feq(b) & sum.fsub(b).feq(a)
}

/// A difference that underflows keeps its sign, so it is exactly zero only if it is +0 both ways.
fn is_product<'g>(product: Term<'g>, a: Term<'g>, b: Term<'g>) -> Term<'g> {
    let (product, a, b) = (product.fabs(), a.fabs(), b.fabs());
    a.fma(b, product.fneg()).equals(0) & a.fneg().fma(b, product).equals(0)
}

/// Converting back saturates, which would hide a float that was rounded up past the integers' end.
fn is_same_integer<'g>(float: Term<'g>, integer: Term<'g>, signed: bool) -> Term<'g> {
    let end = 2f64.powi(i32::from(integer.bits()) - i32::from(signed));
    float.is_finite() & float.flt(end) & float.to_int(integer.bits(), signed).equals(integer)
}
