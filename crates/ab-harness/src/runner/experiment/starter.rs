//! The tasks that a new experiment starts with.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};
use serde::Deserialize;

use crate::runner::error::{Error, Result};
use crate::runner::files::write;

/// The repository that the locate-first tasks work on.
static REPOSITORY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/starter/billable");
const LOCATE_TASKS: &str = include_str!("../../../starter/locate.toml");
const CHECK_PRELUDE: &str = include_str!("../../../starter/check-prelude.sh");

#[derive(Deserialize)]
struct LocateTasks {
    task: Vec<LocateTask>,
}

#[derive(Deserialize)]
struct LocateTask {
    id: String,
    instruction: String,
    file: String,
    old: String,
    new: String,
    check: String,
}

/// A control task, whose instruction says exactly what to change where.
struct EditTask {
    id: &'static str,
    instruction: String,
    files: Vec<(&'static str, String)>,
    old: &'static str,
    new: &'static str,
}

/// Writes the starter tasks into the new folder `root`.
pub(super) fn write_into(root: &Path) -> Result<()> {
    write_embedded(&REPOSITORY, &root.join("billable"))?;
    let LocateTasks { task: tasks } =
        toml::from_str(LOCATE_TASKS).map_err(|error| Error::invalid(root, error.message()))?;
    for LocateTask { id, instruction, file, old, new, check } in tasks {
        let folder = root.join("locate").join(id);
        let original = REPOSITORY.get_file(&file).and_then(|file| file.contents_utf8());
        write(&folder.join("instruction.md"), instruction + "\n")?;
        write(&folder.join("task.toml"), "format = 1\ntree = \"../../billable\"\n")?;
        write(&folder.join("check.sh"), format!("{CHECK_PRELUDE}\n{check}"))?;
        write(
            &folder.join("solution").join(file),
            original.unwrap_or_default().replace(&old, &new),
        )?;
    }
    for EditTask { id, instruction, files, old, new } in edit_tasks() {
        let folder = root.join("edit").join(id);
        write(&folder.join("instruction.md"), instruction + " Change nothing else.\n")?;
        write(&folder.join("task.toml"), "format = 1\ngit = false\n")?;
        for (name, text) in files {
            write(&folder.join("expected").join(name), text.replace(old, new))?;
            write(&folder.join("tree").join(name), text)?;
        }
    }
    Ok(())
}

fn write_embedded(folder: &Dir<'_>, root: &Path) -> Result<()> {
    folder.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(folder) => write_embedded(folder, root),
        DirEntry::File(file) => write(&root.join(file.path()), file.contents()),
    })
}

fn edit_tasks() -> [EditTask; 3] {
    const OLD_BLOCK: &str = "[route.7]\nupstream = pool-7\nretries = 2\ntimeout = 30\n";
    const NEW_BLOCK: &str =
        "[route.7]\nupstream = canary\nweight = 5\nfallback = pool-7\ntimeout = 10\n";

    let limit = |n| format!("tenant_{n:04}.requests_per_minute = {}\n", 100 + n * 37 % 900);
    let route = |n| format!("[route.{n}]\nupstream = pool-{n}\nretries = 2\ntimeout = 30\n");
    let menu =
        |welcome: &str, bye: &str| format!("name = Café Zoë\nwelcome = {welcome}\nbye = {bye}\n");
    [
        EditTask {
            id: "one-line-in-1000",
            instruction: "In `limits.conf`, set `tenant_0617.requests_per_minute` to 5000.".into(),
            files: vec![("limits.conf", (1..=1000).map(limit).collect())],
            old: "tenant_0617.requests_per_minute = 429",
            new: "tenant_0617.requests_per_minute = 5000",
        },
        EditTask {
            id: "unicode-in-three-files",
            instruction:
                "In `locales/de.ini`, `locales/el.ini` and `locales/ja.ini`, replace every \
                          `Café Zoë` with `Bistro Ångström ☕`."
                    .into(),
            files: vec![
                ("locales/de.ini", menu("Schön, dass Sie im „Café Zoë“ sind", "Tschüss!")),
                ("locales/el.ini", menu("Καλώς ήρθατε στο «Café Zoë»", "Αντίο — τα λέμε")),
                ("locales/ja.ini", menu("「Café Zoë」へようこそ", "またね　👋")),
            ],
            old: "Café Zoë",
            new: "Bistro Ångström ☕",
        },
        EditTask {
            id: "replace-a-block",
            instruction: format!(
                "In `routes.ini`, replace the four lines of the section `[route.7]` with these five:\n\n\
                 ```\n{NEW_BLOCK}```\n\nKeep the blank lines around it."
            ),
            files: vec![("routes.ini", (1..=12).map(route).collect::<Vec<_>>().join("\n"))],
            old: OLD_BLOCK,
            new: NEW_BLOCK,
        },
    ]
}

#[cfg(test)]
mod tests {
    use agent_host::process::Cancel;
    use session_model::Host;

    use crate::runner::scratch::ScratchFolder;
    use crate::runner::task::{FrozenTask, Shell, Workspace};
    use crate::runner::{Template, files, init, prepared};

    #[test]
    fn each_checker_passes_on_its_own_solution_and_on_no_other() {
        let (scratch, cancel) =
            (ScratchFolder::outside(&[], "".as_ref()).unwrap(), Cancel::default());
        let template = Template { host: Host::Pi, extensions: Vec::new(), servers: Vec::new() };
        let experiment = init(&scratch.path().join("experiment"), &template).unwrap();
        let shell = Shell { env: prepared::present(&["PATH"]), confined: None };
        let tasks = experiment.tasks_named(&[]).unwrap();
        let frozen = FrozenTask::all(&tasks, &[], scratch.path(), &shell).unwrap();

        for task in &frozen {
            let workspace = Workspace::create(task, &shell, &scratch, &cancel).unwrap();
            let others =
                tasks.iter().filter(|other| other.set == task.task.set && other.id != task.task.id);
            for solution in others.map(|other| other.folder.join("solution")).filter(|s| s.exists())
            {
                files::copy_tree(&solution, &workspace.folders.workspace, |_| true).unwrap();
            }
            let passes = || workspace.judge(&cancel).unwrap().ending.is_success();
            assert!(!passes(), "{} passes unsolved", task.task.id);
            assert!(workspace.solve(&cancel).unwrap() && passes(), "{} fails solved", task.task.id);
        }
    }

    #[test]
    fn no_locate_task_names_a_file() {
        let tasks: super::LocateTasks = toml::from_str(super::LOCATE_TASKS).unwrap();
        assert!(tasks.task.len() >= 12);
        assert!(
            tasks
                .task
                .iter()
                .all(|task| !task.instruction.contains(".sh") && !task.instruction.contains('/'))
        );
    }
}
