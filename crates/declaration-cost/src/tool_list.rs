//! The pages of an MCP `tools/list`, from a server or a file, with whatever is wrong in them.

use std::collections::HashSet;
use std::mem::discriminant;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use crate::declaration::{Declaration, PARAMETER_KEYS};
use crate::{Flaw, FlawKind};

/// A list of tools, as far as it has been read.
#[derive(Debug, Default)]
pub(crate) struct ToolList {
    server: Option<String>,
    declarations: Vec<Declaration>,
    flaws: Vec<Flaw>,
    pub(crate) pages: usize,
    /// The cursor of the next page, if there is one worth reading.
    pub(crate) next: Option<Value>,
    entries: HashSet<u128>,
    cursors: HashSet<u128>,
    names: HashSet<String>,
    duplicates: HashSet<String>,
}

impl ToolList {
    #[cfg(feature = "mcp")]
    pub(crate) fn of_server(name: &str) -> Self {
        Self { server: Some(name.into()), ..Self::default() }
    }

    /// How many different entries the pages held.
    #[cfg(feature = "mcp")]
    pub(crate) fn entries(&self) -> usize {
        self.entries.len()
    }

    /// Adds the `result` of a reply.
    pub(crate) fn add_page(&mut self, page: &Value) -> Result<(), &'static str> {
        let entries = page["tools"].as_array().ok_or("its reply holds no array of tools")?;
        self.add(entries, &page["nextCursor"]);
        Ok(())
    }

    pub(crate) fn add(&mut self, entries: &[Value], cursor: &Value) {
        let known = self.entries.len();
        self.entries.extend(entries.iter().map(hash));
        let has_news = self.entries.len() > known;
        // The protocol lets a cursor be empty, so it is followed. Most servers mean the end by it.
        if !has_news && self.end_at_empty_cursor() {
            return;
        }

        self.pages += 1;
        if has_news {
            entries.iter().zip(1..).for_each(|(entry, place)| self.add_entry(entry, place));
        } else if !entries.is_empty() {
            self.note_once(FlawKind::RepeatedPage);
        }

        self.next = Some(cursor.clone()).filter(|cursor| !cursor.is_null() && *cursor != false);
        if !cursor.is_null() && !cursor.is_string() {
            self.note_once(FlawKind::MistypedCursor);
        }
        if self.next.is_some() && !self.cursors.insert(hash(cursor)) {
            self.note_once(FlawKind::RepeatedCursor);
            // A server that keeps the place itself may give one cursor for every page.
            self.next.take_if(|_| !has_news);
        }
    }

    /// Ends the list because its next page, if it has one, could not be had.
    pub(crate) fn fail(&mut self, reason: String) {
        if !self.end_at_empty_cursor() && self.next.take().is_some() {
            self.pages += 1;
            self.note(FlawKind::FailedPage { reason });
        }
    }

    /// Ends the list if the last page's cursor is empty, and tells whether it was.
    pub(crate) fn end_at_empty_cursor(&mut self) -> bool {
        let is_empty = self.next.take_if(|cursor| *cursor == "").is_some();
        if is_empty {
            self.note_once(FlawKind::EmptyCursor);
        }
        is_empty
    }

    pub(crate) fn note(&mut self, kind: FlawKind) {
        self.flaws.push(Flaw { server: self.server.clone(), page: self.pages, kind });
    }

    pub(crate) fn finish(self) -> (Vec<Declaration>, Vec<Flaw>) {
        (self.declarations, self.flaws)
    }

    fn note_once(&mut self, kind: FlawKind) {
        if self.flaws.iter().all(|flaw| discriminant(&flaw.kind) != discriminant(&kind)) {
            self.note(kind);
        }
    }

    fn add_entry(&mut self, entry: &Value, place: usize) {
        let (Some(name), Some(fields)) =
            (entry["name"].as_str().filter(|name| !name.is_empty()), entry.as_object())
        else {
            return self.note(FlawKind::NamelessTool { entry: place });
        };
        if !self.names.insert(name.into()) {
            if self.duplicates.insert(name.into()) {
                self.note(FlawKind::DuplicateTool { tool: name.into() });
            }
            return;
        }
        for (field, expected) in bad_fields(entry) {
            self.note(FlawKind::BadField { tool: name.into(), field: field.into(), expected });
        }
        // Many serializers write null for a field that is absent, and no host sends it on.
        let mut fields = fields.clone();
        fields.retain(|_, value| !value.is_null());
        self.declarations.extend(Declaration::read(&fields.into()));
    }
}

fn hash(value: &Value) -> u128 {
    xxh3_128(value.to_string().as_bytes())
}

/// The path of each field that breaks the protocol's schema, and what it should be.
fn bad_fields(tool: &Value) -> impl Iterator<Item = (&'static str, &'static str)> {
    type Type = (&'static str, fn(&Value) -> bool);
    const STRING: Type = ("a string", Value::is_string);
    const OBJECT: Type = ("an object", Value::is_object);
    const BOOLEAN: Type = ("true or false", Value::is_boolean);
    const OPTIONAL: [(&str, Type); 11] = [
        ("title", STRING),
        ("description", STRING),
        ("outputSchema", OBJECT),
        ("icons", ("an array", Value::is_array)),
        ("_meta", OBJECT),
        ("annotations", OBJECT),
        ("annotations.title", STRING),
        ("annotations.readOnlyHint", BOOLEAN),
        ("annotations.destructiveHint", BOOLEAN),
        ("annotations.idempotentHint", BOOLEAN),
        ("annotations.openWorldHint", BOOLEAN),
    ];

    let schema = match PARAMETER_KEYS.iter().find_map(|key| tool[key].as_object()) {
        None => Some(("inputSchema", OBJECT.0)),
        Some(schema) if schema.get("type").is_some_and(|kind| kind == "object") => None,
        Some(_) => Some(("inputSchema.type", "\"object\"")),
    };
    schema.into_iter().chain(OPTIONAL.into_iter().filter_map(move |(path, (expected, fits))| {
        let value = path.split('.').fold(tool, |value, key| &value[key]);
        (!value.is_null() && !fits(value)).then_some((path, expected))
    }))
}
