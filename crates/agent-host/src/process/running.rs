//! Watching a started process: its lines as they arrive, its deadline and its end.

use std::fmt;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use session_model::Timestamp;

use super::{Cancel, Lifeline, Process};

/// A longer line is delivered in pieces.
const LONGEST_LINE: u64 = 64 << 20;
/// How much of the end of each pipe [`Running::finish`] keeps at least.
const KEPT_OUTPUT: usize = 8 << 20;
/// Lines that may wait for the reader before the process is made to wait.
const BACKLOG: usize = 16_384;
/// How soon a cancellation is noticed.
const CANCEL_POLL: Duration = Duration::from_millis(20);
/// A longer gap between two looks means that this program was suspended. It does not count
/// against the timeout, since the process may have ended in good time.
const LONGEST_ABSENCE: Duration = Duration::from_secs(5);

/// One of a process's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// A line of output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Where it was written.
    pub pipe: Pipe,
    /// When its end was read, however long it then waited for the caller.
    pub arrived: Timestamp,
    /// Its text, without the line feed.
    pub text: String,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// By itself, with this code; 128 plus the number for a signal, as in a shell.
    Exited(i32),
    /// It outlasted its timeout.
    TimedOut,
    /// It was cancelled or told to stop.
    Stopped,
    /// It was ended because this program was suspended.
    Suspended,
}

impl Ending {
    /// Whether it exited by itself with code 0.
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

/// Completes a sentence that starts with the program's name.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Stopped => f.write_str("was stopped"),
            Self::Suspended => f.write_str("was ended when its supervisor was suspended"),
        }
    }
}

/// What [`Running::next_event`] saw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProcessEvent {
    /// A line of output.
    Line(Line),
    /// Nothing, for as long as the caller would wait.
    Quiet,
    /// The process and its descendants are gone, and all their output has been delivered.
    Ended(Ending),
}

/// A finished process. Of a flood of output, only the last 8 MiB or so are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// Gathers the events that `next` gives, up to a process's end.
    pub fn collect(mut next: impl FnMut() -> ProcessEvent) -> Self {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        loop {
            match next() {
                ProcessEvent::Line(Line { pipe: Pipe::Stdout, text, .. }) => {
                    keep(&mut stdout, &text)
                }
                ProcessEvent::Line(Line { pipe: Pipe::Stderr, text, .. }) => {
                    keep(&mut stderr, &text)
                }
                ProcessEvent::Quiet => {}
                ProcessEvent::Ended(ending) => return Self { ending, stdout, stderr },
            }
        }
    }
}

enum Message {
    Line(Line),
    Exited(i32),
    Suspended,
}

/// A started process. Dropping it ends the process and waits until it is gone.
#[derive(Debug)]
pub struct Running {
    messages: Receiver<Message>,
    lifeline: Option<Lifeline>,
    deadline: Option<Instant>,
    last_look: Instant,
    grace: Duration,
    cancel: Cancel,
    ending: Option<Ending>,
    /// Set at exit: a pipe still open by then was handed to a process that is not ours.
    give_up_on_pipes: Option<Instant>,
}

impl Running {
    pub(super) fn watch(
        mut child: Child,
        lifeline: Lifeline,
        alarm: Option<PipeReader>,
        process: Process,
    ) -> Self {
        let (sender, messages) = mpsc::sync_channel(BACKLOG);
        if let Some((mut stdin, input)) = child.stdin.take().zip(process.input) {
            // A process may exit without reading its input.
            thread::spawn(move || stdin.write_all(&input).ok());
        }
        if let Some(mut alarm) = alarm {
            let sender = sender.clone();
            thread::spawn(move || {
                alarm.read_exact(&mut [0]).map(|()| sender.send(Message::Suspended).ok())
            });
        }
        forward_lines(child.stdout.take(), Pipe::Stdout, sender.clone());
        forward_lines(child.stderr.take(), Pipe::Stderr, sender.clone());
        thread::spawn(move || {
            sender.send(Message::Exited(child.wait().map_or(-1, exit_code))).ok()
        });
        Self {
            messages,
            lifeline: Some(lifeline),
            deadline: process.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            last_look: Instant::now(),
            grace: process.grace,
            cancel: process.cancel,
            ending: None,
            give_up_on_pipes: None,
        }
    }

    /// Waits up to `patience` for a line or the end. The timeout and cancellation act in here.
    pub fn next_event(&mut self, patience: Duration) -> ProcessEvent {
        let asked = Instant::now();
        loop {
            let now = Instant::now();
            let away = now - std::mem::replace(&mut self.last_look, now);
            if away > LONGEST_ABSENCE {
                self.deadline = self.deadline.and_then(|deadline| deadline.checked_add(away));
            }
            if self.cancel.is_cancelled() {
                self.stop();
            } else if self.deadline.is_some_and(|deadline| now >= deadline) {
                self.end_as(Ending::TimedOut);
            }
            let left = patience.saturating_sub(now - asked);
            match self.messages.recv_timeout(left.min(CANCEL_POLL)) {
                Ok(Message::Line(line)) => return ProcessEvent::Line(line),
                // Whatever else was seen on waking came of this.
                Ok(Message::Suspended) => self.ending = Some(Ending::Suspended),
                Ok(Message::Exited(code)) => {
                    self.end_as(Ending::Exited(code));
                    // Not from `now`: this program may have been suspended since.
                    self.give_up_on_pipes =
                        Some(Instant::now() + self.grace + Duration::from_secs(1));
                }
                Err(RecvTimeoutError::Timeout) if self.give_up_on_pipes.is_none_or(|t| now < t) => {
                    if left <= CANCEL_POLL {
                        return ProcessEvent::Quiet;
                    }
                }
                Err(_) => return ProcessEvent::Ended(self.ending.unwrap_or(Ending::Stopped)),
            }
        }
    }

    /// Starts to end the process. Its output keeps coming until [`ProcessEvent::Ended`].
    pub fn stop(&mut self) {
        self.end_as(Ending::Stopped);
    }

    /// Waits for the end, keeping the output not yet delivered.
    pub fn finish(mut self) -> Output {
        Output::collect(|| self.next_event(Duration::MAX))
    }

    /// The first cause is the one that stands.
    fn end_as(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.lifeline = None;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
        while !matches!(self.next_event(Duration::MAX), ProcessEvent::Ended(_)) {}
    }
}

fn forward_lines(source: Option<impl Read + Send + 'static>, pipe: Pipe, to: SyncSender<Message>) {
    let Some(mut source) = source.map(BufReader::new) else { return };
    thread::spawn(move || {
        let mut bytes = Vec::new();
        while let Ok(1..) = source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes) {
            let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            let arrived = Timestamp::from_unix_millis(since_epoch.as_millis() as i64);
            let text = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into();
            if to.send(Message::Line(Line { pipe, arrived, text })).is_err() {
                break;
            }
            bytes.clear();
        }
    });
}

fn keep(kept: &mut String, line: &str) {
    kept.push_str(line);
    kept.push('\n');
    if kept.len() > 2 * KEPT_OUTPUT {
        kept.drain(..kept.ceil_char_boundary(kept.len() - KEPT_OUTPUT));
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
