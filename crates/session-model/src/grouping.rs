//! Sorting a history's requests and calls into groups, the same way for every measure.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::calendar::{LastPeriod, Period};
use crate::{Host, LocatedCall, LocatedRequest, LogFile, Origin};

/// What to group by.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Grouping {
    /// The host.
    Host,
    /// The model.
    Model,
    /// The folder in which the session started.
    Project,
    /// The host's version.
    Version,
    /// The session, with its subagents.
    Session,
    /// The day in this time zone.
    Day(TimeZone),
    /// The week, from Monday.
    Week(TimeZone),
    /// The month.
    Month(TimeZone),
    /// The shell command. Only calls that have one are in a group.
    Command,
    /// The file. A call is in the group of each file that it reads, prints or changes.
    File,
}

impl Grouping {
    /// The name used in reports and JSON.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Model => "model",
            Self::Project => "project",
            Self::Version => "version",
            Self::Session => "session",
            Self::Day(_) => "day",
            Self::Week(_) => "week",
            Self::Month(_) => "month",
            Self::Command => "command",
            Self::File => "file",
        }
    }

    /// Whether its groups hold calls and no requests.
    pub fn is_of_calls(&self) -> bool {
        matches!(self, Self::Command | Self::File)
    }

    /// Whether its groups follow one another in time.
    pub fn is_in_time(&self) -> bool {
        matches!(self, Self::Day(_) | Self::Week(_) | Self::Month(_))
    }
}

/// A cheap stand-in for a group's name, in the order that groups are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKey<'a>(Key<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key<'a> {
    Name(&'a str),
    Version(Host, &'a str),
    Period(Period, Date),
    Unknown,
}

impl GroupKey<'_> {
    /// The group's name; for a week, the date of its Monday. `None` where it is not logged.
    pub fn name(self) -> Option<String> {
        Some(match self.0 {
            Key::Name(name) => name.to_owned(),
            Key::Version(host, version) => format!("{} {version}", host.id()),
            Key::Period(period, first_day) => period.name(first_day),
            Key::Unknown => return None,
        })
    }
}

/// Finds the groups of one request or call after another.
#[derive(Clone, Debug)]
pub struct Grouper<'g> {
    grouping: &'g Grouping,
    period: LastPeriod,
}

impl<'g> Grouper<'g> {
    /// One that groups by `grouping`.
    pub fn new(grouping: &'g Grouping) -> Self {
        Self { grouping, period: LastPeriod::default() }
    }

    /// The group of a request, unless the groups are [of calls](Grouping::is_of_calls).
    pub fn of_request<'a>(&mut self, request: LocatedRequest<'a>) -> Option<GroupKey<'a>> {
        self.key(request.file, &request.origin).map(GroupKey)
    }

    /// The groups of a call.
    pub fn of_call<'a>(
        &mut self,
        call: LocatedCall<'a>,
    ) -> impl Iterator<Item = GroupKey<'a>> + use<'a> {
        let command = call.command_label().filter(|_| matches!(self.grouping, Grouping::Command));
        let files = matches!(self.grouping, Grouping::File).then(|| call.paths());
        let names = command.into_iter().chain(files.into_iter().flatten()).map(Key::Name);
        self.key(call.file, &call.origin).into_iter().chain(names).map(GroupKey)
    }

    fn key<'a>(&mut self, file: &'a LogFile, origin: &Origin) -> Option<Key<'a>> {
        let conversation = file.conversation(origin);
        let mut in_time = |period, zone| {
            Some(Key::Period(period, self.period.around(period, origin.at?, zone).0))
        };
        let key = match self.grouping {
            Grouping::Host => Some(Key::Name(conversation.host.id())),
            Grouping::Model => file.model(origin).map(Key::Name),
            Grouping::Project => conversation.project.as_deref().map(Key::Name),
            Grouping::Version => conversation
                .version
                .as_deref()
                .map(|version| Key::Version(conversation.host, version)),
            Grouping::Session => {
                Some(&*conversation.session).filter(|id| !id.is_empty()).map(Key::Name)
            }
            Grouping::Day(zone) => in_time(Period::Day, zone),
            Grouping::Week(zone) => in_time(Period::Week, zone),
            Grouping::Month(zone) => in_time(Period::Month, zone),
            Grouping::Command | Grouping::File => return None,
        };
        Some(key.unwrap_or(Key::Unknown))
    }
}
