use active_time::pairs::{Measure, RangeChart};

use crate::Unit;
use crate::chart::{Chart, Control, ControlPoint, Paired, Plot};

/// The measure's name in a file name, and in a sentence.
pub(super) fn names(measure: Measure) -> (&'static str, &'static str) {
    match measure {
        Measure::Total => ("total", "total time"),
        Measure::Active => ("active", "active time"),
        Measure::Value => ("value", "given time"),
    }
}

pub(super) fn meaning(measure: Measure) -> Option<&'static str> {
    match measure {
        Measure::Total => Some("Total time leaves out waits for a person."),
        Measure::Active => {
            Some("Active time is the time in tools and the time known to be generation.")
        }
        Measure::Value => None,
    }
}

pub(super) fn ranges(chart: &RangeChart) -> Chart {
    let points = chart.pairs.iter().map(|pair| ControlPoint {
        label: pair.scenario.clone(),
        value: pair.range.0 as f64,
        moving_range: pair.moving_range.map(|range| range.0 as f64),
        left_out: pair.left_out,
    });
    let control = Control {
        unit: Unit::Duration,
        points: points.collect(),
        mean: chart.mean_range_ms,
        limit: chart.limit_ms,
        mean_moving_range: chart.mean_moving_range_ms,
        moving_range_limit: chart.moving_range_limit_ms,
    };
    let (name, words) = names(chart.measure);
    let caption = "A range is the distance between a scenario's two runs. Pairs above the mean are \
                   wide. Pairs above the limit are marked, and worth reading. A moving range is the \
                   distance from one range to the next.";
    Chart::new(
        format!("{name}-range"),
        format!("Ranges of {words}"),
        caption,
        Plot::Control(control),
    )
}

pub(super) fn runs(chart: &RangeChart, runs: &[String; 2]) -> Chart {
    let pairs =
        chart.pairs.iter().map(|pair| (pair.scenario.clone(), [pair.a.0 as f64, pair.b.0 as f64]));
    let paired = Paired { unit: Unit::Duration, names: runs.clone(), pairs: pairs.collect() };
    let (name, words) = names(chart.measure);
    let caption = "The two runs of each scenario. The line between them is the pair's range.";
    Chart::new(format!("{name}-runs"), format!("Each run's {words}"), caption, Plot::Paired(paired))
}
