//! The table.

/// One figure, from every client.
pub(super) struct Row {
    pub(super) case: String,
    pub(super) figure: &'static str,
    pub(super) higher_is_better: bool,
    pub(super) weft: f64,
    pub(super) rmcp: f64,
    pub(super) pmcp: Option<f64>,
    pub(super) floor: Option<f64>,
    pub(super) target: f64,
}

impl Row {
    /// How many times better Weft is than the better peer.
    fn lead(&self) -> f64 {
        let over = |peer: f64| if self.higher_is_better { self.weft / peer } else { peer / self.weft };
        self.pmcp.map(over).into_iter().fold(over(self.rmcp), f64::min)
    }

    pub(super) fn meets_target(&self) -> bool {
        self.lead() >= self.target
    }
}

/// Markdown that also lines up on a terminal.
pub(super) fn print(rows: &[Row]) {
    let width = rows.iter().map(|row| row.case.len()).max().unwrap_or(0);
    let line = |case: &str, figure: &str, numbers: [&str; 6], verdict: &str| {
        let numbers = numbers.map(|number| format!("{number:>8}")).join(" | ");
        println!("| {case:width$} | {figure:8} | {numbers} | {verdict:6} |");
    };
    line("Case", "Figure", ["Weft", "rmcp", "pmcp", "Floor", "Lead", "Target"], "");
    line(&"-".repeat(width), "--------", ["-------:"; 6], "------");
    for row in rows {
        let [weft, rmcp, pmcp, floor] = [Some(row.weft), Some(row.rmcp), row.pmcp, row.floor].map(number);
        // Rounded down, so that a miss never reads as its target.
        let (lead, target) = (format!("{:.2}x", (row.lead() * 100.0).floor() / 100.0), format!("{}x", row.target));
        let verdict = if row.meets_target() { "" } else { "missed" };
        line(&row.case, row.figure, [&weft, &rmcp, &pmcp, &floor, &lead, &target], verdict);
    }
}

fn number(value: Option<f64>) -> String {
    value
        .map_or_else(String::new, |value| format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0)))
}

#[cfg(test)]
mod tests {
    use super::Row;

    #[test]
    fn the_lead_is_over_the_better_peer() {
        let (case, figure, floor) = (String::new(), "", None);
        let cost =
            Row { case, figure, floor, higher_is_better: false, weft: 10.0, rmcp: 50.0, pmcp: Some(19.0), target: 2.0 };
        assert_eq!((cost.lead(), cost.meets_target()), (1.9, false));
        let rate = Row { higher_is_better: true, weft: 100.0, ..cost };
        assert_eq!((rate.lead(), rate.meets_target()), (2.0, true));
    }
}
