//! Finding calls that name what a model should not know about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use confusion::FileNames;
use session_model::{Event, EventKind, Fold, Logs};

use crate::runner::prepared::Prepared;

/// A sentence for each protected path and task's answer that the calls in `trace` name.
pub(super) fn flags(prepared: &Prepared<'_>, trace: &Path) -> Vec<String> {
    let sentence = |what: &str, path: &PathBuf| {
        (path.display().to_string(), format!("names {what} {}", path.display()))
    };
    let protected =
        prepared.experiment.protected.iter().map(|path| sentence("the protected path", path));
    let answers =
        prepared.experiment.tasks.iter().map(|task| sentence("the answer in", &task.folder));
    let copies = (
        prepared.material.path().join("tasks").display().to_string(),
        "names the copies of the answers".to_owned(),
    );
    let results = prepared.results.iter().map(|path| sentence("the results in", path));
    let forbidden: Vec<_> = protected
        .chain(answers)
        .chain(results)
        .chain([copies])
        .map(|(path, sentence)| (FileNames::new("/", &path), sentence))
        .collect();

    let read = Logs::find([trace]).and_then(|logs| {
        logs.read(|| NamedPaths { forbidden: &forbidden, named: BTreeSet::new() })
    });
    let named: BTreeSet<_> = read.into_iter().flat_map(|(_, files)| files).flatten().collect();
    named.into_iter().map(str::to_owned).collect()
}

struct NamedPaths<'a> {
    /// Each path, and what to say if it is named.
    forbidden: &'a [(FileNames, String)],
    named: BTreeSet<&'a str>,
}

impl<'a> Fold for NamedPaths<'a> {
    type Records = BTreeSet<&'a str>;

    fn observe(&mut self, event: &Event<'_>) {
        let EventKind::Call(call) = &event.kind else { return };
        for text in call.arguments.strings() {
            let named = self.forbidden.iter().filter(|(path, _)| path.is_reached_in(text));
            self.named.extend(named.map(|(_, sentence)| sentence.as_str()));
        }
    }

    fn finish(&mut self) -> Self::Records {
        std::mem::take(&mut self.named)
    }
}
