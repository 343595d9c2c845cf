//! A host that runs in an environment, watched through `keeper.mjs`.
//!
//! Few back ends can stream a command's output. So the keeper writes all to a file, and each *look*
//! is a command that prints what is new there. A look can be repeated safely.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use agent_host::Folders;
use agent_host::process::{Cancel, Ending, Pipe, ProcessEvent};
use serde_json::json;

use super::command::{Script, result_of};
use super::driver::Pending;
use super::environment::Environment;
use super::events::{Event, ExitCause, Lines, write_session};
use super::orders::{LEASE, Orders};
use super::tunnel::Tunnel;
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::task::Remote;
use crate::runner::words::quoted;

/// The least time between two looks, which spares the back end's own limits.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How long to wait for a look while nothing happens. Hundreds of threads may be doing so.
const IDLE_PATIENCE: Duration = Duration::from_millis(50);
/// The most that one look brings, in bytes.
const LARGEST_LOOK: usize = 512 << 10;

pub(super) struct Keeper {
    environment: Arc<Environment>,
    folder: PathBuf,
    sessions: PathBuf,
    script: Script,
    /// The keeper's own command, while it runs.
    command: Option<Pending>,
    /// What that printed, once it has ended.
    last_words: Option<String>,
    look: Option<Look>,
    next_look: Instant,
    last_answer: Instant,
    /// How many bytes of events have been read.
    read: usize,
    tunnel: Option<Tunnel>,
    /// How many batches of the stub's answers have arrived there, and the one that has yet to.
    answers: (usize, Option<String>),
    lines: Lines,
    /// Whether the caller has had time to take in all that has come.
    is_idle: bool,
    is_stopping: bool,
    began: Option<Instant>,
    ended: Option<(Ending, Duration)>,
}

struct Look {
    reply: Pending,
    /// Whether the keeper had gone before it, so that it sees all that there is.
    is_last: bool,
}

impl Keeper {
    /// Sends the keeper and the host's home to `environment`. It starts nothing.
    pub(super) fn send(
        environment: &Arc<Environment>,
        orders: &Orders<'_>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let Orders { launch, folders: Folders { home, temp, .. }, .. } = orders;
        let folder = home.with_file_name("keeper");
        let tunnel = orders.stub_url.and_then(Tunnel::to);
        let script = orders.write(&folder, tunnel.as_ref().map(Tunnel::port))?;
        environment.send(&[&folder, home, temp], cancel)?;
        Ok(Self {
            environment: Arc::clone(environment),
            sessions: launch.sessions.clone(),
            command: None,
            last_words: None,
            look: None,
            next_look: Instant::now(),
            last_answer: Instant::now(),
            read: 0,
            answers: (0, None),
            lines: Lines::default(),
            is_idle: false,
            is_stopping: false,
            began: None,
            ended: None,
            folder,
            script,
            tunnel,
        })
    }

    /// Has the driver end the host and fetch its logs, should this program not see to that.
    pub(super) fn arrange_farewell(&self) {
        let command = format!(
            "cd {} && : >stop && for _ in $(seq 50); do [ -e ended ] || sleep 0.1; done",
            quoted(&self.folder)
        );
        let farewell = json!({"command": command, "logs": self.sessions.to_string_lossy()});
        self.environment.ask("set_farewell", json!({"farewell": farewell}));
    }

    pub(super) fn start(&mut self) {
        self.command = Some(self.environment.ask("exec", self.script.request()));
        self.last_answer = Instant::now();
    }

    /// Starts to end the host, without waiting for the look that is under way.
    pub(super) fn stop(&mut self) {
        if !std::mem::replace(&mut self.is_stopping, true) {
            self.look = None;
        }
    }

    /// The time since the host started; once it has ended, by the environment's own clock.
    pub(super) fn elapsed(&self) -> Duration {
        let so_far = || self.began.map_or(Duration::ZERO, |began| began.elapsed());
        self.ended.map_or_else(so_far, |(_, length)| length)
    }

    pub(super) fn next_event(&mut self, patience: Duration) -> Result<ProcessEvent> {
        if self.lines.is_empty() && self.ended.is_none() {
            let is_idle = std::mem::replace(&mut self.is_idle, true) && self.tunnel.is_none();
            self.attend(if is_idle { patience.max(IDLE_PATIENCE) } else { patience })?;
        }
        let end = self.ended.map(|(ending, _)| ProcessEvent::Ended(ending));
        Ok(self.lines.pop().map(ProcessEvent::Line).or(end).unwrap_or(ProcessEvent::Quiet))
    }

