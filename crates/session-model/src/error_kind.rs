//! Why a call ended in an error.

use bitcode::{Decode, Encode};
use serde::Serialize;

/// Why a call ended in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A test, a lint or a build was red.
    CheckFailed,
    /// A search found nothing, or a command that asks a question answered no.
    NoMatch,
    /// A person or a permission rule refused it.
    Denied,
    /// A hook or an extension refused it.
    Blocked,
    /// It was interrupted, or dropped along with another call.
    Cancelled,
    /// Its arguments, or a command's syntax or options, were wrong.
    BadArguments,
    /// No tool of that name was available.
    UnknownTool,
    /// A file or folder was not there.
    MissingPath,
    /// A program or a module was not installed.
    MissingProgram,
    /// The text to replace was not in the file, or was there several times.
    EditMismatch,
    /// Something had to happen first, such as reading the file before editing it.
    Precondition,
    /// The input or the output was over a limit.
    TooLarge,
    /// It ran out of time.
    Timeout,
    /// The sandbox stopped it.
    Sandbox,
    /// None of these, as far as the log tells.
    Other,
}

/// Whose doing an [`ErrorKind`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorGroup {
    /// Nobody's: the call did its job, and the answer was no.
    Expected,
    /// That of a person, a rule or a hook.
    Refused,
    /// The tool's, or the model's use of it.
    Fault,
}

impl ErrorKind {
    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::CheckFailed => "check_failed",
            Self::NoMatch => "no_match",
            Self::Denied => "denied",
            Self::Blocked => "blocked",
            Self::Cancelled => "cancelled",
            Self::BadArguments => "bad_arguments",
            Self::UnknownTool => "unknown_tool",
            Self::MissingPath => "missing_path",
            Self::MissingProgram => "missing_program",
            Self::EditMismatch => "edit_mismatch",
            Self::Precondition => "precondition",
            Self::TooLarge => "too_large",
            Self::Timeout => "timeout",
            Self::Sandbox => "sandbox",
            Self::Other => "other",
        }
    }

    /// Whose doing it is.
    pub fn group(self) -> ErrorGroup {
        match self {
            Self::CheckFailed | Self::NoMatch => ErrorGroup::Expected,
            Self::Denied | Self::Blocked | Self::Cancelled => ErrorGroup::Refused,
            _ => ErrorGroup::Fault,
        }
    }

    /// Whether the tool or its use was at fault.
    pub fn is_fault(self) -> bool {
        self.group() == ErrorGroup::Fault
    }
}

impl ErrorGroup {
    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Refused => "refused",
            Self::Fault => "fault",
        }
    }
}
