//! Where a log's records come from.
//!
//! A source gives each record a location, which events carry as [`Origin::line`](crate::Origin),
//! and hands it to a [`Dispatch`]. No reader, and nothing above one, knows how records are stored.

mod database;
mod text;

pub(crate) use database::{Key, Rows, Tables, is_at_rest, is_database, is_database_name, logs_in};
pub(crate) use text::{Buffers, Text};

use crate::Bytes;
use crate::readers::Dispatch;

/// The records of one log, in order.
pub(crate) trait Source {
    /// Hands over records for as long as `dispatch` wants more, and says how much text they held.
    fn feed(self, dispatch: &mut Dispatch<'_>) -> Bytes;
}
