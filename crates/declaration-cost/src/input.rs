//! Files as text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;

/// Twice the largest request that Anthropic's API accepts.
pub(crate) const LARGEST_MIB: u64 = 64;

/// The start of `input`: all of it, or just more than the limit.
pub(crate) fn head(input: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    input.take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Decodes what [`head`] gave, by its byte order mark if it has one.
pub(crate) fn text(head: &[u8]) -> Result<String, Error> {
    if head.len() as u64 > LARGEST_MIB << 20 {
        return Err(Error::TooLarge);
    }
    Ok(std::io::read_to_string(DecodeReaderBytesBuilder::new().build(head))?)
}
