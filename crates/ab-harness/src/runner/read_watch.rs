//! Noticing when an answer is opened, for runs that nothing keeps from reading it.
//!
//! Only Linux tells of that. macOS can always confine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::{Attempting, Result};
use super::files;

/// Watches the files of some folders. It cannot tell who opens one.
#[derive(Default)]
pub(super) struct ReadWatch(Mutex<State>);

#[derive(Default)]
struct State {
    notices: system::Notices,
    /// The folders that the harness is reading itself, each once for every reader.
    excused: Vec<PathBuf>,
    opened: BTreeSet<PathBuf>,
}

impl ReadWatch {
    /// Watches `roots` and the folders below them.
    pub(super) fn new<'a>(roots: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let mut state = State::default();
        for root in roots {
            let below = files::walk(root, |entry| entry.file_type().is_dir())?;
            for folder in below.iter().map(|(_, entry)| entry.path()).chain([root]) {
                state.notices.watch(folder).trying_to("watch", folder)?;
            }
        }
        Ok(Self(Mutex::new(state)))
    }

    /// Does `work`, and passes over what is opened in `folders` meanwhile.
    pub(super) fn excusing<T>(&self, folders: &[PathBuf], work: impl FnOnce() -> T) -> T {
        self.caught_up().excused.extend_from_slice(folders);
        let result = work();
        let excused = &mut self.caught_up().excused;
        for folder in folders {
            excused.iter().position(|it| it == folder).map(|at| excused.swap_remove(at));
        }
        result
    }

    /// The files that were opened with no excuse, since the start.
    pub(super) fn opened(&self) -> Vec<PathBuf> {
        self.caught_up().opened.iter().cloned().collect()
    }

    fn caught_up(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut opened = state.notices.take();
        opened.retain(|file| !state.excused.iter().any(|folder| file.starts_with(folder)));
        state.opened.extend(opened);
        state
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    #[derive(Default)]
    pub(super) struct Notices {
        queue: Option<OwnedFd>,
        folders: HashMap<i32, PathBuf>,
    }

    impl Notices {
        pub(super) fn watch(&mut self, folder: &Path) -> io::Result<()> {
            let queue = match &mut self.queue {
                Some(queue) => queue,
                none => none.insert(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?),
            };
            self.folders
                .insert(inotify::add_watch(queue, folder, WatchFlags::OPEN)?, folder.into());
            Ok(())
        }

        /// The files opened since the last call.
        pub(super) fn take(&self) -> Vec<PathBuf> {
            let (mut buffer, mut opened) = ([MaybeUninit::uninit(); 4096], Vec::new());
            let Some(queue) = &self.queue else { return opened };
            let mut notices = inotify::Reader::new(queue, &mut buffer);
            while let Ok(notice) = notices.next() {
                if !notice.events().contains(ReadFlags::ISDIR)
                    && let Some((folder, name)) =
                        self.folders.get(&notice.wd()).zip(notice.file_name())
                {
                    opened.push(folder.join(OsStr::from_bytes(name.to_bytes())));
                }
            }
            opened
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};

    #[derive(Default)]
    pub(super) struct Notices;

    impl Notices {
        pub(super) fn watch(&mut self, _: &Path) -> io::Result<()> {
            Ok(())
        }

        pub(super) fn take(&self) -> Vec<PathBuf> {
            Vec::new()
        }
    }
}
