//! Reading many files at once.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::cache::Entries;
use crate::discover::{Candidate, Discovery};
use crate::readers::ReadOptions;
use crate::scan::Scanner;
use crate::shell::Programs;
use crate::{
    Bytes, Cache, Cacheable, Corpus, Error, Fold, LogFile, NotASession, Roles, SkippedFile,
};

/// What comes of one file: its log and a fold's records, or why it has none.
pub(crate) type Reading<R> = Result<(LogFile, R), NotASession>;

/// The log files under some paths, ready to be read.
#[derive(Debug)]
pub struct Logs {
    looked_in: Vec<PathBuf>,
    files: Vec<Candidate>,
    unreadable: Vec<SkippedFile>,
    roles: Roles,
    programs: Programs,
}

impl Logs {
    /// Finds the logs: each path is a file, a folder to search, or `-` for standard input.
    ///
    /// In folders, it takes `.jsonl`, `.ndjson` and `.json` files, also with `.gz` or `.zst` added,
    /// and hosts' databases. Each session of a database is a log of its own.
    pub fn find(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let looked_in: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let mut discovery = Discovery::default();
        for path in &looked_in {
            discovery.add(path)?;
        }
        let Discovery { mut files, unreadable, .. } = discovery;
        // A database's logs keep their order.
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(Self {
            looked_in,
            files,
            unreadable,
            roles: Roles::new(),
            programs: Programs::default(),
        })
    }

    /// Tells the readers about more tools.
    pub fn with_roles(self, roles: Roles) -> Self {
        Self { roles, ..self }
    }

    /// Tells the readers about more programs, for the labels of shell commands.
    pub fn with_programs(self, programs: Programs) -> Self {
        Self { programs, ..self }
    }

    /// The files' size on disk.
    pub fn size(&self) -> Bytes {
        self.files.iter().map(|file| file.size).sum()
    }

    /// Runs a fold over every file on the current rayon pool, and returns the records of each
    /// session file. The result is the same on any number of threads.
    pub fn read<F: Fold>(
        &self,
        new_fold: impl Fn() -> F + Sync,
    ) -> Result<(Corpus, Vec<F::Records>), Error> {
        self.read_with_progress(new_fold, |_| {})
    }

    /// As [`Self::read`], calling `progress` with each further amount read from disk.
    pub fn read_with_progress<F: Fold>(
        &self,
        new_fold: impl Fn() -> F + Sync,
        progress: impl Fn(Bytes) + Sync,
    ) -> Result<(Corpus, Vec<F::Records>), Error> {
        let (new_fold, progress) = (&new_fold, &progress);
        self.merge(self.read_each(|| {
            let (mut scanner, mut fold) = (Scanner::new(), new_fold());
            move |file: &Candidate| self.read_one(file, &mut scanner, &mut fold, progress)
        }))
    }

    /// As [`Self::read_with_progress`], but takes from `cache` each log that has not changed, and
    /// puts the others there. The result is the same, whatever state the cache is in.
    pub fn read_cached<F: Cacheable>(
        &self,
        cache: &Cache,
        new_fold: impl Fn() -> F + Sync,
        progress: impl Fn(Bytes) + Sync,
    ) -> Result<(Corpus, Vec<F::Records>), Error> {
        let Some(store) = cache.open(&new_fold(), self.options::<F>()) else {
            return self.read_with_progress(new_fold, progress);
        };
        let hits = AtomicUsize::new(0);
        let done = self.read_each(|| {
            let (mut scanner, mut fold) = (Scanner::new(), new_fold());
            let (mut entries, hits, progress) = (Entries::new(&store), &hits, &progress);
            move |file: &Candidate| {
                let Some(slot) = entries.slot(file) else {
                    return self.read_one(file, &mut scanner, &mut fold, progress);
                };
                let Some(mut found) = entries.get(slot, &file.path) else {
                    let read = || self.read_one(file, &mut scanner, &mut fold, progress);
                    return entries.fill(slot, read);
                };
                found.iter_mut().for_each(|(_, records)| fold.share(records));
                hits.fetch_add(1, Ordering::Relaxed);
                progress(file.size);
                found
            }
        });
        store.close();
        let (corpus, records) = self.merge(done)?;
        Ok((Corpus { cached: hits.into_inner(), ..corpus }, records))
    }

    fn options<F: Fold>(&self) -> ReadOptions<'_> {
        let Self { roles, programs, .. } = self;
        ReadOptions { roles, programs, needs_content: F::NEEDS_CONTENT }
    }

    fn read_one<F: Fold>(
        &self,
        file: &Candidate,
        scanner: &mut Scanner,
        fold: &mut F,
        progress: &dyn Fn(Bytes),
    ) -> Reading<F::Records> {
        let options = self.options::<F>();
        let observe = &mut |event: &crate::Event<'_>| fold.observe(event);
        let log = match &file.key {
            None => scanner.scan_path(&file.path, options, progress, observe),
            Some(key) => {
                progress(file.size);
                scanner.scan_rows(&file.path, std::slice::from_ref(key), options, observe)
            }
        };
        let records = fold.finish();
        Ok((log?, records))
    }

    /// Gives each file to one of the threads' workers, and returns what they made of it, in order.
    fn read_each<R: Send, W: FnMut(&Candidate) -> Reading<R>>(
        &self,
        new_worker: impl Fn() -> W + Sync,
    ) -> Vec<Option<Reading<R>>> {
        let mut done: Vec<_> = self.files.iter().map(|_| None).collect();
        // Largest first, so that no thread is left alone with a big file at the end.
        let mut queue: Vec<_> = self.files.iter().zip(&mut done).collect();
        queue.sort_by_key(|(file, _)| Reverse(file.size));
        let queue = Mutex::new(queue.into_iter());
        let next = || queue.lock().ok()?.next();
        (0..rayon::current_num_threads().min(self.files.len())).into_par_iter().for_each(|_| {
            let mut worker = new_worker();
            while let Some((file, place)) = next() {
                *place = Some(worker(file));
            }
        });
        done
    }

    fn merge<R>(&self, done: Vec<Option<Reading<R>>>) -> Result<(Corpus, Vec<R>), Error> {
        let (mut records, mut skipped) = (Vec::with_capacity(done.len()), self.unreadable.clone());
        let sort_out = |(reading, file): (Option<Reading<R>>, &Candidate)| match reading? {
            Ok((log, of_file)) => {
                records.push(of_file);
                Some(log)
            }
            Err(reason) => {
                skipped.push(SkippedFile { path: file.path.clone(), reason });
                None
            }
        };
        let files: Vec<_> = done.into_iter().zip(&self.files).filter_map(sort_out).collect();
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        if files.is_empty() {
            let looked_in = self.looked_in.clone();
            return Err(Error::NoSessions { looked_in, skipped });
        }
        Ok((Corpus::new(files, skipped), records))
    }
}
