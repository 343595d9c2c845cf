//! Adding calls up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::Serialize;
use session_model::{
    CallRow, Host, LocatedCall, Metered, Percentiles, RequestKind, RequestRow, Tokens,
};

use crate::{CallScore, FirstTouch, Rules, ToolRow};

/// The figures of a set of calls. What the logs cannot tell is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Calls that the model issued.
    pub calls: u64,
    /// Copies of those in forks, resumed sessions and echoes, which are not counted.
    pub copied_calls: u64,
    /// Calls for which the log does not record the active tools.
    pub unscored_calls: u64,
    /// Responses of the model.
    pub responses: u64,
    /// Those whose input or output tokens are not recorded, or only as a placeholder.
    pub unmetered_responses: u64,
    /// The tokens that are recorded.
    pub tokens: Metered,
    /// Those of them that only the hosts' own totals show.
    pub tokens_from_totals: Tokens,
    /// Each tool, the most called first.
    pub tools: Vec<ToolRow>,
    /// How soon tasks reached the file they edited.
    pub first_touch: Touches,
}

/// Calls before the first touch, over the tasks that made an edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Touches {
    /// All such tasks.
    #[serde(flatten)]
    pub all: TouchFigures,
    /// Those whose file no earlier task of the conversation had read or changed.
    pub fresh: TouchFigures,
}

/// Calls before the first touch, over some tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TouchFigures {
    /// How many tasks.
    pub tasks: u64,
    /// The calls before the touch.
    #[serde(flatten)]
    pub calls_before: Percentiles<u32>,
    /// How many first touches each tool made.
    pub by_tool: BTreeMap<String, u64>,
}

impl TouchFigures {
    fn of<'t>(touches: impl Iterator<Item = &'t (FirstTouch, &'t str)>) -> Self {
        let (mut calls_before, mut by_tool) = (Vec::new(), BTreeMap::new());
        for (touch, tool) in touches {
            calls_before.push(touch.calls_before);
            count(&mut by_tool, tool);
        }
        Self {
            tasks: calls_before.len() as u64,
            calls_before: Percentiles::of(&mut calls_before),
            by_tool,
        }
    }
}

pub(crate) fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
    match counts.get_mut(name) {
        Some(count) => *count += 1,
        None => drop(counts.insert(name.to_owned(), 1)),
    }
}

/// A [`Summary`] in the making.
pub(crate) struct Tally<'a> {
    rules: &'a Rules,
    summary: Summary,
    rows: HashMap<(Host, &'a str), ToolRow>,
    touches: Vec<(FirstTouch, &'a str)>,
    hosts_hiding_calls: BTreeSet<Host>,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            summary: Summary::default(),
            rows: HashMap::default(),
            touches: Vec::new(),
            hosts_hiding_calls: BTreeSet::new(),
        }
    }

    pub(crate) fn add_call(&mut self, call: LocatedCall<'a>, score: CallScore) {
        let (host, name) = (call.conversation().host, call.tool_name());
        let row =
            self.rows.entry((host, name)).or_insert_with(|| ToolRow::new(host, name, call.role));
        row.add(&call, score, self.rules);
        self.touches.extend(score.first_touch.map(|touch| (touch, call.file.tool(touch.tool))));
    }

    /// Notes that a script of `host` hides its calls.
    pub(crate) fn add_hiding_script(&mut self, host: Host) {
        self.hosts_hiding_calls.insert(host);
    }

    pub(crate) fn add_copy(&mut self, call: &CallRow) {
        self.summary.copied_calls += u64::from(!call.is_nested());
    }

    pub(crate) fn add_request(&mut self, request: &RequestRow) {
        self.summary.responses += u64::from(request.is_response());
        self.summary.unmetered_responses += u64::from(!request.is_metered());
        self.summary.tokens += request.usage;
        if request.kind == RequestKind::Remainder {
            self.summary.tokens_from_totals += request.usage.at_least().total();
        }
    }

    pub(crate) fn finish(self) -> Summary {
        let mut tools: Vec<_> = self
            .rows
            .into_values()
            .map(|row| {
                let nested_calls_complete = !self.hosts_hiding_calls.contains(&row.host);
                ToolRow { nested_calls_complete, ..row }.finish()
            })
            .collect();
        tools.sort_by(|a, b| {
            (Reverse(a.calls), a.host, &a.name).cmp(&(Reverse(b.calls), b.host, &b.name))
        });
        Summary {
            calls: tools.iter().map(|tool| tool.calls).sum(),
            unscored_calls: tools.iter().map(|tool| tool.unscored_calls).sum(),
            first_touch: Touches {
                all: TouchFigures::of(self.touches.iter()),
                fresh: TouchFigures::of(self.touches.iter().filter(|(touch, _)| touch.fresh)),
            },
            tools,
            ..self.summary
        }
    }
}
