//! Making runs on this machine.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use agent_host::process::{Cancel, Confinement, Ending, ProcessEvent, Running};
use agent_host::{Agent, Launch, Provider, WaitLimit};
use stub_provider::StubProvider;

use super::off_limits::OffLimits;
use super::{Execution, Executor, Job, Protection, check_room};
use crate::runner::check::{Captured, Solvable, Testbed};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::experiment::toml_file::resolve;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{CommandResult, FrozenTask, ProofNote, Workspace};
use crate::runner::{Check, Experiment, check, files};
use crate::stored::HostInfo;

/// Runs the installed host in scratch folders.
pub(super) struct Local {
    agent: Agent,
    version: String,
    /// It is apart from the copies of the tasks, so that `grep -r ..` finds no answer.
    workspaces: ScratchFolder,
    /// None if runs are unconfined.
    off_limits: Option<OffLimits>,
    /// What a scripted model plays for each task, in a rehearsal.
    solutions: BTreeMap<String, SolutionSteps>,
}

impl Local {
    pub(super) fn new(prepared: &Prepared<'_>) -> Result<Self> {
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
    fn workspace<'a>(
        &self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        cancel: &Cancel,
    ) -> Result<Workspace<'a>> {
        Workspace::create(task, &prepared.shell, &self.workspaces, cancel)
    }

    /// What confines the host of `arm`, if anything does.
    fn confinement(&self, arm: &PreparedArm) -> Option<Confinement> {
        self.off_limits.as_ref().map(|limits| limits.for_arm(arm))
    }
}

impl Testbed for Local {
    fn capture(
        &self,
        prepared: &Prepared<'_>,
        arm: &PreparedArm,
        model: &str,
        limit: &WaitLimit,
    ) -> Result<Captured> {
        // A task that cannot be laid out is reported with the tasks.
        let mut tasks = prepared.plainest_tasks().into_iter();
        let mut workspace =
            tasks.find_map(|task| self.workspace(prepared, task, &limit.cancel).ok());
        if let Some((workspace, files)) = workspace.as_mut().zip(arm.extras.files.as_ref()) {
            workspace.lay_over(files)?;
        }
        let empty = self.workspaces.subfolder()?;
        let folder = workspace.as_ref().map_or(empty.path(), |it| &it.folders.workspace);
        let mut setup = arm.keyless_setup(model, folder);
        setup.confinement = self.confinement(arm);
        Captured::of(&self.agent, setup, folder, limit)
    }

    fn lay_out_task<'a>(
        &'a self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        cancel: &Cancel,
    ) -> Result<Box<dyn Solvable + 'a>> {
        Ok(Box::new(self.workspace(prepared, task, cancel)?))
    }

    /// The first workspace installs the dependencies.
    fn warm_up(&self, prepared: &Prepared<'_>, task: &FrozenTask, cancel: &Cancel) -> Result<()> {
        self.workspace(prepared, task, cancel).map(drop)
    }

    fn proof_note(&self, prepared: &Prepared<'_>, task: &FrozenTask) -> ProofNote {
        ProofNote::of(task, &prepared.shell)
    }

    fn scratch(&self) -> &Path {
        self.workspaces.path()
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
        let mut check = Check::new(self.host(), prepared.confinement);
        self.solutions = check::inspect(prepared, self, interrupt, &mut check)?;
        Ok(check)
    }

    fn lay_out<'a>(&'a self, job: &Job<'a>, stop: &Cancel) -> Result<Box<dyn Execution + 'a>> {
        let Job { prepared, arm, task, .. } = *job;
        let mut workspace = self.workspace(prepared, task, stop)?;
        arm.extras.files.iter().try_for_each(|files| workspace.lay_over(files))?;
        let folder = &workspace.folders.workspace;
        let mut setup = job.setup(folder);
        setup.env = workspace.variables().into_iter().chain(setup.env).collect();
        let limits = self.confinement(arm).map(|it| it.and_reading([self.solution_folder(task)]));
        setup.confinement = limits.map(|it| workspace.hiding_later_versions(it));

        let steps = self.solutions.get(&task.task.id).filter(|_| prepared.settings.rehearse);
        let stub = steps.map(|steps| steps.serve(&self.agent, &mut setup, folder)).transpose()?;
        let provider = match &stub {
            Some(stub) => Provider::Stub { url: stub.url() },
            None => Provider::Real { sign_in: prepared.keys.sign_in.clone() },
        };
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

    fn next_event(&mut self, patience: Duration) -> Result<ProcessEvent> {
        let host = self.host.as_mut();
        Ok(host.map_or(ProcessEvent::Ended(Ending::Stopped), |(host, _)| host.next_event(patience)))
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

    fn judge(&self) -> Result<CommandResult> {
        self.workspace.judge(&Cancel::default())
    }

    fn check_room(&self) -> Result<()> {
        check_room(&self.executor.workspaces)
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
