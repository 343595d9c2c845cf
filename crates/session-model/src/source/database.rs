//! An SQLite database as a source: a log for each session, and a record for each row of a query.
//!
//! Its host may be writing to it. With a journal beside the file, SQLite's read-only mode gives a
//! consistent view, and under write-ahead logging it holds no writer up. With none, nobody has the
//! database open. It is then read as immutable, since any other mode would leave a journal behind
//! and fail in a read-only folder. Each session is read through a connection of its own, so a host
//! that starts meanwhile is noticed.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use compact_str::CompactString;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::text::read_line;
use super::{Buffers, Source};
use crate::input::MAX_RECORD;
use crate::readers::Dispatch;
use crate::{Bytes, Host, LineFault, NotASession};

/// How every SQLite file begins.
pub(super) const SIGNATURE: &[u8; 16] = b"SQLite format 3\0";

/// Under write-ahead logging a reader waits only while another program recovers or closes.
const PATIENCE: Duration = Duration::from_secs(5);

/// How a host keeps its logs in a database.
#[derive(Debug)]
pub(crate) struct Tables {
    /// Whether a file of this name in a folder is such a database.
    pub(crate) is_name: fn(&str) -> bool,
    /// Gives the key of each log. It fails to compile on any other program's database.
    pub(crate) logs: &'static str,
    /// Each gives records of the log `?1`, in order: a row's id, and JSON text.
    pub(crate) records: &'static [&'static str],
}

/// One log among those of a database.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    tables: &'static Tables,
    pub(crate) id: CompactString,
}

impl Tables {
    fn all() -> impl Iterator<Item = &'static Self> {
        Host::ALL.into_iter().filter_map(|host| host.format().tables)
    }
}

/// Whether a file with this name, found in a folder, is some host's database.
pub(crate) fn is_database_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| Tables::all().any(|tables| (tables.is_name)(name)))
}

/// Whether `path` is an SQLite file. To close any handle on a file gives up the whole process's
/// locks on it, so this must not run beside a reader of the same file.
pub(crate) fn is_database(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SIGNATURE
}

/// The logs in the database at `path`. There is at least one.
pub(crate) fn logs_in(path: &Path) -> Result<Vec<Key>, NotASession> {
    let unreadable = |error: rusqlite::Error| NotASession::Unreadable(error.to_string());
    let Opened { connection, .. } = open(path).map_err(unreadable)?;
    // This reads the schema, so that what fails below is no damage.
    connection.prepare("SELECT 1 FROM sqlite_schema").map_err(unreadable)?;
    let (tables, mut query) = Tables::all()
        .find_map(|tables| Some((tables, connection.prepare(tables.logs).ok()?)))
        .ok_or(NotASession::Foreign)?;
    let keys = query.query_map([], |row| Ok(Key { tables, id: row.get::<_, String>(0)?.into() }));
    let keys: Vec<_> = keys.and_then(Iterator::collect).map_err(unreadable)?;
    if keys.is_empty() { Err(NotASession::Empty) } else { Ok(keys) }
}

struct Opened {
    connection: Connection,
    /// If it is read with no locks: when the file had last changed.
    unlocked_since: Option<SystemTime>,
}

fn open(path: &Path) -> rusqlite::Result<Opened> {
    let path = fs::canonicalize(path).map_err(|_| rusqlite::Error::InvalidPath(path.into()))?;
    let has_journal = journals(&path).iter().any(|journal| journal.exists());
    let unlocked_since = last_change(&path).filter(|_| !has_journal);
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let connection = Connection::open_with_flags(
        format!("file:{name}?immutable={}", u8::from(unlocked_since.is_some())),
        OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_timeout(PATIENCE)?;
    // A view in place of a table could run any query, for any length of time.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    Ok(Opened { connection, unlocked_since })
}

/// Where a database's journals would be. They lie beside its `real` path, and not beside a link.
fn journals(real: &Path) -> [PathBuf; 2] {
    ["-wal", "-journal"].map(|ending| {
        let mut journal = real.as_os_str().to_owned();
        journal.push(ending);
        journal.into()
    })
}

/// Whether all of the database at `path` is in that one file. Rows in a journal come into view when
/// they are committed, which need not change any file's size or times.
pub(crate) fn is_at_rest(path: &Path) -> bool {
    let is_in_use = |journal: &PathBuf| journal.metadata().is_ok_and(|file| file.len() > 0);
    fs::canonicalize(path).is_ok_and(|real| !journals(&real).iter().any(is_in_use))
}

fn last_change(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

/// Records that are located by their rows' ids.
pub(crate) struct Rows<'a> {
    pub(crate) path: &'a Path,
    pub(crate) logs: &'a [Key],
    pub(crate) buffers: &'a mut Buffers,
}

impl Source for Rows<'_> {
    fn feed(mut self, dispatch: &mut Dispatch<'_>) -> Bytes {
        let mut size = Bytes::ZERO;
        for log in self.logs {
            if let Err(error) = self.feed_log(log, dispatch, &mut size) {
                dispatch.skip(LineFault::Unreadable(error.to_string()));
            }
        }
        size
    }
}

impl Rows<'_> {
    fn feed_log(
        &mut self,
        log: &Key,
        dispatch: &mut Dispatch<'_>,
        size: &mut Bytes,
    ) -> rusqlite::Result<()> {
        let Opened { connection, unlocked_since } = open(self.path)?;
        for query in log.tables.records {
            let mut query = connection.prepare(query)?;
            let mut rows = query.query([log.id.as_str()])?;
            while let Some(row) = rows.next()? {
                dispatch.move_to(row.get(0).unwrap_or(u32::MAX));
                let text = row.get_ref(1)?.as_bytes().unwrap_or_default();
                *size += Bytes(text.len() as u64);
                let read = match text.len() {
                    ..=MAX_RECORD => read_line(text, &mut self.buffers.parser, dispatch),
                    _ => Err(LineFault::TooLong),
                };
                if let Err(fault) = read {
                    dispatch.skip(fault);
                }
            }
        }
        if unlocked_since.is_some_and(|then| last_change(self.path) != Some(then)) {
            dispatch
                .skip(LineFault::Unreadable("the database changed meanwhile; run again".into()));
        }
        Ok(())
    }
}
