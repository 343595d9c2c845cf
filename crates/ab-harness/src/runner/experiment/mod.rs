//! The experiment file.

pub(crate) mod arm;
mod from_advice;
pub(crate) mod harbor;
mod init;
mod mcp_config;
pub(crate) mod spec;
mod starter;
pub(crate) mod toml_file;

use std::path::{Path, PathBuf};

use agent_host::Profile;
use confusion::Rules;
pub use from_advice::{AdviceReport, AdvisedExperiment, LeftOut};
pub use init::{Template, init};
use session_model::Host;
use toml::Spanned;

use self::harbor::HarborSpec;
use self::spec::{ArmSpec, CompareSpec, Spec};
use self::toml_file::{TomlFile, resolve};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::task::Task;
use crate::runner::words;
use crate::runner::{Engine, RunSettings, files, git};

/// The usual name of an experiment file.
pub const FILE_NAME: &str = "tool-ab.toml";

/// An experiment file and its tasks, read and found consistent.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(crate) file: PathBuf,
    pub(crate) folder: PathBuf,
    pub(crate) spec: Spec,
    harbor: HarborSpec,
    pub(crate) prices: bill::Prices,
    pub(crate) tasks: Vec<Task>,
    pub(crate) protected: Vec<PathBuf>,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) readable: Vec<PathBuf>,
    pub(crate) rules: Rules,
    /// The text of `rules`, unless they are the defaults.
    pub(crate) rules_text: Option<String>,
}

impl Experiment {
    /// Reads the experiment file at `path`, and the tasks that it names.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::NoExperiment(path.to_owned()));
        }
        let toml = TomlFile::read(path)?;
        let mut spec: Spec = toml.parse()?;
        validate(&spec).map_err(|(at, problem)| toml.error_at(at, problem))?;

        let file = path.canonicalize().trying_to("find", path)?;
        let folder = file.parent().unwrap_or(&file).to_owned();
        for arm in &mut spec.arms {
            let (at, arm) = (arm.span().start, arm.get_mut());
            arm.complete(&folder).map_err(|problem| {
                toml.error_at(Some(at), format!("arm {}: {problem}", arm.name))
            })?;
        }
        let harbor = spec.harbor.clone().map(Spanned::into_inner).unwrap_or_default();
        if let Some(problem) = harbor.problem(&folder) {
            return Err(toml.error_at(spec.harbor.map(|table| table.span().start), problem));
        }
        let existing = |paths: &[Spanned<PathBuf>]| -> Result<Vec<PathBuf>> {
            let find = |written: &Spanned<PathBuf>| {
                let problem = format!("{} does not exist", written.get_ref().display());
                let path = Some(resolve(&folder, written.get_ref())).filter(|path| path.exists());
                path.ok_or_else(|| toml.error_at(Some(written.span().start), problem))
            };
            paths.iter().map(find).collect()
        };
        let task_roots = existing(&spec.tasks)?;
        let tasks = Task::find_all(&task_roots)?;
        let around = [git::checkout_of(&folder), Some(&folder)];
        let project = around.into_iter().flatten().find(|root| !git::is_general_folder(root));
        let protected = match (&spec.protect, project) {
            (Some(paths), _) => existing(paths)?,
            (None, Some(project)) => vec![project.to_owned()],
            (None, None) => task_roots.into_iter().chain([file.clone()]).collect(),
        };
        let writable = existing(&spec.writable)?;
        if let Some(open) = protected.iter().find(|p| writable.iter().any(|w| p.starts_with(w))) {
            let problem = format!("{} is both protected and writable", open.display());
            return Err(toml.error_at(spec.writable.first().map(|path| path.span().start), problem));
        }
        let readable = existing(&spec.readable)?;
        let (mut rules, mut rules_text) = (Rules::default(), None);
        if let Some(path) = existing(spec.rules.as_slice())?.pop() {
            let text = rules_text.insert(files::read_text(&path)?);
            rules =
                text.parse().map_err(|error| Error::invalid(&path, Error::with_causes(&error)))?;
        }
        let prices = bill::Prices::new(spec.prices.clone());
        Ok(Self {
            file,
            folder,
            spec,
            harbor,
            prices,
            tasks,
            protected,
            writable,
            readable,
            rules,
            rules_text,
        })
    }

    /// The host that it runs.
    pub fn host(&self) -> Host {
        self.profile().host
    }

    pub(crate) fn profile(&self) -> &'static Profile {
        self.spec.host.get_ref().profile
    }

    /// What no tree or image may hold: the tasks' folders, and the file itself.
    pub(crate) fn answers(&self) -> Vec<&PathBuf> {
        self.tasks.iter().map(|task| &task.folder).chain([&self.file]).collect()
    }

    pub(crate) fn harbor(&self) -> &HarborSpec {
        &self.harbor
    }

    /// The files and folders that its tasks are made of, wherever they lie.
    pub fn task_sources(&self) -> impl Iterator<Item = &Path> {
        self.tasks.iter().flat_map(Task::sources)
    }

    /// The folder of its file.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The names of its arms.
    pub fn arms(&self) -> impl Iterator<Item = &str> {
        self.spec.arms.iter().map(|arm| &*arm.get_ref().name)
    }

    /// Each task's id and set, in running order.
    pub fn tasks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tasks.iter().map(|task| (&*task.id, &*task.set))
    }

    /// The models to run, each once.
    pub(crate) fn models(&self, settings: &RunSettings) -> Vec<String> {
        let given = if settings.models.is_empty() { &self.spec.models } else { &settings.models };
        let mut models = Vec::new();
        for model in given.iter().map(|model| model.trim().to_owned()) {
            if !model.is_empty() && !models.contains(&model) {
                models.push(model);
            }
        }
        if models.is_empty() {
            // Where every arm has its own, the runs are filed under the first arm's.
            let own: Option<Vec<_>> =
                self.spec.arms.iter().map(|it| it.get_ref().model.clone()).collect();
            let first = own.and_then(|own| own.into_iter().next());
            models.push(first.unwrap_or(crate::runner::prepared::SCRIPTED_MODEL.into()));
        }
        models
    }

    pub(crate) fn arm(&self, name: &str) -> Option<&ArmSpec> {
        self.spec.arms.iter().map(Spanned::get_ref).find(|arm| arm.name == name)
    }

    /// The arms called `names`, in the file's order; all of them if there are no names.
    pub(crate) fn arms_named(&self, names: &[String]) -> Result<Vec<&ArmSpec>> {
        let arms = self.spec.arms.iter().map(Spanned::get_ref).collect();
        select("arm", names, arms, |arm| vec![&arm.name])
    }

    /// The tasks that `settings` asks for, and does not skip.
    pub(crate) fn chosen_tasks(&self, settings: &RunSettings) -> Result<Vec<&Task>> {
        let mut tasks = self.tasks_named(&settings.tasks)?;
        if !settings.skip.is_empty() {
            let skipped = self.tasks_named(&settings.skip)?;
            tasks.retain(|task| skipped.iter().all(|other| other.id != task.id));
        }
        if tasks.is_empty() {
            return Err(Error::invalid(&self.file, "all of its chosen tasks are skipped"));
        }
        match tasks.iter().find(|task| task.is_harbors() && settings.engine != Engine::Harbor) {
            Some(task) => Err(Error::NeedsHarbor(task.folder.clone())),
            None => Ok(tasks),
        }
    }

    /// The tasks whose id or set is in `names`; all of them if there are no names.
    fn tasks_named(&self, names: &[String]) -> Result<Vec<&Task>> {
        select("task or set", names, self.tasks.iter().collect(), |task| vec![&task.id, &task.set])
    }

    /// The pairs to rule on among `arms`. If the file has none, each arm against the first.
    pub(crate) fn comparisons(&self, arms: &[&str]) -> Vec<CompareSpec> {
        let listed = self.spec.compare.iter().map(|pair| pair.get_ref().clone());
        let listed: Vec<_> =
            listed.filter(|pair| arms.contains(&&*pair.a) && arms.contains(&&*pair.b)).collect();
        match arms {
            [first, rest @ ..] if listed.is_empty() => rest
                .iter()
                .map(|&arm| CompareSpec { a: arm.into(), b: (*first).into(), same_request: false })
                .collect(),
            _ => listed,
        }
    }
}

