//! The longest waits for the model.

use std::cmp::Reverse;

use serde::Serialize;
use session_model::{Location, Millis, OutputKind, Timestamp, Tokens};

use super::{Analysis, Place};
use crate::Bucket;
use crate::record::{Answer, Cue};

/// A wait for the model: from a prompt or result, through any retries, to the first known output
/// or to the failure or interrupt that ended it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// Its length.
    #[serde(rename = "ms")]
    pub length: Millis,
    /// Where the message that ended it stands.
    #[serde(flatten)]
    pub location: Location,
    /// When it began.
    pub start: Timestamp,
    /// The part of it that is provably idle. The rest may hold the first block of output.
    #[serde(rename = "idle_ms")]
    pub idle: Millis,
    /// Whether the model answered in the end.
    pub answered: bool,
    /// What came before it.
    pub after: Before,
    /// What that message began with.
    pub ended_by: Option<OutputKind>,
    /// The model.
    pub model: Option<String>,
    /// The message's output tokens.
    pub output_tokens: Option<Tokens>,
    /// Its input read from the cache.
    pub cache_read_tokens: Option<Tokens>,
    /// How long it is known to have streamed; `None` if it has one stamp and no more.
    #[serde(rename = "streaming_ms")]
    pub streaming: Option<Millis>,
}

/// The prompt or result that a [`Gap`] began with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Before {
    /// The tool, if it is a result.
    pub tool: Option<String>,
    /// Its line.
    pub line: u32,
}

struct Wait<'p> {
    place: Place<'p>,
    after: Cue,
    end: Timestamp,
    line: u32,
    answer: Option<Answer>,
}

impl Analysis<'_> {
    /// The `count` longest waits that began in scope. Those taken as absences are left out.
    pub fn gaps(&self, count: usize) -> Vec<Gap> {
        let is_listed = |wait: &Wait<'_>| {
            (Millis(1)..=self.settings.away_after).contains(&wait.length())
                && self.holds(&wait.place, wait.after.at)
        };
        let mut waits: Vec<_> =
            self.places().take_while(|_| count > 0).flat_map(waits).filter(is_listed).collect();
        let order = |wait: &Wait<'_>| (Reverse(wait.length()), wait.place.file_index, wait.line);
        if count < waits.len() {
            waits.select_nth_unstable_by_key(count, order);
            waits.truncate(count);
        }
        waits.sort_by_key(order);
        waits.iter().map(Wait::gap).collect()
    }
}

/// The waits that end in a step.
fn waits(place: Place<'_>) -> impl Iterator<Item = Wait<'_>> {
    let (step, unanswered) = (place.step, &place.track.unanswered);
    let first = unanswered.partition_point(|wait| wait.end <= step.span.start);
    let unanswered = unanswered[first..].iter().take_while(|wait| wait.end <= step.span.end);
    let answered = step.answer().into_iter().map(move |answer| Wait {
        place,
        after: answer.after,
        end: answer.first_output,
        line: step.origin.line,
        answer: Some(answer),
    });
    answered.chain(unanswered.map(move |wait| Wait {
        place,
        after: wait.after,
        end: wait.end,
        line: wait.line,
        answer: None,
    }))
}

impl Wait<'_> {
    fn length(&self) -> Millis {
        self.end - self.after.at
    }

    fn gap(&self) -> Gap {
        let Self { place: Place { file, track, step, .. }, after, answer, .. } = *self;
        let idle = track
            .timeline
            .within(&(after.at..self.end))
            .filter(|(_, cause)| cause.bucket() == Bucket::Idle);
        let streamed =
            answer.filter(|answer| answer.first_token_known || answer.end > answer.first_output);
        Gap {
            length: self.length(),
            location: file.location(self.line),
            start: after.at,
            idle: idle.map(|(span, _)| span.end - span.start).sum(),
            answered: answer.is_some(),
            after: Before {
                tool: after.tool.map(|tool| file.tool(tool).to_owned()),
                line: after.line,
            },
            ended_by: answer.and_then(|answer| answer.first_block),
            model: file.model(&step.origin).map(str::to_owned),
            output_tokens: answer.and_then(|answer| self.place.request(&answer).output()),
            cache_read_tokens: answer
                .and_then(|answer| self.place.request(&answer).usage.cache_read()),
            streaming: streamed.map(|answer| answer.end - answer.first_output),
        }
    }
}
