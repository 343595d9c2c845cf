//! What a check found.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use declaration_cost::{Measurement, State};
use serde::Serialize;

use super::Difference;
use super::request::Sent;
use crate::runner::Forecast;
use crate::stored::HostInfo;

/// The result of checking an experiment.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The host that was captured.
    pub host: HostInfo,
    /// Which Harbor will make the runs, and on which back end; none for this machine.
    pub engine: Option<String>,
    /// What will confine runs, if anything.
    pub confinement: Option<&'static str>,
    /// Each task's proof.
    pub tasks: Vec<TaskProof>,
    /// What each arm declares, for each model.
    pub arms: Vec<ArmCapture>,
    /// How the compared arms differ, for each model.
    pub differences: Vec<Difference>,
    /// What a paid run would cost; unknown without a model that has a price.
    pub forecast: Option<Forecast>,
    /// What makes the experiment not worth running.
    pub problems: Vec<Problem>,
    /// What its owner should know first.
    pub warnings: Vec<Warning>,
}

impl Check {
    /// A check that has found nothing yet.
    pub(crate) fn new(host: HostInfo, confinement: Option<&'static str>) -> Self {
        let (tasks, arms, differences, problems, warnings) = Default::default();
        Self {
            host,
            engine: None,
            confinement,
            tasks,
            arms,
            differences,
            forecast: None,
            problems,
            warnings,
        }
    }

    /// Whether the experiment can run.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }

    /// The tools that some model can reach in `arm`, the declared ones first.
    pub fn tools_of(&self, arm: &str) -> Vec<String> {
        let captures = self.arms.iter().filter(|capture| capture.arm == arm);
        let tools = captures.flat_map(|c| c.tools(State::Declared).chain(c.tools(State::Deferred)));
        let mut seen = std::collections::HashSet::new();
        tools.filter(|&tool| seen.insert(tool)).map(Into::into).collect()
    }
}

/// How a task's checker behaved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskProof {
    /// The task.
    pub task: String,
    /// Its set.
    pub set: String,
    /// Whether it refused the untouched tree; unknown if it could not be tried.
    pub fails_untouched: Option<bool>,
    /// Whether it accepted the solution; unknown without one.
    pub passes_solution: Option<bool>,
    /// Whether this is known from an earlier proof, and the checker did not run.
    pub remembered: bool,
}

/// What an arm really sends.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArmCapture {
    /// The arm.
    pub arm: String,
    /// The model; none for the host's default.
    pub model: Option<String>,
    /// Its tools, their cost, and the texts in them that name other tools.
    pub declarations: Measurement,
    /// A hash of the declaration of each tool that the model can reach.
    #[serde(skip)]
    pub(crate) tool_digests: BTreeMap<String, String>,
    #[serde(skip)]
    pub(super) sent: Sent,
    #[serde(skip)]
    pub(super) missing_programs: Vec<(&'static str, &'static str)>,
}

impl ArmCapture {
    /// The names of its tools in `state`.
    pub fn tools(&self, state: State) -> impl Iterator<Item = &str> {
        let tools = self.declarations.tools.iter().filter(move |tool| tool.state == state);
        // A server's instructions have a row, and are no tool.
        tools.filter(|tool| tool.instructions.0 == 0).map(|tool| &*tool.name)
    }
}

/// A reason not to run an experiment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in each variant's sentence")]
pub enum Problem {
    /// The checker of `task` accepts a tree that nobody has touched, with this `output`.
    PassesUntouched { task: String, output: String },
    /// The checker of `task` refuses its solution, with this `complaint` at the end of this `output`.
    FailsSolution { task: String, complaint: String, output: String },
    /// The setup, solution or checker of `task` does not run, with this `message`.
    BrokenTask { task: String, message: String },
    /// The host does not start with `arm`, with this `message`.
    BrokenArm { arm: String, message: String },
    /// `arm` names a `tool` that does not exist; `suggestion` ends the sentence.
    UnknownTool { arm: String, tool: String, suggestion: String },
    /// `arm` asks for `model`, although its runs would be recorded under `expected`.
    OtherModel { arm: String, model: String, expected: String },
    /// The host leaves `what` of `arm` out of its request.
    Dropped { arm: String, what: String },
    /// The compared arms `a` and `b` send the same prompt and tools.
    SameRequest { a: String, b: String },
    /// In a paid run, `tool` would fail on every call for want of `program`.
    MissingProgram { tool: String, program: String },
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PassesUntouched { task, output } => {
                write!(f, "Task {task}: its checker passes on the untouched tree.")?;
                output.lines().try_for_each(|line| write!(f, "\n{line}"))
            }
            Self::FailsSolution { task, complaint, output } => {
                write!(f, "Task {task}: its checker refuses the solution: {complaint}")?;
                let mut more = output.lines().filter(|_| output.trim() != complaint);
                more.try_for_each(|line| write!(f, "\n{line}"))
            }
            Self::BrokenTask { task, message } => write!(f, "Task {task}: {message}"),
            Self::BrokenArm { arm, message } => write!(f, "Arm {arm}: {message}"),
            Self::UnknownTool { arm, tool, suggestion } => {
                write!(f, "Arm {arm}: there is no tool `{tool}`{suggestion}")
            }
            Self::OtherModel { arm, model, expected } => write!(
                f,
                "Arm {arm}: it asks for the model `{model}`, and its runs would count as \
                 `{expected}`. Give the arm a `model`."
            ),
            Self::Dropped { arm, what } => {
                write!(f, "Arm {arm}: the host's request is without {what}.")
            }
            Self::SameRequest { a, b } => write!(
                f,
                "Arms {a} and {b} send the same prompt and tools. If they differ only in how the \
                 tools behave, add `same_request = true` to their [[compare]]."
            ),
            Self::MissingProgram { tool, program } => {
                write!(f, "The host's `{tool}` tool would fail on every call: install `{program}`.")
            }
        }
    }
}

/// Something to know before money is spent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in each variant's sentence")]
pub enum Warning {
    /// These `tasks` have no solution.
    Unproven { tasks: Vec<String> },
    /// The host's own `tool` needs `program`, which is not installed.
    MissingProgram { tool: String, program: String },
    /// The workspace in which `task` failed its proof was copied to `folder`.
    Kept { task: String, folder: PathBuf },
    /// There is only one arm.
    NothingToCompare,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unproven { tasks } => write!(
                f,
                "Without a solution, nothing shows that a checker can pass, and a rehearsal fails: {}.",
                phrase::first_few(tasks)
            ),
            Self::MissingProgram { tool, program } => {
                write!(
                    f,
                    "The host's own `{tool}` tool needs `{program}`: install it before a paid run."
                )
            }
            Self::Kept { task, folder } => {
                write!(f, "The workspace of {task} is kept in {}", folder.display())
            }
            Self::NothingToCompare => f.write_str("With one arm there is nothing to compare."),
        }
    }
}
