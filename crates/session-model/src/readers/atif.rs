//! Trajectories in the Agent Trajectory Interchange Format, which Harbor writes for many agents.
//!
//! The format has no outcomes and no times for results, and times for steps are optional. Call ids
//! and even session ids recur across files, so a step is identified by the whole document.

use super::content::{join, text_of};
use super::sink::NewCall;
use super::{Format, Reader, Sink};
use crate::{
    EventKind, Habits, Host, Identity, Json, Metered, Outcome, OutputKind, PromptKind, Response,
    Role, Timestamp, ToolKind, Toolset,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Atif,
    id: "atif",
    name: "ATIF",
    newest_tested: Some("1.7"),
    habits: Habits {
        records_outcomes: false,
        stamps_results_together: true,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: true,
    },
    folders: |_, _| Vec::new(),
    sniff: |record| is_trajectory(record).into(),
    reader: |_| Box::new(Atif),
    unread: None,
    body: None,
    tool: kind,
    path_arguments: &["path", "file_path", "absolute_path", "dir_path"],
    command_arguments: &["command", "cmd", "keystrokes"],
};

fn is_trajectory(record: Json<'_>) -> bool {
    record.get("schema_version").text().starts_with("ATIF-")
}

/// Agents keep their own tool names in a trajectory, so the other hosts' names count too.
fn kind(name: &str) -> Option<ToolKind> {
    match name {
        "bash_command" | "execute_bash" | "terminal" => Some(Role::Shell.into()),
        "str_replace_editor" | "file_editor" => Some(Role::Edit.into()),
        _ => Host::ALL
            .iter()
            .filter(|host| !host.habits().retells_other_logs)
            .find_map(|host| (host.format().tool)(name)),
    }
}

struct Atif;

impl Reader for Atif {
    fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) -> bool {
        if is_trajectory(record) {
            trajectory(record, None, sink);
        }
        is_trajectory(record)
    }
}

fn trajectory(document: Json<'_>, parent: Option<&str>, sink: &mut Sink<'_>) {
    let [id, agent, steps] = document.pick(["session_id", "agent", "steps"]);
    let own_name = document.get("trajectory_id").or(id).text();
    let session = parent.unwrap_or(id.text());
    sink.open(session, parent.map(|_| own_name));
    sink.conversation().attended = false;
    sink.set_cwd(agent.get("extra").get("cwd").str());
    sink.set_model(agent.get("model_name").str());
    declare(agent.get("tool_definitions"), sink);

    let identity = Identity::of(id.text()).join(steps.fingerprint());
    for (position, step) in (0..).zip(steps.items()) {
        sink.locate(step);
        // A continuation repeats earlier steps as context; they count in the file that made them.
        let is_copy = step.get("is_copied_context").is_true();
        sink.set_time(step.get("timestamp").str().filter(|_| !is_copy).and_then(parse_time));
        match step.get("source").text() {
            "user" => sink.prompt(PromptKind::Typed, &text_of(step.get("message"))),
            "agent" if !is_copy => answer(step, identity.and_number(position), sink),
            _ => {}
        }
    }
    for subagent in document.get("subagent_trajectories").items() {
        trajectory(subagent, Some(session), sink);
    }
}

/// A time without a zone is taken as UTC.
fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text}Z")))
}

fn declare(definitions: Json<'_>, sink: &mut Sink<'_>) {
    if definitions.exists() {
        let tools = definitions.items().map(|tool| tool.get("function").or(tool));
        let tools = tools.map(|tool| sink.declare(tool.get("name").text(), tool)).collect();
        sink.emit(EventKind::Toolset(Some(&Toolset { tools, ..Toolset::default() })));
    }
}

fn answer(step: Json<'_>, identity: Identity, sink: &mut Sink<'_>) {
    sink.set_model(step.get("model_name").str());
    sink.emit(EventKind::Request { sent: None });
    sink.output(OutputKind::Text, None, &text_of(step.get("message")));

    let mut ids = Vec::new();
    for (position, call) in (0..).zip(step.get("tool_calls").items()) {
        let [id, name, arguments] = call.pick(["tool_call_id", "function_name", "arguments"]);
        let role = match (name.text().ends_with("_editor"), arguments.get("command").text()) {
            (true, "view") => Some(Role::Read),
            (true, "create") => Some(Role::Write),
            _ => None,
        };
        let (id, name, identity) = (id.text(), name.text(), identity.and_number(position));
        sink.call(&NewCall { id, identity, name, arguments, role, ..NewCall::default() });
        ids.push(id);
    }
    let metrics = step.get("metrics");
    let cost_usd = metrics.get("cost_usd").f64();
    sink.emit(EventKind::Response(Response {
        cost_usd,
        ..Response::new(identity, usage(metrics))
    }));
    results(step.get("observation").get("results"), &ids, sink);
}

/// `prompt_tokens` includes what was cached.
fn usage(metrics: Json<'_>) -> Metered {
    let [prompt, output, cached] =
        metrics.pick(["prompt_tokens", "completion_tokens", "cached_tokens"]).map(Json::u64);
    let written = metrics.get("extra").get("cache_creation_input_tokens").u64();
    let uncached =
        |all: u64| all.saturating_sub(cached.unwrap_or(0)).saturating_sub(written.unwrap_or(0));
    Metered::new([prompt.map(uncached), output, cached, written])
}

/// Results that name no call are matched in order if there is one for each call. Otherwise they
/// are the output of all the calls together, and go to the last.
fn results(results: Json<'_>, calls: &[&str], sink: &mut Sink<'_>) {
    sink.set_time(None);
    let mut deliver = |id: &str, text: &str| {
        if let Some(call) = sink.close_call(id) {
            sink.result(&call, Outcome::Unknown.into(), text);
        }
    };
    let mut unnamed = Vec::new();
    for result in results.items() {
        let text = text_of(result.get("content"));
        match result.get("source_call_id").str() {
            Some(id) => deliver(id, &text),
            None => unnamed.push(text),
        }
    }
    if unnamed.len() == calls.len() {
        calls.iter().zip(&unnamed).for_each(|(id, text)| deliver(id, text));
    } else if let (Some(last), false) = (calls.last(), unnamed.is_empty()) {
        deliver(last, &join(unnamed.iter().map(|text| &**text)));
    }
}
