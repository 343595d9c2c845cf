//! The image that one of our tasks runs in on Harbor.

use std::path::{Path, PathBuf};

use super::{INSTRUCTION, SETTINGS};
use crate::runner::error::{Attempting, Result};
use crate::runner::experiment::toml_file::resolve;
use crate::runner::files;

#[derive(Clone, Debug)]
pub(crate) enum Image {
    Named(String),
    Dockerfile(PathBuf),
}

/// An image, as a task of Harbor's that has no prompt and no tests.
#[derive(Debug)]
pub(crate) struct FrozenImage {
    pub(crate) folder: PathBuf,
    pub(crate) digest: String,
}

impl Image {
    /// Reads the keys `image` and `dockerfile` of a file in `folder`.
    pub(crate) fn given(
        name: Option<&str>,
        dockerfile: Option<&Path>,
        folder: &Path,
    ) -> std::result::Result<Option<Self>, String> {
        match (name, dockerfile.map(|written| (written, resolve(folder, written)))) {
            (Some(_), Some(_)) => Err("give an `image` or a `dockerfile`, not both".into()),
            (None, Some((_, file))) if file.is_file() => Ok(Some(Self::Dockerfile(file))),
            (None, Some((written, _))) => {
                Err(format!("there is no Dockerfile {}", written.display()))
            }
            (name, None) => Ok(name.map(|name| Self::Named(name.into()))),
        }
    }

    /// Copies it into `store`. A Dockerfile comes with its folder, unless that holds `answers`.
    pub(crate) fn freeze(&self, answers: &[impl AsRef<Path>], store: &Path) -> Result<FrozenImage> {
        let (settings, dockerfile, context) = match self {
            Self::Named(name) => {
                (format!("environment.docker_image = {}\n", toml::Value::from(&**name)), None, None)
            }
            Self::Dockerfile(file) => {
                let holds_none =
                    |it: &&Path| answers.iter().all(|answer| !answer.as_ref().starts_with(it));
                (String::new(), Some(files::read_text(file)?), file.parent().filter(holds_none))
            }
        };
        let contents = context.map(files::all_contents).transpose()?.unwrap_or_default();
        let text = dockerfile.as_deref().unwrap_or_default();
        let digest = files::digest([&settings, text, &files::digest_of(&contents)]);
        let folder = store.join("images").join(format!("tool-ab-{digest}"));
        if !folder.exists() {
            let build = folder.join("environment");
            std::fs::create_dir_all(&build).trying_to("create", &build)?;
            context.map(|context| files::copy_tree(context, &build, |_| true)).transpose()?;
            if let Some(text) = dockerfile {
                // The copy may be a link to the user's own.
                std::fs::remove_file(build.join("Dockerfile")).ok();
                files::write(&build.join("Dockerfile"), text)?;
            }
            files::write(&folder.join(SETTINGS), settings)?;
            files::write(&folder.join(INSTRUCTION), "")?;
        }
        Ok(FrozenImage { folder, digest })
    }
}
