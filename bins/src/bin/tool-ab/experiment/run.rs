//! `tool-ab run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ::report::text::{counted, plain_lines};
use ab_harness::Usd;
use ab_harness::runner::{Engine, Error, Experiment, Halt, RunSettings, RunSummary, Runner};
use ab_harness::stored::{ResultsFolder, Shard};
use clap::value_parser;
use toolgauge::{Exit, Output};

use super::progress::{self, Display, spending};
use super::{Selection, check, interrupt, price_advice};
use crate::report::{MetricsFlag, REPORTS, RUN};

const EXAMPLES: &str = "\
Examples:
  tool-ab run --rehearse
  tool-ab run --models anthropic/claude-sonnet-5-5 --max-cost 5
  tool-ab run --engine harbor --models openai/gpt-6-luna --max-cost 50 --concurrency 40
  tool-ab run --resume --max-cost 8
  tool-ab run --models openai/gpt-6-luna --max-cost 20 --shard 2/4";

/// Check the experiment, then run it within a cap and rule on it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,

    /// The most to spend, in US dollars, over all sessions and shards
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<Usd>,

    /// Play each task's solution from a scripted model: no key and no cost
    #[arg(long)]
    rehearse: bool,

    /// Repeats of each task, model and arm [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    repeat: Option<u32>,

    /// Runs in flight at once [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=256))]
    concurrency: Option<u32>,

    /// How long the host may take over one run [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=1_000_000))]
    timeout: Option<u64>,

    /// The results folder [default: tool-ab-results or tool-ab-rehearsal, beside the file]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Carry on in a folder that holds results. Flags not given keep their earlier values
    #[arg(long)]
    resume: bool,

    /// Run part K of N, with 1/N of the cap
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    metrics: MetricsFlag,
}

fn dollars(text: &str) -> Result<Usd, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok().and_then(Usd::from_dollars);
    amount.ok_or("expected an amount of dollars, such as 2.50")
}

impl Args {
    fn out(&self, experiment: &Experiment) -> PathBuf {
        let kind = if self.rehearse { "rehearsal" } else { "results" };
        let part = self.shard.map(|Shard { index, count }| format!("-{index}-of-{count}"));
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let folder = experiment.folder().strip_prefix(here).unwrap_or(experiment.folder());
        self.out
            .clone()
            .unwrap_or(folder.join(format!("tool-ab-{kind}{}", part.unwrap_or_default())))
    }

    fn settings(&self, out: &Path) -> RunSettings {
        // A folder that cannot be read is refused, with the reason, when the session claims it.
        let earlier = self.resume.then(|| ResultsFolder::open(out).ok()).flatten();
        let base =
            earlier.map(|folder| RunSettings::resuming(&folder.manifest)).unwrap_or_default();
        self.selection.over(RunSettings {
            max_cost: self.max_cost.or(base.max_cost),
            repeat: self.repeat.unwrap_or(base.repeat),
            concurrency: self.concurrency.unwrap_or(base.concurrency),
            timeout: self.timeout.map_or(base.timeout, Duration::from_secs),
            shard: self.shard.or(base.shard),
            rehearse: self.rehearse || base.rehearse,
            resume: self.resume,
            ..base
        })
    }
}

pub(super) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let (experiment, interrupt) = (args.selection.experiment(output)?, interrupt()?);
    let out = args.out(&experiment);
    crate::spare::task_sources(&experiment, Some(&out), output)?;
    crate::spare::results_and_review(&out, output)?;
    output.claim(RUN, REPORTS.map(|name| out.join(name)))?;
    let settings = args.settings(&out);
    let runner =
        match progress::while_checking(|| Runner::open(&experiment, &settings, &out, &interrupt)) {
            Err(Error::CheckFailed(failed)) => return check::show(&failed, output),
            other => other?,
        };
    announce(&runner, &settings, &out);

    let names_model = runner.manifest().design.models.len() > 1;
    let display = Display::new(runner.progress(), settings.rehearse, names_model);
    let summary = runner.run(|event| display.show(event));
    drop(display);

    sum_up(&summary, &settings);
    let concluded = crate::report::conclude(&out, &args.metrics, output);
    let is_finished = summary.is_complete() && summary.halt.is_none();
    match summary.error {
        Some(error) => Err(anyhow::Error::new(error)
            .context(format!("the experiment stopped, and {} can be resumed", out.display()))),
        None => concluded.map(|()| if is_finished { Exit::Success } else { Exit::GateTripped }),
    }
}

