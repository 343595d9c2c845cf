//! A measurement against its baseline.

use declaration_cost::{Change, ChangeKind, Comparison, Figure, Measurement, Origin, Size};

use super::{describe, some_of, state_name};
use crate::text::counted;
use crate::{Cell, Column, Document, Priority, Table};

pub(super) fn add_findings(document: &mut Document, now: &Measurement, comparison: &Comparison) {
    let totals = [comparison.default_total, now.default_total.into()];
    let [before, after] = totals.map(|size| size.get(comparison.figure).unwrap_or_default().0);
    let gap = before.abs_diff(after);
    let direction = if after > before { "more" } else { "less" };
    let total = match gap {
        0 => "Each request costs the same as in the baseline".into(),
        _ if before == 0 => {
            format!("Each request costs {} more than in the baseline", counted(gap, "token"))
        }
        _ => format!(
            "Each request costs {} {direction} than in the baseline ({})",
            counted(gap, "token"),
            Cell::share(gap, before)
        ),
    };
    let changes =
        comparison.changes.iter().map(|change| format!("{} {}", change.name, verb(change)));
    document.finding(match some_of(changes) {
        none if none.is_empty() => format!("{total}, and no tool changed."),
        changes => format!("{total}: {changes}."),
    });

    if after != now.default_total.tokens.0 {
        let unit = match comparison.figure {
            Figure::TokensO200k => "o200k tokens",
            _ => "characters / 4",
        };
        document.warning(format!(
            "The baseline has no tokens for this model, so the comparison is in {unit}. Save a new one."
        ));
    }
    let (then, source) = (&comparison.source, &now.source);
    // Only a host words its declarations by the model.
    let is_other_model =
        then.model != source.model && !matches!(source.origin, Origin::Servers | Origin::ToolList);
    if is_other_model || (then.host, &then.version) != (source.host, &source.version) {
        document.warning(format!(
            "The baseline measured something else ({}), which changes declarations too.",
            describe(then)
        ));
    }
}

pub(super) fn add(document: &mut Document, now: &Measurement, comparison: &Comparison) {
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("change").essential(),
        Column::new("tokens before").priority(Priority::Normal),
        Column::new("tokens now").priority(Priority::High),
        Column::new("± tokens")
            .essential()
            .define("A deferred tool is compared as it is once loaded."),
        Column::new("± bytes").priority(Priority::Low),
    ]);
    let row = |name, verb: &str, before, after| row(name, verb, [before, after], comparison.figure);
    for change in &comparison.changes {
        table.row(row(&change.name, &verb(change), change.before, change.after));
    }
    if comparison.shared.bytes != now.shared.bytes {
        let verb = if now.shared.bytes > comparison.shared.bytes { "grew" } else { "shrank" };
        table.row(row("(shared prompt)", verb, comparison.shared, now.shared.into()));
    }
    table.total(row("every request", "", comparison.default_total, now.default_total.into()));
    document.heading("Since the baseline").table(table);
}

fn row(name: &str, verb: &str, [before, after]: [Size; 2], figure: Figure) -> [Cell; 6] {
    let difference =
        |before: u64, after: u64| Cell::from(after.checked_signed_diff(before).map(Cell::Change));
    let (was, is) = (before.get(figure), after.get(figure));
    [
        name.into(),
        verb.into(),
        was.into(),
        is.into(),
        was.zip(is).map(|(was, is)| difference(was.0, is.0)).into(),
        difference(before.bytes.0, after.bytes.0),
    ]
}

fn verb(change: &Change) -> String {
    let verb = match change.kind {
        ChangeKind::Grew => "grew",
        ChangeKind::Shrank => "shrank",
        ChangeKind::Came => "came",
        ChangeKind::Went => "went",
        ChangeKind::Switched => "",
    };
    match change.state_before.zip(change.state_after).filter(|(before, after)| before != after) {
        Some((_, state)) if verb.is_empty() => format!("is now {}", state_name(state)),
        Some((_, state)) => format!("{verb} and is now {}", state_name(state)),
        None => verb.into(),
    }
}
