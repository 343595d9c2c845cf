//! From bytes on disk to parsed records.

mod abridge;
mod body;
mod extent;
mod lines;
mod open;
mod outline;
mod parser;
mod repair;

pub(crate) use abridge::{Marker, Unread, Unused};
pub(crate) use body::{Body, BodyPlace, FindBody, lift};
pub(crate) use extent::{closing_quote, inside, is_escaped};
pub(crate) use lines::Lines;
pub(crate) use open::{decode, open};
pub(crate) use outline::outlines;
pub(crate) use parser::Parser;
pub(crate) use repair::salvage;

/// The longest line, or whole-file JSON document, that is read. The longest seen is under 2 MiB.
pub(crate) const MAX_RECORD_MIB: usize = 128;
pub(crate) const MAX_RECORD: usize = MAX_RECORD_MIB << 20;

/// The deepest nesting of arrays and objects that is read.
pub(crate) const MAX_DEPTH: usize = 512;
