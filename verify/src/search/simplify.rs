//! Rewrites that keep a term's value on every input.

use super::polynomial::Polynomials;
use foldproof_interp::fold_constant;
use foldproof_ir::Format;
use foldproof_ir::bits::mask;
use foldproof_ir::term::{self, Args, Direction, FloatOp, Prim, Rounding, Term};

pub fn simplify(root: Term) -> Term {
    simplify_where(root, |_| None)
}

/// Simplifies the term with some subterms replaced.
pub fn simplify_where<'g>(
    root: Term<'g>,
    known: impl Fn(Term<'g>) -> Option<Term<'g>>,
) -> Term<'g> {
    let mut polynomials = Polynomials::default();
    term::fold(&[root], |term, args| {
        known(term).unwrap_or_else(|| polynomials.representative(reduce(term.with_args(args))))
    })[0]
}

/// Rewrites at the root until nothing applies. A rewrite reduces the new terms below its own root.
fn reduce(term: Term) -> Term {
    let args = term.args();
    if let Some(value) = fold_constant(term.prim(), term.bits(), &args) {
        return term.like(value);
    }
    let rewritten = through_constant_select(term, &args)
        .or_else(|| logic(term, &args))
        .or_else(|| integer(term, &args))
        .or_else(|| float(term, &args))
        .or_else(|| integer_to_half(term))
        .or_else(|| exact_product(term, &args))
        .or_else(|| before_widening(term, &args));
    rewritten.map_or(term, reduce)
}

/// An operation on constants and one choice between constants is a choice between constants.
fn through_constant_select<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    let choice =
        *args.iter().find(|arg| arg.value().is_none()).filter(|arg| arg.prim() == Prim::Select)?;
    let case = |arm: usize| {
        let args: Args =
            args.iter().map(|&arg| if arg == choice { choice.arg(arm) } else { arg }).collect();
        Some(term.like(fold_constant(term.prim(), term.bits(), &args)?))
    };
    Some(choice.arg(0).select(case(1)?, case(2)?))
}

fn logic<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    let is_bit = term.bits() == 1;
    match (term.prim(), args) {
        (Prim::Xor, &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(a, b)| match a.prim() {
            _ if a == b => Some(a.like(0)),
            Prim::Const(0) => Some(b),
            Prim::Const(ones) if ones == mask(a.bits()) => Some(!b),
            Prim::Not => Some(!reduce(a.arg(0) ^ b)),
            _ => None,
        }),
        (Prim::Eq, &[a, b]) if a.bits() == 1 => Some(!reduce(a ^ b)),
        (Prim::Select, &[pick, a, b]) => match (a.value(), b.value()) {
            _ if pick.prim() == Prim::Not => Some(pick.arg(0).select(b, a)),
            _ if a.prim() == Prim::Select && a.arg(0) == pick => Some(pick.select(a.arg(1), b)),
            _ if b.prim() == Prim::Select && b.arg(0) == pick => Some(pick.select(a, b.arg(2))),
            (Some(bit), _) if is_bit => Some(if bit == 1 { pick | b } else { !pick & b }),
            (_, Some(bit)) if is_bit => Some(if bit == 1 { !pick | a } else { pick & a }),
            _ => None,
        },
        _ => None,
    }
}

