//! Reads coding agents' session logs into one event model, in parallel.

mod host;
mod units;

pub use host::Host;
pub use units::{Bytes, Millis, Timestamp, Tokens, Usage};
