//! The sentences that the report on pairs opens with.

use active_time::Figures;
use active_time::pairs::{Comparison, Difference, Pair, RangeChart, Reading, Study};
use session_model::Millis;

use super::pair_charts::names;
use crate::text::{counted, first_few, listed};
use crate::{Cell, Document};

/// With fewer pairs, one outlier raises the limit so much that it may never cross it.
const ENOUGH_PAIRS: usize = 8;

pub(super) fn duration(millis: f64) -> Cell {
    Millis(millis.round() as u64).into()
}

pub(super) fn add(study: &Study, document: &mut Document) {
    let mut told = None;
    for chart in &study.charts {
        let Some(index) = chart.pairs.iter().position(|pair| pair.rank == 1) else { continue };
        let (widest, (_, words)) = (&chart.pairs[index], names(chart.measure));
        let mut sentences = vec![format!(
            "On {words}, the two runs of {} are furthest apart: {}.",
            widest.scenario,
            Cell::from(widest.range),
        )];
        sentences.extend(standing(chart, widest));
        if told.replace(index) != Some(index) {
            sentences.extend(study.readings.get(index).map(|pair| read_out(pair, &study.runs)));
        }
        document.finding(sentences.join(" "));

        let beyond = chart.pairs.iter().filter(|pair| pair.beyond_limit == Some(true));
        let others =
            first_few(beyond.map(|pair| &pair.scenario).filter(|&name| *name != widest.scenario));
        if !others.is_empty() {
            document.finding(format!("Also beyond the limit on {words}: {others}."));
        }
    }
    let count = study.charts.first().map_or(0, RangeChart::counted);
    if count < 2 {
        document
            .warning("There is no limit, as that takes at least 2 pairs. A useful one takes 8.");
    } else if count < ENOUGH_PAIRS {
        document.warning(format!(
            "With only {count} pairs, go by the ranks and not by the limit. Below {ENOUGH_PAIRS} \
             pairs, one wide pair can raise the limit above itself."
        ));
    }
    if !study.unpaired.is_empty() {
        document.warning(format!(
            "A pair takes exactly two runs. These are left out: {}.",
            listed(&study.unpaired)
        ));
    }
}

fn standing(chart: &RangeChart, pair: &Pair) -> Option<String> {
    let side = if pair.beyond_limit? { "beyond" } else { "within" };
    Some(format!("That is {side} the limit of ordinary variation, {}.", duration(chart.limit_ms?)))
}

fn read_out(pair: &Comparison, runs: &[String; 2]) -> String {
    let [a, b] = [&pair.a, &pair.b].map(|run| run.times);
    let active = Cell::from(Millis(a.active().0.abs_diff(b.active().0)));
    let slower = &runs[usize::from(b.total() > a.total())];
    let verdict = match (pair.reading, pair.differences.is_empty()) {
        (Reading::Ordinary, _) => return "No pair stands out.".to_owned(),
        (Reading::Latency, _) => {
            return format!(
                "Run {slower} waited longer for the model. The time spent working differs by only {active}."
            );
        }
        (Reading::Work, _) => "The runs did different work.",
        (Reading::Mixed, _) => "The runs differ both in work and in waiting.",
        (Reading::Undecided, false) => "The logs cannot tell whether that is work or waiting.",
        (Reading::Undecided, true) => {
            "The logs show no clear difference in tool time, generation, calls or tokens."
        }
    };
    let shown = pair.differences.iter().map(|&difference| {
        let [a, b] = [&pair.a, &pair.b].map(|run| figure(difference, run));
        let opening = match difference {
            Difference::ToolTime => "Tools took",
            Difference::Generation => "The model generated for",
            Difference::Calls => "The model made",
            Difference::OutputTokens => "The model wrote",
        };
        format!(" {opening} {a} in run {} and {b} in run {}.", runs[0], runs[1])
    });
    [verdict.to_owned()].into_iter().chain(shown).collect()
}

fn figure(difference: Difference, run: &Figures) -> String {
    match difference {
        Difference::ToolTime => Cell::from(run.times.tool).to_string(),
        Difference::Generation => Cell::from(run.times.generation).to_string(),
        Difference::Calls => counted(run.calls(), "call"),
        Difference::OutputTokens => format!("{} tokens", Cell::from(run.tokens.output())),
    }
}
