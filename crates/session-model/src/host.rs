use std::fmt;

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::readers::{self, Format};

/// The agent program that wrote a log.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Encode, Decode,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Host {
    /// Pi.
    Pi,
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
    /// GitHub Copilot CLI.
    Copilot,
    /// Any agent whose run was saved as an ATIF trajectory.
    Atif,
}

impl Host {
    /// Every host whose logs can be read.
    pub const ALL: [Self; 7] = [
        Self::Pi,
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::OpenCode,
        Self::Copilot,
        Self::Atif,
    ];

    /// The one table of what differs among hosts' logs.
    pub(crate) fn format(self) -> &'static Format {
        match self {
            Self::Pi => &readers::pi::FORMAT,
            Self::Claude => &readers::claude::FORMAT,
            Self::Codex => &readers::codex::FORMAT,
            Self::Gemini => &readers::gemini::FORMAT,
            Self::OpenCode => &readers::opencode::FORMAT,
            Self::Copilot => &readers::copilot::FORMAT,
            Self::Atif => &readers::atif::FORMAT,
        }
    }

    /// What its logs can tell.
    pub fn habits(self) -> &'static Habits {
        &self.format().habits
    }

    /// The short name used in flags and JSON.
    pub fn id(self) -> &'static str {
        self.format().id
    }
}

/// Writes the product's name.
impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.format().name)
    }
}

/// How a host writes its logs, as far as a measure must know.
#[derive(Debug)]
#[non_exhaustive]
pub struct Habits {
    /// Its logs say which calls failed.
    pub records_outcomes: bool,
    /// The results of parallel calls are all stamped when the slowest ends.
    pub stamps_results_together: bool,
    /// An answer has one stamp, at its end, so its session files never show a first token.
    pub stamps_whole_answers: bool,
    /// A recorded tool set is the host's own form of it, with the whole system prompt in
    /// sections, and not what was sent.
    pub records_tools_before_sending: bool,
    /// Its logs are converted from other hosts' logs, and count only where those are not at hand.
    pub retells_other_logs: bool,
}
