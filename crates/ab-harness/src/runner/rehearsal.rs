//! A scripted model that plays a task's solution through the host's own tools.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use agent_host::{Action, Agent, Setup};
use session_model::{Tokens, Usage};
use stub_provider::{Reply, Request, Script, StubProvider, ToolCall};

use super::error::{Attempting, Result};
use super::files;
use crate::runner::words::quoted;

/// A larger file would be cut short by a host's read tool.
const LARGEST_EDITED: usize = 64 << 10;

/// The steps that turn a task's starting tree into its solution.
#[derive(Clone, Debug, Default)]
pub(super) struct SolutionSteps {
    /// Each step, and what to do instead if the arm lacks the tool for it.
    steps: Vec<(Action, Option<Action>)>,
    /// Commands that make the edits again, in case an extension's tools refused them.
    repairs: Vec<String>,
}

impl SolutionSteps {
    /// Works out how `solved` differs from `untouched`, keeping the changed files in `store`.
    pub(super) fn between(untouched: &Path, solved: &Path, store: &Path) -> Result<Self> {
        let (before, after) = (files::all_contents(untouched)?, files::all_contents(solved)?);
        let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let mut play =
            Self { steps: vec![(Action::List, Some(shell("ls".into())))], repairs: Vec::new() };
        for name in names.into_iter().filter(|&name| before.get(name) != after.get(name)) {
            let Some(content) = after.get(name) else {
                play.steps.push((shell(format!("rm {}", quoted(name))), None));
                continue;
            };
            let kept = store.join(name);
            fs::create_dir_all(kept.parent().unwrap_or(store)).trying_to("create", store)?;
            fs::copy(solved.join(name), &kept).trying_to("write", &kept)?;
            let (from, to) = (quoted(&kept), quoted(name));
            let copy = format!("mkdir -p \"$(dirname {to})\" && cp -p {from} {to}");

            let text =
                |root: &Path| fs::read_to_string(root.join(name)).ok().filter(|t| is_plain(t));
            let same_mode =
                before.get(name).is_some_and(|old| old.executable == content.executable);
            match text(untouched).zip(text(solved)).filter(|_| same_mode) {
                Some((old, new)) => play.edit(name, changed_lines(&old, &new), copy),
                None => play.steps.push((shell(copy), None)),
            }
        }
        Ok(play)
    }

    /// The one step of running `command`.
    pub(super) fn by_command(command: String) -> Self {
        Self { steps: vec![(shell(command), None)], repairs: Vec::new() }
    }

    /// Starts a model that plays the steps to `agent` in `workspace`, and keeps `setup` offline.
    pub(super) fn serve(
        &self,
        agent: &Agent,
        setup: &mut Setup,
        workspace: &Path,
    ) -> Result<StubProvider> {
        let broken = agent.missing_programs(setup).into_iter().map(|(tool, _)| tool.into());
        let script = self.script(agent, workspace, broken.collect(), !setup.extensions.is_empty());
        let stub = StubProvider::start(script).trying_to("listen on", "127.0.0.1".as_ref())?;
        setup.stay_offline(&stub.url());
        Ok(stub)
    }

    fn edit(&mut self, file: &Path, (old, new): (String, String), copy: String) {
        let path = file.to_string_lossy().into_owned();
        if self.repairs.is_empty() {
            let text = old.lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or_default();
            let grep = shell(format!("grep -rnF -e {} -- *", quoted(text)));
            self.steps.push((Action::Search { text: text.into() }, Some(grep)));
        }
        self.steps.push((Action::Read { path: path.clone() }, None));
        self.steps.push((Action::Edit { path, old, new }, Some(shell(copy.clone()))));
        self.repairs.push(copy);
    }

    /// The script for one run. `broken` names declared tools that cannot work here, and
    /// `has_extensions` says that familiar names may stand for other tools.
    fn script(
        &self,
        agent: &Agent,
        workspace: &Path,
        broken: Vec<String>,
        has_extensions: bool,
    ) -> Script {
        let (mut steps, agent, workspace) =
            (self.steps.clone(), agent.clone(), PathBuf::from(workspace));
        if has_extensions && !self.repairs.is_empty() {
            steps.push((shell(self.repairs.join(" && ")), None));
        }
        Script::from_fn(move |request| {
            let is_usable = |call: &ToolCall| {
                request.declares(call.name()) && !broken.iter().any(|name| name == call.name())
            };
            let usable = |action: &Action| {
                Some(agent.tool_call(action, request, &workspace)).filter(is_usable)
            };
            let mut calls = steps
                .iter()
                .filter_map(|(step, instead)| usable(step).or_else(|| usable(instead.as_ref()?)));
            let reply = Reply::new().usage(usage_of(request));
            match calls.nth(request.turn()) {
                Some(call) => reply.call(call),
                None => reply.text("Done."),
            }
        })
    }
}

/// Input grows with the request, so that a rehearsal shows what an arm's declarations weigh.
fn usage_of(request: &Request) -> Usage {
    let characters = request.body.to_string().chars().count() as u64;
    Usage { input: Tokens(characters / 4), output: Tokens(50), ..Usage::default() }
}

/// Whether every host's edit tool leaves the rest of such a file as it is.
fn is_plain(text: &str) -> bool {
    text.len() <= LARGEST_EDITED && text.ends_with('\n') && !text.contains(['\r', '\0', '\u{feff}'])
}

/// The lines that differ, with enough around them to occur only once in `old`.
fn changed_lines(old: &str, new: &str) -> (String, String) {
    let [before, after] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let rest = before[head..].iter().rev().zip(after[head..].iter().rev());
    let mut tail = rest.take_while(|(a, b)| a == b).count();
    loop {
        let [from, to] = [&before, &after].map(|lines| lines[head..lines.len() - tail].concat());
        let is_unique = old.find(from.trim()) == old.rfind(from.trim());
        if (is_unique && !to.is_empty()) || head + tail == 0 {
            return (from, to);
        }
        (head, tail) = (head.saturating_sub(1), tail.saturating_sub(1));
    }
}

fn shell(command: String) -> Action {
    Action::Shell { command }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_edit_turns_old_into_new(old in "([ab]{0,2}\n){1,8}", new in "([ab]{0,2}\n){1,8}") {
            let (from, to) = super::changed_lines(&old, &new);
            prop_assert_eq!(old.matches(&from).count(), 1);
            prop_assert_eq!(old.replace(&from, &to), new);
        }
    }
}
