use std::fmt;

use serde::{Deserialize, Serialize};

/// The agent program that wrote a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// Any agent whose run was saved as an ATIF trajectory.
    Atif,
}

impl Host {
    /// Every host whose logs can be read.
    pub const ALL: [Self; 5] = [Self::Pi, Self::Claude, Self::Codex, Self::Gemini, Self::Atif];

    /// Whether its logs say which calls failed.
    pub fn records_outcomes(self) -> bool {
        self != Self::Atif
    }

    /// Whether the results of parallel calls are all stamped when the slowest ends.
    pub fn stamps_results_together(self) -> bool {
        self != Self::Claude
    }

    /// The short name used in flags and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Atif => "atif",
        }
    }
}

/// Writes the product's name.
impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pi => "Pi",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Atif => "ATIF",
        })
    }
}
