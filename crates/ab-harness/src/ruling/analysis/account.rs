//! What one run's trace says it spent money and calls on.

use std::collections::BTreeMap;

use bill::{Bill, BillFold, Billing, Prices};
use confusion::trace::Entry;
use confusion::{Scorer, ToolUse};
use rayon::prelude::*;
use session_model::{Corpus, Filter, Logs, Tokens, Usage};

use super::{Results, Run};
use crate::score::calls_by_tool;
use crate::stored::RunKey;

/// The account of each run whose trace can be read.
pub(super) type Accounts<'a> = BTreeMap<&'a RunKey, Account>;

pub(super) struct Account {
    pub(super) bill: Bill,
    pub(super) tokens: Usage,
    /// By tool, nested calls included.
    pub(super) calls: BTreeMap<String, u64>,
    /// The shell commands that name each program which some arm puts on `PATH`.
    pub(super) commands: BTreeMap<String, u64>,
}

impl Results {
    pub(super) fn accounts(&self) -> Accounts<'_> {
        self.runs.par_iter().filter_map(|(key, run)| Some((key, self.account(run)?))).collect()
    }

    fn account(&self, run: &Run) -> Option<Account> {
        let logs = self.rules.teach(Logs::find([run.trace_folder()?]).ok()?);
        let (corpus, records) =
            logs.read(|| (Scorer::new(&self.rules), BillFold::default())).ok()?;
        let ((scores, sizes), filter) = (records.into_iter().unzip(), Filter::default());
        let summary = ToolUse::new(&corpus, scores, &self.rules, &filter).summary();
        let prices = self.prices_in(run, &corpus);
        Some(Account {
            bill: Billing::new(&corpus, sizes, &prices, &filter).bill(),
            tokens: summary.tokens.at_least(),
            calls: calls_by_tool(&summary),
            commands: self.commands_in(run)?,
        })
    }

    /// The experiment's prices, also under the name by which the logs spell out an alias.
    fn prices_in(&self, run: &Run, corpus: &Corpus) -> Prices {
        let (asked, given) = (self.model_of(&run.key), Prices::new(self.prices.clone()));
        let sample = Usage { input: Tokens(1 << 20), output: Tokens(1 << 10), ..Usage::default() };
        let now = jiff::Timestamp::now().into();
        let is_alias = |logged: &str| {
            let [in_session, alone] =
                [given.in_session_of(asked, Some(logged)), given.of(Some(logged))];
            in_session.cost_of_sum(sample, 0, now) != alone.cost_of_sum(sample, 0, now)
        };
        let logged = corpus.files.iter().flat_map(|file| &file.models).filter(|it| is_alias(it));
        let mut prices = self.prices.clone();
        prices.extend(logged.filter_map(|it| Some((it.to_string(), *self.prices.get(asked)?))));
        Prices::new(prices)
    }

    fn commands_in(&self, run: &Run) -> Option<BTreeMap<String, u64>> {
        let programs = self.arms.iter().flat_map(|arm| &arm.programs);
        let mut counts: BTreeMap<_, _> = programs.map(|name| (name.clone(), 0)).collect();
        if counts.is_empty() {
            return Some(counts);
        }
        for entry in self.trace(run)?.dialogues.iter().flat_map(|dialogue| &dialogue.entries) {
            let Entry::Call(call) = entry else { continue };
            let command = call.command.as_deref().unwrap_or_default();
            let words = || command.split(|c: char| c.is_whitespace() || "|&;()<>`'\"".contains(c));
            for (program, count) in &mut counts {
                *count += u64::from(words().any(|word| word == program));
            }
        }
        Some(counts)
    }
}
