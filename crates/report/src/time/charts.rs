use active_time::{Bucket, Lane, Times};
use session_model::{Millis, Timestamp};

use crate::Unit;
use crate::chart::{Bars, Chart, Ink, Plot, Series, Span, Timeline};

const LANES_DRAWN: usize = 24;

fn series(buckets: &[Bucket]) -> Vec<Series> {
    let ink = |bucket| match bucket {
        Bucket::Generation => Ink::Blue,
        Bucket::Tool => Ink::Green,
        Bucket::Idle => Ink::Orange,
        Bucket::Unsplit => Ink::Grey,
        Bucket::Human => Ink::Purple,
    };
    buckets.iter().map(|&bucket| Series::new(bucket.id(), ink(bucket))).collect()
}

pub(super) fn stacked(rows: impl Iterator<Item = (String, Times)>) -> Chart {
    let [own @ .., _human] = Bucket::ALL;
    let bars = Bars {
        unit: Unit::Duration,
        series: series(&own),
        rows: rows
            .map(|(label, times)| (label, own.map(|bucket| times.of(bucket).0 as f64).to_vec()))
            .collect(),
        normalized: false,
    };
    let caption = "Each bar is a row's total. Generation and tool are work, idle is wait, and unsplit \
                   may be either. A person's time is left out.";
    Chart::new("buckets", "Time by bucket", caption, Plot::Bars(bars)).page_only()
}

pub(super) fn timeline(lanes: &[Lane]) -> Chart {
    let bounds = |lane: &Lane| {
        let ends = lane.stretches.first().zip(lane.stretches.last());
        ends.map_or(Timestamp::MIN..Timestamp::MIN, |(first, last)| first.0.start..last.0.end)
    };
    let length = |lane: &Lane| bounds(lane).end - bounds(lane).start;
    let mut lengths: Vec<_> = lanes.iter().map(length).collect();
    lengths.sort_unstable_by(|a, b| b.cmp(a));
    let shortest = lengths.get(LANES_DRAWN).copied();

    let (mut drawn, mut turn) = (Vec::new(), Timestamp::MIN..Timestamp::MIN);
    for lane in lanes.iter().filter(|lane| length(lane) > shortest.unwrap_or(Millis::ZERO)) {
        // A subagent is drawn under the turn that it ran in.
        let (label, origin) = match (&lane.subagent, bounds(lane)) {
            (Some(_), own) if turn.contains(&own.start) => ("↳ subagent".to_owned(), turn.start),
            (Some(_), own) => ("subagent".to_owned(), own.start),
            (None, own) => {
                turn = own;
                (format!("prompt {}", lane.prompt), turn.start)
            }
        };
        let spans = lane.stretches.iter().map(|(span, bucket)| Span {
            start: span.start - origin,
            end: span.end - origin,
            series: *bucket as usize,
        });
        drawn.push((label, spans.collect()));
    }
    let which = if shortest.is_some() { "The longest turns" } else { "Each turn" };
    let caption = format!("{which}, from its prompt on. The time between turns is left out.");
    let timeline = Timeline { series: series(&Bucket::ALL), lanes: drawn, marks: Vec::new() };
    Chart::new("timeline", "Turn by turn", caption, Plot::Timeline(timeline))
}
