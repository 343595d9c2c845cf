//! Single requests, and the longest waits for them.

use std::cmp::Reverse;

use serde::Serialize;
use session_model::{
    Identity, Location, LogFile, Metered, Millis, Origin, OutputKind, Record, Timestamp, Tokens,
};

use super::{Analysis, Place};
use crate::record::Answer;
use crate::{Bucket, Times};

/// One answered request, and the time from the end of the request before to the end of its calls.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'r> {
    /// What it shares with its copies.
    pub identity: Identity,
    /// Its file.
    pub file: &'r LogFile,
    /// Where its answer begins.
    pub origin: Origin,
    /// Whether it is a subagent's, whose time its parent's requests hold too.
    pub nested: bool,
    /// Its [standing](Record::standing) among copies.
    pub standing: u64,
    /// When the wait for it began.
    pub start: Timestamp,
    /// When its first token came.
    pub first_token: Option<Timestamp>,
    /// When its answer ended.
    pub end: Timestamp,
    /// Its tokens.
    pub usage: Metered,
    /// The calls in its answer.
    pub calls: u64,
    /// Its time, by bucket.
    pub times: Times,
}

impl<'r> Request<'r> {
    fn new(place: &Place<'r>, answer: &Answer) -> Self {
        Self {
            identity: place.step.identity,
            file: place.file,
            origin: place.step.origin,
            nested: place.is_nested,
            standing: place.step.standing(),
            start: answer.after.at,
            first_token: answer.first_token_known.then_some(answer.first_output),
            end: answer.end,
            usage: answer.usage,
            calls: 0,
            times: Times::default(),
        }
    }
}

/// A wait for the model: from a prompt or result to the first known output.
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
    /// Idle if it ends at a known first token; unsplit if it holds the first block too.
    pub bucket: Bucket,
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

impl Analysis<'_> {
    /// Each request whose wait began in scope, in order of file.
    pub fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        (0..self.records.len()).flat_map(|file| self.requests_in(file))
    }

    fn requests_in(&self, file: usize) -> Vec<Request<'_>> {
        let mut requests = Vec::new();
        let mut latest = vec![None; self.records[file].tracks.len()];
        for place in self.places_in(file) {
            let latest = &mut latest[place.step.origin.conversation.index()];
            if let Some(answer) = self.answer(&place) {
                *latest = Some(requests.len());
                requests.push(Request::new(&place, answer));
            }
            // Time that no answer follows goes to the request before it.
            let Some(request) = latest.map(|index| &mut requests[index]) else { continue };
            self.each_stretch(&place, |span, cause| {
                *request.times.of_mut(cause.bucket()) += span.end - span.start
            });
            request.calls +=
                place.calls().iter().filter(|call| self.holds(&place, call.at)).count() as u64;
        }
        requests
    }

    /// The `count` longest waits that began in scope. Those taken as absences are left out.
    pub fn gaps(&self, count: usize) -> Vec<Gap> {
        let wait = |answer: &Answer| answer.first_output - answer.after.at;
        let mut waits: Vec<_> = (self.places().take_while(|_| count > 0))
            .filter_map(|place| Some((place, self.answer(&place)?)))
            .filter(|(_, answer)| {
                wait(answer) > Millis::ZERO && wait(answer) <= self.settings.away_after
            })
            .collect();
        let order = |(place, answer): &(Place<'_>, &Answer)| {
            (Reverse(wait(answer)), place.file_index, place.step.origin.line)
        };
        if count < waits.len() {
            waits.select_nth_unstable_by_key(count, order);
            waits.truncate(count);
        }
        waits.sort_by_key(order);
        waits.iter().map(|(place, answer)| gap(place, answer)).collect()
    }
}

fn gap(place: &Place<'_>, answer: &Answer) -> Gap {
    let streaming = answer.end - answer.first_output;
    Gap {
        length: answer.first_output - answer.after.at,
        location: place.file.location(place.step.origin.line),
        start: answer.after.at,
        bucket: if answer.first_token_known { Bucket::Idle } else { Bucket::Unsplit },
        after: Before {
            tool: answer.after.tool.map(|tool| place.file.tool(tool).to_owned()),
            line: answer.after.line,
        },
        ended_by: answer.first_block,
        model: place.file.model(&place.step.origin).map(str::to_owned),
        output_tokens: answer.usage.output(),
        cache_read_tokens: answer.usage.cache_read(),
        streaming: (answer.first_token_known || streaming > Millis::ZERO).then_some(streaming),
    }
}
