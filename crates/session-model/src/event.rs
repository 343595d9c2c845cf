//! What happened in a session, in words that fit every host.

use bitcode::{Decode, Encode};
use serde::Serialize;

use crate::shell::Script;
use crate::{
    Aliases, Bytes, CallId, CommandId, Conversation, ConversationId, ErrorKind, Identity, Json,
    Metered, Millis, ModelId, PathId, RequestId, ResultText, Role, Terms, Timestamp, Tokens,
    ToolId, ToolsChange, Toolset, Usage,
};

/// One thing that happened in a conversation.
///
/// Within a conversation, each answer of the model comes as a [`Request`](EventKind::Request),
/// its [`Output`](EventKind::Output)s and [`Call`](EventKind::Call)s, and then one
/// [`Response`](EventKind::Response), before the next `Request`. A result always comes after its
/// call, but may come before the `Response`. Times can step back.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Where and when it was logged.
    pub origin: Origin,
    /// The conversation, as it stands at this event.
    pub conversation: &'a Conversation,
    /// The model in use, if the log has named it.
    pub model: Option<&'a str>,
    /// The request that this is part of, or else the last one on this branch of the conversation.
    pub request: Option<RequestId>,
    /// What happened.
    pub kind: EventKind<'a>,
}

/// Where and when an event was logged: the part of it that a record keeps.
/// The [`LogFile`](crate::LogFile) resolves the ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Origin {
    /// The line in the file, from 1.
    pub line: u32,
    /// The time, if the log gives one.
    pub at: Option<Timestamp>,
    /// The conversation.
    pub conversation: ConversationId,
    /// The model in use.
    pub model: Option<ModelId>,
    /// How near this is to the first record of the event.
    pub provenance: Provenance,
}

/// The kind of log an event stands in. Of two copies of an event, the greater counts.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Encode, Decode,
)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    /// A parent's running account of its subagent.
    Echo,
    /// A host's standard output.
    Stream,
    /// A host's standard output, with the time at which each line arrived.
    Recording,
    /// A session that began as a copy of another.
    Fork,
    /// A session file, as far as anything tells.
    #[default]
    Original,
}

