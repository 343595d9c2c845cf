//! A trajectory's token counts: each step's, and what only its `final_metrics` show.

use std::ops::Add;

use crate::{Json, Metered};

/// The format has no field for cache writes. These are the names that converters use in `extra`.
const CACHE_WRITES: &[&str] = &[
    "cache_creation_input_tokens",
    "cache_creation_tokens",
    "cache_write_input_tokens",
    "cache_write_tokens",
    "input_cache_creation",
];

/// The agents whose converters leave cache writes out of `prompt_tokens`.
const WRITES_APART: &[&str] = &["mimo", "openclaw", "opencode", "rovodev-cli"];

/// Counts as the format has them: the prompt includes what was read from and written to the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    prompt: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
    written: Option<u64>,
}

impl Counts {
    pub(super) fn of_step(step: Json<'_>, document: Json<'_>) -> Self {
        let fields = ["prompt_tokens", "completion_tokens", "cached_tokens", "extra"];
        Self::new(step.get("metrics").pick(fields), Self::default(), document)
    }

    /// A cache figure that `fields` lack is taken from `fallback`.
    fn new(fields: [Json<'_>; 4], fallback: Self, document: Json<'_>) -> Self {
        let [prompt, output, cached, extra] = fields;
        let is_writes = |name: &str| CACHE_WRITES.contains(&name.trim_start_matches("total_"));
        let written =
            extra.members().filter(|(name, _)| is_writes(name)).find_map(|(_, count)| count.u64());
        let written = written.or(fallback.written);
        let apart =
            written.filter(|_| WRITES_APART.contains(&document.get("agent").get("name").text()));
        let prompt = prompt.u64().map(|prompt| prompt.saturating_add(apart.unwrap_or(0)));
        Self { prompt, output: output.u64(), cached: cached.u64().or(fallback.cached), written }
    }

    fn combine(self, other: Self, with: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            prompt: with(self.prompt, other.prompt),
            output: with(self.output, other.output),
            cached: with(self.cached, other.cached),
            written: with(self.written, other.written),
        }
    }

    fn less(self, other: Self) -> Self {
        self.combine(other, |ours, theirs| Some(ours?.saturating_sub(theirs.unwrap_or(0))))
    }

    pub(super) fn metered(self) -> Metered {
        let in_cache = self.cached.unwrap_or(0).saturating_add(self.written.unwrap_or(0));
        let input = self.prompt.map(|prompt| prompt.saturating_sub(in_cache));
        Metered::new([input, self.output, self.cached, self.written])
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, |a, b| a.zip(b).map(|(a, b)| a.saturating_add(b)).or(a).or(b))
    }
}

/// What a document's steps and subagents used, to hold its own total against.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) own: Counts,
    pub(super) subagents: Counts,
    /// Whether the total may take in other files: a subagent's, or those that this one continues.
    pub(super) reaches_other_files: bool,
}

impl Tally {
    pub(super) fn add_subagent(&mut self, subagent: &Self) {
        self.subagents = self.subagents + subagent.own + subagent.subagents;
        self.reaches_other_files |= subagent.reaches_other_files;
    }

    /// Returns the total of the document's main conversation, where that can be told, and counts it in.
    pub(super) fn settle(&mut self, document: Json<'_>) -> Option<Counts> {
        let fields =
            ["total_prompt_tokens", "total_completion_tokens", "total_cached_tokens", "extra"];
        let fields = document.get("final_metrics").pick(fields);
        let known = self.own + self.subagents;
        let stated = Counts::new(fields, known, document);
        if self.reaches_other_files || stated.prompt.or(stated.output).is_none() {
            return None;
        }
        // Some converters count subagents in, and some do not.
        let has_subagents = stated.prompt >= known.prompt && stated.output >= known.output;
        let total = if has_subagents {
            stated.less(self.subagents)
        } else {
            Counts::new(fields, self.own, document)
        };
        self.own = self.own.combine(total, Option::max);
        Some(total)
    }
}
