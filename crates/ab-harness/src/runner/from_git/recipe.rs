//! How to install a project's dependencies and run the tests that a commit touched.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::commit::Candidate;
use super::paths::{self, Role, ending, split};
use super::{FromGit, npm};
use crate::runner::error::Result;
use crate::runner::git;
use crate::runner::words::quoted;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Each workspace is built from nothing.
const TIMEOUT_WITH_BUILD: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Toolchain {
    Pytest,
    Cargo,
    Go,
    Npm,
}

pub(super) struct Recipe {
    pub(super) install: Option<String>,
    pub(super) env: Option<(&'static str, &'static str)>,
    pub(super) timeout: Duration,
    /// Each must pass.
    commands: Vec<String>,
    /// None if the user gave the command.
    runner: Option<Toolchain>,
    /// Tests that fail even with the fix.
    left_out: Vec<String>,
}

/// The files of one commit.
pub(super) struct Tree<'a> {
    checkout: &'a Path,
    revision: &'a str,
    files: BTreeSet<String>,
}

impl<'a> Tree<'a> {
    pub(super) fn at(checkout: &'a Path, revision: &'a str) -> Result<Self> {
        let names = git::ask(checkout, &["ls-tree", "-r", "-z", "--name-only", revision])?;
        let files = String::from_utf8_lossy(&names).split('\0').map(Into::into).collect();
        Ok(Self { checkout, revision, files })
    }

    pub(super) fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    pub(super) fn has_tests(&self) -> bool {
        let grep = ["grep", "-qF", "#[test]", self.revision, "--", "*.rs"];
        self.files.iter().any(|file| Role::of(file) == Role::Test)
            || git::ask(self.checkout, &grep).is_ok()
    }

