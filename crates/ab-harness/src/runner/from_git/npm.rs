//! Installing and testing a project that has a `package.json`.

use serde_json::Value;

use super::paths::{Role, ending, is_named_as_test};
use super::recipe::Tree;
use crate::runner::words::quoted;

const ENDINGS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
const HELPERS: [&str; 6] = ["fixture", "support", "helper", "__mocks__", "test-d.", ".d.ts"];
const RUNNERS: [&str; 7] = ["vitest", "jest", "mocha", "ava", "tap", "tape", "jasmine"];
/// Flags whose value may be a file among the tests.
const LOADING: [&str; 7] = ["-r", "--require", "--import", "--loader", "-c", "--config", "--file"];

pub(super) fn is_test(file: &str) -> bool {
    let is_helper = HELPERS.iter().any(|part| file.contains(part));
    let is_typing = file.contains("test-d.");
    ENDINGS.contains(&ending(file)) && !is_typing && (is_named_as_test(file) || !is_helper)
}

/// None if there is nothing to install.
pub(super) fn install_command(tree: &Tree<'_>) -> Option<&'static str> {
    let package = manifest(tree);
    ["dependencies", "devDependencies", "workspaces"].iter().find_map(|key| package.get(key))?;
    Some(if tree.has("pnpm-lock.yaml") {
        "npx --yes pnpm install"
    } else {
        "npm install --no-audit --no-fund --legacy-peer-deps"
    })
}

/// A command to which test files can be added.
pub(super) fn test_command(tree: &Tree<'_>) -> String {
    runner_in(&manifest(tree)).unwrap_or("npm test --".into())
}

fn manifest(tree: &Tree<'_>) -> Value {
    serde_json::from_str(&tree.text("package.json")).unwrap_or_default()
}

/// The test runner's own step of the scripts. `npm test` would also run linters and every test.
fn runner_in(package: &Value) -> Option<String> {
    let scripts = package["scripts"].as_object()?;
    let others = scripts.iter().filter(|(name, _)| name.contains("test") || name.contains("unit"));
    let scripts = scripts.get("test").into_iter().chain(others.map(|(_, script)| script));
    let mut steps = scripts.filter_map(Value::as_str).flat_map(|it| it.split(['&', ';', '|']));
    steps.find_map(|step| without_files(&shlex::split(step)?))
}

fn without_files(words: &[String]) -> Option<String> {
    let is_node = words.iter().any(|word| word == "--test");
    let starts = |word: &String| {
        RUNNERS.contains(&&**word) || (is_node && ["node", "tsx"].contains(&&**word))
    };
    let (before, rest) = words.split_at(words.iter().position(starts)?);
    let settings =
        before.iter().filter(|it| !it.starts_with('-')).filter_map(|it| it.split_once('='));
    let mut command: Vec<_> =
        settings.map(|(name, value)| format!("{name}={}", quoted(value))).collect();
    command.push(match &*rest[0] {
        "node" => "node".into(),
        "vitest" => "node_modules/.bin/vitest run".into(),
        runner => format!("node_modules/.bin/{runner}"),
    });
    for (previous, word) in rest.iter().zip(&rest[1..]) {
        let names_tests = word.contains('*')
            || [word.clone(), format!("{word}/")].iter().any(|it| Role::of(it) == Role::Test);
        let selects = names_tests && !word.starts_with('-') && !LOADING.contains(&&**previous);
        if !selects && !["run", "watch", "--watch", "--coverage"].contains(&&**word) {
            command.push(quoted(word));
        }
    }
    Some(command.join(" "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_runner_keeps_its_flags_and_loses_its_files() {
        for (script, command) in [
            ("eslint . && node --test", Some("node --test")),
            (
                "TZ=UTC c8 mocha -r test/env.js test/ 'a/*.js'",
                Some("TZ=UTC node_modules/.bin/mocha -r test/env.js"),
            ),
            ("vitest run --coverage", Some("node_modules/.bin/vitest run")),
            ("node check.js", None),
        ] {
            let package = serde_json::json!({"scripts": {"test": script}});
            assert_eq!(super::runner_in(&package).as_deref(), command);
        }
    }
}
