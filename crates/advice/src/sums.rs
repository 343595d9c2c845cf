//! Costs by name.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::AddAssign;

use bill::{PaidCall, Spend};
use foldhash::HashMap;

/// What some calls or requests cost, and how many they are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    pub(crate) spend: Spend,
    pub(crate) count: u64,
}

/// A [`Sum`] for each tool, command or model, with the tools whose calls they are.
#[derive(Default)]
pub(crate) struct Sums<'a> {
    by_name: HashMap<&'a str, Sum>,
    pub(crate) tools: BTreeSet<&'a str>,
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        self.spend += other.spend;
        self.count += other.count;
    }
}

impl<'a> Sums<'a> {
    pub(crate) fn add(&mut self, name: &'a str, spend: Spend, count: u64) {
        if count > 0 || spend != Spend::default() {
            *self.by_name.entry(name).or_default() += Sum { spend, count };
        }
    }

    /// Adds to a call's command, or else to its tool.
    pub(crate) fn add_call(&mut self, paid: PaidCall<'_, 'a>, spend: Spend) {
        let tool = paid.call.tool_name();
        self.add(paid.call.command_label().unwrap_or(tool), spend, paid.counts.into());
        self.tools.extend(paid.counts.then_some(tool));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (name, sum) in other.by_name {
            *self.by_name.entry(name).or_default() += sum;
        }
        self.tools.extend(other.tools);
    }

    pub(crate) fn total(&self) -> Sum {
        let mut total = Sum::default();
        self.by_name.values().for_each(|&sum| total += sum);
        total
    }

    pub(crate) fn dearest_first(&self) -> Vec<(&'a str, Sum)> {
        let mut sums: Vec<_> = self.by_name.iter().map(|(&name, &sum)| (name, sum)).collect();
        sums.sort_unstable_by_key(|&(name, sum)| (Reverse(sum.spend), name));
        sums
    }
}
