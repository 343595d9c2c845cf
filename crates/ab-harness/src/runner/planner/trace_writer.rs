//! Recording what a host says and logs, with secrets taken out on the way.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use agent_host::process::{Line, Pipe};
use serde::de::IgnoredAny;

use crate::runner::error::{Attempting, Result};
use crate::runner::files;
use crate::runner::prepared::Keys;
use crate::stored::Layout;

/// A host or an extension in a loop must not fill the disk.
const LARGEST_SIDE_OUTPUT: usize = 16 << 20;

/// Writes one attempt's trace. Nothing is buffered, so a crash loses nothing that has arrived.
pub(super) struct TraceWriter<'a> {
    keys: &'a Keys,
    stream: Log,
    side_output: Log,
    side_bytes: usize,
    recent_deltas: Vec<u8>,
    sessions: Option<SessionCopies>,
    has_grown: bool,
}

/// A file that is made when there is first something to put in it.
struct Log {
    path: PathBuf,
    file: Option<File>,
}

impl<'a> TraceWriter<'a> {
    /// `sessions` is the host's folder of session files, if they are kept. A stream that is not
    /// `readable` as a log is kept under a name that readers pass over.
    pub(super) fn new(
        layout: &Layout,
        id: &str,
        keys: &'a Keys,
        sessions: Option<&Path>,
        readable: bool,
    ) -> Self {
        let stream = match readable {
            true => layout.trace(id).join("stream.jsonl"),
            false => layout.run(id).join("stream.txt"),
        };
        Self {
            keys,
            stream: Log { path: stream, file: None },
            side_output: Log { path: layout.run(id).join("stderr.txt"), file: None },
            side_bytes: 0,
            recent_deltas: Vec::new(),
            sessions: sessions.map(|from| SessionCopies::new(from, layout, id)),
            has_grown: false,
        }
    }

    /// Stores a line: an event with its arrival time as the first member, anything else apart.
    pub(super) fn line(&mut self, line: &Line) -> Result<()> {
        let redactor = self.keys.redactor();
        let text = line.text.trim();
        let is_event = line.pipe == Pipe::Stdout
            && text.starts_with("{\"")
            && serde_json::from_str::<IgnoredAny>(text).is_ok();
        if is_event {
            self.has_grown = true;
            let members = redactor.stream_line(&text[1..], &mut self.recent_deltas);
            return self
                .stream
                .append(&format!("{{\"arrived_ms\":{},{members}\n", line.arrived.unix_millis()));
        }
        self.side_bytes += line.text.len() + 1;
        if self.side_bytes > LARGEST_SIDE_OUTPUT {
            return Ok(());
        }
        self.side_output.append(&(redactor.text(&line.text) + "\n"))
    }

    /// Copies the session files that changed. Returns whether the trace grew since the last call.
    pub(super) fn catch_up(&mut self) -> Result<bool> {
        let copied = self.sessions.as_mut().map(|copies| copies.update(self.keys)).transpose()?;
        Ok(std::mem::take(&mut self.has_grown) || copied == Some(true))
    }

    /// Makes the trace as durable as the record that will point to it.
    pub(super) fn finish(mut self) -> Result<()> {
        self.catch_up()?;
        let copies = self.sessions.iter().flat_map(|m| m.sizes.keys().map(|name| m.to.join(name)));
        let mut paths = copies.chain(self.stream.file.is_some().then_some(self.stream.path));
        paths.try_for_each(|path| {
            File::open(&path).and_then(|f| f.sync_data()).trying_to("write", &path)
        })
    }
}

impl Log {
    fn append(&mut self, text: &str) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(File::create(&self.path).trying_to("write", &self.path)?),
        };
        file.write_all(text.as_bytes()).trying_to("write", &self.path)
    }
}

/// Keeps redacted copies of a host's session files in a trace.
pub(super) struct SessionCopies {
    from: PathBuf,
    to: PathBuf,
    /// The size of each file when it was last copied.
    sizes: HashMap<PathBuf, u64>,
}

impl SessionCopies {
    pub(super) fn new(from: &Path, layout: &Layout, id: &str) -> Self {
        Self { from: from.to_owned(), to: layout.trace(id).join("sessions"), sizes: HashMap::new() }
    }

    /// Returns whether anything was copied. A file that the host is busy moving waits for next time.
    pub(super) fn update(&mut self, keys: &Keys) -> Result<bool> {
        let mut copied = false;
        for (name, entry) in files::walk(&self.from, |_| true).unwrap_or_default() {
            let is_log =
                [".jsonl", ".meta.json"].iter().any(|end| name.to_string_lossy().ends_with(end));
            let size = entry
                .metadata()
                .ok()
                .filter(|file| file.is_file() && is_log)
                .map(|file| file.len());
            if let Some(size) = size.filter(|size| self.sizes.get(&name) != Some(size))
                && let Ok(bytes) = fs::read(entry.path())
            {
                let text = String::from_utf8_lossy(&bytes);
                // A line still being written may end in half of a secret.
                let whole =
                    text.rfind('\n').filter(|_| entry.path().extension() != Some("json".as_ref()));
                let text = whole.map_or(&*text, |end| &text[..=end]);
                let (partial, copy) = (self.to.join("partial"), self.to.join(&name));
                files::write(&partial, keys.redact(text))?;
                let parents = copy.parent().map_or(Ok(()), fs::create_dir_all);
                parents.and_then(|()| fs::rename(&partial, &copy)).trying_to("write", &copy)?;
                self.sizes.insert(name, size);
                copied = true;
            }
        }
        Ok(copied)
    }
}
