//! An experiment made ready to run: its keys found, and its arms and tasks copied.

mod arm;
mod copy;
mod keys;
mod reach;
mod redact;
mod revision;
mod secrets;
mod snapshot;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_host::process::Confinement;
use agent_host::{Setup, Transport, Variables};
use serde::Serialize;

use self::arm::Extras;
pub(super) use self::keys::{Keys, present};
use self::snapshot::Snapshots;
use super::error::Result;
use super::experiment::spec::{ArmSpec, CompareSpec};
use super::scratch::ScratchFolder;
use super::task::{FrozenTask, Shell};
use super::{Engine, Experiment, RunSettings, files};
use crate::stored::{ArmInfo, Checkout, Design, HostInfo, RunKey};

/// Stands for the host's default model in a rehearsal that names none.
pub(super) const SCRIPTED_MODEL: &str = "scripted";

pub(crate) struct Prepared<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) settings: &'a RunSettings,
    /// The results folder; none if the experiment is only checked.
    pub(crate) results: Option<PathBuf>,
    pub(crate) models: Vec<String>,
    pub(crate) arms: Vec<PreparedArm>,
    pub(crate) tasks: Vec<FrozenTask>,
    pub(crate) compare: Vec<CompareSpec>,
    pub(crate) sources: Vec<Checkout>,
    /// The hash and path of each file that the arms load.
    pub(crate) loaded: String,
    pub(crate) keys: Keys,
    pub(crate) shell: Shell,
    /// The name of what confines processes on this machine, if anything does.
    pub(crate) confinement: Option<&'static str>,
    /// Holds the copies of the tasks and of the arms' code.
    pub(crate) material: ScratchFolder,
    /// What all arms share, as an arm with no name.
    pub(crate) provider: PreparedArm,
    /// The key variables of each model, in a paid run.
    key_variables: BTreeMap<String, Variables>,
}

pub(crate) struct PreparedArm {
    pub(crate) name: String,
    /// With no model or key, and no folder for the servers that start in the workspace.
    pub(crate) setup: Setup,
    pub(crate) extras: Extras,
    /// The copies that it loads from.
    pub(crate) copies: Vec<PathBuf>,
    /// The virtual environments that those copies still refer to.
    pub(crate) environments: Vec<PathBuf>,
    /// A hash of its settings and of the sources that it loads.
    digest: String,
    /// The same over every source of its packages, as the first release stored it.
    package_digest: String,
}

impl PreparedArm {
    /// Takes in what `snapshots` has copied since the last arm. A key may change without changing
    /// a digest.
    fn new(
        name: &str,
        spec: &impl Serialize,
        (setup, extras): (Setup, Extras),
        snapshots: &mut Snapshots<'_>,
        keys: &Keys,
    ) -> Self {
        let mut written = serde_json::to_value(spec).unwrap_or_default();
        written.sort_all_objects();
        let (written, taken) = (keys.without_keys(&written.to_string()), snapshots.taken());
        let digest = |hashes| files::digest([&written, &files::digest(hashes)]);
        Self {
            name: name.into(),
            setup,
            extras,
            digest: digest(taken.loaded_hashes),
            package_digest: digest(taken.package_hashes),
            copies: taken.copies,
            environments: taken.environments,
        }
    }

    /// The model that it runs where the experiment runs `model`.
    pub(crate) fn model<'m>(&'m self, model: &'m str) -> &'m str {
        self.extras.model.as_deref().unwrap_or(model)
    }

    /// How to configure the host for the stub, in `workspace`.
    pub(crate) fn keyless_setup(&self, model: &str, workspace: &Path) -> Setup {
        let (mut setup, model) = (self.setup.clone(), self.model(model));
        setup.model = (model != SCRIPTED_MODEL).then(|| model.to_owned());
        for server in &mut setup.mcp_servers {
            if let Transport::Stdio { folder, .. } = &mut server.transport {
                *folder = workspace.join(&folder);
            }
        }
        setup
    }

    /// Its digest, in the form that `stored` has if that stands for the same arm.
    fn digest_like(&self, stored: Option<&String>) -> String {
        stored.filter(|&stored| *stored == self.package_digest).unwrap_or(&self.digest).clone()
    }
}

