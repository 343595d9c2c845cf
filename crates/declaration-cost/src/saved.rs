//! Reading a request or a list of tools as people save one.

use std::io::Read;

use serde_json::{Deserializer, Value};
use session_model::{Fold, NotASession, Roles, read_events};

use crate::declaration::Declaration;
use crate::recorded::LastRecorded;
use crate::{Caveat, Error, Inventory, Origin, Source, input, request};

impl Inventory {
    /// Reads a saved request to Anthropic Messages, OpenAI Chat Completions or OpenAI Responses, a
    /// JSON array of tools, an MCP `tools/list` reply, or the last tools that a session log records.
    /// A reply may come in several pages, among a server's other messages, or as the server-sent
    /// events that `curl` saves.
    ///
    /// # Errors
    /// When the input is none of these; the message lists the shapes.
    pub fn read(mut input: impl Read) -> Result<Self, Error> {
        let head = input::head(&mut input)?;
        let mut last = LastRecorded::default();
        match read_events(head.chain(input), &Roles::new(), |event| last.observe(event)) {
            Ok(_) => last.finish().ok_or(Error::NothingRecorded),
            Err(NotASession::CodexStream { .. }) => Err(Error::NothingRecorded),
            Err(_) => Self::parse(&input::text(&head)?),
        }
    }

    fn parse(text: &str) -> Result<Self, Error> {
        let messages: Vec<Value> = Deserializer::from_str(&without_event_framing(text))
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(Error::NotJson)?;
        if let [body] = &messages[..]
            && request::is_request(body)
        {
            return request::read(body);
        }

        let pages = messages.iter().map(|message| message.get("result").unwrap_or(message));
        let pages: Vec<_> = pages.filter_map(|page| Some((page, tools_on(page)?))).collect();
        let Some((last, _)) = pages.last() else {
            let error = messages.iter().find_map(|message| message["error"]["message"].as_str());
            return Err(error.map_or(Error::UnknownShape, |text| Error::ErrorReply(text.into())));
        };
        let declarations = Declaration::read_all(pages.iter().flat_map(|(_, tools)| *tools))?;
        let mut inventory = Self::new(Source::new(Origin::ToolList), Vec::new(), declarations);
        if last["nextCursor"].is_string() {
            inventory.caveats.push(Caveat::MorePages);
        }
        Ok(inventory)
    }
}

/// The tools of a reply or of a bare array. Much other JSON has a `tools` key or a `name`, so at
/// least one entry must have parameters.
fn tools_on(page: &Value) -> Option<&Vec<Value>> {
    let tools = page.get("tools").unwrap_or(page).as_array()?;
    let has_parameters = |tool: &Value| {
        Declaration::read_all([tool])
            .is_ok_and(|read| read.iter().any(|tool| tool.body.get("parameters").is_some()))
    };
    let is_empty_reply = tools.is_empty() && page.is_object() && page.get("type").is_none();
    (is_empty_reply || tools.iter().any(has_parameters)).then_some(tools)
}

/// Blanks what is not data, so that an error keeps its line number.
fn without_event_framing(text: &str) -> String {
    if !["event:", "data:", "id:", "retry:"]
        .iter()
        .any(|field| text.trim_start().starts_with(field))
    {
        return text.into();
    }
    text.lines().flat_map(|line| [line.strip_prefix("data:").unwrap_or_default(), "\n"]).collect()
}
