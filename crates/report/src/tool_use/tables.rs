//! The tables of tools, first touches and tokens.

use std::cmp::Reverse;
use std::collections::HashMap;

use ::bill::{Bill, CallFigures};
use confusion::{Summary, ToolRow, TouchFigures, Touches};

use super::groups::Group;
use super::{bill, has_several_hosts};
use crate::Priority::{DataOnly, High, Low, Normal};
use crate::{Cell, Column, Priority, Table};

pub(super) const CALLS: &str =
    "Calls that the model issued, each counted once however many files repeat it.";
pub(super) const ERRORS: &str =
    "Results that the host marks as failed, the rejected and the denied included.";
pub(super) const FAULTS: &str = "Errors where the tool or its use was at fault. Red tests, empty searches and refusals are not.";
pub(super) const REDUNDANT: &str =
    "Searches that repeat an earlier one exactly, with no edit between and the same output.";
pub(super) const WRONG_TOOL: &str = "Shell calls that one call of a dedicated tool could have replaced, while the log shows it active.";
pub(super) const INFERRED: &str =
    "The same where the log records no tool set, after that tool was seen to run.";
pub(super) const RESULTS: &str = "All the text that results put into the context, in UTF-8 bytes.";

const TOOL_COLUMNS: usize = 22;

/// The columns of one tool's figures. Those that are zero for every tool are left to CSV.
fn tool_columns(summary: &Summary) -> [Column; TOOL_COLUMNS] {
    let if_any = |figure: fn(&ToolRow) -> u64, priority: Priority| {
        if summary.tools.iter().any(|tool| figure(tool) > 0) { priority } else { DataOnly }
    };
    let size = |heading: &str, share: &str, priority| {
        let definition =
            format!("{share} of its results are at most this large (exact, by nearest rank).");
        Column::new(heading).key(format!("bytes_{heading}")).define(definition).priority(priority)
    };
    [
        Column::new("host").priority(if has_several_hosts(summary) {
            Priority::Essential
        } else {
            DataOnly
        }),
        Column::new("tool").essential(),
        Column::new("calls").define(CALLS).essential(),
        Column::new("errors").define(ERRORS).priority(High),
        Column::new("error rate").priority(DataOnly),
        Column::new("faults").define(FAULTS).essential(),
        Column::new("rate").key("fault_rate").define("Faults as a share of calls.").priority(Low),
        Column::new("rejected")
            .define("Errors from before the tool ran: bad arguments, or an unknown name.")
            .priority(if_any(|tool| tool.rejected.unwrap_or(0), Normal)),
        Column::new("denied")
            .define(
                "Errors where a person, a permission rule or a hook refused or cancelled the call.",
            )
            .priority(if_any(|tool| tool.denied.unwrap_or(0), Normal)),
        Column::new("redundant").define(REDUNDANT).priority(if_any(|tool| tool.redundant, Normal)),
        Column::new("re-reads")
            .key("rereads")
            .define("Results of 1,000 bytes or more whose text was already in the context.")
            .priority(if_any(|tool| tool.rereads, Normal)),
        Column::new("cut short")
            .define("Results that the host left part of out.")
            .priority(if_any(|tool| tool.cut_short, Low)),
        Column::new("polls")
            .define("Calls that only waited.")
            .priority(if_any(|tool| tool.polls, Low)),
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
        Column::new("nested faults")
            .define("Those that were faults, in a script that did not fail.")
            .priority(if_any(|tool| tool.nested_faults.unwrap_or(0), Normal)),
        size("p50", "Half", Low),
        size("p90", "90%", Low),
        size("p99", "99%", High),
        Column::new("results").key("bytes_total").define(RESULTS).priority(High),
    ]
}

