//! What a chat's place says: `PROJECT/chats/CHAT`, or `PROJECT/chats/PARENT/CHAT` for a subagent.

use std::io;
use std::path::{self, Path};

use crate::sidecars::Sidecars;

#[derive(Default)]
pub(super) struct Place {
    /// The folder that the host worked in.
    pub(super) project: Option<String>,
    /// The session that a subagent's chat in this place works for.
    pub(super) parent: Option<String>,
}

pub(super) fn of(chat: &Path, sidecars: &mut Sidecars) -> Place {
    let chat = path::absolute(chat).unwrap_or_default();
    let chats = chat.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"));
    let marker = chats.and_then(|chats| sidecars.open(chats.with_file_name(".project_root")));
    let project = marker.and_then(|file| io::read_to_string(file).ok());
    let folder = chat.parent().filter(|&folder| Some(folder) != chats);
    Place {
        project: project.map(|root| root.trim().into()),
        parent: folder.and_then(Path::file_name).map(|name| name.to_string_lossy().into()),
    }
}
