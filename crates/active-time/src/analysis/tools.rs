use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;
use session_model::{Host, Millis, Percentiles};

use super::Analysis;

/// How long one tool's calls took.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolTimes {
    /// The host.
    pub host: Host,
    /// The tool.
    pub name: String,
    /// Its calls.
    pub calls: u64,
    /// Those whose duration the host recorded, or that ran alone with no sign of a wait for a person.
    pub timed_calls: u64,
    /// Their durations.
    #[serde(rename = "duration_ms")]
    pub durations: Percentiles<Millis>,
    /// Their sum; parallel calls each count in full.
    #[serde(rename = "sum_ms")]
    pub sum: Option<Millis>,
}

impl Analysis<'_> {
    /// Each tool's durations, the tool with the most time first.
    pub fn tools(&self) -> Vec<ToolTimes> {
        let mut by_tool: HashMap<_, (u64, Vec<Millis>)> = HashMap::default();
        for place in self.places() {
            for call in place.calls().filter(|call| self.holds(&place, call.at)) {
                let key = (place.conversation.host, place.file.tool(call.row.tool));
                let (calls, durations) = by_tool.entry(key).or_default();
                *calls += 1;
                durations.extend(call.row.duration().filter(|_| call.is_timed));
            }
        }
        let mut tools: Vec<_> = (by_tool.into_iter())
            .map(|((host, name), (calls, mut durations))| ToolTimes {
                host,
                name: name.to_owned(),
                calls,
                timed_calls: durations.len() as u64,
                sum: durations.iter().copied().reduce(|a, b| a + b),
                durations: Percentiles::of(&mut durations),
            })
            .collect();
        tools.sort_by(|a, b| {
            (Reverse(a.sum), a.host, &a.name).cmp(&(Reverse(b.sum), b.host, &b.name))
        });
        tools
    }
}
