//! `tool-ab report`, and the reports that `tool-ab run` leaves in its folder.

use std::path::{Path, PathBuf};

use ::report::{Document, ab, render};
use ab_harness::analysis::{Analysis, Margins, Metric, Results, Settings, analyse};
use anyhow::{Context, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use toolgauge::{Exit, Format, Output};

use crate::spare;

/// What writes the reports in a results folder.
#[cfg(unix)]
pub(crate) const RUN: &str = "`run`";
const PAGE: &str = "report.html";
pub(crate) const REPORTS: [&str; 6] =
    ["verdict.md", "summary.md", PAGE, "errors-by-tool.md", "edits-by-source.md", "runs.csv"];
const EXAMPLES: &str = "\
Examples:
  tool-ab report results -o report.html
  tool-ab report shard-1 shard-2 --exclude-task flaky-build --write merged
  tool-ab report jobs/with-server jobs/without
  tool-ab report runs.csv --compare with-grep:stock";

/// Rule on finished runs, from results folders, Harbor jobs or a CSV. Runs nothing and costs nothing
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Results folders of one experiment, Harbor jobs, or CSV files with the columns set, task,
    /// model, arm and repeat and one per metric
    #[arg(required = true, value_name = "DIR|RUNS.csv")]
    sources: Vec<PathBuf>,

    /// Rule on arm A against arm B [default: the experiment's pairs; for a CSV, every pair]
    #[arg(long, value_name = "A:B")]
    compare: Vec<String>,

    #[command(flatten)]
    metrics: MetricsFlag,

    /// Leave a task out of every arm
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    exclude_task: Vec<String>,

    /// The reward to go by, where a Harbor job's trials have several [default: reward]
    #[arg(long, value_name = "NAME")]
    reward: Option<String>,

    /// Score each run again from its trace, by this release's definitions
    #[arg(long)]
    rescore: bool,

    /// Also write the report files that `run` leaves in its folder into DIR
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,

    /// Also write each chart into DIR, as SVG
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,

    /// The smallest ratio of tokens, cost or time that matters
    #[arg(long, value_name = "RATIO", default_value_t = Margins::default().ratio)]
    #[arg(value_parser = |text: &str| above(1.0, text), help_heading = "Margins")]
    margin_ratio: f64,

    /// The smallest gap in pass rate that matters, as a fraction
    #[arg(long, value_name = "GAP", default_value_t = Margins::default().pass)]
    #[arg(value_parser = fraction, help_heading = "Margins")]
    margin_pass: f64,

    /// The smallest gap in a count per run that matters
    #[arg(long, value_name = "GAP", default_value_t = Margins::default().count)]
    #[arg(value_parser = |text: &str| above(0.0, text), help_heading = "Margins")]
    margin_count: f64,
}

#[derive(Debug, clap::Args)]
pub(crate) struct MetricsFlag {
    /// Judge only these. Choose them before you look [default: pass, input_tokens, cost, errors,
    /// rejected, redundant, calls_before_touch]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = metric_parser())]
    metrics: Vec<Metric>,
}

fn metric_parser() -> impl TypedValueParser<Value = Metric> {
    let judged = || Metric::ALL.into_iter().filter(|metric| metric.can_be_judged());
    PossibleValuesParser::new(judged().map(|metric| metric.to_string()))
        .try_map(move |name| judged().find(|it| it.to_string() == name).ok_or("no such metric"))
}

fn document(analysis: &Analysis, output: &Output) -> Document {
    if output.is_verbose() { ab::with_spread_rule(analysis) } else { ab::document(analysis) }
}

fn above(least: f64, text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > least);
    number.ok_or_else(|| format!("expected a number above {least}"))
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    above(0.0, text)
        .ok()
        .filter(|gap| *gap <= 1.0)
        .ok_or("expected a fraction, such as 0.1 for 10 points")
}

pub(crate) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    args.sources.iter().try_for_each(|source| spare::results_and_review(source, output))?;

    let mut results = match &args.reward {
        Some(reward) => Results::load_jobs(&args.sources, Some(reward))?,
        None => Results::load(&args.sources)?,
    };
    results.exclude_tasks(&args.exclude_task)?;
    if args.rescore {
        ensure!(
            results.runs().all(|run| run.stored.is_some()),
            "--rescore needs results folders: a CSV has no traces"
        );
        results.rescore();
    }
    let compare = args.compare.iter().map(|pair| {
        results
            .comparison(pair)
            .with_context(|| format!("--compare takes two arms as A:B, not `{pair}`"))
    });
    let settings = Settings {
        compare: compare.collect::<Result<_, _>>()?,
        margins: Margins {
            ratio: args.margin_ratio,
            pass: args.margin_pass,
            count: args.margin_count,
        },
        metrics: args.metrics.metrics.clone(),
    };
    let analysis = analyse(&results, &settings)?;

    let reports = args.write.as_ref().map(|folder| reports(folder, &results, &analysis));
    let reports = reports.transpose()?.unwrap_or_default();
    output.claim("--write", reports.iter().map(|(path, _)| path))?;
    if let Some(folder) = &args.charts {
        output.write_charts(&ab::document(&analysis), folder)?;
    }
    output.write_files("--write", &reports)?;
    output.emit(&analysis, || document(&analysis, output))?;
    Ok(Exit::Success)
}

/// Writes the reports of the experiment in `folder` into it, and prints the findings.
#[cfg(unix)]
pub(crate) fn conclude(folder: &Path, flag: &MetricsFlag, output: &Output) -> anyhow::Result<()> {
    let results = Results::load(&[folder])?;
    let settings = Settings { metrics: flag.metrics.clone(), ..Settings::default() };
    let analysis = analyse(&results, &settings)?;
    output.write_files(RUN, &reports(folder, &results, &analysis)?)?;
    output.emit(&analysis, || {
        if output.format() != Format::Table {
            return document(&analysis, output);
        }
        let mut findings = ab::findings(&analysis);
        let (page, folder) = (folder.join(PAGE), folder.display());
        findings.note(format!(
            "For the evidence, open {} or run: tool-ab report {folder}",
            page.display()
        ));
        findings
    })
}

/// The path and text of each report in `folder`.
fn reports(
    folder: &Path,
    results: &Results,
    analysis: &Analysis,
) -> anyhow::Result<Vec<(PathBuf, String)>> {
    let [verdict, summary, page, errors, edits, runs] = REPORTS.map(|name| folder.join(name));
    let mut files = vec![
        (verdict, render::markdown(&ab::verdict(analysis))),
        (summary, render::markdown(&ab::summary(analysis))),
        (page, render::html(&ab::document(analysis))),
    ];
    // A CSV has no traces, and is not written back: it might be this very file.
    if results.runs().all(|run| run.stored.is_some()) {
        files.extend([
            (errors, render::markdown(&ab::errors_by_tool(analysis))),
            (edits, render::markdown(&ab::edits_by_source(analysis))),
            (runs, render::csv(&ab::runs(results))?),
        ]);
    }
    Ok(files)
}
