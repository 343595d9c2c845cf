//! The host's notes on turns, hooks, failures and compactions.

use super::conversations::ConversationState;
use super::results::Results;
use super::stream::Stream;
use super::tree::Tree;
use super::user;
use crate::readers::Sink;
use crate::{EventKind, Json, Kept, PromptKind};

pub(super) fn read(
    entry: Json<'_>,
    state: &mut ConversationState,
    stream: &mut Stream,
    results: &Results,
    tree: &Tree,
    sink: &mut Sink<'_>,
) {
    let kind = match entry.get("subtype").text() {
        "turn_duration" => EventKind::TurnEnd { worked: entry.get("durationMs").millis() },
        "stop_hook_summary" => {
            let hooks = entry.get("hookInfos").items();
            EventKind::Hook {
                duration: hooks.filter_map(|hook| hook.get("durationMs").millis()).max(),
            }
        }
        "api_error" | "api_retry" => EventKind::Failure {
            retry_in: entry.get("retryInMs").or(entry.get("retry_delay_ms")).millis(),
        },
        "compact_boundary" => {
            state.close_answer(sink);
            sink.emit(EventKind::Compaction);
            let first_kept = entry.get("compactMetadata").get("preservedSegment").get("headUuid");
            let Some(line) = tree.line_of(first_kept) else { return };
            EventKind::Kept(Kept::FromLine(line))
        }
        "microcompact_boundary" => return sink.emit(EventKind::Pruning),
        "local_command" => {
            state.close_if_final(sink);
            let (kind, text) = user::classify(entry.get("content"), results);
            return sink.prompt(
                if kind == PromptKind::Command { kind } else { PromptKind::Injected },
                &text,
            );
        }
        subtype => return stream.system(subtype, entry, state, results, sink),
    };
    state.close_answer(sink);
    sink.emit(kind);
}
