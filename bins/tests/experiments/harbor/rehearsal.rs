//! The same experiment file, here and on Harbor.

use std::collections::BTreeSet;
use std::fs;

use ab_harness::stored::{ResultsFolder, RunOutcome};
use session_model::Host;

use super::ENGINE;
use crate::lab::Lab;

on_every_host!(a_rehearsal_gives_the_same_as_on_this_machine);

/// All that must not depend on where the runs were made, a line for each arm and each run.
fn findings(folder: &ResultsFolder) -> BTreeSet<String> {
    let arms =
        folder.manifest.design.arms.iter().map(|arm| format!("{} {:?}", arm.name, arm.tools));
    let runs = folder.records.iter().map(|run| {
        let (score, diff) = (run.score.as_ref().unwrap(), folder.layout.diff(&run.id));
        let diff = fs::read_to_string(diff).unwrap();
        format!("{} {} {:?} {:?} {diff}", run.key, run.outcome, score.calls_by_tool, score.errors)
    });
    arms.chain(runs).collect()
}

fn a_rehearsal_gives_the_same_as_on_this_machine(host: Host) {
    let lab = Lab::new();
    let (exposure, excluded) = match host {
        Host::Pi => ("mcp.fs.exposure = 'direct'", "write"),
        Host::Claude => ("", "WebFetch"),
        _ => ("", "view_image"),
    };
    lab.write(
        "tool-ab.toml",
        &format!(
            r#"tasks = ["tasks"]
            host.name = "{}"
            [[arm]]
            name = "stock"
            [[arm]]
            name = "changed"
            exclude_tools = ["{excluded}"]
            mcp.fs.command = ["mcp-server-filesystem", "."]
            {exposure}
            describe.mcp__fs__read_text_file = "Reads one file."
            skills = ["skills"]
            files = "overlay"
            path = ["bin"]"#,
            host.id()
        ),
    );
    lab.write("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up.\n---\nTidy.\n");
    lab.write("overlay/NOTES", "Laid over.\n");
    lab.write("bin/greet", "#!/bin/sh\necho hello\n");
    lab.sh("chmod +x bin/greet");
    lab.write("tasks/edit/instruction.md", "Say two.");
    lab.write("tasks/edit/tree/count.txt", "one\n");
    lab.write("tasks/edit/expected/count.txt", "two\n");
    lab.write("tasks/unsolved/instruction.md", "Nobody can.");
    lab.write("tasks/unsolved/tree/README", "A tree.\n");
    lab.write("tasks/unsolved/check.sh", "echo it stays so; false\n");
    let lab = lab.with_sandboxes(false);

    lab.tool_ab("run --rehearse --repeat 1 --out here").exits(0);
    lab.tool_ab(&format!("run --rehearse --repeat 1 --out out {ENGINE}"))
        .exits(0)
        .says("from Harbor 0.26.0");
    let there = lab.results();
    assert_eq!(findings(&there), findings(&ResultsFolder::open(lab.path("here")).unwrap()));
    assert_eq!(lab.outcomes_of("edit"), [RunOutcome::Pass; 2]);
    assert_eq!(lab.outcomes_of("unsolved"), [RunOutcome::Fail; 2]);
    let [stock, changed] = [0, 1].map(|arm| &there.manifest.design.arms[arm].tools);
    assert_ne!(stock, changed);
    assert_eq!((lab.sandboxes(), fs::read_dir(lab.outside("temp")).unwrap().count()), (0, 0));
}
