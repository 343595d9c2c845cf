//! One attempt at a run, from a fresh workspace to a judged result.

use std::time::{Duration, Instant};

use agent_host::process::{self, Cancel, Pipe, ProcessEvent};
use agent_host::{Launch, Provider, StreamState};
use session_model::Millis;
use stub_provider::StubProvider;

use super::spending::{Spending, Tariff};
use super::store::InFlight;
use super::trace_writer::TraceWriter;
use crate::Usd;
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::task::{FrozenTask, Workspace};
use crate::stored::{Layout, RunKey, RunOutcome};
use crate::words::last_line;

/// How often spending is worked out: far sooner than a provider answers.
const LOOK_EVERY: Duration = Duration::from_millis(25);

pub(super) struct Attempt<'a> {
    pub(super) prepared: &'a Prepared<'a>,
    pub(super) layout: &'a Layout,
    pub(super) id: String,
    pub(super) key: RunKey,
    pub(super) arm: &'a PreparedArm,
    pub(super) task: &'a FrozenTask,
    /// What a scripted model plays, in a rehearsal.
    pub(super) play: Option<&'a SolutionSteps>,
    pub(super) tariff: Tariff<'a>,
    pub(super) stop: &'a Cancel,
}

/// What an attempt came to, filled in as it goes so that an error loses none of it.
#[derive(Debug, Default)]
pub(super) struct Attempted {
    /// When the host was started, if it was.
    pub(super) started: Option<jiff::Timestamp>,
    pub(super) wall: Option<Millis>,
    /// What the host's closing totals come to, side calls included.
    pub(super) billed: Usd,
    /// Whether the trace holds all that the host said.
    pub(super) is_recorded: bool,
    /// The outcome and its reason; none if the attempt was cut short.
    pub(super) verdict: Option<(RunOutcome, Option<String>)>,
}

/// How the host's own part ended.
struct HostEnd {
    process: process::Ending,
    stream: StreamState,
    last_words: Option<String>,
}

