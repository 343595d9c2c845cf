//! Charts of one thing after another, on which events are marked.

use session_model::Millis;

use super::Series;
use crate::Unit;

/// An event on a chart. On a page, a pointer, a finger or the arrow keys bring up its tip.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// Its kind, which the legend names and whose ink gives the marker its shape.
    pub kind: Series,
    /// What happened, in a sentence.
    pub tip: String,
    /// A word or two that a terminal writes beside that stretch of a [`Growth`].
    pub label: Option<String>,
}

impl Mark {
    /// A mark that only a page shows.
    pub fn new(kind: Series, tip: impl Into<String>) -> Self {
        Self { kind, tip: tip.into(), label: None }
    }
}

/// Lanes of spans along one clock.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// The kinds of span.
    pub series: Vec<Series>,
    /// Each lane's label and spans.
    pub lanes: Vec<(String, Vec<Span>)>,
    /// Events, each with its place in [`Self::lanes`] and its time from the left edge.
    pub marks: Vec<(usize, Millis, Mark)>,
}

/// A stretch of a [`Timeline`] lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// When it starts, counted from the left edge of the chart.
    pub start: Millis,
    /// When it ends.
    pub end: Millis,
    /// Its place in [`Timeline::series`].
    pub series: usize,
}

/// Stacked areas over numbered steps. The size of its drawing does not grow with their number.
#[derive(Clone, Debug, PartialEq)]
pub struct Growth {
    /// The unit of every area.
    pub unit: Unit,
    /// What a step is: `request`.
    pub step: String,
    /// The areas, from the bottom up.
    pub series: Vec<Series>,
    /// For each step, one figure per series.
    pub steps: Vec<Vec<f64>>,
    /// Events, each with its place in [`Self::steps`]. Each kind has a row above the areas. Where
    /// marks crowd, the first of them is named.
    pub marks: Vec<(usize, Mark)>,
}
