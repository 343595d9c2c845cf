//! The report of `active-time pairs`.

use active_time::pairs::{Comparison, Pair, RangeChart, Reading, Study};
use session_model::Millis;

use super::pair_charts::{self, names};
use crate::Priority::{High, Low};
use crate::text::{counted, listed};
use crate::{Cell, Column, Document, Table};

/// With fewer pairs, one outlier raises the limit so much that it may never cross it.
const ENOUGH_PAIRS: usize = 8;
const NAMES_LISTED: usize = 8;

/// What stands out, then each pair's ranges and reading, and the charts.
pub fn pairs(study: &Study) -> Document {
    let mut document = Document::new("Pair ranges");
    let [a, b] = &study.runs;
    let count = study.charts.first().map_or(0, |chart| chart.pairs.len());
    document.subtitle(format!("{}, run {a} against run {b}", counted(count, "scenario")));
    findings(study, &mut document);

    for chart in &study.charts {
        let (_, words) = names(chart.measure);
        document.heading(format!("On {words}")).table(table(study, chart));
        if let Some((mean, limit)) = chart.mean_range_ms.zip(chart.limit_ms) {
            let left_out =
                chart.pairs.iter().filter(|pair| pair.left_out).map(|pair| &pair.scenario);
            let without = Some(listed(left_out)).filter(|names| !names.is_empty());
            let without = without.map(|names| format!(", without {names}")).unwrap_or_default();
            document.note(format!(
                "Mean range {}, limit {}{without}.",
                duration(mean),
                duration(limit)
            ));
        }
        document.chart(pair_charts::ranges(chart)).chart(pair_charts::runs(chart, &study.runs));
    }
    document.heading("Readings").table(readings(study)).data_table(spreadsheet(study));
    document
}

fn duration(millis: f64) -> Cell {
    Millis(millis.round() as u64).into()
}

fn findings(study: &Study, document: &mut Document) {
    for chart in &study.charts {
        let Some(index) = chart.pairs.iter().position(|pair| pair.rank == 1) else { continue };
        let widest = &chart.pairs[index];
        let standing = match (chart.limit_ms, widest.beyond_limit) {
            (Some(limit), Some(true)) => format!(", beyond the limit of {}", duration(limit)),
            (Some(limit), _) => format!(", within the limit of {}", duration(limit)),
            (None, _) => String::new(),
        };
        let reading = study
            .readings
            .get(index)
            .map(|pair| format!(" {}", read_out(pair)))
            .unwrap_or_default();
        let (words, range) = (names(chart.measure).1, Cell::from(widest.range));
        document.finding(format!(
            "The widest pair on {words} is {}: {range}{standing}.{reading}",
            widest.scenario
        ));

        let others = chart
            .pairs
            .iter()
            .filter(|pair| pair.beyond_limit == Some(true) && pair.scenario != widest.scenario);
        let others = some_of(others.map(|pair| &pair.scenario));
        if !others.is_empty() {
            document.finding(format!("Also beyond the limit on {words}: {others}."));
        }
    }
    match study.charts.first().map_or(0, RangeChart::counted) {
        ..2 => drop(document.warning("A limit takes at least 2 pairs, and 8 to be worth much.")),
        count @ ..ENOUGH_PAIRS => drop(document.warning(format!(
            "With only {count} pairs the limit is worth little: below {ENOUGH_PAIRS}, a lone outlier \
             can be unable to cross the limit that it raises itself. Go by the ranks."
        ))),
        _ => {}
    }
    if !study.unpaired.is_empty() {
        document.warning(format!(
            "Left out, as a pair takes exactly two runs: {}.",
            listed(&study.unpaired)
        ));
    }
}

fn some_of<'n>(names: impl Iterator<Item = &'n String> + Clone) -> String {
    let more = names.clone().count().checked_sub(NAMES_LISTED).filter(|&more| more > 0);
    listed(names.take(NAMES_LISTED).cloned().chain(more.map(|more| format!("{more} more"))))
}

fn read_out(pair: &Comparison) -> String {
    let active = Cell::from(Millis(pair.a.times.active().0.abs_diff(pair.b.times.active().0)));
    match pair.reading {
        Reading::Work => "The runs did different work.".to_owned(),
        Reading::Latency => {
            format!("That is latency, not work: their active times are {active} apart.")
        }
        Reading::Undecided => format!(
            "Their active times are {active} apart, but the rest is unsplit and their output is not \
             level, so it may be thinking or waiting."
        ),
        Reading::Mixed => format!("Part of that is work: their active times are {active} apart."),
        Reading::Ordinary => "No pair stands out.".to_owned(),
    }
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
        Column::new("rank").define("1 is the widest.").essential(),
        Column::new("standing").define("Wide is above the mean range.").priority(High),
    ]);
    for pair in &chart.pairs {
        let standing = match pair.beyond_limit {
            Some(true) => "beyond the limit",
            _ if chart.is_wide(pair) => "wide",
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
    let change =
        |what: &str| Column::new(what).define(format!("The second run's {what} less the first's."));
    let mut table = Table::new([
        Column::new("scenario").essential(),
        Column::new("reading").essential().define(
            "Work: wide on active time. Latency: wide on total time, with an active range under a \
             quarter of that. Undecided: the same, but the difference is unsplit and output differs \
             by over 10%. Mixed: wide on total time otherwise.",
        ),
        change("active"),
        change("idle"),
        change("unsplit"),
        change("output tokens").priority(High),
        change("cache read").priority(Low),
        change("calls").priority(Low),
    ]);
    for Comparison { scenario, reading, a, b, .. } in &study.readings {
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
            time(a.times.active(), b.times.active()),
            time(a.times.idle, b.times.idle),
            time(a.times.unsplit, b.times.unsplit),
            count(a.tokens.output().map(|n| n.0), b.tokens.output().map(|n| n.0)),
            count(a.tokens.cache_read().map(|n| n.0), b.tokens.cache_read().map(|n| n.0)),
            count(Some(a.calls()), Some(b.calls())),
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
