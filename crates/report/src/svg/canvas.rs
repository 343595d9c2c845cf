//! The few shapes that charts are made of. A canvas has a fixed width and grows downward.

use std::fmt;

use maud::{Markup, PreEscaped, Render, html};
use unicode_width::UnicodeWidthStr;

use crate::chart::{Ink, Series};
use crate::text::{plain, shorten_name};

/// The height of a line of text.
pub(super) const LINE: f64 = 17.0;
/// A generous mean width of a character, since the reader's font is unknown.
const CHARACTER: f64 = 6.8;

/// An `x` and a `y`.
pub(super) type At = [f64; 2];

/// A coordinate, written to a tenth of a pixel.
#[derive(Clone, Copy)]
struct Px(f64);

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tenths = (self.0 * 10.0).round();
        (if tenths.is_finite() { tenths / 10.0 } else { 0.0 }).fmt(f)
    }
}

impl Render for Px {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(&self.to_string());
    }
}

pub(super) fn text_width(text: &str) -> f64 {
    plain(text).width() as f64 * CHARACTER
}

/// The width of the widest of `texts`.
pub(super) fn widest(texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
    texts.into_iter().map(|text| text_width(text.as_ref())).fold(0.0, f64::max)
}

/// `text`, cut to fit `width`.
pub(super) fn fitted(text: &str, width: f64) -> String {
    shorten_name(text, columns_in(width))
}

/// `text`, in lines that fit `width`.
pub(super) fn wrapped(text: &str, width: f64) -> Vec<String> {
    textwrap::wrap(&plain(text), columns_in(width)).into_iter().map(Into::into).collect()
}

fn columns_in(width: f64) -> usize {
    ((width / CHARACTER + 0.01) as usize).max(1)
}

pub(crate) fn class_of(ink: Ink) -> &'static str {
    match ink {
        Ink::Blue => "blue",
        Ink::Green => "green",
        Ink::Orange => "orange",
        Ink::Purple => "purple",
        Ink::Red => "red",
        Ink::Grey => "grey",
    }
}

fn texture(ink: Ink) -> String {
    format!("url(#ink-{})", class_of(ink))
}

/// How a legend shows its series.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Swatch,
    Marker,
}

pub(super) struct Canvas {
    pub(super) width: f64,
    top: f64,
    shapes: String,
    /// A file has no script, so its tips are left to the viewer.
    is_file: bool,
}

impl Canvas {
    pub(super) fn new(width: f64) -> Self {
        Self { width, top: 0.0, shapes: String::new(), is_file: false }
    }

    pub(super) fn of_file(width: f64) -> Self {
        Self { is_file: true, ..Self::new(width) }
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.width < 500.0
    }

    /// Where the unused part of the canvas begins.
    pub(super) fn top(&self) -> f64 {
        self.top
    }

    pub(super) fn advance(&mut self, height: f64) {
        self.top += height;
    }

    pub(super) fn finish(self) -> Markup {
        PreEscaped(self.shapes)
    }

    fn add(&mut self, shape: &Markup) {
        self.shapes.push_str(&shape.0);
    }

    /// Whatever `draw` adds shows `tip` when pointed at.
    pub(super) fn with_tip(&mut self, tip: &str, draw: impl FnOnce(&mut Self)) {
        let before = std::mem::take(&mut self.shapes);
        draw(self);
        let inner = PreEscaped(std::mem::replace(&mut self.shapes, before));
        self.add(&match self.is_file {
            true => html! { g { title { (plain(tip)) } (inner) } },
            false => html! { g data-tip=(plain(tip)) { (inner) } },
        });
    }

    /// A line of text, centred vertically on `y`.
    pub(super) fn text(&mut self, [x, y]: At, class: &str, text: &str) {
        let class = Some(class).filter(|class| !class.is_empty());
        self.add(&html! { text x=(Px(x)) y=(Px(y + 4.0)) class=[class] { (plain(text)) } });
    }

    /// Text that slopes up to end at `x` and `y`.
    pub(super) fn slanted_text(&mut self, [x, y]: At, class: &str, text: &str) {
        let transform = format!("translate({} {}) rotate(-55)", Px(x + 4.0), Px(y));
        self.add(&html! { text.end.(class) transform=(transform) { (plain(text)) } });
    }

    /// Wrapped text across the canvas, which advances past it.
    pub(super) fn paragraph(&mut self, class: &str, text: &str) {
        for line in wrapped(text, self.width) {
            self.text([0.0, self.top + LINE / 2.0], class, &line);
            self.advance(LINE);
        }
    }

