//! The direct encoding: each primitive as its counterpart in SMT-LIB's bit-vector and float
//! theories.
//!
//! One bit is a `Bool`. A wider term is written as a bit-vector, as a float, or both, according to
//! how its users read it.

use super::Script;
use super::writer::Writer;
use foldproof_ir::Format;
use foldproof_ir::bits::{mask, sign_bit};
use foldproof_ir::term::{self, Direction, FloatOp, Prim, Rounding, Term, Transcendental};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Bits,
    Float,
}

/// A term's own view, then the one that is derived from it.
fn views(term: Term) -> [View; 2] {
    match term.prim() {
        Prim::Float(..) => [View::Float, View::Bits],
        _ => [View::Bits, View::Float],
    }
}

pub fn direct(formula: Term) -> Script {
    let terms = term::reachable(&[formula]);
    let mut encoder = Encoder::default();
    for &term in &terms {
        let is_float = match term.prim() {
            Prim::Float(..) => true,
            Prim::Select => encoder.are_floats(&term.args()[1..]),
            _ => false,
        };
        encoder.floats.extend(is_float.then_some(term));
    }

    let mut needed = FxHashSet::from_iter([(formula, View::Bits)]);
    for &term in terms.iter().rev() {
        for view in views(term).into_iter().rev() {
            if needed.contains(&(term, view)) {
                needed.extend(encoder.operands(term, view));
            }
        }
    }
    for &term in &terms {
        for view in views(term) {
            if needed.contains(&(term, view)) {
                let name = encoder.write(term, view);
                encoder.names.insert((term, view), name);
            }
        }
    }
    Script {
        text: encoder.writer.finish(&encoder.names[&(formula, View::Bits)]),
        variables: encoder.variables,
        has_unknown_functions: terms.iter().any(|term| term.prim().is_transcendental()),
    }
}

#[derive(Default)]
struct Encoder<'g> {
    writer: Writer,
    names: FxHashMap<(Term<'g>, View), String>,
    variables: Vec<Term<'g>>,
    /// The results of float operations. Their only NaN is the canonical one, so the float view
    /// loses nothing.
    floats: FxHashSet<Term<'g>>,
}

impl<'g> Encoder<'g> {
    /// What a view of a term is made from.
    fn operands(&self, term: Term<'g>, view: View) -> Vec<(Term<'g>, View)> {
        let args = term.args();
        let all = |view| args.iter().map(|&arg| (arg, view)).collect();
        match (term.prim(), view) {
            (Prim::Select, _) => vec![(args[0], View::Bits), (args[1], view), (args[2], view)],
            (Prim::Float(..), View::Bits) => vec![(term, View::Float)],
            (prim @ Prim::Float(..), _) | (prim, View::Bits) if prim.reads_floats() => {
                all(View::Float)
            }
            (Prim::Eq, View::Bits) if self.are_floats(&args) => all(View::Float),
            (Prim::Float(..), _) | (_, View::Bits) => all(View::Bits),
            (_, View::Float) => vec![(term, View::Bits)],
        }
    }

