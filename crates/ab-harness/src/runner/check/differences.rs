//! How compared arms really differ, and whether each got what its entry asks for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{ArmCapture, Problem};
use crate::runner::experiment::arm::SKILL_FILE;
use crate::runner::experiment::spec::{ArmSpec, CompareSpec};
use crate::runner::files;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::words::suggestion;

/// How two compared arms differ, for one model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The model; none for the host's default.
    pub model: Option<String>,
    /// What the first arm has and the second has not.
    pub a: Distinction,
    /// The reverse.
    pub b: Distinction,
    /// The tools that both have, and declare differently.
    pub changed_tools: Vec<String>,
}

/// What one arm has and another has not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Distinction {
    /// The arm.
    pub arm: String,
    /// Lines of its first request's prompt, and its choice of model and thinking.
    pub lines: Vec<String>,
    /// Tools.
    pub tools: Vec<String>,
    /// Programs at the front of `PATH`, each with the file that it stands for.
    pub programs: BTreeMap<String, PathBuf>,
    /// Files laid over the workspace.
    pub files: Vec<PathBuf>,
}

impl Distinction {
    fn of(prepared: &Prepared<'_>, own: &ArmCapture, other: &ArmCapture) -> Option<Self> {
        let [ours, theirs] = [&prepared.arm(&own.arm)?.extras, &prepared.arm(&other.arm)?.extras];
        let mut programs = ours.programs.clone();
        programs.retain(|name, file| theirs.programs.get(name) != Some(file));
        let laid = ours.files.iter().filter(|_| ours.files != theirs.files);
        let tools = own.tool_digests.keys().filter(|it| !other.tool_digests.contains_key(*it));
        Some(Self {
            arm: own.arm.clone(),
            lines: own.sent.lines_beyond(&other.sent).map(|it| prepared.keys.redact(it)).collect(),
            tools: tools.cloned().collect(),
            programs,
            files: laid.flat_map(|it| files::list(it, |_| true).unwrap_or_default()).collect(),
        })
    }

    /// Files count only by what the host makes of them.
    fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.programs.is_empty()
    }
}

/// The difference within `pair` for each model, and whether it is none at all.
pub(super) fn within<'a>(
    prepared: &'a Prepared<'_>,
    pair: &'a CompareSpec,
    captures: &'a [ArmCapture],
) -> impl Iterator<Item = (Difference, bool)> {
    captures.iter().filter(|it| it.arm == pair.a).filter_map(move |a| {
        let b = captures.iter().find(|it| it.arm == pair.b && it.model == a.model)?;
        let changed = a.tool_digests.iter().filter(|&(tool, digest)| {
            b.tool_digests.get(tool).is_some_and(|other| other != digest)
        });
        let difference = Difference {
            model: a.model.clone(),
            a: Distinction::of(prepared, a, b)?,
            b: Distinction::of(prepared, b, a)?,
            changed_tools: changed.map(|(tool, _)| tool.clone()).collect(),
        };
        let is_none = a.declarations.fingerprint == b.declarations.fingerprint
            && difference.a.is_empty()
            && difference.b.is_empty()
            && difference.changed_tools.is_empty();
        Some((difference, is_none))
    })
}

/// What `spec` asks for and the host has passed over in silence.
pub(super) fn dropped(spec: &ArmSpec, arm: &PreparedArm, capture: &ArmCapture) -> Vec<Problem> {
    let sent = &capture.sent;
    let dropped = |what: String| Problem::Dropped { arm: spec.name.clone(), what };
    let mut problems = Vec::new();
    let first_line = spec.instructions.as_ref().and_then(|text| text.trim().lines().next());
    if first_line.is_some_and(|line| !sent.says(line.trim())) {
        problems.push(dropped("its `instructions`".into()));
    }
    for skill in &arm.setup.skills {
        let folder = skill.file_name().unwrap_or_default().to_string_lossy();
        let names = [Some(folder.to_string()), stated_name(skill)];
        let is_listed = |name: &String| {
            [format!("- {name}:"), format!("<name>{name}<")].iter().any(|it| sent.says(it))
        };
        if !names.iter().flatten().any(is_listed) {
            let hint = format!("whose {SKILL_FILE} needs a `name` and a `description`");
            problems.push(dropped(format!("the skill `{folder}`, {hint}")));
        }
    }
    for (tool, text) in spec.describe.iter().filter(|(_, text)| !sent.describes(text)) {
        let known = || capture.tool_digests.keys().map(String::as_str);
        if !known().any(|name| is_same_tool(name, tool)) {
            let (arm, suggestion) = (spec.name.clone(), suggestion(tool, known()));
            problems.push(Problem::UnknownTool { arm, tool: tool.clone(), suggestion });
        } else if arm.setup.descriptions.get(tool) == Some(text) {
            // A server's own list has the text even where the host defers the tool.
            problems.push(dropped(format!("its description of `{tool}`, which is not declared")));
        }
    }
    problems
}

/// Hosts differ in whether they keep a hyphen.
pub(super) fn is_same_tool(a: &str, b: &str) -> bool {
    a.replace('-', "_") == b.replace('-', "_")
}

fn stated_name(skill: &Path) -> Option<String> {
    let text = files::read_text(&skill.join(SKILL_FILE)).ok()?;
    let name = text.lines().find_map(|line| line.strip_prefix("name:"))?;
    Some(name.trim().trim_matches(['"', '\'']).into())
}
