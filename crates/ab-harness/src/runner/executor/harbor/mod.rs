//! Making runs in Harbor's environments.
//!
//! ```text
//! planner ──> this executor ──> driver.py ──> Harbor's trial ──> environment: keeper.mjs ──> host
//! ```
//!
//! Harbor builds, starts and stops an environment, and grades its own tasks. Its agent only waits,
//! while this executor runs commands there. What an arm means thus stays in `agent-host`.

mod archive;
mod command;
mod driver;
mod environment;
mod events;
mod installed;
mod keeper;
mod laid_out;
mod orders;
mod python;
mod run;
mod testbed;
mod tunnel;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use agent_host::process::Cancel;
use serde_json::json;

use self::archive::Archive;
use self::driver::Driver;
use self::environment::Environment;
use self::installed::{Installed, WantedHost};
use self::laid_out::LaidOut;
use self::run::HarborRun;
use super::{Execution, Executor, Job, Protection};
use crate::runner::check;
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{FrozenImage, FrozenTask};
use crate::runner::{Check, files};
use crate::stored::{HostInfo, Layout};

/// The planner keeps the clock, so Harbor's own limits on the agent are out of reach.
const NO_LIMIT_SECONDS: u32 = 10_000_000;

/// The fields are dropped in order: the driver before its folders.
pub(crate) struct Harbor {
    driver: Arc<Driver>,
    /// Which Harbor, and which back end, in a phrase.
    about: String,
    /// The back end and a hash of all that shapes its environments.
    identity: String,
    host: WantedHost,
    /// For the tasks that name no image.
    image: FrozenImage,
    /// What each arm loads, if it loads anything.
    copies: BTreeMap<String, Archive>,
    solutions: BTreeMap<String, SolutionSteps>,
    trials: AtomicU64,
    workspaces: ScratchFolder,
}

impl Harbor {
    /// Starts Harbor, and one environment to learn the host's version from.
    pub(crate) fn new(prepared: &Prepared<'_>, cancel: &Cancel) -> Result<Self> {
        let experiment = prepared.experiment;
        let (spec, host) = (experiment.harbor(), experiment.spec.host.get_ref());
        prepared
            .tasks
            .iter()
            .try_for_each(|it| it.task.check_wanted_variables(&experiment.spec.provider))?;
        let (python, workspaces) =
            (python::find(spec, &experiment.folder)?, prepared.scratch_folder()?);
        let driver = Driver::start(&python, &experiment.folder, workspaces.path())?;
        let lock = prepared.results.as_ref().map(|results| Layout::new(results).harbor_lock());
        let begin = json!({"do": "begin", "environment": spec.environment, "lock": lock});
        let version: String = driver.ask(begin).wait(cancel).map_err(|error| match error {
            Error::Environment(message) | Error::Command { message, .. } => Error::HarborRefuses {
                python: python.clone(),
                message: prepared.keys.redact(&message),
            },
            other => other,
        })?;

        let image = spec
            .image(&experiment.folder)
            .freeze(&experiment.answers(), prepared.material.path())?;
        let options = prepared
            .keys
            .without_keys(&json!([spec.environment, spec.allowed_hosts, spec.reward]).to_string());
        let copies =
            prepared.arms.iter().chain([&prepared.provider]).filter(|it| !it.copies.is_empty());
        let copies = copies.map(|arm| {
            let copies: BTreeSet<_> =
                arm.copies.iter().map(|it| (it.as_path(), it.as_path())).collect();
            Ok((arm.name.clone(), Archive::of(copies, workspaces.path())?))
        });
        let mut harbor = Self {
            driver: driver.into(),
            about: format!(
                "Harbor {version} ({}) on {}",
                python.display(),
                spec.environment_name()
            ),
            identity: format!(
                "{} {}",
                spec.environment_name(),
                files::digest([&options, &image.digest])
            ),
            host: WantedHost {
                profile: host.profile,
                command: host.command.clone(),
                version: host.version.clone(),
            },
            copies: copies.collect::<Result<_>>()?,
            solutions: BTreeMap::new(),
            trials: AtomicU64::new(0),
            image,
            workspaces,
        };
        if let Some(task) = prepared.plainest_tasks().first() {
            let environment = harbor.start("check", prepared, task, cancel);
            let installed = environment.and_then(|it| Installed::ensure(&it, &harbor.host, cancel));
            harbor.host.version = Some(
                installed
                    .map_err(|error| match error {
                        Error::Environment(_) => Error::invalid(
                            &task.task.folder,
                            prepared.keys.redact(&error.to_string()),
                        ),
                        other => other,
                    })?
                    .version,
            );
        }
        Ok(harbor)
    }

