//! Naming a script by its first program that does work.
//!
//! ```text
//! cd app && RUST_LOG=1 timeout 60 cargo test -p core | tail      cargo test
//! uv run --with x python -m pytest -k slow                       pytest
//! ```
//!
//! A label never holds an argument: at a word that could be one, it stops.

use super::{Command, Script, file_name};

/// The label of a program whose name is computed, or looks like no name.
const UNNAMED: &str = "(other)";

const LONGEST_NAME: usize = 40;

/// More programs, beside the built-in ones, whose next word belongs in a label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Programs {
    /// Those that run the command after them, such as `timeout` or `uv run`.
    pub wrappers: Vec<String>,
    /// Those that have subcommands, such as `git` or `npm run`.
    pub with_subcommands: Vec<String>,
}

impl Programs {
    /// These, beside the built-in ones.
    pub fn new(wrappers: Vec<String>, with_subcommands: Vec<String>) -> Self {
        Self { wrappers, with_subcommands }
    }

    #[rustfmt::skip]
    fn wraps(&self, label: &str) -> bool {
        matches!(label,
            "time" | "env" | "timeout" | "gtimeout" | "nice" | "nohup" | "sudo" | "exec" | "stdbuf"
            | "npx" | "bunx" | "uvx" | "uv run" | "poetry run" | "pipenv run" | "pdm run"
            | "pnpm exec" | "pnpm dlx" | "npm exec" | "bundle exec" | "direnv exec"
        ) || self.wrappers.iter().any(|one| one == label)
    }

    #[rustfmt::skip]
    fn has_subcommands(&self, label: &str) -> bool {
        matches!(label,
            "git" | "jj" | "hg" | "svn" | "gh" | "gh pr" | "gh issue" | "gh run" | "gh repo"
            | "cargo" | "rustup" | "go" | "go mod" | "dotnet" | "swift" | "zig" | "mix" | "bundle"
            | "npm" | "npm run" | "pnpm" | "pnpm run" | "yarn" | "yarn run" | "bun" | "bun run"
            | "deno" | "uv" | "uv pip" | "pip" | "pip3" | "poetry" | "pipenv" | "pdm" | "conda"
            | "docker" | "docker compose" | "podman" | "kubectl" | "helm" | "terraform" | "bazel"
            | "brew" | "apt" | "apt-get" | "systemctl" | "mise" | "mise run" | "flutter" | "tmux"
        ) || self.with_subcommands.iter().any(|one| one == label)
    }
}

impl Script {
    /// Makes `label` the first program that does work, with its subcommand. Returns whether the
    /// script runs other programs too, or `None` if it runs nothing.
    pub fn label(&self, programs: &Programs, label: &mut String) -> Option<bool> {
        let mut working = self.commands().filter(Command::does_work);
        let first = working.next().or_else(|| self.commands().next())?;
        first.label(programs, label);
        let is_filter = |other: &Command<'_>| !other.is_head && other.is_text_filter();
        Some(working.any(|other| other.program != first.program && !is_filter(&other)))
    }
}

impl Command<'_> {
    /// Whether it does more than prepare for other commands, or head their output.
    #[rustfmt::skip]
    pub fn does_work(&self) -> bool {
        match self.program {
            "cd" | "pushd" | "popd" | "export" | "set" | "unset" | "source" | "." | "true" | ":"
            | "for" | "select" | "case" | "[" | "[[" | "test" | "sleep" | "local" | "exit" => false,
            // As headings between other programs' output.
            "echo" | "printf" => !self.reaches_model,
            _ => true,
        }
    }

    /// Makes `label` its program, past any wrappers and with its subcommand.
    pub fn label(&self, programs: &Programs, label: &mut String) {
        let (mut program, mut words) = (self.program, self.arguments());
        loop {
            label.clear();
            let is_name = program.len() <= LONGEST_NAME
                && program
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"._+-[:".contains(&byte));
            label.push_str(if is_name && !program.is_empty() { program } else { UNNAMED });

            let wrapped = loop {
                if label.starts_with("python") && words.clone().next() == Some("-m") {
                    break words.nth(1);
                } else if programs.wraps(label) {
                    break past_options(label, &mut words);
                }
                let subcommand =
                    programs.has_subcommands(label).then(|| past_options(label, &mut words));
                match subcommand.flatten().filter(|word| is_subcommand(word)) {
                    Some(word) => label.extend([" ", word]),
                    None => return,
                }
            };
            let Some(wrapped) = wrapped else { return };
            program = file_name(wrapped);
        }
    }
}

/// The next word after `label` that is no option, value, assignment or duration. After an unknown
/// option that cannot be told.
#[rustfmt::skip]
fn past_options<'a>(label: &str, words: &mut impl Iterator<Item = &'a str>) -> Option<&'a str> {
    loop {
        match (label, words.next()?) {
            // One program's option with a value is another's switch.
            ("nice" | "kubectl" | "helm", "-n") | ("docker compose" | "time" | "kubectl", "-f")
            | ("timeout" | "gtimeout", "-k") | ("sudo" | "env", "-u") | ("pnpm", "-F")
            | ("git" | "go" | "pnpm" | "env" | "poetry", "-C") | ("git" | "docker", "-c")
            | ("gh" | "gh pr" | "gh issue" | "gh run" | "hg" | "jj", "-R")
            | (_, "--context" | "--cwd" | "--dir" | "--directory" | "--extra" | "--filter" | "--from"
            | "--git-dir" | "--group" | "--namespace" | "--package" | "--prefix" | "--project"
            | "--python" | "--repo" | "--with") => drop(words.next()),
            ("sudo", "-n")
            | (_, "--" | "-E" | "-i" | "-q" | "-y" | "--frozen" | "--locked" | "--no-pager" | "--no-sync"
            | "--offline" | "--quiet" | "--silent" | "--yes") => {}
            (_, word) if word.contains('=') || word.starts_with('+') || is_duration(word) => {}
            (_, word) => return Some(word).filter(|word| !word.starts_with('-')),
        }
    }
}

fn is_duration(word: &str) -> bool {
    let number = word.strip_suffix(['s', 'm', 'h', 'd']).unwrap_or(word);
    !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_subcommand(word: &str) -> bool {
    const LONGEST: usize = 24;
    word.len() <= LONGEST
        && word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b':' | b'_'))
}
