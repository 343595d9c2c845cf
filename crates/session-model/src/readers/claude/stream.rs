//! The lines that only `stream-json` has.

use super::entry::Entry;
use super::threads::{Thread, Threads};
use crate::readers::Sink;
use crate::{EventKind, Json, PromptKind, Response, Tokens};

#[derive(Default)]
pub(super) struct Stream {
    /// Whether a subagent has reported since the last turn began.
    notified: bool,
}

impl Stream {
    pub(super) fn system(
        &mut self,
        subtype: &str,
        line: Json<'_>,
        thread: &mut Thread,
        sink: &mut Sink<'_>,
    ) {
        match subtype {
            // A stream does not repeat the prompt, but each turn opens with this.
            "init" => {
                thread.close_answer(sink);
                sink.set_model(line.get("model").str());
                let notified = std::mem::take(&mut self.notified);
                sink.prompt(
                    if notified { PromptKind::SubagentReport } else { PromptKind::Typed },
                    "",
                );
            }
            "task_notification" => self.notified = true,
            "status" if line.get("status").text() == "requesting" => thread.sent = sink.origin.at,
            _ => {}
        }
    }

    /// Without partial messages, only this line tells how much was output. What is missing goes to
    /// the last response, so that the transcript's figures replace it when both are read.
    pub(super) fn result(&mut self, line: Json<'_>, threads: &mut Threads, sink: &mut Sink<'_>) {
        self.notified = false;
        threads.close_all(sink);
        let Some(main) = threads.current(sink) else { return };
        let (last, main_output) = (main.last_response.take(), main.output);
        let all_output =
            threads.all().iter_mut().map(|thread| std::mem::take(&mut thread.output)).sum();

        let output = |usage: Json<'_>, key| Tokens(usage.get(key).u64().unwrap_or(0));
        let by_model = line.get("model_usage_since_last_result");
        let missing = if by_model.exists() {
            by_model.members().map(|(_, usage)| output(usage, "outputTokens")).sum::<Tokens>()
                - all_output
        } else {
            output(line.get("usage"), "output_tokens") - main_output
        };
        if let Some(last) = last.filter(|_| missing > Tokens::ZERO) {
            let usage = last.usage.with_output(Some(last.usage.at_least().output + missing));
            sink.emit(EventKind::Response(Response { usage, aside: true, ..last }));
        }
        sink.end_turn();
    }
}

/// A line of `--include-partial-messages`.
pub(super) fn event(entry: &Entry<'_>, thread: &mut Thread, sink: &mut Sink<'_>) {
    let event = entry.record.get("event");
    let kind = event.get("type").text();
    if kind == "message_start" {
        let message = event.get("message");
        return thread.answer(message, sink).note_usage(message.get("usage"), false);
    }
    let Some(answer) = &mut thread.answer else { return };
    if kind == "message_delta" {
        answer.note_usage(event.get("usage"), true);
    }
    if entry.arrived.exists() && kind != "ping" {
        answer.end = sink.origin;
        sink.emit(EventKind::Delta);
    }
}
