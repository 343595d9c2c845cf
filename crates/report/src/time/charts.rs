use std::cmp::Reverse;

use active_time::{Bucket, Gap, Lane, SessionTimeline, Times};
use jiff::tz::TimeZone;
use session_model::Timestamp;

use super::gaps;
use crate::Unit;
use crate::chart::{Bars, Chart, Ink, Mark, Plot, Series, Span, Timeline};
use crate::text::shorten;

const LANES_DRAWN: usize = 24;
const QUOTE_WIDTH: usize = 30;

pub(super) fn ranked(by: &str, rows: impl Iterator<Item = (String, Times)>) -> Chart {
    stacked(by, Plot::Bars(bars(rows)))
}

pub(super) fn in_time(by: &str, rows: impl Iterator<Item = (String, Times)>) -> Chart {
    stacked(by, Plot::Columns(bars(rows)))
}

fn stacked(by: &str, plot: Plot) -> Chart {
    let caption = "Each bar is the agent's own time. Waits for a person are left out.";
    Chart::new("time", format!("The agent's time by {by}"), caption, plot).page_only()
}

fn bars(rows: impl Iterator<Item = (String, Times)>) -> Bars {
    let series = [
        ("model", Ink::Blue),
        ("tools", Ink::Green),
        ("subagents with no log", Ink::Orange),
        ("other", Ink::Grey),
    ];
    let parts = |times: Times| [times.model(), times.tool, times.subagents(), times.other()];
    Bars {
        unit: Unit::Duration,
        series: series.map(|(name, ink)| Series::new(name, ink)).into(),
        rows: rows
            .map(|(label, times)| (label, parts(times).map(|it| it.0 as f64).into()))
            .collect(),
        normalized: false,
    }
}

fn series(bucket: Bucket) -> Series {
    match bucket {
        Bucket::Generation => Series::new("generating", Ink::Blue),
        Bucket::Tool => Series::new("tools", Ink::Green),
        Bucket::Idle => Series::new("waiting for the model", Ink::Orange),
        Bucket::Unsplit => Series::new("working or waiting", Ink::Grey),
        Bucket::Human => Series::new("waiting for a person", Ink::Purple),
    }
}

pub(super) fn timeline(session: &SessionTimeline, zone: &TimeZone) -> Chart {
    let holds =
        |lane: &Lane, gap: &Gap| lane.subagent == gap.subagent && lane.span().contains(&gap.start);
    let mut lanes = Vec::from_iter(&session.lanes);
    lanes.sort_by_key(|lane| {
        Reverse((
            session.gaps.iter().any(|gap| holds(lane, gap)),
            lane.span().end - lane.span().start,
        ))
    });
    lanes.truncate(LANES_DRAWN);
    lanes.sort_by_key(|lane| lane.span().start);

    let mut timeline =
        Timeline { series: Bucket::ALL.map(series).into(), lanes: Vec::new(), marks: Vec::new() };
    let mut turn = Timestamp::MIN..Timestamp::MIN;
    for (index, lane) in lanes.iter().enumerate() {
        // A subagent is drawn under the turn that it ran in.
        let (label, origin) = match (&lane.subagent, lane.span()) {
            (Some(_), own) if turn.contains(&own.start) => ("↳ subagent".to_owned(), turn.start),
            (Some(_), own) => ("subagent".to_owned(), own.start),
            (None, own) => {
                turn = own;
                let text =
                    lane.text.as_deref().map(|text| format!(": {}", shorten(text, QUOTE_WIDTH)));
                (format!("prompt {}{}", lane.prompt, text.unwrap_or_default()), turn.start)
            }
        };
        let spans = lane.stretches.iter().map(|(span, bucket)| Span {
            start: span.start - origin,
            end: span.end - origin,
            series: *bucket as usize,
        });
        timeline.lanes.push((label, spans.collect()));
        timeline.marks.extend(session.gaps.iter().filter(|gap| holds(lane, gap)).map(|gap| {
            let kind = Series::new("longest waits for the model", Ink::Red);
            (index, gap.start - origin, Mark::new(kind, gaps::told(gap, zone)))
        }));
    }
    let which =
        if lanes.len() < session.lanes.len() { "The longest turns are" } else { "Each turn is" };
    let caption = format!("{which} drawn from the prompt on. The time between turns is left out.");
    Chart::new("timeline", "Turn by turn", caption, Plot::Timeline(timeline))
}
