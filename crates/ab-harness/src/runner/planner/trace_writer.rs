//! Recording what a host says and logs, with secrets taken out on the way.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use agent_host::Logging;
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
    /// `sessions` is the host's folder of session files. A stream that is no whole log
    /// is kept under a name that readers pass over.
    pub(super) fn new(
        layout: &Layout,
        id: &str,
        keys: &'a Keys,
        sessions: &Path,
        logging: Logging,
    ) -> Self {
        let stream = match logging.stream {
            true => layout.trace(id).join("stream.jsonl"),
            false => layout.run(id).join("stream.txt"),
        };
        Self {
            keys,
            stream: Log { path: stream, file: None },
            side_output: Log { path: layout.run(id).join("stderr.txt"), file: None },
            side_bytes: 0,
            recent_deltas: Vec::new(),
            sessions: logging.sessions.then(|| SessionCopies::new(sessions, logging, layout, id)),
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
        // A host may also rewrite a line, so the last copy starts afresh.
        let copied = self.sessions.iter_mut().flat_map(|copies| copies.files.values_mut());
        copied.for_each(|file| *file = Copied::default());
        self.catch_up()?;
        let copies = self.sessions.iter().flat_map(|m| m.files.keys().map(|name| m.to.join(name)));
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
    endings: &'static [&'static str],
    files: HashMap<PathBuf, Copied>,
}

#[derive(Clone, Copy, Default)]
struct Copied {
    /// The file's size at the last look.
    size: u64,
    /// How much of it is in the copy.
    bytes: u64,
}

impl SessionCopies {
    pub(super) fn new(from: &Path, logging: Logging, layout: &Layout, id: &str) -> Self {
        Self {
            from: from.to_owned(),
            to: layout.trace(id).join("sessions"),
            endings: logging.session_endings,
            files: HashMap::new(),
        }
    }

    /// Goes on from the copies that a crashed session made. They stay, since the keys that it took
    /// out may not be today's.
    pub(super) fn keep_earlier(&mut self) {
        for name in files::list(&self.to, |_| true).unwrap_or_default() {
            let read = |folder: &Path| fs::read(folder.join(&name)).unwrap_or_default();
            let (copy, original) = (read(&self.to), read(&self.from));
            if copy.ends_with(b"\n") {
                let lines = copy.iter().filter(|&&byte| byte == b'\n').count();
                let copied = original.split_inclusive(|&byte| byte == b'\n').take(lines);
                let bytes = copied.map(|line| line.len() as u64).sum();
                self.files.insert(name, Copied { size: bytes, bytes });
            }
        }
    }

    /// Copies what was added, and returns whether there was any. A file that the host is busy
    /// moving waits for next time.
    pub(super) fn update(&mut self, keys: &Keys) -> Result<bool> {
        let mut has_grown = false;
        for (name, entry) in files::walk(&self.from, |_| true).unwrap_or_default() {
            let ending = self.endings.iter().find(|&end| name.to_string_lossy().ends_with(end));
            let file = entry.metadata().ok().filter(|file| file.is_file());
            let Some((ending, size)) = ending.zip(file.map(|file| file.len())) else { continue };
            let before = self.files.get(&name).copied().unwrap_or_default();
            let has_lines = ending.contains(".jsonl");
            let start = if has_lines && size > before.size { before.bytes } else { 0 };
            if size != before.size
                && let Ok(mut bytes) = read_from(entry.path(), start)
            {
                if has_lines {
                    // A line still being written may end in half of a secret.
                    bytes.truncate(
                        bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1),
                    );
                }
                self.write(&name, &keys.redact(&String::from_utf8_lossy(&bytes)), start > 0)?;
                self.files.insert(name, Copied { size, bytes: start + bytes.len() as u64 });
                has_grown = true;
            }
        }
        Ok(has_grown)
    }

    /// Adds to the copy `name`, or replaces it whole.
    fn write(&self, name: &Path, text: &str, adds: bool) -> Result<()> {
        let copy = self.to.join(name);
        if adds {
            let file = File::options().append(true).open(&copy);
            return file
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .trying_to("write", &copy);
        }
        let parents = copy.parent().map_or(Ok(()), fs::create_dir_all);
        parents.and_then(|()| atomic::write(&copy, text)).trying_to("write", &copy)
    }
}

fn read_from(path: &Path, start: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copying_goes_on_after_the_lines_that_a_crashed_session_redacted() {
        let folder = tempfile::tempdir().unwrap();
        let [from, to] = ["from", "to"].map(|name| folder.path().join(name));
        for (folder, text) in [(&from, "an-old-key\nlast\n"), (&to, "[redacted]\n")] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("a.jsonl"), text).unwrap();
        }
        let mut copies = SessionCopies { from, to, endings: &[".jsonl"], files: HashMap::new() };
        copies.keep_earlier();
        assert_eq!(copies.files[Path::new("a.jsonl")].bytes, "an-old-key\n".len() as u64);
    }
}
