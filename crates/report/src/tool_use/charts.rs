use std::cmp::Reverse;
use std::collections::HashMap;

use confusion::ErrorGroup::{Expected, Fault, Refused};
use confusion::{Summary, ToolRow};
use quantiles::histogram::{Bound, Histogram as Bins};
use session_model::Grouping;

use super::{calendar, failures, label};
use crate::chart::{Bars, Chart, Histogram, Histograms, Ink, Plot, Series, Trend};
use crate::{Cell, Unit};

const TOOLS_DRAWN: usize = 12;

/// Two bins to a decade, from 10 B to 300 kB.
const SIZE_BOUNDS: [u64; 10] = [10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000];

pub(super) fn outcomes(summary: &Summary) -> Chart {
    let row = |tool: &ToolRow| {
        let of = |group| {
            let kinds = tool.errors_by_kind.iter().filter(|(kind, _)| kind.group() == group);
            kinds.map(|(_, count)| count).sum()
        };
        let worked = tool.calls - tool.errors? - tool.unanswered;
        let parts = [of(Fault), of(Refused), of(Expected), tool.unanswered, worked];
        Some((label(summary, tool), parts.map(|calls| calls as f64).to_vec()))
    };
    let series = [
        ("fault", Ink::Red),
        ("refused", Ink::Purple),
        ("expected error", Ink::Orange),
        ("no result", Ink::Blue),
        ("worked", Ink::Grey),
    ];
    let bars = Bars {
        unit: Unit::Count,
        series: series.map(|(name, ink)| Series::new(name, ink)).to_vec(),
        rows: summary
            .tools
            .iter()
            .filter(|tool| tool.calls > 0)
            .filter_map(row)
            .take(TOOLS_DRAWN)
            .collect(),
        normalized: true,
    };
    let caption = "The most called tools, as shares of their calls. A red test or an empty search \
                   is an expected error.";
    Chart::new("outcomes", "How calls ended", caption, Plot::Bars(bars)).page_only()
}

pub(super) fn sizes(summary: &Summary) -> Chart {
    let mut tools: Vec<_> = summary.tools.iter().filter(|tool| tool.bytes.total.0 > 0).collect();
    tools.sort_by_key(|tool| Reverse(tool.bytes.total));
    let panel = |tool: &&ToolRow| {
        let mut bins = Bins::new(SIZE_BOUNDS.to_vec()).ok()?;
        tool.bytes.each.iter().for_each(|size| bins.insert(size.0));
        let sizes = tool.bytes.percentiles;
        Some(Histogram {
            label: label(summary, tool),
            detail: format!(
                "half are at most {}, 99% at most {}",
                Cell::from(sizes.p50),
                Cell::from(sizes.p99)
            ),
            counts: bins.iter().map(|&(_, count): &(Bound<u64>, usize)| count as u64).collect(),
        })
    };
    let histograms = Histograms {
        unit: Unit::Bytes,
        bounds: SIZE_BOUNDS.iter().map(|&bound| bound as f64).chain([f64::INFINITY]).collect(),
        panels: tools.iter().take(TOOLS_DRAWN).filter_map(panel).collect(),
    };
    let caption = "Results by size, for the tools that put the most into the context. Each bin is \
                   about three times as wide as the one before.";
    Chart::new("result-sizes", "How large results are", caption, Plot::Histograms(histograms))
}

pub(super) fn trend<'a>(
    by: &Grouping,
    periods: impl Iterator<Item = (&'a Option<String>, &'a Summary)>,
) -> Chart {
    let periods: HashMap<&str, &Summary> = periods
        .filter(|(_, summary)| summary.calls > 0)
        .filter_map(|(name, summary)| Some((name.as_deref()?, summary)))
        .collect();
    let axis = calendar::axis(by, periods.keys().copied());
    let line = |name, ink, figure: fn(&ToolRow) -> u64| {
        let share = |name: &String| {
            let period = periods.get(name.as_str())?;
            Some(period.tools.iter().map(figure).sum::<u64>() as f64 / period.calls as f64)
        };
        (Series::new(name, ink), axis.iter().map(share).collect())
    };
    let trend = Trend {
        unit: Unit::Share,
        steps: axis.clone(),
        lines: vec![
            line("faults", Ink::Red, failures),
            line("wrong tool", Ink::Blue, |tool| {
                tool.wrong_tool.unwrap_or(0) + tool.wrong_tool_inferred
            }),
            line("redundant", Ink::Orange, |tool| tool.redundant),
        ],
    };
    let caption = format!(
        "Shares of each {0}'s calls. Faults leave out refusals and red tests. Wrong-tool picks include the \
         inferred. A {0} without calls breaks the line.{1}",
        by.id(),
        calendar::caveat(by, &axis),
    );
    Chart::new("trend", "Calls that went wrong, over time", caption, Plot::Trend(trend))
}
