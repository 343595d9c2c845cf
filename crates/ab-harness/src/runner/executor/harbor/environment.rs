//! A started environment: one of Harbor's trials, held open.
//!
//! Whatever is sent there lies at the same path as here, so no file or setting has to be reworded.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_host::process::Cancel;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::archive::Archive;
use super::command::{Script, result_of};
use super::driver::{Driver, Pending};
use crate::harbor::TrialEnding;
use crate::runner::error::{Error, Result};
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{CommandResult, Remote, TaskCommand};
use crate::runner::words::quoted;

/// How much of the end of a task's command's output is kept.
const KEPT_OUTPUT: usize = 512 << 10;

/// Dropping it stops it.
#[derive(Debug)]
pub(super) struct Environment {
    driver: Arc<Driver>,
    trial: String,
    /// Harbor's own record of the trial.
    record: ScratchFolder,
    /// Where archives lie, here and there.
    transfers: PathBuf,
    /// Where its commands start.
    pub(super) working_folder: PathBuf,
    is_closed: AtomicBool,
}

/// Where a trial has got to.
#[derive(Deserialize)]
struct Arrival {
    instruction: Option<String>,
    ending: Option<Value>,
}

impl Environment {
    /// Opens the trial that `config` describes, whose record goes into `record`. Its user can then
    /// write in `transfers` and in the other `shared` folders.
    pub(super) fn start(
        driver: &Arc<Driver>,
        config: &Value,
        record: ScratchFolder,
        transfers: &Path,
        shared: &[&Path],
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut environment = Self {
            driver: Arc::clone(driver),
            trial: config["trial_name"].as_str().unwrap_or_default().into(),
            record,
            transfers: transfers.into(),
            working_folder: PathBuf::new(),
            is_closed: false.into(),
        };
        let arrival = environment.call::<Arrival>("open", json!({"config": config}), cancel);
        arrival.and_then(|it| it.ending.map_or(Ok(()), |it| Err(failure(&it)))).map_err(
            |error| match error {
                Error::Environment(why) => Error::Environment(format!("it did not start: {why}")),
                other => other,
            },
        )?;

        let folders = Vec::from_iter(shared.iter().chain([&transfers]).map(quoted)).join(" ");
        let look = environment.exec(
            &Script::new(format!(
                r#"pwd && mkdir -p {folders} && for it in {folders}; do [ -w "$it" ] || exit; done"#
            )),
            cancel,
        )?;
        if !look.ending.is_success() {
            let script = Script::as_root(format!("mkdir -p {folders} && chmod 1777 {folders}"));
            environment.succeed("no scratch folder could be made", &script, cancel)?;
        }
        environment.working_folder = look.output.lines().next().unwrap_or("/").into();
        Ok(environment)
    }

    pub(super) fn ask(&self, what: &str, mut request: Value) -> Pending {
        (request["do"], request["trial"]) = (what.into(), self.trial.as_str().into());
        self.driver.ask(request)
    }

    pub(super) fn call<T: DeserializeOwned>(
        &self,
        what: &str,
        request: Value,
        cancel: &Cancel,
    ) -> Result<T> {
        self.ask(what, request).wait(cancel)
    }

    pub(super) fn exec(&self, script: &Script, cancel: &Cancel) -> Result<CommandResult> {
        result_of(self.call("exec", script.request(), cancel)?)
    }

    /// Runs `script` and gives its output, or says that `what` happened.
    pub(super) fn succeed(&self, what: &str, script: &Script, cancel: &Cancel) -> Result<String> {
        self.exec(script, cancel)?.success(what).map_err(|it| Error::Environment(it.to_string()))
    }

    /// Ends the setup, which puts the task's limits on the network in force. Gives the prompt.
    pub(super) fn begin_work(&self, cancel: &Cancel) -> Result<String> {
        let Arrival { instruction, ending } = self.call("advance", json!({}), cancel)?;
        instruction.ok_or_else(|| failure(&ending.unwrap_or_default()))
    }

