//! The report of `active-time pairs`.

use active_time::pairs::{Comparison, Pair, RangeChart, Reading, Study};
use session_model::Millis;

use super::pair_charts::{self, names};
use super::pair_findings::{self, duration};
use crate::Priority::{High, Low};
use crate::text::{counted, listed};
use crate::{Cell, Column, Document, Table};

/// What stands out, then each pair's ranges and reading, and the charts.
pub fn pairs(study: &Study) -> Document {
    let mut document = Document::new("How far apart each pair of runs is");
    let [a, b] = &study.runs;
    let count = study.charts.first().map_or(0, |chart| chart.pairs.len());
    document.subtitle(format!("{}, run {a} against run {b}", counted(count, "scenario")));
    pair_findings::add(study, &mut document);

    for chart in &study.charts {
        let (_, words) = names(chart.measure);
        document.heading(format!("On {words}")).table(table(study, chart));
        if let Some(meaning) = pair_charts::meaning(chart.measure) {
            document.note(meaning);
        }
        if let Some((mean, limit)) = chart.mean_range_ms.zip(chart.limit_ms) {
            let left_out =
                chart.pairs.iter().filter(|pair| pair.left_out).map(|pair| &pair.scenario);
            let without = Some(listed(left_out)).filter(|names| !names.is_empty());
            let without =
                without.map(|names| format!(" Both leave out {names}.")).unwrap_or_default();
            document.note(format!(
                "A pair is wide above the mean range, {}. The limit is {}.{without}",
                duration(mean),
                duration(limit)
            ));
        }
        document.chart(pair_charts::ranges(chart)).chart(pair_charts::runs(chart, &study.runs));
    }
    document.heading("Work or waiting").table(readings(study)).data_table(spreadsheet(study));
    document
}

fn word(reading: Reading) -> &'static str {
    match reading {
        Reading::Work => "work",
        Reading::Latency => "latency",
        Reading::Undecided => "undecided",
        Reading::Mixed => "mixed",
        Reading::Ordinary => "ordinary",
    }
}

fn table(study: &Study, chart: &RangeChart) -> Table {
    let mut table = Table::new([
        Column::new("scenario").essential(),
        Column::new(&study.runs[0]).define("The first run."),
        Column::new(&study.runs[1]).define("The second run."),
        Column::new("range").define("The distance between the two runs.").essential(),
        Column::new("rank").define("The pair with the largest range is number 1.").essential(),
        Column::new("standing")
            .define("A wide pair's range is above the mean. One beyond the limit is worth reading.")
            .priority(High),
    ]);
    for pair in &chart.pairs {
        let standing = match pair.beyond_limit {
            Some(true) => "wide, beyond the limit",
            _ if pair.wide => "wide",
            _ => "",
        };
        let times = [pair.a, pair.b, pair.range].map(Cell::from);
        table.row(
            [pair.scenario.as_str().into()]
                .into_iter()
                .chain(times)
                .chain([pair.rank.into(), standing.into()]),
        );
    }
    table
}

fn readings(study: &Study) -> Table {
    let change = |heading: &str, what: &str| {
        Column::new(heading).define(format!("The second run's {what}, less the first run's."))
    };
    let mut table = Table::new([
        Column::new("scenario").essential(),
        Column::new("reading").essential().define(
            "Work means that the runs did different work. Latency means that one waited longer for \
             the model. Mixed is some of each. Undecided means that the logs do not show why the \
             pair is wide. Ordinary pairs are not wide.",
        ),
        Column::new("wide on")
            .define("The times on which the pair's range is above the mean.")
            .priority(High),
        change("tool", "time in tools").priority(High),
        change("generation", "time generating output").priority(High),
        change("idle", "time waiting for answers to begin"),
        change("unsplit", "time that the log cannot divide into work and waiting"),
        change("calls", "tool calls"),
        change("output tokens", "output tokens"),
        change("cache read", "tokens read from the cache").priority(Low),
    ]);
    for (index, Comparison { scenario, reading, a, b, .. }) in study.readings.iter().enumerate() {
        let wide = study.charts.iter().filter(|chart| chart.pairs[index].wide);
        let wide = Vec::from_iter(wide.map(|chart| names(chart.measure).0));
        let time = |a: Millis, b: Millis| {
            let sign = ["-", "", "+"][(b.cmp(&a) as i8 + 1) as usize];
            let text = format!("{sign}{}", Cell::from(Millis(a.0.abs_diff(b.0))));
            Cell::Worded { text, value: b.0 as f64 - a.0 as f64 }
        };
        let count = |a: Option<u64>, b: Option<u64>| {
            Cell::from(a.zip(b).and_then(|(a, b)| b.checked_signed_diff(a)).map(Cell::Change))
        };
        table.row([
            scenario.as_str().into(),
            word(*reading).into(),
            if wide.len() > 1 { "both".into() } else { wide.concat().into() },
            time(a.times.tool, b.times.tool),
            time(a.times.generation, b.times.generation),
            time(a.times.idle, b.times.idle),
            time(a.times.unsplit, b.times.unsplit),
            count(Some(a.calls()), Some(b.calls())),
            count(a.whole_output().map(|n| n.0), b.whole_output().map(|n| n.0)),
            count(a.tokens.cache_read().map(|n| n.0), b.tokens.cache_read().map(|n| n.0)),
        ]);
    }
    table
}

/// One row for each scenario, with all that a spreadsheet needs to draw the charts again.
fn spreadsheet(study: &Study) -> Table {
    const PER_CHART: [&str; 8] = [
        "a_ms",
        "b_ms",
        "range_ms",
        "moving_range_ms",
        "mean_range_ms",
        "limit_ms",
        "rank",
        "beyond_limit",
    ];
    let of_chart =
        |chart: &RangeChart| PER_CHART.map(|column| format!("{}_{column}", names(chart.measure).0));
    let headings =
        ["scenario".to_owned()].into_iter().chain(study.charts.iter().flat_map(of_chart));
    let mut table =
        Table::new(headings.chain(["left_out", "reading"].map(String::from)).map(Column::new));

    let cells = |chart: &RangeChart, pair: &Pair| -> [Cell; 8] {
        [
            pair.a.into(),
            pair.b.into(),
            pair.range.into(),
            pair.moving_range.into(),
            chart.mean_range_ms.map(duration).into(),
            chart.limit_ms.map(duration).into(),
            pair.rank.into(),
            pair.beyond_limit.map(Cell::text).into(),
        ]
    };
    for (index, pair) in study.charts.iter().take(1).flat_map(|chart| &chart.pairs).enumerate() {
        let figures = study.charts.iter().flat_map(|chart| cells(chart, &chart.pairs[index]));
        let reading = study.readings.get(index).map(|pair| word(pair.reading));
        table.row(
            [pair.scenario.as_str().into()]
                .into_iter()
                .chain(figures)
                .chain([Cell::text(pair.left_out), reading.into()]),
        );
    }
    table
}
