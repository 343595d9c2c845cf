//! Results, with the calls that a script made and the commands that outlast their call.

use foldhash::HashMap;

use super::tools::POLL;
use super::{outcome, subagents, tools, usage};
use crate::input::Body;
use crate::readers::Sink;
use crate::readers::content::{media_in, starts_with_any, text_of};
use crate::readers::pairing::OpenCall;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{CallId, EventKind, Identity, Json, Outcome, Role};

/// Pi lists no more of a script's calls.
const LISTED_CALLS: usize = 256;

/// What [`POLL`] says when it has stopped a command, under the status `failed`.
const STOPPED: &[&str] = &["Killed session", "Termination requested", "Removed session"];

#[derive(Default)]
pub(super) struct Results {
    /// Whether this version logs how long each call ran, as those do that time their answers.
    pub(super) are_timed: bool,
    /// Whether the last edit shows that a fork or an extension has put its tools in the place of Pi's.
    has_other_tools: bool,
    background: HashMap<Identity, Command>,
}

struct Command {
    call: CallId,
    has_ended: bool,
}

impl Results {
    /// Notes whether an edit has the arguments of Pi's own tool.
    #[inline]
    pub(super) fn called(&mut self, name: &str, arguments: Json<'_>) {
        if name == "edit" {
            let [path, text, edits] = arguments.pick(["path", "oldText", "edits"]);
            // A long list is left out when no fold needs content.
            let is_left_out = edits.exists() && edits.items().next().is_none();
            let has_text = text.exists()
                || is_left_out
                || edits.items().any(|edit| edit.get("oldText").exists());
            self.has_other_tools = !(path.exists() && has_text);
        }
    }

    /// The call whose command a new call polls or feeds.
    pub(super) fn polled(&self, name: &str, arguments: Json<'_>) -> Option<CallId> {
        let id = (name == POLL).then(|| arguments.get("sessionId").str())??;
        Some(self.background.get(&Identity::of(id))?.call)
    }

    pub(super) fn read(
        &mut self,
        message: Json<'_>,
        body: Body<'_>,
        entry: &str,
        sink: &mut Sink<'_>,
    ) {
        let [id, name, content, details, is_error, duration, nested, usage] = message.pick([
            "toolCallId",
            "toolName",
            "content",
            "details",
            "isError",
            "durationMs",
            "nestedCalls",
            "usage",
        ]);
        let call = sink.close_call(id.text());
        // Where the runs are told one by one, the result's own usage is their sum.
        let has_runs = name.text() == "subagent" && subagents::read(message, sink);
        if usage.exists() && !has_runs {
            let identity = call.map_or_else(|| Identity::of(entry), |call| call.identity);
            usage::aside(
                message,
                identity,
                call.map(|call| call.aliases).unwrap_or_default(),
                sink,
            );
        }
        let Some(call) = call else { return };
        nested_calls(nested, &call, sink);

        let text = text_of(content);
        let mut end = match is_error.is_true() {
            true if self.are_timed => outcome::of_error(&text, details, !duration.exists()),
            true => {
                let is_own =
                    !self.has_other_tools && matches!(name.text(), "bash" | "edit" | "write");
                outcome::of_error(&text, details, is_own && outcome::is_foreign(&text, details))
            }
            false => outcome::of_details(details),
        };
        if name.text() == POLL {
            if self.end_command(details, sink) || starts_with_any(&text, STOPPED) {
                end = CallEnd { exit_code: end.exit_code, ..Outcome::Success.into() };
            }
        } else if call.role == Role::Shell {
            self.note_running(details, call.id);
        }
        let end = CallEnd {
            duration: duration.millis(),
            hides_calls: drops_calls(nested),
            media: media_in(content),
            ..end
        };
        sink.result_with_body(&call, end, &text, body);
    }

    fn note_running(&mut self, details: Json<'_>, call: CallId) {
        let [status, id] = details.pick(["status", "sessionId"]);
        if let ("running", Some(id)) = (status.text(), id.str()) {
            self.background.insert(Identity::of(id), Command { call, has_ended: false });
        }
    }

    /// Returns whether a poll's `details` tell how a known command ended: that is no fault of the poll.
    fn end_command(&mut self, details: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [id, code, signal, reason] =
            details.pick(["sessionId", "exitCode", "exitSignal", "exitReason"]);
        let command = self.background.get_mut(&Identity::of(id.text()));
        let Some(command) = command.filter(|_| code.or(signal).or(reason).exists()) else {
            return false;
        };
        if !std::mem::replace(&mut command.has_ended, true) {
            sink.emit(EventKind::LateEnd {
                call: command.call,
                outcome: outcome::of_details(details).outcome,
            });
        }
        true
    }
}

fn nested_calls(nested: Json<'_>, script: &OpenCall, sink: &mut Sink<'_>) {
    for (position, inner) in (0..).zip(nested.get("calls").items()) {
        let call = NewCall {
            identity: script.identity.and_number(position),
            aliases: script.aliases.map(|alias| alias.and_number(position)),
            parent: Some(script.id),
            name: inner.get("name").text(),
            arguments: inner.get("arguments"),
            ..NewCall::default()
        };
        let call = tools::call(call, sink);
        let error = inner.get("error").text();
        let end = match inner.get("status").text() {
            "ok" => Outcome::Success.into(),
            "error" => outcome::of_error(error, Json::NULL, false),
            _ => Outcome::Unknown.into(),
        };
        sink.result(&call, CallEnd { duration: inner.get("durationMs").millis(), ..end }, error);
    }
}

/// A list is also marked incomplete when it has every call, but not all their arguments or ends.
fn drops_calls(nested: Json<'_>) -> bool {
    let mut calls = nested.get("calls").items();
    let is_whole = |call: Json<'_>| {
        call.get("arguments").exists() && call.get("status").text() != "unfinished"
    };
    nested.get("complete").bool() == Some(false)
        && (calls.clone().count() >= LISTED_CALLS || calls.all(is_whole))
}
