//! How each way of ending is ruled.

use std::fs;

use serde_json::json;

use super::*;
use crate::runner::Halt;
use crate::runner::executor::Protection;
use crate::stored::RunOutcome::{CheckoutChanged, Fail, Pass, ProviderError, Stopped, Timeout};

/// The first attempt's outcome and reason, when a second one would pass.
fn ruled(acts: &[Act]) -> (RunOutcome, String) {
    let acts = acts.to_vec();
    let lab = Lab::new(move |attempt| if attempt == 0 { acts.clone() } else { passing() });
    assert!(lab.run().is_complete());
    let records = lab.records();
    assert_eq!(
        records.len(),
        if records[0].outcome.counts() { 1 } else { 2 },
        "only a result is final"
    );
    (records[0].outcome, records[0].reason.clone().unwrap_or_default())
}

#[test]
fn the_checker_rules_on_a_finished_run() {
    assert_eq!(ruled(&passing()).0, Pass);
    assert_eq!(ruled(&[Act::Finish(1)]), (Fail, "the checker's last word".into()));
    assert_eq!(
        ruled(&[Act::Checker(Ending::TimedOut), Act::Finish(1)]),
        (Timeout, "the checker timed out".into())
    );
}

#[test]
fn a_crash_is_the_arms_only_after_an_answer() {
    let (crash, reason) = (Act::End(Ending::Exited(9)), "Claude Code exited with code 9");
    assert_eq!(ruled(&[call(1), crash.clone()]), (Fail, reason.into()));
    assert_eq!(ruled(&[crash]), (ProviderError, reason.into()));
}

#[test]
fn outgrowing_the_context_is_a_failure_and_is_not_run_again() {
    let message = "Prompt is too long";
    assert_eq!(ruled(&[call(99), Act::Result, Act::Error(message)]), (Fail, message.into()));
}

#[test]
fn a_prompt_that_is_refused_as_too_long_costs_nothing_and_has_no_tokens() {
    let mut lab = Lab::playing(&[Act::Error("Prompt is too long")]);
    lab.settings.repeat = 2;
    assert_eq!((lab.run().halt, lab.outcomes()), (None, vec![Fail; 2]));
    let record = lab.records().remove(0);
    assert_eq!(
        (record.measured_cost(), record.score.and_then(|it| it.known_tokens())),
        (Some(usd(0)), None)
    );
}

#[test]
fn a_provider_error_is_run_again_and_still_charged() {
    let lab =
        Lab::new(
            |n| if n == 0 { vec![call(10), Act::Result, Act::Error("500")] } else { passing() },
        );
    lab.run();
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![ProviderError, Pass], usd(21)));
}

#[test]
fn three_provider_errors_in_a_row_end_the_experiment() {
    let mut lab = Lab::playing(&[Act::Error("it is down")]);
    lab.settings.repeat = 4;
    assert_eq!(lab.run().halt, Some(Halt::Provider("it is down".into())));
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![ProviderError; 3], usd(0)));
}

#[test]
fn a_run_that_ends_waiting_on_a_silent_provider_is_the_providers_error() {
    assert_eq!(ruled(&[FOR_EVER]), (ProviderError, "no answer came within 300 s".into()));
    // However long its tools took before.
    let (outcome, reason) = ruled(&[call(1), Act::Wait(200), Act::Result, FOR_EVER]);
    assert!(outcome == ProviderError && reason.starts_with("the provider was silent"), "{reason}");
}

#[test]
fn a_hanging_tool_or_an_endless_loop_is_the_arms_timeout() {
    let slowly: Vec<_> = (0..9).flat_map(|_| [call(1), Act::Result, Act::Wait(80)]).collect();
    for acts in [vec![call(1), FOR_EVER], runaway(1), slowly] {
        assert_eq!(ruled(&acts), (Timeout, "still running after 300 s".into()));
    }
}

fn in_background(kind: &str) -> Act {
    Act::Print(
        json!({"type": "system", "subtype": "background_tasks_changed", "tasks": [{"task_type": kind}]}),
    )
}