fn integer<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    let bits = term.bits();
    let is_extension =
        |a: Term| matches!(a.prim(), Prim::Resize | Prim::SignExtend) && a.arg(0).bits() < a.bits();
    match (term.prim(), args) {
        (Prim::Below | Prim::Less, &[a, b]) if a == b => Some(term.like(0)),
        (Prim::Below, &[_, b]) if b.is(0) => Some(term.like(0)),
        (Prim::Div, &[a, b]) if b.value()?.is_power_of_two() => {
            Some(a >> u64::from(b.value()?.ilog2()))
        }
        (Prim::Rem, &[a, b]) if b.value()?.is_power_of_two() => Some(a & (b.value()? - 1)),
        (Prim::ShiftRight | Prim::ShiftRightSigned, &[a, count]) => {
            (count.value()? % u64::from(bits) == 0).then_some(a)
        }
        (Prim::Resize, &[a]) if a.bits() == 1 => Some(a.select(term.like(1), 0)),
        (Prim::SignExtend, &[a]) if a.bits() == 1 => Some(a.select(term.like(!0), 0)),
        (Prim::Resize, &[a])
            if bits < a.bits() && matches!(a.prim(), Prim::Resize | Prim::SignExtend) =>
        {
            Some(term.graph().apply(a.prim(), bits, &[a.arg(0)]))
        }
        (prim @ (Prim::Resize | Prim::SignExtend), &[a])
            if is_extension(a) && (a.prim() == prim || a.prim() == Prim::Resize) =>
        {
            Some(term.graph().apply(a.prim(), bits, &[a.arg(0)]))
        }
        (Prim::Float(FloatOp::FromInt { .. }, _), &[a]) if a.prim() == Prim::And => {
            let low = [8, 16, 32]
                .into_iter()
                .find(|&low| low < a.bits() && a.args().iter().any(|arg| arg.is(mask(low))))?;
            let word = a.args().into_iter().find(|arg| arg.value().is_none())?;
            Some(term.with_args(&[reduce(word.resize(low)).resize(a.bits())]))
        }
        (Prim::Float(FloatOp::FromInt { signed }, rounding), &[a])
            if is_extension(a) && a.arg(0).bits() > 1 =>
        {
            let was_signed = a.prim() == Prim::SignExtend;
            let prim = Prim::Float(FloatOp::FromInt { signed: was_signed }, rounding);
            (signed || !was_signed).then(|| term.graph().apply(prim, bits, &[a.arg(0)]))
        }
        _ => None,
    }
}

fn float_op(term: Term) -> Option<FloatOp> {
    if let Prim::Float(op, _) = term.prim() { Some(op) } else { None }
}

/// The float that a term widens, if that is what it does.
fn widened_from(a: Term) -> Option<Term> {
    (float_op(a) == Some(FloatOp::Convert) && a.arg(0).bits() < a.bits()).then(|| a.arg(0))
}

/// What a float operation that changes nothing gives.
fn quiet(a: Term) -> Term {
    if float_op(a).is_some() { a } else { a.unless(a.is_nan(), a.format().nan()) }
}

fn float<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    use FloatOp::*;
    let a = *args.first()?;
    let product = |factor: Term<'g>| {
        let Prim::Float(_, rounding) = term.prim() else { return None };
        Some(term.graph().apply(Prim::Float(Mul, rounding), term.bits(), &[a, factor]))
    };
    let unnegated = |index: usize| {
        let mut args = Args::from_slice(args);
        args[index] = args[index].arg(0);
        reduce(term.with_args(&args))
    };
    match (term.prim(), float_op(a)) {
        (Prim::Float(Flush, _), Some(Flush | Integral(_) | FromInt { .. })) => Some(a),
        (Prim::Float(Flush, _), Some(Neg | Abs | Min | Max)) => {
            Some(a.with_args(&a.args().iter().map(|arg| reduce(arg.flush())).collect::<Args>()))
        }
        (Prim::Float(Integral(_), _), Some(Integral(_) | FromInt { .. })) => Some(a),
        (Prim::Float(Neg, _), Some(Neg)) => Some(quiet(a.arg(0))),
        (Prim::Float(Abs, _), Some(Neg | Abs)) => Some(a.arg(0).fabs()),
        // A widening takes a negation in instead.
        (Prim::Float(Mul | Div | Convert, _), Some(Neg)) if a.bits() >= term.bits() => {
            Some(unnegated(0).fneg())
        }
        (Prim::Float(Mul | Div, _), _) if float_op(args[1]) == Some(Neg) => {
            Some(unnegated(1).fneg())
        }
        (Prim::Float(Fma, _), Some(Neg)) if float_op(args[1]) == Some(Neg) => {
            Some(term.with_args(&[a.arg(0), args[1].arg(0), args[2]]))
        }
        (Prim::Float(Add, _), _) if a == args[1] => product(a.like(2.0)),
        (Prim::Float(Div, _), _) => {
            let (format, divisor) = (term.format(), args[1].value()?);
            let exponent = format.magnitude(divisor) >> format.fraction_bits();
            let has_exact_reciprocal =
                divisor % format.min_normal() == 0 && (1..=2 * format.bias()).contains(&exponent);
            product(a.like(format.decode(divisor).recip())).filter(|_| has_exact_reciprocal)
        }
        (Prim::ToInt { .. }, Some(Integral(Direction::TowardZero))) => {
            Some(term.with_args(&[a.arg(0)]))
        }
        _ => None,
    }
}

