//! What the provider answered.

use session_model::{Tokens, Usage};

use crate::{Api, Reply, Request, ToolCall};

/// A request and its reply: the truth to hold a host's logs to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Served {
    /// What was asked.
    pub request: Request,
    /// The tokens that the reply reports. An error has none.
    pub usage: Option<Usage>,
    /// The calls that it makes.
    pub calls: Vec<ToolCall>,
}

impl Served {
    pub(crate) fn new(request: Request, reply: &Reply) -> Self {
        if reply.failure.is_some() {
            return Self { request, usage: None, calls: Vec::new() };
        }
        let mut usage = reply.usage;
        // This API counts what is written to the cache as plain input.
        if request.api == Api::Gemini {
            usage.input += std::mem::replace(&mut usage.cache_write, Tokens::ZERO);
        }
        Self { request, usage: Some(usage), calls: reply.calls().cloned().collect() }
    }
}
