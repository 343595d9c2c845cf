//! A comparison in plain words, for the person who has to decide.

use ab_harness::analysis::{Metric, Verdicts};
use ab_harness::stats::{MIN_TASKS, Outlook, Verdict};

use super::gap::Gap;
use super::metrics;
use super::names::Names;
use crate::Cell;
use crate::text::{counted, listed};

/// What is proven, then the most that is still open.
pub(super) fn headline(verdicts: &Verdicts, names: &Names<'_>) -> String {
    let opening = names.opening(verdicts);
    let (model, on_set) = (names.subject(verdicts), names.on_set(&verdicts.set));
    if verdicts.tasks < MIN_TASKS {
        return format!(
            "{opening}, there is no verdict for {model}{on_set}: it takes {MIN_TASKS} tasks, and both arms finished {}.",
            verdicts.tasks
        );
    }
    let gaps: Vec<_> = Gap::all(verdicts).collect();
    let (wins, rest): (Vec<_>, Vec<_>) =
        gaps.into_iter().partition(|gap| gap.ruling.verdict.is_win() && !gap.ruling.is_too_small());
    let open = open_question(verdicts, &rest);
    let mut sentences = vec![];
    if wins.is_empty() {
        sentences.push(match open {
            Some(open) => format!("{opening}, nothing is settled for {model}{on_set}: {open}."),
            None if rest.iter().any(|gap| gap.ruling.is_too_small()) => {
                format!("{opening}, no difference that matters is proven for {model}{on_set}.")
            }
            None => format!("{opening}, no difference is proven for {model}{on_set}."),
        });
    } else {
        let facts = listed(wins.iter().map(|gap| gap.as_fact() + &gap.bounds()));
        sentences.push(format!("{opening}, {model} {facts}{on_set}."));
        sentences.extend(open.map(|open| format!("Nothing else is settled: {open}.")));
    }
    sentences.extend(withheld(verdicts, &rest));
    let slight = rest.iter().filter(|gap| gap.ruling.is_too_small());
    let slight = listed(
        slight.map(|gap| format!("{} ({})", metrics::name(gap.metric), gap.signed(gap.estimate))),
    );
    sentences.extend(
        (!slight.is_empty()).then(|| format!("Proven, but too small to matter: {slight}.")),
    );
    sentences.extend(small_gaps(&rest));
    sentences.join(" ")
}

/// How much the comparison has to tell: whether it proves or withholds anything, then its largest gap.
pub(super) fn weight(verdicts: &Verdicts) -> (bool, f64) {
    let tested = || Gap::all(verdicts).filter(|gap| gap.ruling.verdict != Verdict::TooFewTasks);
    let largest = tested().map(|gap| gap.in_margins(gap.estimate).abs()).fold(0.0, f64::max);
    let tells =
        |gap: Gap<'_>| gap.ruling.verdict.is_win() || gap.ruling.verdict == Verdict::Withheld;
    (tested().any(tells), largest)
}

/// What a buyer asks about first.
fn is_bottom_line(gap: &Gap<'_>) -> bool {
    matches!(gap.metric, Metric::Pass | Metric::InputTokens | Metric::Cost)
}

