//! Opcodes of Mesa versions before and after 25.2. Where a name has had two meanings, the one that
//! 25.2 lacks has a suffix here, and the importer picks.

use super::Meaning;
use super::bitfield::{blend, leaves, ones, pieces, reversed, sign_extend_field};
use super::compare::{DIRECTED, SYMMETRIC, one_if, truth};
use super::float::{TERNARY, UNARY, legacy_product};
use super::pack::{join, split};
use super::table::{Binary, THREE_WORDS, Table};
use crate::bits::Sizes;
use crate::term::{Direction, Rounding, Term};

pub(super) fn define(table: &mut Table) {
    earlier(table);
    later_floats(table);
    later_integers(table);
    fields_of_any_size(table);
    pieces(table, "_index32", "32");
}

fn earlier(table: &mut Table) {
    for (name, from) in [("i2b", "int"), ("f2b", "float")] {
        table.declare(name, &format!("{from} -> bool"), Meaning::Unsized);
        for bits in Sizes::BOOL.iter() {
            // The matcher's unsized form stands for these two sizes only.
            let family = table.find(name).filter(|_| matches!(bits, 1 | 32));
            let signature = format!("{from} -> bool{bits}");
            let member = table.scalar(&format!("{name}{bits}"), &signature, move |[a]| {
                (if from == "int" { !a.equals(0) } else { !a.feq(0.0) }).resize_signed(bits)
            });
            member.family = family;
        }
    }
    let logic: [(&str, Binary); 3] =
        [("fand", |a, b| a & b), ("for", |a, b| a | b), ("fxor", |a, b| a ^ b)];
    for (name, combine) in logic {
        table.scalar(name, "float32 float32 -> float32", move |[a, b]| {
            one_if(combine(!a.feq(0.0), !b.feq(0.0)), 32)
        });
    }

    let extremes: [(&str, Binary, Binary); 3] = [
        ("float", |a, b| a.fmin(b), |a, b| a.fmax(b)),
        ("int", |a, b| a.imin(b), |a, b| a.imax(b)),
        ("uint", |a, b| a.umin(b), |a, b| a.umax(b)),
    ];
    for (base, min, max) in extremes {
        let (kind, signature) = (&base[..1], format!("{base} {base} {base} -> {base}"));
        table.scalar(&format!("{kind}min3"), &signature, move |[a, b, c]| min(a, min(b, c)));
        table.scalar(&format!("{kind}max3"), &signature, move |[a, b, c]| max(a, max(b, c)));
        table.scalar(&format!("{kind}med3"), &signature, move |[a, b, c]| {
            max(min(max(a, b), c), min(a, b))
        });
    }

    table.scalar("fsat_keeping_nan", UNARY, |[a]| a.fmax(0.0).fmin(1.0).unless(a.is_nan(), a));
    table.scalar("fsign_negative_nan", UNARY, |[a]| {
        a.like(-1.0).unless(a.fgt(0.0), 1.0).unless(a.feq(0.0), 0.0)
    });
    table.scalar("shfr_merging", THREE_WORDS, |[high, low, count]| low >> count | high << -count);
}

