//! Aligned columns that fit the terminal.

use crate::text::one_line;
use console::{Alignment, Style, Term, measure_text_width, pad_str, truncate_str};

const GAP: &str = "  ";
/// One very long cell does not push every other row to the right.
const WIDEST_COLUMN: usize = 72;
/// With less room than this, a description is left out.
const LEAST_ROOM: usize = 8;

/// What happens to the last cell of a row that is wider than the terminal.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overflow {
    Cut,
    Wrap,
}

/// Rows of cells. A row's last cell runs on across the columns that the row lacks.
pub(crate) struct Table {
    overflow: Overflow,
    rows: Vec<Vec<(String, Style)>>,
}

impl Table {
    pub(crate) fn new(overflow: Overflow) -> Self {
        Self { overflow, rows: Vec::new() }
    }

    /// Adds a row whose first cell is bold.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        let styles = std::iter::once(Style::new().bold()).chain(std::iter::repeat(Style::new()));
        self.rows.push(cells.into_iter().map(|cell| one_line(cell.as_ref())).zip(styles).collect());
        self
    }

    /// Styles a cell of the row that was added last.
    pub(crate) fn style(&mut self, column: usize, style: Style) {
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.get_mut(column)) {
            cell.1 = style;
        }
    }

    /// Off a terminal, each row is one whole line.
    pub(crate) fn render(&self) -> String {
        self.render_within(width())
    }

    fn render_within(&self, width: Option<usize>) -> String {
        let widest = width.map_or(WIDEST_COLUMN, |width| WIDEST_COLUMN.min(width * 3 / 5));
        let mut columns = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (column, (cell, _)) in columns.iter_mut().zip(row).take(row.len().saturating_sub(1)) {
                *column = Some(measure_text_width(cell)).filter(|cell| *cell <= widest).unwrap_or(0).max(*column);
            }
        }
        let mut text = String::new();
        for ((last, style), leading) in self.rows.iter().filter_map(|row| row.split_last()) {
            let mut line = String::new();
            for ((cell, style), column) in leading.iter().zip(&columns) {
                line += &pad_str(&style.apply_to(cell).to_string(), *column, Alignment::Left, None);
                line += GAP;
            }
            let room = width.map(|width| width.saturating_sub(measure_text_width(&line)));
            let last = match room.filter(|room| self.overflow == Overflow::Cut && measure_text_width(last) > *room) {
                Some(..LEAST_ROOM) => "".into(),
                Some(room) => truncate_str(last, room, "…"),
                None => last.into(),
            };
            if !last.is_empty() {
                line += &style.apply_to(last).to_string();
            }
            match width {
                Some(width) => {
                    text += &textwrap::fill(line.trim_end(), textwrap::Options::new(width).subsequent_indent("    "))
                }
                None => text += line.trim_end(),
            }
            text.push('\n');
        }
        text
    }
}

/// `text`, broken between words where it is wider than the terminal.
pub(crate) fn fill(text: &str) -> String {
    width().map_or_else(|| text.to_owned(), |width| textwrap::fill(text, width))
}

fn width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

#[test]
fn rows_fit_the_width() {
    let render = |overflow, width| {
        let mut table = Table::new(overflow);
        table.row(["世界", "a description that\nruns on"]).row(["b", "short"]);
        console::strip_ansi_codes(&table.render_within(width)).into_owned()
    };
    assert_eq!(render(Overflow::Cut, None), "世界  a description that runs on\nb     short\n");
    assert_eq!(render(Overflow::Cut, Some(20)), "世界  a description…\nb     short\n");
    assert_eq!(render(Overflow::Wrap, Some(20)), "世界  a description\n    that runs on\nb     short\n");
}
