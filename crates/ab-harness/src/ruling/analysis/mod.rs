//! From finished runs to a summary and verdicts. Nothing is run.
//!
//! [`Results::load`] reads results folders, Harbor jobs or CSV files, and [`analyse`] rules on them.
//!
//! ```
//! use ab_harness::analysis::{Metric, Results, Settings, analyse};
//! use ab_harness::stats::Verdict;
//!
//! let mut csv = String::from("set,task,model,arm,repeat,cost\n");
//! for task in 1..=8 {
//!     csv += &format!("locate,t{task},m,grep,1,0.0{task}5\nlocate,t{task},m,stock,1,0.1{task}\n");
//! }
//! let results = Results::read_csv("runs.csv", csv.as_bytes())?;
//! let analysis = analyse(&results, &Settings::default())?;
//!
//! let verdicts = &analysis.comparisons[0];
//! assert_eq!(verdicts.a, "grep");
//! assert_eq!(verdicts.metrics[&Metric::Cost].ruling.verdict, Verdict::AWins);
//! # Ok::<(), ab_harness::analysis::Error>(())
//! ```

mod account;
mod causes;
mod caveat;
mod compare;
mod details;
mod error;
mod folders;
mod jobs;
mod lost;
mod metric;
mod results;
mod summary;
mod table;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

pub use self::causes::{Causes, Line, NeverCalled};
pub use self::caveat::{Caveat, ThinSet, too_few_tasks};
pub use self::compare::{Judgement, Margins, Verdicts};
pub use self::details::{Details, InArm};
pub use self::error::Error;
pub use self::lost::ArmSpending;
pub use self::metric::{Figures, Metric};
pub use self::results::{Arm, Results, Run};
pub use self::summary::{ArmSummary, NotedRun, TaskSummary};
use crate::stored::{Comparison, HostInfo};
pub use confusion::trace::{EditSources, Message, ToolErrors};

/// What to rule on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The pairs of arms. If empty, the experiment's own; and for a CSV, every pair.
    pub compare: Vec<Comparison>,
    /// The smallest gaps worth knowing about.
    pub margins: Margins,
    /// The metrics to judge. If empty, [`Metric::JUDGED`].
    pub metrics: Vec<Metric>,
}

impl Settings {
    /// The metrics to judge, each once.
    fn judged(&self) -> Vec<Metric> {
        let chosen = if self.metrics.is_empty() { &Metric::JUDGED[..] } else { &self.metrics };
        Metric::ALL.into_iter().filter(|it| it.can_be_judged() && chosen.contains(it)).collect()
    }
}

/// Everything that an experiment's runs show.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// Whether the model was a script, so that no figure says anything about a real one.
    pub rehearsal: bool,
    /// The host that ran; unknown for a CSV or a Harbor job.
    pub host: Option<HostInfo>,
    /// The runs that count.
    pub runs: usize,
    /// All spending in dollars, on excluded tasks and on attempts without a result too.
    pub spent: Option<f64>,
    /// What each arm spent on results, and on attempts without one.
    pub spending: Vec<ArmSpending>,
    /// What a reader should know before trusting the rest.
    pub caveats: Vec<Caveat>,
    /// The arms, in the experiment's order.
    pub arms: Vec<Arm>,
    /// The verdicts, per pair of arms, task set and model.
    pub comparisons: Vec<Verdicts>,
    /// The summary, per task set, model and arm.
    pub cells: Vec<ArmSummary>,
    /// The same per task.
    pub tasks: Vec<TaskSummary>,
    /// The runs that did not pass.
    pub failures: Vec<NotedRun>,
    /// The runs whose calls named a protected path or a task's answer.
    pub flagged: Vec<NotedRun>,
    /// The runs whose trace is there but could not be scored.
    pub unscored: Vec<NotedRun>,
    /// What the traces show.
    #[serde(flatten)]
    pub details: Details,
}

/// The runs of one task set and model, by arm, each arm's in order of task and repeat.
struct Group<'a> {
    set: &'a str,
    model: &'a str,
    arms: BTreeMap<&'a str, Vec<&'a Run>>,
}

/// Summarizes `results` and rules on each pair of arms.
pub fn analyse(results: &Results, settings: &Settings) -> Result<Analysis, Error> {
    let pairs = results.pairs(&settings.compare)?;
    let (groups, accounts) = (groups(results), results.accounts());
    let families: Vec<_> =
        pairs.iter().flat_map(|pair| groups.iter().map(move |group| (pair, group))).collect();
    let comparisons = families
        .into_par_iter()
        .filter_map(|(pair, group)| Verdicts::of(group, pair, results, settings, &accounts))
        .collect();
    let runs = || groups.iter().flat_map(|group| group.arms.values().flatten().copied());
    Ok(Analysis {
        rehearsal: results.is_rehearsal(),
        host: results.host.clone(),
        runs: results.runs.len(),
        spent: results.spent,
        spending: ArmSpending::all(results),
        caveats: results.caveats.clone(),
        arms: results.arms.clone(),
        comparisons,
        cells: groups.iter().flat_map(|group| ArmSummary::all(group, &results.arms)).collect(),
        tasks: groups.iter().flat_map(|group| TaskSummary::all(group, &results.arms)).collect(),
        failures: runs().filter_map(NotedRun::failure).collect(),
        flagged: runs().filter_map(NotedRun::flagged).collect(),
        unscored: runs().filter_map(NotedRun::unscored).collect(),
        details: Details::of(results),
    })
}

/// The groups, the largest task set first. The order in which runs ended changes nothing.
fn groups(results: &Results) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::new();
    for run in results.runs() {
        let (set, model) = (run.key.set.as_str(), run.key.model.as_str());
        let group = groups.entry((set, model)).or_insert_with(|| Group {
            set,
            model,
            arms: BTreeMap::new(),
        });
        group.arms.entry(&run.key.arm).or_default().push(run);
    }
    let mut set_sizes: BTreeMap<&str, usize> = BTreeMap::new();
    results.runs().for_each(|run| *set_sizes.entry(&run.key.set).or_default() += 1);
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(set_sizes[group.set]));
    groups
}
