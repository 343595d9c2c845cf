//! The cache never changes a result, whatever happens to the logs or to it.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use log_builder::{Answer, Call, HOSTS, Session, generated, lines};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;
use session_model::{
    Bytes, Cache, Cacheable, Corpus, Event, Fold, Host, Identity, Logs, Role, Roles,
};

/// A folder of logs and a cache.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    cache: Cache,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { cache: Cache::new(folder.path().join("cache")), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path("logs").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).map(|()| path).unwrap()
    }

    fn logs(&self) -> Logs {
        Logs::find([self.path("logs")]).unwrap()
    }

    /// Reads through the cache, and holds the result to a reading without it.
    fn checked(&self, logs: &Logs) -> Corpus {
        let (cached, _) = logs.read_cached(&self.cache, || (), |_| {}).unwrap();
        let (fresh, _) = logs.read(|| ()).unwrap();
        let shown = |corpus: &Corpus| format!("{:?}", (&corpus.files, &corpus.skipped));
        assert!(shown(&cached) == shown(&fresh), "the cache changed the result");
        cached
    }

    pub(crate) fn read_from(&self, path: &Path) -> Corpus {
        self.checked(&Logs::find([path]).unwrap())
    }

    /// Reads the logs once their times have settled, and says how many came from the cache.
    fn hits(&self) -> usize {
        std::thread::sleep(Duration::from_millis(40));
        self.checked(&self.logs()).cached
    }

    fn cache_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("cache")).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }
}

fn calling(tool: &str) -> String {
    let mut session = Session::new(Host::Claude, tool);
    session.prompt("Go").call(Call::named(tool, json!({}))).answer(Answer::saying("Done"));
    session.text().into()
}

/// Writes over a file in place, and sets its time back.
fn rewrite(path: &Path, bytes: &[u8]) {
    let (modified, mut file) = (
        path.metadata().unwrap().modified().unwrap(),
        File::options().write(true).open(path).unwrap(),
    );
    file.write_all(bytes).and_then(|()| file.set_modified(modified)).unwrap();
}

fn append(path: &Path, text: &str) {
    File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn only_new_and_changed_files_are_read_whichever_path_leads_to_them() {
    let scratch = Scratch::new();
    let grown = scratch.write("a/1.jsonl", &calling("one"));
    scratch.write("b/2.jsonl", &calling("two"));
    scratch.write("b/package.json", "{}");
    assert_eq!([scratch.hits(), scratch.hits()], [0, 3]);
    assert_eq!(scratch.read_from(&scratch.path("logs/./b")).cached, 2);

    append(&grown, &calling("more"));
    scratch.write("c/3.jsonl", &calling("three"));
    assert_eq!([scratch.hits(), scratch.hits()], [2, 4]);
}

#[test]
fn a_rewrite_with_the_same_size_and_time_is_noticed_however_soon_it_comes() {
    let scratch = Scratch::new();
    let log = scratch.write("a.jsonl", &calling("tool_00"));
    let logs = scratch.logs();
    for round in 1..40 {
        let name = format!("tool_{round:02}");
        rewrite(&log, calling(&name).as_bytes());
        assert_eq!(scratch.checked(&logs).files[0].tools, [name]);
    }
}

#[test]
fn a_log_whose_time_has_not_settled_is_not_kept() {
    let scratch = Scratch::new();
    let log = File::open(scratch.write("a.jsonl", &calling("one"))).unwrap();
    log.set_modified(SystemTime::now() + Duration::from_secs(600)).unwrap();
    assert_eq!([scratch.hits(), scratch.hits()], [0, 0]);
}

/// Counts events, and may add to the log once it has seen them all.
struct Counter<'p> {
    events: u32,
    then_grows: Option<&'p Path>,
    settings: Option<Identity>,
}

impl Fold for Counter<'_> {
    type Records = u32;

    fn observe(&mut self, _: &Event<'_>) {
        self.events += 1;
    }

    fn finish(&mut self) -> u32 {
        self.then_grows.iter().for_each(|log| append(log, &calling("two")));
        std::mem::take(&mut self.events)
    }
}

impl Cacheable for Counter<'_> {
    fn settings(&self) -> Option<Identity> {
        self.settings
    }
}

