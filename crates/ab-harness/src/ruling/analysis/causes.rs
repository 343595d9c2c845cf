//! Where the gap between two arms came from, and whether the model used what sets them apart.

use std::collections::BTreeMap;

use serde::Serialize;

use super::account::{Account, Accounts};
use super::{Arm, Metric, Run};
use crate::Usd;

/// Two arms side by side, as means per run. A CSV has none of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Causes {
    /// The paired runs whose trace and whose partner's have a whole bill.
    pub billed_runs: usize,
    /// Their dollars by part of the bill. The parts add up to what the runs were charged, with
    /// `other` for what their traces do not show.
    pub parts: Vec<Line>,
    /// Their dollars for each tool's arguments and results.
    pub tools: Vec<Line>,
    /// Their tokens by kind, each of which has its own price.
    pub tokens: Vec<Line>,
    /// Calls by tool, over the paired runs that have a trace.
    pub calls: Vec<Line>,
    /// Over the same runs, the shell commands that name each program which an arm put on `PATH`.
    pub programs: Vec<Line>,
    /// Each arm that called none of what sets it apart, in any of its runs.
    pub never_called: Vec<NeverCalled>,
}

/// One figure of both arms.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// What it is.
    pub name: String,
    /// The first arm's mean per run.
    pub a: f64,
    /// The second arm's.
    pub b: f64,
}

/// What one arm has and the other has not, or has in another form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NeverCalled {
    /// The arm.
    pub arm: String,
    /// Its tools and programs.
    pub tools: Vec<String>,
}

/// A run's account, and what the run was charged.
type Side<'a> = (&'a Account, Option<f64>);

impl Causes {
    /// `runs` are all of each arm's, and `pairs` those that have a partner.
    pub(super) fn of(
        arms: [&Arm; 2],
        runs: [&[&Run]; 2],
        pairs: &[[&Run; 2]],
        accounts: &Accounts<'_>,
    ) -> Self {
        let side = |run: &Run| Some((accounts.get(&run.key)?, run.figures[Metric::Cost]));
        let traced: Vec<_> = pairs.iter().filter_map(|[a, b]| Some([side(a)?, side(b)?])).collect();
        let is_billed = |(account, cost): &Side<'_>| account.bill.usd.and(*cost).is_some();
        let billed: Vec<_> = traced.iter().copied().filter(|it| it.iter().all(is_billed)).collect();
        let counts = |counts: &BTreeMap<String, u64>| -> Vec<_> {
            counts.iter().map(|(name, &count)| (name.clone(), count as f64)).collect()
        };
        let never_called = [0, 1].into_iter().filter_map(|own| {
            let tools = distinction(arms[own], arms[1 - own]);
            let is_unused = |run: &&Run| has_called(run, &tools, accounts) == Some(false);
            (!tools.is_empty() && !runs[own].is_empty() && runs[own].iter().all(is_unused))
                .then(|| NeverCalled { arm: arms[own].name.clone(), tools })
        });
        Self {
            billed_runs: 2 * billed.len(),
            parts: lines(&billed, parts),
            tools: lines(&billed, |(account, _)| {
                let tools = account.bill.tools.iter();
                tools.map(|tool| (tool.name.clone(), dollars(tool.figures.usd))).collect()
            }),
            tokens: lines(&billed, |(Account { tokens, .. }, _)| {
                let kinds = [
                    ("uncached_input", tokens.input),
                    ("cache_writes", tokens.cache_write),
                    ("cache_reads", tokens.cache_read),
                    ("output", tokens.output),
                ];
                kinds.map(|(kind, tokens)| (kind.into(), tokens.0 as f64)).into()
            }),
            calls: lines(&traced, |(account, _)| counts(&account.calls)),
            programs: lines(&traced, |(account, _)| counts(&account.commands)),
            never_called: never_called.collect(),
        }
    }
}

impl Line {
    /// `a` minus `b`.
    pub fn gap(&self) -> f64 {
        self.a - self.b
    }
}

fn dollars(usd: Option<Usd>) -> f64 {
    usd.map_or(0.0, Usd::dollars)
}

fn parts((account, charged): Side<'_>) -> Vec<(String, f64)> {
    /// Less than this is rounding.
    const LEAST_OTHER: f64 = 1e-7;
    let parts = account.bill.parts.iter().map(|part| (part.name.id().into(), dollars(part.usd)));
    let other = charged.unwrap_or_default() - dollars(account.bill.usd);
    parts.chain((other.abs() >= LEAST_OTHER).then(|| ("other".into(), other))).collect()
}

/// The mean of each of `figures` that is not always zero, the widest gap first.
fn lines(pairs: &[[Side<'_>; 2]], figures: impl Fn(Side<'_>) -> Vec<(String, f64)>) -> Vec<Line> {
    let mut sums: BTreeMap<String, [f64; 2]> = BTreeMap::new();
    for (arm, &side) in pairs.iter().flat_map(|pair| pair.iter().enumerate()) {
        for (name, figure) in figures(side).into_iter().filter(|(_, figure)| *figure != 0.0) {
            sums.entry(name).or_default()[arm] += figure;
        }
    }
    let runs = pairs.len() as f64;
    let line = |(name, [a, b]): (String, [f64; 2])| Line { name, a: a / runs, b: b / runs };
    let mut lines: Vec<_> = sums.into_iter().map(line).collect();
    lines.sort_by(|x, y| y.gap().abs().total_cmp(&x.gap().abs()));
    lines
}

/// The tools and programs that only `own` has. If neither arm has any, the tools that they declare
/// differently: a host rewords its other tools around one that is added.
fn distinction(own: &Arm, other: &Arm) -> Vec<String> {
    let only_in = |these: &Arm, those: &Arm| -> Vec<String> {
        let theirs: Vec<_> = those.tools.iter().flatten().chain(&those.programs).collect();
        let ours = these.tools.iter().flatten().chain(&these.programs);
        ours.filter(|name| !theirs.contains(name)).cloned().collect()
    };
    let added = only_in(own, other);
    if !added.is_empty() || !only_in(other, own).is_empty() || own.model != other.model {
        return added;
    }
    let differs = |(tool, digest): &(&String, &String)| {
        other.tool_digests.get(*tool).is_some_and(|theirs| theirs != *digest)
    };
    own.tool_digests.iter().filter(differs).map(|(tool, _)| tool.clone()).collect()
}

/// Whether `run` called any of `tools`; unknown without its trace.
fn has_called(run: &Run, tools: &[String], accounts: &Accounts<'_>) -> Option<bool> {
    let account = accounts.get(&run.key)?;
    // A host may declare a whole server under one name.
    let is_one = |called: &str, tool: &str| {
        called.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
    };
    let mut called = account.calls.iter().chain(&account.commands).filter(|(_, count)| **count > 0);
    Some(called.any(|(called, _)| tools.iter().any(|tool| is_one(called, tool))))
}
