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
            "{opening}, there is no verdict for {model}{on_set}. A verdict takes {MIN_TASKS} tasks \
             that both arms finished, and they finished {}.",
            verdicts.tasks
        );
    }
    let (wins, rest): (Vec<_>, Vec<_>) = Gap::all(verdicts)
        .partition(|gap| gap.ruling.verdict.is_win() && !gap.ruling.is_too_small());
    let mut sentences = vec![match wins.first() {
        Some(gap) => format!("{opening}, {model} {}{on_set}{}.", gap.as_fact(), gap.bounds()),
        None if rest.iter().any(|gap| gap.ruling.is_too_small()) => {
            format!("{opening}, no difference that matters is proven for {model}{on_set}.")
        }
        None => format!("{opening}, no difference is proven for {model}{on_set}."),
    }];
    let further = wins.iter().skip(1);
    sentences.extend(further.map(|gap| format!("It also {}{}.", gap.as_fact(), gap.bounds())));
    sentences.extend(open_question(verdicts, &rest));
    sentences.extend(withheld(verdicts, &rest));
    sentences.extend(rest.iter().filter(|gap| gap.ruling.is_too_small()).map(|gap| {
        let (noun, size) = (metrics::noun(gap.metric), gap.signed(gap.estimate));
        format!("The gap in {noun} ({size}) is proven, but too small to matter.")
    }));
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
    let open = gaps.iter().filter_map(|gap| Some((gap, tasks_needed(gap.ruling.outlook)?)));
    let (gap, tasks) =
        open.max_by(|(a, _), (b, _)| rank(a).cmp(&rank(b)).then(size(a).total_cmp(&size(b))))?;
    let question = if size(gap) >= 1.0 {
        format!("It may {}, but that is not proven{}.", gap.as_guess(), gap.bounds())
    } else {
        format!("These runs cannot tell whether the two differ in {}.", metrics::noun(gap.metric))
    };
    let cost = price(verdicts, tasks).map(|cost| format!(", for about {}", Cell::Money(cost)));
    let (tasks, cost) = (counted(tasks, "task"), cost.unwrap_or_default());
    Some(format!("{question} Finding out would take about {tasks} in all{cost}."))
}

fn withheld(verdicts: &Verdicts, gaps: &[Gap<'_>]) -> impl Iterator<Item = String> {
    [(true, &verdicts.a), (false, &verdicts.b)].into_iter().filter_map(move |(is_a, arm)| {
        let won = gaps.iter().filter(|gap| {
            gap.ruling.verdict == Verdict::Withheld
                && gap.metric.better().favours_a(gap.estimate) == is_a
        });
        let won = listed(won.map(|gap| metrics::noun(gap.metric)));
        (!won.is_empty()).then(|| {
            format!(
                "A win for {arm} on {won} is withheld. Some of its attempts ended without a result, \
                 and leaving those out could explain the gap."
            )
        })
    })
}

fn small_gaps(gaps: &[Gap<'_>]) -> Vec<String> {
    if !gaps.is_empty() && gaps.iter().all(|gap| gap.ruling.verdict == Verdict::NoVariation) {
        let same = listed(gaps.iter().map(|gap| metrics::noun(gap.metric)));
        return vec![format!("On every task, the two were the same in {same}.")];
    }
    let small = gaps.iter().filter(|gap| {
        is_bottom_line(gap)
            && !gap.ruling.is_too_small()
            && gap.ruling.outlook == Some(Outlook::WithinMargin)
    });
    let sentence = |gap: &Gap<'_>| {
        let (noun, margin) = (metrics::noun(gap.metric), gap.size(gap.ruling.margin));
        format!("Any gap in {noun} is under {margin}.")
    };
    small.map(sentence).collect()
}

/// The tasks in all that would settle a gap. This is only a guide, so it is rounded up for people.
pub(super) fn tasks_needed(outlook: Option<Outlook>) -> Option<u64> {
    let Outlook::NeedsMore { tasks, .. } = outlook? else { return None };
    let step = match tasks {
        ..20 => 1,
        20..100 => 5,
        _ => 10,
    };
    Some(tasks.checked_next_multiple_of(step).unwrap_or(tasks))
}

/// What that many `tasks` would cost, in dollars.
pub(super) fn price(verdicts: &Verdicts, tasks: u64) -> Option<f64> {
    Some(verdicts.cost_per_task? * tasks as f64)
}

/// What the table of one comparison leaves unsaid.
pub(super) fn footnotes(verdicts: &Verdicts) -> Option<String> {
    let mut notes = Vec::new();
    if verdicts.dropped_runs > 0 {
        notes.push(format!(
            "This leaves out {} with no matching run in the other arm.",
            counted(verdicts.dropped_runs, "run")
        ));
    }
    for gap in Gap::all(verdicts).filter(|gap| gap.ruling.tasks < verdicts.tasks) {
        let (name, tasks) = (metrics::name(gap.metric), Cell::from(gap.ruling.tasks));
        notes.push(format!(
            "Only {tasks} of the {} have a figure for \"{name}\" in both arms.",
            counted(verdicts.tasks, "task")
        ));
    }
    let open = Gap::all(verdicts).filter(|gap| {
        let needs_tasks =
            matches!(gap.ruling.outlook, Some(Outlook::NeedsMore { repeats: None, .. }));
        needs_tasks && gap.ruling.verdict == Verdict::Inconclusive
    });
    let open = listed(open.map(|gap| metrics::noun(gap.metric)));
    if !open.is_empty() && verdicts.paired_runs > 2 * verdicts.tasks {
        notes.push(format!("It takes new tasks, not more repeats, to get a verdict on {open}."));
    }
    (!notes.is_empty()).then(|| notes.join(" "))
}
