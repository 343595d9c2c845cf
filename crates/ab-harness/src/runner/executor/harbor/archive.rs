//! Files on their way to or from an environment. Back ends differ in what their own copying keeps
//! of links and modes, so each transfer is one archive.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tempfile::TempPath;
use walkdir::WalkDir;

use crate::runner::error::{Attempting, Result};
use crate::runner::files;

/// A file that is removed on drop.
#[derive(Debug)]
pub(super) struct Archive(TempPath);

impl Archive {
    /// An empty file in `folder`.
    pub(super) fn place_in(folder: &Path) -> Result<Self> {
        let file = tempfile::NamedTempFile::new_in(folder).trying_to("write in", folder)?;
        // The environment's user is another.
        file.as_file()
            .set_permissions(Permissions::from_mode(0o644))
            .trying_to("write in", folder)?;
        Ok(Self(file.into_temp_path()))
    }

    /// Packs each file or folder, to be unpacked from the root at the path beside it.
    pub(super) fn of<'p>(
        moves: impl IntoIterator<Item = (&'p Path, &'p Path)>,
        folder: &Path,
    ) -> Result<Self> {
        let archive = Self::place_in(folder)?;
        let file = File::create(archive.path()).trying_to("write in", folder)?;
        let mut builder = tar::Builder::new(GzEncoder::new(file, Compression::fast()));
        builder.follow_symlinks(false);
        for (from, to) in moves {
            append(&mut builder, from, to).trying_to("pack", from)?;
        }
        builder.into_inner().and_then(GzEncoder::finish).trying_to("write in", folder)?;
        Ok(archive)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Makes `folder` hold what the archive does. No entry can lead out of it.
    pub(super) fn replace(&self, folder: &Path) -> Result<()> {
        files::remove_tree(folder);
        let unpack = || {
            fs::create_dir_all(folder)?;
            tar::Archive::new(GzDecoder::new(File::open(self.path())?)).unpack(folder)
        };
        unpack().trying_to("unpack into", folder)
    }
}

fn append(builder: &mut tar::Builder<impl io::Write>, from: &Path, to: &Path) -> io::Result<()> {
    // A folder that is laid over another leaves that one's mode as it is.
    for entry in WalkDir::new(from).min_depth(usize::from(from != to)) {
        let entry = entry?;
        let inside = entry.path().strip_prefix(from).unwrap_or(entry.path());
        let name: std::path::PathBuf = to.iter().skip(1).chain(inside).collect();
        let kind = entry.file_type();
        if kind.is_file() || kind.is_dir() || kind.is_symlink() {
            builder.append_path_with_name(entry.path(), name)?;
        }
    }
    Ok(())
}
