//! Writes session logs in the hosts' formats, for tests, benchmarks and samples.
//!
//! A test spells out a small history once, as a [`Session`], and checks it for each of [`HOSTS`].
//! [`generated`] makes seeded sessions with the proportions of real ones, and [`Planted`] ones
//! with a waste of known cost.
//!
//! ```
//! use log_builder::{Answer, Call, Session};
//! use session_model::Host;
//!
//! let mut session = Session::new(Host::Claude, "demo");
//! session.prompt("Fix the test.").call(Call::shell("cargo test").failing("1 failed"));
//! session.answer(Answer::saying("It fails.").after(2000));
//! assert!(session.text().contains(r#""is_error":true"#));
//! ```

mod claude;
mod codex;
mod generate;
mod pi;
mod planted;
mod script;

use std::path::{Path, PathBuf};

pub use generate::{generated, write_corpus};
pub use planted::Planted;
pub use script::{Answer, Call, declaration};
use serde_json::Value;
use session_model::{Host, Identity, Millis, Timestamp};

/// The hosts whose logs can be written.
pub const HOSTS: [Host; 3] = [Host::Pi, Host::Claude, Host::Codex];

/// When a session starts unless told otherwise: 2026-06-01 at 10:00 UTC, a Monday.
pub const START: i64 = 1_780_308_000_000;

/// A log being written.
#[derive(Clone, Debug)]
pub struct Session {
    host: Host,
    id: String,
    cwd: String,
    model: String,
    now: Timestamp,
    text: String,
    /// Makes each id differ from the others, and from those of other sessions.
    ids: Identity,
    last_entry: Option<String>,
    /// Codex's running total, and Claude Code's request shape.
    total: [u64; 3],
    shape: Option<String>,
    writes_cache: bool,
}

impl Session {
    /// A session in `/work/app` that starts at [`START`].
    pub fn new(host: Host, id: &str) -> Self {
        Self::starting(host, id, "/work/app", Timestamp::from_unix_millis(START))
    }

    /// A session in `cwd` that starts `at`.
    pub fn starting(host: Host, id: &str, cwd: &str, at: Timestamp) -> Self {
        let mut session = Self {
            host,
            id: id.into(),
            cwd: cwd.into(),
            model: "model-a".into(),
            now: at,
            text: String::new(),
            ids: Identity::of(id).and(host.id()).and_time(Some(at)),
            last_entry: None,
            total: [0; 3],
            shape: None,
            writes_cache: false,
        };
        match host {
            Host::Pi => pi::header(&mut session),
            Host::Codex => codex::header(&mut session),
            _ => {}
        }
        session
    }

    /// Switches to another model from the next prompt.
    pub fn model(&mut self, model: &str) -> &mut Self {
        self.model = model.into();
        self
    }

    /// Records which tools are declared, by their Pi names. Codex records none.
    pub fn tools(&mut self, names: &[&str]) -> &mut Self {
        match self.host {
            Host::Pi => pi::tools(self, names),
            Host::Claude => claude::tools(self, names),
            _ => {}
        }
        self
    }

    /// Logs uncached input as written to the cache, as Anthropic counts it. Codex logs no writes.
    pub fn writing_cache(&mut self) -> &mut Self {
        self.writes_cache = true;
        self
    }

    /// Lets time pass.
    pub fn pause(&mut self, millis: u64) -> &mut Self {
        self.now = self.now + Millis(millis);
        self
    }

    /// A person's prompt.
    pub fn prompt(&mut self, text: &str) -> &mut Self {
        match self.host {
            Host::Pi => pi::prompt(self, text),
            Host::Codex => codex::prompt(self, text),
            _ => claude::prompt(self, text),
        }
        self
    }

    /// An answer, and then the results of its calls, which run together.
    pub fn answer(&mut self, answer: Answer) -> &mut Self {
        match self.host {
            Host::Pi => pi::answer(self, &answer),
            Host::Codex => codex::answer(self, &answer),
            _ => claude::answer(self, &answer),
        }
        self
    }

    /// An answer with this one call.
    pub fn call(&mut self, call: Call) -> &mut Self {
        self.answer(Answer::calling([call]))
    }

    /// A compaction that keeps nothing but its summary.
    pub fn compact(&mut self, summary: &str) -> &mut Self {
        match self.host {
            Host::Pi => pi::compact(self, summary),
            Host::Codex => codex::compact(self, summary),
            _ => claude::compact(self, summary),
        }
        self
    }

    /// Takes the conversation back to where it stood in an `earlier` copy. Codex has no branches.
    pub fn back_to(&mut self, earlier: &Self) -> &mut Self {
        self.last_entry.clone_from(&earlier.last_entry);
        self
    }

    /// A new session that begins with a copy of this one.
    #[must_use]
    pub fn fork(&self, id: &str) -> Self {
        let text = self.text.replace(&format!("\"{}\"", self.id), &format!("\"{id}\""));
        Self { id: id.into(), text, ids: self.ids.and(id), ..self.clone() }
    }

    /// Any entry, linked to the one before it as the host would.
    pub fn entry(&mut self, entry: Value) -> &mut Self {
        match self.host {
            Host::Pi => pi::entry(self, entry),
            Host::Codex => _ = self.line(entry),
            _ => claude::entry(self, entry),
        }
        self
    }

    /// Any line, stamped with the present time unless it has its own.
    pub fn line(&mut self, mut entry: Value) -> &mut Self {
        if let Some(members) = entry.as_object_mut() {
            members.entry("timestamp").or_insert(self.stamp().into());
        }
        self.text.extend([&entry.to_string(), "\n"]);
        self
    }

    /// The log so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Writes the log into `folder`, named by its id.
    pub fn save(&self, folder: impl AsRef<Path>) -> std::io::Result<PathBuf> {
        let path = folder.as_ref().join(format!("{}.jsonl", self.id));
        std::fs::create_dir_all(folder)?;
        std::fs::write(&path, &self.text).map(|()| path)
    }

    /// Uncached input as plain input and cache writes.
    fn split_input(&self, input: u64) -> (u64, u64) {
        if self.writes_cache { (0, input) } else { (input, 0) }
    }

    fn stamp(&self) -> String {
        // Hosts always write three decimals.
        let whole = Timestamp::from_unix_millis(self.now.unix_millis() / 1000 * 1000).to_string();
        format!("{}.{:03}Z", whole.trim_end_matches('Z'), self.now.unix_millis() % 1000)
    }

    fn new_id(&mut self, prefix: &str) -> String {
        self.ids = self.ids.and(prefix);
        format!("{prefix}{}", self.ids)
    }
}

/// Records as JSON Lines, for a quirk that is clearest spelled out.
pub fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// A temporary folder with these logs in it, named `0.jsonl`, `1.jsonl` and so on.
pub fn folder(
    logs: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> std::io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (index, log) in logs.into_iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.jsonl")), log)?;
    }
    Ok(folder)
}

/// The time `millis` after [`START`], as logs write it.
pub fn at(millis: i64) -> String {
    Timestamp::from_unix_millis(START + millis).to_string()
}
