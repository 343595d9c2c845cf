//! Following a run by what its host prints.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use session_model::Usage;

use crate::Profile;

/// How providers and hosts say that a request or its answer was too long.
static TOO_LONG: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let wordings = [
        r"context[ _](window|length|size|limit)|contextwindowexceeded",
        r"(prompt|input|request|payload|entity)[ _](is )?too[ _](long|large)",
        r"(maximum|max|allowed)( prompt| input) length|prompt exceeds|range of input length",
        r"input token count|too many tokens|token limit|reduce the length of the messages",
        r"tokens?\b.* exceeds the limit of|decoded body exceeds|^413\b|(\(|status )413\b",
        r"reason: max_output_tokens|output token maximum",
    ];
    Regex::new(&format!("(?i){}", wordings.join("|"))).ok()
});
/// Limits on the account share those words.
static THROTTLED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)rate.?limit|throttl|too many requests|service unavailable|quota|per (min|day)|daily|^429\b").ok()
});

/// Where a run stands. Exit codes do not tell: Pi exits with 0 after a provider error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamState {
    /// The model has more to do.
    Unfinished,
    /// The model finished its turn.
    Completed,
    /// The run outgrew the model's context or its output limit, as this message says.
    TooLong(String),
    /// The provider failed, with this message, and no later response made up for it.
    ProviderError(String),
}

impl StreamState {
    /// What a request that failed with `message` means for the run.
    pub(crate) fn after_failure(message: &Value) -> Self {
        let message = message.as_str().unwrap_or("the provider gave no message");
        let says = |words: &Option<Regex>| words.as_ref().is_some_and(|it| it.is_match(message));
        match says(&TOO_LONG) && !says(&THROTTLED) {
            true => Self::TooLong(message.into()),
            false => Self::ProviderError(message.into()),
        }
    }
}

/// A host's closing account of one model, which includes calls that its logs leave out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelTotal {
    /// The model's id.
    pub model: String,
    /// The tokens that it used.
    pub usage: Usage,
    /// The web searches that the provider ran for it.
    pub searches: u16,
    /// What the host takes them to cost, in US dollars.
    pub cost_usd: Option<f64>,
}

/// What a host's standard output has said so far.
#[derive(Clone, Debug)]
pub struct Stream {
    profile: &'static Profile,
    /// Where the main conversation stands.
    pub(crate) state: StreamState,
    pub(crate) totals: Vec<ModelTotal>,
    /// What the host would wait for after the model's last word.
    pub(crate) background_commands: usize,
    pub(crate) background_agents: usize,
    pub(crate) unlogged_answers: u64,
}

impl Stream {
    /// The stream of a host that has said nothing yet.
    pub fn new(profile: &'static Profile) -> Self {
        let (state, totals) = (StreamState::Unfinished, Vec::new());
        Self {
            profile,
            state,
            totals,
            background_commands: 0,
            background_agents: 0,
            unlogged_answers: 0,
        }
    }

    /// The stream of a host that has printed `output`.
    pub fn of(profile: &'static Profile, output: &str) -> Self {
        let mut stream = Self::new(profile);
        output.lines().for_each(|line| stream.read(line));
        stream
    }

    /// Takes in the next line.
    pub fn read(&mut self, line: &str) {
        if let Ok(event) = serde_json::from_str(line) {
            self.profile.driver.follow(&event, self);
        }
    }

    /// Where the run stands.
    pub fn state(&self) -> &StreamState {
        match self.state {
            StreamState::Completed if self.background_agents > 0 => &StreamState::Unfinished,
            _ => &self.state,
        }
    }

    /// Whether the model has finished, and the host stays only for commands in the background.
    pub fn waits_for_commands(&self) -> bool {
        *self.state() == StreamState::Completed && self.background_commands > 0
    }

    /// The host's latest totals of the whole run, if it gives any.
    pub fn totals(&self) -> &[ModelTotal] {
        &self.totals
    }

    /// The answers that were paid for, and whose tokens are in no log.
    pub fn unlogged_answers(&self) -> u64 {
        self.unlogged_answers
    }

    /// Notes a new request. After a failure it may only be a retry, which proves nothing yet.
    pub(crate) fn reopen(&mut self) {
        if !matches!(self.state, StreamState::ProviderError(_)) {
            self.state = StreamState::Unfinished;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_is_too_long_is_told_from_a_failing_provider() {
        let is_too_long = |text: &str| {
            matches!(StreamState::after_failure(&text.into()), StreamState::TooLong(_))
        };
        for text in [
            "400 prompt is too long: 9 tokens > 8 maximum",
            "context_length_exceeded",
            "request (9 tokens) exceeds the available context size (8 tokens)",
            "The input token count (9) exceeds the maximum",
            "413 no body",
            "Incomplete response returned, reason: max_output_tokens",
        ] {
            assert!(is_too_long(text), "{text}");
        }
        for text in [
            "500 it is down",
            "Throttling error: Too many tokens, wait",
            "429 Request too large: tokens per min",
            "context deadline exceeded",
        ] {
            assert!(!is_too_long(text), "{text}");
        }
    }
}