impl<'a> Prepared<'a> {
    pub(crate) fn new(
        experiment: &'a Experiment,
        settings: &'a RunSettings,
        results: Option<&Path>,
    ) -> Result<Self> {
        let provider = &experiment.spec.provider;
        let (profile, paid) = (experiment.profile(), results.is_some() && !settings.rehearse);
        let arm_specs = experiment.arms_named(&settings.arms)?;
        let tasks = experiment.chosen_tasks(settings)?;
        let models = experiment.models(settings);
        let called = arm_specs.iter().flat_map(|arm| match &arm.model {
            Some(own) => std::slice::from_ref(own),
            None => &models,
        });
        let called: Vec<_> = called.cloned().collect();
        // A host elsewhere would refresh its copy of the sign-in file, and so sign the user out.
        let keys = Keys::gather(experiment, &called, paid && settings.engine == Engine::Local);
        let key_variables = called.iter().filter(|_| paid);
        let key_variables = key_variables
            .map(|model| Ok((model.clone(), keys.for_model(profile, provider, model)?)))
            .collect::<Result<_>>()?;
        let shell = Shell::new(settings.confined, &provider.pass_env, &experiment.writable)?;
        let confinement = settings.confined.then(Confinement::mechanism).transpose()?;

        let material =
            ScratchFolder::outside(&experiment.protected, results.unwrap_or(&experiment.file))?;

        let mut snapshots = Snapshots::new(experiment, material.path().join("arms"));
        let shared = Setup {
            thinking: settings.thinking.clone(),
            settings: provider.settings.clone(),
            extensions: provider
                .extensions
                .iter()
                .map(|e| snapshots.extension(e))
                .collect::<Result<_>>()?,
            unattended: true,
            // In every arm, or a task's own settings would be one more difference.
            trusts_workspace: experiment.spec.arms.iter().any(|arm| arm.get_ref().files.is_some()),
            env: present(&provider.pass_env).into_iter().chain(provider.env.clone()).collect(),
            ..Setup::default()
        };
        let provider =
            PreparedArm::new("", provider, (shared, Extras::default()), &mut snapshots, &keys);
        let arm = |spec: &&ArmSpec| {
            let setup = arm::prepare(experiment, spec, &provider.setup, &mut snapshots)?;
            let mut arm = PreparedArm::new(&spec.name, spec, setup, &mut snapshots, &keys);
            arm.copies.extend_from_slice(&provider.copies);
            Ok(arm)
        };
        let arms: Vec<_> = arm_specs.iter().map(arm).collect::<Result<_>>()?;
        snapshots.remove_answers()?;
        let names: Vec<_> = arms.iter().map(|arm| &*arm.name).collect();
        Ok(Self {
            tasks: FrozenTask::all(&tasks, &experiment.answers(), material.path(), &shell)?,
            compare: experiment.comparisons(&names),
            sources: snapshots.sources(),
            loaded: snapshots.listing(),
            results: results.map(Into::into),
            experiment,
            settings,
            models,
            arms,
            keys,
            shell,
            confinement,
            material,
            provider,
            key_variables,
        })
    }

    pub(crate) fn arm(&self, name: &str) -> Option<&PreparedArm> {
        self.arms.iter().find(|arm| arm.name == name)
    }

    /// The tasks, those first that are the quickest to lay out as a repository.
    pub(crate) fn plainest_tasks(&self) -> Vec<&FrozenTask> {
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        tasks.sort_by_key(|task| (!task.task.git, task.task.setup.is_some()));
        tasks
    }

    /// The model that the run `key` calls.
    pub(crate) fn model_of<'k>(&'k self, key: &'k RunKey) -> &'k str {
        self.arm(&key.arm).map_or(&key.model, |arm| arm.model(&key.model))
    }

    /// The model that each arm calls, for each of the experiment's.
    pub(crate) fn called_models(&self) -> impl Iterator<Item = &str> {
        self.models.iter().flat_map(|model| self.arms.iter().map(move |arm| arm.model(model)))
    }

    /// Whether a real provider will be called.
    pub(crate) fn is_paid(&self) -> bool {
        self.results.is_some() && !self.settings.rehearse
    }

    /// Another private folder, which a resume removes if a crash leaves it behind.
    pub(crate) fn scratch_folder(&self) -> Result<ScratchFolder> {
        let owner = self.results.as_ref().unwrap_or(&self.experiment.file);
        ScratchFolder::outside(&self.experiment.protected, owner)
    }

    /// The variables that sign a paid run of `model` in.
    pub(crate) fn key_variables(&self, model: &str) -> Variables {
        self.key_variables.get(model).cloned().unwrap_or_default()
    }

    /// What must stay the same for results to be pooled, with digests in the form of the `earlier`
    /// one's. The arms' tools are left to a check.
    pub(crate) fn design(&self, host: HostInfo, earlier: Option<&Design>) -> Design {
        const PROVIDER: &str = "provider";
        let mut settings = self.settings.binding();
        let stored = earlier.and_then(|earlier| earlier.settings.get(PROVIDER));
        settings.insert(PROVIDER.into(), self.provider.digest_like(stored));
        settings.extend(
            self.experiment.rules_text.iter().map(|text| ("rules".into(), files::digest([text]))),
        );
        let info = |arm: &PreparedArm| {
            let stored = earlier.and_then(|it| it.arms.iter().find(|old| old.name == arm.name));
            let digest = arm.digest_like(stored.map(|old| &old.digest));
            ArmInfo {
                name: arm.name.clone(),
                digest,
                about: self.experiment.arm(&arm.name).map(|spec| self.keys.redact(&spec.about())),
                model: arm.extras.model.clone(),
                programs: arm.extras.programs.keys().cloned().collect(),
                ..ArmInfo::default()
            }
        };
        Design {
            rehearsal: self.settings.rehearse,
            models: self.models.clone(),
            arms: self.arms.iter().map(info).collect(),
            tasks: self.tasks.iter().map(FrozenTask::info).collect(),
            prices: self.experiment.spec.prices.clone(),
            host,
            settings,
        }
    }
}
