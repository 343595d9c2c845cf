//! Writing a results folder so that a crash at any moment loses only the runs in flight.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;
use crate::stored::{Layout, Manifest, ResultsFolder, RunKey, RunRecord};

const IN_FLIGHT: &str = "in-flight";

/// The note that stands in an attempt's folder from just before its host starts until its record
/// is safe.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct InFlight {
    #[serde(flatten)]
    pub(super) key: RunKey,
    pub(super) started: jiff::Timestamp,
    /// Where the host writes its session files. They outlast a crash, and hold what the host had
    /// not yet passed on.
    pub(super) sessions: PathBuf,
}

impl InFlight {
    pub(super) fn write(&self, layout: &Layout, id: &str) -> Result<()> {
        fs::create_dir_all(layout.trace(id)).trying_to("create", &layout.trace(id))?;
        write_durably(&layout.run(id).join(IN_FLIGHT), self)
    }
}

/// A results folder that this process alone may write.
pub(super) struct Store {
    pub(super) layout: Layout,
    /// What earlier sessions wrote.
    pub(super) earlier: Option<Manifest>,
    pub(super) records: Vec<RunRecord>,
    /// `results.jsonl`, locked.
    results: File,
    attempts: usize,
    /// The `.gitignore` that this session wrote.
    ignore: Option<PathBuf>,
}

impl Store {
    pub(super) fn claim(root: &Path, resume: bool) -> Result<Self> {
        fs::create_dir_all(root).trying_to("create", root)?;
        let layout = Layout::new(root.canonicalize().trying_to("find", root)?);
        // A volume's own folders and the like are hidden, or called lost+found.
        let is_foreign = |name: &String| !name.starts_with('.') && name != "lost+found";
        if !layout.is_in_use() && names_in(root).iter().any(is_foreign) {
            return Err(Error::NotEmpty(root.to_owned()));
        }
        let path = layout.results();
        let results =
            File::options().create(true).append(true).open(&path).trying_to("write", &path)?;
        match results.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(root.to_owned())),
            other => other.trying_to("lock", &path)?,
        }
        let attempts =
            names_in(&layout.runs()).iter().filter_map(|id| number(id)).max().unwrap_or(0);
        let mut store =
            Self { layout, earlier: None, records: Vec::new(), results, attempts, ignore: None };

        if attempts > 0 || store.length()? > 0 {
            if !resume {
                return Err(Error::HasResults(root.to_owned()));
            }
            let ResultsFolder { manifest, records, torn_line, .. } = ResultsFolder::open(root)?;
            store.mend_last_line(torn_line)?;
            // An attempt that never reached its host has a record and no folder.
            store.attempts =
                records.iter().filter_map(|run| number(&run.id)).fold(attempts, usize::max);
            (store.earlier, store.records) = (Some(manifest), records);
        }
        // Traces are private, and neither a guard nor the checkout's dirty state should see them.
        let ignore = store.layout.root().join(".gitignore");
        if store.earlier.is_none() && !ignore.exists() {
            fs::write(&ignore, "*\n").trying_to("write", &ignore)?;
            store.ignore = Some(ignore);
        }
        Ok(store)
    }

    /// A name for the next attempt, which sorts by start and says what it is.
    pub(super) fn next_id(&mut self, key: &RunKey) -> String {
        let safe = |text: &str| -> String {
            let is_safe = |c: char| c.is_ascii_alphanumeric() || "-.".contains(c);
            text.chars().take(48).map(|c| if is_safe(c) { c } else { '-' }).collect()
        };
        self.attempts += 1;
        let model = key.model.rsplit('/').next().unwrap_or_default();
        format!(
            "{:04}-{}_{}_{}_{}",
            self.attempts,
            safe(&key.task),
            safe(model),
            safe(&key.arm),
            key.repeat
        )
    }

    pub(super) fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        write_durably(&self.layout.manifest(), manifest)
    }

    /// Appends and syncs `record`. If that fails, the file is left as it was.
    pub(super) fn append(&mut self, record: &RunRecord) -> Result<()> {
        let (path, length) = (self.layout.results(), self.length()?);
        let line = serde_json::to_string(record).trying_to("write", &path)? + "\n";
        if let Err(error) =
            self.results.write_all(line.as_bytes()).and_then(|()| self.results.sync_data())
        {
            self.results.set_len(length).ok();
            return Err(error).trying_to("write", &path);
        }
        fs::remove_file(self.layout.run(&record.id).join(IN_FLIGHT)).ok();
        self.records.push(record.clone());
        Ok(())
    }

    /// The attempts that started and have no record, in order.
    pub(super) fn cut_short(&self) -> Vec<(String, InFlight)> {
        let mut ids = names_in(&self.layout.runs());
        ids.sort();
        let note = |id: String| {
            let note =
                serde_json::from_slice(&fs::read(self.layout.run(&id).join(IN_FLIGHT)).ok()?)
                    .ok()?;
            self.records.iter().all(|record| record.id != id).then_some((id, note))
        };
        ids.into_iter().filter_map(note).collect()
    }

    /// Drops a half-written last line, and ends a whole one that lacks its line feed.
    fn mend_last_line(&mut self, torn_line: Option<usize>) -> Result<()> {
        let path = self.layout.results();
        let bytes = fs::read(&path).trying_to("read", &path)?;
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let kept: Vec<_> = lines.take(torn_line.map_or(usize::MAX, |line| line - 1)).collect();
        let kept = kept.concat();
        let length = kept.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let ending: &[u8] =
            if kept[..length].last().is_some_and(|&b| b != b'\n') { b"\n" } else { b"" };
        let mended =
            self.results.set_len(length as u64).and_then(|()| self.results.write_all(ending));
        mended.trying_to("write", &path)
    }

    fn length(&self) -> Result<u64> {
        Ok(self.results.metadata().trying_to("read", &self.layout.results())?.len())
    }
}

