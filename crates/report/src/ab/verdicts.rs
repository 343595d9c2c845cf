//! The findings, and a table and a forest plot for each comparison.

use std::collections::BTreeSet;

use ab_harness::analysis::{Analysis, Verdicts, too_few_tasks};
use ab_harness::stats::{MIN_TASKS, Outlook, SpreadVerdict, Verdict};

use super::gap::Gap;
use super::names::Names;
use super::{causes, data, metrics, opening, sentences};
use crate::chart::{Chart, Effect, Forest, Plot};
use crate::text::counted;
use crate::{Cell, Column, Document, Priority, Table};

/// Comparisons that prove nothing fill the findings up to this many. Proven ones are all there.
const FINDINGS: usize = 5;

pub(super) fn add(
    document: &mut Document,
    analysis: &Analysis,
    names: &Names<'_>,
    spread_rule: Priority,
) {
    add_findings(document, analysis, names);
    let mut number = 0;
    for pair in analysis.comparisons.chunk_by(|x, y| (&x.a, &x.b) == (&y.a, &y.b)) {
        document.heading(format!("{} (A) against {} (B)", pair[0].a, pair[0].b));
        for verdicts in pair {
            number += 1;
            let (title, mut part) =
                (names.group(&verdicts.set, &verdicts.model), Document::default());
            // A lone comparison's sentence has just been said, as the finding.
            let is_alone = analysis.comparisons.len() == 1;
            if !is_alone && !analysis.rehearsal {
                part.paragraph(sentences::headline(verdicts, names));
            }
            if verdicts.tasks >= MIN_TASKS && !analysis.rehearsal {
                part.chart(forest(verdicts, names, number));
            }
            part.table(table(verdicts, spread_rule));
            if let Some(notes) = sentences::footnotes(verdicts) {
                part.note(notes);
            }
            causes::add(&mut part, verdicts);
            if is_alone {
                document.subheading(title).append(part);
            } else {
                document.fold(title, gist(verdicts, analysis.rehearsal), part);
            }
        }
    }
}

/// Such as `stock is better: cost`, or `inconclusive`.
fn gist(verdicts: &Verdicts, is_rehearsal: bool) -> String {
    match opening::verdict(verdicts, true) {
        _ if is_rehearsal => "rehearsal".into(),
        proven if opening::names_a_gap(&proven) => format!("{} is {proven}", verdicts.a),
        other => other,
    }
}

pub(super) fn add_findings(document: &mut Document, analysis: &Analysis, names: &Names<'_>) {
    document.data_table(data::table(analysis)).overview(opening::table(analysis, names));
    let tasks: BTreeSet<_> =
        analysis.tasks.iter().map(|cell| (cell.set.as_str(), &cell.task)).collect();
    let thin = too_few_tasks(tasks.iter().map(|(set, _)| *set));
    let mut ranked: Vec<_> = (analysis.comparisons.iter())
        .filter(|verdicts| !analysis.rehearsal && !thin.iter().any(|thin| thin.set == verdicts.set))
        .map(|verdicts| (sentences::weight(verdicts), verdicts))
        .collect();
    ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let proven = ranked.iter().filter(|((is_proven, _), _)| *is_proven).count();
    let (shown, rest) = ranked.split_at(ranked.len().min(FINDINGS).max(proven));
    for (_, verdicts) in shown {
        document.finding(sentences::headline(verdicts, names));
    }
    if !rest.is_empty() {
        document.finding(format!(
            "No difference is proven in {}.",
            counted(rest.len(), "other comparison")
        ));
    }
    if proven > 0 && ranked.len() > FINDINGS {
        document.finding(format!(
            "This report makes {} comparisons. Each has a 5% risk of showing a difference that is not real. Trust most the ones that you planned beforehand.",
            ranked.len()
        ));
    }
    for set in thin {
        document.finding(set.to_string());
    }
    if analysis.runs == 0 {
        document.finding("No run has a result, so there is nothing to compare.");
    } else if analysis.arms.len() < 2 {
        document.finding("There is only one arm, so there is nothing to compare it with.");
    }
}

