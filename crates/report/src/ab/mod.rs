//! The report on an A/B experiment: whole, or as the parts that a results folder keeps.

mod causes;
mod caveats;
mod data;
mod details;
mod gap;
mod metrics;
mod names;
mod opening;
mod review;
mod sentences;
mod summary;
mod verdicts;

use std::collections::BTreeSet;

use ab_harness::analysis::{Analysis, Metric, Results};

use self::names::Names;
pub use self::review::{revealed, transcript};
use crate::text::counted;
use crate::{Cell, Column, Document, Priority, Table};

/// Everything: the findings, the verdicts, the summary and what the traces show.
pub fn document(analysis: &Analysis) -> Document {
    whole(analysis, Priority::DataOnly)
}

/// The same, with the calls of the spread rule beside the verdicts.
pub fn with_spread_rule(analysis: &Analysis) -> Document {
    whole(analysis, Priority::High)
}

fn whole(analysis: &Analysis, spread_rule: Priority) -> Document {
    let names = Names::of(analysis);
    let mut document = titled("A/B experiment", analysis);
    verdicts::add(&mut document, analysis, &names, spread_rule);
    summary::add(&mut document, analysis, &names);
    details::add_errors(document.heading("Errors by tool"), analysis, &names);
    details::add_edits(document.heading("Edits by source"), analysis, &names);
    caveats::add_notes(&mut document, analysis);
    document
}

/// Only the findings and the opening table, for the end of a run. CSV and TSV still get every verdict.
pub fn findings(analysis: &Analysis) -> Document {
    let mut document = titled("A/B experiment", analysis);
    verdicts::add_findings(&mut document, analysis, &Names::of(analysis));
    document
}

/// What the runs prove, per pair of arms, task set and model.
pub fn verdict(analysis: &Analysis) -> Document {
    let mut document = titled("Verdict", analysis);
    verdicts::add(&mut document, analysis, &Names::of(analysis), Priority::DataOnly);
    caveats::add_notes(&mut document, analysis);
    document
}

/// Each arm's means and spreads, and the runs that failed.
pub fn summary(analysis: &Analysis) -> Document {
    let mut document = titled("Summary", analysis);
    summary::add(&mut document, analysis, &Names::of(analysis));
    caveats::add_notes(&mut document, analysis);
    document
}

/// Which tools failed in each arm, and with what messages.
pub fn errors_by_tool(analysis: &Analysis) -> Document {
    let mut document = titled("Errors by tool", analysis);
    details::add_errors(&mut document, analysis, &Names::of(analysis));
    document
}

/// What the model had seen of each file that it edited.
pub fn edits_by_source(analysis: &Analysis) -> Document {
    let mut document = titled("Edits by source", analysis);
    details::add_edits(&mut document, analysis, &Names::of(analysis));
    document
}

/// One row per run, in the form that `tool-ab report` reads back as a CSV.
pub fn runs(results: &Results) -> Document {
    let keys = ["set", "task", "model", "arm", "repeat"].map(Column::new);
    let metrics = Metric::ALL.map(|metric| Column::new(metric.to_string()));
    let has_own_models = results.arms().iter().any(|arm| arm.model.is_some());
    let paired = has_own_models.then(|| Column::new("paired_model"));
    let label = results.is_rehearsal().then(|| Column::new("rehearsal"));
    let mut table = Table::new(keys.into_iter().chain(metrics).chain(paired).chain(label));
    for run in results.runs() {
        let key = &run.key;
        let names = [&key.set, &key.task, results.model_of(key), &key.arm].map(Cell::text);
        let figures = Metric::ALL.map(|metric| run.figures[metric].map(Cell::Number).into());
        let labels =
            has_own_models.then(|| Cell::text(&key.model)).into_iter().chain([Cell::text(true)]);
        let rest = [Cell::Count(key.repeat.into())].into_iter().chain(figures).chain(labels);
        table.row(names.into_iter().chain(rest));
    }
    let mut document = Document::new("Runs");
    document.main_table(table);
    document
}

/// An empty document that says what was run, and warns of what undermines every figure.
fn titled(title: &str, analysis: &Analysis) -> Document {
    let mut document = Document::new(if analysis.rehearsal {
        format!("{title} (rehearsal)")
    } else {
        title.into()
    });
    let tasks: BTreeSet<_> = analysis.tasks.iter().map(|cell| (&cell.set, &cell.task)).collect();
    let mut facts = vec![
        counted(analysis.runs, "run"),
        counted(tasks.len(), "task"),
        counted(analysis.arms.len(), "arm"),
    ];
    facts.extend(analysis.host.as_ref().map(|host| format!("{} {}", host.name, host.version)));
    // A rehearsal's prices are pretended.
    let spent = analysis.spent.map(|spent| if analysis.rehearsal { 0.0 } else { spent });
    facts.extend(spent.map(|spent| format!("{} spent", Cell::Money(spent))));
    document.subtitle(facts.join(" · "));
    caveats::add_warnings(&mut document, analysis);
    causes::add_warnings(&mut document, analysis);
    document
}
