//! Watching a host from its start to its end: its trace, its spending and the clock.

use std::time::Duration;

use agent_host::process::{Ending, Pipe, ProcessEvent};
use agent_host::{Stream, StreamState};
use session_model::Millis;

use super::activity::Activity;
use super::attempt::{Attempt, Attempted};
use super::trace_writer::TraceWriter;
use crate::runner::error::Result;
use crate::runner::executor::Execution;
use crate::runner::words::last_line;

/// How often spending is worked out: far sooner than a provider answers.
const LOOK_EVERY: Duration = Duration::from_millis(10);
/// A silence this long is no ordinary wait. With a short limit, a quarter of that is none either.
const LONG_SILENCE: Duration = Duration::from_secs(30);

/// How the host's own part of a run ended.
pub(super) struct HostEnd {
    pub(super) cause: Cause,
    pub(super) state: StreamState,
    pub(super) has_answers: bool,
    pub(super) last_words: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// It exited, or was stopped or suspended.
    Process(Ending),
    /// It was still at work at the limit.
    Limit,
    /// At the limit it had been waiting this long for the provider.
    Silence(Duration),
    /// The model had finished, and a command that it left running kept the host.
    LeftRunning,
}

/// Tells a provider that has gone silent from a run that is merely slow.
#[derive(Default)]
struct Silence {
    /// When the trace last grew.
    since: Option<Duration>,
    /// The longest wait for the provider that came to an end.
    longest_wait: Duration,
}

impl Silence {
    fn end(&mut self, now: Duration, before: &Activity) {
        if self.since.is_some() && !before.has_running_tool {
            self.longest_wait = self.longest_wait.max(self.length(now));
        }
        self.since = Some(now);
    }

    fn length(&self, now: Duration) -> Duration {
        now.saturating_sub(self.since.unwrap_or_default())
    }

    /// Why the host must end at `now`, if it must.
    fn cause(
        &self,
        now: Duration,
        limit: Duration,
        stream: &Stream,
        activity: &Activity,
    ) -> Option<Cause> {
        let length = self.length(now);
        let is_long = length >= LONG_SILENCE.min(limit / 4);
        if is_long && stream.waits_for_commands() {
            return Some(Cause::LeftRunning);
        }
        let is_stall = !activity.has_running_tool && is_long && length > 2 * self.longest_wait;
        (now >= limit).then_some(if is_stall { Cause::Silence(length) } else { Cause::Limit })
    }
}

impl Attempt<'_> {
    /// Records the started `execution` to its end, passing on the spending whenever it may have
    /// changed.
    pub(super) fn watch(
        &self,
        execution: &mut dyn Execution,
        result: &mut Attempted,
        on_spending: impl Fn(&Activity) -> bool,
    ) -> Result<HostEnd> {
        let prepared = self.job.prepared;
        let (profile, limit) = (prepared.experiment.profile(), self.job.limit());
        let sessions = execution.sessions();
        let mut writer =
            TraceWriter::new(self.layout, &self.id, &prepared.keys, sessions, profile.logging);
        let trace = self.layout.trace(&self.id);
        let look = || Activity::of(&trace, self.tariff, profile.logging.sessions);

        let (mut stream, mut last_words, mut next_look) =
            (Stream::new(profile), None, Duration::ZERO);
        let (mut silence, mut activity) = (Silence::default(), Activity::default());
        // The state is that of the moment: a host that is told to end says that it was aborted.
        let mut ended_by_clock = None;
        let mut is_near_cap = false;
        let ending = loop {
            match execution.next_event(LOOK_EVERY)? {
                ProcessEvent::Line(line) => {
                    writer.line(&line)?;
                    match line.pipe {
                        Pipe::Stdout => stream.read(&line.text),
                        Pipe::Stderr => {
                            last_words = last_line(&prepared.keys.redact(&line.text)).or(last_words)
                        }
                    }
                    result.billed = result.billed.max(self.tariff.of_totals(stream.totals()));
                    result.unlogged_answers = stream.unlogged_answers();
                }
                ProcessEvent::Quiet => {}
                ProcessEvent::Ended(ending) => break ending,
            }
            let now = execution.elapsed();
            if now >= next_look || (now >= limit && ended_by_clock.is_none()) {
                if writer.catch_up()? {
                    silence.end(now, &activity);
                    activity = look();
                    activity.include(result);
                    is_near_cap = on_spending(&activity);
                }
                // However long the trace grows, most of the time is left to the host, unless the
                // cap is near.
                let after = execution.elapsed();
                let rest = if is_near_cap { Duration::ZERO } else { after.saturating_sub(now) * 5 };
                next_look = after + LOOK_EVERY.max(rest);
                if ended_by_clock.is_none() && !self.stop.is_cancelled() {
                    let cause = silence.cause(now, limit, &stream, &activity);
                    ended_by_clock = cause.map(|cause| (cause, stream.state().clone()));
                }
            }
            if ended_by_clock.is_some() || self.stop.is_cancelled() {
                execution.stop();
            }
        };
        result.wall =
            (ending != Ending::Suspended).then(|| Millis(execution.elapsed().as_millis() as u64));
        writer.finish()?;
        result.is_recorded = true;
        let by_itself = || (Cause::Process(ending), stream.state().clone());
        let (cause, state) =
            ended_by_clock.filter(|_| ending == Ending::Stopped).unwrap_or_else(by_itself);
        Ok(HostEnd { cause, state, has_answers: look().has_answers, last_words })
    }
}
