//! The encoding over the reals: floats are real numbers, and nothing rounds, overflows or flushes.
//!
//! Integers are whole numbers that wrap as usual. A term that is read both as a float and as an
//! integer has no meaning here, and neither has an infinite or NaN constant.

use super::Script;
use super::axioms::Axioms;
use super::writer::Writer;
use foldproof_ir::Format;
use foldproof_ir::term::{Direction, FloatOp, Prim, Term};
use rustc_hash::FxHashMap;

/// Fails with the name of something that the reals lack.
pub fn over_reals(formula: Term) -> Result<Script, String> {
    let mut encoder = Encoder::default();
    let root = encoder.name(formula, Sort::Bool)?;
    let has_unknown_functions = encoder.axioms.are_needed();
    encoder.axioms.state(&mut encoder.writer);
    Ok(Script { text: encoder.writer.finish(&root), variables: Vec::new(), has_unknown_functions })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Sort {
    Bool,
    /// The unsigned value of the bits.
    Int,
    Real,
}

fn integer_sort(term: Term) -> Sort {
    if term.bits() == 1 { Sort::Bool } else { Sort::Int }
}

#[derive(Default)]
struct Encoder<'g> {
    writer: Writer,
    axioms: Axioms,
    names: FxHashMap<(Term<'g>, Sort), String>,
}

type Encoded = Result<String, String>;

const BITS_OF_A_FLOAT: &str = "the bits of a float";

impl<'g> Encoder<'g> {
    fn name(&mut self, term: Term<'g>, sort: Sort) -> Encoded {
        if let Some(name) = self.names.get(&(term, sort)) {
            return Ok(name.clone());
        }
        let expression = match (term.prim(), sort) {
            (Prim::Const(value), Sort::Bool) => (value == 1).to_string(),
            (Prim::Const(value), Sort::Int) => value.to_string(),
            (Prim::Const(value), Sort::Real) => {
                self.axioms.note(term.format().decode(value));
                real_constant(value, term.format())?
            }
            (Prim::Var(_), _) => self.variable(term, sort)?,
            (Prim::Select, _) => {
                let condition = self.name(term.arg(0), Sort::Bool)?;
                format!(
                    "(ite {condition} {} {})",
                    self.name(term.arg(1), sort)?,
                    self.name(term.arg(2), sort)?
                )
            }
            (Prim::Float(op, _), Sort::Real) => self.float(term, op)?,
            (Prim::Float(..) | Prim::NanBits(_), _) | (_, Sort::Real) => {
                return Err(BITS_OF_A_FLOAT.into());
            }
            _ => self.integer(term)?,
        };
        let name = self.writer.bind(expression);
        self.names.insert((term, sort), name.clone());
        Ok(name)
    }

    fn variable(&mut self, term: Term<'g>, sort: Sort) -> Encoded {
        if [Sort::Int, Sort::Real].iter().any(|&other| self.names.contains_key(&(term, other))) {
            return Err(BITS_OF_A_FLOAT.into());
        }
        let name = self.writer.helper(&format!("{sort:?}"));
        if sort == Sort::Int {
            self.writer.constrain(&format!("(<= 0 {name}) (< {name} {})", 1u128 << term.bits()));
        }
        Ok(name)
    }

    fn operands(&mut self, term: Term<'g>) -> Result<Vec<String>, String> {
        let sort = |arg| if term.prim().reads_floats() { Sort::Real } else { integer_sort(arg) };
        term.args().into_iter().map(|arg| self.name(arg, sort(arg))).collect()
    }

    fn float(&mut self, term: Term<'g>, op: FloatOp) -> Encoded {
        let args = self.operands(term)?;
        let (a, all) = (&args[0], args.join(" "));
        Ok(match op {
            FloatOp::Add => format!("(+ {all})"),
            FloatOp::Mul => format!("(* {all})"),
            FloatOp::Div => format!("(/ {all})"),
            FloatOp::Fma => format!("(+ (* {a} {}) {})", args[1], args[2]),
            FloatOp::Sqrt => {
                self.axioms.note(2.0);
                let root = self.writer.helper("Real");
                self.writer.constrain(&format!(
                    "(>= {root} 0.0) (or (< {a} 0.0) (= (* {root} {root}) {a}))"
                ));
                root
            }
            FloatOp::Convert | FloatOp::Flush => a.clone(),
            FloatOp::FromInt { signed: false } => format!("(to_real {a})"),
            FloatOp::FromInt { signed: true } => {
                format!("(to_real {})", signed(a, term.arg(0).bits()))
            }
            FloatOp::Neg => format!("(- {a})"),
            FloatOp::Abs => format!("(ite (< {a} 0.0) (- {a}) {a})"),
            FloatOp::Min => format!("(ite (< {all}) {all})"),
            FloatOp::Max => format!("(ite (> {all}) {all})"),
            FloatOp::Integral(direction) => format!("(to_real {})", integral(a, direction)),
            FloatOp::Approximate(function) => self.axioms.apply(function, &args, &mut self.writer),
        })
    }

    fn integer(&mut self, term: Term<'g>) -> Encoded {
        let (prim, bits, from) = (term.prim(), term.bits(), term.arg(0).bits());
        if matches!(prim, Prim::IsNan | Prim::IsInfinite) {
            // The operand must still have a meaning: a NaN constant is not simply "no NaN".
            return self.operands(term).map(|_| "false".into());
        }
        let args = self.operands(term)?;
        let (a, all) = (&args[0], args.join(" "));
        let wrapped = |whole: String| format!("(mod {whole} {})", 1u128 << bits);
        Ok(match prim {
            Prim::Not if bits == 1 => format!("(not {a})"),
            Prim::And if bits == 1 => format!("(and {all})"),
            Prim::Or if bits == 1 => format!("(or {all})"),
            Prim::Xor if bits == 1 => format!("(xor {all})"),
            Prim::Eq | Prim::FloatEq => format!("(= {all})"),
            Prim::Below | Prim::FloatLess => format!("(< {all})"),
            Prim::Less => format!("(< {} {})", signed(a, from), signed(&args[1], from)),
            Prim::Add => wrapped(format!("(+ {all})")),
            Prim::Sub => wrapped(format!("(- {all})")),
            Prim::Resize if bits == 1 => format!("(= (mod {a} 2) 1)"),
            Prim::Resize if from == 1 => format!("(ite {a} 1 0)"),
            Prim::Resize => wrapped(a.clone()),
            Prim::SignExtend if from == 1 => wrapped(format!("(ite {a} (- 1) 0)")),
            Prim::SignExtend => wrapped(signed(a, from)),
            // Every opcode leaves the result undefined where it would saturate.
            Prim::ToInt { .. } => wrapped(integral(a, Direction::TowardZero)),
            _ => return Err("multiplication, division, shifts and logic on integers".into()),
        })
    }
}

fn signed(a: &str, bits: u8) -> String {
    format!("(ite (< {a} {}) {a} (- {a} {}))", 1u128 << (bits - 1), 1u128 << bits)
}

fn integral(a: &str, direction: Direction) -> String {
    let (floor, ceiling) = (format!("(to_int {a})"), format!("(- (to_int (- {a})))"));
    match direction {
        Direction::Down => floor,
        Direction::Up => ceiling,
        Direction::TowardZero => format!("(ite (< {a} 0.0) {ceiling} {floor})"),
        Direction::NearestEven => {
            let up = format!("(to_int (+ {a} 0.5))");
            format!("(ite (is_int (+ {a} 0.5)) (- {up} (mod {up} 2)) {up})")
        }
    }
}

fn real_constant(value: u64, format: Format) -> Encoded {
    let number = format.decode(value);
    if !number.is_finite() {
        return Err("infinity and NaN".into());
    }
    // Every double has a finite decimal expansion, of at most this many places.
    let magnitude = format!("{:.1074}", number.abs());
    let magnitude = format!("{}0", magnitude.trim_end_matches('0'));
    Ok(if number < 0.0 { format!("(- {magnitude})") } else { magnitude })
}
