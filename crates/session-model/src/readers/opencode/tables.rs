//! Where OpenCode's database is, and the queries that give its rows the shape of an export.

use std::fs;
use std::path::{Path, PathBuf};

use crate::readers::Setting;
use crate::source::Tables;

/// The database also holds the user's keys, in tables that no query here names.
pub(super) static TABLES: Tables = Tables {
    is_name,
    logs: "SELECT id FROM session WHERE EXISTS (
               SELECT 1 FROM message JOIN part ON part.message_id = message.id
               WHERE message.session_id = session.id
           ) ORDER BY time_created, id",
    records: &[SESSION, MESSAGES],
};

/// A subagent may have subagents, and each works for the session at the top.
const SESSION: &str = "
    WITH RECURSIVE above (id) AS (
        SELECT parent_id FROM session WHERE id = ?1
        UNION SELECT parent_id FROM session JOIN above USING (id)
    )
    SELECT 0, json_object('messages', json_array(), 'info', json_object(
        'id', id, 'directory', directory, 'version', version,
        'time', json_object('created', time_created),
        'permission', CASE WHEN json_valid(permission) THEN json(permission) END,
        'parentID', coalesce(
            (SELECT id FROM above JOIN session AS top USING (id) WHERE top.parent_id IS NULL),
            parent_id
        )
    ))
    FROM session WHERE id = ?1";

/// Only its row tells when a part began. Texts are joined unparsed, for the reader to judge.
const MESSAGES: &str = r#"
    SELECT rowid, concat('{"id":', json_quote(id), ',"info":', data, ',"parts":[', (
        SELECT group_concat(concat('{"created":', time_created, ',"part":', data, '}'))
        FROM (SELECT time_created, data FROM part WHERE message_id = message.id ORDER BY id)
    ), ']}')
    FROM message WHERE session_id = ?1 ORDER BY time_created, id"#;

const NAME: &str = "opencode.db";

/// A preview build adds its channel to the name.
fn is_name(name: &str) -> bool {
    name == NAME || name.starts_with("opencode-") && name.ends_with(".db")
}

/// The databases themselves: their folder also holds keys and whole repositories.
pub(super) fn databases(home: &Path, setting: Setting<'_>) -> Vec<PathBuf> {
    let folder =
        setting("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share")).join("opencode");
    if let Some(chosen) = setting("OPENCODE_DB") {
        return vec![folder.join(chosen)];
    }
    let names =
        fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let previews = names.filter(|name| name != NAME && name.to_str().is_some_and(is_name));
    [NAME.into()].into_iter().chain(previews).map(|name| folder.join(name)).collect()
}
