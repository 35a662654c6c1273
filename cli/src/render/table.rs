//! Values in aligned columns: what each is, its bits, and its decimal.

use crate::terminal::escape::visible;
use crate::terminal::{BAD, styled};
use foldproof_ir::literal::Datum;
use itertools::Itertools;
use std::fmt;

/// A label longer than this is left to overhang, so that it does not push every other row's values
/// away.
const WIDEST_LABEL: usize = 60;

pub const FIRST_DIFFERENCE: &str = "first difference";

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
}

struct Row {
    section: String,
    label: String,
    cells: [String; 2],
    mark: Option<&'static str>,
}

impl Table {
    /// The section's name is shown on its first row.
    pub fn row(&mut self, section: &str, label: impl Into<String>, components: &[Datum]) {
        let hex = components.iter().map(|datum| datum.hex()).join(", ");
        let decimal = components.iter().map(|datum| datum.decimal()).join(", ");
        self.cells(section, label, [hex, decimal]);
    }

    /// A row with any text in its two columns.
    pub fn cells(&mut self, section: &str, label: impl Into<String>, cells: [String; 2]) {
        let (section, label) = (visible(section), visible(&label.into()));
        self.rows.push(Row { section, label, cells: cells.map(|cell| visible(&cell)), mark: None });
    }

    /// Points at the last row.
    pub fn mark(&mut self, text: &'static str) {
        self.rows.last_mut().into_iter().for_each(|row| row.mark = Some(text));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let widest = |column: fn(&Row) -> &str| {
            let widths = self.rows.iter().map(|row| column(row).chars().count());
            widths.filter(|&width| width <= WIDEST_LABEL).max().unwrap_or(0)
        };
        let (sections, labels, hexes) =
            (widest(|row| &row.section), widest(|row| &row.label), widest(|row| &row.cells[0]));
        let mut previous = "";
        for Row { section, label, cells: [hex, decimal], mark } in &self.rows {
            let shown =
                if std::mem::replace(&mut previous, section) == section { "" } else { section };
            let line = format!("  {shown:sections$}  {label:labels$}  {hex:hexes$}  {decimal}");
            let mark = mark.map_or(String::new(), |text| styled(BAD, format!("  <- {text}")));
            writeln!(f, "{}{mark}", line.trim_end())?;
        }
        Ok(())
    }
}
