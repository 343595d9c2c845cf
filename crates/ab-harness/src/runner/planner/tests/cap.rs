//! Money.

use serde_json::json;

use super::*;
use crate::runner::Halt;
use crate::stored::CostBasis;
use crate::stored::RunOutcome::{Pass, ProviderError, Stopped, Timeout};

#[test]
fn no_run_starts_that_could_pass_the_cap_in_this_session_or_the_next() {
    let mut lab = Lab::playing(&passing());
    (lab.settings.repeat, lab.settings.concurrency, lab.settings.max_cost) = (5, 4, Some(usd(43)));
    for _ in 0..2 {
        assert_eq!(lab.run().halt, Some(Halt::CapTooNear));
        assert_eq!((lab.fake.cents_served(), lab.results().manifest.spent), (33, usd(33)));
    }
    lab.settings.max_cost = Some(usd(55));
    assert!(lab.run().is_complete(), "a run may end exactly on the cap");
}

#[test]
fn a_runaway_run_is_stopped_with_one_request_to_spare() {
    let mut lab = Lab::playing(&runaway(5));
    lab.settings.max_cost = Some(usd(17));
    assert_eq!(lab.run().halt, Some(Halt::CapReached));
    assert_eq!(
        (lab.outcomes(), lab.results().spent(), lab.fake.cents_served()),
        (vec![Stopped], usd(15), 15)
    );
}

#[test]
fn runs_side_by_side_pass_it_by_one_request_each_at_most() {
    let mut lab = Lab::new(|attempt| if attempt == 0 { passing() } else { runaway(5) });
    (lab.settings.repeat, lab.settings.concurrency, lab.settings.max_cost) = (9, 4, Some(usd(100)));
    assert_eq!(lab.run().halt, Some(Halt::CapReached));
    let served = lab.fake.cents_served();
    assert!((96..=100 + 4 * 5).contains(&served), "{served}");
    assert_eq!(lab.results().spent(), usd(served));
}

#[test]
fn closing_totals_count_while_the_host_goes_on() {
    let totals = json!({"type": "result", "subtype": "success", "modelUsage": {"large": {"inputTokens": 900_000}}});
    let mut lab =
        Lab::playing(&[vec![call(1), Act::Result, Act::Print(totals)], runaway(1)].concat());
    lab.settings.max_cost = Some(usd(50));
    lab.run();
    assert_eq!((lab.results().spent(), lab.fake.cents_served()), (usd(90), 1));
}

#[test]
fn a_provider_that_reports_no_tokens_is_stopped_within_the_run() {
    // Also when an earlier run, or an earlier response, has shown a cost.
    for (priced_runs, opening) in [(0, vec![]), (1, vec![]), (0, vec![call(1), Act::Result])] {
        let unmetered = [opening, runaway(0)].concat();
        let mut lab =
            Lab::new(move |n| if n < priced_runs { passing() } else { unmetered.clone() });
        (lab.settings.repeat, lab.settings.concurrency) = (4, 1);
        assert_eq!(lab.run().halt, Some(Halt::Unmetered("large".into())));
        let last = lab.records().pop().unwrap();
        assert_eq!((last.outcome, last.cost_basis), (Stopped, CostBasis::Assumed));
        assert!(last.score.unwrap().tool_calls <= 4);
    }
}

#[test]
fn so_is_one_whose_only_answer_ends_in_a_timeout_or_an_error() {
    for (last, outcome) in [(FOR_EVER, Timeout), (Act::Error("500"), ProviderError)] {
        let mut lab = Lab::playing(&[call(0), last]);
        lab.settings.repeat = 4;
        assert_eq!(lab.run().halt, Some(Halt::Unmetered("large".into())));
        assert_eq!(lab.outcomes(), [outcome]);
    }
}

#[test]
fn a_free_model_needs_no_tokens() {
    let lab = Lab::playing(&[&runaway(0)[..10], &[SOLVE, Act::Finish(0)]].concat());
    lab.replace("tool-ab.toml", "input = 1", "input = 0");
    assert_eq!((lab.run().halt, lab.outcomes()), (None, vec![Pass]));
}

#[test]
fn a_cost_that_cannot_be_known_is_charged_as_the_dearest_run() {
    let mut lab = Lab::new(|attempt| if attempt == 0 { passing() } else { vec![Act::Finish(0)] });
    lab.settings.repeat = 2;
    assert!(lab.run().is_complete());
    let second = &lab.records()[1];
    assert_eq!((second.cost, second.measured_cost()), (usd(11), None));
}

#[test]
fn a_shard_takes_its_part_of_the_runs_and_of_the_cap() {
    let mut lab = Lab::playing(&passing());
    lab.add_task("second");
    (lab.settings.shard, lab.settings.repeat, lab.settings.max_cost) =
        ("2/2".parse().ok(), 3, Some(usd(50)));
    let progress = lab.run().progress;
    assert_eq!((progress.planned, progress.done, progress.cap), (3, 2, Some(usd(25))));
    lab.settings.shard = "1/2".parse().ok();
    assert!(lab.refusal().contains("the shard changed from 2/2 to 1/2"));
}