fn say(text: &str) {
    progress::say(&plain_lines(text));
}

/// Says what is about to happen, and what is and is not guaranteed.
fn announce(runner: &Runner<'_>, settings: &RunSettings, out: &Path) {
    let (experiment, progress) = (&runner.manifest().design, runner.progress());
    check::warnings(runner.check()).iter().for_each(|warning| tracing::warn!("{warning}"));

    let remembered = runner.check().tasks.iter().filter(|proof| proof.remembered).count();
    if remembered > 0 {
        say(&format!("Already proven: {}.", counted(remembered, "task")));
    }
    let verb = if settings.rehearse { "Rehearsing" } else { "Starting" };
    let part = settings.shard.map(|shard| format!("shard {shard} of ")).unwrap_or_default();
    say(&format!(
        "{verb} {} on {} {} into {}: {part}{} x {} x {} x {}.",
        counted(progress.planned, "run"),
        experiment.host.name,
        experiment.host.version,
        out.display(),
        counted(experiment.tasks.len(), "task"),
        counted(experiment.models.len(), "model"),
        counted(experiment.arms.len(), "arm"),
        counted(settings.repeat, "repeat"),
    ));
    if progress.done > 0 || progress.spent > Usd::ZERO {
        let left = counted(progress.planned.saturating_sub(progress.done), "run");
        say(&format!("Resuming with {left} left ({}).", spending(progress, settings.rehearse)));
    } else if settings.resume {
        say("There is nothing to resume there, so it starts from the first run.");
    }
    if !settings.rehearse && progress.done < progress.planned {
        say(&check::forecast_sentence(progress.forecast));
    }
    if let Some((forecast, cap)) = progress.forecast.zip(progress.cap)
        && progress.spent + forecast.likely > cap
    {
        tracing::warn!("the cap will probably stop the experiment before its last run");
    }
    let engine = runner.check().engine.as_ref();
    match progress.cap {
        _ if settings.rehearse => say("A scripted model plays each task's solution, at no cost."),
        Some(cap) => say(&format!(
            "The cap is {cap}. Spending can pass it by one response for each agent in flight{}.",
            engine
                .map_or("", |_| ", and by what they spend until a stop reaches their environments")
        )),
        None => {}
    }
    if let Some(engine) = engine {
        return say(&format!("Each run has an environment of its own, from {engine}."));
    }
    match runner.check().confinement {
        Some(means) => say(&format!(
            "Runs are confined by {means}, and cannot read the answers. The network stays open."
        )),
        None => {
            tracing::warn!("runs are unconfined: the model can read and write wherever you can")
        }
    }
}

fn sum_up(summary: &RunSummary, settings: &RunSettings) {
    let progress = summary.progress;
    let tally = format!(
        "{} of {} ({})",
        progress.done,
        counted(progress.planned, "run"),
        spending(progress, settings.rehearse)
    );
    match &summary.halt {
        Some(halt) => say(&format!("Stopped after {tally}: {halt}.\n{}", next_step(halt))),
        None if summary.is_complete() => say(&format!("Finished {tally}.")),
        None => say(&format!(
            "Finished {tally}. The provider{} failed on the rest: try them again with --resume.",
            if settings.engine == Engine::Local { "" } else { " or the environment" }
        )),
    }
    say("");
}

fn next_step(halt: &Halt) -> String {
    match halt {
        Halt::CapTooNear | Halt::CapReached => {
            "Carry on with --resume and a higher --max-cost.".into()
        }
        Halt::Unpriced(model) | Halt::Unmetered(model) => {
            format!("{}\nThen carry on with --resume.", price_advice(model))
        }
        Halt::CheckoutChanged(_) => "Restore those files, then carry on with --resume.".into(),
        Halt::AnswersRead(_) => "If that was you, carry on with --resume.".into(),
        _ => "Carry on with --resume.".into(),
    }
}
