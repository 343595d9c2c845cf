//! The verdicts for CSV and TSV.

use ab_harness::analysis::Analysis;
use ab_harness::stats::Scale;

use super::gap::Gap;
use super::verdicts::needs;
use super::{causes, sentences};
use crate::{Cell, Column, Table};

/// One row per comparison and metric, with the JSON's names and scales.
pub(super) fn table(analysis: &Analysis) -> Table {
    let columns = "set model a b metric verdict scale estimate interval_low interval_high p tasks a_mean b_mean \
                   tasks_needed repeats_needed spread_verdict dropped_runs rehearsal a_spent_without_result b_spent_without_result \
                   too_small cost_of_tasks_needed never_called";
    let mut table = Table::new(columns.split(' ').map(Column::new));
    for verdicts in &analysis.comparisons {
        let lost = |arm: &String| {
            let row =
                analysis.spending.iter().find(|it| it.arm == *arm && it.model == verdicts.model);
            Cell::from(row.map(|row| Cell::Number(row.spent_on_lost_attempts)))
        };
        for Gap { metric, ruling, estimate } in Gap::all(verdicts) {
            let number = |value: Option<f64>| Cell::from(value.map(Cell::Number));
            let (tasks_needed, repeats_needed) = needs(ruling.outlook);
            let names = [&verdicts.set, &verdicts.model, &verdicts.a, &verdicts.b].map(Cell::text);
            table.row(names.into_iter().chain([
                Cell::text(metric),
                Cell::text(ruling.verdict),
                if ruling.scale == Scale::Log { "log" } else { "linear" }.into(),
                Cell::Number(estimate),
                number(ruling.interval.map(|[low, _]| low)),
                number(ruling.interval.map(|[_, high]| high)),
                number(ruling.p),
                ruling.tasks.into(),
                number(ruling.a_mean),
                number(ruling.b_mean),
                tasks_needed.into(),
                repeats_needed.into(),
                verdicts.metrics[&metric].spread_verdict.map(Cell::text).into(),
                verdicts.dropped_runs.into(),
                Cell::text(analysis.rehearsal),
                lost(&verdicts.a),
                lost(&verdicts.b),
                Cell::text(ruling.is_too_small()),
                number(tasks_needed.and_then(|tasks| sentences::price(verdicts, tasks))),
                causes::never_called(verdicts).into(),
            ]));
        }
    }
    table
}
