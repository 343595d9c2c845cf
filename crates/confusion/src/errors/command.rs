//! What a command was for.

use std::ops::Range;

use session_model::shell::{Command, Programs, Script};
use session_model::{CallId, ErrorKind};

/// A command fails within this many calls of being made, or is diagnosed by its output alone.
const KEPT: usize = 256;

/// The latest commands. Few fail, so each is only copied, and taken apart if it does.
#[derive(Debug, Default)]
pub(super) struct Commands {
    programs: Programs,
    kept: Vec<(Option<CallId>, String)>,
    script: Script,
    label: String,
    labels: String,
}

/// What a command was for. Its programs go by their labels.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Purpose<'a> {
    /// Its first program that does work.
    first: &'a str,
    /// Its last test, lint or build.
    pub(super) check: Option<&'a str>,
    /// Its last program that answers no by exiting with 1.
    question: Option<&'a str>,
    /// Whether nothing runs after that one.
    ends_in_question: bool,
}

impl<'a> Purpose<'a> {
    /// Whether it may have failed only because the answer to a question was no.
    pub(super) fn answers_no(self, exit_code: Option<i32>, is_silent: bool) -> bool {
        let could_be = self.ends_in_question || (is_silent && self.question.is_some());
        could_be && exit_code.map_or(is_silent, |code| code == 1)
    }

    /// The program that an error of this kind is put down to.
    pub(super) fn name_for(self, kind: ErrorKind) -> &'a str {
        if kind == ErrorKind::NoMatch { self.question } else { self.check }.unwrap_or(self.first)
    }
}

impl Commands {
    pub(super) fn new(programs: Programs) -> Self {
        Self { programs, ..Self::default() }
    }

    #[inline]
    pub(super) fn keep(&mut self, call: CallId, command: &str) {
        self.kept.resize_with(KEPT, Default::default);
        let (owner, text) = &mut self.kept[call.index() % KEPT];
        *owner = Some(call);
        command.clone_into(text);
    }

    pub(super) fn clear(&mut self) {
        self.kept.iter_mut().for_each(|(owner, _)| *owner = None);
    }

    /// What `call` was for, if it is a command.
    pub(super) fn purpose(&mut self, call: CallId) -> Option<Purpose<'_>> {
        let (_, source) = self.kept.get(call.index() % KEPT).filter(|kept| kept.0 == Some(call))?;
        let (mut first, mut check, mut question, mut ends_in_question) = (None, None, None, false);
        self.labels.clear();
        for command in self.script.parse(source).commands() {
            command.label(&self.programs, &mut self.label);
            let place = self.labels.len()..self.labels.len() + self.label.len();
            self.labels.push_str(&self.label);
            if command.does_work() {
                first.get_or_insert(place.clone());
            }
            ends_in_question = is_question(&self.label, &command);
            if ends_in_question {
                question = Some(place);
            } else if is_check(&self.label, &command) {
                check = Some(place);
            }
        }
        let label = |place: Option<Range<usize>>| place.map(|place| &self.labels[place]);
        Some(Purpose {
            first: label(first).unwrap_or(&self.label),
            check: label(check),
            question: label(question),
            ends_in_question,
        })
    }
}

/// Whether exiting with 1 is how it says no.
#[rustfmt::skip]
fn is_question(label: &str, command: &Command<'_>) -> bool {
    let has = |flags: &[&str]| command.arguments().any(|word| flags.contains(&word));
    match label {
        "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "git grep" | "pgrep" | "pkill"
        | "pidof" | "ps" | "lsof" | "which" | "type" | "test" | "[" | "[[" | "diff" | "cmp"
        | "printenv" | "git check-ignore" | "git show-ref" | "git merge-base" => true,
        "command" => has(&["-v", "-V"]),
        "git config" => command.operands().count() == 2 || has(&["--get", "--get-regexp"]),
        "git diff" => has(&["--quiet", "--exit-code", "--no-index"]),
        "git rev-parse" => has(&["--quiet", "-q"]),
        _ => false,
    }
}

/// Whether it tests, lints or builds.
#[rustfmt::skip]
fn is_check(label: &str, command: &Command<'_>) -> bool {
    let (program, subcommand) = label.split_once(' ').unwrap_or((label, ""));
    match program {
        "pytest" | "unittest" | "tox" | "nox" | "mypy" | "pyright" | "ty" | "ruff" | "flake8"
        | "pylint" | "black" | "py_compile" | "compileall" | "jest" | "vitest" | "mocha"
        | "playwright" | "tsc" | "tsgo" | "vue-tsc" | "eslint" | "oxlint" | "biome" | "prettier"
        | "golangci-lint" | "staticcheck" | "gofmt" | "rustc" | "rustfmt" | "rspec" | "rubocop"
        | "phpunit" | "phpstan" | "shellcheck" | "actionlint" | "pre-commit" | "bats" | "make"
        | "cmake" | "ctest" | "ninja" | "gcc" | "g++" | "cc" | "clang" | "clang++" | "javac" | "mvn"
        | "mvnw" | "gradle" | "gradlew" | "xcodebuild" | "swiftlint" | "act" => true,
        "git" => subcommand == "diff" && command.arguments().any(|word| word == "--check"),
        "gh" => matches!(subcommand, "pr checks" | "run watch"),
        "node" => command.arguments().any(|word| matches!(word, "--test" | "--check")),
        // These take a task or a script, whose name tells.
        "just" | "task" | "rake" | "turbo" | "nx" | "vite" | "next" | "astro" | "bash" | "sh"
        | "npm" | "pnpm" | "yarn" | "bun" | "deno" => {
            names_check(subcommand) || command.operands().take(2).any(names_check)
        }
        _ => names_check(label),
    }
}

/// Whether a task's or a script's name has a word such as `test`.
#[rustfmt::skip]
fn names_check(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or(name);
    name.split(|character: char| !character.is_ascii_alphanumeric()).any(|word| matches!(word,
        "test" | "tests" | "nextest" | "e2e" | "check" | "typecheck" | "lint" | "clippy" | "vet"
        | "fmt" | "format" | "build" | "compile" | "verify" | "validate"
    ))
}
