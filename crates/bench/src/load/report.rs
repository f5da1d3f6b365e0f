//! One workload's results, as a Markdown table.

use std::{collections::BTreeMap, fmt};

use super::targets::TargetName;
use crate::{
    name_of,
    numbers::{median, number},
};

/// What one run measured.
pub(super) struct Figures {
    pub(super) all: Vec<Figure>,
    /// The label of the figure by which targets are compared.
    pub(super) headline: &'static str,
}

pub(super) struct Figure {
    pub(super) label: &'static str,
    value: f64,
}

impl Figure {
    pub(super) fn new(label: &'static str, value: f64) -> Self {
        Self { label, value }
    }
}

pub(super) struct Table {
    title: String,
    runs: BTreeMap<TargetName, Vec<Figures>>,
}

impl Table {
    pub(super) fn new(title: String) -> Self {
        Self { title, runs: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, target: TargetName, figures: Figures) {
        self.runs.entry(target).or_default().push(figures);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(rounds) = self.runs.values().next() else { return Ok(()) };
        let labels: Vec<_> = rounds[0].all.iter().map(|figure| figure.label).collect();
        let headline = rounds[0].headline;
        let relay = self.runs.get(&TargetName::Relay).map(|runs| median(&sorted(runs, headline)));

        writeln!(f, "### {}; median of {}\n", self.title, rounds.len())?;
        writeln!(f, "| Target | {} | {headline}, range | {headline} ÷ relay's |", labels.join(" | "))?;
        writeln!(f, "|---|{}", "--:|".repeat(labels.len() + 2))?;
        for (target, runs) in &self.runs {
            let medians: Vec<_> = labels.iter().map(|label| number(median(&sorted(runs, label)))).collect();
            let values = sorted(runs, headline);
            let range = format!("{} to {}", number(values[0]), number(values[values.len() - 1]));
            let ratio = relay.map_or(String::new(), |relay| format!("{:.2}", median(&values) / relay));
            writeln!(f, "| {} | {} | {range} | {ratio} |", name_of(target), medians.join(" | "))?;
        }
        Ok(())
    }
}

fn sorted(runs: &[Figures], label: &str) -> Vec<f64> {
    let figures = runs.iter().flat_map(|run| &run.all).filter(|figure| figure.label == label);
    let mut values: Vec<_> = figures.map(|figure| figure.value).collect();
    values.sort_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_holds_medians_and_the_ratio_to_the_relay() {
        let mut table = Table::new("direct".into());
        let run =
            |rate, p50| Figures { all: vec![Figure::new("Rate", rate), Figure::new("p50", p50)], headline: "Rate" };
        for (relay, embedded, p50) in [(9000.0, 1000.0, 30.0), (4000.0, 3000.0, 1.5), (5000.0, 2000.0, 12.0)] {
            table.add(TargetName::Relay, run(relay, 0.25));
            table.add(TargetName::Embedded, run(embedded, p50));
        }
        assert!(table.to_string().contains("| embedded | 2,000 | 12.0 | 1,000 to 3,000 | 0.40 |"), "{table}");
    }
}
