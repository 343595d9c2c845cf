//! `active-time`: whether a run's time went to the work or to the wait.

mod pairs;

use std::path::PathBuf;
use std::process::ExitCode;

use active_time::{Analysis, Clock, Grouping, Period, Phase, Scope, Settings};
use anyhow::{Context, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::tz::TimeZone;
use report::time::Breakdown;
use session_model::Millis;
use toolgauge::logs::{self, LogFlags};
use toolgauge::{Arms, CommonFlags, Exit, Export, Format, Output};

use self::pairs::PairFlags;

const EXAMPLES: &str = "\
Examples:
  active-time                                 every session on this machine
  active-time session.jsonl --gaps 5          one session's timeline, and its longest waits
  active-time --since 7d --by hour            at what hours the waits are long
  active-time --by command                    which commands the agent waits for
  active-time run.jsonl --phase green='^/green' --phase rest='^/compact'
  active-time pairs runs/a runs/b             two runs of each scenario, compared";

/// Where a coding agent's time went: to the work, or to the wait
#[derive(Parser)]
#[command(name = "active-time", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Logs or folders of them, or - for standard input [default: the hosts' own log folders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// What gets a row [default: session; with --phase, phase]
    #[arg(long, ignore_case = true)]
    by: Option<By>,

    /// List the N longest waits for the model, each with its prompt, time, file and line
    #[arg(long, value_name = "N")]
    gaps: Option<usize>,

    /// Quote the start of each prompt in rows, waits and timelines
    #[arg(long)]
    quote: bool,

    /// Also write one row for each request to FILE: .parquet, .csv or .jsonl
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,

    #[command(flatten)]
    time: TimeFlags,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Compare two runs of each of several scenarios
    Pairs(Box<PairFlags>),
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Session,
    Prompt,
    Model,
    Host,
    Version,
    Project,
    Hour,
    Day,
    Week,
    Month,
    Command,
    Phase,
    Arm,
}

#[derive(Args)]
struct TimeFlags {
    /// Open a phase at each prompt or slash command that matches, until the next match of any phase
    #[arg(long = "phase", value_name = "NAME=REGEX")]
    phases: Vec<Phase>,

    /// Count only the time in this phase
    #[arg(long, value_name = "NAME", requires = "phases")]
    only: Option<String>,

    /// Take a longer silence as the person being away: 90s, 45m, 2h
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = duration)]
    away_after: Millis,

    #[command(flatten)]
    logs: LogFlags,
}

fn duration(text: &str) -> anyhow::Result<Millis> {
    let duration: jiff::SignedDuration =
        text.parse().ok().context("write it with a unit: 90s, 45m, 2h")?;
    ensure!(duration.is_positive(), "it must be longer than zero");
    Ok(Millis(duration.as_millis().try_into()?))
}

impl TimeFlags {
    fn resolve(&self) -> anyhow::Result<(Settings, Scope)> {
        let settings = Settings {
            away_after: self.away_after,
            phases: self.phases.clone(),
            ..Settings::default()
        };
        Ok((settings, Scope { filter: self.logs.filter()?, phase: self.only.clone() }))
    }
}

fn main() -> ExitCode {
    toolgauge::run(|cli: Cli| {
        let output = cli.common.start()?;
        match &cli.command {
            Some(Command::Pairs(flags)) => {
                ensure!(
                    !cli.has_own_flags(),
                    "put the flags and paths for `pairs` after that word"
                );
                flags.run(&output)?;
            }
            None => cli.run(&output)?,
        }
        Ok(Exit::Success)
    })
}

impl Cli {
    fn has_own_flags(&self) -> bool {
        let Self { paths, by, gaps, quote, export, time, .. } = self;
        let (phases, away_after) = (&time.phases, time.away_after);
        !(paths.is_empty()
            && by.is_none()
            && gaps.is_none()
            && !quote
            && export.is_none()
            && phases.is_empty())
            || away_after != Settings::default().away_after
            || time.logs != LogFlags::default()
    }

    fn grouping(&self) -> anyhow::Result<Grouping> {
        let has_phases = !self.time.phases.is_empty();
        let period = |period| Grouping::Period(period, TimeZone::system());
        Ok(match self.by {
            None if has_phases && self.time.only.is_none() => Grouping::Phase,
            None | Some(By::Session) => Grouping::Session,
            // Commands and arms have rows of their own, and need only the total.
            Some(By::Host | By::Command | By::Arm) => Grouping::Host,
            Some(By::Version) => Grouping::Version,
            Some(By::Project) => Grouping::Project,
            Some(By::Day) => period(Period::Day),
            Some(By::Week) => period(Period::Week),
            Some(By::Month) => period(Period::Month),
            Some(By::Prompt) => Grouping::Prompt,
            Some(By::Model) => Grouping::Model,
            Some(By::Hour) => Grouping::Hour(TimeZone::system()),
            Some(By::Phase) => {
                has_phases.then_some(Grouping::Phase).context("--by phase needs a --phase")?
            }
        })
    }

    fn run(&self, output: &Output) -> anyhow::Result<()> {
        let export =
            self.export.as_deref().map(|path| Export::to("--export", path, output)).transpose()?;
        let breakdown = match self.by {
            Some(By::Arm) => {
                let arms = Arms::of(&self.paths, &self.time.logs, output)?;
                let whole = self.measure(&arms.traces(), export.as_ref(), output)?;
                whole.by_arm(arms.each(|traces| self.measure(traces, None, output))?)
            }
            Some(By::Command) => self.measure(&self.paths, export.as_ref(), output)?.by_command(),
            _ => self.measure(&self.paths, export.as_ref(), output)?,
        };
        output.emit(&breakdown, || breakdown.document(&TimeZone::system()))
    }

    fn measure(
        &self,
        paths: &[PathBuf],
        export: Option<&Export>,
        output: &Output,
    ) -> anyhow::Result<Breakdown> {
        let (settings, scope) = self.time.resolve()?;
        let (grouping, rules) = (self.grouping()?, self.time.logs.rules(output)?);
        let settings =
            Settings { quote_prompts: self.quote, programs: rules.programs().clone(), ..settings };

        let cache = self.time.logs.cache();
        let (corpus, records) =
            logs::read_cached(paths, &rules, cache.as_ref(), output, || Clock::new(&settings))?;
        let scope = Scope { filter: scope.filter.with_whole_session(&corpus)?, ..scope };
        let analysis = Analysis::new(&corpus, records, &settings, scope)?;
        let write = |export: &Export| {
            export.write(|format, file| report::export::requests(&analysis, format, file))
        };
        let (exported, breakdown) = rayon::join(
            || export.map_or(Ok(()), write),
            || Breakdown::new(&analysis, &grouping, self.gaps.unwrap_or(0)),
        );
        exported?;
        let breakdown = match output.format() {
            Format::Html => breakdown.for_page(&analysis),
            Format::Table | Format::Markdown => breakdown.for_people(),
            _ => breakdown,
        };
        // The process is about to end, and freeing many logs' records one by one takes a while.
        std::mem::forget(analysis);
        std::mem::forget(corpus);
        Ok(breakdown)
    }
}
