use log_builder::lines;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::EventKind;

use crate::described;
use crate::pi::{calling, entry, header};

fn active_sets(log: &str) -> Vec<Option<String>> {
    described(log, |event| match event.kind {
        EventKind::Toolset(set) => {
            Some(set.map(|set| set.tools.iter().map(|tool| tool.name.as_str()).collect()))
        }
        _ => None,
    })
}

#[test]
fn the_tool_set_is_replayed_and_a_compaction_replaces_it() {
    let names = |names: &[&str]| names.iter().map(|name| json!({"name": name})).collect::<Value>();
    let log = lines([
        header(),
        entry(json!({"role": "system", "toolsAdded": names(&["a", "b"])})),
        entry(
            json!({"role": "system", "toolsRemoved": names(&["a", "b"]), "toolsAdded": names(&["b", "c"])}),
        ),
        json!({"type": "compaction", "systemMessage": {"toolsAdded": names(&["d"])}}),
        entry(calling(0, &[])),
    ]);
    assert_eq!(active_sets(&log), ["ab", "bc", "d"].map(|names| Some(names.to_owned())));
}

#[test]
fn a_resumed_stream_shows_only_changes_so_its_set_stays_unknown() {
    let change =
        json!({"role": "system", "sections": {"tools": "…"}, "toolsAdded": [{"name": "grep"}]});
    let ends =
        [change, calling(0, &[])].map(|message| json!({"type": "message_end", "message": message}));
    assert_eq!(active_sets(&lines([header()].into_iter().chain(ends))), []);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_entry_changes_the_set_that_its_parent_left(
        changes in prop::collection::vec((any::<Index>(), "[a-e]{0,2}", "[a-e]{0,3}", prop::bool::weighted(0.2)), 1..25),
    ) {
        let names = |names: &str| names.chars().map(|name| json!({"name": name})).collect::<Value>();
        let (mut log, mut sets) = (vec![header(), entry(calling(0, &[]))], Vec::<String>::new());
        for (id, (parent, removed, added, replaces)) in changes.iter().enumerate() {
            let parent = parent.index(id + 1).checked_sub(1);
            let mut set = parent.filter(|_| !replaces).map_or_else(String::new, |parent| sets[parent].clone());
            set.retain(|name| !removed.contains(name));
            for name in added.chars() {
                set.extend((!set.contains(name)).then_some(name));
            }
            let message = json!({"role": "system", "toolsRemoved": names(removed), "toolsAdded": names(added)});
            let (kind, field) = if *replaces { ("compaction", "systemMessage") } else { ("message", "message") };
            log.push(json!({"type": kind, "id": id.to_string(), "parentId": parent.map(|parent| parent.to_string()), field: message}));
            prop_assert_eq!(active_sets(&lines(log.clone())).pop(), Some(Some(set.clone())));
            sets.push(set);
        }
    }
}
