//! What the rows of the history know, whatever the host.

use log_builder::{Call, HOSTS, Session, generated};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use session_model::{
    Bytes, Event, EventKind, Filter, Fold, Host, Identity, Logs, Millis, Origin, Outcome, Record,
};

use crate::{corpus, counts};

#[test]
fn a_call_knows_its_request_outcome_duration_and_files() {
    for host in HOSTS {
        let mut session = Session::new(host, "s");
        session.prompt("Go").call(Call::shell("cat ./a.rs; head b.rs").taking(3000));
        session.call(Call::edit("a.rs", "x").failing("apply_patch verification failed"));
        let (corpus, filter) = (corpus(&[session.text()]), Filter::default());
        let [shell, edit] = corpus.history(&filter).calls().collect::<Vec<_>>()[..] else {
            panic!()
        };

        assert!(shell.paths().eq(["/work/app/a.rs", "/work/app/b.rs"]), "{host}");
        assert!(edit.paths().eq(["/work/app/a.rs"]), "{host}");
        assert_eq!(
            (shell.duration(), edit.outcome()),
            (Some(Millis(3000)), Some(Outcome::Failed)),
            "{host}"
        );
        assert!(shell.request.is_some());
        assert_eq!(
            edit.file.requests[edit.request.unwrap().index()].previous,
            shell.request,
            "{host}"
        );
    }
}

#[test]
fn a_converted_log_counts_only_where_the_hosts_own_is_not_at_hand() {
    let mut own = Session::new(Host::Claude, "s");
    own.prompt("Go").call(Call::read("a"));
    let call_id = own.text().split('"').find(|word| word.starts_with("toolu_")).unwrap();
    let converted = |session: &str, call: &str| {
        let calls = [json!({"tool_call_id": call, "function_name": "Read"})];
        let steps =
            [json!({"source": "agent", "tool_calls": calls, "metrics": {"prompt_tokens": 7}})];
        json!({"schema_version": "ATIF-v1.7", "session_id": session, "steps": steps}).to_string()
    };
    let alone = counts(&[own.text()]);
    assert_eq!(counts(&[&converted("s", "1")]), (1, 1, 7));
    assert_eq!(counts(&[&converted("s", "1"), own.text()]), alone);
    assert_eq!(counts(&[&converted("renamed", call_id), own.text()]), alone);
    assert_eq!(counts(&[&converted("other", "1"), own.text()]), (2, 2, alone.2 + 7));
}

#[test]
fn the_intake_is_that_of_the_logs_which_pass() {
    let sessions = HOSTS.map(|host| generated(host, 1, Bytes(5000)));
    let corpus = corpus(&sessions.each_ref().map(Session::text));
    let filter = Filter { host: Some(HOSTS[1]), ..Filter::default() };
    let intake = corpus.history(&filter).intake();
    assert_eq!((intake.files, intake.size), (1, Bytes::of(sessions[1].text())));
}

/// A record with the identities that a prompt's words give it.
struct Tagged(Origin, Vec<Identity>);

impl Record for Tagged {
    fn identity(&self) -> Identity {
        self.1[0]
    }

    fn aliases(&self) -> impl Iterator<Item = Identity> + Clone {
        self.1[1..].iter().copied()
    }

    fn origin(&self) -> &Origin {
        &self.0
    }

    fn standing(&self) -> u64 {
        0
    }
}

#[derive(Default)]
struct Tags(Vec<Tagged>);

impl Fold for Tags {
    type Records = Vec<Tagged>;

    fn observe(&mut self, event: &Event<'_>) {
        if let EventKind::Prompt(prompt) = event.kind {
            self.0.push(Tagged(event.origin, prompt.text.split(' ').map(Identity::of).collect()));
        }
    }

    fn finish(&mut self) -> Vec<Tagged> {
        std::mem::take(&mut self.0)
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_record_stays_of_those_that_identities_link(pairs in prop::collection::vec((0..12usize, 0..12usize), 1..14)) {
        let mut session = Session::new(Host::Pi, "s");
        let mut group: Vec<_> = (0..12).collect();
        for &(a, b) in &pairs {
            session.prompt(&format!("{a} {b}"));
            let (a, b) = (group[a], group[b]);
            group.iter_mut().filter(|one| **one == a).for_each(|one| *one = b);
        }
        let groups: std::collections::BTreeSet<_> = pairs.iter().map(|&(a, _)| group[a]).collect();

        let folder = log_builder::folder([session.text()]).unwrap();
        let (corpus, mut records) = Logs::find([&folder]).unwrap().read(Tags::default).unwrap();
        corpus.count_once(&mut records);
        prop_assert_eq!(records[0].len(), groups.len());
    }
}

#[test]
fn a_log_whose_times_step_back_may_pass_by_its_earliest() {
    let at = |days: i64| {
        session_model::Timestamp::from_unix_millis(log_builder::START + days * 86_400_000)
    };
    let log =
        |id, days| Session::starting(Host::Pi, id, "/w", at(days)).prompt("Go").text().to_owned();
    let corpus = corpus(&[&(log("late", 30) + &log("early", 0))]);
    let passes =
        |days| Filter { until: Some(at(days)), ..Filter::default() }.admits_log(&corpus.files[0]);
    assert_eq!([passes(-1), passes(1)], [false, true]);
}

#[test]
fn a_cd_to_a_folder_that_cannot_exist_goes_nowhere() {
    let mut session = Session::new(Host::Pi, "s");
    session.prompt("Go").call(Call::shell(&"cd a; cat x; ".repeat(5000)));
    let corpus = corpus(&[session.text()]);
    let longest = corpus.calls_in(0).flat_map(|call| call.paths()).map(str::len).max();
    assert!(longest.is_some_and(|length| (4000..4200).contains(&length)), "{longest:?}");
}
