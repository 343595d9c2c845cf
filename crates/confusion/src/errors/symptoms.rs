//! What operating systems, shells and common programs print when they fail.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use session_model::ErrorKind::{self, *};

/// What a phrase shows.
#[derive(Clone, Copy)]
enum Sign {
    /// That a check is red.
    Verdict,
    /// The same, after a count above zero or a line number.
    Count,
    /// Why a call failed.
    Cause(ErrorKind),
    /// The same, but only in a message. Elsewhere in an output it may stand for any reason.
    Hint(ErrorKind),
    /// That something failed, if it opens a line or follows a program's name.
    Complaint,
}

/// Letter case does not matter, and `^` stands for the start of a line. Of two causes, the one listed first wins.
#[rustfmt::skip]
const PHRASES: &[(Sign, &[&str])] = &[
    (Sign::Verdict, &[
        "--- fail", "^fail\t", "(fail) ", "test result: failed", "error ts", "error[e",
        "could not compile", "build failed", "assertionerror", "^not ok ", "failed (failures=",
        "failed (errors=", "failing tests:", "during collection", "lifecycle script `build` failed",
        "script failed (code", "errors were emitted while running checks",
    ]),
    (Sign::Count, &[
        " failed", " fail\n", " failing", " issues:", " problems (", " problem (", ": error",
    ]),
    (Sign::Cause(Sandbox), &[
        "<sandbox_violations>", "sandbox-exec:", "bwrap:", "read-only file system",
        "operation not permitted",
    ]),
    (Sign::Cause(MissingPath), &["cannot find module '.", "cannot find module '/"]),
    (Sign::Cause(MissingProgram), &[
        "command not found", "is not recognized as", "executable file not found", "posix_spawn",
        "no module named", "cannot find package", "could not determine executable",
        "cannot find module '", "failed to spawn", "missing script:", "no task ",
        "no rule to make target",
    ]),
    (Sign::Cause(BadArguments), &[
        "syntax error near", "syntax error:", "syntax error,", "parse error near", "unexpected eof while",
        "unmatched '", "unmatched \"", "bad substitution", "regex parse error", "not allowed in a regex",
        "unknown option", "unknown flag", "unknown shorthand flag", "unknown argument",
        "unknown command", "unknown switch", "unknown json field", "unrecognized option",
        "unrecognized flag", "unrecognized argument", "unrecognized subcommand", "invalid option",
        "illegal option", "unexpected argument", "invalid choice", "flag provided but not defined",
        "arguments are required", "required arguments were not", "requires an argument", "^usage:",
        "arg(s), received", "flags in the group", "ambiguous argument", "bad revision",
        "needed a single revision", "failed to parse jq", "eisdir", ": is a directory",
    ]),
    (Sign::Cause(MissingPath), &[
        "no such file", "enoent", "enotdir", ": not a directory",
        "file or directory not found", "did not match any file", "no matches found:",
        "cannot find the path", "cannot find path", "cannot find the file", "' does not exist in",
    ]),
    (Sign::Cause(Precondition), &[
        "would be overwritten by", "you have unstaged changes", "not a git repository",
        "not possible to fast-forward", "(non-fast-forward)", "(fetch first)", "conflict (",
        "already exists", "is already used by worktree", "is already checked out", "index.lock",
        "nothing to commit", "no changes added to commit", "address already in use",
        "could not apply ",
    ]),
    (Sign::Cause(TooLarge), &["argument list too long", "file too large"]),
    // A check that never ran is not red.
    (Sign::Cause(NoMatch), &[
        "/ 0 selected", "no tests collected", "no tests ran", "no tests found", "no test files found",
        "matched no packages",
    ]),
    (Sign::Cause(Other), &[
        "parsing config", "loading config", "load config", "loading settings", "toml parse error",
    ]),
    (Sign::Hint(Timeout), &["timed out", "timeout waiting", "etimedout", "deadline exceeded"]),
    (Sign::Hint(BadArguments), &[
        "error -32602", "validation error", "invalid argument", "invalid param", "invalid input",
        "missing required", "is required",
    ]),
    (Sign::Hint(TooLarge), &["too large", "exceeds the maximum", "exceeds maximum"]),
    (Sign::Hint(MissingPath), &["file not found", "path not found"]),
    (Sign::Complaint, &["error:", "error ", "fatal:", "exception:", "panic:", "failed to "]),
];