/// What an [`Event`] reports.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum EventKind<'a> {
    /// Something was said to the model in the user's name.
    Prompt(Prompt<'a>),
    /// The model is about to answer.
    Request {
        /// When the host sent the request, if the log says.
        sent: Option<Timestamp>,
    },
    /// Output was arriving at this moment.
    Delta,
    /// A block of output ended.
    Output(Output<'a>),
    /// A tool was called.
    Call(Call<'a>),
    /// A call ended.
    Result(ToolResult<'a>),
    /// Work that went on after its call's result has now ended, and this is the call's outcome.
    LateEnd {
        /// The call that began the work.
        call: CallId,
        /// Whether it worked.
        outcome: Outcome,
    },
    /// An answer is complete; the time is that of its end.
    Response(Response),
    /// The host gave its own count of tokens.
    Total(Total<'a>),
    /// A request failed, or was given up.
    Failure {
        /// How long the host said it would wait before trying again.
        retry_in: Option<Millis>,
    },
    /// The host began a turn. Not every host says so.
    TurnStart,
    /// The host handed control back to the user.
    TurnEnd {
        /// How long the host says it worked, leaving out waits for the user.
        worked: Option<Millis>,
    },
    /// A hook ended.
    Hook {
        /// How long it ran, if the log says.
        duration: Option<Millis>,
    },
    /// Earlier history was replaced by a summary.
    Compaction,
    /// What the compaction just before this kept beside its summary.
    Kept(Kept),
    /// The host took some earlier messages or results out of the context, and wrote no summary.
    Pruning,
    /// The host added text to the context that no other event holds.
    Injection {
        /// How much.
        size: Bytes,
        /// Whether it sums up history that is no longer there.
        is_summary: bool,
    },
    /// Images or documents came with a prompt.
    Media {
        /// How many.
        count: u8,
    },
    /// A setting changed that later requests carry, such as the level of thinking.
    SettingsChanged,
    /// How the [`Toolset`](Self::Toolset) just before this differs from the last.
    ToolsChanged(ToolsChange<'a>),
    /// From here on, requests declare these tools; `None` when that is no longer known.
    Toolset(Option<&'a Toolset>),
    /// The conversation was taken back: what follows continues from just after `from_line`.
    Branch {
        /// A line of this file, or 0 for the start.
        from_line: u32,
    },
}

/// The history that a compaction kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Kept {
    /// All from this line on.
    FromLine(u32),
    /// The latest prompts.
    Prompts,
}

/// Something said to the model in the user's name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prompt<'a> {
    /// Who said it.
    pub kind: PromptKind,
    /// What was said; for a slash command, its name and arguments. Empty if the log leaves it out.
    pub text: &'a str,
}

/// Who is behind a [`Prompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PromptKind {
    /// A person, or the script that started the host.
    Typed,
    /// A person, through a slash command or by approving a plan.
    Command,
    /// A parent agent, briefing this subagent.
    Brief,
    /// The host, reporting that a subagent in the background has finished.
    SubagentReport,
    /// The host, waking the model for its own reasons: a command in the background has ended, or a
    /// timer has run out. Nobody was waited for.
    WakeUp,
    /// The host: a reminder, a summary, a command's output.
    Injected,
}

/// A block of the model's output.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Output<'a> {
    /// What it holds.
    pub kind: OutputKind,
    /// When it began, if the log says.
    pub started: Option<Timestamp>,
    /// The text of a [`OutputKind::Text`] block, and thinking where the log shows it.
    pub text: &'a str,
}

/// What an [`Output`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum OutputKind {
    /// Reasoning.
    Thinking,
    /// Text for the user.
    Text,
    /// A call's arguments.
    Call,
}

/// A call of a tool.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// What its result refers to.
    pub id: CallId,
    /// What it shares with its copies.
    pub identity: Identity,
    /// What it shares with other copies.
    pub aliases: Aliases,
    /// The script call that made it, if the model did not.
    pub parent: Option<CallId>,
    /// The call whose work it polls or feeds.
    pub continues: Option<CallId>,
    /// Whether it only waits: it asks after work that is under way, or sleeps.
    pub is_poll: bool,
    /// The tool, as an id for records.
    pub tool: ToolId,
    /// The tool's name.
    pub name: &'a str,
    /// What it does.
    pub role: Role,
    /// The job for which this is the dedicated tool; see [`ToolKind`](crate::ToolKind).
    pub duty: Option<&'a str>,
    /// The arguments; a string where they are free text or do not parse.
    pub arguments: Json<'a>,
    /// The size of the names and strings in them.
    pub argument_size: Bytes,
    /// The shell command it runs.
    pub command: Option<&'a str>,
    /// That command, taken apart.
    pub script: Option<&'a Script>,
    /// The row that the command belongs in.
    pub label: Option<Label>,
    /// The file it reads or changes, or the folder it searches.
    pub path: Option<&'a str>,
    /// The other files that it reads or changes, as a patch may.
    pub more_paths: &'a [&'a str],
    /// All the files that it reads, prints or changes, each once and in the order named, as ids for records.
    pub paths: &'a [PathId],
    /// The folder it runs in, if it names one.
    pub workdir: Option<&'a str>,
    /// How long the host lets it run.
    pub timeout: Option<Millis>,
}

/// What a shell command is known by: its first program that does work.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Label {
    /// The label, as an id for records.
    pub id: CommandId,
    /// Whether the command ran other programs too.
    pub is_compound: bool,
}

