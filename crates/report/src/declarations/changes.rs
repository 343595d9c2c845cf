//! A measurement against its baseline.

use std::cmp::Ordering;

use declaration_cost::{Change, ChangeKind, Comparison, Family, Figure, Measurement, Shift, Size};
use session_model::Tokens;

use super::{Declarations, Findings, state_name, subject, tokens};
use crate::text::first_few;
use crate::{Cell, Column, Priority, Table};

pub(super) fn add_findings(
    findings: &mut Findings<'_>,
    now: &Declarations,
    comparison: &Comparison,
) {
    let Comparison { every_request, all_loaded, .. } = *comparison;
    let mut sentences = vec![match &now.group {
        Some(group) => {
            format!("What {} adds to every request {}.", group.name, shifted(every_request))
        }
        None => format!("What every request carries {}.", shifted(every_request)),
    }];
    if difference(all_loaded) != difference(every_request) {
        sentences.push(format!("The size with every tool loaded {}.", shifted(all_loaded)));
    }
    findings.say(sentences.join(" "));

    let changes =
        comparison.changes.iter().map(|change| format!("{} {}", change.name, verb(change)));
    findings.say(match first_few(changes) {
        none if none.is_empty() => "No tool changed.".into(),
        changes => format!("{changes}."),
    });
    add_mismatches(findings, &now.measurement, comparison);
}

fn shifted(Shift { before, after, .. }: Shift) -> String {
    let (verb, gap) = match after.cmp(&before) {
        Ordering::Equal => return "is the same as in the baseline".into(),
        Ordering::Greater => ("grew", after - before),
        Ordering::Less => ("shrank", before - after),
    };
    let share = gap.share_of(before).map(|share| format!(" ({})", Cell::Share(share)));
    format!("{verb} by {}{} since the baseline", tokens(gap), share.unwrap_or_default())
}

/// Says in which ways the two sides were not measured alike.
fn add_mismatches(findings: &mut Findings<'_>, now: &Measurement, comparison: &Comparison) {
    let other_unit = match comparison.figure {
        Figure::Tokens => None,
        Figure::TokensO200k => (now.family != Family::O200k).then_some("OpenAI's o200k tokens"),
        Figure::TokensEstimate => Some("four characters to a token"),
    };
    if let Some(unit) = other_unit {
        findings.warn(format!(
            "The baseline has no token counts for this model. So the comparison uses {unit}. Save a new baseline."
        ));
    }
    if comparison.instructions_shared {
        findings.warn(
            "This older baseline does not say which instructions are which MCP server's. So the \
             comparison charges no server for them. Save a new baseline.",
        );
    }
    let (then, source) = (&comparison.source, &now.source);
    // Only a host words its declarations by the model.
    let is_other_model = then.model != source.model && !source.origin.is_hostless();
    if is_other_model || (then.host, &then.version) != (source.host, &source.version) {
        let measured = Some(subject(then)).filter(|subject| !subject.is_empty());
        let measured = measured.unwrap_or("tools with no host".into());
        findings.warn(format!(
            "The baseline is of {measured}. Another host, version or model sends other text."
        ));
    }
}

pub(super) fn table(now: &Declarations, comparison: &Comparison) -> Table {
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("change").essential(),
        Column::new("tokens before"),
        Column::new("tokens now").priority(Priority::High),
        Column::new("± tokens")
            .essential()
            .define("The change in tokens. A deferred tool is compared at its size once loaded."),
        Column::new("± bytes").priority(Priority::Low),
    ]);
    let row = |name: &str, verb: &str, sizes: [Size; 2]| {
        let [was, is] = sizes.map(|size| size.get(comparison.figure));
        let [before, after] = sizes.map(|size| size.bytes.0);
        let shift = was.zip(is).map(|(was, is)| change(was.0, is.0));
        [name.into(), verb.into(), was.into(), is.into(), shift.into(), change(before, after)]
    };
    for change in &comparison.changes {
        table.row(row(&change.name, &verb(change), [change.before, change.after]));
    }
    let shared = [comparison.shared, comparison.shared_now];
    if shared[0].bytes != shared[1].bytes {
        let verb = if shared[1].bytes > shared[0].bytes { "grew" } else { "shrank" };
        table.row(row("(shared prompt)", verb, shared));
    }
    let all = comparison.all_loaded;
    let name = now.group.as_ref().map_or("total", |_| "selected");
    let label =
        if all == comparison.every_request { name.into() } else { format!("{name}, all loaded") };
    table.total([label.into(), "".into(), all.before.into(), all.after.into(), difference(all)]);
    table
}

fn difference(Shift { before: Tokens(before), after: Tokens(after), .. }: Shift) -> Cell {
    change(before, after)
}

fn change(before: u64, after: u64) -> Cell {
    after.checked_signed_diff(before).map(Cell::Change).into()
}

fn verb(change: &Change) -> String {
    let verb = match change.kind {
        ChangeKind::Grew => "grew",
        ChangeKind::Shrank => "shrank",
        ChangeKind::Came => "is new",
        ChangeKind::Went => "is gone",
        ChangeKind::Switched => "",
    };
    match change.state_before.zip(change.state_after).filter(|(before, after)| before != after) {
        Some((_, state)) if verb.is_empty() => format!("is now {}", state_name(state)),
        Some((_, state)) => format!("{verb} and is now {}", state_name(state)),
        None => verb.into(),
    }
}
