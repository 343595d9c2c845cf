//! A host on another machine, such as a container.

use std::env;
use std::fmt::Debug;
use std::path::Path;

use crate::describe::RELAY_VARIABLE;
use crate::process::Output;
use crate::{Error, Folders, Launch, Setup, Transport, WaitLimit};

/// Another machine that has a host. The host's [`Folders`], and all that its [`Setup`] names, are
/// to lie at the same paths there as here. It keeps its own `HOME`, and its own way to the network.
pub trait Place: Debug + Send + Sync {
    /// Its `PATH`.
    fn search_path(&self) -> &str;

    /// Its Node.
    fn node(&self) -> &Path;

    /// Whether a program called `name` is in one of the folders of `search_path` there.
    fn has_program(&self, name: &str, search_path: &str) -> bool;

    /// Runs `launch` there, with a way to the stub at `stub_url`, until it ends or `is_done`. Then
    /// brings its home folder back.
    ///
    /// # Errors
    /// When the machine fails.
    fn run_until(
        &self,
        launch: &Launch,
        folders: &Folders,
        stub_url: &str,
        wait_limit: &WaitLimit,
        is_done: &dyn Fn() -> bool,
    ) -> Result<Output, Error>;
}

impl Setup {
    /// The same, with the programs of `place` where it had this machine's.
    pub(crate) fn for_place(&self, place: &dyn Place) -> Self {
        let (mut setup, here) = (self.clone(), env::var("PATH").unwrap_or_default());
        let path = setup.env.entry("PATH".into()).or_insert(here.clone());
        if let Some(front) = path.strip_suffix(&here) {
            *path = format!("{front}{}", place.search_path());
        }
        for server in &mut setup.mcp_servers {
            if let Transport::Stdio { command, env, .. } = &mut server.transport {
                env.entry("PATH".into()).or_insert(place.search_path().into());
                if let Some(node) = command.first_mut().filter(|_| env.contains_key(RELAY_VARIABLE))
                {
                    *node = place.node().to_string_lossy().into();
                }
            }
        }
        setup
    }
}
