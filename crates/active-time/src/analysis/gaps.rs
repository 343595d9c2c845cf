//! The longest waits for the model.

use std::cmp::Reverse;

use bitcode::{Decode, Encode};
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Host, Location, Millis, OutputKind, Timestamp, Tokens};

use super::{Analysis, Place};
use crate::Bucket;
use crate::cause::Cause;
use crate::record::OddWait;
use crate::step::{Answer, Cue};

/// A stretch in which the model was due and nothing came from it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// Its length.
    #[serde(rename = "ms")]
    pub length: Millis,
    /// What was waited for.
    pub kind: GapKind,
    /// Where the message that ended it stands.
    #[serde(flatten)]
    pub location: Location,
    /// The host.
    pub host: Host,
    /// The session.
    pub session: String,
    /// The subagent that waited, if one did.
    pub subagent: Option<String>,
    /// The prompt that was being worked on.
    pub prompt: Option<GapPrompt>,
    /// When it began.
    pub start: Timestamp,
    /// Whether it was so long that it counts as the person being away.
    pub away: bool,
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

/// What a [`Gap`] was a wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// An answer's first known output, from a prompt or result and through any retries.
    FirstOutput,
    /// The rest of an answer that had begun.
    Stall,
    /// An answer that never came: a failure, an interrupt or a new prompt ended the wait.
    Unanswered,
}

/// The last prompt before a [`Gap`]; for a subagent, its brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GapPrompt {
    /// Its number in its conversation, from 1.
    pub number: usize,
    /// Its line.
    pub line: u32,
    /// Its start, if that was asked for.
    pub text: Option<String>,
}

/// What a [`Gap`] began with: a prompt, a result or, for a stall, the last output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Before {
    /// The tool, if it is a result.
    pub tool: Option<String>,
    /// Its line.
    pub line: u32,
}

/// A [`Gap`] whose details have not been looked up.
pub(super) struct Wait<'p> {
    place: Place<'p>,
    kind: GapKind,
    after: Cue,
    end: Timestamp,
    line: u32,
}

impl Analysis<'_> {
    /// The `count` longest waits for the model that began in scope.
    pub fn gaps(&self, count: usize) -> Vec<Gap> {
        let files = (0..self.records.len()).into_par_iter().filter(|_| count > 0);
        let kept = files
            .fold(Vec::new, |kept, file| longest(count, kept, self.waits_in(file, Millis::ZERO)))
            .reduce(Vec::new, |kept, more| longest(count, kept, more));
        in_order(count, kept)
    }

    /// The waits of one file that began in scope, and are at least `shortest`.
    pub(super) fn waits_in(&self, file: usize, shortest: Millis) -> impl Iterator<Item = Wait<'_>> {
        self.places_in(file)
            .filter(move |place| {
                place.step.since_cue() >= shortest || !place.track.odd_waits.is_empty()
            })
            .flat_map(|place| self.waits_at(place))
            .filter(move |wait| wait.length() >= shortest)
    }

    /// The waits that began in scope, and end in a step.
    pub(super) fn waits_at<'p>(&'p self, place: Place<'p>) -> impl Iterator<Item = Wait<'p>> {
        let (step, odd) = (place.step, &place.track.odd_waits);
        let odd = odd[odd.partition_point(|wait| wait.end <= step.span().start)..].iter();
        let first_output = step.answer_or_repeat().map(|answer| OddWait {
            kind: GapKind::FirstOutput,
            after: answer.after,
            end: answer.first_output,
            line: step.origin().line,
        });
        (first_output.into_iter())
            .chain(odd.take_while(move |wait| wait.end <= step.span().end).copied())
            .filter(move |wait| wait.end > wait.after.at && self.holds(&place, wait.after.at))
            .map(move |OddWait { kind, after, end, line }| Wait { place, kind, after, end, line })
    }
}

/// Some of `kept` and `more`, in no order, among which are the `count` longest.
fn longest<'p>(
    count: usize,
    mut kept: Vec<Wait<'p>>,
    more: impl IntoIterator<Item = Wait<'p>>,
) -> Vec<Wait<'p>> {
    for wait in more {
        if kept.len() > count.saturating_mul(2) {
            kept.select_nth_unstable_by_key(count, Wait::rank);
            kept.truncate(count);
        }
        kept.push(wait);
    }
    kept
}

/// The `count` longest of `waits`, the longest first.
pub(super) fn in_order(count: usize, mut waits: Vec<Wait<'_>>) -> Vec<Gap> {
    waits.sort_unstable_by_key(Wait::rank);
    waits.iter().take(count).map(Wait::gap).collect()
}

impl Wait<'_> {
    pub(super) fn length(&self) -> Millis {
        self.end - self.after.at
    }

    pub(super) fn host(&self) -> Host {
        self.place.conversation.host
    }

    fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.length()), self.place.address(), self.line, self.after.at)
    }

    pub(super) fn gap(&self) -> Gap {
        let Self { place: Place { file, conversation, track, step, .. }, kind, after, .. } = *self;
        let stretches = || track.timeline.within(&(after.at..self.end));
        let idle = stretches().filter(|(_, cause)| cause.bucket() == Bucket::Idle);
        let answer = step.answer_or_repeat().filter(|_| kind != GapKind::Unanswered);
        let opening = answer.filter(|_| kind == GapKind::FirstOutput);
        let streamed =
            opening.filter(|answer| answer.first_token_known || answer.end > answer.first_output);
        let streaming = |answer: Answer| {
            let all = track.timeline.within(&(answer.first_output..answer.end));
            all.filter(|(_, cause)| *cause == Cause::Streaming)
                .map(|(it, _)| it.end - it.start)
                .sum()
        };
        let request = answer.map(|answer| self.place.request(&answer));
        let (number, mark) = self.place.prompt_at(after.at);
        Gap {
            length: self.length(),
            kind,
            location: file.location(self.line),
            host: conversation.host,
            session: conversation.session.to_string(),
            subagent: conversation.subagent.as_deref().map(str::to_owned),
            prompt: mark.map(|mark| {
                let text = mark.quote.as_deref().map(str::to_owned);
                GapPrompt { number, line: mark.line, text }
            }),
            start: after.at,
            away: stretches().any(|(_, cause)| cause == Cause::Away),
            idle: idle.map(|(span, _)| span.end - span.start).sum(),
            answered: kind != GapKind::Unanswered,
            after: Before {
                tool: after.tool.map(|tool| file.tool(tool).to_owned()),
                line: after.line,
            },
            ended_by: opening.and_then(|answer| answer.first_block),
            model: file.model(&step.origin()).map(str::to_owned),
            output_tokens: request.and_then(|request| request.output()),
            cache_read_tokens: request.and_then(|request| request.usage.cache_read()),
            streaming: streamed.map(streaming),
        }
    }
}
