//! Making runs on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use agent_host::process::{Cancel, Confinement, Ending, ProcessEvent, Running};
use agent_host::{Agent, Launch, Provider};
use stub_provider::StubProvider;

use super::off_limits::OffLimits;
use super::{Execution, Executor, Job, Protection};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::experiment::toml_file::resolve;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{CheckerResult, FrozenTask, Workspace};
use crate::runner::{Check, Experiment, check, files};
use crate::stored::HostInfo;

/// Runs the installed host in scratch folders.
pub(crate) struct Local {
    pub(crate) agent: Agent,
    version: String,
    /// It is apart from the copies of the tasks, so that `grep -r ..` finds no answer.
    workspaces: ScratchFolder,
    /// None if runs are unconfined.
    off_limits: Option<OffLimits>,
    /// What a scripted model plays for each task, in a rehearsal.
    solutions: BTreeMap<String, SolutionSteps>,
}

impl Local {
    pub(crate) fn new(prepared: &Prepared<'_>) -> Result<Self> {
        let agent = find_host(prepared.experiment)?;
        let workspaces = prepared.scratch_folder()?;
        Ok(Self {
            version: agent.version()?,
            off_limits: prepared.confinement.map(|_| OffLimits::new(prepared, &agent)),
            solutions: BTreeMap::new(),
            agent,
            workspaces,
        })
    }

    /// A fresh workspace for `task`.
    pub(crate) fn workspace<'a>(
        &self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        cancel: &Cancel,
    ) -> Result<Workspace<'a>> {
        Workspace::create(task, &prepared.shell, &self.workspaces, cancel)
    }

    /// The same, with the files of `arm` laid over it.
    pub(crate) fn arms_workspace<'a>(
        &self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        arm: &'a PreparedArm,
        cancel: &Cancel,
    ) -> Result<Workspace<'a>> {
        let mut workspace = self.workspace(prepared, task, cancel)?;
        arm.extras.files.iter().try_for_each(|files| workspace.lay_over(files))?;
        Ok(workspace)
    }

    pub(crate) fn empty_folder(&self) -> Result<ScratchFolder> {
        self.workspaces.subfolder()
    }

    /// Where a rehearsal keeps the files that solve `task`.
    pub(crate) fn solution_folder(&self, task: &FrozenTask) -> PathBuf {
        self.workspaces.path().join("rehearsal").join(&task.task.id)
    }

    /// What confines the host of `arm`, if anything does.
    pub(crate) fn confinement(&self, arm: &PreparedArm) -> Option<Confinement> {
        self.off_limits.as_ref().map(|limits| limits.for_arm(arm))
    }
}

impl Executor for Local {
    fn host(&self) -> HostInfo {
        HostInfo { name: self.agent.host(), version: self.version.clone() }
    }

    fn protection(&self) -> Protection {
        match self.off_limits {
            None => Protection::None,
            Some(_) if Confinement::covers_modes() => Protection::Full,
            Some(_) => Protection::Contents,
        }
    }

    fn check(&mut self, prepared: &Prepared<'_>, interrupt: &Cancel) -> Result<Check> {
        let (check, solutions) = check::inspect(prepared, self, interrupt)?;
        self.solutions = solutions;
        Ok(check)
    }

    fn lay_out<'a>(&'a self, job: &Job<'a>, stop: &Cancel) -> Result<Box<dyn Execution + 'a>> {
        let Job { prepared, arm, task, .. } = *job;
        let workspace = self.arms_workspace(prepared, task, arm, stop)?;
        let folder = &workspace.folders.workspace;
        let mut setup = job.setup(folder);
        setup.env = workspace.variables().into_iter().chain(setup.env).collect();
        let limits = self.confinement(arm).map(|it| it.and_reading([self.solution_folder(task)]));
        setup.confinement = limits.map(|it| workspace.hiding_later_versions(it));

        let (mut provider, mut stub) =
            (Provider::Real { sign_in: prepared.keys.sign_in.clone() }, None);
        if let Some(steps) =
            self.solutions.get(&task.task.id).filter(|_| prepared.settings.rehearse)
        {
            let broken =
                self.agent.missing_programs(&setup).into_iter().map(|(tool, _)| tool.into());
            let script =
                steps.script(&self.agent, folder, broken.collect(), !setup.extensions.is_empty());
            let started =
                StubProvider::start(script).trying_to("listen on", "127.0.0.1".as_ref())?;
            setup.stay_offline(&started.url());
            (provider, stub) = (Provider::Stub { url: started.url() }, Some(started));
        }
        let launch =
            self.agent.prepare(&setup, &provider, &workspace.folders, &task.task.instruction)?;
        Ok(Box::new(LocalRun { host: None, _stub: stub, launch, workspace, executor: self }))
    }
}

/// The fields are dropped in order: the host before its provider and its folders.
struct LocalRun<'a> {
    host: Option<(Running, Instant)>,
    _stub: Option<StubProvider>,
    launch: Launch,
    workspace: Workspace<'a>,
    executor: &'a Local,
}

impl Execution for LocalRun<'_> {
    fn sessions(&self) -> &Path {
        &self.launch.sessions
    }

    fn start(&mut self) -> Result<()> {
        let began = Instant::now();
        self.host = Some((self.launch.process().end_if_suspended().spawn()?, began));
        Ok(())
    }

    fn next_event(&mut self, patience: Duration) -> ProcessEvent {
        let host = self.host.as_mut();
        host.map_or(ProcessEvent::Ended(Ending::Stopped), |(host, _)| host.next_event(patience))
    }

    fn elapsed(&self) -> Duration {
        self.host.as_ref().map_or(Duration::ZERO, |(_, began)| began.elapsed())
    }

    fn stop(&mut self) {
        if let Some((host, _)) = &mut self.host {
            host.stop();
        }
    }

    fn diff(&self) -> Result<String> {
        self.workspace.diff()
    }

    fn judge(&self) -> Result<CheckerResult> {
        self.workspace.judge(&Cancel::default())
    }

    fn check_room(&self) -> Result<()> {
        files::write(&self.executor.empty_folder()?.path().join("room"), [0; 64 << 10])
    }
}

fn find_host(experiment: &Experiment) -> Result<Agent> {
    let (host, spec) = (experiment.host(), experiment.spec.host.get_ref());
    let agent = match (&spec.command, &spec.version) {
        (Some(name), _) if name.components().count() == 1 => Agent::at(host, name)?,
        (Some(path), _) => Agent::at(host, &resolve(&experiment.folder, path))?,
        (None, Some(version)) => {
            Agent::pinned(host, version, &files::cache_folder()?.join("hosts"))?
        }
        (None, None) => Agent::find(host)?,
    };
    let program = agent.program().canonicalize().trying_to("find", agent.program())?;
    match experiment.protected.iter().find(|protected| program.starts_with(protected)) {
        Some(protected) => {
            Err(Error::HostInsideProtected { program, protected: protected.clone() })
        }
        None => Ok(agent),
    }
}
