//! The conditions that rules put on variables and instructions, with Mesa's names and meanings.

use crate::bits::mask;
use crate::range::Range;
use crate::term::{Rounding, Term};
use crate::{Base, Format, Opcode};

/// A test of one component, as an operand of the given kind reads it.
pub type Test = for<'g> fn(Term<'g>, Base) -> Term<'g>;

/// What a condition asks of a variable, an instruction or a result's users.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// A constant whose components all pass.
    Constant(Test),
    /// A constant with a component that passes.
    SomeComponent(Test),
    /// Anything but a constant with a component that fails.
    IfConstant(Test),
    /// A value, constant or not, whose components are all in the range.
    Range(Range),
    /// A float, constant or not, whose components all pass.
    Float(for<'g> fn(Term<'g>) -> Term<'g>),
    /// A vector whose component of this index is a float zero, of either sign.
    ZeroComponent(usize),
    /// The result of a float instruction, which is no denormal if the mode flushes.
    Flushed,
    /// Zero or all ones.
    Boolean,
    /// The instruction does not overflow as a signed operation.
    NoSignedWrap,
    /// The instruction does not overflow as an unsigned operation.
    NoUnsignedWrap,
    /// The users read only this many low bits of the result.
    LowBitsUsed(u8),
    /// The users read the result as a float.
    UsedAsFloat,
    /// The users read the result as a float, and ignore the sign of a zero.
    UsedAsNumber,
    /// The users only test whether the result is a float above zero.
    UsedAsKillTest,
    /// The users take the float's floor as an index, which must therefore be finite.
    UsedAsIndex,
    /// The instruction has one user. This says nothing about values.
    UsedOnce,
    /// Anything but a constant.
    NotConstant,
    /// Only says when the rule pays off.
    Profitable,
}

/// A named condition.
#[derive(Clone, Copy)]
pub struct Condition {
    /// As written in a rule's braces.
    pub name: &'static str,
    /// Several names may share one.
    pub meaning: Meaning,
}

impl Condition {
    /// `None` unless the name is exactly that of a condition.
    pub fn named(name: &str) -> Option<Condition> {
        Condition::all().find(|condition| condition.name == name)
    }

    /// Each name once.
    pub fn all() -> impl Iterator<Item = Condition> {
        let profitable = PROFITABLE.iter().map(|&name| (name, Meaning::Profitable));
        let ranges = RANGES.iter().map(|&(name, range)| (name, Meaning::Range(range)));
        let constants = CONSTANTS.iter().map(|&(name, test)| (name, Meaning::Constant(test)));
        let all = OTHERS.iter().chain(INTERVALS).copied();
        let all = all.chain(ranges).chain(constants).chain(profitable);
        all.map(|(name, meaning)| Condition { name, meaning })
    }

    /// Whether the condition can stand on an instruction that has this opcode.
    pub fn suits_instruction(self, opcode: Opcode) -> bool {
        match self.meaning {
            Meaning::NoSignedWrap | Meaning::NoUnsignedWrap => self.unwrapped(opcode).is_some(),
            Meaning::UsedOnce | Meaning::Profitable => true,
            _ => self.narrows_use(),
        }
    }

    /// Whether the condition can stand on a variable.
    pub fn suits_variable(self) -> bool {
        use Meaning::*;
        !self.narrows_use() && !matches!(self.meaning, NoSignedWrap | NoUnsignedWrap | UsedOnce)
    }

    /// Whether the condition says that a result's users see only part of it.
    pub fn narrows_use(self) -> bool {
        use Meaning::*;
        matches!(
            self.meaning,
            LowBitsUsed(_) | UsedAsFloat | UsedAsNumber | UsedAsKillTest | UsedAsIndex
        )
    }

