//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::{Dialect, Message};
use crate::reply::Block;

pub(super) struct Chat<'a> {
    message: Message<'a>,
    /// Calls are numbered among themselves, not among all blocks.
    calls_closed: usize,
}

impl<'a> Chat<'a> {
    pub(super) fn new(message: Message<'a>) -> Self {
        Self { message, calls_closed: 0 }
    }

    fn chunk(&self, choices: Value, usage: Value) -> Value {
        json!({
            "id": format!("chatcmpl-{}", self.message.id),
            "object": "chat.completion.chunk",
            "created": 0,
            "model": self.message.model,
            "choices": choices,
            "usage": usage,
        })
    }

    fn choice(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        self.chunk(json!([choice]), Value::Null)
    }
}

impl Dialect for Chat<'_> {
    fn begin(&mut self) -> Vec<Value> {
        vec![self.choice(json!({"role": "assistant"}), None)]
    }

    fn open(&mut self, index: usize, block: &Block) -> Vec<Value> {
        let Block::Call(call) = block else { return Vec::new() };
        let call = json!({
            "index": self.calls_closed,
            "id": format!("call_{}_{index}", self.message.id),
            "type": "function",
            "function": {"name": call.name, "arguments": ""},
        });
        vec![self.choice(json!({"tool_calls": [call]}), None)]
    }

    fn delta(&mut self, _: usize, block: &Block, part: &str) -> Option<Value> {
        let delta = match block {
            Block::Thinking(_) => json!({"reasoning_content": part}),
            Block::Text(_) => json!({"content": part}),
            Block::Call(_) => {
                json!({"tool_calls": [{"index": self.calls_closed, "function": {"arguments": part}}]})
            }
        };
        Some(self.choice(delta, None))
    }

    fn close(&mut self, _: usize, block: &Block) -> Vec<Value> {
        self.calls_closed += usize::from(matches!(block, Block::Call(_)));
        Vec::new()
    }

    fn end(&mut self) -> Vec<Value> {
        let reason = if self.calls_closed > 0 { "tool_calls" } else { "stop" };
        let reason = if self.message.reply.is_cut_off { "length" } else { reason };
        let usage = self.message.reply.usage;
        let usage = json!({
            "prompt_tokens": usage.total_input(),
            "completion_tokens": usage.output,
            "total_tokens": usage.total_input() + usage.output,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
        });
        vec![self.choice(json!({}), Some(reason)), self.chunk(json!([]), usage)]
    }
}
