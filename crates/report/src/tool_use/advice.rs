//! What to change: the findings of the advice.

use ::advice::{Advice, Finding, Setup, Waste};
use ::bill::Bill;
use serde::Serialize;

use super::{bill, sections};
use crate::document::LEDGER;
use crate::{Cell, Document, Evidence, Recommendation};

/// The findings that a report gives.
#[derive(Debug, Serialize)]
pub(super) struct Advised {
    advice: Vec<Finding>,
    setups: Vec<Setup>,
    /// Every finding, while `advice` has only the leading ones.
    #[serde(skip)]
    all: Vec<Finding>,
}

impl Advised {
    pub(super) fn split(whole: Advice) -> (Option<Self>, Bill) {
        let advice = whole.leading().cloned().collect();
        (Some(Self { advice, setups: whole.setups, all: whole.findings }), whole.bill)
    }

    pub(super) fn show_all(&mut self) {
        self.advice.clone_from(&self.all);
    }

    pub(super) fn add_to(&self, document: &mut Document, bill: &Bill) {
        for finding in &self.advice {
            document.recommendation(recommendation(finding, bill, self.setups.len() > 1));
        }
        if self.advice.is_empty() {
            if bill.mean_context.is_some() {
                document.finding("No known kind of waste comes to 1% of it.");
            }
            return;
        }
        document.finding("Those amounts overlap, and a change saves at most what was spent.");
        if self.advice.iter().any(|finding| finding.arm.is_some()) {
            document.finding(
                "To test them, add `-o report.json` and run `tool-ab init --advice report.json`.",
            );
        }
    }
}

fn recommendation(finding: &Finding, bill: &Bill, has_several_hosts: bool) -> Recommendation {
    let stake = match finding.usd {
        Some(usd) => Cell::from(usd).to_string(),
        None => format!("{} tokens", Cell::from(finding.tokens)),
    };
    let summary = match has_several_hosts {
        true => format!("{}: {}", finding.host, finding.summary),
        false => finding.summary.clone(),
    };
    Recommendation::new(stake, summary, &finding.remedy)
        .share(finding.share)
        .evidence(evidence(finding, bill))
}

fn evidence(finding: &Finding, bill: &Bill) -> Evidence {
    let (host, subject) = (finding.host.id(), finding.subject.as_str());
    let of_host = |more: &str| vec![host.to_owned(), more.to_owned()];
    let contributors = finding.contributors.iter().map(|it| it.name.clone());
    let contributors = contributors.chain([host.into()]).collect();
    let is_of_commands = bill.commands.iter().any(|command| command.name == subject)
        && !bill.tools.iter().any(|tool| (tool.host, &*tool.name) == (finding.host, subject));
    let (section, cells) = match finding.id {
        Waste::CacheMisses => (sections::MISSES, vec![bill::words(subject)]),
        Waste::LongContext => (sections::SESSIONS, vec![host.into()]),
        Waste::RecurringFault => (sections::ERRORS, of_host(subject)),
        Waste::Blocked => (sections::ERRORS, of_host("blocked")),
        Waste::UnusedTools => (LEDGER, contributors),
        _ if is_of_commands => (sections::COMMANDS, contributors),
        Waste::LargeResults => (sections::TOOLS, contributors),
        _ => (sections::TOOL_USE, contributors),
    };
    Evidence::new(finding.evidence.trim_start_matches("tool-cost "), section).rows(cells)
}
