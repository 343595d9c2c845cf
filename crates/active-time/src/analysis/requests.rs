//! One row's worth of figures for each request.

use session_model::{Identity, LogFile, Metered, Origin, Timestamp};

use super::{Analysis, Place};
use crate::Times;
use crate::step::Answer;
use crate::timeline::Cursor;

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
    /// Its [standing](session_model::Record::standing) among copies.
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
            identity: place.request(answer).identity,
            file: place.file,
            origin: place.step.origin(),
            nested: place.is_nested,
            standing: place.step.standing(place.conversation.subagent.is_none()),
            start: answer.after.at,
            first_token: answer.first_token_known.then_some(answer.first_output),
            end: answer.end,
            usage: place.request(answer).usage,
            calls: 0,
            times: Times::default(),
        }
    }
}

impl Analysis<'_> {
    /// Each request whose wait began in scope, in order of file.
    pub fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        (0..self.records.len()).flat_map(|file| self.requests_in(file))
    }

    fn requests_in(&self, file: usize) -> Vec<Request<'_>> {
        let mut requests: Vec<Request<'_>> = Vec::new();
        // Time that no answer follows goes to the request before it, or else to the first.
        let mut conversations = vec![(None, Times::default()); self.records[file].tracks.len()];
        let mut cursor = Cursor::default();
        for place in self.places_in(file) {
            let (latest, early) = &mut conversations[place.step.origin().conversation.index()];
            if let Some(answer) = self.answer(&place) {
                *latest = Some(requests.len());
                requests.push(Request {
                    times: std::mem::take(early),
                    ..Request::new(&place, &answer)
                });
            }
            let times = latest.map_or(early, |index| &mut requests[index].times);
            self.each_stretch(&place, &mut cursor, |span, cause| {
                times.add(span.end - span.start, cause)
            });
            if let Some(index) = *latest {
                requests[index].calls += self.calls(place).count() as u64;
            }
        }
        requests.sort_by_key(|request| request.origin.line);
        requests
    }
}
