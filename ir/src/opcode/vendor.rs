//! Opcodes that model one GPU's instructions.

use super::bitfield::ones;
use super::float::transcendental;
use super::integer::{add_saturating, signed_24};
use super::pack::{join, raw_pair, split};
use super::table::{Binary, Table};
use crate::term::Transcendental::{Cos, Sin};
use crate::term::{Angle, Term};

pub(super) fn define(table: &mut Table) {
    transcendental(table, "fsin_amd", Sin(Angle::Turn));
    transcendental(table, "fcos_amd", Cos(Angle::Turn));
    transcendental(table, "fsin_mdg", Sin(Angle::HalfTurn));
    transcendental(table, "fcos_mdg", Cos(Angle::HalfTurn));
    transcendental(table, "fsin_agx", Sin(Angle::QuarterTurn));
    raw_pair(table, "double_2x32_dxil", 2, 32);
    table.scalar("lea_nv", "uint uint uint32 -> uint", |[base, index, shift]| {
        base + (index << shift)
    });
    adreno(table);
    apple(table);
    videocore(table);
}

fn adreno(table: &mut Table) {
    // These differ from `iadd` and `isub` only in how an output conversion extends them.
    table.scalar("uadd", "uint uint -> uint", |[a, b]| a + b).commutes();
    table.scalar("usub", "uint uint -> uint", |[a, b]| a - b);
    for (name, signature) in [("imul24_ir3", "int int -> int"), ("umul24_ir3", "uint uint -> uint")]
    {
        let multiply = table.scalar(name, signature, move |factors| {
            let [a, b] = factors.map(|a| match u64::from(a.bits().saturating_sub(24)) {
                unused if name == "imul24_ir3" => (a << unused).shr_signed(unused),
                unused => (a << unused) >> unused,
            });
            a * b
        });
        multiply.commutes().has_full_product = true;
    }

    let words = "int32 int32 int32 -> int32";
    table.scalar("imadsh_mix16", words, |[a, b, c]| (((a & 0xffff) * (b >> 16)) << 16) + c);
    table
        .scalar("imad24_ir3", words, |[a, b, c]| signed_24(a) * signed_24(b) + c)
        .commutes()
        .unconverted();
    table.scalar("andg_ir3", "uint uint uint -> uint", |[a, b, c]| a & b | c).commutes();

    let shift = "uint uint32 uint -> uint";
    table.scalar("shrm_ir3", shift, |[a, count, c]| (a >> count) & c);
    table.scalar("shlm_ir3", shift, |[a, count, c]| (a << count) & c);
    table.scalar("shrg_ir3", shift, |[a, count, c]| a >> count | c);
    table.scalar("shlg_ir3", shift, |[a, count, c]| a << count | c);
}

fn apple(table: &mut Table) {
    table
        .scalar("extr_agx", "uint32 uint32 uint32 uint32 -> uint32", |[low, high, shift, count]| {
            let shifted = (join(&[low, high]) >> shift).resize(32);
            (shifted & ones(count).unless(count.equals(0), !0)).unless((shift & 0x7f).above(63), 0)
        })
        .undefined_if(|[_, _, _, count]| count.above(31));

    fn shifts_too_far([.., shift]: [Term; 4]) -> Term {
        shift.resize(shift.bits().max(8)).above(4)
    }
    let four = "int int int int -> int";
    table.scalar("imadshl_agx", four, |[a, b, c, n]| a * b + (c << n)).undefined_if(shifts_too_far);
    table
        .scalar("imsubshl_agx", four, |[a, b, c, n]| a * b - (c << n))
        .undefined_if(shifts_too_far);

    table.scalar("ilea_agx", "uint64 int32 uint32 -> uint64", |[base, index, shift]| {
        base + (index.resize_signed(64) << shift)
    });
    table.scalar("ulea_agx", "uint64 uint32 uint32 -> uint64", |[base, index, shift]| {
        base + (index.resize(64) << shift)
    });
}

fn videocore(table: &mut Table) {
    let mut bytewise = |name, commutative, byte: Binary| {
        table
            .scalar(name, "int32 int32 -> int32", move |[a, b]| {
                join(&split(a, 8).zip(split(b, 8)).map(|(a, b)| byte(a, b)).collect::<Vec<_>>())
            })
            .commutative = commutative;
    };
    bytewise("usadd_4x8_vc4", true, add_saturating);
    bytewise("ussub_4x8_vc4", false, |a, b| a - a.umin(b));
    bytewise("umin_4x8_vc4", true, |a, b| a.umin(b));
    bytewise("umax_4x8_vc4", true, |a, b| a.umax(b));
    bytewise("umul_unorm_4x8_vc4", true, |a, b| (a.resize(16) * b.resize(16) / 255).resize(8));
}
