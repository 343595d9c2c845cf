//! Says what to change in a coding agent's set-up, ranked by the money at stake.
//!
//! [`of`] is the short way: paths in, [`Advice`] out. Each [`Finding`] gives what was spent on one
//! [`Waste`], a remedy in its host's own settings, and the [`Arm`] of an experiment that tests it.
//! Findings may overlap, so they are never summed.
//!
//! ```no_run
//! for finding in advice::of(["logs"])?.leading() {
//!     println!("{:?}: {} {}", finding.usd, finding.summary, finding.remedy);
//! }
//! # Ok::<(), advice::Error>(())
//! ```
//!
//! The long way gives [`Advice::new`] the scores, the billing and the ledger of one history.

mod arm;
mod finding;
mod hosts;
mod spending;
mod sums;
mod wastes;
mod words;

use std::cmp::Reverse;
use std::path::Path;

pub use arm::Arm;
pub use bill::{Bill, Usd};
use bill::{BillFold, Billing, Prices};
use confusion::{Rules, Scorer, ToolUse};
use declaration_cost::{Ledger, LedgerFold};
pub use finding::{Contributor, Finding, Waste};
use serde::{Deserialize, Serialize};
pub use session_model::{Error, Host, Tokens};
use session_model::{Filter, Logs};

use crate::finding::Whole;
use crate::spending::Spending;

/// How many findings lead a report, and the least share of the bill that one of them has.
const LEADING: usize = 6;
const LEAST_SHARE: f64 = 0.01;

/// What some sessions spent on things that can be changed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// Every finding, the dearest first. Those with no price come last, by their tokens.
    pub findings: Vec<Finding>,
    /// How each host was last run.
    pub setups: Vec<Setup>,
    /// The bill that the shares are of.
    pub bill: Bill,
}

/// How a host was last run, as far as its logs tell. An experiment's control starts from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setup {
    /// The host.
    pub host: Host,
    /// The model of its latest answer, subagents aside.
    pub model: Option<String>,
}

impl Advice {
    /// Draws the findings, and the bill, from three measures of one history.
    pub fn new(calls: &ToolUse<'_>, billing: &Billing<'_>, ledger: &Ledger) -> Self {
        let clusters = wastes::recurring(calls.clusters());
        let (bill, hosts) = Spending::by_host(calls, billing, &clusters);
        let whole = Whole::new(&bill, hosts.len());
        let (mut findings, mut setups) = (Vec::new(), Vec::new());
        for (&host, spending) in &hosts {
            let drafts = wastes::find(host, spending, &clusters, ledger);
            findings.extend(drafts.filter_map(|draft| draft.finish(host, spending, whole)));
            setups.push(Setup { host, model: spending.latest.1.map(Into::into) });
        }
        findings.sort_by_key(|finding| Reverse((finding.usd, finding.tokens)));
        Self { findings, setups, bill }
    }

    /// The findings that a report opens with: at most six, each with 1% of the bill or more.
    pub fn leading(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.share >= LEAST_SHARE).take(LEADING)
    }
}

/// The advice for every log under `paths`, by the default rules and at the built-in prices.
pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Advice, Error> {
    let (rules, prices, filter) = (Rules::default(), Prices::default(), Filter::default());
    let folds = || (Scorer::new(&rules), (BillFold::default(), LedgerFold::default()));
    let (corpus, records) = Logs::find(paths)?.read(folds)?;
    let (scores, (sizes, stays)): (_, (_, Vec<_>)) = records.into_iter().unzip();
    let billing = Billing::new(&corpus, sizes, &prices, &filter);
    let calls = ToolUse::new(&corpus, scores, &rules, &filter);
    Ok(Advice::new(&calls, &billing, &Ledger::new(&billing, &stays, None)))
}
