//! The events of `--mode json`, which announce and update each message before they give it whole.

use super::Pi;
use crate::input::Body;
use crate::readers::Sink;
use crate::{EventKind, Json, Provenance, Timestamp};

/// Events that hold nothing to measure, or repeat a message.
const UNUSED_EVENTS: &[&str] = &[
    "agent_end",
    "agent_settled",
    "agent_start",
    "auto_compaction_start",
    "auto_retry_end",
    "auto_retry_start",
    "bash_execution_update",
    "compaction_start",
    "queue_update",
    "session_info_changed",
    "summarization_retry_attempt_start",
    "summarization_retry_finished",
    "summarization_retry_scheduled",
    "thinking_level_changed",
    "tool_execution_end",
    "tool_execution_start",
    "tool_execution_update",
    "turn_end",
    "turn_start",
];

impl Pi {
    /// Returns whether `kind` is a stream's.
    pub(super) fn stream_event(
        &mut self,
        kind: &str,
        event: Json<'_>,
        body: Body<'_>,
        stamped: bool,
        sink: &mut Sink<'_>,
    ) -> bool {
        let ends_compaction = matches!(kind, "compaction_end" | "auto_compaction_end");
        if !(ends_compaction || matches!(kind, "message_start" | "message_update" | "message_end"))
        {
            return UNUSED_EVENTS.contains(&kind);
        }
        if !self.is_stream && self.is_header_repeated {
            let at = sink.origin.at;
            self.begin_again(sink);
            sink.set_time(at);
        }
        self.is_stream = true;
        sink.origin.provenance = if stamped { Provenance::Recording } else { Provenance::Stream };
        sink.conversation().attended = false;
        let message = event.get("message");
        match kind {
            "message_start" if message.get("role").text() == "assistant" => {
                self.answers.announce(message, &mut self.prompts, sink);
            }
            "message_update" => {
                self.answers.update(event.get("usage").or(message.get("usage")));
                if stamped {
                    sink.emit(EventKind::Delta);
                }
            }
            "message_end" => {
                if !stamped {
                    sink.set_time(end_of(message));
                }
                self.message(message, body, "", sink);
            }
            _ if ends_compaction && event.get("result").exists() => {
                self.compaction(event.get("result"), sink)
            }
            _ => {}
        }
        true
    }
}

/// When a message ended, by its own fields.
pub(super) fn end_of(message: Json<'_>) -> Option<Timestamp> {
    let stamp = message.get("timestamp").timestamp()?;
    match message.get("role").text() {
        "assistant" => {
            Some(stamp + message.get("durationMs").or(message.get("duration")).millis()?)
        }
        _ => Some(stamp),
    }
}
