//! What every report on logs says about the reading of them.

use session_model::Intake;

use crate::text::counted;
use crate::{Cell, Document};

/// Warns of what may make the figures wrong.
pub(crate) fn warn(intake: &Intake, document: &mut Document) {
    if intake.skipped_lines > 0 {
        let lines = counted(intake.skipped_lines, "line");
        document.warning(format!("{lines} could not be read; the rest of each file counts."));
    }
    if let Some(first) = intake.disagreements.first() {
        let excess = intake.disagreements.iter().map(|found| found.excess.total());
        document.warning(format!(
            "The hosts' own totals are {} tokens below ours, in {}. We count every logged request. \
             See {}.",
            Cell::from(excess.sum::<session_model::Tokens>()),
            counted(intake.disagreements.len() as u64, "place"),
            first.location,
        ));
    }
}
