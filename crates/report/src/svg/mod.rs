//! Draws charts as SVG, coloured by a style sheet so that one drawing serves light, dark and print.

mod bars;
mod canvas;
mod columns;
mod control;
mod forest;
mod grid;
mod growth;
mod histograms;
mod labels;
mod paired;
mod rows;
mod scale;
mod scatter;
mod trend;

use maud::{Markup, PreEscaped, html};

pub(crate) use self::canvas::class_of;
use self::canvas::{Canvas, LINE};
use crate::chart::{Chart, Ink, Plot};
use crate::text::plain;

/// The colours and the font, as CSS variables; the light theme's come first.
pub(crate) const PALETTE: &str = include_str!("palette.css");
pub(crate) const STYLE: &str = include_str!("chart.css");

const WIDE: f64 = 1040.0;
const MEDIUM: f64 = 660.0;
const NARROW: f64 = 336.0;
const PADDING: f64 = 24.0;

/// `chart` as a stand-alone SVG file, with its title and caption.
pub fn svg(chart: &Chart) -> String {
    let mut canvas = Canvas::of_file(WIDE);
    canvas.text([0.0, 8.0], "title", &chart.title);
    canvas.advance(2.0 * LINE);
    draw(&mut canvas, &chart.plot);
    canvas.advance(LINE / 2.0);
    canvas.paragraph("muted", &chart.caption);
    let (width, height) = (WIDE + 2.0 * PADDING, canvas.top().ceil() + 2.0 * PADDING);
    let file = html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) }
        {
            title { (plain(&chart.title)) }
            style { (PreEscaped(light_style())) }
            (textures())
            rect.backdrop width="100%" height="100%" {}
            g transform={ "translate(" (PADDING) " " (PADDING) ")" } { (canvas.finish()) }
        }
    };
    file.into_string() + "\n"
}

/// The style sheet with its variables filled in, which only browsers would do.
fn light_style() -> String {
    let declarations =
        PALETTE.split(';').filter_map(|declaration| declaration.trim().split_once(": "));
    declarations.fold(STYLE.to_owned(), |style, (name, value)| {
        style.replace(&format!("var({name})"), value)
    })
}

/// `chart` for a page. Scaling one drawing down would make its text unreadable on a phone, so there
/// are three, and the page's style sheet shows one.
pub(crate) fn embedded(chart: &Chart) -> Markup {
    let drawing = |class: &str, width: f64| {
        let mut canvas = Canvas::new(width);
        draw(&mut canvas, &chart.plot);
        html! {
            svg.chart.(class) role="img" aria-label=(plain(&chart.title))
                viewBox={ "0 0 " (width) " " (canvas.top().ceil()) } { (canvas.finish()) }
        }
    };
    html! { (drawing("wide", WIDE)) (drawing("medium", MEDIUM)) (drawing("narrow", NARROW)) }
}

/// The textures that all of a page's charts refer to.
pub(crate) fn shared_textures() -> Markup {
    html! { svg.textures aria-hidden="true" { (textures()) } }
}

fn textures() -> Markup {
    const UP: &str = "M-1 1l2-2M0 6l6-6M5 7l2-2";
    const DOWN: &str = "M-1 5l2 2M0 0l6 6M5-1l2 2";
    html! {
        defs {
            @for ink in Ink::ALL {
                pattern.(class_of(ink)) id={ "ink-" (class_of(ink)) } width="6" height="6"
                    patternUnits="userSpaceOnUse" patternTransform="scale(1.25)"
                {
                    rect.solid.(class_of(ink)) width="6" height="6" {}
                    @match ink {
                        Ink::Blue | Ink::Grey => {}
                        Ink::Green => path.weave d=(UP) {},
                        Ink::Orange => path.weave d="M1.3 1.5h.4M4.3 4.5h.4" {},
                        Ink::Purple => path.weave d=(DOWN) {},
                        Ink::Red => path.weave d={ (UP) (DOWN) } {},
                    }
                }
            }
        }
    }
}

fn draw(canvas: &mut Canvas, plot: &Plot) {
    match plot {
        Plot::Bars(plot) => bars::draw(canvas, plot),
        Plot::Columns(plot) => columns::draw(canvas, plot),
        Plot::Growth(plot) => growth::draw(canvas, plot),
        Plot::Scatter(plot) => scatter::draw(canvas, plot),
        Plot::Histograms(plot) => histograms::draw(canvas, plot),
        Plot::Trend(plot) => trend::draw(canvas, plot),
        Plot::Timeline(plot) => bars::draw_timeline(canvas, plot),
        Plot::Control(plot) => control::draw(canvas, plot),
        Plot::Paired(plot) => paired::draw(canvas, plot),
        Plot::Forest(plot) => forest::draw(canvas, plot),
        Plot::Grid(plot) => grid::draw(canvas, plot),
    }
}
