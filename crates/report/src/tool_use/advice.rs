//! What to change: the findings of the advice.

use ::advice::{Advice, Finding, Setup, Waste};
use ::bill::Bill;
use serde::Serialize;

use super::{bill, sections};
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
            document.recommendation(recommendation(finding, self.setups.len() > 1));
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

fn recommendation(finding: &Finding, has_several_hosts: bool) -> Recommendation {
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
        .evidence(evidence(finding))
}

fn evidence(finding: &Finding) -> Evidence {
    let (host, subject) = (finding.host.id(), finding.subject.as_str());
    let flags = finding.evidence.trim_start_matches("tool-cost ");
    let (section, cells) = match finding.id {
        Waste::CacheMisses => (sections::MISSES, vec![bill::words(subject)]),
        Waste::LongContext => (sections::SESSIONS, vec![host.into()]),
        Waste::Polling => (sections::COMMANDS, vec![subject.into()]),
        Waste::RecurringFault => (sections::ERRORS, vec![host.into(), subject.into()]),
        Waste::Blocked => (sections::ERRORS, vec![host.into(), "blocked".into()]),
        Waste::LargeResults => (sections::TOOLS, vec![host.into(), subject.into()]),
        Waste::UnusedTools => ("Cost against use", Vec::new()),
        _ => (sections::TOOL_USE, vec![host.into(), subject.into()]),
    };
    Evidence::new(flags, section).rows(cells)
}
