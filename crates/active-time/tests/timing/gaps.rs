//! The waits for the model.

use active_time::{Gap, GapKind, Scope, Settings};
use log_builder::{Answer, Call, Session, lines};
use serde_json::{Value, json};
use session_model::Host;

use crate::entry::{call, prompt, result, system, text};
use crate::{analysed, with_analysis};

fn gaps(entries: impl IntoIterator<Item = Value>) -> Vec<Gap> {
    with_analysis(&[&lines(entries)], |analysis| analysis.gaps(9))
}

#[test]
fn a_gap_says_what_came_before_it_and_what_ended_it() {
    let mut session = Session::new(Host::Claude, "s");
    session
        .prompt("Go")
        .call(Call::read("a"))
        .answer(Answer::saying("Done").after(17_000).tokens([1, 900, 995]));
    let gaps = with_analysis(&[session.text()], |analysis| analysis.gaps(5));
    let gap = &gaps[0];
    assert_eq!((gaps.len(), gap.length.0, gap.idle.0, gap.location.line), (2, 17_000, 17_000, 5));
    assert_eq!((gap.after.tool.as_deref(), gap.after.line), (Some("Read"), 4));
    assert_eq!(
        [gap.output_tokens.unwrap().0, gap.cache_read_tokens.unwrap().0, gap.streaming.unwrap().0],
        [995, 900, 500]
    );
}

#[test]
fn a_gap_runs_through_retries_and_may_never_be_answered() {
    let error = |second| system(second, "api_error", json!({"retryInMs": 2000}));
    let log = lines([
        prompt(0, "Go"),
        error(100),
        text(107, "m"),
        prompt(200, "More"),
        prompt(500, "[Request interrupted by user]"),
        prompt(600, "Again"),
        error(610),
        error(620),
    ]);
    let gaps = with_analysis(&[&log], |analysis| analysis.gaps(9));
    let found: Vec<_> = gaps.iter().map(|gap| (gap.length.0, gap.idle.0, gap.answered)).collect();
    assert_eq!(found, [(300_000, 0, false), (107_000, 102_000, true), (20_000, 20_000, false)]);
}

#[test]
fn a_stall_is_a_gap_unless_a_tool_ran_meanwhile() {
    let stall =
        &gaps([prompt(0, "Go"), text(1, "m"), prompt(5, "More"), text(7, "n"), text(1327, "n")])[0];
    assert_eq!((stall.kind, stall.length.0, stall.answered), (GapKind::Stall, 1_320_000, true));
    assert_eq!((stall.after.line, stall.location.line), (4, 5));
    assert_eq!(stall.start.to_string(), "2026-06-01T10:00:07Z");
    assert_eq!(stall.prompt.as_ref().map(|prompt| (prompt.number, prompt.line)), Some((2, 3)));

    let busy =
        gaps([prompt(0, "Go"), call(7, "m", "WebFetch"), result(300, "WebFetch"), text(300, "m")]);
    assert!(busy.iter().all(|gap| gap.kind == GapKind::FirstOutput), "{busy:?}");
}

#[test]
fn a_wait_that_a_new_prompt_ends_or_that_counts_as_an_absence_is_listed() {
    let found = gaps([
        prompt(0, "Go"),
        call(1, "m", "Read"),
        result(2, "Read"),
        prompt(92, "Hello?"),
        text(4092, "n"),
    ]);
    let found = Vec::from_iter(found.iter().map(|gap| (gap.length.0 / 1000, gap.kind, gap.away)));
    assert_eq!(found[..2], [(4000, GapKind::FirstOutput, true), (90, GapKind::Unanswered, false)]);
}

#[test]
fn a_gap_quotes_its_prompt_only_when_asked() {
    let log = lines([prompt(0, "Go"), text(1, "m")]);
    let quoted = [false, true].map(|quote_prompts| {
        let settings = Settings { quote_prompts, ..Settings::default() };
        let gaps = analysed(&[&log], &settings, Scope::default(), |analysis| analysis.gaps(1));
        gaps.unwrap().remove(0).prompt.unwrap().text
    });
    assert_eq!(quoted, [None, Some("Go".to_owned())]);
}

#[test]
fn many_waits_of_one_length_are_found_and_spread_ones_are_not() {
    let recurring = |seconds: [u64; 6]| {
        let mut session = Session::new(Host::Codex, "s");
        for wait in seconds.into_iter().chain(2..30) {
            session.prompt("Go").answer(Answer::saying("Done").after(wait * 1000));
        }
        with_analysis(&[session.text()], |analysis| analysis.recurring_waits())
    };
    let [found] = &recurring([303, 304, 307, 310, 322, 900])[..] else { panic!() };
    assert_eq!((found.count, found.shortest.0, found.longest.0), (5, 303_000, 322_000));
    assert_eq!((found.examples.len(), found.gaps_as_long), (5, 6));
    assert_eq!(recurring([100, 140, 200, 290, 400, 900]), []);
}
