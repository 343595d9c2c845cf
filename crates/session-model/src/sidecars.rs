//! The other files that a reader looks at while it reads a log.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bitcode::{Decode, Encode};

use crate::Identity;
use crate::stamp::Stamp;

/// Each as it was found, or as missing. A reader opens them here, so that a cache learns of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sidecars(Vec<(PathBuf, Option<Stamp>)>);

/// The same, as a cache keeps them.
#[derive(Encode, Decode)]
pub(crate) struct SettledSidecars(Vec<(String, Option<Identity>)>);

impl Sidecars {
    /// Opens the absolute `path`, if it is a file.
    pub(crate) fn open(&mut self, path: PathBuf) -> Option<File> {
        let found = path.metadata().ok().filter(|found| found.is_file());
        let file = found.as_ref().and_then(|_| File::open(&path).ok());
        if self.0.iter().all(|(known, _)| *known != path) {
            self.0.push((path, found.as_ref().and_then(Stamp::of)));
        }
        file
    }

    /// None unless each had settled by the time that reading `began`.
    pub(crate) fn settled(self, began: SystemTime) -> Option<SettledSidecars> {
        let settled = |(path, stamp): (PathBuf, Option<Stamp>)| {
            let path = path.into_os_string().into_string().ok()?;
            let has_settled = stamp.is_none_or(|stamp| stamp.settles <= began);
            has_settled.then(|| (path, stamp.map(|stamp| stamp.identity)))
        };
        self.0.into_iter().map(settled).collect::<Option<_>>().map(SettledSidecars)
    }
}

impl SettledSidecars {
    pub(crate) fn are_unchanged(&self) -> bool {
        let now = |path| Some(Stamp::of(&Path::new(path).metadata().ok()?)?.identity);
        self.0.iter().all(|(path, then)| now(path) == *then)
    }
}