/// Each phrase's sign, and whether it must open a line.
static SIGNS: LazyLock<Vec<(Sign, bool)>> =
    LazyLock::new(|| phrases().map(|(sign, phrase)| (sign, phrase.starts_with('^'))).collect());

static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(phrases().map(|(_, phrase)| phrase.trim_start_matches('^')))
        .ok()
});

fn phrases() -> impl Iterator<Item = (Sign, &'static str)> {
    PHRASES.iter().flat_map(|&(sign, phrases)| phrases.iter().map(move |&phrase| (sign, phrase)))
}

/// What an output shows, each with the place where its line begins.
#[derive(Default)]
pub(super) struct Symptoms {
    pub(super) verdict: Option<usize>,
    pub(super) cause: Option<(ErrorKind, usize)>,
    pub(super) complaint: Option<usize>,
}

/// Each phrase in `text`: its sign, its rank, and its line up to it.
fn signs(text: &str) -> impl Iterator<Item = (Sign, usize, Range<usize>)> {
    let found = FINDER.iter().flat_map(move |finder| finder.find_overlapping_iter(text));
    found.filter_map(move |found| {
        let (sign, opens_line) = SIGNS[found.pattern()];
        let before = text[..found.start()].rfind('\n').map_or(0, |feed| feed + 1)..found.start();
        (!opens_line || before.is_empty()).then_some((sign, found.pattern().as_usize(), before))
    })
}

impl Symptoms {
    /// The kind that an error message shows.
    pub(super) fn of_message(message: &str) -> Option<ErrorKind> {
        let causes = signs(message).filter_map(|(sign, rank, _)| match sign {
            Sign::Cause(kind) | Sign::Hint(kind) => Some((rank, kind)),
            _ => None,
        });
        causes.min().map(|(_, kind)| kind)
    }

    /// What `output` shows up to its first verdict.
    pub(super) fn of_output(output: &str) -> Self {
        let (mut found, mut best_rank) = (Self::default(), usize::MAX);
        for (sign, rank, before) in signs(output) {
            let (line, before) = (before.start, &output[before]);
            match sign {
                Sign::Verdict => return Self { verdict: Some(line), ..found },
                Sign::Count if ends_in_count(before) => {
                    return Self { verdict: Some(line), ..found };
                }
                Sign::Cause(kind) if rank < best_rank && !is_quoted(before) => {
                    (found.cause, best_rank) = (Some((kind, line)), rank);
                }
                Sign::Complaint if is_opening(before) => _ = found.complaint.get_or_insert(line),
                _ => {}
            }
        }
        found
    }
}

/// Whether a line so far ends in a count of its own, as in `3 passed, 2` and not in `job 2`.
fn ends_in_count(before: &str) -> bool {
    let rest = before.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_above_zero = before[rest.len()..].bytes().any(|digit| digit != b'0');
    let mut words = rest.split_whitespace();
    let follows_word = words.next_back().is_some_and(|word| word.chars().all(char::is_alphabetic));
    is_above_zero && (!follows_word || rest.trim_end().ends_with("Tests"))
}

/// Whether a line so far is a search's hit, as in `src/a.rs:12:`, or indented source.
fn is_quoted(before: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut parts = before.split(':');
    let (first, second) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_file = first.contains('.') && !first.contains(' ');
    is_number(first) || (is_file && is_number(second)) || before.starts_with(['\t', '+'])
}

/// Whether a line so far holds no more than who is speaking, as in `npm `, `jq: ` or `Type`.
fn is_opening(before: &str) -> bool {
    !before.starts_with([' ', '\t']) && !before.trim_end().contains(' ') && !is_quoted(before)
}
