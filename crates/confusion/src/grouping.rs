//! The same figures for each host, model, project or week.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;
use session_model::{LogFile, Origin, Timestamp};

use crate::summary::Tally;
use crate::{Summary, ToolUse};

/// What to group calls by.
#[derive(Clone, Debug)]
pub enum Grouping {
    /// The host.
    Host,
    /// The model that made the call.
    Model,
    /// The folder in which the session started.
    Project,
    /// The week, from Monday, in this time zone.
    Week(TimeZone),
}

/// The figures of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// The host, model or project, or the date of the week's Monday; `None` where it is not logged.
    pub name: Option<String>,
    /// Its figures.
    #[serde(flatten)]
    pub summary: Summary,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Name(&'a str),
    Week(Date),
    Unknown,
}

struct Grouper<'g> {
    grouping: &'g Grouping,
    /// The last week found. Records come in runs, and calendar arithmetic is slow.
    week: Option<(Range<Timestamp>, Date)>,
}

impl Grouper<'_> {
    fn key<'a>(&mut self, file: &'a LogFile, origin: &Origin) -> Key<'a> {
        let conversation = file.conversation(origin);
        match self.grouping {
            Grouping::Host => Some(Key::Name(conversation.host.id())),
            Grouping::Model => file.model(origin).map(Key::Name),
            Grouping::Project => conversation.project.as_deref().map(Key::Name),
            Grouping::Week(zone) => origin.at.and_then(|at| self.monday(at, zone)).map(Key::Week),
        }
        .unwrap_or(Key::Unknown)
    }

    fn monday(&mut self, at: Timestamp, zone: &TimeZone) -> Option<Date> {
        if !self.week.as_ref().is_some_and(|(span, _)| span.contains(&at)) {
            let day = zone.to_datetime(at.into()).date();
            let monday = day.checked_sub(day.weekday().to_monday_zero_offset().days()).ok()?;
            let start = |day: Date| zone.to_timestamp(day.into()).ok().map(Timestamp::from);
            self.week = Some((start(monday)?..start(monday.checked_add(7.days()).ok()?)?, monday));
        }
        self.week.as_ref().map(|(_, monday)| *monday)
    }
}

impl<'a> ToolUse<'a> {
    /// The figures of each group, in order of name.
    pub fn grouped(&self, grouping: &Grouping) -> Vec<Group> {
        let mut grouper = Grouper { grouping, week: None };
        let mut tallies = BTreeMap::new();
        let new = || Tally::new(self.rules);
        for (call, score) in self.calls() {
            tallies
                .entry(grouper.key(call.file, &call.origin))
                .or_insert_with(new)
                .add_call(call, score);
        }
        for request in self.history().requests() {
            let key = grouper.key(request.file, &request.origin);
            tallies.entry(key).or_insert_with(new).add_request(&request);
        }
        for copy in self.history().copied_calls() {
            if let Some(tally) = tallies.get_mut(&grouper.key(copy.file, &copy.origin)) {
                tally.add_copy(&copy);
            }
        }
        for script in self.history().hiding_scripts() {
            if let Some(tally) = tallies.get_mut(&grouper.key(script.file, &script.origin)) {
                tally.add_hiding_script(script.conversation().host);
            }
        }
        let group = |(key, tally): (Key<'_>, Tally<'_>)| Group {
            name: match key {
                Key::Name(name) => Some(name.to_owned()),
                Key::Week(monday) => Some(monday.to_string()),
                Key::Unknown => None,
            },
            summary: tally.finish(),
        };
        tallies.into_iter().map(group).collect()
    }
}