#[test]
fn a_log_that_grew_while_it_was_read_is_read_again() {
    let scratch = Scratch::new();
    let log = scratch.write("a.jsonl", &calling("one"));
    let events = |then_grows| {
        let fold = || Counter { events: 0, then_grows, settings: Some(Identity::default()) };
        scratch.logs().read_cached(&scratch.cache, fold, |_| {}).unwrap().1[0]
    };
    assert!(events(Some(&log)) < events(None));
}

#[test]
fn other_folds_settings_and_roles_have_entries_of_their_own() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", &calling("one"));
    let hits = |settings: Option<&str>| {
        let fold = || Counter { events: 0, then_grows: None, settings: settings.map(Identity::of) };
        scratch.logs().read_cached(&scratch.cache, fold, |_| {}).unwrap().0.cached
    };
    assert_eq!([None, None].map(hits), [0, 0]);
    assert!(!scratch.path("cache").exists());
    assert_eq!([Some("a"), Some("b"), Some("a")].map(hits), [0, 0, 1]);
    assert_eq!([scratch.hits(), scratch.hits()], [0, 1]);
    let roles = Roles::from([("one".into(), Role::Search.into())]);
    assert_eq!(scratch.checked(&scratch.logs().with_roles(roles)).cached, 0);
}

#[test]
fn a_file_beside_a_log_may_come_change_and_go() {
    let pi = |id| {
        let prompt = json!({"type": "message", "message": {"role": "user", "content": "Go"}});
        lines([json!({"type": "session", "version": 3, "id": id, "cwd": "/"}), prompt])
    };
    let gemini = lines([
        json!({"sessionId": "s", "projectHash": "p"}),
        json!({"id": "u", "type": "user", "content": "Go"}),
    ]);
    for (log, text, beside, texts) in [
        ("w/chats/a.jsonl", gemini, "w/.project_root", ["/one".into(), "/two".into()]),
        ("main/task.jsonl", pi("kid"), "main.jsonl", [pi("one"), pi("two")]),
    ] {
        let scratch = Scratch::new();
        let log = scratch.write(log, &text);
        let read = || {
            scratch.hits();
            let corpus = scratch.read_from(&log);
            assert_eq!(corpus.cached, 1);
            corpus.files[0].conversations.clone()
        };
        let alone = read();
        let beside = scratch.write(beside, &texts[0]);
        let first = read();
        rewrite(&beside, texts[1].as_bytes());
        let second = read();
        fs::remove_file(beside).unwrap();
        assert!(alone != first && first != second && read() == alone);
    }
}

#[test]
fn a_log_that_could_not_be_read_to_its_end_is_not_kept() {
    let scratch = Scratch::new();
    let whole =
        zstd::encode_all(generated(Host::Pi, 1, Bytes(400_000)).text().as_bytes(), 1).unwrap();
    fs::write(scratch.write("a.jsonl.zst", ""), &whole[..whole.len() - 10]).unwrap();
    assert_eq!([scratch.hits(), scratch.hits()], [0, 0]);
}

#[test]
fn it_is_private_and_a_folder_that_is_not_or_cannot_be_made_is_passed_over() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", &calling("one"));
    fs::write(scratch.path("cache"), "").unwrap();
    assert_eq!([scratch.hits(), scratch.hits()], [0, 0]);

    fs::remove_file(scratch.path("cache")).unwrap();
    assert_eq!([scratch.hits(), scratch.hits()], [0, 1]);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&scratch.path("cache")), mode(&scratch.cache_files()[0])], [0o700, 0o600]);

    fs::set_permissions(scratch.path("cache"), Permissions::from_mode(0o777)).unwrap();
    assert_eq!(scratch.hits(), 0);
}

#[test]
fn packs_stay_few_and_within_the_limit() {
    let mut scratch = Scratch::new();
    for count in 0..16 {
        scratch.write(&format!("{count}.jsonl"), &calling(&format!("tool{count}")));
        assert_eq!(scratch.hits(), count);
        assert!(scratch.cache_files().len() <= 4);
    }
    let size =
        |files: Vec<PathBuf>| files.iter().map(|it| it.metadata().unwrap().len()).sum::<u64>();
    let limit = size(scratch.cache_files()) / 2;
    scratch.cache = scratch.cache.with_limit(Bytes(limit));
    for _ in 0..3 {
        assert!(scratch.hits() < 16);
        assert!((1..=limit).contains(&size(scratch.cache_files())));
    }
}

