//! What all three programs share: formats, files, exit codes, help and completions.
#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::Stdio;

use assert_cmd::prelude::*;
use predicates::str::contains;
use tempfile::TempDir;

const PROGRAMS: [&str; 3] = [
    env!("CARGO_BIN_EXE_tool-cost"),
    env!("CARGO_BIN_EXE_active-time"),
    env!("CARGO_BIN_EXE_tool-ab"),
];

fn command(program: &str, home: &Path, arguments: &str) -> std::process::Command {
    let mut command = std::process::Command::new(program);
    command.env_clear().env("HOME", home).current_dir(home).args(arguments.split_whitespace());
    command
}

fn report(home: &TempDir, flags: &str) -> std::process::Command {
    command(PROGRAMS[2], home.path(), &format!("report runs.csv {flags}"))
}

fn home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    fs::write(
        home.path().join("runs.csv"),
        "set,task,model,arm,repeat,cost\ns,t,m,a,1,1\ns,t,m,b,1,2\n",
    )
    .unwrap();
    home
}

#[test]
fn a_file_takes_its_format_from_its_ending() {
    let home = home();
    for (name, format) in [
        ("r.HTML", "html"),
        ("r.md", "markdown"),
        ("r.json", "json"),
        ("r.csv", "csv"),
        ("r.tsv", "tsv"),
        ("r.txt", "table"),
    ] {
        report(&home, &format!("-o {name}")).assert().success().stdout("");
        report(&home, &format!("--format {format}"))
            .assert()
            .stdout(fs::read(home.path().join(name)).unwrap());
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 7, "a draft was left behind");
}

#[test]
fn a_bad_destination_is_refused_before_any_input_is_read() {
    let home = tempfile::tempdir().unwrap();
    report(&home, "-o r.xlsx").assert().code(2).stderr(contains("end it in .html"));
    report(&home, "-o nowhere/r.md").assert().code(2).stderr(contains("cannot write nowhere/r.md"));
}

#[test]
fn a_failure_leaves_the_old_file() {
    let home = home();
    fs::write(home.path().join("r.md"), "old").unwrap();
    report(&home, "-o r.md --compare a:c").assert().code(2);
    assert_eq!(fs::read_to_string(home.path().join("r.md")).unwrap(), "old");
}

#[cfg(unix)]
#[test]
fn a_link_a_device_and_a_private_file_stay_what_they_are() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let home = home();
    let (file, link) = (home.path().join("private.md"), home.path().join("link.md"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    report(&home, "-o link.md").assert().success();
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().starts_with("# "));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    report(&home, "--json -o /dev/stdout").assert().success().stdout(contains("\"schema\": 1"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    report(&home(), "").stdout(writer).stderr(Stdio::piped()).assert().success().stderr("");
}

#[test]
fn colour_goes_only_where_it_is_wanted() {
    let home = home();
    let is_coloured =
        |command: &mut std::process::Command| command.output().unwrap().stdout.contains(&0x1b);
    assert!(!is_coloured(&mut report(&home, "")));
    assert!(is_coloured(report(&home, "").env("CLICOLOR_FORCE", "1")));
}

#[test]
fn an_error_cannot_drive_the_terminal() {
    let home = home();
    let mut forced = report(&home, "--compare a:\x1b]0;owned\x07");
    forced.env("CLICOLOR_FORCE", "1").assert().code(2).stderr(contains(r"`\u{1b}]0;owned\u{7}`"));
}

#[test]
fn every_program_completes_in_every_shell() {
    let home = home();
    for program in PROGRAMS {
        let name = Path::new(program).file_stem().unwrap().to_str().unwrap();
        for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
            let arguments = format!("--completions {shell}");
            command(program, home.path(), &arguments)
                .assert()
                .success()
                .stdout(contains(name))
                .stdout(contains("jobs"));
        }
        command(program, home.path(), "--completions csh")
            .assert()
            .code(2)
            .stderr(contains("possible values"));
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let home = home();
    let subcommands =
        [&[""][..], &["", "pairs"], &["", "init", "check", "run", "report", "review"]];
    for (program, subcommands) in PROGRAMS.into_iter().zip(subcommands) {
        for subcommand in subcommands {
            command(program, home.path(), &format!("{subcommand} --help"))
                .assert()
                .success()
                .stdout(contains("Example"));
        }
    }
}