/// How a call ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolResult<'a> {
    /// The call.
    pub call: CallId,
    /// Whether it worked.
    pub outcome: Outcome,
    /// Why it did not, where the log says so beside the text. For what the text says, there is
    /// [`Host::error_kind`](crate::Host::error_kind).
    pub error: Option<ErrorKind>,
    /// The exit code of the command that it ran or polled, if the log gives one.
    pub exit_code: Option<i32>,
    /// The text the model got: its blocks joined by newlines, images left out.
    pub text: ResultText<'a>,
    /// Its length, if any fold [needs content](crate::Fold::NEEDS_CONTENT).
    pub size: Option<Bytes>,
    /// How long the tool ran, if the host recorded that.
    pub duration: Option<Millis>,
    /// Whether the host stopped waiting for it at its timeout.
    pub timed_out: bool,
    /// Whether it is a script that made, or may have made, calls that the log does not show.
    pub hides_calls: bool,
    /// Its parts that have no text: images, documents and loaded tools.
    pub media: u8,
}

/// Whether a call worked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The host marks no failure.
    Success,
    /// The tool ran and failed.
    Failed,
    /// It never ran: the arguments were bad or the tool unknown.
    Rejected,
    /// A person, a permission rule or a hook refused or cancelled it.
    Denied,
    /// The format does not record outcomes.
    Unknown,
}

impl Outcome {
    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Denied => "denied",
            Self::Unknown => "unknown",
        }
    }

    /// Whether the host marks it as failed, for any reason.
    pub fn is_error(self) -> bool {
        matches!(self, Self::Failed | Self::Rejected | Self::Denied)
    }
}

/// A complete answer of the model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Response {
    /// What it shares with its copies.
    pub identity: Identity,
    /// What it shares with other copies.
    pub aliases: Aliases,
    /// Its final token counts.
    pub usage: Metered,
    /// How many of its output tokens were thinking, if the provider says.
    pub thinking: Option<Tokens>,
    /// Its context, where the provider went over that several times and counted each.
    pub context: Option<Tokens>,
    /// Why its cache would miss, as the provider says or the log shows.
    pub miss_reason: Option<MissReason>,
    /// What else its price depends on.
    pub terms: Terms,
    /// Whether the host may have logged only the count of output that the answer opened with.
    pub may_be_opening_count: bool,
    /// Its price in US dollars, where the host logs one.
    pub cost_usd: Option<f64>,
    /// How long the request took, if the host recorded that.
    pub duration: Option<Millis>,
    /// Whether this is only usage, with no `Request` before it: that of a compaction, an advisor,
    /// a title or a tool's own model calls.
    pub aside: bool,
}

/// What had changed since the request before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissReason {
    /// The declared tools.
    Tools,
    /// The system prompt.
    System,
    /// Earlier messages.
    History,
}

impl Response {
    pub(crate) fn new(identity: Identity, usage: Metered) -> Self {
        Self {
            identity,
            aliases: Aliases::default(),
            usage,
            thinking: None,
            context: None,
            miss_reason: None,
            terms: Terms::default(),
            may_be_opening_count: false,
            cost_usd: None,
            duration: None,
            aside: false,
        }
    }
}

/// A host's own count of tokens. What the requests that it covers leave over is usage that only
/// this count shows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Total<'a> {
    /// The tokens.
    pub usage: Metered,
    /// Each model's part of them, where the host says.
    pub by_model: &'a [(&'a str, Usage)],
    /// The web searches that the provider ran. Of a count that [began above](Covers::SessionAbove)
    /// zero, only the new ones.
    pub searches: u16,
    /// What it covers.
    pub covers: Covers,
}

/// The requests that a [`Total`] covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Covers {
    /// The conversation's own, since its last total.
    Conversation,
    /// The session's and its subagents', since this time.
    SessionSince(Timestamp),
    /// The same since the count stood at this.
    SessionAbove(Usage),
    /// The same since the session or this run of it began; the log does not say which.
    Session,
}

impl Total<'_> {
    pub(crate) fn of_conversation(usage: Metered) -> Self {
        Self { usage, by_model: &[], searches: 0, covers: Covers::Conversation }
    }
}
