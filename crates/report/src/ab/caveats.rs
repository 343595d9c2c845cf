//! Doubts, in words. Those that undermine every figure go first; the rest close the report.

use ab_harness::analysis::{Analysis, Caveat};

use super::names::Names;
use crate::text::{counted, first_few, listed};
use crate::{Cell, Document};

pub(super) const REHEARSAL: &str =
    "This is a rehearsal: a script played the model, so it says nothing about a real one.";

pub(super) fn add_warnings(document: &mut Document, analysis: &Analysis) {
    if analysis.rehearsal {
        document.warning(REHEARSAL);
    }
    for caveat in analysis.caveats.iter().filter(|caveat| is_grave(caveat)) {
        document.warning(sentence(caveat));
    }
    let is_unfinished =
        analysis.caveats.iter().any(|caveat| matches!(caveat, Caveat::Unfinished { .. }));
    if !is_unfinished && analysis.comparisons.iter().any(|verdicts| verdicts.dropped_runs > 0) {
        document.warning(
            "Some runs have no matching run, of the same task and repeat, in the other arm. The \
             verdicts leave them out.",
        );
    }
    let names = Names::of(analysis);
    for arms in analysis.spending.chunk_by(|a, b| a.model == b.model) {
        if arms.iter().any(|arm| arm.lost_attempts > 0) {
            let spent = arms.iter().map(|it| {
                let (lost, kept) =
                    (Cell::Money(it.spent_on_lost_attempts), Cell::Money(it.spent_on_results));
                let attempts = counted(it.lost_attempts, "such attempt");
                format!(" {} spent {lost} on {attempts}, and {kept} on its other runs.", it.arm)
            });
            let model = names.model(&arms[0].model);
            document.warning(format!("Some attempts with {model} ended without a result, and the means leave them out.{}", spent.collect::<String>()));
        }
    }
    if !analysis.unscored.is_empty() {
        let runs = counted(analysis.unscored.len(), "run");
        document.warning(format!("The trace of {runs} could not be scored. The summary says why."));
    }
    if !analysis.flagged.is_empty() {
        let runs = counted(analysis.flagged.len(), "run");
        document.warning(format!(
            "{runs} named a protected path or a task's answer. The summary lists them."
        ));
    }
}

pub(super) fn add_notes(document: &mut Document, analysis: &Analysis) {
    let method = (!analysis.comparisons.is_empty()).then(|| {
        "A gap is proven when swapping the arms' results at random, task by task, rarely gives one \
         as clear. That leaves each comparison a 5% risk of showing a difference that is not real. \
         A likely range is a 95% interval."
            .to_owned()
    });
    let notes = analysis.caveats.iter().filter(|caveat| !is_grave(caveat)).map(sentence);
    let untraced = analysis.details.runs_without_trace;
    let untraced = (untraced > 0).then(|| {
        format!(
            "No readable trace is left of {}. The recorded figures still count. The tables of \
             errors by tool and edits by source leave those runs out.",
            counted(untraced, "run")
        )
    });
    document.heading("Notes").list(notes.chain(untraced).chain(method));
}

fn is_grave(caveat: &Caveat) -> bool {
    matches!(
        caveat,
        Caveat::Unfinished { .. }
            | Caveat::MissingShards { .. }
            | Caveat::SecondLook
            | Caveat::UnfinishedJob { .. }
            | Caveat::EnvironmentErrors { .. }
            | Caveat::ChangedTasks { .. }
            | Caveat::RewardsOutOfRange { .. }
    )
}

fn sentence(caveat: &Caveat) -> String {
    match caveat {
        Caveat::Unfinished { finished, planned, reasons } => {
            let why = reasons.iter().map(|reason| format!(" It stopped: {}.", reason.trim_end_matches('.')));
            format!("The experiment has results for {finished} of {}.{}", counted(*planned, "planned run"), why.collect::<String>())
        }
        Caveat::MissingShards { given, count } => {
            format!("This covers {given} of {count} shards. Report on all their folders together for the whole experiment.")
        }
        Caveat::SecondLook => "This is a second look: repeats were added after the experiment had finished. \
                               That about doubles the risk of showing a difference that is not real."
            .into(),
        Caveat::ExcludedTasks { tasks, runs } => {
            format!("Excluded from every arm: {} ({}). The total spent still includes them.", listed(tasks), counted(*runs, "run"))
        }
        Caveat::TornLine { path, line } => format!("{path}:{line} is half-written and was passed over."),
        Caveat::Uncounted { attempts } => {
            let kinds = listed(attempts.iter().map(|(outcome, count)| format!("{count} {outcome}")));
            format!("Attempts that have no result: {kinds}.")
        }
        Caveat::EnvironmentErrors { causes } => {
            let (all, mut causes) = (causes.values().sum::<usize>(), Vec::from_iter(causes));
            causes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            let named = causes.iter().map(|(cause, count)| format!("{cause} ({count})"));
            format!("The environment failed or gave no reward in {}, which no arm is blamed for: {}.", counted(all, "attempt"), first_few(named))
        }
        Caveat::UnfinishedJob { path, ended, planned } => {
            format!("The job {path} is still running or was stopped, after {ended} of {}. No arm is blamed for the rest.", counted(*planned, "trial"))
        }
        Caveat::ChangedTasks { tasks } => {
            format!("These tasks were run in several versions, and only runs of the same version are paired: {}.", listed(tasks))
        }
        Caveat::RewardsOutOfRange { runs } => format!("Pass rates leave out {} with a reward below 0 or above 1.", counted(*runs, "run")),
        Caveat::UnknownCosts { runs } => {
            format!("The cost of {} is unknown. The means leave it out, and the total spent is not exact.", counted(*runs, "run"))
        }
        Caveat::Rescored { changed } => format!("The traces were scored again, which changed the figures of {}.", counted(*changed, "run")),
        Caveat::IgnoredColumns { path, columns } => format!("Columns of {path} that name no metric were ignored: {}.", listed(columns)),
    }
}
