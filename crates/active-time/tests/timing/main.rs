//! Each rule for splitting time, on small histories with hand-computed answers.
#![allow(clippy::unwrap_used)]

mod buckets;
mod commands;
mod estimate;
mod gaps;
mod invariants;
mod pairs;
mod people;
mod subagents;
mod views;

use active_time::{Analysis, Bucket, Clock, Error, Figures, Scope, Settings};
use log_builder::at;
use serde_json::{Value, json};
use session_model::Logs;

fn analysed<T>(
    logs: &[&str],
    settings: &Settings,
    scope: Scope,
    then: impl FnOnce(Analysis<'_>) -> T,
) -> Result<T, Error> {
    let folder = log_builder::folder(logs).unwrap();
    let (corpus, records) = Logs::find([&folder])?.read(|| Clock::new(settings))?;
    Analysis::new(&corpus, records, settings, scope).map(then)
}

fn with_analysis<T>(logs: &[&str], then: impl FnOnce(Analysis<'_>) -> T) -> T {
    analysed(logs, &Settings::default(), Scope::default(), then).unwrap()
}

fn total(logs: &[&str]) -> Figures {
    with_analysis(logs, |analysis| analysis.total())
}

/// Generation, tool, idle, unsplit and human, in milliseconds.
fn buckets(figures: &Figures) -> [u64; 5] {
    Bucket::ALL.map(|bucket| figures.times.of(bucket).0)
}

/// The same for Claude Code entries, in whole seconds.
fn seconds(entries: impl IntoIterator<Item = Value>) -> [u64; 5] {
    buckets(&total(&[&log_builder::lines(entries)])).map(|millis| {
        assert_eq!(millis % 1000, 0, "{millis} ms");
        millis / 1000
    })
}

/// Claude Code's entries, with times in seconds.
mod entry {
    use super::*;

    pub(crate) fn with(mut entry: Value, fields: Value) -> Value {
        entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        entry
    }

    pub(crate) fn system(second: i64, subtype: &str, fields: Value) -> Value {
        with(
            json!({"type": "system", "subtype": subtype, "sessionId": "s", "timestamp": at(second * 1000)}),
            fields,
        )
    }

    pub(crate) fn prompt(second: i64, content: impl Into<Value>) -> Value {
        json!({"type": "user", "sessionId": "s", "timestamp": at(second * 1000), "message": {"content": content.into()}})
    }

    fn block(second: i64, message: &str, block: Value) -> Value {
        let message = json!({"id": message, "model": "m", "content": [block]});
        json!({"type": "assistant", "sessionId": "s", "requestId": "r", "timestamp": at(second * 1000), "message": message})
    }

    pub(crate) fn text(second: i64, message: &str) -> Value {
        block(second, message, json!({"type": "text", "text": "…"}))
    }

    pub(crate) fn call(second: i64, message: &str, name: &str) -> Value {
        block(second, message, json!({"type": "tool_use", "id": name, "name": name, "input": {}}))
    }

    pub(crate) fn result(second: i64, name: &str) -> Value {
        prompt(second, json!([{"type": "tool_result", "tool_use_id": name, "content": "ok"}]))
    }

    pub(crate) fn failure(second: i64, name: &str, text: &str) -> Value {
        prompt(
            second,
            json!([{"type": "tool_result", "tool_use_id": name, "content": text, "is_error": true}]),
        )
    }
}