    /// For a promise not to overflow, the opcode that gives the same result as this one exactly when
    /// the promise is kept.
    pub(crate) fn unwrapped(self, opcode: Opcode) -> Option<Opcode> {
        Opcode::named(match (self.meaning, opcode.name.as_str()) {
            (Meaning::NoSignedWrap, "iadd") => "iadd_sat",
            (Meaning::NoSignedWrap, "isub") => "isub_sat",
            (Meaning::NoSignedWrap, "imul") => "amul",
            (Meaning::NoUnsignedWrap, "iadd") => "uadd_sat",
            (Meaning::NoUnsignedWrap, "isub") => "usub_sat",
            _ => return None,
        })
    }

    /// Whether only a constant can meet the condition.
    pub(crate) fn needs_constant(self) -> bool {
        matches!(self.meaning, Meaning::Constant(_) | Meaning::SomeComponent(_))
    }

    /// What the condition says about the components of a variable, if anything.
    pub fn constrain<'g>(self, value: &[Term<'g>], base: Base, constant: bool) -> Option<Term<'g>> {
        let graph = value[0].graph();
        let components = value.iter().copied();
        match self.meaning {
            Meaning::IfConstant(_) if !constant => None,
            Meaning::Constant(test) | Meaning::IfConstant(test) => {
                Some(graph.all(components.map(|a| test(a, base))))
            }
            Meaning::SomeComponent(test) => Some(graph.any(components.map(|a| test(a, base)))),
            Meaning::Range(range) => Some(graph.all(components.map(|a| range.holds(a, base)))),
            Meaning::Float(test) => Some(graph.all(components.map(|a| as_float(a, test)))),
            Meaning::ZeroComponent(index) => Some(as_float(*value.get(index)?, |a| a.feq(0.0))),
            Meaning::Boolean => Some(graph.all(components.map(is_boolean))),
            _ => None,
        }
    }
}

impl std::fmt::Debug for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

pub(crate) fn is_boolean(a: Term) -> Term {
    if a.bits() == 1 { a.like(1) } else { a.equals(0) | a.equals(!0) }
}

const OTHERS: &[(&str, Meaning)] = &[
    ("is_any_comp_nan", Meaning::SomeComponent(|a, _| as_float(a, Term::is_nan))),
    ("is_not_const_zero", Meaning::IfConstant(|a, base| !Range::ZERO.holds(a, base))),
    ("x_is_zero", Meaning::ZeroComponent(0)),
    ("y_is_zero", Meaning::ZeroComponent(1)),
    ("z_is_zero", Meaning::ZeroComponent(2)),
    ("w_is_zero", Meaning::ZeroComponent(3)),
    ("is_bool", Meaning::Boolean),
    ("no_signed_wrap", Meaning::NoSignedWrap),
    ("no_unsigned_wrap", Meaning::NoUnsignedWrap),
    ("is_created_as_float", Meaning::Flushed),
    ("can_add_output_modifier", Meaning::Flushed),
    ("is_only_used_as_float_nsz", Meaning::UsedAsNumber),
    ("is_only_used_by_terminate_if", Meaning::UsedAsKillTest),
    ("is_only_used_by_load_ubo_vec4", Meaning::UsedAsIndex),
    ("only_lower_8_bits_used", Meaning::LowBitsUsed(8)),
    ("only_lower_16_bits_used", Meaning::LowBitsUsed(16)),
    ("is_only_used_as_float", Meaning::UsedAsFloat),
    ("r300_is_only_used_as_float", Meaning::UsedAsFloat),
    ("is_used_once", Meaning::UsedOnce),
    ("is_not_const", Meaning::NotConstant),
    ("is_not_const_and_not_fsign", Meaning::NotConstant),
];