fn later_floats(table: &mut Table) {
    table.scalar("fcanonicalize", UNARY, |[a]| a);
    table.scalar("fmad_unfused", TERNARY, |[a, b, c]| a.fmul(b).fadd(c));
    let unfused = table.find("fmad_unfused");
    table.scalar("ffma_weak", TERNARY, |[a, b, c]| a.fma(b, c)).alternative = unfused;
    table.scalar("fmadz", "float32 float32 float32 -> float32", |[a, b, c]| {
        legacy_product(a, b).fadd(c)
    });
    table
        .scalar("fmul_rtz", "float32 float32 -> float32", |[a, b]| {
            a.fmul(b).rounded(Rounding::TowardZero)
        })
        .always_rounds(Rounding::TowardZero);
    table
        .scalar("fadd_rtne", "float float -> float", |[a, b]| a.fadd(b))
        .always_rounds(Rounding::NearestEven);
    table.scalar("fcopysign_pco", "float float -> float", |[a, sign]| {
        a.fabs().unless(sign.is_negative(), a.fabs().fneg())
    });

    for (kind, base, signed) in [("i", "int", true), ("u", "uint", false)] {
        for bits in [8, 16, 32] {
            let name = format!("f2{kind}{bits}_sat");
            let signature = format!("float -> {base}{bits}");
            table.scalar(&name, &signature, move |[a]| a.to_int(bits, signed));
        }
        let end = 2f64.powi(32 - i32::from(signed));
        table
            .scalar(&format!("f2{kind}32_rtne"), &format!("float32 -> {base}32"), move |[a]| {
                a.integral(Direction::NearestEven).to_int(32, signed)
            })
            .undefined_if(move |[a]| {
                a.integral(Direction::NearestEven).flt(if signed { -end } else { 0.0 })
                    | !a.flt(end)
            });
    }
}

fn later_integers(table: &mut Table) {
    table.scalar("umad_2x32_64", "uint32 uint32 uint64 -> uint64", |[a, b, c]| {
        a.resize(64) * b.resize(64) + c
    });
    let words = |count: usize| format!("{}-> uint32[2]", "uint32[1] ".repeat(count));
    table.vector("uadd64_32", &words(3), |v| split(join(&v[..2]) + v[2].resize(64), 32).collect());
    table.vector("umad64_32", &words(4), |v| {
        split(v[0].resize(64) * v[1].resize(64) + join(&v[2..]), 32).collect()
    });
    let with_flag = "uint[1] uint[1] -> uint[2]";
    table.vector("uadd_with_carry_out", with_flag, |v| {
        vec![v[0] + v[1], (v[0] + v[1]).below(v[0]).resize(v[0].bits())]
    });
    table.vector("usub_with_borrow_out", with_flag, |v| {
        vec![v[0] - v[1], v[0].below(v[1]).resize(v[0].bits())]
    });
    table.scalar("pack_uvec4_to_uint_masked", "uint32[4] -> uint32[1]", |bytes: [Term; 4]| {
        join(&bytes.map(|byte| byte.resize(8)))
    });

    // Mali's booleans have the size of the values that they compare or select.
    for name in ["flt", "fge", "feq", "fneu", "ilt", "ige", "ieq", "ine", "ult", "uge"] {
        let mut tests = SYMMETRIC.into_iter().chain(DIRECTED);
        let (_, operands, test) = tests.find(|row| row.0 == name).expect("NIR has the same test");
        table.scalar(&format!("{name}_pan"), &format!("{operands} -> uint"), move |[a, b]| {
            test(a, b).resize_signed(a.bits())
        });
    }
    table.select("bcsel_pan", "uint uint uint -> uint", truth);
}

fn fields_of_any_size(table: &mut Table) {
    table.scalar("bitfield_reverse_any", "uint -> uint", |[a]| reversed(a));
    table
        .scalar("ubitfield_extract_any", "uint int32 int32 -> uint", |[a, offset, count]| {
            (a >> offset) & low_bits(a, count)
        })
        .undefined_if(|[a, offset, count]| leaves(a, offset, count));
    table
        .scalar("ibitfield_extract_any", "int int32 int32 -> int", |[a, offset, count]| {
            sign_extend_field(a >> offset, count)
        })
        .undefined_if(|[a, offset, count]| leaves(a, offset, count));
    table
        .scalar("bitfield_insert_any", "uint uint int32 int32 -> uint", |[base, a, at, count]| {
            blend(low_bits(a, count) << at, a << at, base)
        })
        .undefined_if(|[a, _, offset, count]| leaves(a, offset, count));
}

/// `count` low bits at the word's size, for a count up to that size.
fn low_bits<'g>(word: Term<'g>, count: Term<'g>) -> Term<'g> {
    ones(count.resize(64)).unless(count.equals(64), !0).resize(word.bits())
}
