//! What Claude Code's stream says of a run.

use serde_json::Value;
use session_model::{Tokens, Usage};

use crate::{ModelTotal, Stream, StreamState};

pub(super) fn follow(event: &Value, stream: &mut Stream) {
    let is_main = event["parent_tool_use_id"].is_null();
    match (event["type"].as_str().unwrap_or_default(), event["subtype"].as_str()) {
        ("result", subtype) => {
            stream.state = match subtype {
                // A failed request still ends with the subtype `success`.
                Some("success") if event["is_error"] == true => failure(event),
                Some("error_during_execution") => StreamState::Unfinished,
                _ => StreamState::Completed,
            };
            if let Some(models) = event["modelUsage"].as_object() {
                stream.totals = models.iter().map(model_total).collect();
            }
        }
        ("system", Some("api_retry")) => {
            let (status, error) = (&event["error_status"], event["error"].as_str());
            stream.state =
                StreamState::ProviderError(format!("{status} {}", error.unwrap_or("error")));
        }
        ("system", Some("status")) if event["status"] == "requesting" && is_main => stream.reopen(),
        ("system", Some("background_tasks_changed")) => {
            let tasks = event["tasks"].as_array().map_or(&[][..], Vec::as_slice);
            stream.background_commands =
                tasks.iter().filter(|task| task["task_type"] == "local_bash").count();
            stream.background_agents = tasks.len() - stream.background_commands;
        }
        ("assistant", _) if is_main => stream.state = StreamState::Unfinished,
        // Hooks may still run before the `result`.
        ("stream_event", _) if is_main && event["event"]["delta"]["stop_reason"] == "end_turn" => {
            stream.state = StreamState::Completed;
        }
        _ => {}
    }
}

/// Why the run that `result` closes has failed.
fn failure(result: &Value) -> StreamState {
    const TOO_LONG: [&str; 4] =
        ["prompt_too_long", "max_output_tokens", "blocking_limit", "rapid_refill_breaker"];
    let mut causes =
        ["api_error", "terminal_reason"].into_iter().filter_map(|key| result[key].as_str());
    match causes.find(|cause| TOO_LONG.contains(cause)) {
        Some(cause) => StreamState::TooLong(result["result"].as_str().unwrap_or(cause).into()),
        None => StreamState::after_failure(&result["result"]),
    }
}

fn model_total((model, figures): (&String, &Value)) -> ModelTotal {
    let tokens = |key: &str| Tokens(figures[key].as_u64().unwrap_or(0));
    let usage = Usage {
        input: tokens("inputTokens"),
        output: tokens("outputTokens"),
        cache_read: tokens("cacheReadInputTokens"),
        cache_write: tokens("cacheCreationInputTokens"),
    };
    let searches = figures["webSearchRequests"].as_u64().unwrap_or(0);
    let searches = searches.try_into().unwrap_or(u16::MAX);
    ModelTotal { model: model.clone(), usage, searches, cost_usd: figures["costUSD"].as_f64() }
}