    /// Lets Harbor run the task's tests, which ends the trial. Gives that, and what they printed.
    pub(super) fn grade(&self, cancel: &Cancel) -> Result<(TrialEnding, String)> {
        #[derive(Deserialize)]
        struct Ended {
            ending: TrialEnding,
        }

        let Ended { ending } = self.call("advance", json!({}), cancel)?;
        let printed = crate::stored::Layout::of_job(self.record.path()).checker_output(&self.trial);
        Ok((ending, String::from_utf8_lossy(&fs::read(printed).unwrap_or_default()).into()))
    }

    pub(super) fn unpack(&self, archive: &Archive, as_root: bool, cancel: &Cancel) -> Result<()> {
        self.call::<IgnoredAny>("upload", json!({"path": archive.path()}), cancel)?;
        let file = quoted(archive.path());
        let script =
            Script { as_root, ..Script::new(format!("tar -xozf {file} -C / && rm -f {file}")) };
        self.succeed("files could not be sent", &script, cancel).map(drop)
    }

    /// Lays what is in `from` over the folder `to` there, which may belong to root.
    pub(super) fn lay_over(&self, from: &Path, to: &Path, cancel: &Cancel) -> Result<()> {
        let archive = Archive::of([(from, to)], &self.transfers)?;
        match self.unpack(&archive, false, cancel) {
            Err(Error::Environment(_)) => self.unpack(&archive, true, cancel),
            outcome => outcome,
        }
    }

    /// Stops it, and waits for that.
    pub(super) fn close(&self) {
        if !self.is_closed.swap(true, Ordering::SeqCst) {
            self.call::<IgnoredAny>("close", json!({}), &Cancel::default()).ok();
        }
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        self.close();
    }
}

impl Remote for Environment {
    fn send(&self, paths: &[&Path], cancel: &Cancel) -> Result<()> {
        let archive = Archive::of(paths.iter().map(|&path| (path, path)), &self.transfers)?;
        self.unpack(&archive, false, cancel)
    }

    fn fetch(&self, folder: &Path, skipped: &[&str], cancel: &Cancel) -> Result<()> {
        let archive = Archive::place_in(&self.transfers)?;
        let skipped: String = skipped.iter().map(|name| format!("--exclude={name} ")).collect();
        let (file, inside) = (quoted(archive.path()), quoted(folder));
        // The code 1 says that a file changed meanwhile.
        let pack =
            format!("mkdir -p {inside}; tar -czf {file} {skipped}-C {inside} .; [ $? -le 1 ]");
        self.succeed("files could not be fetched", &Script::as_root(pack), cancel)?;
        self.call::<IgnoredAny>("download", json!({"path": archive.path()}), cancel)?;
        archive.replace(folder)
    }

    fn run(&self, command: &TaskCommand<'_>, cancel: &Cancel) -> Result<CommandResult> {
        let words: Vec<_> = command.words.iter().map(quoted).collect();
        let [folder, log, material] =
            [command.folder, &self.transfers.join("output"), command.material].map(quoted);
        // Through a file, since what it leaves running would hold a pipe open.
        let text = format!(
            "mkdir -p {folder} && cd {folder} && {} >{log} 2>&1; code=$?
             tail -c {KEPT_OUTPUT} {log}; rm -rf {log} {material}; exit $code",
            words.join(" ")
        );
        self.send(&[command.material], cancel)?;
        let variables = command.variables.clone();
        self.exec(&Script { variables, limit: command.limit, ..Script::new(text) }, cancel)
    }
}

/// Why a trial ended before its time.
fn failure(ending: &Value) -> Error {
    let text = |key: &str| ending["exception_info"][key].as_str().unwrap_or_default();
    Error::Environment(format!("{}: {}", text("exception_type"), text("exception_message")))
}
