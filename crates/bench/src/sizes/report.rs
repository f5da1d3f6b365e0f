//! One workload's results on one store, as a Markdown table with a column for each size.

use std::fmt;

use indicatif::HumanCount;

use crate::numbers::number;

/// A label, and what was measured.
pub(super) type Figure = (&'static str, f64);

pub(super) struct Table {
    title: String,
    unit: &'static str,
    columns: Vec<Column>,
}

struct Column {
    size: usize,
    figures: Vec<Figure>,
}

impl Table {
    pub(super) fn new(title: String, unit: &'static str) -> Self {
        Self { title, unit, columns: Vec::new() }
    }

    /// Sizes must ascend, and each must have the same figures in the same order.
    pub(super) fn add(&mut self, size: usize, figures: Vec<Figure>) {
        self.columns.push(Column { size, figures });
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [smallest, .., largest] = &self.columns[..] else { return Ok(()) };
        let sizes: Vec<_> = self.columns.iter().map(|column| HumanCount(column.size as u64).to_string()).collect();

        writeln!(f, "### {}\n", self.title)?;
        writeln!(f, "| {} | {} | Largest ÷ smallest |", self.unit, sizes.join(" | "))?;
        writeln!(f, "|---|{}", "--:|".repeat(sizes.len() + 1))?;
        for (row, (label, least)) in smallest.figures.iter().enumerate() {
            let values: Vec<_> = self.columns.iter().map(|column| number(column.figures[row].1)).collect();
            writeln!(f, "| {label} | {} | {} |", values.join(" | "), number(largest.figures[row].1 / least))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_ends_in_the_ratio_of_the_largest_size_to_the_smallest() {
        let mut table = Table::new("group".into(), "Members");
        for (size, ack, bytes) in [(10, 2.0, 4000.0), (100, 50.0, 4000.0), (1000, 5.0, 2000.0)] {
            table.add(size, vec![("Ack", ack), ("Bytes", bytes)]);
        }
        let rows = "| Ack | 2.00 | 50.0 | 5.00 | 2.50 |\n| Bytes | 4,000 | 4,000 | 2,000 | 0.50 |\n";
        assert!(table.to_string().ends_with(rows), "{table}");
    }
}