    /// Starts the environment of `task`. Its name begins with the `purpose`.
    fn start(
        &self,
        purpose: &str,
        prepared: &Prepared<'_>,
        task: &FrozenTask,
        cancel: &Cancel,
    ) -> Result<Arc<Environment>> {
        let (spec, record) = (prepared.experiment.harbor(), self.workspaces.subfolder()?);
        // Back ends name containers by it, so it must differ from other sessions' too.
        let session = files::digest([self.workspaces.path().to_string_lossy()]);
        let number = self.trials.fetch_add(1, Ordering::Relaxed);
        let config = json!({
            "task": {"path": task.harbor_folder().unwrap_or(&self.image.folder)},
            "trial_name": format!("tool-ab-{purpose}-{}-{number}", &session[..8]),
            "trials_dir": record.path(),
            "agent": {
                "import_path": "__main__:Hosted",
                "override_timeout_sec": NO_LIMIT_SECONDS,
                "override_setup_timeout_sec": NO_LIMIT_SECONDS,
                "extra_allowed_hosts": spec.allowed_hosts,
            },
            "environment": spec.environment,
            "verifier": {"disable": !task.task.is_harbors()},
        });
        // A capture makes its own folders in the temporary one.
        let temp = env::temp_dir().canonicalize().trying_to("find", &env::temp_dir())?;
        let (transfers, shared) = (self.workspaces.path(), [prepared.material.path(), &temp]);
        Environment::start(&self.driver, &config, record, transfers, &shared, cancel).map(Arc::new)
    }

    /// An environment with the host, what `arm` loads, and `task`.
    fn lay_out_arm<'a>(
        &self,
        purpose: &str,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        arm: &PreparedArm,
        cancel: &Cancel,
    ) -> Result<(Arc<Installed>, LaidOut<'a>)> {
        let environment = self.start(purpose, prepared, task, cancel)?;
        let installed = Installed::ensure(&environment, &self.host, cancel)?;
        self.copies.get(&arm.name).map(|it| environment.unpack(it, false, cancel)).transpose()?;
        let files = arm.extras.files.as_deref();
        let laid_out = LaidOut::new(environment, prepared, task, files, &self.workspaces, cancel)?;
        Ok((installed.into(), laid_out))
    }
}

impl Executor for Harbor {
    fn host(&self) -> HostInfo {
        HostInfo {
            name: self.host.profile.host,
            version: self.host.version.clone().unwrap_or_default(),
        }
    }

    fn settings(&self) -> BTreeMap<String, String> {
        [("environment".into(), self.identity.clone())].into()
    }

    fn protection(&self) -> Protection {
        Protection::Full
    }

    fn check(&mut self, prepared: &Prepared<'_>, interrupt: &Cancel) -> Result<Check> {
        let mut check = Check::new(self.host(), Some("their environments"));
        check.engine = Some(self.about.clone());
        // These threads only wait, so the cores say nothing of how many there should be.
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(prepared.settings.concurrency as usize);
        let threads = threads
            .build()
            .map_err(std::io::Error::other)
            .trying_to("check", &prepared.experiment.file)?;
        self.solutions =
            threads.install(|| check::inspect(prepared, self, interrupt, &mut check))?;
        Ok(check)
    }

    fn lay_out<'a>(&'a self, job: &Job<'a>, stop: &Cancel) -> Result<Box<dyn Execution + 'a>> {
        Ok(Box::new(HarborRun::lay_out(self, job, stop)?))
    }
}
