//! What `keeper.mjs` is to run, and the command that starts it.

use std::path::Path;
use std::time::Duration;

use agent_host::{Folders, Launch};
use serde_json::json;

use super::command::Script;
use crate::runner::error::Result;
use crate::runner::files;
use crate::runner::words::quoted;

const SOURCE: &str = include_str!("keeper.mjs");
/// The keeper ends a host that nobody has looked at for this long.
pub(super) const LEASE: Duration = Duration::from_secs(30);
/// What a host may take beyond its own limit, to start and to end.
const SLACK: Duration = Duration::from_secs(120);

/// What to run, and what the keeper does besides.
pub(super) struct Orders<'a> {
    pub(super) node: &'a Path,
    pub(super) launch: &'a Launch,
    pub(super) folders: &'a Folders,
    /// How the names of the session files end that are to be copied here as they grow.
    pub(super) session_endings: &'a [&'a str],
    pub(super) stub_url: Option<&'a str>,
    /// Whether what the host leaves running ends with it.
    pub(super) ends_descendants: bool,
    pub(super) limit: Duration,
}

impl Orders<'_> {
    /// Writes the keeper's files into `folder`. It is to relay `port`, if there is one.
    pub(super) fn write(&self, folder: &Path, port: Option<u16>) -> Result<Script> {
        let Self { launch, folders, .. } = self;
        let written = json!({
            "program": launch.program.to_string_lossy(),
            "args": Vec::from_iter(launch.args.iter().map(|it| it.to_string_lossy())),
            "workspace": launch.workspace.to_string_lossy(),
            "sessions": launch.sessions.to_string_lossy(),
            "endings": self.session_endings,
            "port": port,
            "lease_ms": LEASE.as_millis(),
            "ends_descendants": self.ends_descendants,
        });
        for (name, text) in
            [("keeper.mjs", SOURCE), ("orders.json", &written.to_string()), ("events", "")]
        {
            files::write(&folder.join(name), text)?;
        }

        // The image's own home holds its toolchains, so the login script of ours goes there.
        let [node, own, home] = [self.node, folder, &folders.home].map(quoted);
        let mut script = Script::new(format!(
            r#"if [ ! -w "$HOME" ]; then export HOME={home}; elif [ -f {home}/.profile ]; then
                 cat {home}/.profile >>"$HOME/.profile"
                 [ ! -f "$HOME/.bash_profile" ] || cat {home}/.profile >>"$HOME/.bash_profile"
               fi
               {node} {own}/keeper.mjs {own}"#
        ));
        script.variables.insert("TOOLGAUGE_VARIABLES".into(), json!(launch.env).to_string());
        script.limit = self.limit + SLACK;
        Ok(script)
    }
}
