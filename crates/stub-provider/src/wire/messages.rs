//! Anthropic Messages.

use serde_json::{Value, json};
use session_model::Tokens;

use super::{Dialect, Message};
use crate::reply::Block;

pub(super) struct Messages<'a>(pub(super) Message<'a>);

impl Messages<'_> {
    fn usage(&self, output: Tokens) -> Value {
        let usage = self.0.reply.usage;
        json!({
            "input_tokens": usage.input,
            "cache_creation_input_tokens": usage.cache_write,
            "cache_read_input_tokens": usage.cache_read,
            "output_tokens": output,
        })
    }
}

impl Dialect for Messages<'_> {
    fn begin(&mut self) -> Vec<Value> {
        let message = json!({
            "id": format!("msg_{}", self.0.id),
            "type": "message",
            "role": "assistant",
            "model": self.0.model,
            "content": [],
            "stop_reason": null,
            "stop_sequence": null,
            "usage": self.usage(self.0.reply.usage.output.min(Tokens(1))),
        });
        vec![json!({"type": "message_start", "message": message})]
    }

    fn open(&mut self, index: usize, block: &Block) -> Vec<Value> {
        let empty = match block {
            Block::Thinking(_) => json!({"type": "thinking", "thinking": "", "signature": ""}),
            Block::Text(_) => json!({"type": "text", "text": ""}),
            Block::Call(call) => {
                let id = format!("toolu_{}_{index}", self.0.id);
                json!({"type": "tool_use", "id": id, "name": call.name, "input": {}})
            }
        };
        vec![json!({"type": "content_block_start", "index": index, "content_block": empty})]
    }

    fn delta(&mut self, index: usize, block: &Block, part: &str) -> Option<Value> {
        let delta = match block {
            Block::Thinking(_) => json!({"type": "thinking_delta", "thinking": part}),
            Block::Text(_) => json!({"type": "text_delta", "text": part}),
            Block::Call(_) => json!({"type": "input_json_delta", "partial_json": part}),
        };
        Some(json!({"type": "content_block_delta", "index": index, "delta": delta}))
    }

    fn close(&mut self, index: usize, block: &Block) -> Vec<Value> {
        let stop = json!({"type": "content_block_stop", "index": index});
        let Block::Thinking(_) = block else { return vec![stop] };
        let signature = json!({"type": "signature_delta", "signature": "c3R1Yg=="});
        vec![json!({"type": "content_block_delta", "index": index, "delta": signature}), stop]
    }

    fn end(&mut self) -> Vec<Value> {
        let reason = if self.0.reply.calls().next().is_some() { "tool_use" } else { "end_turn" };
        let reason = if self.0.reply.is_cut_off { "max_tokens" } else { reason };
        let delta = json!({"stop_reason": reason, "stop_sequence": null});
        let usage = self.usage(self.0.reply.usage.output);
        vec![
            json!({"type": "message_delta", "delta": delta, "usage": usage}),
            json!({"type": "message_stop"}),
        ]
    }
}
