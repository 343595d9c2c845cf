//! No output replaces an input or another output.
#![cfg(test)]
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::prelude::*;
use predicates::str::contains;
use tempfile::TempDir;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata");

/// A home folder with an input of every kind.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        let sample = |name| fs::read_to_string(Path::new(SAMPLES).join(name)).unwrap();
        let log = sample("declarations/notes-session.jsonl");
        for (name, text) in [
            ("logs/a.jsonl", &*log),
            ("logs/torn.jsonl", "{\"type\": \"sess"),
            ("b/a.jsonl", &log),
            ("foreign.jsonl", "{\"level\": \"info\"}\n"),
            ("rules.toml", ""),
            ("tools.json", &sample("declarations/notes-tools.json")),
            ("runs.csv", &sample("ab/runs.csv")),
            ("plan.csv", "scenario,run,path\ns,a,logs/a.jsonl\ns,b,foreign.jsonl\n"),
            ("ms.csv", "scenario,a,b\ns,100,200\nt,300,350\n"),
            ("server.js", "// A server."),
            ("mcp.json", "{}"),
            ("plugin/package.json", "{}"),
            ("plugin/skills/one/SKILL.md", "A skill."),
            ("results/rules.toml", ""),
            ("results/runs/1/checker.txt", "ok"),
            ("results/review/notes.md", "Mine."),
            ("results/review-key.json", "{}"),
        ] {
            fs::create_dir_all(home.path(name).parent().unwrap()).unwrap();
            fs::write(home.path(name), text).unwrap();
        }
        symlink("tools.json", home.path("link.json")).unwrap();
        symlink("new.csv", home.path("dangling.csv")).unwrap();
        symlink(".", home.path("here")).unwrap();
        fs::hard_link(home.path("tools.json"), home.path("hard.json")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Words are split at spaces, and `+` stands for a space inside one.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ').map(|word| word.replace('+', " "));
        let programs = Path::new(env!("CARGO_BIN_EXE_tool-cost"));
        let mut command = Command::new(programs.with_file_name(words.next().unwrap()));
        command.env_clear().env("HOME", self.0.path()).current_dir(&self.0).args(words);
        // Some refusals come after the logs are read.
        command.env("XDG_CACHE_HOME", "/dev/null");
        command
    }

    fn assert_refused(&self, command: &mut Command) {
        let before = contents(self.0.path());
        command.assert().code(2).stderr(contains("would overwrite"));
        assert!(before == contents(self.0.path()), "{command:?} changed a file");
    }

    fn assert_all_refused(&self, lines: &[&str]) {
        lines.iter().for_each(|line| self.assert_refused(&mut self.command(line)));
    }
}

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) if !path.is_symlink() => {
            entries.flat_map(|entry| contents(&entry.unwrap().path())).collect()
        }
        _ => [(path.into(), fs::read(path).unwrap_or_default())].into(),
    }
}

#[test]
fn no_log_is_replaced_whether_or_not_it_can_be_read() {
    Home::new().assert_all_refused(&[
        "tool-cost logs --export logs/a.jsonl",
        "tool-cost logs --export logs/torn.jsonl",
        "tool-cost logs foreign.jsonl --export foreign.jsonl",
        "tool-cost --export b/a.jsonl logs/a.jsonl",
        "active-time logs --json -o logs/torn.jsonl",
        "active-time logs foreign.jsonl --export foreign.jsonl",
        "active-time pairs logs b --json -o b/a.jsonl",
        "active-time pairs --manifest plan.csv --json -o foreign.jsonl",
    ]);
}

#[test]
fn no_other_input_is_replaced() {
    Home::new().assert_all_refused(&[
        "tool-cost logs --rules rules.toml --json -o rules.toml",
        "tool-cost --declarations --from tools.json --baseline mcp.json -o mcp.json",
        "tool-cost --declarations --from foreign.jsonl --export foreign.jsonl",
        "tool-cost --declarations -e server.js --json -o server.js",
        "tool-cost --declarations -e plugin -o plugin/package.json",
        "tool-cost --declarations -e plugin -o plugin/skills/one/SKILL.md",
        "tool-cost --declarations --mcp node+server.js --json -o server.js",
        "tool-cost --declarations -o mcp.json -- --mcp-config=mcp.json",
        "active-time logs --rules rules.toml --json -o rules.toml",
        "active-time pairs logs b --rules rules.toml --json -o rules.toml",
        "active-time pairs --manifest plan.csv -o plan.csv",
        "active-time pairs --table ms.csv -o ms.csv",
        "tool-ab report runs.csv -o runs.csv",
        "tool-ab report results --json -o results/rules.toml",
        "tool-ab report results -o results/runs/1/checker.txt",
        "tool-ab report results -o results/review-key.json",
        "tool-ab review results -o results/runs/1/checker.txt",
        "tool-ab review results --reveal -o results/review/notes.md",
    ]);
}

#[test]
fn an_input_is_known_by_any_name() {
    let home = Home::new();
    for name in ["./tools.json", "logs/../tools.json", "here/tools.json", "link.json", "hard.json"]
    {
        home.assert_all_refused(&[
            &format!("tool-cost --declarations --from tools.json -o {name}"),
            &format!("tool-cost --declarations --from {name} -o tools.json"),
        ]);
    }
    for (line, input) in [
        ("tool-cost - --export logs/torn.jsonl", "logs/torn.jsonl"),
        ("tool-cost --declarations --from - -o link.json", "tools.json"),
    ] {
        home.assert_refused(home.command(line).stdin(File::open(home.path(input)).unwrap()));
    }
}

#[test]
fn two_outputs_never_share_a_file() {
    let home = Home::new();
    home.assert_all_refused(&[
        "tool-cost logs -o new.csv --export new.csv",
        "tool-cost logs -o dangling.csv --export new.csv",
        "active-time logs -o new.csv --export here/./new.csv",
        "tool-ab report runs.csv --write . -o verdict.md",
        "tool-ab init --json -o tool-ab.toml",
    ]);
    let redirected = File::create(home.path("new.csv")).unwrap();
    home.assert_refused(home.command("tool-cost logs --export new.csv").stdout(redirected));

    let pairs = "active-time pairs --table ms.csv --charts charts";
    home.command(pairs).assert().success();
    let (chart, _) = contents(&home.path("charts")).pop_last().unwrap();
    home.assert_refused(home.command(pairs).args(["--json", "-o"]).arg(chart));
}

#[test]
fn an_experiment_and_its_results_are_not_replaced() {
    let home = Home::new();
    home.command("tool-ab init -e server.js").assert().success();
    let (task_file, _) = contents(&home.path("tool-ab-tasks/edit")).pop_first().unwrap();
    home.assert_refused(home.command("tool-ab check --json -o").arg(task_file));
    home.assert_all_refused(&[
        "tool-ab check --json -o tool-ab.toml",
        "tool-ab check --json -o server.js",
        "tool-ab run --rehearse --out results -o results/run.json",
        "tool-ab run --rehearse --out results -o results/runs.csv",
    ]);
}

#[test]
fn an_earlier_output_is_replaced_even_among_the_logs() {
    let home = Home::new();
    for line in [
        "tool-cost logs -o logs/tools.json --export logs/calls.jsonl",
        "active-time logs -o logs/time.json --export logs/requests.jsonl",
        "tool-ab report runs.csv --write . --charts . -o dangling.csv",
    ] {
        home.command(line).assert().success();
        home.command(line).assert().success();
    }
    assert!(home.path("dangling.csv").is_symlink() && home.path("new.csv").is_file());
}
