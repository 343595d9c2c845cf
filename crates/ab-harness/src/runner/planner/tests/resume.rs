//! Carrying on.

use std::fs;

use super::*;
use crate::runner::Halt;
use crate::runner::scratch::ScratchFolder;
use crate::stored::RunOutcome::{Pass, Stopped};

#[test]
fn an_interrupt_stops_the_run_and_a_resume_makes_it_again() {
    let mut lab = Lab::playing(&[]);
    let interrupt = lab.interrupt.clone();
    let press = outside(move || interrupt.cancel());
    lab.play(move |_| vec![call(10), Act::Result, press.clone(), FOR_EVER]);
    lab.settings.timeout = std::time::Duration::MAX;
    assert_eq!(lab.run().halt, Some(Halt::Interrupted));

    lab.interrupt = Cancel::default();
    lab.play(|_| passing());
    assert!(lab.run().is_complete());
    assert_eq!((lab.outcomes(), lab.results().manifest.spent), (vec![Stopped, Pass], usd(21)));
}

#[test]
fn after_a_crash_at_any_moment_every_run_is_made_once_and_all_spending_counts() {
    for (moment, spent_by_then) in [(0, 0), (1, 10), (2, 10), (4, 11)] {
        let mut lab = Lab::playing(&[]);
        let (out, crashed) = (lab.path("out"), lab.root.path().join("crashed"));
        // A copy of the folder is what a crash would leave.
        let (from, to) = (out.clone(), crashed.clone());
        let mut doomed = passing();
        doomed.insert(moment, outside(move || files::copy_tree(&from, &to, |_| true).unwrap()));
        lab.play(move |attempt| if attempt == 1 { doomed.clone() } else { passing() });
        (lab.settings.repeat, lab.settings.concurrency) = (3, 1);
        lab.run();
        fs::remove_dir_all(&out).unwrap();
        fs::rename(crashed, out).unwrap();

        assert!(lab.run().is_complete());
        assert_eq!(lab.outcomes(), [Pass, Stopped, Pass, Pass]);
        // With no usage in its trace, it is charged as the dearest run.
        assert_eq!(lab.records()[1].cost, usd(if moment == 0 { 11 } else { spent_by_then }));
    }
}

#[test]
fn a_resume_removes_its_own_abandoned_scratch_folders_and_no_others() {
    let lab = Lab::playing(&passing());
    let abandon = |owner: &str| {
        let scratch = ScratchFolder::outside(&[], &lab.path(owner)).unwrap();
        let left = scratch.path().with_added_extension("left");
        files::copy_tree(scratch.path(), &left, |_| true).unwrap();
        left
    };
    let left = ["out", "tool-ab.toml", "other"].map(abandon);
    lab.run();
    let remain = left.each_ref().map(|folder| folder.exists());
    left.iter().for_each(|folder| files::remove_tree(folder));
    assert_eq!(remain, [false, false, true]);
}

#[test]
fn a_changed_experiment_is_refused_by_name() {
    let mut lab = Lab::playing(&passing());
    lab.run();
    lab.write("tasks/first/check.sh", "Other text.");
    lab.settings.thinking = Some("high".into());
    assert!(lab.refusal().ends_with("setting `thinking` was added and task `first` changed"));
    lab.settings.resume = false;
    assert!(lab.refusal().ends_with("already holds results"));
}

#[test]
fn more_repeats_are_a_second_look() {
    let mut lab = Lab::playing(&passing());
    lab.run();
    lab.settings.repeat = 2;
    lab.run();
    assert_eq!((lab.outcomes(), lab.results().manifest.topped_up), (vec![Pass; 2], true));
}

fn with_server() -> Lab {
    let lab = Lab::playing(&passing());
    lab.replace(
        "tool-ab.toml",
        "'stock'",
        "'stock'\nmcp.own.command = ['node', 'tool/main.js']\nenv.TEAM = 'a-b-c-d-e'",
    );
    lab.write("tool/package.json", "{}");
    lab.write("tool/main.js", "import './inner.js'; read('help.md');");
    for name in ["inner.js", "help.md", "README.md", "release.sh"] {
        lab.write(&format!("tool/{name}"), "one");
    }
    lab
}

#[test]
fn only_what_an_arm_loads_blocks_a_resume() {
    let lab = with_server();
    lab.run();
    for stray in ["README.md", "NOTES.md", "release.sh", "scripts/plot.py"] {
        lab.write(&format!("tool/{stray}"), "two");
    }
    lab.run();
    for loaded in ["tool/inner.js", "tool/help.md"] {
        lab.write(loaded, "two");
        assert!(lab.refusal().contains(loaded));
        lab.write(loaded, "one");
    }
    lab.replace("tool-ab.toml", "a-b-c-d-e", "e-d-c-b-a");
    assert!(lab.refusal().ends_with("arm `stock` changed"));
}

#[test]
fn a_folder_with_the_first_releases_digests_resumes() {
    let mut lab = with_server();
    lab.run();
    let design = lab.results().manifest.design;
    // What that release stored for this experiment.
    for (ours, released) in [
        (&design.arms[0].digest, "c858ad6cf245445e"),
        (&design.settings["provider"], "1f81bfed88c242c6"),
        (&design.tasks[0].digest, "c7fadedfa650763e"),
    ] {
        lab.replace("out/run.json", ours, released);
    }
    lab.settings.repeat = 2;
    assert!(lab.run().is_complete());
}
