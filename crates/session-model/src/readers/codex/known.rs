//! The types that Codex keeps in a rollout, up to the newest tested version, and the reader has no
//! use for. The commonest come first.

use crate::readers::Sink;

pub(super) const ENTRIES: &[&str] = &[
    "world_state",
    "inter_agent_communication_metadata",
    "dynamic_tools_updated",
    "id_allocation",
    "realtime_item",
    "retained_context",
    "security_risk_score",
];

pub(super) const ITEMS: &[&str] = &[
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "configuration_update",
    "context_compaction",
];

pub(super) const EVENTS: &[&str] = &[
    "agent_reasoning_raw_content",
    "collab_agent_interaction_end",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_resume_end",
    "collab_waiting_end",
    "context_compacted",
    "dynamic_tool_call_request",
    "error",
    "guardian_assessment",
    "hook_completed",
    "hook_started",
    "image_generation_end",
    "item_started",
    "sub_agent_activity",
    "thread_goal_updated",
    "thread_name_updated",
    "thread_queue_changed",
    "thread_rolled_back",
    "undo_completed",
    "web_search_end",
];

pub(super) const COMPLETED_ITEMS: &[&str] = &[
    "ContextCompaction",
    "Extension",
    "FunctionCallOutput",
    "HookPrompt",
    "ImageGeneration",
    "Plan",
    "Sleep",
    "SubAgentActivity",
    "WebSearch",
];

/// Notes a type that the reader does not use, unless it is one of the `known`.
#[inline]
pub(super) fn check(kind: &str, known: &[&str], sink: &mut Sink<'_>) {
    if !known.contains(&kind) {
        sink.note_unknown(kind);
    }
}
