use std::cmp::Reverse;

use confusion::{Group, Summary, ToolRow, TouchFigures, Touches};
use session_model::Bytes;

use super::has_several_hosts;
use crate::Priority::{DataOnly, High, Low, Normal};
use crate::{Cell, Column, Priority, Table};

const TOOLS_SHOWN: usize = 25;
const GROUPS_SHOWN: usize = 60;

const CALLS: &str = "Calls that the model issued, each counted once however many files repeat it.";
const ERRORS: &str = "Results that the host marks as failed, the rejected and the denied included.";
const REDUNDANT: &str =
    "Searches that repeat an earlier one exactly, with no edit or write between.";
const WRONG_TOOL: &str =
    "Shell calls that did a dedicated tool's job while the log shows it active.";
const INFERRED: &str =
    "The same where the log records no tool set, after that tool was seen to run.";
const RESULTS: &str = "All the text that results put into the context, in UTF-8 bytes.";

/// The columns of one tool's figures. Those that are zero for every tool are left to CSV.
fn tool_columns(summary: &Summary) -> Vec<Column> {
    let if_any = |figure: fn(&ToolRow) -> u64, priority: Priority| {
        if summary.tools.iter().any(|tool| figure(tool) > 0) { priority } else { DataOnly }
    };
    let size = |heading: &str, share: &str, priority| {
        let definition =
            format!("{share} of its results are at most this large (exact, by nearest rank).");
        Column::new(heading).key(format!("bytes_{heading}")).define(definition).priority(priority)
    };
    vec![
        Column::new("host").priority(if has_several_hosts(summary) {
            Priority::Essential
        } else {
            DataOnly
        }),
        Column::new("tool").essential(),
        Column::new("calls").define(CALLS).essential(),
        Column::new("errors").define(ERRORS).essential(),
        Column::new("rate").key("error_rate").define("Errors as a share of calls.").priority(Low),
        Column::new("rejected")
            .define("Errors from before the tool ran: bad arguments, or an unknown name.")
            .priority(if_any(|tool| tool.rejected.unwrap_or(0), Normal)),
        Column::new("denied")
            .define(
                "Errors where a person, a permission rule or a hook refused or cancelled the call.",
            )
            .priority(if_any(|tool| tool.denied.unwrap_or(0), Normal)),
        Column::new("redundant").define(REDUNDANT).priority(if_any(|tool| tool.redundant, Normal)),
        Column::new("wrong tool")
            .define(WRONG_TOOL)
            .priority(if_any(|tool| tool.wrong_tool.unwrap_or(0), High)),
        Column::new("inferred")
            .key("wrong_tool_inferred")
            .define(INFERRED)
            .priority(if_any(|tool| tool.wrong_tool_inferred, Normal)),
        Column::new("nested")
            .key("nested_calls")
            .define("Calls that a script made, not the model.")
            .priority(if_any(|tool| tool.nested_calls.unwrap_or(0), Normal)),
        Column::new("nested errors")
            .define("Nested calls that failed.")
            .priority(if_any(|tool| tool.nested_errors.unwrap_or(0), Low)),
        size("p50", "Half", Low),
        size("p90", "90%", Low),
        size("p99", "99%", High),
        Column::new("results").key("bytes_total").define(RESULTS).priority(High),
    ]
}

fn tool_cells(tool: &ToolRow) -> [Cell; 16] {
    let sizes = tool.bytes.percentiles;
    [
        tool.host.id().into(),
        tool.name.as_str().into(),
        tool.calls.into(),
        tool.errors.into(),
        tool.errors.map(|errors| Cell::share(errors, tool.calls)).into(),
        tool.rejected.into(),
        tool.denied.into(),
        tool.redundant.into(),
        tool.wrong_tool.into(),
        tool.wrong_tool_inferred.into(),
        tool.nested_calls.into(),
        tool.nested_errors.into(),
        sizes.p50.into(),
        sizes.p90.into(),
        sizes.p99.into(),
        tool.bytes.total.into(),
    ]
}

pub(super) fn tools(summary: &Summary) -> Table {
    let mut table = Table::new(tool_columns(summary));
    for tool in &summary.tools {
        table.row(tool_cells(tool));
    }
    table.cap(TOOLS_SHOWN);
    table
}

