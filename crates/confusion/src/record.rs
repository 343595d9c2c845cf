use session_model::{Bytes, CallId, Identity, Origin, Outcome, Record, Role, ToolId};

/// What is kept of one call.
#[derive(Clone, Copy, Debug)]
pub struct CallRecord {
    /// What it shares with its copies.
    pub identity: Identity,
    /// Where and when it was made.
    pub origin: Origin,
    /// Its place in its file.
    pub id: CallId,
    /// The tool.
    pub tool: ToolId,
    /// What the tool does.
    pub role: Role,
    /// Whether a script made it, not the model.
    pub nested: bool,
    /// How it ended; `None` if it has no result.
    pub outcome: Option<Outcome>,
    /// Whether it is a search that repeats an earlier one with no change between.
    pub redundant: bool,
    /// Whether the log records which tools were active.
    pub scored: bool,
    /// The dedicated tool whose job this shell call did.
    pub pick: Option<Pick>,
    /// If it made a task's first edit, how the model came to that file.
    pub first_touch: Option<FirstTouch>,
    pub(crate) result_size: u32,
}

impl CallRecord {
    /// The size of its result. A nested call's result goes to the script, and has none.
    pub fn size(&self) -> Option<Bytes> {
        (self.outcome.is_some() && !self.nested).then_some(Bytes(self.result_size.into()))
    }
}

/// A shell call's use in place of a dedicated tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// The log records that the tool was active.
    Recorded(TargetId),
    /// The log records no tool set, but the tool had run earlier in the conversation.
    Inferred(TargetId),
}

/// The target of a wrong-tool rule; [`Rules::target`](crate::Rules::target) has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetId(pub(crate) u8);

/// How long a task took to reach the first file it edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FirstTouch {
    /// The calls before the first whose arguments or result name that file.
    pub calls_before: u32,
    /// The tool of that call.
    pub tool: ToolId,
    /// Whether no earlier task of the conversation had read or changed the file.
    pub fresh: bool,
}

impl Record for CallRecord {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        let completeness = 2 * u64::from(self.outcome.is_some()) + u64::from(self.scored);
        self.origin.provenance.standing(completeness)
    }
}
