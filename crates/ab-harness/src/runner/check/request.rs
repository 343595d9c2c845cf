//! What a captured request tells the model, in a form that can be compared.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::runner::files;

/// The keys whose text the model reads.
const TEXT_KEYS: [&str; 4] = ["system", "instructions", "content", "text"];
/// The keys that choose the model and how it answers.
const CHOICE_KEYS: [&str; 8] = [
    "model",
    "thinking",
    "reasoning",
    "reasoning_effort",
    "output_config",
    "temperature",
    "service_tier",
    "verbosity",
];
const SCHEMA_KEYS: [&str; 4] = ["parameters", "input_schema", "inputSchema", "format"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Sent {
    /// The lines of its prompt, and one for each choice.
    lines: Vec<String>,
    /// The description and a hash of the schema of each tool.
    tools: BTreeMap<String, [String; 2]>,
}

impl Sent {
    pub(super) fn of(request: &Value) -> Self {
        let mut sent = Self::default();
        sent.add("", request, "");
        sent
    }

    fn add(&mut self, key: &str, value: &Value, namespace: &str) {
        match value {
            _ if CHOICE_KEYS.contains(&key) => self.lines.push(format!("{key} = {value}")),
            Value::String(text) if TEXT_KEYS.contains(&key) => {
                let lines = text.lines().map(str::trim).filter(|line| is_telling(line));
                self.lines.extend(lines.map(Into::into));
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(key, item, namespace)),
            Value::Object(fields) => {
                let name = value["name"].as_str();
                if let Some((name, schema)) =
                    name.zip(SCHEMA_KEYS.iter().find_map(|it| value.get(it)))
                {
                    let description = value["description"].as_str().unwrap_or_default().into();
                    let texts = [description, files::digest([schema.to_string()])];
                    self.tools.insert(format!("{namespace}{name}"), texts);
                    return;
                }
                let server = name.filter(|name| name.starts_with("mcp__"));
                let inner = server.map(|name| format!("{}__", name.trim_end_matches('_')));
                for (key, value) in fields {
                    self.add(key, value, inner.as_deref().unwrap_or(namespace));
                }
            }
            _ => {}
        }
    }

    /// Its lines that `other` lacks, each once.
    pub(super) fn lines_beyond(&self, other: &Self) -> impl Iterator<Item = &String> {
        let mut seen: HashSet<_> = other.lines.iter().cloned().collect();
        self.lines.iter().filter(move |&line| seen.insert(line.clone()))
    }

    /// Whether a line of its prompt holds `text`.
    pub(super) fn says(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.contains(text))
    }

    /// Whether some tool's description holds `text`.
    pub(super) fn describes(&self, text: &str) -> bool {
        self.tools.values().any(|[description, _]| description.contains(text))
    }

    /// The description and a hash of the schema of `tool`, if it is declared.
    pub(super) fn declaration(&self, tool: &str) -> Option<&[String; 2]> {
        self.tools.get(tool)
    }
}

/// Claude Code sends a hash of the request, and that of the workspace's one commit.
fn is_telling(line: &str) -> bool {
    !(line.is_empty()
        || line.starts_with("x-anthropic-billing-header:")
        || line.ends_with(" Initial commit"))
}
