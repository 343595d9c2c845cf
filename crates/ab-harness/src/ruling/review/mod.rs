//! Blind review: reading transcripts without knowing their arm.
//!
//! [`draw`] picks the same task, model and repeat in every arm, and returns the transcripts under
//! shuffled ids with a [`Key`] to keep apart. The reader writes under each id in a copy of
//! [`Review::notes_template`], and [`Key::reveal`] joins those notes to the arms.
//!
//! Arm names and the paths of a run's scratch folders are masked. The tools that a model calls are
//! not, since they are what a review is about, so a reader can often still guess.

mod key;
mod mask;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use confusion::trace::{Dialogue, Entry};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use session_model::OutputKind;

pub use self::key::{Key, KeyEntry, Revealed, RevealedNote};
use self::mask::Mask;
use crate::analysis::{Results, Run};
use crate::stored::RunOutcome;

/// Why there is no review.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No task, model and repeat has a trace in every arm.
    #[error("nothing to review: no task, model and repeat has a result and a trace in every arm")]
    NothingToDraw,
    /// The arms' names could not be made into a pattern.
    #[error("cannot mask the names of the arms")]
    Mask(#[from] regex::Error),
    /// A key is not what [`Key::to_json`] wrote.
    #[error("the key is damaged")]
    DamagedKey(#[from] serde_json::Error),
    /// A later release wrote the key.
    #[error("the key has format {0}, which this release cannot read: upgrade tool-ab")]
    NewerKey(u32),
}

/// A drawn sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Review {
    /// The transcripts, in order of id.
    pub transcripts: Vec<Transcript>,
    /// Which run each is.
    pub key: Key,
}

/// One run, with its arm masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    /// Its id in the review, which says nothing of its arm.
    pub id: String,
    /// Its task.
    pub task: String,
    /// Its model.
    pub model: String,
    /// How it ended.
    pub outcome: RunOutcome,
    /// What happened, in order. Each subagent's turns follow the main conversation.
    pub turns: Vec<Turn>,
    /// What it changed in its workspace.
    pub diff: String,
}

/// A part of a [`Transcript`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    /// What the model was asked.
    Prompt(String),
    /// What it thought, where the log shows that.
    Thinking(String),
    /// What it said.
    Text(String),
    /// A tool call.
    Call {
        /// The tool.
        tool: String,
        /// Its shell command, or else its arguments.
        input: String,
        /// What came back, if anything did.
        result: Option<String>,
        /// Whether that was an error.
        failed: bool,
    },
    /// A call that the script before it made.
    NestedCall {
        /// The tool.
        tool: String,
        /// Whether it failed.
        failed: bool,
    },
    /// The turns that follow are a subagent's.
    Subagent,
}

/// Draws up to `sample` runs of each arm. The same results and seed give the same review.
pub fn draw(results: &Results, sample: usize, seed: u64) -> Result<Review, Error> {
    let runs = results.runs().filter(|run| !run.is_unlogged_trial());
    let arms: BTreeSet<_> = runs.clone().map(|run| &run.key.arm).collect();
    let mut slots: BTreeMap<_, Vec<&Run>> = BTreeMap::new();
    for run in runs {
        slots.entry((&run.key.task, &run.key.model, run.key.repeat)).or_default().push(run);
    }
    let mut slots: Vec<_> = slots.into_values().filter(|runs| runs.len() == arms.len()).collect();
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    slots.shuffle(&mut random);

    let with_traces =
        |runs: &[&Run]| runs.iter().map(|run| results.trace(run)).collect::<Option<Vec<_>>>();
    let drawn = slots.iter().filter_map(|runs| Some(runs.iter().zip(with_traces(runs)?)));
    let mut drawn: Vec<_> = drawn.take(sample).flatten().collect();
    if drawn.is_empty() {
        return Err(Error::NothingToDraw);
    }
    drawn.shuffle(&mut random);

    let mask = Mask::new(results.arms())?;
    let digits = drawn.len().to_string().len().max(2);
    let (mut transcripts, mut entries) = (Vec::new(), Vec::new());
    for (number, (run, trace)) in (1..).zip(drawn) {
        let Some((record, layout)) = &run.stored else { continue };
        let id = format!("r{number:0digits$}");
        let diff = fs::read(layout.diff(&record.id)).unwrap_or_default();
        transcripts.push(Transcript {
            id: id.clone(),
            task: run.key.task.clone(),
            model: run.key.model.clone(),
            outcome: record.outcome,
            turns: trace.dialogues.iter().flat_map(|dialogue| turns(dialogue, &mask)).collect(),
            diff: mask.apply(
                &String::from_utf8_lossy(&diff),
                trace.dialogues.first().map_or("", |main| &main.cwd),
            ),
        });
        entries.push(KeyEntry {
            id,
            run: record.id.clone(),
            key: run.key.clone(),
            outcome: record.outcome,
        });
    }
    Ok(Review { transcripts, key: Key::new(seed, results.is_rehearsal(), entries) })
}

fn turns(dialogue: &Dialogue, mask: &Mask) -> impl Iterator<Item = Turn> {
    let masked = move |text: &str| mask.apply(text, &dialogue.cwd);
    let turns = dialogue.entries.iter().map(move |entry| match entry {
        Entry::Prompt(text) => Turn::Prompt(masked(text)),
        Entry::Output(OutputKind::Thinking, text) => Turn::Thinking(masked(text)),
        Entry::Output(_, text) => Turn::Text(masked(text)),
        Entry::Call(call) if call.is_nested => {
            Turn::NestedCall { tool: masked(&call.tool), failed: call.has_failed() }
        }
        Entry::Call(call) => Turn::Call {
            tool: masked(&call.tool),
            input: masked(call.command.as_ref().unwrap_or(&call.arguments)),
            result: call.outcome.map(|_| masked(&call.result)),
            failed: call.has_failed(),
        },
    });
    dialogue.is_subagent.then_some(Turn::Subagent).into_iter().chain(turns)
}

impl Review {
    /// Markdown with a heading to write under for each transcript.
    pub fn notes_template(&self) -> String {
        let intro = "# Review notes\n\nRead each transcript and write under its heading: how the model found \
                     the file, what misled it, which calls were wasted.\n";
        self.transcripts.iter().fold(intro.to_owned(), |notes, transcript| {
            format!("{notes}\n## {}\n\n", transcript.id)
        })
    }
}
