//! A `when()` predicate as a guard, with C's types and conversions. Where C leaves an overflow or a
//! long shift undefined, it wraps here, as on common hosts.

use super::c_syntax::C;
use foldproof_ir::bits::Sizes;
use foldproof_ir::rule::Variable;
use foldproof_ir::{Base, Rule};

/// In the order of C's usual conversions: an operation on two types has the later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Type {
    Bool,
    Int,
    Unsigned,
    Int64,
    Uint64,
    Double,
}

impl Type {
    fn bits(self) -> u8 {
        match self {
            Type::Bool => 1,
            Type::Int | Type::Unsigned => 32,
            Type::Int64 | Type::Uint64 | Type::Double => 64,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Type::Int | Type::Int64)
    }
}

/// An expression in `.rules` syntax.
#[derive(Clone)]
struct Value {
    text: String,
    kind: Type,
}

impl Value {
    fn integer(number: u64, kind: Type) -> Value {
        Value { text: format!("{number}:{}", kind.bits()), kind }
    }

    fn apply(opcode: &str, operands: &[&Value], kind: Type) -> Value {
        let operands: Vec<&str> = operands.iter().map(|operand| operand.text.as_str()).collect();
        Value { text: format!("({opcode} {})", operands.join(" ")), kind }
    }

    /// `None` for a float as an integer, which is undefined out of range, and for a long integer as
    /// a float, which rounds.
    fn to(self, kind: Type) -> Option<Value> {
        let sign = if self.kind.is_signed() { "i" } else { "u" };
        let opcode = match (self.kind, kind) {
            (from, to) if from == to => return Some(self),
            (_, Type::Bool) => return binary("!=", self, Value::integer(0, Type::Int)),
            (Type::Double, _) | (Type::Int64 | Type::Uint64, Type::Double) => return None,
            (Type::Bool, Type::Double) => "b2f64".into(),
            (_, Type::Double) => format!("{sign}2f64"),
            (Type::Bool, _) => format!("b2i{}", kind.bits()),
            (from, to) if from.bits() == to.bits() => return Some(Value { kind, ..self }),
            _ => match self.text.strip_suffix(":32") {
                // A literal is never negative, so it widens as it is.
                Some(digits) if digits.parse::<i32>().is_ok() => {
                    return Some(Value { text: format!("{digits}:64"), kind });
                }
                _ => format!("{sign}2{sign}{}", kind.bits()),
            },
        };
        Some(Value::apply(&opcode, &[&self], kind))
    }

    fn promoted(self) -> Option<Value> {
        let kind = self.kind.max(Type::Int);
        self.to(kind)
    }
}

/// The names that a predicate can use.
pub(super) struct Scope<'r> {
    pub rule: &'r Rule,
    pub c_types: &'r [(String, String)],
}

impl Scope<'_> {
    /// The guard that holds where the expression is true, or false if that is `wanted`.
    pub fn guard(&self, expr: &C, wanted: bool) -> Option<String> {
        let test = self.value(expr)?.to(Type::Bool)?;
        Some(if wanted { test.text } else { format!("(inot {})", test.text) })
    }

    /// The guard for `nir_def_num_lsb_zero(...) >= least`. That analysis may count fewer zeros than
    /// there are, so only this way round does its result say anything about the value.
    pub fn trailing_zeros_guard(&self, analysis: &C, least: &C) -> Option<String> {
        let C::Call("nir_def_num_lsb_zero", arguments) = analysis else { return None };
        let [_, C::Call("nir_get_scalar", scalar)] = arguments.as_slice() else { return None };
        let [C::Name(name), C::Name(component)] = scalar.as_slice() else { return None };
        self.variable(name).filter(|variable| variable.components == 1)?;
        if component.strip_prefix(name) != Some("_var->src.swizzle[component]") {
            return None;
        }
        let text = format!("(umin (find_lsb {name}) (bit_size {name}))");
        Some(binary(">=", Value { text, kind: Type::Unsigned }, self.value(least)?)?.text)
    }

    /// The variable whose size a name such as `a->bit_size` is.
    pub fn sized_by(&self, name: &str) -> Option<&Variable> {
        let owner = name.strip_suffix("->bit_size")?;
        self.variable(owner.strip_suffix("_def").unwrap_or(owner))
    }

    /// Whether a name is that of a variable, or reaches into one.
    pub fn is_matched(&self, name: &str) -> bool {
        let owner = name.split(['-', '_', '[']).next().unwrap_or(name);
        owner == "vars" || self.variable(owner).is_some()
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.rule.variables.iter().find(|variable| variable.name == name)
    }

    fn value(&self, expr: &C) -> Option<Value> {
        match expr {
            C::Name(name) => self.name(name),
            C::Number(text) => number(text),
            C::Unary(operator, operand) => unary(operator, self.value(operand)?),
            C::Cast(name, operand) => cast(name, self.value(operand)?),
            C::Binary(operator, sides) => {
                binary(operator, self.value(&sides[0])?, self.value(&sides[1])?)
            }
            C::Choice(parts) => {
                choice(self.value(&parts[0])?, self.value(&parts[1])?, self.value(&parts[2])?)
            }
            C::Call(function, arguments) => match arguments.as_slice() {
                [only] => call(function, self.value(only)?),
                [a, b] if matches!(*function, "MIN2" | "MAX2") => {
                    let (a, b) = (self.value(a)?, self.value(b)?);
                    let order = if *function == "MIN2" { "<" } else { ">" };
                    choice(binary(order, a.clone(), b.clone())?, a, b)
                }
                _ => None,
            },
        }
    }

    fn name(&self, name: &str) -> Option<Value> {
        if let Some(Variable { name, .. }) = self.sized_by(name) {
            return Some(Value { text: format!("(bit_size {name})"), kind: Type::Int });
        }
        let Some(variable) = self.variable(name) else {
            return named_constant(name);
        };
        // Mesa tests every component, and a guard only the first.
        if !variable.constant || variable.components > 1 {
            return None;
        }
        let sizes = self.rule.sizes[variable.size];
        let is_float = sizes.intersection(Sizes::FLOAT) == sizes;
        let written = self.c_types.iter().find(|(owner, _)| owner == name);
        let (text, kind) = match written.map(|(_, c_type)| c_type.as_str()) {
            Some("uint") => (format!("(u2u64 {name})"), Type::Uint64),
            Some("int") => (format!("(i2i64 {name})"), Type::Int64),
            Some("bool") => (format!("(ine {name} 0)"), Type::Bool),
            Some(_) if is_float => (format!("(host_f2f64 {name})"), Type::Double),
            None if variable.base == Base::Float => (format!("(host_f2f64 {name})"), Type::Double),
            None if sizes == Sizes::only(1) => (name.into(), Type::Bool),
            _ => return None,
        };
        Some(Value { text, kind })
    }
}