pub(super) fn tools_by_group(kind: &str, groups: &[Group]) -> Table {
    let group = Column::new(kind).key(if kind == "host" { "group" } else { kind });
    let mut table = Table::new([group].into_iter().chain(tool_columns(&Summary::default())));
    for group in groups {
        for tool in &group.summary.tools {
            table.row([group.name.as_deref().into()].into_iter().chain(tool_cells(tool)));
        }
    }
    table
}

pub(super) fn groups(kind: &str, groups: &[Group]) -> Table {
    let mut table = Table::new([
        Column::new(kind).essential(),
        Column::new("calls").define(CALLS).essential(),
        Column::new("errors").define(ERRORS).priority(High),
        Column::new("rate").define("Errors as a share of calls."),
        Column::new("redundant").define(REDUNDANT),
        Column::new("wrong tool").define(WRONG_TOOL),
        Column::new("inferred").define(INFERRED),
        Column::new("results").define(RESULTS).priority(High),
        Column::new("input tokens").define("All input, cached or not.").priority(Low),
        Column::new("output tokens").priority(Low),
    ]);
    let mut groups: Vec<_> = groups.iter().collect();
    if kind != "week" {
        groups.sort_by_key(|group| Reverse(group.summary.calls));
    }
    for Group { name, summary } in groups {
        let sum = |figure: fn(&ToolRow) -> Option<u64>| {
            summary.tools.iter().filter_map(figure).reduce(|a, b| a + b)
        };
        let errors = sum(|tool| tool.errors);
        table.row([
            name.as_deref().into(),
            summary.calls.into(),
            errors.into(),
            errors.map(|errors| Cell::share(errors, summary.calls)).into(),
            sum(|tool| Some(tool.redundant)).into(),
            sum(|tool| tool.wrong_tool).filter(|_| summary.unscored_calls < summary.calls).into(),
            sum(|tool| Some(tool.wrong_tool_inferred)).into(),
            summary.tools.iter().map(|tool| tool.bytes.total).sum::<Bytes>().into(),
            summary.tokens.input().map(|_| summary.tokens.at_least().total_input()).into(),
            summary.tokens.output().into(),
        ]);
    }
    table.cap(GROUPS_SHOWN);
    table
}

pub(super) fn touches(touches: &Touches) -> Table {
    const TOOLS_NAMED: usize = 4;
    let calls = |heading| {
        Column::new(heading).priority(High).define(
            "Calls in a task before the first whose arguments or result name the file it first edits.",
        )
    };
    let mut table = Table::new([
        Column::new("tasks").essential().define(
            "A task runs from one human prompt to the next. Its file was not seen before if no earlier task of the \
             conversation read or changed it.",
        ),
        Column::new("count").define("Tasks that made an edit.").essential(),
        calls("p50"),
        calls("p90"),
        calls("p99"),
        Column::new("first touched by").define("The tools that most often named the file first.").essential(),
    ]);
    for (name, figures) in
        [("with an edit", &touches.all), ("file not seen before", &touches.fresh)]
    {
        let TouchFigures { tasks: tasks @ 1.., calls_before, by_tool } = figures else { continue };
        let mut tools: Vec<_> = by_tool.iter().collect();
        tools.sort_by_key(|&(_, count)| Reverse(count));
        let tools = tools
            .iter()
            .take(TOOLS_NAMED)
            .map(|(tool, count)| format!("{tool} {}", Cell::share(**count, *tasks)));
        let percentiles = [calls_before.p50, calls_before.p90, calls_before.p99];
        let percentiles = percentiles.map(|calls| calls.map(u64::from).into());
        let tools = tools.collect::<Vec<_>>().join(", ");
        table.row(
            [name.into(), (*tasks).into()].into_iter().chain(percentiles).chain([tools.into()]),
        );
    }
    table
}

pub(super) fn tokens(summary: &Summary) -> Table {
    let mut table = Table::new([
        Column::new("responses")
            .define("Each counted once, at its final figure; subagents and compactions too."),
        Column::new("input")
            .define("Input tokens that were neither read from the cache nor written to it."),
        Column::new("cache read").define("Input tokens read from the prompt cache."),
        Column::new("cache write").define("Input tokens written to the prompt cache."),
        Column::new("output").define("Output tokens, thinking included."),
    ]);
    let tokens = summary.tokens;
    let figures = [tokens.input(), tokens.cache_read(), tokens.cache_write(), tokens.output()];
    table.row([summary.responses.into()].into_iter().chain(figures.map(Cell::from)));
    table
}
