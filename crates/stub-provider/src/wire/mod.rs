//! Spelling a reply as server-sent events, one module for each API.

mod chat;
mod gemini;
mod messages;
mod responses;

use std::hash::{BuildHasher, RandomState};

use serde_json::Value;
use session_model::Millis;

use crate::reply::{Block, Step};
use crate::{Api, Reply, Request};

/// The next thing that a response stream does.
pub(crate) enum Frame {
    Event(String),
    Pause(Millis),
    Stall,
}

/// The response being written.
struct Message<'a> {
    /// Unique across providers, since log readers tell responses and calls apart by their ids.
    id: String,
    model: &'a str,
    reply: &'a Reply,
}

impl<'a> Message<'a> {
    fn new(request: &'a Request, reply: &'a Reply) -> Self {
        let id = format!("{:016x}", RandomState::new().hash_one(request.index));
        Self { id, model: request.model().unwrap_or("stub"), reply }
    }
}

/// One API's events. `index` is a block's place in the message.
trait Dialect {
    fn begin(&mut self) -> Vec<Value>;
    fn open(&mut self, index: usize, block: &Block) -> Vec<Value>;
    fn delta(&mut self, index: usize, block: &Block, part: &str) -> Option<Value>;
    fn close(&mut self, index: usize, block: &Block) -> Vec<Value>;
    fn end(&mut self) -> Vec<Value>;
}

/// The reply as one object, if the request is for that: Gemini CLI summarises without a stream.
pub(crate) fn unstreamed(request: &Request, reply: &Reply) -> Option<Value> {
    let is_wanted = request.path.ends_with(":generateContent");
    is_wanted.then(|| gemini::Gemini(Message::new(request, reply)).whole())
}

pub(crate) fn frames(request: &Request, reply: &Reply) -> Vec<Frame> {
    let message = Message::new(request, reply);
    match request.api {
        Api::Messages => spell(reply, messages::Messages(message)),
        Api::Responses => spell(reply, responses::Responses::new(message)),
        Api::Gemini => spell(reply, gemini::Gemini(message)),
        Api::ChatCompletions => {
            let mut frames = spell(reply, chat::Chat::new(message));
            frames.push(Frame::Event("data: [DONE]\n\n".into()));
            frames
        }
    }
}

fn spell(reply: &Reply, mut dialect: impl Dialect) -> Vec<Frame> {
    let mut frames: Vec<_> = dialect.begin().into_iter().map(event).collect();
    let mut index = 0;
    for step in &reply.steps {
        match step {
            Step::Pause(duration) => frames.push(Frame::Pause(*duration)),
            Step::Stall => frames.push(Frame::Stall),
            Step::Block(block, duration) => {
                let content = block.content();
                let (first, last) = content.split_at(content.ceil_char_boundary(content.len() / 2));
                frames.extend(dialect.open(index, block).into_iter().map(event));
                frames.extend(dialect.delta(index, block, first).map(event));
                frames.push(Frame::Pause(*duration));
                frames.extend(dialect.delta(index, block, last).map(event));
                frames.extend(dialect.close(index, block).into_iter().map(event));
                index += 1;
            }
        }
    }
    frames.extend(dialect.end().into_iter().map(event));
    frames
}

fn event(data: Value) -> Frame {
    Frame::Event(match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    })
}

impl Block {
    fn content(&self) -> &str {
        match self {
            Self::Thinking(text) | Self::Text(text) => text,
            Self::Call(call) => &call.input,
        }
    }
}
