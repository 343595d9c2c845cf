//! Writing a prompt from which the commit's tests can fairly be passed.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::PromptKind;
use super::commit::{Candidate, Change};
use super::paths::{Role, split};
use super::recipe::Recipe;
use crate::runner::git;

/// Fewer words name a change without describing it.
const FEWEST_WORDS: usize = 20;
/// More are a release's notes, or a discussion.
const MOST_WORDS: usize = 300;

/// What to take out of a message, in order, and what to leave in its place.
static CLUTTER: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let rules = [
        (r"(?s)<!--.*?-->", ""),
        (
            r"(?im)^(merge (pull request|branch|remote|tag)|\(cherry picked|[\w-]+-(by|id|on|url):).*$",
            "",
        ),
        // A squash lists the subjects of its steps, which tell of the work and not of the change.
        (r"\n\n\* .*", ""),
        (r"(?m)^(#+ .*|[-=~^]{3,}|Version \d.*|Unreleased)$", ""),
        (r"\b(by|when|in|since|from)\s+((\{\w+\}|:\w+:)`\d+`|#\d+\b)", "$1 an earlier change"),
        (r"\{(issue|pr|ghuser|user)\}`[^`]*`|:(issue|pr|ghuser|user):`[^`]*`", ""),
        (r"\{\w+\}`[~.!]*|:\w+:`[~.!]*", "`"),
        (r"\[([^\]]*)\]\(http[^)]*\)", "$1"),
        (
            r"(?i)(\b(fix(e[sd])?|close[sd]?|resolve[sd]?|refs?|see):? +)?(<?https?://[^\s)]+|\[?([\w.-]+/[\w.-]+)?#\d+\b\]?)",
            "",
        ),
        (r"\b([0-9a-f]{40}|[0-9]+[a-f]+[0-9][0-9a-f]{4,9}|[a-f]+[0-9]+[a-f][0-9a-f]{4,9})\b", ""),
        (r"(?m) +\([ ,]*\)|^[ \t,.]+$|[ \t]+$", ""),
        (r"\n{3,}", "\n\n"),
    ];
    rules.into_iter().filter_map(|(rule, left)| Some((Regex::new(rule).ok()?, left))).collect()
});

pub(super) struct Prompt {
    pub(super) kind: PromptKind,
    /// Empty if the tests speak for themselves.
    description: String,
    pub(super) names_file: bool,
}

impl Prompt {
    pub(super) fn of(candidate: &Candidate<'_>, checkout: &Path) -> Self {
        let message = clean(&candidate.commit.message);
        let entries: Vec<_> = candidate.with_role(Role::Changelog).flat_map(new_entries).collect();
        // Several entries are several changes, of which the tests may want any.
        let entry = if let [entry] = &entries[..] { entry.clone() } else { String::new() };
        let offers = [(PromptKind::Changelog, entry), (PromptKind::Message, message)];
        let is_fair = |(kind, text): &(PromptKind, String)| {
            // A subject is a title, and describes nothing.
            let body = text.lines().skip(usize::from(*kind == PromptKind::Message));
            (FEWEST_WORDS..=MOST_WORDS).contains(&body.flat_map(str::split_whitespace).count())
                && !leaves_untold(text, candidate, checkout)
        };
        let (kind, description) =
            offers.into_iter().find(is_fair).unwrap_or((PromptKind::Tests, String::new()));
        let names_file =
            candidate.with_role(Role::Source).any(|it| description.contains(split(&it.path).1));
        Self { kind, description, names_file }
    }

    pub(super) fn text(&self, recipe: &Recipe) -> String {
        match self.kind {
            PromptKind::Tests => format!(
                "Some of this project's tests fail. Change its code so that they pass, and leave \
                 the tests as they are. This runs them:\n\n```sh\n{}\n```\n",
                recipe.command()
            ),
            _ => format!(
                "Make the following change to this project. It is described as it should be once \
                 you are done.\n\n{}\n",
                self.description
            ),
        }
    }
}

