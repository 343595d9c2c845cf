//! Bars that open, made of `details` so that they need no script.

use maud::{Markup, html};

use crate::Unit;
use crate::chart::{Branch, Tree, drawable};
use crate::svg::class_of;
use crate::text::plain;

struct Scale {
    unit: Unit,
    whole: f64,
    longest: f64,
}

pub(super) fn tree(tree: &Tree) -> Markup {
    let values = || tree.branches.iter().map(|(_, branch)| drawable(branch.value));
    let scale =
        Scale { unit: tree.unit, whole: values().sum(), longest: values().fold(0.0, f64::max) };
    html! {
        figure.tree {
            @for (ink, part) in &tree.branches { div.(class_of(*ink)) { (branch(part, 0.0, &scale)) } }
            figcaption { (plain(&tree.caption)) }
        }
    }
}

/// A branch whose bar begins `before` from the left, so that its parts lie under it, end to end.
fn branch(this: &Branch, before: f64, scale: &Scale) -> Markup {
    let [start, width] =
        [before, this.value].map(|value| drawable(value / scale.longest).min(1.0) * 100.0);
    let line = html! {
        span.label { (plain(&this.label)) " " small { (plain(&this.detail)) } }
        span.track { i style=(format!("margin-left:{start:.1}%;width:{width:.1}%")) {} }
        b { (scale.unit.cell(this.value)) }
        span.share { (Unit::Share.cell(this.value / scale.whole)) }
    };
    let starts = this
        .parts
        .iter()
        .scan(before, |end, part| Some(std::mem::replace(end, *end + drawable(part.value))));
    html! {
        @if this.parts.is_empty() {
            div.branch { (line) }
        } @else {
            details {
                summary.branch { (line) }
                @for (part, start) in this.parts.iter().zip(starts) { (branch(part, start, scale)) }
            }
        }
    }
}
