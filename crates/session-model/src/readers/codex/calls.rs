//! Calls, their outputs, and the events that report on them.

use simd_json::Node;

use super::{output, tools};
use crate::input::Parser;
use crate::readers::Sink;
use crate::readers::content::text_of;
use crate::readers::pairing::OpenCall;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{Identity, Json, Millis, Outcome, Role};

#[derive(Default)]
pub(super) struct Calls {
    /// A function's arguments are JSON inside a string.
    arguments: Parser,
    /// The latest script, to which calls that have no item of their own belong.
    script: Option<OpenCall>,
}

impl Calls {
    pub(super) fn call(&mut self, kind: &str, item: Json<'_>, sink: &mut Sink<'_>) {
        let [id, name, namespace, arguments, input, action] =
            item.pick(["call_id", "name", "namespace", "arguments", "input", "action"]);
        let name = name.str().unwrap_or(kind.trim_end_matches("_call"));
        let name = &*tools::full_name(namespace.text(), name);
        let raw = arguments.or(input).or(action);
        let identity = Identity::of(id.text()).and(name).join(raw.fingerprint());
        let call = NewCall { id: id.text(), identity, name, arguments: raw, ..NewCall::default() };

        let parsed = arguments.str().and_then(|text| {
            let emit = |arguments: Json<'_>| emit(&NewCall { arguments, ..call }, sink);
            self.arguments.parse(text.as_bytes(), None, emit).ok()
        });
        let open = parsed.unwrap_or_else(|| emit(&call, sink));
        if name == "exec" {
            self.script = Some(open);
        }
    }

    pub(super) fn result(&mut self, item: Json<'_>, sink: &mut Sink<'_>) {
        let [id, content, tools] = item.pick(["call_id", "output", "tools"]);
        let Some(call) = sink.close_call(id.text()) else { return };
        if tools.exists() {
            return sink.result(&call, Outcome::Success.into(), &tools.to_string());
        }
        let text = text_of(content.get("content").or(content));
        let mut ending = output::ending(&text, call.role);
        if content.get("success").bool() == Some(false) && !ending.outcome.is_error() {
            ending.outcome = Outcome::Failed;
        }
        sink.result_with_body(&call, ending, &text);
    }

    /// An event that says how a command, a patch or an MCP call ended.
    pub(super) fn completion(&mut self, id: &str, event: Json<'_>, sink: &mut Sink<'_>) {
        let [status, exit_code, success, result, duration] =
            event.pick(["status", "exit_code", "success", "result", "duration"]);
        let failed = status.text() == "failed"
            || exit_code.f64().is_some_and(|code| code != 0.0)
            || success.bool() == Some(false)
            || result.get("Err").exists()
            || result.get("Ok").or(result).get("isError").is_true();
        let outcome = match status.text() {
            "declined" => Outcome::Denied,
            _ if failed => Outcome::Failed,
            _ => Outcome::Success,
        };
        let duration = duration.get("secs").f64().zip(duration.get("nanos").f64());
        let duration = duration.map(|(secs, nanos)| Millis::from_secs_f64(secs + nanos / 1e9));

        if let Some(call) = sink.open_call(id) {
            (call.outcome, call.duration) = (Some(outcome), duration);
        } else if let Some(script) = self.script.filter(|_| id.starts_with("exec-")) {
            nested(id, event, &script, CallEnd { duration, ..outcome.into() }, sink);
        }
    }
}

fn emit(call: &NewCall<'_>, sink: &mut Sink<'_>) -> OpenCall {
    let [command, cmd, workdir, timeout, input] =
        call.arguments.pick(["command", "cmd", "workdir", "timeout_ms", "input"]);
    let mut call = NewCall { workdir: workdir.str(), timeout: timeout.millis(), ..*call };
    let script = tools::script_of(command);
    call.command = script.as_deref();

    // Older models apply patches through the shell.
    let in_shell = script.as_deref().or(cmd.str()).or(command.str());
    let patch = match call.name {
        "apply_patch" => input.or(call.arguments).str(),
        _ => in_shell.filter(|command| command.starts_with("apply_patch")),
    };
    if let Some((role, path)) = patch.and_then(tools::patched_file) {
        (call.role, call.path, call.command) = (Some(role), Some(path), None);
    }
    sink.call(&call)
}

/// Emits a call that a script made, from its completion event.
fn nested(id: &str, event: Json<'_>, script: &OpenCall, ending: CallEnd, sink: &mut Sink<'_>) {
    let [command, changes, invocation] = event.pick(["command", "changes", "invocation"]);
    let [server, tool, arguments] = invocation.or(event).pick(["server", "tool", "arguments"]);
    let mcp_name = format!("mcp__{}__{}", server.text(), tool.text());
    let command = tools::script_of(command);
    let as_argument = [Node::String(command.as_deref().unwrap_or_default())];

    let call = NewCall {
        identity: script.identity.and(id),
        parent: Some(script.id),
        ..NewCall::default()
    };
    let call = if let Some(command) = command.as_deref() {
        NewCall {
            name: "exec_command",
            command: Some(command),
            arguments: Json::new(&as_argument),
            ..call
        }
    } else if changes.exists() {
        let updated = changes.members().find(|(_, change)| change.get("type").text() == "update");
        let role = if updated.is_some() { Role::Edit } else { Role::Write };
        let path = updated.or(changes.members().next()).map(|(path, _)| path);
        NewCall { name: "apply_patch", role: Some(role), path, arguments: changes, ..call }
    } else {
        NewCall { name: &mcp_name, arguments, ..call }
    };
    let call = sink.call(&call);
    sink.result(&call, ending, "");
}
