//! Trajectories in the Agent Trajectory Interchange Format, which Harbor writes for many agents.
//!
//! The format has no times for results, and times for steps are optional. Outcomes and cache writes
//! are there only if a converter put them in `extra`. Call ids and even session ids recur across
//! files, so a step is identified by the whole document.

mod step;
mod usage;

use foldhash::HashMap;

use self::usage::{Counts, Tally};
use super::content::text_of;
use super::{Format, Reader, Sink, Wordings};
use crate::input::Body;
use crate::{
    ConversationId, EventKind, Habits, Host, Identity, Json, Outcome, PromptKind, Role, Timestamp,
    ToolKind, Toolset, Total,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Atif,
    id: "atif",
    name: "ATIF",
    newest_tested: Some("1.8"),
    habits: Habits {
        records_outcomes: false,
        stamps_results_together: true,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: true,
    },
    folders: |_, _| Vec::new(),
    tables: None,
    sniff: |record| is_trajectory(record).into(),
    reader: |_| Box::new(Atif),
    unread: None,
    body: None,
    tool: kind,
    is_poll: |name, arguments| own_formats().any(|format| (format.is_poll)(name, arguments)),
    wordings: &Wordings {
        messages: &[],
        parameters: &[],
        output: |text| text,
        is_cut_short: |_| false,
    },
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
        _ => own_formats().find_map(|format| (format.tool)(name)),
    }
}

/// The formats that hosts write themselves.
fn own_formats() -> impl Iterator<Item = &'static Format> {
    Host::ALL.into_iter().map(Host::format).filter(|format| !format.habits.retells_other_logs)
}

struct Atif;

impl Reader for Atif {
    fn read(&mut self, record: Json<'_>, _: Body<'_>, sink: &mut Sink<'_>) -> bool {
        if is_trajectory(record) {
            let parent = record.get("agent").get("extra").get("parent_session_id");
            trajectory(record, parent.str(), sink);
        }
        is_trajectory(record)
    }
}

/// Reads a document with the subagents inside it, and returns what they all used.
fn trajectory(document: Json<'_>, parent: Option<&str>, sink: &mut Sink<'_>) -> Tally {
    let [id, agent, steps] = document.pick(["session_id", "agent", "steps"]);
    let own_name = document.get("trajectory_id").or(id).text();
    let session = parent.or(id.str()).unwrap_or(own_name);
    let main = open(document, session, parent.map(|_| own_name), sink);
    declare(agent.get("tool_definitions"), sink);

    let identity = Identity::of(id.text()).join(steps.fingerprint());
    let unflagged = unflagged_outcome(steps);
    let mut tally =
        Tally { reaches_other_files: reaches_other_files(document), ..Tally::default() };
    let mut sidechains = HashMap::default();
    for (position, step) in (0..).zip(steps.items()) {
        // Claude Code's converter sorts its subagents' steps in among the others.
        let [is_sidechain, agent_id] = step.get("extra").pick(["is_sidechain", "agent_id"]);
        let sidechain = is_sidechain.is_true().then(|| agent_id.str().unwrap_or("sidechain"));
        let conversation = sidechain.map_or(main, |name| {
            *sidechains.entry(name).or_insert_with(|| open(document, session, Some(name), sink))
        });
        sink.enter(conversation);
        sink.locate(step);
        // A continuation repeats earlier steps as context; they count in the file that made them.
        let is_copy = step.get("is_copied_context").is_true();
        sink.set_time(step.get("timestamp").str().filter(|_| !is_copy).and_then(parse_time));
        match step.get("source").text() {
            "user" => sink.prompt(PromptKind::Typed, &text_of(step.get("message"))),
            "agent" if !is_copy => {
                let counts = Counts::of_step(step, document);
                let sum = if sidechain.is_some() { &mut tally.subagents } else { &mut tally.own };
                *sum = *sum + counts;
                step::read(step, identity.and_number(position), counts, unflagged, sink);
            }
            "agent" | "system" => {}
            source => sink.note_unknown(source),
        }
    }
    for subagent in document.get("subagent_trajectories").items() {
        tally.add_subagent(&trajectory(subagent, Some(session), sink));
    }
    if let Some(total) = tally.settle(document) {
        sink.enter(main);
        sink.set_time(None);
        sink.emit(EventKind::Total(Total::of_conversation(total.metered())));
    }
    tally
}

fn open(
    document: Json<'_>,
    session: &str,
    subagent: Option<&str>,
    sink: &mut Sink<'_>,
) -> ConversationId {
    let conversation = sink.open(session, subagent);
    let [model, extra] = document.get("agent").pick(["model_name", "extra"]);
    sink.conversation().attended = false;
    sink.set_version(document.get("schema_version").text().strip_prefix("ATIF-v"));
    sink.set_cwd(extra.get("cwd").str().or_else(|| extra.get("cwds").items().find_map(Json::str)));
    sink.set_model(model.str());
    conversation
}

/// A converter that flags any result flags every failure.
fn unflagged_outcome(steps: Json<'_>) -> Outcome {
    let has_flag =
        |step| step::results_of(step).any(|result| step::error_flag(result, step).is_some());
    if steps.items().any(has_flag) { Outcome::Success } else { Outcome::Unknown }
}

/// Whether the document continues another file, or has a subagent in one.
fn reaches_other_files(document: Json<'_>) -> bool {
    let names_file = |result: Json<'_>| {
        result.get("subagent_trajectory_ref").items().any(|to| to.get("trajectory_path").exists())
    };
    let reaches_out = |step: Json<'_>| {
        step.get("is_copied_context").is_true() || step::results_of(step).any(names_file)
    };
    document.get("agent").get("extra").get("continuation_index").exists()
        || document.get("steps").items().any(reaches_out)
}

/// A time without a zone is taken as UTC.
fn parse_time(text: &str) -> Option<Timestamp> {
    Timestamp::parse(text).or_else(|| Timestamp::parse(&format!("{text}Z")))
}

fn declare(definitions: Json<'_>, sink: &mut Sink<'_>) {
    if definitions.exists() {
        let tools = definitions.items().map(|tool| tool.get("function").or(tool));
        let tools = tools.map(|tool| sink.declare(tool.get("name").text(), tool)).collect();
        sink.set_toolset(Some(&Toolset { tools, ..Toolset::default() }));
    }
}
