use crate::input::Body;
use crate::{Identity, Json, Timestamp};

/// The fields of an entry that the reader uses, gathered in one pass. A stream's names for them
/// differ from a transcript's.
#[derive(Default)]
pub(super) struct Entry<'a> {
    pub(super) record: Json<'a>,
    /// The text of its one result, if that was lifted out.
    pub(super) body: Body<'a>,
    pub(super) kind: &'a str,
    pub(super) message: Json<'a>,
    pub(super) uuid: Json<'a>,
    pub(super) parent_uuid: Json<'a>,
    pub(super) session: Option<&'a str>,
    pub(super) agent: Option<&'a str>,
    pub(super) parent_call: Option<&'a str>,
    pub(super) cwd: Option<&'a str>,
    pub(super) entrypoint: Option<&'a str>,
    pub(super) permission_mode: Option<&'a str>,
    pub(super) request_id: Option<&'a str>,
    pub(super) request_ref: Option<&'a str>,
    pub(super) version: Option<&'a str>,
    pub(super) effort: Option<&'a str>,
    /// An attachment as the model gets it, in versions that record that.
    pub(super) rendered: Json<'a>,
    /// The block's place in its answer.
    pub(super) block_index: Json<'a>,
    /// Whether a fork copied it.
    pub(super) is_forked: bool,
    /// In a fork, the session that made the request.
    pub(super) request_session: Option<&'a str>,
    /// How long the block took to stream.
    pub(super) block_duration: Json<'a>,
    /// The host's own copy of a result.
    pub(super) host_result: Json<'a>,
    pub(super) is_sidechain: bool,
    pub(super) is_stream: bool,
    pub(super) arrived: Json<'a>,
    pub(super) stamp: Json<'a>,
}

impl<'a> Entry<'a> {
    #[inline]
    pub(super) fn of(record: Json<'a>) -> Self {
        let mut entry = Self { record, ..Self::default() };
        let mut stream_session = None;
        for (key, value) in record.members() {
            match key {
                "type" => entry.kind = value.text(),
                "message" => entry.message = value,
                "uuid" => entry.uuid = value,
                "parentUuid" => entry.parent_uuid = value,
                "sessionId" => entry.session = value.str(),
                "session_id" => stream_session = value.str(),
                "agentId" | "agent_id" => entry.agent = value.str(),
                "parent_tool_use_id" => entry.parent_call = value.str(),
                "cwd" => entry.cwd = value.str(),
                "entrypoint" => entry.entrypoint = value.str(),
                "permissionMode" => entry.permission_mode = value.str(),
                "requestId" | "request_id" => entry.request_id = value.str(),
                "version" | "claude_code_version" => entry.version = value.str(),
                "effort" => entry.effort = value.str(),
                "rendered" => entry.rendered = value,
                "apiBlockIndex" => entry.block_index = value,
                "forkedFrom" => entry.is_forked = value.exists(),
                "requestRef" => entry.request_ref = value.str(),
                "requestSessionId" => entry.request_session = value.str(),
                "thinkingDurationMs" | "toolInputStreamMs" => entry.block_duration = value,
                "thinking_duration_ms" | "tool_input_stream_ms" => entry.block_duration = value,
                "toolUseResult" | "tool_use_result" => entry.host_result = value,
                "isSidechain" => entry.is_sidechain = value.is_true(),
                "arrived_ms" => entry.arrived = value,
                "timestamp" | "written_at" => entry.stamp = entry.stamp.or(value),
                _ => {}
            }
        }
        entry.is_stream = entry.session.is_none() && stream_session.is_some();
        entry.session = entry.session.or(stream_session);
        entry
    }

    #[inline]
    pub(super) fn at(&self) -> Option<Timestamp> {
        self.arrived.or(self.stamp).timestamp()
    }

    /// The time that the host wrote, which every copy of the entry shares.
    pub(super) fn own_time(&self) -> Option<Timestamp> {
        self.stamp.timestamp()
    }

    /// What a transcript's entry shares with its line in a stream.
    #[inline]
    pub(super) fn identity(&self) -> Option<Identity> {
        Some(Identity::of(self.session.unwrap_or_default()).and(self.uuid.str()?))
    }

    /// Tells it from another entry with the same uuid, which a careless converter may write.
    #[inline]
    pub(super) fn stamp_and_kind(&self) -> Identity {
        Identity::of(self.stamp.text()).and_number(self.kind.len() as u64)
    }
}