/// Ranges with ends that [`Range`] cannot express.
const INTERVALS: &[(&str, Meaning)] = &[
    ("is_zero_to_one_or_nan", Meaning::Float(|a| !(a.flt(0.0) | a.fgt(1.0)))),
    ("is_a_number_zero_to_one", Meaning::Float(|a| a.fge(0.0) & a.like(1.0).fge(a))),
    ("is_gt_0_and_lt_1_or_nan", Meaning::Float(|a| a.is_nan() | (a.fgt(0.0) & a.flt(1.0)))),
    ("is_a_number_gt_0_and_lt_1", Meaning::Float(|a| a.fgt(0.0) & a.flt(1.0))),
    ("is_le_pos_one", Meaning::Float(|a| !a.fgt(1.0))),
    ("is_a_number_le_pos_one", Meaning::Float(|a| a.like(1.0).fge(a))),
    ("is_ge_pos_one", Meaning::Float(|a| !a.flt(1.0))),
    ("is_a_number_ge_pos_one", Meaning::Float(|a| a.fge(1.0))),
    ("is_not_negative_or_negative_zero", Meaning::Float(|a| !(a.flt(0.0) | a.equals(-0.0)))),
    ("is_a_number_not_negative_or_negative_zero", Meaning::Float(|a| a.fge(0.0) & !a.equals(-0.0))),
];

const PROFITABLE: &[&str] = &[
    "cannot_add_output_modifier",
    "has_multiple_uses",
    "is_fmul",
    "is_not_fmul",
    "is_not_only_used_by_fadd",
    "is_not_used_by_if",
    "is_not_used_in_single_if",
    "is_only_used_by_fadd",
    "is_only_used_by_iadd",
    "is_only_used_by_iand",
    "is_only_used_by_if",
    "is_only_used_by_ior",
    "is_ubo_or_input",
    "is_used_by_if",
    "is_used_by_non_fsat",
    "is_used_by_non_ldc_nv",
    "nak_is_only_used_by_iadd",
    "needs_fs_trig_input_fixup",
    "needs_vs_trig_input_fixup",
];

const FINITE: Range = Range::INTEGER.union(Range::FRACTION);
const NOT_NEGATIVE: Range = Range::POSITIVE.union(Range::ZERO);
const NOT_POSITIVE: Range = Range::NEGATIVE.union(Range::ZERO);
const NOT_ZERO: Range = Range::POSITIVE.union(Range::NEGATIVE);

const RANGES: &[(&str, Range)] = &[
    ("is_a_number", Range::NAN.complement()),
    ("is_finite", FINITE),
    ("is_finite_not_zero", FINITE.difference(Range::ZERO)),
    ("is_integral", Range::FRACTION.complement()),
    ("is_integral_not_negative", Range::FRACTION.union(Range::NEGATIVE).complement()),
    ("is_not_negative", NOT_NEGATIVE.union(Range::NAN)),
    ("is_not_positive", NOT_POSITIVE.union(Range::NAN)),
    ("is_not_zero", NOT_ZERO.union(Range::NAN)),
    ("is_ge_zero", NOT_NEGATIVE.union(Range::NAN)),
    ("is_le_zero", NOT_POSITIVE.union(Range::NAN)),
    ("is_ne_zero", NOT_ZERO.union(Range::NAN)),
    ("is_gt_zero", Range::POSITIVE.union(Range::NAN)),
    ("is_lt_zero", Range::NEGATIVE.union(Range::NAN)),
    ("is_a_number_not_negative", NOT_NEGATIVE),
    ("is_a_number_not_positive", NOT_POSITIVE),
    ("is_a_number_not_zero", NOT_ZERO),
    ("is_a_number_ge_zero", NOT_NEGATIVE),
    ("is_a_number_le_zero", NOT_POSITIVE),
    ("is_a_number_ne_zero", NOT_ZERO),
    ("is_a_number_gt_zero", Range::POSITIVE),
    ("is_a_number_lt_zero", Range::NEGATIVE),
];

