//! The `[harbor]` table of an experiment file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::runner::task::Image;

/// It has Node, git, Python and a C compiler.
const USUAL_IMAGE: &str = "node:22-bookworm";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct HarborSpec {
    pub(crate) command: Option<PathBuf>,
    pub(crate) version: Option<String>,
    /// Harbor's own `environment` table, which it checks itself.
    pub(crate) environment: Map<String, Value>,
    image: Option<String>,
    dockerfile: Option<PathBuf>,
    /// What a host may reach although its task limits the network.
    pub(crate) allowed_hosts: Vec<String>,
    pub(crate) reward: Option<String>,
}

impl HarborSpec {
    /// What is wrong with it, if anything. Its paths are relative to `folder`.
    pub(super) fn problem(&self, folder: &Path) -> Option<String> {
        let is_exact = |version: &String| {
            version.starts_with(|c: char| c.is_ascii_digit())
                && version.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
        };
        let is_word =
            |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if self.command.is_some() && self.version.is_some() {
            Some("give Harbor a `command` or a `version`, not both".into())
        } else if let Some(version) = self.version.as_ref().filter(|it| !is_exact(it)) {
            Some(format!("Harbor cannot be pinned to `{version}`: give a version such as 0.26.0"))
        } else if let Some(name) = self.back_end().filter(|name| !is_word(name)) {
            Some(format!("`{name}` is no `type` of environment; a class goes in `import_path`"))
        } else {
            Image::given(self.image.as_deref(), self.dockerfile.as_deref(), folder).err()
        }
    }

    /// The image of the tasks that name none.
    pub(crate) fn image(&self, folder: &Path) -> Image {
        let given = Image::given(self.image.as_deref(), self.dockerfile.as_deref(), folder);
        given.ok().flatten().unwrap_or(Image::Named(USUAL_IMAGE.into()))
    }

    /// The one of Harbor's own back ends that it names.
    pub(crate) fn back_end(&self) -> Option<&str> {
        self.environment.get("type")?.as_str()
    }

    pub(crate) fn environment_name(&self) -> &str {
        let class = self.environment.get("import_path").and_then(Value::as_str);
        class.or(self.back_end()).unwrap_or("docker")
    }
}
