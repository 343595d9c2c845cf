//! One tool's declaration, out of whichever envelope it came in.

use serde_json::{Map, Value, json};
use session_model::Bytes;

use crate::Error;

/// The keys under which providers and servers put a tool's parameters.
pub(crate) const PARAMETER_KEYS: [&str; 4] =
    ["parameters", "input_schema", "inputSchema", "format"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Declaration {
    /// The name by which reports know it.
    pub(crate) name: String,
    /// `{name, description, parameters}`; for a tool with no name, all that was sent.
    pub(crate) body: Value,
    pub(crate) wire_bytes: Bytes,
    /// The provider keeps it out of the context until a search finds it.
    pub(crate) defer_loading: bool,
    /// It is the heading of a namespace, and cannot be called.
    pub(crate) is_namespace: bool,
}

impl Declaration {
    /// Reads a list of tools, and flattens its namespaces.
    pub(crate) fn read_all<'a>(
        list: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Vec<Self>, Error> {
        let mut declarations = Vec::new();
        for (index, wire) in list.into_iter().enumerate() {
            let mut outer = Self::read(wire).ok_or(Error::NamelessTool(index + 1))?;
            let Some(members) = wire["tools"].as_array() else {
                declarations.push(outer);
                continue;
            };
            let mut members = Self::read_all(members)?;
            for member in &mut members {
                outer.wire_bytes = outer.wire_bytes - member.wire_bytes;
                // The name that its calls have in a log.
                if outer.name != "functions" {
                    member.name = format!("{}__{}", outer.name.trim_end_matches("__"), member.name);
                }
            }
            // A heading with nothing to say is only an envelope.
            if !outer.description().is_empty() {
                declarations.push(Self { is_namespace: true, ..outer });
            }
            declarations.append(&mut members);
        }
        Ok(declarations)
    }

    pub(crate) fn read(wire: &Value) -> Option<Self> {
        let kind = wire["type"].as_str();
        // Chat Completions nests the tool under its type.
        let tool =
            kind.and_then(|kind| wire.get(kind)).filter(|tool| tool.is_object()).unwrap_or(wire);
        let (name, body) = match tool["name"].as_str() {
            Some(name) => {
                let description = tool.get("description");
                let parameters = PARAMETER_KEYS.iter().find_map(|key| tool.get(key));
                let fields = [
                    ("name", tool.get("name")),
                    ("description", description),
                    ("parameters", parameters),
                ];
                let present = fields
                    .into_iter()
                    .filter_map(|(key, value)| Some((key.into(), value?.clone())));
                (name, present.collect::<Map<_, _>>().into())
            }
            None => (kind?, wire.clone()),
        };
        Some(Self {
            name: name.into(),
            body,
            wire_bytes: Bytes::of(&wire.to_string()),
            defer_loading: wire["defer_loading"] == true,
            is_namespace: false,
        })
    }

    pub(crate) fn description(&self) -> &str {
        self.body["description"].as_str().unwrap_or_default()
    }

    /// The pieces that an author could cut, each with where it is, as they stand in the JSON.
    pub(crate) fn pieces(&self) -> Vec<(String, String)> {
        // Codex describes each tool that its scripts can call under a heading of this form.
        const HEADING: &str = "\n### `";
        let mut sections = self.description().split(HEADING);
        let opening = sections.next().filter(|text| !text.is_empty());
        let mut pieces: Vec<_> = opening
            .map(|text| ("description".into(), json!(text).to_string()))
            .into_iter()
            .collect();
        for section in sections {
            let name = section.split('`').next().unwrap_or_default();
            pieces.push((format!("description of {name}"), json!(section).to_string()));
        }
        let schema = &self.body["parameters"];
        for group in ["properties", "$defs", "definitions"] {
            for (name, value) in schema[group].as_object().into_iter().flatten() {
                pieces.push((format!("$.{group}.{name}"), json!({name: value}).to_string()));
            }
        }
        if let Some(grammar) = schema.get("definition") {
            pieces.push(("grammar".into(), grammar.to_string()));
        }
        pieces
    }

    /// Every description inside the parameters, with its path.
    pub(crate) fn parameter_descriptions(&self) -> Vec<(String, &str)> {
        let mut found = Vec::new();
        describe(&self.body["parameters"], "$", &mut found);
        found
    }
}

fn describe<'a>(schema: &'a Value, path: &str, found: &mut Vec<(String, &'a str)>) {
    let Some(keywords) = schema.as_object() else { return };
    if let Some(text) = schema["description"].as_str() {
        found.push((path.into(), text));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            // These hold data, in which a `description` describes no parameter.
            ("default" | "const" | "enum" | "examples", _) => {}
            // These hold schemas by name, and a name may well be `default`.
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                for (name, schema) in named {
                    describe(schema, &format!("{path}.{keyword}.{name}"), found);
                }
            }
            (_, Value::Array(schemas)) => {
                for (index, schema) in schemas.iter().enumerate() {
                    describe(schema, &format!("{path}.{keyword}[{index}]"), found);
                }
            }
            _ => describe(value, &format!("{path}.{keyword}"), found),
        }
    }
}

/// Whether `name` is the entry with which Claude Code or Pi keeps the provider's deferred loading
/// switched on. It is never in the context, and cannot be called.
pub(crate) fn is_placeholder(name: &str) -> bool {
    matches!(name, "DeferredToolPlaceholder" | "__pi_deferred_placeholder__")
}

/// A tool's name without its namespace, which is how its neighbours' texts know it.
pub(crate) fn own_name(name: &str) -> &str {
    let split = split_mcp_name(name)
        .or_else(|| name.split_once("__").filter(|(group, _)| !group.is_empty()));
    split.map(|(_, own)| own).filter(|own| !own.is_empty()).unwrap_or(name)
}

/// Splits `mcp__SERVER__TOOL`. A namespace, `mcp__SERVER`, has an empty tool.
pub(crate) fn split_mcp_name(name: &str) -> Option<(&str, &str)> {
    let rest = name.strip_prefix("mcp__")?;
    Some(rest.split_once("__").unwrap_or((rest, "")))
}
