//! What the keeper tells of its host, turned back into lines and session files.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path};

use agent_host::process::{Line, Pipe};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, de};
use session_model::Timestamp;

use crate::runner::error::{Attempting, Result};

/// A longer line is delivered in pieces.
const LONGEST_LINE: usize = 64 << 20;

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Event {
    Started,
    Stdout {
        at: i64,
        data: Data,
    },
    Stderr {
        at: i64,
        data: Data,
    },
    /// The session file `name` holds `data` at the offset `from`, and ends there.
    Session {
        name: Data,
        from: u64,
        data: Data,
    },
    /// The host has sent `data` to the stub.
    Request {
        connection: u32,
        data: Data,
    },
    Exited {
        code: i32,
        ms: u64,
        cause: ExitCause,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExitCause {
    Itself,
    Told,
    /// Nobody had looked for too long.
    Lease,
}

#[derive(Debug)]
pub(super) struct Data(pub(super) Vec<u8>);

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Self).map_err(de::Error::custom)
    }
}

/// Puts the pieces of a host's two outputs together into lines.
#[derive(Default)]
pub(super) struct Lines {
    whole: VecDeque<Line>,
    /// What each pipe has had since its last line feed, and when.
    partial: [(Vec<u8>, i64); 2],
}

impl Lines {
    pub(super) fn add(&mut self, pipe: Pipe, at: i64, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let (partial, arrived) = &mut self.partial[usize::from(pipe == Pipe::Stderr)];
            partial.extend_from_slice(piece.strip_suffix(b"\n").unwrap_or(piece));
            *arrived = at;
            if piece.ends_with(b"\n") || partial.len() >= LONGEST_LINE {
                self.end_line(pipe);
            }
        }
    }

    /// Takes what lacks a line feed as a line too.
    pub(super) fn finish(&mut self) {
        for (pipe, at) in [(Pipe::Stdout, 0), (Pipe::Stderr, 1)] {
            if !self.partial[at].0.is_empty() {
                self.end_line(pipe);
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.whole.is_empty()
    }

    pub(super) fn pop(&mut self) -> Option<Line> {
        self.whole.pop_front()
    }

    fn end_line(&mut self, pipe: Pipe) {
        let (bytes, at) = std::mem::take(&mut self.partial[usize::from(pipe == Pipe::Stderr)]);
        let (arrived, text) =
            (Timestamp::from_unix_millis(at), String::from_utf8_lossy(&bytes).into());
        self.whole.push_back(Line { pipe, arrived, text });
    }
}

/// Writes a piece of a session file into `folder`. The model can write events too, so a name that
/// leads out of the folder is passed over, and so is a piece that would leave a hole.
pub(super) fn write_session(folder: &Path, name: &[u8], from: u64, bytes: &[u8]) -> Result<()> {
    let name = String::from_utf8_lossy(name);
    let path = folder.join(&*name);
    let is_inside = Path::new(&*name).components().all(|it| matches!(it, Component::Normal(_)));
    if !is_inside || from > path.metadata().map_or(0, |file| file.len()) {
        return Ok(());
    }
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).write(true).truncate(false).open(&path)?;
        file.write_all_at(bytes, from)?;
        file.set_len(from + bytes.len() as u64)
    };
    write().trying_to("write", &path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn lines_come_out_whole_wherever_the_pieces_end(text in "[aé\n]{0,20}", size in 1..5_usize) {
            let mut lines = Lines::default();
            text.as_bytes().chunks(size).for_each(|piece| lines.add(Pipe::Stdout, 0, piece));
            lines.finish();
            let found: Vec<_> = std::iter::from_fn(|| lines.pop()).map(|line| line.text).collect();
            prop_assert_eq!(found, text.lines().collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_session_file_grows_is_rewritten_and_stays_in_its_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("sessions");
        let write = |name: &str, from, text: &str| {
            write_session(&folder, name.as_bytes(), from, text.as_bytes()).unwrap();
            fs::read_to_string(folder.join(name)).ok()
        };
        assert_eq!(write("a/b.jsonl", 0, "one").unwrap(), "one");
        assert_eq!(write("a/b.jsonl", 3, " two").unwrap(), "one two");
        assert_eq!(write("a/b.jsonl", 99, "far").unwrap(), "one two");
        assert_eq!(write("a/b.jsonl", 0, "new").unwrap(), "new");
        assert_eq!(write("../out.jsonl", 0, "no"), None);
    }
}