fn table(verdicts: &Verdicts, spread_rule: Priority) -> Table {
    let mean_of = |arm: &str| {
        format!("The plain mean per run of arm {arm}, over the runs that both arms finished.")
    };
    let mut table = Table::new([
        Column::new("metric").essential(),
        Column::new("verdict").essential().define(
 "A win takes p of 0.05 or less. Inconclusive is not a tie: the interval shows how \
             large the gap may be."),
        Column::new("gap").essential().define(
            "A against B, averaged over tasks. Tokens and cost are a ratio of geometric means, so that \
             no one large task decides them; the plain means are what is billed.",
        ),
        Column::new("95% interval")
            .essential()
            .define("Where the true gap lies on tasks like these. It holds for all the table's metrics together."),
        Column::new("p").priority(Priority::Low).define(
            "The chance that identical arms would show a gap this clear on any of these metrics, from \
             swapping the arms of whole tasks."),
Column::new("A mean").define(mean_of("A")), Column::new("B mean").define(mean_of("B")).tied_to_previous(),
        Column::new("tasks needed").priority(Priority::High).define(
            "Roughly how many tasks in all would give a verdict. None are needed where any gap is too small to matter.",
        ),
        Column::new("their cost")
            .priority(Priority::High)
            .define("What that many tasks would cost in these two arms, at the present repeats."),
        Column::new("repeats needed")
            .priority(Priority::Low)
            .define("How many repeats of the present tasks would do instead. A dash means that no number of repeats would."),
        Column::new("spread rule").priority(spread_rule).define(
            "For comparison only: a win where the gap in means is beyond both arms' spreads. With two \
             repeats it names a winner in more than half of experiments between identical arms.",
        ),
    ]);
    for gap in Gap::all(verdicts) {
        let Gap { metric, ruling, estimate } = gap;
        let worded = |text: String, value: f64| Cell::Worded { text, value };
        let needed = sentences::tasks_needed(ruling.outlook);
        let tasks = match ruling.outlook {
            Some(Outlook::WithinMargin) => worded("none".into(), 0.0),
            _ => needed.into(),
        };
        let row = [
            metrics::name(metric).into(),
            if ruling.is_too_small() {
                "too small to matter"
            } else {
                verdict_text(ruling.verdict)
            }
            .into(),
            worded(gap.signed(estimate), gap.in_margins(estimate)),
            gap.signed_interval().map(|text| worded(text, gap.in_margins(estimate))).into(),
            ruling
                .p
                .filter(|_| ruling.verdict != Verdict::TooFewTasks)
                .map(|p| worded(p_text(p), p))
                .into(),
            metrics::mean(metric, ruling.a_mean),
            metrics::mean(metric, ruling.b_mean),
            tasks,
            needed.and_then(|tasks| sentences::price(verdicts, tasks)).map(Cell::Money).into(),
            needs(ruling.outlook).1.into(),
            verdicts.metrics[&metric].spread_verdict.map(spread_text).into(),
        ];
        if ruling.verdict.is_win() && !ruling.is_too_small() {
            table.stressed_row(row)
        } else {
            table.row(row)
        };
    }
    table
}

/// The tasks, or else the repeats, that would settle a gap.
pub(super) fn needs(outlook: Option<Outlook>) -> (Option<u64>, Option<u64>) {
    match outlook {
        Some(Outlook::NeedsMore { tasks, repeats }) => (Some(tasks), repeats.map(u64::from)),
        _ => (None, None),
    }
}

fn p_text(p: f64) -> String {
    match p {
        ..0.001 => "<0.001".into(),
        ..0.1 => format!("{p:.3}"),
        _ => format!("{p:.2}"),
    }
}

fn verdict_text(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::AWins => "A wins",
        Verdict::BWins => "B wins",
        Verdict::Inconclusive => "inconclusive",
        Verdict::TooFewTasks => "too few tasks",
        Verdict::NoVariation => "no variation",
        Verdict::Withheld => "withheld",
        Verdict::Rehearsal => "rehearsal",
    }
}

fn spread_text(verdict: SpreadVerdict) -> &'static str {
    match verdict {
        SpreadVerdict::AWins => "A wins",
        SpreadVerdict::BWins => "B wins",
        SpreadVerdict::Tie => "tie",
    }
}

fn forest(verdicts: &Verdicts, names: &Names<'_>, number: usize) -> Chart {
    let effect = |gap: Gap<'_>| {
        // The left is the first arm's side, whichever way the metric is good.
        let side = if gap.metric.better().favours_a(1.0) { -1.0 } else { 1.0 };
        let place = |value: f64| side * gap.in_margins(value);
        let reading = match (gap.ruling.verdict, gap.signed_interval()) {
            (Verdict::NoVariation, _) => "the same on every task".into(),
            (_, Some(interval)) => format!("{} ({interval})", gap.signed(gap.estimate)),
            (_, None) => format!("{} (no interval)", gap.signed(gap.estimate)),
        };
        Effect {
            label: metrics::name(gap.metric).into(),
            reading,
            estimate: place(gap.estimate),
            interval: gap.ruling.interval.map(|ends| ends.map(place)),
            settled: gap.ruling.verdict.is_win(),
        }
    };
    let sides = [&verdicts.a, &verdicts.b].map(|arm| format!("{arm} is better"));
    Chart::new(
        format!("gaps-{number}"),
        format!("Gaps and 95% intervals: {}", names.group(&verdicts.set, &verdicts.model)),
        "Each point is a gap, and its bar is where the true gap likely lies. A filled point is proven, \
         since its bar clears the centre line. Gaps in the shaded band are too small to matter.",
        Plot::Forest(Forest { sides, rows: Gap::all(verdicts).map(effect).collect() }),
    )
}