impl Drop for Store {
    /// An experiment that never started leaves no folder.
    fn drop(&mut self) {
        if !self.layout.manifest().exists() && self.length().is_ok_and(|length| length == 0) {
            for file in
                self.ignore.iter().chain(&[self.layout.results(), self.layout.harbor_lock()])
            {
                fs::remove_file(file).ok();
            }
            fs::remove_dir(self.layout.root()).ok();
        }
        // A child that is just being forked may still share the file.
        self.results.unlock().ok();
    }
}

/// Replaces `path` whole or not at all.
fn write_durably(path: &Path, document: &impl Serialize) -> Result<()> {
    let write = || {
        let mut draft = atomic::Draft::beside(path)?;
        draft.file().write_all((serde_json::to_string_pretty(document)? + "\n").as_bytes())?;
        draft.file().sync_data()?;
        draft.replace()?;
        // Its name, and that of a new folder around it, must outlast a power cut too.
        path.ancestors()
            .skip(1)
            .take(2)
            .for_each(|folder| _ = File::open(folder).map(|it| it.sync_all()));
        std::io::Result::Ok(())
    };
    write().trying_to("write", path)
}

fn names_in(folder: &Path) -> Vec<String> {
    let name = |path: PathBuf| Some(path.file_name()?.to_string_lossy().into_owned());
    files::entries(folder).filter_map(name).collect()
}

fn number(id: &str) -> Option<usize> {
    id.split('-').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cut_anywhere_is_mended_and_a_damaged_line_is_never_dropped() {
        let fixture = Layout::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1/results"));
        let folder = tempfile::tempdir().unwrap();
        let layout = Layout::new(folder.path());
        fs::copy(fixture.manifest(), layout.manifest()).unwrap();
        let text = fs::read_to_string(fixture.results()).unwrap();

        for (cut, zeros) in (1..=text.len()).flat_map(|cut| [(cut, ""), (cut, "\0\0")]) {
            fs::write(layout.results(), [&text[..cut], zeros].concat()).unwrap();
            let records = Store::claim(folder.path(), true).unwrap().records.len();
            let whole = text.split_inclusive('\n').scan(0, |end, line| {
                *end += line.len();
                (*end - 1 <= cut).then_some(line)
            });
            let whole: String = whole.collect();
            assert_eq!(
                (records, fs::read_to_string(layout.results()).unwrap()),
                (whole.lines().count(), whole)
            );
        }
        fs::write(layout.results(), format!("{},\n", text.trim_end())).unwrap();
        assert!(matches!(Store::claim(folder.path(), true), Err(Error::Read(_))));
    }
}
