use std::str::FromStr;

use regex::Regex;
use session_model::Millis;
use session_model::shell::Programs;

/// How time is split.
#[derive(Clone, Debug)]
pub struct Settings {
    /// A longer silence that no recorded duration covers is taken as the person being away.
    pub away_after: Millis,
    /// The phases to tell apart. A prompt opens the first that matches it.
    pub phases: Vec<Phase>,
    /// Whether rows, gaps and timelines quote the start of each prompt.
    pub quote_prompts: bool,
    /// More programs whose next word belongs in a command's name.
    pub programs: Programs,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            away_after: Millis::from_secs(30 * 60),
            phases: Vec::new(),
            quote_prompts: false,
            programs: Programs::default(),
        }
    }
}

/// A part of a session that opens at each matching prompt or slash command, and lasts until the
/// next match of any phase. Parses from `NAME=REGEX`.
#[derive(Clone, Debug)]
pub struct Phase {
    /// Its name.
    pub name: String,
    /// What opens it.
    pub opener: Regex,
}

/// Why a text is no [`Phase`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PhaseError {
    /// It has no name.
    #[error("write a phase as NAME=REGEX")]
    Unnamed,
    /// Its pattern is no regular expression.
    #[error(transparent)]
    Pattern(#[from] regex::Error),
}

impl FromStr for Phase {
    type Err = PhaseError;

    fn from_str(text: &str) -> Result<Self, PhaseError> {
        let named = text.split_once('=').filter(|(name, _)| !name.is_empty());
        let (name, pattern) = named.ok_or(PhaseError::Unnamed)?;
        Ok(Self { name: name.to_owned(), opener: pattern.parse()? })
    }
}
