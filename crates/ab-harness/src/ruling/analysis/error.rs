use std::path::PathBuf;

use super::results::MOST_ARMS;
use crate::stored::{ReadError, RunKey};

/// Why results could not be read or ruled on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A results folder could not be read.
    #[error(transparent)]
    Folder(#[from] ReadError),
    /// A CSV could not be read.
    #[error(transparent)]
    Table(#[from] sheet::Error),
    /// A CSV holds no figures.
    #[error(
        "{} has no figures: it needs a row per run, and a column such as pass, input_tokens or cost",
        .0.display()
    )]
    NoFigures(PathBuf),
    /// Folders and CSV files were given together.
    #[error(
        "cannot pool the table {} with the folder {}: nothing shows that they are one experiment",
        table.display(), folder.display()
    )]
    MixedSources {
        /// One of the CSV files.
        table: PathBuf,
        /// One of the folders.
        folder: PathBuf,
    },
    /// Something else was given where all must be Harbor jobs.
    #[error("{} is no Harbor job: only jobs have rewards, and can be pooled with jobs", .0.display())]
    NoJob(PathBuf),
    /// A folder is no Harbor job, but is next to one.
    #[error("{} is not a Harbor job's own folder: give one such as {}", given.display(), job.display())]
    NearJob {
        /// The folder.
        given: PathBuf,
        /// A job in it, or the one that holds it.
        job: PathBuf,
    },
    /// No trial of a Harbor job has a result.
    #[error("no trial in {} has a result{}", job.display(), why)]
    NoTrials {
        /// The first job given.
        job: PathBuf,
        /// The end of the sentence.
        why: String,
    },
    /// A trial has several rewards or lacks the one asked for.
    #[error("{} has the rewards {}: choose one with --reward", trial.display(), known.join(", "))]
    WhichReward {
        /// Its folder.
        trial: PathBuf,
        /// The names of its rewards.
        known: Vec<String>,
    },
    /// Two folders are not shards of one experiment.
    #[error(
        "{} holds another experiment than {}: {}",
        other.display(), first.display(), differences.join("; ")
    )]
    DifferentExperiments {
        /// The first folder given.
        first: PathBuf,
        /// The one that differs.
        other: PathBuf,
        /// How, a phrase each.
        differences: Vec<String>,
    },
    /// One planned run has two results.
    #[error(
        "{second} repeats {first}: both are task `{}`, model `{}`, arm `{}`, repeat {}",
        key.task, key.model, key.arm, key.repeat
    )]
    DuplicateRun {
        /// The run.
        key: Box<RunKey>,
        /// Where the first result is.
        first: String,
        /// Where the second is.
        second: String,
    },
    /// A name given in the settings is not in the results.
    #[error("there is no {kind} named `{name}`; the {kind}s are {}", known.join(", "))]
    Unknown {
        /// `arm` or `task`.
        kind: &'static str,
        /// The name given.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// An arm is to be compared with itself.
    #[error("cannot compare the arm `{0}` with itself")]
    SameArm(String),
    /// The run at this origin is past the limit on arms.
    #[error("{0}: there are over {MOST_ARMS} arms; is this the right column?")]
    ArmLimit(String),
    /// There are too many pairs of arms to rule on them all.
    #[error("there are {0} arms, too many to compare every pair; name the pairs to compare")]
    TooManyArms(usize),
}
