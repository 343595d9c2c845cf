//! The commands that launch hosts, which need Linux or macOS.

mod check;
mod init;
mod progress;
mod run;
mod tasks;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ab_harness::runner::{Cancel, Engine, Error, Experiment, FILE_NAME, RunSettings};
use anyhow::anyhow;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use toolgauge::{Exit, Output};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Tasks(tasks::Args),
    Check(check::Args),
    Run(run::Args),
}

impl Command {
    pub(crate) fn run(&self, output: &Output) -> anyhow::Result<Exit> {
        let outcome = match self {
            Self::Init(args) => init::run(args, output),
            Self::Tasks(args) => tasks::run(args, output),
            Self::Check(args) => check::run(args, output),
            Self::Run(args) => run::run(args, output),
        };
        outcome.or_else(|error| match error.downcast_ref() {
            Some(Error::Interrupted) => {
                tracing::warn!("interrupted before anything was spent");
                Ok(Exit::GateTripped)
            }
            cause => Err(match cause.and_then(advice) {
                Some(advice) => anyhow!("{error}\n{advice}"),
                None => error,
            }),
        })
    }
}

/// What part of which experiment, and how.
#[derive(Debug, clap::Args)]
struct Selection {
    /// The experiment file, or its folder
    #[arg(short, long, value_name = "FILE", default_value = FILE_NAME)]
    file: PathBuf,

    /// The models, as the host names them; for Pi, PROVIDER/ID [default: the file's]
    #[arg(long, visible_alias = "model", value_name = "LIST", value_delimiter = ',')]
    models: Vec<String>,

    /// Only these arms
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    arms: Vec<String>,

    /// Only these tasks, or sets of tasks
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    tasks: Vec<String>,

    /// Leave out these tasks, or sets of tasks
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    skip: Vec<String>,

    /// Keep the workspace of each task that fails its proof
    #[arg(long)]
    keep_failed: bool,

    /// The thinking level or effort, in the host's own words
    #[arg(long, value_name = "LEVEL")]
    thinking: Option<String>,

    /// Where runs are made: on this machine, or in Harbor's environments [default: local]
    #[arg(long, value_parser = engine_parser())]
    engine: Option<Engine>,

    /// Let the model's commands and the checkers read and write wherever you can
    #[arg(long)]
    unconfined: bool,
}

fn engine_parser() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["local", "harbor"])
        .map(|name| if name == "harbor" { Engine::Harbor } else { Engine::Local })
}

impl Selection {
    fn experiment(&self, output: &Output) -> anyhow::Result<Experiment> {
        let file = if self.file.is_dir() { &self.file.join(FILE_NAME) } else { &self.file };
        let experiment = Experiment::load(file)?;
        crate::spare::experiment(file, experiment.folder(), output)?;
        Ok(experiment)
    }

    /// `base`, but for what these flags give.
    fn over(&self, base: RunSettings) -> RunSettings {
        let or = |given: &[String], base| match given {
            [] => base,
            _ => given.iter().map(|name| name.trim().to_owned()).collect(),
        };
        RunSettings {
            models: or(&self.models, base.models),
            arms: or(&self.arms, base.arms),
            tasks: or(&self.tasks, base.tasks),
            skip: or(&self.skip, base.skip),
            keep_failed: self.keep_failed,
            thinking: self.thinking.clone().or(base.thinking),
            engine: self.engine.unwrap_or(base.engine),
            confined: !self.unconfined,
            ..base
        }
    }
}

/// A switch that the first Ctrl-C throws. The second ends this program at once, which is safe:
/// its children are ended for it, and a resume recovers what they spent.
fn interrupt() -> anyhow::Result<Cancel> {
    const BY_INTERRUPT: i32 = 130;
    let thrown = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, BY_INTERRUPT, Arc::clone(&thrown))?;
    // A hang-up keeps its own effect, so that `nohup` works.
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, Arc::clone(&thrown))?;
    }
    Ok(thrown.into())
}

/// What to do about `error`, in terms of this command line.
fn advice(error: &Error) -> Option<String> {
    Some(match error {
        Error::NoExperiment(_) => "Write one with `tool-ab init`, or name one with --file.".into(),
        Error::Exists(_) => "Remove it, or start in another folder: tool-ab init DIR".into(),
        Error::Uncapped => {
            "Give --models and --max-cost, or try it for free with --rehearse.".into()
        }
        Error::NoPrice { model, .. } => price_advice(model),
        Error::NoKey { .. } => {
            "A key in another variable goes under [provider], as keys = [\"NAME\"].".into()
        }
        Error::HostInsideProtected { .. } => {
            "Give [host] a `version`, which is installed into your cache, or a `command` elsewhere."
                .into()
        }
        Error::NoHarbor(_) => {
            "Install it with `uv tool install harbor`, or give [harbor] a `version`, \
            which uv installs into your cache."
                .into()
        }
        Error::NeedsHarbor(_) => "Add --engine harbor, or leave it out with --skip.".into(),
        Error::CannotConfine(_) => {
            "With --unconfined they run anyway, and can read and write wherever you can.".into()
        }
        Error::HasResults(_) => {
            "Carry on with --resume, or choose another folder with --out.".into()
        }
        Error::NotEmpty(_) | Error::Busy(_) => "Choose another folder with --out.".into(),
        Error::Changed { .. } => "Undo that, or start afresh in another folder with --out.".into(),
        _ => return None,
    })
}

fn price_advice(model: &str) -> String {
    format!(
        "Add its dollars for a million tokens to the experiment file, or zeros if it is free:\n  \
         [prices]\n  \"{model}\" = {{ input = 0, output = 0, cache_read = 0, cache_write = 0 }}"
    )
}
