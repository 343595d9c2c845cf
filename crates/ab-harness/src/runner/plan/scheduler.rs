//! The state machine that hands out runs within the cap.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use serde::Serialize;

use crate::Usd;
use crate::stored::{CostBasis, RunKey, RunOutcome, RunRecord};

/// One more than a single run can cause with its rerun.
const PROVIDER_ERRORS_IN_A_ROW: u32 = 3;

/// One task's environment may be broken by itself. Several in a row point to the back end.
const BROKEN_TASKS_IN_A_ROW: usize = 3;

/// Names a run in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// Why an experiment ended before its last run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", content = "detail", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Halt {
    /// The cap leaves no room for another run.
    CapTooNear,
    /// The runs in flight have passed the cap, or would with their next request.
    CapReached,
    /// The user stopped it.
    Interrupted,
    /// The provider kept failing, last with this message.
    Provider(String),
    /// The environments of several tasks failed in a row, the last with this message.
    Environment(String),
    /// This model used tokens at no cost, so the cap could not be kept.
    Unpriced(String),
    /// The provider of this model reports no tokens, so the cap could not be kept.
    Unmetered(String),
    /// These protected files changed, and a run could have done it.
    CheckoutChanged(Vec<String>),
    /// These files of the tasks were read, and an unconfined run could have done it.
    AnswersRead(Vec<String>),
    /// The harness itself could not go on.
    Broken,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CapTooNear => f.write_str("another run could pass the cap"),
            Self::CapReached => f.write_str("the cap was reached, counting the next request"),
            Self::Interrupted => f.write_str("the user interrupted it"),
            Self::Provider(message) => write!(f, "the provider keeps failing: {message}"),
            Self::Environment(message) => write!(f, "environments keep failing: {message}"),
            Self::Unpriced(model) => write!(f, "the model `{model}` has no price"),
            Self::Unmetered(model) => write!(f, "the provider of `{model}` reports no tokens"),
            Self::CheckoutChanged(files) => {
                write!(f, "protected files changed: {}", phrase::first_few(files))
            }
            Self::AnswersRead(files) => {
                write!(f, "files of the tasks were read: {}", phrase::first_few(files))
            }
            Self::Broken => f.write_str("the harness met an error"),
        }
    }
}

/// Decides which run may start, given what has been spent.
///
/// A run starts only while the money spent plus, for it and each run in flight, the most that any
/// run has cost stays within the cap. Until a run has finished at a known cost, one runs alone.
#[derive(Clone, Debug)]
pub struct Scheduler {
    waiting: VecDeque<RunKey>,
    in_flight: BTreeMap<Ticket, Meter>,
    issued: u64,
    concurrency: usize,
    cap: Option<Usd>,
    settled: Usd,
    dearest: Usd,
    knows_a_full_cost: bool,
    rerun: BTreeSet<RunKey>,
    provider_errors: u32,
    /// The tasks whose environment has failed since the last result.
    broken_tasks: BTreeSet<String>,
    halt: Option<Halt>,
}

/// What a run in flight has cost so far.
#[derive(Clone, Copy, Debug, Default)]
struct Meter {
    cost: Usd,
    /// The two largest rises, the larger first.
    rises: [Usd; 2],
}

impl Meter {
    fn advance_to(&mut self, cost: Usd) {
        let (rise, [first, second]) = (cost - self.cost, self.rises);
        self.rises = [first.max(rise), second.max(first.min(rise))];
        self.cost += rise;
    }

    /// What a request has cost twice. The dearest alone is often the first, which fills the cache.
    fn next_request(&self) -> Usd {
        self.rises[1]
    }
}

impl Scheduler {
    /// Schedules the runs of `plan` that have no result in `earlier`, all of which count as spent.
    pub fn new(
        plan: Vec<RunKey>,
        earlier: &[RunRecord],
        cap: Option<Usd>,
        concurrency: usize,
    ) -> Self {
        let done: BTreeSet<_> =
            earlier.iter().filter(|run| run.outcome.counts()).map(|run| &run.key).collect();
        let broken = earlier.iter().filter(|run| run.outcome == RunOutcome::EnvironmentError);
        let broken: BTreeSet<_> = broken.map(|run| &run.key.task).collect();
        let mut waiting: Vec<_> = plan.into_iter().filter(|key| !done.contains(key)).collect();
        // Or tasks that stay broken would halt every session before the others had run.
        waiting.sort_by_key(|key| broken.contains(&key.task));
        let mut scheduler = Self {
            waiting: waiting.into(),
            in_flight: BTreeMap::new(),
            issued: 0,
            concurrency: concurrency.max(1),
            cap,
            settled: Usd::ZERO,
            dearest: Usd::ZERO,
            knows_a_full_cost: false,
            rerun: BTreeSet::new(),
            provider_errors: 0,
            broken_tasks: BTreeSet::new(),
            halt: None,
        };
        earlier.iter().for_each(|record| scheduler.settle(record));
        scheduler
    }

