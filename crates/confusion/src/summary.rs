//! Adding calls up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::Serialize;
use session_model::{
    Bytes, CallRow, ErrorKind, Host, LocatedCall, Metered, Outcome, Percentiles, RequestKind,
    RequestRow, Role, Tokens,
};

use crate::{CallScore, FirstTouch, Pick, Rules};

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

/// The figures of one tool of one host.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolRow {
    /// The host.
    pub host: Host,
    /// The tool.
    pub name: String,
    /// What it does.
    pub role: Role,
    /// Calls that the model issued.
    pub calls: u64,
    /// Those that have no result.
    pub unanswered: u64,
    /// Results marked as failed, the rejected and the denied included.
    pub errors: Option<u64>,
    /// Errors where the tool or its use was at fault.
    pub faults: Option<u64>,
    /// All errors, by kind.
    pub errors_by_kind: BTreeMap<ErrorKind, u64>,
    /// Errors from before the tool ran: bad arguments or an unknown name.
    pub rejected: Option<u64>,
    /// Errors where a person or a permission rule refused or cancelled the call.
    pub denied: Option<u64>,
    /// Searches that repeat an earlier one, with no edit or write between and the same output.
    pub redundant: u64,
    /// Results whose text was already in the context.
    pub rereads: u64,
    /// Results that the host left part of out.
    pub cut_short: u64,
    /// Calls that only waited.
    pub polls: u64,
    /// Shell calls that did the job of a tool recorded as active. Unknown for a shell none of
    /// whose calls has a recorded tool set.
    pub wrong_tool: Option<u64>,
    /// Among calls with no recorded set, those that did the job of a tool seen to run earlier.
    pub wrong_tool_inferred: u64,
    /// `wrong_tool`, by the tool passed over.
    pub wrong_tool_by_target: BTreeMap<String, u64>,
    /// `wrong_tool_inferred`, by the tool passed over.
    pub wrong_tool_inferred_by_target: BTreeMap<String, u64>,
    /// Calls for which the log does not record the active tools.
    pub unscored_calls: u64,
    /// Calls that scripts made. Unknown if none is logged, and some script hides its calls.
    pub nested_calls: Option<u64>,
    /// Those that failed, likewise.
    pub nested_errors: Option<u64>,
    /// Whether the logs show every call that this host's scripts made. If not, those two figures
    /// are lower bounds.
    pub nested_calls_complete: bool,
    /// The sizes of its results.
    pub bytes: Sizes,
}

/// The sizes of a tool's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sizes {
    /// Their percentiles.
    #[serde(flatten)]
    pub percentiles: Percentiles<Bytes>,
    /// Their sum.
    pub total: Bytes,
    /// All of them, in no order.
    #[serde(skip)]
    pub each: Vec<Bytes>,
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

fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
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

impl ToolRow {
    fn new(host: Host, name: &str, role: Role) -> Self {
        Self {
            host,
            name: name.to_owned(),
            role,
            calls: 0,
            unanswered: 0,
            errors: None,
            faults: None,
            errors_by_kind: BTreeMap::new(),
            rejected: None,
            denied: None,
            redundant: 0,
            rereads: 0,
            cut_short: 0,
            polls: 0,
            wrong_tool: None,
            wrong_tool_inferred: 0,
            wrong_tool_by_target: BTreeMap::new(),
            wrong_tool_inferred_by_target: BTreeMap::new(),
            unscored_calls: 0,
            nested_calls: None,
            nested_errors: None,
            nested_calls_complete: true,
            bytes: Sizes::default(),
        }
    }

    fn add(&mut self, call: &CallRow, score: CallScore, rules: &Rules) {
        // A patch is an edit or a write by what it holds, and the shell can apply one.
        if call.role != self.role
            && matches!(call.role, Role::Shell | Role::Edit)
            && self.role != Role::Shell
        {
            self.role = call.role;
        }
        self.redundant += u64::from(score.redundant);
        if call.is_nested() {
            *self.nested_calls.get_or_insert(0) += 1;
            *self.nested_errors.get_or_insert(0) +=
                u64::from(call.outcome().is_some_and(Outcome::is_error));
            return;
        }
        self.calls += 1;
        self.unanswered += u64::from(call.result.is_none());
        self.unscored_calls += u64::from(!call.tools_recorded);
        self.rereads += u64::from(score.reread);
        self.cut_short += u64::from(score.cut_short);
        self.polls += u64::from(call.is_poll);
        self.bytes.each.extend(call.size());
        if let Some(kind) = score.error {
            *self.errors_by_kind.entry(kind).or_default() += 1;
        }
        if let Some(outcome) = call.outcome().filter(|&outcome| outcome != Outcome::Unknown) {
            *self.errors.get_or_insert(0) += u64::from(outcome.is_error());
            *self.rejected.get_or_insert(0) += u64::from(outcome == Outcome::Rejected);
            *self.denied.get_or_insert(0) += u64::from(outcome == Outcome::Denied);
        }
        match score.pick {
            Some(Pick::Recorded(id)) => count(&mut self.wrong_tool_by_target, rules.target(id)),
            Some(Pick::Inferred(id)) => {
                count(&mut self.wrong_tool_inferred_by_target, rules.target(id))
            }
            None => {}
        }
    }

    fn finish(mut self) -> Self {
        if self.errors.is_none() && self.host.habits().records_outcomes {
            (self.errors, self.rejected, self.denied) = (Some(0), Some(0), Some(0));
        }
        let faults = self.errors_by_kind.iter().filter(|(kind, _)| kind.is_fault());
        self.faults = self.errors.map(|_| faults.map(|(_, count)| count).sum());
        if self.nested_calls.is_none() && self.nested_calls_complete {
            (self.nested_calls, self.nested_errors) = (Some(0), Some(0));
        }
        let unknown =
            self.role == Role::Shell && self.calls > 0 && self.unscored_calls == self.calls;
        self.wrong_tool = (!unknown).then(|| self.wrong_tool_by_target.values().sum());
        self.wrong_tool_inferred = self.wrong_tool_inferred_by_target.values().sum();
        self.bytes.total = self.bytes.each.iter().copied().sum();
        self.bytes.percentiles = Percentiles::of(&mut self.bytes.each);
        self
    }
}
