//! A [`LogFile`] in types that `bitcode` can encode. Its rows are moved, and only its names copied.

use std::path::PathBuf;

use bitcode::{Decode, Encode};

use crate::history::Unmerged;
use crate::sidecars::Sidecars;
use crate::{
    Bytes, CallRow, Conversation, Host, Identity, LogFile, PathId, RequestRow, SkippedLine,
    Timestamp,
};

#[derive(Encode, Decode)]
pub(super) struct StoredLog {
    size: Bytes,
    conversations: Vec<StoredConversation>,
    requests: Vec<RequestRow>,
    calls: Vec<CallRow>,
    tools: Vec<String>,
    models: Vec<String>,
    commands: Vec<String>,
    paths: Vec<Box<str>>,
    call_paths: Vec<PathId>,
    unmerged: Option<Box<Unmerged>>,
    skipped_line_count: u64,
    skipped_lines: Vec<SkippedLine>,
    unknown_entries: Vec<String>,
    span: Option<(Timestamp, Timestamp)>,
    earliest: Option<Timestamp>,
}

#[derive(Encode, Decode)]
struct StoredConversation {
    host: Host,
    version: Option<String>,
    session: String,
    subagent: Option<String>,
    inherits: Option<String>,
    project: Option<String>,
    cwd: Option<String>,
    attended: bool,
    first_call: Option<Identity>,
}

fn converted<T, U: From<T>>(list: Vec<T>) -> Vec<U> {
    list.into_iter().map(U::from).collect()
}

impl From<LogFile> for StoredLog {
    fn from(log: LogFile) -> Self {
        Self {
            size: log.size,
            conversations: converted(log.conversations),
            requests: log.requests,
            calls: log.calls,
            tools: converted(log.tools),
            models: converted(log.models),
            commands: converted(log.commands),
            paths: log.paths,
            call_paths: log.call_paths,
            unmerged: log.unmerged,
            skipped_line_count: log.skipped_line_count,
            skipped_lines: log.skipped_lines,
            unknown_entries: converted(log.unknown_entries),
            span: log.span,
            earliest: log.earliest,
        }
    }
}

impl StoredLog {
    /// The log, under the `path` by which this run found it.
    pub(super) fn at(self, path: PathBuf) -> LogFile {
        LogFile {
            path,
            size: self.size,
            conversations: converted(self.conversations),
            requests: self.requests,
            calls: self.calls,
            tools: converted(self.tools),
            models: converted(self.models),
            commands: converted(self.commands),
            paths: self.paths,
            call_paths: self.call_paths,
            unmerged: self.unmerged,
            sidecars: Sidecars::default(),
            skipped_line_count: self.skipped_line_count,
            skipped_lines: self.skipped_lines,
            unknown_entries: converted(self.unknown_entries),
            span: self.span,
            earliest: self.earliest,
        }
    }
}

impl From<Conversation> for StoredConversation {
    fn from(one: Conversation) -> Self {
        Self {
            host: one.host,
            version: one.version.map(Into::into),
            session: one.session.into(),
            subagent: one.subagent.map(Into::into),
            inherits: one.inherits.map(Into::into),
            project: one.project.map(Into::into),
            cwd: one.cwd.map(Into::into),
            attended: one.attended,
            first_call: one.first_call,
        }
    }
}

impl From<StoredConversation> for Conversation {
    fn from(one: StoredConversation) -> Self {
        Self {
            host: one.host,
            version: one.version.map(Into::into),
            session: one.session.into(),
            subagent: one.subagent.map(Into::into),
            inherits: one.inherits.map(Into::into),
            project: one.project.map(Into::into),
            cwd: one.cwd.map(Into::into),
            attended: one.attended,
            first_call: one.first_call,
        }
    }
}
