//! The order of runs and the cap, with no process.
#![cfg(all(feature = "runner", unix))]
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};

use ab_harness::Usd;
use ab_harness::runner::plan::{Halt, Scheduler, Ticket, runs};
use ab_harness::stored::{
    ArmInfo, CostBasis, Design, HostInfo, RunKey, RunOutcome, RunRecord, TaskInfo,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use session_model::Host;

fn experiment(tasks: usize, models: usize, arms: usize) -> Design {
    let task = |n| TaskInfo { id: format!("t{n}"), set: "set".into(), digest: String::new() };
    let arm = |n| ArmInfo { name: format!("a{n}"), ..ArmInfo::default() };
    Design {
        rehearsal: false,
        host: HostInfo { name: Host::Pi, version: "1".into() },
        models: (0..models).map(|n| format!("m{n}")).collect(),
        arms: (0..arms).map(arm).collect(),
        tasks: (0..tasks).map(task).collect(),
        prices: BTreeMap::new(),
        settings: BTreeMap::new(),
    }
}

fn usd(dollars: u64) -> Usd {
    Usd::from_dollars(dollars as f64).unwrap()
}

fn record(key: &RunKey, outcome: RunOutcome, dollars: u64) -> RunRecord {
    RunRecord {
        id: String::new(),
        key: key.clone(),
        outcome,
        reason: Some("why".into()),
        reward: None,
        started: jiff::Timestamp::UNIX_EPOCH,
        wall_ms: None,
        cost: usd(dollars),
        cost_basis: CostBasis::Host,
        score: None,
        score_error: None,
        flags: Vec::new(),
        rehearsal: false,
    }
}

#[test]
fn arms_run_back_to_back_in_rotating_order_and_first_repeats_come_first() {
    let order: Vec<_> = runs(&experiment(2, 1, 3), 2, None)
        .iter()
        .map(|k| format!("{}{}", k.task, k.arm))
        .collect();
    assert_eq!(order.join(" "), "t0a0 t0a1 t0a2 t1a1 t1a2 t1a0 t0a1 t0a2 t0a0 t1a2 t1a0 t1a1");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn each_model_sees_each_arm_first_equally_often(tasks in 1..9usize, models in 1..5usize, arms in 1..5usize) {
        let mut firsts = BTreeMap::<_, usize>::new();
        for group in runs(&experiment(tasks * arms, models, arms), 1, None).chunks(arms) {
            *firsts.entry((group[0].model.clone(), group[0].arm.clone())).or_default() += 1;
        }
        prop_assert!(firsts.len() == models * arms && firsts.values().all(|&count| count == tasks));
    }

    #[test]
    fn shards_deal_out_whole_groups_evenly(tasks in 1..9usize, models in 1..4usize, count in 1..7u32) {
        let experiment = experiment(tasks, models, 3);
        let shard = |index| runs(&experiment, 2, Some(format!("{index}/{count}").parse().unwrap()));
        let shards: Vec<_> = (1..=count).map(shard).collect();
        let (mut dealt, mut all) = (shards.concat(), runs(&experiment, 2, None));
        dealt.sort();
        all.sort();
        prop_assert_eq!(dealt, all);
        for shard in &shards {
            let groups: BTreeSet<_> = shard.iter().map(|key| (&key.task, &key.model)).collect();
            prop_assert_eq!(shard.len(), groups.len() * 3 * 2);
            prop_assert!(groups.len().abs_diff(tasks * models / count as usize) <= 1);
        }
    }
}

/// A scheduler, and beside it the plain history from which the rule is worked out afresh.
#[derive(Clone)]
struct World {
    scheduler: Scheduler,
    cap: u64,
    concurrency: usize,
    planned: usize,
    flying: Vec<(Ticket, RunKey, u64)>,
    ended: Vec<(RunKey, RunOutcome, u64)>,
}

impl World {
    fn rule_allows_a_start(&self) -> bool {
        let costs = self.ended.iter().map(|run| run.2);
        let dearest = costs.clone().chain(self.flying.iter().map(|run| run.2)).max().unwrap_or(0);
        let one_has_finished = self.ended.iter().any(|run| run.1.counts());
        (one_has_finished || self.flying.is_empty())
            && self.flying.len() < self.concurrency
            && costs.sum::<u64>() + dearest * (self.flying.len() as u64 + 1) <= self.cap
    }

    /// Follows every order in which runs can spend, pass or meet a provider error. Returns how
    /// many histories that makes.
    fn explore(mut self) -> usize {
        loop {
            let is_free = self.scheduler.halted().is_none() && self.scheduler.waiting() > 0;
            let (allowed, started) = (self.rule_allows_a_start(), self.scheduler.start());
            assert_eq!(started.is_some(), allowed && is_free);
            let Some((ticket, key)) = started else { break };
            self.flying.push((ticket, key, 0));
        }
        let spent: u64 =
            self.ended.iter().map(|r| r.2).chain(self.flying.iter().map(|r| r.2)).sum();
        assert_eq!(self.scheduler.spent(), usd(spent));
        assert_eq!(self.scheduler.must_stop_runs(), spent > self.cap);
        if self.flying.is_empty() || spent > self.cap {
            self.assert_ended_well();
            return 1;
        }
        let mut histories = 0;
        for index in 0..self.flying.len() {
            if self.flying[index].2 == 0 {
                let mut next = self.clone();
                next.flying[index].2 = 3;
                next.scheduler.observe(next.flying[index].0, usd(3));
                histories += next.explore();
            }
            for (outcome, more) in [(RunOutcome::Pass, 1), (RunOutcome::ProviderError, 0)] {
                let mut next = self.clone();
                let (ticket, key, so_far) = next.flying.remove(index);
                next.scheduler.finish(ticket, &record(&key, outcome, so_far + more));
                next.ended.push((key, outcome, so_far + more));
                histories += next.explore();
            }
        }
        histories
    }

    fn assert_ended_well(&self) {
        let mut attempts = BTreeMap::<_, Vec<_>>::new();
        self.ended
            .iter()
            .for_each(|(key, outcome, _)| attempts.entry(key).or_default().push(*outcome));
        let is_settled = |outcomes: &Vec<_>| {
            matches!(outcomes[..], [RunOutcome::Pass] | [RunOutcome::ProviderError, _])
        };
        match self.scheduler.halted() {
            None => assert!(attempts.len() == self.planned && attempts.values().all(is_settled)),
            Some(Halt::CapTooNear) => assert!(!self.rule_allows_a_start()),
            Some(Halt::Provider(_)) => {
                assert!(self.ended.windows(3).any(|w| w.iter().all(|r| !r.1.counts())))
            }
            Some(other) => assert_eq!(other, Halt::CapReached),
        }
    }
}

#[test]
fn in_every_history_runs_start_exactly_when_the_rule_allows() {
    let plan = runs(&experiment(3, 1, 1), 1, None);
    let mut histories = 0;
    for (cap, concurrency) in (0..=14).flat_map(|cap| [(cap, 1), (cap, 2), (cap, 3)]) {
        let scheduler = Scheduler::new(plan.clone(), &[], Some(usd(cap)), concurrency);
        let (flying, ended) = Default::default();
        histories +=
            World { scheduler, cap, concurrency, planned: plan.len(), flying, ended }.explore();
    }
    assert!(histories > 10_000, "only {histories}");
}

#[test]
fn earlier_attempts_are_all_charged_and_only_results_are_kept() {
    let plan = runs(&experiment(6, 1, 1), 1, None);
    let outcomes = [
        RunOutcome::Pass,
        RunOutcome::Fail,
        RunOutcome::Timeout,
        RunOutcome::ProviderError,
        RunOutcome::Stopped,
        RunOutcome::CheckoutChanged,
    ];
    let earlier: Vec<_> =
        plan.iter().zip(outcomes).map(|(key, outcome)| record(key, outcome, 1)).collect();
    let mut scheduler = Scheduler::new(plan.clone(), &earlier, Some(usd(100)), 9);
    assert_eq!(scheduler.spent(), usd(6));
    let started: Vec<_> = std::iter::from_fn(|| scheduler.start()).map(|(_, key)| key).collect();
    assert_eq!(started, plan[3..]);
}
