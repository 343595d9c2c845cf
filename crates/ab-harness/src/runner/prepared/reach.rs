//! Which files of a project an extension or a server may load.
//!
//! No language is parsed. A file is reached if a reached file names it as an import or a path
//! would, so the result errs towards too many.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// What an interpreter may import.
const CODE_ENDINGS: [&str; 14] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "rb", "sh", "wasm", "node", "so"];
/// What stands for its folder in an import.
const FOLDER_MODULES: [&str; 3] = ["index", "__init__", "__main__"];
/// What shapes the code below it without being named.
const MANIFESTS: [&str; 4] = ["package.json", "tsconfig.json", "deno.json", "pyproject.toml"];

/// A whole import, as in Python; a name after a quote or a slash; or a name with an ending.
static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let import = r"(?m)^\s*(?:from\s+[\w.]+\s+import\s+(?:\([^)]*\)|.*)|import\s+[\w., ]+$)";
    Regex::new(&format!(r#"{import}|["'`/][\w.@-]+|[\w-]+(?:\.\w+)+"#)).ok()
});

pub(super) fn is_code(file: &Path) -> bool {
    file.extension().is_some_and(|end| CODE_ENDINGS.iter().any(|&ending| end == ending))
}

/// Those of `files` that `entry` leads to. Of a folder, a host loads the given `parts`; with none
/// given, all may be loaded but the documents at the top of a project.
pub(super) fn from(
    entry: &Path,
    parts: Option<&[&str]>,
    mut files: Vec<PathBuf>,
) -> BTreeSet<PathBuf> {
    let is_manifest = |file: &Path| MANIFESTS.iter().any(|name| file.ends_with(name));
    let has_parts = parts
        .is_some_and(|parts| parts.iter().chain(&MANIFESTS).any(|part| entry.join(part).exists()));
    let is_project = MANIFESTS.iter().chain(&[".git"]).any(|name| entry.join(name).exists());
    let is_start = |file: &mut PathBuf| match (file.strip_prefix(entry), parts) {
        (Err(_), _) => false,
        (Ok(name), Some(parts)) if has_parts => {
            parts.iter().chain(&MANIFESTS).any(|part| name.starts_with(part))
        }
        (Ok(name), _) => {
            let is_document =
                name.extension().is_some_and(|end| end == "md") && !name.ends_with("SKILL.md");
            !(is_document && name.iter().count() == 1 && is_project)
        }
    };
    let mut next: Vec<_> = files.extract_if(.., is_start).collect();
    next.extend(entry.is_file().then(|| entry.to_owned()));
    let is_above = |file: &mut PathBuf| {
        is_manifest(file) && file.parent().is_some_and(|it| entry.starts_with(it))
    };
    let mut reached: BTreeSet<_> = files.extract_if(.., is_above).collect();

    let mut mentions = Mentions::default();
    while !next.is_empty() {
        next.iter().for_each(|file| mentions.add(&text_of(file)));
        reached.append(&mut next.into_iter().collect());
        next = files.extract_if(.., |file| mentions.cover(file, entry)).collect();
    }
    reached
}

/// A package's own scripts and its list of files are for its author's tools.
fn text_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    match serde_json::from_str(&text) {
        Ok(Value::Object(mut package)) if file.ends_with("package.json") => {
            package.retain(|key, _| key != "scripts" && key != "files");
            Value::Object(package).to_string()
        }
        _ => text,
    }
}

#[derive(Default)]
struct Mentions {
    /// Names as written, and each of their parts between dots.
    names: HashSet<String>,
    /// The names that end a path, and so may be folders whose files are listed.
    last_names: HashSet<String>,
}

impl Mentions {
    fn add(&mut self, text: &str) {
        for found in MENTION.iter().flat_map(|mention| mention.find_iter(text)) {
            let words = found.as_str().split(|c: char| !c.is_alphanumeric() && !"_.@-".contains(c));
            for word in words.filter(|word| !word.is_empty()) {
                let stem = word.rsplit_once('.').map(|(stem, _)| stem);
                self.names.extend(word.split('.').chain([word]).chain(stem).map(Into::into));
                let rest = &text[found.end()..];
                let ends_path = rest
                    .strip_prefix('/')
                    .unwrap_or(rest)
                    .starts_with(['"', '\'', '`', '*', '$', '{']);
                self.last_names.extend(ends_path.then(|| word.into()));
            }
        }
    }

    fn cover(&self, file: &Path, entry: &Path) -> bool {
        let name =
            |path: &'_ Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let is_imported = match FOLDER_MODULES.contains(&&*stem) {
            true => file
                .parent()
                .is_some_and(|it| entry.starts_with(it) || self.names.contains(&name(it))),
            false => self.names.contains(&*stem),
        };
        let mut folders = file.ancestors().skip(1).take_while(|folder| !entry.starts_with(folder));
        self.names.contains(&name(file))
            || (is_imported && (is_code(file) || file.extension().is_some_and(|end| end == "json")))
            || folders.any(|folder| self.last_names.contains(&name(folder)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::files;

    fn reached(entry: &str, parts: Option<&[&str]>) -> String {
        let project = tempfile::tempdir().unwrap();
        let tree = [
            (
                "package.json",
                r#"{"pi": {"extensions": ["./main.ts"]}, "scripts": {"x": "sh release.sh"}}"#,
            ),
            (
                "main.ts",
                "import './lib/a.js'; import './b'; // See the notes before a release.\nlist(`prompts/${x}`)",
            ),
            ("lib/a.ts", "read(join(here, 'help.md'))"),
            ("lib/unused.ts", ""),
            ("b/index.ts", ""),
            ("help.md", ""),
            ("notes.md", ""),
            ("prompts/one.txt", ""),
            ("release.sh", ""),
            ("skills/s/SKILL.md", ""),
            ("serve.py", "from kit.tools import (\n  grep,\n)"),
            ("kit/__init__.py", ""),
            ("kit/tools/grep.py", ""),
            ("kit/other.py", ""),
        ];
        let root = project.path();
        tree.iter().for_each(|(name, text)| files::write(&root.join(name), text).unwrap());
        let found = from(&root.join(entry), parts, tree.map(|(name, _)| root.join(name)).into());
        let names: Vec<_> =
            found.iter().map(|it| it.strip_prefix(root).unwrap().to_str().unwrap()).collect();
        names.join(" ")
    }

    #[test]
    fn imports_and_paths_lead_on_and_prose_does_not() {
        let by_main = "b/index.ts help.md lib/a.ts main.ts package.json prompts/one.txt";
        assert_eq!(reached("main.ts", Some(&["skills"])), by_main);
        assert_eq!(reached("", Some(&["skills"])), format!("{by_main} skills/s/SKILL.md"));
        assert_eq!(
            reached("serve.py", None),
            "kit/__init__.py kit/tools/grep.py package.json serve.py"
        );
    }

    #[test]
    fn a_servers_folder_may_load_all_but_its_documents() {
        let all = reached("", None);
        assert!(all.contains("release.sh") && all.contains("help.md") && !all.contains("notes.md"));
    }
}
