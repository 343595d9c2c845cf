//! How long tools and shell commands took.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Host, Millis, Outcome, Percentiles};

use super::Analysis;
use crate::step::ShortMillis;

/// How long one tool's calls took.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolTimes {
    /// The host.
    pub host: Host,
    /// The tool.
    pub name: String,
    /// Its calls and their durations.
    #[serde(flatten)]
    pub durations: Durations,
}

/// How long the agent waited for one shell command, such as `cargo test`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CommandTimes {
    /// The command's program, with any subcommand.
    pub name: String,
    /// The calls that started it, each with the time of its polls.
    #[serde(flatten)]
    pub durations: Durations,
    /// The later calls that waited for it or fed it.
    pub polls: u64,
}

/// The durations of some calls.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Durations {
    /// How many calls there were.
    pub calls: u64,
    /// Those whose duration the host recorded, or that ran alone with no sign of a wait for a person.
    pub timed_calls: u64,
    /// Their percentiles.
    #[serde(rename = "duration_ms")]
    pub percentiles: Percentiles<Millis>,
    /// Their sum; parallel calls each count in full.
    #[serde(rename = "sum_ms")]
    pub sum: Option<Millis>,
}

/// [`Durations`] in the making.
#[derive(Clone, Default)]
struct Tally {
    calls: u64,
    polls: u64,
    timed: Vec<ShortMillis>,
    /// The time of polls whose first call is not timed, or out of scope.
    loose: Option<Millis>,
}

impl Tally {
    /// Returns the call's place among the timed ones.
    #[inline]
    fn add_call(&mut self, took: Option<Millis>) -> Option<usize> {
        self.calls += 1;
        self.timed.push(ShortMillis::of(took?));
        Some(self.timed.len() - 1)
    }

    /// Adds a poll to the `run` that it waits for, and returns that.
    fn add_poll(&mut self, run: Option<usize>, took: Option<Millis>) -> Option<usize> {
        self.polls += 1;
        match (run, took) {
            (Some(run), Some(took)) => {
                self.timed[run] = ShortMillis::of(self.timed[run].get() + took)
            }
            (None, Some(took)) => *self.loose.get_or_insert_default() += took,
            (_, None) => {}
        }
        run
    }

    fn add(&mut self, other: Self) {
        (self.calls, self.polls) = (self.calls + other.calls, self.polls + other.polls);
        self.loose = self.loose.into_iter().chain(other.loose).reduce(|a, b| a + b);
        self.timed.extend(other.timed);
    }

    fn durations(mut self) -> Durations {
        let Percentiles { p50, p90, p99 } = Percentiles::of(&mut self.timed);
        let [p50, p90, p99] = [p50, p90, p99].map(|it| it.map(ShortMillis::get));
        Durations {
            calls: self.calls,
            timed_calls: self.timed.len() as u64,
            sum: self.timed.iter().map(|it| it.get()).chain(self.loose).reduce(|a, b| a + b),
            percentiles: Percentiles { p50, p90, p99 },
        }
    }
}

#[derive(Default)]
struct Tallies<'k> {
    tools: HashMap<(Host, &'k str), Tally>,
    commands: HashMap<&'k str, Tally>,
}

fn add_all<K: Eq + Hash>(to: &mut HashMap<K, Tally>, more: impl IntoIterator<Item = (K, Tally)>) {
    for (key, tally) in more.into_iter().filter(|(_, tally)| tally.calls + tally.polls > 0) {
        to.entry(key).or_default().add(tally);
    }
}

impl Analysis<'_> {
    /// Each tool's durations and each shell command's, the one with the most time first.
    pub fn durations(&self) -> (Vec<ToolTimes>, Vec<CommandTimes>) {
        let all = (0..self.records.len())
            .into_par_iter()
            .fold(Tallies::default, |mut all, file| {
                self.tally(file, &mut all);
                all
            })
            .reduce(Tallies::default, |mut all, more| {
                add_all(&mut all.tools, more.tools);
                add_all(&mut all.commands, more.commands);
                all
            });

        let mut tools = Vec::from_iter(all.tools.into_iter().map(|((host, name), tally)| {
            ToolTimes { host, name: name.to_owned(), durations: tally.durations() }
        }));
        tools
            .sort_by_cached_key(|tool| (Reverse(tool.durations.sum), tool.host, tool.name.clone()));
        let mut commands = Vec::from_iter(all.commands.into_iter().map(|(name, tally)| {
            CommandTimes { name: name.to_owned(), polls: tally.polls, durations: tally.durations() }
        }));
        commands
            .sort_by_cached_key(|command| (Reverse(command.durations.sum), command.name.clone()));
        (tools, commands)
    }

    fn tally<'k>(&'k self, file_index: usize, all: &mut Tallies<'k>) {
        let (file, commands) = (&self.corpus.files[file_index], &self.records[file_index].commands);
        let mut tools = vec![(None, Tally::default()); file.tools.len()];
        // For each call in scope, whether it is timed.
        let mut in_scope = vec![None; file.calls.len()];
        self.places_in(file_index).for_each(|place| {
            for call in self.calls(place) {
                let (key, tally) = &mut tools[call.row.tool.index()];
                *key = Some((place.conversation.host, file.tool(call.row.tool)));
                tally.add_call(call.row.duration().filter(|_| call.is_timed));
                in_scope[call.id.index()] = Some(call.is_timed);
            }
        });
        add_all(&mut all.tools, tools.into_iter().filter_map(|(key, tally)| Some((key?, tally))));

        let mut tallies = vec![Tally::default(); commands.labels.len()];
        // For each call of a timed run, that run's place among its command's durations.
        let mut runs = vec![None; file.calls.len()];
        for (call, label) in self.corpus.calls_in(file_index).zip(&commands.of_calls) {
            // A script's calls are where the script is.
            let (Some(label), Some(is_timed)) =
                (label, in_scope[call.parent.unwrap_or(call.id).index()])
            else {
                continue;
            };
            let is_timed = match call.parent {
                None => is_timed,
                Some(_) => {
                    !matches!(call.outcome(), Some(Outcome::Rejected | Outcome::Denied))
                        && commands.timed_in_scripts.binary_search(&call.id).is_ok()
                }
            };
            let (tally, took) =
                (&mut tallies[label.get() as usize - 1], call.duration().filter(|_| is_timed));
            runs[call.id.index()] = match call
                .continues
                .filter(|first| commands.of_calls[first.index()] == Some(*label))
            {
                Some(first) => tally.add_poll(runs[first.index()], took),
                None => tally.add_call(took),
            };
        }
        add_all(&mut all.commands, commands.labels.iter().map(|label| &**label).zip(tallies));
    }
}
