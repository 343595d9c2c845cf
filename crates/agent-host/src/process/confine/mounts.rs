//! A mount namespace, for what Landlock does not cover: file modes, times and names.
//!
//! In it everything but the writable paths is read-only, and hidden folders are empty. It is
//! entered between `fork` and `exec`, where nothing may allocate or lock, so every path is
//! prepared before.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use rustix::fs::{CWD, Mode, OFlags, mkdir, open};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind,
    mount_change, move_mount, open_tree,
};
use rustix::process::{chdir, getegid, geteuid};
use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use super::{Access, Confinement};

/// Containers and some distributions refuse namespaces, at one step or another.
pub(super) fn are_available() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let mut trial = Command::new("/bin/sh");
        trial.args(["-c", ":"]).current_dir("/").stdin(Stdio::null());
        let limits = Confinement::writing_to(["/dev"]).hiding(["/proc/sys"]);
        attach(&limits, &mut trial).and_then(|()| trial.status()).is_ok_and(|it| it.success())
    });
    *WORKS
}

struct Mount {
    path: CString,
    access: Access,
    is_folder: bool,
    /// The folders above it, outermost first, which an empty folder may have covered.
    parents: Vec<CString>,
    /// A copy of the real thing, taken before anything covers it.
    tree: Option<OwnedFd>,
}

/// Makes `command` enter a namespace that holds it to `limits`.
pub(super) fn attach(limits: &Confinement, command: &mut Command) -> io::Result<()> {
    let mut rules = limits.rules.clone();
    let beside_locks = limits.locks.iter().filter_map(|lock| lock.parent());
    rules.extend(beside_locks.map(|folder| (folder.to_owned(), Access::Writable)));
    let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
    let mut mounts = Vec::new();
    for (path, &access) in rules.iter().filter(|(path, _)| path.exists()) {
        let is_covered =
            path.ancestors().skip(1).find_map(|it| rules.get(it)) == Some(&Access::Hidden);
        let changes_something = match access {
            Access::Hidden => !is_covered,
            Access::Readable => is_covered,
            Access::Writable => true,
        };
        if changes_something {
            let above = path.ancestors().skip(1).filter(|_| is_covered);
            let mut parents = above.map(text).collect::<Result<Vec<_>, _>>()?;
            parents.reverse();
            mounts.push(Mount {
                path: text(path)?,
                access,
                is_folder: path.is_dir(),
                parents,
                tree: None,
            });
        }
    }
    let folder =
        command.get_current_dir().map_or_else(std::env::current_dir, std::path::absolute)?;
    let folder = text(&folder)?;
    let [user, group] = [geteuid().as_raw(), getegid().as_raw()].map(|id| format!("{id} {id} 1"));
    let enter = move || {
        unshare(&user, &group)?;
        arrange(&mut mounts)?;
        // The old working folder is on a mount that is now covered.
        chdir(&folder)?;
        // Or a command of root's could make the mounts writable again.
        Ok(remove_capability_from_bounding_set(CapabilitySet::SYS_ADMIN)?)
    };
    // SAFETY: `enter` makes only system calls.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// Without privileges, a mount namespace needs a user namespace, in which the user stays the same.
fn unshare(user: &str, group: &str) -> io::Result<()> {
    // SAFETY: the call takes only flags, and the process has one thread.
    let unshare = |flags| succeeded(unsafe { libc::unshare(flags) }.into());
    if unshare(libc::CLONE_NEWNS).is_ok() {
        return Ok(());
    }
    unshare(libc::CLONE_NEWNS | libc::CLONE_NEWUSER)?;
    let settings = [
        (c"/proc/self/setgroups", "deny"),
        (c"/proc/self/uid_map", user),
        (c"/proc/self/gid_map", group),
    ];
    for (file, text) in settings {
        rustix::io::write(open(file, OFlags::WRONLY, Mode::empty())?, text.as_bytes())?;
    }
    Ok(())
}

fn arrange(mounts: &mut [Mount]) -> io::Result<()> {
    mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    copy_trees(mounts, Access::Writable)?;
    make_read_only(c"/")?;
    copy_trees(mounts, Access::Readable)?;
    for Mount { path, is_folder, parents, tree, .. } in mounts {
        let path = path.as_c_str();
        match tree.take() {
            None => {
                let covered = match is_folder {
                    true => mount(c"tmpfs", path, c"tmpfs", MountFlags::empty(), c"mode=755"),
                    false => mount_bind(c"/dev/null", path),
                };
                // Another experiment's scratch folder may have gone meanwhile.
                if covered != Err(Errno::NOENT) {
                    covered?;
                }
            }
            Some(tree) => {
                // Most of these exist, and one that cannot be made fails the mount.
                for folder in parents.iter().map(CString::as_c_str).chain(is_folder.then_some(path))
                {
                    mkdir(folder, Mode::RWXU).ok();
                }
                if !*is_folder && !parents.is_empty() {
                    open(path, OFlags::CREATE, Mode::RUSR).ok();
                }
                move_mount(tree, c"", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
            }
        }
    }
    Ok(())
}

fn copy_trees(mounts: &mut [Mount], access: Access) -> io::Result<()> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE;
    for mount in mounts.iter_mut().filter(|mount| mount.access == access) {
        mount.tree = Some(open_tree(CWD, mount.path.as_c_str(), flags)?);
    }
    Ok(())
}

fn make_read_only(root: &CStr) -> io::Result<()> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (path, size) = (root.as_ptr(), size_of_val(&change));
    // SAFETY: both pointers are valid for the call, and `size` is that of `change`.
    succeeded(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path,
            libc::AT_RECURSIVE,
            &raw const change,
            size,
        )
    })
}

fn succeeded(status: libc::c_long) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
