//! How reports name a session, its project and its time.

use jiff::tz::TimeZone;
use session_model::Timestamp;

use crate::text::shorten_name;

/// Enough of an id to find it by. A version 7 UUID and a `ses_` id begin with the time, so their end
/// is kept.
pub(crate) fn short_id(id: &str) -> &str {
    const KEPT: usize = 8;
    match id.as_bytes() {
        whole if whole.len() <= 2 * KEPT => id,
        timed if timed[14] == b'7' || timed.starts_with(b"ses_") => {
            &id[id.ceil_char_boundary(id.len() - KEPT)..]
        }
        _ => &id[..id.floor_char_boundary(KEPT)],
    }
}

/// The last folder of `path`. A page is made to be passed on, and those above it often name a person.
pub(crate) fn project_name(path: &str) -> String {
    const WIDTH: usize = 20;
    shorten_name(path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path), WIDTH)
}

pub(crate) fn minute(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at.into()).strftime("%F %R").to_string()
}
