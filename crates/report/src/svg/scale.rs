//! Maps figures to positions, with ticks at round figures.

use super::canvas::{Canvas, LINE, text_width, widest};
use crate::Unit;

const SECOND: f64 = 1000.0;
const MINUTE: f64 = 60.0 * SECOND;
const HOUR: f64 = 60.0 * MINUTE;
/// The steps that a clock has between a second and an hour.
const CLOCK_STEPS: [f64; 7] = [
    15.0 * SECOND,
    30.0 * SECOND,
    MINUTE,
    2.0 * MINUTE,
    5.0 * MINUTE,
    15.0 * MINUTE,
    30.0 * MINUTE,
];

/// An axis from zero, or in decades, with its labelled ticks.
pub(super) struct Scale {
    /// For decades, the power of ten at the origin.
    origin: Option<f64>,
    extent: f64,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// From zero to the first round figure at or past every value, in up to `steps` steps.
    pub(super) fn linear(unit: Unit, values: impl IntoIterator<Item = f64>, steps: usize) -> Self {
        let mut scale = Self::up_to(unit, largest(values), steps);
        let step = scale.ticks.get(1).map_or(scale.extent, |tick| tick.0);
        let end = (scale.extent / step - 1e-9).ceil() * step;
        if scale.ticks.last().is_some_and(|tick| tick.0 < end - step / 2.0) {
            scale.ticks.push((end, tick_label(unit, end)));
        }
        Self { extent: end, ..scale }
    }

    /// From zero to exactly `end`.
    pub(super) fn up_to(unit: Unit, end: f64, steps: usize) -> Self {
        let extent = if end > 0.0 { end } else { 1.0 };
        let step = step_of(unit, extent / steps as f64);
        let ticks =
            (0..=steps).map(|n| n as f64 * step).take_while(|tick| *tick <= extent * (1.0 + 1e-9));
        Self {
            origin: None,
            extent,
            ticks: ticks.map(|tick| (tick, tick_label(unit, tick))).collect(),
        }
    }

    /// Whole decades around the values. Zero, if present, stands a little before the first.
    pub(super) fn decades(unit: Unit, values: &[f64], steps: usize) -> Self {
        let positive = values.iter().copied().filter(|value| value.is_finite() && *value > 0.0);
        let low = positive.reduce(f64::min).unwrap_or(1.0).log10().floor();
        let high = largest(values.iter().copied()).log10().ceil().max(low + 1.0);
        let has_zero = values.iter().any(|value| *value <= 0.0);
        let origin = if has_zero { low - (high - low) / 7.0 } else { low };
        let stride = ((high - low) / steps as f64).ceil() as usize;
        let powers =
            (low as i32..=high as i32).step_by(stride.max(1)).map(|power| 10f64.powi(power));
        let ticks = has_zero.then_some(0.0).into_iter().chain(powers);
        let ticks = ticks.map(|tick| (tick, tick_label(unit, tick))).collect();
        Self { origin: Some(origin), extent: high - origin, ticks }
    }

    /// The place of `value` between `from` and `to`.
    pub(super) fn place(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        let distance = self.origin.map_or(value, |origin| value.max(0.0).log10() - origin);
        from + (to - from) * (distance / self.extent).clamp(0.0, 1.0)
    }

    /// Each round figure, with its label.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, &str)> {
        self.ticks.iter().map(|(value, label)| (*value, label.as_str()))
    }

    /// The room that the labels of a vertical axis take.
    pub(super) fn gutter(&self) -> f64 {
        widest(self.ticks.iter().map(|tick| &tick.1)) + 10.0
    }

    /// Grid lines across `xs` at each tick along `ys`, labelled on the left.
    pub(super) fn draw_vertical(&self, canvas: &mut Canvas, xs: [f64; 2], ys: [f64; 2]) {
        for (at, (value, label)) in self.ticks.iter().enumerate() {
            let y = self.place(*value, ys);
            canvas.line(if at == 0 { "axis" } else { "gridline" }, xs.map(|x| [x, y]));
            canvas.text([xs[0] - 8.0, y], "muted end", label);
        }
    }

    /// Grid lines up `ys` at each tick along `xs`, labelled beneath.
    pub(super) fn draw_horizontal(&self, canvas: &mut Canvas, xs: [f64; 2], ys: [f64; 2]) {
        for (value, label) in &self.ticks {
            let x = self.place(*value, xs);
            canvas.line("gridline", ys.map(|y| [x, y]));
            let half = text_width(label) / 2.0;
            canvas.text(
                [x.min(canvas.width - half).max(half), ys[0] + LINE * 0.7],
                "muted middle",
                label,
            );
        }
    }
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().filter(|value| value.is_finite()).fold(0.0, f64::max)
}

/// The smallest round step of at least `rough`.
fn step_of(unit: Unit, rough: f64) -> f64 {
    let round = |rough: f64| {
        let decade = 10f64.powf(rough.log10().floor());
        [1.0, 2.0, 5.0]
            .map(|n| n * decade)
            .into_iter()
            .find(|step| *step >= rough)
            .unwrap_or(10.0 * decade)
    };
    match unit {
        Unit::Duration if rough > 10.0 * SECOND => CLOCK_STEPS
            .into_iter()
            .find(|step| *step >= rough)
            .unwrap_or_else(|| round((rough / HOUR).max(1.0)) * HOUR),
        Unit::Count | Unit::Bytes | Unit::Tokens | Unit::Duration => round(rough.max(1.0)),
        Unit::Share | Unit::Money | Unit::Number => round(rough),
    }
}

/// A round figure without the zeros that tables keep for alignment: `2 kB`, `5m`, `50k`.
pub(super) fn tick_label(unit: Unit, value: f64) -> String {
    let text = match unit {
        _ if value == 0.0 => return "0".into(),
        Unit::Count | Unit::Tokens if (1e3..1e6).contains(&value) => {
            return format!("{}k", value / 1e3);
        }
        Unit::Count => Unit::Tokens.cell(value).to_string(),
        _ => unit.cell(value).to_string(),
    };
    let text = text.trim_end_matches(" 00s").trim_end_matches(" 00m");
    let Some((whole, rest)) = text.split_once('.') else { return text.into() };
    let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    match rest[..rest.len() - suffix.len()].trim_end_matches('0') {
        "" => format!("{whole}{suffix}"),
        decimals => format!("{whole}.{decimals}{suffix}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks.iter().map(|tick| tick.1.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_in_their_unit() {
        assert_eq!(labels(&Scale::linear(Unit::Bytes, [5200.0], 4)), ["0", "2 kB", "4 kB", "6 kB"]);
        assert_eq!(
            labels(&Scale::linear(Unit::Duration, [200e3], 4)),
            ["0", "1m", "2m", "3m", "4m"]
        );
        assert_eq!(labels(&Scale::linear(Unit::Share, [0.06], 4)), ["0", "2%", "4%", "6%"]);
        assert_eq!(labels(&Scale::linear(Unit::Count, [2.0], 8)), ["0", "1", "2"]);
    }

    #[test]
    fn decades_make_room_for_zero() {
        let scale = Scale::decades(Unit::Count, &[0.0, 3.0, 4000.0], 6);
        assert_eq!(labels(&scale), ["0", "1", "10", "100", "1k", "10k"]);
        assert_eq!(scale.place(0.0, [0.0, 8.0]), 0.0);
        assert!((scale.place(1.0, [0.0, 8.0]) - 1.0).abs() < 1e-9);
    }
}
