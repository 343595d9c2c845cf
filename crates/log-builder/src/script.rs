//! What happens in a session, in words that fit every host.

use serde_json::{Value, json};
use session_model::Host;

/// One answer of the model.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(crate) wait: u64,
    pub(crate) streaming: u64,
    pub(crate) thinking: String,
    pub(crate) text: String,
    pub(crate) calls: Vec<Call>,
    /// Uncached input, cached input and output.
    pub(crate) tokens: [u64; 3],
}

impl Answer {
    /// An answer that waits 1 s, streams for 0.5 s, and uses 100, 1000 cached and 50 output tokens.
    pub fn saying(text: &str) -> Self {
        let (thinking, text) = (String::new(), text.into());
        Self {
            wait: 1000,
            streaming: 500,
            thinking,
            text,
            calls: Vec::new(),
            tokens: [100, 1000, 50],
        }
    }

    /// The same, with calls and no text.
    pub fn calling(calls: impl IntoIterator<Item = Call>) -> Self {
        Self { calls: calls.into_iter().collect(), ..Self::saying("") }
    }

    /// Sets what it thinks first.
    pub fn thinking(self, thinking: &str) -> Self {
        Self { thinking: thinking.into(), ..self }
    }

    /// Sets the wait for its first token.
    pub fn after(self, wait: u64) -> Self {
        Self { wait, ..self }
    }

    /// Sets how long it streams.
    pub fn streaming(self, streaming: u64) -> Self {
        Self { streaming, ..self }
    }

    /// Sets its uncached input, cached input and output.
    pub fn tokens(self, tokens: [u64; 3]) -> Self {
        Self { tokens, ..self }
    }

    pub(crate) fn slowest_call(&self) -> u64 {
        self.calls.iter().map(|call| call.takes).max().unwrap_or(0)
    }
}

/// One call, with its result. By default that is `ok`, after 100 ms.
#[derive(Clone, Debug)]
pub struct Call {
    action: Action,
    pub(crate) result: String,
    pub(crate) failed: bool,
    pub(crate) takes: u64,
}

#[derive(Clone, Debug)]
enum Action {
    Shell(String),
    Read(String),
    Grep(String, String),
    Edit(String, String),
    Write(String, String),
    Named(String, Value),
}

impl Call {
    fn of(action: Action) -> Self {
        Self { action, result: "ok".into(), failed: false, takes: 100 }
    }

    /// A shell command.
    pub fn shell(command: &str) -> Self {
        Self::of(Action::Shell(command.into()))
    }

    /// Reads a file; in Codex, with `sed`.
    pub fn read(path: &str) -> Self {
        Self::of(Action::Read(path.into()))
    }

    /// Searches a folder; in Codex, with `rg`.
    pub fn grep(pattern: &str, folder: &str) -> Self {
        Self::of(Action::Grep(pattern.into(), folder.into()))
    }

    /// Puts `text` into a file.
    pub fn edit(path: &str, text: &str) -> Self {
        Self::of(Action::Edit(path.into(), text.into()))
    }

    /// Writes a new file.
    pub fn write(path: &str, text: &str) -> Self {
        Self::of(Action::Write(path.into(), text.into()))
    }

    /// Any tool, by the host's own name for it.
    pub fn named(name: &str, arguments: Value) -> Self {
        Self::of(Action::Named(name.into(), arguments))
    }

    /// Sets its result.
    pub fn giving(self, result: &str) -> Self {
        Self { result: result.into(), ..self }
    }

    /// Makes it fail with this result.
    pub fn failing(self, result: &str) -> Self {
        Self { failed: true, ..self.giving(result) }
    }

    /// Sets how long it takes.
    pub fn taking(self, takes: u64) -> Self {
        Self { takes, ..self }
    }

    /// The tool's name and arguments in `host`.
    pub(crate) fn spelled(&self, host: Host, cwd: &str) -> (&str, Value) {
        let whole =
            |path: &str| if path.starts_with('/') { path.into() } else { format!("{cwd}/{path}") };
        let exec = |cmd: String| {
            ("exec_command", json!({"cmd": cmd, "workdir": cwd, "yield_time_ms": 1000}))
        };
        let patch = |verb: &str, path: &str, text: &str| {
            (
                "apply_patch",
                format!("*** Begin Patch\n*** {verb} File: {path}\n+{text}\n*** End Patch").into(),
            )
        };
        match (&self.action, host) {
            (Action::Named(name, arguments), _) => (name, arguments.clone()),
            (Action::Shell(command), Host::Pi) => ("bash", json!({"command": command})),
            (Action::Read(path), Host::Pi) => ("read", json!({"path": path})),
            (Action::Grep(pattern, path), Host::Pi) => {
                ("grep", json!({"pattern": pattern, "path": path}))
            }
            (Action::Edit(path, text), Host::Pi) => {
                ("edit", json!({"path": path, "edits": [{"oldText": "old", "newText": text}]}))
            }
            (Action::Write(path, text), Host::Pi) => {
                ("write", json!({"path": path, "content": text}))
            }
            (Action::Shell(command), Host::Codex) => exec(command.clone()),
            (Action::Read(path), Host::Codex) => exec(format!("sed -n '1,200p' {path}")),
            (Action::Grep(pattern, path), Host::Codex) => exec(format!("rg -n '{pattern}' {path}")),
            (Action::Edit(path, text), Host::Codex) => patch("Update", path, text),
            (Action::Write(path, text), Host::Codex) => patch("Add", path, text),
            (Action::Shell(command), _) => ("Bash", json!({"command": command})),
            (Action::Read(path), _) => ("Read", json!({"file_path": whole(path)})),
            (Action::Grep(pattern, path), _) => ("Grep", json!({"pattern": pattern, "path": path})),
            (Action::Edit(path, text), _) => {
                ("Edit", json!({"file_path": whole(path), "old_string": "old", "new_string": text}))
            }
            (Action::Write(path, text), _) => {
                ("Write", json!({"file_path": whole(path), "content": text}))
            }
        }
    }
}

/// A declaration's description and schema, the same in every host.
pub fn declaration(name: &str) -> (String, Value) {
    let description =
        format!("The {name} tool. Give it one argument, and it returns its output as text.");
    let input = json!({"type": "string", "description": format!("What {name} works on.")});
    (description, json!({"type": "object", "properties": {"input": input}, "required": ["input"]}))
}

/// Stands in for the signature or encrypted form of `thinking`.
pub(crate) fn signature(thinking: &str) -> String {
    "c2ln".repeat(thinking.len() / 2)
}
