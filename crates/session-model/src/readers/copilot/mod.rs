//! GitHub Copilot CLI's `events.jsonl`: one event a line, with subagents' events among the rest.
//!
//! What it calls a turn is one request with its calls. A request's usage stands just before its
//! answer. Older versions log only an answer's output, and the rest in a total as they shut down.

mod answer;
mod prompts;
mod tools;
mod usage;
mod wordings;

use foldhash::HashMap;

use self::answer::Answers;
use self::tools::Shells;
use self::usage::Run;
use super::{Format, Reader, Sink};
use crate::input::Body;
use crate::{ConversationId, EventKind, Habits, Host, Identity, Json, Kept, Timestamp};

pub(crate) static FORMAT: Format = Format {
    host: Host::Copilot,
    id: "copilot",
    name: "Copilot CLI",
    newest_tested: Some("1.0.102"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: false,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: false,
    },
    folders: |home, setting| {
        vec![setting("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot")).join("session-state")]
    },
    tables: None,
    sniff: |record| {
        let [kind, data, id] = record.pick(["type", "data", "id"]);
        let is_known = match kind.text() {
            "session.start" => data.get("sessionId").exists(),
            "user.message" | "assistant.message" => data.get("content").exists(),
            _ => false,
        };
        (is_known && id.exists()).into()
    },
    reader: |_| Box::new(Copilot::default()),
    unread: None,
    body: None,
    tool: tools::kind,
    is_poll: tools::is_poll,
    wordings: &wordings::WORDINGS,
    path_arguments: &["path", "paths"],
    command_arguments: &["command"],
};

/// The families of events that the reader knows, though it uses only some of each.
const FAMILIES: [&str; 12] = [
    "assistant",
    "external_tool",
    "hook",
    "human_response",
    "mcp",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool",
    "tool_search",
];

#[derive(Default)]
struct Copilot {
    /// The main conversation, and then each subagent's.
    agents: Vec<Agent>,
    /// A subagent's place, by its own id and by that of the call that started it.
    places: HashMap<Identity, usize>,
    run: Run,
    shells: Shells,
}

struct Agent {
    conversation: ConversationId,
    answers: Answers,
    /// The line on which a compaction began. It runs in the background, and keeps all that follows.
    compacting_from: Option<u32>,
    hook_start: Option<Timestamp>,
}

impl Reader for Copilot {
    fn read(&mut self, record: Json<'_>, _: Body<'_>, sink: &mut Sink<'_>) -> bool {
        let [kind, data, id, stamp, agent] =
            record.pick(["type", "data", "id", "timestamp", "agentId"]);
        let kind = kind.text();
        if !data.exists() || !kind.contains('.') && kind != "abort" {
            return false;
        }
        if kind == "session.start" || self.agents.is_empty() {
            self.finish(sink);
            *self = Self::default();
            self.agents.push(Agent::new(sink.open(data.get("sessionId").text(), None)));
        }
        let started_by =
            data.get(if kind == "subagent.started" { "toolCallId" } else { "parentToolCallId" });
        let place = self.place_of([agent.str(), started_by.str()], sink);
        sink.enter(self.agents[place].conversation);
        sink.set_time(stamp.timestamp());
        let identity = Identity::of(id.text()).and_time(sink.origin.at);
        self.event(kind, data, identity, place, sink)
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.agents.iter_mut().for_each(|agent| agent.answers.settle(sink));
    }
}

impl Copilot {
    fn place_of(&mut self, names: [Option<&str>; 2], sink: &mut Sink<'_>) -> usize {
        let Some(name) = names.into_iter().flatten().next() else { return 0 };
        let keys = names.into_iter().flatten().map(Identity::of);
        let place =
            keys.clone().find_map(|key| self.places.get(&key).copied()).unwrap_or_else(|| {
                sink.enter(self.agents[0].conversation);
                let main = sink.conversation().clone();
                self.agents.push(Agent::new(sink.open(&main.session, Some(name))));
                sink.set_cwd(main.cwd.as_deref());
                sink.set_version(main.version.as_deref());
                sink.conversation().attended = main.attended;
                self.agents.len() - 1
            });
        self.places.extend(keys.map(|key| (key, place)));
        place
    }

