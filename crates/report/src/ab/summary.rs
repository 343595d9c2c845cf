//! Each arm's means, the task-by-arm grid, and the runs that are worth a look.

use std::collections::BTreeMap;

use ab_harness::analysis::{Analysis, ArmSummary, Metric, NotedRun, TaskSummary};
use ab_harness::stats::Level;

use super::metrics;
use super::names::Names;
use crate::chart::{Chart, Grid, Plot, Tile};
use crate::text::{counted, shorten};
use crate::{Cell, Column, Document, Priority, Table, Unit};

const OUTLAY: [(Metric, Priority); 7] = [
    (Metric::Pass, Priority::High),
    (Metric::InputTokens, Priority::High),
    (Metric::OutputTokens, Priority::Low),
    (Metric::Cost, Priority::High),
    (Metric::WallMs, Priority::Low),
    (Metric::TotalMs, Priority::Normal),
    (Metric::ActiveMs, Priority::Normal),
];
const TOOL_USE: [(Metric, Priority); 7] = [
    (Metric::ToolCalls, Priority::High),
    (Metric::Errors, Priority::High),
    (Metric::Rejected, Priority::Normal),
    (Metric::Denied, Priority::Low),
    (Metric::Redundant, Priority::Normal),
    (Metric::WrongTool, Priority::High),
    (Metric::CallsBeforeTouch, Priority::High),
];
const GRID_ROWS: usize = 60;
const NOTED_ROWS: usize = 200;
/// The ratio to a task's cheapest arm that gets the darkest shade.
const DARKEST_RATIO: f64 = 3.0;

pub(super) fn add(document: &mut Document, analysis: &Analysis, names: &Names<'_>) {
    if analysis.cells.is_empty() {
        return;
    }
    document.heading("Means per run");
    if analysis
        .cells
        .iter()
        .flat_map(|cell| cell.metrics.values())
        .any(|level| level.spread.is_some())
    {
        document
            .note("A figure in brackets is how far the repeats were apart: the highest repeat's mean minus the lowest.");
    }
    let groups = analysis.cells.chunk_by(|a, b| (&a.set, &a.model) == (&b.set, &b.model));
    let tasks = analysis.tasks.chunk_by(|a, b| (&a.set, &a.model) == (&b.set, &b.model));
    for (number, (cells, tasks)) in (1..).zip(groups.zip(tasks)) {
        let group = names.group(&cells[0].set, &cells[0].model);
        let mut part = Document::default();
        part.table(means(cells, &OUTLAY, true)).table(means(cells, &TOOL_USE, false));
        if cells.iter().any(|cell| cell.runs != cells[0].runs) {
            part.note(
                "These arms did not finish the same runs, so their means do not compare. The \
                 verdicts use only the runs that both arms finished.",
            );
        }
        if let Some(chart) = grid(cells, tasks, &group, number) {
            part.chart(chart);
        }
        if cells.len() == analysis.cells.len() {
            document.subheading(group).append(part);
        } else {
            document.fold(group, "each arm, and each task", part);
        }
    }
    document.heading("Failed runs").table(noted(&analysis.failures, names));
    document.heading("Runs that could not be scored").table(noted(&analysis.unscored, names));
    document.heading("Flagged runs").table(noted(&analysis.flagged, names));
}

fn means(cells: &[ArmSummary], metrics: &[(Metric, Priority)], with_runs: bool) -> Table {
    let is_known = |metric: &Metric| cells.iter().any(|cell| cell.metrics[metric].mean.is_some());
    let known: Vec<_> = metrics.iter().filter(|(metric, _)| is_known(metric)).collect();
    let runs = with_runs.then(|| {
        Column::new("runs")
            .priority(Priority::High)
            .define("Runs that passed, failed or timed out.")
    });
    let columns = known.iter().map(|&&(metric, priority)| {
        Column::new(metrics::name(metric)).priority(priority).define(metrics::definition(metric))
    });
    let mut table =
        Table::new([Column::new("arm").essential()].into_iter().chain(runs).chain(columns));
    for cell in cells.iter().filter(|_| with_runs || !known.is_empty()) {
        let levels = known.iter().map(|(metric, _)| with_spread(*metric, cell.metrics[metric]));
        table.row(
            [Cell::text(&cell.arm)]
                .into_iter()
                .chain(with_runs.then_some(cell.runs.into()))
                .chain(levels),
        );
    }
    table
}