impl Attempt<'_> {
    /// Runs it, passing on the spending so far whenever that changes.
    pub(super) fn run(
        &self,
        workspace: &Workspace<'_>,
        result: &mut Attempted,
        on_spending: impl Fn(Spending),
    ) -> Result<()> {
        let (launch, _stub) = self.prepare(workspace)?;
        if self.stop.is_cancelled() {
            return Err(Error::Interrupted);
        }
        let end = self.watch(&launch, workspace, result, on_spending)?;
        let store = |path, text: &str| files::write(path, self.prepared.keys.redact(text));
        // Before the checker, which may leave files of its own.
        let diff = workspace.diff().unwrap_or_else(|error| Error::with_causes(&error));

        let has_answered = || self.tariff.apply(&self.layout.trace(&self.id)).has_answers;
        let crash = || {
            let said = end.last_words.as_ref().map(|line| format!(": {line}")).unwrap_or_default();
            format!("{} {}{said}", self.prepared.host.name, end.process)
        };
        let mut checker_output = None;
        let verdict = match (end.process, &end.stream) {
            (process::Ending::Stopped, StreamState::Unfinished | StreamState::ProviderError(_)) => {
                None
            }
            (_, StreamState::ProviderError(message)) => {
                Some((RunOutcome::ProviderError, last_line(message)))
            }
            (process::Ending::TimedOut, _) => {
                let limit = self.prepared.settings.timeout.as_secs_f64();
                Some((RunOutcome::Timeout, Some(format!("still running after {limit} s"))))
            }
            // A host with no key or no such model says so and leaves.
            (_, StreamState::Unfinished) if !has_answered() => {
                Some((RunOutcome::ProviderError, Some(crash())))
            }
            (_, stream) => {
                // The result is paid for, so nothing stops the checker but its own limit.
                let judgement = workspace.judge(&Cancel::default())?;
                let reason =
                    if *stream == StreamState::Completed { judgement.complaint() } else { crash() };
                checker_output = Some(judgement.output);
                Some(match judgement.ending {
                    process::Ending::Exited(0) => (RunOutcome::Pass, None),
                    process::Ending::TimedOut => (RunOutcome::Timeout, Some(reason)),
                    _ => (RunOutcome::Fail, Some(reason)),
                })
            }
        };
        if verdict.as_ref().is_some_and(|(outcome, _)| *outcome != RunOutcome::Pass) {
            // A full scratch disk makes any run fail, which must not count against its arm.
            files::write(
                &self.prepared.workspaces.subfolder()?.path().join("room"),
                [0; 64 << 10],
            )?;
        }
        result.verdict = verdict;
        let (diff_file, checker_file) =
            (self.layout.diff(&self.id), self.layout.checker_output(&self.id));
        store(&diff_file, &diff)?;
        checker_output.map_or(Ok(()), |output| store(&checker_file, &output))
    }

    /// Configures the host, and in a rehearsal starts the provider that it will talk to.
    fn prepare(&self, workspace: &Workspace<'_>) -> Result<(Launch, Option<StubProvider>)> {
        let (prepared, folders) = (self.prepared, &workspace.folders);
        let mut setup = prepared.keyless_setup(self.arm, &self.key.model, &folders.workspace);
        let stub = self.play.map(|play| {
            let broken = prepared
                .agent
                .missing_programs()
                .into_iter()
                .map(|(tool, _)| tool.into())
                .collect();
            let script = play.script(
                &prepared.agent,
                &folders.workspace,
                broken,
                !setup.extensions.is_empty(),
            );
            StubProvider::start(script).trying_to("listen on", "127.0.0.1".as_ref())
        });
        let stub = stub.transpose()?;
        let provider = match &stub {
            Some(stub) => {
                setup.stay_offline(&stub.url());
                Provider::Stub { url: stub.url() }
            }
            None => {
                setup.env.extend(prepared.key_variables(&self.key.model));
                Provider::Real { sign_in: prepared.keys.sign_in.clone() }
            }
        };
        Ok((prepared.agent.prepare(&setup, &provider, folders, &self.task.task.instruction)?, stub))
    }

    fn watch(
        &self,
        launch: &Launch,
        workspace: &Workspace<'_>,
        result: &mut Attempted,
        on_spending: impl Fn(Spending),
    ) -> Result<HostEnd> {
        let (prepared, logs) = (self.prepared, self.prepared.agent.profile().logging);
        let confinement = prepared
            .shell
            .confinement(workspace.writable())
            .filter(|_| !prepared.agent.profile().own_sandbox);
        let process = launch.process().confine(confinement.map(|limits| launch.loosen(limits)));
        let note = InFlight {
            key: self.key.clone(),
            started: jiff::Timestamp::now(),
            sessions: launch.sessions.clone(),
            scratch: [&prepared.workspaces, &prepared.material]
                .map(|scratch| scratch.path().into())
                .into(),
        };
        note.write(self.layout, &self.id)?;
        let mut writer = TraceWriter::new(
            self.layout,
            &self.id,
            &prepared.keys,
            logs.sessions.then_some(&launch.sessions),
            logs.stream,
        );

        let began = Instant::now();
        let mut running =
            process.timeout(prepared.settings.timeout).cancel_on(self.stop).spawn()?;
        result.started = Some(note.started);
        let (mut stream, mut last_words, mut next_look) = (StreamState::Unfinished, None, began);
        let process = loop {
            match running.next_event(LOOK_EVERY) {
                ProcessEvent::Line(line) => {
                    writer.line(&line)?;
                    match line.pipe {
                        Pipe::Stdout => {
                            if let Some(ending) =
                                prepared.agent.profile().stream_state_at(&line.text)
                            {
                                let totals = prepared
                                    .agent
                                    .profile()
                                    .totals_at(&line.text)
                                    .unwrap_or_default();
                                result.billed = result.billed.max(self.tariff.of_totals(&totals));
                                stream = ending;
                            }
                        }
                        Pipe::Stderr => {
                            last_words = last_line(&prepared.keys.redact(&line.text)).or(last_words)
                        }
                    }
                }
                ProcessEvent::Quiet => {}
                ProcessEvent::Ended(ending) => break ending,
            }
            let now = Instant::now();
            if now >= next_look {
                if writer.catch_up()? {
                    on_spending(self.tariff.apply(&self.layout.trace(&self.id)));
                }
                // However long the trace grows, most of the time is left to the host.
                next_look = now + LOOK_EVERY.max(now.elapsed() * 10);
            }
        };
        result.wall = Some(Millis(began.elapsed().as_millis() as u64));
        writer.finish()?;
        result.is_recorded = true;
        if let StreamState::ProviderError(message) = &mut stream {
            *message = prepared.keys.redact(message);
        }
        Ok(HostEnd { process, stream, last_words })
    }
}
