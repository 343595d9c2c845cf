//! Reading experiment and task files as people write them.
#![cfg(all(feature = "runner", unix))]
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use ab_harness::runner::{Experiment, RunSettings};
use ab_harness::stored::{ResultsFolder, RunOutcome};

const FILE: &str = "tasks = ['tasks']\n\n[host]\nname = 'pi'\n\n[[arm]]\nname = 'stock'\n";
const TASK: [(&str, &str); 3] =
    [("instruction.md", "Do it."), ("check.sh", "false"), ("tree/a", "")];

/// Loads an experiment of one task. Gives its arms and tasks, or the error without its folder.
fn load(file: impl AsRef<[u8]>, task: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::write(root.join("tool-ab.toml"), file).unwrap();
    fs::create_dir(root.join("tasks")).unwrap();
    for (name, text) in task {
        let path = root.join("tasks/one").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    match Experiment::load(&root.join("tool-ab.toml")) {
        Ok(loaded) => {
            format!("{:?} {:?}", Vec::from_iter(loaded.arms()), Vec::from_iter(loaded.tasks()))
        }
        Err(error) => error.to_string().replace(&format!("{}/", root.display()), ""),
    }
}

#[test]
fn line_ends_and_encodings_make_no_difference() {
    let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [FILE.as_bytes(), windows.as_bytes(), &utf16] {
        assert_eq!(load(file, &TASK), r#"["stock"] [("one", "tasks")]"#);
    }
}

#[test]
fn a_fault_in_the_file_is_named_with_its_line() {
    let cases = [
        ("exclude_tool = ['ls']", ":8: unknown key `exclude_tool`; did you mean `exclude_tools`?"),
        ("[provder]", ":8: unknown key `provder`; did you mean `provider`?"),
        ("[[arm]]\nname = 'stock'", ":8: two arms are called `stock`"),
        ("[[arm]]\nname = 'a:b'", ":8: `a:b` is no arm name: use letters, digits and - _ . +"),
        (
            "[[compare]]\na = 'stock'\nb = 'stok'",
            ":8: there is no arm `stok`; did you mean `stock`?",
        ),
        (
            "mcp.files.exposure = 'direct'",
            ":6: arm stock: the MCP server `files` needs either a `command` or a `url`",
        ),
        (
            "[prices]\nm = { input = -1, output = 1 }",
            ":9: expected an amount of dollars, zero or more",
        ),
    ];
    for (added, message) in cases {
        assert_eq!(load(format!("{FILE}{added}"), &TASK), format!("tool-ab.toml{message}"));
    }
    let starting = |line: &str| load(format!("{line}\n{FILE}"), &TASK);
    assert_eq!(starting("protect = ['nowhere']"), "tool-ab.toml:1: nowhere does not exist");
    assert!(starting("writable = ['.']").ends_with("is both protected and writable"));
    assert!(starting("format = 2\nnovelty = 1").ends_with("reads up to 1: upgrade tool-ab"));
}

#[test]
fn half_a_task_is_refused_and_not_passed_over() {
    assert_eq!(load(FILE, &[]), "tasks: it holds no task: no folder with an instruction.md");
    assert_eq!(load(FILE, &TASK[1..]), "cannot read tasks/one/instruction.md");
    assert_eq!(load(FILE, &TASK[..2]), "tasks/one: it has no starting tree at tasks/one/tree");
    assert!(load(FILE, &[TASK[0], TASK[2]]).contains("needs either a checker"));
    let typo = [&TASK[..], &[("task.toml", "\nsetpu = 'make'")]].concat();
    assert_eq!(
        load(FILE, &typo),
        "tasks/one/task.toml:2: unknown key `setpu`; did you mean `setup`?"
    );
}

#[test]
fn format_1_opens_whole() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let experiment = Experiment::load(&fixture.join("tool-ab.toml")).unwrap();
    assert_eq!(Vec::from_iter(experiment.arms()), ["stock", "everything"]);
    assert_eq!(Vec::from_iter(experiment.tasks()), [("greet", "small")]);

    let folder = ResultsFolder::open(fixture.join("results")).unwrap();
    let outcomes: Vec<_> = folder.records.iter().map(|run| run.outcome).collect();
    assert_eq!(outcomes, [RunOutcome::Pass, RunOutcome::Stopped, RunOutcome::Fail]);
    assert_eq!(
        (folder.spent(), RunSettings::resuming(&folder.manifest).timeout.as_secs()),
        (folder.manifest.spent, 120)
    );

    // Nothing that was stored is dropped on the way in.
    fn holds(read: &serde_json::Value, stored: &serde_json::Value) -> bool {
        match (stored.as_object(), stored.as_array()) {
            (Some(fields), _) => fields.iter().all(|(key, value)| holds(&read[key], value)),
            (_, Some(items)) => {
                items.iter().enumerate().all(|(index, item)| holds(&read[index], item))
            }
            _ => read == stored,
        }
    }
    let stored = [folder.layout.manifest(), folder.layout.results()]
        .map(|path| fs::read_to_string(path).unwrap())
        .concat();
    let stored = serde_json::Deserializer::from_str(&stored)
        .into_iter()
        .collect::<Result<Vec<serde_json::Value>, _>>()
        .unwrap()
        .into();
    let records = folder.records.iter().map(|run| serde_json::json!(run));
    assert!(holds(
        &[serde_json::json!(folder.manifest)].into_iter().chain(records).collect(),
        &stored
    ));
}
