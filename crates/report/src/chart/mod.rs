//! Charts as data. Renderers choose scales, ticks and layout.
//!
//! Figures are `f64`s in the [`Unit`] that their chart names.

mod geometry;
mod marked;
mod tree;

pub(crate) use self::geometry::{drawable, kinds_of};
pub use self::marked::{Growth, Mark, Span, Timeline};
pub use self::tree::{Branch, Tree};
use crate::Unit;

/// A figure with a title and a caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// A short name fit for a file: `total-range`.
    pub name: String,
    /// What the chart shows.
    pub title: String,
    /// How to read it, and what its figures mean.
    pub caption: String,
    /// What is drawn.
    pub plot: Plot,
    /// Whether a terminal draws it too. Only bars, growths and timelines can be.
    pub in_terminal: bool,
}

impl Chart {
    /// A chart that is drawn wherever it can be.
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        caption: impl Into<String>,
        plot: Plot,
    ) -> Self {
        let (name, title, caption) = (name.into(), title.into(), caption.into());
        Self { name, title, caption, plot, in_terminal: true }
    }

    /// Keeps the chart out of the terminal.
    #[must_use]
    pub fn page_only(self) -> Self {
        Self { in_terminal: false, ..self }
    }
}

/// The kinds of chart.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant is described by its type")]
pub enum Plot {
    Bars(Bars),
    /// Bars that stand upright, for periods in order. They are never normalized.
    Columns(Bars),
    Growth(Growth),
    Scatter(Scatter),
    Histograms(Histograms),
    Trend(Trend),
    Timeline(Timeline),
    Control(Control),
    Paired(Paired),
    Forest(Forest),
    Grid(Grid),
}

impl Plot {
    pub(crate) fn fits_a_terminal(&self) -> bool {
        matches!(self, Self::Bars(_) | Self::Growth(_) | Self::Timeline(_))
    }

    /// Whether there is nothing to draw.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Bars(bars) | Self::Columns(bars) => bars.rows.is_empty(),
            Self::Growth(growth) => growth.steps.is_empty(),
            Self::Scatter(scatter) => scatter.points.is_empty(),
            Self::Histograms(histograms) => histograms.panels.is_empty(),
            Self::Trend(trend) => trend.steps.is_empty() || trend.lines.is_empty(),
            Self::Timeline(timeline) => timeline.lanes.is_empty(),
            Self::Control(control) => control.points.is_empty(),
            Self::Paired(paired) => paired.pairs.is_empty(),
            Self::Forest(forest) => forest.rows.is_empty(),
            Self::Grid(grid) => grid.rows.is_empty() || grid.columns.is_empty(),
        }
    }
}

/// How a series is drawn. Each ink has a texture, a marker and a terminal glyph of its own, so no
/// chart depends on colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    /// Solid, for the main series.
    Blue,
    /// Hatched upward.
    Green,
    /// Dotted.
    Orange,
    /// Hatched downward.
    Purple,
    /// Cross-hatched, for what went wrong.
    Red,
    /// Pale, for the unremarkable rest.
    Grey,
}

impl Ink {
    /// Every ink, in the order to hand them out.
    pub const ALL: [Self; 6] =
        [Self::Blue, Self::Green, Self::Orange, Self::Purple, Self::Red, Self::Grey];
}

/// A named series in a legend.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its name.
    pub name: String,
    /// How it is drawn.
    pub ink: Ink,
}

impl Series {
    /// A series called `name`.
    pub fn new(name: impl Into<String>, ink: Ink) -> Self {
        Self { name: name.into(), ink }
    }
}

/// An axis of figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// What it measures.
    pub title: String,
    /// In what unit.
    pub unit: Unit,
    /// Whether equal steps are equal ratios. Zero is still shown, at the origin.
    pub log: bool,
}

