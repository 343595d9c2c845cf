//! Turning attempts, finished or cut short, into records.

use super::activity::Activity;
use super::attempt::Attempted;
use super::store::Store;
use super::trace_writer::SessionCopies;
use super::{forbidden, needs_usage, tariff};
use crate::Usd;
use crate::runner::error::Result;
use crate::runner::prepared::Prepared;
use crate::runner::scratch::ScratchFolder;
use crate::score::score_trace;
use crate::stored::{CostBasis, Layout, RunKey, RunOutcome, RunRecord, Score};

/// Records, as stopped, each attempt that a crash cut short, at the cost that its trace shows.
/// Then removes the scratch folders that crashes left.
pub(super) fn recover(prepared: &Prepared<'_>, store: &mut Store) -> Result<()> {
    let cut_short = store.cut_short();
    for (id, note) in &cut_short {
        let logging = prepared.experiment.profile().logging;
        let mut copies = SessionCopies::new(&note.sessions, logging, &store.layout, id);
        copies.keep_earlier();
        copies.update(&prepared.keys)?;
        let stream = std::fs::read(store.layout.trace(id).join("stream.jsonl")).unwrap_or_default();
        let attempted = Attempted {
            started: Some(note.started),
            is_recorded: stream.last().is_none_or(|&byte| byte == b'\n'),
            outcome: Some((RunOutcome::Stopped, Some("the harness ended while it ran".into()))),
            ..Attempted::default()
        };
        let dearest = store.records.iter().map(|record| record.cost).max().unwrap_or_default();
        store.append(
            &UnchargedRecord::new(prepared, &store.layout, id, &note.key, attempted)
                .charge(dearest),
        )?;
    }
    // A note also leads to a scratch folder that lies elsewhere, or names another owner.
    let held = cut_short.iter().flat_map(|(_, note)| note.sessions.ancestors().map(Into::into));
    let owners = [store.layout.root(), &prepared.experiment.file];
    let owned = owners.into_iter().flat_map(|owner| prepared.material.siblings_of(owner));
    owned.chain(held).for_each(|path| ScratchFolder::remove_abandoned(&path));
    agent_host::Scratch::remove_abandoned();
    Ok(())
}

/// An attempt's record, but for its charge, which may depend on the other runs.
pub(super) struct UnchargedRecord {
    pub(super) record: RunRecord,
    pub(super) activity: Activity,
    is_recorded: bool,
}

impl UnchargedRecord {
    pub(super) fn new(
        prepared: &Prepared<'_>,
        layout: &Layout,
        id: &str,
        key: &RunKey,
        attempted: Attempted,
    ) -> Self {
        let trace = layout.trace(id);
        let (outcome, reason) = attempted.outcome.clone().unwrap_or((RunOutcome::Stopped, None));
        let sees_subagents = prepared.experiment.profile().logging.sessions;
        let mut activity =
            Activity::of(&trace, tariff(prepared, prepared.model_of(key)), sees_subagents);
        activity.include(&attempted);
        let spending = &mut activity.spending;

        let never_started = attempted.started.is_none();
        let was_refused = attempted.was_refused || outcome == RunOutcome::ProviderError;
        if never_started || (was_refused && !activity.has_answers) {
            // Providers charge nothing for a request that they refuse.
            spending.basis.get_or_insert(CostBasis::Host);
        }
        let (cost, cost_basis) = spending.charge(Usd::ZERO, true);
        let score = score_trace(&trace, &prepared.experiment.rules);
        let record = RunRecord {
            id: id.to_owned(),
            key: key.clone(),
            outcome,
            reason: reason.map(|reason| prepared.keys.redact(&reason)),
            reward: attempted.reward,
            started: attempted.started.unwrap_or_else(jiff::Timestamp::now),
            wall_ms: attempted.wall,
            cost,
            cost_basis,
            score_error: score.as_ref().err().map(ToString::to_string),
            score: score
                .ok()
                .flatten()
                .map(|score| Score { unmetered_answers: activity.unmetered, ..score }),
            flags: forbidden::flags(prepared, &trace),
            rehearsal: prepared.settings.rehearse,
        };
        let lacks_usage = (activity.unmetered > 0 || record.score_error.is_some())
            && needs_usage(prepared, prepared.model_of(key));
        Self {
            record,
            activity,
            is_recorded: (attempted.is_recorded && !lacks_usage) || never_started,
        }
    }

    pub(super) fn charge(self, dearest: Usd) -> RunRecord {
        let (cost, cost_basis) = self.activity.spending.charge(dearest, self.is_recorded);
        RunRecord { cost, cost_basis, ..self.record }
    }
}