    /// The next run, if one may start now.
    pub fn start(&mut self) -> Option<(Ticket, RunKey)> {
        if self.halt.is_some() || self.in_flight.len() >= self.concurrency || !self.has_room() {
            return None;
        }
        let key = self.waiting.pop_front()?;
        self.issued += 1;
        self.in_flight.insert(Ticket(self.issued), Meter::default());
        Some((Ticket(self.issued), key))
    }

    /// Notes what a run in flight has cost so far.
    pub fn observe(&mut self, ticket: Ticket, cost: Usd) {
        if let Some(meter) = self.in_flight.get_mut(&ticket) {
            meter.advance_to(cost);
        }
        self.check_cap();
    }

    /// Notes how a run ended. After its first error of the provider or the environment, or if it
    /// was stopped while the experiment goes on, it is the next to start.
    pub fn finish(&mut self, ticket: Ticket, record: &RunRecord) {
        self.in_flight.remove(&ticket);
        self.settle(record);
        self.check_cap();
        let reason = || record.reason.clone().unwrap_or_default();
        let is_made_again = match record.outcome {
            RunOutcome::Pass | RunOutcome::Fail | RunOutcome::Timeout => {
                self.provider_errors = 0;
                self.broken_tasks.clear();
                false
            }
            RunOutcome::Stopped => self.halt.is_none(),
            RunOutcome::ProviderError => {
                self.provider_errors += 1;
                if self.provider_errors >= PROVIDER_ERRORS_IN_A_ROW {
                    self.halt(Halt::Provider(reason()));
                }
                self.rerun.insert(record.key.clone())
            }
            RunOutcome::EnvironmentError => {
                self.broken_tasks.insert(record.key.task.clone());
                if self.broken_tasks.len() >= BROKEN_TASKS_IN_A_ROW {
                    self.halt(Halt::Environment(reason()));
                }
                self.rerun.insert(record.key.clone())
            }
            RunOutcome::CheckoutChanged => false,
        };
        if is_made_again {
            self.waiting.push_front(record.key.clone());
        }
    }

    /// Lets nothing more start. The first reason stands, unless it would let runs in flight finish.
    pub fn halt(&mut self, reason: Halt) {
        if !self.must_stop_runs() {
            self.halt = Some(reason);
        }
    }

    /// Whether the runs in flight must be stopped. After errors of others they may still finish.
    pub fn must_stop_runs(&self) -> bool {
        !matches!(self.halt, None | Some(Halt::Provider(_) | Halt::Environment(_)))
    }

    /// Why nothing more will start although runs may be left, if that is so.
    pub fn halted(&self) -> Option<Halt> {
        let is_stuck = self.in_flight.is_empty() && !self.waiting.is_empty() && !self.has_room();
        self.halt.clone().or(is_stuck.then_some(Halt::CapTooNear))
    }

    /// All spending, that of the runs in flight included.
    pub fn spent(&self) -> Usd {
        self.settled + self.in_flight.values().map(|meter| meter.cost).sum()
    }

    /// The most that any run has cost, finished or not.
    pub fn dearest(&self) -> Usd {
        self.in_flight.values().map(|meter| meter.cost).fold(self.dearest, Usd::max)
    }

    /// How many runs are in flight.
    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// How many runs have yet to start.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Whether so many more requests of the runs in flight would pass the cap.
    pub fn would_pass_cap(&self, requests: u64) -> bool {
        let next = self.in_flight.values().map(Meter::next_request).max().unwrap_or_default();
        self.cap.is_some_and(|cap| self.spent() + next * requests > cap)
    }

    fn has_room(&self) -> bool {
        self.cap.is_none_or(|cap| {
            (self.knows_a_full_cost || self.in_flight.is_empty())
                && self.settled + self.dearest() * (self.in_flight.len() as u64 + 1) <= cap
        })
    }

    /// A host sends its next request before its last one shows here, so runs are stopped one
    /// request early.
    fn check_cap(&mut self) {
        if self.would_pass_cap(1) {
            self.halt(Halt::CapReached);
        }
    }

    fn settle(&mut self, record: &RunRecord) {
        self.settled += record.cost;
        self.dearest = self.dearest.max(record.cost);
        self.knows_a_full_cost |=
            record.outcome.counts() && record.cost_basis != CostBasis::Assumed;
    }
}
