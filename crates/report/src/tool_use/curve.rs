//! How one session's context grew.

use bill::{CurvePoint, MissCause, Part};

use super::bill::words;
use crate::Unit;
use crate::chart::{Bars, Chart, Ink, Plot, Series};

const BARS: usize = 12;

const SERIES: [(&str, Ink, &[Part]); 6] = [
    ("prefix", Ink::Grey, &[Part::Prefix]),
    ("results", Ink::Blue, &[Part::Results]),
    ("arguments", Ink::Green, &[Part::Arguments]),
    ("thinking", Ink::Purple, &[Part::Thinking]),
    ("other text", Ink::Orange, &[Part::Prompts, Part::Injected, Part::Text, Part::Summaries]),
    ("cause unknown", Ink::Red, &[Part::Inherited, Part::Unexplained]),
];

/// One bar for each stretch of requests, which shows the last of them. A subagent has a context of
/// its own, so it is drawn only if the main conversation has none.
pub(super) fn chart(points: &[CurvePoint<'_>]) -> Chart {
    let subagent = |point: &CurvePoint<'_>| point.request.conversation().subagent.clone();
    let drawn = points.iter().map(subagent).min();
    let points: Vec<_> =
        points.iter().filter(|point| drawn.as_ref() == Some(&subagent(point))).collect();

    let mut number = 0;
    let rows = points.chunks(points.len().div_ceil(BARS).max(1)).map(|stretch| {
        number += stretch.len();
        let last = stretch[stretch.len() - 1];
        let sizes =
            SERIES.map(|(.., parts)| parts.iter().map(|&part| last.tokens(part).0 as f64).sum());
        (format!("{number}{}", event_in(stretch).unwrap_or_default()), sizes.to_vec())
    });
    let series = SERIES.map(|(name, ink, _)| Series::new(name, ink)).to_vec();
    let bars = Bars { unit: Unit::Tokens, series, rows: rows.collect(), normalized: false };
    let caption = "Each bar is the context of the request with that number, in tokens. Its label \
                   names a compaction or a cache miss since the bar before.";
    Chart::new("context", "The context, request by request", caption, Plot::Bars(bars))
}

fn event_in(stretch: &[&CurvePoint<'_>]) -> Option<String> {
    if stretch.iter().any(|point| point.request.follows_compaction) {
        return Some(" compaction".to_owned());
    }
    let miss = stretch.iter().filter_map(|point| point.miss).min()?;
    (miss != MissCause::Small).then(|| format!(" miss: {}", words(miss.id())))
}
