//! Runs from any harness, as a table with one row each.

use std::io::Read;
use std::path::Path;

use sheet::{Row, Sheet};

use super::{Caveat, Error, Figures, Metric, Results, Run};
use crate::stored::RunKey;

const KEY_COLUMNS: [&str; 5] = ["set", "task", "model", "arm", "repeat"];
/// The model that a run is filed under, where its arm has one of its own.
const PAIRED_MODEL: &str = "paired_model";
/// Far above any real figure, and low enough that no sum of squares overflows.
const LARGEST_FIGURE: f64 = 1e18;

impl Results {
    /// Reads a CSV with the columns `set`, `task`, `model`, `arm` and `repeat`, and one for each
    /// [`Metric`] that is known. Errors call it `path`.
    pub fn read_csv(path: impl AsRef<Path>, source: impl Read) -> Result<Self, Error> {
        let mut results = Self::default();
        results.add_sheet(path.as_ref(), &Sheet::read(path.as_ref(), source, &KEY_COLUMNS)?)?;
        results.total_costs();
        Ok(results)
    }

    pub(super) fn from_csv_files(paths: &[&Path]) -> Result<Self, Error> {
        let mut results = Self::default();
        for path in paths {
            results.add_sheet(path, &Sheet::open(path, &KEY_COLUMNS)?)?;
        }
        results.total_costs();
        Ok(results)
    }

    fn add_sheet(&mut self, path: &Path, sheet: &Sheet) -> Result<(), Error> {
        let named = Metric::ALL.map(|metric| (metric, metric.to_string()));
        let metrics: Vec<_> = named.iter().filter(|(_, column)| sheet.has(column)).collect();
        if metrics.is_empty() || sheet.rows().len() == 0 {
            return Err(Error::NoFigures(path.into()));
        }
        let [names @ .., _repeat] = KEY_COLUMNS;
        names.iter().try_for_each(|names| sheet.check_spellings(names))?;
        for row in sheet.rows() {
            let mut key = key(row)?;
            let paired = row.text(PAIRED_MODEL).filter(|&paired| paired != key.model);
            let own_model = paired.map(|paired| std::mem::replace(&mut key.model, paired.into()));
            let mut figures = Figures::default();
            for (metric, column) in &metrics {
                figures[*metric] =
                    if *metric == Metric::Pass { pass(row, column)? } else { amount(row, column)? };
            }
            let origin = format!("{}:{}", path.display(), row.line());
            let arm = key.arm.clone();
            self.insert(Run { key, figures, origin, stored: None })?;
            if let Some(arm) = self.arms.iter_mut().find(|it| it.name == arm) {
                arm.model = own_model.or(arm.model.take());
            }
        }

        let known: Vec<_> = named
            .iter()
            .map(|(_, column)| column.as_str())
            .chain(KEY_COLUMNS)
            .chain([PAIRED_MODEL])
            .collect();
        let columns: Vec<_> = sheet.other_columns(&known).map(Into::into).collect();
        if !columns.is_empty() {
            self.caveats.push(Caveat::IgnoredColumns { path: path.display().to_string(), columns });
        }
        Ok(())
    }

    fn total_costs(&mut self) {
        let costs: Vec<_> = self.runs().filter_map(|run| run.figures[Metric::Cost]).collect();
        self.spent = (!costs.is_empty()).then(|| costs.iter().sum());
        if (1..self.runs.len()).contains(&costs.len()) {
            self.caveats.push(Caveat::UnknownCosts { runs: self.runs.len() - costs.len() });
        }
    }
}

fn key(row: Row<'_>) -> Result<RunKey, sheet::Error> {
    let [set, task, model, arm, repeat] =
        KEY_COLUMNS.map(|column| row.required(column).map(str::to_owned));
    let (set, task, model, arm, _) = (set?, task?, model?, arm?, repeat?);
    let repeat =
        row.number("repeat").ok().flatten().filter(|repeat| f64::from(*repeat as u32) == *repeat);
    let repeat = repeat
        .ok_or_else(|| row.invalid("repeat", "is no whole number; number the repeats 1, 2, 3"))?;
    Ok(RunKey { set, task, model, arm, repeat: repeat as u32 })
}

fn pass(row: Row<'_>, column: &str) -> Result<Option<f64>, sheet::Error> {
    match row.text(column).map(str::to_lowercase).as_deref() {
        None => Ok(None),
        Some("true" | "yes" | "pass" | "passed") => Ok(Some(1.0)),
        Some("false" | "no" | "fail" | "failed" | "timeout") => Ok(Some(0.0)),
        Some(_) => match row.number(column) {
            Ok(Some(share @ 0.0..=1.0)) => Ok(Some(share)),
            _ => Err(row.invalid(
                column,
                "is no number from 0 to 1; write 1 for a pass and 0 for a failure",
            )),
        },
    }
}

fn amount(row: Row<'_>, column: &str) -> Result<Option<f64>, sheet::Error> {
    match row.number(column)? {
        None => Ok(None),
        Some(amount @ 0.0..=LARGEST_FIGURE) => Ok(Some(amount)),
        Some(..0.0) => Err(row.invalid(column, "is negative; leave it empty if it is unknown")),
        Some(_) => Err(row.invalid(column, "is too large to be real")),
    }
}
