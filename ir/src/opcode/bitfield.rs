//! Logic, shifts, bit counts and bit fields.

use super::table::{THREE_WORDS, Table};
use crate::bits::mask;
use crate::term::Term;

const LOGIC: &str = "uint uint -> uint";
const SHIFT: &str = "uint uint32 -> uint";

pub(super) fn define(table: &mut Table) {
    table.scalar("inot", "int -> int", |[a]| !a);
    table.scalar("iand", LOGIC, |[a, b]| a & b).commutes();
    table.scalar("ior", LOGIC, |[a, b]| a | b).commutes();
    table.scalar("ixor", LOGIC, |[a, b]| a ^ b).commutes();
    table.scalar("bitfield_select", "uint uint uint -> uint", |[mask, a, b]| blend(mask, a, b));

    table.scalar("ishl", "int uint32 -> int", |[a, count]| a << count);
    table.scalar("ishr", "int uint32 -> int", |[a, count]| a.shr_signed(count));
    table.scalar("ushr", SHIFT, |[a, count]| a >> count);
    table.scalar("urol", SHIFT, |[a, count]| a << count | a >> -count);
    table.scalar("uror", SHIFT, |[a, count]| a >> count | a << -count);
    table.scalar("shfr", THREE_WORDS, |[high, low, count]| {
        (super::pack::join(&[low, high]) >> (count & 31)).resize(32)
    });

    counts(table);
    fields(table);
    pieces(table, "", "");
}

pub(super) fn blend<'g>(mask: Term<'g>, set: Term<'g>, clear: Term<'g>) -> Term<'g> {
    mask & set | !mask & clear
}

fn counts(table: &mut Table) {
    table.scalar("bit_count", "uint -> uint32", |[a]| a.count_ones().resize(32));
    table.scalar("uclz", "uint32 -> uint32", |[a]| a.leading_zeros());
    table.scalar("find_lsb", "int -> int32", |[a]| lowest_bit(a));
    table.scalar("ufind_msb", "uint -> int32", |[a]| highest_bit(a));
    table.scalar("ifind_msb", "int32 -> int32", |[a]| highest_bit(a ^ a.shr_signed(31)));
    table.scalar("ufind_msb_rev", "uint -> int32", |[a]| position_from_top(a));
    table.scalar("ifind_msb_rev", "int32 -> int32", |[a]| position_from_top(a ^ a.shr_signed(31)));
    table.scalar("bitfield_reverse", "uint32 -> uint32", |[a]| reversed(a));
}

/// The bits in the opposite order, by swapping ever larger groups.
pub(super) fn reversed(a: Term) -> Term {
    let steps = [1, 2, 4, 8, 16, 32].into_iter().filter(|&step| step < u64::from(a.bits()));
    steps.fold(a, |a, step| {
        let even_groups = mask(a.bits()) / ((1 << step) + 1);
        (a & even_groups) << step | (a >> step) & even_groups
    })
}

fn highest_bit(a: Term) -> Term {
    let zeros = a.leading_zeros().resize(32);
    zeros.like(u64::from(a.bits()) - 1) - zeros
}

fn lowest_bit(a: Term) -> Term {
    highest_bit(a & -a)
}

fn position_from_top(a: Term) -> Term {
    a.leading_zeros().resize(32).unless(a.equals(0), !0)
}

/// `count` low bits, for a count below the size.
pub(super) fn ones(count: Term) -> Term {
    (count.like(1) << count) - 1
}

fn fields(table: &mut Table) {
    table.scalar("bfm", "int32 int32 -> uint32", |[count, offset]| ones(count) << offset);
    table.scalar("bfi", THREE_WORDS, |[mask, insert, base]| {
        blend(mask, insert << lowest_bit(mask), base)
    });

    table.scalar("ubfe", THREE_WORDS, |[a, offset, count]| (a >> offset) & ones(count));
    table.scalar("ibfe", "int32 uint32 uint32 -> int32", |[a, offset, count]| {
        sign_extend_field(a.shr_signed(offset), count & 31)
    });

    table
        .scalar("ubitfield_extract", "uint32 int32 int32 -> uint32", |[a, offset, count]| {
            (a >> offset) & ones_up_to_32(count)
        })
        .undefined_if(|[a, offset, count]| leaves(a, offset, count));
    table
        .scalar("ibitfield_extract", "int32 int32 int32 -> int32", |[a, offset, count]| {
            sign_extend_field(a >> offset, count)
        })
        .undefined_if(|[a, offset, count]| leaves(a, offset, count));
    table
        .scalar("bitfield_insert", "uint32 uint32 int32 int32 -> uint32", |[base, a, at, count]| {
            blend(ones_up_to_32(count) << at, a << at, base)
        })
        .undefined_if(|[base, _, offset, count]| leaves(base, offset, count));
}

fn ones_up_to_32(count: Term) -> Term {
    ones(count).unless(count.equals(32), !0)
}

pub(super) fn sign_extend_field<'g>(a: Term<'g>, count: Term<'g>) -> Term<'g> {
    (a << -count).shr_signed(-count).unless(count.equals(0), 0)
}

/// Whether a field that is not empty reaches past the end of the word.
pub(super) fn leaves<'g>(word: Term<'g>, offset: Term<'g>, count: Term<'g>) -> Term<'g> {
    let size = u64::from(word.bits());
    !count.equals(0) & (offset.above(size) | count.above(size) | (offset + count).above(size))
}

/// Extracts and inserts. An empty `index_size` makes the index as large as the word.
pub(super) fn pieces(table: &mut Table, suffix: &str, index_size: &str) {
    let [signed, unsigned] = ["int", "uint"].map(|t| format!("{t} {t}{index_size} -> {t}"));
    for piece in [8, 16] {
        let step = u64::from(piece);
        let outside = on_terms(move |[a, index]| index.above((u64::from(a.bits()) - 1) / step));
        let extract = on_terms(move |[a, index]| a >> (index * step));
        table
            .scalar(&format!("extract_u{piece}{suffix}"), &unsigned, move |pair| {
                extract(pair) & mask(piece)
            })
            .undefined_if(outside);
        table
            .scalar(&format!("extract_i{piece}{suffix}"), &signed, move |[a, index]| {
                extract([a, index]).resize(piece).resize_signed(a.bits())
            })
            .undefined_if(outside);
        table
            .scalar(&format!("insert_u{piece}{suffix}"), &unsigned, move |[a, index]| {
                (a & mask(piece)) << (index * step)
            })
            .undefined_if(outside);
    }
}

/// Gives a closure the signature that works for any graph, which inference would not.
fn on_terms<F: for<'g> Fn([Term<'g>; 2]) -> Term<'g>>(body: F) -> F {
    body
}
