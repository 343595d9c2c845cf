//! One thing to change.

use bill::{Bill, Spend, Usd};
use serde::{Deserialize, Serialize};
use session_model::{Host, Tokens};

use crate::Arm;
use crate::spending::Spending;
use crate::sums::{Sum, Sums};
use crate::words::{is_name, sentences};

/// How many contributors a finding lists.
const CONTRIBUTORS: usize = 10;

/// A kind of spending that a change could cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Waste {
    /// Declarations that requests carried, of tools that were never or hardly called.
    UnusedTools,
    /// What results cost beyond their first 10,000 bytes.
    LargeResults,
    /// Cache misses of one cause.
    CacheMisses,
    /// History from earlier prompts, in requests of over 100,000 tokens.
    LongContext,
    /// Round trips that only waited for a command.
    Polling,
    /// The round trips of calls that failed in one way, and of the recovery from them.
    RecurringFault,
    /// The arguments and round trips of calls that a hook or an extension refused.
    Blocked,
    /// Results that were already in the context.
    ReReads,
    /// Shell calls that did a dedicated tool's job.
    Bypass,
    /// Searches that were made again and found the same.
    Repeats,
}

/// What one host spent on one [`Waste`], and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What kind it is.
    pub id: Waste,
    /// The host.
    pub host: Host,
    /// The tool, command, server, model or cause that most of it is about.
    pub subject: String,
    /// What was spent, if any of it has a price. A remedy saves at most this.
    pub usd: Option<Usd>,
    /// The input tokens behind it, once for each request that carried them.
    pub tokens: Tokens,
    /// Its share of the bill's dollars or, where it has no price, of all input tokens.
    pub share: f64,
    /// How many calls or requests it is about.
    pub count: u64,
    /// What was measured, in plain words. It quotes no prompt, argument or result.
    pub summary: String,
    /// The command that lists the calls or requests, given the same logs and filters.
    pub evidence: String,
    /// What to do, in the host's own settings where it has any.
    pub remedy: String,
    /// The remedy as an experiment's arm, if one can test it.
    pub arm: Option<Arm>,
    /// The tools, commands or models behind it, the dearest first; at most ten.
    pub contributors: Vec<Contributor>,
}

/// One tool's, command's or model's part of a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Contributor {
    /// Its name.
    pub name: String,
    /// What was spent, if any of it has a price.
    pub usd: Option<Usd>,
    /// The input tokens behind it.
    pub tokens: Tokens,
    /// How many calls or requests.
    pub count: u64,
}

/// What to do about a finding.
pub(crate) struct Remedy {
    pub(crate) text: String,
    pub(crate) arm: Option<Arm>,
}

impl Remedy {
    /// One that no experiment can test.
    pub(crate) fn words(text: impl Into<String>) -> Self {
        Self { text: text.into(), arm: None }
    }

    /// Puts a sentence in front.
    pub(crate) fn after(self, first: &str) -> Self {
        Self { text: sentences([first, &self.text]), ..self }
    }
}

/// A finding before it is set against the bill.
pub(crate) struct Draft<'a> {
    pub(crate) waste: Waste,
    pub(crate) subject: &'a str,
    pub(crate) total: Sum,
    pub(crate) contributors: Vec<(&'a str, Sum)>,
    pub(crate) summary: String,
    /// The flags that list its evidence, and the tools to narrow that to.
    pub(crate) evidence: (&'static str, Vec<&'a str>),
    pub(crate) remedy: Remedy,
}

/// What findings are shares of.
#[derive(Clone, Copy)]
pub(crate) struct Whole {
    spend: Spend,
    has_several_hosts: bool,
}

impl Whole {
    pub(crate) fn new(bill: &Bill, hosts: usize) -> Self {
        let tokens = bill.parts.iter().map(|part| part.input_tokens).sum();
        let spend = Spend { usd: bill.usd.unwrap_or_default(), tokens };
        Self { spend, has_several_hosts: hosts > 1 }
    }
}

impl<'a> Draft<'a> {
    /// A draft about all of `sums`, whose subject is the dearest of them. None if there are none.
    pub(crate) fn of(waste: Waste, sums: &Sums<'a>, flags: &'static str) -> Option<Self> {
        let contributors = sums.dearest_first();
        Some(Self {
            waste,
            subject: contributors.first()?.0,
            total: sums.total(),
            contributors,
            summary: String::new(),
            evidence: (flags, Vec::new()),
            remedy: Remedy::words(""),
        })
    }

    /// Narrows its evidence to the tools of `sums`.
    pub(crate) fn narrowed_to(mut self, sums: &Sums<'a>) -> Self {
        self.evidence.1 = sums.tools.iter().copied().collect();
        self
    }

    /// None if nothing was spent.
    pub(crate) fn finish(self, host: Host, of: &Spending<'_>, whole: Whole) -> Option<Finding> {
        let Spend { usd, tokens } = self.total.spend;
        // Zero dollars beside a price is a cost of nothing, as on a provider with no cache.
        let is_unpriced = of.has_unpriced || whole.spend.usd == Usd::ZERO;
        let known = |usd| Some(usd).filter(|&usd| usd > Usd::ZERO || !is_unpriced);
        let share = match known(usd) {
            Some(usd) => usd.dollars() / whole.spend.usd.dollars(),
            None => tokens.share_of(whole.spend.tokens)?,
        };
        let contributor = |(name, sum): (&str, Sum)| Contributor {
            name: name.into(),
            usd: known(sum.spend.usd),
            tokens: sum.spend.tokens,
            count: sum.count,
        };
        (share > 0.0).then(|| Finding {
            id: self.waste,
            host,
            subject: self.subject.into(),
            usd: known(usd),
            tokens,
            share,
            count: self.total.count,
            summary: self.summary,
            evidence: command(self.evidence, whole.has_several_hosts.then_some(host)),
            remedy: self.remedy.text,
            arm: self.remedy.arm,
            contributors: self
                .contributors
                .into_iter()
                .take(CONTRIBUTORS)
                .map(contributor)
                .collect(),
        })
    }
}

/// A name that a shell or a flag could misread is left out, which only lengthens the list.
fn command((flags, tools): (&str, Vec<&str>), host: Option<Host>) -> String {
    let mut command = format!("tool-cost {flags}");
    if let Some(host) = host {
        command += &format!(" --host {}", host.id());
    }
    if !tools.is_empty() && tools.iter().all(|tool| is_name(tool)) {
        command += &format!(" --tool {}", tools.join(","));
    }
    command
}
