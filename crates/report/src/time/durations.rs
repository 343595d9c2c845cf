//! How long tools and commands took.

use active_time::{CommandTimes, Durations, ToolTimes};

use super::{Breakdown, Layout};
use crate::Priority::{DataOnly, High, Low, Normal};
use crate::{Cell, Column, Document, Table};

pub(super) const COMMANDS: &str = "How long commands took";

const ROWS_SHOWN: usize = 12;
const ROWS_SHOWN_WHEN_ASKED: usize = 50;

pub(super) fn add(breakdown: &Breakdown, document: &mut Document) {
    let mut commands = commands(&breakdown.commands);
    document.heading(COMMANDS);
    if breakdown.layout == Layout::Commands {
        commands.cap(ROWS_SHOWN_WHEN_ASKED);
        document.main_table(commands);
        if breakdown.commands.is_empty() {
            document.paragraph("No shell command was run.");
        }
    } else {
        commands.cap(ROWS_SHOWN);
        document.table(commands);
    }
    document.heading("How long tools took").table(tools(&breakdown.tools));
}

/// The columns of [`cells`], where each thing timed is a `noun`.
fn columns(noun: &str) -> [Column; 6] {
    let percentile = |percent: u8, heading: String| {
        let definition = format!("{percent}% of the timed {noun}s took at most this long.");
        Column::new(heading).key(format!("p{percent}_ms")).define(definition)
    };
    [
        Column::new("time")
            .key("sum_ms")
            .define(format!(
                "The sum of the timed {noun}s. Those that ran at once each count in full."
            ))
            .essential(),
        Column::new(format!("{noun}s")).key("calls").essential(),
        Column::new("timed").key("timed_calls").define(format!(
            "The {noun}s whose length is known. Either the log records it, or the call ran alone \
             with no sign of a wait for a person."
        )),
        percentile(50, format!("median {noun}")).priority(High),
        percentile(90, format!("p90 {noun}")),
        percentile(99, format!("p99 {noun}")).priority(Low),
    ]
}

fn cells(durations: &Durations) -> [Cell; 6] {
    let Durations { calls, timed_calls, percentiles, sum, .. } = *durations;
    let [p50, p90, p99] = [percentiles.p50, percentiles.p90, percentiles.p99].map(Cell::from);
    [sum.into(), calls.into(), timed_calls.into(), p50, p90, p99]
}

fn tools(tools: &[ToolTimes]) -> Table {
    let several_hosts = tools.windows(2).any(|pair| pair[0].host != pair[1].host);
    let names = [
        Column::new("tool").essential(),
        Column::new("host").priority(if several_hosts { High } else { DataOnly }),
    ];
    let mut table = Table::new(names.into_iter().chain(columns("call")));
    for tool in tools {
        let names = [tool.name.as_str().into(), tool.host.id().into()];
        table.row(names.into_iter().chain(cells(&tool.durations)));
    }
    table.cap(ROWS_SHOWN);
    table
}

fn commands(commands: &[CommandTimes]) -> Table {
    let name = Column::new("command")
        .define("The first program of a shell command that does work, with its subcommand.");
    let polls = Column::new("polls")
        .define("Later calls that waited for a command that was still running. Their time is part of its run.")
        .priority(if commands.iter().any(|command| command.polls > 0) { Normal } else { DataOnly });
    let mut table = Table::new([name.essential()].into_iter().chain(columns("run")).chain([polls]));
    for command in commands {
        let name = [command.name.as_str().into()];
        table.row(name.into_iter().chain(cells(&command.durations)).chain([command.polls.into()]));
    }
    table
}
