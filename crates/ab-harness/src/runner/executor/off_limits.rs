//! What a confined host may not read.

use std::env;
use std::path::{Path, PathBuf};

use agent_host::process::Confinement;
use agent_host::{Agent, Profile, Transport};

use crate::runner::files::entries;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::{git, scratch};
use crate::stored::Layout;

/// Where tools keep credentials, under the home folder. A run that read one would store it.
const CREDENTIALS: [&str; 12] = [
    ".aws",
    ".azure",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".docker/config.json",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".ssh",
];

pub(super) struct OffLimits {
    /// What all arms share.
    limits: Confinement,
    /// The hidden paths that may hold an answer, as opposed to a credential.
    answers: Vec<PathBuf>,
    /// Where this and other experiments keep their scratch folders.
    scratch_parent: PathBuf,
}

impl OffLimits {
    pub(super) fn new(prepared: &Prepared<'_>, agent: &Agent) -> Self {
        let experiment = prepared.experiment;
        let mut answers = experiment.protected.clone();
        answers.push(experiment.file.clone());
        for task in &experiment.tasks {
            answers.extend([task.folder.clone(), task.origin().to_owned()]);
        }
        let mut checkouts: Vec<_> =
            answers.iter().filter_map(|path| git::checkout_of(path)).collect();
        checkouts.sort();
        checkouts.dedup();
        let histories: Vec<_> = checkouts.into_iter().flat_map(git::history_of).collect();
        answers.extend(histories);
        let results = prepared.results.as_deref();
        let around =
            [results.and_then(Path::parent), Some(&experiment.folder)].into_iter().flatten();
        answers.extend(around.flat_map(entries).filter(|path| Layout::new(path).is_in_use()));

        let names = Profile::all().flat_map(|profile| profile.home_files).chain(&CREDENTIALS);
        let credentials = names.filter_map(|name| Some(env::home_dir()?.join(name)));
        // The hosts' own folders hold keys, and the logs of the user's own work on the tasks.
        let private = credentials.chain(Profile::all().filter_map(Profile::users_folder));
        let limits = Confinement::writing_to(&experiment.writable).hiding(&answers).hiding(private);
        let mut off_limits = Self {
            limits: limits.and_reading(&experiment.readable),
            scratch_parent: prepared.material.parent().to_owned(),
            answers,
        };

        let program = agent.program().canonicalize().ok();
        let downloads = agent.profile().users_folder().map(|folder| folder.join("bin"));
        let programs =
            program.iter().filter_map(|it| it.parent()).map(Path::to_owned).chain(downloads);
        let keys =
            prepared.called_models().flat_map(|model| prepared.key_variables(model).into_values());
        let needed = programs.chain(search_path(prepared.shell.env.get("PATH")));
        off_limits.limits = off_limits.opening(off_limits.limits.clone(), needed, keys);
        off_limits
    }

    /// The limits of a host of `arm` that starts now.
    pub(super) fn for_arm(&self, arm: &PreparedArm) -> Confinement {
        let scratch = entries(&self.scratch_parent).filter(|path| scratch::is_scratch(path));
        let limits = self.limits.clone().hiding(scratch).and_reading(&arm.copies);
        let servers = arm.setup.mcp_servers.iter().filter_map(|server| match &server.transport {
            Transport::Stdio { env, .. } => Some(env),
            Transport::Http { .. } => None,
        });
        let variables: Vec<_> = servers.chain([&arm.setup.env]).collect();
        let programs = variables.iter().flat_map(|set| search_path(set.get("PATH")));
        let values = variables.iter().flat_map(|set| set.values().cloned());
        self.opening(limits, programs.chain(arm.environments.iter().cloned()), values)
    }

    /// Opens the folders of `programs`, and the credentials that variables' `values` name.
    fn opening(
        &self,
        limits: Confinement,
        programs: impl Iterator<Item = PathBuf>,
        values: impl Iterator<Item = String>,
    ) -> Confinement {
        let real =
            |path: PathBuf| Some(path).filter(|path| path.is_absolute())?.canonicalize().ok();
        let installed = programs.filter_map(real).map(|folder| installation(&folder).to_owned());
        let installed = installed.filter(|folder| !self.answers.contains(folder));
        let files = values.map(PathBuf::from).filter_map(real).filter(|path| path.is_file());
        let files =
            files.filter(|file| !self.answers.iter().any(|answer| file.starts_with(answer)));
        let hidden: Vec<_> = installed.chain(files).filter(|path| limits.hides(path)).collect();
        limits.and_reading(hidden)
    }
}

/// What a program in `folder` needs to run: its packages, or its virtual environment.
fn installation(folder: &Path) -> &Path {
    let holds_packages =
        |root: &&Path| root.ends_with("node_modules") || root.join("pyvenv.cfg").is_file();
    folder.ancestors().filter(holds_packages).last().unwrap_or(folder)
}

fn search_path(value: Option<&String>) -> impl Iterator<Item = PathBuf> {
    value.into_iter().flat_map(env::split_paths)
}
