//! The first difference, bit by bit.

use crate::results::Counterexample;
use foldproof_ir::literal::Datum;
use foldproof_ir::{Base, Format};
use maud::{Markup, html};
use std::ops::Range;

pub fn render(found: &Counterexample) -> Option<Markup> {
    let steps = found.difference()?;
    let [source, target] = steps.map(|step| step.components());
    let pairs = source.iter().zip(&target).map(|(&a, &b)| [a, b]).enumerate();
    let differing =
        pairs.filter(|(_, [a, b])| a.is_some_and(|a| a.value != b.and_then(|b| b.value)));
    // Two NaNs with other bits may well match, so any other difference goes first.
    let is_nan = |datum: &Option<Datum>| datum.is_some_and(|datum| datum.decimal() == "nan");
    let (component, pair) = differing.min_by_key(|(_, pair)| pair.iter().all(is_nan))?;

    let is_float = pair.iter().flatten().any(|datum| datum.base == Base::Float);
    let fields = fields(pair[0]?.bits, is_float);
    let values = pair.map(|datum| datum?.value);
    let changed = values[0].zip(values[1]).map_or(0, |(a, b)| a ^ b);
    Some(html! {
        div {
            h3 {
                "first difference "
                @if source.len() > 1 { small { "in component " (component) } }
            }
            table.bits {
                tr { td {} @for (name, _) in &fields { th { (name) } } td {} }
                @for (side, datum) in found.side_names().into_iter().zip(pair) {
                    tr {
                        th { (side) }
                        @if let Some(datum @ Datum { value: Some(value), .. }) = datum {
                            @for (name, range) in &fields {
                                td.(name) { (digits(value, changed, range.clone())) }
                            }
                            td { (datum.decimal()) }
                        } @else {
                            td colspan=(fields.len()) { "undefined" }
                        }
                    }
                }
            }
        }
    })
}

fn fields(bits: u8, is_float: bool) -> Vec<(&'static str, Range<u8>)> {
    match Format::of(bits).filter(|_| is_float).map(Format::fraction_bits) {
        Some(fraction) => {
            vec![
                ("sign", bits - 1..bits),
                ("exponent", fraction..bits - 1),
                ("mantissa", 0..fraction),
            ]
        }
        None => vec![("bits", 0..bits)],
    }
}

fn digits(value: u64, changed: u64, range: Range<u8>) -> Markup {
    html! {
        @for bit in range.rev() {
            @if changed >> bit & 1 == 1 { mark { (value >> bit & 1) } } @else { (value >> bit & 1) }
        }
    }
}
