//! What is kept of a file.

use std::num::NonZeroU32;

use bitcode::{Decode, Encode};
use compact_str::CompactString;
use session_model::{CallId, Timestamp};

use crate::GapKind;
use crate::step::{Cue, Steps};
use crate::timeline::Timeline;

/// What a [`Clock`](crate::Clock) keeps of one file.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct FileTimes {
    /// One for each conversation.
    pub(crate) tracks: Box<[Track]>,
    pub(crate) commands: Commands,
}

/// The shell commands of a file's calls.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub(crate) struct Commands {
    pub(crate) labels: Box<[Box<str>]>,
    /// For each call that runs or polls a command, one more than its place in `labels`.
    pub(crate) of_calls: Box<[Option<NonZeroU32>]>,
    /// The calls of scripts whose duration the host recorded, in order.
    pub(crate) timed_in_scripts: Box<[CallId]>,
}

/// One conversation's time.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub(crate) struct Track {
    pub(crate) steps: Steps,
    pub(crate) timeline: Timeline,
    pub(crate) prompts: Box<[PromptMark]>,
    pub(crate) calls: Box<[CallTime]>,
    pub(crate) odd_waits: Box<[OddWait]>,
    /// Whether the model answered, but no answer has a time.
    pub(crate) untimed: bool,
}

/// Where a prompt or slash command stands.
#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct PromptMark {
    pub(crate) at: Timestamp,
    pub(crate) line: u32,
    /// The place, in the settings, of the phase in force from here.
    pub(crate) phase: Option<usize>,
    #[bitcode(skip)]
    pub(crate) quote: Option<CompactString>,
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct CallTime {
    pub(crate) id: CallId,
    /// Whether its duration in the history is the tool's own, with no wait for a person in it.
    pub(crate) is_timed: bool,
}

/// A wait for the model that ends in no first output: a stall, or one that was never answered. It ended
/// on `line`.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct OddWait {
    pub(crate) kind: GapKind,
    pub(crate) after: Cue,
    pub(crate) end: Timestamp,
    pub(crate) line: u32,
}