fn named_constant(name: &str) -> Option<Value> {
    let (number, kind) = match name {
        "true" => (1, Type::Int),
        "false" => (0, Type::Int),
        "UINT8_MAX" => (0xff, Type::Int),
        "UINT16_MAX" => (0xffff, Type::Int),
        "INT16_MAX" => (0x7fff, Type::Int),
        "INT32_MAX" => (0x7fff_ffff, Type::Int),
        "INT32_MIN" => (0x8000_0000, Type::Int),
        "UINT32_MAX" => (0xffff_ffff, Type::Unsigned),
        "INT64_MAX" => (u64::MAX >> 1, Type::Int64),
        "INT64_MIN" => (1 << 63, Type::Int64),
        "UINT64_MAX" => (u64::MAX, Type::Uint64),
        "INFINITY" => return Some(double(f64::INFINITY)),
        _ => return None,
    };
    Some(Value::integer(number, kind))
}

fn double(number: f64) -> Value {
    Value { text: format!("{number:?}:64"), kind: Type::Double }
}

fn number(text: &str) -> Option<Value> {
    let text = text.to_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let (radix, number) = match digits.strip_prefix("0x") {
        Some(hex) => (16, hex),
        // A literal with an `f` would make some operations single precision, and fails to parse.
        None if digits.contains(['.', 'e']) => return text.parse().ok().map(double),
        None if digits.starts_with('0') => (8, digits),
        None => (10, digits),
    };
    let (number, suffix) = (u64::from_str_radix(number, radix).ok()?, &text[digits.len()..]);
    let fits = |kind: &Type| {
        let has_sign = match suffix.contains('u') {
            true => !kind.is_signed(),
            false => kind.is_signed() || radix != 10,
        };
        has_sign
            && (kind.bits() == 64 || !suffix.contains('l'))
            && u128::from(number) < 1 << (kind.bits() - u8::from(kind.is_signed()))
    };
    let kind = [Type::Int, Type::Unsigned, Type::Int64, Type::Uint64].into_iter().find(fits)?;
    Some(Value::integer(number, kind))
}

fn unary(operator: &str, a: Value) -> Option<Value> {
    let a = if operator == "!" { a.to(Type::Bool)? } else { a.promoted()? };
    let opcode = match (operator, a.kind) {
        ("-", Type::Double) => "host_fneg",
        (_, Type::Double) => return None,
        ("-", _) => "ineg",
        _ => "inot",
    };
    Some(Value::apply(opcode, &[&a], a.kind))
}

fn cast(name: &str, a: Value) -> Option<Value> {
    let (narrow, widen) = match name {
        "bool" => return a.to(Type::Bool),
        "int" | "int32_t" => return a.to(Type::Int),
        "unsigned" | "uint32_t" => return a.to(Type::Unsigned),
        "int64_t" => return a.to(Type::Int64),
        "uint64_t" => return a.to(Type::Uint64),
        "double" => return a.to(Type::Double),
        "int8_t" => ("u2u8", "i2i32"),
        "uint8_t" => ("u2u8", "u2u32"),
        "int16_t" => ("u2u16", "i2i32"),
        "uint16_t" => ("u2u16", "u2u32"),
        _ => return None,
    };
    Some(Value { text: format!("({widen} ({narrow} {}))", a.to(Type::Int)?.text), kind: Type::Int })
}

