use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use log_builder::{Answer, Session, folder};
use session_model::{Corpus, Error, Host, Logs, NotASession, default_folders};

fn session(id: &str) -> String {
    Session::new(Host::Pi, id).prompt("Go").answer(Answer::saying("Done")).text().to_owned()
}

fn read(paths: &[&Path]) -> Result<Corpus, Error> {
    Ok(Logs::find(paths)?.read(|| ())?.0)
}

#[test]
fn files_that_are_no_sessions_are_named_and_change_nothing_else() {
    let summary = r#"{"type":"summary","leafUuid":"x"}"#;
    let logs =
        folder([&session("a"), "", summary, "{\"level\":\"info\"}\nbroken", "{\n\"torn", "[1, 2]"])
            .unwrap();
    fs::write(logs.path().join("notes.txt"), "not looked at").unwrap();
    let corpus = read(&[logs.path()]).unwrap();
    let reasons: Vec<_> = corpus.skipped.iter().map(|file| file.reason.clone()).collect();
    assert_eq!(reasons[..3], [NotASession::Empty, NotASession::Empty, NotASession::Foreign]);
    assert_eq!(reasons[3].to_string(), "line 2 is torn, or not a JSON object");
    assert_eq!(reasons[4], NotASession::Foreign);
    assert_eq!((corpus.intake().files, corpus.intake().skipped_lines), (1, 0));
}

#[test]
fn a_file_reached_twice_is_read_once() {
    let logs = folder([session("a")]).unwrap();
    #[cfg(unix)]
    for (target, name) in [
        (".", "loop"),
        (".", "other-loop"),
        ("0.jsonl", "alias.jsonl"),
        ("self.jsonl", "self.jsonl"),
    ] {
        std::os::unix::fs::symlink(target, logs.path().join(name)).unwrap();
    }
    let corpus = read(&[logs.path(), &logs.path().join("./0.jsonl"), logs.path()]).unwrap();
    assert_eq!(
        Vec::from_iter(corpus.files.iter().map(|file| &file.path)),
        [&logs.path().join("0.jsonl")]
    );
}

#[test]
fn logs_that_a_host_has_set_aside_are_found() {
    let logs = tempfile::tempdir().unwrap();
    let found = [
        "a.jsonl.deleted.2026-01-02T03-04-05.000Z",
        "b.jsonl.record",
        "c.jsonl.reset.2026-01-02T03-04-05Z",
    ];
    for name in found.iter().chain(&["d.jsonl.lock", "e.jsonl.recording"]) {
        fs::write(logs.path().join(name), session(name)).unwrap();
    }
    let corpus = read(&[logs.path()]).unwrap();
    assert_eq!(
        Vec::from_iter(corpus.files.iter().map(|file| file.path.file_name().unwrap())),
        found
    );
}

#[test]
fn compressed_logs_are_read_and_a_cut_one_keeps_what_it_has() {
    let logs = tempfile::tempdir().unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(session("a").as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    fs::write(logs.path().join("a.jsonl.gz"), &gzip).unwrap();
    fs::write(
        logs.path().join("b.JSONL.ZST"),
        zstd::encode_all(session("b").as_bytes(), 1).unwrap(),
    )
    .unwrap();
    fs::write(logs.path().join("cut.jsonl.gz"), &gzip[..gzip.len() - 4]).unwrap();
    let corpus = read(&[logs.path()]).unwrap();
    assert_eq!(Vec::from_iter(corpus.files.iter().map(|file| file.skipped_line_count)), [0, 0, 1]);
}

#[test]
fn a_missing_path_and_an_empty_folder_are_errors_that_name_them() {
    let logs = folder([session("a")]).unwrap();
    let missing = read(&[logs.path(), Path::new("no-such-folder")]).unwrap_err();
    assert_eq!(missing.to_string(), "cannot read no-such-folder");

    let empty = tempfile::tempdir().unwrap();
    let nothing = read(&[empty.path()]).unwrap_err();
    assert_eq!(nothing.to_string(), format!("no session logs found in {}", empty.path().display()));
}

#[test]
fn default_folders_honour_the_hosts_variables() {
    let variable = |name| match name {
        "PI_CODING_AGENT_DIR" => Some("~/pi".into()),
        "OPENCODE_DB" => Some("own.db".into()),
        "CLAUDE_CONFIG_DIR" => Some("/claude".into()),
        _ => Some("".into()),
    };
    let expected = [
        "/h/pi/sessions",
        "/claude/projects",
        "/h/.codex/sessions",
        "/h/.codex/archived_sessions",
        "/h/.gemini/tmp",
        "/h/.local/share/opencode/own.db",
        "/h/.copilot/session-state",
    ];
    assert_eq!(default_folders(Path::new("/h"), variable), expected.map(PathBuf::from));
}

#[test]
fn pis_setting_moves_its_folder_unless_its_variable_does() {
    let home = tempfile::tempdir().unwrap();
    let agent = home.path().join(".pi/agent");
    fs::create_dir_all(&agent).unwrap();
    let first_folder = |settings: &str, moved: &str| {
        fs::write(agent.join("settings.json"), settings).unwrap();
        default_folders(home.path(), |name| {
            (name == "PI_CODING_AGENT_SESSION_DIR").then(|| moved.into())
        })
        .remove(0)
    };
    assert_eq!(first_folder("\u{feff}{\"sessionDir\": \"~/kept\"}", ""), home.path().join("kept"));
    assert_eq!(first_folder(r#"{"sessionDir": "~/kept"}"#, "/moved"), Path::new("/moved"));
    assert_eq!(first_folder("{torn", ""), agent.join("sessions"));
}