fn select<'a, T>(
    what: &'static str,
    names: &[String],
    mut all: Vec<&'a T>,
    answers_to: impl Fn(&'a T) -> Vec<&'a String>,
) -> Result<Vec<&'a T>> {
    let known: std::collections::BTreeSet<_> =
        all.iter().flat_map(|&item| answers_to(item)).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        let suggestion = words::suggestion(name, known.iter().map(|name| name.as_str()));
        return Err(Error::Unknown { what, name: name.clone(), suggestion });
    }
    all.retain(|&item| {
        names.is_empty() || answers_to(item).iter().any(|name| names.contains(name))
    });
    Ok(all)
}

/// Gives the offset and the text of the first inconsistency.
fn validate(spec: &Spec) -> std::result::Result<(), (Option<usize>, String)> {
    fn at<T>(
        item: &Spanned<T>,
        problem: String,
    ) -> std::result::Result<(), (Option<usize>, String)> {
        Err((Some(item.span().start), problem))
    }

    let host = spec.host.get_ref();
    if host.command.is_some() && host.version.is_some() {
        return at(&spec.host, "give the host a `command` or a `version`, not both".into());
    }
    if spec.arms.is_empty() || spec.tasks.is_empty() {
        return Err((None, "an experiment needs at least one arm and one folder of tasks".into()));
    }
    let mut names = Vec::new();
    for arm in &spec.arms {
        let ArmSpec { name, .. } = arm.get_ref();
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c)) {
            return at(arm, format!("`{name}` is no arm name: use letters, digits and - _ . +"));
        }
        if names.contains(&name.as_str()) {
            return at(arm, format!("two arms are called `{name}`"));
        }
        names.push(name);
    }
    for pair in &spec.compare {
        let CompareSpec { a, b, .. } = pair.get_ref();
        if let Some(name) = [a, b].into_iter().find(|name| !names.contains(&name.as_str())) {
            let suggestion = words::suggestion(name, names.iter().copied());
            return at(pair, format!("there is no arm `{name}`{suggestion}"));
        }
        if a == b {
            return at(pair, format!("`{a}` is compared with itself"));
        }
    }
    Ok(())
}
