//! One attempt at a run, from a fresh workspace to an outcome.

use agent_host::StreamState;
use agent_host::process::{Cancel, Ending};
use session_model::Millis;

use super::activity::Activity;
use super::spending::{Billed, Tariff};
use super::store::InFlight;
use super::watch::{Cause, HostEnd};
use crate::runner::error::{Error, Result};
use crate::runner::executor::{Execution, Job};
use crate::runner::files;
use crate::runner::read_watch::ReadWatch;
use crate::runner::words::last_line;
use crate::stored::{Layout, RunKey, RunOutcome};

pub(super) struct Attempt<'a> {
    pub(super) job: Job<'a>,
    pub(super) layout: &'a Layout,
    pub(super) id: String,
    pub(super) key: RunKey,
    pub(super) tariff: Tariff<'a>,
    pub(super) reads: &'a ReadWatch,
    pub(super) stop: &'a Cancel,
}

/// What an attempt came to, filled in as it goes so that an error loses none of it.
#[derive(Debug, Default)]
pub(super) struct Attempted {
    /// When the host was started, if it was.
    pub(super) started: Option<jiff::Timestamp>,
    pub(super) wall: Option<Millis>,
    pub(super) billed: Billed,
    /// The answers that the host spoke of without their tokens.
    pub(super) unlogged_answers: u64,
    /// Whether it ended on a request that was too long.
    pub(super) was_refused: bool,
    /// Whether the trace holds all that the host said.
    pub(super) is_recorded: bool,
    pub(super) reward: Option<f64>,
    /// The outcome and its reason; none if the attempt was cut short.
    pub(super) outcome: Option<(RunOutcome, Option<String>)>,
}

impl Attempt<'_> {
    /// Makes the run that `execution` has laid out. `on_spending` answers whether the cap is near.
    pub(super) fn run(
        &self,
        execution: &mut dyn Execution,
        result: &mut Attempted,
        on_spending: impl Fn(&Activity) -> bool,
    ) -> Result<()> {
        if self.stop.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let (key, sessions) = (self.key.clone(), execution.sessions().to_owned());
        let note = InFlight { key, started: jiff::Timestamp::now(), sessions };
        note.write(self.layout, &self.id)?;
        execution.start()?;
        result.started = Some(note.started);
        let end = self.watch(execution, result, on_spending)?;
        result.was_refused = matches!(end.state, StreamState::TooLong(_));
        // Before the checker, which may leave files of its own.
        let diff = execution.diff().unwrap_or_else(|error| Error::with_causes(&error));

        let keys = &self.job.prepared.keys;
        let mut checker_output = None;
        let outcome = match self.without_checker(&end) {
            Some(outcome) => outcome,
            None => {
                let checked = self.with_task_files(|| execution.judge())?;
                let reason = match end.state {
                    StreamState::Completed => checked.complaint(keys),
                    _ => self.crash(&end),
                };
                (checker_output, result.reward) = (Some(checked.output), checked.reward);
                match checked.ending {
                    Ending::Exited(0) => (RunOutcome::Pass, None),
                    Ending::TimedOut => (RunOutcome::Timeout, Some(reason)),
                    _ => (RunOutcome::Fail, Some(reason)),
                }
            }
        };
        if !matches!(outcome.0, RunOutcome::Pass | RunOutcome::Stopped) {
            execution.check_room()?;
        }
        result.outcome = Some(outcome);
        let store = |path, text: &str| files::write(path, keys.redact(text));
        let (diff_file, checker_file) =
            (self.layout.diff(&self.id), self.layout.checker_output(&self.id));
        store(&diff_file, &diff)?;
        checker_output.map_or(Ok(()), |output| store(&checker_file, &output))
    }

    /// Does `work`, which may read the copy of the task's folder.
    pub(super) fn with_task_files<T>(&self, work: impl FnOnce() -> T) -> T {
        self.reads.excusing(std::slice::from_ref(&self.job.task.material), work)
    }

    /// The outcome, if the way that the host ended settles it.
    fn without_checker(&self, end: &HostEnd) -> Option<(RunOutcome, Option<String>)> {
        let prepared = self.job.prepared;
        let said = |message: &str| last_line(&prepared.keys.redact(message));
        let limit = self.job.limit().as_secs_f64();
        let (outcome, reason) = match (end.cause, &end.state) {
            (_, StreamState::Completed) => return None,
            (Cause::Process(Ending::Stopped), _) => return Some((RunOutcome::Stopped, None)),
            (Cause::Process(Ending::Suspended), _) => {
                (RunOutcome::Stopped, "the harness was suspended".into())
            }
            // The arm's tools filled the context, and running it again would hide that.
            (_, StreamState::TooLong(message)) => return Some((RunOutcome::Fail, said(message))),
            (_, StreamState::ProviderError(message)) => {
                return Some((RunOutcome::ProviderError, said(message)));
            }
            // A host with no key or no such model says so and leaves.
            (Cause::Process(_), _) if !end.has_answers => {
                (RunOutcome::ProviderError, self.crash(end))
            }
            (Cause::Process(_) | Cause::LeftRunning, _) => return None,
            (_, _) if !end.has_answers => {
                (RunOutcome::ProviderError, format!("no answer came within {limit} s"))
            }
            (Cause::Silence(length), _) => (
                RunOutcome::ProviderError,
                format!("the provider was silent for the last {} s", length.as_secs()),
            ),
            (Cause::Limit, _) => (RunOutcome::Timeout, format!("still running after {limit} s")),
        };
        Some((outcome, Some(reason)))
    }

    fn crash(&self, end: &HostEnd) -> String {
        let ending = if let Cause::Process(ending) = end.cause { ending } else { Ending::Stopped };
        let said = end.last_words.as_ref().map(|line| format!(": {line}")).unwrap_or_default();
        format!("{} {ending}{said}", self.job.prepared.experiment.host())
    }
}