/// `message` without hashes, links, issue numbers and trailers.
pub(super) fn clean(message: &str) -> String {
    let apply =
        |text: String, (rule, left): &(Regex, &str)| rule.replace_all(&text, *left).into_owned();
    CLUTTER.iter().fold(message.replace('\r', ""), apply).trim().to_owned()
}

/// The entries that `changelog` gains. One that only gains a link or is wrapped anew is not new.
fn new_entries(changelog: &Change) -> Vec<String> {
    let [old, new] = changelog.parts().map(|(text, _)| {
        let mut entries = Vec::<String>::new();
        for line in text.lines() {
            match entries.last_mut() {
                Some(entry)
                    if !line.starts_with(['-', '*', '#']) && !line.starts_with("Version") =>
                {
                    entry.extend(["\n", line]);
                }
                _ => entries.push(line.into()),
            }
        }
        entries.iter().map(|entry| entry.trim().to_owned()).collect::<BTreeSet<_>>()
    });
    let gist = |entry: &str| words(entry).collect::<String>();
    let edited: HashSet<_> = old.difference(&new).map(|entry| gist(&clean(entry))).collect();
    let gained = new.difference(&old).map(|entry| clean(entry));
    gained.filter(|entry| !entry.is_empty() && !edited.contains(&gist(entry))).collect()
}

/// Whether the tests need a name that the fix brings in, or a wording or a type of error that
/// `description` lacks. A new name is unfair even if it is told, since its signature seldom is.
fn leaves_untold(description: &str, candidate: &Candidate<'_>, checkout: &Path) -> bool {
    let sources = || candidate.with_role(Role::Source);
    let fix: Vec<_> = sources().flat_map(Change::added).filter(is_code).collect();
    let tests: Vec<_> =
        candidate.changes.iter().flat_map(Change::added_tests).filter(is_code).collect();
    let before: Vec<_> = sources().map(|change| change.parts()[0].0).collect();

    let told = phrases(before.iter().copied().chain([description]));
    let (in_fix, in_tests) = (phrases(quoted(&fix)), phrases(quoted(&tests)));
    if in_fix.intersection(&in_tests).any(|phrase| !told.contains(phrase)) {
        return true;
    }
    let raises = |line: &&&str| words(line).any(|word| ["raise", "throw"].contains(&word));
    let raised: HashSet<_> = fix.iter().filter(raises).flat_map(|line| words(line)).collect();
    let [fix, tests, before] = [&fix, &tests, &before]
        .map(|it| it.iter().flat_map(|text| words(text)).collect::<BTreeSet<_>>());
    let is_new = |name| {
        !before.contains(name)
            && git::ask(checkout, &["grep", "-qwF", "-e", name, candidate.parent]).is_err()
    };
    let is_untold_error = |name: &str| {
        raised.contains(name)
            && name.ends_with("Error")
            && name != "Error"
            && !description.contains(name)
    };
    let names = fix.intersection(&tests);
    names
        .filter(|word| !word.starts_with(char::is_numeric))
        .any(|name| is_untold_error(name) || is_new(name))
}

fn is_code(line: &&str) -> bool {
    !["# ", "//", "/*", "* ", "\"\"\""].iter().any(|start| line.trim_start().starts_with(start))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What stands between quotes in `lines`.
fn quoted<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().flat_map(|line| {
        ['"', '\'', '`'].into_iter().flat_map(|mark| line.split(mark).skip(1).step_by(2))
    })
}

/// Each pair of words in a row.
fn phrases<'a>(texts: impl Iterator<Item = &'a str>) -> HashSet<(&'a str, &'a str)> {
    texts.flat_map(|text| words(text).zip(words(text).skip(1))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_in_a_message_leads_to_the_fix() {
        let message = "Merge pull request #7 from a/b\n\nRound {func}`~kit.total()` up (#7)\n\n\
                       It broke in 3fa9c01d :issue:`5`\nFixes https://example.org/5\n\n\
                       * Try again\n\n* Lint\n\nSigned-off-by: A <a@example.org>\n";
        assert_eq!(super::clean(message), "Round `kit.total()` up\n\nIt broke in");
    }
}