    /// Whether the terms are such results, or those and constants that could be.
    fn are_floats(&self, terms: &[Term<'g>]) -> bool {
        let could_be = |term: &Term| term.value().is_some_and(|value| !term.format().is_nan(value));
        terms.iter().any(|term| self.floats.contains(term))
            && terms.iter().all(|term| self.floats.contains(term) || could_be(term))
    }

    fn write(&mut self, term: Term<'g>, view: View) -> String {
        let operands = self.operands(term, view);
        let args: Vec<String> =
            operands.iter().map(|operand| self.names[operand].clone()).collect();
        let expression = match (term.prim(), view) {
            (Prim::Select, _) => format!("(ite {})", args.join(" ")),
            (Prim::Float(op, rounding), View::Float) => self.float(term, op, rounding, &args),
            (Prim::Float(..), View::Bits) => return self.bits_of(&args[0], term.format()),
            (_, View::Float) => format!("({} {})", to_fp(term.format()), args[0]),
            (Prim::Const(value), _) => return constant(value, term.bits()),
            (Prim::Var(_), _) => {
                self.variables.push(term);
                return self.writer.declare(
                    format!("v{}", self.variables.len() - 1),
                    "",
                    &sort(term.bits()),
                );
            }
            (Prim::ToInt { signed }, _) => to_int(term, signed, &args[0]),
            _ => integer(term, &args),
        };
        self.writer.bind(expression)
    }

    /// SMT-LIB has no function from floats to bits, only the inverse.
    fn bits_of(&mut self, float: &str, format: Format) -> String {
        let (bits, nan) =
            (self.writer.helper(&sort(format.bits())), constant(format.nan(), format.bits()));
        let decoded = format!("({} {bits})", to_fp(format));
        self.writer
            .constrain(&format!("(ite (fp.isNaN {float}) (= {bits} {nan}) (= {decoded} {float}))"));
        bits
    }

    fn float(&mut self, term: Term, op: FloatOp, rounding: Rounding, args: &[String]) -> String {
        let (format, a, all) = (term.format(), &args[0], args.join(" "));
        let mode = if rounding == Rounding::TowardZero { "RTZ" } else { "RNE" };
        match op {
            FloatOp::Add => format!("(fp.add {mode} {all})"),
            FloatOp::Mul => format!("(fp.mul {mode} {all})"),
            FloatOp::Div => format!("(fp.div {mode} {all})"),
            FloatOp::Fma => format!("(fp.fma {mode} {all})"),
            FloatOp::Sqrt => format!("(fp.sqrt {mode} {a})"),
            FloatOp::Convert | FloatOp::FromInt { signed: true } => {
                format!("({} {mode} {a})", to_fp(format))
            }
            FloatOp::FromInt { signed: false } => {
                format!("((_ to_fp_unsigned {}) {mode} {a})", shape(format))
            }
            FloatOp::Neg => format!("(fp.neg {a})"),
            FloatOp::Abs => format!("(fp.abs {a})"),
            // `fp.min` and `fp.max` leave the order of the zeros open.
            FloatOp::Min | FloatOp::Max => {
                let (order, side) =
                    if op == FloatOp::Min { ("lt", "Negative") } else { ("gt", "Positive") };
                let b = &args[1];
                format!(
                    "(ite (or (fp.isNaN {b}) (fp.{order} {all}) (and (fp.eq {all}) (fp.is{side} {a}))) {all})"
                )
            }
            FloatOp::Flush => {
                let shape = shape(format);
                format!(
                    "(ite (fp.isSubnormal {a}) (ite (fp.isNegative {a}) (_ -zero {shape}) (_ +zero {shape})) {a})"
                )
            }
            FloatOp::Integral(direction) => {
                let mode = match direction {
                    Direction::Down => "RTN",
                    Direction::Up => "RTP",
                    Direction::TowardZero => "RTZ",
                    Direction::NearestEven => "RNE",
                };
                format!("(fp.roundToIntegral {mode} {a})")
            }
            FloatOp::Approximate(function) => {
                let sort = format!("(_ FloatingPoint {})", shape(format));
                let name = format!("{}_{}", function_name(function), format.bits());
                format!(
                    "({} {all})",
                    self.writer.declare(name, &vec![sort.as_str(); args.len()].join(" "), &sort)
                )
            }
        }
    }
}

fn to_int(term: Term, signed: bool, a: &str) -> String {
    let (bits, format) = (term.bits(), term.arg(0).format());
    let end = 2f64.powi(i32::from(bits) - i32::from(signed));
    let (least, start, convert) =
        if signed { (sign_bit(bits), -end, "sbv") } else { (0, 0.0, "ubv") };
    let float =
        |number| format!("({} {})", to_fp(format), constant(format.encode(number), format.bits()));
    let inside = format!("((_ fp.to_{convert} {bits}) RTZ {a})");
    let low = format!("(ite (fp.leq {a} {}) {} {inside})", float(start), constant(least, bits));
    let high = format!("(ite (fp.geq {a} {}) {} {low})", float(end), constant(!least, bits));
    format!("(ite (fp.isNaN {a}) {} {high})", constant(0, bits))
}

fn integer(term: Term, args: &[String]) -> String {
    let (bits, from) = (term.bits(), term.arg(0).bits());
    let (a, all) = (&args[0], args.join(" "));
    let number = |value: u64| constant(value, bits);
    let call = |name: &str| format!("({name} {all})");
    let logic = |name: &str| if bits == 1 { call(name) } else { call(&format!("bv{name}")) };
    let shift =
        |name: &str| format!("({name} {a} (bvand {} {}))", args[1], number(u64::from(bits) - 1));
    let unless_by_zero =
        |name| format!("(ite (= {} {zero}) {zero} {})", args[1], call(name), zero = number(0));
    let bit = |index: u8| format!("((_ extract {index} {index}) {a})");
    match term.prim() {
        Prim::Not => logic("not"),
        Prim::And => logic("and"),
        Prim::Or => logic("or"),
        Prim::Xor => logic("xor"),
        Prim::Add => call("bvadd"),
        Prim::Sub => call("bvsub"),
        Prim::Mul => call("bvmul"),
        Prim::MulHigh => {
            let extend = format!("(_ zero_extend {bits})");
            format!(
                "((_ extract {} {bits}) (bvmul ({extend} {a}) ({extend} {})))",
                2 * bits - 1,
                args[1]
            )
        }
        Prim::Div => unless_by_zero("bvudiv"),
        Prim::Rem => unless_by_zero("bvurem"),
        Prim::ShiftLeft => shift("bvshl"),
        Prim::ShiftRight => shift("bvlshr"),
        Prim::ShiftRightSigned => shift("bvashr"),
        Prim::LeadingZeros => (0..bits).fold(number(bits.into()), |lower, index| {
            format!("(ite (= {} #b1) {} {lower})", bit(index), number((bits - 1 - index).into()))
        }),
        Prim::CountOnes => {
            let ones =
                (0..bits).map(|index| format!("((_ zero_extend {}) {})", bits - 1, bit(index)));
            ones.reduce(|sum, one| format!("(bvadd {sum} {one})")).unwrap_or_default()
        }
        Prim::Eq => call("="),
        Prim::Below => call("bvult"),
        Prim::Less => call("bvslt"),
        Prim::Resize if bits == 1 => format!("(= {} #b1)", bit(0)),
        Prim::Resize if bits < from => format!("((_ extract {} 0) {a})", bits - 1),
        Prim::Resize if from == 1 => format!("(ite {a} {} {})", number(1), number(0)),
        Prim::Resize => format!("((_ zero_extend {}) {a})", bits - from),
        Prim::SignExtend if from == 1 => format!("(ite {a} {} {})", number(!0), number(0)),
        Prim::SignExtend => format!("((_ sign_extend {}) {a})", bits - from),
        Prim::FloatLess => call("fp.lt"),
        Prim::FloatEq => call("fp.eq"),
        Prim::IsNan => call("fp.isNaN"),
        Prim::IsInfinite => call("fp.isInfinite"),
        prim => unreachable!("{prim:?} is encoded elsewhere, or replaced before encoding"),
    }
}

fn sort(bits: u8) -> String {
    if bits == 1 { "Bool".into() } else { format!("(_ BitVec {bits})") }
}

fn constant(value: u64, bits: u8) -> String {
    match bits {
        1 => (value == 1).to_string(),
        _ => format!("#x{:0digits$x}", value & mask(bits), digits = usize::from(bits / 4)),
    }
}

fn shape(format: Format) -> String {
    format!("{} {}", format.exponent_bits(), format.fraction_bits() + 1)
}

fn to_fp(format: Format) -> String {
    format!("(_ to_fp {})", shape(format))
}

/// An SMT-LIB symbol for a transcendental.
fn function_name(function: Transcendental) -> String {
    format!("f{function:?}").replace(['(', ')'], "")
}
