//! Places the labels of points so that none can be taken for a neighbour's.

use super::canvas::{At, Canvas, text_width};

/// Left, top, right and bottom.
type Bounds = [f64; 4];

/// The radius of a marker.
pub(super) const MARKER: f64 = 6.0;
const HALF_HEIGHT: f64 = 6.5;
/// A label needs no line to its point if every other is this much farther from it.
const CLEARANCE: f64 = 9.0;
/// How far a label may stand from its point, at the end of a line.
const LEADS: [f64; 3] = [20.0, 34.0, 52.0];
const WAYS: [At; 6] =
    [[1.0, 0.0], [0.85, -0.5], [0.85, 0.5], [-1.0, 0.0], [-0.85, -0.5], [-0.85, 0.5]];

pub(super) struct Labels {
    pub(super) frame: Bounds,
    pub(super) markers: Vec<At>,
    pub(super) taken: Vec<Bounds>,
}

impl Labels {
    /// Writes `label` beside `point`, or at the end of a line from it, or else not at all.
    pub(super) fn draw(&mut self, canvas: &mut Canvas, point: At, label: &str) {
        let toward =
            |way: At, length: f64| [point[0] + way[0] * length, point[1] + way[1] * length];
        let beside = [1.0, -1.0].map(|side| ([side, 0.0], None));
        let led = LEADS.into_iter().flat_map(|lead| WAYS.map(|way| (way, Some(lead))));
        for (way, lead) in beside.into_iter().chain(led) {
            let [x, y] = toward(way, lead.unwrap_or(MARKER) + 2.0);
            let far = x + way[0].signum() * text_width(label);
            let spot = [x.min(far), y - HALF_HEIGHT, x.max(far), y + HALF_HEIGHT];
            // The line, as dots that nothing else may cover.
            let dots = (3..).map(|step| f64::from(step) * 4.0).take_while(|at| Some(*at) < lead);
            let dots: Vec<_> = dots.map(|at| toward(way, at)).map(|[x, y]| [x, y, x, y]).collect();
            let room = if lead.is_some() { MARKER } else { MARKER + CLEARANCE };
            if self.is_free(spot, point, room)
                && dots.iter().all(|&dot| self.is_free(dot, point, MARKER))
            {
                if let Some(lead) = lead {
                    canvas.line("axis", [toward(way, MARKER - 1.0), toward(way, lead)]);
                }
                // Its width is a guess, so the label hangs from the end that is by its point.
                canvas.text([x, y], if way[0] > 0.0 { "halo" } else { "halo end" }, label);
                self.taken.extend(dots.into_iter().chain([spot]));
                return;
            }
        }
    }

    /// Whether `spot` is in the frame, on no label, and at least `room` from all points but `own`.
    fn is_free(&self, [left, top, right, bottom]: Bounds, own: At, room: f64) -> bool {
        let frame = self.frame;
        let is_near =
            |&[x, y]: &At| (x - x.min(right).max(left)).hypot(y - y.min(bottom).max(top)) < room;
        let overlaps = |it: &Bounds| left < it[2] && right > it[0] && top < it[3] && bottom > it[1];
        (left >= frame[0] && top >= frame[1] && right <= frame[2] && bottom <= frame[3])
            && !self.markers.iter().filter(|&&marker| marker != own).any(is_near)
            && !self.taken.iter().any(overlaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label_of_first(markers: &[At]) -> String {
        let mut labels =
            Labels { frame: [0.0, 0.0, 400.0, 400.0], markers: markers.into(), taken: Vec::new() };
        let mut canvas = Canvas::new(400.0);
        labels.draw(&mut canvas, markers[0], "grep");
        canvas.finish().0
    }

    #[test]
    fn a_label_keeps_away_from_other_points_or_has_a_line_to_its_own() {
        let own = [200.0, 200.0];
        assert_eq!(label_of_first(&[own]), r#"<text x="208" y="204" class="halo">grep</text>"#);
        assert!(label_of_first(&[own, [242.0, 200.0]]).starts_with(r#"<text x="192""#));
        assert!(label_of_first(&[own, [200.0, 210.0]]).starts_with("<polyline"));
    }
}