/// Stacked bars.
#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    /// The unit of every part.
    pub unit: Unit,
    /// The parts of each bar, left to right.
    pub series: Vec<Series>,
    /// Each bar's label and one figure per series.
    pub rows: Vec<(String, Vec<f64>)>,
    /// Whether every bar fills the width, to compare shares instead of sizes.
    pub normalized: bool,
}

/// Labelled points. Where labels would collide, earlier points keep theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The kinds of point.
    pub series: Vec<Series>,
    /// The points, most important first.
    pub points: Vec<Point>,
}

/// A point of a [`Scatter`].
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Its name.
    pub label: String,
    /// Its horizontal figure.
    pub x: f64,
    /// Its vertical figure.
    pub y: f64,
    /// Its place in [`Scatter::series`].
    pub series: usize,
}

/// Small histograms over the same bins, which are drawn equally wide.
#[derive(Clone, Debug, PartialEq)]
pub struct Histograms {
    /// The unit of the bounds.
    pub unit: Unit,
    /// Each bin's inclusive upper bound, ascending. The last may be infinite.
    pub bounds: Vec<f64>,
    /// The histograms.
    pub panels: Vec<Histogram>,
}

/// One of [`Histograms`].
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// Its name.
    pub label: String,
    /// A few words under the name: `p50 1.2 kB, p99 48 kB`.
    pub detail: String,
    /// One count per bin.
    pub counts: Vec<u64>,
}

/// Lines over evenly spaced steps, such as weeks.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    /// The unit of every line.
    pub unit: Unit,
    /// The label of each step.
    pub steps: Vec<String>,
    /// Each line's series and one figure per step; an unknown figure breaks the line.
    pub lines: Vec<(Series, Vec<Option<f64>>)>,
}

/// An XmR control chart: figures in order against their limit, and their moving ranges beneath.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    /// The unit of every figure.
    pub unit: Unit,
    /// The figures, in order.
    pub points: Vec<ControlPoint>,
    /// The centre line.
    pub mean: Option<f64>,
    /// The upper limit. Points above it are marked.
    pub limit: Option<f64>,
    /// The centre line of the moving ranges.
    pub mean_moving_range: Option<f64>,
    /// The upper limit of the moving ranges.
    pub moving_range_limit: Option<f64>,
}

/// A point of a [`Control`] chart.
#[derive(Clone, Debug, PartialEq)]
pub struct ControlPoint {
    /// Its name.
    pub label: String,
    /// Its figure.
    pub value: f64,
    /// Its distance from the point before.
    pub moving_range: Option<f64>,
    /// Whether it was left out of the limits, and so is drawn hollow.
    pub left_out: bool,
}

/// Two figures per row, joined by a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Paired {
    /// The unit of every figure.
    pub unit: Unit,
    /// What the first and second figures are: `run a`, `run b`.
    pub names: [String; 2],
    /// Each row's label and figures.
    pub pairs: Vec<(String, [f64; 2])>,
}

/// Estimates with their intervals, against a line of no difference.
#[derive(Clone, Debug, PartialEq)]
pub struct Forest {
    /// What the left and the right of the line mean.
    pub sides: [String; 2],
    /// The estimates.
    pub rows: Vec<Effect>,
}

/// A row of a [`Forest`]. Its figures are in margins: a gap within ±1 is too small to matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// What was measured.
    pub label: String,
    /// The estimate and its interval, in words and real units.
    pub reading: String,
    /// The estimate.
    pub estimate: f64,
    /// Its interval, if it has one.
    pub interval: Option<[f64; 2]>,
    /// Whether the interval excludes no difference.
    pub settled: bool,
}

/// A grid of shaded cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The label of each column.
    pub columns: Vec<String>,
    /// Each row's label and one tile per column.
    pub rows: Vec<(String, Vec<Option<Tile>>)>,
}

/// A cell of a [`Grid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    /// Its figure, in a few characters.
    pub text: String,
    /// How dark it is, from 0 to 1.
    pub shade: f64,
    /// What went wrong here, if anything, in a few characters. The tile is then outlined.
    pub flaw: Option<String>,
}
