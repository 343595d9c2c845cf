//! One run in an environment.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_host::process::{Cancel, ProcessEvent};
use agent_host::{Place, Provider};
use stub_provider::StubProvider;

use super::Harbor;
use super::keeper::Keeper;
use super::laid_out::LaidOut;
use super::orders::Orders;
use crate::runner::check::Testbed;
use crate::runner::error::Result;
use crate::runner::executor::{Execution, Job, check_room};
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::task::{CommandResult, Remote};

/// Where a solution of Harbor's expects to be.
const SOLUTION_FOLDER: &str = "/solution";

/// The fields are dropped in order: the environment before its provider.
pub(super) struct HarborRun<'a> {
    keeper: Keeper,
    laid_out: LaidOut<'a>,
    _stub: Option<StubProvider>,
    sessions: PathBuf,
    executor: &'a Harbor,
}

impl<'a> HarborRun<'a> {
    pub(super) fn lay_out(executor: &'a Harbor, job: &Job<'a>, stop: &Cancel) -> Result<Self> {
        let Job { prepared, arm, task, .. } = *job;
        let profile = prepared.experiment.profile();
        let (installed, laid_out) = executor.lay_out_arm("run", prepared, task, arm, stop)?;
        let (agent, folders) = (installed.agent(profile), laid_out.real_folders());
        let mut setup = job.setup(&folders.workspace);
        setup.env = laid_out.variables().into_iter().chain(setup.env).collect();

        let mut stub = None;
        if let Some(steps) =
            executor.solutions.get(&task.task.id).filter(|_| prepared.settings.rehearse)
        {
            let (mut steps, kept) = (steps.clone(), executor.solution_folder(task));
            if let Some(solution) = task.harbor_solution() {
                laid_out.environment.lay_over(&solution, SOLUTION_FOLDER.as_ref(), stop)?;
                steps = SolutionSteps::by_command(format!("bash {SOLUTION_FOLDER}/solve.sh"));
            } else if kept.exists() {
                laid_out.environment.send(&[&kept], stop)?;
            }
            stub = Some(steps.serve(&agent, &mut setup, &folders.workspace)?);
        }
        let stub_url = stub.as_ref().map(StubProvider::url);
        let provider =
            stub_url.clone().map_or(Provider::Real { sign_in: None }, |url| Provider::Stub { url });
        let launch = agent.prepare(&setup, &provider, &folders, &laid_out.instruction)?;
        let logging = profile.logging;
        let orders = Orders {
            node: installed.node(),
            launch: &launch,
            folders: &folders,
            session_endings: if logging.sessions { logging.session_endings } else { &[] },
            stub_url: stub_url.as_deref(),
            // The tests of Harbor's tasks may ask a server that the model has started.
            ends_descendants: !task.task.is_harbors(),
            limit: job.limit(),
        };
        let keeper = Keeper::send(&laid_out.environment, &orders, stop)?;
        Ok(Self { keeper, laid_out, _stub: stub, sessions: launch.sessions, executor })
    }
}

impl Execution for HarborRun<'_> {
    fn sessions(&self) -> &Path {
        &self.sessions
    }

    fn start(&mut self) -> Result<()> {
        self.keeper.arrange_farewell();
        self.keeper.start();
        Ok(())
    }

    fn next_event(&mut self, patience: Duration) -> Result<ProcessEvent> {
        self.keeper.next_event(patience)
    }

    fn elapsed(&self) -> Duration {
        self.keeper.elapsed()
    }

    fn stop(&mut self) {
        self.keeper.stop();
    }

    fn diff(&self) -> Result<String> {
        self.laid_out.diff()
    }

    fn judge(&self) -> Result<CommandResult> {
        self.laid_out.judge_hosts_work()
    }

    fn check_room(&self) -> Result<()> {
        check_room(&self.executor.workspaces)
    }
}
