//! Writing an experiment that tests the remedies of a `tool-cost` report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use advice::{Arm, Setup};
use agent_host::process::Cancel;
use agent_host::{Agent, Profile};
use serde::{Deserialize, Serialize};
use session_model::Host;

use super::Experiment;
use super::init::{self, Template, list};
use super::toml_file::resolve;
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::{Problem, RunSettings, check, files};

/// The arm that changes nothing.
const CONTROL: &str = "present";

/// What an experiment needs of the JSON that `tool-cost` writes.
#[derive(Clone, Debug, Deserialize)]
pub struct AdviceReport {
    #[serde(skip)]
    path: PathBuf,
    advice: Vec<Advised>,
    #[serde(default)]
    setups: Vec<Setup>,
    #[serde(default)]
    sessions: Sessions,
    #[serde(default)]
    ledger: Vec<Tool>,
}

#[derive(Clone, Debug, Deserialize)]
struct Advised {
    host: Host,
    summary: String,
    arm: Option<Arm>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Sessions {
    tools: Vec<Tool>,
}

#[derive(Clone, Debug, Deserialize)]
struct Tool {
    host: Host,
    name: String,
}

/// An experiment on a report's remedies.
#[derive(Debug)]
#[non_exhaustive]
pub struct AdvisedExperiment {
    /// The experiment, as it was written.
    pub experiment: Experiment,
    /// The arms that it lacks, since its control does not have the tools that they take away.
    pub left_out: Vec<LeftOut>,
}

/// An arm that would have changed nothing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name.
    pub arm: String,
    /// The tools that the logs had, and that the control does not.
    pub tools: Vec<String>,
}

impl AdviceReport {
    /// Reads the report of `tool-cost --json`.
    pub fn read(path: &Path) -> Result<Self> {
        let report: Self = serde_json::from_str(&files::read_text(path)?).map_err(|error| {
            let problem = format!("this is not a plain report of `tool-cost --json`: {error}");
            Error::Invalid { path: path.into(), line: Some(error.line()), problem }
        })?;
        Ok(Self { path: path.into(), ..report })
    }

    /// The hosts with a finding that an experiment can test, that of the dearest first.
    pub fn testable_hosts(&self) -> Vec<Host> {
        let mut seen = BTreeSet::new();
        let testable = self.advice.iter().filter(|finding| finding.arm.is_some());
        testable.map(|finding| finding.host).filter(|&host| seen.insert(host)).collect()
    }

    /// Like [`init`](super::init), with one arm for each finding on the template's host. The
    /// control has the template's extensions and servers, those of any `mcp_config`, and the model
    /// and the optional tools that the logs show.
    pub fn init(
        &self,
        folder: &Path,
        template: &Template,
        mcp_config: Option<&Path>,
        interrupt: &Cancel,
    ) -> Result<AdvisedExperiment> {
        let host = template.host;
        let findings = self.advice.iter().filter(|finding| finding.host == host);
        let mut arms: Vec<_> = findings
            .filter_map(|finding| Some((finding.arm.clone()?, &*finding.summary)))
            .collect();
        let mut left_out = Vec::new();
        // Without the host, `check` says later what this would.
        if arms.iter().any(|(arm, _)| !arm.exclude_tools.is_empty()) && Agent::find(host).is_ok() {
            let present = self.tools_of_control(template, mcp_config, interrupt)?;
            arms.retain_mut(|(arm, _)| {
                let tools = arm.exclude_tools.clone();
                arm.exclude_tools.retain(|tool| present.contains(tool));
                let is_void = arm.exclude_tools.is_empty() && !tools.is_empty();
                left_out.extend(is_void.then(|| LeftOut { arm: arm.name.clone(), tools }));
                !is_void
            });
        }
        if arms.is_empty() {
            return Err(Error::invalid(&self.path, nothing_to_test(host, &left_out)));
        }
        let control = self.control(folder, template, mcp_config)?;
        let experiment = init::write(folder, host, self.model(host), &entries(&control, arms))?;
        Ok(AdvisedExperiment { experiment, left_out })
    }

