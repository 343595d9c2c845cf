use bitcode::{Decode, Encode};
use session_model::{ErrorKind, ToolId};

/// What scoring adds to a call's [row](session_model::CallRow).
#[derive(Clone, Copy, Debug, Default, Encode, Decode)]
#[non_exhaustive]
pub struct CallScore {
    /// Why it failed, if it did.
    pub error: Option<ErrorKind>,
    /// Whether it is a search that repeats an earlier one, with no change between and the same output.
    pub redundant: bool,
    /// Whether its result showed the model a text that was already in its context.
    pub reread: bool,
    /// Whether the host left part of its result out.
    pub cut_short: bool,
    /// The dedicated tool whose job this shell call did.
    pub pick: Option<Pick>,
    /// If it made a task's first edit, how the model came to that file.
    pub first_touch: Option<FirstTouch>,
}

/// A shell call's use in place of a dedicated tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Pick {
    /// The log records that the tool was active.
    Recorded(TargetId),
    /// The log records no tool set, but the tool had run earlier in the conversation.
    Inferred(TargetId),
}

impl Pick {
    /// The tool that was passed over.
    pub fn target(self) -> TargetId {
        let (Self::Recorded(target) | Self::Inferred(target)) = self;
        target
    }
}

/// The target of a wrong-tool rule; [`Rules::target`](crate::Rules::target) has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub struct TargetId(pub(crate) u8);

/// How long a task took to reach the first file it edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct FirstTouch {
    /// The calls before the first whose arguments or result name that file.
    pub calls_before: u32,
    /// The tool of that call.
    pub tool: ToolId,
    /// Whether no earlier task of the conversation had read or changed the file.
    pub fresh: bool,
}
