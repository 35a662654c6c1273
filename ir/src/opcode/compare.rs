//! Comparisons and selects.

use super::pack::VECTOR_WIDTHS;
use super::table::{Binary, Table};
use crate::term::Term;

/// The sizes of a boolean, and how an opcode's name spells each.
const BOOLEANS: [(u8, &str); 4] = [(1, ""), (8, "8"), (16, "16"), (32, "32")];

/// Name, operands and meaning of the tests whose operands can change places.
pub(super) const SYMMETRIC: [(&str, &str, Binary); 8] = [
    ("feq", "float float", |a, b| a.feq(b)),
    ("fneu", "float float", |a, b| !a.feq(b)),
    ("fequ", "float float", |a, b| a.feq(b) | a.unordered(b)),
    ("fneo", "float float", |a, b| !(a.feq(b) | a.unordered(b))),
    ("funord", "float float", |a, b| a.unordered(b)),
    ("ford", "float float", |a, b| !a.unordered(b)),
    ("ieq", "int int", |a, b| a.equals(b)),
    ("ine", "int int", |a, b| !a.equals(b)),
];

/// The same for the other tests.
pub(super) const DIRECTED: [(&str, &str, Binary); 10] = [
    ("flt", "float float", |a, b| a.flt(b)),
    ("fge", "float float", |a, b| a.fge(b)),
    ("fltu", "float float", |a, b| !a.fge(b)),
    ("fgeu", "float float", |a, b| !a.flt(b)),
    ("ilt", "int int", |a, b| a.less(b)),
    ("ige", "int int", |a, b| !a.less(b)),
    ("ult", "uint uint", |a, b| a.below(b)),
    ("uge", "uint uint", |a, b| !a.below(b)),
    ("bitnz", "uint uint32", |a, index| (a >> index).resize(1)),
    ("bitz", "uint uint32", |a, index| !(a >> index).resize(1)),
];

pub(super) fn define(table: &mut Table) {
    scalar_tests(table);
    vector_tests(table);
    selects(table);
}

fn scalar_tests(table: &mut Table) {
    for (tests, commutative) in [(&SYMMETRIC[..], true), (&DIRECTED[..], false)] {
        for &(name, operands, test) in tests {
            for (bits, suffix) in BOOLEANS {
                let name = name.to_owned() + suffix;
                let signature = format!("{operands} -> bool{bits}");
                table
                    .scalar(&name, &signature, move |[a, b]| test(a, b).resize_signed(bits))
                    .commutative = commutative;
            }
        }
    }

    let binary = "float float -> float";
    table.scalar("slt", binary, |[a, b]| one_if(a.flt(b), a.bits()));
    table.scalar("sge", binary, |[a, b]| one_if(a.fge(b), a.bits()));
    table.scalar("seq", binary, |[a, b]| one_if(a.feq(b), a.bits())).commutes();
    table.scalar("sne", binary, |[a, b]| one_if(!a.feq(b), a.bits())).commutes();

    table.scalar("fisfinite", "float -> bool1", |[a]| a.is_finite());
    table.scalar("fisfinite32", "float -> bool32", |[a]| a.is_finite().resize_signed(32));
    table.scalar("fisnormal", "float -> bool1", |[a]| {
        a.is_finite() & !a.fabs().flt(a.format().min_normal())
    });
}

/// 1.0 or 0.0.
pub(super) fn one_if(condition: Term, bits: u8) -> Term {
    let zero = condition.graph().constant(0, bits);
    zero.unless(condition, 1.0)
}

/// Whether the two halves of `operands` are equal in every component.
fn all_equal<'g>(operands: &[Term<'g>], equal: Binary) -> Term<'g> {
    let (a, b) = operands.split_at(operands.len() / 2);
    operands[0].graph().all(a.iter().zip(b).map(|(&a, &b)| equal(a, b)))
}

fn vector_tests(table: &mut Table) {
    let float_equal: Binary = |a, b| a.feq(b);
    let kinds = [
        ("all_fequal", "any_fnequal", "float", float_equal),
        ("all_iequal", "any_inequal", "int", |a, b| a.equals(b)),
    ];
    for n in VECTOR_WIDTHS {
        for (all, any, base, equal) in kinds {
            for (bits, infix) in BOOLEANS {
                let signature = format!("{base}[{n}] {base}[{n}] -> bool{bits}[1]");
                let (all, any) = (format!("b{infix}{all}{n}"), format!("b{infix}{any}{n}"));
                table
                    .vector(&all, &signature, move |v| {
                        vec![all_equal(v, equal).resize_signed(bits)]
                    })
                    .commutes();
                table
                    .vector(&any, &signature, move |v| {
                        vec![(!all_equal(v, equal)).resize_signed(bits)]
                    })
                    .commutes();
            }
        }
        let signature = format!("float32[{n}] float32[{n}] -> float32[1]");
        let (all, any) = (format!("fall_equal{n}"), format!("fany_nequal{n}"));
        table
            .vector(&all, &signature, move |v| vec![one_if(all_equal(v, float_equal), 32)])
            .commutes();
        table
            .vector(&any, &signature, move |v| vec![one_if(!all_equal(v, float_equal), 32)])
            .commutes();
    }
}

/// A boolean of any size as one bit.
pub(super) fn truth(boolean: Term) -> Term {
    if boolean.bits() == 1 { boolean } else { !boolean.equals(0) }
}

fn selects(table: &mut Table) {
    for (bits, infix) in BOOLEANS {
        table.select(&format!("b{infix}csel"), &format!("bool{bits} uint uint -> uint"), truth);
    }
    table.select("icsel_eqz", "int int int -> int", |a| a.equals(0));

    let words = "int32 int32 int32 -> int32";
    table.select("i32csel_gt", words, |a| a.greater(0));
    table.select("i32csel_ge", words, |a| !a.is_negative());

    let floats = "float32 float32 float32 -> float32";
    table.select("fcsel", floats, |a| !a.feq(0.0));
    table.select("fcsel_gt", floats, |a| a.fgt(0.0));
    table.select("fcsel_ge", floats, |a| a.fge(0.0));
}
