//! Reading many files at once.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::discover::{Candidate, Discovery};
use crate::readers::ReadOptions;
use crate::scan::Scanner;
use crate::shell::Programs;
use crate::{Bytes, Corpus, Error, Fold, Roles, SkippedFile};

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
        // Largest first, so that no thread is left alone with a big file at the end.
        let mut queue: Vec<_> = self.files.iter().enumerate().collect();
        queue.sort_by_key(|(_, file)| Reverse(file.size));
        let next = AtomicUsize::new(0);
        let options = ReadOptions {
            roles: &self.roles,
            programs: &self.programs,
            needs_content: F::NEEDS_CONTENT,
        };
        let work = |_| {
            let (mut scanner, mut fold) = (Scanner::new(), new_fold());
            let mut done = Vec::new();
            while let Some(&(index, file)) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
                let observe = &mut |event: &crate::Event<'_>| fold.observe(event);
                let log = match &file.key {
                    None => scanner.scan_path(&file.path, options, &progress, observe),
                    Some(key) => {
                        progress(file.size);
                        scanner.scan_rows(&file.path, std::slice::from_ref(key), options, observe)
                    }
                };
                done.push((index, log, fold.finish()));
            }
            done
        };
        let workers = rayon::current_num_threads().min(queue.len());
        let mut done: Vec<_> = (0..workers).into_par_iter().flat_map_iter(work).collect();
        done.sort_by_cached_key(|(index, ..)| *index);

        let (mut files, mut skipped) = (Vec::with_capacity(done.len()), self.unreadable.clone());
        let mut records = Vec::with_capacity(done.len());
        for (index, log, of_file) in done {
            match log {
                Ok(log) => {
                    files.push(log);
                    records.push(of_file);
                }
                Err(reason) => {
                    skipped.push(SkippedFile { path: self.files[index].path.clone(), reason });
                }
            }
        }
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        if files.is_empty() {
            let looked_in = self.looked_in.clone();
            return Err(Error::NoSessions { looked_in, skipped });
        }
        Ok((Corpus::new(files, skipped), records))
    }
}
