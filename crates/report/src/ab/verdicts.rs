//! The findings, and a table and a forest plot for each comparison.

use std::collections::BTreeSet;

use ab_harness::analysis::{Analysis, Verdicts, too_few_tasks};
use ab_harness::stats::{MIN_TASKS, Outlook, Scale, SpreadVerdict, Verdict};

use super::gap::Gap;
use super::names::Names;
use super::{causes, metrics, opening, sentences};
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
            document.subheading(names.group(&verdicts.set, &verdicts.model));
            // A lone comparison's sentence has just been said, as the finding.
            if analysis.comparisons.len() > 1 && !analysis.rehearsal {
                document.paragraph(sentences::headline(verdicts, names));
            }
            if verdicts.tasks >= MIN_TASKS && !analysis.rehearsal {
                document.chart(forest(verdicts, names, number));
            }
            document.table(table(verdicts, spread_rule));
            if let Some(notes) = sentences::footnotes(verdicts) {
                document.note(notes);
            }
            causes::add(document, verdicts);
        }
    }
}

pub(super) fn add_findings(document: &mut Document, analysis: &Analysis, names: &Names<'_>) {
    document.data_table(data(analysis)).table(opening::table(analysis, names));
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
        document
            .finding(format!("Nothing is settled in {}.", counted(rest.len(), "other comparison")));
    }
    if proven > 0 && ranked.len() > FINDINGS {
        document.finding(format!(
            "Each of these {} comparisons has its own 5% risk of a false call, so trust most the ones you planned.",
            ranked.len()
        ));
    }
    for set in thin {
        document.finding(set.to_string());
    }
    if analysis.runs == 0 {
        document.finding("No run has a result, so there is nothing to rule on.");
    } else if analysis.arms.len() < 2 {
        document.finding("There is only one arm, so there is nothing to compare it with.");
    }
}

fn table(verdicts: &Verdicts, spread_rule: Priority) -> Table {
    let mean_of = |arm: &str| {
        format!("The plain mean per run of arm {arm}, over the runs that have a partner.")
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
            "Roughly how many tasks in all would settle it; none where the whole interval is too small to matter.",
        ),
        Column::new("their cost")
            .priority(Priority::High)
            .define("What that many tasks would cost in these two arms, at the present repeats."),
        Column::new("repeats needed")
            .priority(Priority::Low)
            .define("The repeats of the present tasks that would do instead. A dash: repeats will not settle it."),
        Column::new("spread rule").priority(spread_rule).define(
            "For comparison only: a win where the gap in means is beyond both arms' spreads. With two \
             repeats it makes a false call in more than half of experiments between identical arms.",
        ),
    ]);
    for gap in Gap::all(verdicts) {
        let Gap { metric, ruling, estimate } = gap;
        let worded = |text: String, value: f64| Cell::Worded { text, value };
        let (tasks, repeats) = match ruling.outlook {
            Some(Outlook::WithinMargin) => (worded("none".into(), 0.0), Cell::Unknown),
            outlook => needs(outlook),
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
            sentences::price(verdicts, ruling.outlook).map(Cell::Money).into(),
            repeats,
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

fn needs(outlook: Option<Outlook>) -> (Cell, Cell) {
    match outlook {
        Some(Outlook::NeedsMore { tasks, repeats }) => {
            (tasks.into(), repeats.map(u64::from).into())
        }
        _ => (Cell::Unknown, Cell::Unknown),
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
        "A filled point is proven: its interval clears the line. The shaded band holds the gaps too small \
         to matter, and each row is scaled to it.",
        Plot::Forest(Forest { sides, rows: Gap::all(verdicts).map(effect).collect() }),
    )
}

/// One row per comparison and metric, with the JSON's names and scales.
fn data(analysis: &Analysis) -> Table {
    let columns = "set model a b metric verdict scale estimate interval_low interval_high p tasks a_mean b_mean \
                   tasks_needed repeats_needed spread_verdict dropped_runs rehearsal a_spent_without_result b_spent_without_result \
                   too_small cost_of_tasks_needed never_called";
    let mut table = Table::new(columns.split(' ').map(Column::new));
    for verdicts in &analysis.comparisons {
        let lost = |arm: &String| {
            let row =
                analysis.spending.iter().find(|it| it.arm == *arm && it.model == verdicts.model);
            Cell::from(row.map(|row| Cell::Number(row.spent_on_lost_attempts)))
        };
        for Gap { metric, ruling, estimate } in Gap::all(verdicts) {
            let number = |value: Option<f64>| Cell::from(value.map(Cell::Number));
            let (tasks_needed, repeats_needed) = needs(ruling.outlook);
            let names = [&verdicts.set, &verdicts.model, &verdicts.a, &verdicts.b].map(Cell::text);
            table.row(names.into_iter().chain([
                Cell::text(metric),
                Cell::text(ruling.verdict),
                if ruling.scale == Scale::Log { "log" } else { "linear" }.into(),
                Cell::Number(estimate),
                number(ruling.interval.map(|[low, _]| low)),
                number(ruling.interval.map(|[_, high]| high)),
                number(ruling.p),
                ruling.tasks.into(),
                number(ruling.a_mean),
                number(ruling.b_mean),
                tasks_needed,
                repeats_needed,
                verdicts.metrics[&metric].spread_verdict.map(Cell::text).into(),
                verdicts.dropped_runs.into(),
                Cell::text(analysis.rehearsal),
                lost(&verdicts.a),
                lost(&verdicts.b),
                Cell::text(ruling.is_too_small()),
                number(sentences::price(verdicts, ruling.outlook)),
                causes::never_called(verdicts).into(),
            ]));
        }
    }
    table
}
