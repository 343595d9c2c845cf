//! The events that say how a command, a patch or another call ended.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use simd_json::Node;

use super::{output, tools};
use crate::readers::Sink;
use crate::readers::content::text_of;
use crate::readers::pairing::OpenCall;
use crate::readers::patch::Patch;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{Json, Millis, Outcome};

/// What a call does, as far as events differ by it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Command,
    Patch,
    Mcp,
    Image,
    Other,
}

impl Work {
    #[inline]
    pub(super) fn of_event(kind: &str) -> Option<Self> {
        Some(match kind {
            "exec_command_end" => Self::Command,
            "patch_apply_end" => Self::Patch,
            "mcp_tool_call_end" => Self::Mcp,
            "view_image_tool_call" => Self::Image,
            "dynamic_tool_call_response" => Self::Other,
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn of_item(kind: &str) -> Option<Self> {
        Some(match kind {
            "CommandExecution" => Self::Command,
            "FileChange" => Self::Patch,
            "McpToolCall" => Self::Mcp,
            "ImageView" => Self::Image,
            "DynamicToolCall" | "CollabAgentToolCall" => Self::Other,
            _ => return None,
        })
    }
}

pub(super) struct Completion<'a> {
    pub(super) work: Work,
    /// Its exit code is negative for a command that could not start, or was killed.
    pub(super) end: CallEnd,
    event: Json<'a>,
}

impl<'a> Completion<'a> {
    #[inline]
    pub(super) fn new(work: Work, event: Json<'a>) -> Self {
        let [status, exit_code, success, result, error, duration] =
            event.pick(["status", "exit_code", "success", "result", "error", "duration"]);
        let (error, exit_code) = (result.get("Err").or(error.get("message")), exit_code.f64());
        let failed = status.text() == "failed"
            || exit_code.is_some_and(|code| code != 0.0)
            || success.bool() == Some(false)
            || result.get("Ok").or(result).get("isError").is_true();
        let outcome = match status.text() {
            "declined" => Outcome::Denied,
            _ if error.exists() => output::thrown(error.text()),
            _ if failed => Outcome::Failed,
            _ => Outcome::Success,
        };
        let duration = duration.get("secs").f64().zip(duration.get("nanos").f64());
        let duration = duration.map(|(secs, nanos)| Millis::from_secs_f64(secs + nanos / 1e9));
        let end =
            CallEnd { duration, exit_code: exit_code.map(|code| code as i32), ..outcome.into() };
        Self { work, end, event }
    }

    /// How a command that had been running ended. One that Codex killed did not fail.
    pub(super) fn late_outcome(&self) -> Outcome {
        let was_killed = self.end.exit_code.is_some_and(i32::is_negative);
        if was_killed { Outcome::Success } else { self.end.outcome }
    }

    pub(super) fn process(&self) -> Option<u64> {
        self.event.get("process_id").str()?.parse().ok()
    }

    pub(super) fn command(&self) -> Option<Cow<'a, str>> {
        tools::script_of(self.event.get("command"))
    }

    /// The tool, by its usual name.
    pub(super) fn name(&self) -> Cow<'a, str> {
        let [server, tool] = self.invocation().pick(["server", "tool"]);
        match self.work {
            Work::Command => "exec_command".into(),
            Work::Patch => "apply_patch".into(),
            Work::Image => "view_image".into(),
            Work::Mcp => tools::mcp_name(server.text(), tool.text()),
            Work::Other => tool.text().into(),
        }
    }

    fn invocation(&self) -> Json<'a> {
        self.event.get("invocation").or(self.event)
    }

    /// What the call printed, if it failed. Otherwise the log's copy is not read.
    pub(super) fn error_text(&self) -> Cow<'a, str> {
        if !self.end.outcome.is_error() {
            return "".into();
        }
        let [output, stderr, error] = self.event.pick(["aggregated_output", "stderr", "error"]);
        text_of(output.or(stderr).or(self.content()).or(error.get("message")))
    }

    /// What an MCP tool gave back.
    pub(super) fn content(&self) -> Json<'a> {
        let result = self.event.get("result");
        result.get("Ok").or(result).get("content").or(result.get("Err"))
    }

    /// Emits `call`, which has no item of its own, with what this event says of its arguments.
    pub(super) fn emit_call(&self, call: NewCall<'_>, sink: &mut Sink<'_>) -> OpenCall {
        let [cwd, changes, path] = self.event.pick(["cwd", "changes", "path"]);
        match self.work {
            Work::Command => {
                let folder = cwd.str().map(path_of);
                emit_command(call, &self.command().unwrap_or_default(), folder.as_deref(), sink)
            }
            Work::Patch => sink.call(
                &Patch::of_changes(changes).applied_by(NewCall { arguments: changes, ..call }),
            ),
            Work::Image => sink.call(&NewCall { arguments: path, ..call }),
            Work::Mcp | Work::Other => {
                sink.call(&NewCall { arguments: self.invocation().get("arguments"), ..call })
            }
        }
    }
}

/// Emits a command that a script ran, with arguments that are equal for equal commands.
pub(super) fn emit_command(
    call: NewCall<'_>,
    command: &str,
    folder: Option<&str>,
    sink: &mut Sink<'_>,
) -> OpenCall {
    let workdir = folder.filter(|&folder| sink.conversation().cwd.as_deref() != Some(folder));
    let len = 1 + usize::from(workdir.is_some());
    let [cmd, text, key, value] =
        ["cmd", command, "workdir", workdir.unwrap_or_default()].map(Node::String);
    let nodes = [Node::Object { len, count: 2 * len }, cmd, text, key, value];
    let arguments = Json::new(&nodes[..=2 * len]);
    sink.call(&NewCall { command: Some(command), workdir, arguments, ..call })
}

/// Newer versions give a folder as a `file:` URL.
fn path_of(place: &str) -> Cow<'_, str> {
    let Some(path) = place.strip_prefix("file://") else { return place.into() };
    let on_drive = path.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":"));
    percent_decode_str(on_drive.unwrap_or(path)).decode_utf8_lossy()
}
