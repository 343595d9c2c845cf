//! A real tokenizer, built in.

use std::collections::HashSet;

use session_model::Tokens;

/// Counts `text` in OpenAI's o200k encoding; `None` for text that its pattern cannot split.
///
/// The first call loads the vocabulary, which takes a moment. To hide that, make one on another
/// thread while a host starts.
pub fn o200k(text: &str) -> Option<Tokens> {
    let (tokens, _) = tiktoken_rs::o200k_base_singleton().encode(text, &HashSet::new()).ok()?;
    Some(Tokens(tokens.len() as u64))
}
