//! `active-time pairs`.

use std::path::PathBuf;

use active_time::pairs::{Plan, Runs};
use anyhow::bail;
use clap::{ArgGroup, Args};
use toolgauge::{Output, logs};

use crate::TimeFlags;

const EXAMPLES: &str = "\
Examples:
  active-time pairs runs/a runs/b --charts charts       logs matched by name, and SVG charts
  active-time pairs --manifest runs.csv -o pairs.tsv    for a spreadsheet
  active-time pairs --table ms.csv --leave-out login    a limit without a pair you have read
  active-time pairs a b --phase green='^/green' --phase rest='^/compact' --only green";

#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("runs").required(true)))]
pub(crate) struct PairFlags {
    /// Two folders, whose logs or subfolders are matched by name
    #[arg(num_args = 2, value_names = ["A", "B"], group = "runs")]
    folders: Vec<PathBuf>,

    /// A CSV with the columns scenario, run, path and, if wanted, from and to
    #[arg(long, value_name = "FILE", group = "runs")]
    manifest: Option<PathBuf>,

    /// A CSV of ready figures, with the columns scenario, a and b in milliseconds
    #[arg(long, value_name = "FILE", group = "runs")]
    #[arg(conflicts_with_all = ["phases", "since", "until", "host", "model", "project", "session", "rules", "away_after"])]
    table: Option<PathBuf>,

    /// Leave this scenario out of the limits; it is still ranked and drawn
    #[arg(long, value_name = "SCENARIO")]
    leave_out: Vec<String>,

    /// Also write the charts as SVG files into this folder
    #[arg(long, value_name = "DIR")]
    charts: Option<PathBuf>,

    #[command(flatten)]
    time: TimeFlags,
}

impl PairFlags {
    pub(crate) fn run(&self, output: &Output) -> anyhow::Result<()> {
        output.spare(&self.table)?;
        let runs = match (&self.table, &self.manifest, &self.folders[..]) {
            (Some(table), ..) => Runs::from_table(table)?,
            (_, Some(manifest), _) => {
                self.measure(Plan::from_manifest(manifest, &jiff::ZonedDateTime::now())?, output)?
            }
            (_, _, [a, b]) => self.measure(Plan::from_folders(a, b)?, output)?,
            _ => bail!("give exactly two folders"),
        };
        let study = runs.study(&self.leave_out)?;
        if let Some(folder) = &self.charts {
            output.write_charts(&report::time::pairs(&study), folder)?;
        }
        output.emit(&study, || report::time::pairs(&study))
    }

    fn measure(&self, plan: Plan, output: &Output) -> anyhow::Result<Runs> {
        output.spare(plan.paths())?;
        let (settings, mut scope) = self.time.resolve()?;
        // Phases can only narrow a run, so the first is meant if none is named.
        scope.phase = scope.phase.or_else(|| Some(settings.phases.first()?.name.clone()));
        let mut spared = Ok(());
        let runs =
            plan.measure(&settings, self.time.logs.rules(output)?.roles(), &scope, |corpus| {
                logs::warn_of_skipped(corpus, output.is_verbose());
                if let refusal @ Err(_) = logs::spare_skipped(corpus, output) {
                    spared = refusal;
                }
            })?;
        spared.map(|()| runs)
    }
}
