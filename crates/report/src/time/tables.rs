//! Gaps, tool durations and the estimate.

use active_time::{Estimate, Gap, ModelEstimate, ToolTimes};
use session_model::{Millis, OutputKind};

use crate::Priority::{DataOnly, High, Low};
use crate::text::listed;
use crate::{Cell, Column, Document, Table};

const TOOLS_SHOWN: usize = 12;
const MODELS_SHOWN: usize = 12;

/// A sentence, because a table would wrap the path and a terminal could no longer open it.
pub(super) fn gap(gap: &Gap) -> String {
    let after = gap
        .after
        .tool
        .as_ref()
        .map_or("the prompt".to_owned(), |tool| format!("a result of {tool}"));
    let kind = match gap.idle {
        Millis::ZERO => "unsplit".to_owned(),
        idle if idle == gap.length => "idle".to_owned(),
        idle => format!("({} idle)", Cell::from(idle)),
    };
    format!(
        "{} {kind} after {after} (line {}), {}. {}",
        Cell::from(gap.length),
        gap.after.line,
        ending(gap),
        gap.location
    )
}

fn ending(gap: &Gap) -> String {
    let first_block = match gap.ended_by {
        _ if !gap.answered => return "never answered".to_owned(),
        Some(OutputKind::Thinking) => "thinking",
        Some(OutputKind::Text) => "text",
        Some(OutputKind::Call) => "a call",
        None => "an empty answer",
    };
    let streamed = gap.streaming.map(|time| format!(", streamed for {}", Cell::from(time)));
    format!(
        "ended by {first_block}: {} tokens out, {} from the cache{}",
        Cell::from(gap.output_tokens),
        Cell::from(gap.cache_read_tokens),
        streamed.unwrap_or_default(),
    )
}

pub(super) fn tools(tools: &[ToolTimes]) -> Table {
    let several_hosts = tools.windows(2).any(|pair| pair[0].host != pair[1].host);
    let duration =
        |heading| Column::new(heading).define("Of the timed calls; exact, by nearest rank.");
    let mut table = Table::new([
        Column::new("host").priority(if several_hosts { High } else { DataOnly }),
        Column::new("tool").essential(),
        Column::new("calls").essential(),
        Column::new("timed").define(
            "Calls whose duration the host recorded, or that ran alone with no sign of a wait for a person.",
        ),
        duration("p50"),
        duration("p90"),
        duration("p99"),
        Column::new("sum").define("Of the timed calls. Parallel calls each count in full."),
    ]);
    for tool in tools {
        let names = [
            tool.host.id().into(),
            tool.name.as_str().into(),
            tool.calls.into(),
            tool.timed_calls.into(),
        ];
        let durations = [tool.durations.p50, tool.durations.p90, tool.durations.p99, tool.sum];
        table.row(names.into_iter().chain(durations.map(Cell::from)));
    }
    table.cap(TOOLS_SHOWN);
    table
}

pub(super) fn estimates(estimates: &[ModelEstimate], document: &mut Document) {
    let mut table = Table::new([
        Column::new("model").essential(),
        Column::new("requests")
            .define("Those with recorded tokens, and no retry or stall.")
            .priority(Low),
        Column::new("time").define("Of those requests, from sending to the end of the answer."),
        Column::new("generation").define("The part that grows with output tokens.").essential(),
        Column::new("prefill").define("The part that grows with input tokens.").priority(High),
        Column::new("server wait")
            .define("The rest: queueing, the network and any fixed cost.")
            .essential(),
        Column::new("tokens/s")
            .define("Output tokens for each second of generation.")
            .priority(Low),
    ]);
    for estimate in estimates {
        let Some(fit) = &estimate.fit else { continue };
        let rate = Cell::Number(1000.0 / fit.ms_per_output_token.value);
        let parts = [fit.generation_ms, fit.prefill_ms, fit.server_wait_ms]
            .map(|part| share(part, estimate.time));
        let names =
            [estimate.model.as_str().into(), estimate.requests.into(), estimate.time.into()];
        table.row(names.into_iter().chain(parts).chain([rate]));
    }
    if !table.is_empty() {
        table.cap(MODELS_SHOWN);
        document.table(table).note(
            "An estimate, not a measurement: a robust fit of each request's duration on its token \
             counts, with 95% intervals.",
        );
    }
    let mut declined: Vec<_> =
        estimates.iter().filter_map(|one| Some((one.declined?, &one.model))).collect();
    declined.sort_by_key(|(reason, _)| *reason as u8);
    for same in declined.chunk_by(|a, b| a.0 == b.0) {
        let more = (same.len() > MODELS_SHOWN).then_some("others");
        let models = same.iter().take(MODELS_SHOWN).map(|(_, model)| model.as_str()).chain(more);
        document.note(format!("No estimate for {}: {}.", listed(models), same[0].0));
    }
}

fn share(part: Estimate, whole: Millis) -> Cell {
    let percent = |millis: f64| 100.0 * millis / whole.0 as f64;
    let [low, high] = part.interval.map(percent);
    let text = format!("{:.0}% ({low:.0}–{high:.0})", percent(part.value));
    Cell::Worded { text, value: part.value / whole.0 as f64 }
}