fn binary(operator: &str, a: Value, b: Value) -> Option<Value> {
    let (left, right) = match operator {
        ">" => return binary("<", b, a),
        "<=" => return binary(">=", b, a),
        "!=" => return unary("!", binary("==", a, b)?),
        "&&" | "||" => (Type::Bool, Type::Bool),
        "<<" | ">>" => (a.kind.max(Type::Int), Type::Unsigned),
        _ => [a.kind.max(b.kind).max(Type::Int); 2].into(),
    };
    let [signed, unsigned, float] = match operator {
        "&&" | "&" => ["iand", "iand", ""],
        "||" | "|" => ["ior", "ior", ""],
        "^" => ["ixor", "ixor", ""],
        "<<" => ["ishl", "ishl", ""],
        ">>" => ["ishr", "ushr", ""],
        "%" => ["irem", "umod", ""],
        "+" => ["iadd", "iadd", "host_fadd"],
        "-" => ["isub", "isub", "host_fsub"],
        "*" => ["imul", "imul", "host_fmul"],
        "/" => ["idiv", "udiv", "host_fdiv"],
        "==" => ["ieq", "ieq", "host_feq"],
        "<" => ["ilt", "ult", "host_flt"],
        ">=" => ["ige", "uge", "host_fge"],
        _ => return None,
    };
    let opcode = match left {
        Type::Double if float.is_empty() => return None,
        Type::Double => float,
        Type::Int | Type::Int64 => signed,
        _ => unsigned,
    };
    let result = if matches!(operator, "==" | "<" | ">=") { Type::Bool } else { left };
    Some(Value::apply(opcode, &[&a.to(left)?, &b.to(right)?], result))
}

fn choice(test: Value, a: Value, b: Value) -> Option<Value> {
    let kind = a.kind.max(b.kind).max(Type::Int);
    Some(Value::apply("bcsel", &[&test.to(Type::Bool)?, &a.to(kind)?, &b.to(kind)?], kind))
}

/// Functions and macros of C and of Mesa that take one argument.
fn call(function: &str, a: Value) -> Option<Value> {
    use Type::*;
    // `X` stands for the argument.
    let (parameter, body, kind) = match function {
        "BITFIELD_BIT" => (Unsigned, "(ishl 1:32 X)", Unsigned),
        "BITFIELD64_BIT" => (Unsigned, "(ishl 1:64 X)", Uint64),
        "BITFIELD_MASK" => (Unsigned, "(bcsel (ieq X 32) -1 (isub (ishl 1:32 X) 1))", Unsigned),
        "BITFIELD64_MASK" => (Unsigned, "(bcsel (ieq X 64) -1 (isub (ishl 1:64 X) 1))", Uint64),
        "u_uintN_max" => (Unsigned, "(ushr -1:64 (isub 64 X))", Uint64),
        "u_intN_max" => (Unsigned, "(ushr 0x7fffffffffffffff:64 (isub 64 X))", Int64),
        "u_intN_min" => (Unsigned, "(ishl -1:64 (isub X 1))", Int64),
        "util_logbase2" => (Unsigned, "(ufind_msb (ior X 1))", Unsigned),
        "util_bitcount" => (Unsigned, "(bit_count X)", Unsigned),
        "util_bitcount64" => (Uint64, "(bit_count X)", Unsigned),
        "util_is_power_of_two_nonzero" => (Unsigned, "(ieq (bit_count X) 1)", Bool),
        "util_is_power_of_two_nonzero64" => (Uint64, "(ieq (bit_count X) 1)", Bool),
        "util_is_power_of_two_or_zero" => (Unsigned, "(ult (bit_count X) 2)", Bool),
        "util_is_power_of_two_or_zero64" => (Uint64, "(ult (bit_count X) 2)", Bool),
        "util_last_bit" => (Unsigned, "(iadd (ufind_msb X) 1)", Unsigned),
        "util_last_bit64" => (Uint64, "(iadd (ufind_msb X) 1)", Unsigned),
        "ffs" => (Int, "(iadd (find_lsb X) 1)", Int),
        "ffsll" => (Int64, "(iadd (find_lsb X) 1)", Int),
        "fabs" => (Double, "(host_fabs X)", Double),
        "isnan" => (Double, "(inot (host_feq X X))", Bool),
        "isinf" => (Double, "(host_feq (host_fabs X) inf)", Bool),
        "isfinite" => (Double, "(host_flt (host_fabs X) inf)", Bool),
        _ => return None,
    };
    Some(Value { text: body.replace('X', &a.to(parameter)?.text), kind })
}
