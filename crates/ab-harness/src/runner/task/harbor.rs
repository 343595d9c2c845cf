//! A task in Harbor's own form. Harbor reads it; only what the planner needs is read here.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use toml::{Table, Value};

use super::{CHECK_SCRIPT, EXPECTED, SETTINGS, TREE, Task};
use crate::runner::error::{Error, Result};
use crate::runner::experiment::spec::ProviderSpec;
use crate::runner::experiment::toml_file::TomlFile;
use crate::runner::prepared::present;

pub(super) const HARBOR_TESTS: &str = "tests/test.sh";
/// The keys of its `task.toml`. Ours has none of them.
const KEYS: [&str; 9] = [
    "schema_version",
    "version",
    "task",
    "metadata",
    "agent",
    "verifier",
    "environment",
    "solution",
    "steps",
];

#[derive(Clone, Debug)]
pub(super) struct HarborTask {
    /// How long its agent may take.
    pub(super) limit: Option<Duration>,
    /// The user's variables that Harbor would hand to it.
    wanted_variables: BTreeSet<String>,
}

impl HarborTask {
    /// Reads `folder` with its `settings`, if it is such a task.
    pub(super) fn read(folder: &Path, settings: &TomlFile) -> Result<Option<Self>> {
        let table: Table = settings.parse()?;
        let has_key = |keys: &[&str]| keys.iter().any(|key| table.contains_key(*key));
        let has_our_parts = has_key(&[TREE, "revision", "check"])
            || [TREE, CHECK_SCRIPT, EXPECTED].iter().any(|name| folder.join(name).exists());
        // One sign alone may be a slip in a task of ours.
        let signs = [has_key(&KEYS), folder.join(HARBOR_TESTS).is_file(), !has_our_parts];
        if signs.into_iter().filter(|&sign| sign).count() < 2 {
            return Ok(None);
        }
        if table.contains_key("steps") {
            return Err(Error::invalid(folder, "it has several steps, and a run has one prompt"));
        }
        let seconds = table.get("agent").and_then(|agent| agent.get("timeout_sec"));
        let seconds = seconds.and_then(|it| it.as_float().or(it.as_integer().map(|it| it as f64)));
        let mut wanted_variables = BTreeSet::new();
        for part in ["environment", "verifier", "solution"].iter().filter_map(|it| table.get(*it)) {
            add_variables(part, &mut wanted_variables);
        }
        let limit = seconds.filter(|it| (1.0..=1e6).contains(it)).map(Duration::from_secs_f64);
        Ok(Some(Self { limit, wanted_variables }))
    }
}

/// Adds each `NAME` that is written `${NAME}` or `${NAME:-DEFAULT}` in a table called `env`.
fn add_variables(part: &Value, names: &mut BTreeSet<String>) {
    let variables = part.get("env").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let templates = variables.filter_map(|value| value.as_str()?.strip_prefix("${"));
    names.extend(templates.filter_map(|rest| rest.split([':', '}']).next()).map(Into::into));
    part.get("environment").inspect(|inner| add_variables(inner, names));
}

impl Task {
    /// Fails if Harbor would hand it one of the user's variables that the experiment does not name.
    pub(crate) fn check_wanted_variables(&self, provider: &ProviderSpec) -> Result<()> {
        let wanted = self.harbor().into_iter().flat_map(|task| &task.wanted_variables);
        let unnamed =
            wanted.filter(|it| !provider.pass_env.contains(it) && !provider.keys.contains(it));
        present(&unnamed.collect::<Vec<_>>()).into_keys().next().map_or(Ok(()), |name| {
            let problem = format!(
                "it asks for your variable {name}: list that in `provider.keys` or \
                 `provider.pass_env`, or unset it"
            );
            Err(Error::invalid(&self.folder.join(SETTINGS), problem))
        })
    }
}
