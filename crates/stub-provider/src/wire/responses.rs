//! OpenAI Responses.

use serde_json::{Value, json};

use super::{Dialect, Message};
use crate::reply::Block;

pub(super) struct Responses<'a> {
    message: Message<'a>,
    output: Vec<Value>,
    events_sent: usize,
}

impl<'a> Responses<'a> {
    pub(super) fn new(message: Message<'a>) -> Self {
        Self { message, output: Vec::new(), events_sent: 0 }
    }

    fn event(&mut self, name: &str, mut fields: Value) -> Value {
        fields["type"] = format!("response.{name}").into();
        fields["sequence_number"] = self.events_sent.into();
        self.events_sent += 1;
        fields
    }

    /// An event about the content of the item at `index`.
    fn content_event(
        &mut self,
        name: &str,
        index: usize,
        block: &Block,
        mut fields: Value,
    ) -> Value {
        fields["item_id"] = self.item_id(index, block).into();
        fields["output_index"] = index.into();
        match block {
            Block::Thinking(_) => fields["summary_index"] = 0.into(),
            Block::Text(_) => fields["content_index"] = 0.into(),
            Block::Call(_) => {}
        }
        self.event(name, fields)
    }

    fn response(&self, status: &str, usage: Value) -> Value {
        json!({"response": {
            "id": format!("resp_{}", self.message.id),
            "object": "response",
            "status": status,
            "model": self.message.model,
            "output": self.output,
            "usage": usage,
        }})
    }

    fn item_id(&self, index: usize, block: &Block) -> String {
        let prefix = match block {
            Block::Thinking(_) => "rs",
            Block::Text(_) => "msg",
            Block::Call(call) if call.freeform => "ctc",
            Block::Call(_) => "fc",
        };
        format!("{prefix}_{}_{index}", self.message.id)
    }

    /// The item when it is done, or with no `content` when it begins.
    fn item(&self, index: usize, block: &Block, content: Option<&str>) -> Value {
        let parts: Vec<_> = content.and_then(|text| part(block, text)).into_iter().collect();
        let mut item = match block {
            Block::Thinking(_) => json!({"type": "reasoning", "summary": parts}),
            Block::Text(_) => json!({"type": "message", "role": "assistant", "content": parts}),
            Block::Call(call) => {
                let kind = if call.freeform { "custom_tool_call" } else { "function_call" };
                let call_id = format!("call_{}_{index}", self.message.id);
                let mut item = json!({"type": kind, "call_id": call_id, "name": call.name});
                item[names(block).field] = content.unwrap_or_default().into();
                if let Some(namespace) = &call.namespace {
                    item["namespace"] = namespace.as_str().into();
                }
                item
            }
        };
        item["id"] = self.item_id(index, block).into();
        item["status"] = if content.is_some() { "completed" } else { "in_progress" }.into();
        item
    }
}

/// What the events and the field that carry a block's content are called.
struct Names {
    part: Option<&'static str>,
    content: &'static str,
    field: &'static str,
}

fn names(block: &Block) -> Names {
    let (part, content, field) = match block {
        Block::Thinking(_) => (Some("reasoning_summary_part"), "reasoning_summary_text", "text"),
        Block::Text(_) => (Some("content_part"), "output_text", "text"),
        Block::Call(call) if call.freeform => (None, "custom_tool_call_input", "input"),
        Block::Call(_) => (None, "function_call_arguments", "arguments"),
    };
    Names { part, content, field }
}

fn part(block: &Block, text: &str) -> Option<Value> {
    match block {
        Block::Thinking(_) => Some(json!({"type": "summary_text", "text": text})),
        Block::Text(_) => Some(json!({"type": "output_text", "text": text, "annotations": []})),
        Block::Call(_) => None,
    }
}

impl Dialect for Responses<'_> {
    fn begin(&mut self) -> Vec<Value> {
        vec![self.event("created", self.response("in_progress", Value::Null))]
    }

    fn open(&mut self, index: usize, block: &Block) -> Vec<Value> {
        let item = json!({"output_index": index, "item": self.item(index, block, None)});
        let mut events = vec![self.event("output_item.added", item)];
        if let Some(name) = names(block).part {
            let empty = json!({"part": part(block, "")});
            events.push(self.content_event(&format!("{name}.added"), index, block, empty));
        }
        events
    }

    fn delta(&mut self, index: usize, block: &Block, part: &str) -> Option<Value> {
        let name = format!("{}.delta", names(block).content);
        Some(self.content_event(&name, index, block, json!({"delta": part})))
    }

    fn close(&mut self, index: usize, block: &Block) -> Vec<Value> {
        let (names, content) = (names(block), block.content());
        let whole = json!({names.field: content});
        let mut events =
            vec![self.content_event(&format!("{}.done", names.content), index, block, whole)];
        if let Some(name) = names.part {
            let whole = json!({"part": part(block, content)});
            events.push(self.content_event(&format!("{name}.done"), index, block, whole));
        }
        let item = self.item(index, block, Some(content));
        events.push(self.event("output_item.done", json!({"output_index": index, "item": item})));
        self.output.push(item);
        events
    }

    fn end(&mut self) -> Vec<Value> {
        let usage = self.message.reply.usage;
        let usage = json!({
            "input_tokens": usage.total_input(),
            "input_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.total_input() + usage.output,
        });
        if self.message.reply.is_cut_off {
            let mut cut = self.response("incomplete", usage);
            cut["response"]["incomplete_details"] = json!({"reason": "max_output_tokens"});
            return vec![self.event("incomplete", cut)];
        }
        vec![self.event("completed", self.response("completed", usage))]
    }
}