    fn attend(&mut self, patience: Duration) -> Result<()> {
        if let Some(printed) = self.command.as_ref().and_then(|it| it.within(Duration::ZERO)) {
            let said = printed.and_then(result_of).map_or_else(|it| it.to_string(), |it| it.output);
            (self.command, self.last_words) = (None, Some(said));
        }
        if let Some(answers) =
            self.tunnel.as_mut().filter(|_| self.answers.1.is_none()).and_then(Tunnel::answers)
        {
            (self.answers.1, self.look, self.next_look) = (Some(answers), None, Instant::now());
        }
        if self.look.is_none() && (Instant::now() >= self.next_look || self.is_stopping) {
            self.look = Some(self.begin_look());
        }
        let Some(look) = &self.look else {
            std::thread::sleep(patience);
            return Ok(());
        };
        let Some(printed) = look.reply.within(patience) else { return Ok(()) };
        let is_last = self.look.take().is_some_and(|look| look.is_last);
        match printed.and_then(result_of).and_then(|it| it.success("its host could not be watched"))
        {
            Ok(events) => self.take_in(&events, is_last),
            Err(_) if !is_last && self.last_answer.elapsed() < LEASE => {
                std::thread::sleep(LOOK_EVERY);
                Ok(())
            }
            Err(error) => Err(lost(&error.to_string())),
        }
    }

    fn begin_look(&mut self) -> Look {
        let mut text = format!("cd {} && echo >lease || exit\n", quoted(&self.folder));
        if self.is_stopping {
            text += ": >stop\n";
        }
        if let (number, Some(answers)) = &self.answers {
            writeln!(text, "echo {} >in.$$ && mv in.$$ in-{number}", quoted(answers)).ok();
        }
        // More answers may be waiting to go, so a look that carries some does not linger.
        let naps = if self.answers.1.is_some() { 0 } else { 40 };
        let read = self.read;
        write!(
            text,
            "n=0; while [ $n -lt {naps} ] && [ $(wc -c <events) -le {read} ]; do sleep 0.05; n=$((n + 1)); done
             tail -c +{} events | head -c {LARGEST_LOOK}; true",
            read + 1
        )
        .ok();
        self.next_look = Instant::now() + LOOK_EVERY;
        let reply =
            self.environment.ask("exec", Script { limit: LEASE, ..Script::new(text) }.request());
        Look { reply, is_last: self.last_words.is_some() }
    }

    fn take_in(&mut self, events: &str, is_last: bool) -> Result<()> {
        if self.answers.1.take().is_some() {
            self.answers.0 += 1;
        }
        let before = self.read;
        self.is_idle = false;
        // The last line may be cut short, and comes again with the next look.
        for line in events.split_inclusive('\n').filter_map(|it| it.strip_suffix('\n')) {
            let line = line.trim_end_matches('\r');
            self.read += line.len() + 1;
            self.follow(serde_json::from_str(line).map_err(|_| lost("its events are damaged"))?)?;
        }
        if self.tunnel.is_some() || events.len() >= LARGEST_LOOK {
            self.next_look = Instant::now();
        }
        if is_last && self.read == before {
            return Err(lost(self.last_words.as_deref().unwrap_or_default()));
        }
        self.last_answer = Instant::now();
        Ok(())
    }

    fn follow(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Started => self.began = Some(Instant::now()),
            Event::Stdout { at, data } => self.lines.add(Pipe::Stdout, at, &data.0),
            Event::Stderr { at, data } => self.lines.add(Pipe::Stderr, at, &data.0),
            Event::Session { name, from, data } => {
                write_session(&self.sessions, &name.0, from, &data.0)?
            }
            Event::Request { connection, data } => {
                let sent = self.tunnel.as_mut().map(|tunnel| tunnel.request(connection, &data.0));
                sent.transpose().trying_to("connect to", "127.0.0.1".as_ref())?;
            }
            Event::Exited { code, ms, cause } => {
                let ending = match cause {
                    ExitCause::Itself => Ending::Exited(code),
                    ExitCause::Told => Ending::Stopped,
                    ExitCause::Lease => Ending::Suspended,
                };
                self.lines.finish();
                self.ended = Some((ending, Duration::from_millis(ms)));
                self.environment.ask("set_farewell", json!({"farewell": null}));
            }
        }
        Ok(())
    }
}

fn lost(why: &str) -> Error {
    Error::Environment(format!("it was lost while the host ran: {}", why.trim()))
}
