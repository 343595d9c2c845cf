//! Where Pi keeps its sessions, and where its forks and extensions keep their subagents'.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{self, Path, PathBuf};

use compact_str::CompactString;
use serde::Deserialize;

use crate::discover::with_home;
use crate::log_stem;
use crate::readers::Setting;
use crate::sidecars::Sidecars;

/// A header, and the title that oh-my-pi puts before it, come within this many bytes.
const HEAD: u64 = 64 << 10;

/// The variable overrides every setting. The current project's setting moves only its own sessions.
pub(super) fn folders(home: &Path, variable: Setting<'_>) -> Vec<PathBuf> {
    if let Some(folder) = variable("PI_CODING_AGENT_SESSION_DIR") {
        return vec![folder];
    }
    let agent = variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent"));
    let [of_user, of_project] = [&agent, Path::new(".pi")]
        .map(|folder| session_dir(folder).map(|setting| with_home(&setting, home)));
    [of_user.unwrap_or_else(|| agent.join("sessions"))].into_iter().chain(of_project).collect()
}

/// Pi too goes on without settings that it cannot read.
fn session_dir(folder: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(folder.join("settings.json")).ok()?;
    let settings: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    settings["sessionDir"].as_str().filter(|setting| !setting.is_empty()).map(Into::into)
}

/// The session that the session `id` at `path` works for. A subagent's transcript lies below a
/// folder that is named as its parent's file is, less the ending.
pub(super) fn parent_session(
    path: &Path,
    id: &str,
    sidecars: &mut Sidecars,
) -> Option<CompactString> {
    let path = path::absolute(path).ok()?;
    let folders = path.ancestors().skip(1);
    let by_name = folders.clone().filter_map(|folder| id_in_name(folder.file_name()?.to_str()?));
    let by_header = || {
        // Sessions that are named by their own ids are no subagents of a file that joins them.
        let is_named_by_id = log_stem(&path).is_some_and(|stem| stem.ends_with(id));
        let folders = folders.take_while(|_| !is_named_by_id);
        folders.map_while(|folder| id_in_file_beside(folder, sidecars)).last()
    };
    by_name.last().map(Into::into).or_else(by_header).filter(|parent| parent != id)
}

/// The id in a name such as `2026-05-31T14-30-05-000Z_ID`.
fn id_in_name(name: &str) -> Option<&str> {
    const TIME: &str = "0000-00-00T00-00-00-000Z_";
    let (time, id) = name.split_at_checked(TIME.len())?;
    let shape = time.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    (shape.eq(TIME.bytes()) && !id.is_empty()).then_some(id)
}

fn id_in_file_beside(folder: &Path, sidecars: &mut Sidecars) -> Option<CompactString> {
    #[derive(Deserialize)]
    struct Entry {
        r#type: String,
        id: Option<String>,
    }
    let mut path = folder.as_os_str().to_owned();
    path.push(".jsonl");
    let file = sidecars.open(path.into())?;
    let entries = serde_json::Deserializer::from_reader(BufReader::new(file.take(HEAD)));
    let mut entries = entries.into_iter::<Entry>().map_while(Result::ok);
    entries.find(|entry| entry.r#type == "session")?.id.map(Into::into)
}
