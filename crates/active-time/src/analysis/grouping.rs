//! What gets a row, and what each row is called.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Serialize, Serializer};
use session_model::calendar::{LastPeriod, Period, hour_of};
use session_model::{Host, Timestamp};

use super::{Analysis, Place};
use crate::Bucket;
use crate::cause::Cause;
use crate::timeline::Span;

/// What to give a row to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Grouping {
    /// Each session, and each subagent.
    Session,
    /// Each prompt or slash command, until the next.
    Prompt,
    /// Each model.
    Model,
    /// Each host.
    Host,
    /// Each version of a host.
    Version,
    /// Each folder in which sessions started.
    Project,
    /// Each hour of the day in this time zone.
    Hour(TimeZone),
    /// Each day, week or month in this time zone.
    Period(Period, TimeZone),
    /// Each phase of the settings.
    Phase,
}

impl Grouping {
    /// The name used in reports and JSON.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Prompt => "prompt",
            Self::Model => "model",
            Self::Host => "host",
            Self::Version => "version",
            Self::Project => "project",
            Self::Hour(_) => "hour",
            Self::Period(period, _) => period.id(),
            Self::Phase => "phase",
        }
    }

    /// Whether its rows follow the clock or the calendar.
    pub(super) fn is_in_time(&self) -> bool {
        matches!(self, Self::Hour(_) | Self::Period(..))
    }

    pub(super) fn keeps_conversations_whole(&self) -> bool {
        matches!(self, Self::Session | Self::Host | Self::Version | Self::Project)
    }

    /// In the other groupings, a subagent adds its work to its parent's row.
    pub(super) fn has_nested_rows(&self) -> bool {
        matches!(self, Self::Session | Self::Prompt | Self::Model)
    }
}

/// What a [`Row`](super::Row) is for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub enum RowKey {
    Session {
        host: Host,
        session: String,
        subagent: Option<String>,
        project: Option<String>,
        path: String,
    },
    /// Prompts count from 1; 0 is the time before the first. `text` is there if it was asked for.
    Prompt {
        session: String,
        subagent: Option<String>,
        prompt: usize,
        path: String,
        line: Option<u32>,
        text: Option<String>,
    },
    Hour {
        hour: u8,
    },
    /// Any other group, under its grouping's [id](Grouping::id). It has no name where the log gives
    /// none, and before any phase opens. A week is named after its Monday.
    #[serde(serialize_with = "one_entry")]
    Named {
        by: &'static str,
        name: Option<String>,
    },
}

fn one_entry<S: Serializer>(key: &&str, value: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map([(key, value)])
}

impl RowKey {
    /// The session of a row by session or prompt; empty for the others.
    pub fn session(&self) -> &str {
        match self {
            Self::Session { session, .. } | Self::Prompt { session, .. } => session,
            _ => "",
        }
    }

    pub(super) fn is_subagent(&self) -> bool {
        matches!(
            self,
            Self::Session { subagent: Some(_), .. } | Self::Prompt { subagent: Some(_), .. }
        )
    }
}

/// A cheap stand-in for a [`RowKey`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key<'k> {
    /// A session with no id is known by its file.
    Session(Host, &'k str, Option<&'k str>, Option<usize>),
    Prompt(usize, usize, usize),
    Name(Option<&'k str>),
    Version(Option<(Host, &'k str)>),
    Hour(u8),
    Period(Period, Date),
}

/// Finds the group of one moment after another.
pub(super) struct Grouper<'k> {
    analysis: &'k Analysis<'k>,
    grouping: &'k Grouping,
    period: LastPeriod,
}

impl<'k> Grouper<'k> {
    pub(super) fn new(analysis: &'k Analysis<'k>, grouping: &'k Grouping) -> Self {
        Self { analysis, grouping, period: LastPeriod::default() }
    }

    #[inline]
    pub(super) fn key(&mut self, place: &Place<'k>, at: Timestamp) -> Key<'k> {
        let own = place.conversation;
        let main = || self.analysis.main_conversation(place);
        match self.grouping {
            Grouping::Session => {
                let file = own.session.is_empty().then_some(place.file_index);
                Key::Session(own.host, &own.session, own.subagent.as_deref(), file)
            }
            Grouping::Prompt => {
                let (file, conversation) = place.address();
                Key::Prompt(file, conversation, place.prompt_at(at).0)
            }
            Grouping::Model => Key::Name(place.file.model(&place.step.origin())),
            Grouping::Host => Key::Name(Some(own.host.id())),
            Grouping::Version => Key::Version(Some(own.host).zip(main().version.as_deref())),
            Grouping::Project => Key::Name(main().project.as_deref()),
            Grouping::Hour(zone) => Key::Hour(hour_of(at, zone).0),
            Grouping::Period(period, zone) => {
                Key::Period(*period, self.period.around(*period, at, zone).0)
            }
            Grouping::Phase => Key::Name(self.analysis.phase_at(place, at)),
        }
    }

    /// Where the first group of `span` ends.
    #[inline]
    pub(super) fn cut(&mut self, span: &Span, cause: Cause) -> Timestamp {
        let end = match self.grouping {
            Grouping::Hour(zone) => hour_of(span.start, zone).1,
            Grouping::Period(period, zone) => {
                match self.period.around(*period, span.start, zone).1.end {
                    // Whole days on which a session only lay there get no rows.
                    end if end < span.end && cause.bucket() == Bucket::Human => {
                        end.max(period.around(span.end, zone).1.start)
                    }
                    end => end,
                }
            }
            _ => span.end,
        };
        end.min(span.end)
    }

    pub(super) fn name(&self, key: Key<'_>, place: &Place<'_>, at: Timestamp) -> RowKey {
        let own = place.conversation;
        let (session, path) =
            (|| own.session.to_string(), || place.file.path.display().to_string());
        let subagent = || own.subagent.as_deref().map(str::to_owned);
        let named = |name| RowKey::Named { by: self.grouping.id(), name };
        match key {
            Key::Session(host, ..) => RowKey::Session {
                host,
                session: session(),
                subagent: subagent(),
                project: own.project.as_deref().map(str::to_owned),
                path: path(),
            },
            Key::Prompt(.., prompt) => {
                let mark = place.prompt_at(at).1;
                RowKey::Prompt {
                    session: session(),
                    subagent: subagent(),
                    prompt,
                    path: path(),
                    line: mark.map(|mark| mark.line),
                    text: mark.and_then(|mark| mark.quote.as_deref()).map(str::to_owned),
                }
            }
            Key::Name(name) => named(name.map(str::to_owned)),
            Key::Version(known) => {
                named(known.map(|(host, version)| format!("{} {version}", host.id())))
            }
            Key::Hour(hour) => RowKey::Hour { hour },
            Key::Period(period, first_day) => named(Some(period.name(first_day))),
        }
    }
}
