use std::cmp::Reverse;
use std::ops::Range;

use active_time::{Bucket, Gap, Lane, SessionTimeline, Times};
use jiff::tz::TimeZone;
use session_model::{Millis, Timestamp};

use super::gaps;
use crate::Unit;
use crate::chart::{Bars, Chart, Ink, Mark, Plot, Series, Span, Timeline};
use crate::text::shorten;

/// One night's wait for permission would squeeze all the work into a sliver.
const LONGEST_WAIT_DRAWN: Millis = Millis::from_secs(60);

const QUOTE_WIDTH: usize = 30;

pub(super) fn ranked(by: &str, rows: impl Iterator<Item = (String, Times)>) -> Chart {
    stacked(by, "", Plot::Bars(bars(rows)))
}

pub(super) fn in_time(by: &str, rows: impl Iterator<Item = (String, Times)>) -> Chart {
    stacked(by, &format!(" So is any {by} in which nothing happened."), Plot::Columns(bars(rows)))
}

fn stacked(by: &str, more: &str, plot: Plot) -> Chart {
    let caption =
        format!("Each bar is the agent's own time. Waits for a person are left out.{more}");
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

/// The parts of a turn's waits for a person that are not drawn.
fn cuts(turn: &Lane) -> impl Iterator<Item = Range<Timestamp>> {
    let waits = turn.stretches.iter().filter(|(_, bucket)| *bucket == Bucket::Human);
    waits.map(|(span, _)| span.start + LONGEST_WAIT_DRAWN..span.end).filter(|cut| !cut.is_empty())
}

/// How far from the left edge a moment of `turn` is drawn.
fn clock(turn: &Lane) -> impl Fn(Timestamp) -> Millis {
    let start = turn.span().start;
    // Each cut, with the length of those before it.
    let cuts = cuts(turn).scan(Millis::ZERO, |sum, cut| {
        Some((std::mem::replace(sum, *sum + (cut.end - cut.start)), cut))
    });
    let cuts = Vec::from_iter(cuts);
    move |at| {
        let last = cuts[..cuts.partition_point(|(_, cut)| cut.start < at)].last();
        at - start
            - last.map_or(Millis::ZERO, |(before, cut)| *before + (cut.end.min(at) - cut.start))
    }
}

pub(super) fn timeline(session: &SessionTimeline, most_lanes: usize, zone: &TimeZone) -> Chart {
    let holds =
        |lane: &Lane, gap: &Gap| lane.subagent == gap.subagent && lane.span().contains(&gap.start);
    let mut lanes = Vec::from_iter(&session.lanes);
    lanes.sort_by_key(|lane| {
        Reverse((session.gaps.iter().any(|gap| holds(lane, gap)), clock(lane)(lane.span().end)))
    });
    lanes.truncate(most_lanes);
    lanes.sort_by_key(|lane| lane.span().start);

    let mut timeline =
        Timeline { series: Bucket::ALL.map(series).into(), lanes: Vec::new(), marks: Vec::new() };
    let mut turn: Option<&Lane> = None;
    for (index, &lane) in lanes.iter().enumerate() {
        // A subagent is drawn under the turn that it ran in.
        let parent = turn.filter(|turn| turn.span().contains(&lane.span().start));
        let (label, clock) = match (&lane.subagent, parent) {
            (Some(_), Some(turn)) => ("↳ subagent".to_owned(), clock(turn)),
            (Some(_), None) => ("subagent".to_owned(), clock(lane)),
            (None, _) => {
                let is_sequel = turn.replace(lane).is_some_and(|last| last.prompt == lane.prompt);
                let text =
                    lane.text.as_deref().map(|text| format!(": {}", shorten(text, QUOTE_WIDTH)));
                let label = match is_sequel {
                    true => format!("after prompt {}", lane.prompt),
                    false => format!("prompt {}{}", lane.prompt, text.unwrap_or_default()),
                };
                (label, clock(lane))
            }
        };
        let spans = lane.stretches.iter().map(|(span, bucket)| Span {
            start: clock(span.start),
            end: clock(span.end),
            series: *bucket as usize,
        });
        timeline.lanes.push((label, spans.collect()));
        timeline.marks.extend(session.gaps.iter().filter(|gap| holds(lane, gap)).map(|gap| {
            let kind = Series::new("longest waits for the model", Ink::Red);
            (index, clock(gap.start), Mark::new(kind, gaps::told(gap, zone)))
        }));
    }
    let which =
        if lanes.len() < session.lanes.len() { "The longest turns are" } else { "Each turn is" };
    let caption = format!("{which} drawn from the prompt on. The time between turns is left out.");
    let is_cut = lanes.iter().any(|lane| cuts(lane).next().is_some());
    let title = if is_cut {
        "Turn by turn, with each wait for a person cut to a minute"
    } else {
        "Turn by turn"
    };
    Chart::new("timeline", title, caption, Plot::Timeline(timeline))
}
