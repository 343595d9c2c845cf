//! Programs that fail as a matter of course.

use session_model::shell::Command;

/// Whether failing is how it says no.
#[rustfmt::skip]
pub(super) fn is_question(label: &str, command: &Command<'_>) -> bool {
    let has = |flags: &[&str]| command.arguments().any(|word| flags.contains(&word));
    match label {
        "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "git grep" | "pgrep" | "pkill"
        | "pidof" | "ps" | "lsof" | "which" | "type" | "test" | "[" | "[[" | "diff" | "cmp"
        | "printenv" | "git check-ignore" | "git show-ref" | "git merge-base" => true,
        // Asked whether a file is there, with their complaints turned off.
        "ls" | "cat" | "stat" => command.is_head() && command.reaches_model(),
        "command" => has(&["-v", "-V"]),
        "git config" => command.subcommand().filter(|word| !word.starts_with('-')).count() == 2,
        "git diff" => has(&["--quiet", "--exit-code", "--no-index"]),
        "git rev-parse" => has(&["--quiet", "-q"]),
        _ => false,
    }
}

/// Whether it tests, lints or builds.
#[rustfmt::skip]
pub(super) fn is_check(label: &str, command: &Command<'_>) -> bool {
    let (program, subcommand) = label.split_once(' ').unwrap_or((label, ""));
    let only_checks = || command.arguments().any(|word| word == "--check");
    match program {
        "pytest" | "unittest" | "tox" | "nox" | "mypy" | "pyright" | "ty" | "ruff" | "flake8"
        | "pylint" | "black" | "isort" | "py_compile" | "compileall" | "jest" | "vitest" | "mocha"
        | "playwright" | "tsc" | "tsgo" | "vue-tsc" | "eslint" | "oxlint" | "biome" | "prettier"
        | "golangci-lint" | "staticcheck" | "gofmt" | "rustc" | "rustfmt" | "rspec" | "rubocop"
        | "phpunit" | "phpstan" | "shellcheck" | "actionlint" | "pre-commit" | "bats" | "make"
        | "cmake" | "ctest" | "ninja" | "gcc" | "g++" | "cc" | "clang" | "clang++" | "javac" | "mvn"
        | "mvnw" | "gradle" | "gradlew" | "xcodebuild" | "swiftlint" | "act" => true,
        "git" => only_checks(),
        "gh" => matches!(subcommand, "pr checks" | "run watch"),
        "node" => only_checks() || command.arguments().any(|word| word == "--test"),
        // These take a task or a script, whose name tells.
        "just" | "task" | "rake" | "turbo" | "nx" | "vite" | "next" | "astro" | "bash" | "sh"
        | "npm" | "pnpm" | "yarn" | "bun" | "deno" => {
            names_check(subcommand) || command.operands().take(2).any(names_check)
        }
        _ => {
            let says_so = |word| matches!(word, "check" | "lint" | "typecheck");
            names_check(label)
                || only_checks()
                || (command.does_work() && command.operands().take(3).any(says_so))
        }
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