const CONSTANTS: &[(&str, Test)] = &[
    ("is_pos_power_of_two", |a, base| match base {
        Base::Int => is_power_of_two(a) & !a.is_negative(),
        _ => is_power_of_two(a) & only(a, base == Base::Uint),
    }),
    ("is_neg_power_of_two", |a, base| {
        is_power_of_two(-a) & !(-a).is_negative() & only(a, base == Base::Int)
    }),
    ("is_neg_power_of_two_or_int_min", |a, base| {
        is_power_of_two(-a) & a.is_negative() & only(a, base == Base::Int)
    }),
    ("is_not_int_min", |a, _| !a.equals(a.sign_bit())),
    ("is_not_uint_max", |a, _| !a.equals(!0)),
    ("is_not_uint_zero", |a, _| !a.equals(0)),
    ("is_bitcount2", |a, _| is_power_of_two(a & (a - 1))),
    ("is_odd", |a, base| a.resize(1) & only(a, matches!(base, Base::Int | Base::Uint))),
    ("is_unsigned_multiple_of_2", |a, _| (a & 1).equals(0)),
    ("is_unsigned_multiple_of_4", |a, _| (a & 3).equals(0)),
    ("is_unsigned_multiple_of_8", |a, _| (a & 7).equals(0)),
    ("is_unsigned_multiple_of_16", |a, _| (a & 15).equals(0)),
    ("is_unsigned_multiple_of_32", |a, _| (a & 31).equals(0)),
    ("is_unsigned_multiple_of_64", |a, _| (a & 63).equals(0)),
    ("is_ult_32", |a, _| a.resize(64).below(32)),
    ("is_ult_0xfffc07fc", |a, _| a.resize(64).below(0xfffc_07fc)),
    ("is_first_5_bits_uge_2", |a, _| (a & 31).above(1)),
    ("is_5lsb_not_zero", |a, _| !(a & 31).equals(0)),
    ("is_lower_half_zero", |a, _| (a & lower_half(a)).equals(0)),
    ("is_upper_half_zero", |a, _| (a & upper_half(a)).equals(0)),
    ("is_lower_half_negative_one", |a, _| (!a & lower_half(a)).equals(0)),
    ("is_upper_half_negative_one", |a, _| (!a & upper_half(a)).equals(0)),
    ("is_const_bitmask", |a, _| is_power_of_two(a + 1)),
    ("is_const_bfm", |a, _| {
        let filled = a | (a - 1);
        (filled & (filled + 1)).equals(0) & !is_boolean(a)
    }),
    ("is_16_bits", |a, _| fits_16_bits(a, 1)),
    ("is_2x_16_bits", |a, _| fits_16_bits(a, 2)),
    ("is_neg2x_16_bits", |a, _| fits_16_bits(a, -2)),
    ("is_nan", |a, _| as_float(a, Term::is_nan)),
    ("is_representable_as_f16", |a, _| as_float(a, is_normal_half)),
    ("is_negative_zero", |a, _| as_float(a, |a| a.equals(-0.0))),
    ("is_zero_to_one", |a, base| {
        as_float(a, |a| a.fge(0.0) & a.like(1.0).fge(a)) & only(a, base == Base::Float)
    }),
    ("is_gt_0_and_lt_1", |a, base| {
        as_float(a, |a| a.fgt(0.0) & a.flt(1.0)) & only(a, base == Base::Float)
    }),
];

fn only(beside: Term, holds: bool) -> Term {
    beside.graph().boolean(holds)
}

fn as_float<'g>(a: Term<'g>, test: impl Fn(Term<'g>) -> Term<'g>) -> Term<'g> {
    if a.bits() < 16 { only(a, false) } else { test(a) }
}

/// Whether a half holds the number exactly, and not as a denormal.
fn is_normal_half(a: Term) -> Term {
    let half = a.convert(16, Rounding::NearestEven);
    let is_denormal = half.fabs().flt(Format::F16.min_normal()) & !half.feq(0.0);
    half.convert(a.bits(), Rounding::NearestEven).feq(a) & !is_denormal
}

fn is_power_of_two(a: Term) -> Term {
    !a.equals(0) & (a & (a - 1)).equals(0)
}

fn lower_half(a: Term) -> u64 {
    if a.bits() == 1 { 0 } else { mask(a.bits() / 2) }
}

fn upper_half(a: Term) -> u64 {
    lower_half(a) << (a.bits() / 2)
}

fn fits_16_bits(a: Term, scale: i64) -> Term {
    (a.resize_signed(64) * scale as u64 + 0x8000).below(0x1_8000)
}