    pub(super) fn line(&mut self, class: &str, points: impl IntoIterator<Item = At>) {
        let points: Vec<_> =
            points.into_iter().map(|[x, y]| format!("{},{}", Px(x), Px(y))).collect();
        self.add(&html! { polyline class=(class) points=(points.join(" ")) {} });
    }

    /// A rounded rectangle of `class`, at `opacity`.
    pub(super) fn tile(&mut self, [x, y]: At, [width, height]: At, class: &str, opacity: f64) {
        let opacity = (opacity < 1.0).then(|| format!("{opacity:.2}"));
        self.add(&html! {
            rect class=(class) x=(Px(x)) y=(Px(y)) width=(Px(width.max(0.0))) height=(Px(height.max(0.0)))
                rx="3" opacity=[opacity] {}
        });
    }

    /// A rectangle in the texture of `ink`.
    pub(super) fn bar(&mut self, [x, y]: At, [width, height]: At, ink: Ink) {
        self.add(&html! {
            rect x=(Px(x)) y=(Px(y)) width=(Px(width.max(0.0))) height=(Px(height.max(0.0)))
                fill=(texture(ink)) {}
        });
    }

    /// An area in the texture of `ink` that rises from `origin` in stairs, each given by its right
    /// end. Whole pixels and relative moves keep it short.
    pub(super) fn stairs(&mut self, origin: At, ends: impl Iterator<Item = At>, ink: Ink) {
        let whole = |at: At| at.map(|it| it.round() as i32);
        let ([left, floor], ends) = (whole(origin), ends.map(whole).collect::<Vec<_>>());
        let (mut outline, mut last) = (format!("M{left} {floor}"), [left, floor]);
        for &[x, y] in ends.chunk_by(|a, b| a[1] == b[1]).filter_map(<[_]>::last) {
            outline += &format!("v{}h{}", y - last[1], x - last[0]);
            last = [x, y];
        }
        self.add(&html! { path d={ (outline) "V" (floor) "z" } fill=(texture(ink)) {} });
    }

    /// Rectangles in the texture of `ink`, each given by its left edge and its width.
    pub(super) fn strip(&mut self, [top, height]: At, runs: &[[usize; 2]], ink: Ink) {
        let (mut line, mut end) = (format!("M0 {}", Px(top + height / 2.0)), 0);
        for &[left, width] in runs {
            line += &format!("m{} 0h{width}", left - end);
            end = left + width;
        }
        self.add(&html! { path d=(line) stroke=(texture(ink)) stroke-width=(Px(height)) {} });
    }

    /// The marker of `ink`, whose shape is its own.
    pub(super) fn marker(&mut self, at: At, ink: Ink, filled: bool) {
        self.scaled_marker(at, ink, filled, 1.0);
    }

    pub(super) fn scaled_marker(&mut self, [x, y]: At, ink: Ink, filled: bool, scale: f64) {
        let outline = match ink {
            Ink::Blue => "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z",
            Ink::Green => "m-4.5-4.5h9v9h-9z",
            Ink::Orange => "m0-6.5l6 11h-12z",
            Ink::Purple => "m0 6.5l6-11h-12z",
            Ink::Red => "m0-7l7 7l-7 7l-7-7z",
            Ink::Grey => "m-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
        };
        let class = if filled { "mark" } else { "hollow" };
        let (x, y) = (Px(x), Px(y));
        self.add(&match scale < 1.0 {
            true => html! {
                path.(class).(class_of(ink)) transform={ "translate(" (x) " " (y) ") scale(" (Px(scale)) ")" } d=(outline) {}
            },
            false => html! { path.(class).(class_of(ink)) d={ "M" (x) " " (y) (outline) } {} },
        });
    }

    /// A legend, which the canvas advances past.
    pub(super) fn legend<'a>(&mut self, series: impl IntoIterator<Item = &'a Series>, key: Key) {
        self.mixed_legend(series.into_iter().map(|series| (series, key)));
    }

    pub(super) fn mixed_legend<'a>(&mut self, entries: impl Iterator<Item = (&'a Series, Key)>) {
        const KEY: f64 = 21.0;
        let mut x = 0.0;
        for (Series { name, ink }, key) in entries {
            let name = fitted(name, self.width - KEY);
            if x > 0.0 && x + KEY + text_width(&name) > self.width {
                x = 0.0;
                self.advance(LINE + 3.0);
            }
            let y = self.top + LINE / 2.0;
            match key {
                Key::Swatch => self.bar([x, y - 6.5], [15.0, 13.0], *ink),
                Key::Marker => self.marker([x + 8.0, y], *ink, true),
            }
            self.text([x + KEY, y], "muted", &name);
            x += KEY + text_width(&name) + 14.0;
        }
        self.advance(LINE + 12.0);
    }
}
