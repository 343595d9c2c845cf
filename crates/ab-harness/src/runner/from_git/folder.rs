//! Writing a commit as a task folder.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use toml::Value;

use super::PromptKind;
use super::commit::{Candidate, Change};
use super::paths::Role;
use super::prompt::{Prompt, clean};
use super::recipe::Recipe;
use crate::runner::error::{Attempting, Result};
use crate::runner::files;
use crate::runner::task::{CHECK_SCRIPT, INSTRUCTION, SETTINGS, SOLUTION_SCRIPT};
use crate::runner::words::quoted;

/// Files are kept as `.txt`, so that the project's own tools do not take them for its code.
const PUT: &str = r#"put() { mkdir -p "./$(dirname "./$1")" && rm -f "./$1" && cp "$TASK_DIR/$from/$1.txt" "./$1"; }
"#;
const PUT_MODULE: &str = r##"# Replaces the module of tests that ends a Rust file.
put_module() {
    mkdir -p "./$(dirname "./$1")" && touch "./$1"
    awk 'held && /^mod .*[{]$/ { exit }
         held { print "#[cfg(test)]" }
         { held = $0 == "#[cfg(test)]" }
         !held' "./$1" | cat - "$TASK_DIR/$from/$1.txt" >"$TMPDIR/module"
    cat "$TMPDIR/module" >"./$1"
}
"##;
const PUT_TESTS: &str = r#"sh "$TASK_DIR/tests.sh""#;

/// A task before it is proven.
pub(super) struct Draft<'a> {
    pub(super) candidate: &'a Candidate<'a>,
    pub(super) prompt: Prompt,
    pub(super) recipe: Recipe,
}

impl Draft<'_> {
    /// The start of the commit's id, and the first words of its subject.
    pub(super) fn name(&self) -> String {
        let commit = self.candidate.commit;
        let message = clean(&commit.message).to_lowercase();
        let words =
            message.lines().take(1).flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric()));
        let words = words.filter(|word| (1..20).contains(&word.len())).take(4);
        [&commit.id[..8]].into_iter().chain(words).collect::<Vec<_>>().join("-")
    }

    /// `repository` leads from the folder to the checkout, unless that holds it.
    pub(super) fn write(&self, folder: &Path, repository: Option<&Path>) -> Result<()> {
        let changes = &self.candidate.changes;
        let tests =
            changes.iter().filter(|it| it.role == Role::Test || it.changed_test_module().is_some());
        let fix = changes.iter().filter(|it| matches!(it.role, Role::Source | Role::Other));
        let check = format!("{PUT_TESTS} || exit\n{}\n", self.recipe.command());
        files::write(&folder.join("tests.sh"), keep(tests, folder, "tests", true)?)?;
        files::write(&folder.join(SOLUTION_SCRIPT), keep(fix, folder, "solution", false)?)?;
        files::write(&folder.join(CHECK_SCRIPT), check)?;
        files::write(&folder.join(SETTINGS), self.settings(repository))?;
        files::write(&folder.join(INSTRUCTION), self.prompt.text(&self.recipe))
    }

    /// Puts it into `out`, whole or not at all, and over nothing.
    pub(super) fn publish(&self, out: &Path, checkout: &Path) -> Result<()> {
        fs::create_dir_all(out).trying_to("create", out)?;
        let folder = out.canonicalize().trying_to("find", out)?.join(self.name());
        let is_held = crate::runner::git::checkout_of(&folder) == Some(checkout);
        let repository = pathdiff::diff_paths(checkout, &folder).filter(|_| !is_held);
        let staged = tempfile::tempdir_in(out).trying_to("write in", out)?;
        let written = staged.path().join("task");
        self.write(&written, repository.as_deref())?;
        fs::rename(written, &folder).trying_to("create", &folder)
    }

    fn settings(&self, repository: Option<&Path>) -> String {
        let Self { candidate, prompt, recipe } = self;
        let keys = [
            ("revision", Some(candidate.parent.into())),
            ("repository", repository.map(|path| path.to_string_lossy().into_owned())),
            ("install", recipe.install.clone()),
            ("setup", (prompt.kind == PromptKind::Tests).then(|| PUT_TESTS.into())),
        ];
        let mut text = String::from("format = 1\n");
        for (key, value) in keys.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            writeln!(text, "{key} = {}", Value::from(value)).ok();
        }
        if let Some((name, value)) = recipe.env {
            writeln!(text, "env.{name} = {}", Value::from(value)).ok();
        }
        format!(
            "{text}check_timeout = {}\n\n[from_git]\ncommit = \"{}\"\nprompt = \"{}\"\nnames_file = {}\n",
            recipe.timeout.as_secs(),
            candidate.commit.id,
            prompt.kind,
            prompt.names_file,
        )
    }
}

/// Keeps the files of `changes` in the subfolder `name`, and gives a script that puts them in a
/// workspace. With `only_tests`, a source file gives only its module of tests.
fn keep<'a>(
    changes: impl Iterator<Item = &'a Change>,
    folder: &Path,
    name: &str,
    only_tests: bool,
) -> Result<String> {
    let (mut removals, mut steps) = (String::new(), String::new());
    for change in changes {
        let (path, kept) =
            (quoted(&change.path), folder.join(name).join(format!("{}.txt", change.path)));
        match (change.changed_test_module().filter(|_| only_tests), &change.new) {
            (Some(module), _) => {
                files::write(&kept, module)?;
                steps += &format!("put_module {path}\n");
            }
            (None, Some(content)) => {
                files::write(&kept, content)?;
                steps += &format!("put {path}\n");
                steps.extend(change.executable.then(|| format!("chmod +x ./{path}\n")));
            }
            (None, None) => removals += &format!("rm -f ./{path}\n"),
        }
    }
    let module = if steps.contains("put_module ") { PUT_MODULE } else { "" };
    Ok(format!(
        "# Puts the commit's {name} in the workspace.\nset -e\nfrom={name}\n{PUT}{module}\n{removals}{steps}"
    ))
}

/// How the ids begin of the commits that have a task in `out`, however it was edited or renamed.
pub(super) fn commits_in(out: &Path) -> BTreeSet<String> {
    let starts = files::entries(out).flat_map(|folder| {
        let settings = files::read_text(&folder.join(SETTINGS)).unwrap_or_default();
        let settings = settings.parse::<toml::Table>().unwrap_or_default();
        let recorded = settings.get("from_git").and_then(|it| it.get("commit")?.as_str());
        [recorded, folder.file_name().and_then(|name| name.to_str())]
            .map(|id| Some(id?.get(..8)?.to_owned()))
    });
    starts.flatten().collect()
}
