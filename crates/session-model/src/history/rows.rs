//! What is kept of each request and each call.

use bitcode::{Decode, Encode};

use crate::{
    Bytes, CallId, CommandId, Identity, Metered, Millis, Origin, Outcome, RequestId, Role, Terms,
    Timestamp, Tokens, ToolId,
};

/// One request to a model.
#[derive(Clone, Copy, Debug, Encode, Decode)]
#[non_exhaustive]
pub struct RequestRow {
    /// What it shares with its copies.
    pub identity: Identity,
    /// Where and when its answer ended.
    pub origin: Origin,
    /// What it was for.
    pub kind: RequestKind,
    /// Whether this is the row that counts.
    pub counted: Counted,
    /// The answer before it on its branch of the conversation.
    pub previous: Option<RequestId>,
    /// Whether a compaction came between that one and this.
    pub follows_compaction: bool,
    /// Whether the log records which tools it declared.
    pub tools_recorded: bool,
    /// Its token counts, from the fullest of its copies.
    pub usage: Metered,
    /// What else its price depends on.
    pub terms: Terms,
    /// How far its count of output can be trusted.
    pub output_count: OutputCount,
    /// Whether it is the usage of answers that have rows but no counts.
    pub(crate) fills_in: bool,
    /// The size of the text, thinking and arguments in its answer.
    pub(crate) written: u32,
    /// Zero where the host logs no price.
    pub(crate) cost_usd: f64,
}

/// What a [`RequestRow`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum RequestKind {
    /// An answer in the conversation.
    Answer,
    /// A request beside it: a compaction, an advisor, a title, or a tool's own.
    Side,
    /// Usage that only the host's own total shows, of one or more requests.
    Remainder,
}

/// Whether a row is the one of its copies that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Counted {
    /// It is.
    Here,
    /// Another row of its own conversation is. The log holds that answer in two parts, or twice.
    InOtherPart,
    /// A row of another conversation is.
    Elsewhere,
}

/// How far a request's count of output can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum OutputCount {
    /// It is the provider's, or absent.
    Logged,
    /// It is far too small for the answer: the host logged the count that the answer opened with.
    Placeholder,
    /// It is this answer's share, by size, of a count that the host gave for several.
    Shared,
}

impl RequestRow {
    pub(crate) fn new(kind: RequestKind, origin: Origin) -> Self {
        Self {
            identity: Identity::default(),
            origin,
            kind,
            counted: Counted::Here,
            previous: None,
            follows_compaction: false,
            tools_recorded: false,
            usage: Metered::UNKNOWN,
            terms: Terms::default(),
            output_count: OutputCount::Logged,
            fills_in: false,
            written: 0,
            cost_usd: 0.0,
        }
    }

    /// Its price in US dollars, where the host logs one above zero.
    pub fn cost_usd(&self) -> Option<f64> {
        (self.cost_usd > 0.0).then_some(self.cost_usd)
    }

    /// Its output tokens, unless the log has none or only a placeholder.
    pub fn output(&self) -> Option<Tokens> {
        self.usage.output().filter(|_| self.output_count != OutputCount::Placeholder)
    }

    /// Whether both its input and its output are known.
    pub fn is_metered(&self) -> bool {
        self.usage.input().and(self.output()).is_some()
    }

    /// Whether it is at least one request. A remainder may only fill in for other rows.
    pub fn is_response(&self) -> bool {
        !self.fills_in
    }

    /// Its [standing](crate::Record::standing) among copies.
    pub fn standing(&self) -> u64 {
        self.origin.provenance.standing(
            2 * self.usage.at_least().output.0.min(1 << 30) + u64::from(self.tools_recorded),
        )
    }
}

/// One call of a tool.
#[derive(Clone, Copy, Debug, Encode, Decode)]
#[non_exhaustive]
pub struct CallRow {
    /// What it shares with its copies.
    pub identity: Identity,
    /// Where and when it was made.
    pub origin: Origin,
    /// Whether this is the row that counts.
    pub counted: Counted,
    /// The request whose answer made it, or made its script.
    pub request: Option<RequestId>,
    /// The script call that made it, if the model did not.
    pub parent: Option<CallId>,
    /// The call whose work it polls or feeds.
    pub continues: Option<CallId>,
    /// Whether it only waits: it asks after work that is under way, or sleeps.
    pub is_poll: bool,
    /// The tool.
    pub tool: ToolId,
    /// The shell command that it runs or polls.
    pub command: Option<CommandId>,
    /// Whether that ran several programs, so that its label is rough.
    pub is_compound: bool,
    /// What the tool does.
    pub role: Role,
    /// Whether the log records which tools were active.
    pub tools_recorded: bool,
    /// How it ended; `None` if it has no result.
    pub result: Option<ResultRow>,
    pub(crate) first_path: u32,
}

/// What is kept of a call's result.
#[derive(Clone, Copy, Debug, Encode, Decode)]
#[non_exhaustive]
pub struct ResultRow {
    /// Whether the call worked, in the end.
    pub outcome: Outcome,
    /// Whether it is a script that made, or may have made, calls that the log does not show.
    pub hides_calls: bool,
    /// Its parts that have no text: images, documents and loaded tools.
    pub media: u8,
    /// In bytes and in milliseconds; [`u32::MAX`] if unknown.
    pub(crate) size: u32,
    pub(crate) duration: u32,
}

impl ResultRow {
    pub(crate) fn duration_of(
        recorded: Option<Millis>,
        called: Option<Timestamp>,
        ended: Option<Timestamp>,
    ) -> u32 {
        let duration = recorded.or_else(|| Some(ended? - called?));
        duration.and_then(|duration| duration.0.try_into().ok()).unwrap_or(u32::MAX)
    }
}

impl CallRow {
    /// Whether a script made it, not the model.
    pub fn is_nested(&self) -> bool {
        self.parent.is_some()
    }

    /// How it ended; `None` if it has no result.
    pub fn outcome(&self) -> Option<Outcome> {
        self.result.map(|result| result.outcome)
    }

    /// The size of its result. A nested call's result goes to the script, and has none.
    pub fn size(&self) -> Option<Bytes> {
        let size = self.result.filter(|_| !self.is_nested())?.size;
        (size != u32::MAX).then_some(Bytes(size.into()))
    }

    /// How long it ran as the host recorded it, or else the time from the call to its result, which
    /// holds any wait for a person.
    pub fn duration(&self) -> Option<Millis> {
        let duration = self.result?.duration;
        (duration != u32::MAX).then_some(Millis(duration.into()))
    }

    /// Its [standing](crate::Record::standing) among copies.
    pub fn standing(&self) -> u64 {
        let completeness = 2 * u64::from(self.result.is_some()) + u64::from(self.tools_recorded);
        self.origin.provenance.standing(completeness)
    }
}