    fn event(
        &mut self,
        kind: &str,
        data: Json<'_>,
        identity: Identity,
        place: usize,
        sink: &mut Sink<'_>,
    ) -> bool {
        let Self { agents, run, shells, .. } = self;
        let agent = &mut agents[place];
        match kind {
            "session.start" | "session.resume" => {
                agent.answers.settle(sink);
                run.begin(sink.origin.at);
                sink.set_version(data.get("copilotVersion").str());
                sink.set_cwd(data.get("context").get("cwd").str());
                sink.set_model(data.get("selectedModel").str());
            }
            "session.context_changed" => sink.set_cwd(data.get("cwd").str()),
            "session.model_change" => change_model(data, sink),
            "session.shutdown" => {
                agent.answers.settle(sink);
                run.end(data.get("modelMetrics"), sink);
            }
            "system.message" => {
                agent.answers.note_system_prompt(data.get("content").text());
                prompts::system(data, sink);
            }
            "user.message" => prompts::user(data, sink),
            "system.notification" => {
                shells.notify(data.get("kind"), sink);
                prompts::notification(data, agent.answers.is_working(), sink);
                agent.answers.note_notification();
            }
            "skill.invoked" => sink.inject(data.get("content").text().len(), false),
            "assistant.turn_start" => agent.answers.begin_turn(sink),
            "session.usage_record" => {
                run.meters_requests = true;
                agent.answers.meter(data.get("usage"), identity, sink);
            }
            "assistant.message" => {
                run.answers += u64::from(agent.answers.read(data, identity, shells, sink))
            }
            "assistant.turn_end" => agent.answers.end_turn(sink),
            // Older versions log no prompt for permission, which comes after this.
            "tool.execution_start" if !run.meters_requests => {}
            "tool.execution_start" | "permission.completed" => tools::start(data, sink),
            "tool.execution_complete" => {
                agent.answers.complete(sink);
                shells.result(data, sink);
            }
            "hook.start" => agent.hook_start = sink.origin.at,
            "hook.end" => agent.end_hook(sink),
            "abort" => agent.answers.break_off(sink),
            "session.error" => agent.answers.fail(sink),
            "session.compaction_start" => agent.compacting_from = Some(sink.origin.line),
            "session.compaction_complete" => {
                run.compaction(data, identity, sink);
                agent.compact(data, sink);
            }
            "session.truncation"
                if data.get("messagesRemovedDuringTruncation").u64() == Some(0) => {}
            "session.truncation" | "session.context_cleared" => sink.emit(EventKind::Compaction),
            _ if kind.split('.').next().is_some_and(|family| FAMILIES.contains(&family)) => {}
            _ => {
                sink.note_unknown(kind);
                return false;
            }
        }
        true
    }
}

impl Agent {
    fn new(conversation: ConversationId) -> Self {
        Self { conversation, answers: Answers::default(), compacting_from: None, hook_start: None }
    }

    fn end_hook(&mut self, sink: &mut Sink<'_>) {
        if let Some((start, end)) = self.hook_start.take().zip(sink.origin.at) {
            sink.emit(EventKind::Hook { duration: Some(end - start) });
        }
    }

    fn compact(&mut self, data: Json<'_>, sink: &mut Sink<'_>) {
        let from = self.compacting_from.take();
        if let Some(summary) =
            data.get("summaryContent").str().filter(|_| data.get("success").is_true())
        {
            sink.emit(EventKind::Compaction);
            if let Some(line) = from {
                sink.emit(EventKind::Kept(Kept::FromLine(line)));
            }
            sink.inject(summary.len(), true);
        }
    }
}

fn change_model(data: Json<'_>, sink: &mut Sink<'_>) {
    let [model, effort, before] =
        data.pick(["newModel", "reasoningEffort", "previousReasoningEffort"]);
    sink.set_model(model.str());
    if before.exists() && before.str() != effort.str() {
        sink.emit(EventKind::SettingsChanged);
    }
}
