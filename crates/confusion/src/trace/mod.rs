//! One run's logs with all their text, for the measures that must read it.
//!
//! A [`Trace`] is held in memory whole, so it suits one run and not a machine's logs.

mod edits;
mod errors;
mod recorder;

use std::collections::BTreeMap;
use std::path::Path;

use session_model::{Counted, ErrorKind, LogFile, Logs, Outcome, OutputKind, RequestId, Role};

pub use self::edits::EditSources;
pub use self::errors::{ErrorTally, Message, ToolErrors};
use self::recorder::{Recorded, Recorder};
use crate::errors::final_kind;
use crate::{Error, Rules};

/// What one run said and did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The main conversation, then the subagents'.
    pub dialogues: Vec<Dialogue>,
}

/// One conversation of a [`Trace`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Dialogue {
    /// Whether it is a subagent's.
    pub is_subagent: bool,
    /// The folder it started in.
    pub cwd: String,
    /// What was said, in order.
    pub entries: Vec<Entry>,
}

/// One thing said in a [`Dialogue`].
#[derive(Debug)]
pub enum Entry {
    /// By a person or a parent agent.
    Prompt(String),
    /// By the model.
    Output(OutputKind, String),
    /// A call, with its result.
    Call(Box<TracedCall>),
}

/// A call with its text.
#[derive(Debug)]
#[non_exhaustive]
pub struct TracedCall {
    /// The tool.
    pub tool: String,
    /// Whether a script made it, not the model.
    pub is_nested: bool,
    /// Its arguments, as JSON or free text.
    pub arguments: String,
    /// The shell command it runs.
    pub command: Option<String>,
    /// How it ended; `None` if it has no result.
    pub outcome: Option<Outcome>,
    /// What the model saw of its result.
    pub result: String,
    /// The kind and the masked message of its error.
    error: Option<(ErrorKind, String)>,
    role: Role,
    /// The files or the folder that it names.
    paths: Vec<String>,
    workdir: Option<String>,
    request: Option<RequestId>,
}

impl TracedCall {
    /// Whether it ended in an error.
    pub fn has_failed(&self) -> bool {
        self.outcome.is_some_and(Outcome::is_error)
    }
}

impl Dialogue {
    fn calls(&self) -> impl Iterator<Item = &TracedCall> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Call(call) => Some(&**call),
            _ => None,
        })
    }
}

impl Trace {
    /// Reads the logs in `folder`. A stream and the session files beside it count once.
    pub fn read(folder: &Path, rules: &Rules) -> Result<Self, Error> {
        let logs = rules.teach(Logs::find([folder])?);
        let (corpus, files) = logs.read(|| Recorder::new(rules))?;
        let mut dialogues: BTreeMap<_, Dialogue> = BTreeMap::new();
        for (file, recorded) in corpus.files.iter().zip(files) {
            for one in recorded {
                let conversation = &file.conversations[one.conversation.index()];
                let Some(entry) = counted(one, file) else { continue };
                let dialogue =
                    dialogues.entry(&conversation.subagent).or_insert_with(|| Dialogue {
                        is_subagent: conversation.subagent.is_some(),
                        cwd: conversation.project.as_deref().unwrap_or_default().to_owned(),
                        entries: Vec::new(),
                    });
                dialogue.entries.push(entry);
            }
        }
        Ok(Self { dialogues: dialogues.into_values().collect() })
    }
}

/// An entry, if the history counts its call or request in this file.
fn counted(Recorded { mut entry, request, call, .. }: Recorded, file: &LogFile) -> Option<Entry> {
    if let (Entry::Call(traced), Some(id)) = (&mut entry, call) {
        let row = &file.calls[id.index()];
        traced.outcome = row.outcome();
        let (kind, message) = traced.error.take().unzip();
        traced.error = final_kind(row, kind).map(|kind| (kind, message.unwrap_or_default()));
        return (row.counted == Counted::Here).then_some(entry);
    }
    request.is_none_or(|id| file.request(id).counted != Counted::Elsewhere).then_some(entry)
}
