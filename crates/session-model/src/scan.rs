//! Reading one log: a source's records to a reader, its events to a callback.

use std::io::Read;
use std::path::Path;

use crate::discover::STDIN;
use crate::readers::{Dispatch, ReadOptions, Sink};
use crate::shell::Programs;
use crate::source::{self, Buffers, Key, Rows, Source, Text};
use crate::{Bytes, Event, LogFile, NotASession, Roles, input};

/// Passes each event of the log at `path` to `observe`. All of a database is one log here.
pub fn read_file(
    path: impl AsRef<Path>,
    roles: &Roles,
    mut observe: impl FnMut(&Event<'_>),
) -> Result<LogFile, NotASession> {
    let options = ReadOptions { roles, programs: &Programs::default(), needs_content: true };
    let (path, mut scanner) = (path.as_ref(), Scanner::new());
    if source::is_database(path) {
        return scanner.scan_rows(path, &source::logs_in(path)?, options, &mut observe);
    }
    scanner.scan_path(path, options, &|_| {}, &mut observe)
}

/// Passes each event of the log in `input` to `observe`.
pub fn read_events(
    input: impl Read,
    roles: &Roles,
    mut observe: impl FnMut(&Event<'_>),
) -> Result<LogFile, NotASession> {
    let options = ReadOptions { roles, programs: &Programs::default(), needs_content: true };
    scan(Text { input, buffers: &mut Buffers::default() }, None, options, &mut observe)
}

/// Opens one path after another as a source, on one thread.
pub(crate) struct Scanner(Buffers);

impl Scanner {
    pub(crate) fn new() -> Self {
        Self(Buffers::default())
    }

    pub(crate) fn scan_path(
        &mut self,
        path: &Path,
        options: ReadOptions<'_>,
        progress: &dyn Fn(Bytes),
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> Result<LogFile, NotASession> {
        let input = input::open(path, progress)
            .map_err(|error| NotASession::Unreadable(error.to_string()))?;
        let on_disk = (path != Path::new(STDIN)).then_some(path);
        let log = scan(Text { input, buffers: &mut self.0 }, on_disk, options, observe)?;
        Ok(LogFile { path: path.into(), ..log })
    }

    /// Reads some `logs` of the database at `path` as one.
    pub(crate) fn scan_rows(
        &mut self,
        path: &Path,
        logs: &[Key],
        options: ReadOptions<'_>,
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> Result<LogFile, NotASession> {
        let log = scan(Rows { path, logs, buffers: &mut self.0 }, Some(path), options, observe)?;
        Ok(LogFile { path: path.into(), ..log })
    }
}

fn scan(
    source: impl Source,
    path: Option<&Path>,
    options: ReadOptions<'_>,
    observe: &mut dyn FnMut(&Event<'_>),
) -> Result<LogFile, NotASession> {
    let mut dispatch = Dispatch::new(Sink::new(options, observe), path);
    let size = source.feed(&mut dispatch);
    Ok(LogFile { size, ..dispatch.finish()? })
}
