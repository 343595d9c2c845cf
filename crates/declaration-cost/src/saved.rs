//! Reading a request or a list of tools as people save one.

use std::io::Read;

use serde_json::{Deserializer, Value};
use session_model::{Fold, NotASession, Roles, read_events};

use crate::declaration::Declaration;
use crate::instructions::Given;
use crate::recorded::LastRecorded;
use crate::tool_list::ToolList;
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
            return request::read(body, &Given::new());
        }

        if messages.iter().any(is_mcp_page) {
            return Ok(Self::from_replies(&messages));
        }

        let lists: Vec<_> = messages.iter().map(result).filter_map(tools_on).collect();
        if lists.is_empty() {
            let error = messages.iter().find_map(error_in);
            return Err(error.map_or(Error::UnknownShape, |text| Error::ErrorReply(text.into())));
        }
        let declarations = Declaration::read_all(lists.into_iter().flatten())?;
        Ok(Self::new(Source::new(Origin::ToolList), Vec::new(), declarations))
    }

    fn from_replies(messages: &[Value]) -> Self {
        let (mut list, mut failure) = (ToolList::default(), None);
        for message in messages {
            failure = match result(message) {
                Value::Array(tools) => {
                    list.add(tools, &Value::Null);
                    None
                }
                page if page.get("tools").is_some() => list.add_page(page).err(),
                _ => error_in(message).or(failure),
            };
        }
        match failure {
            Some(reason) => list.fail(reason.into()),
            None => _ = list.end_at_empty_cursor(),
        }
        let has_more_pages = list.next.is_some();
        let (declarations, flaws) = list.finish();
        let mut inventory = Self::new(Source::new(Origin::ToolList), Vec::new(), declarations);
        inventory.caveats.extend(has_more_pages.then_some(Caveat::MorePages));
        Self { flaws, ..inventory }
    }
}

fn result(message: &Value) -> &Value {
    message.get("result").unwrap_or(message)
}

fn error_in(message: &Value) -> Option<&str> {
    message["error"]["message"].as_str()
}

/// Whether `message` holds tools in MCP's shape, and not in a provider's.
fn is_mcp_page(message: &Value) -> bool {
    let page = result(message);
    let is_reply = message.get("jsonrpc").is_some() || page.get("nextCursor").is_some();
    let tools = page.get("tools").unwrap_or(page).as_array();
    tools.is_some_and(|tools| {
        is_reply && page.is_object() || tools.iter().any(|tool| tool.get("inputSchema").is_some())
    })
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