/// An integer that a single cannot hold is far past the largest half. So on the way to a half, it
/// does not matter how the wider formats round.
fn integer_to_half(term: Term) -> Option<Term> {
    let (Prim::Float(FloatOp::Convert, rounding), 16) = (term.prim(), term.bits()) else {
        return None;
    };
    let mut wide = term.arg(0);
    while wide.bits() > 16 {
        match float_op(wide)? {
            FloatOp::Convert | FloatOp::Flush => wide = wide.arg(0),
            op @ FloatOp::FromInt { .. } => {
                return Some(term.graph().apply(Prim::Float(op, rounding), 16, &[wide.arg(0)]));
            }
            _ => break,
        }
    }
    None
}

/// The product of two widened floats is exact, and is zero or normal: each format has more than
/// twice the precision and the exponents of the one before. A constant that the one before holds
/// counts as widened.
fn exact_product<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    let are_widened = |factors: &[Term]| {
        let is_widened = |a: &Term| match (a.value(), Format::of(a.bits() / 2)) {
            (Some(value), Some(narrow)) => {
                let number = a.format().decode(value);
                narrow.decode(narrow.encode(number)) == number
            }
            _ => widened_from(*a).is_some(),
        };
        factors.iter().all(is_widened)
    };
    match (term.prim(), args) {
        (Prim::Float(FloatOp::Fma, rounding), &[a, b, c]) if are_widened(&[a, b]) => {
            Some(reduce(a.fmul(b)).fadd(c).rounded(rounding))
        }
        (Prim::Float(FloatOp::Mul, Rounding::TowardZero), &[a, b]) if are_widened(args) => {
            Some(a.fmul(b))
        }
        (Prim::Float(FloatOp::Flush, _), &[product]) if float_op(product) == Some(FloatOp::Mul) => {
            are_widened(&product.args()).then_some(product)
        }
        _ => None,
    }
}

/// Widening is exact, so what does not round can be done before it.
fn before_widening<'g>(term: Term<'g>, args: &[Term<'g>]) -> Option<Term<'g>> {
    let format = args
        .iter()
        .filter_map(|&arg| widened_from(arg))
        .max_by_key(|arg| arg.bits())
        .filter(|_| term.prim().reads_floats())?
        .format();
    let narrowed = args.iter().map(|&arg| match widened_from(arg) {
        Some(inner) => Some(reduce(inner.convert(format.bits(), Rounding::NearestEven))),
        None => {
            let number = arg.format().decode(arg.value()?);
            let (nearest, is_bound) =
                (format.encode(number), term.prim() == Prim::FloatLess && arg == args[1]);
            let constant = match format.decode(nearest) {
                exact if exact == number => nearest,
                // Only finite numbers are below a bound that overflows, and only -inf below its
                // negation.
                f64::INFINITY if is_bound => nearest,
                f64::NEG_INFINITY if is_bound => nearest - 1,
                _ => return None,
            };
            Some(term.graph().constant(constant, format.bits()))
        }
    });
    let args = narrowed.collect::<Option<Args>>()?;
    let a = args[0];
    match term.prim() {
        Prim::Float(FloatOp::Flush, _) => Some(term.arg(0)),
        Prim::Float(FloatOp::Convert, _) if a.bits() == term.bits() => Some(quiet(a)),
        Prim::Float(FloatOp::Convert, rounding) => Some(a.convert(term.bits(), rounding)),
        Prim::Float(
            op @ (FloatOp::Neg | FloatOp::Abs | FloatOp::Min | FloatOp::Max | FloatOp::Integral(_)),
            _,
        ) => Some(reduce(a.float(op, &args[1..])).convert(term.bits(), Rounding::NearestEven)),
        Prim::Float(..) => None,
        _ => Some(term.with_args(&args)),
    }
}
