//! What a session's first entry, and its file's place, say about it.

use std::path::Path;

use compact_str::{CompactString, ToCompactString};

use super::places;
use crate::readers::Sink;
use crate::sidecars::Sidecars;
use crate::{Json, Provenance};

#[derive(Default)]
pub(super) struct Header {
    pub(super) id: CompactString,
    /// The session that this one works for as a subagent.
    parent: Option<CompactString>,
    version: Option<CompactString>,
    cwd: Option<CompactString>,
    is_fork: bool,
}

impl Header {
    pub(super) fn new(record: Json<'_>, path: Option<&Path>, sidecars: &mut Sidecars) -> Self {
        let id = record.get("id").text();
        Self {
            id: id.into(),
            parent: path.and_then(|path| places::parent_session(path, id, sidecars)),
            version: Some(record.get("version").u64().unwrap_or(1).to_compact_string()),
            cwd: record.get("cwd").str().map(Into::into),
            is_fork: record.get("parentSession").or(record.get("branchedFrom")).exists(),
        }
    }

    pub(super) fn open(&self, sink: &mut Sink<'_>) {
        match &self.parent {
            Some(parent) => sink.open(parent, Some(&self.id)),
            None => sink.open(&self.id, None),
        };
        sink.set_version(self.version.as_deref());
        sink.set_cwd(self.cwd.as_deref());
        sink.origin.provenance = if self.is_fork { Provenance::Fork } else { Provenance::Original };
    }
}