    /// The host's latest model, unless it needs a provider's name too. No log gives that.
    fn model(&self, host: Host) -> Option<&str> {
        let takes_bare_name = !Profile::of(host).ok()?.example_model.contains('/');
        self.setups.iter().find(|setup| setup.host == host && takes_bare_name)?.model.as_deref()
    }

    /// The lines that every arm has.
    fn control(
        &self,
        folder: &Path,
        template: &Template,
        mcp_config: Option<&Path>,
    ) -> Result<String> {
        let tools = &Profile::of(template.host)?.tools;
        let mut lines = init::what_to_load(folder, template, tools)?;
        if let Some(file) = mcp_config {
            let file = file.canonicalize().trying_to("find", file)?;
            let here = Path::new(".").canonicalize().trying_to("find", Path::new("."))?;
            let relative = pathdiff::diff_paths(&file, resolve(&here, folder)).unwrap_or(file);
            lines += &format!("mcp_config = {}\n", toml::Value::from(&*relative.to_string_lossy()));
        }
        let logged = || self.sessions.tools.iter().chain(&self.ledger);
        let was_on =
            |name: &&&str| logged().any(|it| it.host == template.host && it.name == **name);
        let optional: Vec<_> = tools.search.iter().filter(was_on).collect();
        if !optional.is_empty() {
            lines += &format!("add_tools = {}\n", list(&optional));
        }
        Ok(lines)
    }

    /// The tools that the real host gives the control. Logs may be of another version or mode.
    fn tools_of_control(
        &self,
        template: &Template,
        mcp_config: Option<&Path>,
        interrupt: &Cancel,
    ) -> Result<Vec<String>> {
        let scratch = tempfile::tempdir().trying_to("create", &std::env::temp_dir())?;
        let arm = init::arm_entry(CONTROL, &self.control(scratch.path(), template, mcp_config)?);
        let trial = init::write(scratch.path(), template.host, self.model(template.host), &arm)?;
        let tasks = trial.tasks().take(1).map(|(task, _)| task.into()).collect();
        let settings = RunSettings { tasks, rehearse: true, ..RunSettings::default() };
        let found = check(&trial, &settings, interrupt)?;
        match found.problems.iter().find(|it| matches!(it, Problem::BrokenArm { .. })) {
            Some(problem) => Err(Error::invalid(&self.path, problem.to_string())),
            None => Ok(found.tools_of(CONTROL)),
        }
    }
}

fn nothing_to_test(host: Host, left_out: &[LeftOut]) -> String {
    match left_out.first() {
        None => format!("it has no finding on {host} that an experiment can test"),
        Some(LeftOut { tools, .. }) => format!(
            "its findings take away tools that {host} does not have by itself: {}. \
             Give their server with --mcp or --mcp-config, or their extension with -e",
            phrase::first_few(tools)
        ),
    }
}

/// The control, each arm under its finding's summary, and their comparisons.
fn entries(control: &str, arms: Vec<(Arm, &str)>) -> String {
    let mut text = format!(
        "# The first one here is the control. Put your other settings under [provider].\n{}",
        init::arm_entry(CONTROL, control)
    );
    let (mut comparisons, mut names) = (String::new(), BTreeSet::from([CONTROL.to_owned()]));
    let mut made: Vec<Arm> = Vec::new();
    for (arm, summary) in arms {
        // Two findings may have one remedy.
        if made.iter().any(|other| changes(other) == changes(&arm)) {
            continue;
        }
        let numbered = (2..).map(|number| format!("{}-{number}", arm.name));
        let name =
            [arm.name.clone()].into_iter().chain(numbered).find(|it| names.insert(it.clone()));
        let name = name.unwrap_or_default();
        let summary = summary.replace(char::is_control, " ");
        text += &format!("\n# {summary}\n{}{}", init::arm_entry(&name, control), changes(&arm));
        comparisons += &init::comparison(&name, CONTROL);
        if !arm.changes_first_request() {
            comparisons += "same_request = true\n";
        }
        made.push(arm);
    }
    text + init::COMPARISONS + &comparisons
}

/// An arm's own lines.
fn changes(arm: &Arm) -> String {
    let keys = toml::Table::try_from(arm).unwrap_or_default().into_iter();
    keys.filter(|(key, _)| key != "name").map(|(key, value)| format!("{key} = {value}\n")).collect()
}
