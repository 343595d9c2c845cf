//! From measured runs to charts and readings.

use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use serde::Serialize;
use session_model::Millis;
use sheet::Sheet;

use super::{Difference, Error, Measure, Pair, RangeChart, Reading};
use crate::{Figures, Times};

/// A table's last row is no scenario if it has one of these names.
const CLOSING_ROWS: [&str; 5] = ["total", "grand total", "sum", "average", "mean"];

/// The two runs of each scenario, in run order.
#[derive(Clone, Debug)]
pub struct Runs {
    pub(super) names: [String; 2],
    pub(super) pairs: Pairs,
    pub(super) unpaired: Vec<Unpaired>,
}

#[derive(Clone, Debug)]
pub(super) enum Pairs {
    Measured(Vec<(String, [Figures; 2])>),
    Given(Vec<(String, [Millis; 2])>),
}

/// A scenario that is left out because it does not have exactly two runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unpaired {
    /// Its name.
    pub scenario: String,
    /// How many runs it has.
    pub runs: usize,
    /// Why a run that it seemed to have does not count.
    pub why: Option<String>,
}

impl fmt::Display for Unpaired {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} has {} run{}",
            self.scenario,
            self.runs,
            if self.runs == 1 { "" } else { "s" }
        )?;
        self.why.iter().try_for_each(|why| write!(f, " ({why})"))
    }
}

/// The charts of a set of pairs, and what each pair amounts to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Study {
    /// What runs a and b are called.
    pub runs: [String; 2],
    /// Total and active time; or, from a table, its figures.
    pub charts: Vec<RangeChart>,
    /// Each pair's runs in full, in the charts' order; none from a table.
    pub readings: Vec<Comparison>,
    /// The scenarios that were left out.
    pub unpaired: Vec<Unpaired>,
}

/// One pair, read out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Its name.
    pub scenario: String,
    /// What its difference amounts to.
    pub reading: Reading,
    /// The measures of work in which its runs clearly differ.
    pub differences: Vec<Difference>,
    /// Its first run.
    pub a: Figures,
    /// Its second.
    pub b: Figures,
}

/// Gathers items by name, in order of first appearance.
pub(super) fn gathered<T>(items: impl IntoIterator<Item = (String, T)>) -> Vec<(String, Vec<T>)> {
    let (mut indices, mut groups) = (HashMap::default(), Vec::new());
    for (name, item) in items {
        let index = *indices.entry(name.clone()).or_insert(groups.len());
        if index == groups.len() {
            groups.push((name, Vec::new()));
        }
        groups[index].1.push(item);
    }
    groups
}

/// Parts the scenarios with two runs from the others.
pub(super) fn paired<T>(
    scenarios: Vec<(String, Vec<T>)>,
    unpaired: &mut Vec<Unpaired>,
) -> Vec<(String, [T; 2])> {
    let mut pairs = Vec::new();
    for (scenario, runs) in scenarios {
        match <[T; 2]>::try_from(runs) {
            Ok(pair) => pairs.push((scenario, pair)),
            Err(runs) => unpaired.push(Unpaired { scenario, runs: runs.len(), why: None }),
        }
    }
    pairs
}

impl Runs {
    /// Reads ready figures: the columns `scenario`, `a` and `b`, in milliseconds.
    pub fn from_table(path: &Path) -> Result<Self, Error> {
        let sheet = Sheet::open(path, &["scenario", "a", "b"])?;
        let mut rows = Vec::new();
        for row in sheet.rows() {
            let mut runs = Vec::new();
            for column in ["a", "b"] {
                match row.number(column)? {
                    Some(..0.0) => return Err(row.invalid(column, "is negative").into()),
                    figure => runs.extend(figure.map(|millis| Millis(millis.round() as u64))),
                }
            }
            rows.push((row.required("scenario")?.to_owned(), runs));
        }
        rows.pop_if(|(name, _)| {
            CLOSING_ROWS.iter().any(|closing| name.eq_ignore_ascii_case(closing))
        });
        let scenarios =
            gathered(rows).into_iter().map(|(name, rows)| (name, rows.concat())).collect();
        let mut unpaired = Vec::new();
        let pairs = Pairs::Given(paired(scenarios, &mut unpaired));
        Ok(Self { names: ["a", "b"].map(String::from), pairs, unpaired })
    }

    /// Charts the pairs. Those named in `leave_out` are shown, but do not count toward the limits.
    pub fn study(self, leave_out: &[String]) -> Result<Study, Error> {
        let (charts, readings) = match self.pairs {
            Pairs::Given(pairs) => {
                let pairs = pairs.iter().map(|(name, pair)| (name.as_str(), *pair));
                (vec![RangeChart::of(Measure::Value, pairs, leave_out)], Vec::new())
            }
            Pairs::Measured(pairs) => read_out(pairs, leave_out),
        };
        let pairs = &charts[0].pairs;
        if pairs.is_empty() {
            return Err(Error::NoPairs { unpaired: self.unpaired });
        }
        if let Some(name) =
            leave_out.iter().find(|&name| !pairs.iter().any(|pair| pair.scenario == *name))
        {
            return Err(Error::NoSuchPair(name.clone()));
        }
        Ok(Study { runs: self.names, charts, readings, unpaired: self.unpaired })
    }
}

fn read_out(
    pairs: Vec<(String, [Figures; 2])>,
    leave_out: &[String],
) -> (Vec<RangeChart>, Vec<Comparison>) {
    let chart = |measure, figure: fn(&Times) -> Millis| {
        let figures = pairs
            .iter()
            .map(|(name, runs)| (name.as_str(), runs.each_ref().map(|run| figure(&run.times))));
        RangeChart::of(measure, figures, leave_out)
    };
    let charts = [chart(Measure::Total, Times::total), chart(Measure::Active, Times::active)];
    let comparison = |(index, (scenario, runs))| {
        let [on_total, on_active]: [&Pair; 2] = charts.each_ref().map(|chart| &chart.pairs[index]);
        let differences = Difference::all_of(&runs, on_active);
        let reading = Reading::of(&runs, [on_total, on_active], &differences);
        let [a, b] = runs;
        Comparison { scenario, reading, differences, a, b }
    };
    let readings = pairs.into_iter().enumerate().map(comparison).collect();
    (charts.into(), readings)
}