#[test]
fn old_packs_and_dead_drafts_go_and_nothing_else_does() {
    let scratch = Scratch::new();
    scratch.write("a.jsonl", &calling("one"));
    scratch.hits();
    let long_ago = SystemTime::now() - Duration::from_secs(31 * 24 * 3600);
    let names = ["notes.pack", "toolgauge-live.draft", "toolgauge-dead.draft"];
    let paths = names.map(|name| scratch.path("cache").join(name));
    let files = paths.each_ref().map(|path| File::create(path).unwrap());
    files[1].lock().unwrap();
    for file in scratch.cache_files() {
        File::open(file).unwrap().set_modified(long_ago).unwrap();
    }
    assert_eq!(scratch.hits(), 0);
    assert_eq!(paths.map(|path| path.exists()), [true, true, false]);
    assert_eq!(scratch.cache_files().len(), 3);
}

#[derive(Clone, Debug)]
enum Change {
    Add(Host, u64),
    Copy(Index),
    Grow(Index),
    Cut(Index, Index),
    Overwrite(Index, Index),
    Remove(Index),
    CutPack(Index, Index),
    OverwritePack(Index, Index),
}

fn any_change() -> impl Strategy<Value = Change> {
    let (one, two) = (any::<Index>, any::<(Index, Index)>);
    prop_oneof![
        (prop::sample::select(&HOSTS[..]), 0..50u64)
            .prop_map(|(host, seed)| Change::Add(host, seed)),
        one().prop_map(Change::Copy),
        one().prop_map(Change::Grow),
        one().prop_map(Change::Remove),
        two().prop_map(|(log, at)| Change::Cut(log, at)),
        two().prop_map(|(log, at)| Change::Overwrite(log, at)),
        two().prop_map(|(pack, at)| Change::CutPack(pack, at)),
        two().prop_map(|(pack, at)| Change::OverwritePack(pack, at)),
    ]
}

impl Change {
    fn apply(self, scratch: &Scratch, logs: &mut Vec<PathBuf>, name: &str) {
        let pick =
            |which: Index, files: &[PathBuf]| (!files.is_empty()).then(|| which.get(files).clone());
        let cut = |path: PathBuf, at: Index| {
            let bytes = fs::read(&path).unwrap();
            fs::write(path, &bytes[..at.index(bytes.len() + 1)]).unwrap();
        };
        let overwrite = |path: PathBuf, at: Index| {
            let mut bytes = fs::read(&path).unwrap();
            let at = at.index(bytes.len() + 1);
            bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1);
            rewrite(&path, &bytes);
        };
        let packs = scratch.cache_files();
        match self {
            Self::Add(host, seed) => {
                logs.push(scratch.write(name, generated(host, seed, Bytes(1)).text()));
            }
            Self::Copy(log) => {
                let text = pick(log, logs).and_then(|log| fs::read_to_string(log).ok());
                logs.extend(text.map(|text| scratch.write(name, &text)));
            }
            Self::Grow(log) => pick(log, logs).iter().for_each(|log| append(log, &calling(name))),
            Self::Remove(_) if logs.is_empty() => {}
            Self::Remove(log) => fs::remove_file(logs.remove(log.index(logs.len()))).unwrap(),
            Self::Cut(log, at) => pick(log, logs).into_iter().for_each(|it| cut(it, at)),
            Self::Overwrite(log, at) => {
                pick(log, logs).into_iter().for_each(|it| overwrite(it, at))
            }
            Self::CutPack(pack, at) => pick(pack, &packs).into_iter().for_each(|it| cut(it, at)),
            Self::OverwritePack(pack, at) => {
                pick(pack, &packs).into_iter().for_each(|it| overwrite(it, at));
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_change_to_the_logs_or_the_cache_changes_the_result(changes in prop::collection::vec(any_change(), 4..10)) {
        let scratch = Scratch::new();
        scratch.write("kept.jsonl", &calling("kept"));
        let mut logs = vec![scratch.write("first.jsonl", &calling("first"))];
        scratch.hits();
        for (step, change) in changes.into_iter().enumerate() {
            change.apply(&scratch, &mut logs, &format!("{step}.jsonl"));
            scratch.hits();
        }
        prop_assert!(scratch.hits() > 0);
    }
}
