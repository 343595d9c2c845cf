//! What became of each commit.

use std::fmt;

use serde::Serialize;

/// The result of making tasks.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MadeTasks {
    /// The new tasks, newest commit first.
    pub tasks: Vec<MadeTask>,
    /// The commits that gave no new task.
    pub dropped: Vec<Dropped>,
    /// Whether the clone lacks its older history.
    pub shallow: bool,
}

/// A proven task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MadeTask {
    /// The name of its folder.
    pub id: String,
    /// The commit that solves it.
    pub commit: String,
    /// Where its prompt comes from.
    pub prompt: PromptKind,
    /// Whether the prompt names a file to edit, which leaves little to search for.
    pub names_file: bool,
}

/// A commit that gave no new task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// Its id.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    /// Why.
    pub reason: Reason,
    /// What its tests or its setup printed, if they ran.
    pub output: String,
}

/// Where a prompt comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PromptKind {
    /// The commit's entry in the changelog. The tests are hidden.
    Changelog,
    /// The commit's message. The tests are hidden.
    Message,
    /// The failing tests are in the tree, and the prompt asks for them to pass.
    Tests,
}

impl fmt::Display for PromptKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Changelog => "changelog",
            Self::Message => "message",
            Self::Tests => "tests",
        })
    }
}

/// Why a commit gave no new task, in the order of the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is displayed as its own description")]
pub enum Reason {
    NoParent,
    NoSource,
    NoTests,
    TooLarge,
    Unusual,
    Repeat,
    Exists,
    NoRunner,
    SetupFails,
    DoesNotRun,
    FailsAfter,
    PassesBefore,
    Flaky,
    Hangs,
    GaveUp,
    NotNeeded,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoParent => "has no parent in this clone",
            Self::NoSource => "changes no source",
            Self::NoTests => "changes no tests",
            Self::TooLarge => "is too large",
            Self::Unusual => "changes a link, a submodule or a name that is not UTF-8",
            Self::Repeat => "repeats or reverts another commit's fix",
            Self::Exists => "already has a task, which was left as it is",
            Self::NoRunner => "changes no test file of pytest, Cargo, Go or npm",
            Self::SetupFails => "the setup fails",
            Self::DoesNotRun => "the test command cannot be run",
            Self::FailsAfter => "the tests fail even with the fix",
            Self::PassesBefore => "the tests pass without the fix",
            Self::Flaky => "the tests are flaky: the same code passed and failed",
            Self::Hangs => "the tests hang, or outlast the time limit",
            Self::GaveUp => "not tried, since none of the first could be proven",
            Self::NotNeeded => "not tried, since there are enough tasks",
        })
    }
}
