//! The table that a report opens with: where each arm stands.

use ab_harness::analysis::{Analysis, ArmSummary, Metric, Verdicts};
use ab_harness::stats::{MIN_TASKS, Outlook, Verdict};

use super::gap::Gap;
use super::metrics;
use super::names::Names;
use crate::{Cell, Column, Priority, Table};

pub(super) fn table(analysis: &Analysis, names: &Names<'_>) -> Table {
    let any = |test: &dyn Fn(&ArmSummary) -> bool| analysis.cells.iter().any(test);
    let has = |metric: Metric| any(&|cell| cell.metrics[&metric].mean.is_some());
    let first = analysis.cells.first();
    let has_sets = any(&|cell| first.is_some_and(|first| first.set != cell.set));
    let has_models = any(&|cell| first.is_some_and(|first| first.model != cell.model))
        || analysis.arms.iter().any(|arm| arm.model.is_some());
    let has_abouts = analysis.arms.iter().any(|arm| arm.about.is_some());
    let mut table = Table::new([
        Column::new("tasks").priority(Priority::Essential.only_if(has_sets)),
        Column::new("model").priority(Priority::Essential.only_if(has_models)),
        Column::new("arm").essential().define("One of the set-ups that ran the tasks."),
        Column::new("passes").priority(Priority::Essential.only_if(has(Metric::Pass))),
        Column::new("cost per run").priority(Priority::Essential.only_if(has(Metric::Cost))),
        Column::new("cost per pass")
            .priority(Priority::High.only_if(has(Metric::Cost) && has(Metric::Pass)))
            .define("The cost of all its runs, failed ones included, for each that passed."),
        Column::new("verdict")
            .essential()
            .define("What is proven of this arm against the control, which is the arm that most others are compared with. Inconclusive is not a tie."),
        Column::new("what it is").priority(Priority::Essential.only_if(has_abouts)),
    ]);
    let control = control(analysis);
    for cell in &analysis.cells {
        let arm = analysis.arms.iter().find(|arm| arm.name == cell.arm);
        let [rate, cost] = [Metric::Pass, Metric::Cost].map(|metric| cell.metrics[&metric].mean);
        let passes = rate.map(|value| {
            let passes = (value * cell.checked_runs as f64 * 10.0).round() / 10.0;
            Cell::Worded { text: format!("{passes}/{}", cell.checked_runs), value }
        });
        let per_pass = cost.zip(rate.filter(|rate| *rate > 0.0)).map(|(cost, rate)| cost / rate);
        let standing = control.and_then(|control| standing(analysis, cell, control));
        let is_proven = standing.as_deref().is_some_and(names_a_gap);
        let row = [
            Cell::text(&cell.set),
            names.model(arm.and_then(|arm| arm.model.as_ref()).unwrap_or(&cell.model)).into(),
            Cell::text(&cell.arm),
            passes.into(),
            metrics::mean(Metric::Cost, cost),
            metrics::mean(Metric::Cost, per_pass),
            standing.into(),
            arm.and_then(|arm| arm.about.as_deref()).into(),
        ];
        if is_proven {
            table.stressed_row(row)
        } else {
            table.row(row)
        };
    }
    table
}

/// The arm that most others are set against.
fn control(analysis: &Analysis) -> Option<&str> {
    let seconds = || analysis.comparisons.iter().map(|verdicts| verdicts.b.as_str());
    let arms = analysis.arms.iter().rev().map(|arm| arm.name.as_str());
    arms.max_by_key(|arm| seconds().filter(|b| b == arm).count()).filter(|_| seconds().count() > 0)
}

fn standing(analysis: &Analysis, cell: &ArmSummary, control: &str) -> Option<String> {
    if cell.arm == control {
        return Some("control".into());
    }
    let own =
        analysis.comparisons.iter().filter(|it| (&it.set, &it.model) == (&cell.set, &cell.model));
    let sides = own.flat_map(|it| [(it, true, &it.a, &it.b), (it, false, &it.b, &it.a)]);
    let (verdicts, is_a, _, rival) = sides
        .filter(|(_, _, arm, _)| **arm == cell.arm)
        .min_by_key(|(_, is_a, _, rival)| (*rival != control, !is_a))?;
    let against = (rival != control).then(|| format!(" (against {rival})"));
    let verdict = if analysis.rehearsal { "rehearsal".into() } else { verdict(verdicts, is_a) };
    Some(verdict + &against.unwrap_or_default())
}

/// Whether a [`verdict`] says in what an arm is better or worse.
pub(super) fn names_a_gap(verdict: &str) -> bool {
    verdict.starts_with("better") || verdict.starts_with("worse")
}

pub(super) fn verdict(verdicts: &Verdicts, is_a: bool) -> String {
    let gaps = || Gap::all(verdicts);
    let mut proven = Vec::new();
    for (word, is_better) in [("better", true), ("worse", false)] {
        let win = if is_better == is_a { Verdict::AWins } else { Verdict::BWins };
        let won = gaps().filter(|gap| gap.ruling.verdict == win && !gap.ruling.is_too_small());
        let won: Vec<_> = won.map(|gap| metrics::name(gap.metric)).collect();
        proven.extend((!won.is_empty()).then(|| format!("{word}: {}", won.join(", "))));
    }
    let is_same = |gap: Gap<'_>| gap.ruling.verdict == Verdict::NoVariation;
    let is_small = |gap: Gap<'_>| gap.ruling.outlook == Some(Outlook::WithinMargin);
    match () {
        () if !proven.is_empty() => return proven.join("; "),
        () if verdicts.tasks < MIN_TASKS || gaps().next().is_none() => "too few tasks",
        () if gaps().any(|gap| gap.ruling.verdict == Verdict::Withheld) => "withheld",
        () if gaps().all(is_same) => "no variation",
        () if gaps().all(|gap| is_same(gap) || is_small(gap)) => "too small to matter",
        () => "inconclusive",
    }
    .into()
}
