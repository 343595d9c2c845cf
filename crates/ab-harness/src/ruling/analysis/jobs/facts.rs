//! An agent's configuration as a flat list of facts, which can be compared and shown.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::harbor::TrialConfig;

/// What Harbor's `oracle` and `nop` are for is to test the tasks. They call no model.
const CONTROL_SCRIPTS: [&str; 2] = ["oracle", "nop"];
/// These say how trials are scheduled and stored, and not what the agent is.
const BOOKKEEPING: [&str; 4] =
    ["n_concurrent", "concurrency_group", "include_logs", "exclude_logs"];
/// What a trial gives its agent from outside the agent's own entry.
const TRIAL_SETTINGS: [&str; 5] = [
    "extra_instructions",
    "extra_instruction_paths",
    "user_agent",
    "timeout_multiplier",
    "agent_timeout_multiplier",
];
const SECRET_ENDINGS: [&str; 7] =
    ["key", "token", "secret", "password", "pass", "credentials", "authorization"];
const LONGEST_SHOWN: usize = 40;
/// A variable may hold a secret under any name, and no secret is this short.
const LONGEST_SHOWN_VARIABLE: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Facts {
    /// Harbor's name for the agent, or the import path of its class.
    pub(super) agent: String,
    pub(super) model: Option<String>,
    /// All else that is not at its default.
    pub(super) settings: BTreeMap<Topic, String>,
}

/// What a setting is about. The order is that in which they make the best names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Model,
    Server(String),
    Skill(String),
    Option(String),
    Version,
    Variable(String),
    Other(String),
}

impl Facts {
    pub(super) fn of(config: &TrialConfig) -> Self {
        let mut facts = Self::of_agent(&config.agent);
        let given = config.rest.iter().filter(|(name, _)| TRIAL_SETTINGS.contains(&name.as_str()));
        for (name, value) in given.filter(|(_, value)| !is_default(value) && **value != 1.0) {
            facts.add(Topic::Other, name, value);
        }
        facts
    }

    pub(super) fn of_agent(agent: &Map<String, Value>) -> Self {
        let text = |key| agent.get(key).and_then(Value::as_str).map(str::to_owned);
        let mut facts = Self {
            agent: text("import_path").or(text("name")).unwrap_or(CONTROL_SCRIPTS[0].into()),
            model: text("model_name"),
            settings: BTreeMap::new(),
        };
        for (key, value) in agent.iter().filter(|(_, value)| !is_default(value)) {
            let (items, members) = (value.as_array().into_iter().flatten(), value.as_object());
            let members = members.into_iter().flatten();
            match key.as_str() {
                "name" | "import_path" | "model_name" => {}
                key if BOOKKEEPING.contains(&key) => {}
                "kwargs" => members.for_each(|(name, it)| facts.add(Topic::Option, name, it)),
                "env" => members.for_each(|(name, it)| facts.add(Topic::Variable, name, it)),
                "mcp_servers" => facts.settings.extend(items.map(server)),
                "skills" => facts.settings.extend(items.map(skill)),
                key => facts.add(Topic::Other, key, value),
            }
        }
        facts
    }

    pub(super) fn is_control_script(&self) -> bool {
        CONTROL_SCRIPTS.contains(&self.agent.as_str())
    }

    /// Keys are left out: another key makes no other arm.
    fn add(&mut self, topic: fn(String) -> Topic, name: &str, value: &Value) {
        let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or(name).to_lowercase();
        match value {
            Value::Object(members) => members
                .iter()
                .for_each(|(inner, value)| self.add(topic, &format!("{name}.{inner}"), value)),
            Value::Null => {}
            Value::String(_) if SECRET_ENDINGS.iter().any(|end| last_word.ends_with(end)) => {}
            _ => drop(self.settings.insert(topic(name.into()), plain(value))),
        }
    }
}

impl Topic {
    /// It with its `value`, or alone if the value is long or might be a secret.
    pub(super) fn with(&self, value: &str) -> String {
        let (name, longest) = match self {
            Self::Model => return value.rsplit('/').next().unwrap_or(value).into(),
            Self::Server(name) => return format!("mcp={name}"),
            Self::Skill(name) => return format!("skill={name}"),
            Self::Version => ("version", LONGEST_SHOWN),
            Self::Variable(name) => (name.as_str(), LONGEST_SHOWN_VARIABLE),
            Self::Option(name) | Self::Other(name) => (name.as_str(), LONGEST_SHOWN),
        };
        let is_code = |word: &str| word.len() >= 12 && word.contains(|c: char| c.is_ascii_digit());
        let is_plain = value.len() <= longest
            && value.chars().all(|c| c.is_alphanumeric() || "-_.,/".contains(c))
            && !value.split(|c: char| !c.is_alphanumeric()).any(is_code);
        if is_plain { format!("{name}={value}") } else { name.into() }
    }
}

fn server(server: &Value) -> (Topic, String) {
    let how = ["url", "command", "args"].map(|key| plain(&server[key]));
    (Topic::Server(plain(&server["name"])), how.join(" "))
}

fn skill(source: &Value) -> (Topic, String) {
    let source = plain(source);
    let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    (Topic::Skill(name.into()), source)
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        _ => value.to_string(),
    }
}

/// Releases of Harbor differ in which of these they write out.
fn is_default(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty)
}
