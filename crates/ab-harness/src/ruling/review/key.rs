//! The key to a review, and joining it to the reader's notes.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::stored::{RunKey, RunOutcome};

const FORMAT: u32 = 1;

/// Which run each transcript of a review is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    format: u32,
    /// The seed of the draw.
    pub seed: u64,
    /// Whether the model was a script.
    pub rehearsal: bool,
    /// One entry per transcript, in order of id.
    pub transcripts: Vec<KeyEntry>,
}

/// The run behind one transcript.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeyEntry {
    /// The transcript's id.
    pub id: String,
    /// The name of the run's folder.
    pub run: String,
    /// Its task, model, arm and repeat.
    #[serde(flatten)]
    pub key: RunKey,
    /// How it ended.
    pub outcome: RunOutcome,
}

/// A review with its arms named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Revealed {
    /// Whether the model was a script.
    pub rehearsal: bool,
    /// Every transcript, in order of arm, task, model and repeat.
    pub notes: Vec<RevealedNote>,
}

/// What the reader wrote about one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RevealedNote {
    /// The run.
    #[serde(flatten)]
    pub entry: KeyEntry,
    /// The text under its heading, if there is any.
    pub note: Option<String>,
}

impl Key {
    pub(super) fn new(seed: u64, rehearsal: bool, transcripts: Vec<KeyEntry>) -> Self {
        Self { format: FORMAT, seed, rehearsal, transcripts }
    }

    /// The key as a file's content.
    pub fn to_json(&self) -> Result<String, Error> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Reads what [`Key::to_json`] wrote, in this release or an earlier one.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_str(json)? {
            Versioned { format: ..=FORMAT } => Ok(serde_json::from_str(json)?),
            Versioned { format } => Err(Error::NewerKey(format)),
        }
    }

    /// Gives each transcript the text of `notes` from a heading that starts with its id to the next
    /// such heading.
    pub fn reveal(&self, notes: &str) -> Revealed {
        let mut texts = vec![String::new(); self.transcripts.len()];
        let mut open = None;
        for mut line in notes.lines() {
            if let Some((at, rest)) = self.heading(line) {
                (open, line) = (Some(at), rest);
            }
            if let Some(at) = open {
                texts[at].extend([line, "\n"]);
            }
        }
        let notes = self.transcripts.iter().zip(texts).map(|(entry, text)| RevealedNote {
            entry: entry.clone(),
            note: Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        });
        let mut notes: Vec<_> = notes.collect();
        notes.sort_by_cached_key(|note| (note.entry.key.arm.clone(), note.entry.key.clone()));
        Revealed { rehearsal: self.rehearsal, notes }
    }

    /// The transcript that `line` is the heading of, and any words after its id.
    fn heading<'a>(&self, line: &'a str) -> Option<(usize, &'a str)> {
        let title = line.trim_start().strip_prefix('#')?.trim_start_matches(['#', ' ']);
        let (id, rest) = title.split_once(|c: char| !c.is_alphanumeric()).unwrap_or((title, ""));
        Some((self.transcripts.iter().position(|entry| entry.id.eq_ignore_ascii_case(id))?, rest))
    }
}
