//! What the model had seen of a file when it edited it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use session_model::Role;

use super::{Trace, TracedCall};
use crate::touch::FileNames;

/// An argument that is a `LINE:HASH` anchor, perhaps with the rest of its line.
static ANCHOR: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""([0-9]+:[0-9A-Za-z]{2,16})["|]"#).ok());

/// Edits, by the best look that the model had had at the file.
///
/// A result counts once the model could have read it: from the next request on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EditSources {
    /// Edits that name their file, failed ones included; a patch makes one for each file.
    /// The next four add up to this.
    pub edits: u64,
    /// Those after a read of the file.
    pub after_read: u64,
    /// Those after no read, but a search tool's result that named it.
    pub after_search: u64,
    /// Those after neither, but a shell command or its output that named it.
    pub after_shell: u64,
    /// The rest, as where the prompt names the file or the model wrote it.
    pub unseen: u64,
    /// Edits by a `LINE:HASH` anchor, by the tool that first showed the anchor.
    pub anchors: BTreeMap<String, u64>,
}

impl EditSources {
    /// Adds the calls of `trace`.
    pub fn add(&mut self, trace: &Trace) {
        for dialogue in &trace.dialogues {
            let calls: Vec<_> = dialogue.calls().collect();
            for edit in calls.iter().filter(|call| call.role == Role::Edit) {
                let base =
                    FileNames::new(&dialogue.cwd, edit.workdir.as_deref().unwrap_or_default());
                for path in &edit.paths {
                    let file = FileNames::new(base.absolute(), path);
                    let earlier =
                        calls.iter().copied().take_while(|call| call.request < edit.request);
                    let looks: Vec<_> =
                        earlier.filter(|call| shows(call, &file, &dialogue.cwd)).collect();
                    self.add_edit(edit, &looks);
                }
            }
        }
    }

    fn add_edit(&mut self, edit: &TracedCall, looks: &[&TracedCall]) {
        let seen_by = |role| looks.iter().any(|call| call.role == role);
        self.edits += 1;
        *if seen_by(Role::Read) {
            &mut self.after_read
        } else if seen_by(Role::Search) {
            &mut self.after_search
        } else if seen_by(Role::Shell) {
            &mut self.after_shell
        } else {
            &mut self.unseen
        } += 1;

        let mut anchors = ANCHOR.iter().flat_map(|anchor| anchor.captures_iter(&edit.arguments));
        let first_shown = anchors
            .find_map(|anchor| looks.iter().find(|call| has_anchor(&call.result, &anchor[1])));
        if let Some(call) = first_shown {
            *self.anchors.entry(call.tool.clone()).or_default() += 1;
        }
    }
}

/// Whether `call` showed the model anything of `file`.
fn shows(call: &TracedCall, file: &FileNames, cwd: &str) -> bool {
    let names = |text: Option<&str>, folder: Option<&str>| {
        let folders = [(cwd, ""), (cwd, folder.unwrap_or_default())];
        text.is_some_and(|text| file.is_named_in(text.as_bytes(), &folders))
    };
    let (path, workdir, result) = (
        call.paths.first().map(String::as_str),
        call.workdir.as_deref(),
        Some(call.result.as_str()),
    );
    match call.role {
        _ if call.outcome.is_none() => false,
        Role::Read => !call.has_failed() && names(path, workdir),
        Role::Search => !call.has_failed() && (names(path, workdir) || names(result, path)),
        Role::Shell => {
            names(result, workdir)
                || (!call.has_failed() && names(call.command.as_deref(), workdir))
        }
        // An edit's result, even a refusal, can carry fresh anchors.
        _ => names(path, workdir) || names(result, workdir),
    }
}

fn has_anchor(text: &str, anchor: &str) -> bool {
    text.match_indices(&format!("{anchor}|"))
        .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_ascii_digit()))
}
