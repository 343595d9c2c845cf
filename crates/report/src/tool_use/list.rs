use confusion::{ListedCall, Signal, Summary};
use session_model::Outcome;

use crate::text::counted;
use crate::{Cell, Column, Document, Table};

/// The `calls` behind a count, of `found` in all. It quotes commands, paths and errors.
pub fn list(summary: &Summary, signal: Signal, found: usize, calls: &[ListedCall]) -> Document {
    let mut document = Document::new(match signal {
        Signal::Errors => "Calls that ended in an error",
        Signal::Rejected => "Calls rejected before the tool ran",
        Signal::Denied => "Calls refused or cancelled",
        Signal::Redundant => "Searches that repeat an earlier one",
        Signal::WrongTool => "Shell calls that did a dedicated tool's job",
        Signal::Unanswered => "Calls with no result",
        Signal::Nested => "Calls made by scripts",
        Signal::Largest => "The largest results",
    });
    document.subtitle(match calls.len() {
        shown if shown < found => {
            format!("{shown} of {}; --limit shows more", counted(found, "call"))
        }
        _ => counted(found, "call"),
    });
    let unknown = match signal {
        Signal::Errors | Signal::Rejected | Signal::Denied => {
            let calls: u64 = summary
                .tools
                .iter()
                .filter(|tool| tool.errors.is_none())
                .map(|tool| tool.calls)
                .sum();
            Some((calls, "how they ended"))
        }
        Signal::WrongTool => Some((summary.unscored_calls, "which tools were active")),
        _ => None,
    };
    if let Some((calls @ 1.., what)) = unknown {
        document.warning(format!(
            "There may be more: for {}, the logs do not record {what}.",
            counted(calls, "call")
        ));
    }
    // A table would wrap the paths, and a terminal could no longer open them.
    document.list(calls.iter().map(item)).data_table(table(calls));
    document
}

fn item(call: &ListedCall) -> String {
    let mut facts = vec![call.tool.clone()];
    facts.extend(
        call.outcome.filter(|outcome| outcome.is_error()).map(|outcome| outcome.id().to_owned()),
    );
    facts.extend(call.instead_of.as_ref().map(|target| {
        format!("instead of {target}{}", if call.inferred { " (inferred)" } else { "" })
    }));
    facts.extend(call.bytes.map(|bytes| Cell::Bytes(bytes).to_string()));
    let error = call.error.as_ref().map(|error| format!(" → {error}")).unwrap_or_default();
    format!(
        "{} {}: {}{error}",
        call.location,
        facts.join(", "),
        call.call.as_deref().unwrap_or_default()
    )
}

fn table(calls: &[ListedCall]) -> Table {
    let headings = [
        "path",
        "line",
        "time",
        "host",
        "tool",
        "outcome",
        "bytes",
        "instead of",
        "inferred",
        "call",
        "error",
    ];
    let mut table = Table::new(headings.map(Column::new));
    for call in calls {
        table.row([
            call.location.path.as_str().into(),
            u64::from(call.location.line).into(),
            call.time.map(Cell::text).into(),
            call.host.id().into(),
            call.tool.as_str().into(),
            call.outcome.map(Outcome::id).into(),
            call.bytes.into(),
            call.instead_of.as_deref().into(),
            Cell::text(call.inferred),
            call.call.as_deref().into(),
            call.error.as_deref().into(),
        ]);
    }
    table
}
