//! The one Python process that holds all of a session's trials, and the requests sent to it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, thread};

use agent_host::process::{Cancel, Lifeline, Process};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;
use crate::runner::words::last_line;

const SOURCE: &str = include_str!("driver.py");
/// The time that it has to stop its environments, if this program dies.
const GRACE: Duration = Duration::from_secs(120);
/// How soon a cancellation is noticed.
const CANCEL_POLL: Duration = Duration::from_millis(50);

#[derive(Debug, Deserialize)]
struct Reply {
    id: u64,
    #[serde(default)]
    value: Value,
    error: Option<String>,
}

/// Who waits for each reply; none once the driver has gone.
type Waiting = Arc<Mutex<Option<HashMap<u64, Sender<Reply>>>>>;

/// Dropping it waits until every environment has stopped.
#[derive(Debug)]
pub(super) struct Driver {
    /// Its input, and how many requests went there.
    requests: Mutex<(Option<ChildStdin>, u64)>,
    waiting: Waiting,
    log: Arc<Path>,
    child: Child,
    _lifeline: Lifeline,
}

/// A reply that is yet to come.
#[derive(Debug)]
pub(super) struct Pending {
    reply: Receiver<Reply>,
    log: Arc<Path>,
}

impl Driver {
    /// Starts it with `python` in `folder`, keeping its files in `scratch`.
    pub(super) fn start(python: &Path, folder: &Path, scratch: &Path) -> Result<Self> {
        let [script, log]: [PathBuf; 2] = ["driver.py", "driver.log"].map(|it| scratch.join(it));
        files::write(&script, SOURCE)?;
        // Back ends find their engines and their accounts by the user's variables.
        let process = Process::new(python).arg(&script).current_dir(folder).envs(env::vars_os());
        let quiet = [("HARBOR_TELEMETRY", "0"), ("LITELLM_LOCAL_MODEL_COST_MAP", "True")];
        let (mut command, lifeline) = process.envs(quiet).grace(GRACE).supervised()?;
        let errors = File::create(&log).trying_to("write", &log)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors);
        let mut child = command.spawn().trying_to("start", python)?;

        let waiting = Waiting::new(Some(HashMap::new()).into());
        let (replies, for_thread) = (child.stdout.take(), Arc::clone(&waiting));
        thread::spawn(move || deliver(replies, &for_thread));
        let requests = Mutex::new((child.stdin.take(), 0));
        Ok(Self { requests, waiting, log: log.into(), child, _lifeline: lifeline })
    }

    pub(super) fn ask(&self, mut request: Value) -> Pending {
        let (sender, reply) = mpsc::channel();
        let (input, count) = &mut *locked(&self.requests);
        *count += 1;
        request["id"] = (*count).into();
        if let Some(waiting) = &mut *locked(&self.waiting) {
            waiting.insert(*count, sender);
        }
        // If it has gone, the reply says so.
        input.as_mut().map(|input| input.write_all(format!("{request}\n").as_bytes()));
        Pending { reply, log: Arc::clone(&self.log) }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        locked(&self.requests).0.take();
        self.child.wait().ok();
    }
}

impl Pending {
    /// The reply, if it comes within `patience`.
    pub(super) fn within<T: DeserializeOwned>(&self, patience: Duration) -> Option<Result<T>> {
        let broken =
            |message| Error::Command { what: "Harbor has stopped working".into(), message };
        Some(match self.reply.recv_timeout(patience) {
            Ok(Reply { error: Some(message), .. }) => Err(Error::Environment(message)),
            Ok(Reply { value, .. }) => T::deserialize(value).map_err(|it| broken(it.to_string())),
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => {
                let said = last_line(&fs::read_to_string(&self.log).unwrap_or_default());
                Err(broken(said.unwrap_or("its process has gone".into())))
            }
        })
    }

    pub(super) fn wait<T: DeserializeOwned>(&self, cancel: &Cancel) -> Result<T> {
        loop {
            match self.within(CANCEL_POLL) {
                Some(reply) => return reply,
                None if cancel.is_cancelled() => return Err(Error::Interrupted),
                None => {}
            }
        }
    }
}

fn deliver(replies: Option<ChildStdout>, waiting: &Waiting) {
    let lines =
        replies.into_iter().flat_map(|it| BufReader::new(it).lines().map_while(|it| it.ok()));
    for reply in lines.filter_map(|line| serde_json::from_str::<Reply>(&line).ok()) {
        let sender = locked(waiting).as_mut().and_then(|waiting| waiting.remove(&reply.id));
        sender.map(|sender| sender.send(reply));
    }
    locked(waiting).take();
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
