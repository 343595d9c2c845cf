//! What a file is for, by its path.

const CODE: [&str; 33] = [
    "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "dart", "ex", "exs", "go", "h", "hpp", "hs",
    "java", "js", "jsx", "kt", "lua", "mjs", "ml", "mts", "php", "pl", "py", "rb", "rs", "scala",
    "sh", "swift", "ts", "tsx", "zig",
];
const TEST_FOLDERS: [&str; 8] =
    ["test", "tests", "spec", "testdata", "testing", "__tests__", "__snapshots__", "__mocks__"];
const DOCUMENT_FOLDERS: [&str; 6] = ["doc", "docs", "example", "examples", "benches", ".github"];
const CHANGELOGS: [&str; 6] = ["changelog", "changes", "history", "news", "releases", ".changeset"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    /// A test, or a helper or data for one.
    Test,
    Changelog,
    Document,
    /// Data and settings that the source may need.
    Other,
}

impl Role {
    pub(super) fn of(path: &str) -> Self {
        let lower = path.to_lowercase();
        let (folder, name) = split(&lower);
        let top = lower.split('/').next().unwrap_or_default();
        let is_code = is_code(name);
        // Below the top, `testing` is as often a library's own module.
        let holds_tests = |it| TEST_FOLDERS.contains(&it) && (it != "testing" || it == top);
        if folder.split('/').any(holds_tests) || (is_code && is_named_as_test(path)) {
            Self::Test
        } else if !is_code && CHANGELOGS.iter().any(|it| top.starts_with(it) || stem(name) == *it) {
            Self::Changelog
        } else if DOCUMENT_FOLDERS.contains(&top) || ["md", "rst"].contains(&ending(name)) {
            Self::Document
        } else if is_code {
            Self::Source
        } else {
            Self::Other
        }
    }
}

pub(super) fn is_code(path: &str) -> bool {
    CODE.contains(&ending(path))
}

pub(super) fn is_named_as_test(path: &str) -> bool {
    let name = split(path).1;
    ["test", "tests", "conftest"].contains(&stem(name))
        || ["test_", "test-"].iter().any(|start| name.starts_with(start))
        || ["_test.", "_tests.", "_spec.", ".test.", ".test-d.", ".spec."]
            .iter()
            .any(|part| name.contains(part))
}

/// The folder and the name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn ending(path: &str) -> &str {
    split(path).1.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::Role::{self, *};

    #[test]
    fn a_path_tells_its_role() {
        for (role, paths) in [
            (Source, "src/kit/testing.py kit/testing/run.py lib/history.js contest.go"),
            (Test, "tests/data/a.md a/b_test.go src/a.spec.ts test.js src/x/tests.rs testing/a.py"),
            (Changelog, "CHANGES.rst History.md changelog.d/12.fix docs/changelog.md"),
            (Document, "README.md docs/conf.py examples/a.rs"),
            (Other, "Cargo.toml src/words.json"),
        ] {
            paths.split(' ').for_each(|path| assert_eq!(Role::of(path), role, "{path}"));
        }
    }
}
