use super::canvas::{At, Canvas, LINE, text_width, wrapped};
use super::rows::Rows;
use crate::chart::{Grid, Tile};

const GAP: f64 = 3.0;
const TILE: f64 = 25.0;
const WIDEST_COLUMN: f64 = 280.0;

pub(super) fn draw(canvas: &mut Canvas, grid: &Grid) {
    let labels = grid.rows.iter().map(|row| &row.0);
    let left = Rows::new(&mut Canvas::new(canvas.width), labels.clone(), 0.0).left;
    let pitch = ((canvas.width - left + GAP) / grid.columns.len() as f64).min(WIDEST_COLUMN);
    let width = pitch - GAP;

    let headings: Vec<_> = grid.columns.iter().map(|name| wrapped(name, width)).collect();
    canvas.advance(LINE * headings.iter().map(Vec::len).max().unwrap_or(0) as f64 + 4.0);
    for (column, lines) in headings.iter().enumerate() {
        for (line, text) in lines.iter().rev().enumerate() {
            let at = [
                left + pitch * column as f64 + width / 2.0,
                canvas.top() - 4.0 - LINE * (line as f64 + 0.5),
            ];
            canvas.text(at, "strong middle", text);
        }
    }

    let tiles = grid.rows.iter().flat_map(|row| &row.1).flatten();
    let is_cramped = tiles.into_iter().any(|tile| {
        tile.flaw
            .as_ref()
            .is_some_and(|flaw| text_width(flaw) + text_width(&tile.text) + 16.0 > width)
    });
    let height = if is_cramped { TILE + 12.0 } else { TILE };
    let rows = Rows::new(canvas, labels, height + GAP);
    for (index, (label, tiles)) in grid.rows.iter().enumerate() {
        let y = rows.label(canvas, index, "", label);
        for (column, tile) in tiles.iter().enumerate().take(grid.columns.len()) {
            let centre = [left + pitch * column as f64 + width / 2.0, y];
            match tile {
                Some(tile) => draw_tile(canvas, tile, centre, [width, height], is_cramped),
                None => canvas.text(centre, "muted middle", "–"),
            }
        }
    }
}

fn draw_tile(canvas: &mut Canvas, tile: &Tile, [x, y]: At, [width, height]: At, stacked: bool) {
    let [left, top] = [x - width / 2.0, y - height / 2.0];
    // Never so dark that the text on it is hard to read.
    canvas.tile(
        [left, top],
        [width, height],
        "solid blue",
        0.07 + 0.45 * tile.shade.clamp(0.0, 1.0),
    );
    let Some(flaw) = &tile.flaw else { return canvas.text([x, y], "middle", &tile.text) };
    canvas.tile([left + 1.0, top + 1.0], [width - 2.0, height - 2.0], "stroke red", 1.0);
    if stacked {
        canvas.text([x, y - 7.0], "middle", &tile.text);
        canvas.text([x, y + 7.0], "strong middle", flaw);
    } else {
        canvas.text([x, y], "strong middle", &format!("{}, {flaw}", tile.text));
    }
}
