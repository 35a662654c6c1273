//! The frame, ticks and legend of an input map. The script fills in its cells.

use crate::input_map::{Cell, InputMap, axis};
use foldproof_ir::Format;
use itertools::Itertools;
use maud::{Markup, html};

/// In the order of [`Cell`]: each kind's class and meaning.
const KINDS: [(Cell, &str, &str); 4] = [
    (Cell::Fails, "fails", "fails"),
    (Cell::Unjudged, "unjudged", "cannot be judged by a run"),
    (Cell::Holds, "holds", "holds"),
    (Cell::Outside, "outside", "a condition is false, or the source is undefined"),
];

const TICKS: [(u64, &str); 7] = [
    (0xfc00, "-inf"),
    (0xbc00, "-1"),
    (0x9419, "-0.001"),
    (0x0000, "∓0"),
    (0x1419, "0.001"),
    (0x3c00, "1"),
    (0x7c00, "inf"),
];

/// What each column stands for, separated by `|`. All maps share it.
pub fn column_labels() -> String {
    let mut labels = axis::RANGES.iter().map(|range| {
        let mut ends = [*range.start(), *range.end()];
        if ends[0] >= 0x8000 {
            ends.reverse();
        }
        ends.map(|end| Format::F16.decimal(end.into())).iter().dedup().join(" to ")
    });
    labels.join("|")
}

/// Three cells to a character from `0` on, the first in the lowest bits; the top row first.
fn packed(map: &InputMap) -> String {
    let cells = map.rows.iter().rev().flatten().collect_vec();
    let pack = |three: &[&Cell]| three.iter().rev().fold(0, |bits, &&cell| bits << 2 | cell as u8);
    cells.chunks(3).map(|three| char::from(b'0' + pack(three))).collect()
}

pub fn render(map: &InputMap) -> Markup {
    let (width, height, is_sampled) = (axis::RANGES.len(), map.rows.len(), map.axes.len() > 1);
    let ticks = TICKS.map(|(value, label)| match value {
        0 => (width as f32 / 2.0, label),
        _ => (axis::position(value) as f32 + 0.5, label),
    });
    let up = |position: f32| height as f32 - position;
    let marker = map.marker.iter().flatten().map(|&position| position as f32 + 0.5).collect_vec();
    let margin = if is_sampled { 22 } else { 1 };
    let count = format!("{} of {}", map.inputs_failing, map.inputs_run);
    html! {
        figure.map.sampled[is_sampled] {
            h3 { "where it fails " small { (map.axes.join(" across, ")) @if is_sampled { " up" } } }
            div.plot {
                svg viewBox=(format!("-{margin} -3 {} {}", margin + width + 4, height + 13)) role="img"
                    aria-label=(format!("{count} inputs fail")) {
                    g.cells data-cells=(packed(map)) data-rows=(height) {
                        title {}
                        rect width=(width) height=(height) {}
                        @for (_, class, _) in KINDS { path.(class) {} }
                    }
                    @for (position, label) in ticks {
                        text.across x=(position) y=(height + 8) { (label) }
                        @if is_sampled { text.up x="-2" y=(up(position)) { (label) } }
                    }
                    @if let Some(across) = marker.first() {
                        circle cx=(across) cy=(up(marker.get(1).copied().unwrap_or(2.0))) r="3" {}
                    }
                }
                figcaption {
                    @for (kind, class, meaning) in KINDS {
                        @if map.rows.iter().flatten().contains(&kind) { span.key.(class) { (meaning) } }
                    }
                    p {
                        @if is_sampled {
                            "Sampled, one input for each cell: " (count) " fail. "
                        } @else {
                            "Every input was run: " (count) " fail. A bar shows the shares of its range. "
                        }
                        @if marker.is_empty() {
                            "This is the same rule at 16 bits"
                        } @else {
                            "The ring is the input above"
                            @if map.holds_other_inputs { ", whose other values are kept" }
                        }
                        ". NaNs lie beyond each infinity."
                    }
                }
            }
        }
    }
}
