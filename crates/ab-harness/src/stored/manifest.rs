//! `run.json`: what experiment a folder holds, and how it was run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use session_model::Host;

use crate::{Price, Usd};

/// The contents of `run.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of the stored format.
    pub format: u32,
    /// The release that last wrote the folder.
    pub written_by: String,
    /// When the experiment first started.
    pub started: jiff::Timestamp,
    /// What must stay the same for results to be pooled.
    #[serde(flatten)]
    pub design: Design,
    /// The date of the list prices in the release that last wrote the folder, if it had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_table: Option<String>,
    /// The pairs of arms to rule on.
    pub compare: Vec<Comparison>,
    /// What may differ between shards and resumes.
    pub options: Options,
    /// The state of the checkouts that the arms load from.
    pub sources: Vec<Checkout>,
    /// The runs planned for this folder.
    pub planned: u64,
    /// All spending when this file was written. After a crash, the records know better.
    pub spent: Usd,
    /// Why the last session ended early, if it did.
    pub stopped: Option<String>,
    /// Whether repeats were added to a finished experiment, which makes a verdict a second look.
    pub topped_up: bool,
}

/// Everything that shapes a run's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// Whether the model was a script.
    pub rehearsal: bool,
    /// The agent program.
    pub host: HostInfo,
    /// The models, in the order given.
    pub models: Vec<String>,
    /// The arms, in the order of the experiment file.
    pub arms: Vec<ArmInfo>,
    /// The tasks, in running order.
    pub tasks: Vec<TaskInfo>,
    /// The experiment's own prices by model.
    pub prices: BTreeMap<String, Price>,
    /// Other settings by name, such as `thinking` and `timeout`.
    pub settings: BTreeMap<String, String>,
}

/// The host that ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostInfo {
    /// Which program.
    pub name: Host,
    /// The version it reported.
    pub version: String,
}

/// An arm, as it was run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArmInfo {
    /// Its name.
    pub name: String,
    /// A hash of its settings and of the files it loads.
    pub digest: String,
    /// The tools that it declared when captured.
    pub tools: Vec<String>,
    /// A hash of each tool's declaration, where that was recorded.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tool_digests: BTreeMap<String, String>,
    /// The programs that it put on `PATH`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// The model that it ran in place of the experiment's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// What it is, in a phrase, where that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
}

/// A task, as it was run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskInfo {
    /// Its id.
    pub id: String,
    /// Its set.
    pub set: String,
    /// A hash of its instruction, starting tree and checker.
    pub digest: String,
}

/// Two arms to rule on. Gaps are `a` minus `b`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// The first arm.
    pub a: String,
    /// The second arm.
    pub b: String,
}

/// How the last session was asked to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// Repeats of each task, model and arm.
    pub repeat: u32,
    /// Runs in flight at once.
    pub concurrency: u32,
    /// The cap on all shards together.
    pub max_cost: Option<Usd>,
    /// This folder's part of the experiment.
    pub shard: Option<Shard>,
    /// Whether runs were confined.
    pub confined: bool,
}

/// A checkout that an arm loads files from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkout {
    /// Its root.
    pub path: String,
    /// Its `HEAD`; unknown outside git and before a first commit.
    pub commit: Option<String>,
    /// Whether it had uncommitted changes; unknown outside git.
    pub dirty: Option<bool>,
}

/// Part `index` of `count`, written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part, from 1.
    pub index: NonZeroU32,
    /// How many parts.
    pub count: NonZeroU32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(k, n)| Some(Self { index: k.parse().ok()?, count: n.parse().ok()? }))
            .filter(|shard| shard.index <= shard.count)
            .ok_or("expected K/N with K from 1 to N, such as 1/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Design {
    /// How `other` differs, a phrase each. Empty if both are the same experiment.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.facts(), other.facts());
        let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let describe = |name: &String| match (ours.get(name), theirs.get(name)) {
            (None, _) => Some(format!("{name} was added")),
            (_, None) => Some(format!("{name} was removed")),
            (Some(Fact::Shown(old)), Some(Fact::Shown(new))) if old != new => {
                Some(format!("{name} changed from {old} to {new}"))
            }
            (old, new) => (old != new).then(|| format!("{name} changed")),
        };
        names.into_iter().filter_map(describe).collect()
    }

    fn facts(&self) -> BTreeMap<String, Fact> {
        let kind = if self.rehearsal { "a rehearsal" } else { "a real run" };
        let host = format!("{} {}", self.host.name, self.host.version);
        let mut facts = BTreeMap::from([
            ("the kind of run".to_owned(), Fact::Shown(kind.to_owned())),
            ("the host".to_owned(), Fact::Shown(host)),
        ]);
        let mut add = |what: &str, name: &str, fact| facts.insert(format!("{what} `{name}`"), fact);
        for model in &self.models {
            add("model", model, Fact::Opaque(String::new()));
        }
        for arm in &self.arms {
            add("arm", &arm.name, Fact::Opaque(arm.digest.clone()));
        }
        for task in &self.tasks {
            add("task", &task.id, Fact::Opaque(format!("{} {}", task.set, task.digest)));
        }
        for (model, price) in &self.prices {
            add("the price of", model, Fact::Price(*price));
        }
        for (name, value) in &self.settings {
            add("setting", name, Fact::Shown(value.clone()));
        }
        facts
    }
}

#[derive(PartialEq)]
enum Fact {
    Shown(String),
    Opaque(String),
    Price(Price),
}