#[test]
fn a_command_left_in_the_background_neither_holds_nor_fails_a_solved_run() {
    let lab = Lab::playing(&[in_background("local_bash"), SOLVE, Act::Finish(1), FOR_EVER]);
    lab.run();
    let record = &lab.records()[0];
    assert!(record.outcome == Pass && record.wall_ms.unwrap().0 < 60_000, "{record:?}");
}

#[test]
fn a_subagent_in_the_background_is_waited_for() {
    let later = [Act::Wait(100), SOLVE, Act::Finish(1)];
    assert_eq!(
        ruled(&[&[in_background("local_agent"), Act::Finish(1)], &later[..]].concat()).0,
        Pass
    );
}

#[test]
fn a_host_that_stays_after_the_last_word_is_still_checked() {
    assert_eq!(ruled(&[SOLVE, Act::Finish(1), FOR_EVER]).0, Pass);
}

#[test]
fn a_run_that_a_suspension_ended_is_run_again() {
    let acts = [call(1), Act::Wait(10), Act::End(Ending::Suspended)];
    assert_eq!(ruled(&acts), (Stopped, "the harness was suspended".into()));
}

/// Plays a passing run that also does `work` on the lab's file `name`.
fn touching(protection: Protection, name: &str, work: fn(&std::path::Path)) -> Lab {
    let mut lab = Lab::playing(&[]);
    lab.write("source.txt", "kept");
    let file = lab.path(name);
    let touch = outside(move || work(&file));
    lab.play(move |_| [vec![touch.clone()], passing()].concat());
    (lab.fake.protection, lab.settings.repeat) = (protection, 2);
    lab
}

#[test]
fn a_changed_file_leaves_no_result_if_a_run_could_have_changed_it() {
    let edit = |file: &std::path::Path| fs::write(file, "changed").unwrap();
    let chmod = |file: &std::path::Path| {
        fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o400)).unwrap();
    };
    for (protection, work, outcomes) in [
        (Protection::None, edit as fn(&_), vec![CheckoutChanged]),
        (Protection::Contents, edit, vec![Pass; 2]),
        (Protection::Contents, chmod, vec![CheckoutChanged]),
        (Protection::Full, chmod, vec![Pass; 2]),
    ] {
        let lab = touching(protection, "source.txt", work);
        lab.run();
        assert_eq!(lab.outcomes(), outcomes, "{protection:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn so_does_a_read_of_a_checker_that_no_call_names() {
    let lab = touching(Protection::None, "tasks/first/check.sh", |file| drop(fs::read(file)));
    assert!(matches!(lab.run().halt, Some(Halt::AnswersRead(_))));
    assert_eq!(lab.outcomes(), [CheckoutChanged]);
}

#[test]
fn a_run_that_names_an_answer_is_no_pass_unless_it_could_not_read_it() {
    for (protection, outcome) in [(Protection::None, Fail), (Protection::Full, Pass)] {
        let mut lab = Lab::playing(&[]);
        let peek = Act::Call(1, format!("ls {}", lab.path("tasks/first").display()));
        lab.play(move |_| vec![peek.clone(), Act::Result, SOLVE, Act::Finish(1)]);
        lab.fake.protection = protection;
        lab.run();
        assert_eq!((lab.outcomes(), lab.records()[0].flags.len()), (vec![outcome], 2));
    }
}

#[test]
fn a_lost_environment_is_tried_again_and_only_several_tasks_in_a_row_end_the_experiment() {
    let mut lab =
        Lab::new(|attempt| if attempt == 0 { vec![call(10), Act::Lose] } else { passing() });
    assert!(lab.run().is_complete());
    assert_eq!(lab.outcomes(), [RunOutcome::EnvironmentError, RunOutcome::Pass]);
    assert_eq!((lab.results().spent(), lab.records()[0].measured_cost()), (usd(21), None));

    lab = Lab::playing(&[Act::Lose]);
    ["second", "third", "untried"].iter().for_each(|task| lab.add_task(task));
    assert_eq!(lab.run().halt, Some(Halt::Environment("it is gone".into())));
    assert_eq!(lab.outcomes(), [RunOutcome::EnvironmentError; 5]);
    lab.run();
    assert_eq!(lab.records()[5].key.task, "untried");
}
