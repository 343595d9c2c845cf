//! Each format's quirks, and bad input, through the public interface.
#![allow(clippy::unwrap_used, clippy::panic)]

mod atif;
mod bad_input;
#[cfg(unix)]
mod cache;
mod claude;
mod codex;
mod copilot;
mod discovery;
mod gemini;
mod history;
mod opencode;
mod pairing;
mod pi;
mod pi_forks;
mod pi_toolset;
mod skipping;

use session_model::{Corpus, Event, EventKind, Filter, Logs, Metered, Roles, read_events};

/// What `describe` makes of each event of `log`.
fn described<T>(log: impl AsRef<[u8]>, describe: impl Fn(&Event<'_>) -> Option<T>) -> Vec<T> {
    let mut found = Vec::new();
    read_events(log.as_ref(), &Roles::new(), |event| found.extend(describe(event))).unwrap();
    found
}

/// Each call and result in a few words.
fn calls(log: impl AsRef<[u8]>) -> Vec<String> {
    described(log, |event| match event.kind {
        EventKind::Call(call) if call.parent.is_some() => Some(format!("nested {}", call.name)),
        EventKind::Call(call) => Some(call.name.to_owned()),
        EventKind::Result(result) => {
            Some(format!("{} {}", result.call.index(), result.outcome.id()))
        }
        _ => None,
    })
}

fn outcomes(log: impl AsRef<[u8]>) -> Vec<&'static str> {
    described(log, |event| match event.kind {
        EventKind::Result(result) => Some(result.outcome.id()),
        _ => None,
    })
}

fn results(log: impl AsRef<[u8]>) -> Vec<String> {
    described(log, |event| match event.kind {
        EventKind::Result(result) => Some(result.text.to_str().into_owned()),
        _ => None,
    })
}

fn requests(log: impl AsRef<[u8]>) -> usize {
    described(log, |event| matches!(event.kind, EventKind::Request { .. }).then_some(())).len()
}

/// The session, subagent and project of each conversation in a folder of these files.
fn conversations(files: &[(&str, String)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let logs = files.iter().filter(|(name, _)| name.ends_with(".jsonl"));
    logs.flat_map(|(name, _)| {
        session_model::read_file(folder.path().join(name), &Roles::new(), |_| {})
            .unwrap()
            .conversations
    })
    .map(|one| {
        let subagent = one.subagent.map(|name| format!("/{name}")).unwrap_or_default();
        format!("{}{subagent} in {}", one.session, one.project.unwrap_or_default())
    })
    .collect()
}

fn prompts(log: impl AsRef<[u8]>) -> Vec<String> {
    described(log, |event| match event.kind {
        EventKind::Prompt(prompt) => {
            Some(format!("{:?} {}", prompt.kind, prompt.text).trim_end().to_owned())
        }
        _ => None,
    })
}

/// Whether each request of `log` has its one response before the next request of its conversation.
fn answers_each_request(log: &str) -> bool {
    let (mut open, mut is_sound) = (std::collections::BTreeSet::new(), true);
    _ = read_events(log.as_bytes(), &Roles::new(), |event| match event.kind {
        EventKind::Request { .. } => is_sound &= open.insert(event.origin.conversation),
        EventKind::Response(response) if !response.aside => {
            is_sound &= open.remove(&event.origin.conversation)
        }
        _ => {}
    });
    is_sound && open.is_empty()
}

fn corpus(logs: &[&str]) -> Corpus {
    let folder = log_builder::folder(logs).unwrap();
    Logs::find([&folder]).unwrap().read(|| ()).unwrap().0
}

/// The responses, calls and uncached input tokens of some logs.
fn counts(logs: &[&str]) -> (usize, usize, u64) {
    let (corpus, filter) = (corpus(logs), Filter::default());
    let history = corpus.history(&filter);
    let responses = history.requests().filter(|request| request.is_response()).count();
    (responses, history.calls().count(), tokens(logs)[0].unwrap_or(0))
}

/// The input, output, cache reads and cache writes of some logs, each response counted once.
fn tokens(logs: &[&str]) -> [Option<u64>; 4] {
    let corpus = corpus(logs);
    let mut total = Metered::UNKNOWN;
    corpus.history(&Filter::default()).requests().for_each(|request| total += request.usage);
    [total.input(), total.output(), total.cache_read(), total.cache_write()]
        .map(|tokens| tokens.map(|n| n.0))
}