    /// Nothing, if there is no such file.
    pub(super) fn text(&self, file: &str) -> String {
        let blob = format!("{}:{file}", self.revision);
        let bytes = git::ask(self.checkout, &["cat-file", "blob", &blob]).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Recipe {
    /// None if no known runner takes the commit's tests, and the user named none.
    pub(super) fn of(candidate: &Candidate<'_>, tree: &Tree<'_>, asked: &FromGit) -> Option<Self> {
        let touched: Vec<_> = candidate.tests().map(|change| &*change.path).collect();
        let toolchain = touched.iter().find_map(|file| Toolchain::that_runs(file, tree));
        let runs = |file: &&str| match toolchain {
            Some(_) => Toolchain::that_runs(file, tree) == toolchain,
            None => paths::is_code(file),
        };
        let files: Vec<_> = touched.into_iter().filter(runs).collect();
        let listed = words(&files);
        let commands = match (&asked.test, toolchain) {
            (Some(test), _) => vec![test.replace("{files}", &listed)],
            (None, None) => return None,
            (None, Some(Toolchain::Pytest)) => {
                let program =
                    if asked.setup.is_some() { "PATH=\"$PWD/.venv/bin:$PATH\" " } else { "" };
                // Today's pytest warns of what was right when the tests were written.
                vec![format!(
                    "{program}pytest -q -W ignore::pytest.PytestDeprecationWarning {listed}"
                )]
            }
            (None, Some(Toolchain::Cargo)) => cargo_commands(&files, tree),
            (None, Some(Toolchain::Go)) => {
                let packages: BTreeSet<_> =
                    files.iter().map(|it| format!("./{}", split(it).0)).collect();
                vec![format!("go test -count=1 {}", words(packages))]
            }
            (None, Some(Toolchain::Npm)) => vec![format!("{} {listed}", npm::test_command(tree))],
        };
        let (install, env, timeout) = match toolchain {
            Some(Toolchain::Pytest) => {
                (None, Some(("PYTHONPATH", "$WORKSPACE/src:$WORKSPACE")), TIMEOUT)
            }
            Some(Toolchain::Cargo) => (Some("cargo fetch"), None, TIMEOUT_WITH_BUILD),
            Some(Toolchain::Go) => (Some("go mod download"), None, TIMEOUT_WITH_BUILD),
            Some(Toolchain::Npm) => (npm::install_command(tree), None, TIMEOUT),
            None => (None, None, TIMEOUT),
        };
        Some(Self {
            install: asked.setup.clone().or(install.map(Into::into)),
            timeout: asked.timeout.unwrap_or(timeout),
            runner: toolchain.filter(|_| asked.test.is_none()),
            left_out: Vec::new(),
            commands,
            env,
        })
    }

    /// One shell command that runs the tests.
    pub(super) fn command(&self) -> String {
        let flag = match self.runner {
            Some(Toolchain::Cargo) => "--skip",
            _ => "--deselect",
        };
        let mut rest: String =
            self.left_out.iter().map(|test| format!(" \\\n    {flag} {}", quoted(test))).collect();
        if self.runner == Some(Toolchain::Cargo) && !rest.is_empty() {
            rest.insert_str(0, " -- --exact");
        }
        self.commands.iter().map(|it| format!("{it}{rest}")).collect::<Vec<_>>().join(" &&\n")
    }

    /// Leaves out the tests that `output` names as failed. Returns whether there were any.
    pub(super) fn leave_out_failures(&mut self, output: &str) -> bool {
        let failed = output.lines().filter_map(|line| match self.runner? {
            Toolchain::Pytest => {
                let test = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR "))?;
                Some(test.split(" - ").next()?).filter(|test| test.contains("::"))
            }
            Toolchain::Cargo => line.strip_prefix("test ")?.strip_suffix(" ... FAILED"),
            Toolchain::Go | Toolchain::Npm => None,
        });
        self.left_out = failed.map(Into::into).collect();
        !self.left_out.is_empty()
    }
}

impl Toolchain {
    /// The one that takes `file` for a file of tests, as opposed to their helpers and data.
    fn that_runs(file: &str, tree: &Tree<'_>) -> Option<Self> {
        let is_named = paths::is_named_as_test(file);
        match ending(file) {
            "py" if is_named && split(file).1 != "conftest.py" => Some(Self::Pytest),
            "rs" if tree.has("Cargo.toml") => Some(Self::Cargo),
            "go" if is_named && tree.has("go.mod") => Some(Self::Go),
            _ if tree.has("package.json") && npm::is_test(file) => Some(Self::Npm),
            _ => None,
        }
    }
}

/// A command for each package that has some of `files`.
fn cargo_commands(files: &[&str], tree: &Tree<'_>) -> Vec<String> {
    let mut targets = std::collections::BTreeMap::<_, BTreeSet<_>>::new();
    for file in files {
        let folders = file.rmatch_indices('/').map(|(at, _)| &file[..=at]);
        let mut packages = folders.filter(|folder| tree.has(&format!("{folder}Cargo.toml")));
        let package = packages.next().unwrap_or_default();
        let has = |file: &str| tree.has(&format!("{package}{file}"));
        let names_its_tests = tree.text(&format!("{package}Cargo.toml")).contains("[[test]]");
        let target = match file[package.len()..].split('/').collect::<Vec<_>>()[..] {
            ["src", first, ..] if has("src/lib.rs") && !["main.rs", "bin"].contains(&first) => {
                "--lib".into()
            }
            ["src", ..] => "--bins".into(),
            ["tests", name, ..]
                if !names_its_tests
                    && (name.ends_with(".rs") || has(&format!("tests/{name}/main.rs"))) =>
            {
                format!("--test {}", quoted(name.trim_end_matches(".rs")))
            }
            _ => "--tests".into(),
        };
        targets.entry(package).or_default().insert(target);
    }
    let command = |(package, targets): (&str, BTreeSet<String>)| {
        let manifest = match package {
            "" => String::new(),
            _ => format!(" --manifest-path {}", quoted(format!("{package}Cargo.toml"))),
        };
        format!(
            "cargo test --offline --no-fail-fast{manifest} {}",
            Vec::from_iter(targets).join(" ")
        )
    };
    targets.into_iter().map(command).collect()
}

fn words(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| quoted(item.as_ref())).collect::<Vec<_>>().join(" ")
}