/// The most telling unproven gap, and what would settle it.
fn open_question(verdicts: &Verdicts, gaps: &[Gap<'_>]) -> Option<String> {
    let size = |gap: &Gap<'_>| gap.in_margins(gap.estimate).abs();
    let rank = |gap: &Gap<'_>| (size(gap) >= 1.0, is_bottom_line(gap));
    let open = gaps.iter().filter_map(|gap| match gap.ruling.outlook? {
        Outlook::NeedsMore { tasks, .. } => Some((gap, tasks)),
        Outlook::WithinMargin => None,
    });
    let (gap, tasks) =
        open.max_by(|(a, _), (b, _)| rank(a).cmp(&rank(b)).then(size(a).total_cmp(&size(b))))?;
    let tasks = roughly(tasks);
    let cost =
        verdicts.cost_per_task.map(|cost| format!(" ({})", Cell::Money(cost * tasks as f64)));
    let effort = format!("would take about {}{}", counted(tasks, "task"), cost.unwrap_or_default());
    Some(if size(gap) >= 1.0 {
        format!("it {}, but that is unproven{} and {effort}", gap.as_guess(), gap.bounds())
    } else {
        format!("{} {effort}", metrics::name(gap.metric))
    })
}

fn withheld(verdicts: &Verdicts, gaps: &[Gap<'_>]) -> impl Iterator<Item = String> {
    [(true, &verdicts.a), (false, &verdicts.b)].into_iter().filter_map(move |(is_a, arm)| {
        let won = gaps.iter().filter(|gap| {
            gap.ruling.verdict == Verdict::Withheld && gap.metric.better().favours_a(gap.estimate) == is_a
        });
        let won = listed(won.map(|gap| metrics::name(gap.metric)));
        (!won.is_empty()).then(|| format!("A win for {arm} on {won} is withheld: its attempts without a result could explain it."))
    })
}

fn small_gaps(gaps: &[Gap<'_>]) -> Option<String> {
    let small = gaps.iter().filter(|gap| {
        is_bottom_line(gap)
            && !gap.ruling.is_too_small()
            && gap.ruling.outlook == Some(Outlook::WithinMargin)
    });
    let small = listed(small.map(|gap| {
        format!("{} is under {}", metrics::name(gap.metric), gap.size(gap.ruling.margin))
    }));
    let is_all_same =
        !gaps.is_empty() && gaps.iter().all(|gap| gap.ruling.verdict == Verdict::NoVariation);
    if is_all_same {
        Some(format!(
            "These came out the same on every task: {}.",
            listed(gaps.iter().map(|gap| metrics::name(gap.metric)))
        ))
    } else {
        (!small.is_empty()).then(|| format!("Any gap in {small}."))
    }
}

/// What the tasks needed would cost, in dollars.
pub(super) fn price(verdicts: &Verdicts, outlook: Option<Outlook>) -> Option<f64> {
    match outlook? {
        Outlook::NeedsMore { tasks, .. } => Some(verdicts.cost_per_task? * tasks as f64),
        Outlook::WithinMargin => None,
    }
}

/// Rounds up a count that is only a guide, so that it does not look exact.
fn roughly(tasks: u64) -> u64 {
    let step = match tasks {
        ..20 => 1,
        20..100 => 5,
        _ => 10,
    };
    tasks.checked_next_multiple_of(step).unwrap_or(tasks)
}

/// What the table of one comparison leaves unsaid.
pub(super) fn footnotes(verdicts: &Verdicts) -> Option<String> {
    let mut notes = Vec::new();
    if verdicts.dropped_runs > 0 {
        notes.push(format!(
            "Left out for want of a partner in the other arm: {}.",
            counted(verdicts.dropped_runs, "run")
        ));
    }
    for gap in Gap::all(verdicts).filter(|gap| gap.ruling.tasks < verdicts.tasks) {
        let (name, tasks) = (metrics::name(gap.metric), Cell::from(gap.ruling.tasks));
        notes.push(format!(
            "The row for {name} covers {tasks} of {}.",
            counted(verdicts.tasks, "task")
        ));
    }
    let open = Gap::all(verdicts).filter(|gap| {
        let needs_tasks =
            matches!(gap.ruling.outlook, Some(Outlook::NeedsMore { repeats: None, .. }));
        needs_tasks && gap.ruling.verdict == Verdict::Inconclusive
    });
    let open = listed(open.map(|gap| metrics::name(gap.metric)));
    if !open.is_empty() && verdicts.paired_runs > 2 * verdicts.tasks {
        notes.push(format!("Add tasks: repeats will not settle {open}."));
    }
    (!notes.is_empty()).then(|| notes.join(" "))
}