fn with_spread(metric: Metric, level: Level) -> Cell {
    let unit = metrics::unit(metric);
    match (level.mean, level.spread) {
        (Some(0.0), _) => unit.cell(0.0),
        (Some(value), Some(spread)) => {
            let mean = unit.cell(value).to_string();
            let spread = match unit {
                Unit::Money | Unit::Number => {
                    let decimals = mean.split_once('.').map_or(0, |(_, decimals)| decimals.len());
                    format!("{spread:.decimals$}")
                }
                // What is left of the sums' rounding is no spread.
                _ if spread < value * 1e-9 => "0".into(),
                _ => unit.cell(spread).to_string(),
            };
            Cell::Worded { text: format!("{mean} ({spread})"), value }
        }
        (mean, _) => metrics::mean(metric, mean),
    }
}

fn grid(cells: &[ArmSummary], tasks: &[TaskSummary], group: &str, number: usize) -> Option<Chart> {
    let is_telling =
        |metric: &Metric| cells.iter().any(|cell| cell.metrics[metric].mean > Some(0.0));
    let metric =
        [Metric::Cost, Metric::InputTokens].into_iter().chain(Metric::JUDGED).find(is_telling)?;
    let columns: Vec<_> = cells.iter().map(|cell| cell.arm.clone()).collect();
    let mut by_task: BTreeMap<&str, Vec<&TaskSummary>> = BTreeMap::new();
    for cell in tasks {
        by_task.entry(&cell.task).or_default().push(cell);
    }
    let row = |(task, arms): (&&str, &Vec<&TaskSummary>)| {
        let least = arms.iter().filter_map(|cell| cell.means[&metric]).fold(f64::MAX, f64::min);
        let tile = |cell: &&TaskSummary| {
            let mean = cell.means[&metric];
            Tile {
                text: metrics::mean(metric, mean).to_string(),
                shade: mean
                    .filter(|mean| *mean > least)
                    .map_or(0.0, |mean| (mean / least).log(DARKEST_RATIO)),
                flaw: (cell.failed > 0).then(|| format!("{}/{} failed", cell.failed, cell.runs)),
            }
        };
        (
            (*task).to_owned(),
            columns.iter().map(|arm| arms.iter().find(|cell| cell.arm == *arm).map(tile)).collect(),
        )
    };
    let rows = by_task.iter().take(GRID_ROWS).map(row).collect();
    let mut caption = format!(
        "A darker cell is further above the lowest in its row. The darkest are {DARKEST_RATIO} times as high or more. An outline marks failed runs."
    );
    if by_task.len() > GRID_ROWS {
        caption += &format!(" {} not shown.", counted(by_task.len() - GRID_ROWS, "more task"));
    }
    let title = format!("Mean {} by task and arm: {group}", metrics::name(metric));
    Some(Chart::new(format!("tasks-{number}"), title, caption, Plot::Grid(Grid { columns, rows })))
}

fn noted(runs: &[NotedRun], names: &Names<'_>) -> Table {
    let has_reasons = runs.iter().any(|run| run.outcome.is_some());
    let mut table = Table::new([
        Column::new("task").essential(),
        Column::new("model"),
        Column::new("arm").essential(),
        Column::new("repeat").priority(Priority::High),
        Column::new("reason").priority(if has_reasons {
            Priority::Essential
        } else {
            Priority::DataOnly
        }),
        Column::new("where")
            .priority(Priority::Low)
            .define("The run's folder, or its line in the CSV."),
    ]);
    for NotedRun { key, outcome, reason, source, .. } in runs {
        let reason = reason
            .as_deref()
            .map(|reason| shorten(reason, 200))
            .or(outcome.map(|outcome| outcome.to_string()));
        let names = [&key.task, names.model(&key.model), &key.arm].map(Cell::from);
        table.row(names.into_iter().chain([
            Cell::Count(key.repeat.into()),
            reason.into(),
            Cell::text(source),
        ]));
    }
    table.cap(NOTED_ROWS);
    table
}