fn tool_cells(tool: &ToolRow) -> [Cell; TOOL_COLUMNS] {
    let sizes = tool.bytes.percentiles;
    [
        tool.host.id().into(),
        tool.name.as_str().into(),
        tool.calls.into(),
        tool.errors.into(),
        tool.errors.map(|errors| Cell::share(errors, tool.calls)).into(),
        tool.faults.into(),
        tool.faults.map(|faults| Cell::share(faults, tool.calls)).into(),
        tool.rejected.into(),
        tool.denied.into(),
        tool.redundant.into(),
        tool.rereads.into(),
        tool.cut_short.into(),
        tool.polls.into(),
        tool.wrong_tool.into(),
        tool.wrong_tool_inferred.into(),
        tool.nested_calls.into(),
        tool.nested_errors.into(),
        tool.nested_faults.into(),
        sizes.p50.into(),
        sizes.p90.into(),
        sizes.p99.into(),
        tool.bytes.total.into(),
    ]
}

/// The columns that the bill adds to [`tool_columns`].
fn cost_columns() -> [Column; 6] {
    [
        Column::new("cost").key("usd").define(bill::COST).essential(),
        Column::new("share")
            .key("usd_share")
            .define("Its cost as a share of the bill.")
            .priority(High),
        Column::new("round trips").key("round_trip_usd").define(bill::ROUND_TRIPS).priority(High),
        Column::new("carried tokens").define(bill::CARRIED).priority(Low),
        Column::new("argument tokens").priority(DataOnly),
        Column::new("result tokens").priority(DataOnly),
    ]
}

/// The cells of [`tool_columns`] and [`cost_columns`] for each tool, the dearest first.
fn tool_rows<'a>(summary: &'a Summary, bill: &'a Bill) -> impl Iterator<Item = Vec<Cell>> {
    let mut counted: HashMap<_, _> =
        summary.tools.iter().map(|tool| ((tool.host, &*tool.name), tool)).collect();
    let mut rows = Vec::new();
    for tool in &bill.tools {
        let CallFigures {
            usd, round_trip_usd, carried_tokens, argument_tokens, result_tokens, ..
        } = tool.figures;
        // A filter may keep the requests that carried a tool's results, and none of its calls.
        let mut cells = match counted.remove(&(tool.host, &*tool.name)) {
            Some(counts) => tool_cells(counts).to_vec(),
            None => vec![tool.host.id().into(), tool.name.as_str().into(), Cell::Count(0)],
        };
        cells.resize(TOOL_COLUMNS, Cell::Unknown);
        cells.extend([usd.into(), bill::share(bill, usd), round_trip_usd.into()]);
        cells.extend([carried_tokens, argument_tokens, result_tokens].map(Cell::from));
        rows.push(cells);
    }
    let only_nested =
        summary.tools.iter().filter(move |tool| counted.contains_key(&(tool.host, &*tool.name)));
    rows.into_iter().chain(only_nested.map(|tool| tool_cells(tool).to_vec()))
}

/// Each tool's cost, with its chief counts. CSV has them all.
pub(super) fn tools(summary: &Summary, bill: &Bill) -> Table {
    let chief = ["host", "tool", "calls", "faults", "bytes_p99", "bytes_total"];
    let columns = tool_columns(summary).map(|column| match chief.contains(&&*column.key) {
        true => column,
        false => column.priority(DataOnly),
    });
    let mut table = Table::new(columns.into_iter().chain(cost_columns()));
    tool_rows(summary, bill).for_each(|row| _ = table.row(row));
    table
}

/// All of each tool's counts, the most called first.
pub(super) fn signals(summary: &Summary) -> Table {
    let mut table = Table::new(tool_columns(summary));
    summary.tools.iter().for_each(|tool| _ = table.row(tool_cells(tool)));
    table
}

pub(super) fn tools_by_group(kind: &str, groups: &[Group]) -> Table {
    let group = Column::new(kind).key(if kind == "host" { "group" } else { kind });
    let mut table = Table::new(
        [group].into_iter().chain(tool_columns(&Summary::default())).chain(cost_columns()),
    );
    for Group { name, summary, bill } in groups {
        for row in tool_rows(summary, bill) {
            table.row([name.as_deref().into()].into_iter().chain(row));
        }
    }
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
