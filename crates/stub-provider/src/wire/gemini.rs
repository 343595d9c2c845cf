//! Gemini's `streamGenerateContent` and `generateContent`.

use serde_json::{Value, json};

use super::{Dialect, Message};
use crate::reply::{Block, Step};

pub(super) struct Gemini<'a>(pub(super) Message<'a>);

impl Gemini<'_> {
    /// The response as one object, for a request that wants no stream.
    pub(super) fn whole(&self) -> Value {
        let blocks = self.0.reply.steps.iter().filter_map(|step| match step {
            Step::Block(block, _) => Some(part(block, block.content())),
            Step::Pause(_) | Step::Stall => None,
        });
        self.last_chunk(blocks.collect())
    }

    fn chunk(&self, parts: Vec<Value>) -> Value {
        json!({
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}}],
            "modelVersion": self.0.model,
            "responseId": self.0.id,
        })
    }

    fn last_chunk(&self, parts: Vec<Value>) -> Value {
        let (mut chunk, usage) = (self.chunk(parts), self.0.reply.usage);
        chunk["candidates"][0]["finishReason"] =
            if self.0.reply.is_cut_off { "MAX_TOKENS" } else { "STOP" }.into();
        chunk["usageMetadata"] = json!({
            "promptTokenCount": usage.total_input(),
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.total_input() + usage.output,
        });
        chunk
    }
}

fn part(block: &Block, content: &str) -> Value {
    match block {
        Block::Thinking(_) => json!({"text": content, "thought": true}),
        Block::Text(_) => json!({"text": content}),
        Block::Call(call) => {
            let args = serde_json::from_str(content).unwrap_or_else(|_| Value::from(content));
            json!({"functionCall": {"name": call.name, "args": args}})
        }
    }
}

impl Dialect for Gemini<'_> {
    fn begin(&mut self) -> Vec<Value> {
        Vec::new()
    }

    fn open(&mut self, _: usize, _: &Block) -> Vec<Value> {
        Vec::new()
    }

    /// A call is sent whole, when it ends.
    fn delta(&mut self, _: usize, block: &Block, text: &str) -> Option<Value> {
        (!matches!(block, Block::Call(_))).then(|| self.chunk(vec![part(block, text)]))
    }

    fn close(&mut self, _: usize, block: &Block) -> Vec<Value> {
        let Block::Call(call) = block else { return Vec::new() };
        vec![self.chunk(vec![part(block, &call.input)])]
    }

    fn end(&mut self) -> Vec<Value> {
        vec![self.last_chunk(vec![json!({"text": ""})])]
    }
}
