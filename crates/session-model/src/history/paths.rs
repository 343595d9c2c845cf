//! The files that a call reads, prints or changes.

use foldhash::HashMap;

use crate::{Call, CallId, Identity, PathId, Role, path};

/// Gives each file of a log one id, however calls spell it.
#[derive(Default)]
pub(crate) struct PathFinder {
    /// With the last call that named each.
    ids: HashMap<Identity, (PathId, Option<CallId>)>,
    found: Vec<PathId>,
    folder: String,
    resolved: String,
}

impl PathFinder {
    /// The files of `call`, made in the folder `cwd`. New ones are added to `names`.
    #[inline]
    pub(crate) fn find(
        &mut self,
        call: &Call<'_>,
        cwd: &str,
        names: &mut Vec<Box<str>>,
    ) -> &[PathId] {
        self.found.clear();
        let named =
            call.path.filter(|_| matches!(call.role, Role::Read | Role::Edit | Role::Write));
        let printed = call.script.iter().flat_map(|script| script.heads());
        let printed = printed.filter_map(|head| head.file_shown());
        for file in named.into_iter().chain(call.more_paths.iter().copied()).chain(printed) {
            let base = match call.workdir {
                Some(workdir) if workdir.starts_with('/') => workdir,
                Some(workdir) => {
                    path::resolve(cwd, workdir, &mut self.folder);
                    &self.folder
                }
                None => cwd,
            };
            path::resolve(base, file, &mut self.resolved);
            let (id, last_call) =
                self.ids.entry(Identity::of(&self.resolved)).or_insert_with(|| {
                    names.push(self.resolved.as_str().into());
                    (PathId::at(names.len() - 1), None)
                });
            if last_call.replace(call.id) != Some(call.id) {
                self.found.push(*id);
            }
        }
        &self.found
    }
}
