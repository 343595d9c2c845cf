//! The layout that the terminal and SVG share.

use session_model::Millis;

use super::{Bars, Growth, Mark, Series, Span, Timeline};

/// One part of a stacked bar, placed between 0 and 1.
pub(crate) struct Part<'a> {
    pub(crate) series: &'a Series,
    pub(crate) value: f64,
    pub(crate) start: f64,
    pub(crate) end: f64,
}

pub(crate) fn drawable(value: f64) -> f64 {
    if value.is_finite() { value.max(0.0) } else { 0.0 }
}

/// The kinds of `marks`, in the order first met.
pub(crate) fn kinds_of<'a>(marks: impl Iterator<Item = &'a Mark>) -> Vec<&'a Series> {
    let mut kinds = Vec::new();
    for mark in marks {
        if !kinds.contains(&&mark.kind) {
            kinds.push(&mark.kind);
        }
    }
    kinds
}

impl Growth {
    pub(crate) fn series_in_use(&self) -> impl Iterator<Item = &Series> {
        let is_used = |at: usize| self.steps.iter().any(|values| values.get(at) > Some(&0.0));
        self.series.iter().enumerate().filter(move |(at, _)| is_used(*at)).map(|(_, series)| series)
    }

    /// At most `count` bars, each the last step of its stretch, with the first label in it.
    pub(crate) fn in_stretches(&self, count: usize) -> Bars {
        let length = self.steps.len().div_ceil(count).max(1);
        let rows = self.steps.chunks(length).enumerate().map(|(at, steps)| {
            let within = self.marks.iter().filter(|(step, _)| step / length == at);
            let label = within.filter_map(|(_, mark)| mark.label.as_ref()).next();
            let label = label.map(|label| format!(" {label}")).unwrap_or_default();
            (format!("{}{label}", at * length + steps.len()), steps[steps.len() - 1].clone())
        });
        Bars {
            unit: self.unit,
            series: self.series.clone(),
            rows: rows.collect(),
            normalized: false,
        }
    }
}

impl Bars {
    pub(crate) fn series_in_use(&self) -> impl Iterator<Item = &Series> {
        let is_used = |at: usize| self.rows.iter().any(|(_, values)| values.get(at) > Some(&0.0));
        self.series.iter().enumerate().filter(move |(at, _)| is_used(*at)).map(|(_, series)| series)
    }

    pub(crate) fn totals(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|(_, values)| values.iter().copied().map(drawable).sum())
    }

    /// The parts of each bar that are above zero.
    pub(crate) fn stacks(&self) -> impl Iterator<Item = Vec<Part<'_>>> {
        let longest = self.totals().fold(0.0, f64::max);
        self.rows.iter().zip(self.totals()).map(move |((_, values), total)| {
            let full = if self.normalized { total } else { longest };
            let values =
                self.series.iter().zip(values).filter(|(_, value)| drawable(**value) > 0.0);
            let stack = values.scan(0.0, |end: &mut f64, (series, &value)| {
                let start = std::mem::replace(end, *end + value / full);
                Some(Part { series, value, start, end: *end })
            });
            stack.collect()
        })
    }
}

impl Timeline {
    pub(crate) fn series_in_use(&self) -> impl Iterator<Item = &Series> {
        let is_used = |at: usize| {
            self.lanes.iter().flat_map(|(_, spans)| spans).any(|span| span.series == at)
        };
        self.series.iter().enumerate().filter(move |(at, _)| is_used(*at)).map(|(_, series)| series)
    }

    pub(crate) fn length(&self) -> Millis {
        self.lanes
            .iter()
            .flat_map(|(_, spans)| spans)
            .map(|span| span.end)
            .max()
            .unwrap_or_default()
    }

    /// A lane as runs of `slots` equal slots, each given to the series that fills most of it, so
    /// that a drawing's size does not grow with the number of spans.
    pub(crate) fn runs(&self, spans: &[Span], slots: usize) -> Vec<(Option<&Series>, usize)> {
        let per_milli = slots as f64 / self.length().0.max(1) as f64;
        let mut filled = vec![vec![0.0; self.series.len()]; slots];
        for span in spans {
            let (start, end) = (span.start.0 as f64 * per_milli, span.end.0 as f64 * per_milli);
            let touched =
                filled.iter_mut().enumerate().take(end.ceil() as usize).skip(start as usize);
            for (slot, by_series) in touched {
                if let Some(fill) = by_series.get_mut(span.series) {
                    *fill += end.min(slot as f64 + 1.0) - start.max(slot as f64);
                }
            }
        }
        let fullest = |by_series: &Vec<f64>| {
            let present = self.series.iter().zip(by_series).filter(|(_, fill)| **fill > 1e-9);
            present.max_by(|a, b| a.1.total_cmp(b.1)).map(|(series, _)| series)
        };
        let owners: Vec<_> = filled.iter().map(fullest).collect();
        owners.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
    }
}
